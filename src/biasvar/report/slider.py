"""The data behind the complexity slider: refits along each path that has one predictor."""

from base64 import b64encode
from typing import Any

import numpy as np
import pandas as pd

from biasvar.arrays import Floats
from biasvar.tables.manifest import ScenarioEntry, metric_name
from biasvar.tables.results import ResultTables
from biasvar.tables.thinning import evenly
from biasvar.tables.verdicts import PATH, judged_on
from biasvar.tables.words import capital, error_name, short_setting

# These bound the size of the page.
PATHS = 6
STOPS = 40
REFITS = 12
DOTS = 300

MISSING = 2**16 - 1  # curves are 16-bit steps from one view height below the view to one above


def slider(results: ResultTables) -> list[dict[str, Any]]:
    """One entry for each scenario and model that it offers."""
    manifest = results.manifest
    scenarios = {
        entry["label"]: entry
        for entry in manifest["scenarios"]
        if len(entry["predictors"]) == 1 and len(entry["classes"]) <= 2
    }
    if not scenarios:
        return []
    drawn = results.fits if manifest["simulated"] else results.surfaces
    stops = (
        drawn[drawn.scenario.isin(list(scenarios))].groupby(PATH, sort=False).complexity.nunique()
    )
    paths = evenly(stops.index[stops > 1].tolist(), PATHS)
    entries = (entry(results, scenarios[label], model) for label, model in paths)
    return [found for found in entries if found]


def entry(results: ResultTables, scenario: ScenarioEntry, model: str) -> dict[str, Any] | None:
    label, simulated = scenario["label"], results.manifest["simulated"]

    def own(table: pd.DataFrame) -> pd.DataFrame:
        return table[(table.scenario == label) & (table.model == model)]

    if simulated:
        grid = own(results.pointwise).query("on_grid")
        fits = own(results.fits).query(f"replicate < {REFITS}")
        fits = fits.merge(grid[["point", "x1"]].drop_duplicates(), on="point")
    else:
        grid, fits = own(results.surfaces), own(results.surfaces).assign(replicate=0)
    summary = own(results.summary)
    stops = summary[summary.complexity.isin(fits.complexity)].drop_duplicates("complexity")
    stops = stops.sort_values("flexibility").iloc[evenly(range(len(stops)), STOPS)]
    x = np.unique(grid.x1)
    dots = results.samples[(results.samples.scenario == label) & (results.samples.replicate == 0)]
    truth = grid.groupby("x1").true_value.first().to_numpy() if simulated else np.array([])
    view = limits(np.concatenate([dots.y.to_numpy(float), truth]))
    errors = error_curves(results, summary, stops.complexity)
    if len(stops) < 2 or not errors:
        return None
    dots = dots.iloc[evenly(range(len(dots)), DOTS)]
    curves = [along(fit, "prediction", x, stops.complexity) for _, fit in fits.groupby("replicate")]
    means = along(grid, "mean_fit", x, stops.complexity) if simulated else curves.pop()
    predictor, domain = scenario["predictors"][0], [float(x[0]), float(x[-1])]
    return {
        "label": f"{model}: {label}" if len(results.manifest["scenarios"]) > 1 else model,
        "parameter": stops.parameter.iloc[0],
        "settings": [short_setting(setting) for setting in stops.setting],
        "names": ["x" if predictor == "x1" else predictor, scenario["target"]],
        "domain": domain,
        "view": view,
        "dots": [packed(dots.x1.to_numpy(float), domain), packed(dots.y.to_numpy(float), view)],
        "truth": packed(truth, view),
        "means": packed(means, view),
        "refits": [packed(curve, view) for curve in curves],
        "errors": errors,
    }


def along(rows: pd.DataFrame, column: str, x: Floats, complexities: pd.Series) -> Floats:
    """A column as one curve over x for each complexity; NaN where it has no value."""
    curves = rows.groupby(["complexity", "x1"])[column].first().unstack()
    return curves.reindex(index=complexities, columns=x).to_numpy(float)


def error_curves(
    results: ResultTables, summary: pd.DataFrame, complexities: pd.Series
) -> list[dict]:
    """The error that judges fits first, then those that explain it."""
    manifest, loss = results.manifest, str(results.manifest["tune"]["loss"])
    judge = judged_on(manifest)
    sources = {"test" if judge == "test" else "cv": judge, "train": "train"}
    wanted = [
        (look, capital(error_name(manifest, source, loss)), metric_name(manifest, source, loss))
        for look, source in sources.items()
    ]
    if loss == "squared":
        wanted += [("bias2", "Bias²", "bias2"), ("variance", "Variance", "variance")]
        wanted += [("noise", "Noise", "noise")]
    elif loss == "zero_one":
        wanted += [("noise", "Bayes rate", "bayes_error")]
    table = summary.pivot(index="complexity", columns="metric", values="estimate").loc[complexities]
    table = table.loc[:, np.isfinite(table).any()]
    if wanted[0][2] not in table:
        return []
    return [
        {
            "look": look,
            "name": name,
            "values": [float(f"{v:.4g}") if np.isfinite(v) else None for v in table[metric]],
        }
        for look, name, metric in wanted
        if metric in table
    ]


def limits(values: Floats) -> list[float]:
    low, high = np.nanmin(values), np.nanmax(values)
    margin = 0.1 * (high - low) or max(abs(low), 1)
    return [float(low - margin), float(high + margin)]


def packed(values: Floats, view: list[float]) -> str:
    share = (np.clip((values - view[0]) / (view[1] - view[0] or 1), -1, 2) + 1) / 3
    steps = np.where(np.isnan(share), MISSING, np.round(share * (MISSING - 1)))
    return b64encode(steps.astype("<u2").tobytes()).decode()
