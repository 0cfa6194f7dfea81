"""Growing one tree, a level at a time (Breiman, Friedman, Olshen and Stone, 1984).

A node of weight W is split where the sum of squares falls most. If the rows to the left have
weight w, and their weighted responses, centred on the node's mean, sum to L, the fall is

    L²·(1/w + 1/(W − w)).

For classes it is summed over their indicators, which makes it the fall in Gini impurity.

Nothing is sorted here. Each column keeps the rows of a level in an order in which every node's are
together and ascending, so one pass tries all of a node's thresholds. One more pass moves the rows
of all left children ahead of those of all right children, which gives the next level's order.

Levels are grown in turn, so the random draws above any depth do not depend on what lies below it:
a shallow tree is exactly the top of a deep one.
"""

from typing import Any, NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from biasvar.arrays import Floats
from biasvar.methods.cart.table import Indices, Table
from biasvar.methods.compiled import OPTIONS, compiled
from biasvar.methods.local.space import ROUNDING

inlined = numba.njit(**OPTIONS, _nrt=False, forceinline=True)  # type: ignore[call-overload]

TIED = 1e-12  # falls that differ by less than this share of a node's sum of squares are equal
DONE, LEFT, RIGHT = 0, 1, 2  # where a row goes next; LEFT and RIGHT are each one bit


NODE = np.dtype(
    [
        ("left", np.uint32),  # the right child is the next node; a leaf is its own `left`
        ("column", np.uint32),  # of the design
        ("threshold", float),  # greater values go right; infinite at a leaf
        ("fall", float),  # in the sum of squares, by this node's split
        ("squares", float),  # about the node's mean
        ("depth", np.uint32),
        ("stage", np.uint32),  # the least complexity that keeps its split: depth + 1, until pruned
        ("weight", np.uint32),
        ("start", np.uint32),  # while its level is grown, its rows are order[j, start:stop]
        ("stop", np.uint32),
    ],
    align=True,
)
Node = Any  # one such record


class Rules(NamedTuple):
    features: int  # columns tried at each node
    min_leaf: int  # rows, whatever their weights
    depth: int


class Tree(NamedTuple):
    """The root is node 0, and parents come before their children."""

    nodes: NDArray[np.void]
    values: Floats  # (q, nodes): the mean response, or each class's share


class Work(NamedTuple):
    """What the grower writes as it goes, kept from one tree to the next."""

    weights: Indices  # (t,): how often each row counts in this tree
    orders: Indices  # (2, p, t + 2): this level's and the next
    sides: NDArray[np.uint8]  # (t + 1,): DONE, LEFT or RIGHT
    centred: Floats  # (t,): each row's term in L
    falls: Floats  # (2, t + 1): at each threshold, of the best column so far and the one in hand
    inverse: Floats  # 1/w
    counts: Floats  # (q,): of each class, to the left
    columns: Indices  # (p,): shuffled
    random: NDArray[np.uint64]  # (1,): the state of the random stream


def allocate(table: Table, q: int) -> tuple[Tree, Work]:
    """Room for any tree on this table, with every row at weight 1."""
    p, t = table.x.shape
    work = Work(
        weights=np.ones(t, np.uint32),
        orders=np.empty((2, p, t + 2), np.uint32),
        sides=np.zeros(t + 1, np.uint8),
        centred=np.empty(t),
        falls=np.empty((2, t + 1)),
        inverse=1 / np.maximum(np.arange(t + 1), 1),
        counts=np.empty(q),
        columns=np.empty(p, np.uint32),
        random=np.zeros(1, np.uint64),
    )
    return Tree(np.empty(2 * t, NODE), np.empty((q, 2 * t))), work


@inlined
def draw(random: NDArray[np.uint64], bound: int) -> int:
    """A whole number from 0 to bound − 1, by SplitMix64 (Steele, Lea and Flood, 2014)."""
    z = random[0] + np.uint64(0x9E3779B97F4A7C15)
    random[0] = z
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64((z >> np.uint64(24)) * np.uint64(bound) >> np.uint64(40))


@compiled
def grow(table: Table, y: Floats, rules: Rules, tree: Tree, work: Work) -> int:
    """Grow a tree on the rows that have weight, and give its number of nodes.

    If the tree has several values at each node, y (t,) holds labels.
    """
    weights, orders, sides, centred, falls, inverse, counts, columns, random = work
    nodes, values = tree
    p, t = table.x.shape
    size = 0
    for row in range(t):
        sides[row] = LEFT if weights[row] else DONE
        size += sides[row]
    for j in range(p):
        columns[j] = j
    order, spare = orders[0], orders[1]
    _regroup(table.order, t, sides, size, order)
    nodes[0].start, nodes[0].stop, nodes[0].depth = 0, size, 0
    if not _settle(nodes, 0, order, 0, y, weights, rules, values, centred):
        return 1
    first, count, length = 0, 1, size
    while first < count:
        level, width, lefts, rights = first, count - first, 0, 0
        first = count
        for k in range(width):
            # In the order of their rows: left children, which have even k, and then right ones.
            index = level + (2 * k if 2 * k < width else 2 * k - width + 1)
            node = nodes[index]
            if node.start == node.stop:
                continue
            j, cut = _best_split(table, y, rules, node, index, order, values, work)
            if j < 0:
                _send(order, 0, node.start, node.stop, DONE, sides)
                continue
            below, above = table.x[j, order[j, cut - 1]], table.x[j, order[j, cut]]
            middle = below / 2 + above / 2
            node.threshold = middle + (table.slack[j] + ROUNDING * abs(middle)) / 3
            node.column, node.left, node.stage = table.source[j], count, node.depth + 1
            for side in (LEFT, RIGHT):
                child = nodes[count]
                start, stop = (node.start, cut) if side == LEFT else (cut, node.stop)
                child.start, child.stop, child.depth = start, stop, node.depth + 1
                goes_on = _settle(nodes, count, order, j, y, weights, rules, values, centred)
                _send(order, j, start, stop, side if goes_on else DONE, sides)
                size = stop - start if goes_on else 0
                child.start = lefts if side == LEFT else rights
                child.stop = child.start + size
                lefts += size if side == LEFT else 0
                rights += size if side == RIGHT else 0
                count += 1
        if lefts + rights == 0:
            break
        for index in range(first + 1, count, 2):
            nodes[index].start += lefts + 1
            nodes[index].stop += lefts + 1
        _regroup(order, length, sides, lefts, spare)
        order, spare, length = spare, order, lefts + 1 + rights
    return count


@inlined
def _regroup(
    order: Indices, length: int, sides: NDArray[np.uint8], lefts: int, result: Indices
) -> None:
    """In each column, list the rows that go left, then a filler, then those that go right.

    Every row is written to both lists, and stays in the one that then moves on: no branch.
    """
    filler = len(sides) - 1
    for j in range(len(order)):
        left, right = np.uint64(0), np.uint64(lefts + 1)
        for i in range(length):
            row = order[j, i]
            side = np.uint64(sides[row])
            result[j, left] = row
            result[j, right] = row
            left += side & np.uint64(LEFT)
            right += side >> np.uint64(1)
        result[j, lefts] = filler


@inlined
def _send(
    order: Indices, j: int, start: int, stop: int, side: int, sides: NDArray[np.uint8]
) -> None:
    for i in range(np.uint64(start), np.uint64(stop)):
        sides[order[np.uint64(j), i]] = side


@inlined
def _settle(
    nodes: NDArray[np.void],
    index: int,
    order: Indices,
    j: int,
    y: Floats,
    weights: Indices,
    rules: Rules,
    values: Floats,
    centred: Floats,
) -> bool:
    """Make a node a leaf with its rows' mean, and say whether it may be split."""
    node, j = nodes[index], np.uint64(j)
    node.left, node.column, node.threshold, node.fall = index, 0, np.inf, 0.0
    start, stop = np.uint64(node.start), np.uint64(node.stop)
    may_split = node.depth < rules.depth and node.stop - node.start >= 2 * rules.min_leaf
    weight, squares = np.uint64(0), 0.0
    if len(values) == 1:
        # Measured from one of them, equal responses have exactly their own value as the mean.
        origin, total = y[order[j, start]], 0.0
        for i in range(start, stop):
            row = order[j, i]
            weight += weights[row]
            total += weights[row] * (y[row] - origin)
        shift = total / weight
        values[0, index] = origin + shift
        if may_split:
            for i in range(start, stop):
                row = order[j, i]
                residual = y[row] - origin - shift
                centred[row] = weights[row] * residual
                squares += centred[row] * residual
    else:
        for k in range(len(values)):
            values[k, index] = 0.0
        for i in range(start, stop):
            row = order[j, i]
            weight += weights[row]
            values[np.uint32(y[row]), index] += weights[row]
        for k in range(len(values)):
            squares += values[k, index] * (weight - values[k, index]) / weight
            values[k, index] /= weight
    node.weight, node.squares = weight, squares
    return may_split and squares > 0


@inlined
def _best_split(
    table: Table,
    y: Floats,
    rules: Rules,
    node: Node,
    index: int,
    order: Indices,
    values: Floats,
    work: Work,
) -> tuple[int, int]:
    """The column to split on, or −1, and where in its order the right child begins.

    Columns are tried in a random order and the first of equals wins, so none is favoured.
    More than `features` are tried only while none of them can split the node.
    """
    columns, falls = work.columns, work.falls
    p, tolerance = len(columns), TIED * node.squares
    first = np.uint64(node.start + rules.min_leaf - 1)
    last = np.uint64(node.stop - rules.min_leaf)
    best, best_fall, free = -1, -np.inf, np.uint64(0)
    for tried in range(p):
        if best >= 0 and (tried >= rules.features or best_fall + tolerance >= node.squares):
            break
        pick = np.uint64(tried + draw(work.random, p - tried))
        j = columns[pick]
        columns[pick], columns[tried] = columns[tried], j
        if len(values) == 1:
            fall = _falls_in_squares(table, j, node, first, last, order, work, free)
        else:
            fall = _falls_in_gini(table, j, node, first, last, order, work, free, y, values, index)
        if fall > best_fall + tolerance:
            best, best_fall, free = j, fall, free ^ np.uint64(1)
    cut = first
    while best >= 0 and falls[free ^ np.uint64(1), cut] < best_fall - tolerance:
        cut += np.uint64(1)
    node.fall = max(best_fall, 0.0)
    return best, np.int64(cut) + 1


@inlined
def _falls_in_squares(
    table: Table, j: int, node: Node, first: int, last: int, order: Indices, work: Work, slot: int
) -> float:
    """Write the fall by a cut after each place from `first` to before `last`; give the largest."""
    x, tied = table.x, table.tied[j]
    weights, centred, inverse, falls = work.weights, work.centred, work.inverse, work.falls
    L, w, W, best = 0.0, np.uint64(0), np.uint64(node.weight), -np.inf
    for i in range(np.uint64(node.start), last):
        row = order[j, i]
        L += centred[row]
        w += weights[row]
        fall = L * L * (inverse[w] + inverse[W - w])
        if i < first or (tied and x[j, row] == x[j, order[j, i + np.uint64(1)]]):
            fall = -np.inf
        falls[slot, i] = fall
        best = fall if fall > best else best
    return best


@inlined
def _falls_in_gini(
    table: Table,
    j: int,
    node: Node,
    first: int,
    last: int,
    order: Indices,
    work: Work,
    slot: int,
    y: Floats,
    shares: Floats,
    index: int,
) -> float:
    """The same for labels. With counts c to the left and the node's shares π, the classes' L² add
    up to Σc² − 2w·Σcπ + w²·Σπ², and each row changes one term of each sum."""
    x, tied = table.x, table.tied[j]
    weights, counts, inverse, falls = work.weights, work.counts, work.inverse, work.falls
    w, W, best = np.uint64(0), np.uint64(node.weight), -np.inf
    cc, cp, pp = 0.0, 0.0, 1 - node.squares / node.weight
    for k in range(len(counts)):
        counts[k] = 0.0
    for i in range(np.uint64(node.start), last):
        row = order[j, i]
        k, weight = np.uint32(y[row]), weights[row]
        cc += weight * (2 * counts[k] + weight)
        cp += weight * shares[k, index]
        counts[k] += weight
        w += weight
        fall = (cc - w * (2 * cp - w * pp)) * (inverse[w] + inverse[W - w])
        if i < first or (tied and x[j, row] == x[j, order[j, i + np.uint64(1)]]):
            fall = -np.inf
        falls[slot, i] = fall
        best = fall if fall > best else best
    return best
