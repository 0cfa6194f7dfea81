"""Tuned models: the `tuned` and `comparison` tables."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import permutations
from typing import Any

import numpy as np
import pyarrow as pa

from biasvar.metrics.losses import metric_name
from biasvar.metrics.monte_carlo import Groups
from biasvar.stages.summarise.columns import Tabulator, labelled, model_columns
from biasvar.stages.summarise.merged import Merged
from biasvar.validation.selection import select


@dataclass(frozen=True)
class Tuned:
    """A model at the complexity that the study's `tune` setting picks."""

    name: str
    position: int  # on simulated data each replicate has its own, and this is their median
    columns: dict[str, Any]
    errors: dict[str, np.ndarray]  # by loss: one for each replicate or, on own data, for each row
    group: int  # how many errors in a row are not independent


def tune(merged: Merged) -> Tuned | None:
    """None if nothing chooses among the model's complexities, or if none could be fitted."""
    c = _position(merged)
    if c < 0:
        return None
    losses = merged.study.losses
    if merged.simulated:
        basis, errors = "truth", {loss: merged.stacks[f"tuned/{loss}"] for loss in losses}
    else:
        place = judged_on(merged)
        metrics = {loss: metric_name(place, loss) for loss in losses}
        by_row = {loss: merged.by_row(m) for loss, m in metrics.items() if m in merged.groups}
        errors = {k: np.where(g.counts[:, c], g.means[:, c], np.nan) for k, g in by_row.items()}
        basis = "test" if place == "test" else "cv"
    columns = model_columns(merged.model, np.array([c]))
    columns |= {"df": merged.df[c], "size": merged.size[c], "basis": basis}
    return Tuned(merged.model.name, c, columns, errors, merged.group)


def judged_on(merged: Merged) -> str:
    """Where a tuned model's error is measured on own data: `test`, or the tuning scheme."""
    tested = metric_name("test", merged.study.losses[0]) in merged.groups
    return "test" if tested else str(merged.tuner.selector)


def _position(merged: Merged) -> int:
    if len(merged.order) == 1:
        return 0 if merged.fitted[0] else -1
    if merged.tuner not in merged.choices:
        return -1
    if merged.simulated:
        return merged.median_choice(merged.choices[merged.tuner][:, 0])
    metric = metric_name(str(merged.tuner.selector), merged.tuner.loss)
    score = merged.groups[metric].estimate()[0]
    se = merged.groups.get(f"spread/{metric}", merged.groups[metric]).estimate()[0]
    return int(select(score[None], se[None], merged.order, merged.tuner.rule)[0])


def tuned(models: list[Tuned], loss: str, tabulate: Tabulator) -> Iterator[pa.Table]:
    """A model that failed so often that its error has no standard error is not ranked."""
    for model in models:
        error, se = Groups.of(model.errors[loss], model.group).estimate()
        yield tabulate({"loss": loss, **model.columns, "error": error, "se": se}, ~np.isnan(se))


def comparison(models: list[Tuned], loss: str, tabulate: Tabulator) -> pa.Table:
    """Paired on the replicates, or rows, for which both models have an error."""
    one, other = np.array(list(permutations(range(len(models)), 2))).T
    errors = np.column_stack([model.errors[loss] for model in models])
    differences = [Groups.of(errors[:, [i]] - errors, models[0].group) for i in range(len(models))]
    difference, se, half_width = np.array(
        [(*groups.estimate(), groups.half_width()) for groups in differences]
    )[one, :, other].T
    names = [model.name for model in models]
    pair = {"loss": loss, "model": labelled(names, one), "other": labelled(names, other)}
    statistics = {"difference": difference, "se": se, "half_width": half_width}
    return tabulate(pair | statistics, keep=~np.isnan(se))
