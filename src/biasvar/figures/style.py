"""One look for each quantity, and one for each of several like things.

Colour is never the only cue: each quantity and each model also has a dash or a marker of its own.
"""

from typing import Any

import matplotlib
from matplotlib.colors import Colormap, LinearSegmentedColormap, to_rgb
from matplotlib.font_manager import FontProperties

Look = dict[str, Any]  # keywords for `Axes.plot` and its kin

# Seaborn's palette for the colour-blind.
BLUE, ORANGE, GREEN, RED, PURPLE = "#0173b2", "#de8f05", "#029e73", "#d55e00", "#cc78bc"
BROWN, PINK, GREY, SKY = "#ca9161", "#fbafe4", "#949494", "#56b4e9"
RUST = "#b1400d"  # darker than ORANGE, in grey too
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

POINTS = 8  # the size of text for which lengths in inches are written
NOTES = STAR, RING = "Best complexity", "Median (heavy tail)"  # these end a legend
PART = "_part of "  # and a legend entry: the label of a band or the like, which shares its colour


def series(index: int) -> Look:
    """The look of the index-th of several like things, such as models."""
    colours = matplotlib.rcParams["axes.prop_cycle"].by_key().get("color", COLOURS)
    return {
        "color": colours[index % len(colours)],
        "marker": MARKERS[index % len(MARKERS)],
        "linestyle": DASHES[index % len(DASHES)],
    }


def like(look: Look, **changes: Any) -> Look:
    return look | changes


def shades(*colours: Any) -> Colormap:
    return LinearSegmentedColormap.from_list("shades", colours)


def ink_on(colour: Any) -> str:
    """The colour of text that can be read on this one."""
    red, green, blue = to_rgb(colour)
    return INK if 0.3 * red + 0.59 * green + 0.11 * blue > 0.53 else "white"


def text_scale(*settings: Any) -> float:
    """How many times larger than usual the largest of these kinds of text is; by default, ticks."""
    sizes = (matplotlib.rcParams[key] for key in settings or ("xtick.labelsize", "ytick.labelsize"))
    return max(FontProperties(size=size).get_size_in_points() for size in sizes) / POINTS
