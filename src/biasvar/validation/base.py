"""What an error estimator is: a way to score a batch without the truth."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from biasvar.arrays import Floats, Ints
from biasvar.fitting.batch import Batch
from biasvar.fitting.prediction import Prediction, Reasons
from biasvar.methods import Method
from biasvar.methods.base import Extra
from biasvar.metrics.losses import Loss
from biasvar.metrics.monte_carlo import mean_of_valid
from biasvar.scenarios import Scenario

ALIKE = 1.1  # groups with fewer rows than this on average are as good as independent rows
CACHED_VALUES = 100_000  # worked on at once, so that no large path is copied


@dataclass(frozen=True)
class Estimate:
    """One selector's score under one loss, as the mean of some rows' losses."""

    selector: str
    loss: Loss
    losses: Floats  # (R, C, T)
    reasons: Reasons  # why there is no score, where there is none
    units: int  # how many independent rows, or groups of them, it rests on
    rows: Ints | None = None  # (R, T): which training rows they are; None for all, in order
    held_out: Prediction | None = None  # what was predicted of them, if they were held out

    @classmethod
    def absent(
        cls, selector: str, loss: Loss, shape: tuple[int, int], reason: str | None = None
    ) -> "Estimate":
        """No score for any of (R, C) fits."""
        losses, rows = np.full((*shape, 1), np.nan), np.zeros((shape[0], 1), int)
        return cls(selector, loss, losses, np.full(shape, reason, object), 1, rows)

    @cached_property
    def score(self) -> Floats:
        """(R, C)."""
        return np.where(self.reasons.astype(bool), np.nan, self.losses.mean(axis=-1))

    @property
    def se(self) -> Floats:
        """The usual standard error of the score: the spread of the losses, over √units.

        Splits that hold out fewer rows than that in all rest on those alone.
        """
        R, C, T = self.losses.shape
        squares, step = np.empty(self.score.shape), max(CACHED_VALUES // (R * T), 1)
        for run in (slice(start, start + step) for start in range(0, C, step)):
            centred = self.losses[:, run] - self.score[:, run, None]
            squares[:, run] = np.vecdot(centred, centred)
        return np.sqrt(squares / max(T - 1, 1) / min(self.units, T))


@dataclass(frozen=True, kw_only=True)
class ErrorEstimator(ABC):
    """A subclass's own typed fields are its settings under `cv`, and validate study files."""

    key: ClassVar[str]  # under `cv`
    rules: ClassVar[tuple[str, ...]] = ("min", "one_se")
    only_loss: ClassVar[str | None] = None
    several: ClassVar[bool] = False  # whether a study may list several, under different names
    optional: ClassVar[bool] = False  # whether a study may ask for it though no model can give it
    wanted: ClassVar[tuple[Extra, ...]] = ()  # of the fit on all rows

    stratify: bool = False  # whether its splits keep the shares of the classes
    forward: bool = False  # whether they follow the order of time, as its names then say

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

    def unsuited(self, scenario: Scenario) -> str | None:
        """Why it has no meaning in this scenario, if so. By default it needs independent rows."""
        if scenario.times is not None:
            return "it would score rows by fits to later ones; use kfold, or set time: false"
        if scenario.groups is not None and scenario.n > ALIKE * len(np.unique(scenario.groups)):
            return "it would part rows that belong together; use kfold, or set group: false"
        return None

    def lacks(self, method: Method) -> str | None:
        """What it needs that this method is not known to have."""
        return None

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


def filled(losses: Floats) -> Floats:
    """Losses (R, C, T) in which a row that has none takes the mean of the others."""
    return np.where(np.isnan(losses), mean_of_valid(losses, axis=-1)[..., None], losses)
