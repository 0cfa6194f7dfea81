"""Curves with their uncertainty, drawn alike in every figure."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from biasvar.arrays import Floats
from biasvar.figures import scales, style
from biasvar.figures.paths import Curve, Path
from biasvar.figures.view import View
from biasvar.figures.words import metric_label, number, sentences

BEST: style.Look = {
    "marker": "*",
    "markersize": 10,
    "markeredgecolor": "white",
    "markeredgewidth": 0.5,
    "color": style.INK,
    "linestyle": "none",
    "zorder": 5,
}
HEAVY: style.Look = {"marker": "o", "markerfacecolor": "white", "linestyle": "none"}
QUANTITY = {
    "zero_one_bias": "bias2",
    "zero_one_net_variance": "variance",
    "bayes_error": "noise",
    "excess": "test",
}
# Whatever estimates the test error by holding rows out is purple; when several do, they differ.
CROSS_VALIDATED: style.Look = {"color": style.PURPLE, "linestyle": (0, (5, 1.2))}


def look(metric: str) -> style.Look:
    source = metric if metric in QUANTITY else metric.partition("_")[0]
    return style.QUANTITIES.get(QUANTITY.get(source, source), CROSS_VALIDATED)


def short_label(metric: str) -> str:
    return "Noise floor" if metric == "noise" else metric_label(metric)


def dots(ax: Axes, x: Floats, y: np.ndarray, half: Floats, label: str = "", **look: Any) -> None:
    """Estimates in named rows, with capped bars."""
    bars: style.Look = {
        "linestyle": "none",
        "marker": "o",
        "elinewidth": 1,
        "capsize": 2,
        "zorder": 3,
    }
    ax.errorbar(x, y, xerr=np.nan_to_num(half), label=label, **bars | look)


def rein_in(ax: Axes, x: Floats, half: Floats, edge: float) -> bool:
    """Fit the x axis to the dots short of `edge`, and write the others there. True if any are."""
    far, near = x > edge, x <= edge
    if not (far.any() and near.any() and edge > 0):
        return False
    half = np.minimum(np.nan_to_num(half), np.abs(x))
    low, high = np.min((x - half)[near], initial=0), np.max((x + half)[near])
    ax.set_xlim(low - 0.05 * (high - low), 1.3 * high or edge)
    for y in np.flatnonzero(far).tolist():
        place: style.Look = {"ha": "right", "va": "center", "transform": ax.get_yaxis_transform()}
        ax.text(1, y, f"{number(x[y])} →", backgroundcolor="white", zorder=4, **place)
    return True


@dataclass
class Pen:
    """Draws one figure's curves, and remembers what its caption must explain."""

    view: View
    remarks: dict[str, None] = field(default_factory=dict)

    def remark(self, sentence: str) -> None:
        self.remarks[sentence] = None

    def __str__(self) -> str:
        return sentences(*self.remarks)

    def line(
        self, ax: Axes, x: Floats, curve: Curve, label: str, band: bool = True, **look: Any
    ) -> None:
        """A curve in its band, with a ring wherever a heavy tail makes the mean untrustworthy."""
        if not curve.exists:
            return
        value, colour = curve.value, look["color"]
        if np.isfinite(value).sum() == 1:
            look = {"marker": "o"} | look
        look.setdefault("markevery", -(-len(x) // 12))
        ax.plot(x, value, label=label, **look)
        half = self.view.reach * curve.se
        if band and len(x) > 1 and np.any(half > 0.002 * np.nanmax(np.abs(value))):
            ax.fill_between(x, value - half, value + half, color=colour, alpha=0.18, linewidth=0)
            self.remark(f"Shaded bands are {self.view.interval}.")
        if (heavy := curve.heavy == 1).any():
            ax.plot(x[heavy], value[heavy], color=colour, markersize=3.5, zorder=4, **HEAVY)
            ax.plot([], [], color=style.INK, label="Heavy tail", **HEAVY)
            self.remark(
                "Rings mark heavy tails, where a few replicates dominate the mean: errors there"
                " are drawn as medians over replicates."
            )

    def metrics(self, ax: Axes, x: Floats, curves: Mapping[str, Curve]) -> None:
        for metric, curve in curves.items():
            self.line(ax, x, curve, short_label(metric), **look(metric))

    def path(
        self, ax: Axes, path: Path, metrics: list[str], target: str = "", star: bool = True
    ) -> Floats:
        """Metrics against complexity, with the least of `target` starred. Gives the x positions."""
        target = target or path.target
        x = scales.complexity_axis(ax, path)
        curves = {metric: path.curve(metric) for metric in metrics}
        self.metrics(ax, x, curves)
        if star:
            best = path.least(target)
            ax.plot(x[best], path.curve(target).value[best], label="Best complexity", **BEST)
        self.frame(ax, [path.curve(target)], list(curves.values()))
        return x

    def frame(self, ax: Axes, leading: list[Curve], others: list[Curve]) -> None:
        """Limits that suit the leading curves, and reach down to the others."""
        leading = [curve for curve in leading if curve.exists]
        if not leading:
            return
        top = max(scales.ceiling(curve.value) for curve in leading)
        every = [curve for curve in [*leading, *others] if curve.exists]
        values = np.concatenate([curve.value for curve in every])
        half = self.view.reach * np.nan_to_num(np.concatenate([curve.se for curve in every]))
        ends = np.concatenate([values, values - half, values + half])
        low = max(np.nanmin(ends), min(np.nanmin(values), 0))
        high = max(top, ends[ends <= 1.3 * top].max(initial=top))
        scales.limit(ax, low, high)
        if np.nanmax(values) > ax.get_ylim()[1]:
            self.remark("Curves that would dwarf the rest run off the top.")
        if any(np.isnan(curve.value).any() for curve in leading):
            self.remark("Gaps are complexities with no result.")
