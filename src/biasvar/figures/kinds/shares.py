"""Errors as stacks of their parts: noise, bias and variance, or the three sources of variance."""

import numpy as np
from matplotlib.axes import Axes

from biasvar.arrays import Floats
from biasvar.figures import lessons, marks, scales, style
from biasvar.figures.canvas import Canvas, Plot, Plots
from biasvar.figures.families import families
from biasvar.figures.parts import Parts, decompositions
from biasvar.figures.samples import Exhibit
from biasvar.figures.view import View
from biasvar.figures.words import sentences
from biasvar.tables.thinning import evenly
from biasvar.tables.words import listed

BARS = 24
SOURCES: dict[str, tuple[str, style.Look]] = {
    "variance_x": ("which x were drawn", {"color": style.SKY}),
    "variance_noise": ("the noise in y", {"color": style.ORANGE, "hatch": "////"}),
    "variance_seed": ("the method's own randomness", {"color": style.VIOLET, "hatch": "...."}),
}


def exhibits(view: View) -> list[Exhibit]:
    """Each model at its best, or at the complexities listed, unless another model is that fit."""
    most = BARS if view.options.scenario else BARS // 2
    found = []
    for scenario in evenly(view.scenarios, max(1, most // len(view.models))):
        paths = view.paths(scenario)
        for path in paths:
            places = range(len(path)) if path.narrowed_from else [path.best]
            found += [(path, i) for i in places if not any(path.repeats(i, p) for p in paths)]
    return found[:BARS]


def plots(view: View) -> Plots:
    fixed = sum(len(path) == 1 for path in view.paths(view.scenarios[0]))
    if view.asked or ((fixed > 1 or not view.varying) and not families(view)):
        shown = [(p, i) for p, i in exhibits(view) if "truth" in p.scenario["gives"]]
        found = [parts for parts in decompositions(view) if parts.bias]
        for parts in (
            found[: 1 if view.varying else 2] if len(shown) > (0 if view.asked else 1) else []
        ):
            title = f"What each model's {parts.measure.replace('Error', 'error')} is made of"
            yield Plot(title, ("summary",), paint, parts, shown)


def paint(view: View, canvas: Canvas, parts: Parts, shown: list[Exhibit]) -> str:
    looks: dict[str, style.Look] = {
        parts.floor: {"color": style.FAINT},
        parts.bias: {"color": style.BLUE},
        parts.variance: {"color": style.ORANGE, "hatch": "////"},
    }
    rest = stacks(view, canvas, shown, looks, parts.total)
    canvas.axes[0].set_xlabel(parts.measure)
    return sentences(view.lesson(lesson(view, parts, shown), parts.total), parts.identity, rest)


def lesson(view: View, parts: Parts, shown: list[Exhibit]) -> str:
    total, bias, variance, floor = (estimates(shown, metric) for metric in parts.metrics)
    floor_name = view.words(parts.floor)
    if np.all(floor > 0.95 * total):
        return f"Nearly all of the error is the {floor_name}, which no model can remove."
    if np.all(bias > variance):
        return f"Above the {floor_name}, more of the error is bias than variance."
    if np.all(bias <= variance):
        return f"Above the {floor_name}, more of the error is variance than bias."
    order = np.argsort(np.nan_to_num(bias - variance))
    biased, variable = (in_words(view, shown, i) for i in order[[-1, 0]])
    return f"Models err in different ways: {biased} more by bias, and {variable} more by variance."


def in_words(view: View, shown: list[Exhibit], row: int) -> str:
    path, index = shown[row]
    return lessons.described(view, path, [path for path, _ in shown], index)


def source_plots(view: View) -> Plots:
    if view.metrics.issuperset(SOURCES) and (shown := exhibits(view)):
        if len(shown) == 1 and len(path := shown[0][0]) > 1:
            shown = [(path, i) for i in evenly(range(len(path)), 8)]
        yield Plot("Where the variance comes from", ("summary",), paint_sources, shown)


def paint_sources(view: View, canvas: Canvas, shown: list[Exhibit]) -> str:
    rest = stacks(view, canvas, shown, {m: look for m, (_, look) in SOURCES.items()}, "variance")
    canvas.axes[0].set_xlabel(view.label("variance"))
    most = int(np.nan_to_num(estimates(shown, "variance")).argmax())
    parts = {words: estimates(shown, metric)[most] for metric, (words, _) in SOURCES.items()}
    whole = sum(parts.values())
    large = [
        f"{part / whole:.0%} from {words}" for words, part in parts.items() if part > whole / 10
    ]
    return sentences(
        f"The variance is greatest for {in_words(view, shown, most)}, with {listed(large)}."
        if whole > 0
        else "No fit varies here.",
        "A fit varies with which x were drawn, with the noise in y and with its own random"
        " choices, and the three parts add up to its variance.",
        rest,
    )


def estimates(shown: list[Exhibit], metric: str) -> Floats:
    return np.array([path.column(metric, "estimate")[i] for path, i in shown])


def row_names(view: View, shown: list[Exhibit]) -> list[str]:
    paths = [path for path, _ in shown]
    return [", ".join(view.heading(path, paths, i)) for path, i in shown]


def stacks(
    view: View, canvas: Canvas, shown: list[Exhibit], looks: dict[str, style.Look], total: str
) -> str:
    """A bar of these metrics for each fit, and their total. Gives what a caption must explain."""
    [ax] = canvas.rows(len(shown))
    y, left = np.arange(len(shown)), np.zeros(len(shown))
    for metric, look in looks.items():
        widths = np.maximum(np.nan_to_num(estimates(shown, metric)), -left)  # bias² can be wild
        bars: style.Look = {"height": 0.6, "edgecolor": "white", "linewidth": 0}
        ax.barh(y, widths, left=left, label=view.label(metric), **bars | look)
        left = left + widths
    sums = estimates(shown, total)
    half = np.array([view.reach * path.curve(total).se[i] for path, i in shown])
    marks.dots(ax, sums, y, half, view.label(total), color=style.INK, marker="D", markersize=3)
    scales.name_rows(ax, row_names(view, shown), guides=False)
    at_best = any(len(path) > 1 and i == path.best and not path.narrowed_from for path, i in shown)
    return sentences(
        "A model with one bar is at its best complexity." if at_best else "",
        f"Error bars are {view.interval}.",
        "Bars that would dwarf the rest run off the edge." if cut_off(ax, sums, half) else "",
        view.omissions([path for path, _ in shown]),
    )


def cut_off(ax: Axes, sums: Floats, half: Floats) -> bool:
    """End the axis at three times the longest bar that is well measured, if any goes further."""
    edge = 3 * sums[half < sums / 2].max(initial=0)
    cut = bool(np.any(sums > edge) and edge > 0)
    ax.set_xlim(0, edge if cut else None)
    return cut
