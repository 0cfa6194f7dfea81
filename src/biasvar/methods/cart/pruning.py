"""Cost-complexity pruning: the subtrees that minimise the sum of squares + α·leaves.

As α falls they form a nested sequence (ESL 9.2.2). A split pays for itself, given its parent's,
below the largest mean fall over the subtrees that start with it. Newton's method finds that α:
at any α the best such subtree keeps the later splits that pay there, and its mean fall is the next.
"""

import numpy as np
from numpy.typing import NDArray

from biasvar.arrays import Floats, Ints
from biasvar.methods.cart.ensembles import cut_back
from biasvar.methods.cart.nodes import Grown
from biasvar.methods.cart.table import Indices
from biasvar.methods.compiled import compiled

TIED = 1e-9  # splits whose α differ by less than this share are pruned together


def pruned(tree: Grown, count: int, leaves: Indices, sizes: Ints) -> Floats:
    """Predictions (q, sizes, m) by the largest subtree of the sequence within each size.

    `leaves` (m,) holds each point's leaf in the whole tree, which has `count` nodes.
    """
    nodes = tree.nodes[:count]
    alphas = _alphas(nodes)
    splits = np.sort(alphas[alphas >= 0])
    nodes["stage"] = 1 + len(splits) - np.searchsorted(splits, alphas * (1 - TIED))
    path = np.empty((len(tree.values), len(sizes), len(leaves)))
    _predict(tree, count, leaves, sizes, path)
    return path


@compiled
def _alphas(nodes: NDArray[np.void]) -> Floats:
    """The α below which each node is split, or −1 for a leaf."""
    alphas, stack = np.full(len(nodes), -1.0), np.empty(len(nodes), np.int64)
    for index in range(len(nodes) - 1, -1, -1):
        mean = nodes[index].fall if nodes[index].left != index else -1.0
        while mean > alphas[index]:
            alphas[index] = mean
            total, splits, height = 0.0, 0, 1
            stack[0] = index
            while height:
                height -= 1
                node = nodes[stack[height]]
                total += node.fall
                splits += 1
                for child in range(node.left, node.left + 2):
                    if alphas[child] > mean:
                        stack[height] = child
                        height += 1
            mean = total / splits
    for index in range(len(nodes)):
        left = nodes[index].left
        if left != index:
            for child in range(left, left + 2):
                alphas[child] = min(alphas[child], alphas[index])
    return alphas


@compiled
def _predict(tree: Grown, count: int, leaves: Indices, sizes: Ints, path: Floats) -> None:
    shown = np.empty(count)
    for k in range(len(path)):
        for c in range(len(sizes)):
            cut_back(tree, count, k, sizes[c], shown)
            for i in range(len(leaves)):
                path[k, c, i] = shown[leaves[i]]
