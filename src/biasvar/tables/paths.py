"""The best complexity on each model's path, and which others cannot be told from it."""

import numpy as np
import pandas as pd

from biasvar.arrays import Bools, Floats
from biasvar.tables import words
from biasvar.tables.manifest import Manifest, metric_name
from biasvar.tables.results import ResultTables
from biasvar.tables.rounding import ROUNDING
from biasvar.tables.shown import RESIDUE, once
from biasvar.tables.verdicts import FAILING, PATH, REACH, flag, judged_on, signs, wild

# A gap of this many times the least error is no tie, however wide its bar: only wild fits give
# such a bar. A small table of own data has wide bars for want of rows, so more is allowed there.
FAR = {"simulated": 1, "own data": 4}
CLOSE = 0.1  # the same for a heavy-tailed mean, whose bar is always wide
SLIGHT = 0.01  # a share of the least error, within which the order of two errors means little
# The metrics that add up to a test error, each under the name of its printed table. The last of
# the three is the floor, below which no model can go.
DECOMPOSITIONS = {
    "decomposition": {"bias2": "bias²", "variance": "variance", "noise": "noise"},
    "decomposition_zero_one": {
        "zero_one_bias": "bias",
        "zero_one_net_variance": "net variance",
        "bayes_error": "Bayes rate",
    },
}


@once
def best_complexities(results: ResultTables) -> pd.DataFrame:
    """The best row of `summary` for each scenario, `loss` and model, with further columns.

    `tied` says in words which settings are within error of it, itself included, and is empty if
    there are none. `edge` is whether it ends an ordered path of three or more. `failing` is whether
    too many of its fits failed for the rest to be a fair sample, and `by_median` whether medians
    chose it, because a few wild fits decide the least mean. `flat` is whether all its errors are
    equal.
    """
    manifest, summary = results.manifest, results.summary
    source = judged_on(manifest)
    losses = {metric_name(manifest, source, loss): loss for loss in manifest["losses"]}
    rows = summary[summary.metric.isin(list(losses)) & summary.estimate.notna()]
    rows = rows.assign(loss=rows.metric.astype(str).map(losses)).reset_index(drop=True)
    failing = (rows.replicates < (1 - FAILING) * manifest["replicates"]).to_numpy(bool)
    mean, median = signs(manifest, rows) * rows[["estimate", "median"]].to_numpy(float).T
    gap_se, complexity = rows.gap_se.to_numpy(float), rows.complexity.to_numpy(float)
    heavy = flag(rows, "heavy_tail").to_numpy()
    is_wild, rank = wild(rows).to_numpy(), rows.flexibility.to_numpy(float)
    settings, models = rows.setting.to_numpy(), rows.model.to_numpy()

    chosen, tied, edge, by_median, flat = [], [], [], [], []
    for path in sorted(rows.groupby([*PATH, "loss"], sort=False).indices.values(), key=min):
        path, model = path[np.argsort(complexity[path], kind="stable")], models[path[0]]
        fair = ~failing[path] | failing[path].all()
        least = mean[path][fair].min()
        equal = mean[path] - least <= RESIDUE * abs(least)
        best = int(np.where(fair & equal, rank[path], np.inf).argmin())  # as the `min` rule would
        pulled = is_wild[path[best]]
        if pulled:
            best = int(np.nanargmin(np.where(fair, median[path], np.inf)))
            near = np.array([best])
        else:
            close = mean[path] - mean[path[best]] <= CLOSE * abs(mean[path[best]])
            near = ties(manifest, mean[path], gap_se[path], fair & (close | ~heavy[path]), best)
        ends = complexity[path[[0, -1]]]
        long_enough = words.is_ordered(manifest, model) and len(set(complexity[path])) > 2
        chosen.append(path[best])
        tied.append(tied_in_words(manifest, model, settings[path], near))
        edge.append(long_enough and complexity[path[best]] in ends)
        by_median.append(pulled)
        flat.append(len(path) > 1 and (fair & equal).all())
    found = rows.assign(failing=failing).iloc[chosen].reset_index(drop=True)
    flags = pd.DataFrame({"edge": edge, "by_median": by_median, "flat": flat}, dtype=bool)
    return found.assign(tied=pd.Series(tied, dtype=str)).join(flags)


def ties(manifest: Manifest, mean: Floats, gap_se: Floats, sound: Bools, best: int) -> np.ndarray:
    """The places on a path whose error is within its paired 95% interval of the best one's.

    A wide interval alone makes no tie. So a place is left out if its mean is not `sound`, if it is
    far behind, or if a place with less error is already clearly worse than the best.
    """
    gap, least = mean - mean[best], abs(mean[best])
    worse = gap > REACH * gap_se + ROUNDING * least
    near = sound & ~worse
    if manifest["simulated"] or not manifest["scenarios"][0]["classes"]:
        near &= gap <= FAR["simulated" if manifest["simulated"] else "own data"] * least
    if (sound & worse).any():
        near &= gap <= gap[sound & worse].min() + SLIGHT * least
    near[best] = True
    return np.flatnonzero(near)


def tied_in_words(manifest: Manifest, model: str, settings: np.ndarray, near: np.ndarray) -> str:
    if len(near) < 2:
        return ""
    if words.further_parameters(manifest, model):
        return f"{len(near):,} of {len(settings):,} settings"
    names = [words.short_setting(setting) for setting in settings[near]]
    unbroken = len(names) > 2 and np.ptp(near) < len(names) and words.is_ordered(manifest, model)
    return f"{names[0]} to {names[-1]}" if unbroken else words.listed(names)


def beside(rows: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
    """The rows of `table` at the scenarios, models and positions of `rows`."""
    keys = [*PATH, "position"]
    return table.merge(rows[keys].drop_duplicates(), on=keys) if len(rows) else table.iloc[:0]


def parts_of(manifest: Manifest, loss: str) -> dict[str, str]:
    """The metrics that add up to the test error under this loss, with their names in words."""
    for parts in DECOMPOSITIONS.values():
        known = (manifest["metrics"][name] for name in parts if name in manifest["metrics"])
        if any(metric["loss"] == loss for metric in known):
            return parts
    return {}


def decomposed(results: ResultTables, best: pd.DataFrame) -> pd.DataFrame:
    """Rows of `best_complexities` under one loss, with a column for each part and its `…_mcse`."""
    summary, rows = results.summary, best.set_index(PATH)
    parts = list(parts_of(results.manifest, best.loss.iloc[0]))
    found = beside(best, summary[summary.metric.isin(parts)])
    for metric, part in found.set_index(PATH).groupby("metric"):
        for key, values in {metric: part.estimate, f"{metric}_mcse": part.mcse}.items():
            rows[key] = values
            rows.loc[rows[key].abs() < 1e-13 * rows.estimate, key] = 0.0  # left by the arithmetic
    return rows.reset_index()


def floors(results: ResultTables, loss: str) -> dict[str, float]:
    """By scenario, the error that no model can avoid, where it is known."""
    floor = list(parts_of(results.manifest, loss))[-1:]
    rows = results.summary[results.summary.metric.isin(floor)]
    return rows.groupby("scenario").estimate.median().dropna().to_dict()
