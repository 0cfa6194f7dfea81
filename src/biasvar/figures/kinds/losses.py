"""The same models under each loss."""

import numpy as np

from biasvar.figures import scales, style
from biasvar.figures.canvas import Canvas, Plot, Plots
from biasvar.figures.marks import BEST, Pen
from biasvar.figures.paths import Path
from biasvar.figures.view import View
from biasvar.figures.words import plain, sentences
from biasvar.tables.words import capital


def plots(view: View) -> Plots:
    varied = view.varied(view.varying[0]) if view.varying else []
    if varied and len(view.manifest["losses"]) > 1:
        first = varied[0]
        alike = [
            path
            for path in varied
            if path.model["parameter"] == first.model["parameter"]
            and np.array_equal(path.complexity, first.complexity)
        ]
        yield Plot("Error under each loss", ("summary",), paint, alike[:6])


def paint(view: View, canvas: Canvas, paths: list[Path]) -> str:
    pen, losses = Pen(view), view.manifest["losses"]
    for ax, loss in zip(canvas.panels(len(losses)), losses, strict=True):
        x, metric = scales.complexity_axis(ax, paths[0]), view.target(loss)
        curves = [path.curve(metric) for path in paths]
        for path, curve in zip(paths, curves, strict=True):
            name, best = path.model["name"], path.least(metric)
            pen.line(ax, x, curve, plain(name), **view.look(name))
            ax.plot(x[best], curve.value[best], label=style.STAR, **BEST)
        pen.frame(ax, curves, curves)
        words = view.manifest["loss_details"][loss]["words"]
        ax.set(title=f"{capital(words)} loss", ylabel=view.label(metric))
    return sentences(
        "The same fits, scored under each loss. Flexibility grows to the right, and stars mark"
        " each model's least error.",
        str(pen),
        view.omissions(paths),
    )
