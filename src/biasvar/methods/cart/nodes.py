"""A tree as arrays, and the scratch space and random stream of the kernels that grow it."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from biasvar.arrays import Floats
from biasvar.methods.cart.table import Indices, Table
from biasvar.methods.compiled import inlined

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
        ("stop", np.uint32),  # 0 if it is not to be split
    ],
    align=True,
)
Node = Any  # one such record
Unsigned = Any  # an np.uint64, which as an index needs no test for being negative


class Rules(NamedTuple):
    features: int  # columns tried at each node
    min_leaf: int  # rows, whatever their weights
    depth: int
    sorted_below: int  # the size of node below which sorting is cheaper than keeping order


class Grown(NamedTuple):
    """A tree. The root is node 0, and parents come before their children."""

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
    places: Indices  # (t,): of one node's rows, in the column that they are being sorted by
    random: NDArray[np.uint64]  # (1,): the state of the random stream


def allocate(table: Table, q: int) -> tuple[Grown, Work]:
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
        places=np.empty(t, np.uint32),
        random=np.zeros(1, np.uint64),
    )
    return Grown(np.empty(2 * t, NODE), np.empty((q, 2 * t))), work


@inlined
def start_stream(work: Work, seed: int, member: int) -> None:
    """Each tree of a fit has its own stream, so a long run begins with the trees of a short one."""
    work.random[0] = np.uint64(seed) << np.uint64(32) | np.uint64(member)


@inlined
def draw(work: Work, bound: int) -> np.int64:
    """A whole number from 0 to bound − 1, by SplitMix64 (Steele, Lea and Flood, 2014)."""
    z = work.random[0] + np.uint64(0x9E3779B97F4A7C15)
    work.random[0] = z
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64((z >> np.uint64(24)) * np.uint64(bound) >> np.uint64(40))
