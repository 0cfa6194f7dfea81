"""A method bound to as many of a block's training sets as fit in memory."""

from abc import abstractmethod
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from biasvar.arrays import Floats, Ints, for_each
from biasvar.fitting.block import Block, Points, Training
from biasvar.fitting.prediction import Prediction, Reasons, side_by_side, usable
from biasvar.fitting.ties import TieBreaker
from biasvar.methods import Fit, Method, Shape, Solver, Splits
from biasvar.methods.base import Extra, take_rows
from biasvar.methods.preprocessed import preprocessed
from biasvar.scenarios import Scenario
from biasvar.scenarios.sample import column_count

WORKING_BYTES = 250e6  # for a batch, unless one replicate needs more


class Split(NamedTuple):
    """A split that names its training rows, which may repeat.

    `methods.Splits` each train on all the rows that they do not hold out, and only they have
    shortcuts. Looping over those gives such pairs too.
    """

    training: Ints  # (R, t)
    held: Ints  # (R, v)


class Procedure(Method):
    """A method that splits its training rows itself, and so must be told how they hang together."""

    @abstractmethod
    def bind(self, training: Training) -> Solver:
        """In place of `solver`."""

    def solver(self, x: Floats, seeds: Sequence[int]) -> Solver:
        raise NotImplementedError("a procedure is bound to whole training sets")


@dataclass(frozen=True)
class WholeFit:
    """The fit on all training rows. Where it failed, both predictions say so."""

    fit: Fit
    fitted: Prediction
    predicted: Prediction  # at the points that are needed


class Batch:
    """What is asked of it is fitted once, and only when it is asked for.

    `integrate` makes a linear smoother's whole fit smooth the truth too, as q further columns.
    """

    def __init__(
        self,
        method: Method,
        training: Training,
        points: Points | None = None,
        solver: Solver | None = None,
        integrate: bool = False,
    ) -> None:
        scenario = training.scenario
        self.method, self.training, self.classes = method, training, scenario.classes
        self.points = points or Points({"test": training.x[0, :0]})
        self.integrates = integrate and method.linear and "noise" in scenario.gives
        self.y = training.columns  # on own data it has one replicate, unless seeds matter
        if method.stochastic:
            self.y = for_each(len(training.replicates), self.y)
        self.solver = solver or bind(method, training)
        self.held: dict[object, Prediction] = {}  # by estimator, kept for the next task
        self._ties = TieBreaker(method.tie_metric, self.solver, training)

    def again(self, training: Training) -> "Batch":
        """On other responses or seeds at the same x, and at the test points alone."""
        points = Points({"test": self.points.joined[self.points.slices["test"]]})
        return Batch(self.method, training, points, None if self.method.stochastic else self.solver)

    @cached_property
    def whole(self) -> WholeFit:
        points, y, variance = self.points, self.y, None
        if self.integrates:
            truth = self.training.truth
            y = np.concatenate([y, np.broadcast_to(truth.mean, y.shape)], axis=1)
            variance = truth.variance
        self.solver.averaged = points.averaged
        fit = self.fit(y, points.joined, variance)
        self.solver.averaged = ()
        raised = any(isinstance(why, Exception) for why in self.solver.failures.values())
        if raised and points.needed < len(points.joined):  # perhaps on a figure's grid alone
            again = self.fit(y, points.joined[: points.needed], variance)
            grids = fit.predicted[..., points.needed :]
            predicted = np.concatenate([again.predicted, grids], axis=-1)
            fit = replace(again, predicted=predicted, predicted_variance=fit.predicted_variance)
        needed = fit.predicted[..., : points.needed]
        reasons = self._reasons(fit.fitted, needed)
        fitted = self.prediction(fit.fitted, reasons, self.training.x)
        return WholeFit(fit, fitted, self.prediction(needed, reasons, points.joined[None]))

    def fit(self, y: Floats, points: Floats, variance: Floats | None = None) -> Fit:
        self.solver.failures.clear()
        return self.solver.fit(
            y, np.broadcast_to(points, (len(self.solver.x), *points.shape)), variance
        )

    def refit(self, rows: Ints, at: Floats) -> Prediction:
        """At the points (R or 1, m, p), from a fit to some rows (R or 1, t)."""
        R = max(len(rows), len(at), len(self.y))
        y, rows, at = for_each(R, self.y), for_each(R, rows), for_each(R, at)
        self.solver.failures.clear()
        path = self.solver.refit(y, rows, at)
        return self.prediction(path, self._reasons(path), at, rows)

    def held_out(self, splits: Sequence[Split | Splits]) -> Prediction:
        """Each held-out row, from the fit to its split's training rows."""
        return side_by_side([self._held_out(each) for each in splits])

    def _held_out(self, splits: Split | Splits) -> Prediction:
        if isinstance(splits, Split):
            return self.refit(splits.training, take_rows(self.training.x, splits.held))
        R = max(len(splits.rows), len(self.y))
        y, rows = for_each(R, self.y), for_each(R, splits.rows)
        self.solver.failures.clear()
        splits = replace(splits, rows=rows)
        path = self.solver.held_out(y, splits)
        return self.prediction(path, self._reasons(path), splits)

    def _reasons(self, *paths: Floats) -> Reasons:
        """Why the paths (R, q, C, m) of the last call are of no use, where they are not."""
        sound = usable(*paths)
        reasons = np.full(sound.shape, None)
        for r, c in np.argwhere(~sound).tolist():
            why = self.solver.failures.get((r, c), "predictions are not finite, or too large")
            reasons[r, c] = why
        return reasons

    def prediction(
        self, path: Floats, reasons: Reasons, at: Floats | Splits | None, rows: Ints | None = None
    ) -> Prediction:
        """A path at points (R or 1, m, p) or on held-out rows, from a fit to `rows` or to all.

        None stands for training rows that were each predicted without their own response.
        """
        q = column_count(self.classes)
        if self.method.decides:
            return Prediction(path[:, :q], reasons, lambda: path[:, q:])
        if at is None:
            n = self.training.n
            at = Splits(np.broadcast_to(np.arange(n), (len(path), n)), np.arange(n + 1), n)
        return Prediction.voting(path[:, :q], reasons, partial(self._ties.distances, at, rows))


def prepared(method: Method, scenario: Scenario) -> Method:
    """With the scenario's scaling and filling of gaps, which are fitted in every split."""
    if isinstance(method, Procedure):
        return method
    return preprocessed(method, scenario.standardize, scenario.gaps)


def bind(method: Method, training: Training) -> Solver:
    if isinstance(method, Procedure):
        return method.bind(training)
    x = training.x
    if method.stochastic:
        x = for_each(len(training.replicates), x)
    return prepared(method, training.scenario).solver(x, training.seeds)


class Batcher:
    """Cuts blocks into a method's batches. On a fixed design, one solver serves them all."""

    def __init__(
        self, method: Method, scenario: Scenario, shape: Shape, wanted: Collection[Extra] = ()
    ) -> None:
        self.method, self.wanted = method, wanted
        paths = 64 * column_count(method.classes) * len(method.values) * (shape.n + shape.points)
        self.size = max(1, int(WORKING_BYTES / (prepared(method, scenario).memory(shape) + paths)))
        if scenario.groups is not None or scenario.times is not None:
            self.size = 1  # the sizes of splits can differ from one reshuffle to the next
        self._reusable: Solver | None = None

    def __call__(self, block: Block) -> Iterator[Batch]:
        count = len(block.replicates)
        for start in range(0, count, self.size):
            whole = self.size >= count
            training = block.training if whole else block.training[start : start + self.size]
            yield self.batch(training, block.points)

    def batch(self, training: Training, points: Points) -> Batch:
        batch = Batch(self.method, training, points, self._reusable, integrate=True)
        batch.solver.wanted = self.wanted
        if training.scenario.fixed and not self.method.stochastic:
            self._reusable = batch.solver
        return batch
