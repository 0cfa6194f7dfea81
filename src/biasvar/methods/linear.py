"""Least squares with an intercept, on all predictors or on the first few."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Annotated, ClassVar

import numpy as np
from annotated_types import Ge

from biasvar.arrays import Floats, Ints
from biasvar.methods.base import Fit, Method, Parameter, Shape, Solver, Splits
from biasvar.methods.basis.orthonormal import orthonormalise, rounding, uncentred, with_constant
from biasvar.methods.basis.principal_axes import Columns, MinimumNorm
from biasvar.methods.basis.projection import Projection, projection_memory, projection_seconds
from biasvar.methods.basis.smoother import Evaluation, combine, held_responses, quadratic_form
from biasvar.methods.costs import CALL, PRODUCT

GRID_POINTS = 40


@dataclass(frozen=True, kw_only=True)
class Linear(Method):
    """Where the solution is not unique, the one whose slopes have the least norm."""

    parameters: ClassVar = {"predictors": Parameter(Annotated[int, Ge(0)], 1)}
    parametric: ClassVar = True
    linear = True

    def solver(self, x: Floats, seeds: Sequence[int]) -> Solver:
        return LeastSquares(x, np.array(self._widths(x.shape[-1]), dtype=int))

    def _widths(self, p: int) -> list[int]:
        return [p if value is None else min(value, p) for value in self.values]

    def grid(self, shape: Shape) -> tuple[int | None, ...]:
        """Evenly from 1 to p, and the width n − 1 at which the fit first interpolates."""
        if self.parameter is None:
            return (None,)
        widths = np.linspace(1, shape.p, min(shape.p, GRID_POINTS)).round().astype(int)
        return tuple(sorted({*widths.tolist(), min(shape.n - 1, shape.p)}))

    def unsupported(self, value: int | None, shape: Shape) -> str | None:
        if value is not None and value > shape.p:
            return f"the scenario has only {shape.p} predictor{'s' if shape.p > 1 else ''}"
        return None

    def size(self, value: int | None, shape: Shape) -> int:
        return 1 + (shape.p if value is None else value)

    def rescales(self, shape: Shape) -> bool:
        return max(self._widths(shape.p)) < shape.rows

    def seconds(self, shape: Shape) -> float:
        widths, n = self._widths(shape.p), shape.n
        wide = [width for width in widths if width >= shape.rows]  # each is solved by itself
        shortest = sum(300 * CALL + width * n * (shape.points + 10 * n) * PRODUCT for width in wide)
        return projection_seconds(shape, min(max(widths) + 1, n), len(widths)) + shortest

    def memory(self, shape: Shape) -> float:
        widths, n = self._widths(shape.p), shape.n
        # Any fit may turn out to have dependent columns, and then keeps a map of its own.
        maps = sum(min(j + 1, n) * (j + 1) for j in widths)
        maps += sum(n * n for j in widths if j >= shape.rows)
        rank = min(max(widths) + 1, n)
        beyond = (n + shape.points) * (max(widths) + 1 - rank)  # columns that add no function
        return 16.0 * (maps + beyond) + projection_memory(shape, rank, len(widths))


class LeastSquares(Projection):
    """The path of fits on the first `widths` (C,) columns of x.

    One ordered basis gives every fitted value. It gives the predictions too, except for fits that
    include a dependent column, which have many solutions and take the one of minimum norm.
    """

    def __init__(self, x: Floats, widths: Ints) -> None:
        self.widths, self.p = widths, x.shape[-1]
        used = x[..., : widths.max()]
        self.centre = used.mean(axis=1)
        vectors = with_constant(used, self.centre)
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
        vectors = with_constant(at[..., : self.widths.max()], self.centre)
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
        found = self.coefficients(estimate, spread, y[:, :, None] - fit.fitted)
        return replace(fit, coefficients=found)

    def held_out_rescaled(self, y: Floats, splits: Splits) -> Floats:
        """Scale matters only to a split that lowers the rank, which a projection leaves as NaN."""
        return self.in_chunks(super().shortcut, y, splits, self.split_size)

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
