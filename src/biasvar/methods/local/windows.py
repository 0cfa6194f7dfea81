"""kNN on one predictor, in a time that does not grow with k.

On a sorted line the k nearest rows are a window. Bisection finds where it starts, and the sum of
its responses is the difference of two running sums. That holds unless the k-th row is tied with
the next, and then the lists of `neighbours.py` are needed after all.
"""

import numpy as np

from biasvar.arrays import Floats, Ints
from biasvar.methods.compiled import compiled, strict
from biasvar.methods.local.averages import Task
from biasvar.methods.local.space import Sites, tied_up_to

TOGETHER = 64  # queries that bisect side by side, since each step must wait for the one before


def window_means(task: Task, sites: Sites, ks: Ints, place: Ints) -> bool:
    """Answer the task for ascending `ks`, and say whether that could be done."""
    x, at = sites.x[task.site, 0], task.points[task.point]
    order, slack = x.argsort(), sites.space.slack(at)
    firsts = task.split.searchsorted(np.arange(len(task.bounds)))
    for s in range(len(task.bounds) - 1):
        kept = np.ones(len(x), dtype=bool)
        kept[task.rows[task.bounds[s] : task.bounds[s + 1]]] = False
        rows = order[kept[order]]
        line = np.concatenate([[-np.inf], x[rows], [np.inf]])
        sums, queries = _running_sums(task.values[1:, rows]), (firsts[s], firsts[s + 1])
        if ks[-1] > len(rows) or not _means(task, *queries, at[:, 0], slack, line, sums, ks, place):
            return False
    if len(task.leverage):
        task.leverage[place] = 1 / ks[:, None]
    return True


def _running_sums(values: Floats) -> Floats:
    """(V, 1 + n, 2): the sums of values (V, n), and the sums of what rounding took from those.

    Without the second, a short window late on the line would lose its last digits.
    """
    sums = np.zeros((len(values), 1 + values.shape[1], 2))
    sums[:, 1:, 0] = values.cumsum(axis=1)
    sums[:, 1:, 1] = (values - np.diff(sums[..., 0])).cumsum(axis=1)
    return sums


@strict
def _between(sums: Floats, v: int, start: int, stop: int) -> float:
    return (sums[v, stop, 0] - sums[v, start, 0]) + (sums[v, stop, 1] - sums[v, start, 1])


@compiled
def _means(
    task: Task,
    first: int,
    last: int,
    at: Floats,
    slack: Floats,
    line: Floats,  # between two infinities, so that row i is at line[i + 1]
    sums: Floats,
    ks: Ints,
    place: Ints,
) -> bool:
    """Answer the queries from `first` to `last`, or stop at a tie."""
    out, n, one = task.out, np.uint64(len(line) - 2), np.uint64(1)
    starts = np.empty(TOGETHER, np.uint64)
    for t in range(np.uint64(first), np.uint64(last), np.uint64(TOGETHER)):
        size = min(np.uint64(TOGETHER), np.uint64(last) - t)
        for i in range(size):
            starts[i] = 0
        for c in range(len(ks)):
            k = np.uint64(ks[c])
            # A window starts no later than a shorter one did, and no earlier than its gain allows.
            gain = k - np.uint64(ks[c - 1]) if c else n
            for i in range(size):
                starts[i] -= min(starts[i], gain)
            while gain:
                step = (gain + one) >> one
                gain -= step
                for i in range(size):
                    start, a = min(starts[i] + step, n - k), at[t + i]
                    starts[i] = start if line[start + k] - a < a - line[start] else starts[i]
            ties = 0
            for i in range(size):
                start, a = starts[i], at[t + i]
                inside = max(a - line[start + one], line[start + k] - a)
                outside = min(a - line[start], line[start + k + one] - a)
                ties += not outside > tied_up_to(inside, slack[t + i])
            if ties:
                return False
            for v in range(len(out)):
                weight = 1 / k if v < task.q else 1 / (k * k)
                for i in range(size):
                    out[v, place[c], t + i] = weight * _between(sums, v, starts[i], starts[i] + k)
    return True
