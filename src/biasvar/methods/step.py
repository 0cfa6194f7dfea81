"""A step function: the mean response within each bin, or each cell of the bins' product grid."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

import numpy as np
from annotated_types import Le

from biasvar.arrays import Floats
from biasvar.methods.base import Count, Method, Parameter, Shape, Solver


@dataclass(frozen=True, kw_only=True)
class Step(Method):
    """`bins` divides each predictor's training range equally; `cuts` are in the units of x.

    A value on a cut belongs to the bin above. An empty cell pools the nearest occupied ones.
    """

    parameters: ClassVar = {
        "bins": Parameter(Annotated[Count, Le(1_000_000)], 1),
        "cuts": Parameter(tuple[float, ...], 0),
    }
    default_parameter = "bins"
    parametric = True
    original_units = True

    def solver(self, x: Floats, seeds: Sequence[int]) -> Solver:
        from biasvar.methods.local.cells import CellMeans

        return CellMeans(x, [self._grid_of(value) for value in self.values])

    @property
    def linear(self) -> bool:
        return True

    def grid(self, shape: Shape) -> tuple[Any, ...]:
        """Up to about two rows a cell. Cuts have no natural place: they are spread about 0."""
        if self.parameter == "cuts":
            cuts = (shape.spread * np.linspace(-2, 2, bins + 1)[1:-1] for bins in (2, 4, 8, 16))
            return tuple(tuple(float(f"{cut:.3g}") for cut in each) for each in cuts)
        cells = min(shape.rows / 2, shape.distinct)
        most = max(2, min(round(cells ** (1 / shape.p)), 200))
        return tuple(np.unique(np.geomspace(1, most, 25).round()).astype(int).tolist())

    def size(self, value: Any, shape: Shape) -> int | None:
        cells = self._bins(value) ** shape.p
        return cells if cells < 2**53 else None

    def seconds(self, shape: Shape) -> float:
        queries = shape.points + shape.n * (2 + shape.splits / 5 + shape.leave_one_out)
        seconds = 2e-4
        for value in self.values:
            cells = self.size(value, shape) or 2**53
            empty = np.exp(-shape.rows / cells)
            search = empty * min(cells, shape.n) * (1 + 0.2 * shape.p)
            seconds += 2e-5 + 1e-9 * queries * (8 + 3 * shape.p + search)
        return float(seconds)

    def memory(self, shape: Shape) -> float:
        ties = 40 * shape.n * len(self.values) * max(2, self.classes) * (shape.distinct < shape.n)
        return 4 * super().memory(shape) + 1200 * shape.n + ties

    def _grid_of(self, value: Any) -> int | Floats:
        return np.unique(np.array(value, dtype=float)) if self.parameter == "cuts" else int(value)

    def _bins(self, value: Any) -> int:
        grid = self._grid_of(value)
        return len(grid) + 1 if isinstance(grid, np.ndarray) else grid
