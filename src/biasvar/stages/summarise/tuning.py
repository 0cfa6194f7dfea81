"""Tuned models: the `tuned` and `comparison` tables."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import permutations
from typing import Any

import numpy as np
import pyarrow as pa

from biasvar.arrays import Bools
from biasvar.metrics.losses import LOSSES
from biasvar.metrics.monte_carlo import Groups
from biasvar.stages.summarise.columns import Tabulator, labelled, model_columns
from biasvar.stages.summarise.merged import Merged
from biasvar.stages.summarise.selection import Choices
from biasvar.validation.selection import select


@dataclass(frozen=True)
class Tuned:
    """A model at the complexity that the study's `tune` setting picks."""

    name: str
    position: int  # on simulated data each replicate has its own, and this is their median
    columns: dict[str, Any]
    errors: dict[str, Groups]  # by loss: one for each replicate or, on own data, for each row
    group: int  # how many of those in a row are dependent


def tune(merged: Merged, choices: Choices) -> Tuned | None:
    """None if nothing chooses among the model's complexities, or if none could be fitted."""
    c = _position(merged, choices)
    if c < 0:
        return None
    losses = merged.study.losses
    if merged.simulated:
        basis, errors = "truth", {}
        for loss in losses:
            errors[loss.name] = Groups.of(choices.tuned_errors(loss.name), 1)
    else:
        place = judged_on(merged)
        metrics = {loss.name: loss.metric(place) for loss in losses}
        errors = {k: merged.by_row(m)[:, c] for k, m in metrics.items() if m in merged.groups}
        basis = "test" if place == "test" else "cv"
    columns = model_columns(merged.model, np.array([c]))
    columns |= {"df": merged.df[c], "size": merged.size[c], "basis": basis}
    return Tuned(merged.model.name, c, columns, errors, merged.case.scenario.group(tested=True))


def judged_on(merged: Merged) -> str | None:
    """Where a tuned model's error is measured on own data: `test`, or its selector."""
    tested = merged.study.losses[0].metric("test") in merged.groups
    return "test" if tested else merged.study.tune.selector


def _position(merged: Merged, choices: Choices) -> int:
    way = merged.study.tune
    if len(merged.order) == 1:
        return 0 if merged.fitted[0] else -1
    if way not in choices.ways:
        return -1
    if merged.simulated:
        return choices.median(way)
    metric = LOSSES[way.loss].metric(way.selector)
    score = merged.groups[metric].estimate()[0]
    se = merged.spreads[metric].groups.estimate()[0] if way.rule == "one_se" else score
    return int(select(score[None], se[None], merged.order, way.rule)[0])


def tuned(models: list[Tuned], loss: str, tabulate: Tabulator) -> Iterator[pa.Table]:
    for model in models:
        errors = model.errors[loss].coarsened(model.group)
        error, se = errors.estimate()
        yield tabulate({"loss": loss, **model.columns, "error": error, "se": se}, _enough(errors))


def comparison(models: list[Tuned], loss: str, tabulate: Tabulator) -> pa.Table:
    """Paired on the replicates, or rows, for which both models have an error."""
    errors = Groups(
        np.column_stack([model.errors[loss].means for model in models]),
        np.column_stack([model.errors[loss].counts for model in models]),
    )
    one, other = np.array(list(permutations(range(len(models)), 2))).T
    gaps = ((errors[:, [i]] - errors).coarsened(models[0].group) for i in range(len(models)))
    difference, se, half_width, enough = np.array(
        [(*groups.estimate(), groups.half_width(), _enough(groups)) for groups in gaps]
    )[one, :, other].T
    names = [model.name for model in models]
    pair = {"loss": loss, "model": labelled(names, one), "other": labelled(names, other)}
    statistics = {"difference": difference, "se": se, "half_width": half_width}
    return tabulate(pair | statistics, keep=enough > 0)


def _enough(errors: Groups) -> Bools:
    """What failures left without a standard error is not ranked; a single test row is."""
    return (errors.counts > 0).sum(axis=0) >= min(2, len(errors.counts))
