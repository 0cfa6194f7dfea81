"""Effective degrees of freedom for any method: df = Σ Cov(ŷᵢ, yᵢ)/σᵢ² (Efron, 1986).

For a linear smoother it is the trace. For any other, the responses are drawn a second time at the
same x, and (ŷ − ŷ′)(y − y′)/2 is unbiased for each covariance. Both fits have the same seed, so a
method's own randomness adds little error.
"""

import numpy as np

from biasvar.fitting.batch import Batch
from biasvar.fitting.block import Block
from biasvar.fitting.prediction import Reasons, first_reasons
from biasvar.metrics.base import Measurement, Metric, Values

NEEDS_NOISE = "y must be drawn again at the same x, which a table or a generate function cannot do"


class DfCovariance(Measurement):
    name = "df_covariance"
    metrics = (Metric(name, "degrees of freedom, by covariance", tested=False, of_one_fit=False),)
    needs = {"noise": NEEDS_NOISE}  # noqa: RUF012
    refits = 1

    def measure(self, block: Block, batch: Batch, reasons: Reasons) -> dict[str, Values]:
        if batch.method.linear and batch.whole.fit.df is not None:
            return {self.name: Values(np.broadcast_to(batch.whole.fit.df, reasons.shape))}
        if batch.classes and batch.method.lacks_probabilities:
            return {}
        other = batch.again(batch.training.redrawn())
        reasons[...] = first_reasons(reasons, other.whole.fitted.reasons)
        variance = batch.training.truth.variance
        if batch.classes:  # a class that is nearly certain would have all the weight
            variance = np.broadcast_to(variance.mean(axis=-1, keepdims=True), variance.shape)
        noisy = variance > 0
        weight = np.divide(1, variance, out=np.zeros(variance.shape), where=noisy)
        weight[~noisy.any(axis=-1)] = np.nan  # with no noise at all, there is no covariance
        moved = batch.whole.fitted.values - other.whole.fitted.values
        pull = (batch.y - other.y) * weight[:, None] / 2
        return {self.name: Values(np.einsum("rqcn,rqn->rc", moved, pull))}
