"""What accuracy costs in readability: each tuned model's error beside its form and its size."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from biasvar.arrays import Floats
from biasvar.figures import scales, style
from biasvar.figures.kinds import Plot
from biasvar.figures.paths import floats
from biasvar.figures.ranking import MODELS, errors
from biasvar.figures.view import View
from biasvar.figures.words import number, sentences
from biasvar.tables.manifest import ModelEntry

FORMS = {True: "parametric", False: "non-parametric", None: "not known"}
SCIKIT_LEARN = {
    **dict.fromkeys(
        ("linear_model", "discriminant_analysis", "naive_bayes", "neural_network"), True
    ),
    **dict.fromkeys(
        ("tree", "ensemble", "neighbors", "svm", "kernel_ridge", "gaussian_process"), False
    ),
}


def is_parametric(model: ModelEntry) -> bool | None:
    """What the method says of itself, or else what its place in scikit-learn says."""
    package, _, rest = model["method"].partition(".")
    module, _, name = rest.partition(".")
    if model["parametric"] is not None or package != "sklearn":
        return model["parametric"]
    return name.startswith("Linear") or SCIKIT_LEARN.get(module)


def plots(view: View) -> Iterator[Plot]:
    rows = view.tuned.query("loss == @view.loss").dropna(subset="error")
    if len(rows):
        rows = rows[rows["scenario"] == rows["scenario"].iloc[0]]
        title = "Flexibility beside interpretability"
        yield Plot("interpretability", title, ("tuned",), partial(paint, view, rows))


def paint(view: View, rows: pd.DataFrame, figure: Figure) -> str:
    ranked = rows.sort_values("error", kind="stable")
    rows = ranked.head(MODELS)
    error, form, size, df = style.rows(figure, len(rows), columns=4, widths=(3.4, 2, 2, 2))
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
