"""A metric's mean over replicates that arrive a run at a time, in bounded memory."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from biasvar.arrays import Floats
from biasvar.metrics.monte_carlo import Groups, Mean, Tally, median
from biasvar.metrics.noise import noise_is_long_tailed
from biasvar.metrics.tails import Tail, tail_of
from biasvar.scenarios import Scenario, Simulated

MANY = 200  # replicates, whose blocks are enough to serve as the groups
KEPT_VALUES = 500_000  # of one metric, as groups and again for its median
FEWEST_KEPT, MOST_KEPT = 100, 2000  # groups, or replicates


class Average:
    """Over a study's `replicates` in a scenario; `tested` if the values depend on test points."""

    def __init__(self, scenario: Scenario, replicates: int, tested: bool) -> None:
        self._scenario, self._seen = scenario, 0
        self._by_block = self._by_set = False
        if isinstance(scenario, Simulated):
            drawn = tested and isinstance(scenario.test, int)
            self._by_set = drawn and replicates < MANY and scenario.test != 1
            self._by_block = scenario.conditional or (drawn and not self._by_set)
        self._early: list[Floats] = []

    def add(self, values: Floats) -> None:
        """The next replicates' values (R, ...), in whole blocks."""
        most = np.fmax.reduce(values, axis=0)
        if not self._seen:
            self._kept = int(np.clip(KEPT_VALUES // max(most.size, 1), FEWEST_KEPT, MOST_KEPT))
            self._tally, self.largest = Tally(self._kept), most
        starts = None
        if self._by_block:
            blocks = self._scenario.blocks(range(self._seen, self._seen + len(values)))
            starts = np.array([block.start - self._seen for block in blocks])
        self._tally.add(Groups.of(values, starts))
        self.largest = np.fmax(self.largest, most)
        if self._seen < self._kept:
            self._early.append(values[: self._kept - self._seen].copy())
        self._seen += len(values)

    def mean(self, by_set: Floats | None = None) -> Mean:
        """`by_set` (r, ..., S) has the first replicates' offsets on each set of test points."""
        mean = self._tally.groups.mean(by_set if self._by_set else None)
        if isinstance(self._scenario, Simulated) and noise_is_long_tailed(self._scenario):
            return replace(mean, ignored=0.0)  # such errors are more skewed than they look
        return mean

    @cached_property
    def estimate(self) -> Floats:
        return self.mean().estimate

    @cached_property
    def early(self) -> Floats:
        """The values of the first replicates."""
        return np.concatenate(self._early)

    @cached_property
    def median(self) -> Floats:
        return median(self.early)

    @cached_property
    def tail(self) -> Tail:
        return tail_of(self.early, self.largest, self.estimate, self._tally.groups.total)
