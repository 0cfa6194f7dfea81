"""Least squares under a quadratic penalty, in the basis that makes the penalty diagonal.

The fit minimises ‖y − Uᵀθ‖² + λ Σ θₖ²/dₖ. Leaving rows V out is the same as replacing their
responses by their own predictions, so their held-out residuals are (I − S_VV)⁻¹ r_V.
"""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from biasvar.arrays import Floats, Ints
from biasvar.methods.base import Method, NonNegative, Parameter, Positive
from biasvar.methods.basis.smoother import TRUSTED_GROWTH, BasisSmoother, held_responses
from biasvar.methods.basis.spectrum import penalties_for, shrinkage


@dataclass(frozen=True, kw_only=True)
class PenalisedMethod(Method):
    """A method whose path is given as penalties, or as the degrees of freedom that they leave."""

    parameters: ClassVar = {"penalty": Parameter(NonNegative, -1), "df": Parameter(Positive, 1)}

    @property
    def linear(self) -> bool:
        return True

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
        w = penalised / (1 + np.where(penalised, d - least, 0) / (least + self.penalties[:, None]))
        scale = np.where(complete, w.min(axis=1, where=penalised, initial=1), 1)
        w = np.where(complete[..., None], w, -self.shrinkage.mT)
        return 1.0 - complete[:, 0], w, scale / TRUSTED_GROWTH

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
    return v * v * (k * (4e-10 + 2e-11 * C) + 1e-10 * v * C)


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
