"""What is scored alike on simulated and on own data: the training rows, and held-out rows."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Generic, TypeVar

import numpy as np

from biasvar.arrays import Bools, Floats, Ints
from biasvar.methods import Fit, Splits
from biasvar.methods.base import take_responses
from biasvar.metrics.losses import POINTWISE, metric_name
from biasvar.stages.fit.batches import Batch, Batcher, Reasons
from biasvar.stages.fit.block import Block, Points
from biasvar.stages.fit.scores import Measured, Scores
from biasvar.study.resolved import Case, Model

AnyBlock = TypeVar("AnyBlock", bound=Block)


class Scorer(ABC, Generic[AnyBlock]):
    """Scores one model on one scenario, a block at a time."""

    def __init__(self, case: Case, model: Model, losses: Sequence[str]) -> None:
        self.scenario, self.method, self.losses = case.scenario, model.method, losses
        self.batches = Batcher(model.method, case.shape)

    @abstractmethod
    def __call__(self, block: AnyBlock) -> Measured:
        """Fit and score every replicate of the block."""

    def start(self, batch: Batch, fit: Fit) -> Measured:
        """Begin a batch's results with what failed in the fit on all rows."""
        reasons = batch.failures(fit.fitted, fit.predicted[..., : batch.block.points.needed])
        measured = Measured(reasons, ~reasons.astype(bool))
        if fit.coefficients is not None and batch.block.first:
            # A term that is a number is a column of x.
            measured.scores["first/terms"] = np.array([list(map(str, fit.coefficients.terms))])
        if fit.df is not None:
            measured.scores["fit/df"] = np.where(measured.valid, fit.df, np.nan)
        return measured

    def row_losses(
        self, batch: Batch, path: Floats, y: Floats, valid: Bools, where: Floats | Splits | None
    ) -> dict[str, Floats]:
        """Each loss (R, C, m) of a path against y, at places as `Batch.decide` takes them."""
        losses = {}
        for loss in self.losses:
            action = batch.decide(path, where) if loss == "zero_one" else path
            losses[loss] = POINTWISE[loss](action, y)
            losses[loss][~valid] = np.nan
        return losses

    def record(self, measured: Measured, metric: str, losses: Floats, rows: Ints | None) -> Floats:
        """Keep the mean of the losses (R, C, T) of some rows; None stands for all, in order."""
        measured.scores[f"realised/{metric}"] = mean = losses.mean(axis=-1)
        return mean

    def train(self, batch: Batch, fit: Fit, measured: Measured) -> None:
        """Score the training rows, and GCV, which only rescales them."""
        _, q, n = batch.y.shape
        losses = self.row_losses(batch, fit.fitted[:, :q], batch.y, measured.valid, None)
        for loss, values in losses.items():
            self.record(measured, metric_name("train", loss), values, None)
        if batch.block.gcv and "squared" in losses and fit.df is not None:
            free = 1 - fit.df[..., None] / n
            inflated = losses["squared"] / np.where(free > 1e-8, free, np.nan) ** 2
            self.record(measured, "gcv_mse", inflated, None)

    def validate(self, batch: Batch, scheme: str, measured: Measured) -> Floats:
        """Score one scheme's held-out rows, and give their path.

        A failure in a split costs only this scheme's score.
        """
        splits = batch.splits(scheme)
        path = batch.held_out(splits)
        reasons = batch.failures(path, during=scheme)
        measured.fail(reasons)
        valid = measured.valid & ~reasons.astype(bool)
        y = take_responses(batch.y, splits.rows)
        for loss, values in self.row_losses(batch, path, y, valid, splits).items():
            metric = metric_name(scheme, loss)
            values -= self.record(measured, metric, values, splits.rows)[..., None]
            variance = np.vecdot(values, values) / max(values.shape[-1] - 1, 1)
            measured.scores[f"spread/{metric}"] = np.sqrt(variance / splits.n)
        return path

    def portrait(self, batch: Batch, points: Points) -> tuple[Scores, Reasons]:
        """One replicate's path, and its classes, at points that no other replicate needs."""
        path = batch.fit(batch.y, points).predicted
        reasons = batch.failures(path[..., : points.needed], during="predictions")
        paths = {"path": path}
        if self.method.classes:
            paths["decision"] = batch.decide(path, points.joined)
        scores = {
            f"first/{name}/{kind}": points.part(name, values)
            for name in points.sets
            for kind, values in paths.items()
        }
        return scores, reasons
