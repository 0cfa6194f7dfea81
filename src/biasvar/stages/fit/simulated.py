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
from biasvar.metrics.base import Values, means_by_set, products_by_set, squares_by_set
from biasvar.metrics.losses import AUC, SQUARED, ZERO_ONE
from biasvar.metrics.monte_carlo import Groups
from biasvar.metrics.noise import noise_by_set, response_variance_by_set
from biasvar.metrics.pointwise import pointwise_sums
from biasvar.metrics.roc import roc_curves
from biasvar.scenarios import Simulated
from biasvar.scenarios.points import display_points, surface_points
from biasvar.scenarios.sample import SHOWN, response_columns
from biasvar.stages.fit.parts import OnAllRows, has_values, keep_values, portrait
from biasvar.stages.scores import Scores

SINGLY = 100  # replicates whose coefficients are not grouped by block, lest groups be too few

BySet = dict[str, Floats]  # (R, C, S), by metric


class Errors(NamedTuple):
    """The d and v of `metrics.decomposition`, which are kept until the block is complete."""

    test: Floats  # (R, q, C, m)
    test_squares: Floats  # (R, C, S)
    test_variance: Floats  # (R, C, S)
    display: Floats
    display_variance: Floats  # (R, C, m)


@dataclass(eq=False)
class SimulatedFit(OnAllRows):
    scenario: Simulated
    method: Method
    _errors: list[Errors] = field(default_factory=list)

    def measure(self, block: Block, batch: Batch) -> Scores:
        scores, whole = super().measure(block, batch), batch.whole
        realised, expected = self._squared_errors(block, batch, scores)
        if not has_values(self.method):
            realised, expected = {}, {}
        self._other_losses(block, batch, scores, realised, expected)
        shape = *whole.fitted.valid.shape, len(block.sets)
        keep_values(block, _values(block, realised, shape), scores.realised, scores.realised_by_set)
        keep_values(block, _values(block, expected, shape), scores.expected, scores.expected_by_set)
        q, valid = batch.y.shape[1], whole.fitted.valid
        if batch.training.replicates.start < SHOWN:
            shown = whole.fit.predicted[:, :q, :, block.points.slices["display"]]
            scores.paths["display"] = np.where(valid[:, None, :, None], shown, np.nan)
        if whole.fit.coefficients is not None and self._target is not None:
            found = inference.behaviour(whole.fit.coefficients, self._target[0], q)
            scores.behaviour["means"] = np.where(valid[:, None, None, :, None], found, np.nan)
        return scores

    def _squared_errors(self, block: Block, batch: Batch, scores: Scores) -> tuple[BySet, BySet]:
        """Those of the responses really drawn, and those with the noise integrated out.

        With no truth, errors are taken against the test rows' responses. Their variance is still
        that of the predictions, but their mean is no bias.
        """
        assert block.test
        fit, q, sets = batch.whole.fit, batch.y.shape[1], block.sets
        test, display = block.points.slices["test"], block.points.slices["display"]
        mean_fit, target = fit.predicted[:, :q], block.test.target(batch.classes)[:, None]
        error = mean_fit[..., test] - target
        squares = squares_by_set(error, sets)
        realised, expected = {"test_mse": squares}, {}
        if block.test.truth:
            fresh = response_columns(block.test_y(batch.training.replicates), batch.classes)
            drawn = fresh[:, :, None] - target  # (e − ε)² = e² − 2eε + ε² saves a pass over e
            crossed = squares_by_set(drawn, sets) - 2 * products_by_set(error, drawn, sets)
            expected["noise"] = noise_by_set(block)
            realised = {"test_mse": squares + expected["noise"], "excess_mse": squares}
            realised["test_mse_observed"] = np.maximum(squares + crossed, 0)
        expected["response_variance"] = response_variance_by_set(block)
        R, _, C, m = fit.predicted.shape
        variance, test_variance = np.broadcast_to(0.0, (R, C, m)), np.zeros_like(squares)
        if batch.integrates:  # the last q columns of the path are the smoothed truth
            assert fit.predicted_variance is not None
            variance = np.broadcast_to(fit.predicted_variance, (R, C, m))
            mean_fit = fit.predicted[:, q:]
            np.subtract(mean_fit[..., test], target, out=error)
            squares = squares_by_set(error, sets)
            test_variance += means_by_set(fit.predicted_variance[..., test], sets)
            expected["excess_mse"] = squares + test_variance
            expected["test_mse"] = expected["excess_mse"] + expected["noise"]
            if SQUARED in self.losses:
                training = decomposition.expected_training_mse(fit, batch.training.truth)
                scores.expected["train_mse"] = training
        shown = mean_fit[..., display] - self._display_truth[:, None]
        self._errors.append(Errors(error, squares, test_variance, shown, variance[..., display]))
        return realised, expected

    def _other_losses(
        self, block: Block, batch: Batch, scores: Scores, realised: BySet, expected: BySet
    ) -> None:
        """Each is its mean over the response where the law of that is known."""
        assert block.test
        truth, runs, predicted = block.test.truth, block.points.slices, batch.whole.predicted
        tested, y = predicted[runs["test"]], block.test.target(batch.classes)[None]
        for loss in self.losses_of(batch):
            if loss == SQUARED:
                continue
            if truth and (batch.classes or truth.noise):
                losses = loss.expected(tested, truth)
            else:
                observed = response_columns(np.asarray(block.test.y), batch.classes)
                losses = loss.rows(tested, observed[None])
            realised[loss.metric("test")] = means_by_set(losses, block.sets)
            if loss == AUC and batch.training.replicates.start < SHOWN:
                scores.roc["test"] = roc_curves(tested.values, y)
        if ZERO_ONE in self.losses and truth:
            expected["bayes_error"] = means_by_set(votes.bayes_loss(truth.mean), block.sets)
            if not self.scenario.conditional:
                decision = predicted[runs.get("votes", runs["test"])].decision
                scores.votes = votes.cast(
                    decision, predicted.valid, batch.training.replicates.start
                )

    def finish(self, block: Block, batches: Batcher, scores: Scores) -> None:
        errors, self._errors = Errors(*map(_joined, zip(*self._errors, strict=True))), []
        valid, conditional = ~scores.reasons.astype(bool), self.scenario.conditional
        self._decompose(block, errors, scores)
        shown = valid & usable(errors.display)
        scores.pointwise = pointwise_sums(
            errors.display, errors.display_variance, shown, conditional
        )
        if scores.behaviour:
            singly = block.replicates.start < SINGLY and not conditional
            groups = Groups.of(scores.behaviour["means"], None if singly else np.array([0]))
            scores.behaviour = {"means": groups.means, "counts": groups.counts.astype(np.int8)}
            if block.first:
                scores.coefficients["target"] = np.array(self._target)
        if block.first and len(surface := surface_points(self.scenario)):
            drawn = portrait(batches.batch(block.training[:1], Points({}, {"surface": surface})))
            scores.paths |= drawn.paths
            scores.decisions |= drawn.decisions

    def _decompose(self, block: Block, errors: Errors, scores: Scores) -> None:
        valid, centred = ~scores.reasons.astype(bool), errors.test
        centred -= decomposition.block_mean(centred, valid)
        spread = squares_by_set(centred, block.sets)
        variance = decomposition.variance_shares(spread, valid)
        bias2 = errors.test_squares - variance
        parts = _values(
            block, {"bias2": bias2, "variance": variance + errors.test_variance}, bias2.shape
        )
        scores.traits["variance"] = parts["variance"].whole  # it orders the path by flexibility
        if "truth" not in self.scenario.gives:
            del parts["bias2"]
        if has_values(self.method):
            keep_values(block, parts, scores.expected, scores.expected_by_set)

    @cached_property
    def _target(self) -> tuple[Floats, Floats] | None:
        return inference.population_coefficients(self.method, self.scenario)

    @cached_property
    def _display_truth(self) -> Floats:
        return np.nan_to_num(self.scenario.mean(display_points(self.scenario)[0]))


def _values(block: Block, by_set: BySet, shape: tuple[int, ...]) -> dict[str, Values]:
    return {
        name: Values.of_sets(np.broadcast_to(values, shape), block.sets)
        for name, values in by_set.items()
    }


def _joined(arrays: tuple[Floats, ...]) -> Floats:
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)
