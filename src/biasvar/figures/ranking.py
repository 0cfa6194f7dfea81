"""Tuned models, ranked, with paired intervals for their distance from the best."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from biasvar.figures import marks, scales, style
from biasvar.figures.families import families
from biasvar.figures.kinds import Plot
from biasvar.figures.paths import floats
from biasvar.figures.view import View
from biasvar.figures.words import measure, plain, sentences
from biasvar.tables.thinning import evenly
from biasvar.tables.verdicts import comparisons
from biasvar.tables.words import scores_probabilities

RANKINGS = 4  # the most in one figure
MODELS = 24
BEATEN, TIED = "Clearly worse than the best", "Not told apart from the best"


def plots(view: View) -> Iterator[Plot]:
    several = len(view.models) > 1 or not (view.simulated or view.varying)
    few = len(view.scenarios) <= RANKINGS and not families(view)
    if ((several and few) or view.asked("ranking")) and len(view.tuned.dropna(subset="error")):
        yield Plot("ranking", "Tuned models, ranked", ("tuned", "comparison"), partial(paint, view))


def paint(view: View, figure: Figure) -> str:
    tuned = view.tuned.dropna(subset="error")
    groups = list(tuned.groupby(["scenario", "loss"], sort=False, observed=True))
    if len(groups) > RANKINGS:
        groups = evenly([g for g in groups if g[0][1] == view.loss] or groups, RANKINGS)
    counts = [min(len(rows), MODELS) for _, rows in groups]
    paired = max(counts) > 1
    axes = style.rows(figure, *counts, columns=1 + paired)
    scenarios = {scenario["label"]: scenario for scenario in view.scenarios}
    shown, cut = set(), False
    for i, ((scenario, loss), rows) in enumerate(groups):
        rows = rows.sort_values("error", kind="stable").head(MODELS)
        left = axes[i * (1 + paired)]
        cut |= errors(left, view, rows, loss)
        left.set_title(plain(view.place(scenarios[scenario]), 60, 1), loc="left")
        if paired:
            pairs = comparisons(view).query("scenario == @scenario and loss == @loss")
            gaps(axes[2 * i + 1], rows, pairs)
        shown.update(rows["model"])
    if len(entries := style.labelled(figure)) > 1:  # one kind of mark needs no key
        style.legend(figure, entries)
    return sentences(
        f"Each model's error once tuned; bars are {view.interval}.",
        "On the right, its distance from the best, with a 95% interval from paired differences;"
        " a filled dot is clearly worse, and a ring's interval includes 0." * paired,
        "An error that would dwarf the rest is written at the edge." * cut,
        view.scope(
            [scenarios[scenario] for (scenario, _), _ in groups],
            [name for name in view.models if name not in shown],
        ),
    )


def errors(ax: Axes, view: View, rows: pd.DataFrame, loss: str) -> bool:
    error, half = floats(rows["error"]), view.reach * floats(rows["se"])
    marks.dots(ax, error, np.arange(len(rows)), half, color=style.RUST)
    source = "Cross-validated" if rows["basis"].iloc[0] == "cv" else "Test"
    scored = " of the probabilities" * scores_probabilities(view.manifest, loss)
    ax.set_xlabel(f"{source} {measure(loss, lower=True)}{scored}")
    scales.name_rows(ax, list(rows["model"]))
    return marks.rein_in(ax, error, half, edge(rows))


def gaps(ax: Axes, rows: pd.DataFrame, pairs: pd.DataFrame) -> None:
    pairs = pairs[pairs["model"] == rows["model"].iloc[0]].set_index("other").reindex(rows["model"])
    gap, half, y = -floats(pairs["difference"]), floats(pairs["half_width"]), np.arange(len(rows))
    for chosen, label, face in (
        (floats(pairs["beats"]) == 1, BEATEN, style.INK),
        (floats(pairs["beats"]) == 0, TIED, "white"),
    ):
        if chosen.any():
            marks.dots(ax, gap[chosen], y[chosen], half[chosen], label, color=style.INK, mfc=face)
    ax.axvline(0, color=style.GREY, linewidth=0.8, zorder=0)
    ax.set_xlabel("Paired difference from the best")
    scales.name_rows(ax, [""] * len(rows))
    marks.rein_in(ax, np.append(0, gap[1:]), half, edge(rows))


def edge(rows: pd.DataFrame) -> float:
    """The error past which a model is far behind, and its mean no more than a wild replicate."""
    steady = rows["error"][~(rows["se"] > rows["error"] / 4)]
    return 8 * max(rows["error"].min(), *steady, 0)
