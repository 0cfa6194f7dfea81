"""Unlike methods on one axis: effective degrees of freedom, Σ Cov(ŷᵢ, yᵢ)/σ²."""

import numpy as np
from matplotlib.axes import Axes

from biasvar.figures import scales, style
from biasvar.figures.canvas import Canvas, Plot, Plots
from biasvar.figures.marks import Pen, look
from biasvar.figures.paths import Path
from biasvar.figures.view import View
from biasvar.figures.words import plain, roughly, sentences
from biasvar.tables.thinning import evenly


def plots(view: View) -> Plots:
    few = view.gives("fresh rows") and len(view.scenarios) <= 3
    if not view.varying or not (view.asked or few):
        return
    paths = [path for path in view.paths(view.varying[0]) if np.any(path.df > 0)]
    paths = [p for p in paths if not any(q.repeats(i, p) for q in paths for i in range(len(q)))][:8]
    varied = [path for path in paths if len(path.whole) > 1]
    most = 2 * len(varied) > len(view.varied(view.varying[0])) and len(varied) > 1
    # Classifiers by nearest neighbours are usually drawn against n/k.
    neighbours = len(varied) == 1 and varied[0].neighbours and varied[0].scenario["classes"]
    if varied and (view.asked or most or neighbours):
        yield Plot("Error against effective degrees of freedom", ("summary",), paint, paths)


def paint(view: View, canvas: Canvas, paths: list[Path]) -> str:
    """The errors share the first panel, and any other metric has one of its own."""
    target, train = view.target(), view.metric("train")
    varied = [path for path in paths if len(path.whole) > 1]
    parts = ["bias2", "variance"] if view.loss == "squared" and len(varied) > 1 else []
    metrics = view.curves([target, train, view.floor(), *parts])
    errors = [metric for metric in metrics if metric in (target, train, view.floor())]
    groups = [[metric] for metric in metrics if metric not in errors]
    groups = [errors, *groups] if errors else groups
    pen = Pen(view, (path.curve(target) for path in paths if len(groups) == 1))
    axes = canvas.panels(len(groups), 3, 2.6)
    canvas.like_first = {"y": axes[:1]}
    every = np.concatenate([path.df[path.df > 0] for path in paths])
    for ax, group in zip(axes, groups, strict=True):
        for path in paths:
            for metric in (metric for metric in group if metric != view.floor()):
                line(pen, ax, path, metric, lesser=metric == train and target in group)
        if view.floor() in group and paths[0].curve(view.floor()).exists:
            floor = float(np.nanmean(paths[0].curve(view.floor()).value))
            ax.axhline(floor, label=view.label(view.floor()), **look(view, view.floor()))
        if scales.wide(every, 4):
            scales.logarithmic(ax, "x")
        knn = all(path.neighbours for path in varied)
        ax.set_xlabel("Effective degrees of freedom" + (", n/k for kNN" if knn else ""))
        ax.set_ylabel(pen.axis_label(view.axis_label(group)))
        totals = [] if target in view.maximised else [path.curve(target) for path in varied]
        pen.frame(ax, [path.curve(metric) for path in paths for metric in group], totals)
        if len(varied) == 1 and varied[0].model["parameter"] != "df":
            own_units(ax, varied[0])
    if both := target in errors and train in errors:
        for metric, dashes in ((target, "-"), (train, (0, (1, 1.2)))):
            face = "white" if metric == train else style.GREY
            key: style.Look = {"color": style.GREY, "linestyle": dashes, "marker": "o", "mfc": face}
            axes[0].plot([], [], label=view.label(metric), **key)
    best = [path.df[path.best] for path in varied]
    span = " to ".join(dict.fromkeys(roughly(df) for df in (np.nanmin(best), np.nanmax(best))))
    whose = plain(varied[0].name, 60, 1) if len(varied) == 1 else "each method"
    return sentences(
        view.lesson(
            f"Unlike methods share one scale of flexibility, on which {whose} does best at"
            f" {span} effective degrees of freedom."
        ),
        "These add up the weights that responses have in their own fitted values, so that at n a"
        " fit passes through every training point.",
        "Dotted lines and hollow markers are on the training rows." if both else "",
        str(pen),
        view.omissions(paths),
    )


def line(pen: Pen, ax: Axes, path: Path, metric: str, lesser: bool) -> None:
    name, own = plain(path.name), pen.view.look(path.model["name"]) | {"linestyle": "-"}
    if lesser:
        name, own = style.PART + name, own | {"linestyle": (0, (1, 1.2)), "mfc": "white"}
    if len(path) == 1:
        # Like models land on one spot, where a later and smaller marker leaves the first in sight.
        turn = list(pen.view.models).index(path.model["name"])
        own |= {
            "linestyle": "none",
            "markersize": max(8 - 3 * turn, 5),
            "zorder": 3.9 if lesser else 4,
        }
    else:
        own |= {
            "markersize": 3.2,
            "markevery": evenly(range(len(path)), 14 if len(path) < 15 else 6),
        }
    df = np.where(path.df > 0, path.df, np.nan)
    pen.line(ax, df, path.curve(metric), name, band=not lesser, **own)


def own_units(ax: Axes, path: Path) -> None:
    """The method's own parameter, along the top."""
    places = evenly(np.flatnonzero(path.df > 0).tolist(), 7)
    x = ax.xaxis.get_transform().transform(path.df[places])
    apart = [0]
    for i in range(1, len(places)):
        if abs(x[i] - x[apart[-1]]) > 0.09 * np.ptp(x):
            apart.append(i)
    top = ax.secondary_xaxis("top")
    top.set_xticks(path.df[places][apart], [plain(path.settings[places[i]], 8, 1) for i in apart])
    top.minorticks_off()
    top.set_xlabel(scales.parameter_name(path))
