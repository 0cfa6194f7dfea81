"""Ridge regression: RSS + penalty·‖β‖², with a free intercept."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from biasvar.arrays import Floats, Ints
from biasvar.methods.base import Fit, Shape, Solver
from biasvar.methods.basis_smoother import CHUNK, combine
from biasvar.methods.penalised import PenalisedMethod, PenalisedSmoother, shortcut_seconds
from biasvar.methods.principal_axes import PrincipalAxes, principal_axes
from biasvar.methods.slopes import coefficients, uncentred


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
        return tuple(float(f"{penalty:.2g}") for penalty in eigenvalue * np.logspace(-4, 2, 30))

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
        split = min(shortcut_seconds(n - shape.rows, k, C), _seconds(shape.rows, p))
        rows = shape.points + n * (1 + shape.leave_one_out + shape.splits / 10)
        return _seconds(n, p) + shape.splits * split + rows * (p + 3 * C) * (2e-9 + 5e-11 * k)

    def memory(self, shape: Shape) -> float:
        n, p, C = shape.n, shape.p, len(self.values)
        k, v = min(n, p + 1), n - shape.rows
        systems = v * v * C * (shortcut_seconds(v, k, C) < _seconds(shape.rows, p))
        return 8.0 * (8 * (n + shape.points + k + C) * (p + 1 + C) + systems + 8 * CHUNK)


class RidgeSolver(PenalisedSmoother):
    def __init__(self, x: Floats, axes: PrincipalAxes, penalties: Floats) -> None:
        super().__init__(x, axes.basis, axes.spectrum, penalties)
        self.axes = axes

    def basis_at(self, at: Floats) -> Floats:
        return self.axes.at(at)

    def rebind(self, x: Floats, designs: Ints, path: Ints) -> "RidgeSolver":
        return RidgeSolver(x, principal_axes(x), self.penalties[designs][:, path])

    def refit_seconds(self, rows: int) -> float:
        return _seconds(rows, self.x.shape[-1])

    def fit(self, y: Floats, at: Floats, variance: Floats | None = None) -> Fit:
        fit = super().fit(y, at, variance)
        mix = uncentred(self.axes.mix, self.axes.centre)
        estimate = combine(self.coordinates(y), self.shrinkage, mix)
        spread = self.shrinkage**2 @ mix**2
        spread[(self.penalties == 0)[..., None] & ~self.axes.identified[:, None]] = np.nan
        found = coefficients(estimate, spread, y[:, :, None] - fit.fitted, self.shrinkage)
        return replace(fit, coefficients=found)


def _seconds(n: int, p: int) -> float:
    """Rough time to find the principal axes."""
    k = min(n, p)
    return 2e-5 + n * p * (5e-9 + 6e-11 * k) + k * k * (6e-8 + 1e-10 * k)
