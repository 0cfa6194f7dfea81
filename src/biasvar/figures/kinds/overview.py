"""Many scenarios at a glance: each model's error in each, as a shaded table."""

import math

import numpy as np
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.collections import QuadMesh
from matplotlib.colors import LogNorm

from biasvar.arrays import Floats
from biasvar.figures import scales, style
from biasvar.figures.canvas import Canvas, Plot, Plots
from biasvar.figures.families import families
from biasvar.figures.view import MODELS, PANELS, RANKINGS, View
from biasvar.figures.words import number, plain, sentences
from biasvar.tables.manifest import ScenarioEntry
from biasvar.tables.thinning import evenly
from biasvar.tables.verdicts import contests

ROWS = 50
RATIOS = (1, 1.5, 2, 3)


def plots(view: View) -> Plots:
    lines = families(view)
    in_trends = sum(len(family.scenarios) for family in lines[0][:PANELS]) if lines else 0
    # Over several axes, only this table shows at one glance which model wins where.
    full = len(view.rows) == len(view.scenarios) * len(view.models)
    if len(view.manifest["axes"]) > 1 and len(view.models) > 1 and full:
        in_trends = 0
    if len(view.scenarios) > max(RANKINGS, in_trends) or view.asked:
        tables = ("summary", "tuned", "comparison")
        yield Plot("Error in each scenario", tables, paint)


def paint(view: View, canvas: Canvas) -> str:
    scenarios, models = evenly(view.scenarios, ROWS), list(view.models)[:MODELS]
    errors, untuned = tuned_errors(view, scenarios, models)
    bold = leaders(view, scenarios, models)
    least = np.fmin.reduce(errors, axis=1 if len(models) > 1 else None, keepdims=True)
    ratio = np.minimum((errors + 1e-200) / (least + 1e-200), 2 * RATIOS[-1])  # 0 ÷ 0 counts as 1
    halves = 2 if len(scenarios) > 25 and len(models) <= 3 else 1
    rows, axes = math.ceil(len(scenarios) / halves), canvas.panels(halves)
    canvas.resize(0.155 * rows + (1.7 if len(models) > 3 else 1.2))  # slanted names need room
    for half, ax in enumerate(axes):
        part = slice(half * rows, (half + 1) * rows)
        mesh = cells(ax, errors[part], ratio[part], bold[part])
        labels = [plain(view.place(scenario), 50 - 7 * halves, 1) for scenario in scenarios[part]]
        scales.name_rows(ax, labels, 50, guides=False)
        scales.name_columns(ax, [plain(name, 22, 1) for name in models], 55 if halves == 1 else 18)
        ax.set_ylim(rows - 0.5, -0.5)
        ax.tick_params(labelsize=7)
    bar = canvas.figure.colorbar(mesh, ax=axes, extend="max", shrink=min(1, 12 / rows), pad=0.02)
    bar.set_ticks(RATIOS, labels=[f"{value}×" for value in RATIOS])
    bar.minorticks_off()
    bar.set_label("÷ the row's least" if len(models) > 1 else "÷ the least")
    return sentences(
        f"Each tuned model's test {view.measure()}.",
        "Bold marks the least in a row, and any that a paired 95% interval does not tell from it."
        if bool(bold.any())
        else "",
        "Where no cross-validation tuned it, a model is at its best complexity." if untuned else "",
        view.scope(scenarios, list(view.models)[MODELS:]),
    )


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
        contest.scenario: {contest.leader, *contest.tied} - {*contest.erratic}
        for contest in contests(view, view.loss)
    }
    rows = (
        leading.get(s["label"], ()) if tuned.get(s["label"]) == len(view.paths(s)) else ()
        for s in scenarios
    )
    return np.array([[name in row for name in models] for row in rows])


def cells(ax: Axes, errors: Floats, ratio: Floats, bold: np.ndarray) -> QuadMesh:
    for (i, j), error in np.ndenumerate(errors):
        if np.isfinite(error):
            weight = "bold" if bold[i, j] else "normal"
            ax.text(j, i, number(error), weight=weight, size=6.5, **style.CELL)
    edges = (np.arange(count + 1) - 0.5 for count in errors.shape[::-1])
    shades = sns.blend_palette(["#fbf7f2", "#ee9147"], as_cmap=True)
    norm = LogNorm(RATIOS[0], RATIOS[-1])
    return ax.pcolormesh(*edges, ratio, cmap=shades, norm=norm, edgecolor="white", linewidth=0.5)
