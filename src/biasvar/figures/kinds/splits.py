"""A diagram of how each error estimator holds rows out."""

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch

from biasvar.figures import scales, style
from biasvar.figures.canvas import Canvas, Plot, Plots
from biasvar.figures.view import View
from biasvar.figures.words import sentences
from biasvar.tables.words import listed

# What a split does with a row, by the diagram's number for it.
USES = {
    -1: ("Held out", style.VIOLET),
    0: ("Not used", "white"),
    1: ("Fitted on", style.FAINT),
    2: ("Fitted on more than once", style.GREY),
}


def plots(view: View) -> Plots:
    selectors: dict[str, str] = {}  # of those that share their splits, the first
    for name, details in view.manifest["selector_details"].items():
        if details["diagram"]:
            selectors.setdefault(str(details["diagram"]), name)
    if len(selectors) > (0 if view.asked else 2):
        yield Plot("How the rows are split", (), paint, list(selectors.values())[:6])


def paint(view: View, canvas: Canvas, selectors: list[str]) -> str:
    axes, details = canvas.panels(len(selectors), 4, 1.5), view.manifest["selector_details"]
    colours = ListedColormap([view.colour(label) or colour for label, colour in USES.values()])
    canvas.key = {}
    for ax, selector in zip(axes, selectors, strict=True):
        uses = np.minimum(details[selector]["diagram"], 2)
        splits, rows = uses.shape
        edges = np.arange(rows + 1) + 0.5, np.arange(splits + 1) + 0.5
        ax.pcolormesh(*edges, uses, cmap=colours, vmin=-1, vmax=2, edgecolor="white", lw=0.4)
        ax.set(xticks=[1, rows // 2, rows], yticks=sorted({1, splits}), xlabel="Row")
        ax.invert_yaxis()
        ax.tick_params(length=0)
        ax.spines[:].set_visible(False)
        scales.title(ax, view.selector_label(selector))
        for label, colour in (USES[use] for use in np.unique(uses)):
            canvas.key[label] = Patch(facecolor=colour, edgecolor=style.FAINT)
    scales.label_rows(axes, "Split")
    others = [entry["label"] for entry in details.values() if not entry["diagram"]]
    return sentences(
        "Each split fits on some rows, and is scored on others that the fit has not seen.",
        f"The diagram is for {rows} rows.",
        f"No rows are held out by {listed(others)}." if others else "",
    )
