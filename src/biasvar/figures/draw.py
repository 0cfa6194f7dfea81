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
from biasvar.figures.kinds import KINDS, ON_REQUEST, Plot
from biasvar.figures.view import View
from biasvar.tables.results import Results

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


def figure_names(results: Results) -> list[str]:
    return list(plots(results))


def draw(results: Results, name: str) -> Figure:
    """One figure, unknown to pyplot, to show, retouch or save."""
    available = plots(results)
    if name not in available:
        raise StudyError(f"this study has no figure {name!r}; {nearest(name, available)}")
    with style.theme():
        return painted(results, available[name])[0]


def write_figures(results: Results, folder: str | Path) -> list[Path]:
    """Write every figure in every format, then `captions.json`. Returns all of these files."""
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    paths, captions = [], []
    with style.theme():
        for name, plot in plots(results).items():
            figure, caption = painted(results, plot)
            for suffix, options in FORMATS.items():
                paths.append(folder / f"{name}.{suffix}")
                figure.savefig(paths[-1], **options)
            captions.append(
                {"name": name, "title": plot.title, "caption": caption, "tables": plot.tables}
            )
    paths.append(folder / "captions.json")
    paths[-1].write_text(json.dumps(captions, indent=1, ensure_ascii=False), encoding="utf-8")
    return paths


def plots(results: Results) -> dict[str, Plot]:
    manifest, view = results.manifest, View(results)
    kinds = [kind for kind in KINDS if kind not in ON_REQUEST or kind in manifest["figures"]]
    modules = [
        *(kinds if len(results.summary) else []),
        *(["illustrations"] if manifest["illustration"] else []),
    ]
    return {
        plot.name: plot
        for module in modules
        for plot in import_module(f"biasvar.figures.{module}").plots(view)
    }


def painted(results: Results, plot: Plot) -> tuple[Figure, str]:
    """The figure and its caption. The layout is solved once, not again for each format."""
    size = results.manifest["study"].get("figure_size", "paper")
    figure = ThemedFigure(dpi=style.DPI[size], layout="constrained")
    FigureCanvasAgg(figure)
    caption = plot.paint(figure)
    if size == "slide":
        style.fill_slide(figure)
    if engine := figure.get_layout_engine():
        engine.execute(figure)
    figure.set_layout_engine(None)
    return figure, caption
