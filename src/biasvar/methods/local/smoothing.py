"""Kernel averages for every bandwidth from one set of distances.

Gaussian weights are taken relative to the nearest row's, exp(−(d² − d₀²)/2h²), which changes no
average and leaves one weight of 1 however small h is. A box that would be empty is widened to d₀.
"""

from collections.abc import Sequence

import numpy as np

from biasvar.arrays import Floats, Ints
from biasvar.methods.compiled import compiled, decay
from biasvar.methods.local.averages import LocalAverage, Task, hold_out
from biasvar.methods.local.space import Sites, tied_up_to


class KernelAverage(LocalAverage):
    def __init__(self, x: Floats, bandwidths: Sequence[float], box: bool) -> None:
        super().__init__(x, len(bandwidths))
        self.bandwidths, self.box = np.array(bandwidths, dtype=float), box

    def average(self, design: int, sites: Sites, task: Task) -> None:
        bandwidths = np.clip(self.bandwidths / sites.space.unit, 1e-150, 1e150)
        stretch = task.stretch
        if stretch.size:  # no two queries can then share their distances
            stretch, points = stretch[task.split], task.points[task.point]
            task = task._replace(points=points, point=np.arange(len(points)))
        slack = sites.space.slack(task.points)
        order = np.argsort(task.point, kind="stable")
        ascending = task.point[order]
        for block, squares in sites.gaps(task.points, stretch):
            first, last = np.searchsorted(ascending, [block.start, block.stop])
            queries = np.sort(order[first:last])
            _smooth(task, queries, block.start, squares, slack, bandwidths, self.box)


@compiled
def _smooth(
    task: Task,
    queries: Ints,
    first: int,  # the point that the first row of `squares` belongs to
    squares: Floats,
    slack: Floats,
    bandwidths: Floats,
    box: bool,
) -> None:
    kept, out, leverage = task.kept, task.out, task.leverage
    G = squares.shape[1]
    excess, w = np.empty(G), np.empty(G)
    split = np.int64(-1)
    for t in queries:
        if task.split[t] != split:
            hold_out(task, task.site, task.sums, kept, split, task.split[t])
            split = task.split[t]
        i, margin, least = task.point[t] - first, slack[task.point[t]], np.inf
        for g in range(G):
            if squares[i, g] < least and kept[0, g]:
                least = squares[i, g]
        nearest = tied_up_to(np.sqrt(least), margin) ** 2
        for g in range(G):
            excess[g] = squares[i, g] - least if squares[i, g] > nearest else 0.0
        for c in range(len(bandwidths)):
            h = bandwidths[c]
            if box:
                edge = max(tied_up_to(h, margin) ** 2, nearest)
                for g in range(G):
                    w[g] = 1.0 if squares[i, g] <= edge else 0.0
            else:
                rate = 0.5 / (h * h)
                for g in range(G):
                    w[g] = decay(rate * excess[g])
            total = 0.0
            for g in range(G):
                total += w[g] * kept[0, g]
            for v in range(task.q):
                value = 0.0
                for g in range(G):
                    value += w[g] * kept[v + 1, g]
                out[v, c, t] = value / total
            for v in range(task.q, len(out)):
                value = 0.0
                for g in range(G):
                    value += w[g] * w[g] * kept[v + 1, g]
                out[v, c, t] = value / (total * total)
            if len(leverage):
                leverage[c, t] = 1 / total
    hold_out(task, task.site, task.sums, kept, split, np.int64(-1))
