"""A scenario's tuned models side by side: the `tuned` and `comparison` tables."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import permutations
from typing import Any

import numpy as np
import pyarrow as pa

from biasvar.arrays import Floats
from biasvar.metrics.losses import Loss
from biasvar.metrics.monte_carlo import Groups, Mean, mean_of_valid
from biasvar.stages.summarise.columns import Tabulator, labelled
from biasvar.stages.summarise.merged import Merged
from biasvar.validation.selection import TIED

# Standard errors, beyond the 95% interval, by which a model must beat the baseline. Errors over
# rows miss how much a table's own accidents move every fold alike.
CLEARLY = 0.5
FEW_ERRORS = 10  # misclassified rows, which are too few to take a ratio of
# The error of G units is widened by this over G: where a few units' losses happen to be low, so is
# their spread. It is set by `benchmarks/own_data.py`.
FEW_UNITS = 4


@dataclass(frozen=True)
class Errors:
    """A tuned model's errors under one loss: for each replicate or, on own data, for each unit."""

    units: Groups  # (units,)
    median: float
    failure_share: float
    heavy_tail: bool = False
    by_set: Floats | None = None  # when simulated
    reshuffles: Floats | None = None  # own data with no test file: the error of each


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

    def _mean(self, units: Groups, by_set: Floats | None, reshuffles: Floats | None) -> Mean:
        """Averaging reshuffles hides how unsteady a fit is, but the final fit is no steadier."""
        if reshuffles is not None:
            done = reshuffles[~np.isnan(reshuffles)]
            return replace(units.mean(), further=done.var(ddof=1) if len(done) > 1 else 0.0)
        if not self.merged.simulated:
            return units.mean(plain=True)
        average = self.merged.average(tested=True)
        average.add(np.where(units.counts > 0, units.means, np.nan))
        return average.mean(by_set)

    def _gap(self, one: Errors, other: Errors) -> Mean:
        """Paired on the replicates, or units, for which both have an error."""
        by_set = _minus(one.by_set, other.by_set)
        reshuffles = _minus(one.reshuffles, other.reshuffles)
        return self._mean(one.units - other.units, by_set, reshuffles)

    def tuned(self, baseline: Tuned | None, tabulate: Tabulator) -> Iterator[pa.Table]:
        for model in self.models:
            errors = model.errors[self.loss]
            mean = self._mean(errors.units, errors.by_set, errors.reshuffles)
            se = mean.se
            if errors.reshuffles is not None:
                se = se * (1 + FEW_UNITS / np.maximum(mean.dof + 1, 1))
            columns = {"loss": self.loss.name, **model.columns, "error": mean.estimate, "se": se}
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
        """Errors are judged by the ratio of their means, where that has a meaning.

        A far-out row is large in both, and would make even a tenfold gain look like chance if they
        were judged by their difference.
        """
        counts = np.minimum(model.counts, baseline.counts)
        error, level = (Groups(each.means, counts).estimate()[0] for each in (model, baseline))
        gain, gaps = self.loss.sign * (level - error), model.means - baseline.means
        few = self.loss.bounded and error * self.merged.case.scenario.n < FEW_ERRORS
        if self.loss.better == "lower" and error > TIED * level > 0 and not few:
            gain, gaps = np.log(level / error), model.means / error - baseline.means / level
        mean = Groups(gaps, counts).mean(plain=True)
        return bool(gain > mean.half_width + CLEARLY * mean.se + TIED * np.minimum(level, 1))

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


def _minus(one: Floats | None, other: Floats | None) -> Floats | None:
    return None if one is None or other is None else one - other


def _enough(mean: Mean) -> bool:
    """What failures left without a standard error is not ranked; a single test row is."""
    return bool(mean.dof + 1 >= min(2, len(mean.parts)))
