"""Errors against complexity: training, cross-validated and test; or the test error's parts."""

from biasvar.figures import samples, scales
from biasvar.figures.canvas import Canvas, Plot, Plots
from biasvar.figures.families import families
from biasvar.figures.marks import Pen
from biasvar.figures.parts import PROBABILITIES, Parts, decompositions
from biasvar.figures.paths import Path
from biasvar.figures.view import View
from biasvar.figures.words import sentences
from biasvar.tables.words import capital


def error_plots(view: View) -> Plots:
    paths, columns = view.grid(3 if families(view) else 6)
    beside_fits = {path for group in samples.curve_groups(view) for path in group}
    if paths and (view.asked or not beside_fits.issuperset(paths)):
        yield Plot("Error against complexity", ("summary",), paint, paths, columns)


def decomposition_plots(view: View) -> Plots:
    paths, columns = view.grid(3 if families(view) else 6)
    for parts in decompositions(view) if paths else []:
        of = " of the probabilities" if parts is PROBABILITIES else ""
        yield Plot(f"Bias and variance{of}", ("summary",), paint, paths, columns, parts)


def paint(
    view: View, canvas: Canvas, paths: list[Path], columns: int, parts: Parts | None = None
) -> str:
    pen, axes = Pen(view), canvas.panels(len(paths), columns)
    metrics, total = (parts.metrics, parts.total) if parts else (view.errors(), view.target())
    for ax, path in zip(axes, paths, strict=True):
        pen.path(ax, path, metrics, total)
        scales.title(ax, *view.heading(path, paths))
    scales.align(axes, [path.scenario["label"] for path in paths])
    scales.label_rows(axes, parts.measure if parts else capital(view.measure()))
    return sentences(
        parts.identity if parts else "",
        "Flexibility grows to the right.",
        f"The star marks the least {view.words(total)}.",
        str(pen),
        view.omissions(paths),
    )
