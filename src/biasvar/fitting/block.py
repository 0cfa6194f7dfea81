"""One block of replicates, laid out once for all the models that are fitted to it."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from biasvar.arrays import Floats, Ints
from biasvar.methods.base import take_rows
from biasvar.scenarios import Sample, Scenario, Simulated
from biasvar.scenarios.points import display_points, vote_sets
from biasvar.scenarios.responses import Truth
from biasvar.scenarios.sample import BLOCK, response_columns
from biasvar.scenarios.spread import point_sets
from biasvar.seeds import digest, stream


class Points:
    """Named sets of points, joined so that one call predicts them all.

    The grids of figures come last. They reach places where x never falls, so a fit may fail there
    and still count: only the first `needed` points must be predicted.
    """

    def __init__(self, needed: dict[str, Floats], grids: dict[str, Floats] | None = None) -> None:
        sets = needed | (grids or {})
        self.joined = np.concatenate(list(sets.values()))
        self.needed = sum(map(len, needed.values()))
        edges = pairwise(accumulate(map(len, sets.values()), initial=0))
        self.slices = {name: slice(*edge) for name, edge in zip(sets, edges, strict=True)}
        self.averaged: list[slice] = []  # runs over which only a mean variance is wanted


@dataclass(frozen=True, eq=False)
class Training:
    """The training sets of some replicates, and the randomness that belongs to them."""

    scenario: Scenario
    replicates: range
    x: Floats  # (B, n, p)
    y: Floats  # (R, n), or (1, n) for own data; classes are numbered from 0
    origin: str  # of the randomness of its splits and its fits
    groups: Ints | None = None  # (n,), as the scenario's
    times: Ints | None = None
    splits: dict[Any, Any] = field(default_factory=dict)  # by estimator, kept for the next model

    @classmethod
    def of(cls, scenario: Scenario, sample: Sample) -> "Training":
        layout = scenario.origin, scenario.groups, scenario.times
        return cls(scenario, sample.replicates, sample.x, sample.y, *layout)

    @property
    def n(self) -> int:
        return self.x.shape[1]

    @cached_property
    def columns(self) -> Floats:
        """y as methods fit it, (R or 1, q, n)."""
        return response_columns(self.y, self.scenario.classes)

    @cached_property
    def seeds(self) -> list[int]:
        return [int(digest(self.origin, r, "fit")[:8], 16) for r in self.replicates]

    @cached_property
    def truth(self) -> Truth:
        assert isinstance(self.scenario, Simulated)
        return self.scenario.at(self.x)

    def streams(self, purpose: str) -> Iterator[tuple[np.random.Generator, Floats]]:
        """Each replicate's random stream for this purpose, with its responses."""
        for i, r in enumerate(self.replicates):
            yield stream(self.origin, r, purpose), self.y[i % len(self.y)]

    def __getitem__(self, part: slice) -> "Training":
        """Some of its replicates."""
        x, y = (values if len(values) == 1 else values[part] for values in (self.x, self.y))
        return replace(self, replicates=self.replicates[part], x=x, y=y, splits={})

    def take(self, rows: Ints) -> "Training":
        """Some rows (R, t) of each replicate. Where rows have groups or times, R is 1."""
        y = self.y[np.arange(len(self.y))[:, None], rows]
        groups, times = (None if a is None else a[rows[0]] for a in (self.groups, self.times))
        return replace(self, x=take_rows(self.x, rows), y=y, groups=groups, times=times, splits={})

    def reseeded(self) -> "Training":
        """The same rows, with other randomness for the method."""
        return replace(self, origin=digest(self.origin, "again"), splits={})

    def redrawn(self) -> "Training":
        """The same x and seeds, with responses drawn anew."""
        streams = enumerate(self.streams("second y"))
        y = [self.truth[i % len(self.x)].respond(rng) for i, (rng, _) in streams]
        return replace(self, y=np.array(y), splits={})


class Block:
    """Training sets, and the points at which their fits are wanted."""

    def __init__(self, scenario: Scenario, sample: Sample) -> None:
        self.scenario, self.replicates = scenario, sample.replicates
        self.number = sample.replicates.start // BLOCK
        self.first = sample.replicates.start == 0
        self.training = Training.of(scenario, sample)
        self.test = scenario.test_rows(sample)
        needed = {"test": self.test.x if self.test else np.empty((0, scenario.p))}
        grids = {}
        self.sets = [slice(0, len(needed["test"]))]  # of the test points; independent of each other
        if isinstance(scenario, Simulated):
            grids["display"] = display_points(scenario)[0]
            self.sets = point_sets(len(needed["test"]), scenario.test_sets(sample.replicates))
            if isinstance(scenario.test, int) and scenario.classes and "truth" in scenario.gives:
                needed["votes"] = np.concatenate([rows.x for rows in vote_sets(scenario)])
        self.points = Points(needed, grids)
        self.points.averaged = [*self.sets, slice(self.sets[-1].stop, self.points.needed)]

    def test_y(self, replicates: range) -> Floats:
        """Responses at the test points, (R, m): each replicate's own, where they can be drawn."""
        start = replicates.start - self.replicates.start
        return self._test_y[start : start + len(replicates)]

    @cached_property
    def _test_y(self) -> Floats:
        assert self.test
        if self.test.y is not None:
            return np.broadcast_to(self.test.y, (len(self.replicates), len(self.test.x)))
        assert self.test.truth
        rng, first = stream(self.scenario.origin, self.number, "fresh y"), self.number * BLOCK
        drawn = [self.test.truth.respond(rng) for _ in range(first, self.replicates.stop)]
        return np.array(drawn[self.replicates.start - first :])
