"""What every kind of scenario is, and what each can give.

Code that needs more than training rows asks `gives`, never the scenario's class:

    fresh rows   as many new rows as wanted; such a scenario is a `Simulated`
    truth        E[Y | x] at the rows that it draws
    function     E[Y | x] at any x
    noise        the law of Y given any x, so that y can be drawn again
    slopes       the `beta` of a linear truth
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from types import MappingProxyType
from typing import Any, Literal

import numpy as np

from biasvar.arrays import Floats, Ints
from biasvar.scenarios.responses import Truth
from biasvar.scenarios.sample import BLOCK, Sample, blocks, column_count, response_columns
from biasvar.seeds import stream

Gift = Literal["fresh rows", "truth", "function", "noise", "slopes"]
# The test points of the first replicates come in independent sets, for the sake of error bars.
BY_SET, SETS = 100, 8
IN_PAIRS = 200  # replicates


@dataclass(frozen=True)
class Examples:
    """Rows that no fit has seen, with the truth there, or their responses, or both."""

    x: Floats  # (m, p)
    y: Floats | None = None  # (m,), classes numbered from 0
    truth: Truth | None = None

    def target(self, classes: int) -> Floats:
        """The best that is known of the response, as columns (q, m)."""
        return self.truth.mean if self.truth else response_columns(np.asarray(self.y), classes)


class Scenario(ABC):
    gives: frozenset[Gift]
    n: int
    p: int
    names: tuple[str, ...]  # of the predictors
    labels: tuple[Any, ...]  # of the classes; empty for a regression
    standardize: bool
    fixed: bool  # whether every replicate has the same x
    origin: str  # a digest of all that the training sets and their splits depend on
    content: str  # a digest of all that scores depend on, apart from the text of users' code
    typical: Floats  # rows like those of a training set
    box: Floats  # (2, p): the lowest and highest value worth drawing
    target: str = "y"  # the response's name
    references: tuple[str, ...] = ()  # the users' code that it calls
    params: Mapping[str, Any] = MappingProxyType({})  # the user's own settings
    gaps: bool = False  # whether x holds NaN
    beta: Floats | None = None
    groups: Ints | None = None  # (n,): rows with one value stay together in every split
    times: Ints | None = None  # (n,): every split trains on lower values than it holds out

    @property
    def classes(self) -> int:
        """K, or 0 for a regression."""
        return len(self.labels)

    @property
    def shared(self) -> bool:
        """Whether the replicates of a block have the same x."""
        return self.fixed

    @abstractmethod
    def sample(self, block: range) -> Sample:
        """The training sets of one block."""

    @abstractmethod
    def test_rows(self, sample: Sample) -> Examples | None:
        """The rows at which a block is tested, if there are any."""

    def blocks(self, replicates: range) -> list[range]:
        """The runs of replicates that are worked together. `replicates` starts on a ten."""
        return blocks(replicates)


class Simulated(Scenario):
    """A scenario that gives fresh rows. One that gives `noise` also overrides `at`."""

    test: int | Literal["training"] | Floats  # a count, or the points (m, p)

    @property
    def displayed(self) -> Floats:
        """A few points at which to show fits, where there are too many predictors for a grid."""
        return self.typical[:16]

    @abstractmethod
    def draw(self, rng: np.random.Generator, m: int) -> Examples:
        """m independent rows like those of a training set, with their responses."""

    def cover(self, rng: np.random.Generator, m: int, sets: int = 1) -> Examples:
        """m rows from the distribution of test points, in so many independent, even sets."""
        return self.draw(rng, m)

    def population(self, m: int, number: int) -> Examples:
        """Rows that stand for the whole distribution of training rows."""
        return self.draw(stream(self.origin, number, "population"), m)

    def at(self, x: Floats) -> Truth:
        """The truth at x (..., m, p), which must be valid there."""
        raise NotImplementedError

    @property
    def signal(self) -> float | None:
        """Var E[Y | x] over the distribution of test points, where it has a closed form."""
        return None

    def mean(self, x: Floats) -> Floats:
        """E[Y | x] at x (m, p), as (q, m). NaN where it is not known, or not defined."""
        return np.full((column_count(self.classes), len(x)), np.nan)

    def test_sets(self, block: range) -> int:
        return SETS if isinstance(self.test, int) and block.start < BY_SET else 1

    def test_rows(self, sample: Sample) -> Examples:
        if isinstance(self.test, int):
            rng = stream(self.origin, sample.replicates.start // BLOCK, "test")
            return self.cover(rng, self.test, self.test_sets(sample.replicates))
        x = sample.x[0] if isinstance(self.test, str) else self.test
        return Examples(x, truth=self.at(x))

    @property
    def shared(self) -> bool:
        """To be tested at their training rows, a block's replicates must have the same ones."""
        return self.fixed or isinstance(self.test, str)

    @cached_property
    def conditional(self) -> bool:
        """Whether each block has one random design, on which its decomposition is conditional."""
        return self.shared and not self.fixed

    def blocks(self, replicates: range) -> list[range]:
        """Error bars need many designs, so where a block has just one, the first are pairs."""
        found = []
        for block in blocks(replicates):
            size = 2 if self.conditional and block.start < IN_PAIRS else BLOCK
            found += [block[start : start + size] for start in range(0, len(block), size)]
        return found

    def design_of(self, replicate: int) -> int:
        """The replicate whose random x this one has: under `conditional`, its block's first."""
        if not self.conditional:
            return replicate
        return replicate - replicate % (2 if replicate < IN_PAIRS else BLOCK)
