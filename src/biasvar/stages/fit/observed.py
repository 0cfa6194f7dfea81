"""Scoring fits on the user's own table, where every row's loss is kept for errors over rows."""

from dataclasses import replace

import numpy as np

from biasvar.arrays import Bools, Floats, Ints
from biasvar.methods.base import take_responses
from biasvar.metrics.decisions import confusion_counts
from biasvar.metrics.losses import metric_name
from biasvar.scenarios import Dataset
from biasvar.scenarios.points import surface_points
from biasvar.scenarios.sample import response_columns
from biasvar.stages.fit.batches import Batch, usable
from biasvar.stages.fit.block import ObservedBlock, Points
from biasvar.stages.fit.scorer import Scorer
from biasvar.stages.fit.scores import Measured, join
from biasvar.validation.schemes import LeaveOneOut


class DatasetScorer(Scorer[ObservedBlock]):
    scenario: Dataset

    def __call__(self, block: ObservedBlock) -> Measured:
        parts, same = [], None
        for batch in self.batches(block):
            if same is None or self.method.stochastic:
                same = self._unshuffled(batch)
            measured = replace(same, scores=dict(same.scores), sums=dict(same.sums))
            for scheme in block.splits:
                if scheme != LeaveOneOut.name:
                    self.validate(batch, scheme, measured)
            parts.append((len(batch), measured))
        measured = join(parts)
        if block.first:
            self._predict(block, measured)
        return measured

    def _unshuffled(self, batch: Batch) -> Measured:
        """All that a reshuffle of the folds leaves as it is."""
        points = batch.block.points
        fit = batch.fit(batch.y, points)
        measured = self.start(batch, fit)
        self.train(batch, fit, measured)
        if self.scenario.test is not None:
            y = response_columns(np.asarray(self.scenario.test.y)[None], self.scenario.classes)
            losses = self.row_losses(batch, fit.predicted, y, measured.valid, points.joined)
            for loss, values in losses.items():
                self.record(measured, metric_name("test", loss), values, None)
        if fit.coefficients is not None and batch.block.first:
            measured.scores["first/estimate"] = fit.coefficients.estimate
            measured.scores["first/se"] = fit.coefficients.se
        if LeaveOneOut.name in batch.block.splits:
            self.validate(batch, LeaveOneOut.name, measured)
        return measured

    def _predict(self, block: ObservedBlock, measured: Measured) -> None:
        """Predict every set of rows, in each replicate that is some complexity's first success."""
        sets = {name: rows.x for name, rows in self.scenario.sets.items()}
        points = Points(sets, {"surface": surface_points(self.scenario)})
        reasons, portraits = np.full(measured.reasons.shape, None), []
        for r in first_successes(measured.valid):
            portrait, reasons[r] = self.portrait(self.batches.batch(block, slice(r, r + 1)), points)
            portraits.append(portrait)
        measured.fail(reasons)
        for name in portraits[0]:
            measured.scores[name] = np.concatenate([portrait[name] for portrait in portraits])

    def validate(self, batch: Batch, scheme: str, measured: Measured) -> Floats:
        """Also count what the held-out rows of a first reshuffle were taken for."""
        path = super().validate(batch, scheme, measured)
        if self.method.classes and batch.block.first:
            splits = batch.splits(scheme)
            observed, counts = take_responses(batch.y, splits.rows), []
            for r in first_successes(usable(path)):
                decision = batch.decide(path[[r]], replace(splits, rows=splits.rows[[r]]))
                counts.append(confusion_counts(observed[r], decision[0]))
            measured.scores[f"first/confusion/{scheme}"] = np.array(counts)
        return path

    def record(self, measured: Measured, metric: str, losses: Floats, rows: Ints | None) -> Floats:
        """Also keep each row's total loss, and how often it was scored."""
        mean = super().record(measured, metric, losses, rows)
        R, C, T = losses.shape
        n = T if rows is None else self.scenario.n
        rows = np.broadcast_to(np.arange(T), (R, T)) if rows is None else rows
        measured.sums[f"rows/{metric}"] = totals = np.empty((2, C, n))
        for c in range(C):
            valid = ~np.isnan(mean[:, c])
            totals[0, c] = np.bincount(rows[valid].ravel(), losses[valid, c].ravel(), n)
            totals[1, c] = np.bincount(rows[valid].ravel(), None, n)
        return mean


def first_successes(valid: Bools) -> list[int]:
    """The replicates in which some complexity is first valid (R, C): nearly always just 0."""
    return sorted(set(valid.argmax(axis=0).tolist()))
