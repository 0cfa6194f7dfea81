"""Each cross-validation estimate against the test error that it estimates."""

import numpy as np

from biasvar.arrays import Floats
from biasvar.figures import scales, style
from biasvar.figures.canvas import Canvas, Plot, Plots
from biasvar.figures.marks import BEST, CROSS_VALIDATED, Pen
from biasvar.figures.paths import Path
from biasvar.figures.view import View
from biasvar.figures.words import sentences
from biasvar.tables.words import capital

COLOURS = (style.SKY, style.GREEN, style.BROWN, "#595959", style.BLUE)


def plots(view: View) -> Plots:
    paths = view.grid(3)[0][:6]
    if paths and len(view.manifest["selectors"]) > (0 if view.asked else 1):
        title = "Cross-validation estimates of test error"
        yield Plot(title, ("summary",), paint, paths)


def selector_look(view: View, selector: str) -> style.Look:
    """The selector that tunes looks as it does in other figures."""
    others = [s for s in view.manifest["selectors"] if s != view.manifest["tune"]["selector"]]
    if selector not in others:
        return CROSS_VALIDATED | {"marker": "o"}
    i = others.index(selector)
    return style.series(i + 2) | {"color": COLOURS[i % len(COLOURS)]}


def paint(view: View, canvas: Canvas, paths: list[Path]) -> str:
    pen, test = Pen(view), view.metric("test")
    axes = canvas.panels(len(paths), 3, 2.6)
    for ax, path in zip(axes, paths, strict=True):
        x, curves = scales.complexity_axis(ax, path), []
        for selector in view.manifest["selectors"][:8]:
            curves.append(path.curve(view.metric(selector)))
            look = selector_look(view, selector) | {"linewidth": 1.1, "markersize": 3}
            tunes = selector == view.manifest["tune"]["selector"]
            pen.line(ax, x, curves[-1], view.selector_label(selector), band=tunes, **look)
        truth = path.curve(test)
        beneath: style.Look = style.QUANTITIES["test"] | {"zorder": 1.5, "linewidth": 3.2}
        pen.line(ax, x, truth, view.label(test), **beneath)
        best = path.curve(path.target).value[path.best]
        ax.plot(x[path.best], best, label=style.STAR, **BEST)
        pen.frame(ax, [truth, *curves], [path.curve(path.target)], ceiling=near_the_dip)
        scales.title(ax, *view.heading(path, paths))
    scales.label_rows(axes, capital(view.measure()))
    return sentences(
        "Each error estimator's mean estimate of test error, as flexibility grows to the right. One"
        " that fits on fewer rows estimates the error of a smaller training set.",
        str(pen),
        "Of the estimates, only the one used for tuning has its band drawn.",
        view.omissions(paths),
    )


def near_the_dip(errors: Floats) -> float:
    """The estimates differ by little, and it is around the least error that this matters."""
    return min(scales.ceiling(errors), max(1.6 * np.nanmin(errors), np.nanquantile(errors, 0.4)))
