"""Which complexity, and which tuned model, has the least error, and which cannot be told from it.

One thing beats another only if the 95% interval of their paired difference leaves out 0.
"""

from collections import ChainMap
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from biasvar.metrics.monte_carlo import t_quantile
from biasvar.scenarios.sample import BLOCK
from biasvar.tables.manifest import Manifest, metric_name
from biasvar.tables.results import ResultTables
from biasvar.tables.rounding import ROUNDING
from biasvar.tables.words import listed, short_setting

PATH = ["scenario", "model"]
FAR = 4  # a fit is far behind if its gap is this many times the least error
# The metrics that add up to the test error.
PARTS = {
    "squared": {"bias2": "bias²", "variance": "variance", "noise": "noise"},
    "zero_one": {
        "zero_one_bias": "bias",
        "zero_one_net_variance": "net variance",
        "bayes_error": "Bayes rate",
    },
}
RESIDUE = 1e-12  # a prediction this near, as a share of the largest response, is exact
# The columns of each table that are in the units of a loss.
ERRORS = {
    "summary": ["estimate", "mcse", "gap_se", "median"],
    "tuned": ["error", "se"],
    "comparison": ["difference", "se", "half_width"],
}


class Contest(NamedTuple):
    """The tuned models of one scenario, under one loss."""

    scenario: str
    leader: str
    error: float
    se: float
    tied: list[str]  # the models that the leader does not beat
    erratic: list[str]  # those of them that are far behind, but whose mean is too wild to test
    runner_up: str
    margin: float
    margin_se: float


def judged_on(manifest: Manifest) -> str:
    """Where complexities are compared: against the truth if it is known, else by CV."""
    return "test" if manifest["simulated"] else manifest["tune"]["selector"] or "test"


def error_column(manifest: Manifest) -> str:
    """The column of `summary` that error bars come from."""
    return "mcse" if manifest["simulated"] else "se"


def critical(manifest: Manifest, replicates: pd.Series) -> np.ndarray:
    """Standard errors in half a 95% interval: Student's t over blocks, or own data's rows."""
    units = replicates // BLOCK if manifest["simulated"] else manifest["scenarios"][0]["axes"]["n"]
    return t_quantile(np.maximum(np.asarray(units, float) - 1, 1))


def best_complexities(results: ResultTables) -> pd.DataFrame:
    """The row of `summary` with the least error, for each scenario, `loss` and model.

    `tied` says in words which settings are within error of it, itself included, and is empty if
    there are none; one that is far behind is not named, however wide its interval. `edge` is
    whether it ends a path of three or more.
    """
    manifest, summary = results.manifest, results.summary
    losses = {metric_name(manifest, judged_on(manifest), loss): loss for loss in manifest["losses"]}
    rows = summary[summary.metric.isin(list(losses)) & summary.estimate.notna()]
    rows = rows.assign(loss=rows.metric.astype(str).map(losses)).reset_index(drop=True)
    if rows.empty:
        return rows.assign(tied="", edge=False)
    paths = rows.groupby([*PATH, "loss"], sort=False)
    least = paths.estimate.transform("min")
    allowed = critical(manifest, rows.replicates) * rows.gap_se + ROUNDING * least.abs()
    gap = rows.estimate - least
    near = ~((gap > allowed) | (gap > FAR * least.abs())).to_numpy()
    estimate, complexity = rows.estimate.to_numpy(), rows.complexity.to_numpy(float)
    settings = rows.setting.to_numpy()
    chosen, tied, edge = [], [], []
    for path in sorted(paths.indices.values(), key=min):
        path = path[np.argsort(complexity[path])]
        position = estimate[path].argmin()
        chosen.append(path[position])
        tied.append(span(settings[path], np.flatnonzero(near[path])))
        edge.append(len(path) > 2 and position in (0, len(path) - 1))
    return rows.iloc[chosen].assign(tied=tied, edge=edge).reset_index(drop=True)


def span(settings: np.ndarray, positions: np.ndarray) -> str:
    if len(positions) < 2:
        return ""
    names = [short_setting(setting) for setting in settings[positions]]
    unbroken = len(names) > 2 and np.ptp(positions) < len(names)
    return f"{names[0]} to {names[-1]}" if unbroken else listed(names)


def beside(rows: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
    """The rows of `table` at the scenarios, models and positions of `rows`."""
    keys = [*PATH, "position"]
    return table.merge(rows[keys].drop_duplicates(), on=keys) if len(rows) else table.iloc[:0]


def decomposed(results: ResultTables, best: pd.DataFrame) -> pd.DataFrame:
    """Rows of `best_complexities` under one loss, with a column for each part and its `…_mcse`."""
    summary, rows = results.summary, best.set_index(PATH)
    found = beside(best, summary[summary.metric.isin(list(PARTS.get(best.loss.iloc[0], ())))])
    for metric, part in found.set_index(PATH).groupby("metric"):
        for key, values in {metric: part.estimate, f"{metric}_mcse": part.mcse}.items():
            rows[key] = values
            rows.loc[rows[key].abs() < 1e-13 * rows.estimate, key] = 0.0  # left by the arithmetic
    return rows.reset_index()


def comparisons(results: ResultTables) -> pd.DataFrame:
    """`comparison`, with whether `model` `beats` `other`."""
    keys = ["scenario", "loss", "model"]
    pairs = results.comparison.merge(results.tuned[[*keys, "error"]], on=keys)
    return pairs.assign(beats=-pairs.difference > pairs.half_width + ROUNDING * pairs.error.abs())


def contests(results: ResultTables, loss: str) -> Iterator[Contest]:
    """One for each scenario in which tuned models were compared."""
    tuned = results.tuned[(results.tuned.loss == loss) & results.tuned.error.notna()]
    if tuned.empty or results.comparison.empty:
        return
    leaders = tuned.loc[tuned.groupby("scenario", sort=False).error.idxmin()]
    keys = ["scenario", "loss", "model"]
    pairs = comparisons(results).merge(leaders[keys], on=keys)
    rivals: dict[str, list] = {}
    for pair in pairs.sort_values("difference", ascending=False, kind="stable").itertuples():
        rivals.setdefault(pair.scenario, []).append(pair)
    for leader in leaders.itertuples():
        if others := rivals.get(leader.scenario):
            tied = [pair for pair in others if not pair.beats]
            yield Contest(
                leader.scenario,
                leader.model,
                leader.error,
                leader.se,
                tied=[pair.other for pair in tied],
                erratic=[pair.other for pair in tied if -pair.difference > FAR * leader.error > 0],
                runner_up=others[0].other,
                margin=-others[0].difference,
                margin_se=others[0].se,
            )


def without_residue(results: ResultTables) -> ResultTables:
    """The results as readers see them: an exact fit's error is 0, not the arithmetic's 1e-31."""
    noiseless = [s["label"] for s in results.manifest["scenarios"] if s["axes"]["noise_sd"] == 0]
    if not noiseless or results.summary.empty:
        return results
    samples = results.samples[results.samples.scenario.isin(noiseless)]
    metrics = results.manifest["metrics"]
    near = RESIDUE * samples.y.abs().groupby(samples.scenario).max()

    def cleared(rows: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
        if "metric" in rows:
            squared = rows.metric.isin([m for m in metrics if metrics[m]["loss"] == "squared"])
        else:
            squared = rows.loss == "squared"
        limit = rows.scenario.map(near).astype(float) ** np.where(squared, 2, 1)
        residue = rows[columns].astype(float).abs().lt(limit, axis=0)
        rows = rows.assign(**{name: rows[name].mask(residue[name], 0.0) for name in columns})
        if "heavy_tail" in rows:
            rows["heavy_tail"] = rows.heavy_tail.mask(residue.estimate, False)
        return rows

    present = (name for name in ERRORS if len(getattr(results, name)))
    tables = {name: cleared(results.tables[name], ERRORS[name]) for name in present}
    return ResultTables(results.manifest, ChainMap(tables, results.tables))  # type: ignore[arg-type]
