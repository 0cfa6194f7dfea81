"""Least squares under a quadratic penalty, in the basis that makes the penalty diagonal.

The fit minimises ‖y − Uᵀθ‖² + λ Σ θₖ²/dₖ. The spectrum d (B, k) is infinite for directions that go
unpenalised, and zero for absent ones. Leaving rows V out is the same as replacing their responses
by their own predictions, so their held-out residuals are (I − S_VV)⁻¹ r_V.
"""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import numpy as np

from biasvar.arrays import Floats, Ints
from biasvar.methods.base import Fit, Method, NonNegative, Parameter, Positive, Solver
from biasvar.methods.basis.orthonormal import TRUSTED_GROWTH
from biasvar.methods.basis.smoother import BasisSmoother, held_responses
from biasvar.methods.costs import LANE, PRODUCT


@dataclass(frozen=True, kw_only=True)
class PenalisedMethod(Method):
    """A method whose path is given as penalties, or as the degrees of freedom that they leave."""

    parameters: ClassVar = {"penalty": Parameter(NonNegative, -1), "df": Parameter(Positive, 1)}
    linear = True

    def solver(self, x: Floats, seeds: Sequence[int]) -> Solver:
        smoother = self.smoother(x)
        smoother.by_df = self.parameter == "df"
        return smoother

    @abstractmethod
    def smoother(self, x: Floats) -> "PenalisedSmoother":
        """The solver on x, at `penalties`."""

    def penalties(self, spectrum: Floats) -> Floats:
        """The path's penalties (B, C) for designs with this spectrum (B, k)."""
        values = np.array(self.values, dtype=float)
        if self.parameter == "df":
            return penalties_for(spectrum, values)
        return np.broadcast_to(values, (len(spectrum), len(values)))


class PenalisedSmoother(BasisSmoother):
    def __init__(self, x: Floats, basis: Floats, spectrum: Floats, penalties: Floats) -> None:
        super().__init__(x, basis, shrinkage(spectrum, penalties))
        self.spectrum, self.penalties = spectrum, penalties
        self.by_df = False  # whether the penalties were solved for

    def fit(self, y: Floats, at: Floats, variance: Floats | None = None) -> Fit:
        fit = super().fit(y, at, variance)
        return replace(fit, penalty=self.penalties) if self.by_df else fit

    def on(self, x: Floats, replicates: Ints) -> Solver:
        return self.rebind(x, replicates % len(self.x), np.arange(self.penalties.shape[1]))

    def spread(self, covariance: Floats, factors: Floats, functions: Floats, out: Floats) -> None:
        """Under unequal noise, one matrix product serves every penalty.

        For k ≠ l, partial fractions give sₖsₗ = Wₖₗsₖ + Wₗₖsₗ, where Wₖₗ = dₗ/(dₗ − dₖ).
        """
        if covariance.shape[-1] == 1 or self._fractions is None:
            super().spread(covariance, factors, functions, out)
            return
        # The factors are the shrinkage times a constant for each function.
        top = self.shrinkage.max(axis=1)
        unit = factors.max(axis=1) / np.where(top > 0, top, np.inf)
        covariance = covariance * unit[:, None] * unit[..., None]
        own = np.einsum("bkk->bk", covariance)[:, None]
        np.matmul(self.shrinkage**2 * own, functions**2, out=out)
        out += self.shrinkage @ (functions * (2 * covariance * self._fractions @ functions))

    @cached_property
    def _fractions(self) -> Floats | None:
        """W (B, k, k), with a zero diagonal. None if eigenvalues are too close to be divided by."""
        d = self.spectrum
        if ((d == 0) & self.gain.any(axis=1)).any():
            return None
        with np.errstate(divide="ignore", invalid="ignore"):
            W = 1 / (1 - d[..., None] / d[:, None])
        W[np.isnan(W)] = 0.5  # both functions are unpenalised, or both absent
        np.einsum("bkk->bk", W)[:] = 0
        return W if np.abs(W).max() < TRUSTED_GROWTH else None

    @abstractmethod
    def large_split_seconds(self, v: int) -> float:
        """Rough time for `large_splits` to do one split of v rows."""

    def large_splits(self, y: Floats, coordinates: Floats, held: Ints) -> Floats:
        """The shortcut where a system for each penalty would be slower. By default, none."""
        return np.full((*y.shape[:2], self.shrinkage.shape[1], *held.shape[1:]), np.nan)

    def _is_small(self, v: int) -> bool:
        _, C, k = self.shrinkage.shape
        return v == 1 or small_split_seconds(v, k, C) < self.large_split_seconds(v)

    def split_size(self, v: int) -> int:
        _, C, k = self.shrinkage.shape
        return v * (k + C * v) if self._is_small(v) else v * (k + C) + k * k

    @cached_property
    def _complement(self) -> tuple[Floats, Floats, Floats]:
        """α (B,), w (B, k, C) and the least eigenvalue worth trusting (B, C), of αI + Uᵀ diag(w) U.

        That matrix is I − S, or a multiple. If the basis spans all n rows, w is λ / (d + λ) divided
        by its largest value: nothing cancels, and λ = 0 gives the limit, which is interpolation.
        """
        d = self.spectrum[..., None]
        penalised = (d > 0) & np.isfinite(d)
        complete = (d > 0).sum(axis=1) == self.x.shape[1]
        least = d.min(axis=1, keepdims=True, where=penalised, initial=np.finfo(float).max)
        excess = np.where(penalised, d - least, 0) / (least + self.penalties[:, None])
        w = np.where(penalised, 1 / (1 + excess), 0)
        scale = np.where(complete, w.min(axis=1, where=penalised, initial=1), 1)
        w = np.where(complete[..., None], w, -self.shrinkage.mT)
        return np.where(complete[:, 0], 0.0, 1.0), w, scale / TRUSTED_GROWTH

    def shortcut(self, y: Floats, coordinates: Floats, held: Ints) -> Floats:
        (R, S, v), q, C = held.shape, y.shape[1], self.shrinkage.shape[1]
        if not self._is_small(v):
            return self.large_splits(y, coordinates, held)
        alpha, w, floor = self._complement
        U = self.held_basis(held.mT)  # (R, v, S, k)
        observed = held_responses(y, held.mT)[..., None]
        residuals = U.reshape(R, 1, v * S, -1) @ (coordinates[..., None] * w[:, None])
        residuals = residuals.reshape(R, q, v, S, C) + alpha[:, None, None, None, None] * observed
        # Column j of each system is in M[:, j, j:], followed by its right-hand sides.
        M = np.empty((R, v, v + q, S, C))
        M[:, :, v:] = residuals.swapaxes(1, 2)
        for j in range(v):
            products = (U[:, j:] * U[:, j, None]).reshape(R, (v - j) * S, -1)
            np.matmul(products, w, out=M.reshape(R, v, -1, C)[:, j, j * S : v * S])
            M[:, j, j] += alpha[:, None, None]
        errors = _solve_together(M.reshape(R, v, v + q, S * C), np.tile(floor, S))
        return (observed - errors.reshape(R, q, v, S, C)).transpose(0, 1, 4, 3, 2)


def small_split_seconds(v: int, k: int, C: int) -> float:
    """Rough time for the residuals of one split of v rows, from k basis functions."""
    return v * v * (k * (4 * LANE + C * PRODUCT / 2) + v * C * LANE)


def _solve_together(M: Floats, floor: Floats) -> Floats:
    """Solve many small positive definite systems by Cholesky's method, in place.

    The systems lie along the last axis of M (R, v, v + q, ·), so that each step is one long vector
    operation. Gives (R, q, v, ·), NaN for a system with a pivot too small to trust.
    """
    v = M.shape[1]
    for j in range(v):
        column = M[:, j, j:]
        least = np.maximum(floor, column[:, 0] / TRUSTED_GROWTH)
        if j:
            column -= np.einsum("rkis,rks->ris", M[:, :j, j:], M[:, :j, j])
        column *= 1 / np.sqrt(np.where(column[:, 0] > 10 * least, column[:, 0], np.nan))[:, None]
    solution = M[:, :, v:]
    for j in reversed(range(v)):
        if j < v - 1:
            solution[:, j] -= np.einsum("rkqs,rks->rqs", solution[:, j + 1 :], M[:, j, j + 1 : v])
        solution[:, j] /= M[:, j, j, None]
    return solution.swapaxes(1, 2)


def shrinkage(spectrum: Floats, penalties: Floats) -> Floats:
    """d / (d + λ) for penalties (B, C) from 0 to infinity. Gives (B, C, k)."""
    d = spectrum[:, None]
    with np.errstate(invalid="ignore"):
        return np.where(np.isinf(d), 1.0, np.where(d > 0, d / (d + penalties[..., None]), 0.0))


def penalties_for(spectrum: Floats, df: Floats) -> Floats:
    """The penalties (B, C) that give these df (C,); 0 or infinity for a df out of reach.

    The reciprocal of f(λ) = Σ d / (d + λ) is concave, so Newton's method on it climbs steadily to
    the root from below. It starts from the eigenvalue whose rank is the target.
    """
    free = np.isinf(spectrum)
    d = np.sort(np.where(free, 0, spectrum))[:, ::-1]
    target, rank = df - free.sum(axis=1, keepdims=True), (d > 0).sum(axis=1, keepdims=True)
    penalties = np.where(target <= 0, np.inf, 0.0)
    b, c = np.nonzero((target > 0) & (target < rank))
    penalty = d[b, target[b, c].astype(int)]
    while len(b):
        s = d[b]
        s /= s + penalty[:, None]
        f, goal = s.sum(axis=1), target[b, c]
        slope = np.maximum(f - np.vecdot(s, s), 1e-300)  # −λ f′(λ)
        done = np.abs(f - goal) <= 1e-12 * goal
        penalties[b[done], c[done]] = penalty[done]
        penalty = penalty * np.clip(1 + f * (f / goal - 1) / slope, 0.1, 1e3)
        b, c, penalty = b[~done], c[~done], penalty[~done]
    return penalties
