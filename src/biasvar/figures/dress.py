"""The options that are the same for every kind: titles, limits, labels and colours."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_hex, to_rgb, to_rgba_array
from matplotlib.container import Container
from matplotlib.lines import Line2D
from matplotlib.text import Text

from biasvar.errors import StudyError, at
from biasvar.figures import scales, style
from biasvar.figures.canvas import Canvas
from biasvar.figures.view import View
from biasvar.figures.vocabulary import AXES, NEIGHBOURS, PARAMETERS, refers_to, reworded
from biasvar.figures.words import MATHEMATICS


def dress(view: View, canvas: Canvas) -> None:
    follow_the_text_colour(canvas)
    for key, colour in view.options.colors.items():
        recolour(view, canvas, key, colour)
    if view.options.labels:
        relabel(view, canvas)
    for axis in "xy":
        dress_axis(view, canvas, axis)
    if (title := view.options.title) is not None:
        if len(canvas.axes) == 1:
            canvas.axes[0].set_title("", loc="left")
            canvas.axes[0].set_title(title)
        elif title:
            canvas.figure.suptitle(title)


def dress_axis(view: View, canvas: Canvas, axis: str) -> None:
    """An option for x or y goes to the first panel, and to all that show the same along it."""
    scale, limits, label = (getattr(view.options, axis + key) for key in ("scale", "lim", "label"))
    axes = canvas.like_first.get(axis, canvas.axes)
    names = {ax: getattr(ax, f"get_{axis}label")() for ax in axes}
    first = next(filter(None, names.values()), "")
    axes = [ax for ax in axes if names[ax] in ("", first)]
    for ax in axes:
        if scale == "log":
            with at(f"{axis}scale"):
                make_logarithmic(ax, axis)
        elif scale:
            ax.set(**{f"{axis}scale": scale})
        if limits:
            if getattr(ax, f"get_{axis}scale")() == "log" and any(
                e <= 0 for e in limits if e is not None
            ):
                ax.set(**{f"{axis}scale": "linear"})
            ax.set(**{f"{axis}lim": limits})
    if label is not None:
        for ax in [ax for ax in axes if names[ax]] or axes[:1]:
            ax.set(**{f"{axis}label": label})


def make_logarithmic(ax: Axes, axis: str) -> None:
    ends = getattr(ax, f"get_{axis}lim")()
    least = 0.8 * getattr(ax.dataLim, f"minpos{axis}")
    if not least < max(ends):
        raise StudyError("a logarithmic axis needs values above 0, and this one has none")
    scales.logarithmic(ax, axis)
    ax.set(**{f"{axis}lim": [max(end, least) for end in ends]})


def one_line(text: str) -> str:
    return " ".join(text.split())


def recolour(view: View, canvas: Canvas, key: str, colour: Any) -> None:
    """Whatever bears this name, or is a part of what does. Shaded panels ask `View.colour`."""
    names = [key]
    if key in view.manifest["metrics"]:
        names = [view.label(key)]
    elif key in view.every_model:
        names = [view.name(key)]
    elif key in view.manifest["selectors"]:
        names = [view.selector_label(key), view.label(view.metric(key) or view.target())]
    labelled = [(artist.get_label() or "", artist) for artist in canvas.drawn()]
    for label, artist in (*labelled, *(canvas.key or {}).items()):
        if any(refers_to(name, label.removeprefix(style.PART)) for name in names):
            paint_over(artist, colour)


def paint_over(artist: Any, colour: Any) -> None:
    if isinstance(artist, Container):
        for child in artist.get_children():
            paint_over(child, colour)
    elif isinstance(artist, Line2D):
        if artist.get_markerfacecolor() == artist.get_color():
            artist.set_markerfacecolor(colour)
        if artist.get_marker() in ("|", "_"):  # the cap of an error bar is all edge
            artist.set_markeredgecolor(colour)
        artist.set_color(colour)
    elif isinstance(artist, LineCollection):
        artist.set_color(colour)
    else:
        artist.set_facecolor(colour)


def follow_the_text_colour(canvas: Canvas) -> None:
    """What is drawn in ink stays visible on a dark background, and a hollow marker hollow."""
    ink, paper = matplotlib.rcParams["text.color"], canvas.axes[0].get_facecolor()
    if sum(to_rgb(ink)) > 1.5:
        lines: list[Any] = [a for a in canvas.drawn() if isinstance(a, Line2D | LineCollection)]
        for line in lines:
            if isinstance(line, Line2D) and line.get_markerfacecolor() == "white":
                line.set_markerfacecolor(paper)
            if style.INK in map(to_hex, to_rgba_array(line.get_color())):
                paint_over(line, ink)


def relabel(view: View, canvas: Canvas) -> None:
    """Models were named as they were drawn. Any other text is found here."""
    labels: dict[str, str] = {}
    for key, text in view.options.labels.items():
        if key in view.manifest["metrics"]:
            usual = [view.words(key)]
        elif key in view.every_model:
            usual = []
        elif key == "k":
            usual = [NEIGHBOURS, key]
        else:
            usual = [AXES.get(key) or PARAMETERS.get(key, key), key]
        labels |= dict.fromkeys(usual, text)
    done = {*map(view.name, view.every_model), *view.options.labels.values()}
    reword = partial(reworded, labels=labels, kept=done - labels.keys())
    canvas.key = {reword(label): artist for label, artist in canvas.entries().items()}
    for label, artist in canvas.key.items():
        artist.set_label(label)
    for ax in canvas.axes:
        for heading in headings(ax):
            heading.set_text(reword(heading.get_text()))
        for axis in filter(scales.is_named, (ax.xaxis, ax.yaxis)):
            axis.set_ticklabels([reword(text.get_text()) for text in axis.get_ticklabels()])


def headings(ax: Axes) -> Iterator[Text]:
    """A panel's titles, the labels of its axes, and what is written in it."""
    yield from (child for child in ax.get_children() if isinstance(child, Text))
    for each in (ax, *ax.child_axes):
        names = ("xaxis", "yaxis", "zaxis")
        yield from (getattr(each, name).label for name in names if hasattr(each, name))
    if legend := ax.get_legend():
        yield from legend.get_texts()


def typeset(view: View, texts: list[Text]) -> None:
    """Mathematics is set only where the options have it. Any other `$` is a dollar sign."""
    options = view.options
    own = [options.title, options.xlabel, options.ylabel, *options.labels.values()]
    marks = {
        mark for text in own for mark in re.findall(rf"{MATHEMATICS.pattern}|\\\$", text or "")
    }
    pattern = "|".join(re.escape(one_line(mark)) for mark in sorted(marks, key=len, reverse=True))
    for text in texts:
        parts = re.split(f"({pattern})", text.get_text()) if marks else []
        if text.get_text() in own and MATHEMATICS.search(text.get_text()):
            text.set_parse_math(True)
        elif len(parts) > 1 and not text.get_parse_math():
            parts[::2] = [part.replace("$", r"\$") for part in parts[::2]]
            text.set(text="".join(parts), parse_math=True)
        elif len(parts) <= 1:
            text.set_parse_math(False)
