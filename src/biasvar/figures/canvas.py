"""What a kind of figure draws on: panels of the right size, or the user's own Axes."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Concatenate, ParamSpec

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from biasvar.errors import StudyError
from biasvar.figures import scales, style
from biasvar.figures.view import View

P = ParamSpec("P")
WIDTH = 7.0  # inches: the text width of a two-column paper
SLIDE = 4.0  # inches high, at 16:9; filling a slide then makes the text about 15 points
UNNAMED = re.compile(rf"|_nolegend_|_child\d+|_container\d+|{style.PART}.*", re.DOTALL)

Size = str | tuple[float, float] | None  # None is `paper`, but wider under a much larger font


class Canvas:
    def __init__(self, figure: Figure, size: Size = None, ax: Axes | None = None) -> None:
        self.figure, self.size, self.given = figure, size, ax
        self.axes: list[Axes] = []
        self.key: dict[str, Any] | None = None  # the legend's entries, if not all that has a label
        # Where panels show unlike things: those whose x, or whose y, is that of the first.
        self.like_first: dict[str, list[Axes]] = {}
        self.wanted = WIDTH, SLIDE  # inches, on paper and under text of the usual size
        self.earlier = set(ax.get_children()) | set(ax.containers) if ax else set()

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
        if self.given:
            return self.take_given(count, options.get("projection"))
        rows = math.ceil(count / columns)
        columns = math.ceil(count / rows)
        width = 0.72 * WIDTH if columns == 1 else max(WIDTH, 1.5 * columns)
        self.resize(height * rows + 0.7 / rows, width)
        grid = self.figure.add_gridspec(rows, columns, height_ratios=heights, width_ratios=widths)
        self.axes = [self.figure.add_subplot(grid[i], **options) for i in range(count)]
        for ax in self.axes:
            ax.xaxis.set_major_locator(scales.round_ticks())
            ax.yaxis.set_major_locator(scales.round_ticks())
        return self.axes

    def take_given(self, count: int, projection: str | None) -> list[Axes]:
        assert self.given
        if count > 1:
            advice = "leave it out, or narrow the figure with model and scenario"
            raise StudyError(f"ax holds one panel, and this figure has {count}; {advice}")
        if projection and self.given.name != projection:
            raise StudyError(f"this figure needs an ax made with projection={projection!r}")
        self.axes = [self.given]
        return self.axes

    def rows(
        self, *counts: int, columns: int = 1, pitch: float = 0.29, **options: Any
    ) -> list[Axes]:
        """Panels of named rows, `pitch` inches apart: for each count, `columns` side by side."""
        axes = self.panels(len(counts) * columns, columns, heights=counts, **options)
        self.resize(pitch * sum(counts) + 0.75 * len(counts))
        return axes

    def resize(self, height: float, width: float = WIDTH) -> None:
        """Ask for these inches. Larger text gets more, and the `size` option has the last word."""
        if self.given:
            return
        self.wanted = width, height
        text = max(style.text_scale(), style.text_scale("axes.labelsize", "axes.titlesize") / 1.2)
        height *= max(1, 0.9 * text)
        if isinstance(self.size, tuple):
            width, height = self.size
        elif self.size == "slide":  # a figure of a few rows only takes its width, as a strip
            slide = max(SLIDE * max(1, 0.8 * text), 0.85 * height)
            width, height = slide * 16 / 9, min(slide, 1.5 * height)
        elif self.size == "paper":
            width = min(width * max(1, text), max(width, WIDTH))
        else:
            width *= max(1, 0.85 * text)
        self.figure.set_size_inches(width, height)

    def drawn(self) -> list[Any]:
        """All that could have a label, with lines last."""
        found = (a for ax in self.axes for a in (*ax.patches, *ax.collections, *ax.lines))
        bars = (container for ax in self.axes for container in ax.containers)
        return [artist for artist in (*found, *bars) if artist not in self.earlier]

    def entries(self) -> dict[str, Any]:
        """The legend's. Matplotlib's own search drops a name that starts with an underscore."""
        if self.key is not None:
            return self.key
        named = {
            a.get_label(): a for a in self.drawn() if not UNNAMED.fullmatch(a.get_label() or "")
        }
        return {label: named[label] for label in sorted(named, key=style.NOTES.__contains__)}


class Plot:
    """A figure that is yet to be drawn, and the `tables` that it reads.

    `paint(view, canvas, *args)` fills an empty canvas, in the theme, and gives the caption. Its
    first sentence is the lesson.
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
