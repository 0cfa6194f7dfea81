"""Each model's test error as a bar of noise, bias and variance: for fits with no path to draw."""

import numpy as np

from biasvar.figures import marks, scales, style
from biasvar.figures.canvas import Canvas, Plot, Plots
from biasvar.figures.families import families
from biasvar.figures.parts import Parts, decompositions
from biasvar.figures.paths import Path
from biasvar.figures.view import View
from biasvar.figures.words import sentences
from biasvar.tables.thinning import evenly

BARS = 24


def plots(view: View) -> Plots:
    fixed = sum(len(path) == 1 for path in view.paths(view.scenarios[0]))
    wanted = (fixed > 1 or not view.varying) and not families(view)
    if (wanted or view.asked) and (parts := decompositions(view)):
        scenarios = evenly(view.scenarios, max(1, BARS // 2 // len(view.models)))
        paths = [path for s in scenarios for path in view.paths(s)][:BARS]
        for each in parts[: 1 if view.varying else 2]:
            title = f"What each model's {each.measure.replace('Error', 'error')} is made of"
            yield Plot(title, ("summary",), paint, each, paths)


def paint(view: View, canvas: Canvas, parts: Parts, paths: list[Path]) -> str:
    [ax] = canvas.rows(len(paths))
    total, bias, variance, floor = (
        np.array([path.column(metric, "estimate")[path.best] for path in paths])
        for metric in parts.metrics
    )
    y = np.arange(len(paths))
    bars: style.Look = {"height": 0.6, "edgecolor": "white", "linewidth": 0}
    bias = np.maximum(bias, -floor)  # a heavy tail can put it far below 0
    ax.barh(y, floor, color=style.FAINT, label=view.label(parts.floor), **bars)
    ax.barh(y, bias, left=floor, color=style.BLUE, label=view.label(parts.bias), **bars)
    label = view.label(parts.variance)
    ax.barh(y, variance, left=floor + bias, color=style.ORANGE, hatch="////", label=label, **bars)
    half = [view.reach * path.curve(parts.total).se[path.best] for path in paths]
    label = view.label(parts.total)
    marks.dots(ax, total, y, np.array(half), label, color=style.INK, marker="D", markersize=3)
    edge = 3 * max((t for t, h in zip(total, half, strict=True) if h < t / 2), default=0)
    if cut := bool(np.nanmax(total) > edge > 0):
        ax.set_xlim(right=edge)
    ax.set_xlim(left=0)
    ax.set_xlabel(parts.measure)
    names = [", ".join(view.heading(path, paths, path.best)) for path in paths]
    scales.name_rows(ax, names, 40, guides=False)
    return sentences(
        parts.identity,
        "A model with a grid is shown at its best complexity."
        if any(len(p) > 1 for p in paths)
        else "",
        f"Error bars are {view.interval}.",
        "Bars that would dwarf the rest run off the edge." if cut else "",
        view.omissions(paths),
    )
