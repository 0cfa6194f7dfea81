"""Curves with their uncertainty, drawn alike in every figure."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from biasvar.arrays import Floats
from biasvar.figures import scales, style
from biasvar.figures.paths import Curve, Path
from biasvar.figures.view import View
from biasvar.figures.words import number, sentences
from biasvar.tables.thinning import evenly

BEST: style.Look = {
    "marker": "*",
    "markersize": 10,
    "markeredgecolor": "white",
    "markeredgewidth": 0.5,
    "color": style.INK,
    "linestyle": "none",
    "zorder": 5,
}
HEAVY: style.Look = {"marker": "o", "markerfacecolor": "white", "linestyle": "none", "zorder": 4}

BIASES = ("bias2", "zero_one_bias")
QUANTITY = {
    "zero_one_bias": "bias2",
    "zero_one_net_variance": "variance",
    "bayes_error": "noise",
    "excess_mse": "test",
}
# Whatever estimates the test error by holding rows out is purple.
CROSS_VALIDATED: style.Look = {
    "color": style.PURPLE,
    "linestyle": (0, (4, 2)),
    "linewidth": 1.3,
    "zorder": 2.5,
}


def look(view: View, metric: str) -> style.Look:
    quantity = view.manifest["metrics"][metric]["source"] or QUANTITY.get(metric, metric)
    return style.QUANTITIES.get(quantity, CROSS_VALIDATED)


def dots(ax: Axes, x: Floats, y: np.ndarray, half: Floats, label: str = "", **look: Any) -> None:
    """Estimates in named rows, with capped bars."""
    bars: style.Look = {"ls": "none", "marker": "o", "elinewidth": 1, "capsize": 2, "zorder": 3}
    ax.errorbar(x, y, xerr=np.nan_to_num(half), label=label, **bars | look)


def rein_in(ax: Axes, x: Floats, half: Floats, edge: float) -> bool:
    """Fit the x axis to the dots short of `edge`, and write the others there. True if any are."""
    far, near = x > edge, x <= edge
    if not (far.any() and near.any() and edge > 0):
        return False
    half = np.minimum(np.nan_to_num(half), edge)
    low, high = np.min((x - half)[near], initial=0), np.max((x + half)[near])
    ax.set_xlim(low - 0.05 * (high - low), 1.4 * high or edge)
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
        heavy, colour = curve.heavy, look["color"]
        steady = np.where(heavy, np.nan, curve.value)
        look.setdefault("markevery", evenly(range(len(x)), 14))
        ax.plot(x, steady, label=label, **look)
        gaps = np.pad(np.isnan(steady), 1, constant_values=True)
        if (alone := gaps[:-2] & ~gaps[1:-1] & gaps[2:]).any():
            ax.plot(
                x[alone], steady[alone], ls="none", marker=look.get("marker", "."), color=colour
            )
        half = self.view.reach * curve.se
        if band and len(x) > 1 and np.any(half > 0.002 * np.abs(steady)):
            ax.fill_between(x, steady - half, steady + half, color=colour, alpha=0.18, linewidth=0)
            self.remark(f"Shaded bands are {self.view.interval}.")
        if heavy.any():
            ax.plot(x[heavy], curve.value[heavy], color=colour, label=style.RING, **HEAVY)
            self.remark(
                "Where a few replicates dominate the mean, a ring gives the median over replicates."
            )
            if look.get("linestyle") != "none":
                ax.plot(x, curve.mean, color=colour, linewidth=0.6, alpha=0.5)
                self.remark("The mean, unreliable there, goes on as a hairline.")

    def metrics(self, ax: Axes, x: Floats, curves: Mapping[str, Curve]) -> None:
        for metric, curve in curves.items():
            lead: style.Look = {"linewidth": 2.0} if metric == self.view.target() else {}
            self.line(ax, x, curve, self.view.label(metric), **look(self.view, metric) | lead)

    def path(
        self, ax: Axes, path: Path, metrics: list[str], target: str = "", star: bool = True
    ) -> Floats:
        """Metrics against complexity, with the least of `target` starred. Gives the x positions."""
        target = target or path.target
        x = scales.complexity_axis(ax, path)
        curves = {metric: path.curve(metric) for metric in metrics}
        total = path.curve(target)
        # Far off the top, the sign of a heavy-tailed bias² is noise, and would streak the panel.
        for metric in set(BIASES) & set(metrics) if total.heavy.any() else ():
            wild = total.heavy & (total.mean > 10 * scales.ceiling(total.value))
            curves[metric] = Curve(*(np.where(wild, np.nan, part) for part in curves[metric]))
            if wild.any():
                self.remark("Bias is left out where such a mean is far off the top.")
        self.metrics(ax, x, curves)
        if star:
            best = path.least(target)
            ax.plot(x[best], path.curve(target).value[best], label=style.STAR, **BEST)
        self.frame(ax, list(curves.values()), [total], zero=any(m in BIASES for m in metrics))
        if np.isnan(total.value).any():
            self.remark("Gaps are complexities with no result.")
        return x

    def frame(
        self,
        ax: Axes,
        curves: list[Curve],
        totals: list[Curve],
        zero: bool = False,
        ceiling: Callable[[Floats], float] = scales.ceiling,
    ) -> None:
        """Limits that hold the curves, up to a ceiling set by those of total error."""
        curves = [curve for curve in curves if curve.exists]
        if not curves:
            return
        values = np.concatenate([curve.value for curve in curves])
        half = self.view.reach * np.nan_to_num(np.concatenate([curve.se for curve in curves]))
        tops = [ceiling(total.value) for total in totals if total.exists]
        top = min(max(tops, default=np.inf), np.nanmax(values))
        bottom = max(np.nanmin(values), -abs(top) / 2)  # a wild bias² can be far below 0
        half = np.minimum(half, 0.25 * (top - bottom))
        ends = np.concatenate([values, values - half, values + half])
        low = ends[ends >= (-abs(top) / 2 if bottom < 0 else 0)].min(initial=top)
        high = ends[ends <= 1.3 * top].max(initial=top)
        scales.limit(ax, min(low, 0) if zero else low, high)
        if np.nanmax(values) > ax.get_ylim()[1]:
            self.remark("Curves that would dwarf the rest run off the top.")
