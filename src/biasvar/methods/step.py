"""A step function: the mean response within each bin, or each cell of the bins' product grid."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

import numpy as np
from annotated_types import Le

from biasvar.arrays import Floats
from biasvar.methods.base import Count, Method, Parameter, Shape, Solver, site_memory
from biasvar.methods.costs import CALL, PASS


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
    has_slopes = False
    linear = True
    original_units = True

    def solver(self, x: Floats, seeds: Sequence[int]) -> Solver:
        from biasvar.methods.local.cells import CellMeans

        return CellMeans(x, [self._grid_of(value) for value in self.values])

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
        """Each query finds its cell, and if that is empty it searches the occupied ones."""
        cells = np.array([self.size(value, shape) or 2**53 for value in self.values])
        searched = np.exp(-shape.rows / cells) * np.minimum(cells, shape.n)
        query = PASS * (8 + 3 * shape.p + searched * (1 + shape.p / 5))
        return float(np.sum(30 * CALL + query * (shape.points + 2 * shape.n + shape.held)))

    def memory(self, shape: Shape) -> float:
        return 2 * super().memory(shape) + site_memory(self, shape)

    def _grid_of(self, value: Any) -> int | Floats:
        return np.unique(np.array(value, dtype=float)) if self.parameter == "cuts" else int(value)

    def _bins(self, value: Any) -> int:
        grid = self._grid_of(value)
        return len(grid) + 1 if isinstance(grid, np.ndarray) else grid
