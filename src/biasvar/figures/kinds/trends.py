"""Error along an axis of the study: learning curves, the cost of dimension, of noise."""

import numpy as np

from biasvar.arrays import Floats
from biasvar.figures import scales
from biasvar.figures.canvas import Canvas, Plot, Plots
from biasvar.figures.families import Family, at_best, error_axis, families, tuned
from biasvar.figures.marks import Pen, look
from biasvar.figures.parts import Parts, decompositions
from biasvar.figures.view import MODELS, PANELS, View, arranged
from biasvar.figures.words import plain, sentences
from biasvar.tables.thinning import evenly


def plots(view: View) -> Plots:
    for i, group in enumerate(families(view)):
        axis, shown = group[0].axis, evenly(group, PANELS)
        if i == 0 and decompositions(view) and not view.asked:  # there, a lone model says more
            shown = [family for family in shown if len(family.paths(view)) > 1]
        if shown and (view.asked or axis != "p" or "closed_form" not in view.listed):
            title = "Learning curves" if axis == "n" else f"Error against {axis}"
            yield Plot(title, ("summary", "tuned"), paint, shown)


def decomposition_plots(view: View) -> Plots:
    if (groups := families(view)) and (parts := decompositions(view)):
        title = f"Bias and variance against {groups[0][0].axis}"
        yield Plot(title, ("summary",), paint_parts, parts[0], groups[0])


def paint(view: View, canvas: Canvas, group: list[Family]) -> str:
    pen, shown = Pen(view), []
    axes = canvas.panels(len(group))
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
                label = view.label(view.floor())
                ax.plot(family.x(paths), floor.value, label=label, **look(view, view.floor()))
            error_axis(pen, ax, curves, floor)
        family.set_axis(ax)
        scales.title(ax, family.name)
    scales.label_rows(axes, view.label(view.target()))
    opening = f"{view.label(view.target())} as {group[0].axis} grows."
    return sentences(opening, str(pen), view.omissions(shown))


def beside_the_peak(errors: Floats) -> float:
    """A ceiling that keeps both ends of a trend, though not a spike between them."""
    errors = errors[np.isfinite(errors)]
    return float(2.5 * max(errors[0], errors[-1], np.quantile(errors, 0.3)))


def paint_parts(view: View, canvas: Canvas, parts: Parts, group: list[Family]) -> str:
    pen = Pen(view)
    width = max(len(family.paths(view)) for family in evenly(group, PANELS))
    chosen = evenly(group, max(1, PANELS // max(width, 1)))
    cells, columns = arranged(
        [[(family, paths) for paths in family.paths(view).values()][:MODELS] for family in chosen]
    )
    axes = canvas.panels(len(cells), columns)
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
    shown = [path for _, paths in cells for path in paths]
    return sentences(
        parts.identity,
        "A model with a grid is at its best complexity in each scenario."
        if any(len(path) > 1 for path in shown)
        else "",
        str(pen),
        view.omissions(shown),
    )
