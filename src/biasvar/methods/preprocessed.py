"""A method that first fills the gaps in x and scales it, using only the rows that it is fitted on.

A gap takes the mean of its predictor, and each predictor is then divided by its standard deviation
(divisor n). That is scikit-learn's `SimpleImputer`, then `StandardScaler`, which takes the mean
away only for a method that is `centred`. Both depend on x alone, so a linear smoother stays one.

In general every split needs a solver of its own. Where there are no gaps, a method that does not
depend on scale keeps its shortcuts, and some others have one: `Solver.held_out_rescaled`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np

from biasvar.arrays import Floats, Ints
from biasvar.methods.base import (
    Coefficients,
    Fit,
    Method,
    Shape,
    Solver,
    Splits,
    Wrapper,
    unanswered,
)
from biasvar.methods.costs import CALL, PASS

STACKED_BYTES = 2**24  # small splits share a solver, as if they were replicates, up to this memory
Answer = TypeVar("Answer")


def preprocessed(method: Method, standardize: bool, gaps: bool) -> Method:
    """`method` as a scenario applies it. `gaps` says whether any x, or query point, holds NaN."""
    if not gaps and (method.original_units or not standardize):
        return method
    return Preprocessed(method=method, standardize=standardize, gaps=gaps)


@dataclass(frozen=True, kw_only=True)
class Preprocessed(Wrapper):
    """Takes x, and gives coefficients, in the original units. Its path is that of `method`."""

    standardize: bool = False
    gaps: bool = False

    def __post_init__(self) -> None:
        for name in ("parameter", "values", "along", "classes"):
            object.__setattr__(self, name, getattr(self.method, name))

    def solver(self, x: Floats, seeds: Sequence[int]) -> Solver:
        return PreprocessedSolver(x, self, seeds)

    @property
    def scales(self) -> bool:
        return self.standardize and not (self.method.scale_free or self.method.original_units)

    @property
    def fills(self) -> bool:
        return self.gaps and not self.method.accepts_gaps

    @property
    def accepts_gaps(self) -> bool:
        return self.gaps

    def prepare(self, x: Floats) -> "Preparation":
        return prepare(x, self.fills, self.scales, self.scales and self.method.centred)

    def each(self, setting: str) -> tuple[Any, ...]:
        return self.method.each(setting)

    def grid(self, shape: Shape) -> tuple[Any, ...]:
        return self.method.grid(shape)

    def unsupported(self, value: Any, shape: Shape) -> str | None:
        return self.method.unsupported(value, shape)

    def size(self, value: Any, shape: Shape) -> int | None:
        return self.method.size(value, shape)

    def estimand(self) -> Method | None:
        estimand = self.method.estimand()
        return estimand and replace(self, method=estimand)

    def seconds(self, shape: Shape) -> float:
        preparing = 20 * CALL + 6 * shape.n * shape.p * PASS
        if not self.fills and (not self.scales or self.method.rescales(shape)):
            return preparing + self.method.seconds(replace(shape, rescaled=self.scales))
        splits = shape.fits - 1
        rows = shape.n - shape.held // max(splits, 1)
        split = self.method.seconds(_alone(shape, rows, points=shape.n - rows, queried=False))
        whole = self.method.seconds(_alone(shape, shape.n, shape.points))
        return shape.fits * preparing + whole + splits * split

    def memory(self, shape: Shape) -> float:
        copy = 8.0 * (shape.n + shape.points) * shape.p
        if not self.fills and (not self.scales or self.method.rescales(shape)):
            return copy + self.method.memory(shape)
        whole = self.method.memory(_alone(shape, shape.n, shape.points))
        return 3 * copy + 1.5 * whole  # a split's solver is at work while this one rests


def _alone(shape: Shape, n: int, points: int, queried: bool = True) -> Shape:
    """The shape of one fit on n rows, with no splits of its own."""
    fit = replace(shape, n=n, rows=n, points=points, splits=0, leave_one_out=False)
    return replace(fit, distinct=min(n, shape.distinct), queries_itself=queried)


class Preparation(NamedTuple):
    """What some training rows have taught about each predictor. Arrays are (B, 1, p)."""

    mean: Floats | None  # fills the gaps; NaN for a predictor with no value, which becomes 0
    scale: Floats | None
    centre: Floats | None = None

    def __call__(self, points: Floats) -> Floats:
        if self.mean is not None:
            points = np.where(np.isnan(points), self.mean, points)
            np.copyto(points, 0, where=np.isnan(self.mean))
        if self.centre is not None:
            points = points - self.centre
        return points if self.scale is None else points / self.scale


def prepare(x: Floats, fills: bool, scales: bool, centres: bool = False) -> Preparation:
    """Learn from the rows of x (B, t, p). A constant predictor keeps its scale."""
    if not (fills or scales):
        return Preparation(None, None)
    low, high = np.fmin.reduce(x, axis=1, keepdims=True), np.fmax.reduce(x, axis=1, keepdims=True)
    missing, ones = np.isnan(x), np.ones((1, x.shape[1]))
    known = np.where(missing, 0, x) if missing.any() else x
    count = np.maximum(x.shape[1] - ones @ missing, 1) if known is not x else x.shape[1]
    mean = np.clip(ones @ known / count, low, high)  # exact for a constant, and NaN with no value
    if not scales:
        return Preparation(mean, None)
    deviations = x - mean
    if known is not x:
        deviations[missing] = 0
    variance = ones @ np.square(deviations, out=deviations) / (x.shape[1] if fills else count)
    scale = np.where(variance > 0, np.sqrt(variance), 1)
    return Preparation(mean if fills else None, scale, np.nan_to_num(mean) if centres else None)


class PreprocessedSolver(Solver):
    def __init__(self, x: Floats, wrapper: Preprocessed, seeds: Sequence[int]) -> None:
        super().__init__(x)
        self.wrapper, self.seeds = wrapper, seeds
        self.complete = not (wrapper.gaps and np.isnan(x).any())
        self.whole = wrapper.prepare(x)

    @cached_property
    def inner(self) -> Solver:
        """The method's own solver, on all rows."""
        return self.wrapper.method.solver(self.whole(self.x), self.seeds)

    @property
    def _splits_learn_nothing(self) -> bool:
        """Whether preparing a split by its own rows would change no fit."""
        if self.wrapper.fills and not self.complete:
            return False
        return not self.wrapper.scales or self.inner.scale_free

    def seen(self, points: Floats) -> Floats:
        return self._measure(points)

    @cached_property
    def _measure(self) -> Preparation:
        wrapper = self.wrapper
        return prepare(self.x, wrapper.gaps, wrapper.standardize and not wrapper.original_units)

    def fit(self, y: Floats, at: Floats, variance: Floats | None = None) -> Fit:
        fit = self._ask(lambda solver: solver.fit(y, self.whole(at), variance))
        if fit.coefficients is None or self.whole.scale is None:
            return fit
        coefficients = in_original_units(fit.coefficients, self.whole.scale)
        if self.whole.centre is not None:
            coefficients = at_original_origin(coefficients, self.whole.centre)
        return replace(fit, coefficients=coefficients)

    def predict(self, y: Floats, at: Floats) -> Floats:
        return self._ask(lambda solver: solver.predict(y, self.whole(at)))

    def refit(self, y: Floats, rows: Ints, at: Floats) -> Floats:
        if self._splits_learn_nothing and not (self.wrapper.fills and np.isnan(at).any()):
            return self._ask(lambda solver: solver.refit(y, rows, self.whole(at)))
        return self._afresh(y, np.arange(len(y)), rows, at)

    def held_out(self, y: Floats, splits: Splits) -> Floats:
        if self._splits_learn_nothing:
            return self._ask(lambda solver: solver.held_out(y, splits))
        path = None
        if self.complete:
            path = self._ask(lambda solver: solver.held_out_rescaled(y, splits))
        if path is None:
            (R, q, _), C, T = y.shape, len(self.wrapper.values), splits.rows.shape[1]
            path = np.full((R, 2 * q if self.wrapper.decides else q, C, T), np.nan)
        for r, slots, rows, held in unanswered(path, splits, self._stack_size):
            at = self.x[r[:, None] % len(self.x), held]
            path[r[:, None], :, :, slots] = np.moveaxis(self._afresh(y, r, rows, at), -1, 1)
        return path

    def _stack_size(self, v: int) -> int:
        _, n, p = self.x.shape
        shape = Shape(n=n, p=p, rows=n, distinct=n, points=v, splits=0)
        return int(STACKED_BYTES / (24 * n * p + self.wrapper.method.memory(shape)))

    def _afresh(self, y: Floats, replicates: Ints, rows: Ints, at: Floats) -> Floats:
        """Prepare and fit the `rows` (S, t) of `replicates` (S,), and predict `at` (S, m, p)."""
        x = self.x[replicates[:, None] % len(self.x), rows]
        preparation = self.wrapper.prepare(x)
        x = preparation(x)
        solver = self.inner.on(x, replicates)
        if solver is None:
            seeds = [self.seeds[r % len(self.seeds)] for r in replicates]
            solver = self.wrapper.method.solver(x, seeds)
        path = solver.predict(y.mT[replicates[:, None], rows].mT, preparation(at))
        for (s, c), why in solver.failures.items():
            self.failures.setdefault((int(replicates[s]), c), why)
        return path

    def _ask(self, question: Callable[[Solver], Answer]) -> Answer:
        """The answer of the solver on all rows. Its failures become this solver's."""
        self.inner.wanted, self.inner.averaged = self.wanted, self.averaged
        answer = question(self.inner)
        self.failures.update(self.inner.failures)
        self.inner.failures.clear()
        return answer


def in_original_units(coefficients: Coefficients, scale: Floats) -> Coefficients:
    """Undo the division of x by `scale` (B, 1, p). Named terms, such as the intercept, stay."""
    columns = [-1 if isinstance(term, str) else term for term in coefficients.terms]
    divisor = np.append(scale, np.ones_like(scale[..., :1]), axis=-1)[:, None, :, columns]
    estimate, se = coefficients.estimate / divisor, coefficients.se / divisor
    return replace(coefficients, estimate=estimate, se=se)


def at_original_origin(coefficients: Coefficients, centre: Floats) -> Coefficients:
    """Undo the subtraction of `centre` (B, 1, p), where the terms are an intercept and p slopes."""
    estimate = coefficients.estimate.copy()
    estimate[..., 0] -= np.vecdot(estimate[..., 1:], centre[:, None])
    return replace(coefficients, estimate=estimate)
