"""A method bound to as many of a block's training sets as fit in memory."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from biasvar.arrays import Bools, Floats
from biasvar.fitting.block import Block, Points, Training
from biasvar.fitting.prediction import Prediction, usable
from biasvar.methods import Coefficients, Fit, Method, Shape, Solver, Splits
from biasvar.methods.base import Extra
from biasvar.scenarios.sample import column_count, predictor_scale

WORKING_BYTES = 250e6  # for a batch, unless one replicate needs more


@dataclass(frozen=True)
class WholeFit:
    """The fit on all training rows. Where it failed, both predictions say so."""

    fit: Fit
    fitted: Prediction
    predicted: Prediction  # at the points that are needed


class Batch:
    """What is asked of it is fitted once, and only when it is asked for."""

    def __init__(
        self, method: Method, training: Training, points: Points, solver: Solver | None = None
    ) -> None:
        self.method, self.training, self.points = method, training, points
        scenario, R = training.scenario, len(training.replicates)
        self.classes = scenario.classes
        self.scale = predictor_scale(training.x, scenario.standardize and not method.original_units)
        self.y = training.columns  # on own data it has one replicate, unless seeds matter
        if method.stochastic:
            self.y = np.broadcast_to(self.y, (R, *self.y.shape[1:]))
        if solver is None:
            x = training.x / self.scale if scenario.standardize else training.x
            x = np.broadcast_to(x, (R, *x.shape[1:])) if method.stochastic else x
            solver = method.solver(x, training.seeds)
        self.solver = solver

    @property
    def integrates(self) -> bool:
        """Whether the fit also smooths the truth, as q further response columns."""
        return self.method.linear and "noise" in self.training.scenario.gives

    @cached_property
    def whole(self) -> WholeFit:
        points, y, variance = self.points, self.y, None
        if self.integrates:
            truth = self.training.truth
            y = np.concatenate([y, np.broadcast_to(truth.mean, y.shape)], axis=1)
            variance = truth.variance
        self.solver.averaged = [run for run in points.slices.values() if run.stop <= points.needed]
        fit = self._fit(y, points.joined, variance)
        raised = any(isinstance(why, Exception) for why in self.solver.failures.values())
        if raised and points.needed < len(points.joined):  # perhaps on a figure's grid alone
            again = self._fit(y, points.joined[: points.needed], variance)
            grids = fit.predicted[..., points.needed :]
            predicted = np.concatenate([again.predicted, grids], axis=-1)
            fit = replace(again, predicted=predicted, predicted_variance=fit.predicted_variance)
        if fit.coefficients is not None:
            fit = replace(fit, coefficients=in_original_units(fit.coefficients, self.scale))
        needed = fit.predicted[..., : points.needed]
        reasons = self._reasons(fit.fitted, needed)
        fitted = self.prediction(fit.fitted, None, reasons)
        return WholeFit(fit, fitted, self.prediction(needed, points.joined, reasons))

    def _fit(self, y: Floats, points: Floats, variance: Floats | None) -> Fit:
        scaled = points / self.scale if self.training.scenario.standardize else points
        at = np.broadcast_to(scaled, (len(self.solver.x), *points.shape))
        self.solver.failures.clear()
        return self.solver.fit(y, at, variance)

    def held_out(self, splits: Splits) -> Prediction:
        """Each held-out row, from the fit to its split's training rows."""
        R = max(len(splits.rows), len(self.y))
        splits = replace(splits, rows=np.broadcast_to(splits.rows, (R, splits.rows.shape[1])))
        self.solver.failures.clear()
        path = self.solver.held_out(np.broadcast_to(self.y, (R, *self.y.shape[1:])), splits)
        return self.prediction(path, splits, self._reasons(path))

    def _reasons(self, *paths: Floats) -> np.ndarray:
        """Why the paths (R, q, C, m) of the last call are of no use, where they are not."""
        sound = usable(*paths)
        reasons = np.full(sound.shape, None)
        for r, c in np.argwhere(~sound).tolist():
            why = self.solver.failures.get((r, c), "predictions are not finite, or too large")
            reasons[r, c] = why
        return reasons

    def prediction(
        self, path: Floats, where: Floats | Splits | None, reasons: np.ndarray
    ) -> Prediction:
        """A path that lies at some points, on held-out rows, or else on the training rows."""
        q = column_count(self.classes)
        if self.method.decides:
            return Prediction(path[:, :q], reasons, given=path[:, q:])
        return Prediction(path[:, :q], reasons, partial(self._distances, where))

    def _distances(self, where: Floats | Splits | None, r: int, wanted: Bools) -> Floats:
        """From some of a replicate's points to the nearest training row of each class."""
        K, metric = self.classes, self.method.tie_metric
        if metric is None:  # the first class wins
            return np.broadcast_to(np.arange(K, dtype=float)[:, None], (K, wanted.sum()))
        from biasvar.methods.ties import class_distances, held_out_class_distances

        x, y, scale = (a[r % len(a)] for a in (self.solver.x, self.training.y, self.scale))
        if isinstance(where, Splits):
            rows, bounds = where.rows[r], where.bounds
            return held_out_class_distances(x, y.astype(int), K, rows, bounds, metric)[:, wanted]
        at = x[wanted] if where is None else where[: len(wanted)][wanted] / scale
        return class_distances(x, y.astype(int), K, at, metric)


def in_original_units(coefficients: Coefficients, scale: Floats) -> Coefficients:
    """Undo the division of x by `scale` (B, 1, p)."""
    columns = [-1 if isinstance(term, str) else term for term in coefficients.terms]
    divisor = np.append(scale, np.ones_like(scale[..., :1]), axis=-1)[:, None, :, columns]
    return replace(
        coefficients, estimate=coefficients.estimate / divisor, se=coefficients.se / divisor
    )


class Batcher:
    """Cuts blocks into a method's batches. On a fixed design, one solver serves them all."""

    def __init__(self, method: Method, shape: Shape, wanted: Collection[Extra] = ()) -> None:
        self.method, self.wanted = method, wanted
        paths = 64 * column_count(method.classes) * len(method.values) * (shape.n + shape.points)
        self.size = max(1, int(WORKING_BYTES / (method.memory(shape) + paths)))
        self._reusable: Solver | None = None

    def __call__(self, block: Block) -> Iterator[Batch]:
        count = len(block.replicates)
        for start in range(0, count, self.size):
            whole = self.size >= count
            training = block.training if whole else block.training[start : start + self.size]
            yield self.batch(training, block.points)

    def batch(self, training: Training, points: Points) -> Batch:
        batch = Batch(self.method, training, points, self._reusable)
        batch.solver.wanted = self.wanted
        if training.scenario.fixed and not self.method.stochastic:
            self._reusable = batch.solver
        return batch
