"""Error along an axis of the study: learning curves, the cost of dimension, of noise."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from biasvar.arrays import Floats
from biasvar.figures import scales, style
from biasvar.figures.decomposition import Parts, decompositions
from biasvar.figures.families import Family, at_best, families
from biasvar.figures.kinds import Plot, numbered
from biasvar.figures.marks import Pen, look, short_label
from biasvar.figures.paths import Curve, Path, floats
from biasvar.figures.view import MODELS, View, arranged
from biasvar.figures.words import metric_label, plain, sentences
from biasvar.tables.thinning import evenly

PANELS = 6


def plots(view: View) -> Iterator[Plot]:
    for i, group in enumerate(families(view)):
        axis, parts = group[0].axis, decompositions(view)
        shown = evenly(group, PANELS)
        compared = [f for f in shown if len(f.paths(view)) > 1 or not parts or i]
        if compared and not (view.asked("closed_form") and axis == "p"):
            title = "Learning curves" if axis == "n" else f"Error against {axis}"
            painter = partial(paint, view, compared)
            yield Plot(numbered("trends", i), title, ("summary", "tuned"), painter)
        if parts and i == 0:
            title = f"Bias and variance against {axis}"
            painter = partial(paint_parts, view, parts[0], group)
            yield Plot("trend_decomposition", title, ("summary",), painter)


def paint(view: View, group: list[Family], figure: Figure) -> str:
    pen, shown = Pen(view), []
    axes = style.panels(figure, len(group))
    for ax, family in zip(axes, group, strict=True):
        lines, curves = list(family.paths(view).items())[:MODELS], []
        for name, paths in lines:
            curves.append(tuned(pen, paths))
            pen.line(ax, family.x(paths), curves[-1], plain(name), **view.look(name))
            shown += paths
        if lines:
            paths = max((paths for _, paths in lines), key=len)
            floor = at_best(paths, view.floor())
            if np.any(floor.value > 0):
                label = short_label(view.floor())
                ax.plot(family.x(paths), floor.value, label=label, **look(view.floor()))
            error_axis(pen, ax, curves, floor)
        family.set_axis(ax)
        scales.title(ax, family.name)
    scales.label_rows(axes, metric_label(view.target()))
    style.legend(figure)
    opening = f"{metric_label(view.target())} as {group[0].axis} grows."
    return sentences(opening, str(pen), view.omissions(shown))


def tuned(pen: Pen, paths: list[Path]) -> Curve:
    """A model's error along the axis: as cross-validation tunes it, where it does."""
    view, best = pen.view, at_best(paths, pen.view.target())
    if all(len(path) == 1 for path in paths):
        return best
    rows = view.tuned
    rows = rows[(rows["model"] == paths[0].model["name"]) & (rows["loss"] == view.loss)]
    rows = rows.set_index("scenario").reindex([path.scenario["label"] for path in paths])
    if rows["error"].isna().any():
        pen.remark("Where no cross-validation tuned it, a model is at its best complexity.")
        return best
    pen.remark("A model with a grid is tuned by cross-validation in each replicate.")
    return Curve(floats(rows["error"]), floats(rows["se"]), floats(rows["error"]))


def error_axis(pen: Pen, ax: Axes, curves: list[Curve], floor: Curve | None = None) -> None:
    """A logarithmic scale where a peak would flatten the rest."""
    values = np.concatenate([curve.value for curve in curves])
    curves = curves if floor is None else [*curves, floor]
    if scales.wide(values, 8) and np.nanmax(values) > 6 * np.nanmedian(values):
        values = np.concatenate([curve.value for curve in curves])
        scales.logarithmic(ax, "y")
        ax.set_ylim(values[values > 0].min() / 1.25, 1.4 * np.nanmax(values))
    else:
        pen.frame(ax, curves, [])


def beside_the_peak(errors: Floats) -> float:
    """A ceiling that keeps both ends of a trend, though not a spike between them."""
    errors = errors[np.isfinite(errors)]
    return float(2.5 * max(errors[0], errors[-1], np.quantile(errors, 0.3)))


def paint_parts(view: View, parts: Parts, group: list[Family], figure: Figure) -> str:
    pen = Pen(view)
    width = max(len(family.paths(view)) for family in evenly(group, PANELS))
    chosen = evenly(group, max(1, PANELS // max(width, 1)))
    cells, columns = arranged(
        [[(family, paths) for paths in family.paths(view).values()][:MODELS] for family in chosen]
    )
    axes = style.panels(figure, len(cells), columns)
    for ax, (family, paths) in zip(axes, cells, strict=True):
        curves = {metric: at_best(paths, metric) for metric in parts.metrics}
        if not np.any(curves[parts.floor].value > 0):
            del curves[parts.floor]
        pen.metrics(ax, family.x(paths), curves)
        pen.frame(ax, list(curves.values()), [curves[parts.total]], True, beside_the_peak)
        family.set_axis(ax)
        scales.title(ax, paths[0].model["name"], family.name)
    scales.align(axes, [family.name for family, _ in cells])
    scales.label_rows(axes, parts.measure)
    style.legend(figure)
    shown = [path for _, paths in cells for path in paths]
    return sentences(
        parts.identity,
        "A model with a grid is at its best complexity in each scenario."
        * any(len(path) > 1 for path in shown),
        str(pen),
        view.omissions(shown),
    )
