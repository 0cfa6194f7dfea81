"""One predictor: a training set with a rigid, a best and a flexible fit, beside the errors."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from biasvar.figures import scales, style
from biasvar.figures.kinds import Plot, numbered
from biasvar.figures.marks import Pen
from biasvar.figures.paths import Path
from biasvar.figures.view import View, spread
from biasvar.figures.words import measure, plain, sentences
from biasvar.tables.manifest import ScenarioEntry

ROLES: dict[str, style.Look] = {
    "Rigid": {"color": style.BROWN, "linestyle": style.DASHES[2], "marker": "s"},
    "Middling": {"color": style.VIOLET, "linestyle": style.DASHES[1], "marker": "D"},
    "Best": {"color": style.GREEN, "linewidth": 2.2, "marker": "*"},
    "Flexible": {"color": style.SKY, "linewidth": 1.0, "marker": "^"},
}


def examples(view: View, kind: str) -> list[ScenarioEntry]:
    """With more than two classes there is no one curve to draw."""
    return [scenario for scenario in view.examples(kind, 1) if len(scenario["classes"]) <= 2]


def groups(view: View) -> list[list[Path]]:
    """Each figure's paths: a lone model under each truth, or several models under the first."""
    found = [view.varied(scenario)[:3] for scenario in examples(view, "fits")]
    found = [group for group in found if group]
    return found if all(len(group) == 1 for group in found) else found[:1]


def plots(view: View) -> Iterator[Plot]:
    tables = ("samples", "surfaces", "summary")
    for i, paths in enumerate(groups(view)):
        title = view.titled("From a rigid fit to a flexible one", paths[0].scenario)
        yield Plot(numbered("fits", i), title, tables, partial(paint, view, paths))
    scenarios = examples(view, "fits")
    if scenarios and (not groups(view) or (not view.simulated and len(view.models) > 1)):
        yield Plot("fitted_models", "The fits", tables, partial(paint_models, view, scenarios))


def paint(view: View, paths: list[Path], figure: Figure) -> str:
    pen, count = Pen(view), len(paths)
    axes = style.panels(figure, 2 * count, max(count, 2), 2.4 if count == 1 else 1.95)
    for left, right, path in zip(axes[:count], axes[count:], paths, strict=True):
        training_set(left, view, path.scenario)
        roles = path.landmarks(path.stored(view.surfaces))
        x = pen.path(right, path, view.errors(), star=False)
        for i, role in roles.items():
            label = f"{role}: {plain(path.setting(i), 30, 1)}" if count == 1 else f"{role} fit"
            size = 11 if role == "Best" else 6
            look: style.Look = ROLES[role] | {
                "markersize": size,
                "markeredgecolor": style.INK,
                "mew": 0.5,
                "zorder": 4 + (role == "Best"),
            }
            fit = path.select(view.surfaces, i)
            left.plot(fit["x1"], fit["prediction"], label=label, markevery=[], **look)
            right.plot(x[i], path.curve(path.target).value[i], **look)
        if count > 1:
            values = f"{path.model['parameter']} = {', '.join(path.settings[i] for i in roles)}"
            scales.title(
                left, path.model["name"], values * (len(values) <= scales.characters(left))
            )
    if count == 1:
        scales.title(axes[0], view.place(paths[0].scenario) or "One training set")
        scales.title(axes[1], paths[0].model["name"])
    scales.label_rows(axes[:count], response(paths[0].scenario))
    axes[count].set_ylabel(measure(view.loss))
    style.legend(figure)
    data, errors = ("Left", "Right") if count == 1 else ("Top", "Bottom")
    return sentences(
        f"{data}: {view.source} and fits of differing"
        f" flexibility. {errors}: error{', averaged over replicates,' * view.simulated} as"
        " flexibility grows to the right, with those fits marked.",
        str(pen),
        view.omissions(paths),
    )


def paint_models(view: View, scenarios: list[ScenarioEntry], figure: Figure) -> str:
    axes, shown = style.panels(figure, len(scenarios)), []
    for ax, scenario in zip(axes, scenarios, strict=True):
        training_set(ax, view, scenario)
        for path in view.paths(scenario)[:6]:
            name, fit = path.model["name"], path.select(view.surfaces, path.best)
            label = ", ".join(filter(None, [name, path.setting(path.best)]))
            look: style.Look = view.look(name) | {"marker": None, "linewidth": 1.8}
            ax.plot(fit["x1"], fit["prediction"], label=plain(label), **look)
            shown.append(path)
        scales.title(ax, view.place(scenario))
    scales.label_rows(axes, response(scenarios[0]))
    style.legend(figure)
    return sentences(
        f"Each model fitted to {view.source}.",
        "A model with a grid is shown at its best complexity." * any(len(p) > 1 for p in shown),
        view.omissions(shown),
    )


def response(scenario: ScenarioEntry) -> str:
    name, classes = scenario["target"], scenario["classes"]
    return plain(f"P({name} = {classes[1]})" if classes else name, 28)


def first_sample(view: View, scenario: ScenarioEntry, most: int = 2000) -> pd.DataFrame:
    """The training set behind `surfaces`, thinned evenly if it is large."""
    rows = view.samples
    rows = rows[(rows["scenario"] == scenario["label"]) & (rows["replicate"] == 0)]
    return rows.iloc[spread(range(len(rows)), most)]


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
        grid = view.paths(scenario)[0].select(view.surfaces).drop_duplicates("x1")
        ax.plot(grid["x1"], grid["true_value"], label="Truth", **style.QUANTITIES["truth"])
        low, high = min(low, grid["true_value"].min()), max(high, grid["true_value"].max())
    scales.limit(ax, low - 0.05 * (high - low), high + 0.05 * (high - low))
    ax.set_xlabel(predictor(scenario, 0))


def predictor(scenario: ScenarioEntry, j: int) -> str:
    names = scenario["predictors"]
    return "x" if names == ["x1"] else plain(names[j], 24, 1)
