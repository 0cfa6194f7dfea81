"""Training rows as the grower wants them: sorted once by each column, and in a canonical order.

Random draws pick rows by their place in that order, and sums run over rows in it. So the same
rows, however they were listed, give the same trees to the last bit.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from biasvar.arrays import Bools, Floats, Ints
from biasvar.methods.local.space import RELATIVE, ROUNDING

# Kernels index with unsigned numbers, which spares each access a test for a negative index.
Indices = NDArray[np.uint32]


class Table(NamedTuple):
    """The t rows of one fit, without the columns that are constant among them."""

    x: Floats  # (p, t); values that only rounding parts are made equal
    order: Indices  # (p, t): the rows, by ascending x
    place: Indices  # (p, t): each row's place in that order
    tied: Bools  # (p,): whether any two rows have the same value
    slack: Floats  # (p,): the rounding that does not depend on a value's size
    source: Indices  # (p,): which of the design's columns each is


class RankedDesign:
    """One design x (n, p), sorted once for all its fits."""

    def __init__(self, x: Floats) -> None:
        n = len(x)
        columns = np.ascontiguousarray(x.T, dtype=float)
        order = columns.argsort(axis=1)
        ordered = np.take_along_axis(columns, order, axis=1)
        self.slack = RELATIVE * (ordered[:, -1 - n // 4] - ordered[:, n // 4])
        gaps = np.diff(ordered, axis=1, prepend=-np.inf)
        is_new = gaps > self.slack[:, None] + ROUNDING * np.abs(ordered)
        # Tied values all take the rank and the value of the first of them.
        first = np.maximum.accumulate(np.where(is_new, np.arange(n), 0), axis=1)
        self.ranks = np.empty_like(first)
        np.put_along_axis(self.ranks, order, first, axis=1)
        self.x = np.take_along_axis(ordered, self.ranks, axis=1)
        self.row_ranks = _row_ranks(self.ranks, is_new.all(axis=1))

    def canonical_order(self, rows: Ints, y: Floats) -> Ints:
        """The permutation that sorts `rows` by x, and then by their responses y."""
        return np.lexsort((y, self.row_ranks[rows]))

    def table(self, rows: Ints) -> Table:
        """The table of `rows`, which may repeat, in the order given."""
        # Sorting numbers that hold a rank above a row is several times quicker than argsort.
        keys = np.sort(self.ranks.take(rows, axis=1) << 32 | np.arange(len(rows)), axis=1)
        ranks = keys >> 32
        varying = np.flatnonzero(ranks[:, 0] < ranks[:, -1])
        if not len(varying):
            varying = np.array([0])  # the grower finds a node's rows in the first column's order
        order = keys.astype(np.uint32)[varying]
        place = np.empty_like(order)
        np.put_along_axis(place, order, np.arange(len(rows), dtype=np.uint32), axis=1)
        return Table(
            x=self.x.take(rows, axis=1)[varying],
            order=order,
            place=place,
            tied=(ranks[:, 1:] == ranks[:, :-1]).any(axis=1)[varying],
            slack=self.slack[varying],
            source=varying.astype(np.uint32),
        )


def _row_ranks(ranks: Ints, untied: Bools) -> Ints:
    """Numbers (n,) that order the rows by their first column, then their second, and so on."""
    if untied.any():
        ranks = ranks[: untied.argmax() + 1]  # later columns have nothing left to decide
    order = np.lexsort(ranks[::-1])
    is_new = np.diff(ranks[:, order], axis=1, prepend=-1).any(axis=0)
    row_ranks = np.empty_like(order)
    row_ranks[order] = is_new.cumsum()
    return row_ranks
