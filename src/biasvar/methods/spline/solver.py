"""Fits, cross-validation and the penalty that gives a df, all through one pair of filters."""

from dataclasses import replace

import numpy as np

from biasvar.arrays import Floats, Ints
from biasvar.methods.base import Fit, Solver, Splits, take_responses
from biasvar.methods.spline.filter import ALL_ROWS, OTHER_ROWS, OTHER_SPLITS, smooth

# Residuals are of order 1/(τ·gap³), so this much of τ·gap³ interpolates to the last digit.
INTERPOLATION = 1e22
# At least every other pass halves the bracket, so this many exhaust it. Four are usual.
PASSES = 120


class SplineSolver(Solver):
    """Measures x in units of its range, in which the penalty is 1/τ."""

    def __init__(self, x: Floats, parameter: str | None, values: Floats) -> None:
        super().__init__(x)
        self.knots = merge_rounding(x[..., 0])
        width = np.ptp(self.knots, axis=1, keepdims=True)
        self.width = np.where(width > 0, width, 1)
        self.gaps, self.nodes = self._line_up(self.knots)
        self.distinct = 1 + np.count_nonzero(self.gaps, axis=1, keepdims=True)
        least = self.gaps.min(axis=1, keepdims=True, where=self.gaps > 0, initial=1)
        self.greatest_tau = INTERPOLATION / least**3
        self.scale_free = parameter == "df"
        self.penalty = None  # that gives each df
        if parameter == "penalty":
            with np.errstate(divide="ignore", over="ignore"):
                self.tau = np.minimum((self.width / np.cbrt(values)) ** 3, self.greatest_tau)
        else:
            self.tau = self._tau_for(values)
            with np.errstate(all="ignore"):
                self.penalty = np.where(self.tau < self.greatest_tau, self.width**3 / self.tau, 0)

    def refit(self, y: Floats, rows: Ints, at: Floats) -> Floats:
        R, t = rows.shape
        knots = np.take_along_axis(self.knots, rows, axis=1)
        gaps, nodes = self._line_up(np.hstack([knots, at[..., 0]]))
        tau = np.broadcast_to(self.tau, (R, self.tau.shape[1]))
        wanted = one_split(R, t, nodes.shape[1])
        return smooth(gaps, nodes, tau, take_responses(y, rows), wanted, ALL_ROWS).path

    def fit(self, y: Floats, at: Floats, variance: Floats | None = None) -> Fit:
        R, _, n = y.shape
        gaps, nodes = self._line_up(np.hstack([self.knots, at[..., 0]]))
        wanted = one_split(R, 0, nodes.shape[1])
        known = np.ones(n) if variance is None else variance
        path, leverage, spread = smooth(gaps, nodes, self.tau, y, wanted, ALL_ROWS, known)
        fitted, predicted, df = path[..., :n], path[..., n:], leverage.sum(axis=-1)
        fit = Fit(fitted, predicted, df, leverage=leverage, penalty=self.penalty)
        if variance is None:
            return fit
        return replace(fit, fitted_variance=spread[..., :n], predicted_variance=spread[..., n:])

    def held_out(self, y: Floats, splits: Splits) -> Floats:
        if not splits.leave_one_out:
            return smooth(self.gaps, self.nodes, self.tau, y, splits, OTHER_SPLITS).path
        wanted = one_split(len(y), 0, splits.n)
        path = smooth(self.gaps, self.nodes, self.tau, y, wanted, OTHER_ROWS).path
        return np.stack([one.take(rows, -1) for one, rows in zip(path, splits.rows, strict=True)])

    def _line_up(self, points: Floats) -> tuple[Floats, Ints]:
        """The gaps (B, N + 1) around points (B, N) in ascending order, and that order."""
        nodes = points.argsort(axis=1)
        gaps = np.zeros((len(points), points.shape[1] + 1))
        gaps[:, 1:-1] = np.diff(np.take_along_axis(points, nodes, axis=1)) / self.width
        return gaps, nodes

    def _traces(self, tau: Floats) -> tuple[Floats, Floats]:
        """tr S and tr S², each (B, C). S is symmetric, so the second sums unit-noise variances."""
        B, n = self.knots.shape
        y, wanted = np.empty((B, 0, n)), one_split(B, 0, n)
        # Sums need not know which row is which, and rows in order are kind to the cache.
        rows = smooth(self.gaps, wanted.rows, tau, y, wanted, ALL_ROWS, np.ones(n))
        return rows.leverage.sum(axis=-1), rows.variance.sum(axis=-1)

    def _tau_for(self, df: Floats) -> Floats:
        """Solve tr S = df by Newton's method within a bracket.

        With N distinct x, log((tr S − 2)/(N − tr S)) is close to linear in z = log τ, and
        d tr S/dz = tr S − tr S². The start is Silverman's df ≈ 1 + (nτ/64)^¼, for even spacing.
        """
        n, N = self.knots.shape[1], self.distinct
        inside = (df > 2) & (df < N)
        with np.errstate(all="ignore"):
            low, high = np.log((df - 2) / n), np.log(self.greatest_tau)
            z = np.where(inside, np.log(64 * ((df - 1) ** 4 + 6 * (df - 2) - 1) / n), 0)
            unsolved = inside
            for attempt in range(PASSES):
                if not unsolved.any():
                    break
                trace, squares = self._traces(np.exp(z))
                low, high = np.where(trace < df, z, low), np.where(trace < df, high, z)
                unsolved = unsolved & (abs(trace - df) > 1e-14 * df)
                odds = (df - 2) * (N - trace) / ((N - df) * (trace - 2))
                slope = trace - squares
                step = np.log(odds) * (trace - 2) * (N - trace) / ((N - 2) * slope)
                # Newton's next error is about step²·slope, so a short step needs no checking.
                last = step**2 * (1 + slope) < 1e-11
                trusted = (low < z + step) & (z + step < high) & (attempt < 8 or attempt % 2 == 0)
                z = np.where(unsolved, np.where(last | trusted, z + step, (low + high) / 2), z)
                unsolved = unsolved & ~last
        return np.where(inside, np.exp(z), np.where(df > 2, self.greatest_tau, 0))


def merge_rounding(x: Floats) -> Floats:
    """Give one value to neighbours in x (B, n) that only rounding parts, as 0.3 and 0.1 + 0.2."""
    order = x.argsort(axis=1)
    ascending = np.take_along_axis(x, order, axis=1)
    rounding = 2 * np.finfo(float).eps * abs(x).max(axis=1, keepdims=True)
    apart = np.diff(ascending, prepend=-np.inf) > rounding
    merged = np.empty(x.shape)
    firsts = np.maximum.accumulate(np.where(apart, ascending, -np.inf), axis=1)
    np.put_along_axis(merged, order, firsts, axis=1)
    return merged


def one_split(R: int, start: int, stop: int) -> Splits:
    """The nodes from `start` to `stop`, wanted together in every replicate."""
    nodes = np.broadcast_to(np.arange(start, stop), (R, stop - start))
    return Splits(nodes, np.array([0, stop - start]), stop)
