"""Axes: few ticks, in plain numbers, and limits that an outlier cannot ruin."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis, XAxis
from matplotlib.colorbar import Colorbar
from matplotlib.ticker import FixedLocator, FuncFormatter, Locator, MaxNLocator, NullLocator
from matplotlib.transforms import ScaledTranslation

from biasvar.arrays import Floats
from biasvar.figures import style
from biasvar.figures.paths import Path
from biasvar.figures.vocabulary import NEIGHBOURS, PARAMETERS
from biasvar.figures.words import number, plain
from biasvar.tables.thinning import evenly

CAPITALISED = (
    "bandwidth", "bins", "degree", "depth", "epochs", "leaves", "penalty", "predictors",
    "size", "trees", "width",
)  # fmt: skip
COUNTED = ("degree", "predictors", "size", "depth", "p")  # read on a linear axis when evenly spaced
DIGIT = 0.072  # inches, at the size of tick labels


class WithinLimits(MaxNLocator):
    """Matplotlib would also make, and then hide, a tick beyond each end."""

    def tick_values(self, vmin: float, vmax: float) -> Any:
        ticks, (low, high) = np.array(super().tick_values(vmin, vmax)), sorted((vmin, vmax))
        slack = 1e-10 * (high - low)
        return ticks[(low - slack <= ticks) & (ticks <= high + slack)]


def round_ticks(whole: bool = False) -> Locator:
    return WithinLimits(
        7 if whole else 6, steps=[1, 2, 5, 10], integer=whole, min_n_ticks=2 if whole else 3
    )


def short(values: Floats) -> bool:
    """Whether three digits write them all."""
    return all(float(f"{value:.3g}") == value for value in values)


class LogTicks(Locator):
    """Round ticks, as many as fit. Where a setting takes only a few short `values`, those."""

    def __init__(self, values: Iterable[float]) -> None:
        self.values, self.text = np.unique(list(values)), style.text_scale()

    def candidates(self, low: float, high: float) -> Iterator[Floats]:
        """Sets of ticks, from the finest to the coarsest."""
        if short(self.values):
            yield self.values
        if high < 4 * low:
            yield np.array(MaxNLocator(4, steps=[1, 2, 5, 10]).tick_values(low, high))
        powers = np.arange(np.floor(np.log10(low)), np.log10(high) + 1)
        for steps in ((1, 2, 3, 5), (1, 2, 5), (1, 3)):
            yield np.outer(10**powers, steps).ravel()
        for stride in range(1, len(powers)):
            yield 10 ** powers[powers % stride == 0]

    def __call__(self) -> list[float]:
        axis, chosen = self.axis, []
        assert isinstance(axis, Axis)
        low, high = sorted(axis.get_view_interval())
        across = isinstance(axis, XAxis)
        inches = axis.axes.bbox.size[0 if across else 1] / axis.axes.figure.dpi / self.text
        for ticks in self.candidates(low, high):
            ticks = ticks[(low <= ticks) & (ticks <= high * (1 + 1e-10))]
            if len(ticks) > 1:
                chosen = ticks.tolist()
                gaps = inches * np.diff(np.log(ticks)) / np.log(high / low)
                widths = DIGIT * np.array([len(number(tick)) for tick in ticks])
                needed = (widths[1:] + widths[:-1]) / 2 + 0.08 if across else 0.2
                if len(ticks) <= 6 and np.all(gaps >= needed):
                    break
        return chosen

    def nonsingular(self, v0: float, v1: float) -> tuple[float, float]:
        """Limits that a logarithm can take, whatever has been drawn."""
        low, high = sorted((v0, v1))
        if not 0 < high < np.inf:
            return 1, 10
        return (low if 0 < low < high else high / 10), high


def columns(ax: Axes) -> int:
    grid = ax.get_gridspec()
    return grid.ncols if grid else 1


def logarithmic(ax: Axes, which: str, values: Iterable[float] = ()) -> None:
    ax.set(**{f"{which}scale": "log"})
    axis: Axis = getattr(ax, f"{which}axis")
    axis.set_major_locator(LogTicks(values))
    axis.set_major_formatter(FuncFormatter(lambda value, _: number(value)))
    axis.set_minor_locator(NullLocator())


def wide(values: Floats, ratio: float) -> bool:
    """Whether the values are positive and span at least this ratio."""
    values = values[np.isfinite(values)]
    return bool(len(values) and values.min() > 0 and values.max() >= ratio * values.min())


def number_axis(ax: Axes, values: Floats, name: str) -> None:
    """An x axis for a setting's values: logarithmic if they span a wide range."""
    if len(values := np.unique(values)) < 2:
        ax.set_xticks(values)
        return
    steps = np.diff(values)
    uneven = steps.max() > 3 * steps.min()
    counted = name in COUNTED and steps.max() <= 0.4 * np.ptp(values)
    if wide(values, 8 if uneven else 15) and not counted:
        logarithmic(ax, "x", values)
    elif short(values) and steps.min() >= np.ptp(values) / 5.5:  # few, and well apart
        ax.set_xticks(values)
    else:
        ax.xaxis.set_major_locator(round_ticks(whole=bool(np.all(values == np.round(values)))))


def characters(ax: Axes) -> int:
    """About how many characters fit across a panel."""
    figure = ax.get_figure(root=True)
    assert figure
    return max(8, int(13.5 * (figure.get_figwidth() / columns(ax) - 0.3) / style.text_scale()))


def title(ax: Axes, *parts: str) -> None:
    """Each part that is not empty starts a line of its own. The layout wraps a long one."""
    ax.set_title("\n".join(plain(part, 300, 1) for part in parts if part))


def parameter_name(path: Path) -> str:
    parameter = path.model["parameter"] or ""
    if path.neighbours:
        return NEIGHBOURS
    if parameter in CAPITALISED:
        return parameter.capitalize()
    return PARAMETERS.get(parameter, plain(parameter, 80, 1))


def complexity_axis(ax: Axes, path: Path) -> Floats:
    """Let flexibility grow to the right, in the method's own units. Gives each complexity's x."""
    parameter, x = path.model["parameter"] or "", path.complexity
    name = parameter_name(path)
    ax.set_xlabel(name if len(name) <= characters(ax) + 2 else plain(parameter, 80, 1))
    steps = np.diff(x) if path.numeric else np.zeros(1)
    ordered = len(steps) and (np.all(steps > 0) or np.all(steps < 0))
    if ordered and not (x.min() <= 0 and wide(x[x > 0], 100)):
        number_axis(ax, x, parameter)
        ax.xaxis.set_inverted(bool(steps[0] < 0))
        ax.update_datalim([(x[0], 0), (x[-1], 0)], updatey=False)
        return x
    room = characters(ax)
    most = max(2, min(6, room // (min(max(map(len, path.settings)), 10) + 2)))
    places = list(range(0, len(path), math.ceil(len(path) / most)))
    places = places if len(places) > 1 else evenly(range(len(path)), 2)
    set_names(
        ax.xaxis, places, [plain(path.settings[i], max(room // len(places), 6)) for i in places]
    )
    ax.set_xlim(-0.3, len(path) - 0.7)
    return np.arange(float(len(path)))


def ceiling(errors: Floats) -> float:
    """The highest error worth showing on a path that starts at its most rigid fit.

    Errors can grow without bound at either end, and would flatten the dip between them.
    """
    errors = errors[np.isfinite(errors)]
    least = errors.min()
    top = min(max(errors[0], 4 * least), max(16 * least, float(np.median(errors))))
    return float(errors.max() if errors.max() <= 1.3 * top or top <= 0 else top)


def limit(ax: Axes, low: float, high: float) -> None:
    pad = 0.05 * (high - low) or 0.05 * abs(high) or 0.05
    ax.set_ylim(low - pad, high + pad)


def align(axes: list[Axes], places: Sequence[str]) -> None:
    """Give the panels of one place the same y axis, unless that would flatten one of them."""
    for place in set(places):
        alike = [ax for ax, own in zip(axes, places, strict=True) if own == place]
        limits = np.array([ax.get_ylim() for ax in alike])
        if np.ptp(limits) <= 2 * np.ptp(limits, axis=1).min():
            for ax in alike:
                ax.set_ylim(limits.min(), limits.max())


def starts_row(ax: Axes, axes: list[Axes]) -> bool:
    """The first of the panels always does, wherever it lies in the user's own figure."""
    spec = ax.get_subplotspec()
    return ax is axes[0] or bool(spec and spec.is_first_col())


def label_rows(axes: list[Axes], label: str) -> None:
    """Name the y axis once in each row."""
    for ax in axes:
        if starts_row(ax, axes):
            ax.set_ylabel(label)


def name_rows(ax: Axes, names: list[str], guides: bool = True) -> None:
    """A y axis with one named row for each thing, from the top down."""
    set_names(ax.yaxis, range(len(names)), [plain(name, 300, 1) for name in names])
    ax.set_ylim(len(names) - 0.5, -0.5)
    faint: style.Look = {"grid_color": "grey", "grid_alpha": 0.18, "grid_linewidth": 0.6}
    ax.tick_params(axis="y", length=0, gridOn=guides, **faint)
    ax.spines["left"].set_visible(False)


def name_columns(ax: Axes, names: list[str]) -> None:
    """An x axis of named columns. The layout slants them if they need it."""
    set_names(ax.xaxis, range(len(names)), names)
    ax.tick_params(axis="x", length=0)
    ax.spines["bottom"].set_visible(False)


class Names(FixedLocator):
    """The ticks of an axis of names, which unlike numbers may not be skipped."""


def set_names(axis: Axis, places: Sequence[int], names: list[str]) -> None:
    axis.set_ticks(places, names)
    axis.set_major_locator(Names(places))


def is_named(axis: Axis) -> bool:
    return isinstance(axis.get_major_locator(), Names)


def colour_bar(ax: Axes, shaded: Any, label: str, height: float = 1, **options: Any) -> Colorbar:
    """Beside a panel, from its top down. The layout counts it as part of that panel."""
    beside = ScaledTranslation(0.12, 0, ax.figure.dpi_scale_trans)
    inset = ax.inset_axes(
        (1, 1 - height, 0.02 * columns(ax), height), transform=ax.transAxes + beside
    )
    return ax.figure.colorbar(shaded, cax=inset, label=label, **options)
