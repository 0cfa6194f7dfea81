"""The singular value decomposition of centred predictors, as a basis of linear functions."""

from typing import NamedTuple

import numpy as np

from biasvar.arrays import Bools, Floats
from biasvar.methods.basis.minimum_norm import Columns, MinimumNorm
from biasvar.methods.basis.orthonormal import (
    lengths,
    orthonormalise,
    rounding,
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
