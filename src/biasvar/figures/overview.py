"""Many scenarios at a glance: each model's error in each, as a shaded table."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import seaborn as sns
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from biasvar.figures import scales, style
from biasvar.figures.families import families
from biasvar.figures.kinds import Plot
from biasvar.figures.ranking import RANKINGS
from biasvar.figures.trends import PANELS
from biasvar.figures.view import MODELS, View, spread
from biasvar.figures.words import measure, number, plain, sentences

ROWS = 50
RATIOS = (1, 1.2, 1.5, 2, 3)


def plots(view: View) -> Iterator[Plot]:
    lines = families(view)
    in_trends = sum(len(family.scenarios) for family in lines[0][:PANELS]) if lines else 0
    many = len(view.scenarios) > max(RANKINGS, in_trends)
    if many or view.asked("overview"):
        yield Plot("overview", "Error in each scenario", ("summary", "tuned"), partial(paint, view))


def paint(view: View, figure: Figure) -> str:
    scenarios, models = spread(view.scenarios, ROWS), list(view.models)[:MODELS]
    errors = np.full((len(scenarios), len(models)), np.nan)
    tuned = view.tuned.query("loss == @view.loss").set_index(["scenario", "model"])["error"]
    untuned = False
    for i, scenario in enumerate(scenarios):
        for path in view.paths(scenario):
            if (name := path.model["name"]) in models:
                key, best = (scenario["label"], name), path.curve(path.target).value[path.best]
                errors[i, models.index(name)] = tuned.get(key, best)
                untuned |= key not in tuned and len(path) > 1
    halves = 2 if len(scenarios) > 25 and len(models) <= 3 else 1
    rows = -(-len(scenarios) // halves)
    axes = style.panels(figure, halves)
    figure.set_size_inches(style.WIDTH, 1.2 + 0.155 * rows + 0.5 * (len(models) > 3))
    least = np.fmin.reduce(errors, axis=1 if len(models) > 1 else None, keepdims=True)
    ratio = (errors + 1e-300) / (least + 1e-300)
    shades = {
        "cmap": sns.blend_palette(["#fbf7f2", style.RED], as_cmap=True),
        "norm": LogNorm(1, 3),
    }
    for half, ax in enumerate(axes):
        part = slice(half * rows, (half + 1) * rows)
        height, width = errors[part].shape
        edges = np.arange(width + 1) - 0.5, np.arange(height + 1) - 0.5
        mesh = ax.pcolormesh(*edges, ratio[part], edgecolor="white", linewidth=0.5, **shades)
        for (i, j), error in np.ndenumerate(errors[part]):
            weight = "bold" if ratio[part][i, j] == 1 else "normal"
            text = number(error) if np.isfinite(error) else ""
            ax.text(
                j,
                i,
                text,
                ha="center",
                va="center_baseline",
                size=6.5,
                weight=weight,
                in_layout=False,
            )
        labels = [plain(scenario["label"], 56 - 12 * halves, 1) for scenario in scenarios[part]]
        scales.name_rows(ax, labels, 50)
        ax.set_ylim(rows - 0.5, -0.5)
        scales.name_columns(ax, [plain(name, 22, 1) for name in models], 55 if halves == 1 else 20)
        ax.tick_params(labelsize=7)
    bar = figure.colorbar(mesh, ax=axes, extend="max", shrink=min(1, 12 / rows), pad=0.02)
    bar.set_ticks(RATIOS, labels=[f"{value}×" for value in RATIOS])
    bar.minorticks_off()
    bar.set_label("Against the least" + " in the row" * (len(models) > 1))
    return sentences(
        f"Each tuned model's test {measure(view.loss, lower=True)}. The least is in bold, which"
        " does not say that it is ahead by more than Monte Carlo error.",
        "Where no cross-validation tuned it, a model is at its best complexity." * untuned,
        view.scope(scenarios, list(view.models)[MODELS:]),
    )
