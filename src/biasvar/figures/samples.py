"""The training set behind the single fits, and the names of its columns."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from biasvar.figures import scales, style
from biasvar.figures.view import View
from biasvar.figures.words import plain
from biasvar.tables.manifest import ScenarioEntry
from biasvar.tables.thinning import evenly


def response(scenario: ScenarioEntry) -> str:
    name, classes = scenario["target"], scenario["classes"]
    return plain(f"P({name} = {classes[1]})" if classes else name, 28)


def first_sample(view: View, scenario: ScenarioEntry, most: int = 2000) -> pd.DataFrame:
    """The training set behind `surfaces`, thinned evenly if it is large."""
    rows = view.samples
    rows = rows[(rows["scenario"] == scenario["label"]) & (rows["replicate"] == 0)]
    return rows.iloc[evenly(range(len(rows)), most)]


def response_range(view: View, scenario: ScenarioEntry) -> tuple[float, float]:
    y = first_sample(view, scenario)["y"]
    return (-0.1, 1.1) if scenario["classes"] else (y.min(), y.max())


def class_numbers(rows: pd.DataFrame, scenario: ScenarioEntry) -> np.ndarray:
    """Each row's class, as its place among the scenario's."""
    return pd.Index(scenario["classes"]).get_indexer(rows["y"])


def training_set(ax: Axes, view: View, scenario: ScenarioEntry) -> None:
    """The points and the truth, in limits that a wild fit will not stretch."""
    rows = first_sample(view, scenario)
    y = class_numbers(rows, scenario) if scenario["classes"] else rows["y"].to_numpy(dtype=float)
    size = float(np.clip(30 / np.sqrt(len(rows) * scales.columns(ax) / 2 + 1), 1.5, 4))
    dots: style.Look = {
        "marker": "o",
        "markerfacecolor": "none",
        "markeredgewidth": 0.6,
        "color": "#666666",
    }
    ax.plot(rows["x1"], y, ls="none", ms=size, label="Data", rasterized=len(y) > 500, **dots)
    low, high = response_range(view, scenario)
    if view.simulated:
        grid = view.surfaces[view.surfaces["scenario"] == scenario["label"]].drop_duplicates("x1")
        ax.plot(grid["x1"], grid["true_value"], label="Truth", **style.QUANTITIES["truth"])
        low, high = min(low, grid["true_value"].min()), max(high, grid["true_value"].max())
    scales.limit(ax, low - 0.05 * (high - low), high + 0.05 * (high - low))
    ax.set_xlabel(predictor(scenario, 0))


def predictor(scenario: ScenarioEntry, j: int) -> str:
    names = scenario["predictors"]
    return "x" if names == ["x1"] else plain(names[j], 24, 1)
