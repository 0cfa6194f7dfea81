"""Tuned models, ranked: beside their paired distance from the best, or their form and size."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from biasvar.arrays import Floats
from biasvar.figures import marks, scales, style
from biasvar.figures.canvas import Canvas, Plot, Plots
from biasvar.figures.families import families
from biasvar.figures.paths import floats
from biasvar.figures.view import RANKINGS, View
from biasvar.figures.words import number, plain, sentences
from biasvar.tables.manifest import ModelEntry
from biasvar.tables.thinning import evenly
from biasvar.tables.verdicts import comparisons
from biasvar.tables.words import scores_probabilities

MODELS = 24
BEATEN, TIED = "Clearly worse than the best", "Not told apart from the best"
FORMS = {True: "parametric", False: "non-parametric", None: "not known"}
# The modules of scikit-learn, by the form of their estimators.
PARAMETRIC = ("linear_model", "discriminant_analysis", "naive_bayes", "neural_network")
NON_PARAMETRIC = ("tree", "ensemble", "neighbors", "svm", "kernel_ridge", "gaussian_process")


def plots(view: View) -> Plots:
    several = len(view.models) > 1 or not (view.gives("fresh rows") or view.varying)
    few = len(view.scenarios) <= RANKINGS and not families(view)
    if ((several and few) or view.asked) and len(view.tuned.dropna(subset="error")):
        yield Plot("Tuned models, ranked", ("tuned", "comparison"), paint)


def paint(view: View, canvas: Canvas) -> str:
    tuned = view.tuned.dropna(subset="error")
    groups = list(tuned.groupby(["scenario", "loss"], sort=False, observed=True))
    if len(groups) > RANKINGS:
        groups = evenly([g for g in groups if g[0][1] == view.loss] or groups, RANKINGS)
    counts = [min(len(rows), MODELS) for _, rows in groups]
    paired = max(counts) > 1
    columns = 2 if paired else 1
    axes = canvas.rows(*counts, columns=columns)
    scenarios = {scenario["label"]: scenario for scenario in view.scenarios}
    shown, cut = set(), False
    for i, ((scenario, loss), rows) in enumerate(groups):
        rows = rows.sort_values("error", kind="stable").head(MODELS)
        left = axes[i * columns]
        cut |= errors(left, view, rows, loss)
        left.set_title(plain(view.place(scenarios[scenario]), 60, 1), loc="left")
        if paired:
            pairs = comparisons(view).query("scenario == @scenario and loss == @loss")
            gaps(axes[2 * i + 1], rows, pairs)
        shown.update(rows["model"])
    if len(canvas.labelled()) == 1:  # one kind of mark needs no key
        canvas.key = {}
    return sentences(
        f"Each model's error once tuned; bars are {view.interval}.",
        "On the right, its distance from the best, with a 95% interval from paired differences;"
        " a filled dot is clearly worse, and a ring's interval includes 0."
        if paired
        else "",
        "An error that would dwarf the rest is written at the edge." if cut else "",
        view.scope(
            [scenarios[scenario] for (scenario, _), _ in groups],
            [name for name in view.models if name not in shown],
        ),
    )


def errors(ax: Axes, view: View, rows: pd.DataFrame, loss: str) -> bool:
    error, half = floats(rows["error"]), view.reach * floats(rows["se"])
    marks.dots(ax, error, np.arange(len(rows)), half, color=style.RUST)
    source = "Cross-validated" if rows["basis"].iloc[0] == "cv" else "Test"
    scored = " of the probabilities" if scores_probabilities(view.manifest, loss) else ""
    ax.set_xlabel(f"{source} {view.measure(loss)}{scored}")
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
    rows = view.tuned.query("loss == @view.loss").dropna(subset="error")
    if len(rows) and view.asked:
        rows = rows[rows["scenario"] == rows["scenario"].iloc[0]]
        title = "Flexibility beside interpretability"
        yield Plot(title, ("tuned",), paint_forms, rows)


def paint_forms(view: View, canvas: Canvas, rows: pd.DataFrame) -> str:
    ranked = rows.sort_values("error", kind="stable")
    rows = ranked.head(MODELS)
    error, form, size, df = canvas.rows(len(rows), columns=4, widths=(3.4, 2, 2, 2))
    errors(error, view, rows, view.loss)
    error.set_title("Accuracy")
    for y, name in enumerate(rows["model"]):
        parametric = is_parametric(view.models[name])
        colour = "#737373" if parametric is None else style.INK
        form.text(0.5, y, FORMS[parametric], ha="center", va="center", color=colour)
    form.set(title="Form", xlim=(0, 1), ylim=error.get_ylim())
    form.set_axis_off()
    bars(size, floats(rows["size"]), "Parameters")
    bars(df, floats(rows["df"]), "Effective df")
    return sentences(
        "Tuned models from the most accurate down. A parametric model with few parameters can be"
        " read term by term; effective degrees of freedom say how flexible the tuned fit is. A"
        " dash marks a number that the model does not define or report.",
        f"Bars on the errors are {view.interval}.",
        view.scope(
            [s for s in view.scenarios if s["label"] == rows["scenario"].iloc[0]],
            list(ranked["model"][MODELS:]),
        ),
    )


def bars(ax: Axes, values: Floats, title: str) -> None:
    widths = np.nan_to_num(values)
    drawn = ax.barh(range(len(values)), widths, height=0.55, color=style.GREY)
    ax.bar_label(drawn, [number(v) if np.isfinite(v) else "–" for v in values], padding=3)
    scales.name_rows(ax, [""] * len(values))
    ax.set(title=title, xlim=(0, 1.4 * widths.max() or 1))
    ax.set_axis_off()
