"""The principal axes of centred predictors, and the shortest slopes where they are dependent."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from biasvar.arrays import Bools, Floats, Ints
from biasvar.methods.basis.orthonormal import (
    HARMLESS_GROWTH,
    TRUSTED_GROWTH,
    Orthonormal,
    inverse_cholesky,
    lengths,
    orthonormalise,
    rounding,
    solve_definite,
    with_constant,
)

# The widest ratio of eigenvalues for which a Gram matrix is accurate enough.
CONDITION = 1e5


class PrincipalAxes(NamedTuple):
    """The constant, then the principal components at unit length: k = min(n, 1 + p) in all."""

    basis: Floats  # (B, k, n); zero beyond a design's rank
    spectrum: Floats  # (B, k): infinity, then the squared singular values
    mix: Floats  # (B, k, 1 + p): each function's intercept at the centre, and its slopes
    centre: Floats  # (B, p)
    identified: Bools  # (B, 1 + p): false for coefficients that collinear columns leave open

    def at(self, points: Floats) -> Floats:
        """The basis functions at points (B or R, m, p). Gives (B or R, k, m)."""
        return self.mix @ with_constant(points, self.centre)


def principal_axes(x: Floats) -> PrincipalAxes:
    """From the smaller Gram matrix of x (B, n, p), or by a slower route where that loses digits."""
    B, n, p = x.shape
    k, centre = min(n, 1 + p), np.ones(n) @ x / n
    vectors = with_constant(x, centre)
    X = vectors[:, 1:]
    remainder = X.mean(axis=2, keepdims=True)  # of a large offset, which one pass cannot remove
    X -= remainder
    noise = np.concatenate([np.zeros((B, 1)), rounding(X, centre)], axis=1)
    d, axes = np.linalg.eigh(X @ X.mT if p < n else X.mT @ X)
    d, axes = d[:, ::-1][:, : k - 1], axes.mT[:, ::-1][:, : k - 1]
    doubtful = (d <= d[:, :1] / CONDITION).any(axis=1)
    d[doubtful] = 1
    spectrum = np.concatenate([np.full((B, 1), np.inf), d], axis=1)
    basis, mix = np.empty((B, k, n)), np.zeros((B, k, 1 + p))
    basis[:, 0] = mix[:, 0, 0] = 1 / np.sqrt(n)
    if p < n:
        mix[:, 1:, 1:] = axes / np.sqrt(d[..., None])
        np.matmul(mix[:, 1:, 1:], X, out=basis[:, 1:])
    else:
        basis[:, 1:] = axes
        mix[:, 1:, 1:] = basis[:, 1:] @ X.mT / d[..., None]
    identified = np.full((B, 1 + p), p < n)
    for b in np.flatnonzero(doubtful | (lengths(mix * noise[:, None]) >= 1).any(axis=1)):
        basis[b], spectrum[b, 1:], mix[b], identified[b] = _graded(vectors[b], noise[b], centre[b])
    mix[..., :1] -= mix[..., 1:] @ remainder
    return PrincipalAxes(basis, spectrum, mix, centre, identified)


def _graded(vectors: Floats, noise: Floats, centre: Floats) -> tuple[Floats, Floats, Floats, Bools]:
    """One design with dependent columns, or columns of very different sizes.

    The least-squares basis settles the rank, whatever the units; the axes are a rotation of it.
    Taking the longest columns first keeps the small singular values accurate.
    """
    from scipy.linalg import svd

    order = np.argsort(-lengths(vectors[1:]), kind="stable")
    ordered = np.concatenate([[0], 1 + order])
    vectors, noise = vectors[ordered], noise[ordered]
    parts = orthonormalise(vectors[None], noise[None]).of(0)
    columns = Columns(vectors, noise, parts)
    shortest = MinimumNorm(columns, len(vectors)).mix
    basis, mix, r = parts.basis, np.zeros_like(parts.mix), len(shortest)
    T = columns.T[1:, columns.independent] @ columns.A[:, 1:]
    rotation, singular, _ = svd(T, full_matrices=False, lapack_driver="gesvd")
    basis[1:r] = rotation.T @ basis[1:r]
    mix[0], mix[1:r] = shortest[0], rotation.T @ shortest[1:]
    back = np.argsort(ordered)
    spectrum = np.pad(singular**2, (0, len(basis) - r))
    return basis, spectrum, mix[:, back], columns.identified(centre[order])[back]


class Columns:
    """One design's columns (k, n), the constant first and the rest centred, in their own basis.

    T (r, k) gives each column from the basis, and A (r, k) from the r independent columns.
    """

    def __init__(self, vectors: Floats, noise: Floats, parts: Orthonormal) -> None:
        self.independent, self.noise = parts.independent, noise
        r = self.independent.sum()
        self.basis, self.inverse = parts.basis[:r], parts.mix[:r, self.independent]
        reached = np.arange(r)[:, None] < self.independent.cumsum()
        self.T = np.where(reached, self.basis @ vectors.T, 0)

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
        null = np.where(free[..., None, :], axes, 0)
        idle = np.eye(v) * np.where(free, 0, scale[..., None])[..., None]
        system, right = null.mT @ N @ null + idle, null.mT @ (pull - N @ e)
        e += null @ solve_definite(system, right, TRUSTED_GROWTH / scale)
        if not saturated:
            e[free.sum(axis=-1) != v - (n - r)] = np.nan
        return e
