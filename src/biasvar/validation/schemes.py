"""The ways of holding rows out.

A scheme's `name` is its selector in tables. `count(n)` is how many splits it makes, and
`largest(n)` the most rows that one of them holds out.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from biasvar.arrays import Floats, Ints
from biasvar.methods import Splits
from biasvar.scenarios import Sample, Scenario
from biasvar.seeds import stream


@dataclass(frozen=True)
class KFold:
    """Shuffled folds, stratified for classes. Fewer rows than folds makes it leave-one-out."""

    folds: int

    @property
    def name(self) -> str:
        return f"kfold{self.folds}"

    def count(self, n: int) -> int:
        return min(self.folds, n)

    def largest(self, n: int) -> int:
        return -(-n // self.folds)

    def splits(self, scenario: Scenario, sample: Sample) -> Splits:
        n, K = scenario.n, self.count(scenario.n)
        orders = [shuffled(rng, y, scenario.classes) for rng, y in draws(self, scenario, sample)]
        fold = np.arange(n) % K  # dealt like cards, so each class is spread evenly
        rows = np.array(orders)[:, np.argsort(fold, kind="stable")]
        return Splits(rows, np.append(0, np.bincount(fold).cumsum()), n)


@dataclass(frozen=True)
class LeaveOneOut:
    name: ClassVar[str] = "loo"

    def count(self, n: int) -> int:
        return n

    def largest(self, n: int) -> int:
        return 1

    def splits(self, scenario: Scenario, sample: Sample) -> Splits:
        """One for each distinct training set: a reshuffle of the same rows changes nothing."""
        n = scenario.n
        return Splits(np.tile(np.arange(n), (len(sample.y), 1)), np.arange(n + 1), n)


@dataclass(frozen=True)
class MonteCarlo:
    """Independent random holdouts of a share of the rows, stratified for classes."""

    name: ClassVar[str] = "monte_carlo"
    holdout: float
    repeats: int

    def count(self, n: int) -> int:
        return self.repeats

    def largest(self, n: int) -> int:
        return min(max(round(self.holdout * n), 1), n - 1)

    def splits(self, scenario: Scenario, sample: Sample) -> Splits:
        n, v = scenario.n, self.largest(scenario.n)

        def hold_out(rng: np.random.Generator, y: Floats) -> Ints:
            evenly = (np.arange(v) * n + rng.integers(n)) // v  # every place has chance v/n
            return shuffled(rng, y, scenario.classes)[evenly]

        rows = [
            np.concatenate([hold_out(rng, y) for _ in range(self.repeats)])
            for rng, y in draws(self, scenario, sample)
        ]
        return Splits(np.array(rows), v * np.arange(self.repeats + 1), n)


@dataclass(frozen=True)
class Gcv:
    """Holds nothing out: training MSE over (1 − df/n)²."""

    name: ClassVar[str] = "gcv"

    def count(self, n: int) -> int:
        return 0

    def largest(self, n: int) -> int:
        return 0


Scheme = KFold | LeaveOneOut | MonteCarlo | Gcv


def draws(
    scheme: Scheme, scenario: Scenario, sample: Sample
) -> Sequence[tuple[np.random.Generator, Floats]]:
    """Each replicate's random stream for this scheme, with its responses."""
    return [
        (stream(scenario.origin, r, scheme.name), sample.y[i % len(sample.y)])
        for i, r in enumerate(sample.replicates)
    ]


def shuffled(rng: np.random.Generator, y: Floats, classes: int) -> Ints:
    """The rows in random order; classes are kept together, in an order their names do not set."""
    order = rng.permutation(len(y))
    if not classes:
        return order
    _, first, label = np.unique(y[order], return_index=True, return_inverse=True)
    return order[np.argsort(first[label], kind="stable")]
