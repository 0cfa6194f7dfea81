"""How every figure looks: seaborn's theme, one colour for each quantity, sizes and panels.

Colour is never the only cue: each quantity and each model also has a dash or a marker of its own.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib.style
import numpy as np
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from biasvar.figures.ticks import RoundTicks

Look = dict[str, Any]  # keywords for `Axes.plot` and its kin

BLUE, ORANGE, GREEN, RED, PURPLE, BROWN, PINK, GREY, YELLOW, SKY = sns.color_palette(
    "colorblind"
).as_hex()
RUST = sns.color_palette("dark").as_hex()[1]  # darker than ORANGE, in grey too
VIOLET = "#6a3d9a"
INK = "#262626"
FAINT = "#d9d9d9"

QUANTITIES: dict[str, Look] = {
    "test": {"color": RUST, "linestyle": "-", "linewidth": 2.0},
    "train": {"color": "#7f7f7f", "linestyle": (0, (1, 1.2))},
    "bias2": {"color": BLUE, "linestyle": (0, (5, 1.2, 1, 1.2))},
    "variance": {"color": ORANGE, "linestyle": "-", "linewidth": 1.2},
    "noise": {"color": INK, "linestyle": (0, (4, 3)), "linewidth": 0.9},
    "truth": {"color": INK, "linestyle": "-", "linewidth": 1.3},
    "fit": {"color": GREEN, "linestyle": "-", "linewidth": 1.8},
    "formula": {"color": INK, "linestyle": "-", "linewidth": 1.0},
}

COLOURS = (BLUE, ORANGE, GREEN, PURPLE, RED, SKY, BROWN, "#595959", VIOLET, PINK)
MARKERS = ("o", "s", "^", "D", "v", "P", "X")
DASHES = ("-", (0, (5, 1.2)), (0, (5, 1.2, 1, 1.2)), (0, (9, 1.2)))

WIDTH = 7.0  # inches: the text width of a two-column paper
SLIDE = 4.0  # inches high, at 16:9; filling a slide then makes the text about 15 points
DPI = {"paper": 200, "slide": 270}
LEGEND_ROW = 0.2  # inches
UNNAMED = re.compile(r"|_nolegend_|_child\d+|_container\d+")  # as matplotlib labels them
NOTES = STAR, RING = "Best complexity", "Median (heavy tail)"  # these end a legend


def series(index: int) -> Look:
    """The look of the index-th of several like things, such as models."""
    return {
        "color": COLOURS[index % len(COLOURS)],
        "marker": MARKERS[index % len(MARKERS)],
        "linestyle": DASHES[index % len(DASHES)],
    }


@contextmanager
def theme() -> Iterator[None]:
    """Our settings in place of the user's own, until the block ends.

    Text is never read as mathematics, so `$x$` in a name stays as it was typed.
    """
    ours = {
        "font.family": ["DejaVu Sans", "sans-serif"],  # it comes with matplotlib
        "text.parse_math": False,
        "text.hinting": "no_hinting",  # so that one layout fits every format and resolution
        "font.size": 8,
        "axes.titlesize": 9,
        "axes.labelsize": 8.5,
        "figure.labelsize": 8.5,
        "figure.titlesize": 10,
        "xtick.labelsize": 8,
        "ytick.labelsize": 8,
        "legend.fontsize": 8,
        "legend.frameon": False,
        "legend.handlelength": 2.6,
        "legend.columnspacing": 1.4,
        "axes.titley": 1.0,  # a set height spares a search for one in every draw
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.linewidth": 0.8,
        "axes.formatter.useoffset": False,
        "axes.prop_cycle": cycler(color=COLOURS),
        "lines.linewidth": 1.5,
        "lines.markersize": 4,
        **{f"{axis}tick.major.size": 3 for axis in "xy"},
        **{f"{axis}tick.major.width": 0.8 for axis in "xy"},
        "figure.constrained_layout.w_pad": 0.06,
        "figure.constrained_layout.h_pad": 0.06,
        "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
        "svg.fonttype": "none",
        "svg.hashsalt": "biasvar",
    }
    with matplotlib.style.context(
        ["default", sns.axes_style("ticks"), sns.plotting_context("paper"), ours]
    ):
        yield


def panels(
    figure: Figure,
    count: int,
    columns: int = 3,
    height: float = 2.3,
    heights: Sequence[float] | None = None,
    widths: Sequence[float] | None = None,
    **options: Any,
) -> list[Axes]:
    """Size the figure for `count` panels, each `height` inches high, and add them row by row.

    Rows are evened out, so four panels in at most three columns make a square. `heights` and
    `widths` are the proportions of rows and columns, and `options` go to `Figure.add_subplot`.
    """
    rows = -(-count // columns)
    columns = -(-count // rows)
    figure.set_size_inches(WIDTH if columns > 1 else 0.72 * WIDTH, height * rows + 0.7 / rows)
    grid = figure.add_gridspec(rows, columns, height_ratios=heights, width_ratios=widths)
    axes = [figure.add_subplot(grid[i], **options) for i in range(count)]
    for ax in axes:
        ax.xaxis.set_major_locator(RoundTicks())
        ax.yaxis.set_major_locator(RoundTicks())
    return axes


def rows(
    figure: Figure,
    *counts: int,
    columns: int = 1,
    pitch: float = 0.29,
    widths: Sequence[float] | None = None,
) -> list[Axes]:
    """Panels of named rows, each `pitch` inches high: for each count, `columns` side by side."""
    axes = panels(figure, len(counts) * columns, columns, heights=counts, widths=widths)
    figure.set_size_inches(WIDTH, pitch * sum(counts) + 0.75 * len(counts))
    return axes


def labelled(figure: Figure) -> dict[str, Any]:
    """All that has a label. Matplotlib's own search drops a name that starts with an underscore."""
    drawn: list[Any] = [
        a for ax in figure.axes for a in (*ax.collections, *ax.lines, *ax.containers)
    ]
    named = {str(a.get_label()): a for a in drawn if not UNNAMED.fullmatch(a.get_label() or "")}
    return {label: named[label] for label in sorted(named, key=lambda name: name in NOTES)}


def legend(figure: Figure, entries: Mapping[str, Any] | None = None) -> None:
    """One legend under the panels, where it hides nothing: by default, of all that has a label."""
    entries = entries or labelled(figure)
    if not entries:
        return
    width, height = figure.get_size_inches()
    inches = [0.46 + 0.063 * max(map(len, label.split("\n"))) for label in entries]
    if sum(inches) > 3 * width:  # a narrow figure would be more legend than panel
        width = max(width, WIDTH)

    def fits(rows: int) -> bool:
        columns = np.array_split(inches, -(-len(inches) // rows))
        return sum(column.max() for column in columns) <= width - 0.1

    rows = next(filter(fits, range(1, len(entries))), len(entries))
    lines = max(label.count("\n") for label in entries) + 1
    figure.set_size_inches(width, height + LEGEND_ROW * rows * lines**0.7)
    figure.legend(
        entries.values(), entries.keys(), loc="outside lower center", ncols=-(-len(entries) // rows)
    )


def fill_slide(figure: Figure) -> None:
    """Make it 16:9. A figure of a few rows only takes the slide's width, and stays a strip."""
    paper = figure.get_figheight()
    height = max(SLIDE, 0.85 * paper)
    figure.set_size_inches(height * 16 / 9, min(height, 1.5 * paper))
