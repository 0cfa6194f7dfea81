"""The `summary`, `coefficients` and `roc` tables."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from biasvar.arrays import Bools, Floats
from biasvar.metrics.averaging import MANY
from biasvar.metrics.inference import summarise_behaviour
from biasvar.metrics.losses import LOSSES
from biasvar.metrics.monte_carlo import mean_of_valid
from biasvar.metrics.roc import RATES
from biasvar.metrics.votes import vote_bias
from biasvar.scenarios import Simulated
from biasvar.scenarios.points import vote_sets
from biasvar.stages.summarise.columns import (
    Tabulator,
    class_labels,
    labelled,
    model_columns,
    places,
)
from biasvar.stages.summarise.merged import Merged
from biasvar.validation.penalties import Penalised

Statistics = dict[str, Any]  # by column, each (C,) or one value for the whole path
FEW = 100  # replicates
BLANK = {
    **dict.fromkeys(["estimate", "mcse", "se", "gap_se", "median"], np.nan),
    "heavy_tail": False,
}


def statistics(merged: Merged) -> dict[str, Statistics]:
    """By metric, for all that the model has."""
    found = {name: _of(merged, name) for name in merged.study.metrics if name in merged.averages}
    # A formula that some fits' df leave undefined would have a mean over the lucky ones only.
    formulas = [each.name for each in merged.study.estimators if isinstance(each, Penalised)]
    for name, of_metric in found.items():
        if merged.study.metrics[name].source in formulas:
            defined = of_metric["replicates"] == merged.fitted
            of_metric["estimate"] = np.where(defined, of_metric["estimate"], np.nan)
    if "bias2" in found:
        # A replicate that is the only valid one of its block has an excess error but no shares.
        bias2, variance, excess = found["bias2"], found["variance"], found["excess_mse"]
        rest = excess["estimate"] - variance["estimate"]
        whole = bias2["replicates"] == excess["replicates"]
        bias2["estimate"] = np.where(whole, bias2["estimate"], rest)
        bias2["replicates"] = variance["replicates"] = excess["replicates"]
    if "variance_x" in found:
        # Failed fits and refits leave the parts with different replicates: take the remainder last.
        last = "variance_noise" if merged.case.scenario.shared else "variance_x"
        others = {"variance_seed", "variance_noise", "variance_x"} - {last}
        rest = found["variance"]["estimate"] - sum(found[k]["estimate"] for k in sorted(others))
        counts = [merged.mean(part).count for part in (last, *others)]
        whole = np.equal(counts, merged.mean("variance").count).all(axis=0)
        found[last]["estimate"] = np.where(whole, found[last]["estimate"], rest)
    if merged.whole.votes and merged.fitted.any():
        found |= _of_votes(merged)
    return found


def summary(merged: Merged, found: dict[str, Statistics], tabulate: Tabulator) -> pa.Table:
    C = len(merged.order)
    c = np.arange(C)[:, None]
    by_column = {
        column: np.column_stack([np.broadcast_to((BLANK | s)[column], C) for s in found.values()])
        for column in [*BLANK, "replicates"]
    }
    columns = {
        **model_columns(merged.model, c),
        "metric": labelled(list(found), np.arange(len(found))),
        "parameter": labelled([merged.model.parameter], 0),
        "flexibility": np.argsort(merged.order)[c],
        "df": merged.trait("df")[c],
        "size": merged.size[c],
        "penalty": merged.trait("penalty")[c],
    }
    return tabulate(columns | by_column, keep=~np.isnan(by_column["estimate"]))


def _of(merged: Merged, name: str) -> Statistics:
    metric, mean = merged.study.metrics[name], merged.mean(name)
    ranked = -mean.estimate if metric.better == "higher" else mean.estimate
    best = int(np.where(np.isnan(ranked), np.inf, ranked).argmin())
    found = {"estimate": mean.estimate, "replicates": mean.count}
    if metric.of_one_fit or name in ("noise", "bayes_error"):
        found["median"] = merged.averages[name].median
    if merged.simulated:
        found["mcse"] = mean.share_se if metric.share else mean.se
        heavy = heavy_tail(merged, name) | (merged.lacks_points(name) & (mean.se > 0))
        return found | {"gap_se": mean.beyond(best).se, "heavy_tail": heavy}
    found["mcse"] = replace(mean, plain=True).se
    if name in merged.units:
        over_rows = merged.units[name].mean(plain=True)
        found |= {"se": over_rows.se, "gap_se": over_rows.beyond(best).se}
    return found


def heavy_tail(merged: Merged, name: str) -> Bools:
    """A wild fit spoils every squared error away from the training rows, whichever shows it."""
    metric, heavy = merged.study.metrics[name], np.zeros(len(merged.order), bool)
    if metric.share or (metric.loss and LOSSES[metric.loss].bounded) or name == "noise":
        return heavy
    if metric.loss != "squared":
        return merged.averages[name].tail.heavy if metric.of_one_fit else heavy
    if metric.source != "train":
        heavy = merged.tail.heavy_along(merged.order)
        if merged.integrated and merged.replicates < MANY:
            heavy |= merged.tail.suspect_without_noise
        elif merged.replicates < FEW:
            heavy |= merged.tail.suspect
    estimated = metric.source not in (None, "train", "test")
    if estimated:
        own = merged.averages[name].tail
        heavy |= own.heavy | (own.suspect_with_noise & (merged.replicates < MANY))
    uses_drawn_noise = estimated or name == "test_mse_observed"
    return heavy | (merged.heavy_noise and (uses_drawn_noise or not merged.integrated))


def _of_votes(merged: Merged) -> dict[str, Statistics]:
    scenario = merged.case.scenario
    assert isinstance(scenario, Simulated)
    sets = [rows.target(scenario.classes) for rows in vote_sets(scenario)]
    votes, voters = merged.whole.votes["votes"], merged.whole.votes["voters"]
    bias, mcse = vote_bias(votes, voters, np.concatenate(sets, axis=-1), len(sets))
    excess = merged.mean("excess_error")
    net: Statistics = {"estimate": excess.estimate - bias, "mcse": np.hypot(excess.se, mcse)}
    net["heavy_tail"] = merged.lacks_points("test_error")
    return {
        "zero_one_bias": {"estimate": bias, "mcse": mcse, "replicates": merged.fitted},
        "zero_one_net_variance": net | {"replicates": merged.fitted},
    }


def coefficients(merged: Merged, tabulate: Tabulator) -> Iterator[pa.Table]:
    found, scenario = merged.whole.coefficients, merged.case.scenario
    values: dict[str, Floats]
    if merged.behaviour:
        values = summarise_behaviour(merged.behaviour.groups, *found["target"])
    elif "estimate" in found:
        values = {name: found[name][0] for name in ("estimate", "se")}
        values["chosen"] = np.abs(np.sign(values["estimate"]))
    else:
        return
    if not merged.model.method.selects:
        values |= {name: np.full(1, np.nan) for name in values if name.startswith("chosen")}
    names = found["terms"][0].tolist()
    own = {name for name in names if not name.isdigit()}  # the others are columns of x
    predictors = [f"{name} (predictor)" if name in own else name for name in scenario.names]
    terms = [predictors[int(name)] if name.isdigit() else name for name in names]
    k, c, t = places(values["estimate"].shape)
    columns = model_columns(merged.model, c) | {"term": labelled(terms, t)}
    if any(case.scenario.classes > 2 for case in merged.study.cases):
        columns["class"] = labelled(class_labels(merged.study, scenario)[-k.size :], k)
    yield tabulate(columns | values, ~np.isnan(values["estimate"]) & (merged.fitted[c] > 0))


def roc(merged: Merged, source: str | None, tabulate: Tabulator) -> Iterator[pa.Table]:
    """The mean true positive rate at each false positive rate."""
    if source in merged.whole.roc:
        curves = mean_of_valid(merged.whole.roc[source], axis=0)
        columns = model_columns(merged.model, np.arange(len(curves))[:, None])
        rates = {"false_positive_rate": RATES, "true_positive_rate": curves}
        yield tabulate(columns | rates, keep=~np.isnan(curves))
