"""Make a figure's text fit, whatever its font: the legend, the margins, titles and ticks."""

import math
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.layout_engine import TightLayoutEngine
from matplotlib.legend import Legend
from matplotlib.text import Text

from biasvar.figures import scales, style
from biasvar.figures.canvas import WIDTH, Canvas
from biasvar.figures.dress import headings, typeset
from biasvar.figures.view import View
from biasvar.figures.words import plain

PAD = 0.06  # inches, at the edges and between panels
NAMES = 0.4  # the most of a figure's width that the names of rows may take


def lay_out(view: View, canvas: Canvas) -> None:
    if canvas.given:  # the user lays out their own figure
        add_own_legend(view, canvas, canvas.given)
        return
    typeset_all(view, canvas, texts(canvas))
    figure, legend = canvas.figure, add_legend(view, canvas)
    # Names are cut short, but the words that the options give are wanted whole.
    lines = 5 if view.options.labels or view.options.title else 2
    for ax in canvas.axes:
        shorten_names(ax.yaxis, NAMES * figure.bbox.width / math.sqrt(named_columns(canvas)), lines)
    for heading in figure.texts:
        wrap(heading, 0.97 * figure.bbox.width, 6)
        grow(canvas, heading.get_window_extent().height)
    set_margins(canvas, legend)
    heights = [max(0.9 * ax.bbox.height, names_height(ax)) for ax in canvas.axes]
    for _ in range(4):  # a title that wraps leaves its panel lower, and a y label less room
        changed = [fit_text(canvas, ax, lines) for ax in canvas.axes]
        lacking = max(need - ax.bbox.height for need, ax in zip(heights, canvas.axes, strict=True))
        rows = math.ceil(len(canvas.axes) / scales.columns(canvas.axes[0]))
        if lacking > 2 and not grow(canvas, rows * lacking):
            changed += [shorten_names(ax.yaxis, NAMES * figure.bbox.width, 1) for ax in canvas.axes]
        elif lacking > 2:
            changed.append(True)
        if not any(changed):
            break
        set_margins(canvas, legend)


def grow(canvas: Canvas, pixels: float) -> bool:
    """Make the figure higher, unless the user fixed its height."""
    if free := canvas.size in (None, "paper"):
        canvas.figure.set_figheight(canvas.figure.get_figheight() + pixels / canvas.figure.dpi)
    return free


def named_columns(canvas: Canvas) -> int:
    """How many columns of panels name their rows."""
    named = (ax for ax in canvas.axes if scales.is_named(ax.yaxis))
    return len({ax.bbox.x0 for ax in named if any(shown_ticks(ax.yaxis)[1])}) or 1


def names_height(ax: Axes) -> float:
    """The pixels that keep the names of rows apart."""
    if not scales.is_named(ax.yaxis) or not (names := shown_ticks(ax.yaxis)[1]):
        return 0
    points = ax.yaxis.get_major_ticks(1)[0].label1.get_fontproperties().get_size_in_points()
    lines = max(name.count("\n") for name in names) + 1
    return 1.2 * lines * len(names) * points * ax.figure.dpi / 72


def typeset_all(view: View, canvas: Canvas, found: list[Text]) -> None:
    """An axis writes its names afresh at each draw, so it must be told of any that change."""
    named = [axis for ax in canvas.axes for axis in (ax.xaxis, ax.yaxis) if scales.is_named(axis)]
    labels = [axis.get_ticklabels() for axis in named]
    typeset(view, found)
    for axis, own in zip(named, labels, strict=True):
        if any(label.get_parse_math() for label in own):
            axis.set_ticklabels([label.get_text() for label in own])


def texts(canvas: Canvas) -> list[Text]:
    """All that may hold the user's words."""
    found = [] if canvas.given else list(canvas.figure.texts)
    for ax in canvas.axes:
        found += [text for text in headings(ax) if text.get_text()]
        for axis in filter(scales.is_named, (ax.xaxis, ax.yaxis)):
            found += axis.get_ticklabels()
    return found


def add_own_legend(view: View, canvas: Canvas, ax: Axes) -> None:
    """Beside the entries of whatever the Axes held already."""
    handles, labels = ax.get_legend_handles_labels()
    earlier = {label: h for h, label in zip(handles, labels, strict=True) if h in canvas.earlier}
    own = [text for text in texts(canvas) if text not in canvas.earlier or text is ax.title]
    if entries := earlier | canvas.entries():
        legend = ax.legend(entries.values(), entries, fontsize="small")
        for text in legend.get_texts():
            text.set_parse_math(text.get_text() in earlier)
        own += [text for text in legend.get_texts() if text.get_text() not in earlier]
    for text in own:
        text.set_parse_math(False)
    typeset_all(view, canvas, own)


def add_legend(view: View, canvas: Canvas) -> Legend | None:
    """One legend under the panels, where it hides nothing, in as few rows as will hold it."""
    figure, entries = canvas.figure, canvas.entries()
    if not entries:
        return None
    em = style.POINTS * style.text_scale("legend.fontsize") * figure.dpi / 72
    labels = [Text(text=label, size=em * 72 / figure.dpi, figure=figure) for label in entries]
    typeset(view, labels)
    width, height = canvas.wanted
    if sum(map(length, labels)) + 5 * em * len(labels) > 3 * figure.bbox.width:
        width = max(width, WIDTH)  # a narrow figure would be more legend than panel
        canvas.resize(height, width)
    for label in labels:
        wrap(label, figure.bbox.width - 6 * em, 3)
    widths = [length(label) + 4.9 * em for label in labels]  # with the handle and the gaps
    for rows in range(1, len(entries) + 1):
        columns = np.array_split(widths, math.ceil(len(entries) / rows))
        if sum(column.max() for column in columns) <= figure.bbox.width:
            break
    words = [label.get_text() for label in labels]
    legend = figure.legend(entries.values(), words, loc="lower center", ncols=len(columns))
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set_parse_math(label.get_parse_math())
    lines = max(word.count("\n") for word in words) + 1
    canvas.resize(height + 0.2 * rows * lines**0.7, width)
    return legend


def set_margins(canvas: Canvas, legend: Legend | None) -> None:
    figure = canvas.figure
    bottom = legend.get_window_extent().y1 / figure.bbox.height if legend else 0
    for heading in figure.texts:
        heading.set_y(1 - PAD / figure.get_figheight())
    pad = PAD * 72 / (style.POINTS * style.text_scale("font.size"))  # in units of the font's size
    if canvas.axes[0].name == "3d":  # whose labels no layout engine can see
        line = 0.2 * style.text_scale() / figure.get_figheight()
        top = 1 - line * (3.3 if figure.texts else 2)
        right = 1 - 0.42 * style.text_scale() / figure.get_figwidth()
        figure.subplots_adjust(0.01, bottom + line, right, top, wspace=0.2, hspace=0.26)
        return
    for spine in (spine for ax in canvas.axes for spine in ax.spines.values()):
        spine.set_in_layout(False)  # it reaches no further than its labels, and is slow to measure
    # Told to leave room for the legend, the engine would measure everything twice.
    height, share = figure.get_figheight(), 1 - min(bottom, 0.6)
    figure.set_figheight(share * height)
    whole: Any = None  # even the default, the whole figure's rectangle, counts as being told
    TightLayoutEngine(pad=1.4 * pad, h_pad=2 * pad, w_pad=2 * pad, rect=whole).execute(figure)
    figure.set_figheight(height)
    low, high = (
        1 - share * (1 - edge) for edge in (figure.subplotpars.bottom, figure.subplotpars.top)
    )
    figure.subplots_adjust(bottom=low, top=high)


def length(text: Text) -> float:
    """In pixels, along its lines."""
    box = text.get_window_extent()
    return box.height if text.get_rotation() == 90 else box.width


def wrap(text: Text, room: float, lines: int) -> bool:
    """Break each line of it into at most `lines` that fit. Gives whether that changed it."""
    before = text.get_text()
    if not before or length(text) <= room:
        return False
    characters = max(map(len, text.get_text().split("\n")))
    while (needed := length(text)) > room and characters > 4:
        characters = max(4, min(characters - 1, int(1.1 * characters * room / needed)))
        text.set_text("\n".join(plain(line, characters, lines) for line in before.split("\n")))
    return text.get_text() != before


def shorten_names(axis: Axis, room: float, lines: int) -> bool:
    """Fit the names of rows to this many lines. Gives whether any changed."""
    if not scales.is_named(axis):
        return False
    labels = axis.get_ticklabels()
    names = [label.get_text() for label in labels]
    for label in labels:
        if lines == 1:
            label.set_text(label.get_text().replace("\n", " "))
        wrap(label, room, 1 if "\n" in label.get_text() else lines)
    if (fitted := [label.get_text() for label in labels]) != names:
        axis.set_ticklabels(fitted)
    return fitted != names


def fit_text(canvas: Canvas, ax: Axes, lines: int) -> bool:
    """Wrap a panel's title and labels to its size, and thin its ticks. True if a margin changes."""
    page, box = canvas.figure.bbox, ax.bbox
    gap = min((o.bbox.x0 - box.x1 for o in canvas.axes if o.bbox.x0 > box.x1), default=np.inf)
    gap = min([gap, *(box.x0 - o.bbox.x1 for o in canvas.axes if o.bbox.x1 < box.x0)])
    if any(other.get_ylabel() and other.bbox.x0 > canvas.axes[0].bbox.x1 for other in canvas.axes):
        gap = 0  # y labels fill it
    across = box.width + min(0.6 * gap, 2 * box.x0, 2 * (page.width - box.x1))
    up = min(1.15 * box.height, box.height + 2 * (page.height - box.y1))
    changed = wrap(ax.title, across, lines if "\n" in ax.get_title() else lines + 1)
    if ax.name == "3d" or not ax.axison:
        return changed
    changed |= wrap(ax.xaxis.label, across, 6)
    for each in (ax, *ax.child_axes):  # such as a colour bar
        changed |= wrap(each.yaxis.label, up, 6)
    return thin_ticks(ax.xaxis) | thin_ticks(ax.yaxis) | changed


def shown_ticks(axis: Axis) -> tuple[list[float], list[str]]:
    """The places and labels of the ticks within the limits."""
    low, high = sorted(axis.get_view_interval())
    slack = 1e-10 * (high - low)
    places = axis.get_majorticklocs()
    labels = axis.get_major_formatter().format_ticks(list(places))
    shown = [i for i, place in enumerate(places) if low - slack <= place <= high + slack]
    return [places[i] for i in shown], [labels[i] for i in shown]


def thin_ticks(axis: Axis) -> bool:
    """Keep labels apart: slant names, or skip numbers. Gives whether names were slanted."""
    places, labels = shown_ticks(axis)
    across = axis.axis_name == "x"  # type: ignore[attr-defined]
    if len(places) < 2 or (scales.is_named(axis) and not across):
        return False
    first = axis.get_major_ticks(1)[0].label1
    if first.get_rotation():
        return False
    em = first.get_fontproperties().get_size_in_points() * axis.axes.figure.dpi / 72
    ends: Any = axis.get_transform().transform(np.array([*axis.get_view_interval(), *places]))
    pixels = axis.axes.bbox.size[0 if across else 1] * ends[2:] / abs(ends[1] - ends[0])
    widths = [0.62 * max(map(len, label.split("\n"))) + 0.6 if across else 1.4 for label in labels]

    def every(step: int) -> range:
        """Zero keeps its tick."""
        return range(places.index(0) % step if 0 in places else 0, len(places), step)

    def crowded(step: int) -> bool:
        pairs = pairwise(every(step))
        return any(abs(pixels[i] - pixels[j]) < em * (widths[i] + widths[j]) / 2 for i, j in pairs)

    if not crowded(1):
        return False
    if scales.is_named(axis):
        for label in axis.get_ticklabels():
            label.set(rotation=40, ha="right", rotation_mode="anchor")
        return True
    kept = next(every(step) for step in range(2, len(places) + 1) if not crowded(step))
    axis.set_ticks([places[i] for i in kept], [labels[i] for i in kept])
    return False
