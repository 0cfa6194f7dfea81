"""Tuned models: the `tuned`, `tuned_metrics` and `comparison` tables."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations
from typing import Any

import numpy as np
import pyarrow as pa

from biasvar.arrays import Floats, Ints
from biasvar.metrics.averaging import Average
from biasvar.metrics.losses import LOSSES, SQUARED, Loss
from biasvar.metrics.monte_carlo import Groups, Mean, mean_of_valid, median
from biasvar.metrics.tails import WILD, exposed_to_wild_fits
from biasvar.scenarios.base import BY_SET
from biasvar.stages.fit.own_data import NESTED
from biasvar.stages.scores import Scores
from biasvar.stages.summarise.averages import Statistics
from biasvar.stages.summarise.columns import Tabulator, labelled, model_columns
from biasvar.stages.summarise.merged import Merged
from biasvar.stages.summarise.selection import Choices
from biasvar.validation.selection import TIED, at_choice

# Standard errors, beyond the 95% interval, by which a model must beat the baseline. Errors over
# rows miss how much a table's own accidents move every fold alike.
CLEARLY = 0.5


@dataclass(frozen=True)
class Errors:
    """A tuned model's errors under one loss: for each replicate or, on own data, for each unit."""

    units: Groups  # (units,)
    by_set: Floats | None = None
    median: float = np.nan
    heavy_tail: bool = False
    failure_share: float = 0.0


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
    def metrics(self, summary: dict[str, Statistics]) -> dict[str, tuple[float, float, float]]:
        """The `estimate`, `mcse` and `se` of each metric at the chosen position."""

    def metrics_table(self, summary: dict[str, Statistics], tabulate: Tabulator) -> pa.Table:
        found = self.metrics(summary)
        estimate, mcse, se = np.reshape(list(found.values()), (-1, 3)).T
        heavy = np.array([self._heavy_metric(name, summary) for name in found])
        columns = model_columns(self.merged.model, np.array([self.position]))
        columns["metric"] = labelled(list(found), np.arange(len(found)))
        return tabulate(
            columns | {"estimate": estimate, "mcse": mcse, "se": se, "heavy_tail": heavy},
            ~np.isnan(estimate),
        )

    def _heavy_metric(self, name: str, summary: dict[str, Statistics]) -> bool:
        return False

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
        return (
            None
            if by_set is None
            else at_choice(by_set, np.concatenate(self._early)[: len(by_set)])
        )

    def errors(self, loss: Loss) -> Errors | None:
        return self._tested.get(loss)

    @cached_property
    def _tested(self) -> dict[Loss, Errors]:
        return {loss: self._errors_under(loss) for loss in self._errors}

    def _errors_under(self, loss: Loss) -> Errors:
        name, values = loss.metric("test"), np.concatenate(self._errors[loss])
        units, middle = Groups.of(values), float(median(values))
        heavy = not loss.bounded and self._heavy(loss, float(units.estimate()[1]))
        return Errors(units, self._by_set(name), middle, heavy, np.isnan(values).mean())

    def _heavy_metric(self, name: str, summary: dict[str, Statistics]) -> bool:
        metric = self.merged.study.metrics[name]
        if metric.across_fits:
            return bool(np.any(summary[name].get("heavy_tail", False)))
        if metric.loss and metric.source != "train" and metric.of_one_fit:
            errors = self._tested.get(LOSSES[metric.loss])
            return bool(errors and errors.heavy_tail)
        return False

    def _heavy(self, loss: Loss, se: float) -> bool:
        """Its own errors may show it; or the noise; or the positions that it picks."""
        name = loss.metric("test")
        own = self._averages[name]
        shape = self._averages.get("excess_mse", own) if loss == SQUARED else own
        if own.tail.outlier or (shape.tail.heavy and own.largest > WILD * own.median):
            return True
        if loss == SQUARED and self.merged.heavy_noise:
            return True
        path = self.merged.averages[name]
        tail = self.merged.tail if loss == SQUARED else path.tail
        heavy = tail.heavy_along(self.merged.order) & (path.largest > WILD * path.median)
        picked = self.choices.picked_by(None if self.single else self.tune)
        return exposed_to_wild_fits(picked, heavy, path.estimate - path.median, se)

    def metrics(self, summary: dict[str, Statistics]) -> dict[str, tuple[float, float, float]]:
        """Bias and variance belong to one position, so a path has none at its varying choices."""
        found = {}
        for name, metric in self.merged.study.metrics.items():
            if name in self._averages:
                mean = self._averages[name].mean(self._by_set(name))
                found[name] = mean.estimate, mean.share_se if metric.share else mean.se, np.nan
            elif self.single and name in summary:
                found[name] = summary[name]["estimate"][0], summary[name]["mcse"][0], np.nan
        return found  # type: ignore[return-value]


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
        scored = name if self.source != NESTED or self.single else self.tune.metric  # type: ignore[union-attr]
        failed = 1 - merged.averages[scored].mean().count[self.position] / merged.replicates
        if self.source == NESTED and self.single:
            failed = 1 - merged.fitted[0] / merged.replicates
        middle = merged.averages[name].median[self.position]
        return Errors(merged.units[name][:, self.judged_position], None, middle, False, failed)

    def metrics(self, summary: dict[str, Statistics]) -> dict[str, tuple[float, float, float]]:
        merged, c = self.merged, self.position
        found = {
            name: (s["estimate"][c], s["mcse"][c], s["se"][c] if "se" in s else np.nan)
            for name, s in summary.items()
        }
        if self.source == NESTED and (nested := merged.units.get("nested_mse")):
            for name, units in merged.derived_by_unit({"test_mse": nested}).items():
                mean = units[:, 0].mean()
                found[name] = mean.estimate, found[name][1], mean.se
        return found


@dataclass(frozen=True)
class Tuned:
    """What is kept of a model until the scenario's other models are summarised."""

    columns: dict[str, Any]
    errors: dict[Loss, Errors]


class Contest:
    """The tuned models of one scenario, under one loss."""

    def __init__(self, merged: Merged, models: list[Tuned], loss: Loss) -> None:
        """`merged` is any model's, and says how the scenario's replicates are grouped."""
        self.merged, self.loss = merged, loss
        self.models = [model for model in models if loss in model.errors]

    def _mean(self, units: Groups, by_set: Floats | None) -> Mean:
        if not self.merged.simulated:
            return units.mean(plain=self.models[0].columns["basis"] == "test")
        average = self.merged.average(tested=True)
        average.add(np.where(units.counts > 0, units.means, np.nan))
        return average.mean(by_set)

    def _gap(self, one: Errors, other: Errors) -> Mean:
        """Paired on the replicates, or units, for which both have an error."""
        by_set = None if one.by_set is None or other.by_set is None else one.by_set - other.by_set
        return self._mean(one.units - other.units, by_set)

    def tuned(self, baseline: Tuned | None, tabulate: Tabulator) -> Iterator[pa.Table]:
        for model in self.models:
            errors = model.errors[self.loss]
            mean = self._mean(errors.units, errors.by_set)
            columns = {
                "loss": self.loss.name,
                **model.columns,
                "error": mean.estimate,
                "se": mean.se,
            }
            columns |= {"median": errors.median, "heavy_tail": errors.heavy_tail}
            columns["failure_share"] = errors.failure_share
            if baseline:
                columns |= self._against(errors, baseline.errors.get(self.loss))
            yield tabulate(columns, _enough(mean))

    def _against(self, errors: Errors, baseline: Errors | None) -> dict[str, Any]:
        if baseline is None:
            return {"baseline": np.nan, "baseline_se": np.nan, "beats_baseline": False}
        gap = self._gap(errors, baseline)
        level = baseline.units.mean().estimate
        beats = self._clearly_beats(errors.units, baseline.units)
        return {"baseline": level, "baseline_se": gap.se, "beats_baseline": beats}

    def _clearly_beats(self, model: Groups, baseline: Groups) -> bool:
        """Unbounded losses are judged by the ratio of their means.

        A far-out row is large in both, and would make even a tenfold gain look like chance if they
        were judged by their difference.
        """
        counts = np.minimum(model.counts, baseline.counts)
        error, level = (Groups(each.means, counts).estimate()[0] for each in (model, baseline))
        gain, gaps = self.loss.sign * (level - error), model.means - baseline.means
        if not self.loss.bounded and error > TIED * level > 0:
            gain, gaps = np.log(level / error), model.means / error - baseline.means / level
        mean = Groups(gaps, counts).mean(plain=True)
        return bool(gain > mean.half_width + CLEARLY * mean.se + TIED * min(level, 1))

    def comparison(self, tabulate: Tabulator) -> Iterator[pa.Table]:
        errors = [model.errors[self.loss] for model in self.models]
        pairs = list(permutations(range(len(errors)), 2))
        if not pairs:
            return
        rows = {(i, j): self._compare(errors[i], errors[j]) for i, j in pairs if i < j}
        for (i, j), row in list(rows.items()):
            rows[j, i] = row | {"difference": -row["difference"], "win_share": 1 - row["win_share"]}
        columns: dict[str, Any] = {
            name: np.array([rows[pair][name] for pair in pairs]) for name in rows[pairs[0]]
        }
        names, (one, other) = [model.columns["model"] for model in self.models], np.transpose(pairs)
        pair = {
            "loss": self.loss.name,
            "model": labelled(names, one),
            "other": labelled(names, other),
        }
        enough = columns.pop("enough")
        yield tabulate(pair | columns, keep=enough)

    def _compare(self, one: Errors, other: Errors) -> dict[str, Any]:
        """A tie is half a win."""
        gap, paired = self._gap(one, other), one.units - other.units
        gaps = np.where(paired.counts > 0, paired.means, np.nan)
        tied = np.abs(gaps) <= TIED * np.abs(one.units.means)
        wins = (1 - self.loss.sign * np.sign(gaps) * ~tied) / 2
        return {
            "difference": gap.estimate,
            "se": gap.se,
            "half_width": gap.half_width,
            "heavy_tail": one.heavy_tail or other.heavy_tail,
            "win_share": mean_of_valid(wins, axis=0),
            "enough": _enough(gap),
        }


def _enough(mean: Mean) -> bool:
    """What failures left without a standard error is not ranked; a single test row is."""
    return bool(mean.dof + 1 >= min(2, len(mean.parts)))
