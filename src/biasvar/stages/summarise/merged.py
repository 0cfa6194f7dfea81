"""One model's scores on one scenario, boiled down piece by piece in bounded memory."""

from collections import defaultdict
from functools import cached_property
from numbers import Real

import numpy as np

from biasvar.arrays import Floats, Ints
from biasvar.metrics.losses import metric_name
from biasvar.metrics.monte_carlo import Groups, Tally
from biasvar.metrics.pooling import Pool, Sums
from biasvar.scenarios import Simulation
from biasvar.scenarios.sample import BLOCK
from biasvar.stages.fit.scores import Scores, spans, under
from biasvar.study.resolved import Case, Model, Study
from biasvar.validation.selection import flexibility_order

MEDIAN_OF = 2000  # replicates
COEFFICIENT_GROUPS = 250  # fewer than for a metric, since each has every term


class Merged:
    """Pieces are added in replicate order; the properties are read after the last."""

    order: Ints  # positions on the path, from the most rigid to the most flexible

    def __init__(self, study: Study, case: Case, model: Model) -> None:
        self.study, self.case, self.model = study, case, model
        self.simulated = isinstance(case.scenario, Simulation)
        self.replicates = 0
        self.largest: dict[str, Floats] = {}  # by metric
        self._train = metric_name("train", study.losses[0])
        self._tallies: dict[str, Tally] = defaultdict(Tally)
        self._stacks: dict[str, list[np.ndarray]] = defaultdict(list)
        self._pool = Pool()

    def add(self, piece: Scores) -> None:
        train = piece[f"realised/{self._train}"]
        if not self.replicates:
            self.order = self._order(train)
        metrics = under("realised", piece) | under("expected", piece)
        for metric, values in metrics.items():
            self._add_metric(metric, values, integrated=f"expected/{metric}" in piece)
        for name, values in piece.items():
            if name.startswith("first/"):
                self._stacks[name].append(values)
            elif name == "fit/df" or (name.startswith("spread/") and not self.simulated):
                self._tallies[name].add(Groups.of(values, 1))
        if self.simulated:
            self._add_blocks(piece, Groups.of(metrics["excess_mse"], BLOCK))
        for span in spans(piece):
            self._pool.add(span)
        self.replicates += len(train)

    def _order(self, train: Floats) -> Ints:
        """From the replicates that every study has, so that adding more changes no choice."""
        error = Groups.of(train[: BLOCK if self.simulated else 2], 1).estimate()[0]
        numeric = all(isinstance(value, Real) for value in self.model.method.values)
        complexities = np.array(self.model.complexities)
        return flexibility_order(complexities, self.model.direction, error, numeric)

    def _add_metric(self, metric: str, values: Floats, integrated: bool) -> None:
        scenario = self.case.scenario
        tested = not metric.startswith(("train", *(scheme.name for scheme in self.study.schemes)))
        # What is exact can differ by rounding inside a block, but not from one block to the next.
        size = BLOCK if integrated and scenario.fixed else scenario.group(tested)
        self._tallies[metric].add(Groups.of(values, size))
        most: Floats = np.fmax.reduce(values, axis=0)
        self.largest[metric] = np.fmax(self.largest.get(metric, most), most)
        if self.replicates < MEDIAN_OF:
            self._stacks[f"early/{metric}"].append(values[: MEDIAN_OF - self.replicates])

    def _add_blocks(self, piece: Scores, excess: Groups) -> None:
        """A block with a lone survivor has an excess error, but no decomposition of it."""
        b = excess.counts
        for name in ("block/bias2", "block/variance"):
            self._tallies[name].add(Groups(piece[name], np.where(b > 1, b, 0)))
        self._tallies["block/lone"].add(Groups(excess.means, np.where(b > 1, 0, b)))
        if "realised/test_error" in piece:
            beyond = piece["realised/test_error"] - piece["expected/bayes_error"]
            group = self.case.scenario.group(tested=True)
            self._tallies["excess_error"].add(Groups.of(beyond, group))
        if behaviour := under("behaviour", piece):
            tally = self._tallies.setdefault("behaviour", Tally(COEFFICIENT_GROUPS))
            tally.add(Groups(behaviour["means"], behaviour["counts"]))

    @cached_property
    def groups(self) -> dict[str, Groups]:
        """By metric, noise integrated out where it can be; and by the other names used above."""
        return {name: tally.groups for name, tally in self._tallies.items()}

    @cached_property
    def stacks(self) -> Scores:
        return {name: np.concatenate(parts) for name, parts in self._stacks.items()}

    @cached_property
    def sums(self) -> Sums:
        return self._pool.total()

    @cached_property
    def fitted(self) -> Ints:
        """In how many replicates each complexity could be fitted."""
        return self.groups[self._train].total

    @cached_property
    def df(self) -> Floats:
        if "fit/df" not in self.groups:
            return np.full(len(self.order), np.nan)
        return self.groups["fit/df"].estimate()[0]

    @cached_property
    def size(self) -> Floats:
        method = self.model.method
        return np.array([method.size(v, self.case.shape) for v in method.values], dtype=float)

    def by_row(self, metric: str) -> Groups:
        """Own data: each row's losses over all reshuffles."""
        total, count = self.sums[f"rows/{metric}"]
        return Groups((total / np.maximum(count, 1)).T, count.T.astype(int))
