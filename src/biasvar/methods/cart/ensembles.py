"""Predicting from a tree, and the loops that grow many: bagging and boosting."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from biasvar.arrays import Floats, Ints
from biasvar.methods.cart.grower import grow
from biasvar.methods.cart.nodes import Grown, Rules, Work, draw, start_stream
from biasvar.methods.cart.table import Indices, Table
from biasvar.methods.compiled import compiled, inlined

BLOCK = 256  # points that go down a tree together; their rows stay in the processor's cache


class Grower(NamedTuple):
    """All that growing a tree needs, but for its responses. Each tree overwrites the last."""

    table: Table
    rules: Rules
    tree: Grown
    work: Work
    seed: int


class Votes(NamedTuple):
    """A forest's predictions at m points, summed over the trees from one stop to the next."""

    stops: Ints  # numbers of trees, ascending
    depths: Ints
    totals: Floats  # (stops, depths, q, m)
    watched: Ints  # the table's rows that are the first points
    unseen: Floats  # (stops, depths, q + 1, watched): over trees that lack the row; their number
    leaves: Indices  # (m,): in the last tree


class Round(NamedTuple):
    """How boosting adds a tree for each column of the responses."""

    sample: int  # rows that it is grown on
    rate: float
    logistic: bool  # whether scores are log odds, and each leaf takes one Newton step


@inlined
def descend(nodes: NDArray[np.void], points: Floats, leaves: Indices, moving: Indices) -> None:
    """Write the leaf of each of the points (m, p).

    A block of points takes one step at a time. No step then waits for the one before, and the
    points that have arrived drop out without a branch.
    """
    for start in range(0, len(points), BLOCK):
        count = np.uint64(min(BLOCK, len(points) - start))
        for k in range(count):
            moving[k] = np.uint64(start) + k
            leaves[np.uint64(start) + k] = 0
        while count:
            before, count = count, np.uint64(0)
            for k in range(before):
                i = moving[k]
                node = nodes[leaves[i]]
                child = node.left + np.uint32(points[i, node.column] > node.threshold)
                leaves[i], moving[count] = child, i
                count += np.uint64(nodes[child].left != child)


@inlined
def cut_back(tree: Grown, count: int, k: int, stage: int, shown: Floats) -> None:
    """Write what each node predicts, in column k, if only the splits up to `stage` are kept."""
    nodes, values = tree
    shown[0] = values[k, 0]
    for index in range(count):
        node = nodes[index]
        if node.left != index:
            for child in range(node.left, node.left + 2):
                shown[child] = values[k, child] if node.stage <= stage else shown[index]


@compiled
def bag(grower: Grower, y: Floats, resample: bool, points: Floats, votes: Votes) -> np.int64:
    """Fill in `votes`, with each tree grown on a bootstrap sample if `resample`.

    Gives the number of nodes in the last tree.
    """
    table, rules, tree, work, seed = grower
    stops, depths, totals, watched, unseen, leaves = votes
    nodes, values = tree
    weights, q = work.weights, len(values)
    moving, shown = np.empty(BLOCK, np.uint32), np.empty(len(nodes))
    stop = count = np.int64(0)
    for member in range(stops[-1]):
        if member == stops[stop]:
            stop += 1
        start_stream(work, seed, member)
        if resample:
            for row in range(len(weights)):
                weights[row] = 0
            for _ in range(len(weights)):
                weights[draw(work, len(weights))] += 1
        count = grow(table, y, rules, tree, work)
        descend(nodes, points, leaves, moving)
        for d in range(len(depths)):
            for k in range(q):
                cut_back(tree, count, k, depths[d], shown)
                for i in range(len(points)):
                    totals[stop, d, k, i] += shown[leaves[i]]
                for i in range(len(watched)):
                    unseen[stop, d, k, i] += shown[leaves[i]] * (weights[watched[i]] == 0)
            for i in range(len(watched)):
                unseen[stop, d, q, i] += weights[watched[i]] == 0
    return count


@compiled
def boost(
    grower: Grower, y: Floats, each: Round, stops: Ints, points: Floats, scores: Floats
) -> Floats:
    """Add trees to the `scores` (q, m) of the points (Friedman, 2001, algorithms 2, 5 and 6).

    The first t points are the table's rows, whose responses are y (q, t). Gives the others' scores
    (q, stops, m − t) after each number of rounds in `stops`.
    """
    table, rules, tree, work, seed = grower
    sample, rate, logistic = each
    nodes, values = tree
    (q, t), m = y.shape, len(points)
    weights, residuals = work.weights, np.empty((q, t))
    leaves, moving = np.empty(m, np.uint32), np.empty(BLOCK, np.uint32)
    curvature, path = np.empty(len(nodes)), np.empty((q, len(stops), m - t))
    member = np.int64(0)
    for stop in range(len(stops)):
        while member < stops[stop]:
            start_stream(work, seed, member)
            member += 1
            if sample < t:
                wanted = sample
                for row in range(t):
                    weights[row] = draw(work, t - row) < wanted
                    wanted -= weights[row]
            _residuals(y, scores, logistic, residuals)
            for k in range(q):
                count = grow(table, residuals[k], rules, tree, work)
                descend(nodes, points, leaves, moving)
                if logistic:
                    _newton_step(tree, count, leaves, weights, residuals[k], curvature, q)
                for i in range(m):
                    scores[k, i] += rate * values[0, leaves[i]]
        for k in range(q):
            for i in range(m - t):
                path[k, stop, i] = scores[k, t + i]
    return path


@inlined
def _newton_step(
    tree: Grown,
    count: int,
    leaves: Indices,
    weights: Indices,
    residuals: Floats,
    curvature: Floats,
    q: int,
) -> None:
    """Divide each leaf's mean residual by its mean of π(1 − π), which is |r|(1 − |r|).

    With q > 2 classes, whose scores all move at once, the step is (q − 1)/q of that.
    """
    share = 1.0 if q == 1 else (q - 1) / q
    for index in range(count):
        curvature[index] = 0.0
    for row in range(len(residuals)):
        size = abs(residuals[row])
        curvature[leaves[row]] += weights[row] * size * (1 - size)
    for index in range(count):
        mean = curvature[index] / tree.nodes[index].weight
        tree.values[0, index] *= share / mean if mean > 1e-150 else 0.0


@inlined
def _residuals(y: Floats, scores: Floats, logistic: bool, residuals: Floats) -> None:
    """The responses less their fitted means: the scores, or their sigmoid or softmax."""
    q, t = y.shape
    if not logistic:
        for row in range(t):
            residuals[0, row] = y[0, row] - scores[0, row]
    elif q == 1:
        for row in range(t):
            sign = 2 * y[0, row] - 1
            residuals[0, row] = sign / (1 + np.exp(sign * scores[0, row]))
    else:
        for row in range(t):
            largest, total = -np.inf, 0.0
            for k in range(q):
                largest = max(largest, scores[k, row])
            for k in range(q):
                residuals[k, row] = np.exp(scores[k, row] - largest)
                total += residuals[k, row]
            for k in range(q):
                residuals[k, row] = y[k, row] - residuals[k, row] / total
