"""What only own data needs: errors on a test file, predictions and nested errors."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from biasvar.arrays import Ints
from biasvar.fitting.batch import Batch, Batcher
from biasvar.fitting.block import Block, Points
from biasvar.fitting.prediction import during, first_reasons
from biasvar.methods import Method, Shape
from biasvar.methods.base import take_responses
from biasvar.metrics.losses import AUC, Loss
from biasvar.metrics.roc import roc_curves
from biasvar.metrics.rows import row_totals
from biasvar.scenarios import OwnData
from biasvar.scenarios.points import surface_points
from biasvar.stages.fit.parts import OnAllRows, Part, keep_path, portrait
from biasvar.stages.scores import Scores, join
from biasvar.study.resolved import Model
from biasvar.validation import splits as cut
from biasvar.validation.base import Estimate
from biasvar.validation.cross_validation import split_losses
from biasvar.validation.nested import nested, nested_fits, outer_estimator
from biasvar.validation.selection import Tune, probed_variance

NESTED = "nested"  # the source of a nested error
NESTED_ROWS = 5000  # reshuffles are nested until so many rows have been held out


@dataclass(eq=False)
class OwnDataFit(OnAllRows):
    scenario: OwnData
    model: Model

    @property
    def content(self) -> object:
        return [super().content, self.model.flexibility.known]  # if not, `finish` measures it

    def measure(self, block: Block, batch: Batch) -> Scores:
        scores, whole = super().measure(block, batch), batch.whole
        first = batch.training.replicates.start == 0
        if block.test:
            y = block.test.target(batch.classes)[None]
            for loss in self.losses_of(batch):
                losses, metric = loss.rows(whole.predicted, y), loss.metric("test")
                mean = np.where(whole.predicted.valid, losses.mean(axis=-1), np.nan)
                scores.realised[metric] = mean
                scores.rows[metric] = row_totals(losses, ~np.isnan(mean), None, None)
                if loss == AUC and first:
                    scores.roc["test"] = roc_curves(whole.predicted.values[:1], y)
        if scores.coefficients and (found := whole.fit.coefficients):
            scores.coefficients |= {"estimate": found.estimate[:1], "se": found.se[:1]}
        if first:
            keep_path(scores, "train", whole.fitted, bool(batch.classes))
            if block.test:
                keep_path(scores, "test", whole.predicted, bool(batch.classes))
        return scores

    def finish(self, block: Block, batches: Batcher, scores: Scores) -> None:
        """Predict the other rows, in each replicate that is some position's first success."""
        if not block.first:
            return
        if not self.model.flexibility.known:
            variance = probed_variance(self.model.method, self.scenario)
            scores.paths["variance"] = variance[None]
        successes = sorted(set((~scores.reasons.astype(bool)).argmax(axis=0).tolist()))
        sets = {name: rows.x for name, rows in self.scenario.sets.items()}
        if successes == [0]:
            sets = {name: x for name, x in sets.items() if name not in scores.paths}
        points = Points(sets, {"surface": surface_points(self.scenario)})
        if not len(points.joined):
            return
        reasons, portraits = np.full(scores.reasons.shape, None), []
        for r in successes:
            portraits.append(portrait(batches.batch(block.training[r : r + 1], points)))
            reasons[r] = during("predictions", portraits[-1].reasons)
        scores.reasons = first_reasons(scores.reasons, reasons)
        joined = join(portraits)
        scores.paths |= joined.paths
        scores.decisions |= joined.decisions


@dataclass(eq=False)
class Nested(Part):
    """The tuned model's error, on rows that had no part in tuning it."""

    model: Model
    tune: Tune

    @property
    def content(self) -> object:
        return [super().content, repr(self.tune), repr(self.model.flexibility)]

    @property
    def varies(self) -> bool:
        return outer_estimator(self.tune).varies(self.scenario)

    def seconds(self, method: Method, shape: Shape) -> float:
        """Averaged over ten reshuffles, of which a large table nests only the first."""
        fits = replace(shape, splits=nested_fits(self.tune, self.scenario), leave_one_out=False)
        return method.seconds(fits) * min(self._reshuffles / 10, 1)

    @property
    def _reshuffles(self) -> int:
        return -(-NESTED_ROWS // self.scenario.n)

    @cached_property
    def _has_outer_splits(self) -> bool:
        return outer_estimator(self.tune).unsuited(self.scenario) is None

    @cached_property
    def _order(self) -> Ints:
        return self.model.flexibility.probed_order(self.model.method, self.scenario)

    def measure(self, block: Block, batch: Batch) -> Scores:
        losses = self.losses_of(batch)
        parts = [Scores(np.full((1, 1), None))]
        if self.tune.loss in losses and self._has_outer_splits:
            parts = list(self._first_nested(batch, losses))
        scores = join(parts)
        # The plain score of each position says why a fit failed.
        scores.reasons = np.full((len(scores), len(batch.method.values)), None)
        return scores

    def _first_nested(self, batch: Batch, losses: list[Loss]) -> Iterator[Scores]:
        """The scores of those of its reshuffles that are nested, then blanks for the rest."""
        replicates = batch.training.replicates
        count = sum(r < self._reshuffles for r in replicates)
        if count and not outer_estimator(self.tune).can_split(batch.training):
            count = 0
        if count == len(replicates):
            yield self._nest(batch, losses).repeated(count)
            return
        if count:
            yield self._nest(Batch(batch.method, batch.training[:count]), losses).repeated(count)
        yield self._blank(losses).repeated(len(replicates) - count)

    def _nest(self, batch: Batch, losses: list[Loss]) -> Scores:
        prediction = nested(batch, self.tune, self._order)
        splits = outer_estimator(self.tune).split(batch.training)
        scores, rows = Scores(prediction.reasons), cut.held_rows(splits)
        y = take_responses(batch.y, rows)
        for loss in losses:
            values = split_losses(loss, prediction, y, cut.held_counts(splits))
            estimate = Estimate(NESTED, loss, values, scores.reasons, 1, rows, prediction)
            self.record(scores, estimate)
            self.keep_held_out(scores, batch, estimate)
        return scores

    def _blank(self, losses: list[Loss]) -> Scores:
        """For a reshuffle that is not nested."""
        scores = Scores(np.full((1, 1), None))
        for loss in losses:
            self.record(scores, Estimate.absent(NESTED, loss, (1, 1)))
        return scores
