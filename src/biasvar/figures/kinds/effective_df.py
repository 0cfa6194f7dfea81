"""Unlike methods on one axis: effective degrees of freedom, the trace of the smoother matrix."""

import numpy as np

from biasvar.figures import scales, style
from biasvar.figures.canvas import Canvas, Plot, Plots
from biasvar.figures.marks import Pen, look
from biasvar.figures.paths import Path
from biasvar.figures.view import View
from biasvar.figures.words import plain, sentences


def plots(view: View) -> Plots:
    if not view.varying or not (
        view.asked or (view.gives("fresh rows") and len(view.scenarios) <= 3)
    ):
        return
    paths = [path for path in view.paths(view.varying[0]) if np.any(path.df > 0)][:8]
    varied = [path.model["parameter"] for path in paths if len(path) > 1]
    most = 2 * len(varied) > len(view.varied(view.varying[0])) and len(varied) > 1
    neighbours = varied == ["k"] and paths[0].scenario["classes"]  # usually drawn against n/k
    if varied and (view.asked or most or neighbours):
        title = "Error against effective degrees of freedom"
        yield Plot(title, ("summary",), paint, paths)


def paint(view: View, canvas: Canvas, paths: list[Path]) -> str:
    pen = Pen(view)
    metrics = [view.metric("train"), view.target()]
    if view.loss == "squared" and "bias2" in view.metrics:
        metrics += ["bias2", "variance"]
    axes = canvas.panels(len(metrics), 2, 2.1)
    knn = any(path.model["method"] == "knn" for path in paths)
    for ax, metric in zip(axes, metrics, strict=True):
        for path in paths:
            name, df = path.model["name"], np.where(path.df > 0, path.df, np.nan)
            alone: style.Look = (
                {"linestyle": "none", "markersize": 6, "zorder": 4} if len(path) == 1 else {}
            )
            pen.line(ax, df, path.curve(metric), plain(name), **view.look(name) | alone)
        floor = paths[0].curve(view.floor())
        curves = [path.curve(metric) for path in paths]
        if floor.exists and metric in metrics[:2]:
            curves.append(floor)
            label = view.label(view.floor())
            ax.axhline(float(np.nanmean(floor.value)), label=label, **look(view, view.floor()))
        if scales.wide(np.concatenate([path.df[path.df > 0] for path in paths]), 4):
            scales.logarithmic(ax, "x")
        ax.set_ylabel(view.label(metric))
        totals = [path.curve(view.target()) for path in paths]
        pen.frame(ax, curves, totals)
    for ax in axes[-2:]:
        ax.set_xlabel("Effective degrees of freedom" + (" (n/k for kNN)" if knn else ""))
    return sentences(
        "Effective degrees of freedom, the sum of the weights that responses have in their own"
        " fitted values, put unlike methods on one axis of flexibility. At n, a fit passes through"
        " every training point.",
        str(pen),
        view.omissions(paths),
    )
