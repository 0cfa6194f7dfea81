"""The parts of a model's scores. Each is stored apart, so adding one refits no other."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace

import numpy as np

from biasvar.arrays import Bools, Floats, Ints
from biasvar.fitting.batch import Batch, Batcher
from biasvar.fitting.block import Block, Points
from biasvar.fitting.prediction import confusion_counts, during, first_reasons
from biasvar.methods import Method, Shape
from biasvar.methods.base import Extra, take_responses
from biasvar.metrics.base import Measurement
from biasvar.metrics.losses import Loss
from biasvar.scenarios import Scenario
from biasvar.stages.scores import Scores
from biasvar.validation import LeaveOneOut
from biasvar.validation.base import ErrorEstimator, Estimate


@dataclass(eq=False)
class Part(ABC):
    scenario: Scenario
    losses: tuple[Loss, ...]

    @property
    def content(self) -> object:
        """All that its scores depend on, beside the scenario, the model and the text of code."""
        return [type(self).__name__, [loss.name for loss in self.losses]]

    @property
    def wanted(self) -> tuple[Extra, ...]:
        return ()

    @property
    def references(self) -> tuple[str, ...]:
        """The user's code that it calls."""
        return ()

    @property
    def source(self) -> object:
        """The object whose module holds its logic."""
        return self

    def seconds(self, method: Method, shape: Shape) -> float:
        """Rough CPU time for one replicate: by default, that of the fit on all rows."""
        return method.seconds(replace(shape, splits=0, leave_one_out=False))

    @property
    def varies(self) -> bool:
        """Whether the same rows and the same fits can score differently in another replicate."""
        return False

    @abstractmethod
    def measure(self, block: Block, batch: Batch) -> Scores:
        """Score one batch."""

    def finish(self, block: Block, batches: Batcher, scores: Scores) -> None:  # noqa: B027
        """Add to a block's scores what needs all its batches."""

    def record(self, scores: Scores, metric: str, losses: Floats, rows: Ints | None = None) -> None:
        """Keep the mean of some rows' losses (R, C, T); None stands for all rows, in order.

        With no fresh rows, standard errors are taken over rows, so each row's total is kept too.
        """
        mean = np.where(scores.reasons.astype(bool), np.nan, losses.mean(axis=-1))
        scores.realised[metric] = mean
        if "fresh rows" not in self.scenario.gives:
            scores.rows[metric] = row_totals(losses, ~np.isnan(mean), rows, self.scenario.n)


class OnAllRows(Part):
    """The fit on all training rows. A subclass adds how it does on others."""

    def measure(self, block: Block, batch: Batch) -> Scores:
        fit, fitted = batch.whole.fit, batch.whole.fitted
        scores = Scores(fitted.reasons)
        for loss in self.losses:
            self.record(scores, loss.metric("train"), loss.rows(fitted, batch.y))
        if fit.df is not None:
            scores.traits["df"] = np.where(fitted.valid, fit.df, np.nan)
        if fit.coefficients is not None and batch.training.replicates.start == 0:
            # A term that is a number is a column of x.
            scores.coefficients["terms"] = np.array([list(map(str, fit.coefficients.terms))])
        return scores

    def portray(self, batch: Batch, scores: Scores) -> None:
        """Keep one replicate's path, and its classes, at points that no other replicate needs."""
        points: Points = batch.points
        path = batch.prediction(batch.whole.fit.predicted, points.joined, scores.reasons)
        for name, run in points.slices.items():
            scores.paths[name] = path.values[..., run]
            if batch.classes:
                scores.decisions[name] = path.decision[..., run]


@dataclass(eq=False)
class Estimated(Part):
    """One error estimator's scores. A failure in one of its splits costs only these."""

    estimator: ErrorEstimator

    @property
    def content(self) -> object:
        return [super().content, repr(self.estimator)]

    @property
    def varies(self) -> bool:
        return self.estimator.varies(self.scenario)

    @property
    def source(self) -> object:
        return self.estimator

    def seconds(self, method: Method, shape: Shape) -> float:
        if self.estimator == LeaveOneOut():
            shape = replace(shape, splits=0, leave_one_out=True)
        else:
            shape = replace(shape, splits=self.estimator.fits(self.scenario), leave_one_out=False)
        return max(method.seconds(shape) - super().seconds(method, shape), 0)

    def measure(self, block: Block, batch: Batch) -> Scores:
        scores = Scores(np.full((1, len(batch.method.values)), None))
        for estimate in self.estimator.estimates(batch, self.losses):
            metric = estimate.loss.metric(estimate.selector)
            if not scores.realised:
                reasons = during(self.estimator.name, estimate.prediction.reasons)
                scores.reasons = first_reasons(scores.reasons, reasons)
            self.record(scores, metric, estimate.losses, estimate.rows)
            scores.spread[metric] = estimate.score(batch.training.n)[1]
            if block.first and batch.classes and "fresh rows" not in self.scenario.gives:
                scores.confusion[estimate.selector] = _confusion(batch, estimate)
        return scores


def _confusion(batch: Batch, estimate: Estimate) -> Floats:
    """What the held-out rows were taken for, in each complexity's first success."""
    prediction, rows = estimate.prediction, estimate.rows
    observed = batch.y if rows is None else take_responses(batch.y, rows)
    decided = prediction.decision
    counts = [
        np.where(
            prediction.valid[r, :, None, None],
            confusion_counts(observed[r % len(observed)], decided[r]),
            np.nan,
        )
        for r in first_successes(prediction.valid)
    ]
    return np.array(counts)


@dataclass(eq=False)
class Measured(Part):
    """One entry under `metrics`."""

    measurement: Measurement

    @property
    def content(self) -> object:
        return self.measurement.name

    @property
    def wanted(self) -> tuple[Extra, ...]:
        return self.measurement.wanted

    @property
    def references(self) -> tuple[str, ...]:
        return self.measurement.references

    @property
    def source(self) -> object:
        return self.measurement

    def measure(self, block: Block, batch: Batch) -> Scores:
        return Scores(batch.whole.fitted.reasons, self.measurement.measure(block, batch))


def row_totals(losses: Floats, valid: Bools, rows: Ints | None, n: int) -> Floats:
    """Each row's total loss over the valid fits (R, C), and how often it was scored: (2, C, n)."""
    R, C, T = losses.shape
    n = T if rows is None else n
    rows = np.broadcast_to(np.arange(T) if rows is None else rows, (R, T))
    totals = np.empty((2, C, n))
    for c in range(C):
        used = rows[valid[:, c]].ravel()
        totals[:, c] = (
            np.bincount(used, losses[valid[:, c], c].ravel(), n),
            np.bincount(used, None, n),
        )
    return totals


def first_successes(valid: Bools) -> list[int]:
    """The replicates in which some complexity is first valid (R, C): nearly always just 0."""
    return sorted(set(valid.argmax(axis=0).tolist()))
