"""A regression on two predictors: the true surface and each fit, in three dimensions."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import Colormap
from matplotlib.ticker import MaxNLocator

from biasvar.arrays import Floats
from biasvar.figures import samples, scales, style
from biasvar.figures.canvas import Canvas, Plot, Plots
from biasvar.figures.view import View
from biasvar.figures.vocabulary import SHADING
from biasvar.figures.words import plain, sentences
from biasvar.tables.manifest import ScenarioEntry

SEA = ("#2c3172", "#1d6c8a", "#40908e", "#a5cd90")  # from low to high


def plots(view: View) -> Plots:
    scenarios = [s for s in view.examples(2) if not s["classes"]]
    for scenario in scenarios:
        if exhibits := samples.exhibits(view, scenario, 5 if view.gives("truth") else 6):
            title = view.titled("Fitted surfaces", scenario)
            yield Plot(title, ("samples", "surfaces"), paint, exhibits)


def paint(view: View, canvas: Canvas, exhibits: list[samples.Exhibit]) -> str:
    scenario = exhibits[0][0].scenario
    points = samples.first_sample(view, scenario, 300).dropna(subset=["x1", "x2"])
    sheets = [
        (path.heading(i), samples.gridded(samples.one_fit(view, path, i), "prediction"))
        for path, i in exhibits
    ]
    heights = points["y"].to_numpy(dtype=float)
    if view.gives("function") and not canvas.given:
        truth = samples.gridded(samples.one_fit(view, *exhibits[0]), "true_value")
        sheets.insert(0, (("Truth", ""), truth))
        heights = np.append(heights, truth[2])
    low, high = np.nanmin(heights), np.nanmax(heights)
    room, fitted = (high - low) / 4 or 0.5, np.array([z for _, (_, _, z) in sheets])
    limits = (
        np.clip(np.nanmin(fitted), low - room, low - room / 10),
        np.clip(np.nanmax(fitted), high + room / 10, high + room),
    )
    axes = canvas.panels(len(sheets), 3, 2.35, projection="3d", computed_zorder=False)
    names = ["Truth", *(path.model["name"] for path, _ in exhibits)][-len(sheets) :]
    for ax, (heading, grid), name in zip(axes, sheets, names, strict=True):
        own = view.colour(name, SHADING)
        sheet(ax, grid, points, limits, style.shades(*([own, "#eeeeee"] if own else SEA)))
        dress(ax, scenario)
        scales.title(ax, *heading)
    cut = np.nanmin(fitted) < limits[0] or np.nanmax(fitted) > limits[1]
    return sentences(
        view.lesson(lesson(view, exhibits)),
        f"Each model is fitted to {view.source}.",
        "Stems join the training points to the surface.",
        "A surface is flattened where it would leave the box." if bool(cut) else "",
        view.omissions([path for path, _ in exhibits]),
    )


def lesson(view: View, exhibits: list[samples.Exhibit]) -> str:
    target = view.target()
    path, i = min(exhibits, key=lambda exhibit: exhibit[0].cost(target)[exhibit[1]])
    name = plain(f"{path.name} at {path.setting(i, 2)}" if path.setting(i) else path.name, 80, 1)
    if len(exhibits) == 1:
        return (
            "With two predictors a fit is a surface, and the stems are what it leaves unexplained."
        )
    return (
        "A surface can be too stiff to follow the data, or loose enough to follow their noise:"
        f" of these, {name} has the {view.extreme(target)} {view.words(target)}."
    )


def sheet(
    ax: Any,
    grid: tuple[Floats, Floats, Floats],
    points: pd.DataFrame,
    limits: tuple[float, float],
    shades: Colormap,
) -> None:
    from scipy.interpolate import interpn

    a, b, z = grid
    z = np.clip(z, *limits)
    colours = {"cmap": shades, "vmin": limits[0]}
    stride = 2 if len(a) > 30 else 1
    mesh = {
        "rstride": stride,
        "cstride": stride,
        "edgecolor": "white",
        "linewidth": 0.15,
        "alpha": 0.8,
    }
    ax.plot_surface(*np.meshgrid(a, b), z, vmax=limits[1], rasterized=True, **colours, **mesh)
    x1, x2, y = (points[name].to_numpy(dtype=float) for name in ("x1", "x2", "y"))
    foot = interpn((b, a), z, np.column_stack([x2, x1]), bounds_error=False)
    gap = np.full(len(y), np.nan)
    stems = (np.column_stack([*ends, gap]).ravel() for ends in ((x1, x1), (x2, x2), (y, foot)))
    ax.plot(*stems, color=style.INK, linewidth=0.5, zorder=3)
    size = 3.2 if len(y) < 80 else 2
    dots: style.Look = {"color": style.RED, "ms": size, "mec": "white", "mew": 0.3, "zorder": 4}
    ax.plot(x1, x2, y, "o", label=style.PART + "Data", **dots)
    ax.set(xlim=(a[0], a[-1]), ylim=(b[0], b[-1]), zlim=limits)


def dress(ax: Any, scenario: ScenarioEntry) -> None:
    ax.view_init(elev=20, azim=-70)
    ax.set_box_aspect((1.15, 0.9, 0.9), zoom=1.02)
    larger = max(style.text_scale() - 1, 0)  # text that is larger needs to stand further off
    ax.tick_params(labelsize=7 * style.text_scale(), pad=-3 + 4 * larger)
    ax.tick_params(axis="z", pad=-1 + 7 * larger)
    ax.patch.set_visible(False)
    names = *(samples.predictor(scenario, j) for j in (0, 1)), samples.response(scenario)
    for axis, name in zip((ax.xaxis, ax.yaxis, ax.zaxis), names, strict=True):
        axis.set_major_locator(MaxNLocator(3 if axis is ax.yaxis else 4, steps=[1, 2, 5, 10]))
        axis.set_label_text(name)
        axis.labelpad = (-6 if axis is ax.xaxis else -3) + 18 * larger
        axis.set_pane_color("#f6f6f6")
    near, far = ax.get_ylim()  # a tick at the near corner would run into the last one of x1
    ax.set_yticks([tick for tick in ax.get_yticks() if near + 0.05 * (far - near) < tick <= far])
