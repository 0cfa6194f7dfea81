"""Least squares with an intercept on leading columns, of any number and rank."""

from dataclasses import replace
from functools import cache

import numpy as np

from biasvar.arrays import Floats, Ints
from biasvar.methods.base import Fit
from biasvar.methods.basis.minimum_norm import Columns, MinimumNorm
from biasvar.methods.basis.orthonormal import orthonormalise, rounding, with_constant
from biasvar.methods.basis.projection import Projection
from biasvar.methods.basis.slopes import coefficients, uncentred
from biasvar.methods.basis.smoother import Evaluation, combine, held_responses, quadratic_form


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
        parts = orthonormalise(vectors, noise)
        super().__init__(x, parts.basis, parts.independent.cumsum(axis=1)[:, widths])
        self.mix = parts.mix
        self._columns = columns = cache(lambda b: Columns(vectors[b], noise[b], parts.of(b)))
        self._shortest = cache(lambda b, c: MinimumNorm(columns(b), int(widths[c]) + 1))
        self._deficient = np.argwhere(self.sizes <= widths).tolist()

    def _replicates(self, b: int) -> slice:
        return slice(None) if len(self.x) == 1 else slice(b, b + 1)

    def basis_at(self, at: Floats) -> Floats:
        """Only from the first n − 1 columns: any wider fit is one of minimum norm."""
        k = self.mix.shape[1]
        return self.mix[..., :k] @ with_constant(at[..., : k - 1], self.centre[:, : k - 1])

    def rebind(self, x: Floats, designs: Ints, path: Ints) -> "LeastSquares":
        return LeastSquares(x, self.widths[path])

    def _evaluate(
        self, coordinates: Floats, at: Floats, covariance: Floats | None, out: Evaluation
    ) -> None:
        if len(self._deficient) < self.sizes.size:
            super()._evaluate(coordinates, at, covariance, out)
        if not self._deficient:
            return
        vectors = with_constant(at[..., : self.x.shape[-1]], self.centre)
        for b, c in self._deficient:
            own, mix = self._replicates(b), self._shortest(b, c).mix
            r, k = mix.shape
            points = vectors[own, :k]
            out.predicted[own, :, c] = (coordinates[own, :, :r] @ mix) @ points
            if out.variance is not None and covariance is not None:
                out.variance[b, c] = quadratic_form(covariance[b, :r, :r], mix @ points[0])

    def fit(self, y: Floats, at: Floats, variance: Floats | None = None) -> Fit:
        fit, coordinates = super().fit(y, at, variance), self.coordinates(y)
        mix = np.zeros((*self.mix.shape[:2], 1 + self.p))
        mix[..., : self.mix.shape[-1]] = uncentred(self.mix, self.centre)
        estimate = combine(coordinates, self.shrinkage, mix)
        spread = self.shrinkage @ mix**2
        for b, c in self._deficient:
            centre = self.centre[b, : self.widths[c]]
            own, shortest = self._replicates(b), uncentred(self._shortest(b, c).mix, centre)
            r, k = shortest.shape
            estimate[own, :, c, :k] = coordinates[own, :, :r] @ shortest
            if r < y.shape[-1]:  # else nothing is left to estimate the noise from
                identified = self._columns(b).identified(centre)
                spread[b, c, :k] = np.where(identified, (shortest**2).sum(axis=0), np.nan)
        absent = np.arange(1 + self.p) > self.widths[:, None]
        estimate[..., absent] = spread[:, absent] = np.nan
        found = coefficients(estimate, spread, y[:, :, None] - fit.fitted, self.shrinkage)
        return replace(fit, coefficients=found)

    def shortcut(self, y: Floats, coordinates: Floats, held: Ints) -> Floats:
        path = super().shortcut(y, coordinates, held)
        doubtful = np.isnan(path[:, 0, :, :, 0]).any(axis=-1)
        doubtful = doubtful.any(axis=0, keepdims=True) if len(self.x) == 1 else doubtful
        n, v = y.shape[-1], held.shape[-1]
        for b, c in np.argwhere(doubtful & (self.sizes > 1)).tolist():
            own, rank = self._replicates(b), self.sizes[b, c]
            rows = self.x[b, :, : self.widths[c]]
            saturated = rank == n or rank == len({row.tobytes() for row in rows})
            if saturated or rank > n - v:
                errors = self._shortest(b, c).held_out_residuals(y[own], held[own], saturated)
                path[own, :, c] = held_responses(y[own], held[own]) - np.moveaxis(errors, -1, 1)
        return path
