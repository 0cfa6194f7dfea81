"""Least squares with an intercept on leading columns, of any number and rank."""

from dataclasses import replace

import numpy as np

from biasvar.arrays import Floats, Ints
from biasvar.methods.base import Fit
from biasvar.methods.basis_smoother import held_responses, quadratic_form
from biasvar.methods.minimum_norm import MinimumNorm, dependence
from biasvar.methods.orthonormal import Orthonormal, orthonormalise, rounding, with_constant
from biasvar.methods.projection import Projection
from biasvar.methods.slopes import coefficients, uncentred


class LeastSquares(Projection):
    """The path of fits on the first `widths` (C,) columns of x.

    One ordered basis gives every fitted value. It gives the predictions too, except for fits that
    include a dependent column, which have many solutions and take the one of minimum norm.
    """

    def __init__(self, x: Floats, widths: Ints) -> None:
        self.widths, self.p = widths, x.shape[-1]
        x = x[..., : widths.max()]
        self.centre = x.mean(axis=1)
        vectors = with_constant(x, self.centre)
        noise = np.zeros(vectors.shape[:2])
        noise[:, 1:] = rounding(vectors[:, 1:], self.centre)
        basis, self.mix, independent = orthonormalise(vectors, noise)
        super().__init__(x, basis, independent.cumsum(axis=1)[:, widths])
        deficient = self.sizes <= widths
        self.shortest: dict[tuple[int, int], MinimumNorm] = {}
        for b in np.flatnonzero(deficient.any(axis=1)):
            r = self.sizes[b].max()
            parts = Orthonormal(basis[b, :r], self.mix[b, :r], independent[b])
            A = dependence(vectors[b], noise[b], parts)
            for c in np.flatnonzero(deficient[b]):
                leading = A[: self.sizes[b, c], : widths[c] + 1]
                self.shortest[int(b), int(c)] = MinimumNorm(parts, leading)

    def _vectors(self, at: Floats) -> Floats:
        return with_constant(at[..., : self.x.shape[-1]], self.centre)

    def _replicates(self, b: int) -> slice:
        return slice(None) if len(self.x) == 1 else slice(b, b + 1)

    def basis_at(self, at: Floats) -> Floats:
        """Only from the first n − 1 columns: any wider fit is one of minimum norm."""
        k = self.mix.shape[1]
        return self.mix[..., :k] @ with_constant(at[..., : k - 1], self.centre[:, : k - 1])

    def rebind(self, x: Floats, designs: Ints, path: Ints) -> "LeastSquares":
        return LeastSquares(x, self.widths[path])

    def evaluate(
        self, coordinates: Floats, at: Floats, covariance: Floats | None = None
    ) -> tuple[Floats, Floats | None]:
        predicted, spread = super().evaluate(coordinates, at, covariance)
        vectors = self._vectors(at) if self.shortest else at
        for (b, c), solution in self.shortest.items():
            own, (r, k) = self._replicates(b), solution.mix.shape
            points = vectors[own, :k]
            predicted[own, :, c] = (coordinates[own, :, :r] @ solution.mix) @ points
            if spread is not None and covariance is not None:
                functions = solution.mix @ points[0]
                if covariance.shape[-1] == 1:
                    spread[b, c] = covariance[b, 0] * np.einsum("km,km->m", functions, functions)
                else:
                    spread[b, c] = quadratic_form(covariance[b, :r, :r], functions)
        return predicted, spread

    def fit(self, y: Floats, at: Floats, variance: Floats | None = None) -> Fit:
        fit, coordinates = super().fit(y, at, variance), self.coordinates(y)
        mix = uncentred(self.mix, self.centre)
        mix = np.concatenate([mix, np.zeros((*mix.shape[:2], self.p - self.x.shape[-1]))], axis=2)
        estimate = self.combine(coordinates, mix, self.shrinkage)
        spread = self.shrinkage @ mix**2
        scale = self.x.std(axis=1) if self.shortest else self.centre
        for (b, c), solution in self.shortest.items():
            own, (r, k) = self._replicates(b), solution.mix.shape
            centre = self.centre[b, : k - 1]
            shortest = uncentred(solution.mix, centre)
            estimate[own, :, c, :k] = coordinates[own, :, :r] @ shortest
            identified = solution.identified(centre, scale[b, : k - 1])
            spread[b, c, :k] = np.where(identified, np.vecdot(shortest.T, shortest.T), np.nan)
        absent = np.arange(self.p + 1) > self.widths[:, None]
        estimate[..., absent] = spread[:, absent] = np.nan
        found = coefficients(estimate, spread, y[:, :, None] - fit.fitted, self.shrinkage)
        return replace(fit, coefficients=found)

    def shortcut(self, y: Floats, coordinates: Floats, held: Ints) -> Floats:
        path = super().shortcut(y, coordinates, held)
        observed = held_responses(y, held)
        for b, c in np.argwhere(self.sizes > y.shape[-1] - held.shape[-1]):
            own = self._replicates(b)
            residuals = self._solution(b, c).held_out_residuals(y[own], held[own])
            path[own, :, c] = observed[own] - np.moveaxis(residuals, -1, 1)
        return path

    def _solution(self, b: int, c: int) -> MinimumNorm:
        if (b, c) in self.shortest:
            return self.shortest[b, c]
        k = self.sizes[b, c]
        return MinimumNorm(Orthonormal(self.basis[b], self.mix[b], np.ones(k, bool)), np.eye(k))
