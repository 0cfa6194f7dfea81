"""A diagram of how each scheme holds rows out."""

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch

from biasvar.figures import scales, style
from biasvar.figures.canvas import Canvas, Plot, Plots
from biasvar.figures.view import View
from biasvar.figures.words import selector_label, sentences

ROWS = 20


def plots(view: View) -> Plots:
    schemes = [name for name in view.manifest["selectors"] if name != "gcv"][:6]
    if len(schemes) > (0 if view.asked else 2):
        yield Plot("How the rows are split", (), paint, schemes)


def held_out(view: View, scheme: str) -> np.ndarray:
    """Whether each split holds out each of a few rows: (splits, ROWS)."""
    rows = np.arange(ROWS)
    if scheme == "monte_carlo":
        settings = view.manifest["study"]["cv"]["monte_carlo"]
        held = rows < np.clip(round(settings["holdout"] * ROWS), 1, ROWS - 1)
        splits = np.tile(held, (min(settings["splits"], ROWS), 1))
        return np.random.default_rng(0).permuted(splits, axis=1)
    folds = ROWS if scheme == "loo" else min(int(scheme.removeprefix("kfold")), ROWS)
    return rows * folds // ROWS == np.arange(folds)[:, None]


def paint(view: View, canvas: Canvas, schemes: list[str]) -> str:
    axes = canvas.panels(len(schemes), 4, 1.5)
    colours = ListedColormap([style.FAINT, style.VIOLET])
    for ax, scheme in zip(axes, schemes, strict=True):
        held = held_out(view, scheme)
        edges = np.arange(ROWS + 1) + 0.5, np.arange(len(held) + 1) + 0.5
        ax.pcolormesh(*edges, held, cmap=colours, edgecolor="white", linewidth=0.4)
        ax.set(xticks=[1, ROWS // 2, ROWS], yticks=[1, len(held)], xlabel="Row")
        ax.invert_yaxis()
        ax.tick_params(length=0)
        ax.spines[:].set_visible(False)
        scales.title(ax, selector_label(scheme))
    scales.label_rows(axes, "Split")
    canvas.key = {"Fitted on": Patch(color=style.FAINT), "Held out": Patch(color=style.VIOLET)}
    return sentences(
        f"A diagram for {ROWS} shuffled rows. Each split fits on the grey rows and is scored on"
        " the dark ones.",
        "GCV holds nothing out: it inflates training error by the degrees of freedom."
        if "gcv" in view.manifest["selectors"]
        else "",
    )
