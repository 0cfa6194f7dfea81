"""Own data with a numeric target: what each tuned model predicts, against what was observed."""

import numpy as np
import pandas as pd

from biasvar.figures import scales, style
from biasvar.figures.canvas import Canvas, Plot, Plots
from biasvar.figures.view import View
from biasvar.figures.words import plain, sentences
from biasvar.tables.thinning import evenly

MODELS = 6
POINTS = 2000


def plots(view: View) -> Plots:
    if view.gives("fresh rows") or view.scenarios[0]["classes"]:
        return
    rows = view.predictions.dropna(subset=["prediction", "observed"])
    rows = rows[rows["set"] == ("test" if (rows["set"] == "test").any() else "train")]
    if len(rows):
        title = "Observed against predicted"
        yield Plot(title, ("predictions",), paint, rows)


def paint(view: View, canvas: Canvas, rows: pd.DataFrame) -> str:
    models, target = list(rows["model"].unique()), plain(view.scenarios[0]["target"], 18, 1)
    axes = canvas.panels(len(models[:MODELS]))
    for ax, model in zip(axes, models, strict=False):
        own = rows[rows["model"] == model]
        shown = own.iloc[evenly(range(len(own)), POINTS)]
        x, y = (shown[column].to_numpy(dtype=float) for column in ("prediction", "observed"))
        dots: style.Look = {"ms": 2.5, "mew": 0, "alpha": 0.5, "rasterized": len(x) > 500}
        ax.plot(x, y, "o", color=view.look(model)["color"], **dots)
        ends = [np.min(y), np.max(y)]
        ax.plot(ends, ends, **style.QUANTITIES["noise"])
        ax.set_xlabel(f"Predicted {target}")
        scales.title(ax, model)
    scales.label_rows(axes, f"Observed {target}")
    return sentences(
        "Each tuned model's predictions for the test file."
        if rows["set"].iloc[0] == "test"
        else "Each tuned model's predictions for the rows it was fitted on, which flatter it.",
        "On the dashed line they are exact.",
        f"{POINTS:,} of the {len(own):,} rows are drawn." if len(own) > POINTS else "",
        view.scope(view.scenarios, models[MODELS:]),
    )
