"""Choose a study's figures, draw them and write them."""

import json
from importlib import import_module
from io import BytesIO
from pathlib import Path
from typing import Any

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from biasvar.errors import StudyError, nearest
from biasvar.figures import style
from biasvar.figures.canvas import Canvas, Plot
from biasvar.figures.kinds import KINDS, OF_ILLUSTRATIONS
from biasvar.figures.view import View
from biasvar.tables.results import ResultTables

DPI = {"paper": 200, "slide": 270}
# Each format, without the date and version that it would be stamped with.
FORMATS: dict[str, dict[str, Any]] = {
    "png": {"metadata": {"Software": None}, "pil_kwargs": {"compress_level": 3}},
    "svg": {"metadata": {"Date": None, "Creator": None}},
    "pdf": {"metadata": {"CreationDate": None, "Creator": None, "Producer": None}},
}


class ThemedFigure(Figure):
    """Saved in the theme it was drawn in, and shown by a notebook that has not imported pyplot."""

    def savefig(self, *args: Any, **options: Any) -> None:
        with style.theme():
            super().savefig(*args, **options)

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        image = BytesIO()
        self.savefig(image, format="png")
        return image.getvalue(), {"width": round(100 * self.get_figwidth())}


def figure_names(results: ResultTables) -> list[str]:
    return list(plots(results))


def draw(results: ResultTables, name: str) -> Figure:
    """One figure, unknown to pyplot, to show, retouch or save."""
    available = plots(results)
    if name not in available:
        raise StudyError(f"this study has no figure {name!r}; {nearest(name, available)}")
    with style.theme():
        return painted(*available[name])[0]


def write_figures(results: ResultTables, folder: str | Path) -> list[Path]:
    """Write every figure in every format, then `captions.json`. Returns all of these files."""
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    paths, captions = [], []
    with style.theme():
        for name, (view, plot) in plots(results).items():
            figure, caption = painted(view, plot)
            for suffix, options in FORMATS.items():
                paths.append(folder / f"{name}.{suffix}")
                figure.savefig(paths[-1], **options)
            captions.append(
                {"name": name, "title": plot.title, "caption": caption, "tables": plot.tables}
            )
    paths.append(folder / "captions.json")
    paths[-1].write_text(json.dumps(captions, indent=1, ensure_ascii=False), encoding="utf-8")
    return paths


def plots(results: ResultTables) -> dict[str, tuple[View, Plot]]:
    """The study's figures by name. A second of one kind is numbered: `fits`, `fits_2`."""
    unasked, asked, found = View(results), View(results, asked=True), {}
    for kind, reference in KINDS.items():
        view = asked if kind in asked.listed else unasked
        module, function = reference.split(":")
        if len(results.summary) or kind in OF_ILLUSTRATIONS:
            made = getattr(import_module(f"biasvar.figures.kinds.{module}"), function)(view)
            for number, plot in enumerate(made, start=1):
                found[kind if number == 1 else f"{kind}_{number}"] = view, plot
    return found


def painted(view: View, plot: Plot) -> tuple[Figure, str]:
    """The figure and its caption. The layout is solved once, not again for each format."""
    size = view.manifest["study"].get("figure_size", "paper")
    figure = ThemedFigure(dpi=DPI[size], layout="constrained")
    FigureCanvasAgg(figure)
    canvas = Canvas(figure)
    caption = plot.paint(view, canvas)
    canvas.add_legend()
    if size == "slide":
        canvas.fill_slide()
    if engine := figure.get_layout_engine():
        engine.execute(figure)
    figure.set_layout_engine(None)
    return figure, caption
