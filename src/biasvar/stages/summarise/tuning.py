"""A model at its tuned position: its errors there, and the `tuned_metrics` table."""

from abc import ABC, abstractmethod
from collections import defaultdict
from functools import cached_property

import numpy as np
import pyarrow as pa

from biasvar.arrays import Floats, Ints
from biasvar.metrics.averaging import Average
from biasvar.metrics.losses import LOSSES, SQUARED, Loss
from biasvar.metrics.monte_carlo import Groups, median
from biasvar.metrics.tails import dangerous, exposed_to_wild_fits, wild_from
from biasvar.scenarios.base import BY_SET
from biasvar.stages.fit.own_data import NESTED
from biasvar.stages.scores import Scores
from biasvar.stages.summarise.averages import BLANK, Statistics
from biasvar.stages.summarise.columns import Tabulator, labelled, model_columns
from biasvar.stages.summarise.contest import Errors, Tuned
from biasvar.stages.summarise.merged import Merged
from biasvar.stages.summarise.selection import Choices
from biasvar.validation.selection import at_choice


class Tuning(ABC):
    """A model at the position that the study's `tune` setting picks."""

    basis: str

    def __init__(self, merged: Merged, choices: Choices) -> None:
        self.merged, self.choices, self.tune = merged, choices, merged.study.tune
        self.single = len(merged.order) == 1
        self.chooses = self.tune in choices.ways

    def add(self, scores: Scores) -> None:  # noqa: B027
        """Take in the next replicates."""

    @property
    def position(self) -> int:
        """−1 if nothing chooses among the positions, or if none could be fitted."""
        if self.single:
            return 0 if self.merged.fitted[0] else -1
        return self._chosen() if self.chooses else -1

    @abstractmethod
    def _chosen(self) -> int: ...

    @abstractmethod
    def errors(self, loss: Loss) -> Errors | None: ...

    @abstractmethod
    def metrics(self, summary: dict[str, Statistics]) -> dict[str, Statistics]:
        """By metric, its values at the chosen position."""

    def metrics_table(self, summary: dict[str, Statistics], tabulate: Tabulator) -> pa.Table:
        found = self.metrics(summary)
        columns = model_columns(self.merged.model, np.array([self.position]))
        columns["metric"] = labelled(list(found), np.arange(len(found)))
        for name in ("estimate", "mcse", "se", "median", "heavy_tail"):
            columns[name] = np.array([(BLANK | values)[name] for values in found.values()])
        return tabulate(columns, keep=~np.isnan(columns["estimate"]))

    def _at_position(self, statistics: Statistics) -> Statistics:
        C = len(self.merged.order)
        return {name: np.broadcast_to(each, C)[self.position] for name, each in statistics.items()}

    def finished(self) -> "Tuned":
        merged, c = self.merged, self.position
        columns = model_columns(merged.model, np.array([c]))
        columns |= {"df": merged.trait("df")[c], "size": merged.size[c], "basis": self.basis}
        errors = {loss: self.errors(loss) for loss in merged.study.losses}
        return Tuned(columns, {loss: found for loss, found in errors.items() if found})


class ByReplicate(Tuning):
    """Simulated data: each replicate makes its own choice, which is judged against the truth."""

    basis = "truth"

    def __init__(self, merged: Merged, choices: Choices) -> None:
        super().__init__(merged, choices)
        self._early: list[Ints] = []
        self._errors: dict[Loss, list[Floats]] = defaultdict(list)
        self._averages: dict[str, Average] = {}

    def add(self, scores: Scores) -> None:
        merged, tune, choice = self.merged, self.tune, np.zeros(len(scores), int)
        if not self.single:
            if not (self.chooses and tune):
                return
            choice = tune.select(
                scores.realised[tune.metric], scores.spread[tune.metric], merged.order
            )
        if sum(map(len, self._early)) < BY_SET:
            self._early.append(choice)
        for name, values in (scores.expected | scores.realised).items():
            metric = merged.study.metrics.get(name)
            if metric and not metric.across_fits:
                average = self._averages.setdefault(name, merged.average(metric.tested))
                average.add(at_choice(values, choice))
        for loss in merged.study.losses:
            if (test := scores.realised.get(loss.metric("test"))) is not None:
                self._errors[loss].append(at_choice(test, choice))

    def _chosen(self) -> int:
        assert self.tune
        return self.choices.typical(self.tune)

    def _by_set(self, name: str) -> Floats | None:
        whole = self.merged.whole
        by_set = (whole.expected_by_set | whole.realised_by_set).get(name)
        if by_set is None:
            return None
        return at_choice(by_set, np.concatenate(self._early)[: len(by_set)])

    def errors(self, loss: Loss) -> Errors | None:
        return self._tested.get(loss)

    @cached_property
    def _tested(self) -> dict[Loss, Errors]:
        return {loss: self._errors_under(loss) for loss in self._errors}

    def _errors_under(self, loss: Loss) -> Errors:
        name, values = loss.metric("test"), np.concatenate(self._errors[loss])
        units, middle = Groups.of(values), float(median(values))
        heavy = not loss.bounded and self._heavy(loss, float(units.estimate()[1]))
        heavy |= self.merged.lacks_points(name)
        return Errors(units, middle, np.isnan(values).mean(), heavy, by_set=self._by_set(name))

    def _heavy(self, loss: Loss, se: float) -> bool:
        """Its own errors may show it; or the noise; or the positions that it picks."""
        merged, name = self.merged, loss.metric("test")
        own, path = self._averages[name], merged.averages[name]
        own_tail, path_tail, uninformed = own.tail, path.tail, 0.0
        if loss == SQUARED:
            if merged.heavy_noise:
                return True
            own_tail, path_tail = self._averages.get("excess_mse", own).tail, merged.tail
            uninformed = np.fmax.reduce(merged.averages["response_variance"].estimate)
        if own.tail.outlier or (own_tail.heavy and own.largest > wild_from(own.median, uninformed)):
            return True
        heavy = path_tail.heavy_along(merged.order)
        heavy = dangerous(heavy, path.largest, wild_from(path.median, uninformed))
        picked = self.choices.picked_by(None if self.single else self.tune)
        return exposed_to_wild_fits(picked, heavy, path.estimate - path.median, se)

    def metrics(self, summary: dict[str, Statistics]) -> dict[str, Statistics]:
        """Bias and variance belong to one position, so a path has none at its varying choices."""
        found = {}
        for name, metric in self.merged.study.metrics.items():
            if average := self._averages.get(name):
                mean = average.mean(self._by_set(name))
                found[name] = {"estimate": mean.estimate, "median": average.median}
                found[name]["mcse"] = mean.share_se if metric.share else mean.se
                heavy = self.merged.lacks_points(name)
                held_out = metric.of_one_fit and metric.source != "train"
                if held_out and metric.loss and (errors := self.errors(LOSSES[metric.loss])):
                    heavy |= errors.heavy_tail
                found[name]["heavy_tail"] = np.array(heavy)
            elif self.single and name in summary:
                found[name] = self._at_position(summary[name])
        return found


class ByRows(Tuning):
    """Own data: one choice, from the scores averaged over reshuffles.

    It is judged on the test file; else by nested errors, where there was a choice to make.
    """

    @property
    def source(self) -> str | None:
        metrics = self.merged.averages
        for source in ("test", NESTED, self.tune.selector if self.tune else None):
            if any(loss.metric(source) in metrics for loss in self.merged.study.losses):
                return source
        return None

    @property
    def basis(self) -> str:  # type: ignore[override]
        if self.source == "test":
            return "test"
        return NESTED if self.source == NESTED and not self.single else "cv"

    @property
    def judged_position(self) -> int:
        """Nested errors are those of a path of one."""
        return 0 if self.source == NESTED else self.position

    def _chosen(self) -> int:
        assert self.tune
        merged, metric = self.merged, self.tune.metric
        score, se = merged.averages[metric].estimate, merged.spreads[metric].estimate
        return int(self.tune.select(score[None], se[None], merged.order)[0])

    def errors(self, loss: Loss) -> Errors | None:
        merged, name = self.merged, loss.metric(self.source)
        if name not in merged.units:
            return None
        average, c = merged.averages[name], self.position
        scored = average.mean().count[c]
        if self.source == NESTED:  # which leaves out reshuffles of a large table, without failing
            plain = merged.averages.get(self.tune.metric) if self.tune else None
            scored = plain.mean().count[c] if plain else merged.fitted[c]
        return Errors(
            merged.units[name][:, self.judged_position],
            average.median[c],
            1 - scored / merged.replicates,
            reshuffles=None if self.source == "test" else average.early[:, c],
        )

    def metrics(self, summary: dict[str, Statistics]) -> dict[str, Statistics]:
        """What follows from the error, as R² does, follows from the nested one."""
        merged = self.merged
        found = {name: self._at_position(statistics) for name, statistics in summary.items()}
        if self.source == NESTED and (nested := merged.units.get("nested_mse")):
            for name, units in merged.derived_by_unit({"test_mse": nested}).items():
                mean = units[:, 0].mean()
                mcse = found.get(name, BLANK)["mcse"]
                found[name] = {"estimate": mean.estimate, "mcse": mcse, "se": mean.se}
        return found
