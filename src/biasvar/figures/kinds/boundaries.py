"""Classes on two predictors: each classifier's regions and boundary, beside Bayes's."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgb

from biasvar.arrays import Floats
from biasvar.figures import samples, scales, style
from biasvar.figures.canvas import Canvas, Plot, Plots
from biasvar.figures.paths import Path
from biasvar.figures.view import View
from biasvar.figures.words import number, plain, roughly, sentences
from biasvar.tables.manifest import ScenarioEntry

POINTS = 600


def plots(view: View) -> Plots:
    scenarios = [s for s in view.examples(2) if s["classes"]]
    for scenario in scenarios:
        if exhibits := samples.exhibits(view, scenario, 5 if view.gives("truth") else 6):
            title = view.titled("Decision boundaries", scenario)
            tables = ("samples", "surfaces", "summary")
            yield Plot(title, tables, paint, exhibits)


def paint(view: View, canvas: Canvas, exhibits: list[samples.Exhibit]) -> str:
    first, scenario = exhibits[0][0], exhibits[0][0].scenario
    points, two = samples.first_sample(view, scenario, POINTS), len(scenario["classes"]) == 2
    points, bayes = points.dropna(subset=["x1", "x2"]), view.gives("function") and not canvas.given
    axes = canvas.panels(len(exhibits) + 1 if bayes else len(exhibits), 3, 2.35)
    cells = False
    for ax, (path, i) in zip(axes, exhibits, strict=False):
        rows = samples.one_fit(view, path, i)
        regions(
            ax,
            view,
            scenario,
            rows,
            "predicted_class",
            "prediction" if two and smooth(path) else None,
        )
        if samples.nearest_only(path, i) and len(points) == scenario["axes"]["n"]:
            cells |= voronoi_cells(ax, points, view.setting(scenario, "standardize"))
        name, setting = path.heading(i)
        scales.title(
            ax, ", ".join(filter(None, [name, setting])), score(view, path, path.target, i)
        )
    if bayes:
        regions(axes[-1], view, scenario, rows, "true_class", "true_value" if two else None)
        scales.title(axes[-1], "Bayes classifier", score(view, first, "bayes_error", first.best))
    columns = scales.columns(axes[0])
    for place, ax in enumerate(axes):
        scatter(ax, points, scenario)
        lowest = place + columns >= len(axes)
        if lowest:
            ax.set_xlabel(samples.predictor(scenario, 0))
        ax.tick_params(labelbottom=lowest, labelleft=place % columns == 0)
    scales.label_rows(axes, samples.predictor(scenario, 1))
    return sentences(
        view.lesson(lesson(view, exhibits)),
        f"Regions are tinted by the class predicted from {view.source}.",
        "The legend names the first twelve classes." if len(scenario["classes"]) > 12 else "",
        "The error rates in the titles are means over replicates."
        if view.gives("fresh rows")
        else "",
        "Thin lines are the Voronoi cells, in each of which one point is the nearest."
        if cells
        else "",
        f"{POINTS} of the points are drawn."
        if len(points) == POINTS < scenario["axes"]["n"]
        else "",
        view.omissions([path for path, _ in exhibits]),
    )


def lesson(view: View, exhibits: list[samples.Exhibit]) -> str:
    target = view.target()
    path, i = min(exhibits, key=lambda exhibit: exhibit[0].cost(target)[exhibit[1]])
    name = plain(", ".join(filter(None, [path.name, path.setting(i, 2)])), 80, 1)
    best = f"has a {view.words(target)} of {roughly(path.curve(target).value[i])}"
    if np.isfinite(floor := path.curve(view.floor()).value[i]):
        best += f", where none can go under {roughly(floor)}"
    if len(exhibits) == 1:
        return f"A classifier divides the plane between the classes: {name} {best}."
    return f"A boundary can be too stiff, or too ragged: the best of these, {name}, {best}."


def class_label(scenario: ScenarioEntry, k: int) -> str:
    name = scenario["classes"][k]
    return plain(name if isinstance(name, str) else f"Class {name}", 24)


def score(view: View, path: Path, metric: str, index: int) -> str:
    if not np.isfinite(value := path.curve(metric).value[index]):
        return ""
    return f"{view.label(metric)} {number(value, 3)}"


def smooth(path: Path) -> bool:
    """Whether the boundary lies where the probability crosses ½. kNN's votes can tie there."""
    return path.model["method"] in ("linear", "polynomial", "ridge", "logistic", "thin_plate")


def regions(
    ax: Axes,
    view: View,
    scenario: ScenarioEntry,
    rows: pd.DataFrame,
    column: str,
    probability: str | None,
) -> None:
    """Tint and outline each class. A probability places the line between the grid's points."""
    a, b, predicted = samples.gridded(rows, column)
    if probability:
        second = samples.gridded(rows, probability)[2]
        shares = {0: 1 - second, 1: second}
    else:  # the blur, of less than a grid step, takes the stairs out of the line
        from scipy.ndimage import gaussian_filter

        present = np.unique(predicted[predicted >= 0])
        shares = {int(k): gaussian_filter(1.0 * (predicted == k), 0.6) for k in present}
    for k, share in shares.items():
        colour = view.colour(class_label(scenario, k)) or style.series(k)["color"]
        tint = 0.84 + 0.16 * np.array(to_rgb(colour))
        ax.contourf(a, b, share, [0.5, np.inf], colors=[tint], zorder=0)
        if np.nanmin(share) < 0.5 < np.nanmax(share) and k != min(shares):
            ax.contour(a, b, share, [0.5], colors=style.INK, linewidths=0.9, zorder=3)
    ax.set(xlim=(a[0], a[-1]), ylim=(b[0], b[-1]))
    ax.spines[:].set_visible(True)


def voronoi_cells(ax: Axes, points: pd.DataFrame, standardized: bool) -> bool:
    """Draw them, if the points span the plane."""
    from scipy.spatial import Voronoi

    x: Floats = points[["x1", "x2"]].to_numpy(dtype=float)
    if not np.all(x.std(axis=0) > 0):
        return False
    centre, scale = x.mean(axis=0), x.std(axis=0) if standardized else x.std(axis=0).max()
    far = 100 * np.array([[-1, -1], [-1, 1], [1, -1], [1, 1]])  # these close every cell
    cells = Voronoi(np.vstack([(x - centre) / scale, far]))
    ridges = np.array([ridge for ridge in cells.ridge_vertices if min(ridge) >= 0])
    lines = list(cells.vertices[ridges] * scale + centre)
    ax.add_collection(LineCollection(lines, color="#8c8c8c", linewidth=0.3), autolim=False)
    return True


def scatter(ax: Axes, points: pd.DataFrame, scenario: ScenarioEntry) -> None:
    numbers = samples.class_numbers(points, scenario)
    for k in range(len(scenario["classes"])):
        look: style.Look = style.series(k) | {"linestyle": "none", "ms": 2.8, "mew": 0.6}
        look["markerfacecolor"] = "none" if k % 2 else look["color"]
        label = class_label(scenario, k) if k < 12 else ""
        ax.plot(*points.loc[numbers == k, ["x1", "x2"]].to_numpy().T, label=label, **look)
