"""Own data with classes: which are taken for which."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure

from biasvar.figures import scales, style
from biasvar.figures.kinds import Plot
from biasvar.figures.view import View
from biasvar.figures.words import plain, sentences

CLASSES = 20
MODELS = 4


def plots(view: View) -> Iterator[Plot]:
    if len(view.confusion):
        yield Plot("confusion", "Confusion matrices", ("confusion",), partial(paint, view))


def paint(view: View, figure: Figure) -> str:
    table = view.confusion.astype({"observed": str, "predicted": str, "count": int})
    right = table[table["observed"] == table["predicted"]].groupby("model")["count"].sum()
    models = sorted(table["model"].unique(), key=lambda model: -right.get(model, 0))
    every = [str(label) for label in view.scenarios[0]["classes"]]
    commonest = table.groupby("observed")["count"].sum().nlargest(CLASSES).index
    labels = every if len(every) <= CLASSES else [label for label in every if label in commonest]
    most = MODELS if len(labels) <= 12 else 1
    axes = style.panels(figure, len(models[:most]), 2, max(2.2, 0.28 * len(labels)))
    if most == 1:
        figure.set_figwidth(style.WIDTH)
    for ax, model in zip(axes, models, strict=False):
        rows = table[table["model"] == model]
        counts = rows.pivot_table("count", "observed", "predicted", aggfunc="sum")
        matrix(ax, counts.reindex(index=labels, columns=labels).fillna(0))
        total = rows["count"].sum()
        scales.title(ax, model, f"{total - right.get(model, 0):,} wrong of {total:,}")
    scales.label_rows(axes, "Observed")
    where = "the test file" if view.metric("test") in view.metrics else "held-out rows"
    return sentences(
        f"Each tuned model's predictions on {where}. Shading is the share of the observed class.",
        f"Shows the {CLASSES} commonest of {len(every):,} classes." * (len(every) > CLASSES),
        view.scope(view.scenarios, models[most:]),
    )


def matrix(ax: Axes, counts: pd.DataFrame) -> None:
    values = counts.to_numpy(dtype=int)
    share = values / np.maximum(values.sum(axis=1, keepdims=True), 1)
    edges = np.arange(len(values) + 1) - 0.5
    shades = sns.blend_palette(["#f7f9fb", style.BLUE], as_cmap=True)
    norm = PowerNorm(0.5 if len(values) > 3 else 1, 0, 1)  # so that rare mistakes still show
    ax.pcolormesh(edges, edges, share, cmap=shades, norm=norm, edgecolor="white", linewidth=0.5)
    size = min(
        9, 100 / len(values) / max(1, len(str(values.max())) / 2.2) * (1 + (len(values) > 12))
    )
    for i, j in zip(*np.nonzero(values), strict=True):
        colour = "white" if norm(share[i, j]) > 0.7 else style.INK
        look: style.Look = {
            "ha": "center",
            "va": "center_baseline",
            "size": size,
            "in_layout": False,
        }
        ax.text(j, i, str(values[i, j]), color=colour, **look)
    names = [plain(label, 14, 1) for label in counts.index]
    scales.name_rows(ax, names, guides=False)
    scales.name_columns(ax, names, scales.characters(ax) - 12)
    ax.set_xlabel("Predicted")
