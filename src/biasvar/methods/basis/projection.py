"""Least squares on a growing number of leading basis functions.

Without the rows V, the basis has the Gram matrix G = I − U_V U_Vᵀ = LLᵀ, so L⁻¹U is orthonormal
over the other rows. L⁻¹ is triangular, which keeps the fits nested: one factor serves the path.
With few rows and complexities it is quicker to find the held-out residuals, (I − S_VV)⁻¹r_V.
"""

import numpy as np

from biasvar.arrays import Floats, Ints
from biasvar.methods.base import Shape
from biasvar.methods.basis.orthonormal import (
    TRUSTED_GROWTH,
    inverse_cholesky,
    lengths,
    solve_definite,
)
from biasvar.methods.basis.smoother import BasisSmoother, basis_memory, combine, held_responses
from biasvar.methods.costs import CALL, PASS, PRODUCT


def projection_seconds(shape: Shape, k: int, C: int) -> float:
    """For a path of C fits on up to k basis functions."""
    rows = shape.n + shape.points + 2 * shape.held
    passes = 2 * rows * (k + C) + 10 * shape.n * k
    return 40 * CALL + passes * PASS + k * k * (rows + 8 * k) * PRODUCT


def projection_memory(shape: Shape, k: int, C: int) -> float:
    """For the same. A split that loses a dimension is refitted, in a basis of its own."""
    refit = 8.0 * k * (shape.n + 4 * k)
    return refit + basis_memory(shape, k, C, (shape.n - shape.rows + k) * (k + C))


class Projection(BasisSmoother):
    """Each complexity projects on the first `sizes` (B or 1, C) rows of the basis."""

    def __init__(self, x: Floats, basis: Floats, sizes: Ints) -> None:
        used = (np.arange(basis.shape[1]) < sizes[..., None]) & (lengths(basis) > 0)[:, None]
        super().__init__(x, basis, used.astype(float))
        self.sizes = sizes

    def spread(self, covariance: Floats, factors: Floats, functions: Floats, out: Floats) -> None:
        if covariance.shape[-1] == 1:
            super().spread(covariance, factors, functions, out)
        else:  # function k adds zₖ(Σₖₖzₖ + 2Σₖₗzₗ, summed over l < k) to the variance
            lower = np.tril(covariance) + np.tril(covariance, -1)
            np.matmul(factors, functions * (lower @ functions), out=out)

    def split_size(self, v: int) -> int:
        _, C, k = self.shrinkage.shape
        return v * (k + C) + (0 if v == 1 else k * (min(k, C * v) + C))

    def shortcut(self, y: Floats, coordinates: Floats, held: Ints) -> Floats:
        (_, C, k), v = self.shrinkage.shape, held.shape[-1]
        U, observed = self.held_basis(held), held_responses(y, held)
        if v == 1 or C * v < k:
            fitted = combine(coordinates, self.shrinkage, U.reshape(len(U), -1, k).mT)
            residuals = observed[:, :, None] - fitted.reshape(*fitted.shape[:3], -1, v)
            return observed[:, :, None] - self._inflated(U, residuals)
        return self._downdated(U[..., : y.shape[-1] - v], coordinates, observed)

    def _inflated(self, U: Floats, residuals: Floats) -> Floats:
        """(I − S_VV)⁻¹r_V at each complexity, from U (R, S, v, k) and r (R, q, C, S, v)."""
        if U.shape[2] == 1:
            slack = 1 - self.shrinkage @ U[:, :, 0].mT ** 2
            slack[slack < 1 / TRUSTED_GROWTH] = np.nan
            return residuals / slack[:, None, :, :, None]
        S = (U[:, None] * self.shrinkage[:, :, None, None]) @ U[:, None].mT
        right = np.moveaxis(residuals, 1, -1)
        return np.moveaxis(solve_definite(np.eye(U.shape[2]) - S, right, TRUSTED_GROWTH), -1, 1)

    def _downdated(self, U: Floats, coordinates: Floats, observed: Floats) -> Floats:
        """The whole path from L, for as many functions as U (R, S, v, k) has."""
        k = U.shape[-1]
        inverse, growth = inverse_cholesky(np.eye(k) - U.mT @ U)
        inverse[growth > TRUSTED_GROWTH] = 0
        kept = coordinates[:, None, :, :k] - observed.swapaxes(1, 2) @ U
        weights = (kept @ inverse.mT)[..., None, :] * self.shrinkage[:, None, None, :, :k]
        R, S, q, C, _ = weights.shape
        path = ((weights.reshape(R, S, q * C, k) @ inverse) @ U.mT).reshape(R, S, q, C, -1)
        trusted = (growth <= TRUSTED_GROWTH).sum(axis=-1, keepdims=True)
        path.swapaxes(2, 3)[self.sizes[:, None] > trusted] = np.nan
        return np.moveaxis(path, 1, 3)
