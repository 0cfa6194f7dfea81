"""Cross-validation: K-fold, leave-one-out and Monte Carlo. They differ only in their splits."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Annotated

import numpy as np
from annotated_types import Interval

from biasvar.arrays import Floats, Ints
from biasvar.fitting.batch import Batch
from biasvar.fitting.block import Training
from biasvar.methods import Splits
from biasvar.methods.base import take_responses
from biasvar.metrics.losses import Loss
from biasvar.scenarios import Scenario
from biasvar.validation.base import ErrorEstimator, Estimate

MOST_SPLITS = 10_000
DIAGRAM_ROWS = 20


class CrossValidation(ErrorEstimator):
    @abstractmethod
    def split(self, training: Training) -> Splits:
        """Those of each replicate."""

    def estimates(self, batch: Batch, losses: Sequence[Loss]) -> Iterator[Estimate]:
        training = batch.training
        if self not in training.splits:
            training.splits[self] = self.split(training)
        splits = training.splits[self]
        prediction = batch.held_out(splits)
        y = take_responses(batch.y, splits.rows)
        for loss in losses:
            yield Estimate(self.name, loss, loss.rows(prediction, y), prediction, splits.rows)

    def diagram(self, scenario: Scenario) -> list[list[int]]:
        """Real splits of a few rows, which are put in the order that they are first held out."""
        rows = np.zeros((1, DIAGRAM_ROWS))
        splits = self.split(Training(scenario, range(1), rows[..., None], rows))
        uses = []
        for kept, held in islice(splits, DIAGRAM_ROWS):
            uses.append(np.bincount(kept[0], minlength=DIAGRAM_ROWS))
            uses[-1][held[0]] = -1
        return np.array(uses)[:, np.lexsort(uses[::-1])].tolist()


@dataclass(frozen=True)
class KFold(CrossValidation):
    """Shuffled folds. With fewer rows than folds it is leave-one-out."""

    key = "kfold"
    several = True

    folds: Annotated[int, Interval(ge=2, le=10_000_000)]

    @property
    def name(self) -> str:
        return f"kfold{self.folds}"

    @property
    def selectors(self) -> dict[str, str]:
        return {self.name: f"{self.folds}-fold CV"}

    def varies(self, scenario: Scenario) -> bool:
        return True

    def fits(self, scenario: Scenario) -> int:
        return min(self.folds, scenario.n)

    def fewest_rows(self, scenario: Scenario) -> int:
        return scenario.n * (self.folds - 1) // self.folds

    def split(self, training: Training) -> Splits:
        n, classes = training.n, training.scenario.classes
        orders = [shuffled(rng, y, classes) for rng, y in training.streams(self.name)]
        fold = np.arange(n) % self.folds  # dealt like cards, so each class is spread evenly
        rows = np.array(orders)[:, np.argsort(fold, kind="stable")]
        return Splits(rows, np.append(0, np.bincount(fold).cumsum()), n)


@dataclass(frozen=True)
class LeaveOneOut(CrossValidation):
    """Each row is held out in turn."""

    key = "loo"

    @property
    def selectors(self) -> dict[str, str]:
        return {"loo": "leave-one-out"}

    def fits(self, scenario: Scenario) -> int:
        return scenario.n

    def fewest_rows(self, scenario: Scenario) -> int:
        return scenario.n - 1

    def split(self, training: Training) -> Splits:
        n = training.n
        return Splits(np.tile(np.arange(n), (len(training.y), 1)), np.arange(n + 1), n)


@dataclass(frozen=True)
class MonteCarlo(CrossValidation):
    """`splits` independent random holdouts, each of the share `holdout` of the rows."""

    key = "monte_carlo"

    holdout: Annotated[float, Interval(gt=0, lt=1)] = 0.3
    splits: Annotated[int, Interval(ge=1, le=MOST_SPLITS)] = 50

    @property
    def selectors(self) -> dict[str, str]:
        return {"monte_carlo": "Monte Carlo CV"}

    def varies(self, scenario: Scenario) -> bool:
        return True

    def fits(self, scenario: Scenario) -> int:
        return self.splits

    def fewest_rows(self, scenario: Scenario) -> int:
        return scenario.n - self._held(scenario.n)

    def scored_rows(self, scenario: Scenario) -> int:
        return self.splits * self._held(scenario.n)

    def _held(self, n: int) -> int:
        return min(max(round(self.holdout * n), 1), n - 1)

    def split(self, training: Training) -> Splits:
        n, v = training.n, self._held(training.n)

        def hold_out(rng: np.random.Generator, y: Floats) -> Ints:
            evenly = (np.arange(v) * n + rng.integers(n)) // v  # every place has chance v/n
            return shuffled(rng, y, training.scenario.classes)[evenly]

        rows = [
            np.concatenate([hold_out(rng, y) for _ in range(self.splits)])
            for rng, y in training.streams(self.name)
        ]
        return Splits(np.array(rows), v * np.arange(self.splits + 1), n)


def shuffled(rng: np.random.Generator, y: Floats, classes: int) -> Ints:
    """The rows in random order; classes are kept together, in an order their names do not set."""
    order = rng.permutation(len(y))
    if not classes:
        return order
    _, first, label = np.unique(y[order], return_index=True, return_inverse=True)
    return order[np.argsort(first[label], kind="stable")]
