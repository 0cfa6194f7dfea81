"""The lasso: RSS/2n + penalty·‖β‖₁, with a free intercept, as scikit-learn scales it.

The relaxed lasso mixes that fit with least squares on the predictors that it chose (Meinshausen,
2007, in the form of Hastie, Tibshirani and Tibshirani, 2020). `sparse/homotopy.py` finds both.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, ClassVar

import numpy as np
from annotated_types import Interval

from biasvar.arrays import Floats
from biasvar.methods.base import Fit, NonNegative, Parameter, Shape, Solver, Splits
from biasvar.methods.costs import LANE, PASS
from biasvar.methods.sparse.family import SparseMethod
from biasvar.methods.sparse.solver import SparseSolver

Share = Annotated[float, Interval(ge=0, le=1)]

GRID_POINTS = 50


@dataclass(frozen=True, kw_only=True)
class Lasso(SparseMethod):
    """For classes, each indicator has a lasso of its own, at the same penalty."""

    parameters: ClassVar = {"penalty": Parameter(NonNegative, -1), "relax": Parameter(Share, 1)}
    default_parameter: ClassVar = "penalty"
    shares: ClassVar = ("penalty", "relax")

    penalty: NonNegative = 1.0
    relax: Share = 0.0

    def solver(self, x: Floats, seeds: Sequence[int]) -> Solver:
        penalties, relax = (np.array(self.each(name), dtype=float) for name in self.shares)
        return LassoSolver(x, penalties, relax, self.room(*x.shape[1:]))

    def grid(self, shape: Shape) -> tuple[float, ...]:
        """From nearly least squares to a constant, which any penalty above sd(x)·sd(y) gives."""
        if self.parameter == "relax":
            return (0.0, 0.25, 0.5, 0.75, 1.0)
        scale = (shape.spread or 1.0) * (shape.response_spread or 1.0)
        least = 0.01 * shape.narrowest / np.sqrt(shape.n)
        penalties = scale * np.geomspace(least, 1.2 * shape.widest, GRID_POINTS)
        return tuple(dict.fromkeys(float(f"{penalty:.2g}") for penalty in penalties))

    @property
    def has_df(self) -> bool:
        return 0 in self.each("relax")

    def most_chosen(self, n: int, p: int) -> int:
        return min(n, p)

    def rescales(self, shape: Shape) -> bool:
        return True

    def seconds(self, shape: Shape) -> float:
        chosen = self.most_chosen(shape.n, shape.p)
        step = shape.p * (2 * PASS + LANE * chosen) + chosen * (10 * PASS + LANE * chosen)
        return super().seconds(shape) + shape.fits * self.columns * chosen * step


class LassoSolver(SparseSolver):
    def __init__(self, x: Floats, penalties: Floats, relax: Floats, room: int) -> None:
        from biasvar.methods.sparse.homotopy import lasso_slopes

        gave_up = "the predictors are so nearly dependent that the path did not reach this penalty"
        super().__init__(x, partial(lasso_slopes, penalties, relax, False), room, gave_up)
        self.relax, self.search_rescaled = relax, partial(lasso_slopes, penalties, relax, True)

    def held_out_rescaled(self, y: Floats, splits: Splits) -> Floats:
        return self._held_out(y, splits, self.search_rescaled)

    def fit(self, y: Floats, at: Floats, variance: Floats | None = None) -> Fit:
        """The number of terms is unbiased for the degrees of freedom (Zou and others, 2007).

        For the relaxed lasso it is too low, as it is for subsets, so there is none.
        """
        fit = super().fit(y, at, variance)
        if self.relax.all():
            return fit
        assert fit.coefficients is not None
        nonzeros = np.count_nonzero(fit.coefficients.estimate[..., 1:], axis=-1).mean(axis=1)
        return replace(fit, df=np.where(self.relax == 0, nonzeros + 1.0, np.nan))
