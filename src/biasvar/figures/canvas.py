"""What a kind of figure draws on: panels of the right size, over one legend."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Concatenate, ParamSpec

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from biasvar.figures import scales, style
from biasvar.figures.view import View

P = ParamSpec("P")
WIDTH = 7.0  # inches: the text width of a two-column paper
SLIDE = 4.0  # inches high, at 16:9; filling a slide then makes the text about 15 points
LEGEND_ROW = 0.2  # inches
UNNAMED = re.compile(r"|_nolegend_|_child\d+|_container\d+")  # as matplotlib labels them


class Canvas:
    def __init__(self, figure: Figure) -> None:
        self.figure = figure
        self.key: dict[str, Any] | None = None  # the legend's entries, if not all that has a label

    def panels(
        self,
        count: int,
        columns: int = 3,
        height: float = 2.3,
        heights: Sequence[float] | None = None,
        widths: Sequence[float] | None = None,
        **options: Any,
    ) -> list[Axes]:
        """Size the figure for `count` panels, each `height` inches high, and add them row by row.

        Rows are evened out, so four panels in at most three columns make a square. `heights` and
        `widths` are the proportions of rows and columns, and `options` go to `add_subplot`.
        """
        rows = math.ceil(count / columns)
        columns = math.ceil(count / rows)
        self.resize(height * rows + 0.7 / rows, WIDTH if columns > 1 else 0.72 * WIDTH)
        grid = self.figure.add_gridspec(rows, columns, height_ratios=heights, width_ratios=widths)
        axes = [self.figure.add_subplot(grid[i], **options) for i in range(count)]
        for ax in axes:
            ax.xaxis.set_major_locator(scales.round_ticks())
            ax.yaxis.set_major_locator(scales.round_ticks())
        return axes

    def rows(
        self, *counts: int, columns: int = 1, pitch: float = 0.29, **options: Any
    ) -> list[Axes]:
        """Panels of named rows, `pitch` inches apart: for each count, `columns` side by side."""
        axes = self.panels(len(counts) * columns, columns, heights=counts, **options)
        self.resize(pitch * sum(counts) + 0.75 * len(counts))
        return axes

    def resize(self, height: float, width: float = WIDTH) -> None:
        self.figure.set_size_inches(width, height)

    def labelled(self) -> dict[str, Any]:
        """All that has a label. Matplotlib's own search drops a name with a leading underscore."""
        drawn: list[Any] = [
            a for ax in self.figure.axes for a in (*ax.collections, *ax.lines, *ax.containers)
        ]
        named = {str(a.get_label()): a for a in drawn if not UNNAMED.fullmatch(a.get_label() or "")}
        return {label: named[label] for label in sorted(named, key=style.NOTES.__contains__)}

    def add_legend(self) -> None:
        """One legend under the panels, where it hides nothing, in as few rows as will hold it."""
        entries = self.labelled() if self.key is None else self.key
        if not entries:
            return
        width, height = self.figure.get_size_inches()
        inches = [0.46 + 0.063 * max(map(len, label.split("\n"))) for label in entries]
        if sum(inches) > 3 * width:  # a narrow figure would be more legend than panel
            width = max(width, WIDTH)
        for rows in range(1, len(entries) + 1):
            columns = np.array_split(inches, math.ceil(len(entries) / rows))
            if sum(column.max() for column in columns) <= width - 0.1:
                break
        lines = max(label.count("\n") for label in entries) + 1
        self.resize(height + LEGEND_ROW * rows * lines**0.7, width)
        self.figure.legend(
            entries.values(), entries, loc="outside lower center", ncols=len(columns)
        )

    def fill_slide(self) -> None:
        """Make it 16:9. A figure of a few rows only takes the slide's width, and stays a strip."""
        paper = self.figure.get_figheight()
        height = max(SLIDE, 0.85 * paper)
        self.resize(min(height, 1.5 * paper), height * 16 / 9)


class Plot:
    """A figure that is yet to be drawn, and the `tables` that it reads.

    `paint(view, canvas, *args)` fills an empty canvas, in the theme, and gives the caption.
    """

    def __init__(
        self,
        title: str,
        tables: tuple[str, ...],
        paint: Callable[Concatenate[View, Canvas, P], str],
        *args: P.args,
        **kwargs: P.kwargs,
    ) -> None:
        self.title, self.tables = title, tables
        self.paint = lambda view, canvas: paint(view, canvas, *args, **kwargs)


Plots = Iterator[Plot]
