"""Work out once what Matplotlib would work out again for each format that a figure is saved in.

Every draw of an axis locates, formats and measures its ticks, only to place its label. That is a
third of the time of saving. A settled figure can no longer be retouched.
"""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase

from biasvar.figures.canvas import Canvas
from biasvar.figures.layout import shown_ticks


class Parts(Artist):
    """Artists that are drawn as they stand."""

    def __init__(self, parts: list[Artist], zorder: float) -> None:
        super().__init__()
        self.parts, self.zorder = parts, zorder

    def draw(self, renderer: RendererBase) -> None:
        for part in self.parts:
            part.draw(renderer)


def settle(canvas: Canvas) -> None:
    for ax in canvas.axes:
        if ax.axison and ax.name != "3d":
            settle_axes(ax)


def settle_axes(ax: Axes) -> None:
    """Put the visible parts of each axis in its place, with its label at a fixed spot."""
    for axis in (ax.xaxis, ax.yaxis):
        if axis.get_major_formatter().get_offset() or len(axis.get_minorticklocs()):
            continue
        if axis.get_label_text():
            axis.get_tightbbox()  # this brings the ticks and the label up to date
        else:
            axis.get_majorticklabels()  # and this only the ticks
        shown = shown_ticks(axis)[0]
        ticks = [tick for tick in axis.get_major_ticks() if tick.get_loc() in shown]
        parts = [part for tick in ticks for part in (tick.gridline, tick.label1, tick.label2)]
        for marks in ([tick.tick1line for tick in ticks], [tick.tick2line for tick in ticks]):
            if marks:  # one line holds them all
                marks[0].set_data(*np.concatenate([mark.get_xydata() for mark in marks]).T)
                parts.append(marks[0])
        label = axis.label
        pixels = label.get_transform().transform(label.get_unitless_position())
        axis.set_label_coords(*ax.transAxes.inverted().transform(pixels))
        ax.add_artist(Parts([part for part in (*parts, label) if part.get_visible()], axis.zorder))
        axis.set_visible(False)
