"""The same models under each loss."""

import numpy as np

from biasvar.figures import scales
from biasvar.figures.canvas import Canvas, Plot, Plots
from biasvar.figures.marks import Pen
from biasvar.figures.paths import Path
from biasvar.figures.view import View
from biasvar.figures.words import plain, sentences
from biasvar.tables.words import capital, listed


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
    losses = [loss for loss in view.manifest["losses"] if view.target(loss) in view.metrics]
    pen = Pen(view, (path.curve(view.target(loss)) for path in paths for loss in losses))
    axes, winners = canvas.panels(len(losses)), {}
    canvas.like_first = {"y": axes[:1]}
    for ax, loss in zip(axes, losses, strict=True):
        x, metric = scales.complexity_axis(ax, paths[0]), view.target(loss)
        scored = [path for path in paths if path.curve(metric).exists]
        for path in scored:
            pen.line(ax, x, path.curve(metric), plain(path.name), **view.look(path.model["name"]))
            pen.star(ax, x, path, metric)
        curves = [path.curve(metric) for path in scored]
        pen.frame(ax, curves, [] if metric in view.maximised else curves)
        words = view.manifest["loss_details"][loss]["words"]
        words = words if metric in view.maximised else f"{words} loss"
        ax.set(title=capital(words), ylabel=pen.axis_label(view.label(metric)))
        if scored:
            best = min(scored, key=lambda path: path.cost(metric).min())
            setting = best.setting(best.best_by(metric), 2)
            winners[words] = plain(best.name if len(paths) > 1 else setting, 60, 1)
    if len(set(winners.values())) > 1:
        wins = listed(f"{winner} under {words}" for words, winner in winners.items())
        lesson = f"The loss decides which fit is best: {wins}."
    else:
        lesson = f"Here the losses agree: {min(winners.values())} is best under each."
    return sentences(
        view.lesson(lesson),
        "The same fits are scored under each loss. Flexibility grows to the right, and stars mark"
        " each model's best.",
        str(pen),
        view.omissions(paths),
    )
