"""Losses. Each is a class here, and a line in `LOSSES`."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from biasvar.arrays import Floats
from biasvar.fitting.prediction import Prediction
from biasvar.scenarios.responses import Truth


@dataclass(frozen=True)
class Loss(ABC):
    name: ClassVar[str]  # in a study file
    words: ClassVar[str]  # as in "under 0-1 loss"
    suffix: ClassVar[str]  # of its metrics
    measure: ClassVar[str]  # what its mean is called
    better = "lower"
    for_numbers = for_classes = False
    on_decisions = False  # whether it scores the predicted classes, rather than the values

    def metric(self, source: str | None) -> str:
        """Its metric on `train`, on `test`, or under a selector."""
        return f"{source}_{self.suffix}"

    @abstractmethod
    def rows(self, prediction: Prediction, y: Floats) -> Floats:
        """The loss at each row, (R, C, m), against responses y (R or 1, q, m)."""

    def expected(self, prediction: Prediction, truth: Truth) -> Floats:
        """Its mean over the response at each row. This default suits a loss that is linear in y."""
        return self.rows(prediction, truth.mean[None])


class Squared(Loss):
    name, words, suffix, measure = "squared", "squared", "mse", "MSE"
    for_numbers = for_classes = True

    def rows(self, prediction: Prediction, y: Floats) -> Floats:
        error = prediction.values - y[:, :, None]
        error *= error
        return error[:, 0] if error.shape[1] == 1 else error.sum(axis=1)

    def expected(self, prediction: Prediction, truth: Truth) -> Floats:
        return super().expected(prediction, truth) + truth.variance


class Absolute(Loss):
    name, words, suffix, measure = "absolute", "absolute", "mae", "MAE"
    for_numbers = True

    def rows(self, prediction: Prediction, y: Floats) -> Floats:
        return np.abs(prediction.values[:, 0] - y)

    def expected(self, prediction: Prediction, truth: Truth) -> Floats:
        assert truth.noise
        error, sd = prediction.values[:, 0] - truth.mean, np.sqrt(truth.variance)
        noisy = sd * truth.noise.distance(error / np.where(sd > 0, sd, 1))
        return noisy if sd.all() else np.where(sd > 0, noisy, np.abs(error))


class ZeroOne(Loss):
    name, words, suffix, measure = "zero_one", "0-1", "error", "error rate"
    for_classes = on_decisions = True

    def rows(self, prediction: Prediction, y: Floats) -> Floats:
        return zero_one(prediction.decision, y)


SQUARED, ZERO_ONE = Squared(), ZeroOne()
LOSSES: dict[str, Loss] = {loss.name: loss for loss in (SQUARED, Absolute(), ZERO_ONE)}


def zero_one(decision: Floats, y: Floats) -> Floats:
    if y.shape[1] == 1:
        return y + decision[:, 0] * (1 - 2 * y)
    return 1 - np.einsum("rqcm,rqm->rcm", decision, y)


def mean_square(error: Floats) -> Floats:
    """Summed over columns and averaged over points: (R, q, C, m) gives (R, C)."""
    return np.vecdot(error, error).sum(axis=1) / error.shape[-1]
