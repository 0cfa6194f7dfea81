"""Metrics against complexity: the errors, the test error's parts, or the slices of a grid."""

import numpy as np

from biasvar.figures import lessons, samples, scales, style
from biasvar.figures.canvas import Canvas, Plot, Plots
from biasvar.figures.families import families
from biasvar.figures.marks import Pen
from biasvar.figures.parts import PROBABILITIES, Parts, decompositions
from biasvar.figures.paths import Path, best_slice
from biasvar.figures.view import MODELS, View
from biasvar.figures.words import plain, sentences
from biasvar.tables.thinning import evenly


def error_plots(view: View) -> Plots:
    paths, columns = view.grid(3 if families(view) else 6)
    beside_fits = set() if view.asked else {p for g in samples.curve_groups(view) for p in g}
    if not beside_fits.issuperset(paths):
        yield Plot("Error against complexity", ("summary",), paint_errors, paths, columns)


def paint_errors(view: View, canvas: Canvas, paths: list[Path], columns: int) -> str:
    metrics, target = view.errors(), view.target()
    pen = Pen(view, (path.curve(target) for path in paths if target in metrics))
    rest = panels(pen, canvas, paths, columns, metrics, target)
    return sentences(view.lesson(lessons.of_errors(view, paths)), rest)


def part_plots(view: View) -> Plots:
    paths, columns = view.grid(3 if families(view) else 6)
    found, chosen = decompositions(view) if paths else [], set(view.options.curves)
    if chosen:
        found = sorted(found, key=lambda parts: -len(chosen & set(parts.metrics)))[:1]
    for parts in found:
        of = " of the probabilities" if parts is PROBABILITIES else ""
        yield Plot(f"Bias and variance{of}", ("summary",), paint_parts, paths, columns, parts)


def paint_parts(view: View, canvas: Canvas, paths: list[Path], columns: int, parts: Parts) -> str:
    rest = panels(Pen(view), canvas, paths, columns, view.curves(parts.metrics), parts.total)
    if not view.options.curves:
        scales.label_rows(canvas.axes, parts.measure)
    lesson = lessons.of_parts(view, paths, parts.total, parts.bias, parts.variance)
    return sentences(view.lesson(lesson, parts.total), parts.identity, rest)


def panels(
    pen: Pen, canvas: Canvas, paths: list[Path], columns: int, metrics: list[str], target: str
) -> str:
    """A panel of these metrics for each path. Gives what the caption must explain."""
    view, axes = pen.view, canvas.panels(len(paths), columns)
    for ax, path in zip(axes, paths, strict=True):
        pen.path(ax, path, metrics, target)
        scales.title(ax, *view.heading(path, paths))
    scales.align(axes, [path.scenario["label"] for path in paths])
    scales.label_rows(axes, pen.axis_label(view.axis_label(metrics)))
    starred = f"The star marks the {view.extreme(target)} mean {view.words(target)}."
    return sentences(
        "Flexibility grows to the right.",
        starred if style.STAR in canvas.entries() else "",
        str(pen),
        view.omissions(paths),
    )


def grid_plots(view: View) -> Plots:
    gridded = [name for name, model in view.models.items() if model.get("others")]
    for name in gridded[:3]:
        scenarios = [s for s in view.scenarios if (s["label"], name) in view.rows]
        chosen = evenly(scenarios, MODELS if view.options.scenario or len(scenarios) <= 6 else 3)
        grids = [view.narrowed(view.slices(scenario, name)) for scenario in chosen]
        if grids := [slices for slices in grids if slices]:
            title = f"The whole grid: {plain(view.name(name), 60, 1)}"
            yield Plot(title, ("summary",), paint_grid, grids)


def paint_grid(view: View, canvas: Canvas, grids: list[list[Path]]) -> str:
    """A line for each value of the further parameters; a panel for each scenario and metric."""
    target, metrics = view.target(), view.curves([view.target()])
    best = [best_slice(slices) for slices in grids]
    pen = Pen(view, (path.curve(m) for slices in grids for path in slices for m in metrics))
    axes = iter(canvas.panels(len(grids) * len(metrics), len(grids) if len(metrics) > 1 else 3))
    for metric in metrics:
        row = [next(axes) for _ in grids]
        for ax, slices, leader in zip(row, grids, best, strict=True):
            shown = evenly(slices, 8)
            shown = shown if leader in shown else [*shown, leader]
            x = dict(zip(leader.values, scales.complexity_axis(ax, leader), strict=True))
            for turn, path in enumerate(shown):
                places = [i for i, value in enumerate(path.values) if value in x]
                along = np.array([x[path.values[i]] for i in places])
                curve = path.curve(metric).at(places)
                pen.line(ax, along, curve, plain(path.held), path is leader, **style.series(turn))
            if metric == target:
                pen.star(ax, np.array(list(x.values())), leader, target)
            capped = metric == target and target not in view.maximised
            pen.frame(
                ax, [p.curve(metric) for p in shown], [leader.curve(metric)] if capped else []
            )
            scales.title(ax, view.place(leader.scenario) or leader.name)
        scales.label_rows(row, pen.axis_label(view.label(metric)))
    return sentences(
        f"The grid is tuned as a whole: {view.words(target)} is {view.extreme(target)}"
        f" {lessons.best_places(view, best, target)}.",
        f"Lines are drawn for some of the {len(grids[0])} settings." if len(grids[0]) > 9 else "",
        str(pen),
        view.scope([path.scenario for path in best]),
    )
