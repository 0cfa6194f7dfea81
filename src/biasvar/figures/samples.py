"""Single fits: which to show, their values over x, and the training set behind them."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from biasvar.arrays import Floats
from biasvar.errors import at
from biasvar.figures import scales, style
from biasvar.figures.options import require_among
from biasvar.figures.paths import Path
from biasvar.figures.view import View
from biasvar.figures.words import plain
from biasvar.tables.manifest import ScenarioEntry
from biasvar.tables.thinning import evenly

Exhibit = tuple[Path, int]  # a path, and a place on it
PRIORITY = ("Best", "Flexible", "Rigid", "Middling")


def response(scenario: ScenarioEntry) -> str:
    name, classes = scenario["target"], scenario["classes"]
    return plain(f"P({name} = {classes[1]})" if classes else name, 28)


def first_sample(view: View, scenario: ScenarioEntry, most: int = 2000) -> pd.DataFrame:
    """The training set of the chosen replicate, thinned evenly if it is large."""
    rows = view.samples[view.samples["scenario"] == scenario["label"]]
    if view.options.replicate:
        with at("replicate"):
            kept = rows["replicate"].unique().tolist() if view.gives("fresh rows") else [0]
            require_among(view.options.replicate, kept, "stored replicate")
    rows = rows[rows["replicate"] == view.options.replicate]
    return rows.iloc[evenly(range(len(rows)), most)]


def one_fit(view: View, path: Path, index: int) -> pd.DataFrame:
    """The fit to that training set over a grid of x, as rows of `surfaces`.

    Later replicates are stored on a coarser grid, and without their classes.
    """
    if not view.options.replicate:
        return path.select(view.surfaces, index)
    fits, classes = path.select(view.fits, index), path.scenario["classes"]
    with at("replicate"):
        kept = [0] if len(classes) > 2 else [0, *fits["replicate"].unique().tolist()]
        require_among(view.options.replicate, kept, "stored replicate")
    fit = fits.loc[fits["replicate"] == view.options.replicate, ["point", "prediction"]]
    rows = path.select(view.pointwise, index).query("on_grid").merge(fit, on="point")
    if classes:
        rows["predicted_class"] = (rows["prediction"] > 0.5).astype(int)
        rows["true_class"] = (rows["true_value"] > 0.5).astype(int)
    return rows


def nearest_only(path: Path, index: int) -> bool:
    """Whether this is 1-NN, whose fit follows from where the points lie."""
    params = path.model["params"] | path.others | {path.model["parameter"]: path.values[index]}
    euclidean = params.get("metric", "euclidean") == "euclidean"
    return path.model["method"] == "knn" and params.get("k") == 1 and euclidean


def fitted_curve(ax: Axes, view: View, path: Path, index: int, **look: Any) -> None:
    """One fit over one predictor. A grid would miss points that 1-NN passes through."""
    fit, points = one_fit(view, path, index), first_sample(view, path.scenario)
    whole = len(points) == path.scenario["axes"]["n"] and points["x1"].notna().all()
    if nearest_only(path, index) and whole and points["x1"].is_unique:
        points = points.sort_values("x1")
        ax.plot(points["x1"], heights(points, path.scenario), drawstyle="steps-mid", **look)
    else:
        ax.plot(fit["x1"], fit["prediction"], **look)


def heights(rows: pd.DataFrame, scenario: ScenarioEntry) -> np.ndarray:
    return class_numbers(rows, scenario) if scenario["classes"] else rows["y"].to_numpy(float)


def response_range(view: View, scenario: ScenarioEntry) -> tuple[float, float]:
    y = first_sample(view, scenario)["y"]
    return (-0.1, 1.1) if scenario["classes"] else (y.min(), y.max())


def class_numbers(rows: pd.DataFrame, scenario: ScenarioEntry) -> np.ndarray:
    """Each row's class, as its place among the scenario's."""
    return pd.Index(scenario["classes"]).get_indexer(rows["y"])


def training_set(ax: Axes, view: View, scenario: ScenarioEntry) -> None:
    """The points and the truth, in limits that a wild fit will not stretch."""
    rows = first_sample(view, scenario)
    y = heights(rows, scenario)
    size = float(np.clip(30 / np.sqrt(len(rows) * scales.columns(ax) / 2 + 1), 1.5, 4))
    rings: style.Look = {"mfc": "none", "mew": 0.6, "color": "#666666"}
    ax.plot(rows["x1"], y, "o", ms=size, label="Data", rasterized=len(y) > 500, **rings)
    low, high = response_range(view, scenario)
    grid = view.surfaces[view.surfaces["scenario"] == scenario["label"]].drop_duplicates("x1")
    if grid["true_value"].notna().any():
        medians = grid.get("true_median", grid["true_value"])
        skewed = (medians - grid["true_value"]).abs().max() > 0.01 * (high - low)
        truth: style.Look = style.QUANTITIES["truth"] | {"zorder": 4.5}
        ax.plot(grid["x1"], grid["true_value"], label="True mean" if skewed else "Truth", **truth)
        if skewed:
            ax.plot(
                grid["x1"], medians, label="True median", **style.like(truth, linestyle=(0, (3, 2)))
            )
        low, high = min(low, grid["true_value"].min()), max(high, grid["true_value"].max())
    scales.limit(ax, low - 0.05 * (high - low), high + 0.05 * (high - low))
    ax.set_xlabel(predictor(scenario, 0))


def predictor(scenario: ScenarioEntry, j: int) -> str:
    names = scenario["predictors"]
    return "x" if names == ["x1"] else plain(names[j], 24, 1)


def exhibits(view: View, scenario: ScenarioEntry, most: int) -> list[Exhibit]:
    """Each model's best fit; then, while there is room, its most flexible and its most rigid."""
    paths, wishes = view.paths(scenario), []
    for order, path in enumerate(paths):
        for i, role in path.landmarks(path.stored(view.surfaces)).items():
            if not any(path.repeats(i, other) for other in paths):
                wishes.append((PRIORITY.index(role), order, i, path))
    most = 11 if view.options.complexities else most
    chosen = sorted(wishes, key=lambda wish: wish[:3])[:most]
    return [(path, i) for _, _, i, path in sorted(chosen, key=lambda wish: wish[1:3])]


def gridded(rows: pd.DataFrame, column: str) -> tuple[Floats, Floats, Floats]:
    """The values of x1 (a,), those of x2 (b,), and the column over them (b, a)."""
    table = rows.drop_duplicates(["x1", "x2"]).pivot(index="x2", columns="x1", values=column)
    return table.columns.to_numpy(float), table.index.to_numpy(float), table.to_numpy(float)


def curve_examples(view: View) -> list[ScenarioEntry]:
    """With more than two classes there is no one curve to draw."""
    return [scenario for scenario in view.examples(1) if len(scenario["classes"]) <= 2]


def fitted(view: View, paths: list[Path]) -> list[Path]:
    """Those with a fit to the training set that is drawn, on which a model may have failed."""
    return [path for path in paths if path.stored(view.surfaces)]


def curve_groups(view: View) -> list[list[Path]]:
    """Each figure's paths: a lone model under each truth, or several models under the first."""
    found = [fitted(view, view.varied(scenario))[:4] for scenario in curve_examples(view)]
    found = [group for group in found if group]
    lone = all(len(group) == 1 for group in found)
    return found if lone or view.options.scenario else found[:1]
