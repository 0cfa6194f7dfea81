"""The cubic smoothing spline: RSS + penalty·∫f″², with a knot at every distinct x."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from typing import Annotated, ClassVar

import numpy as np
from annotated_types import Ge

from biasvar.arrays import Floats
from biasvar.methods.base import Method, NonNegative, Parameter, Shape, Solver
from biasvar.methods.costs import LANE


@dataclass(frozen=True, kw_only=True)
class SmoothingSpline(Method):
    """Runs from the least-squares line (df 2) to the natural interpolating spline (penalty 0)."""

    parameters: ClassVar = {
        "df": Parameter(Annotated[float, Ge(2)], 1),
        "penalty": Parameter(NonNegative, -1),
    }
    default_parameter = "df"
    parametric = False
    has_slopes = False
    linear = True

    def solver(self, x: Floats, seeds: Sequence[int]) -> Solver:
        from biasvar.methods.spline.solver import SplineSolver

        return SplineSolver(x, self.parameter, np.array(self.values, dtype=float))

    def grid(self, shape: Shape) -> tuple[float, ...]:
        most = max(2, min(0.8 * shape.distinct, max(50, shape.n**0.5)))
        df = np.geomspace(2, most, 30)
        if self.parameter == "df":
            return tuple(dict.fromkeys(df.round(1).tolist()))
        # Silverman's df ≈ 1 + (n·width³/(64·penalty))^¼, for x spread evenly over that width.
        width = 12**0.5 * shape.spread
        penalties = shape.n * width**3 / (64 * (df - 1) ** 4)
        return tuple(dict.fromkeys(float(f"{penalty:.2g}") for penalty in penalties))

    def refusal(self, shape: Shape) -> str | None:
        if shape.p != 1:
            return f"it takes one predictor, not {shape.p}; use thin_plate for two or three"
        return None

    def unsupported(self, value: float, shape: Shape) -> str | None:
        if self.parameter == "df" and value > max(2, shape.distinct):
            return f"df cannot exceed the {shape.distinct} distinct values of x"
        return None

    def rescales(self, shape: Shape) -> bool:
        return self.parameter == "df"

    def seconds(self, shape: Shape) -> float:
        sweeps = 3 + shape.splits + (2 if shape.leave_one_out else 0)
        if self.parameter == "df":
            sweeps += 8  # to find the penalties
        lanes = 32 * ceil(len(self.values) / 32)
        step = (25 + 4 * self.classes) * LANE
        if shape.n > 20_000:  # the nodes no longer stay in cache
            step *= 2
        return lanes * (sweeps * shape.n + 3 * shape.points) * step

    def memory(self, shape: Shape) -> float:
        # A node keeps 6 + 2q vectors of 32 penalties, and a fit may have two columns per response.
        vectors = 6 + 4 * max(1, self.classes)
        return (256.0 * (vectors + 1) + 32 * len(self.values)) * (shape.n + shape.points)
