"""Smoothers that shrink the response's coordinates in an orthonormal basis.

With the basis in the rows of U, and one vector s of shrinkage factors for each complexity,
S = Uᵀ diag(s) U. Least squares has s in {0, 1}; a quadratic penalty has s = d / (d + λ).
"""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from biasvar.arrays import Floats, Ints
from biasvar.methods.base import Coefficients, Fit, Shape, Solver, Splits, take_responses, take_rows

# Splits are handled together until their working arrays hold this many numbers.
CHUNK = 2**20

Shortcut = Callable[[Floats, Floats, Ints], Floats]  # as `BasisSmoother.shortcut`
SplitSize = Callable[[int], int]  # as `BasisSmoother.split_size`


class Evaluation(NamedTuple):
    predicted: Floats  # (R, q, C, m)
    variance: Floats | None  # (B, C, m)
    # Runs of the points, each with whether the variance need only have the right mean over it.
    pieces: Sequence[tuple[slice, bool]] = ((slice(None), False),)


class BasisSmoother(Solver):
    """A subclass gives the basis, its values at other points, and a shortcut for splits."""

    def __init__(self, x: Floats, basis: Floats, shrinkage: Floats) -> None:
        super().__init__(x)
        self.basis = basis  # (B, k, n): the constant first; a row that a design lacks is zero
        self.shrinkage = shrinkage  # (B, C, k): zero for such rows
        self.gain = shrinkage  # the same for `basis_at`, if a subclass scales that otherwise

    @abstractmethod
    def basis_at(self, at: Floats) -> Floats:
        """The basis functions at points (B or R, m, p). Gives (B or R, k, m)."""

    @abstractmethod
    def rebind(self, x: Floats, designs: Ints, path: Ints) -> "BasisSmoother":
        """These positions of the path on x, whose i-th design is some rows of `designs[i]`."""

    @abstractmethod
    def shortcut(self, y: Floats, coordinates: Floats, held: Ints) -> Floats:
        """Predict the rows (R, S, v) that S splits hold out, given Uy (R, q, k).

        Gives (R, q, C, S, v), with NaN wherever the split has to be refitted.
        """

    @abstractmethod
    def split_size(self, v: int) -> int:
        """About how many numbers the shortcut holds for one split of v rows."""

    @cached_property
    def leverage(self) -> Floats:
        return self.shrinkage @ self.basis**2

    def coordinates(self, y: Floats) -> Floats:
        return y @ self.basis.mT

    def covariance(self, variance: Floats) -> Floats:
        """Of the coordinates: U diag(σ²) Uᵀ, or σ² alone, (B, 1, 1), where noise is even."""
        if (variance == variance[:, :1]).all():
            return variance[:, :1, None]
        return (self.basis * variance[:, None]) @ self.basis.mT

    def spread(self, covariance: Floats, factors: Floats, functions: Floats, out: Floats) -> None:
        """Write the variance of `combine`'s sum to `out` (B, C, m)."""
        if covariance.shape[-1] == 1:
            np.matmul(covariance * factors**2, functions**2, out=out)
        else:
            for c, s in enumerate(factors.swapaxes(0, 1)):
                out[:, c] = quadratic_form(s[:, None] * covariance * s[..., None], functions)

    def evaluate(self, coordinates: Floats, at: Floats, covariance: Floats | None) -> Evaluation:
        """The path at the points, taken in blocks that stay in the processor's cache."""
        (R, q, k), (B, m, p), C = coordinates.shape, at.shape, self.shrinkage.shape[1]
        predicted = np.empty((R, q, C, m))
        variance = None if covariance is None else np.empty((B, C, m))
        step = max(256, CHUNK // (4 * B * (k + p)))
        for part in _blocks(m, step):
            out = Evaluation(
                predicted[..., part],
                None if variance is None else variance[..., part],
                list(_pieces(part, self.averaged)),
            )
            self._evaluate(coordinates, at[:, part], covariance, out)
        return Evaluation(predicted, variance)

    def _evaluate(
        self, coordinates: Floats, at: Floats, covariance: Floats | None, out: Evaluation
    ) -> None:
        self._fill(coordinates, self.basis_at(at), covariance, out)

    def _fill(
        self, coordinates: Floats, functions: Floats, covariance: Floats | None, out: Evaluation
    ) -> None:
        combine(coordinates, self.gain, functions, out.predicted)
        if covariance is None or out.variance is None:
            return
        for piece, averaged in out.pieces:
            part, variance = functions[..., piece], out.variance[..., piece]
            if averaged:
                variance[:] = mean_spread(covariance, self.gain, part)[..., None]
            else:
                self.spread(covariance, self.gain, part, variance)

    def fit(self, y: Floats, at: Floats, variance: Floats | None = None) -> Fit:
        coordinates = self.coordinates(y)
        covariance = leverage = fitted_variance = None
        if variance is not None:
            covariance, leverage = self.covariance(variance), self.leverage
            fitted_variance = np.empty_like(leverage)
            self.spread(covariance, self.shrinkage, self.basis, fitted_variance)
        found = self.evaluate(coordinates, at, covariance)
        return Fit(
            combine(coordinates, self.shrinkage, self.basis),
            found.predicted,
            df=self.shrinkage.sum(axis=-1),
            leverage=leverage,
            fitted_variance=fitted_variance,
            predicted_variance=found.variance,
        )

    def coefficients(self, estimate: Floats, spread: Floats, residuals: Floats) -> Coefficients:
        """Estimates (R, q, C, 1 + p) whose variance is σ² times `spread` (B, C, 1 + p).

        σ² is estimated by RSS over tr((I − S)²), which for least squares is n − rank.
        """
        _, k, n = self.basis.shape
        dof = n - k + ((1 - self.shrinkage) ** 2).sum(axis=-1)
        dof = np.where(dof > 1e-8, dof, np.nan)
        noise = np.vecdot(residuals, residuals) / dof[:, None]
        terms = ("intercept", *range(estimate.shape[-1] - 1))
        return Coefficients(terms, estimate, np.sqrt(noise[..., None] * spread[:, None]), dof)

    def refit(self, y: Floats, rows: Ints, at: Floats) -> Floats:
        return self._refit(y, rows, at, np.arange(len(y)), np.arange(self.shrinkage.shape[1]))

    def predict(self, y: Floats, at: Floats) -> Floats:
        return self.evaluate(self.coordinates(y), at, None).predicted

    def _refit(self, y: Floats, rows: Ints, at: Floats, replicates: Ints, path: Ints) -> Floats:
        designs = replicates % len(self.x)
        part = self.rebind(self.x[designs[:, None], rows], designs, path)
        return part.predict(take_responses(y[replicates], rows), at)

    def held_out(self, y: Floats, splits: Splits) -> Floats:
        def mended(y: Floats, coordinates: Floats, held: Ints) -> Floats:
            path = self.shortcut(y, coordinates, held)
            self._mend(path, y, held)
            return path

        return self.in_chunks(mended, y, splits, self.split_size)

    def in_chunks(self, shortcut: Shortcut, y: Floats, splits: Splits, size: SplitSize) -> Floats:
        """Apply a shortcut to as many splits at a time as their `size` allows."""
        # Constants pass through unchanged, and a large one would cost the shortcuts digits.
        level = y.mean(axis=-1, keepdims=True)
        y = y - level
        coordinates, start = self.coordinates(y), 0
        paths = np.empty((*y.shape[:2], self.shrinkage.shape[1], splits.rows.shape[1]))
        for held in _chunks(splits, size):
            path = shortcut(y, coordinates, held)
            stop = start + held[0].size
            place = paths[..., start:stop].reshape(path.shape)  # a view: it only splits an axis
            np.add(path, level[..., None, None], out=place)
            start = stop
        return paths

    def _mend(self, path: Floats, y: Floats, held: Ints) -> None:
        """Refit what the shortcut left out, a batch of splits at a time."""
        missing = np.isnan(path[:, 0, :, :, 0]).swapaxes(1, 2)
        pairs = np.argwhere(missing.any(axis=-1))
        _, k, n = self.basis.shape
        step = max(len(y), CHUNK // (8 * n * (k + self.x.shape[-1])))
        for start in range(0, len(pairs), step):
            r, s = pairs[start : start + step].T
            positions = np.flatnonzero(missing[r, s].any(axis=0))
            [(kept, rows)] = Splits(held[r, s], np.array([0, held.shape[-1]]), n)
            at = self.x[r[:, None] % len(self.x), rows]
            refitted = self._refit(y, kept, at, r, positions)
            path[r[:, None], :, positions, s[:, None]] = refitted.swapaxes(1, 2)

    def held_basis(self, held: Ints) -> Floats:
        """The basis at held-out rows (R, S, v). Gives (R, S, v, k)."""
        R, S, v = held.shape
        return take_rows(self._by_row, held.reshape(R, S * v)).reshape(R, S, v, -1)

    @cached_property
    def _by_row(self) -> Floats:
        return np.ascontiguousarray(self.basis.mT)


def _chunks(splits: Splits, size: SplitSize) -> Iterator[Ints]:
    """Runs of splits of one size, as rows (R, S, v)."""
    R, start = len(splits.rows), 0
    for v, run in groupby(np.diff(splits.bounds).tolist()):
        S = len(list(run))
        held = splits.rows[:, start : start + S * v].reshape(R, S, v)
        start += S * v
        yield from (held[:, part] for part in _blocks(S, max(1, CHUNK // (R * size(v)))))


def _blocks(m: int, step: int) -> list[slice]:
    """Even parts of m things, each about `step` long."""
    parts = max(1, round(m / step))
    return [slice(m * i // parts, m * (i + 1) // parts) for i in range(parts if m else 0)]


def _pieces(part: slice, runs: Sequence[slice]) -> Iterator[tuple[slice, bool]]:
    """Cut a part at the runs' ends. Gives each piece's place in it, and whether it is in a run."""
    ends = {end for run in runs for end in (run.start, run.stop) if part.start < end < part.stop}
    for start, stop in pairwise([part.start, *sorted(ends), part.stop]):
        inside = any(run.start <= start < run.stop for run in runs)
        yield slice(start - part.start, stop - part.start), inside


def mean_spread(covariance: Floats, factors: Floats, functions: Floats) -> Floats:
    """The mean of `spread` over the points, (B, C). As a trace, it needs no product for each."""
    m = functions.shape[-1]
    if covariance.shape[-1] == 1:
        return np.vecdot(covariance * factors**2, np.vecdot(functions, functions)[:, None]) / m
    return np.vecdot(factors @ (covariance * (functions @ functions.mT)), factors) / m


def basis_memory(shape: Shape, k: int, C: int, split: float) -> float:
    """Bytes for C fits on k functions, if the shortcut holds `split` numbers for one split.

    The rows are there three times: centred, as the basis, and as the basis by row.
    """
    chunk = min((shape.fits - 1) * split, max(CHUNK / 2, split))
    return 8.0 * ((3 * shape.n + 2 * shape.points) * k + shape.n * C + 2 * chunk)


def combine(
    coordinates: Floats, factors: Floats, functions: Floats, out: Floats | None = None
) -> Floats:
    """Σₖ coordinate (R, q, k) · factor (B, C, k) · function (B or R, k, m). Gives (R, q, C, m)."""
    weights = coordinates[:, :, None] * factors[:, None]
    (R, q, C, k), m = weights.shape, functions.shape[-1]
    out = np.empty((R, q, C, m)) if out is None else out
    # `out` is at most cut along its last axis, so reshaping it gives a view.
    np.matmul(weights.reshape(R, q * C, k), functions, out=out.reshape(R, q * C, m))
    return out


def held_responses(y: Floats, held: Ints) -> Floats:
    """The responses (R, q, n) at held-out rows (R, S, v). Gives (R, q, S, v)."""
    R, S, v = held.shape
    return take_responses(y, held.reshape(R, S * v)).reshape(R, -1, S, v)


def quadratic_form(matrix: Floats, columns: Floats) -> Floats:
    """zᵀMz for each column z. A 1 × 1 matrix stands for that multiple of the identity."""
    if matrix.shape[-1] == 1:
        return matrix[..., 0] * np.einsum("...km,...km->...m", columns, columns)
    return np.einsum("...km,...km->...m", matrix @ columns, columns)
