"""A logistic curve with a free ceiling, by non-linear least squares."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from biasvar.arrays import Bools, Floats, Ints
from biasvar.methods.base import Coefficients, Fit, Method, Shape, Solver, take_responses, take_rows
from biasvar.methods.whitening import Scaling, determined, whiten, with_intercept

MOST_PREDICTORS = 200


@dataclass(frozen=True, kw_only=True)
class Sigmoid(Method):
    """Minimises Σᵢ (yᵢ − c / (1 + exp(−β₀ − βᵀxᵢ)))²."""

    parametric: ClassVar = True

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

    def seconds(self, shape: Shape) -> float:
        fits = 1 + shape.splits + shape.leave_one_out * shape.n
        return fits * (3e-5 + shape.n * (3e-7 + 4e-9 * (shape.p + 3) ** 2))

    def memory(self, shape: Shape) -> float:
        return 80.0 * (shape.n + shape.points) * (shape.p + 2)


class Curves(NamedTuple):
    """One fit for each replicate. Its exponent is [1 z]·frame·θ, for scaled predictors z."""

    frame: Floats  # (B or R, 1 + p, d)
    theta: Floats  # (R, d), NaN if the fit failed
    c: Floats  # (R,)
    unique: Bools  # (R,)

    def shares(self, z: Floats) -> Floats:
        """The curve over its ceiling, (R, m), at scaled points z."""
        exponent = (with_intercept(z) @ (self.frame @ self.theta[..., None]))[..., 0]
        return 1 / (1 + np.exp(-np.maximum(exponent, -700)))


class SigmoidSolver(Solver):
    def __init__(self, x: Floats) -> None:
        super().__init__(x)
        self.scaling = Scaling(x)
        self.z = self.scaling(x)

    def curves(self, z: Floats, y: Floats) -> Curves:
        """Fit y (R, t) on scaled rows z (B or R, t, p), each from its own starting values."""
        from biasvar.methods import sigmoid_kernels as kernels

        frame = whiten(z, self.scaling.resolution)
        design = np.ascontiguousarray((with_intercept(z) @ frame).mT)
        unit = np.sqrt((y**2).mean(axis=1))
        unit[unit == 0] = 1.0
        theta, c = np.zeros((len(y), frame.shape[2])), np.zeros(len(y))
        ranks, status = frame.any(axis=1).sum(axis=1), np.zeros(len(y), dtype=np.int64)
        kernels.fit_curves(design, np.ascontiguousarray(y / unit[:, None]), ranks, theta, c, status)
        for r in np.flatnonzero(status > kernels.NOT_UNIQUE):
            limit = "a step" if status[r] == kernels.STEP else "an exponential, with no ceiling"
            self.failures[int(r), 0] = f"no sigmoid fits best: the fit improves towards {limit}"
            theta[r] = c[r] = np.nan
        return Curves(frame, theta, c * unit, status == kernels.CONVERGED)

    def refit(self, y: Floats, rows: Ints, at: Floats) -> Floats:
        curves = self.curves(take_rows(self.z, rows), take_responses(y, rows)[:, 0])
        return (curves.c[:, None] * curves.shares(self.scaling(at)))[:, None, None]

    def fit(self, y: Floats, at: Floats, variance: Floats | None = None) -> Fit:
        curves = self.curves(self.z, y[:, 0])
        fitted = curves.c[:, None] * curves.shares(self.z)
        predicted = curves.c[:, None] * curves.shares(self.scaling(at))
        coefficients, df = self.infer(curves, y[:, 0] - fitted)
        return Fit(fitted[:, None, None], predicted[:, None, None], df[:, None], coefficients)

    def infer(self, curves: Curves, residuals: Floats) -> tuple[Coefficients, Floats]:
        """With J the Jacobian in θ and log c, df is its rank and the covariance σ̂²(JᵀJ)⁻¹.

        A flat fit, or one to fewer distinct rows than parameters, has no estimates: many give it.
        """
        (_, n, p), s = self.x.shape, np.nan_to_num(curves.shares(self.z))[..., None]
        design = with_intercept(self.z) @ curves.frame
        jacobian = np.concatenate([s * (1 - s) * design, s], axis=2)
        _, spread, axes = np.linalg.svd(jacobian, full_matrices=False)
        kept = spread > 1e-12 * spread[:, :1]
        df = np.where(np.isnan(curves.c), np.nan, kept.sum(axis=1))
        unique = curves.unique & (df > curves.frame.any(axis=1).sum(axis=1))
        c, dof = np.where(unique, curves.c, np.nan), np.where(df < n, n - df, np.nan)
        root = axes.mT * (kept / np.where(kept, spread, 1.0))[:, None]
        matrix = self.scaling.unscale() @ curves.frame
        root = np.concatenate([matrix @ root[:, :-1] / c[:, None, None], root[:, -1:]], axis=1)
        se = np.sqrt((root**2).sum(axis=2) * ((residuals**2).sum(axis=1) / dof)[:, None])
        se[:, :-1] = np.where(determined(curves.frame), se[:, :-1], np.nan)
        estimate = np.column_stack([(matrix @ curves.theta[..., None])[..., 0], c])
        estimate[~unique] = se[~unique] = np.nan
        terms = ("intercept", *range(p), "c")
        return Coefficients(terms, estimate[:, None, None], se[:, None, None], dof[:, None]), df
