"""Own data with classes: which are taken for which."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm

from biasvar.figures import scales, style
from biasvar.figures.canvas import Canvas, Plot, Plots
from biasvar.figures.view import View
from biasvar.figures.vocabulary import SHADING
from biasvar.figures.words import plain, sentences

CLASSES = 20
MODELS = 4


def plots(view: View) -> Plots:
    if len(view.confusion):
        yield Plot("Confusion matrices", ("confusion",), paint)


def paint(view: View, canvas: Canvas) -> str:
    table = view.confusion.astype({"observed": str, "predicted": str, "count": int})
    right = table[table["observed"] == table["predicted"]].groupby("model")["count"].sum()
    models = sorted(table["model"].unique(), key=lambda model: -right.get(model, 0))
    every = [str(label) for label in view.scenarios[0]["classes"]]
    commonest = table.groupby("observed")["count"].sum().nlargest(CLASSES).index
    labels = every if len(every) <= CLASSES else [label for label in every if label in commonest]
    most = MODELS if len(labels) <= 12 else 1
    axes = canvas.panels(len(models[:most]), 2, max(2.2, 0.28 * len(labels)))
    if most == 1:
        canvas.resize(canvas.wanted[1])
    for ax, model in zip(axes, models, strict=False):
        rows = table[table["model"] == model]
        counts = rows.pivot_table("count", "observed", "predicted", aggfunc="sum")
        colour = view.colour(model, SHADING) or style.BLUE
        matrix(ax, counts.reindex(index=labels, columns=labels).fillna(0), colour)
        total = rows["count"].sum()
        scales.title(ax, view.name(model), f"{total - right.get(model, 0):,} wrong of {total:,}")
    scales.label_rows(axes, "Observed")
    where = "the test file" if view.metric("test") in view.metrics else "held-out rows"
    wrong = table[(table["model"] == models[0]) & (table["observed"] != table["predicted"])]
    name = plain(view.name(models[0]), 60, 1)
    lesson = f"No row is mistaken by {name}."
    if wrong["count"].sum():
        observed, predicted, count = wrong.nlargest(1, "count").iloc[0][
            ["observed", "predicted", "count"]
        ]
        lesson = (
            f"The commonest mistake of {name} is to take {plain(observed, 40, 1)} for"
            f" {plain(predicted, 40, 1)}, in {count:,} of its {wrong['count'].sum():,} errors."
        )
    return sentences(
        lesson,
        f"Each tuned model's predictions on {where}. Shading is the share of the observed class.",
        f"Shows the {CLASSES} commonest of {len(every):,} classes." if len(every) > CLASSES else "",
        view.scope(view.scenarios, models[most:]),
    )


def matrix(ax: Axes, counts: pd.DataFrame, colour: Any) -> None:
    values = counts.to_numpy(dtype=int)
    share = values / np.maximum(values.sum(axis=1, keepdims=True), 1)
    edges = np.arange(len(values) + 1) - 0.5
    shades = style.shades("#f7f9fb", colour)
    norm = PowerNorm(0.5 if len(values) > 3 else 1, 0, 1)  # so that rare mistakes still show
    ax.pcolormesh(edges, edges, share, cmap=shades, norm=norm, edgecolor="white", linewidth=0.5)
    points = 200 if len(values) > 12 else 100  # a large matrix has the figure to itself
    size = style.text_scale() ** 0.5 * min(
        9, points / len(values) / max(1, len(str(values.max())) / 2.2)
    )
    for i, j in zip(*np.nonzero(values), strict=True):
        ink = style.ink_on(shades(norm(share[i, j])))
        ax.text(j, i, str(values[i, j]), color=ink, size=size, **style.CELL)
    names = [plain(label, 14, 1) for label in counts.index]
    scales.name_rows(ax, names, guides=False)
    scales.name_columns(ax, names)
    ax.set_xlabel("Predicted")
