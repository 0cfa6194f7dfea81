"""The best split of one node (Breiman, Friedman, Olshen and Stone, 1984).

A node of weight W is split where the sum of squares falls most. If the rows to the left have
weight w, and their weighted responses, centred on the node's mean, sum to L, the fall is

    L²·(1/w + 1/(W − w)).

For classes it is summed over their indicators, which makes it the fall in Gini impurity.
"""

import numpy as np

from biasvar.arrays import Floats
from biasvar.methods.cart.nodes import Grown, Node, Rules, Unsigned, Work, draw
from biasvar.methods.cart.table import Indices, Table
from biasvar.methods.compiled import inlined

TIED = 1e-12  # falls that differ by less than this share of a node's sum of squares are equal
ONE = np.uint64(1)


@inlined
def best_split(
    table: Table,
    y: Floats,
    rules: Rules,
    tree: Grown,
    index: int,
    order: Indices,
    all_sorted: bool,
    work: Work,
) -> tuple[int, np.int64]:
    """The column to split on, or −1, and where in its order the right child begins.

    Columns are tried in a random order and the first of equals wins, so none is favoured. Within a
    column, the lowest of equal thresholds wins. More than `features` columns are tried only while
    none of them can split the node.
    """
    node, columns = tree.nodes[index], work.columns
    p, tolerance = len(columns), TIED * node.squares
    cuts = np.uint64(node.start + rules.min_leaf - 1), np.uint64(node.stop - rules.min_leaf)
    best, best_fall, free = -1, -np.inf, np.uint64(0)
    for tried in range(p):
        unbeatable = best_fall + tolerance >= node.squares
        if unbeatable or (best >= 0 and tried >= rules.features):
            break
        pick = np.uint64(tried + draw(work, p - tried))
        j = columns[pick]
        columns[pick], columns[tried] = columns[tried], j
        if j > 0 and not all_sorted:
            _sort(table, j, node, order, work.places)
        if len(tree.values) == 1:
            fall = _falls_in_squares(table, j, node, cuts, order, work, free)
        else:
            fall = _falls_in_gini(table, j, tree, index, y, cuts, order, work, free)
        if fall > best_fall + tolerance:
            best, best_fall, free = j, fall, free ^ ONE
    cut = cuts[0]
    if best >= 0:
        node.fall = max(best_fall, 0.0)
        while work.falls[free ^ ONE, cut] < best_fall - tolerance:
            cut += ONE
    return best, np.int64(cut) + 1


@inlined
def _sort(table: Table, j: int, node: Node, order: Indices, places: Indices) -> None:
    """Put a node's rows, which the first column lists, in the order of column j.

    Each row counts those below it. That takes size² steps, but they vectorise and never branch.
    """
    start, stop = np.uint64(node.start), np.uint64(node.stop)
    for i in range(start, stop):
        places[i - start] = table.place[j, order[0, i]]
    for i in range(start, stop):
        place, below = places[i - start], np.uint32(0)
        for other in range(stop - start):
            below = np.uint32(below + np.uint32(places[other] < place))
        order[j, start + below] = order[0, i]


@inlined
def _falls_in_squares(
    table: Table,
    j: int,
    node: Node,
    cuts: tuple[Unsigned, Unsigned],
    order: Indices,
    work: Work,
    slot: Unsigned,
) -> float:
    """Write the fall by a cut after each place in the range `cuts`, and give the largest."""
    x, tied = table.x, table.tied[j]
    L, w, W, best = 0.0, np.uint64(0), np.uint64(node.weight), -np.inf
    for i in range(np.uint64(node.start), cuts[1]):
        row = order[j, i]
        L += work.centred[row]
        w += work.weights[row]
        fall = L * L * (work.inverse[w] + work.inverse[W - w])
        if i < cuts[0] or (tied and x[j, row] == x[j, order[j, i + ONE]]):
            fall = -np.inf
        work.falls[slot, i] = fall
        best = fall if fall > best else best
    return best


@inlined
def _falls_in_gini(
    table: Table,
    j: int,
    tree: Grown,
    index: int,
    labels: Floats,
    cuts: tuple[Unsigned, Unsigned],
    order: Indices,
    work: Work,
    slot: Unsigned,
) -> float:
    """The same for more than two classes, in a time that does not grow with their number.

    With counts c to the left and shares π in the node, the classes' L² add up to
    Σc² − 2w·Σcπ + w²·Σπ², and each row changes one term of the first two sums.
    """
    x, tied, node, counts = table.x, table.tied[j], tree.nodes[index], work.counts
    w, W, best = np.uint64(0), np.uint64(node.weight), -np.inf
    cc, cp, pp = 0.0, 0.0, 1 - node.squares / node.weight
    for k in range(len(counts)):
        counts[k] = 0.0
    for i in range(np.uint64(node.start), cuts[1]):
        row = order[j, i]
        label, weight = np.uint32(labels[row]), work.weights[row]
        cc += weight * (2 * counts[label] + weight)
        cp += weight * tree.values[label, index]
        counts[label] += weight
        w += weight
        fall = (cc - w * (2 * cp - w * pp)) * (work.inverse[w] + work.inverse[W - w])
        if i < cuts[0] or (tied and x[j, row] == x[j, order[j, i + ONE]]):
            fall = -np.inf
        work.falls[slot, i] = fall
        best = fall if fall > best else best
    return best
