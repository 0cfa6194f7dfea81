"""Many scenarios at a glance: each model's error in each, as a shaded table."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import QuadMesh
from matplotlib.colors import Colormap, LogNorm

from biasvar.arrays import Floats
from biasvar.errors import counted
from biasvar.figures import scales, style
from biasvar.figures.canvas import Canvas, Plot, Plots
from biasvar.figures.families import families
from biasvar.figures.view import MODELS, PANELS, RANKINGS, View
from biasvar.figures.vocabulary import SHADING
from biasvar.figures.words import number, plain, roughly, sentences
from biasvar.tables.manifest import ScenarioEntry
from biasvar.tables.thinning import evenly
from biasvar.tables.verdicts import contests
from biasvar.tables.words import listed

ROWS = 50
RATIOS = (1, 1.5, 2, 3)


def plots(view: View) -> Plots:
    lines = families(view)
    in_trends = sum(len(family.scenarios) for family in lines[0][:PANELS]) if lines else 0
    # Over several axes, only this table shows at one glance which model wins where.
    full = len(view.rows) == len(view.scenarios) * len(view.models)
    if len(view.manifest["axes"]) > 1 and len(view.models) > 1 and full:
        in_trends = 0
    if view.target() in view.metrics and (
        view.asked or len(view.scenarios) > max(RANKINGS, in_trends)
    ):
        tables = ("summary", "tuned", "comparison")
        yield Plot("Error in each scenario", tables, paint)


def paint(view: View, canvas: Canvas) -> str:
    scenarios, models = evenly(view.scenarios, ROWS), list(view.models)[:MODELS]
    errors, untuned = tuned_errors(view, scenarios, models)
    bold = leaders(view, scenarios, models)
    costs = 1 - errors if view.target() in view.maximised else errors
    least = np.fmin.reduce(costs, axis=1 if len(models) > 1 else None, keepdims=True)
    ratio = np.minimum((costs + 1e-200) / (least + 1e-200), 2 * RATIOS[-1])  # 0 ÷ 0 counts as 1
    halves = 2 if len(scenarios) > 25 and len(models) <= 3 and not canvas.given else 1
    rows, axes = math.ceil(len(scenarios) / halves), canvas.panels(halves)
    canvas.resize(0.155 * rows + (1.7 if len(models) > 3 else 1.2))  # slanted names need room
    shades = style.shades("#fbf7f2", view.colour(view.target(), SHADING) or "#ee9147")
    for half, ax in enumerate(axes):
        part = slice(half * rows, (half + 1) * rows)
        mesh = cells(ax, errors[part], ratio[part], bold[part], shades)
        labels = [plain(view.place(scenario), 50 - 7 * halves, 1) for scenario in scenarios[part]]
        scales.name_rows(ax, labels, guides=False)
        scales.name_columns(ax, [plain(view.name(name), 22, 1) for name in models])
        ax.set_ylim(rows - 0.5, -0.5)
        ax.tick_params(labelsize=7 * style.text_scale())
    label = "÷ the row's least" if len(models) > 1 else "÷ the least"
    label = f"Shortfall {label}" if costs is not errors else label
    bar = scales.colour_bar(axes[-1], mesh, label, min(1, 12 / rows), extend="max")
    bar.set_ticks(RATIOS, labels=[f"{value}×" for value in RATIOS])
    bar.minorticks_off()
    return sentences(
        lesson(view, models, errors, bold),
        f"Each cell is a tuned model's {view.words(view.target())}.",
        "Bold marks the best in a row, and any that a paired 95% interval does not tell from it."
        if bool(bold.any())
        else "",
        "Where no cross-validation tuned it, a model is at its best complexity." if untuned else "",
        view.scope(scenarios, list(view.models)[MODELS:]),
    )


def lesson(view: View, models: list[str], errors: Floats, bold: np.ndarray) -> str:
    words = view.words(view.target())
    wins = bold[bold.sum(axis=1) == 1].sum(axis=0)
    order = [j for j in np.argsort(-wins, kind="stable") if wins[j]]
    if not order:
        low, high = roughly(np.nanmin(errors)), roughly(np.nanmax(errors))
        winner = ", and no model is clearly best" if bold.any() else ""
        return f"Over these scenarios {words} runs from {low} to {high}{winner}."
    counts = listed(f"{plain(view.name(models[j]), 40, 1)} in {wins[j]}" for j in order)
    opening = "The scenario decides which model wins" if len(order) > 1 else "One model stands out"
    return f"{opening}: {words} is clearly best for {counts} of {counted(len(errors), 'scenario')}."


def tuned_errors(
    view: View, scenarios: list[ScenarioEntry], models: list[str]
) -> tuple[Floats, bool]:
    """Errors by scenario and model, and whether any is a path's least for want of tuning."""
    rows = view.tuned[view.tuned["loss"] == view.loss].dropna(subset="error")
    tuned = rows.set_index(["scenario", "model"])["error"].to_dict()
    errors, untuned = np.full((len(scenarios), len(models)), np.nan), False
    for i, scenario in enumerate(scenarios):
        for j, name in enumerate(models):
            if (key := (scenario["label"], name)) in tuned:
                errors[i, j] = tuned[key]
            elif path := next((p for p in view.paths(scenario) if p.model["name"] == name), None):
                errors[i, j] = path.curve(path.target).value[path.best]
                untuned |= len(path) > 1
    return errors, untuned


def leaders(view: View, scenarios: list[ScenarioEntry], models: list[str]) -> np.ndarray:
    """Which cells lead their row or are tied with its leader, where all its models were tuned."""
    tuned = view.tuned[view.tuned["loss"] == view.loss].groupby("scenario")["error"].count()
    leading = {
        contest.scenario: {contest.leader, *contest.tied} for contest in contests(view, view.loss)
    }
    rows = (
        leading.get(s["label"], ()) if tuned.get(s["label"]) == len(view.paths(s)) else ()
        for s in scenarios
    )
    return np.array([[name in row for name in models] for row in rows])


def cells(ax: Axes, errors: Floats, ratio: Floats, bold: np.ndarray, shades: Colormap) -> QuadMesh:
    norm, size = LogNorm(RATIOS[0], RATIOS[-1]), 6.5 * style.text_scale()
    colours = shades(norm(ratio))
    for (i, j), error in np.ndenumerate(errors):
        if np.isfinite(error):
            weight, ink = "bold" if bold[i, j] else "normal", style.ink_on(tuple(colours[i, j]))
            ax.text(j, i, number(error), weight=weight, size=size, color=ink, **style.CELL)
    edges = (np.arange(count + 1) - 0.5 for count in errors.shape[::-1])
    return ax.pcolormesh(*edges, ratio, cmap=shades, norm=norm, edgecolor="white", linewidth=0.5)
