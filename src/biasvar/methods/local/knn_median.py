"""The median of the k nearest responses for every k, by merging shell after shell.

The weights are those of the mean. The median is the response at which the weight below reaches
one half, or the midpoint of two responses if it is exactly one half between them.
"""

from typing import Any

import numpy as np

from biasvar.arrays import Bools, Floats, Ints
from biasvar.methods.compiled import compiled
from biasvar.methods.local.averages import Task, Whole
from biasvar.methods.local.knn_mean import KnnMean
from biasvar.methods.local.neighbours import Neighbours
from biasvar.methods.local.space import tied_up_to


class KnnMedian(KnnMean):
    linear = False

    def answer(self, task: Task, near: Neighbours, lists: Ints, queries: Ints) -> Bools:
        done = np.empty(len(queries), dtype=bool)
        first = np.append(0, task.sums[0].cumsum()).astype(np.int64)
        for y, out in zip(task.values[1:], task.out, strict=True):
            members = np.lexsort((y, task.site))
            _medians(task, near, lists, queries, self.ks, self.place, y, members, first, out, done)
        return done


@compiled
def _merge(into: Floats, size: Whole, new: Floats, count: Whole) -> Any:
    """Merge new[:count] into into[:size], both ascending. Gives the size afterwards."""
    i = size
    for j in range(count - 1, -1, -1):
        value = new[j]
        while i > 0 and into[i - 1] > value:
            into[i + j] = into[i - 1]
            i -= 1
        into[i + j] = value
    return size + count


@compiled
def _least(a: Floats, na: Any, wa: Whole, b: Floats, nb: Whole, wb: Whole, weight: Whole) -> float:
    """The least of a[:na] with `weight` at or below it, each of a weighing wa and of b, wb."""
    low, high = 0, na
    while low < high:
        middle = (low + high) // 2
        missing = weight - (middle + 1) * wa
        needed = -(-missing // wb)
        if missing <= 0 or (needed <= nb and b[needed - 1] <= a[middle]):
            high = middle
        else:
            low = middle + 1
    return a[low] if low < na else np.inf


@compiled
def _median(inner: Floats, inside: Whole, shell: Floats, rows: Whole, k: int) -> float:
    """In whole numbers: a row inside weighs `rows`, and a row on the shell k − inside."""
    total, share = 0.0, k - inside
    for weight in ((k * rows + 1) // 2, k * rows // 2 + 1):
        within = _least(inner, inside, rows, shell, rows, share, weight)
        upon = _least(shell, rows, share, inner, inside, rows, weight)
        total += within if within < upon else upon
    return total / 2


@compiled
def _medians(
    task: Task,
    near: Neighbours,
    lists: Ints,
    queries: Ints,
    ks: Ints,
    place: Ints,
    y: Floats,
    members: Ints,  # the rows by site, then by response
    first: Ints,  # where each site starts among them
    out: Floats,
    done: Bools,
) -> None:
    site, distance = near.site, near.distance
    n, C, width = len(y), len(ks), site.shape[1]
    inner, shell, own, held_by = np.empty(n), np.empty(n), np.empty(n), np.empty(n)
    for row in range(n):
        held_by[row] = -1
    split = -1
    for u in range(len(queries)):
        i, t = lists[u], queries[u]
        if task.split[t] != split:
            split = task.split[t]
            for e in range(task.bounds[split], task.bounds[split + 1]):
                held_by[task.rows[e]] = split
        c, j, inside, radius = 0, 0, np.int64(0), 0.0
        while c < C and j < width:
            rows = np.int64(0)
            while j < width and (rows == 0 or distance[i, j] <= radius):
                if rows == 0:
                    radius = tied_up_to(distance[i, j], near.slack[i])
                count = np.int64(0)
                for e in range(first[site[i, j]], first[site[i, j] + 1]):
                    own[count] = y[members[e]]
                    count += held_by[members[e]] != split
                rows = _merge(shell, rows, own, count)
                j += 1
            while c < C and ks[c] < inside + rows:
                out[place[c], t] = _median(inner, inside, shell, rows, ks[c])
                c += 1
            inside = _merge(inner, inside, shell, rows)
            while c < C and (ks[c] == inside or (j == width and near.reach[i] == np.inf)):
                out[place[c], t] = (inner[(inside - 1) // 2] + inner[inside // 2]) / 2
                c += 1
        done[u] = near.reach[i] == np.inf or (c == C and radius < near.reach[i])
