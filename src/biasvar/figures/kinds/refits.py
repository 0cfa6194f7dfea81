"""One predictor: the fits to many training sets, with bias² and variance at each x beneath."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from biasvar.figures import samples, scales, style
from biasvar.figures.canvas import Canvas, Plot, Plots
from biasvar.figures.paths import Path
from biasvar.figures.view import View
from biasvar.figures.words import plain, sentences
from biasvar.tables.manifest import ScenarioEntry

REFITS = 20
Column = tuple[Path, int]


def plots(view: View) -> Plots:
    scenarios = samples.curve_examples(view) if view.gives("function") and len(view.fits) else []
    for scenario in scenarios if view.options.scenario else scenarios[:1]:
        for columns in filter(None, grouped(view, scenario)):
            last = columns[-1][0]
            of = f": {plain(last.name, 60, 1)}" if len(last.whole) > 1 else ""
            yield Plot(
                f"Bias and variance at each x{of}", ("fits", "pointwise"), paint, columns[:6]
            )


def grouped(view: View, scenario: ScenarioEntry) -> list[list[Column]]:
    """Each figure's fits: a path's landmarks, or the models that have one complexity."""
    varied = view.varied(scenario)[: 6 if view.asked else 2]
    groups = [[(path, i) for i in path.landmarks(path.stored(view.fits))] for path in varied]
    fixed = [(p, 0) for p in view.paths(scenario) if len(p.whole) == 1 and p.stored(view.fits)]
    if view.options.complexities:
        return groups
    if len(fixed) != 1 or not groups:
        return [fixed[:4], *groups]
    if not any(np.isclose(path.df[i], fixed[0][0].df[0]) for path, i in groups[0]):
        groups[0] = fixed + groups[0]  # a lone yardstick stands beside the first path
    return groups


def paint(view: View, canvas: Canvas, columns: list[Column]) -> str:
    count, scenario = len(columns), columns[0][0].scenario
    axes = canvas.panels(2 * count, count, 1.7, heights=(3, 2))
    tops, bottoms = axes[:count], axes[count:]
    canvas.like_first = {"y": tops}
    grids = [path.select(view.pointwise, i).query("on_grid") for path, i in columns]
    for top, bottom, grid, (path, i) in zip(tops, bottoms, grids, columns, strict=True):
        drawn = faint_fits(top, path.select(view.fits, i), grid)
        top.plot(grid["x1"], grid["true_value"], label="Truth", **style.QUANTITIES["truth"])
        mean: style.Look = style.QUANTITIES["fit"] | {
            "linestyle": (0, (3, 1.5)),
            "color": "#006b4e",
        }
        top.plot(grid["x1"], grid["mean_fit"], label="Mean fit", **mean)
        for metric in ("bias2", "variance"):
            label = view.label(metric)
            bottom.plot(grid["x1"], grid[metric], label=label, **style.QUANTITIES[metric])
        scales.title(top, *path.heading(i))
        bottom.set_xlabel(samples.predictor(scenario, 0))
        top.tick_params(labelbottom=False)
    cut = share_limits(tops, bottoms, grids, samples.response_range(view, scenario))
    tops[0].set_ylabel(samples.response(scenario))
    bottoms[0].set_ylabel("Squared error")
    return sentences(
        lesson(columns, grids),
        f"Top: each faint line is the fit to one of {drawn} training sets, so together they show"
        " the spread between replicates, not a Monte Carlo interval. Bottom, from all replicates:"
        " bias² is the squared gap between the mean fit and the truth, and variance is that"
        " spread.",
        "Curves that would dwarf the rest run off the top." if cut else "",
        view.omissions([path for path, _ in columns]),
    )


def lesson(columns: list[Column], grids: list[pd.DataFrame]) -> str:
    bias, variance = (
        np.array([grid[m].quantile(0.6) for grid in grids]) for m in ("bias2", "variance")
    )
    names = [
        plain(f"{path.name} at {path.setting(i, 2)}" if path.setting(i) else path.name, 60, 1)
        for path, i in columns
    ]
    biased, variable = np.nan_to_num(bias).argmax(), np.nan_to_num(variance).argmax()
    if np.all(bias > variance):
        return "The fits miss the truth in the same way each time: their error is mostly bias."
    if not (bias[biased] > variance[biased] and variance[variable] > bias[variable]):
        return (
            "Bias is how far fits miss the truth on average, and variance is how far they scatter."
        )
    return (
        f"The fits of {names[biased]} miss the truth in the same way each time, which is bias;"
        f" those of {names[variable]} scatter, which is variance."
    )


def faint_fits(ax: Axes, rows: pd.DataFrame, grid: pd.DataFrame) -> int:
    """Draw the first replicates' fits, and count them."""
    curves = rows.pivot(index="replicate", columns="point", values="prediction")
    y = curves.reindex(columns=grid["point"]).to_numpy(dtype=float)[:REFITS]
    lines = np.stack([np.broadcast_to(grid["x1"].to_numpy(), y.shape), y], axis=-1)
    look: style.Look = {"color": style.GREEN, "alpha": 0.25, "linewidth": 0.6}
    ax.add_collection(LineCollection(list(lines), label="One refit", **look))
    return len(y)


def share_limits(
    tops: list[Axes], bottoms: list[Axes], grids: list[pd.DataFrame], responses: tuple[float, float]
) -> bool:
    """One scale for each row, set by the bulk of x. Gives whether some error is cut off.

    However wild a fit, neither scale goes far beyond the range of the responses.
    """
    truth = grids[0]["true_value"]
    least, greatest = min(responses[0], truth.min()), max(responses[1], truth.max())
    span = greatest - least
    sd = np.sqrt(np.nanmax([grid["variance"].median() for grid in grids]))
    means = pd.concat([truth, *(grid["mean_fit"].quantile([0.05, 0.95]) for grid in grids)])
    errors = [grid[metric] for grid in grids for metric in ("bias2", "variance")]
    most = np.nanmax([error.max() for error in errors])
    bulk = np.nanmax([error.quantile(0.93) for error in errors])
    high = min(most, 2.2 * bulk, span**2 / 2) or most
    ends = np.clip(
        [means.min() - 2.2 * sd, means.max() + 2.2 * sd], least - span / 2, greatest + span / 2
    )
    for top, bottom in zip(tops, bottoms, strict=True):
        scales.limit(top, *ends)
        scales.limit(bottom, 0, high)
        for ax in (top, bottom):
            ax.tick_params(labelleft=top is tops[0])
    return bool(most > 1.05 * high)
