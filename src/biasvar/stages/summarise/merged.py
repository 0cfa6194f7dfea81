"""One model's scores on one scenario, boiled down piece by piece.

What has both a replicate and a complexity axis is reduced to block means as it passes, so no more
than one piece is ever in memory.
"""

from collections import defaultdict
from functools import cached_property
from numbers import Real
from typing import NamedTuple

import numpy as np

from biasvar.arrays import Floats, Ints
from biasvar.metrics.losses import metric_name
from biasvar.metrics.monte_carlo import Groups
from biasvar.metrics.pooling import Pool, Sums
from biasvar.scenarios import Simulation
from biasvar.scenarios.sample import BLOCK
from biasvar.stages.fit.scores import Scores, spans, under
from biasvar.study.resolved import Case, Model, Study
from biasvar.validation.selection import at_choice, flexibility_order, select

MEDIAN_OF = 2000  # replicates


class Selector(NamedTuple):
    loss: str
    selector: str | None
    rule: str


class Merged:
    def __init__(self, study: Study, case: Case, model: Model) -> None:
        self.study, self.case, self.model = study, case, model
        self.simulated = isinstance(case.scenario, Simulation)
        self.group = BLOCK if self.simulated else 1  # replicates that are not independent
        self.replicates = 0
        self.largest: dict[str, Floats] = {}
        self._groups: dict[str, list[Groups]] = defaultdict(list)
        self._stacks: dict[str | Selector, list[np.ndarray]] = defaultdict(list)
        self._pool = Pool()

    def add(self, piece: Scores) -> None:
        realised = under("realised", piece)
        if not self.replicates:
            self.order = self._order(realised)
        for metric, values in (realised | under("expected", piece)).items():
            self._groups[metric].append(Groups.of(values, self.group))
            most: Floats = np.fmax.reduce(values, axis=0)
            self.largest[metric] = np.fmax(self.largest.get(metric, most), most)
            if self.replicates < MEDIAN_OF:
                self._stacks[f"early/{metric}"].append(values[: MEDIAN_OF - self.replicates])
        for name, values in piece.items():
            if name.startswith(("fit/", "spread/")):
                self._groups[name].append(Groups.of(values, self.group))
            elif name.startswith(("block/", "first/")):
                self._stacks[name].append(values)
        self._choose(piece)
        for span in spans(piece):
            self._pool.add(span)
        self.replicates += len(next(iter(realised.values())))

    def _order(self, realised: Scores) -> Ints:
        """From the first replicates alone, so that adding more changes no earlier choice."""
        train = realised[metric_name("train", self.study.losses[0])][: self.group]
        numeric = all(isinstance(value, Real) for value in self.model.method.values)
        error = Groups.of(train, 1).estimate()[0]
        return flexibility_order(
            np.array(self.model.complexities), self.model.direction, error, numeric
        )

    def _choose(self, piece: Scores) -> None:
        """Each selector's position, score, test error and regret in each replicate: (R, 4)."""
        for chooser in self.selectors(piece):
            metric = metric_name(str(chooser.selector), chooser.loss)
            score = piece[f"realised/{metric}"]
            unknown = np.full_like(score, np.nan)
            test = piece.get(f"realised/{metric_name('test', chooser.loss)}", unknown)
            choice = select(score, piece.get(f"spread/{metric}", unknown), self.order, chooser.rule)
            error = at_choice(test, choice)
            regret = error - np.fmin.reduce(test, axis=1)
            self._stacks[chooser].append(
                np.column_stack([choice, at_choice(score, choice), error, regret])
            )
        if self.simulated and (len(self.order) == 1 or self.tuner in self._stacks):
            for loss in self.study.losses:
                test = piece[f"realised/{metric_name('test', loss)}"]
                if len(self.order) > 1:
                    test = at_choice(test, self._stacks[self.tuner][-1][:, 0].astype(int))
                self._stacks[f"tuned/{loss}"].append(test.ravel())

    def selectors(self, piece: Scores) -> list[Selector]:
        return [
            Selector(loss, scheme.name, rule)
            for loss in self.study.losses
            for scheme in self.study.schemes
            for rule in (["min"] if scheme.name == "gcv" else ["min", "one_se"])
            if f"realised/{metric_name(scheme.name, loss)}" in piece
        ]

    @property
    def tuner(self) -> Selector:
        tune = self.study.tune
        return Selector(tune.loss, tune.selector, tune.rule)

    @cached_property
    def groups(self) -> dict[str, Groups]:
        """By metric, noise integrated out where it can be; also `fit/df` and `spread/METRIC`."""
        return {name: Groups.join(parts) for name, parts in self._groups.items()}

    @cached_property
    def stacks(self) -> Scores:
        return {k: np.concatenate(v) for k, v in self._stacks.items() if isinstance(k, str)}

    @cached_property
    def choices(self) -> dict[Selector, Floats]:
        return {k: np.concatenate(v) for k, v in self._stacks.items() if not isinstance(k, str)}

    @cached_property
    def sums(self) -> Sums:
        return self._pool.total()

    @cached_property
    def fitted(self) -> Ints:
        """In how many replicates each complexity could be fitted."""
        return self.groups[metric_name("train", self.study.losses[0])].total

    @cached_property
    def df(self) -> Floats:
        known = self.groups.get("fit/df")
        return known.estimate()[0] if known else np.full(len(self.order), np.nan)

    @cached_property
    def size(self) -> Floats:
        method = self.model.method
        return np.array([method.size(v, self.case.shape) for v in method.values], dtype=float)

    def by_row(self, metric: str) -> Groups:
        """Own data: each row's loss, averaged over reshuffles."""
        total, count = self.sums[f"rows/{metric}"]
        return Groups((total / np.maximum(count, 1)).T, (count > 0).T.astype(int))

    def median_choice(self, choice: Floats) -> int:
        """The middle of some chosen positions, by flexibility; −1 if there is none."""
        ranks = np.sort(np.argsort(self.order)[choice[choice >= 0].astype(int)])
        return int(self.order[ranks[(len(ranks) - 1) // 2]]) if len(ranks) else -1
