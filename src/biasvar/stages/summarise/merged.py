"""One model's scores on one scenario, boiled down piece by piece in bounded memory."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property, reduce

import numpy as np

from biasvar.arrays import Floats, Ints
from biasvar.fitting.prediction import first_reasons
from biasvar.metrics.averaging import Average
from biasvar.metrics.enough_points import too_few_points, too_few_rows
from biasvar.metrics.monte_carlo import Groups, Mean, Tally, mean_of_valid
from biasvar.metrics.noise import noise_is_heavy
from biasvar.metrics.pooling import Pool
from biasvar.metrics.rows import by_unit
from biasvar.metrics.tails import Tail
from biasvar.scenarios import OwnData, Simulated
from biasvar.scenarios.responses import HUGE
from biasvar.scenarios.sample import BLOCK, response_columns
from biasvar.stages.scores import Named, Piece, Scores, join
from biasvar.study.resolved import Case, Model, Study

COEFFICIENT_VALUES = 4_000_000  # kept as groups, of which there are at least the next number
COEFFICIENT_GROUPS = 50
RUN_VALUES = 100_000  # of one metric, taken in at once


def combined(parts: Sequence[Scores], study: Study, case: Case) -> Scores:
    """What the same replicates have from each of a model's tasks, and what follows from that.

    The first task is the fit on all rows. Where it failed, nothing else counts.
    """
    scores = Scores(reduce(first_reasons, (part.reasons for part in parts)))
    failed = np.isnan(parts[0].traits["fitted"])
    for part in parts:
        for name, arrays in part.only("each", lambda a: np.where(failed, np.nan, a)).items():
            getattr(scores, name).update(arrays)
    realised, expected = scores.expected | scores.realised, scores.realised | scores.expected
    scores.realised |= derived(realised, study, case)
    scores.expected |= derived(expected, study, case)
    return scores


def derived(metrics: Mapping[str, Floats], study: Study, case: Case) -> Named:
    """The metrics that follow from others. On own data, the test MSE is the one it is judged by."""
    scenario, known = case.scenario, dict(metrics)
    found: Named = {}
    if study.measurements and isinstance(scenario, OwnData):
        y = response_columns(np.asarray((scenario.test or scenario.train).y), scenario.classes)
        known["response_variance"] = y.var(axis=-1).sum()
        if study.tune and (cross_validated := f"{study.tune.selector}_mse") in known:
            known.setdefault("test_mse", known[cross_validated])
    for measurement in study.measurements:
        found |= measurement.derive(known, scenario)
    return found


class Merged:
    """Its properties are read after `take_in` has ended."""

    order: Ints  # positions on the path, from the most rigid to the most flexible
    integrated: bool  # whether the noise is integrated out of its test and training errors

    def __init__(self, study: Study, case: Case, model: Model) -> None:
        self.study, self.case, self.model = study, case, model
        self.simulated = "fresh rows" in case.scenario.gives
        self.replicates = 0
        self.averages: dict[str, Average] = {}  # by metric, noise integrated out where it can be
        self.traits: dict[str, Average] = {}
        self.spreads: dict[str, Average] = {}  # own data only
        self.behaviour: Tally | None = None
        self._first: list[Scores] = []  # the replicates that have values by set
        self._stacked: list[Scores] = []
        self._pools: dict[tuple[int, str], Pool] = defaultdict(Pool)  # by task and field

    def average(self, tested: bool) -> Average:
        return Average(self.case.scenario, self.study.replicates, tested)

    def take_in(self, streams: Sequence[Iterable[Piece]]) -> Iterator[tuple[int, Scores]]:
        """Read each task's pieces, however they were cut, side by side.

        Gives each run of replicates that all tasks have, with the number of its first.
        """
        pieces = [iter(stream) for stream in streams]
        waiting: list[Scores | None] = [None] * len(pieces)
        longest = BLOCK * max(RUN_VALUES // (BLOCK * len(self.model.complexities)), 1)
        while self.replicates < self.study.replicates:
            parts = [part or self._open(i, next(pieces[i])) for i, part in enumerate(waiting)]
            count = min(longest, *map(len, parts))
            waiting = [part[count:] for part in parts]
            scores = combined([part[:count] for part in parts], self.study, self.case)
            self._add(scores)
            self.replicates += count
            yield self.replicates - count, scores

    def _open(self, task: int, piece: Piece) -> Scores:
        """Keep what does not go by replicate."""
        for name, pool in piece.pools.items():
            for span in pool:
                self._pools[task, name].add(span)
        stacked = Scores(piece.scores.reasons[:0].copy(), **piece.scores.only("stacked"))
        if stacked.behaviour:
            means, counts = stacked.behaviour.pop("means"), stacked.behaviour.pop("counts")
            most = int(np.clip(COEFFICIENT_VALUES // means[0].size, COEFFICIENT_GROUPS, 500))
            self.behaviour = self.behaviour or Tally(most)
            self.behaviour.add(Groups(means, counts.astype(int)))
        self._stacked.append(stacked)
        return piece.scores

    def _add(self, scores: Scores) -> None:
        if not self.replicates:
            self.order = self.model.flexibility.order(self._variance(scores))
            self.integrated = "excess_mse" in scores.expected
        metrics = scores.realised | scores.expected
        if "bayes_error" in metrics:
            metrics["excess_error"] = metrics["test_error"] - metrics["bayes_error"]
        for name, values in metrics.items():
            tested = name not in self.study.metrics or self.study.metrics[name].tested
            self.averages.setdefault(name, self.average(tested)).add(values)
        for name, values in scores.traits.items():  # a penalty can be infinite
            self.traits.setdefault(name, self.average(False)).add(
                np.where(np.isinf(values), HUGE, values)
            )
        if not self.simulated:
            for name, values in scores.spread.items():
                self.spreads.setdefault(name, self.average(False)).add(values)
        if self.study.measurements and (wanted := self._count_by_set - self.replicates) > 0:
            self._first.append(scores[:wanted])

    def _variance(self, scores: Scores) -> Floats:
        """From the replicates that every study has, so that adding more changes no choice."""
        if "variance" in scores.traits:
            return mean_of_valid(scores.traits["variance"][:BLOCK], axis=0)
        return self._stacked[0].paths.get("variance", np.zeros((1, scores.reasons.shape[1])))[0]

    @property
    def _count_by_set(self) -> int:
        return sum(len(part.realised_by_set.get("test_mse", ())) for part in self._stacked)

    @cached_property
    def whole(self) -> Scores:
        """All that is stacked or summed, over all replicates and tasks."""
        whole = join(self._stacked)
        for (_, name), pool in self._pools.items():
            getattr(whole, name).update(pool.total())
        realised, expected = whole.realised_by_set, whole.expected_by_set
        if "bayes_error" in expected:
            expected["excess_error"] = realised["test_error"] - expected["bayes_error"]
        if self._first:
            first = join(self._first)
            realised |= self._derived_by_set(first.expected | first.realised, expected | realised)
            expected |= self._derived_by_set(first.realised | first.expected, realised | expected)
        return whole

    def _derived_by_set(self, values: Named, offsets: Named) -> Named:
        moved = {name: values[name][..., None] + offsets.get(name, 0) for name in values}
        found = derived(moved, self.study, self.case)
        return {name: a - a.mean(axis=-1, keepdims=True) for name, a in found.items()}

    def mean(self, metric: str) -> Mean:
        by_set = self.whole.realised_by_set | self.whole.expected_by_set
        return self.averages[metric].mean(by_set.get(metric))

    @cached_property
    def fitted(self) -> Ints:
        """In how many replicates each position could be fitted."""
        return self.traits["fitted"].mean().count

    @property
    def tail(self) -> Tail:
        """Of the error that shows wild fits best."""
        return (self.averages.get("excess_mse") or self.averages["test_mse"]).tail

    @property
    def heavy_noise(self) -> bool:
        scenario = self.case.scenario
        return isinstance(scenario, Simulated) and noise_is_heavy(scenario)

    def lacks_points(self, name: str) -> bool:
        """Whether a metric's mean rests on too few draws of x."""
        metric, scenario = self.study.metrics[name], self.case.scenario
        if metric.tested:
            return too_few_points(scenario, self.study.replicates, name)
        return metric.loss == "squared" and too_few_rows(scenario, self.study.replicates)

    def trait(self, name: str) -> Floats:
        """Its mean at each position."""
        if name not in self.traits:
            return np.full(len(self.order), np.nan)
        return np.where(self.traits[name].largest == HUGE, np.inf, self.traits[name].estimate)

    @cached_property
    def size(self) -> Floats:
        method = self.model.method
        return np.array([method.size(v, self.case.shape) for v in method.values], dtype=float)

    @cached_property
    def units(self) -> dict[str, Groups]:
        """Own data: by metric, the mean over all reshuffles for each unit of rows."""
        found = {metric: by_unit(totals) for metric, totals in self.whole.rows.items()}
        return found | self.derived_by_unit(found)

    def derived_by_unit(self, units: dict[str, Groups]) -> dict[str, Groups]:
        tune = self.study.tune
        judged = units.get("test_mse") or (tune and units.get(f"{tune.selector}_mse"))
        if not judged:
            return {}
        means = derived({"test_mse": judged.means}, self.study, self.case)
        return {name: Groups(values, judged.counts) for name, values in means.items()}
