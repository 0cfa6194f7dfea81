"""Single fits: which to show, their values over x, and the training set behind them."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from biasvar.arrays import Floats
from biasvar.figures import scales, style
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
    rings: style.Look = {"mfc": "none", "mew": 0.6, "color": "#666666"}
    ax.plot(rows["x1"], y, "o", ms=size, label="Data", rasterized=len(y) > 500, **rings)
    low, high = response_range(view, scenario)
    if view.gives("truth"):
        grid = view.surfaces[view.surfaces["scenario"] == scenario["label"]].drop_duplicates("x1")
        ax.plot(grid["x1"], grid["true_value"], label="Truth", **style.QUANTITIES["truth"])
        low, high = min(low, grid["true_value"].min()), max(high, grid["true_value"].max())
    scales.limit(ax, low - 0.05 * (high - low), high + 0.05 * (high - low))
    ax.set_xlabel(predictor(scenario, 0))


def predictor(scenario: ScenarioEntry, j: int) -> str:
    names = scenario["predictors"]
    return "x" if names == ["x1"] else plain(names[j], 24, 1)


def exhibits(view: View, scenario: ScenarioEntry, most: int) -> list[Exhibit]:
    """Each model's best fit; then, while there is room, its most flexible and its most rigid."""
    paths, wishes = view.paths(scenario), []
    fixed = [path for path in paths if len(path) == 1]
    for order, path in enumerate(paths):
        for i, role in path.landmarks(path.stored(view.surfaces)).items():
            if len(path) == 1 or not any(repeats(path, i, other) for other in fixed):
                wishes.append((PRIORITY.index(role), order, i, path))
    chosen = sorted(wishes, key=lambda wish: wish[:3])[:most]
    return [(path, i) for _, _, i, path in sorted(chosen, key=lambda wish: wish[1:3])]


def repeats(path: Path, index: int, fixed: Path) -> bool:
    """Whether a model with one complexity is this point of the path."""
    model = path.model
    params = model["params"] | {str(model["parameter"]): path.complexity[index]}
    return (model["method"], params) == (fixed.model["method"], fixed.model["params"])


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
    found = [fitted(view, view.varied(scenario))[:3] for scenario in curve_examples(view)]
    found = [group for group in found if group]
    return found if all(len(group) == 1 for group in found) else found[:1]
