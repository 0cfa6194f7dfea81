"""What an error estimator is: a way to score a batch without the truth."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from biasvar.arrays import Floats, Ints
from biasvar.fitting.batch import Batch
from biasvar.fitting.prediction import Prediction
from biasvar.metrics.losses import Loss
from biasvar.scenarios import Scenario


@dataclass(frozen=True)
class Estimate:
    """One selector's score under one loss, as the mean of some rows' losses."""

    selector: str
    loss: Loss
    losses: Floats  # (R, C, T)
    prediction: Prediction  # of those rows; where it failed, there is no score
    rows: Ints | None = None  # (R, T): which training rows they are; None for all, in order

    def score(self, n: int) -> tuple[Floats, Floats]:
        """The mean (R, C), and its usual standard error: the losses' spread over √n."""
        mean = np.where(self.prediction.valid, self.losses.mean(axis=-1), np.nan)
        centred = self.losses - mean[..., None]
        variance = np.vecdot(centred, centred) / max(centred.shape[-1] - 1, 1)
        return mean, np.sqrt(variance / n)


@dataclass(frozen=True, kw_only=True)
class ErrorEstimator(ABC):
    """A subclass's own typed fields are its settings under `cv`, and validate study files."""

    key: ClassVar[str]  # under `cv`
    rules: ClassVar[tuple[str, ...]] = ("min", "one_se")
    only_loss: ClassVar[str | None] = None
    several: ClassVar[bool] = False  # whether a study may list several, under different names

    @property
    def name(self) -> str:
        return self.key

    @property
    @abstractmethod
    def selectors(self) -> dict[str, str]:
        """The scores that it gives, each with its name in words."""

    @abstractmethod
    def estimates(self, batch: Batch, losses: Sequence[Loss]) -> Iterator[Estimate]:
        """Its scores under these losses; none, if the method lacks what it needs."""

    def varies(self, scenario: Scenario) -> bool:
        """Whether it scores the same rows differently in another replicate."""
        return False

    def fits(self, scenario: Scenario) -> int:
        """How many fits it adds to a replicate."""
        return 0

    def fewest_rows(self, scenario: Scenario) -> int:
        """That any of those is trained on."""
        return scenario.n

    def scored_rows(self, scenario: Scenario) -> int:
        """T, the number of predictions that it holds at once for a replicate."""
        return scenario.n

    def diagram(self, scenario: Scenario) -> list[list[int]]:
        """How often each split trains on each of a few rows; −1 where it holds the row out."""
        return []
