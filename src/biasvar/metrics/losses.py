"""Losses. Each is a class here, and a line in `LOSSES`."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from biasvar.arrays import Bools, Floats
from biasvar.fitting.prediction import Prediction
from biasvar.metrics.roc import auc_by_row
from biasvar.scenarios.responses import Truth
from biasvar.scenarios.sample import class_probabilities

LEAST = np.finfo(float).eps  # the least probability that log loss believes, as in scikit-learn


@dataclass(frozen=True)
class Loss(ABC):
    name: ClassVar[str]  # in a study file
    words: ClassVar[str]  # as in "under 0-1 loss"
    suffix: ClassVar[str]  # of its metrics
    measure: ClassVar[str]  # what its mean is called
    better = "lower"
    for_numbers = for_classes = False
    on_decisions = False  # whether it scores the predicted classes, rather than the values
    bounded = False  # whether no fit can make it large
    by_row = True  # whether a row's loss is its own affair, and owes nothing to other rows

    def metric(self, source: str | None) -> str:
        """Its metric on `train`, on `test`, or under a selector."""
        return f"{source}_{self.suffix}"

    @property
    def sign(self) -> int:
        """Times this, less is better."""
        return 1 if self.better == "lower" else -1

    @abstractmethod
    def rows(self, prediction: Prediction, y: Floats) -> Floats:
        """The loss at each row, (R, C, m), against responses y (R or 1, q, m)."""

    def among(self, prediction: Prediction, y: Floats, scored: Bools) -> Floats:
        """The same, for only the rows that are `scored` (R, C or 1, m); NaN at the others."""
        return np.where(scored, self.rows(prediction, y), np.nan)

    def expected(self, prediction: Prediction, truth: Truth) -> Floats:
        """Its mean over the response at each row. This default suits a loss that is linear in y."""
        return self.rows(prediction, truth.mean[None])

    def uninformed(self, prediction: Prediction, y: Floats) -> Floats:
        """Its mean (R, C) over every pairing of a prediction with a response."""
        mean = np.broadcast_to(y.mean(axis=-1, keepdims=True), y.shape)
        return self.rows(prediction, mean).mean(axis=-1)


class Squared(Loss):
    name, words, suffix, measure = "squared", "squared", "mse", "MSE"
    for_numbers = for_classes = True

    def rows(self, prediction: Prediction, y: Floats) -> Floats:
        error = prediction.values - y[:, :, None]
        error *= error
        return error[:, 0] if error.shape[1] == 1 else error.sum(axis=1)

    def expected(self, prediction: Prediction, truth: Truth) -> Floats:
        return super().expected(prediction, truth) + truth.variance

    def uninformed(self, prediction: Prediction, y: Floats) -> Floats:
        return super().uninformed(prediction, y) + y.var(axis=-1).sum(axis=1, keepdims=True)


class Absolute(Loss):
    name, words, suffix, measure = "absolute", "absolute", "mae", "MAE"
    for_numbers = True

    def rows(self, prediction: Prediction, y: Floats) -> Floats:
        return np.abs(prediction.values[:, 0] - y)

    def expected(self, prediction: Prediction, truth: Truth) -> Floats:
        assert truth.noise
        error, sd = prediction.values[:, 0] - truth.mean, truth.sd
        noisy = sd * truth.noise.distance(error / np.where(sd > 0, sd, 1))
        return noisy if sd.all() else np.where(sd > 0, noisy, np.abs(error))

    def uninformed(self, prediction: Prediction, y: Floats) -> Floats:
        """The distances between two sets are those within their union, less those within each."""
        fitted, y = np.broadcast_arrays(prediction.values[:, 0], y)
        between = _distances(np.concatenate([fitted, y], -1)) - _distances(fitted) - _distances(y)
        return between / y.shape[-1] ** 2


def _distances(values: Floats) -> Floats:
    """The sum of the distances between all pairs along the last axis."""
    m = values.shape[-1]
    return np.sort(values, axis=-1) @ (2 * np.arange(m) - m + 1.0)


class ZeroOne(Loss):
    name, words, suffix, measure = "zero_one", "0-1", "error", "error rate"
    for_classes = on_decisions = bounded = True

    def rows(self, prediction: Prediction, y: Floats) -> Floats:
        return zero_one(prediction.decision, y)


class Log(Loss):
    """A regression on indicators can give what is no probability, and is cut back to one."""

    name, words, suffix, measure = "log", "log", "log_loss", "log loss"
    for_classes = True

    def rows(self, prediction: Prediction, y: Floats) -> Floats:
        pi = class_probabilities(prediction.values, axis=1).clip(0, 1)
        pi /= pi.sum(axis=1, keepdims=True)
        surprise = -np.log(pi.clip(LEAST, 1 - LEAST))
        return np.einsum("rkcm,rkm->rcm", surprise, class_probabilities(y, axis=1))


class Auc(Loss):
    """The area under the ROC curve; beyond two classes, the mean of each against the rest."""

    name, words, suffix, measure = "auc", "AUC", "auc", "AUC"
    better = "higher"
    for_classes = bounded = True
    by_row = False

    def rows(self, prediction: Prediction, y: Floats) -> Floats:
        return auc_by_row(prediction.values, y[:, :, None], 1 - y[:, :, None])

    def among(self, prediction: Prediction, y: Floats, scored: Bools) -> Floats:
        y, weight = y[:, :, None], scored[:, None]
        return np.where(scored, auc_by_row(prediction.values, weight * y, weight * (1 - y)), np.nan)

    def uninformed(self, prediction: Prediction, y: Floats) -> Floats:
        return np.full(prediction.reasons.shape, 0.5)


SQUARED, ABSOLUTE, ZERO_ONE, AUC = Squared(), Absolute(), ZeroOne(), Auc()
LOSSES: dict[str, Loss] = {loss.name: loss for loss in (SQUARED, ABSOLUTE, ZERO_ONE, Log(), AUC)}


def zero_one(decision: Floats, y: Floats) -> Floats:
    if y.shape[1] == 1:
        losses = decision[:, 0] * (1 - 2 * y)
        losses += y
        return losses
    return 1 - np.einsum("rqcm,rqm->rcm", decision, y)


def mean_square(error: Floats) -> Floats:
    """Summed over columns and averaged over points: (R, q, C, m) gives (R, C)."""
    return np.vecdot(error, error).sum(axis=1) / error.shape[-1]
