"""Least squares on a growing number of leading basis functions.

Without the rows V, the basis has the Gram matrix G = I − U_V U_Vᵀ = LLᵀ, so L⁻¹U is orthonormal
over the other rows. L⁻¹ is triangular, which keeps the fits nested: one factor serves the path.
"""

import numpy as np

from biasvar.arrays import Floats, Ints
from biasvar.methods.basis_smoother import TRUSTED_GROWTH, BasisSmoother, held_responses
from biasvar.methods.orthonormal import inverse_cholesky


class Projection(BasisSmoother):
    """Each complexity projects on the first `sizes` (B or 1, C) rows of the basis."""

    def __init__(self, x: Floats, basis: Floats, sizes: Ints) -> None:
        used = (np.arange(basis.shape[1]) < sizes[..., None]) & basis.any(axis=-1)[:, None]
        super().__init__(x, basis, used.astype(float))
        self.sizes = sizes

    def spread(self, functions: Floats, covariance: Floats) -> Floats:
        if covariance.shape[-1] == 1:
            return super().spread(functions, covariance)
        # Function k adds zₖ(Σₖₖzₖ + 2Σₖₗzₗ, summed over l < k) to the variance.
        lower = np.tril(covariance) + np.tril(covariance, -1)
        return self.shrinkage @ (functions * (lower @ functions))

    def shortcut(self, y: Floats, coordinates: Floats, held: Ints) -> Floats:
        if held.shape[-1] == 1:
            return self._by_leverage(y, coordinates, held[..., 0])[..., None]
        k = min(self.basis.shape[1], y.shape[-1] - held.shape[-1])
        U = self.held_basis(held)[..., :k]
        inverse, growth = inverse_cholesky(np.eye(k) - U.mT @ U)
        inverse[growth > TRUSTED_GROWTH] = 0
        kept = coordinates[:, None, :, :k] - held_responses(y, held).swapaxes(1, 2) @ U
        weights = (kept @ inverse.mT)[..., None, :] * self.shrinkage[:, None, None, :, :k]
        R, S, q, C, _ = weights.shape
        path = ((weights.reshape(R, S, q * C, k) @ inverse) @ U.mT).reshape(R, S, q, C, -1)
        trusted = (growth <= TRUSTED_GROWTH).sum(axis=-1, keepdims=True)
        path.swapaxes(2, 3)[self.sizes[:, None] > trusted] = np.nan
        return np.moveaxis(path, 1, 3)

    def _by_leverage(self, y: Floats, coordinates: Floats, rows: Ints) -> Floats:
        """One row left out has the residual rᵢ / (1 − Sᵢᵢ)."""
        U = self.held_basis(rows[..., None])[:, :, 0].mT
        observed = held_responses(y, rows[..., None]).swapaxes(2, 3)
        slack = 1 - self.shrinkage @ U**2
        slack[slack < 1 / TRUSTED_GROWTH] = np.nan
        return observed - (observed - self.combine(coordinates, U, self.shrinkage)) / slack[:, None]
