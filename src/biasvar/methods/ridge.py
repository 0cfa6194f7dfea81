"""Ridge regression: RSS + penalty·‖β‖², with a free intercept."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from biasvar.arrays import Floats, Ints
from biasvar.methods.base import Fit, Shape, Solver
from biasvar.methods.basis.penalised import PenalisedMethod, PenalisedSmoother, small_split_seconds
from biasvar.methods.basis.principal_axes import PrincipalAxes, principal_axes
from biasvar.methods.basis.shifted import solve_shifted
from biasvar.methods.basis.slopes import coefficients, uncentred
from biasvar.methods.basis.smoother import combine, held_responses, split_memory


@dataclass(frozen=True, kw_only=True)
class Ridge(PenalisedMethod):
    """At penalty 0 it is least squares, of minimum norm where that is not unique."""

    default_parameter: ClassVar = "penalty"
    parametric: ClassVar = True

    def solver(self, x: Floats, seeds: Sequence[int]) -> Solver:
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

    def seconds(self, shape: Shape) -> float:
        n, p, C = shape.n, shape.p, len(self.values)
        k = min(n, p + 1)
        v, rows = n - shape.rows, shape.points + n * (1 + shape.leave_one_out)
        axes = 2e-5 + n * p * (3e-9 + 5e-11 * k) + k * k * (6e-8 + 5e-11 * k)
        split = min(small_split_seconds(v, k, C), _downdate_seconds(v, k, C))
        return axes + shape.splits * split + rows * (p + 3 * C) * (5e-10 + 4e-11 * k)

    def memory(self, shape: Shape) -> float:
        n, p, C = shape.n, shape.p, len(self.values)
        k, v = min(n, p + 1), n - shape.rows
        systems = v * v * C * (small_split_seconds(v, k, C) < _downdate_seconds(v, k, C))
        whole = 8.0 * (8 * n + 4 * shape.points + 4 * C) * (p + 1 + C)
        return whole + split_memory(shape, n * (p + 1 + C) + systems)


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

    def fit(self, y: Floats, at: Floats, variance: Floats | None = None) -> Fit:
        fit = super().fit(y, at, variance)
        mix = uncentred(self.axes.mix, self.axes.centre)
        estimate = combine(self.coordinates(y), self.shrinkage, mix)
        spread = self.shrinkage**2 @ mix**2
        spread[(self.penalties == 0)[..., None] & ~self.axes.identified[:, None]] = np.nan
        found = coefficients(estimate, spread, y[:, :, None] - fit.fitted, self.shrinkage)
        return replace(fit, coefficients=found)


def _downdate_seconds(v: int, k: int, C: int) -> float:
    return 4e-5 + k * k * (2.5e-8 + 3e-11 * (k + v)) + C * (1.5e-8 * k + 2e-9 * v)
