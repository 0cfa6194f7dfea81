"""Reading a figure as a person would: its captions, its text, and whether that can be read."""

from itertools import combinations

import matplotlib

from biasvar.figures import theme
from biasvar.figures.draw import asked_for, painted, plan
from biasvar.figures.options import Entry


def captioned(results, name, **options):
    """A figure and its caption."""
    own = {} if options else plan(results)
    planned = own.get(name) or asked_for(results, Entry(name, None, options))[0]
    canvas, caption = painted(planned, theme.settings(None))
    return canvas.figure, caption


def lines(ax):
    return {line.get_label(): line for line in ax.lines}


def key(figure):
    return [text.get_text() for legend in figure.legends for text in legend.get_texts()]


def texts(figure):
    """All the text that is drawn, but for that of three-dimensional axes."""
    found = [*figure.texts, *(text for legend in figure.legends for text in legend.get_texts())]
    for ax in [*figure.axes, *(child for a in figure.axes for child in a.child_axes)]:
        found += [ax.title, *ax.texts]
        for axis in (ax.xaxis, ax.yaxis) if ax.axison and ax.name != "3d" else ():
            low, high = sorted(axis.get_view_interval())
            ticks = zip(axis.get_majorticklocs(), axis.get_major_ticks(), strict=False)
            shown = [tick for place, tick in ticks if low <= place <= high]
            found += [axis.label, *(t.label1 for t in shown), *(t.label2 for t in shown)]
    return [text for text in found if text.get_visible() and text.get_text()]


def flaws(figure):
    """Text that is cut off by the edge, or that runs into other text."""
    with matplotlib.rc_context(figure.settings):
        figure.draw_without_rendering()
        boxes = [(text, text.get_window_extent().padded(-1)) for text in texts(figure)]
    page = figure.bbox
    cut = [t.get_text() for t, box in boxes if page.count_contains(box.corners()) < 4]
    level = [(text, box) for text, box in boxes if text.get_rotation() % 90 == 0]
    pairs = combinations(level, 2)
    return cut + [(a.get_text(), b.get_text()) for (a, x), (b, y) in pairs if x.overlaps(y)]
