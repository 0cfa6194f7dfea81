"""The rows themselves: the response against each predictor, or each row as an image."""

import math

import numpy as np
import pandas as pd

from biasvar.figures import samples, scales, style
from biasvar.figures.canvas import Canvas, Plot, Plots
from biasvar.figures.paths import Path, floats
from biasvar.figures.view import View
from biasvar.figures.vocabulary import SHADING
from biasvar.figures.words import number, plain, roughly, sentences
from biasvar.tables.manifest import ScenarioEntry
from biasvar.tables.rounding import ROUNDING
from biasvar.tables.words import listed

PANELS = 6
CLASSES, EXAMPLES = 12, 4


def effect_plots(view: View) -> Plots:
    scenario = view.scenarios[0]
    if view.asked and not scenario["classes"]:
        for path in view.paths(scenario):
            terms = path.select(view.coefficients, path.best).set_index("term")
            slopes = terms[terms.index.isin(scenario["predictors"])].dropna(subset="estimate")
            stored = [
                f"x{scenario['predictors'].index(t) + 1}" in view.samples for t in slopes.index
            ]
            if path.model["method"] != "sigmoid" and any(stored):
                title = f"{plain(scenario['target'], 40, 1)} against each predictor"
                yield Plot(title, ("samples", "coefficients"), paint_effects, path, slopes[stored])
                return


def paint_effects(view: View, canvas: Canvas, path: Path, slopes: pd.DataFrame) -> str:
    scenario = path.scenario
    rows = samples.first_sample(view, scenario)
    columns = {term: rows[f"x{scenario['predictors'].index(term) + 1}"] for term in slopes.index}
    sizes = slopes["estimate"].abs() * pd.Series({term: x.std() for term, x in columns.items()})
    shown = slopes[slopes.index.isin(sizes.nlargest(PANELS).index)]
    axes, y = canvas.panels(len(shown), height=2.1), floats(rows["y"])
    for ax, (term, slope) in zip(axes, shown["estimate"].items(), strict=True):
        x = floats(columns[term])
        rings: style.Look = {"ms": 2.8, "mfc": "none", "mew": 0.6, "rasterized": len(x) > 500}
        ax.plot(x, y, "o", color="#666666", label="Data", **rings)
        ends = np.array([np.nanmin(x), np.nanmax(x)])
        label = "Fit, with the other predictors at their means"
        look = style.like(
            style.QUANTITIES["fit"], color=view.colour(path.model["name"]) or style.GREEN
        )
        ax.plot(ends, y.mean() + slope * (ends - np.nanmean(x)), label=label, **look)
        ax.set_xlabel(plain(term, 40, 1))
        nothing = abs(slope) < 0.1 * slopes["se"].get(term, 0)  # only Monte Carlo error
        nothing |= abs(slope) * (ends[1] - ends[0]) < ROUNDING * np.abs(y).max()
        scales.title(ax, f"Slope {'0' if nothing else number(slope, 2)}")
        ax.tick_params(labelleft=scales.starts_row(ax, axes))
    scales.align(axes, [""] * len(axes))
    scales.label_rows(axes, samples.response(scenario))
    return sentences(
        lesson(scenario, shown[shown["se"].notna() | (sizes[shown.index] >= sizes.max() / 10)]),
        f"Points are {view.source}, and lines have the slopes of {plain(path.name, 60, 1)}"
        + (", averaged over replicates." if view.gives("fresh rows") else "."),
        f"Shows the {PANELS} strongest of {len(slopes)} predictors."
        if len(slopes) > PANELS
        else "",
        view.scope([scenario]),
    )


def lesson(scenario: ScenarioEntry, slopes: pd.DataFrame) -> str:
    """A slope within two standard errors of 0 is called no clear effect."""
    clear = ~(slopes["estimate"].abs() <= 2 * floats(slopes["se"])) & (slopes["estimate"] != 0)
    target = plain(scenario["target"], 40, 1)
    moves = [
        f"{roughly(slope)} for each unit of {plain(term, 40, 1)}"
        for term, slope in slopes["estimate"][clear].items()
    ]
    idle = (
        listed((plain(term, 40, 1) for term in slopes.index[~clear]), last="or")
        if not clear.all()
        else ""
    )
    if not moves:
        return f"With the other predictors fixed, {target} does not clearly change with {idle}."
    ending = f", but not clearly with {idle}" if idle else ""
    return f"With the other predictors fixed, {target} changes by {listed(moves, 6)}{ending}."


def image_plots(view: View) -> Plots:
    scenario = view.scenarios[0]
    p = len(scenario["predictors"])
    square = p >= 9 and math.isqrt(p) ** 2 == p
    if view.asked and scenario["classes"] and square and f"x{p}" in view.samples:
        yield Plot("The rows, as images", ("samples",), paint_images, scenario)


def paint_images(view: View, canvas: Canvas, scenario: ScenarioEntry) -> str:
    p, classes = len(scenario["predictors"]), scenario["classes"][:CLASSES]
    rows, side = samples.first_sample(view, scenario, 10**6), math.isqrt(p)
    pixels = rows[[f"x{j + 1}" for j in range(p)]].to_numpy(float).reshape(-1, side, side)
    numbers, step = samples.class_numbers(rows, scenario), side + 1  # with a gap
    sheet = np.full((EXAMPLES * step - 1, len(classes) * step - 1), np.nan)
    for k in range(len(classes)):
        for i, image in enumerate(pixels[numbers == k][:EXAMPLES]):
            sheet[i * step : i * step + side, k * step : k * step + side] = image
    [ax] = canvas.panels(1)
    canvas.resize(3.2, 1 + 0.6 * len(classes))
    shades = style.shades("#f3f3f3", view.colour(SHADING) or "black")
    ax.imshow(sheet, cmap=shades, interpolation="none")
    places = [k * step + side // 2 for k in range(len(classes))]
    scales.set_names(ax.xaxis, places, [plain(label, 12, 1) for label in classes])
    ax.set(yticks=[], xlabel=plain(scenario["target"], 40, 1))
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    return sentences(
        f"To a model each image is only a row of {p} numbers, one for the darkness of each pixel.",
        f"Shown are the first rows of each class, as {side} × {side} pixels.",
        f"Shows the first {CLASSES} classes." if len(scenario["classes"]) > CLASSES else "",
    )
