"""The least-squares solution with the shortest slopes, for one design with dependent columns."""

from functools import cached_property

import numpy as np

from biasvar.arrays import Bools, Floats, Ints
from biasvar.methods.basis_smoother import TRUSTED_GROWTH
from biasvar.methods.orthonormal import Orthonormal, lengths, orthonormalise


def dependence(vectors: Floats, noise: Floats, parts: Orthonormal) -> Floats:
    """A (r, k), which gives each vector (k, n) from the r independent ones.

    Shares no larger than rounding could cause are zero. Otherwise a copy of a column in large
    units would seem to contain one in small units, and the shortest slopes would make use of it.
    """
    basis, mix, independent = parts
    inverse = mix[:, independent]
    A = inverse.T @ (basis @ vectors.T)
    doubt = np.hypot(noise, lengths(A.T * noise[independent]))
    A[np.abs(A) <= lengths(inverse.T)[:, None] * doubt] = 0
    A[:, independent] = np.eye(len(A))
    return A


class MinimumNorm:
    """All solutions β satisfy Aβ = b, where b is the one on the independent columns alone.

    The shortest is A⁺b. The intercept stays outside the norm, since the columns are centred.
    """

    def __init__(self, parts: Orthonormal, A: Floats) -> None:
        """Take the leading columns that A (r, k) covers, the constant first."""
        r, k = A.shape
        self.basis, self.A, self.independent = parts.basis[:r], A, parts.independent[:k]
        inverse = parts.mix[:r, :k][:, self.independent]
        self.mix = np.zeros((r, k))  # β = (Uy) @ mix
        if r > 1:
            rows, mix, _ = orthonormalise(A[None, 1:, 1:], np.zeros((1, r - 1)))
            self.mix[:, 1:] = (inverse[:, 1:] @ mix[0].T) @ rows[0]
        self.mix[:, 0] = inverse[:, 0] - self.mix[:, 1:] @ A[0, 1:]

    def identified(self, centre: Floats, spread: Floats) -> Bools:
        """Which coefficients all solutions share. A constant column is as good as absent."""
        shares, dependent = self.A[1:, 1:], ~self.independent[1:]
        slopes = self.independent[1:].copy()
        slopes[~dependent] = ~shares[:, dependent].any(axis=1)
        implied, size = centre[~dependent] @ shares, np.abs(centre[~dependent]) @ np.abs(shares)
        moved = np.abs(centre - implied) > 1e-9 * (size + spread)
        return np.concatenate([[not (moved & shares.any(axis=0)).any()], slopes])

    @cached_property
    def _norm(self) -> Floats:
        """N (n, n), for which the slopes fitted to y have the squared length yᵀNy."""
        return self.basis.T @ (self.mix[:, 1:] @ self.mix[:, 1:].T) @ self.basis

    def held_out_residuals(self, y: Floats, held: Ints) -> Floats:
        """For y (R, q, n) and splits (R, S, v) that keep fewer rows than the rank: (R, S, v, q).

        Leaving rows V out is the same as lowering their responses by whichever e suits the fit
        best. That e solves (I − S_VV)e = r_V, but here the matrix has rank n − r < v. Along its
        null space, e is the one that makes the slopes shortest. NaN marks a doubtful split.
        """
        (r, n), v = self.basis.shape, held.shape[-1]
        free = v - (n - r)
        rows = np.arange(len(y))[:, None, None], held
        N = self._norm[held[..., None], held[..., None, :]]
        pull = (y @ self._norm).mT[rows]
        if r == n:
            return _solve(N, pull)
        U = self.basis.T[held]
        slack, axes = np.linalg.eigh(np.eye(v) - U @ U.mT)
        slack[slack < 1 / TRUSTED_GROWTH] = np.nan
        null, rest = axes[..., :free], axes[..., free:]
        residuals = (y - (y @ self.basis.T) @ self.basis).mT[rows]
        e = rest @ (rest.mT @ residuals / slack[..., free:, None])
        return e + null @ _solve(null.mT @ N @ null, null.mT @ (pull - N @ e))


def _solve(matrix: Floats, right: Floats) -> Floats:
    """Solve positive definite systems; NaN for those too ill-conditioned to trust."""
    values, axes = np.linalg.eigh(matrix)
    values[values <= values[..., -1:] / TRUSTED_GROWTH] = np.nan
    return axes @ (axes.mT @ right / values[..., None])
