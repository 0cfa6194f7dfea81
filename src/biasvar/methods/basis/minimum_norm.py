"""The least-squares solution with the shortest slopes, for one design with dependent columns."""

from functools import cached_property

import numpy as np

from biasvar.arrays import Bools, Floats, Ints
from biasvar.methods.basis.orthonormal import (
    HARMLESS_GROWTH,
    Orthonormal,
    inverse_cholesky,
    lengths,
    orthonormalise,
    solve_definite,
)
from biasvar.methods.basis.smoother import TRUSTED_GROWTH


class Columns:
    """One design's columns (k, n), the constant first and the rest centred, in their own basis.

    T (r, k) gives each column from the basis, and A (r, k) from the r independent columns.
    """

    def __init__(self, vectors: Floats, noise: Floats, parts: Orthonormal) -> None:
        self.independent, self.noise = parts.independent, noise
        r = self.independent.sum()
        self.basis, self.inverse = parts.basis[:r], parts.mix[:r, self.independent]
        reached = np.arange(r)[:, None] < self.independent.cumsum()
        self.T = (self.basis @ vectors.T) * reached

    @cached_property
    def A(self) -> Floats:
        """Shares that rounding could explain are zero.

        Otherwise a copy of a column in large units would seem to contain one in small units, and
        the shortest slopes would make use of it.
        """
        A = self.inverse.T @ self.T
        doubt = np.hypot(self.noise, lengths(A.T * self.noise[self.independent]))
        A[np.abs(A) <= lengths(self.inverse.T)[:, None] * doubt] = 0
        A[:, self.independent] = np.eye(len(A))
        return A

    def identified(self, centre: Floats) -> Bools:
        """Which coefficients all solutions share, on as many columns as `centre` has values.

        A constant column is as good as absent: it leaves the intercept identified.
        """
        k = 1 + len(centre)
        kept = self.independent[1:k]
        shares = self.A[1 : 1 + kept.sum(), 1:k][:, ~kept]
        slopes = kept.copy()
        slopes[kept] = ~shares.any(axis=1)
        size = np.abs(centre) + lengths(self.T[:, 1:k].T) / self.T[0, 0]
        offset = np.abs(centre[~kept] - centre[kept] @ shares)
        moved = (offset > 1e-9 * size[kept] @ np.abs(shares)) & shares.any(axis=0)
        return np.concatenate([[not moved.any()], slopes])


class MinimumNorm:
    """The fit on the first k columns, as β = (Uy) @ mix. The intercept stays outside the norm.

    Every solution has Tβ = Uy, so the shortest is T⁺Uy. Where T is ill-conditioned it is found as
    A⁺b instead, from the solution b on the independent columns alone.
    """

    def __init__(self, columns: Columns, k: int) -> None:
        r = columns.independent[:k].sum()
        self.basis, T = columns.basis[:r], columns.T[1:r, 1:k]
        self.mix = np.zeros((r, k))
        if r > 1:
            inverse, growth = inverse_cholesky(gram := T @ T.T)
            if growth[-1] * gram.diagonal().max() < 10 * HARMLESS_GROWTH:
                self.mix[1:, 1:] = (inverse.T @ inverse) @ T
            else:
                rows, mix, _ = orthonormalise(columns.A[None, 1:r, 1:k], np.zeros((1, r - 1)))
                self.mix[1:, 1:] = (columns.inverse[1:r, 1:r] @ mix[0].T) @ rows[0]
        self.mix[:, 0] = (np.eye(r, 1)[:, 0] - self.mix @ columns.T[0, :k]) / columns.T[0, 0]

    @cached_property
    def _norm(self) -> Floats:
        """N (n, n), for which the slopes fitted to y have the squared length yᵀNy."""
        return self.basis.T @ (self.mix[:, 1:] @ self.mix[:, 1:].T) @ self.basis

    def held_out_residuals(self, y: Floats, held: Ints, saturated: bool) -> Floats:
        """For y (R, q, n) and splits (R, S, v) that lower the rank. Gives (R, S, v, q).

        Leaving rows V out is the same as lowering their responses by whichever e suits the fit
        best. That e solves (I − S_VV)e = r_V, and along that matrix's null space it makes the
        slopes shortest. A tiny eigenvalue might also come from a wild row, so it is taken as zero
        only if it must be: when fewer rows are kept than the rank, or the fit is `saturated`, with
        a parameter for each distinct row. Otherwise the split gets NaN.
        """
        (r, n), v = self.basis.shape, held.shape[-1]
        rows = np.arange(len(y))[:, None, None], held
        N = self._norm[held[..., None], held[..., None, :]]
        pull = (y @ self._norm).mT[rows]
        scale = self._norm.diagonal()[held].max(axis=-1)
        if r == n:
            return solve_definite(N, pull, TRUSTED_GROWTH / scale)
        U = self.basis.T[held]
        slack, axes = np.linalg.eigh(np.eye(v) - U @ U.mT)
        free = slack < 1 / TRUSTED_GROWTH
        residuals = (y - (y @ self.basis.T) @ self.basis).mT[rows]
        e = axes @ (axes.mT @ residuals / np.where(free, np.inf, slack)[..., None])
        null = axes * free[..., None, :]
        idle = np.eye(v) * (scale[..., None] * ~free)[..., None]
        e += null @ solve_definite(
            null.mT @ N @ null + idle, null.mT @ (pull - N @ e), TRUSTED_GROWTH / scale
        )
        if not saturated:
            e[free.sum(axis=-1) != v - (n - r)] = np.nan
        return e
