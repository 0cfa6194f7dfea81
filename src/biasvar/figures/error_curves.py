"""Training, cross-validated and test error against complexity."""

from collections.abc import Iterator
from functools import partial

from matplotlib.figure import Figure

from biasvar.figures import fits, scales, style
from biasvar.figures.families import families
from biasvar.figures.kinds import Plot
from biasvar.figures.marks import Pen
from biasvar.figures.paths import Path
from biasvar.figures.view import View
from biasvar.figures.words import measure, metric_label, sentences


def plots(view: View) -> Iterator[Plot]:
    paths, columns = view.grid(3 if families(view) else 6)
    beside_fits = {path for group in fits.groups(view) for path in group}
    if paths and (view.asked("error_curves") or not beside_fits.issuperset(paths)):
        title = "Error against complexity"
        yield Plot("error_curves", title, ("summary",), partial(paint, view, paths, columns))


def paint(view: View, paths: list[Path], columns: int, figure: Figure) -> str:
    pen = Pen(view)
    axes = style.panels(figure, len(paths), columns)
    for ax, path in zip(axes, paths, strict=True):
        pen.path(ax, path, view.errors())
        scales.title(ax, *view.heading(path, paths))
    scales.align(axes, [path.scenario["label"] for path in paths])
    scales.label_rows(axes, measure(view.loss))
    style.legend(figure)
    return sentences(
        "Error as flexibility grows to the right.",
        f"The star marks the least {metric_label(view.target(), lower=True)}.",
        str(pen),
        view.omissions(paths),
    )
