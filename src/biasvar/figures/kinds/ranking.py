"""Tuned models, ranked: beside their paired distance from the best, or their flexibility."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from biasvar.figures import marks, scales, style
from biasvar.figures.canvas import Canvas, Plot, Plots
from biasvar.figures.families import families, tuned
from biasvar.figures.paths import Path, curve_of, floats
from biasvar.figures.view import RANKINGS, View
from biasvar.figures.words import plain, roughly, sentences
from biasvar.tables.manifest import ModelEntry
from biasvar.tables.thinning import evenly
from biasvar.tables.verdicts import Contest, comparisons, contests
from biasvar.tables.words import listed, scores_probabilities

MODELS = 24
BEATEN, TIED = "Clearly worse than the best", "Not told apart from the best"
FORMS: dict[bool | None, tuple[str, style.Look]] = {
    True: ("Parametric", {"marker": "o", "color": style.BLUE}),
    False: ("Non-parametric", {"marker": "s", "color": style.ORANGE}),
    None: ("Form not known", {"marker": "^", "color": style.GREY}),
}
# The modules of scikit-learn, by the form of their estimators.
PARAMETRIC = ("linear_model", "discriminant_analysis", "naive_bayes", "neural_network")
NON_PARAMETRIC = ("tree", "ensemble", "neighbors", "svm", "kernel_ridge", "gaussian_process")


def plots(view: View) -> Plots:
    several = len(view.models) > 1 or not (view.gives("fresh rows") or view.varying)
    few = len(view.scenarios) <= RANKINGS and not families(view)
    if ((several and few) or view.asked) and len(view.tuned.dropna(subset="error")):
        yield Plot("Tuned models, ranked", ("tuned", "comparison"), paint)


def ranked(view: View, rows: pd.DataFrame) -> pd.DataFrame:
    """Rows of `tuned` under one loss, from the best down."""
    lower = view.manifest["loss_details"][rows["loss"].iloc[0]]["better"] == "lower"
    return rows.sort_values("error", ascending=lower, kind="stable").head(MODELS)


def paint(view: View, canvas: Canvas) -> str:
    table = view.tuned.dropna(subset="error")
    groups = [ranked(view, rows) for _, rows in table.groupby(["scenario", "loss"], sort=False)]
    if len(groups) > RANKINGS or canvas.given:
        groups = evenly([g for g in groups if g["loss"].iloc[0] == view.loss] or groups, RANKINGS)
    paired = max(map(len, groups)) > 1 and not canvas.given
    columns = 2 if paired else 1
    axes = canvas.rows(*map(len, groups), columns=columns)
    canvas.like_first = {"x": axes[::columns], "y": axes}
    scenarios = {scenario["label"]: scenario for scenario in view.scenarios}
    pen, pairs = marks.Pen(view), comparisons(view)
    for i, rows in enumerate(groups):
        scenario = rows["scenario"].iloc[0]
        errors(pen, axes[i * columns], rows)
        scales.title(axes[i * columns], view.place(scenarios[scenario]))
        if paired:
            gaps(axes[2 * i + 1], rows, against_the_best(pairs, rows))
    if set(canvas.entries()) in ({BEATEN}, {TIED}):  # one kind of mark needs no key
        canvas.key = {}
    shown = {name for rows in groups for name in rows["model"]}
    return sentences(
        changing_winner(view, groups) or lesson(view, groups),
        f"Dots are the tuned models' errors, and bars are {view.interval}.",
        "On the right is each one's distance from the best, with a 95% interval from paired"
        " differences; a filled dot is clearly worse."
        if paired
        else "",
        str(pen),
        view.scope(
            [scenarios[rows["scenario"].iloc[0]] for rows in groups],
            [name for name in view.models if name not in shown],
        ),
    )


def against_the_best(pairs: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    """The comparison of the first of these models with each of them."""
    for column in ("scenario", "loss", "model"):
        pairs = pairs[pairs[column] == rows[column].iloc[0]]
    return pairs.set_index("other").reindex(rows["model"])


def contest_of(view: View, rows: pd.DataFrame) -> Contest | None:
    scenario, loss = rows[["scenario", "loss"]].iloc[0]
    return next((each for each in contests(view, loss) if each.scenario == scenario), None)


def changing_winner(view: View, groups: list[pd.DataFrame]) -> str:
    """A lesson if the panels have different clear winners, and otherwise nothing."""
    scenarios = {scenario["label"]: scenario for scenario in view.scenarios}
    one_loss = len({rows["loss"].iloc[0] for rows in groups}) == 1
    wins: dict[str, list[str]] = {}
    for rows in groups:
        contest = contest_of(view, rows)
        if contest and contest.beaten and not (contest.wild or contest.close or contest.failing):
            place = plain(view.place(scenarios[contest.scenario]), 60, 1)
            measure = "" if one_loss else view.measure(rows["loss"].iloc[0])
            wins.setdefault(contest.leader, []).append(", ".join(filter(None, [place, measure])))
    if len(wins) < 2:
        return ""
    winners = (f"{plain(view.name(name), 60, 1)} ({'; '.join(at)})" for name, at in wins.items())
    cause = "scenario" if one_loss else "loss" if len(scenarios) == 1 else "scenario or the loss"
    return f"The {cause} decides which model is best: {listed(winners)}."


def lesson(view: View, groups: list[pd.DataFrame]) -> str:
    """The findings' verdict on the first panel."""
    rows, where = groups[0], "In the top panel" if len(groups) > 1 else "Once tuned"
    loss, contest = rows["loss"].iloc[0], contest_of(view, rows)
    first = rows[rows["model"] == contest.leader].iloc[0] if contest else rows.iloc[0]

    def names(pairs: list[Any]) -> str:
        return listed(plain(view.name(pair.other), 40, 1) for pair in pairs)

    name, measure = plain(view.name(first["model"]), 60, 1), view.measure(loss)
    if contest and contest.wild:
        wild = "though a few wild fits decide the means"
        return f"{where}, {name} leads {names(contest.wild)}, {wild}."
    score = f"{where}, the {measure} of {name} is about {roughly(first['error'])}"
    if floats(pd.Series([first.get("beats_baseline")]))[0] == 0:
        return f"{score}, which is not clearly better than a guess that ignores the predictors."
    if contest and contest.close:
        return f"{score}, and cannot be told apart from that of {names(contest.close)}."
    if contest and contest.beaten and not contest.failing:
        return f"{score}, clearly the best."
    return f"{score}."


def errors(pen: marks.Pen, ax: Axes, rows: pd.DataFrame) -> None:
    view, loss, y = pen.view, rows["loss"].iloc[0], np.arange(len(rows))
    curve = curve_of(rows, "error", "se")
    half = view.reach * curve.se
    marks.dots(
        ax, curve.value, y, half, style.PART + view.label(view.target(loss)), color=style.RUST
    )
    for place, name in enumerate(rows["model"]):
        if name in view.options.colors:
            own = style.PART + plain(view.name(name))
            marks.dots(ax, curve.value[[place]], y[[place]], half[[place]], own, zorder=3.5)
    if (heavy := curve.heavy & np.isfinite(curve.median)).any():
        ax.plot(curve.median[heavy], y[heavy], "o", color=style.RUST, mfc="white", label=style.RING)
        pen.remark("Where a few wild fits may decide a mean, a ring gives the median.")
    baseline = floats(rows.get("baseline", pd.Series([np.nan])))[0]
    if baseline < 2.5 * np.nanmax(curve.value):  # further off, it would only squeeze the rest
        ax.axvline(baseline, label="Baseline", zorder=1, **style.QUANTITIES["noise"])
    sources = {"cv": "Cross-validated", "nested": "Cross-validated"}
    scored = " of the probabilities" if scores_probabilities(view.manifest, loss) else ""
    ax.set_xlabel(f"{sources.get(rows['basis'].iloc[0], 'Test')} {view.measure(loss)}{scored}")
    scales.name_rows(ax, [view.name(name) for name in rows["model"]])
    if marks.rein_in(ax, curve.value, half, edge(rows)):
        pen.remark("An error that would dwarf the rest is written at the edge.")


def gaps(ax: Axes, rows: pd.DataFrame, pairs: pd.DataFrame) -> None:
    gap, y = np.abs(floats(pairs["difference"])), np.arange(len(rows))
    half, beaten = floats(pairs["half_width"]), floats(pairs["beats"])
    for chosen, label, face in ((beaten == 1, BEATEN, style.INK), (beaten == 0, TIED, "white")):
        if chosen.any():
            marks.dots(ax, gap[chosen], y[chosen], half[chosen], label, color=style.INK, mfc=face)
    ax.axvline(0, color=style.GREY, linewidth=0.8, zorder=0)
    ax.annotate("Best", (0, 0), (4, 0), textcoords="offset points", va="center", in_layout=False)
    ax.set_xlabel("Paired difference from the best")
    scales.name_rows(ax, [""] * len(rows))
    marks.rein_in(ax, np.append(0, gap[1:]), half, edge(rows))


def edge(rows: pd.DataFrame) -> float:
    """The error past which a model is far behind, and its mean no more than a wild replicate."""
    steady = rows["error"][~(rows["se"] > rows["error"] / 4)]
    return 8 * max(rows["error"].min(), *steady, 0)


def is_parametric(model: ModelEntry) -> bool | None:
    """What the method says of itself, or else what its place in scikit-learn says."""
    package, _, rest = model["method"].partition(".")
    module, _, name = rest.partition(".")
    if model["parametric"] is not None or package != "sklearn":
        return model["parametric"]
    if name.startswith("Linear") or module in PARAMETRIC:
        return True
    return False if module in NON_PARAMETRIC else None


def interpretability_plots(view: View) -> Plots:
    rows = view.tuned[view.tuned["loss"] == view.loss].dropna(subset="error")
    if view.asked and len(rows):
        rows = ranked(view, rows[rows["scenario"] == rows["scenario"].iloc[0]])
        yield Plot("Flexibility beside interpretability", ("tuned", "summary"), paint_forms, rows)


def flexibility(view: View, path: Path | None, trace: float) -> float:
    """A tuned model's degrees of freedom: by covariance if that was measured, or else its trace."""
    if path is None or not path.curve("df_covariance").exists:
        return trace
    return float(tuned(view, [path], "df_covariance")[0].value[0])


def paint_forms(view: View, canvas: Canvas, rows: pd.DataFrame) -> str:
    [scenario] = [s for s in view.scenarios if s["label"] == rows["scenario"].iloc[0]]
    paths = {path.model["name"]: path for path in view.paths(scenario)}
    traces = zip(rows["model"], floats(rows["df"]), strict=True)
    rows = rows.assign(df=[flexibility(view, paths.get(name), trace) for name, trace in traces])
    best, rows = rows.iloc[0], rows.sort_values("df", kind="stable")
    flexible, accurate = canvas.rows(len(rows), columns=2)
    canvas.like_first = {"x": [flexible]}
    pen, df, y = marks.Pen(view), floats(rows["df"]), np.arange(len(rows))
    errors(pen, accurate, rows)
    forms = np.array([is_parametric(view.models[name]) for name in rows["model"]])
    for form, (label, look) in FORMS.items():
        if (own := (forms == form) & np.isfinite(df)).any():
            flexible.plot(df[own], y[own], ls="none", ms=6, label=label, **look)
    for place, value in enumerate(df):
        if np.isfinite(value):
            flexible.annotate(
                roughly(value), (value, place), (6, 0), textcoords="offset points", va="center"
            )
    if scales.wide(df, 8):
        scales.logarithmic(flexible, "x")
    flexible.margins(x=0.15)
    scales.name_rows(flexible, [view.name(name) for name in rows["model"]])
    scales.name_rows(accurate, [""] * len(rows))
    flexible.set(title="Flexibility", xlabel="Effective degrees of freedom")
    accurate.set_title("Accuracy" if view.target() in view.maximised else "Error")
    return sentences(
        lesson_of_forms(view, best, rows),
        "Tuned models run from the most rigid down. A parametric model with few degrees of freedom"
        " can be read term by term, and a flexible non-parametric one cannot.",
        "Add `df_covariance` to `metrics` to place every model." if np.isnan(df).any() else "",
        f"Bars on the errors are {view.interval}.",
        str(pen),
        view.scope([scenario], [name for name in view.models if name not in set(rows["model"])]),
    )


def lesson_of_forms(view: View, best: pd.Series, rows: pd.DataFrame) -> str:
    """`rows` run from the most rigid."""
    name, rigid = (plain(view.name(row["model"]), 60, 1) for row in (best, rows.iloc[0]))
    if not np.isfinite(best["df"]):
        return f"The most accurate model is {name}."
    if not best["df"] > 1.2 * rows["df"].iloc[0]:
        return f"Accuracy is not costly here: the best model, {name}, is about the most rigid."
    return (
        f"Accuracy costs simplicity: the best model, {name}, uses about {roughly(best['df'])}"
        f" degrees of freedom, where {rigid} uses {roughly(rows['df'].iloc[0])}."
    )
