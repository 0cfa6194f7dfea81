"""Own data with a numeric target: what each tuned model predicts, against what was observed."""

import numpy as np
import pandas as pd

from biasvar.figures import scales, style
from biasvar.figures.canvas import Canvas, Plot, Plots
from biasvar.figures.view import View
from biasvar.figures.words import plain, roughly, sentences
from biasvar.tables.thinning import evenly

MODELS = 6
POINTS = 2000
# The rows that can be drawn, the most honest first.
SETS = {
    "test": "the test file",
    "held_out": "rows that were held out from its fit",
    "train": "the rows it was fitted on, which flatter it",
}


def plots(view: View) -> Plots:
    if view.gives("fresh rows") or view.scenarios[0]["classes"]:
        return
    rows = view.predictions.dropna(subset=["prediction", "observed"])
    sets = [name for name in SETS if (rows["set"] == name).any()]
    rows = rows[rows["set"].isin(sets[:1])]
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
        ax.plot(
            x,
            y,
            "o",
            color=view.look(model)["color"],
            label=style.PART + plain(view.name(model)),
            **dots,
        )
        ends = [np.min(y), np.max(y)]
        ax.plot(ends, ends, **style.QUANTITIES["noise"])
        ax.set_xlabel(f"Predicted {target}")
        scales.title(ax, view.name(model))
    scales.label_rows(axes, f"Observed {target}")
    drawn = rows[rows["model"].isin(models[:MODELS])]
    misses = (
        (drawn["prediction"] - drawn["observed"]).astype(float).abs().groupby(drawn["model"]).mean()
    )
    return sentences(
        f"The predictions of {plain(view.name(misses.idxmin()), 60, 1)} miss {target} by about"
        f" {roughly(misses.min())} on average{', the least of these' if len(misses) > 1 else ''}.",
        f"Each tuned model predicts {SETS[rows['set'].iloc[0]]}.",
        "On the dashed line they are exact.",
        f"{POINTS:,} of the {len(own):,} rows are drawn." if len(own) > POINTS else "",
        view.scope(view.scenarios, models[MODELS:]),
    )
