"""The mean or median of the k nearest responses for every k, in one pass along a neighbour list.

Sites tied in distance form a shell. If b rows lie inside the shell that holds the k-th neighbour
and s rows on it, those inside have weight 1/k and those on it (k − b)/(s·k). The median is the
response at which the weight below reaches one half, or the midpoint of two that it lies between.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from biasvar.arrays import Bools, Floats, Ints
from biasvar.methods.base import Fit, Splits
from biasvar.methods.compiled import compiled
from biasvar.methods.costs import LISTED, RESORTED, list_width, windows_pay
from biasvar.methods.local.averages import LocalAverage, Task, Whole, hold_out
from biasvar.methods.local.neighbours import Answer, Neighbours, Search, stretched
from biasvar.methods.local.space import Sites, tied_up_to
from biasvar.methods.local.windows import window_means

TILE = 72  # queries whose running sums stay in the nearest cache; a power of two would crowd it


class KnnMean(LocalAverage):
    def __init__(self, x: Floats, ks: Sequence[int], metric: str) -> None:
        super().__init__(x, len(ks), metric)
        self.place = np.argsort(ks)  # on the path, of each k in ascending order
        self.ks = np.array(ks, dtype=np.int64)[self.place]
        self.searches = {sites: Search(sites, len(x) == 1) for sites in self.sites}
        self.scale_free = x.shape[-1] == 1
        self.met_ties = False  # whether a query has needed more than its k nearest, at 1/k each

    def fit(self, y: Floats, at: Floats, variance: Floats | None = None) -> Fit:
        """Under even noise, and with no ties, the variance is σ²/k at every point.

        That spares a third of the work. Random designs with a continuous predictor seldom tie.
        """
        seldom_tied = len(self.x) > 1 and all(sites.space.distinct for sites in self.sites)
        if self.linear and seldom_tied and variance is not None and not np.ptp(variance):
            self.met_ties = False
            fit = super().fit(y, at)
            if not self.met_ties and fit.leverage is not None:
                fitted = variance.flat[0] * fit.leverage
                predicted = np.broadcast_to(fitted[..., :1], fit.predicted[:, 0].shape)
                return replace(fit, fitted_variance=fitted, predicted_variance=predicted)
        return super().fit(y, at, variance)

    def held_out_rescaled(self, y: Floats, splits: Splits) -> Floats | None:
        """A large split jumbles long lists so much that a new search is quicker."""
        if self.ks[-1] > RESORTED and not splits.leave_one_out:
            return None
        return super().held_out_rescaled(y, splits)

    def average(self, design: int, sites: Sites, task: Task) -> None:
        k, held = int(self.ks[-1]), np.diff(task.bounds).max() / len(task.site)
        width = list_width(k, held)
        if self._by_windows(sites, task, width) and window_means(task, sites, self.ks, self.place):
            return
        if task.points is sites.x and len(sites) * list_width(k, 0.2) <= LISTED:
            width = max(width, list_width(k, 0.2))  # five folds or more can reuse these lists
        search = self.searches.get(sites) or Search(sites)
        answer: Answer = partial(self.answer, task)
        if task.stretch.size:
            answer = stretched(answer, sites, task.point, task.split, task.stretch)
        search.answer(task.points, task.point, width, answer)

    def _by_windows(self, sites: Sites, task: Task, width: int) -> bool:
        n, p = len(task.site), sites.x.shape[1]
        if p > 1 or len(sites) < n or not self.linear:
            return False
        return windows_pay(n, len(task.bounds) - 1, len(task.point), width)

    def answer(self, task: Task, near: Neighbours, lists: Ints, queries: Ints) -> Bools:
        done = np.zeros(len(queries), dtype=bool)
        whole = len(task.rows) == 0 and len(task.site) == task.sums.shape[1]
        in_a_run = queries[-1] - queries[0] + 1 == len(queries)
        if whole and in_a_run and self.ks[-1] <= near.site.shape[1]:
            _untied_means(task, near, int(queries[0]), self.ks, self.place, done)
        self.met_ties |= not done.all()
        _means(task, near, lists, queries, self.ks, self.place, done)
        return done


@compiled
def _untied_means(
    task: Task, near: Neighbours, first: int, ks: Ints, place: Ints, done: Bools
) -> None:
    """The usual case, one row to a shell, for many queries side by side. Marks where it held."""
    site, distance = near.site, near.distance
    sums, out, leverage = task.sums, task.out, task.leverage
    m, width = site.shape
    for i in range(m):
        slack, ties = near.slack[i], 0
        for j in range(min(ks[-1], width - 1)):
            ties += distance[i, j + 1] <= tied_up_to(distance[i, j], slack)
        done[i] = ties == 0 and tied_up_to(distance[i, ks[-1] - 1], slack) < near.reach[i]
    running = np.empty((ks[-1], TILE))
    for start in range(0, m, TILE):
        size, t = min(TILE, m - start), np.uint64(first + start)
        for v in range(len(out)):
            for i in range(size):
                total = 0.0
                for j in range(len(running)):
                    total += sums[v + 1, site[start + i, j]]
                    running[j, i] = total
            for c, k in enumerate(ks):
                weight, row = 1 / k if v < task.q else 1 / (k * k), place[c]
                for i in range(size):
                    out[v, row, t + np.uint64(i)] = running[k - 1, i] * weight
    for c in range(len(leverage)):
        for i in range(m):
            leverage[place[c], first + i] = 1 / ks[c]


@compiled
def _means(
    task: Task, near: Neighbours, lists: Ints, queries: Ints, ks: Ints, place: Ints, done: Bools
) -> None:
    """Answer the queries not yet done, whatever is tied or held out."""
    site, distance = near.site, near.distance
    kept, out, leverage = task.kept, task.out, task.leverage
    C, width = len(ks), site.shape[1]
    inner, outer = np.empty(C), np.empty(C)
    share, weight, running = np.empty(C), np.empty(C), np.empty(width + 1)
    split = np.int64(-1)
    for u in range(len(queries)):
        if done[u]:
            continue
        i, t = lists[u], queries[u]
        if task.split[t] != split:
            hold_out(task, task.site, task.sums, kept, split, task.split[t])
            split = task.split[t]
        c, j, inside, radius, slack = 0, 0, 0.0, 0.0, near.slack[i]
        while c < C and j < width:
            start, rows = j, kept[0, site[i, j]]
            j += 1
            if rows == 0:
                continue
            radius = tied_up_to(distance[i, start], slack)
            while j < width and distance[i, j] <= radius:
                rows += kept[0, site[i, j]]
                j += 1
            while c < C and ks[c] <= inside + rows:
                inner[c], outer[c] = start, j
                share[c], weight[c] = (ks[c] - inside) / rows, 1 / ks[c]
                c += 1
            inside += rows
        done[u] = near.reach[i] == np.inf or (c == C and radius < near.reach[i])
        if not done[u]:
            continue
        for beyond in range(c, C):  # k exceeds the rows there are
            inner[beyond], outer[beyond], share[beyond], weight[beyond] = 0, j, 1.0, 1 / inside
        for v in range(len(out)):
            total = running[0] = 0.0
            for e in range(j):
                total += kept[v + 1, site[i, e]]
                running[e + 1] = total
            for c in range(C):
                s, w = share[c], weight[c]
                if v == task.q:
                    s, w = s * s, w * w
                below = running[np.uint32(inner[c])]
                out[v, place[c], t] = w * (below + s * (running[np.uint32(outer[c])] - below))
        for c in range(len(leverage)):
            leverage[place[c], t] = weight[c] * (1.0 if inner[c] else share[c])
    hold_out(task, task.site, task.sums, kept, split, np.int64(-1))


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
        needed = (missing + wb - 1) // wb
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
