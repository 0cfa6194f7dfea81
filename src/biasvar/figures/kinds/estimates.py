"""Estimates of test error: how they scatter between data sets, and how far off they are."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from biasvar.arrays import Floats
from biasvar.figures import lessons, scales, style
from biasvar.figures.canvas import Canvas, Plot, Plots
from biasvar.figures.marks import Pen, look
from biasvar.figures.paths import Curve, Path
from biasvar.figures.view import View
from biasvar.figures.words import plain, roughly, sentences

DATA_SETS = 15


def estimators(view: View) -> list[str]:
    """The metrics that estimate test error, the one that tunes first."""
    tuning = view.manifest["tune"]["selector"]
    selectors = sorted(view.manifest["selectors"], key=lambda selector: selector != tuning)
    return view.curves([view.metric(selector) for selector in selectors])


def plots(view: View) -> Plots:
    paths, metrics = view.grid(3)[0][:6], estimators(view)
    if not paths or len(metrics) < (1 if view.asked else 2):
        return
    if not view.gives("fresh rows"):
        yield Plot("Estimates of test error", ("summary",), paint_means, paths, metrics[:8])
        return
    metrics = [m for m in metrics if m in view.replicates][: 3 if view.options.curves else 1]
    columns = [(p, metric) for p in paths for metric in metrics if p.curve(metric).exists][:4]
    if columns:
        title = "How cross-validation scatters between data sets"
        yield Plot(title, ("replicates", "summary"), paint_scatter, columns)


def by_replicate(view: View, path: Path, metric: str) -> Floats:
    """(replicates, complexities), for the replicates that have any score."""
    table = path.select(view.replicates).pivot(index="replicate", columns="position", values=metric)
    return table.reindex(columns=path.positions).dropna(how="all").to_numpy(float)


def paint_scatter(view: View, canvas: Canvas, columns: list[tuple[Path, str]]) -> str:
    count, test, paths = len(columns), view.target(), [path for path, _ in columns]
    pen, spans = Pen(view, (path.curve(test) for path in paths)), []
    axes = canvas.panels(2 * count, count, 1.75, heights=(5, 2))
    canvas.like_first = {"y": axes[:count]}
    for top, bottom, (path, metric) in zip(axes[:count], axes[count:], columns, strict=True):
        x, scores = scales.complexity_axis(top, path), by_replicate(view, path, metric)
        costs = np.nan_to_num(-scores if metric in view.maximised else scores, nan=np.inf)
        chosen, few = costs.argmin(axis=1), scores[:DATA_SETS]
        faint: style.Look = {"color": style.PURPLE, "alpha": 0.55, "linewidth": 0.7}
        lines = [np.column_stack([x, row]) for row in few]
        label = f"{view.label(metric)}, one data set"
        top.add_collection(LineCollection(lines, label=label, **faint), autolim=False)
        picked = few[range(len(few)), chosen[:DATA_SETS]]
        top.plot(x[chosen[:DATA_SETS]], picked, "o", ms=3, color=style.VIOLET, label="Its choice")
        pen.line(
            top, x, path.curve(test), view.label(test), **style.like(look(view, test), zorder=3)
        )
        pen.star(top, x, path, test)
        frame(top, pen.shown(path.curve(test)).value, picked, metric in view.maximised)
        histogram(bottom, path, chosen)
        top.set_xlabel("")
        top.tick_params(labelbottom=False)
        top.set_xlim(bottom.get_xlim())
        scales.title(
            top, *view.heading(path, paths), view.label(metric) if view.options.curves else ""
        )
        spans.append(np.quantile(chosen, [0.05, 0.95], method="nearest").astype(int))
    axes[0].set_ylabel(view.axis_label([test, columns[0][1]]))
    axes[count].set_ylabel("Chosen, %")
    path, ends = paths[0], spans[0]
    values = sorted(path.values[i] for i in ends)
    low, high = (roughly(value) if path.numeric else plain(value, 30, 1) for value in values)
    span = low if low == high else f"from {low} to {high}"
    place = f" ({plain(view.place(path.scenario), 60, 1)})" if view.place(path.scenario) else ""
    return sentences(
        f"One data set's estimate of error is noisy, and so is its choice: in nine of ten,"
        f" {path.model['parameter']} is {span}{place}, where"
        f" {plain(path.setting(path.best, 2), 60, 1)} is best.",
        f"Top: the curves of {min(DATA_SETS, len(scores))} data sets, each with a dot at its best."
        " Bottom: how often each complexity is the best, over all replicates.",
        str(pen),
        view.omissions(paths),
    )


def frame(ax: Axes, test: Floats, picked: Floats, maximised: bool) -> None:
    """Hold every choice, and the test error around its dip."""
    far = np.nanmin(test) if maximised else near_the_dip(test)
    ends = np.concatenate([picked, [far, np.nanmax(test) if maximised else np.nanmin(test)]])
    low, high = np.nanmin(ends), np.nanmax(ends)
    scales.limit(ax, low, high + 0.25 * (high - low))


def histogram(ax: Axes, path: Path, chosen: np.ndarray) -> None:
    x = scales.complexity_axis(ax, path)
    shares = 100 * np.bincount(chosen, minlength=len(path)) / len(chosen)
    width = float(np.clip(200 / scales.columns(ax) / len(path), 1, 8))
    bars: style.Look = {"color": style.VIOLET, "linewidth": width, "capstyle": "butt"}
    ax.vlines(x, 0, shares, label=style.PART + "Its choice", **bars)
    ax.set_ylim(0, 1.1 * shares.max())


def near_the_dip(errors: Floats) -> float:
    """The estimates differ by little, and it is around the least error that this matters."""
    return min(scales.ceiling(errors), max(1.6 * np.nanmin(errors), np.nanquantile(errors, 0.4)))


def paint_means(view: View, canvas: Canvas, paths: list[Path], metrics: list[str]) -> str:
    pen, axes, target = Pen(view), canvas.panels(len(paths), 3, 2.6), view.target()
    for ax, path in zip(axes, paths, strict=True):
        x = scales.complexity_axis(ax, path)
        for metric in metrics:
            label = view.label(metric)
            pen.line(ax, x, path.curve(metric), label, metric == target, **look(view, metric))
        pen.star(ax, x, path, target)
        totals = [] if target in view.maximised else [path.curve(target)]
        pen.frame(ax, [path.curve(metric) for metric in metrics], totals, ceiling=near_the_dip)
        scales.title(ax, *view.heading(path, paths))
    scales.label_rows(axes, view.axis_label(metrics))
    agree = all(len({p.best_by(m) for m in metrics if p.curve(m).exists}) == 1 for p in paths)
    return sentences(
        f"The estimates of test error {'agree' if agree else 'differ'} on the best complexity:"
        f" {view.words(target)} is best {lessons.best_places(view, paths, target)}.",
        "One that fits on fewer rows estimates the error of a smaller training set.",
        str(pen),
        view.omissions(paths),
    )


def gap_plots(view: View) -> Plots:
    paths, metrics = view.grid(3)[0][:6], estimators(view)[:10]
    if paths and view.gives("fresh rows") and len(metrics) > (0 if view.asked else 1):
        yield Plot("How far off each estimate is", ("summary",), paint_gaps, paths, metrics)


def paint_gaps(view: View, canvas: Canvas, paths: list[Path], metrics: list[str]) -> str:
    test = view.target()
    pen = Pen(view, (path.curve(test) for path in paths))
    axes, at_best = canvas.panels(len(paths), 3, 2.6), pd.Series(dtype=float)
    for ax, path in zip(axes, paths, strict=True):
        x, truth = scales.complexity_axis(ax, path), pen.shown(path.curve(test)).value
        truth, gaps = np.where(truth > 0, truth, np.nan), {}
        for metric in metrics:
            gaps[metric] = 100 * (pen.shown(path.curve(metric)).value / truth - 1)
            unknown = np.full(len(x), np.nan)
            curve = Curve(gaps[metric], unknown, unknown, np.zeros(len(x), bool))
            pen.line(ax, x, curve, view.label(metric), **look(view, metric))
        ax.axhline(0, label=view.label(test), zorder=1, **look(view, test))
        ax.axvline(x[path.best], label=style.STAR, color=style.GREY, linewidth=0.8, zorder=0)
        table = pd.DataFrame(gaps)
        reach = np.nan_to_num(max(4 * table.iloc[path.best].abs().max(), 30))
        ends = np.nan_to_num([min(0, table.min().min()), max(0, table.max().max())])
        scales.limit(ax, *np.clip(ends, -reach, reach))
        if np.abs(ends).max() > 1.1 * reach and not view.options.ylim:
            pen.remark("Curves that would dwarf the rest run off the edge.")
        scales.title(ax, *view.heading(path, paths))
        at_best = table.iloc[path.best].dropna() if path is paths[0] else at_best
    scales.label_rows(axes, pen.axis_label("Percent above the truth"))
    return sentences(
        lesson_of_gaps(view, at_best, paths),
        f"Each curve is an estimate's distance from {view.words(test)}, as a share of it. One that"
        " fits on fewer rows estimates the error of a smaller training set.",
        str(pen),
        view.omissions(paths),
    )


def lesson_of_gaps(view: View, gaps: pd.Series, paths: list[Path]) -> str:
    if gaps.empty:
        return "An estimate of test error can be off on average, not only in one data set."

    def off(metric: str) -> str:
        if abs(gaps[metric]) < 1:
            return f"{view.words(metric)} is within 1%"
        side = "high" if gaps[metric] > 0 else "low"
        return f"{view.words(metric)} is {abs(gaps[metric]):,.0f}% too {side}"

    furthest, nearest = str(gaps.abs().idxmax()), str(gaps.abs().idxmin())
    where = "at the best complexity" + (" in the first panel" if len(paths) > 1 else "")
    if abs(gaps[furthest]) < 1:
        return f"On average every estimate is within 1% of the test error {where}."
    others = f", while {off(nearest)}" if nearest != furthest else ""
    return f"An estimate can be off on average: {where}, {off(furthest)}{others}."
