"""Inference: each coefficient's bias, standard error and coverage; on own data, its estimate."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from biasvar.figures import marks, scales, style
from biasvar.figures.kinds import Plot, numbered
from biasvar.figures.paths import Path, floats
from biasvar.figures.view import View
from biasvar.figures.words import number, plain, sentences

TERMS = 20


def terms(view: View, path: Path) -> pd.DataFrame:
    """The best fit's coefficients that have a standard error, indexed by their labels."""
    rows = path.select(view.coefficients, path.best).dropna(subset=["estimate", "se"])
    labels = rows["term"].astype(str)
    if "class" in rows and rows["class"].notna().any():
        labels = labels + ", class " + rows["class"].astype(str)
    return rows.set_index(labels)


def plots(view: View) -> Iterator[Plot]:
    # Beside a path, a simulated line is a yardstick, and its slopes are not at issue.
    yardstick = view.simulated and (view.varying or len(view.scenarios) > 3)
    if yardstick and not view.asked("coefficients"):
        return
    paths = [path for path in view.paths(view.scenarios[0]) if len(terms(view, path))]
    if not view.asked("coefficients"):
        paths = [path for path in paths if len(path.scenario["classes"]) <= 2][:1]
    for i, path in enumerate(paths[:4]):
        title = f"Coefficients: {plain(path.model['name'], 60, 1)}"
        painter = partial(paint if view.simulated else paint_estimates, view, path)
        yield Plot(numbered("coefficients", i), title, ("coefficients",), painter)


def paint(view: View, path: Path, figure: Figure) -> str:
    every = terms(view, path)
    rows = every.head(TERMS)
    bias, error, cover = style.rows(figure, len(rows), columns=3, pitch=0.36)
    y, spread = np.arange(len(rows)), floats(rows["empirical_se"])
    spread = np.where(spread > 0, spread, np.nan)
    half = {c: view.reach * floats(rows[f"{c}_mcse"]) for c in ("bias", "empirical_se", "coverage")}
    ratio = floats(rows["se"]) / spread
    marks.dots(bias, floats(rows["bias"]) / spread, y, half["bias"] / spread, color=style.BLUE)
    marks.dots(error, ratio, y, ratio * half["empirical_se"] / spread, color=style.ORANGE)
    marks.dots(cover, 100 * floats(rows["coverage"]), y, 100 * half["coverage"], color=style.GREEN)
    for ax, ideal, room, heading, label in (
        (bias, 0, 0.25, "Bias", "In standard errors"),
        (error, 1, 0.15, "Standard error", "Reported ÷ real"),
        (cover, 95, 4, "Coverage", "% of 95% intervals"),
    ):
        ax.axvline(ideal, label="Ideal", zorder=0, **style.QUANTITIES["noise"])
        ax.update_datalim([(ideal - room, 0), (ideal + room, 0)])
        ax.autoscale(axis="x")
        ax.set(title=heading, xlabel=label)
        scales.name_rows(ax, [""] * len(rows))
    targets = np.where(np.abs(floats(rows["target"])) < 1e-6 * spread, 0, floats(rows["target"]))
    names = [
        f"{plain(term, 22, 1)} = {number(target)}\nstandard error {number(sd)}"
        for term, target, sd in zip(rows.index, targets, floats(rows["empirical_se"]), strict=True)
    ]
    bias.set_yticks(y, names)
    return sentences(
        f"The coefficients of {described(path)}, each labelled with its target and its real"
        " standard error, the spread of its estimates between replicates. Dashed lines are the"
        f" ideal, and bars are {view.interval}.",
        f"Shows the first {TERMS} of {len(every):,} terms." * (len(every) > TERMS),
        view.scope([path.scenario]),
    )


def paint_estimates(view: View, path: Path, figure: Figure) -> str:
    every = terms(view, path)
    t = floats(every["estimate"]) / np.where(every["se"] > 0, floats(every["se"]), np.nan)
    kept = np.sort(np.argsort(-np.abs(t), kind="stable")[:TERMS])
    rows, y = every.iloc[kept], np.arange(len(kept))
    [ax] = style.rows(figure, len(rows))
    marks.dots(ax, t[kept], y, np.full(len(rows), 2.0), color=style.INK)
    ax.axvline(0, zorder=0, **style.QUANTITIES["noise"])
    ax.set_xlabel("Estimate, in standard errors")
    scales.name_rows(ax, list(rows.index))
    for place, estimate, se in zip(y.tolist(), rows["estimate"], rows["se"], strict=True):
        text = f"{number(estimate)} ({number(se)})"
        ax.text(1.03, place, text, va="center", transform=ax.get_yaxis_transform())
    ax.text(1.03, 1, "Estimate (standard error)", va="bottom", transform=ax.transAxes)
    return sentences(
        f"The coefficients of {described(path)}, each divided by its standard error so that unlike"
        " units share an axis. Bars are ± 2 standard errors; one that crosses the dashed line is"
        " not told apart from 0.",
        f"Shows the {TERMS} of {len(every):,} terms furthest from 0." * (len(every) > TERMS),
    )


def described(path: Path) -> str:
    return plain(", ".join(filter(None, [path.model["name"], path.setting(path.best)])), 80, 1)
