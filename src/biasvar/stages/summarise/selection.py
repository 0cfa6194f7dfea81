"""Selection as an object of study: the `selection` and `selection_summary` tables."""

from collections import defaultdict
from typing import Any

import numpy as np
import pyarrow as pa

from biasvar.arrays import Floats, Ints
from biasvar.metrics.losses import LOSSES
from biasvar.metrics.monte_carlo import Groups, Tally
from biasvar.stages.scores import Scores
from biasvar.stages.summarise.columns import Tabulator, labelled, model_columns, places
from biasvar.stages.summarise.merged import Merged
from biasvar.study.resolved import Tune
from biasvar.validation.selection import TIED, at_choice, select

TESTED = ("test_error", "regret", "optimism", "hit_rate")


class Choices:
    """What each of the S ways of tuning picks in each replicate, and how that fit does."""

    def __init__(self, merged: Merged, first: Scores) -> None:
        self._merged, study = merged, merged.study
        self.ways = [
            Tune(selector, rule, loss.name)
            for loss in study.losses
            for estimator in study.estimators
            for selector in estimator.selectors
            for rule in estimator.rules
            if loss.metric(selector) in first.realised
        ]
        self._picked = np.zeros((len(self.ways), len(merged.order)), int)
        self._scores, self._tested = Tally(), Tally()
        self._tuned: dict[str, list[Floats]] = defaultdict(list)

    def add(self, scores: Scores, first: int, tabulate: Tabulator) -> pa.Table | None:
        """Choose in scores that start at replicate `first`. Gives its rows of `selection`."""
        merged, scenario = self._merged, self._merged.case.scenario
        if len(merged.order) == 1:
            self._keep_tuned(scores, np.zeros(merged.replicates - first, int))
        if not self.ways:
            return None
        found = zip(*(self._choose(scores, way) for way in self.ways), strict=True)
        choice, cv_error, test_error, regret = map(np.column_stack, found)
        if len(merged.order) > 1 and merged.study.tune in self.ways:
            self._keep_tuned(scores, choice[:, self.ways.index(merged.study.tune)])
        self._picked += (choice[..., None] == np.arange(len(merged.order))).sum(axis=0)
        hit = np.where(np.isnan(regret), np.nan, regret <= TIED * test_error)
        tested = np.stack([test_error, regret, test_error - cv_error, hit], axis=1)
        self._scores.add(Groups.of(cv_error, scenario.group(tested=False)))
        self._tested.add(Groups.of(tested, scenario.group(tested=True)))
        r, s = places(choice.shape)
        columns = {**self._labels(s), "replicate": first + r}
        columns |= model_columns(merged.model, np.maximum(choice, 0))
        columns |= {"cv_error": cv_error, "test_error": test_error, "regret": regret}
        return tabulate(columns, keep=choice >= 0)

    def _choose(self, scores: Scores, way: Tune) -> tuple[Ints, Floats, Floats, Floats]:
        """Each replicate's position, with its score, test error and regret."""
        loss = LOSSES[way.loss]
        metric = loss.metric(way.selector)
        score = scores.realised[metric]
        unknown = np.full_like(score, np.nan)
        test = scores.realised.get(loss.metric("test"), unknown)
        choice = select(score, scores.spread[metric], self._merged.order, way.rule)
        error = at_choice(test, choice)
        return choice, at_choice(score, choice), error, error - np.fmin.reduce(test, axis=1)

    def _keep_tuned(self, scores: Scores, choice: Ints) -> None:
        for loss in self._merged.study.losses if self._merged.simulated else ():
            test = scores.realised[loss.metric("test")]
            self._tuned[loss.name].append(at_choice(test, choice))

    def tuned_errors(self, loss: str) -> Floats:
        """Simulated data: each replicate's test error under the study's `tune` setting."""
        return np.concatenate(self._tuned[loss])

    def median(self, way: Tune) -> int:
        """The middle of the chosen positions, by flexibility; −1 if there is none."""
        order = self._merged.order
        upto = self._picked[self.ways.index(way), order].cumsum()
        return int(order[np.searchsorted(upto, (upto[-1] + 1) // 2)]) if upto[-1] else -1

    def summary(self, tabulate: Tabulator) -> pa.Table:
        middle = np.array([self.median(way) for way in self.ways])
        columns = self._labels(np.arange(len(middle)))
        columns["median_complexity"] = np.array(self._merged.model.complexities)[middle]
        columns["cv_error"], columns["cv_error_mcse"] = self._scores.groups.estimate()
        for name, mean, mcse in zip(TESTED, *self._tested.groups.estimate(), strict=True):
            columns |= {name: mean, f"{name}_mcse": mcse}
        return tabulate(columns | {"replicates": self._picked.sum(axis=1)}, keep=middle >= 0)

    def _labels(self, codes: Ints) -> dict[str, Any]:
        return {"model": self._merged.model.name} | {
            name: labelled([getattr(way, name) for way in self.ways], codes)
            for name in ("loss", "selector", "rule")
        }
