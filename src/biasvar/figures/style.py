"""How every figure looks: seaborn's theme, and one colour for each quantity.

Colour is never the only cue: each quantity and each model also has a dash or a marker of its own.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib.style
import seaborn as sns
from matplotlib.rcsetup import cycler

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
CELL: Look = {"ha": "center", "va": "center_baseline", "in_layout": False}  # a number in a table

COLOURS = (BLUE, ORANGE, GREEN, PURPLE, RED, SKY, BROWN, "#595959", VIOLET, PINK)
MARKERS = ("o", "s", "^", "D", "v", "P", "X")
DASHES = ("-", (0, (5, 1.2)), (0, (5, 1.2, 1, 1.2)), (0, (9, 1.2)))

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
