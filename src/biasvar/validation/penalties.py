"""Estimators that hold nothing out, but raise the training error by the degrees of freedom."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from biasvar.fitting.batch import Batch
from biasvar.metrics.losses import SQUARED, Loss
from biasvar.validation.base import ErrorEstimator, Estimate


@dataclass(frozen=True)
class Gcv(ErrorEstimator):
    """Training MSE over (1 − df/n)², where df is defined."""

    key = "gcv"
    rules = ("min",)
    only_loss = "squared"

    @property
    def selectors(self) -> dict[str, str]:
        return {"gcv": "GCV"}

    def estimates(self, batch: Batch, losses: Sequence[Loss]) -> Iterator[Estimate]:
        df, fitted = batch.whole.fit.df, batch.whole.fitted
        if df is not None:
            free = 1 - df[..., None] / batch.training.n
            inflated = SQUARED.rows(fitted, batch.y) / np.where(free > 1e-8, free, np.nan) ** 2
            yield Estimate("gcv", SQUARED, inflated, fitted)
