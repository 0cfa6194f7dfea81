"""Scoring fits on the user's own table, where every row's loss is kept for errors over rows."""

from dataclasses import replace

import numpy as np

from biasvar.arrays import Floats, Ints
from biasvar.methods.base import take_responses
from biasvar.metrics.decisions import confusion_counts
from biasvar.metrics.losses import metric_name
from biasvar.metrics.pooling import Sums
from biasvar.scenarios import Dataset
from biasvar.scenarios.points import surface_points
from biasvar.scenarios.sample import response_columns
from biasvar.stages.fit.batches import Batch
from biasvar.stages.fit.block import ObservedBlock
from biasvar.stages.fit.scorer import Measured, Scorer, join
from biasvar.stages.fit.scores import BlockScores, Scores


class DatasetScorer(Scorer[ObservedBlock]):
    scenario: Dataset

    def __call__(self, block: ObservedBlock) -> BlockScores:
        self._sums: Sums = {}
        self._first: Scores = {}
        parts, same = [], None
        for batch in self.batches(block):
            if same is None or self.method.stochastic:
                same = self._unshuffled(batch)
            measured = replace(same, scores=dict(same.scores))
            for scheme in block.splits:
                if scheme != "loo":
                    self._validate(batch, scheme, measured)
            parts.append((len(batch), measured))
        measured = join(parts)
        if block.sample.replicates.start == 0:
            sets = {name: rows.x for name, rows in self.scenario.sets.items()}
            sets["surface"] = surface_points(self.scenario)
            measured.scores |= self._first | self.portrait(block, sets)
        return BlockScores(measured.reasons, measured.scores, self._sums)

    def _unshuffled(self, batch: Batch) -> Measured:
        """All that a reshuffle of the folds leaves as it is."""
        points = batch.block.points.joined
        fit = batch.fit(batch.y, points)
        measured = self.start(batch, fit)
        self.train(batch, fit, measured)
        if self.scenario.test is not None:
            y = response_columns(np.asarray(self.scenario.test.y)[None], self.scenario.classes)
            losses = self.row_losses(batch, fit.predicted, y, measured.valid, points)
            for loss, values in losses.items():
                self.record(measured, metric_name("test", loss), values, None)
        if fit.coefficients is not None:
            both = np.stack([fit.coefficients.estimate[0], fit.coefficients.se[0]])
            self._first.setdefault("first/coefficients", both)
            self._first.setdefault("first/terms", self.terms)
        if "loo" in batch.block.splits:
            self._validate(batch, "loo", measured)
        return measured

    def _validate(self, batch: Batch, scheme: str, measured: Measured) -> None:
        path = self.validate(batch, scheme, measured)
        if self.method.classes and batch.replicates.start == 0:
            splits = batch.splits(scheme)
            observed = take_responses(batch.y[:1], splits.rows[:1])[0]
            counts = confusion_counts(observed, batch.decide(path[:1], splits)[0])
            self._first[f"first/confusion/{scheme}"] = counts

    def record(self, measured: Measured, metric: str, losses: Floats, rows: Ints | None) -> Floats:
        mean = super().record(measured, metric, losses, rows)
        R, C, T = losses.shape
        n = T if rows is None else self.scenario.n
        rows = np.broadcast_to(np.arange(T), (R, T)) if rows is None else rows
        totals = self._sums.setdefault(f"rows/{metric}", np.zeros((2, C, n)))  # loss, and count
        for c in range(C):
            valid = ~np.isnan(mean[:, c])
            totals[0, c] += np.bincount(rows[valid].ravel(), losses[valid, c].ravel(), n)
            totals[1, c] += np.bincount(rows[valid].ravel(), None, n)
        return mean
