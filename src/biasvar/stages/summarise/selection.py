"""Selection as an object of study: the `selection` and `selection_summary` tables."""

from typing import Any

import numpy as np
import pyarrow as pa

from biasvar.arrays import Floats, Ints
from biasvar.scenarios.base import BY_SET
from biasvar.stages.scores import Scores
from biasvar.stages.summarise.columns import Tabulator, labelled, model_columns, places
from biasvar.stages.summarise.merged import Merged
from biasvar.validation.selection import TIED, Tune, at_choice

NORMAL_95 = 1.96
UNTESTED = ("cv_error", "cv_se")
TESTED = ("test_error", "regret", "optimism", "hit_rate", "coverage")
SHARES = ("hit_rate", "coverage")


class Choices:
    """What each of the W ways of tuning picks in each replicate, and how that fit does."""

    def __init__(self, merged: Merged, first: Scores) -> None:
        self._merged, study = merged, merged.study
        self.ways = [
            Tune(estimator, selector, rule, loss)
            for loss in study.losses
            for estimator in study.estimators
            for selector in estimator.selectors
            for rule in estimator.rules
            if loss.metric(selector) in first.realised
        ]
        self._picked = np.zeros((len(self.ways), len(merged.order)), int)
        self._untested, self._tested = merged.average(False), merged.average(True)
        self._early: list[Ints] = []  # (R, 2, W): the chosen position, and the best one

    def add(self, scores: Scores, first: int, tabulate: Tabulator) -> pa.Table:
        """Choose in scores that start at replicate `first`. Gives their rows of `selection`."""
        each = [self._choose(scores, way) for way in self.ways]
        found = {name: np.column_stack([way[name] for way in each]) for name in each[0]}
        choice = found["choice"]
        for picked, positions in zip(self._picked, choice.T, strict=True):
            picked += np.bincount(positions[positions >= 0], minlength=len(picked))
        self._untested.add(np.stack([found[name] for name in UNTESTED], axis=1))
        self._tested.add(np.stack([found[name] for name in TESTED], axis=1))
        if first < BY_SET:
            self._early.append(np.stack([choice, found["best"]], axis=1))
        r, w = places(choice.shape)
        columns = {**self._labels(w), "replicate": first + r}
        columns |= model_columns(self._merged.model, np.maximum(choice, 0))
        kept = ("cv_error", "cv_se", "test_error", "regret", "coverage")
        return tabulate(columns | {name: found[name] for name in kept}, keep=choice >= 0)

    def _choose(self, scores: Scores, way: Tune) -> dict[str, np.ndarray]:
        """Regret and optimism are positive where they are bad, whichever way the loss runs."""
        score, se, sign = scores.realised[way.metric], scores.spread[way.metric], way.loss.sign
        test = scores.realised.get(way.loss.metric("test"), np.full_like(score, np.nan))
        choice = way.select(score, se, self._merged.order)
        best = np.where(np.isnan(test), np.inf, sign * test).argmin(axis=1)
        cv_error, cv_se, error = (at_choice(values, choice) for values in (score, se, test))
        regret, optimism = sign * (error - at_choice(test, best)), sign * (error - cv_error)
        unknown = 0 * error  # NaN where there is no test error
        return {
            "choice": choice,
            "best": best,
            "cv_error": cv_error,
            "cv_se": cv_se,
            "test_error": error,
            "regret": regret,
            "optimism": optimism,
            "hit_rate": unknown + (regret <= TIED * error),
            "coverage": unknown + (np.abs(optimism) <= NORMAL_95 * cv_se),
        }

    def picked_by(self, way: Tune | None) -> Ints:
        """How often each position was chosen. With no way to choose, there is just one."""
        return self._picked[self.ways.index(way)] if way else np.ones(1, int)

    def typical(self, way: Tune) -> int:
        """The middle one, by flexibility, of the chosen positions; −1 if there is none.

        Where the positions lie along no one scale, it is the commonest.
        """
        order, model = self._merged.order, self._merged.model
        counts = self.picked_by(way)[order]
        if not counts.any():
            return -1
        if model.others or not model.ordered:
            return int(order[counts.argmax()])
        return int(order[np.searchsorted(counts.cumsum(), (counts.sum() + 1) // 2)])

    def summary(self, tabulate: Tabulator) -> pa.Table:
        typical = np.array([self.typical(way) for way in self.ways])
        columns = self._labels(np.arange(len(typical)))
        columns |= model_columns(self._merged.model, np.maximum(typical, 0))
        columns["median_complexity"] = columns.pop("complexity")
        means = {UNTESTED: self._untested.mean(), TESTED: self._tested.mean(self._by_set())}
        shares = SHARES if len(self._merged.order) > 1 else ("coverage",)  # else it always hits
        for names, mean in means.items():
            se, share_se = mean.se, mean.share_se
            for i, name in enumerate(names):
                columns[name] = mean.estimate[i]
                columns[f"{name}_mcse"] = share_se[i] if name in shares else se[i]
        return tabulate(columns | {"replicates": self._picked.sum(axis=1)}, keep=typical >= 0)

    def _by_set(self) -> Floats | None:
        """What the `TESTED` values owe to each set of test points, (r, values, W, S)."""
        by_set, early, found = self._merged.whole.realised_by_set, np.concatenate(self._early), []
        for w, way in enumerate(self.ways):
            if (test := by_set.get(way.loss.metric("test"))) is None:
                return None
            error, best = (at_choice(test, positions) for positions in early[: len(test), :, w].T)
            found.append([error, error - best, error, 0 * error, 0 * error])
        return np.transpose(found, (2, 1, 0, 3))

    def _labels(self, codes: Ints) -> dict[str, Any]:
        return {
            "model": self._merged.model.name,
            "loss": labelled([way.loss.name for way in self.ways], codes),
            "selector": labelled([way.selector for way in self.ways], codes),
            "rule": labelled([way.rule for way in self.ways], codes),
        }
