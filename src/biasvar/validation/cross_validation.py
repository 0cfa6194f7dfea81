"""Cross-validation: K-fold, leave-one-out and Monte Carlo. They differ only in their splits."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Annotated

import numpy as np
from annotated_types import Interval

from biasvar.arrays import Floats, Ints
from biasvar.fitting.batch import Batch
from biasvar.fitting.block import Training
from biasvar.fitting.prediction import Prediction
from biasvar.methods import Splits
from biasvar.methods.base import take_responses
from biasvar.metrics.losses import Loss
from biasvar.scenarios import Scenario
from biasvar.validation import splits as cut
from biasvar.validation.base import ErrorEstimator, Estimate, filled
from biasvar.validation.splits import AnySplits, Units

MOST_SPLITS = 10_000
# Windows under leave-one-out in time order, each of which costs a fit.
FEWEST_FORECASTS, MOST_FORECASTS = 10, 200


class CrossValidation(ErrorEstimator):
    @abstractmethod
    def shuffled(self, training: Training, units: Units) -> AnySplits:
        """Its splits of rows that have no order in time."""

    @abstractmethod
    def windows(self, times: int, rng: np.random.Generator) -> list[tuple[int, int]]:
        """Its held-out windows, among so many distinct times."""

    @abstractmethod
    def count(self, units: int) -> tuple[int, int]:
        """How many splits it makes of so many units, and the most units that one holds out."""

    def split(self, training: Training) -> AnySplits:
        if self not in training.splits:
            if training.times is None:
                made = self.shuffled(training, Units(training.n, training.groups))
            else:
                rng, _ = next(training.streams(self.name))
                made = cut.forward(training, self.windows(len(np.unique(training.times)), rng), rng)
            training.splits[self] = made
        return training.splits[self]

    def can_split(self, training: Training) -> bool:
        return cut.unit_count(training) > 1 and len(self.split(training)) > 0

    def held_out(self, batch: Batch) -> Prediction:
        if self not in batch.held:
            batch.held[self] = batch.held_out(self.split(batch.training))
        return batch.held[self]

    def estimates(self, batch: Batch, losses: Sequence[Loss]) -> Iterator[Estimate]:
        training = batch.training
        if not self.can_split(training):
            shape, reason = (len(batch.y), len(batch.method.values)), "too few rows to split"
            yield from (Estimate.absent(self.name, loss, shape, reason) for loss in losses)
            return
        splits, prediction = self.split(training), self.held_out(batch)
        rows, units = cut.held_rows(splits), cut.unit_count(training)
        y = take_responses(batch.y, rows)
        for loss in losses:
            values = split_losses(loss, prediction, y, cut.held_counts(splits))
            yield Estimate(self.name, loss, values, prediction.reasons, units, rows, prediction)

    def unsuited(self, scenario: Scenario) -> str | None:
        if scenario.groups is None and scenario.times is None:
            return None
        if self.can_split(_first(scenario)):
            return None
        return "the rows have too few groups or dates to split; set group: false or time: false"

    def varies(self, scenario: Scenario) -> bool:
        return scenario.times is None or scenario.groups is not None

    def fits(self, scenario: Scenario) -> int:
        if scenario.times is not None:
            return len(self.split(_first(scenario)))
        return self.count(len(Units(scenario.n, scenario.groups)))[0]

    def fewest_rows(self, scenario: Scenario) -> int:
        if scenario.times is not None:
            return min(split.training.shape[1] for split in cut.pairs(self.split(_first(scenario))))
        if scenario.groups is None:
            return scenario.n - self.count(scenario.n)[1]
        return scenario.n - int(cut.held_counts(self.split(_first(scenario))).max())

    def diagram(self, scenario: Scenario) -> list[list[int]]:
        splits = cut.pairs(self.split(cut.few_rows(scenario)))
        return cut.diagram(splits, ordered=scenario.times is not None)


def _first(scenario: Scenario) -> Training:
    return Training.of(scenario, scenario.sample(range(1)))


def split_losses(loss: Loss, prediction: Prediction, y: Floats, counts: Ints) -> Floats:
    """The losses (R, C, T) of held-out rows, of which each split has its count in turn.

    A loss that compares rows compares those of one split, since other splits have other fits.
    Only where no split has rows to compare are all of them pooled.
    """
    if loss.by_row or counts.max() == 1:
        return loss.rows(prediction, y)
    runs = [slice(*edge) for edge in pairwise(np.cumsum([0, *counts]))]
    within = filled(np.concatenate([loss.rows(prediction[r], y[..., r]) for r in runs], axis=-1))
    return np.where(np.isnan(within), loss.rows(prediction, y), within)


@dataclass(frozen=True)
class KFold(CrossValidation):
    """Numbers of folds.

    With fewer units than folds it is leave-one-out. In time order its windows are those of
    scikit-learn's `TimeSeriesSplit`.
    """

    key = "kfold"
    several = True

    folds: Annotated[int, Interval(ge=2, le=10_000_000)]

    @property
    def name(self) -> str:
        return f"kfold{self.folds}"

    @property
    def selectors(self) -> dict[str, str]:
        return {
            self.name: f"{self.folds}-window forward CV"
            if self.forward
            else f"{self.folds}-fold CV"
        }

    def count(self, units: int) -> tuple[int, int]:
        return min(self.folds, units), -(-units // self.folds)

    def shuffled(self, training: Training, units: Units) -> AnySplits:
        """Units are dealt like cards, so that sizes and classes are spread evenly."""
        streams = training.streams(self.name)
        orders = np.array([units.shuffled(rng, y, self.stratify) for rng, y in streams])
        K = min(self.folds, len(units))
        return [cut.complements([units.rows(orders[:, k::K]) for k in range(K)], training.n)]

    def windows(self, times: int, rng: np.random.Generator) -> list[tuple[int, int]]:
        K = min(self.folds, times - 1)
        return list(pairwise(times - times // (K + 1) * np.arange(K, -1, -1)))


@dataclass(frozen=True)
class LeaveOneOut(CrossValidation):
    """Hold out each row, or each group, in turn; in time order, each date of the later half."""

    key = "loo"

    @property
    def selectors(self) -> dict[str, str]:
        return {"loo": "one-step-ahead" if self.forward else "leave-one-out"}

    def varies(self, scenario: Scenario) -> bool:
        return scenario.times is not None and scenario.groups is not None

    def count(self, units: int) -> tuple[int, int]:
        return units, 1

    def shuffled(self, training: Training, units: Units) -> AnySplits:
        """Single rows are kept apart from groups, since methods have shortcuts for them."""
        n, in_group = training.n, units.sizes[units.of_row] > 1
        single, splits = np.flatnonzero(~in_group), []
        if len(single):
            splits.append(
                Splits(np.tile(single, (len(training.y), 1)), np.arange(len(single) + 1), n)
            )
        if in_group.any():
            rows = np.flatnonzero(in_group)[np.argsort(units.of_row[in_group], kind="stable")]
            splits.append(
                Splits(rows[None], np.append(0, units.sizes[units.sizes > 1].cumsum()), n)
            )
        return splits

    def windows(self, times: int, rng: np.random.Generator) -> list[tuple[int, int]]:
        start = max(min(times // 2, times - FEWEST_FORECASTS), 1)
        edges = np.linspace(start, times, min(times - start, MOST_FORECASTS) + 1)
        return list(pairwise(edges.round().astype(int)))


@dataclass(frozen=True)
class MonteCarlo(CrossValidation):
    """So many `splits`, each of which holds out the share `holdout` of the rows at random.

    In time order each holds out a stretch of that length, which starts at a random time in the
    later half of those at which it can start.
    """

    key = "monte_carlo"

    holdout: Annotated[float, Interval(gt=0, lt=1)] = 0.3
    splits: Annotated[int, Interval(ge=1, le=MOST_SPLITS)] = 50

    @property
    def selectors(self) -> dict[str, str]:
        return {"monte_carlo": "Monte Carlo forward CV" if self.forward else "Monte Carlo CV"}

    def varies(self, scenario: Scenario) -> bool:
        return True

    def count(self, units: int) -> tuple[int, int]:
        return self.splits, min(max(round(self.holdout * units), 1), units - 1)

    def scored_rows(self, scenario: Scenario) -> int:
        return self.splits * self.count(scenario.n)[1]

    def shuffled(self, training: Training, units: Units) -> AnySplits:
        G, (_, v) = len(units), self.count(len(units))

        def hold_out(rng: np.random.Generator, y: Floats) -> Ints:
            evenly = (np.arange(v) * G + rng.integers(G)) // v  # every place has chance v/G
            return units.shuffled(rng, y, self.stratify)[evenly]

        streams = training.streams(self.name)
        held = np.array([[hold_out(rng, y) for _ in range(self.splits)] for rng, y in streams])
        return [cut.complements([units.rows(each) for each in held.swapaxes(0, 1)], training.n)]

    def windows(self, times: int, rng: np.random.Generator) -> list[tuple[int, int]]:
        length = self.count(times)[1]
        latest = times - length
        starts = rng.integers(-(-latest // 2), latest + 1, self.splits)
        return [(start, start + length) for start in np.sort(starts)]
