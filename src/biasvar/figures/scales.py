"""Axes: few ticks, in plain numbers, and limits that an outlier cannot ruin."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import FuncFormatter, Locator, MaxNLocator, NullLocator

from biasvar.arrays import Floats
from biasvar.figures import style
from biasvar.figures.paths import Path
from biasvar.figures.view import spread
from biasvar.figures.words import number, plain

PARAMETERS = {"df": "Effective degrees of freedom", "k": "Neighbours, k"}
COUNTED = ("degree", "predictors", "size", "p")  # read on a linear axis when evenly spaced


class RoundLogLocator(Locator):
    """At most `most` ticks, at 1, 2 and 5 times the powers of ten where there is room."""

    def __init__(self, most: int) -> None:
        self.most = most

    def __call__(self) -> list[float]:
        assert self.axis
        low, high = sorted(self.axis.get_view_interval())
        powers = np.arange(np.floor(np.log10(low)), np.log10(high) + 1)
        if high < 5 * low:
            ticks = MaxNLocator(self.most - 1, steps=[1, 2, 5, 10]).tick_values(low, high)
            return [tick for tick in ticks if low <= tick <= high]
        for steps in ((1, 2, 5), (1, 3), (1,)):
            inside = [t for t in np.outer(10**powers, steps).flat if low <= t <= high]
            if len(inside) <= self.most:
                return inside
        stride = -(-len(inside) // (self.most - 1))
        return [tick for tick in inside if round(np.log10(tick)) % stride == 0]


def columns(ax: Axes) -> int:
    grid = ax.get_gridspec()
    return grid.ncols if grid else 1


def logarithmic(ax: Axes, which: str) -> None:
    ax.set(**{f"{which}scale": "log"})
    axis: Axis = getattr(ax, f"{which}axis")
    axis.set_major_locator(RoundLogLocator(6 if which == "y" or columns(ax) < 3 else 5))
    axis.set_major_formatter(FuncFormatter(lambda value, _: number(value)))
    axis.set_minor_locator(NullLocator())


def wide(values: Floats, ratio: float) -> bool:
    """Whether the values are positive and span at least this ratio."""
    values = values[np.isfinite(values)]
    return bool(len(values) and values.min() > 0 and values.max() >= ratio * values.min())


def number_axis(ax: Axes, values: Floats, name: str) -> None:
    """An x axis for a setting's values: logarithmic if they span a wide range."""
    steps = np.abs(np.diff(values))
    if wide(values, 12) and not (name in COUNTED and steps.max() <= 0.3 * np.ptp(values)):
        logarithmic(ax, "x")
    else:
        whole = bool(np.all(values == np.round(values)))
        ax.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], integer=whole))


def characters(ax: Axes) -> int:
    """How many characters of a title fit above a panel."""
    figure = ax.get_figure(root=True)
    assert figure
    return int(14 * (figure.get_figwidth() / columns(ax) - 0.3))


def title(ax: Axes, *parts: str) -> None:
    """Each part that is not empty starts a line of its own."""
    kept = [part for part in parts if part]
    ax.set_title("\n".join(plain(part, characters(ax), 2 + (len(kept) < 2)) for part in kept))


def complexity_axis(ax: Axes, path: Path) -> Floats:
    """Let flexibility grow to the right, in the method's own units. Gives each complexity's x."""
    parameter, x = path.model["parameter"] or "", path.complexity
    name = PARAMETERS.get(parameter, parameter) if columns(ax) < 4 else parameter
    ax.set_xlabel(plain(name, characters(ax), 1))
    steps = np.diff(x) if path.numeric else np.zeros(1)
    ordered = np.all(steps > 0) or np.all(steps < 0)
    if ordered and not (x.min() <= 0 and wide(x[x > 0], 100)):
        number_axis(ax, x, parameter)
        ax.xaxis.set_inverted(bool(steps[0] < 0))
        ax.update_datalim([(x[0], 0), (x[-1], 0)], updatey=False)
        return x
    room = characters(ax)
    most = max(2, min(6, room // (min(max(map(len, path.settings)), 10) + 2)))
    places = list(range(0, len(path), -(-len(path) // most)))
    places = places if len(places) > 1 else spread(range(len(path)), 2)
    ax.set_xticks(places, [plain(path.settings[i], max(room // len(places), 6)) for i in places])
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


def label_rows(axes: list[Axes], label: str) -> None:
    """Name the y axis once in each row."""
    for ax in axes:
        if (spec := ax.get_subplotspec()) and spec.is_first_col():
            ax.set_ylabel(label)


def name_rows(ax: Axes, names: list[str], width: int = 30) -> None:
    """A y axis with one named row for each thing, from the top down."""
    ax.set_yticks(range(len(names)), [plain(name, width) for name in names])
    ax.set_ylim(len(names) - 0.5, -0.5)
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)


def name_columns(ax: Axes, names: list[str], room: int) -> None:
    """An x axis of named columns, slanted if they need more than `room` characters in all."""
    slanted = (max(map(len, names)) + 1) * len(names) > room
    slant: style.Look = (
        {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if slanted else {}
    )
    ax.set_xticks(range(len(names)), names, **slant)
    ax.tick_params(axis="x", length=0)
    ax.spines["bottom"].set_visible(False)
