"""Three faces of the curse of dimensionality, and a cube that empties as dimensions are added."""

import math
from collections.abc import Callable
from itertools import combinations, product
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from biasvar.arrays import Floats
from biasvar.figures import scales, style
from biasvar.figures.canvas import Canvas, Plot, Plots
from biasvar.figures.view import View
from biasvar.figures.words import number, roughly

# From a point of the unit cube to the page, with the third axis receding obliquely.
PROJECTION = np.array([[1, 0], [0, 1], [0.42, 0.3]])


def curse_plots(view: View) -> Plots:
    if "cube_edge" in view.tables:
        tables = ("cube_edge", "nearest_distance", "points_needed")
        yield Plot("Three faces of the curse", tables, faces)


def cube_plots(view: View) -> Plots:
    if "share_inside" in view.tables:
        yield Plot("The share of the data inside a cube", ("share_inside", "cube_points"), cubes)


def faces(view: View, canvas: Canvas) -> str:
    edge, nearest, needed = canvas.panels(3, height=2.2)
    canvas.like_first = {"y": [edge]}
    curves(view, edge, view.cube_edge, "share", lambda f: f"f = {number(100 * f)}%")
    edge.set(title="Neighbourhoods are wide", ylabel="Edge of a cube holding a share f")
    curves(view, nearest, view.nearest_distance, "points", lambda size: f"N = {size:,}")
    nearest.set(title="Points lie near the edge", ylabel="Median distance to the nearest of N")
    for ax in (edge, nearest):
        ax.set(ylim=(-0.02, 1), yticks=np.linspace(0, 1, 6))
    needed.set(title="No sample is dense", ylabel="Points needed for m along each axis")
    curves(view, needed, view.points_needed, "density", lambda m: f"m = {m:,}", "upper left")
    scales.logarithmic(needed, "y")
    powers = MaxNLocator(5, steps=[1, 2, 5, 10], integer=True)
    top = np.log10(view.points_needed.formula.max())
    needed.set_yticks([10.0**power for power in powers.tick_values(0, top) if power <= top])
    return (
        "In many dimensions no neighbourhood is both local and well filled. Lines are formulas."
        " Markers are simulations, with Monte Carlo errors in the tables."
        " Left: a cube that holds a share f of uniform data has edge f^(1/d). Middle: the median"
        " distance from the unit ball's centre to the nearest of N uniform points is"
        " (1 − 0.5^(1/N))^(1/d). Right: m points along every axis make m^d in all."
    )


def curves(
    view: View,
    ax: Axes,
    table: pd.DataFrame,
    key: str,
    label: Callable[..., str],
    place: Any = "lower right",
) -> None:
    """One line for each value of `key`, listed from the highest line down."""
    groups = sorted(table.groupby(key), key=lambda group: -group[1].formula.iloc[-1])
    handles = []
    for i, (value, rows) in enumerate(groups):
        look = {**style.series(i), "markersize": 3, "linewidth": 1.1}
        look["color"] = view.colour(label(value)) or look["color"]
        (line,) = ax.plot(rows.dimension, rows.formula, **look)
        line.set_marker("")
        if "simulated" in rows:
            (dots,) = ax.plot(rows.dimension, rows.simulated, **look)
            dots.set(linestyle="none", markevery=math.ceil(len(rows) / 20))
        else:
            look["marker"] = ""
        handles.append(Line2D([], [], label=label(value), **look))
    ax.legend(handles=handles, loc=place, borderaxespad=0.2, handlelength=2.2)
    ax.set_xlabel("Dimension, d")
    ax.xaxis.set_major_locator(scales.round_ticks(whole=True))


def cubes(view: View, canvas: Canvas) -> str:
    shares, points = view.share_inside, view.cube_points.to_numpy()
    side = shares.side.iloc[0]
    *pictures, bars = canvas.panels(4, columns=4, height=1.6, widths=[1, 1, 1.4, 1.15])
    for d, ax in enumerate(pictures, start=1):
        cube(ax, points[: 40 if d == 1 else None, :d], side)
        ax.set_title(f"d = {d}")
    percent = 100 * shares[["formula", "simulated"]]
    drawn = bars.bar(shares.dimension, percent.formula, color=style.FAINT, label="Formula")
    bars.bar_label(drawn, [f"{value:.2g}%" for value in percent.formula], padding=3)
    bars.plot(shares.dimension, percent.simulated, "o", color=style.INK, ms=3, label="Simulation")
    bars.set(title="Share inside", xlabel="Dimension, d", xticks=shares.dimension, yticks=[])
    bars.margins(y=0.2)
    bars.spines["left"].set_visible(False)
    return (
        f"A cube empties as dimensions are added: it holds {roughly(100 * side)}% of the data in"
        f" one, and {roughly(percent.formula.iloc[-1])}% in four. "
        f"A cube of side s = {number(side)} inside the unit cube holds a share s^d of uniform data."
        f" The pictures show a few of the simulated points. The Monte Carlo error of the simulated"
        f" shares is at most {100 * shares.mcse.max():.1g} percentage points."
    )


def cube(ax: Axes, x: Floats, side: float) -> None:
    d = x.shape[1]
    inside = (np.abs(x - 0.5) <= side / 2).all(axis=1)
    origin = np.array([0, (0.65, 0.15, 0)[d - 1]])  # so that all are centred at the same height
    page = origin + x @ PROJECTION[:d]
    ax.plot(*page[~inside].T, "o", ms=2.3, color=style.GREY, mfc="none", mew=0.5, label="Outside")
    ax.plot(*page[inside].T, "o", markersize=2.8, color=style.RED, label="Inside", zorder=4)
    corners = np.array(list(product((-0.5, 0.5), repeat=d)))
    edges = np.array([pair for pair in combinations(corners, 2) if (pair[0] != pair[1]).sum() == 1])
    for size, colour, width in ((1, style.INK, 0.6), (side, style.RED, 1.1)):
        ends = origin + (0.5 + size * edges) @ PROJECTION[:d]
        ax.plot(*ends.T, "|-" if d == 1 else "-", color=colour, linewidth=width, ms=14, mew=width)
    ax.set(xlim=(-0.03, PROJECTION[:d, 0].sum() + 0.03), ylim=(-0.03, 1.33), aspect="equal")
    ax.set_axis_off()
