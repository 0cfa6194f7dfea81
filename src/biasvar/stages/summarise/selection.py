"""Selection as an object of study: the `selection` and `selection_summary` tables."""

from collections import defaultdict
from typing import Any

import numpy as np
import pyarrow as pa

from biasvar.arrays import Floats, Ints
from biasvar.metrics.losses import metric_name
from biasvar.metrics.monte_carlo import Groups, Tally
from biasvar.stages.fit.scores import Scores
from biasvar.stages.summarise.columns import Tabulator, labelled, model_columns, places
from biasvar.stages.summarise.merged import Merged
from biasvar.study.resolved import Tune
from biasvar.validation.schemes import Gcv
from biasvar.validation.selection import TIED, at_choice, select

TESTED = ("test_error", "regret", "optimism", "hit_rate")


class Choices:
    """What each of the S ways of tuning picks in each replicate, and how that fit does."""

    def __init__(self, merged: Merged, first_piece: Scores) -> None:
        self._merged, study = merged, merged.study
        self.ways = [
            Tune(scheme.name, rule, loss)
            for loss in study.losses
            for scheme in study.schemes
            for rule in (["min"] if isinstance(scheme, Gcv) else ["min", "one_se"])
            if f"realised/{metric_name(scheme.name, loss)}" in first_piece
        ]
        self._picked = np.zeros((len(self.ways), len(merged.order)), int)
        self._scores, self._tested = Tally(), Tally()
        self._tuned: dict[str, list[Floats]] = defaultdict(list)

    def add(self, piece: Scores, first: int, tabulate: Tabulator) -> pa.Table | None:
        """Choose in a piece that starts at replicate `first`. Gives its rows of `selection`."""
        merged, scenario = self._merged, self._merged.case.scenario
        if len(merged.order) == 1:
            self._keep_tuned(piece, np.zeros(merged.replicates - first, int))
        if not self.ways:
            return None
        found = zip(*(self._choose(piece, way) for way in self.ways), strict=True)
        choice, cv_error, test_error, regret = map(np.column_stack, found)
        if len(merged.order) > 1 and merged.study.tune in self.ways:
            self._keep_tuned(piece, choice[:, self.ways.index(merged.study.tune)])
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

    def _choose(self, piece: Scores, way: Tune) -> tuple[Ints, Floats, Floats, Floats]:
        """Each replicate's position, with its score, test error and regret."""
        metric = metric_name(way.selector, way.loss)
        score = piece[f"realised/{metric}"]
        unknown = np.full_like(score, np.nan)
        test = piece.get(f"realised/{metric_name('test', way.loss)}", unknown)
        choice = select(score, piece.get(f"spread/{metric}", unknown), self._merged.order, way.rule)
        error = at_choice(test, choice)
        return choice, at_choice(score, choice), error, error - np.fmin.reduce(test, axis=1)

    def _keep_tuned(self, piece: Scores, choice: Ints) -> None:
        for loss in self._merged.study.losses if self._merged.simulated else ():
            test = piece[f"realised/{metric_name('test', loss)}"]
            self._tuned[loss].append(at_choice(test, choice))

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
