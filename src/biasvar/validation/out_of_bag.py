"""Out-of-bag error: each row is scored by those members of an ensemble that never drew it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from biasvar.fitting.batch import Batch
from biasvar.methods import Method
from biasvar.metrics.losses import Loss
from biasvar.validation.base import ErrorEstimator, Estimate, filled


@dataclass(frozen=True)
class OutOfBag(ErrorEstimator):
    """For forests, at the cost of no further fit."""

    key = "oob"
    wanted = ("out_of_bag",)

    @property
    def selectors(self) -> dict[str, str]:
        return {"oob": "out-of-bag"}

    def estimates(self, batch: Batch, losses: Sequence[Loss]) -> Iterator[Estimate]:
        """A row that every member drew has no prediction, and is left out."""
        if not batch.method.bags:
            return
        path, reasons = batch.whole.fit.out_of_bag, batch.whole.fitted.reasons
        assert path is not None
        scored = ~np.isnan(path[:, 0])
        prediction = batch.prediction(np.nan_to_num(path), reasons, None)
        for loss in losses:
            values = filled(loss.among(prediction, batch.y, scored))
            yield Estimate(self.name, loss, values, reasons, batch.training.n)

    def lacks(self, method: Method) -> str | None:
        return None if method.bags else "out-of-bag rows, as a forest has"
