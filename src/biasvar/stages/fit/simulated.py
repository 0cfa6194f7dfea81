"""The fit on all rows of a simulated training set, scored against what the scenario knows."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from biasvar.arrays import Floats
from biasvar.fitting.batch import Batch, Batcher
from biasvar.fitting.block import Block, Points
from biasvar.fitting.prediction import usable
from biasvar.methods import Method
from biasvar.metrics import decomposition, inference, votes
from biasvar.metrics.losses import SQUARED, ZERO_ONE, mean_square
from biasvar.metrics.monte_carlo import Groups
from biasvar.metrics.pointwise import pointwise_sums
from biasvar.scenarios import Simulated
from biasvar.scenarios.points import display_points, surface_points
from biasvar.scenarios.sample import response_columns
from biasvar.stages.fit.parts import OnAllRows
from biasvar.stages.scores import Scores

SHOWN = 20  # replicates whose fits are kept for figures
SINGLY = 40  # replicates whose coefficients are not grouped by block, lest groups be too few


class Errors(NamedTuple):
    """The d and v of `metrics.decomposition`, which are kept until the block is complete."""

    test: Floats  # (R, q, C, m)
    test_variance: Floats  # (R, C)
    display: Floats
    display_variance: Floats  # (R, C, m)


@dataclass(eq=False)
class SimulatedFit(OnAllRows):
    scenario: Simulated
    method: Method
    _errors: list[Errors] = field(default_factory=list)

    def measure(self, block: Block, batch: Batch) -> Scores:
        scores, whole = super().measure(block, batch), batch.whole
        self._errors.append(self._squared_errors(block, batch, scores))
        self._other_losses(block, batch, scores)
        for named in (scores.realised, scores.expected):
            named |= {name: np.where(whole.fitted.valid, a, np.nan) for name, a in named.items()}
        if batch.training.replicates.start < SHOWN:
            shown = whole.fit.predicted[:, : batch.y.shape[1], :, block.points.slices["display"]]
            scores.paths["display"] = np.where(whole.fitted.valid[:, None, :, None], shown, np.nan)
        if whole.fit.coefficients is not None and self._target is not None:
            found = inference.behaviour(whole.fit.coefficients, self._target[0], batch.y.shape[1])
            valid = whole.fitted.valid[:, None, None, :, None]
            scores.behaviour["means"] = np.where(valid, found, np.nan)
        return scores

    def _squared_errors(self, block: Block, batch: Batch, scores: Scores) -> Errors:
        """A linear smoother has also smoothed the truth, in the last q columns of its path."""
        assert block.test and block.test.truth
        fit, q, truth = batch.whole.fit, batch.y.shape[1], block.test.truth
        test, display = block.points.slices["test"], block.points.slices["display"]
        path, floor = fit.predicted[:, :q, :, test], truth.variance.mean()
        fresh = block.test_y[np.array(batch.training.replicates) - block.replicates.start]
        error = path - response_columns(fresh, batch.classes)[:, :, None]
        observed = mean_square(error)
        np.subtract(path, truth.mean[:, None], out=error)
        excess = mean_square(error)
        scores.realised |= {"test_mse": excess + floor, "excess_mse": excess}
        scores.realised["test_mse_observed"] = observed
        scores.expected["noise"] = floor
        R, _, C, m = fit.predicted.shape
        variance, mean_fit = np.broadcast_to(0.0, (R, C, m)), fit.predicted[:, :q]
        if batch.integrates:
            assert fit.predicted_variance is not None
            variance = np.broadcast_to(fit.predicted_variance, (R, C, m))
            mean_fit = fit.predicted[:, q:]
            np.subtract(mean_fit[..., test], truth.mean[:, None], out=error)
            excess = mean_square(error) + variance[..., test].mean(axis=-1)
            scores.expected |= {"test_mse": excess + floor, "excess_mse": excess}
            if SQUARED in self.losses:
                training = decomposition.expected_training_mse(fit, batch.training.truth)
                scores.expected["train_mse"] = training
        shown = mean_fit[..., display] - self._display_truth[:, None]
        return Errors(error, variance[..., test].mean(axis=-1), shown, variance[..., display])

    def _other_losses(self, block: Block, batch: Batch, scores: Scores) -> None:
        assert block.test and block.test.truth
        truth, runs, predicted = block.test.truth, block.points.slices, batch.whole.predicted
        for loss in self.losses:
            if loss != SQUARED:
                losses = loss.expected(predicted.at(runs["test"], loss.on_decisions), truth)
                scores.realised[loss.metric("test")] = losses.mean(axis=-1)
        if ZERO_ONE in self.losses:
            scores.expected["bayes_error"] = votes.bayes_loss(truth.mean).mean()
            if not self.scenario.conditional:
                decision = predicted.decision[..., runs.get("votes", runs["test"])]
                scores.votes = votes.cast(decision, predicted.valid, block.number)

    def finish(self, block: Block, batches: Batcher, scores: Scores) -> None:
        errors, self._errors = Errors(*map(_joined, zip(*self._errors, strict=True))), []
        valid = ~scores.reasons.astype(bool)
        parts = decomposition.block_decomposition(errors.test, errors.test_variance, valid)
        scores.decomposition = {"bias2": parts[0][None], "variance": parts[1][None]}
        shown, conditional = valid & usable(errors.display), self.scenario.conditional
        scores.pointwise = pointwise_sums(
            errors.display, errors.display_variance, shown, conditional
        )
        if scores.behaviour:
            singly = block.replicates.start < SINGLY and not conditional
            groups = Groups.of(scores.behaviour["means"], 1 if singly else len(scores))
            scores.behaviour = {"means": groups.means, "counts": groups.counts}
            if block.first:
                scores.coefficients["target"] = np.array(self._target)
        if block.first and len(surface := surface_points(self.scenario)):
            points = Points({}, {"surface": surface})
            self.portray(batches.batch(block.training[:1], points), scores)

    @cached_property
    def _target(self) -> tuple[Floats, Floats] | None:
        return inference.population_coefficients(self.method, self.scenario)

    @cached_property
    def _display_truth(self) -> Floats:
        return np.nan_to_num(self.scenario.mean(display_points(self.scenario)[0]))


def _joined(arrays: tuple[Floats, ...]) -> Floats:
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)
