"""How many predictors a fit uses, and whether they are the right ones."""

import numpy as np

from biasvar.arrays import Floats
from biasvar.fitting.batch import Batch
from biasvar.fitting.block import Block
from biasvar.fitting.prediction import Reasons
from biasvar.metrics.base import Measurement, Metric, Values


def slopes(batch: Batch) -> Floats | None:
    """(R, q, C, p), if the method has any: 0 for an unused predictor, NaN for a fit with none."""
    found = batch.whole.fit.coefficients
    if found is None:
        return None
    estimate = found.estimate if not batch.integrates else found.estimate[:, : batch.y.shape[1]]
    by_predictor = np.zeros((*estimate.shape[:3], batch.training.scenario.p))
    for t, term in enumerate(found.terms):
        if not isinstance(term, str):
            by_predictor[..., term] = np.nan_to_num(estimate[..., t])
    return np.where(np.isnan(estimate).all(axis=(1, 3), keepdims=True), np.nan, by_predictor)


def _used(batch: Batch) -> Floats | None:
    """1 for each predictor (R, C, p) that has a slope in some column, else 0."""
    found = slopes(batch)
    return None if found is None else np.sign(np.abs(found).sum(axis=1))


class Nonzeros(Measurement):
    name = "nonzeros"
    metrics = (Metric(name, "nonzero slopes", tested=False),)
    wanted = ("slopes",)

    def measure(self, block: Block, batch: Batch, reasons: Reasons) -> dict[str, Values]:
        used = _used(batch)
        return {} if used is None else {self.name: Values(used.sum(axis=-1))}


class FScore(Measurement):
    """The harmonic mean of precision and recall; 1 where neither the fit nor the truth has any."""

    name = "f_score"
    metrics = (Metric(name, "F-score of the chosen predictors", better="higher", tested=False),)
    needs = {"slopes": "the true slopes are known only where the truth is linear, as beta makes it"}  # noqa: RUF012
    wanted = ("slopes",)

    def measure(self, block: Block, batch: Batch, reasons: Reasons) -> dict[str, Values]:
        if (used := _used(batch)) is None:
            return {}
        true = np.asarray(block.scenario.beta) != 0
        both = used.sum(axis=-1) + true.sum()
        return {self.name: Values(np.where(both == 0, 1, 2 * (used @ true) / np.maximum(both, 1)))}
