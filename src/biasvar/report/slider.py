"""The data behind the complexity slider: refits along each path that has one predictor."""

import zlib
from base64 import b64encode
from typing import Any

import numpy as np
import pandas as pd

from biasvar.arrays import Floats
from biasvar.tables import words
from biasvar.tables.manifest import Manifest, ScenarioEntry, metric_name
from biasvar.tables.paths import best_complexities, parts_of
from biasvar.tables.results import ResultTables
from biasvar.tables.thinning import evenly
from biasvar.tables.verdicts import PATH, judged_on
from biasvar.tables.words import capital, error_name, short_setting

# These bound the size of the page.
PATHS = 12
STOPS = 40
REFITS = 12
DOTS = 300

# A curve is kept in steps of the view's height, from one height below the view to one above.
STEPS, MISSING = 2000, -(2**15)
LOOKS = {"bias2": "bias2", "variance": "variance", "noise": "noise", "bayes_error": "noise"}


def slider(results: ResultTables) -> dict[str, Any]:
    """The `paths` that it offers, and a sentence on those `omitted`; empty if it offers none."""
    manifest = results.manifest
    scenarios = {
        entry["label"]: entry
        for entry in manifest["scenarios"]
        if len(entry["predictors"]) == 1 and len(entry["classes"]) <= 2
    }
    if not scenarios:
        return {}
    best = best_complexities(results)
    best = best[(best.loss == manifest["tune"]["loss"]) & best.setting.notna()]
    drawn = results.fits if manifest["simulated"] else results.surfaces
    stored = drawn[drawn.scenario.isin(list(scenarios))].groupby(PATH).position.nunique()
    varied = best.to_dict("records")
    possible = [row for row in varied if stored.get((row["scenario"], row["model"]), 0) > 1]
    entries = [entry(results, scenarios[row["scenario"]], row) for row in evenly(possible, PATHS)]
    paths = [found for found in entries if found]
    if not paths:
        return {}
    offered = {path["label"] for path in paths}
    labels = (label(manifest, row) for row in varied)
    omitted = [f"“{text}”" for text in labels if text not in offered]
    if not omitted:
        return {"paths": paths, "omitted": ""}
    note = (
        f"Not offered here: {words.listed(omitted, 8)}. The slider holds up to {PATHS} paths, of"
        " those with one predictor whose fits were stored."
    )
    return {"paths": paths, "omitted": note}


def label(manifest: Manifest, best: dict[str, Any]) -> str:
    """A grid's further parameters are held at their best values, which the label gives."""
    further = words.further_parameters(manifest, best["model"])
    held = ", ".join(f"{name} = {short_setting(str(best[f'param_{name}']))}" for name in further)
    model = f"{best['model']} ({held})" if held else best["model"]
    return f"{model}: {best['scenario']}" if len(manifest["scenarios"]) > 1 else model


def entry(results: ResultTables, scenario: ScenarioEntry, best: dict[str, Any]) -> dict[str, Any]:
    """One path, given its row of `best_complexities`; empty if it cannot be drawn."""
    manifest, simulated = results.manifest, results.manifest["simulated"]

    def own(table: pd.DataFrame) -> pd.DataFrame:
        return table[(table.scenario == best["scenario"]) & (table.model == best["model"])]

    if simulated:
        grid = own(results.pointwise).query("on_grid")
        fits = own(results.fits).query(f"replicate < {REFITS}")
        fits = fits.merge(grid[["point", "x1"]].drop_duplicates(), on="point")
    else:
        grid = fits = own(results.surfaces)
    summary, x = own(results.summary), np.unique(grid.x1)
    stops = stops_of(manifest, summary[summary.position.isin(fits.position)], best)
    positions = stops.position.tolist()
    if len(stops) < 2 or len(x) < 2 or best["position"] not in positions:
        return {}
    samples = results.samples
    dots = samples[(samples.scenario == best["scenario"]) & (samples.replicate == 0)]
    if scenario["classes"]:  # the curves are the second class's probability
        dots = dots.assign(y=dots.y == scenario["classes"][-1])
    truth, refits = np.array([]), []
    if simulated:
        means = along(grid, "mean_fit", x, positions)
        refits = [along(fit, "prediction", x, positions) for _, fit in fits.groupby("replicate")]
        if "true_value" in grid and grid.true_value.notna().any():
            truth = grid.groupby("x1").true_value.first().to_numpy(float)
    else:
        means = along(fits, "prediction", x, positions)
    view = limits(np.concatenate([dots.y.to_numpy(float), truth]))
    dots = dots.dropna(subset="x1")
    dots = dots.iloc[evenly(range(len(dots)), DOTS)]
    predictor, domain = scenario["predictors"][0], [float(x[0]), float(x[-1])]
    least = words.by_sign(manifest, best["loss"], "Least", "Greatest")
    median = "median " if best["by_median"] else ""
    return {
        "label": label(manifest, best),
        "parameter": best["parameter"],
        "settings": [short_setting(setting) for setting in stops.setting],
        "best": positions.index(best["position"]),
        "bestName": f"{least} {median}{error_name(manifest, judged_on(manifest), best['loss'])}",
        "measure": capital(manifest["loss_details"][best["loss"]]["measure"]),
        "names": ["x" if predictor == "x1" else predictor, scenario["target"]],
        "domain": domain,
        "view": view,
        "dots": [packed(dots.x1.to_numpy(float), domain), packed(dots.y.to_numpy(float), view)],
        "truth": packed(truth, view),
        "means": packed(means, view),
        "refits": packed(np.array(refits), view),
        "errors": error_curves(manifest, summary, positions, best),
    }


def stops_of(manifest: Manifest, summary: pd.DataFrame, best: dict[str, Any]) -> pd.DataFrame:
    """One row for each stop, from rigid to flexible. Thinning never drops the best."""
    rows = summary.drop_duplicates("position").sort_values("flexibility")
    for name in words.further_parameters(manifest, best["model"]):
        rows = rows[rows[f"param_{name}"].map(str) == str(best[f"param_{name}"])]
    kept = evenly(rows.position.tolist(), STOPS)
    return rows[rows.position.isin([*kept, best["position"]])]


def along(rows: pd.DataFrame, column: str, x: Floats, positions: list[int]) -> Floats:
    """A column as one curve over x for each position; NaN where it has no value."""
    stop = pd.Index(positions).get_indexer(rows.position)
    wanted, curves = stop >= 0, np.full((len(positions), len(x)), np.nan)
    curves[stop[wanted], np.searchsorted(x, rows.x1[wanted])] = rows[column][wanted]
    return curves


def error_curves(
    manifest: Manifest, summary: pd.DataFrame, positions: list[int], best: dict[str, Any]
) -> list[dict[str, Any]]:
    """The error that judges fits first, then those that explain it."""
    loss, judge = best["loss"], judged_on(manifest)
    looks = {
        metric_name(manifest, judge, loss): "test" if judge == "test" else "cv",
        metric_name(manifest, "train", loss): "train",
    }
    looks |= {metric: LOOKS[metric] for metric in parts_of(manifest, loss) if metric in LOOKS}
    curves = []
    for metric, look in looks.items():
        by_median = best["by_median"] and metric == best["metric"]
        rows = summary[summary.metric == metric].set_index("position")
        values = rows["median" if by_median else "estimate"].reindex(positions).to_numpy(float)
        if np.isfinite(values).any():
            name = manifest["metrics"][metric]["label"]
            shown = [float(f"{v:.4g}") if np.isfinite(v) else None for v in values]
            name = f"Median {name}" if by_median else capital(name)
            curves.append({"look": look, "name": name, "values": shown})
    return curves


def limits(values: Floats) -> list[float]:
    low, high = np.nanmin(values), np.nanmax(values)
    margin = 0.1 * (high - low) or max(abs(low), 1)
    return [float(low - margin), float(high + margin)]


def packed(values: Floats, view: list[float]) -> str:
    """Second differences, which are small along a smooth curve, deflated. slider.js unpacks it."""
    if not values.size:
        return ""
    share = np.clip((values.ravel() - view[0]) / (view[1] - view[0]), -1, 2)
    steps = np.where(np.isnan(share), MISSING, np.round(share * STEPS)).astype("<i2")
    changes = np.diff(steps, n=2, prepend=np.zeros(2, "<i2"))
    return b64encode(zlib.compress(changes.tobytes())).decode()
