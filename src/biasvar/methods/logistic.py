"""Logistic regression by maximum likelihood, multinomial for more than two classes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import comb
from typing import Any, ClassVar

import numpy as np

from biasvar.arrays import Floats
from biasvar.methods.base import Count, Method, NonNegative, Parameter, Shape, Solver
from biasvar.methods.costs import CALL, PASS, PRODUCT

MOST_COEFFICIENTS = 3000
MOST_PENALISED_DEGREE = 15  # raw powers of x beyond this are dependent to within rounding


@dataclass(frozen=True, kw_only=True)
class Logistic(Method):
    """Minimises −Σᵢ log π(yᵢ | xᵢ) + ½·penalty·‖w‖², with free intercepts.

    Two classes have one vector of slopes w, on the log odds; more have one each, under a softmax.
    Above degree 1, w multiplies the products of the centred predictors.
    """

    parameters: ClassVar = {"degree": Parameter(Count, 1), "penalty": Parameter(NonNegative, -1)}
    parametric: ClassVar = True
    has_df = True
    shares: ClassVar = ("degree", "penalty")

    degree: Count = 1
    penalty: NonNegative = 0.0

    def solver(self, x: Floats, seeds: Sequence[int]) -> Solver:
        from biasvar.methods.iterative.logistic_solver import LogisticSolver

        return LogisticSolver(x, self._path)

    @property
    def _path(self) -> list[tuple[int, float]]:
        return list(zip(self.each("degree"), self.each("penalty"), strict=True))

    def grid(self, shape: Shape) -> tuple[Any, ...]:
        if self.parameter == "degree":
            return tuple(d for d in range(1, 7) if d <= 2 or 8 * comb(shape.p + d, d) <= shape.rows)
        if self.parameter == "penalty":
            # A slope's information is at most n·spread²/4; a penalty of that size halves it.
            top = np.ceil(np.log10(shape.n * (shape.spread or 1) ** 2))
            powers = np.linspace(top, top - 5 + np.round(2 * np.log10(shape.narrowest)), 11)
            return tuple(float(f"{10**power:.2g}") for power in powers)
        return self.values

    def refusal(self, shape: Shape) -> str | None:
        if not self.classes:
            return "it needs classes; for a numeric response use linear or sigmoid"
        return (
            None if self.parameter == "degree" else self.oversized(min(self.each("degree")), shape)
        )

    def unsupported(self, value: Any, shape: Shape) -> str | None:
        degree, penalty = self.setting("degree", value), self.setting("penalty", value)
        if penalty and degree > MOST_PENALISED_DEGREE:
            return f"with a penalty the degree is at most {MOST_PENALISED_DEGREE}"
        terms = min(comb(shape.p + degree, degree), shape.distinct)
        if not penalty and degree > 1 and terms >= shape.rows:
            return f"its terms separate any {shape.rows} training rows; add a penalty"
        return self.oversized(degree, shape)

    def oversized(self, degree: int, shape: Shape) -> str | None:
        count = self.coefficients(degree, shape)
        if count > MOST_COEFFICIENTS:
            return (
                f"it has {count:,} coefficients and the limit is {MOST_COEFFICIENTS:,}; "
                "use fewer predictors or a lower degree"
            )
        return None

    def coefficients(self, degree: int, shape: Shape) -> int:
        return max(self.classes - 1, 1) * comb(shape.p + degree, degree)

    def size(self, value: Any, shape: Shape) -> int:
        return self.coefficients(self.setting("degree", value), shape)

    def estimand(self) -> Method:
        return replace(self, parameter=None, values=(None,), along={}, degree=1, penalty=0.0)

    def rescales(self, shape: Shape) -> bool:
        return not any(self.each("penalty"))

    def seconds(self, shape: Shape) -> float:
        seconds, fits = 300 * CALL, 2 + 0.6 * (shape.fits - 1)  # a split starts near its answer
        for degree, penalty in self._path:
            size = self.coefficients(degree, shape)
            hessians = 1 if penalty else 12  # without a penalty, every step needs a new one
            row = (5 * self.classes + size) * PASS + hessians * size * size * PRODUCT / 2
            seconds += fits * (3 * CALL + shape.n * row)
        return seconds

    def memory(self, shape: Shape) -> float:
        sizes = [self.coefficients(degree, shape) for degree in self.each("degree")]
        terms = [size // max(self.classes - 1, 1) for size in sizes]
        columns = sum(set(terms))
        chances = 2 * self.classes * len(sizes)
        hessians = (2 + 6 * len(sizes)) * max(sizes) ** 2
        return 8.0 * ((shape.n + shape.points) * (4 * columns + 8 + chances) + hessians)
