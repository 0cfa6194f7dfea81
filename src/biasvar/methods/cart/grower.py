"""Growing one tree, a level at a time.

Each column keeps the rows of a level in an order in which every node's are together and ascending,
so one pass tries all of a node's thresholds. One more pass moves the rows of all left children
ahead of those of all right children, which gives the next level's order with no sorting. Only a
forest that tries few of many columns does better to keep just the first in order once its nodes
are small, and to sort the others as they are tried. Both ways give the same tree.

Levels are grown in turn, so the random draws above any depth do not depend on what lies below it:
a shallow tree is exactly the top of a deep one.
"""

import numpy as np
from numpy.typing import NDArray

from biasvar.arrays import Floats
from biasvar.methods.cart.nodes import Grown, Rules, Unsigned, Work
from biasvar.methods.cart.splits import best_split
from biasvar.methods.cart.table import Indices, Table
from biasvar.methods.compiled import compiled, inlined
from biasvar.methods.local.space import ROUNDING

# Where a row goes next. LEFT and RIGHT are each one bit.
DONE, LEFT, RIGHT = np.arange(3, dtype=np.uint8)
Rows = tuple[Unsigned, Unsigned, Unsigned]  # (j, start, stop), for order[j, start:stop]


@compiled
def grow(table: Table, y: Floats, rules: Rules, tree: Grown, work: Work) -> np.int64:
    """Grow a tree on the rows that have weight, and give its number of nodes.

    If the tree has several values at each node, y (t,) holds labels.
    """
    nodes, (p, t) = tree.nodes, table.x.shape
    # Numba would compile the functions below once more for each number that starts as a literal.
    length, first, count = np.int64(0), np.int64(0), np.int64(1)
    for row in range(t):
        work.sides[row] = LEFT if work.weights[row] else DONE
        length += work.sides[row]
    for j in range(p):
        work.columns[j] = j
    kept = 1 if length < rules.sorted_below else p  # the columns that are kept in order
    order, spare = table.order, 0
    if length < t or kept < p:
        _regroup(order, kept, t, work.sides, length, work.orders[spare])
        order, spare = work.orders[spare], 1 - spare
    nodes[0].depth = 0
    root = np.uint64(0), np.uint64(0), np.uint64(length)
    _settle(y, rules, tree, first, order, root, LEFT, work)
    while nodes[0].stop:
        parents, first = range(first, count), count
        # Take the nodes in the order of their rows: the left children, and then the right ones.
        for side in range(2):
            for index in range(parents.start + side, parents.stop, 2):
                if nodes[index].stop:
                    count += _split(table, y, rules, tree, index, count, order, kept == p, work)
        lefts, rows, squared_sizes = _lay_out(nodes, first, count)
        if rows == 0:
            break
        if squared_sizes < rows * rules.sorted_below:
            kept = 1
        _regroup(order, kept, length, work.sides, lefts, work.orders[spare])
        order, spare, length = work.orders[spare], 1 - spare, rows + 1
    return count


@inlined
def _split(
    table: Table,
    y: Floats,
    rules: Rules,
    tree: Grown,
    index: int,
    child: int,
    order: Indices,
    all_sorted: bool,
    work: Work,
) -> int:
    """Split a node if it can be, into `child` and the next. Gives the number of new nodes."""
    node = tree.nodes[index]
    j, cut = best_split(table, y, rules, tree, index, order, all_sorted, work)
    if j < 0:
        for i in range(node.start, node.stop):
            work.sides[order[0, i]] = DONE
        return 0
    middle = table.x[j, order[j, cut - 1]] / 2 + table.x[j, order[j, cut]] / 2
    # A point that is halfway but for rounding goes left. Unequal values lie further apart.
    node.threshold = middle + (table.slack[j] + ROUNDING * abs(middle)) / 3
    node.column, node.left, node.stage = table.source[j], child, node.depth + 1
    tree.nodes[child].depth = tree.nodes[child + 1].depth = node.depth + 1
    column, middle_place = np.uint64(j), np.uint64(cut)
    left = column, np.uint64(node.start), middle_place
    right = column, middle_place, np.uint64(node.stop)
    _settle(y, rules, tree, child, order, left, LEFT, work)
    _settle(y, rules, tree, child + 1, order, right, RIGHT, work)
    return 2


@inlined
def _settle(
    y: Floats,
    rules: Rules,
    tree: Grown,
    index: int,
    order: Indices,
    rows: Rows,
    side: int,
    work: Work,
) -> None:
    """Make a leaf of these rows. If it may be split, they go on to `side`."""
    node, (j, start, stop) = tree.nodes[index], rows
    node.left, node.column, node.threshold, node.fall = index, 0, np.inf, 0.0
    if len(tree.values) == 1:
        _average(y, tree, index, order, rows, work)
    else:
        _count_classes(y, tree, index, order, rows, work)
    size = np.int64(stop - start)
    goes_on = node.squares > 0 and node.depth < rules.depth and size >= 2 * rules.min_leaf
    for i in range(start, stop):
        work.sides[order[j, i]] = side if goes_on else DONE
    node.start, node.stop = 0, size if goes_on else 0


@inlined
def _average(y: Floats, tree: Grown, index: int, order: Indices, rows: Rows, work: Work) -> None:
    """Measured from one of them, equal responses have exactly their own value as the mean."""
    node, (j, start, stop) = tree.nodes[index], rows
    origin, total, weight, squares = y[order[j, start]], 0.0, np.uint64(0), 0.0
    for i in range(start, stop):
        row = order[j, i]
        weight += work.weights[row]
        total += work.weights[row] * (y[row] - origin)
    shift = total * work.inverse[weight]
    for i in range(start, stop):
        row = order[j, i]
        residual = y[row] - origin - shift
        work.centred[row] = work.weights[row] * residual
        squares += work.weights[row] * residual * residual
    tree.values[0, index], node.weight, node.squares = origin + shift, weight, squares


@inlined
def _count_classes(
    labels: Floats, tree: Grown, index: int, order: Indices, rows: Rows, work: Work
) -> None:
    node, shares, (j, start, stop) = tree.nodes[index], tree.values, rows
    weight, squares = np.uint64(0), 0.0
    for k in range(len(shares)):
        shares[k, index] = 0.0
    for i in range(start, stop):
        row = order[j, i]
        weight += work.weights[row]
        shares[np.uint32(labels[row]), index] += work.weights[row]
    for k in range(len(shares)):
        squares += shares[k, index] * (weight - shares[k, index]) / weight
        shares[k, index] /= weight
    node.weight, node.squares = weight, squares


@inlined
def _lay_out(nodes: NDArray[np.void], first: int, count: int) -> tuple[int, int, int]:
    """Place the rows of a new level's nodes, whose `stop` so far holds their number.

    Gives the rows in left children, the rows in all, and the sum of the nodes' squared sizes.
    """
    place, lefts, squared_sizes = 0, 0, 0
    for side in range(2):
        for index in range(first + side, count, 2):
            size = nodes[index].stop
            nodes[index].start, nodes[index].stop = place, place + size if size else 0
            place += size
            squared_sizes += size * size
        if side == 0:
            lefts, place = place, place + 1
    return lefts, place - 1, squared_sizes


@inlined
def _regroup(
    order: Indices, kept: int, length: int, sides: NDArray[np.uint8], lefts: int, result: Indices
) -> None:
    """In the first columns, list the rows that go left, then a filler, then those that go right.

    Every row is written to both lists, and stays in the one that then moves on: no branch.
    """
    for j in range(kept):
        left, right = np.uint64(0), np.uint64(lefts + 1)
        for i in range(length):
            row = order[j, i]
            side = np.uint64(sides[row])
            result[j, left] = row
            result[j, right] = row
            left += side & np.uint64(LEFT)
            right += side >> np.uint64(1)
        result[j, lefts] = len(sides) - 1
