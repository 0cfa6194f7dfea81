"""One block of replicates, laid out once for all the models that are fitted to it."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from biasvar.arrays import Floats
from biasvar.scenarios import Sample, Scenario, Simulated
from biasvar.scenarios.points import display_points, vote_sets
from biasvar.scenarios.responses import Truth
from biasvar.scenarios.sample import BLOCK, response_columns
from biasvar.seeds import digest, stream


class Points:
    """Named sets of points, joined so that one call predicts them all.

    The grids of figures come last. They reach places where x never falls, so a fit may fail there
    and still count: only the first `needed` points must be predicted.
    """

    def __init__(self, needed: dict[str, Floats], grids: dict[str, Floats]) -> None:
        sets = needed | grids
        self.joined = np.concatenate(list(sets.values()))
        self.needed = sum(map(len, needed.values()))
        edges = pairwise(accumulate(map(len, sets.values()), initial=0))
        self.slices = {name: slice(*edge) for name, edge in zip(sets, edges, strict=True)}


@dataclass(frozen=True, eq=False)
class Training:
    """The training sets of some replicates, and the randomness that belongs to them."""

    scenario: Scenario
    replicates: range
    x: Floats  # (B, n, p)
    y: Floats  # (R, n), or (1, n) for own data; classes are numbered from 0
    splits: dict[Any, Any] = field(default_factory=dict)  # by estimator, kept for the next model

    @property
    def n(self) -> int:
        return self.x.shape[1]

    @cached_property
    def columns(self) -> Floats:
        """y as methods fit it, (R or 1, q, n)."""
        return response_columns(self.y, self.scenario.classes)

    @cached_property
    def seeds(self) -> list[int]:
        return [int(digest(self.scenario.origin, r, "fit")[:8], 16) for r in self.replicates]

    @cached_property
    def truth(self) -> Truth:
        assert isinstance(self.scenario, Simulated)
        return self.scenario.at(self.x)

    def streams(self, purpose: str) -> Iterator[tuple[np.random.Generator, Floats]]:
        """Each replicate's random stream for this purpose, with its responses."""
        for i, r in enumerate(self.replicates):
            yield stream(self.scenario.origin, r, purpose), self.y[i % len(self.y)]

    def __getitem__(self, part: slice) -> "Training":
        x, y = (values if len(values) == 1 else values[part] for values in (self.x, self.y))
        return replace(self, replicates=self.replicates[part], x=x, y=y, splits={})


class Block:
    """Training sets, and the points at which their fits are wanted."""

    def __init__(self, scenario: Scenario, sample: Sample) -> None:
        self.scenario, self.replicates = scenario, sample.replicates
        self.number = sample.replicates.start // BLOCK
        self.first = sample.replicates.start == 0
        self.training = Training(scenario, sample.replicates, sample.x, sample.y)
        self.test = scenario.test_rows(sample)
        needed = {"test": self.test.x if self.test else np.empty((0, scenario.p))}
        grids = {}
        if isinstance(scenario, Simulated):
            grids["display"] = display_points(scenario)[0]
            if scenario.classes and "truth" in scenario.gives and isinstance(scenario.test, int):
                needed["votes"] = np.concatenate([rows.x for rows in vote_sets(scenario)])
        self.points = Points(needed, grids)

    @cached_property
    def test_y(self) -> Floats:
        """Responses at the test points, (R, m): each replicate's own, where they can be drawn."""
        assert self.test
        if self.test.y is not None:
            return np.broadcast_to(self.test.y, (len(self.replicates), len(self.test.x)))
        assert self.test.truth
        streams = self.training.streams("fresh y")
        return np.array([self.test.truth.respond(rng) for rng, _ in streams])
