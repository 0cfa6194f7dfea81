"""The Nadaraya-Watson smoother: ŷ(a) = Σ w(‖a − xᵢ‖)·yᵢ / Σ w(‖a − xᵢ‖)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np

from biasvar.arrays import Floats
from biasvar.methods.base import Method, Parameter, Positive, Shape, Solver, site_memory
from biasvar.methods.costs import CALL, LANE

MOST_SITES = 200_000


@dataclass(frozen=True, kw_only=True)
class Kernel(Method):
    """The bandwidth is the Gaussian's standard deviation, or the box's radius."""

    parameters: ClassVar = {"bandwidth": Parameter(Positive, -1)}
    default_parameter = "bandwidth"
    parametric = False
    has_slopes = False
    linear = True

    kernel: Literal["gaussian", "box"] = "gaussian"

    def solver(self, x: Floats, seeds: Sequence[int]) -> Solver:
        from biasvar.methods.local.smoothing import KernelAverage

        return KernelAverage(x, self.values, self.kernel == "box")

    def grid(self, shape: Shape) -> tuple[Any, ...]:
        """From about the distance to the nearest row, to a bandwidth that takes in all of them."""
        typical = (2 * shape.p) ** 0.5  # between two rows, in standard deviations
        nearest = typical * shape.sites ** (-1 / shape.p)
        if self.kernel == "box":
            least, most = 0.8 * nearest, typical + 3
        else:
            least, most = nearest / min(1 + shape.p / 2, 5), 1.5 * typical + 1
        bandwidths = (shape.spread or 1.0) * np.geomspace(least, most, 20)
        digits = 2 if most > 20 * least else 3
        return tuple(dict.fromkeys(float(f"{h:.{digits}g}") for h in bandwidths))

    def refusal(self, shape: Shape) -> str | None:
        if shape.sites > MOST_SITES:
            return f"its time grows as n², so it takes at most {MOST_SITES:,} rows; use knn"
        return None

    def rescales(self, shape: Shape) -> bool:
        return True

    def seconds(self, shape: Shape) -> float:
        weights = len(self.values) * shape.sites * (shape.queries + shape.held)
        steps = max(2, self.classes) + (3 if self.kernel == "gaussian" else 0)
        return 200 * CALL + weights * steps * LANE

    def memory(self, shape: Shape) -> float:
        return super().memory(shape) + 1e6 + site_memory(self, shape)
