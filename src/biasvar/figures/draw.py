"""Choose a study's figures, draw them and write them."""

import json
from collections.abc import Callable, Iterable, Iterator
from importlib import import_module
from io import BytesIO
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib
import matplotlib.style
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from biasvar.errors import Fault, at, brief
from biasvar.figures import layout, theme
from biasvar.figures.canvas import Canvas, Plot, Plots
from biasvar.figures.checks import cannot_draw, check_entry
from biasvar.figures.dress import dress
from biasvar.figures.kinds import KINDS
from biasvar.figures.options import (
    DRESS,
    Entry,
    one_of,
    read_entries,
    read_formats,
    read_options,
)
from biasvar.figures.settle import settle
from biasvar.figures.view import View
from biasvar.figures.vocabulary import Facts
from biasvar.figures.words import sentences
from biasvar.tables.manifest import ModelEntry
from biasvar.tables.results import ResultTables

# Each format, without the date and version that it would be stamped with.
SAVING: dict[str, dict[str, Any]] = {
    "png": {"metadata": {"Software": None}, "pil_kwargs": {"compress_level": 1}},
    "svg": {"metadata": {"Date": None, "Creator": None}},
    "pdf": {"metadata": {"CreationDate": None, "Creator": None, "Producer": None}},
}


class ThemedFigure(Figure):
    """Saved in the theme it was drawn in, and shown by a notebook that has not imported pyplot."""

    settings: theme.Settings

    def savefig(self, *args: Any, **options: Any) -> None:
        with matplotlib.rc_context(self.settings):
            super().savefig(*args, **options)

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        image = BytesIO()
        self.savefig(image, format="png")
        return image.getvalue(), {"width": round(100 * self.get_figwidth())}


class Planned(NamedTuple):
    """One figure of a study, and how it came about."""

    view: View
    plot: Plot
    entry: Entry
    number: int  # among the figures of that entry, from 0


def prepare() -> None:
    """Load what any study's figures need, for a process that will fork to draw them."""
    for kind in KINDS:
        plots_of(kind)
    with matplotlib.rc_context(theme.slim_font({}, "")):
        figure = Figure(figsize=(1, 1))
        figure.subplots().plot([0, 1], "o-")
        figure.text(0, 0, "$x^2$")
        for suffix in SAVING:
            with matplotlib.rc_context(theme.OURS):
                figure.savefig(BytesIO(), format=suffix, **SAVING[suffix])


def figure_names(results: ResultTables) -> list[str]:
    return list(plan(results))


def draw(results: ResultTables, kind: str, /, ax: Axes | None = None, **options: Any) -> Figure:
    """A figure that is unknown to pyplot, or with `ax` the figure that holds it.

    `kind` is a kind, or the name of one of the study's own figures. Such a figure keeps its
    options under those given, unless they choose anew what its kind shows.
    """
    if ax is not None and not isinstance(ax, Axes):
        raise Fault(f"expected one Matplotlib Axes, but got {brief(ax)}", "ax")
    anew = kind in KINDS and not options.keys() <= {*DRESS}
    own = {} if anew else plan(results)
    name = one_of(kind, {**own, **KINDS}, "figure")
    if name not in own:
        planned = asked_for(results, Entry(name, None, options))[0]
    elif not options:
        planned = own[name]
    else:
        view, _, entry, number = own[name]
        entry = entry._replace(written=entry.written | options)
        if options.keys() <= {*DRESS}:
            planned = list(of_entry(results, entry, view.asked))[number]
        else:
            planned = asked_for(results, entry)[0]
    settings = theme.settings(results.manifest["study"].get("figure_style"), ax is not None)
    return painted(planned, settings, ax)[0].figure


def write_figures(
    results: ResultTables, folder: str | Path, spread: Callable[..., Iterable[Any]] = map
) -> list[Path]:
    """Write every figure in every format, then `captions.json`. Returns all of these files.

    They depend on the results alone, not on the `rcParams` of whoever draws them. `spread` maps a
    function over the figures' names, and may fork to do it.
    """
    folder, study = Path(folder), results.manifest["study"]
    folder.mkdir(parents=True, exist_ok=True)
    formats, figures = read_formats(study.get("figure_formats")), plan(results)

    def write(name: str) -> dict[str, Any]:
        view, plot, *_ = figures[name]
        with at("figures", name):
            canvas, caption = painted(figures[name], settings)
        with matplotlib.rc_context(settings):
            settle(canvas)
        for suffix in formats:
            canvas.figure.savefig(folder / f"{name}.{suffix}", **SAVING[suffix])
        if "svg" in formats:
            theme.name_whole_font(folder / f"{name}.svg")
        title = view.options.title or plot.title
        return {"name": name, "title": title, "caption": caption, "tables": plot.tables}

    with matplotlib.style.context("default"):
        settings = theme.settings(study.get("figure_style"))
        settings |= theme.slim_font(settings, json.dumps(results.manifest, ensure_ascii=False))
        captions = list(spread(write, list(figures)))
    listing = folder / "captions.json"
    listing.write_text(json.dumps(captions, indent=1, ensure_ascii=False), encoding="utf-8")
    return [*(folder / f"{name}.{suffix}" for name in figures for suffix in formats), listing]


def plan(results: ResultTables) -> dict[str, Planned]:
    """The study's figures by name. A second of one name is numbered: `fits`, `fits_2`.

    Entries that have a name come first. One without takes the place of its kind's default.
    """
    study = results.manifest["study"]
    entries = read_entries(study.get("figures"))
    made = []
    for i, entry in enumerate(entries):
        with at("figures", i):
            if entry.name or entry.written:
                made += asked_for(results, entry)
            elif entry not in entries[:i]:  # a bare kind is drawn wherever the tables allow it
                made += of_entry(results, entry, asked=True)
    if study.get("default_figures") is not False:
        view, replaced = View(results), {entry.name or entry.kind for entry in entries}
        for kind in (kind for kind in KINDS if kind not in replaced):
            made += of_view(view, Entry(kind, None, {}))
    made.sort(key=lambda each: -1 if each.entry.name else list(KINDS).index(each.entry.kind))

    found: dict[str, Planned] = {}
    for planned in made:
        stem = planned.entry.name or planned.entry.kind
        taken = {name.lower() for name in found}
        if planned.number or not planned.entry.name:
            taken |= {entry.name.lower() for entry in entries if entry.name}
        names = (stem if number == 1 else f"{stem}_{number}" for number in count(1))
        found[next(name for name in names if name.lower() not in taken)] = planned
    return found


def asked_for(results: ResultTables, entry: Entry) -> list[Planned]:
    facts = facts_of(results)
    options = read_options(entry.kind, entry.written, facts)
    check_entry(entry.kind, options, facts)
    if made := list(of_view(View(results, options, asked=True), entry)):
        return made
    raise cannot_draw(entry.kind, options, KINDS[entry.kind].needs)


def of_entry(results: ResultTables, entry: Entry, asked: bool) -> Iterator[Planned]:
    options = read_options(entry.kind, entry.written, facts_of(results)) if entry.written else None
    return of_view(View(results, options, asked), entry)


def of_view(view: View, entry: Entry) -> Iterator[Planned]:
    if len(view.summary) or not KINDS[entry.kind].takes:
        for number, plot in enumerate(plots_of(entry.kind)(view)):
            yield Planned(view, plot, entry, number)


def plots_of(kind: str) -> Callable[[View], Plots]:
    module, function = KINDS[kind].function.split(":")
    return getattr(import_module(f"biasvar.figures.kinds.{module}"), function)


def facts_of(results: ResultTables) -> Facts:
    """As `study/checks.py` gathers them from a study that has not run."""
    manifest, summary = results.manifest, results.summary
    scenarios, models = manifest["scenarios"], manifest["models"]
    axes = scenarios[0]["axes"] if scenarios else ()
    ran = summary[["scenario", "model"]].drop_duplicates().groupby("scenario")["model"].agg(list)
    return {
        "illustration": manifest["illustration"],
        "replicates": manifest["replicates"],
        "models": [model["name"] for model in models],
        "methods": {model["name"]: model["method"] for model in models},
        "parametric": {model["name"]: model["parametric"] for model in models},
        "grids": {model["name"]: grid_of(model, summary) for model in models if model["parameter"]},
        "cases": [{**scenario, "models": ran.get(scenario["label"], [])} for scenario in scenarios],
        "axes": {axis: [scenario["axes"][axis] for scenario in scenarios] for axis in axes},
        "metrics": summary["metric"].unique().tolist(),
        "metric_labels": {name: metric["label"] for name, metric in manifest["metrics"].items()},
        "selectors": {name: each["label"] for name, each in manifest["selector_details"].items()},
        "losses": {
            name: (e["words"], e["measure"]) for name, e in manifest["loss_details"].items()
        },
    }


def grid_of(model: ModelEntry, summary: pd.DataFrame) -> dict[Any, list[Any]]:
    """The values of each parameter that a model varies."""
    columns = {model["parameter"]: "complexity" if model["ordered"] else "setting"}
    columns |= {name: f"param_{name}" for name in model["others"]}
    own = summary["model"] == model["name"]
    return {name: summary[column][own].unique().tolist() for name, column in columns.items()}


def painted(
    planned: Planned, settings: theme.Settings, ax: Axes | None = None
) -> tuple[Canvas, str]:
    """The figure and its caption. The layout is solved once, not again for each format."""
    view = planned.view
    slides = view.manifest["study"].get("figure_size") == "slide"
    size = view.options.size or ("slide" if slides else None)
    with matplotlib.rc_context(settings):
        if ax is None:
            dpi = matplotlib.rcParams["figure.dpi"]
            if dpi == matplotlib.rcParamsDefault["figure.dpi"]:
                dpi = 270 if size == "slide" else 200
            figure: Any = ThemedFigure(dpi=dpi)
            figure.settings = settings
            FigureCanvasAgg(figure)
        else:
            figure = ax.get_figure(root=True)
        canvas = Canvas(figure, size, ax)
        caption = planned.plot.paint(view, canvas)
        dress(view, canvas)
        layout.lay_out(view, canvas)
    return canvas, sentences(view.options.caption or "", caption)
