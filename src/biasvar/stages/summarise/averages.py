"""The `summary` and `coefficients` tables."""

from typing import Any

import numpy as np
import pyarrow as pa

from biasvar.arrays import Floats
from biasvar.metrics.inference import summarise_behaviour
from biasvar.metrics.monte_carlo import Groups, heavy_tailed, median, standard_error
from biasvar.metrics.votes import vote_bias
from biasvar.scenarios import Simulated
from biasvar.scenarios.points import vote_sets
from biasvar.stages.summarise.columns import Tabulator, labelled, model_columns, places
from biasvar.stages.summarise.merged import Merged

Statistics = dict[str, Any]  # by column, each (C,) or one value for the whole path
BLANK = dict.fromkeys(["estimate", "mcse", "se", "gap_se", "median"], np.nan) | {
    "heavy_tail": False
}


def summary(merged: Merged, tabulate: Tabulator) -> pa.Table:
    metrics = {metric: _of_replicates(merged, metric) for metric in merged.largest}
    if isinstance(merged.case.scenario, Simulated):
        metrics |= _of_blocks(merged, metrics["excess_mse"])
        if merged.whole.votes and merged.fitted.any():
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
    estimate, errors = groups.errors()
    best = np.where(np.isnan(estimate), np.inf, estimate).argmin()
    return {
        "estimate": estimate,
        "mcse": standard_error(errors),
        "gap_se": standard_error(errors - errors[:, [best]]),
        "replicates": groups.total,
    }


def _of_replicates(merged: Merged, metric: str) -> Statistics:
    statistics = _mean(merged.groups[metric])
    statistics["median"] = median(np.concatenate(merged.early[metric]))
    if not merged.simulated:
        over_rows = _mean(merged.by_row(metric))
        statistics |= {"se": over_rows["mcse"], "gap_se": over_rows["gap_se"]}
    elif merged.study.metrics[metric].loss != "zero_one":
        estimate, count = statistics["estimate"], statistics["replicates"]
        statistics["heavy_tail"] = heavy_tailed(merged.largest[metric], estimate, count)
    return statistics


def _of_blocks(merged: Merged, excess: Statistics) -> dict[str, Statistics]:
    """The decomposition.

    A block in which only one replicate could be fitted has an excess error, but no variance. Its
    bias² is taken to be that error less the variance of the other blocks.
    """
    variance, lone = _mean(merged.groups["block/variance"]), merged.groups["block/lone"]
    bias2 = merged.groups["block/bias2"] | Groups(lone.means - variance["estimate"], lone.counts)
    shared = {"heavy_tail": excess["heavy_tail"], "replicates": excess["replicates"]}
    return {"bias2": _mean(bias2) | shared, "variance": variance | shared}


def _of_votes(merged: Merged, scenario: Simulated) -> dict[str, Statistics]:
    sets = [rows.target(scenario.classes) for rows in vote_sets(scenario)]
    votes, voters = merged.whole.votes["votes"], merged.whole.votes["voters"]
    bias, mcse = vote_bias(votes, voters, np.concatenate(sets, axis=-1), len(sets))
    excess, excess_mcse = merged.groups["excess_error"].estimate()
    net = {"estimate": excess - bias, "mcse": np.hypot(excess_mcse, mcse)}
    return {
        "zero_one_bias": {"estimate": bias, "mcse": mcse, "replicates": merged.fitted},
        "zero_one_net_variance": net | {"replicates": merged.fitted},
    }


def coefficients(merged: Merged, tabulate: Tabulator) -> pa.Table:
    found, scenario = merged.whole.coefficients, merged.case.scenario
    statistics: dict[str, Floats]
    if merged.simulated:
        statistics = summarise_behaviour(merged.groups["behaviour"], *found["target"])
    else:
        statistics = {name: found[name][0] for name in ("estimate", "se")}
    names = found["terms"][0].tolist()
    own = {name for name in names if not name.isdigit()}  # the others are columns of x
    predictors = [f"{name} (predictor)" if name in own else name for name in scenario.names]
    terms = [predictors[int(name)] if name.isdigit() else name for name in names]
    k, c, t = places(statistics["estimate"].shape)
    columns = model_columns(merged.model, c) | {"term": labelled(terms, t)}
    if any(case.scenario.classes > 2 for case in merged.study.cases):
        columns["class"] = labelled(scenario.labels[-k.size :], k)
    keep = ~np.isnan(statistics["estimate"]) & (merged.fitted[c] > 0)
    return tabulate(columns | statistics, keep)
