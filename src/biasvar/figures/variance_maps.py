"""A regression on two predictors: where on the plane each fit is biased, and where it varies."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import seaborn as sns
from matplotlib.figure import Figure

from biasvar.figures import plane, samples, scales, style
from biasvar.figures.kinds import Plot
from biasvar.figures.view import View
from biasvar.figures.words import metric_label, number, sentences


def plots(view: View) -> Iterator[Plot]:
    scenarios = view.examples("variance_maps", 2) if view.simulated else []
    if not scenarios or (scenarios[0]["classes"] and not view.asked("variance_maps")):
        return
    if exhibits := plane.exhibits(view, scenarios[0], 4):
        title = "Bias and variance over the plane"
        yield Plot("variance_maps", title, ("pointwise",), partial(paint, view, exhibits))


def paint(view: View, exhibits: list[plane.Exhibit], figure: Figure) -> str:
    count, scenario = len(exhibits), exhibits[0][0].scenario
    axes = style.panels(figure, 2 * count, count, 1.6)
    tables = [path.select(view.pointwise, i).query("on_grid") for path, i in exhibits]
    errors = [table[metric] for table in tables for metric in ("bias2", "variance")]
    high = np.nanmax([error.quantile(0.85) for error in errors])
    top = np.ceil(2 * np.log10(high if high > 0 else 1))
    levels = np.array(
        [0, *(10 ** (step // 2) * (1 + step % 2 * 2) for step in top - np.arange(6)[::-1])]
    )
    for row, metric in ((axes[:count], "bias2"), (axes[count:], "variance")):
        shades = sns.blend_palette(["white", style.QUANTITIES[metric]["color"], style.INK], 9)
        for ax, table in zip(row, tables, strict=True):
            a, b, z = plane.gridded(table, metric)
            filled = ax.contourf(a, b, np.maximum(z, 0), levels, colors=shades, extend="max")
            ax.spines[:].set_visible(True)
            ax.tick_params(labelleft=ax is row[0], labelbottom=metric == "variance")
        bar = figure.colorbar(filled, ax=row, label=metric_label(metric), pad=0.02)
        bar.set_ticks(levels.tolist(), labels=[number(level) for level in levels])
    for top, bottom, (path, i) in zip(axes[:count], axes[count:], exhibits, strict=True):
        scales.title(top, *path.heading(i))
        bottom.set_xlabel(samples.predictor(scenario, 0))
    scales.label_rows(axes, samples.predictor(scenario, 1))
    return sentences(
        "Bias² (top) and variance (bottom) of the prediction at each point, over all replicates"
        " and on one logarithmic scale. Darker is worse.",
        view.omissions([path for path, _ in exhibits]),
    )
