"""A regression on two predictors: where on the plane each fit is biased, and where it varies."""

import numpy as np

from biasvar.figures import samples, scales, style
from biasvar.figures.canvas import Canvas, Plot, Plots
from biasvar.figures.view import View
from biasvar.figures.words import number, plain, sentences


def plots(view: View) -> Plots:
    scenarios = view.examples(2) if view.gives("function") and len(view.pointwise) else []
    if not scenarios or (scenarios[0]["classes"] and not view.asked):
        return
    if exhibits := samples.exhibits(view, scenarios[0], 4):
        title = "Bias and variance over the plane"
        yield Plot(title, ("pointwise",), paint, exhibits)


def paint(view: View, canvas: Canvas, exhibits: list[samples.Exhibit]) -> str:
    count, scenario = len(exhibits), exhibits[0][0].scenario
    axes = canvas.panels(2 * count, count, 1.6)
    tables = [path.select(view.pointwise, i).query("on_grid") for path, i in exhibits]
    errors = [table[metric] for table in tables for metric in ("bias2", "variance")]
    high = np.nanmax([error.quantile(0.85) for error in errors])
    high = high if high > 0 else 1
    steps = np.outer(10 ** (np.floor(np.log10(high)) + np.arange(-3, 2)), [1, 3]).ravel()
    levels = np.append(0, steps[steps < 3.3 * high][-6:])  # 0, then such as 0.1, 0.3, 1, 3, 10, 30
    for row, metric in ((axes[:count], "bias2"), (axes[count:], "variance")):
        colour = view.colour(metric, view.words(metric)) or style.QUANTITIES[metric]["color"]
        shades = style.shades("white", colour, style.INK)(np.linspace(0, 1, 9))
        for ax, table in zip(row, tables, strict=True):
            a, b, z = samples.gridded(table, metric)
            filled = ax.contourf(a, b, np.maximum(z, 0), levels, colors=shades, extend="max")
            ax.spines[:].set_visible(True)
            ax.tick_params(labelleft=ax is row[0], labelbottom=metric == "variance")
        bar = scales.colour_bar(row[-1], filled, view.label(metric))
        bar.set_ticks(levels.tolist(), labels=[number(level) for level in levels])
    for top, bottom, (path, i) in zip(axes[:count], axes[count:], exhibits, strict=True):
        scales.title(top, *path.heading(i))
        bottom.set_xlabel(samples.predictor(scenario, 0))
    scales.label_rows(axes, samples.predictor(scenario, 1))
    grid = tables[-1]
    inner = [grid[x].between(*grid[x].quantile([0.15, 0.85])) for x in ("x1", "x2")]
    middle, edges = (
        grid["variance"][(inner[0] & inner[1]) == side].mean() for side in (True, False)
    )
    where = (
        "near the edges, where it has data on one side only" if edges > middle else "in the middle"
    )
    return sentences(
        f"Errors are not spread evenly: {plain(exhibits[-1][0].name, 60, 1)} varies most {where}.",
        "Bias² (top) and variance (bottom) of the prediction at each point, over all replicates"
        " and on one logarithmic scale. Darker is worse.",
        view.omissions([path for path, _ in exhibits]),
    )
