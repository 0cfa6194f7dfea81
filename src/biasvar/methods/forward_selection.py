"""Forward selection: least squares on predictors chosen greedily, one at a time.

Each step adds the predictor that lowers the residual sum of squares most. With the residuals r and
the candidates z both made orthogonal to all that is chosen, that fall is (rᵀz)²/‖z‖². The choice
looks at y, so the fit is not a linear smoother, and every split chooses afresh.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np
from annotated_types import Ge

from biasvar.arrays import Floats, Ints
from biasvar.methods.base import Method, Parameter, Shape, Solver, take_responses, take_rows
from biasvar.methods.basis.orthonormal import rounding


@dataclass(frozen=True, kw_only=True)
class ForwardSelection(Method):
    """For classes, the indicators share one choice of predictors."""

    parameters: ClassVar = {"size": Parameter(Annotated[int, Ge(0)], 1)}
    default_parameter: ClassVar = "size"
    parametric: ClassVar = True

    def solver(self, x: Floats, seeds: Sequence[int]) -> Solver:
        return Greedy(x, np.array(self.values))

    def grid(self, shape: Shape) -> tuple[int, ...]:
        return tuple(range(min(shape.p, shape.rows - 1, 30) + 1))

    def unsupported(self, value: int, shape: Shape) -> str | None:
        most = min(shape.p, shape.rows - 1)
        return f"at most {most} predictors can be chosen here" if value > most else None

    def size(self, value: int, shape: Shape) -> int:
        return value + 1

    def seconds(self, shape: Shape) -> float:
        fits = 1 + shape.splits + shape.leave_one_out * shape.n
        return fits * (1 + max(self.values)) * (1e-5 + 5e-10 * shape.n * shape.p)


class Greedy(Solver):
    def __init__(self, x: Floats, sizes: Ints) -> None:
        super().__init__(x)
        self.sizes = sizes

    def refit(self, y: Floats, rows: Ints, at: Floats) -> Floats:
        """Gram-Schmidt, with the same steps applied to the points `at`."""
        x, y = take_rows(self.x, rows), take_responses(y, rows)
        (R, t, p), m, steps = x.shape, at.shape[1], self.sizes.max()
        centre, level = x.mean(axis=1), y.mean(axis=-1, keepdims=True)
        X, r, each = (x - centre[:, None]).mT, y - level, np.arange(R)
        length2 = np.vecdot(X, X)  # of what is left of each predictor
        dependent = np.maximum(1e-12 * length2, rounding(X, centre) ** 2)
        U, U_at, UX = (np.zeros((R, steps, size)) for size in (t, m, p))
        rX, path = r @ X.mT, [level + np.zeros(m)]
        for k in range(steps):
            free = length2 > dependent
            fall = np.where(free, (rX**2).sum(axis=1), -1) / np.where(free, length2, 1)
            j = (fall >= fall.max(axis=1, keepdims=True) * (1 - 1e-10)).argmax(axis=1)
            shares = UX[each, None, :k, j]
            z = X[each, j] - (shares @ U[:, :k])[:, 0]
            z_at = at[each, :, j] - centre[each, j, None] - (shares @ U_at[:, :k])[:, 0]
            length = np.where(free[each, j], np.linalg.norm(z, axis=1), np.inf)[:, None]
            U[:, k], U_at[:, k] = z / length, z_at / length
            UX[:, k] = (X @ U[:, k, :, None])[..., 0]
            step = r @ U[:, k, :, None]
            r, rX = r - step * U[:, k, None], rX - step * UX[:, k, None]
            length2 = length2 - UX[:, k] ** 2
            length2[each, j] = 0
            path.append(path[-1] + step * U_at[:, k, None])
        return np.stack([path[size] for size in self.sizes], axis=2)
