"""Kernel averages for every bandwidth from one set of distances.

Gaussian weights are taken relative to the nearest row's, exp(−(d² − d₀²)/2h²), which changes no
average and leaves one weight of 1 however small h is. A box that would be empty is widened to d₀.
Sites are sorted along one predictor, so a narrow kernel can skip the runs of them at either end.
"""

from collections.abc import Sequence

import numpy as np

from biasvar.arrays import Floats, Ints
from biasvar.methods.compiled import LOG2_E, compiled, nested, power_of_two
from biasvar.methods.local.averages import LocalAverage, Task, hold_out
from biasvar.methods.local.space import Sites, tied_up_to

RUN = 32  # sites that are skipped together
NEGLIGIBLE = -70.0  # log₂ of a weight: 200,000 such are lost in rounding beside a weight of 1


class KernelAverage(LocalAverage):
    sorts = True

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
    kept, out, leverage, q = task.kept, task.out, task.leverage, task.q
    G, second = squares.shape[1], min(2, q)
    excess, w = np.empty(G), np.empty(G)
    closest = np.empty((G + RUN - 1) // RUN)
    split = np.int64(-1)
    for t in queries:
        if task.split[t] != split:
            hold_out(task, task.site, task.sums, kept, split, task.split[t])
            split = task.split[t]
        i, margin = task.point[t] - first, slack[task.point[t]]
        least = _least_kept(squares[i], kept[0])
        nearest = tied_up_to(np.sqrt(least), margin) ** 2
        for g in range(G):
            excess[g] = squares[i, g] - least if squares[i, g] > nearest else 0.0
        _least_of_runs(squares[i].view(np.int64), closest.view(np.int64))
        for c in range(len(bandwidths)):
            rate = -0.5 * LOG2_E / (bandwidths[c] * bandwidths[c])
            edge = max(tied_up_to(bandwidths[c], margin) ** 2, nearest)
            reach = edge if box else nearest + NEGLIGIBLE / rate
            low, high = 0, len(closest)
            while low < high and closest[low] > reach:
                low += 1
            while low < high and closest[high - 1] > reach:
                high -= 1
            within = range(np.uint64(low * RUN), np.uint64(min(high * RUN, G)))
            total = one = two = noise = 0.0
            if len(out) == 1 and not box:
                for g in within:
                    weight = power_of_two(rate * excess[g])
                    total += weight * kept[0, g]
                    one += weight * kept[1, g]
                two = one
            else:  # one pass makes all the usual sums, wanted or not
                if box:
                    for g in within:
                        w[g] = 1.0 if squares[i, g] <= edge else 0.0
                elif q > 2:
                    for g in within:
                        w[g] = power_of_two(rate * excess[g])
                for g in within:
                    weight = w[g] if box or q > 2 else power_of_two(rate * excess[g])
                    total += weight * kept[0, g]
                    one += weight * kept[1, g]
                    two += weight * kept[second, g]
                    noise += weight * weight * kept[len(out), g]
            out[0, c, t], out[second - 1, c, t] = one / total, two / total
            for v in range(2, q):
                value = 0.0
                for g in within:
                    value += w[g] * kept[v + 1, g]
                out[v, c, t] = value / total
            if len(out) > q:
                out[q, c, t] = noise / (total * total)
            if len(leverage):
                leverage[c, t] = 1 / total
    hold_out(task, task.site, task.sums, kept, split, np.int64(-1))


@nested
def _least_of_runs(bits: Ints, out: Ints) -> None:
    """Floats ≥ 0 have the order of their bits, and a minimum of integers vectorises."""
    for run in range(len(out)):
        least = bits[run * RUN]
        for g in range(np.uint64(run * RUN), np.uint64(min(run * RUN + RUN, len(bits)))):
            least = min(least, bits[g])
        out[run] = least


@nested
def _least_kept(squares: Floats, rows: Floats) -> float:
    least = np.inf
    for g in range(len(squares)):
        if squares[g] < least and rows[g]:
            least = squares[g]
    return least
