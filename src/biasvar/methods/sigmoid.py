"""A logistic curve with a free ceiling, by non-linear least squares."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from biasvar.arrays import Bools, Floats, Ints
from biasvar.methods.base import (
    Coefficients,
    Fit,
    Method,
    Shape,
    Solver,
    Splits,
    take_responses,
    take_rows,
    unanswered,
)
from biasvar.methods.basis.orthonormal import uncentred
from biasvar.methods.basis.principal_axes import PrincipalAxes, principal_axes
from biasvar.methods.costs import CALL, LANE, PASS

MOST_PREDICTORS = 200


@dataclass(frozen=True, kw_only=True)
class Sigmoid(Method):
    """Minimises Σᵢ (yᵢ − c / (1 + exp(−β₀ − βᵀxᵢ)))²."""

    parametric: ClassVar = True
    has_df = True

    def solver(self, x: Floats, seeds: Sequence[int]) -> Solver:
        return SigmoidSolver(x)

    def refusal(self, shape: Shape) -> str | None:
        if self.classes > 2:
            return "it fits one curve, so at most two classes; use logistic"
        if shape.p > MOST_PREDICTORS:
            return f"it takes at most {MOST_PREDICTORS} predictors"
        if shape.rows < shape.p + 2:
            return f"its {shape.p + 2} parameters need as many training rows; raise n"
        return None

    def size(self, value: Any, shape: Shape) -> int:
        return shape.p + 2

    def rescales(self, shape: Shape) -> bool:
        return True

    def seconds(self, shape: Shape) -> float:
        """A search tries about 100 curves and 20 Hessians. Large splits seldom need one."""
        search = 15 * CALL + shape.n * (100 * PASS + 20 * (shape.p + 3) ** 2 * LANE)
        share = 0.1 if shape.n >= 40 * (shape.p + 2) else 0.7
        return search * (1 + share * (shape.fits - 1))

    def memory(self, shape: Shape) -> float:
        return 32.0 * (shape.n + shape.points) * (shape.p + 2)


class Curves(NamedTuple):
    """One fit for each replicate. Its exponent is θ times the principal axes of its rows."""

    axes: PrincipalAxes
    theta: Floats  # (R, k), NaN if the fit failed
    c: Floats  # (R,)
    converged: Bools  # (R,)
    clear: Bools  # (R,): unlike starts agreed on a minimum that explains most of y
    limits: dict[int, str]  # what each fit that failed tends to

    def shares(self, points: Floats) -> Floats:
        """The curve over its ceiling, (R, m)."""
        exponent = (self.theta[:, None] @ self.axes.at(points))[:, 0]
        return 1 / (1 + np.exp(-np.maximum(exponent, -700)))

    def at(self, points: Floats) -> Floats:
        """Predictions (R, 1, 1, m)."""
        return (self.c[:, None] * self.shares(points))[:, None, None]


class SigmoidSolver(Solver):
    _whole: tuple[Floats, Curves] | None = None

    def curves(self, x: Floats, y: Floats) -> Curves:
        """Fit y (R, t) on rows x (B or R, t, p), each from its own starting values."""
        from biasvar.methods.iterative import sigmoid_kernels as kernels

        axes, (R, t) = principal_axes(x), y.shape
        unit = np.sqrt((y**2).mean(axis=1))
        unit[unit == 0] = 1.0
        theta, c, status = np.zeros((R, axes.basis.shape[1])), np.zeros(R), np.zeros(R, np.int64)
        z, y = np.ascontiguousarray(axes.basis * t**0.5), np.ascontiguousarray(y / unit[:, None])
        kernels.fit_curves(z, y, (axes.spectrum > 0).sum(axis=1), theta, c, status)
        limits = {kernels.STEP: "a step", kernels.EXPONENTIAL: "an exponential, with no ceiling"}
        failed = {r: limits[kind] for r, kind in enumerate(status.tolist()) if kind in limits}
        theta[list(failed)] = c[list(failed)] = np.nan
        converged, clear = status <= kernels.CONVERGED, status == kernels.CLEAR
        return Curves(axes, theta * t**0.5, c * unit, converged, clear, failed)

    def report(self, curves: Curves) -> None:
        for r, limit in curves.limits.items():
            self.failures[r, 0] = f"no sigmoid fits best: the fit improves towards {limit}"

    def refit(self, y: Floats, rows: Ints, at: Floats) -> Floats:
        curves = self.curves(take_rows(self.x, rows), take_responses(y, rows)[:, 0])
        self.report(curves)
        return curves.at(at)

    def held_out(self, y: Floats, splits: Splits) -> Floats:
        path = self.held_out_rescaled(y, splits)
        for r, slots, rows, held in unanswered(path, splits, size=lambda v: len(y)):
            part = SigmoidSolver(self.x[r[:, None] % len(self.x), rows])
            at = self.x[r[:, None] % len(self.x), held]
            path[r[:, None], 0, 0, slots] = part.predict(take_responses(y[r], rows), at)[:, 0, 0]
            self.failures |= {(int(r[i]), c): why for (i, c), why in part.failures.items()}
        return path

    def held_out_rescaled(self, y: Floats, splits: Splits) -> Floats:
        """Where the fit to all rows is clear, splits start from it. That ignores their scale."""
        from biasvar.methods.iterative.sigmoid_kernels import follow

        curves, n = self.whole(y[:, 0]), splits.n
        rows, bounds = (np.array(a, np.int64, order="C") for a in (splits.rows, splits.bounds))
        path = np.full((len(y), 1, 1, rows.shape[1]), np.nan)
        for r in np.flatnonzero(curves.clear):
            b, unit = r % len(self.x), np.sqrt(np.vecdot(y[r, 0], y[r, 0]) / n)
            rank = np.count_nonzero(curves.axes.spectrum[b])
            z, beta = curves.axes.basis[b, :rank] * n**0.5, curves.theta[r, :rank] / n**0.5
            follow(z, y[r, 0] / unit, beta, rows[r], bounds, path[r, 0, 0])
            path[r] *= unit
        return path

    def whole(self, y: Floats) -> Curves:
        """The fit to all rows. It is kept, since `fit` and `held_out` both need it."""
        if self._whole is None or not np.array_equal(self._whole[0], y):
            self._whole = y.copy(), self.curves(self.x, y)
        return self._whole[1]

    def fit(self, y: Floats, at: Floats, variance: Floats | None = None) -> Fit:
        curves = self.whole(y[:, 0])
        self.report(curves)
        fitted = curves.at(self.x)
        coefficients, df = self.infer(curves, y[:, 0] - fitted[:, 0, 0])
        return Fit(fitted, curves.at(at), df[:, None], coefficients)

    def infer(self, curves: Curves, residuals: Floats) -> tuple[Coefficients, Floats]:
        """With J the Jacobian in θ and c, df is its rank and the covariance is σ̂²(JᵀJ)⁻¹.

        A flat fit, or one to fewer distinct rows than parameters, has no estimates: many give it.
        """
        (_, n, p), axes = self.x.shape, curves.axes
        s = np.nan_to_num(curves.shares(self.x))[:, None]
        jacobian = np.concatenate([s * (1 - s) * axes.basis, s], axis=1)  # θ's rows lack their c
        turn, spread, _ = np.linalg.svd(jacobian, full_matrices=False)
        kept = spread > 1e-13 * spread[:, :1]
        df = np.where(np.isnan(curves.c), np.nan, kept.sum(axis=1))
        unique = curves.converged & (df > (axes.spectrum > 0).sum(axis=1))
        c, dof = np.where(unique, curves.c, np.nan), np.where(df < n, n - df, np.nan)
        mix = uncentred(axes.mix, axes.centre)
        root = turn * (1 / np.where(kept, spread, np.inf))[:, None]
        root = np.concatenate([mix.mT @ root[:, :-1] / c[:, None, None], root[:, -1:]], axis=1)
        se = np.sqrt((root**2).sum(axis=2) * ((residuals**2).sum(axis=1) / dof)[:, None])
        se[:, :-1] = np.where(axes.identified, se[:, :-1], np.nan)
        estimate = np.column_stack([(curves.theta[:, None] @ mix)[:, 0], c])
        estimate[~unique] = se[~unique] = np.nan
        terms = ("intercept", *range(p), "c")
        return Coefficients(terms, estimate[:, None, None], se[:, None, None], dof[:, None]), df
