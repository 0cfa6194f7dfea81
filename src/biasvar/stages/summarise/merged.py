"""One model's scores on one scenario, boiled down piece by piece in bounded memory."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, reduce
from numbers import Real

import numpy as np

from biasvar.arrays import Floats, Ints
from biasvar.fitting.prediction import first_reasons
from biasvar.metrics.monte_carlo import Groups, Tally
from biasvar.metrics.pooling import Pool
from biasvar.scenarios.sample import BLOCK
from biasvar.stages.scores import Piece, Scores, join
from biasvar.study.resolved import Case, Model, Study
from biasvar.validation.selection import flexibility_order

MEDIAN_OF = 2000  # replicates
COEFFICIENT_GROUPS = 250  # fewer than for a metric, since each has every term


def combined(parts: Sequence[Scores], study: Study) -> Scores:
    """What the same replicates have from each of a model's tasks, and what follows from that.

    The first task is the fit on all rows. Where it failed, nothing else counts.
    """
    scores = Scores(reduce(first_reasons, (part.reasons for part in parts)))
    failed = np.isnan(parts[0].realised[study.losses[0].metric("train")])
    for part in parts:
        for name, arrays in part.only("each", lambda a: np.where(failed, np.nan, a)).items():
            getattr(scores, name).update(arrays)
    for measurement in study.measurements:
        scores.realised |= measurement.derive(scores.expected | scores.realised)
        scores.expected |= measurement.derive(scores.realised | scores.expected)
    return scores


class Merged:
    """Its properties are read after `take_in` has ended."""

    order: Ints  # positions on the path, from the most rigid to the most flexible

    def __init__(self, study: Study, case: Case, model: Model) -> None:
        self.study, self.case, self.model = study, case, model
        self.simulated = "fresh rows" in case.scenario.gives
        self.train = study.losses[0].metric("train")  # a metric that every fit has
        self.replicates = 0
        self.largest: dict[str, Floats] = {}  # by metric
        self.early: dict[str, list[Floats]] = defaultdict(list)  # the first replicates' values
        self.spreads: dict[str, Tally] = defaultdict(Tally)
        self._tallies: dict[str, Tally] = defaultdict(Tally)
        self._stacked: list[Scores] = []
        self._pools: dict[tuple[int, str], Pool] = defaultdict(Pool)  # by task and field

    def take_in(self, streams: Sequence[Iterable[Piece]]) -> Iterator[tuple[int, Scores]]:
        """Read each task's pieces, however they were cut, side by side.

        Gives each run of replicates that all tasks have, with the number of its first.
        """
        pieces = [iter(stream) for stream in streams]
        waiting: list[Scores | None] = [None] * len(pieces)
        while self.replicates < self.study.replicates:
            parts = [part or self._open(i, next(pieces[i])) for i, part in enumerate(waiting)]
            count = min(map(len, parts))
            waiting = [part[count:] for part in parts]
            scores = combined([part[:count] for part in parts], self.study)
            self._add(scores)
            self.replicates += count
            yield self.replicates - count, scores

    def _open(self, task: int, piece: Piece) -> Scores:
        """Keep what does not go by replicate."""
        scores = piece.scores
        for name, pool in piece.pools.items():
            for span in pool:
                self._pools[task, name].add(span)
        stacked = Scores(scores.reasons[:0], **scores.only("stacked"))
        if stacked.decomposition:
            self._add_blocks(scores)
        if behaviour := stacked.behaviour:
            tally = self._tallies.setdefault("behaviour", Tally(COEFFICIENT_GROUPS))
            tally.add(Groups(behaviour["means"], behaviour["counts"]))
        stacked.decomposition, stacked.behaviour = {}, {}
        self._stacked.append(stacked)
        return scores

    def _add(self, scores: Scores) -> None:
        if not self.replicates:
            self.order = self._order(scores.realised[self.train])
        for metric, values in (scores.realised | scores.expected).items():
            self._add_metric(metric, values, integrated=metric in scores.expected)
        for name, values in scores.traits.items():
            self._tallies[name].add(Groups.of(values, 1))
        if not self.simulated:
            for metric, values in scores.spread.items():
                self.spreads[metric].add(Groups.of(values, 1))
        if "bayes_error" in scores.expected:
            beyond = scores.realised["test_error"] - scores.expected["bayes_error"]
            group = self.case.scenario.group(tested=True)
            self._tallies["excess_error"].add(Groups.of(beyond, group))

    def _order(self, train: Floats) -> Ints:
        """From the replicates that every study has, so that adding more changes no choice."""
        error = Groups.of(train[: BLOCK if self.simulated else 2], 1).estimate()[0]
        numeric = all(isinstance(value, Real) for value in self.model.method.values)
        complexities = np.array(self.model.complexities)
        return flexibility_order(complexities, self.model.direction, error, numeric)

    def _add_metric(self, metric: str, values: Floats, integrated: bool) -> None:
        scenario, tested = self.case.scenario, self.study.metrics[metric].tested
        # What is exact can differ by rounding inside a block, but not from one block to the next.
        size = BLOCK if integrated and scenario.fixed else scenario.group(tested)
        self._tallies[metric].add(Groups.of(values, size))
        most: Floats = np.fmax.reduce(values, axis=0)
        self.largest[metric] = np.fmax(self.largest.get(metric, most), most)
        if self.replicates < MEDIAN_OF:
            self.early[metric].append(values[: MEDIAN_OF - self.replicates])

    def _add_blocks(self, scores: Scores) -> None:
        """A block in which only one replicate could be fitted has no decomposition."""
        excess = Groups.of((scores.realised | scores.expected)["excess_mse"], BLOCK)
        b = excess.counts
        for name, values in scores.decomposition.items():
            self._tallies[f"block/{name}"].add(Groups(values, np.where(b > 1, b, 0)))
        self._tallies["block/lone"].add(Groups(excess.means, np.where(b > 1, 0, b)))

    @cached_property
    def groups(self) -> dict[str, Groups]:
        """By metric, noise integrated out where it can be; and by the other names used above."""
        return {name: tally.groups for name, tally in self._tallies.items()}

    @cached_property
    def whole(self) -> Scores:
        """All that is stacked or summed, over all replicates and tasks."""
        whole = join(self._stacked)
        for (_, name), pool in self._pools.items():
            getattr(whole, name).update(pool.total())
        return whole

    @cached_property
    def fitted(self) -> Ints:
        """In how many replicates each complexity could be fitted."""
        return self.groups[self.train].total

    @cached_property
    def df(self) -> Floats:
        if "df" not in self.groups:
            return np.full(len(self.order), np.nan)
        return self.groups["df"].estimate()[0]

    @cached_property
    def size(self) -> Floats:
        method = self.model.method
        return np.array([method.size(v, self.case.shape) for v in method.values], dtype=float)

    def by_row(self, metric: str) -> Groups:
        """Own data: each row's losses over all reshuffles."""
        total, count = self.whole.rows[metric]
        return Groups((total / np.maximum(count, 1)).T, count.T.astype(int))
