"""The `summary` and `coefficients` tables."""

from typing import Any

import numpy as np
import pyarrow as pa

from biasvar.arrays import Floats
from biasvar.metrics.inference import summarise_behaviour
from biasvar.metrics.monte_carlo import Groups, heavy_tailed, median
from biasvar.metrics.votes import vote_bias
from biasvar.scenarios import Simulation
from biasvar.scenarios.points import vote_points
from biasvar.stages.summarise.columns import Tabulator, labelled, model_columns, places
from biasvar.stages.summarise.merged import Merged

Statistics = dict[str, Any]  # by column, each (C,) or one value for the whole path
BLANK = dict.fromkeys(["estimate", "mcse", "se", "gap_se", "median"], np.nan) | {
    "heavy_tail": False
}


def summary(merged: Merged, tabulate: Tabulator) -> pa.Table:
    metrics = {metric: _of_replicates(merged, metric) for metric in merged.largest}
    if isinstance(merged.case.scenario, Simulation):
        metrics |= _of_blocks(merged, metrics["excess_mse"])
        if "votes" in merged.sums and merged.fitted.any() and vote_points(merged.case.scenario).size:
            metrics |= _of_votes(merged, merged.case.scenario)
    C = len(merged.order)
    c = np.arange(C)[:, None]
    statistics = {
        column: np.column_stack([np.broadcast_to((BLANK | s)[column], C) for s in metrics.values()])
        for column in [*BLANK, "replicates"]
    }
    columns = {
        **model_columns(merged.model, c),
        "metric": labelled(list(metrics), np.arange(len(metrics))),
        "parameter": labelled([merged.model.parameter], 0),
        "flexibility": np.argsort(merged.order)[c],
        "df": merged.df[c],
        "size": merged.size[c],
    }
    return tabulate(columns | statistics, keep=~np.isnan(statistics["estimate"]))


def _mean(groups: Groups) -> Statistics:
    estimate, mcse = groups.estimate()
    return {"estimate": estimate, "mcse": mcse, "replicates": groups.total}


def _of_replicates(merged: Merged, metric: str) -> Statistics:
    statistics = _mean(merged.groups[metric])
    estimate, count = statistics["estimate"], statistics["replicates"]
    paired = merged.groups[metric] if merged.simulated else merged.by_row(metric)
    best = int(np.nan_to_num(estimate, nan=np.inf).argmin())
    statistics["gap_se"] = (paired - paired.column(best)).estimate()[1]
    statistics["median"] = median(merged.stacks[f"early/{metric}"])
    if not merged.simulated:
        statistics["se"] = paired.estimate()[1]
    elif not metric.endswith("_error"):
        statistics["heavy_tail"] = heavy_tailed(merged.largest[metric], estimate, count)
    return statistics


def _of_blocks(merged: Merged, excess: Statistics) -> dict[str, Statistics]:
    """The decomposition. A block's lone survivor has no variance, and borrows the others'."""
    blocks = merged.groups["excess_mse"]
    b = blocks.counts
    variance = _mean(Groups(merged.stacks["block/variance"], np.where(b > 1, b, 0)))
    bias2 = np.where(b > 1, merged.stacks["block/bias2"], blocks.means - variance["estimate"])
    shared = {"heavy_tail": excess["heavy_tail"], "replicates": excess["replicates"]}
    floors = {
        name: _mean(Groups(merged.stacks[f"block/{name}"], b))
        for name in ("noise", "bayes_error")
        if f"block/{name}" in merged.stacks
    }
    return {"bias2": _mean(Groups(bias2, b)) | shared, "variance": variance | shared, **floors}


def _of_votes(merged: Merged, scenario: Simulation) -> dict[str, Statistics]:
    points = vote_points(scenario)
    pi = scenario.response.truth(points.reshape(-1, scenario.p)).mean
    bias, mcse = vote_bias(merged.sums["votes"], merged.sums["voters"], pi, len(points))
    error = merged.groups["test_error"]
    excess = _mean(error - Groups(merged.stacks["block/bayes_error"], error.counts))
    net = {"estimate": excess["estimate"] - bias, "mcse": np.hypot(excess["mcse"], mcse)}
    bias = np.where(error.total > 0, bias, np.nan)
    return {
        "zero_one_bias": excess | {"estimate": bias, "mcse": mcse},
        "zero_one_net_variance": excess | net,
    }


def coefficients(merged: Merged, tabulate: Tabulator) -> pa.Table:
    stacks, scenario = merged.stacks, merged.case.scenario
    statistics: dict[str, Floats]
    if merged.simulated:
        groups = Groups(stacks["block/behaviour/means"], stacks["block/behaviour/counts"])
        statistics = summarise_behaviour(groups, *stacks["first/target"])
    else:
        statistics = dict(zip(["estimate", "se"], stacks["first/coefficients"], strict=True))
    terms = [scenario.names[int(t)] if t.isdigit() else t for t in stacks["first/terms"].tolist()]
    k, c, t = places(statistics["estimate"].shape)
    columns = model_columns(merged.model, c) | {"term": labelled(terms, t)}
    if any(case.scenario.classes > 2 for case in merged.study.cases):
        columns["class"] = labelled(scenario.labels[-k.size :], k)
    keep = ~np.isnan(statistics["estimate"]) & (merged.fitted[c] > 0)
    return tabulate(columns | statistics, keep)
