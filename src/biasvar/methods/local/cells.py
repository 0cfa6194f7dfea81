"""Means within the cells of a grid. Only occupied cells are stored, so p may be large."""

from collections.abc import Sequence

import numpy as np

from biasvar.arrays import Floats, Ints
from biasvar.methods.compiled import compiled
from biasvar.methods.local.averages import LocalAverage, Task, hold_out
from biasvar.methods.local.space import RELATIVE, ROUNDING, Sites


class CellMeans(LocalAverage):
    """Each grid is a number of equal bins, or ascending cut points."""

    def __init__(self, x: Floats, grids: Sequence[int | Floats]) -> None:
        super().__init__(x, len(grids))
        self.grids = grids

    def average(self, design: int, sites: Sites, task: Task) -> None:
        whole = self.sites[design]
        low, span = whole.x.min(axis=0), np.ptp(whole.x, axis=0)
        x = sites.x if task.points is sites.x else np.concatenate([sites.x, task.points])
        # A value on a cut, to within rounding, belongs to the bin above it.
        slack = ROUNDING * np.abs(x) + RELATIVE * whole.space.quartile_ranges
        share = np.clip(x - low + slack + ROUNDING * span, 0, span) / np.where(span > 0, span, 1)
        for c, grid in enumerate(self.grids):
            if isinstance(grid, np.ndarray):
                bins = np.searchsorted(grid / whole.space.unit, x + slack, side="right")
            else:
                bins = np.minimum((share * grid).astype(np.int64), grid - 1)
            _means(task, c, len(x) - len(task.points), *_number_cells(bins))


@compiled
def _number_cells(bins: Ints) -> tuple[Ints, Ints]:
    """The cell of each row of `bins`, numbered as they first appear; and their bins, (p, ·)."""
    m, p = bins.shape
    size = 4
    while size < 2 * m:
        size *= 2
    table, cell, cells = np.empty(size, np.int64), np.empty(m, np.int64), np.empty((p, m), np.int64)
    for slot in range(size):
        table[slot] = -1
    used = 0
    for i in range(m):
        code = 0
        for j in range(p):
            code = (code + bins[i, j]) * 6364136223846793005
        slot = (code >> 32) & (size - 1)
        while table[slot] >= 0:
            j = 0
            while j < p and cells[j, table[slot]] == bins[i, j]:
                j += 1
            if j == p:
                break
            slot = (slot + 1) & (size - 1)
        if table[slot] < 0:
            for j in range(p):
                cells[j, used] = bins[i, j]
            table[slot] = used
            used += 1
        cell[i] = table[slot]
    return cell, cells


@compiled
def _pool(cells: Ints, kept: Floats, empty: int, gaps: Floats, pooled: Floats) -> None:
    """Sum the occupied cells nearest to an empty one, measuring in bins along each predictor."""
    occupied = kept.shape[1]
    for e in range(occupied):
        gaps[e] = 0.0 if kept[0, e] else np.inf
    for j in range(len(cells)):
        here = cells[j, empty]
        for e in range(occupied):
            step = float(cells[j, e] - here)
            gaps[e] += step * step
    least = np.inf
    for e in range(occupied):
        least = gaps[e] if gaps[e] < least else least
    for v in range(len(kept)):
        total = 0.0
        for e in range(occupied):
            total += kept[v, e] if gaps[e] == least else 0.0
        pooled[v] = total


@compiled
def _means(task: Task, c: int, first_point: int, cell: Ints, cells: Ints) -> None:
    """`cell` lists the sites and then, from `first_point`, the task's points."""
    values, point, out, leverage = task.values, task.point, task.out, task.leverage
    V, n = values.shape
    of_row, occupied = np.empty(n, np.int64), 0
    for row in range(n):
        of_row[row] = cell[task.site[row]]
        occupied = max(occupied, of_row[row] + 1)
    sums, kept = np.empty((V, occupied)), np.empty((V, occupied))
    for v in range(V):
        for e in range(occupied):
            sums[v, e] = 0.0
        for row in range(n):
            sums[v, of_row[row]] += values[v, row]
        for e in range(occupied):
            kept[v, e] = sums[v, e]
    # A cell's answer is worked out once in each split: the weight of a row, then the columns.
    answers, answered = np.empty((len(cell), V)), np.empty(len(cell), np.int64)
    for e in range(len(cell)):
        answered[e] = -1
    gaps, split = np.empty(occupied), np.int64(-1)
    for t in range(len(point)):
        if task.split[t] != split:
            hold_out(task, of_row, sums, kept, split, task.split[t])
            split = task.split[t]
        e = cell[first_point + point[t]]
        if answered[e] != split:
            answered[e] = split
            if e < occupied and kept[0, e]:
                for v in range(V):
                    answers[e, v] = kept[v, e]
            else:
                _pool(cells, kept, e, gaps, answers[e])
            weight = answers[e, 0] = 1 / answers[e, 0]
            for v in range(1, V):
                answers[e, v] *= weight if v <= task.q else weight * weight
        for v in range(V - 1):
            out[v, c, t] = answers[e, v + 1]
        if len(leverage):
            leverage[c, t] = answers[e, 0]
