"""Curves with their uncertainty, drawn alike in every figure."""

from collections.abc import Callable, Iterable, Mapping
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

BIASES = ("bias2", "zero_one_bias")
QUANTITY = {
    "zero_one_bias": "bias2",
    "zero_one_net_variance": "variance",
    "bayes_error": "noise",
}
OTHERS = (style.SKY, style.GREEN, style.BROWN, "#595959", style.BLUE, style.ORANGE, style.VIOLET)
# The estimate of test error that tunes is purple.
CROSS_VALIDATED: style.Look = {
    "color": style.PURPLE,
    "linestyle": (0, (4, 2)),
    "linewidth": 1.3,
    "zorder": 2.5,
}


def look(view: View, metric: str) -> style.Look:
    """A metric's own look. Those without one, such as the user's, take turns with the others'."""
    source = view.manifest["metrics"][metric]["source"]
    quantity = source or QUANTITY.get(metric, metric)
    if quantity in style.QUANTITIES and view.manifest["metrics"][metric]["loss"]:
        return style.QUANTITIES[quantity]
    if source and source == view.manifest["tune"]["selector"]:
        return CROSS_VALIDATED
    if source:
        turn = view.manifest["selectors"].index(source)
    else:
        turn = view.options.curves.index(metric) if metric in view.options.curves else 0
    return style.series(turn + 1) | {"color": OTHERS[turn % len(OTHERS)], "markersize": 3}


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
        ax.text(1, y, f"{number(x[y])} →", backgroundcolor=ax.get_facecolor(), zorder=4, **place)
    return True


class Pen:
    """Draws one figure's curves, and remembers what its caption must explain.

    If a few wild fits decide any mean among `judged`, it draws medians throughout: a curve that
    changed from one to the other part of the way along would have a false dip.
    """

    def __init__(self, view: View, judged: Iterable[Curve] = ()) -> None:
        self.view = view
        self.remarks: dict[str, None] = {}
        self.medians = any(curve.wild for curve in judged)
        if self.medians:
            self.remark(
                "Curves are medians over replicates, because a few wild fits decide some means,"
                " which are far higher."
            )

    def remark(self, sentence: str) -> None:
        self.remarks[sentence] = None

    def __str__(self) -> str:
        return sentences(*self.remarks)

    def shown(self, curve: Curve) -> Curve:
        return curve.usual() if self.medians else curve

    def axis_label(self, label: str) -> str:
        return f"{label} (median)" if self.medians else label

    def line(
        self, ax: Axes, x: Floats, curve: Curve, label: str, band: bool = True, **look: Any
    ) -> None:
        """One unbroken curve, in its band."""
        if not (curve := self.shown(curve)).exists:
            return
        y, part = (
            curve.value,
            {"color": look["color"], "label": style.PART + label.removeprefix(style.PART)},
        )
        look.setdefault("markevery", evenly(range(len(x)), 14))
        ax.plot(x, y, label=label, **look)
        gaps = np.pad(np.isnan(y), 1, constant_values=True)
        if (alone := gaps[:-2] & ~gaps[1:-1] & gaps[2:]).any() and len(x) > 1:
            ax.plot(x[alone], y[alone], ls="none", marker=look.get("marker", "."), **part)
        elif len(x) == 1 and not look.get("marker"):
            ax.lines[-1].set_marker("o")
        half = self.view.reach * curve.se
        if band and len(x) > 1 and np.any(half > 0.002 * np.abs(y)):
            ax.fill_between(x, y - half, y + half, alpha=0.18, linewidth=0, **part)
            self.remark(f"Shaded bands are {self.view.interval}.")
        if curve.heavy.any() and not self.medians:
            self.remark(
                "A few replicates may decide some means, whose bands are too narrow or left out."
            )

    def star(self, ax: Axes, x: Floats, path: Path, metric: str) -> None:
        """Mark the best complexity by this metric, unless the options left it out."""
        best, whole = path.best_by(metric), path.whole
        if path.positions[best] == whole.positions[whole.best_by(metric)]:
            ax.plot(x[best], self.shown(path.curve(metric)).value[best], label=style.STAR, **BEST)

    def metrics(self, ax: Axes, x: Floats, curves: Mapping[str, Curve]) -> None:
        for metric, curve in curves.items():
            lead: style.Look = {"linewidth": 2.0} if metric == self.view.target() else {}
            self.line(ax, x, curve, self.view.label(metric), **look(self.view, metric) | lead)

    def path(
        self, ax: Axes, path: Path, metrics: list[str], target: str = "", star: bool = True
    ) -> Floats:
        """Metrics against complexity, with the best of `target` starred. Gives the x positions."""
        target = target or path.target
        x, total = scales.complexity_axis(ax, path), path.curve(target)
        curves = {metric: path.curve(metric) for metric in metrics}
        if total.wild and not self.medians:
            self.end_bias(curves, total)
        self.metrics(ax, x, curves)
        if star and target in metrics:
            self.star(ax, x, path, target)
        capped = target in metrics and target not in path.maximised
        zero = any(metric in BIASES for metric in metrics)
        self.frame(ax, list(curves.values()), [total] if capped else [], zero)
        if np.isnan(total.value).any():
            self.remark("Gaps are complexities with no result.")
        self.explain_training_error(path, curves)
        return x

    def end_bias(self, curves: dict[str, Curve], total: Curve) -> None:
        """Once wild fits take the total off the top, the estimate of bias² is only their noise."""
        lost = total.heavy & (total.value > scales.ceiling(total.value))
        lost = np.logical_or.accumulate(lost & (np.arange(len(lost)) > np.nanargmin(total.value)))
        for metric in curves.keys() & set(BIASES) if lost.any() else ():
            curves[metric] = curves[metric]._replace(
                value=np.where(lost, np.nan, curves[metric].value)
            )
            self.remark("Bias² ends where a few wild fits swamp its estimate.")

    def explain_training_error(self, path: Path, curves: Mapping[str, Curve]) -> None:
        train, test = (curves.get(self.view.metric(source)) for source in ("train", "test"))
        if train and test and path.scenario["design"] == "fixed" and self.view.gives("fresh rows"):
            sign = -1 if self.view.metric("test") in path.maximised else 1
            on_train, on_test = self.shown(train).value, self.shown(test).value
            if np.any(sign * (on_train - on_test) > 0.01 * np.abs(on_test)):  # so that it shows
                self.remark(
                    "For rigid fits the training error is worse than the test error, because the"
                    " design is fixed: its x happen to lie where such fits miss the truth by more"
                    " than they do at the test points."
                )

    def frame(
        self,
        ax: Axes,
        curves: list[Curve],
        totals: list[Curve],
        zero: bool = False,
        ceiling: Callable[[Floats], float] = scales.ceiling,
    ) -> None:
        """Limits that hold the curves, up to a ceiling set by those of total error."""
        curves = [self.shown(curve) for curve in curves if curve.exists]
        if not curves:
            return
        values = np.concatenate([curve.value for curve in curves])
        half = self.view.reach * np.nan_to_num(np.concatenate([curve.se for curve in curves]))
        tops = [ceiling(self.shown(total).value) for total in totals if total.exists]
        top, bottom = min(max(tops, default=np.inf), np.nanmax(values)), np.nanmin(values)
        floor = 0 if bottom >= 0 else -abs(top) / 2 if totals else -np.inf  # bias² can be wild
        half = np.minimum(half, 0.25 * (top - max(bottom, floor)))
        ends = np.concatenate([values, values - half, values + half])
        low = ends[ends >= floor].min(initial=top)
        high = ends[ends <= top + 0.3 * abs(top)].max(initial=top)
        scales.limit(ax, min(low, 0) if zero else low, high)
        if np.nanmax(values) > ax.get_ylim()[1] and not self.view.options.ylim:
            self.remark("Curves that would dwarf the rest run off the top.")
