"""Ridge regression: RSS + penalty·‖β‖², with a free intercept."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import numpy as np

from biasvar.arrays import Floats, Ints
from biasvar.methods.base import Fit, Shape, Splits, take_rows
from biasvar.methods.basis.orthonormal import TRUSTED_GROWTH, uncentred
from biasvar.methods.basis.penalised import PenalisedMethod, PenalisedSmoother, small_split_seconds
from biasvar.methods.basis.principal_axes import PrincipalAxes, principal_axes
from biasvar.methods.basis.smoother import basis_memory, combine, held_responses
from biasvar.methods.costs import CALL, PASS, PRODUCT, eigen_seconds


@dataclass(frozen=True, kw_only=True)
class Ridge(PenalisedMethod):
    """At penalty 0 it is least squares, of minimum norm where that is not unique."""

    default_parameter: ClassVar = "penalty"
    parametric: ClassVar = True

    def smoother(self, x: Floats) -> "RidgeSolver":
        axes = principal_axes(x)
        return RidgeSolver(x, axes, self.penalties(axes.spectrum))

    def grid(self, shape: Shape) -> tuple[float, ...]:
        """From nearly least squares to nearly a constant."""
        if self.parameter == "df":
            return tuple(np.linspace(1, min(shape.p + 1, shape.rows), 21).round(2).tolist())
        eigenvalue = max(shape.n, shape.p) * (shape.spread or 1.0) ** 2
        penalties = eigenvalue * np.geomspace(1e-4 * shape.narrowest**2, 100, 30)
        return tuple(float(f"{penalty:.2g}") for penalty in penalties)

    def unsupported(self, value: float, shape: Shape) -> str | None:
        most = min(shape.p + 1, shape.distinct)
        if self.parameter == "df" and not 1 <= value <= most:
            return f"df, which counts the intercept, runs from 1 to {most} here"
        return None

    def size(self, value: float, shape: Shape) -> int:
        return shape.p + 1

    def estimand(self) -> "Ridge":
        return replace(self, parameter="penalty", values=(0.0,) * len(self.values))

    def rescales(self, shape: Shape) -> bool:
        return shape.p < shape.rows

    def seconds(self, shape: Shape) -> float:
        n, p, C = shape.n, shape.p, len(self.values)
        k, v = min(n, p + 1), n - shape.rows
        split = min(small_split_seconds(v, k, C), _downdate_seconds(v, k, C))
        splits = (shape.fits - 1) * eigen_seconds(k) / 2 if shape.rescaled else shape.splits * split
        products = (shape.points + 2 * n) * (p + 3 * C) * (PASS + k * PRODUCT)
        return eigen_seconds(k) + splits + products

    def memory(self, shape: Shape) -> float:
        n, p, C = shape.n, shape.p, len(self.values)
        k, v = min(n, p + 1), n - shape.rows
        rows = v if v == 1 else v + k  # a larger split may have a Gram matrix of its own
        systems = v * v * C if small_split_seconds(v, k, C) < _downdate_seconds(v, k, C) else 0
        return basis_memory(shape, p + 1, C, rows * (k + C) + systems)


class RidgeSolver(PenalisedSmoother):
    def __init__(self, x: Floats, axes: PrincipalAxes, penalties: Floats) -> None:
        super().__init__(x, axes.basis, axes.spectrum, penalties)
        self.axes = axes

    def basis_at(self, at: Floats) -> Floats:
        return self.axes.at(at)

    def rebind(self, x: Floats, designs: Ints, path: Ints) -> "RidgeSolver":
        return RidgeSolver(x, principal_axes(x), self.penalties[designs][:, path])

    def large_split_seconds(self, v: int) -> float:
        _, C, k = self.shrinkage.shape
        return _downdate_seconds(v, k, C)

    def large_splits(self, y: Floats, coordinates: Floats, held: Ints) -> Floats:
        """Take the held-out rows' share out of the principal components' normal equations.

        The components Z are centred and have ZᵀZ = diag(d). Over the t rows kept they have the
        mean μ, and about it the Gram matrix diag(d) − Z_VᵀZ_V − tμμᵀ.
        """
        (R, S, v), (_, C, k), n = held.shape, self.shrinkage.shape, y.shape[-1]
        d = np.broadcast_to(np.where(np.isinf(self.spectrum), 0, self.spectrum), (R, k))
        scale, t = d.max(axis=1), n - v
        Z = self.held_basis(held) * np.sqrt(d)[:, None, None]
        observed = held_responses(y, held).swapaxes(1, 2)
        mu = np.ones((1, v)) @ Z / -t
        level = (y.sum(axis=-1)[:, None] - observed.sum(axis=-1))[..., None] / t
        right = (coordinates * np.sqrt(d)[:, None])[:, None] - observed @ Z - t * level * mu
        G = -t * mu.mT * mu - Z.mT @ Z
        G[..., range(k), range(k)] += d[:, None]
        G[..., 0, 0] = scale[:, None]  # the constant's place stays idle
        shifts = np.minimum(self.penalties, 1e30 * (1 + scale[:, None]))
        slopes = [
            solve_shifted(G[r, s], right[r, s], shifts[r], scale[r]) for r, s in np.ndindex(R, S)
        ]
        path = np.reshape(slopes, (R, S, -1, C, k)) @ (Z - mu).mT[:, :, None]
        return np.moveaxis(path + level[..., None], 1, 3)

    def held_out_rescaled(self, y: Floats, splits: Splits) -> Floats | None:
        (_, n, p), C = self.x.shape, self.penalties.shape[1]
        if p >= n - np.diff(splits.bounds).max():
            return None
        return self.in_chunks(self._rescaled, y, splits, lambda v: (v + 4 * p) * (p + C))

    @cached_property
    def _gram(self) -> Floats:
        """Of the centred predictors, (B, p, p)."""
        centred = self.x - self.axes.centre[:, None]
        return centred.mT @ centred

    def _rescaled(self, y: Floats, coordinates: Floats, held: Ints) -> Floats:
        """Take the held-out rows out of the centred normal equations, and then scale those.

        The diagonal that is left holds the split's own variances. y has mean 0.
        """
        (R, S, v), (_, n, p) = held.shape, self.x.shape
        t, gram, centre = n - v, self._gram[:, None], self.axes.centre[:, None]
        Z = take_rows(self.x, held.reshape(R, S * v)).reshape(R, S, v, p)
        Z -= centre[:, None]
        observed = held_responses(y, held).swapaxes(1, 2)  # (R, S, q, v)
        mu, level = np.ones((1, v)) @ Z / -t, observed.sum(axis=-1, keepdims=True) / -t
        G = gram - Z.mT @ Z - t * mu.mT * mu
        # Xᵀy, by way of the principal axes: XᵀX times the least-squares slopes.
        whole = coordinates @ self.axes.mix[..., 1:] @ self._gram
        right = whole[:, None] - observed @ Z - t * level * mu
        before, after = np.einsum("...jj->...j", gram), np.einsum("...jj->...j", G)
        constant = before < n / 2  # any other predictor has variance 1
        varies = ~constant & (after > before * 100 / TRUSTED_GROWTH)
        scale = np.sqrt(np.where(varies, after / t, 1))[:, :, None]
        d, axes = np.linalg.eigh(G / scale / scale.mT)
        shifted = d[:, :, None] + self.penalties[:, None, :, None]  # (R, S, C, p)
        shifted[shifted[..., 0] < d[..., -1:] / TRUSTED_GROWTH] = np.nan
        shifted[~(varies | constant).all(axis=-1)] = np.nan
        slopes = (right / scale @ axes)[:, :, :, None] / shifted[:, :, None]
        slopes = slopes @ (axes.mT / scale)[:, :, None]
        path = slopes @ Z.mT[:, :, None]
        path += level[..., None] - slopes @ mu.mT[:, :, None]
        return np.moveaxis(path, 1, 3)

    def fit(self, y: Floats, at: Floats, variance: Floats | None = None) -> Fit:
        fit = super().fit(y, at, variance)
        mix = uncentred(self.axes.mix, self.axes.centre)
        estimate = combine(self.coordinates(y), self.shrinkage, mix)
        spread = self.shrinkage**2 @ mix**2
        spread[(self.penalties == 0)[..., None] & ~self.axes.identified[:, None]] = np.nan
        found = self.coefficients(estimate, spread, y[:, :, None] - fit.fitted)
        return replace(fit, coefficients=found)


def _downdate_seconds(v: int, k: int, C: int) -> float:
    """For one split: a Gram matrix is made tridiagonal, and then solved at each penalty."""
    reduction = k * k * (25 * PASS + 0.75 * (k + v) * PRODUCT)
    return 40 * CALL + reduction + C * (15 * k + 2 * v) * PASS


def solve_shifted(G: Floats, right: Floats, shifts: Floats, scale: float) -> Floats:
    """(G + λI)⁻¹b for G (k, k) with k > 1, each row b of `right` (q, k), and each shift λ (C,).

    G = QTQᵀ with T tridiagonal, which takes a fraction of the time of finding eigenvectors, and
    then each shift costs O(k). Gives (q, C, k). G's rounding errors are relative to `scale`; a
    shift that would magnify them too much gets NaN.
    """
    from scipy.linalg.lapack import dormqr, dptsv, dsterf, dsytrd

    (q, k), C = right.shape, len(shifts)
    reflectors, diagonal, beside, tau, _ = dsytrd(G.T, lower=True, lwork=k if k < 128 else 32 * k)
    Q = np.asfortranarray(reflectors[1:, :-1])  # it leaves the first coordinate alone
    trusted = dsterf(diagonal, beside)[0][0] + shifts > scale / TRUSTED_GROWTH
    b = right.T.copy()
    b[1:] = dormqr("L", "T", Q, tau, b[1:], q)[0]
    # The C systems are laid end to end, as one with zeros at the joints.
    diagonals = diagonal + np.where(trusted, shifts, 1 + scale)[:, None]
    besides = np.zeros((C, k))
    besides[:, 1:] = beside
    chained = dptsv(diagonals.ravel(), besides.ravel()[1:], np.tile(b, (C, 1)))[2]
    solution = chained.T.reshape(q * C, k)
    solution[:, 1:] = dormqr("R", "T", Q, tau, solution[:, 1:], q * C)[0]
    return np.where(trusted[:, None], solution.reshape(q, C, k), np.nan)
