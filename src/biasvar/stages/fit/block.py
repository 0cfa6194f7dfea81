"""One block of replicates, laid out once for all the models that are fitted to it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from biasvar.arrays import Floats
from biasvar.scenarios import Dataset, Sample, Scenario, Simulation
from biasvar.scenarios.points import display_points, vote_points
from biasvar.scenarios.responses import Truth
from biasvar.scenarios.sample import BLOCK, response_columns
from biasvar.seeds import digest, stream
from biasvar.validation.schemes import Gcv, Scheme


class Points:
    """Named sets of points, joined so that one call predicts them all.

    The grids of figures come last. They reach places where x never falls, so a fit may fail there
    and still count: only the first `needed` points must be predicted.
    """

    def __init__(self, needed: dict[str, Floats], grids: dict[str, Floats]) -> None:
        self.sets = sets = needed | grids
        self.needed = sum(len(points) for points in needed.values())
        self.joined = np.concatenate(list(sets.values()))
        ends = np.cumsum([len(points) for points in sets.values()])
        self.slices = {
            name: slice(end - len(points), end)
            for (name, points), end in zip(sets.items(), ends, strict=True)
        }

    def part(self, name: str, values: Floats) -> Floats:
        """The values, along their last axis, that belong to one set."""
        return values[..., self.slices[name]]


class Block(ABC):
    """Training sets, their splits, and the points at which fits are wanted."""

    def __init__(self, scenario: Scenario, sample: Sample, schemes: Sequence[Scheme]) -> None:
        self.scenario, self.sample = scenario, sample
        self.number = sample.replicates.start // BLOCK
        self.first = sample.replicates.start == 0
        self.y = response_columns(sample.y, scenario.classes)
        self.seeds = [int(digest(scenario.origin, r, "fit")[:8], 16) for r in sample.replicates]
        self.gcv = Gcv() in schemes
        self.splits = {
            s.name: s.splits(scenario, sample) for s in schemes if not isinstance(s, Gcv)
        }
        self.points = self._points()

    @abstractmethod
    def _points(self) -> Points:
        """The sets at which every replicate predicts."""

    def __len__(self) -> int:
        return len(self.sample.replicates)


class SimulatedBlock(Block):
    scenario: Simulation

    def _points(self) -> Points:
        sets = {"test": self.scenario.test_points(self.sample)}
        if self.scenario.classes and isinstance(self.scenario.test, int):
            sets["votes"] = vote_points(self.scenario).reshape(-1, self.scenario.p)
        return Points(sets, {"display": display_points(self.scenario)[0]})

    @cached_property
    def train_truth(self) -> Truth:
        return self.scenario.response.truth(self.sample.x)

    @cached_property
    def test_truth(self) -> Truth:
        return self.scenario.response.truth(self.points.sets["test"])

    @cached_property
    def fresh_y(self) -> Floats:
        """New responses at the test points, (R, q, m)."""
        scenario, truth = self.scenario, self.test_truth
        drawn = [
            scenario.response.respond(
                stream(scenario.origin, r, "fresh y"), truth.mean, truth.variance
            )
            for r in self.sample.replicates
        ]
        return response_columns(np.array(drawn), scenario.classes)


class ObservedBlock(Block):
    scenario: Dataset

    def _points(self) -> Points:
        test = self.scenario.test
        return Points({"test": test.x if test else np.empty((0, self.scenario.p))}, {})


def lay_out(scenario: Scenario, sample: Sample, schemes: Sequence[Scheme]) -> Block:
    kind = SimulatedBlock if isinstance(scenario, Simulation) else ObservedBlock
    return kind(scenario, sample, schemes)
