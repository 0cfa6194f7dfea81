"""Each model's test error as a bar of noise, bias and variance: for fits with no path to draw."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from matplotlib.figure import Figure

from biasvar.figures import marks, scales, style
from biasvar.figures.decomposition import Parts, decompositions
from biasvar.figures.families import families
from biasvar.figures.kinds import Plot, numbered
from biasvar.figures.paths import Path
from biasvar.figures.view import View
from biasvar.figures.words import metric_label, sentences
from biasvar.tables.thinning import evenly

BARS = 24


def plots(view: View) -> Iterator[Plot]:
    fixed = sum(len(path) == 1 for path in view.paths(view.scenarios[0]))
    wanted = (fixed > 1 or not view.varying) and not families(view)
    if (wanted or view.asked("shares")) and (parts := decompositions(view)):
        scenarios = evenly(view.scenarios, max(1, BARS // 2 // len(view.models)))
        paths = [path for s in scenarios for path in view.paths(s)][:BARS]
        for i, each in enumerate(parts[: 1 if view.varying else 2]):
            title = f"What each model's {each.measure.replace('Error', 'error')} is made of"
            painter = partial(paint, view, each, paths)
            yield Plot(numbered("shares", i), title, ("summary",), painter)


def paint(view: View, parts: Parts, paths: list[Path], figure: Figure) -> str:
    [ax] = style.rows(figure, len(paths))
    total, bias, variance, floor = (
        np.array([path.column(metric, "estimate")[path.best] for path in paths])
        for metric in parts.metrics
    )
    y = np.arange(len(paths))
    bars: style.Look = {"height": 0.6, "edgecolor": "white", "linewidth": 0}
    bias = np.maximum(bias, -floor)  # a heavy tail can put it far below 0
    ax.barh(y, floor, color=style.FAINT, label=metric_label(parts.floor), **bars)
    ax.barh(y, bias, left=floor, color=style.BLUE, label=metric_label(parts.bias), **bars)
    label = metric_label(parts.variance)
    ax.barh(y, variance, left=floor + bias, color=style.ORANGE, hatch="////", label=label, **bars)
    half = [view.reach * path.curve(parts.total).se[path.best] for path in paths]
    marks.dots(
        ax,
        total,
        y,
        np.array(half),
        metric_label(parts.total),
        color=style.INK,
        marker="D",
        markersize=3,
    )
    edge = 3 * max((t for t, h in zip(total, half, strict=True) if h < t / 2), default=0)
    if cut := bool(np.nanmax(total) > edge > 0):
        ax.set_xlim(right=edge)
    ax.set_xlim(left=0)
    ax.set_xlabel(parts.measure)
    scales.name_rows(
        ax, [", ".join(view.heading(path, paths, path.best)) for path in paths], 40, guides=False
    )
    style.legend(figure)
    return sentences(
        parts.identity,
        "A model with a grid is shown at its best complexity." * any(len(p) > 1 for p in paths),
        f"Error bars are {view.interval}.",
        "Bars that would dwarf the rest run off the edge." * cut,
        view.omissions(paths),
    )
