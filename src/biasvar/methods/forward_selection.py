"""Forward selection: least squares on predictors chosen greedily, one at a time.

Each step adds the predictor that lowers the residual sum of squares most. With the residuals r and
the candidates z both made orthogonal to all that is chosen, that fall is (rᵀz)²/‖z‖². The choice
looks at y, so the fit is not a linear smoother, and every split chooses afresh.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from biasvar.arrays import Floats
from biasvar.methods.base import Shape, Solver
from biasvar.methods.costs import LANE, PASS
from biasvar.methods.sparse.family import SubsetMethod
from biasvar.methods.sparse.solver import SparseSolver


@dataclass(frozen=True, kw_only=True)
class ForwardSelection(SubsetMethod):
    def solver(self, x: Floats, seeds: Sequence[int]) -> Solver:
        from biasvar.methods.sparse.greedy import greedy_slopes

        search = partial(greedy_slopes, np.array(self.values, dtype=np.int64))
        return SparseSolver(x, search, self.room(*x.shape[1:]))

    def seconds(self, shape: Shape) -> float:
        steps = max(self.values)
        step = shape.p * (3 * PASS + LANE * steps) + 100 * PASS
        return super().seconds(shape) + shape.fits * steps * step
