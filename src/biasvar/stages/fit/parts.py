"""The parts of a model's scores. Each is stored apart, so adding one refits no other."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace

import numpy as np

from biasvar.fitting.batch import Batch, Batcher
from biasvar.fitting.block import Block
from biasvar.fitting.prediction import Prediction, during
from biasvar.methods import Method, Shape
from biasvar.methods.base import Extra, take_responses
from biasvar.metrics.base import Measurement, Values, offsets
from biasvar.metrics.losses import AUC, Loss
from biasvar.metrics.roc import roc_curves
from biasvar.metrics.rows import row_totals
from biasvar.scenarios import Scenario
from biasvar.stages.scores import Named, Scores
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

    def losses_of(self, batch: Batch) -> list[Loss]:
        """A classifier that gives no probabilities is scored on its decisions alone."""
        return [loss for loss in self.losses if loss.on_decisions or has_values(batch.method)]

    def record(self, scores: Scores, estimate: Estimate) -> None:
        """Keep a score on training rows. On own data, error bars need each row's total too."""
        metric, score = estimate.loss.metric(estimate.selector), estimate.score
        scores.realised[metric] = score
        if "fresh rows" not in self.scenario.gives:
            valid = ~np.isnan(score)
            scores.rows[metric] = row_totals(estimate.losses, valid, estimate.rows, self.scenario)

    def keep_held_out(self, scores: Scores, batch: Batch, estimate: Estimate) -> None:
        """On own data, what the first reshuffle predicts of the rows that it holds out."""
        prediction, rows, source = estimate.held_out, estimate.rows, estimate.selector
        if "fresh rows" in self.scenario.gives or batch.training.replicates.start > 0:
            return
        if prediction is None or rows is None:
            return
        if estimate.loss == AUC:
            y = take_responses(batch.y[:1], rows[:1])
            scores.roc[source] = roc_curves(prediction.values[:1], y)
        if prediction.values.shape[2] == 1:
            keep_path(scores, source, prediction, bool(batch.classes))
            scores.held_rows[source] = rows[:1]


def has_values(method: Method) -> bool:
    return not (method.classes and method.lacks_probabilities)


def keep_path(scores: Scores, name: str, prediction: Prediction, classes: bool) -> None:
    """The first replicate's predictions, and their classes; NaN where its fit failed."""
    valid = prediction.valid[:1, None, :, None]
    scores.paths[name] = np.where(valid, prediction.values[:1], np.nan)
    if classes:
        scores.decisions[name] = np.where(valid, prediction.decision[:1], np.nan)


def portrait(batch: Batch) -> Scores:
    """One replicate's path, and its classes, at points that no other replicate needs."""
    scores, points = Scores(batch.whole.predicted.reasons), batch.points
    path = batch.prediction(batch.whole.fit.predicted, scores.reasons, points.joined[None])
    for name, run in points.slices.items():
        keep_path(scores, name, path[run], bool(batch.classes))
    return scores


def keep_values(block: Block, found: dict[str, Values], whole: Named, by_set: Named) -> None:
    for name, values in found.items():
        whole[name] = values.whole
        if values.by_set is not None and len(block.sets) > 1:
            by_set[name] = offsets(values.by_set)


class OnAllRows(Part):
    """The fit on all training rows. A subclass adds how it does on others."""

    def measure(self, block: Block, batch: Batch) -> Scores:
        fit, fitted = batch.whole.fit, batch.whole.fitted
        scores = Scores(fitted.reasons)
        for loss in self.losses_of(batch):
            losses = loss.rows(fitted, batch.y)
            self.record(scores, Estimate("train", loss, losses, fitted.reasons, batch.training.n))
        traits = {"fitted": 1.0, "df": fit.df, "penalty": fit.penalty}
        for name, values in traits.items():
            if values is not None:
                scores.traits[name] = np.where(fitted.valid, values, np.nan)
        scores.expected |= {name: events.astype(float) for name, events in fit.events.items()}
        reported = fit.coefficients is not None and batch.method.estimand() is not None
        if reported and fit.coefficients and batch.training.replicates.start == 0:
            # A term that is a number is a column of x.
            scores.coefficients["terms"] = np.array([list(map(str, fit.coefficients.terms))])
        return scores


@dataclass(eq=False)
class Estimated(Part):
    """One error estimator's scores. A failure in one of its splits costs only these."""

    estimator: ErrorEstimator

    @property
    def content(self) -> object:
        return [super().content, repr(self.estimator)]

    @property
    def wanted(self) -> tuple[Extra, ...]:
        return self.estimator.wanted

    @property
    def varies(self) -> bool:
        return self.estimator.varies(self.scenario)

    @property
    def source(self) -> object:
        return self.estimator

    def seconds(self, method: Method, shape: Shape) -> float:
        if isinstance(self.estimator, LeaveOneOut):
            shape = replace(shape, splits=0, leave_one_out=True)
        else:
            shape = replace(shape, splits=self.estimator.fits(self.scenario), leave_one_out=False)
        return max(method.seconds(shape) - super().seconds(method, shape), 0)

    def measure(self, block: Block, batch: Batch) -> Scores:
        scores = Scores(np.full((1, len(batch.method.values)), None))
        for estimate in self.estimator.estimates(batch, self.losses_of(batch)):
            scores.reasons = during(self.estimator.name, estimate.reasons)
            self.record(scores, estimate)
            scores.spread[estimate.loss.metric(estimate.selector)] = estimate.se
            self.keep_held_out(scores, batch, estimate)
        return scores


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

    def seconds(self, method: Method, shape: Shape) -> float:
        return self.measurement.refits * super().seconds(method, shape)

    def measure(self, block: Block, batch: Batch) -> Scores:
        reasons = np.full(batch.whole.fitted.reasons.shape, None)
        found = self.measurement.measure(block, batch, reasons)
        scores = Scores(during(self.measurement.name, reasons))
        keep_values(block, found, scores.realised, scores.realised_by_set)
        for name, values in scores.realised.items():
            scores.realised[name] = np.where(reasons.astype(bool), np.nan, values)
        return scores
