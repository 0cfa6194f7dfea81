"""Inference: each coefficient's bias, standard error and coverage; on own data, its estimate."""

import numpy as np
import pandas as pd

from biasvar.figures import marks, scales, style
from biasvar.figures.canvas import Canvas, Plot, Plots
from biasvar.figures.families import Family, families
from biasvar.figures.paths import Path, floats
from biasvar.figures.view import View
from biasvar.figures.words import number, plain, roughly, sentences
from biasvar.tables.shown import RESIDUE
from biasvar.tables.words import listed

TERMS = 20  # the most that are drawn as rows
PANELS = 6  # and as panels, along n


def terms(view: View, path: Path) -> pd.DataFrame:
    """The best fit's coefficients that have a standard error, indexed by their labels."""
    rows = path.select(view.coefficients, path.best).dropna(subset=["estimate", "se"])
    if len(rows) and rows["se"].max() < RESIDUE * rows["estimate"].abs().max():
        rows = rows.iloc[:0]  # an exact fit has none
    labels = rows["term"].astype(str)
    if "class" in rows and rows["class"].notna().any():
        labels = labels + ", class " + rows["class"].astype(str)
    return rows.set_index(labels)


def plots(view: View) -> Plots:
    # Beside a path, a simulated line is a yardstick, and its slopes are not at issue.
    yardstick = view.gives("fresh rows") and (view.varying or len(view.scenarios) > 3)
    if yardstick and not view.asked:
        return
    paths = [path for path in view.paths(view.scenarios[0]) if len(terms(view, path))]
    targets = view.gives("fresh rows") and "target" in view.coefficients
    if not view.asked:
        paths = [path for path in paths if len(path.scenario["classes"]) <= 2][:1]
    for path in paths[:4]:
        title = f"Coefficients: {plain(path.name, 60, 1)}"
        yield Plot(title, ("coefficients",), paint if targets else paint_estimates, path)


def paint(view: View, canvas: Canvas, path: Path) -> str:
    every = terms(view, path)
    rows = every.head(TERMS)
    bias, error, cover = canvas.rows(len(rows), columns=3, pitch=0.36)
    y, spread = np.arange(len(rows)), floats(rows["empirical_se"])
    spread = np.where(spread > 0, spread, np.nan)
    half = {c: view.reach * floats(rows[f"{c}_mcse"]) for c in ("bias", "empirical_se", "coverage")}
    ratio = floats(rows["se"]) / spread
    for ax, x, reach, name, colour in (
        (bias, floats(rows["bias"]) / spread, half["bias"] / spread, "Bias", style.BLUE),
        (error, ratio, ratio * half["empirical_se"] / spread, "Standard error", style.ORANGE),
        (cover, 100 * floats(rows["coverage"]), 100 * half["coverage"], "Coverage", style.GREEN),
    ):
        marks.dots(ax, x, y, reach, color=view.colour(name, path.model["name"]) or colour)
    for ax, ideal, room, heading, label in (
        (bias, 0, 0.25, "Bias", "In standard errors"),
        (error, 1, 0.15, "Standard error", "Reported ÷ real"),
        (cover, 95, 4, "Coverage", "% of 95% intervals"),
    ):
        ax.axvline(ideal, zorder=0, **style.QUANTITIES["noise"])
        ax.update_datalim([(ideal - room, 0), (ideal + room, 0)])
        ax.autoscale(axis="x")
        ax.set(title=heading, xlabel=label)
        scales.name_rows(ax, [""] * len(rows))
    targets = np.where(np.abs(floats(rows["target"])) < 1e-6 * spread, 0, floats(rows["target"]))
    names = [
        f"{plain(term, 22, 1)} = {number(target)}\nstandard error {number(sd)}"
        for term, target, sd in zip(rows.index, targets, floats(rows["empirical_se"]), strict=True)
    ]
    scales.set_names(bias.yaxis, range(len(names)), names)
    canvas.like_first = {"x": [bias]}
    return sentences(
        lesson(rows),
        f"The coefficients of {described(path)}, each labelled with its target and its real"
        " standard error, the spread of its estimates between replicates. Dashed lines are the"
        f" ideal, and bars are {view.interval}.",
        f"Shows the first {TERMS} of {len(every):,} terms." if len(every) > TERMS else "",
        view.scope([path.scenario]),
    )


def lesson(rows: pd.DataFrame) -> str:
    """A fault is named only if it is beyond Monte Carlo error, and large enough to matter."""
    bias, spread, coverage = (floats(rows[name]) for name in ("bias", "empirical_se", "coverage"))
    biased = np.abs(bias) > np.maximum(3 * floats(rows["bias_mcse"]), 0.1 * spread)
    short = 0.95 - coverage > np.maximum(3 * floats(rows["coverage_mcse"]), 0.01)
    if not np.isfinite(coverage).any():
        return "An estimate of a coefficient varies from one training set to the next."
    if short.any():
        worst = int(np.nanargmin(coverage))
        term = plain(rows.index[worst], 40, 1)
        return f"The 95% intervals are too hopeful: those of {term} cover {coverage[worst]:.0%}."
    covering = f"their 95% intervals cover about {np.nanmean(coverage):.0%} of the time"
    if biased.any():
        return f"Some coefficients are biased, yet {covering}."
    return f"The coefficients show no clear bias, and {covering}."


def paint_estimates(view: View, canvas: Canvas, path: Path) -> str:
    every = terms(view, path)
    t = floats(every["estimate"]) / np.where(every["se"] > 0, floats(every["se"]), np.nan)
    kept = np.sort(np.argsort(-np.abs(t), kind="stable")[:TERMS])
    rows, y = every.iloc[kept], np.arange(len(kept))
    [ax] = canvas.rows(len(rows))
    colour = view.colour("Estimate", path.model["name"]) or style.INK
    marks.dots(ax, t[kept], y, np.full(len(rows), 2.0), color=colour)
    ax.axvline(0, zorder=0, **style.QUANTITIES["noise"])
    ax.set_xlabel("Estimate, in standard errors")
    scales.name_rows(ax, list(rows.index))
    for place, estimate, se in zip(y.tolist(), rows["estimate"], rows["se"], strict=True):
        text = f"{number(estimate)} ({number(se)})"
        ax.text(1.03, place, text, va="center", transform=ax.get_yaxis_transform())
    ax.text(1.03, 1, "Estimate (standard error)", va="bottom", transform=ax.transAxes)
    clear = [plain(every.index[i], 40, 1) for i in np.argsort(-np.abs(t)) if abs(t[i]) > 2]
    clear = [term for term in clear if term != "intercept"]
    return sentences(
        f"With the other predictors held fixed, there is a clear effect of {listed(clear, 4)}."
        if clear
        else "No predictor has a clear effect once the others are held fixed.",
        f"The coefficients of {described(path)}, each divided by its standard error so that unlike"
        " units share an axis. Bars are ± 2 standard errors; one that crosses the dashed line is"
        " not told apart from 0.",
        f"Shows the {TERMS} of {len(every):,} terms furthest from 0." if len(every) > TERMS else "",
    )


def described(path: Path) -> str:
    return plain(", ".join(filter(None, [path.name, path.setting(path.best)])), 80, 1)


def convergence_plots(view: View) -> Plots:
    for family in [group[0] for group in families(view) if group[0].axis == "n"]:
        for paths in family.paths(view).values():
            if len(paths[-1]) == 1 and 0 < len(terms(view, paths[-1])) <= (
                100 if view.asked else 3
            ):
                title = "Coefficients as n grows"
                yield Plot(title, ("coefficients",), paint_convergence, family, paths)
                return


def paint_convergence(view: View, canvas: Canvas, family: Family, paths: list[Path]) -> str:
    table = pd.concat([terms(view, path) for path in paths])
    names = table.index.unique()
    axes = canvas.panels(len(names[:PANELS]))
    for ax, name in zip(axes, names, strict=False):
        rows = table.loc[[name]]
        n, mean, sd = (floats(rows[column]) for column in ("n", "estimate", "empirical_se"))
        bars: style.Look = {"color": style.GREEN, "alpha": 0.3, "linewidth": 4.5}
        ax.vlines(n, mean - 2 * sd, mean + 2 * sd, label="Spread between replicates", **bars)
        ax.plot(n, mean, marker="o", label="Mean estimate", **style.QUANTITIES["fit"])
        ax.plot(n, rows["target"], label="Population value", **style.QUANTITIES["noise"])
        family.set_axis(ax)
        scales.title(ax, name)
    scales.label_rows(axes, "Coefficient")
    model = paths[0].model
    formula = ", E[XXᵀ]⁻¹E[XY]" if model["method"] == "linear" else ""
    first, last = (floats(table.loc[[names[0]], "empirical_se"])[end] for end in (0, -1))
    return sentences(
        f"More rows pin the coefficients down: the spread of {plain(names[0], 40, 1)} goes from"
        f" {roughly(first)} to {roughly(last)}.",
        f"The coefficients of {plain(paths[0].name, 60, 1)} beside those of its fit to the whole"
        f" population{formula}. Pale bars are ± 2"
        " standard deviations between replicates, not a Monte Carlo interval.",
        f"Shows the first {PANELS} of {len(names)} terms." if len(names) > PANELS else "",
        view.scope([path.scenario for path in paths]),
    )
