"""The best subset of every size, by branch and bound (after Furnival and Wilson, 1974).

A node has some predictors chosen, and a list of candidates with those taken out of them. Its child
i chooses candidate i and keeps only the candidates after it, so each subset is met once. No subset
below that child fits better than the chosen with all of the candidates from i on. Once that bound
is no better than the best subset known of some size, the child need not be searched to that size.

Candidates are listed strongest first. The first descent is then forward selection, and later
children, which lack the strong candidates, have bounds that soon rule them out.
"""

from typing import NamedTuple

import numpy as np

from biasvar.arrays import Floats, Ints
from biasvar.methods.compiled import compiled, nested
from biasvar.methods.sparse.factor import ZERO, Factor, add, new_factor, start, write_slopes
from biasvar.methods.sparse.solver import Products

TIED = 1e-12  # a subset must be better by this share of the total sum of squares


class Tree(NamedTuple):
    """The nodes from the root to the one in hand, by depth: their number of chosen predictors."""

    candidates: Ints  # (S,): their number
    child: Ints  # (S,): the next to visit
    rss: Floats  # (S,)
    names: Ints  # (S, p): each candidate's column of x
    gram: Floats  # (S, p, p): of the candidates; only the upper triangle is kept
    xr: Floats  # (S, q, p): their products with the residuals
    bounds: Floats  # (S, p): for each child


class Best(NamedTuple):
    """The best subsets known, by size. Each may be smaller, if no further predictor helps."""

    rss: Floats  # (S + 1,)
    sizes: Ints  # (S + 1,)
    members: Ints  # (S + 1, S)


class Scratch(NamedTuple):
    order: Ints  # (p,)
    left: Floats  # (p,)
    falls: Floats  # (p,)
    xr: Floats  # (q, p)
    gram: Floats  # (p, p)


def best_slopes(sizes: Ints, budget: float, products: Products) -> Floats:
    """Slopes (R, q, C, p) at each size; NaN if the search takes more than `budget` steps."""
    R, q, p = products.xy.shape
    S = max(1, min(sizes.max(), p, products.t - 1))
    tree = Tree(
        np.zeros(S, np.int64),
        np.zeros(S, np.int64),
        np.zeros(S),
        np.zeros((S, p), np.int64),
        np.zeros((max(1, S - 1), p, p)),
        np.zeros((S, q, p)),
        np.zeros((S, p)),
    )
    best = Best(np.zeros(S + 1), np.zeros(S + 1, np.int64), np.zeros((S + 1, S), np.int64))
    scratch = Scratch(
        np.zeros(p, np.int64), np.zeros(p), np.zeros(p), np.zeros((q, p)), np.zeros((p, p))
    )
    factor, slopes = new_factor(S, q, p), np.zeros((R, q, len(sizes), p))
    totals = products.yy.sum(axis=1)
    _fill(slopes, np.minimum(sizes, S), budget, products, totals, tree, best, scratch, factor)
    return slopes


@compiled
def _fill(
    slopes: Floats,
    sizes: Ints,
    budget: float,
    products: Products,
    totals: Floats,
    tree: Tree,
    best: Best,
    scratch: Scratch,
    factor: Factor,
) -> None:
    for r in range(len(slopes)):
        gram, floor = products.gram.columns[r % len(products.gram.columns)], products.floor[r]
        if not _search(tree, best, scratch, gram, products.xy[r], totals[r], floor, budget):
            slopes[r] = np.nan
            continue
        for c, size in enumerate(sizes):
            start(factor, products.squares[r], products.xy[r])
            for k in range(best.sizes[size]):
                add(factor, k, best.members[size, k], products.gram, r)
            write_slopes(factor, best.sizes[size], slopes[r, :, c])


@nested
def _search(
    tree: Tree,
    best: Best,
    scratch: Scratch,
    gram: Floats,
    xy: Floats,
    total: float,
    floor: Floats,
    budget: float,
) -> bool:
    """Fill in `best`, depth first. False if that takes more steps than the budget."""
    S, margin = len(tree.candidates), TIED * total
    for size in range(S + 1):
        best.rss[size], best.sizes[size] = total, 0
    _plant(tree, scratch, gram, xy, total, floor)
    _record(tree, best, ZERO, tree.names[0, 0], total - scratch.falls[scratch.order[0]], margin)
    if S == 1 or tree.candidates[0] < 2:
        return True
    _bound(tree, scratch, ZERO, floor, 0.0, best.rss[S] - margin if S > 3 else np.inf)
    depth, steps = ZERO, 0.0
    while depth >= 0 and steps < budget:
        i, count = tree.child[depth], tree.candidates[depth]
        bound = tree.bounds[depth, i]
        deepest = min(S, depth + count - i)  # the largest size that this child could improve
        while deepest > depth + 1 and bound >= best.rss[deepest] - margin:
            deepest -= 1
        if deepest <= depth + 1:  # later children have higher bounds, and fewer candidates
            depth -= 1
            continue
        tree.child[depth] += 1
        steps += 20 + 2 * (count - i)
        rss, strongest = _choose(tree, scratch, depth, i, floor)
        if strongest < 0:
            continue
        name = tree.names[depth, strongest]
        _record(tree, best, depth + 1, name, rss - scratch.falls[strongest], margin)
        if deepest > depth + 2 and _descend(tree, scratch, depth, i, rss) > 1:
            depth += 1
            count = tree.candidates[depth]
            # Bounds cost count³, which is more than they can save just above the leaves.
            worth = deepest > depth + 3 or count < 16
            enough = best.rss[deepest] - margin if worth else np.inf
            steps += count**2 * (1 + _bound(tree, scratch, depth, floor, bound, enough) / 8)
    return depth < 0


@nested
def _plant(
    tree: Tree, scratch: Scratch, gram: Floats, xy: Floats, total: float, floor: Floats
) -> None:
    """The root, where nothing is chosen and all but the constant predictors are candidates."""
    p, q = len(floor), len(xy)
    for j in range(p):
        square = 0.0
        for y in range(q):
            square += xy[y, j] ** 2
        scratch.falls[j] = square / gram[j, j] if gram[j, j] > floor[j] else -1.0
    scratch.order[0] = 0
    count = _strongest_first(scratch, ZERO, p)
    tree.candidates[0], tree.child[0], tree.rss[0] = count, 0, total
    for a in range(count):
        tree.names[0, a] = j = scratch.order[a]
        for y in range(q):
            tree.xr[0, y, a] = xy[y, j]
        for b in range(a, count):
            tree.gram[0, a, b] = gram[j, scratch.order[b]]


@nested
def _choose(tree: Tree, scratch: Scratch, depth: int, i: int, floor: Floats) -> tuple[float, int]:
    """Take candidate i out of those after it, and find what each of them would then add.

    Gives the RSS with i chosen, and the strongest of the others, or −1 if all are dependent.
    """
    gram, count, rss = tree.gram[depth], tree.candidates[depth], tree.rss[depth]
    row, falls, left = gram[i], scratch.falls, scratch.left
    inverse = 1 / row[i]
    for j in range(i + 1, count):
        left[j], falls[j] = gram[j, j] - row[j] * row[j] * inverse, 0.0
    for y in range(len(scratch.xr)):
        old, new = tree.xr[depth, y], scratch.xr[y]
        slope = old[i] * inverse
        rss -= slope * old[i]
        for j in range(i + 1, count):
            new[j] = old[j] - slope * row[j]
            falls[j] += new[j] * new[j]
    strongest, to_beat = -1, -0.5
    for j in range(i + 1, count):
        falls[j] = falls[j] / left[j] if left[j] > floor[tree.names[depth, j]] else -1.0
        if falls[j] > to_beat:
            strongest, to_beat = j, falls[j] * (1 + 1e-9)
    return rss, strongest


@nested
def _descend(tree: Tree, scratch: Scratch, depth: int, i: int, rss: float) -> int:
    """Make the child that `_choose` has begun. Gives its number of candidates."""
    count = _strongest_first(scratch, i + 1, tree.candidates[depth])
    old, new, order = tree.gram[depth], tree.gram[depth + 1], scratch.order
    tree.candidates[depth + 1], tree.child[depth + 1], tree.rss[depth + 1] = count, 0, rss
    for a in range(count):
        j = order[a]
        tree.names[depth + 1, a] = tree.names[depth, j]
        for y in range(len(scratch.xr)):
            tree.xr[depth + 1, y, a] = scratch.xr[y, j]
        share = old[i, j] / old[i, i]
        for b in range(a, count):
            other = order[b]
            new[a, b] = old[min(j, other), max(j, other)] - share * old[i, other]
    return count


@nested
def _strongest_first(scratch: Scratch, first: int, stop: int) -> int:
    """Put these candidates in `order`, but for the dependent ones. Equals keep their order."""
    order, falls, count = scratch.order, scratch.falls, 0
    for j in range(first, stop):
        if falls[j] >= 0:
            place = count
            while place and falls[j] > falls[order[place - 1]] * (1 + 1e-9):
                order[place] = order[place - 1]
                place -= 1
            order[place] = j
            count += 1
    return count


@nested
def _bound(
    tree: Tree, scratch: Scratch, depth: int, floor: Floats, inherited: float, enough: float
) -> int:
    """Give each child its bound, by taking in the candidates from the last to the first.

    Bounds below `enough` rule nothing out, so from there on the parent's is `inherited`. Gives the
    number of candidates that were taken in.
    """
    count, rss, bounds = tree.candidates[depth], tree.rss[depth], tree.bounds[depth]
    gram, columns, xr = tree.gram[depth], scratch.gram, scratch.xr
    taken, i = 0, count - 1
    while i >= 0 and rss >= enough:
        # One more row of a Cholesky factor, with the inverse of its diagonal.
        row, left = columns[taken], gram[i, i]
        for a in range(taken):
            value, earlier = gram[i, scratch.order[a]], columns[a]
            for b in range(a):
                value -= row[b] * earlier[b]
            row[a] = value = value * earlier[a]
            left -= value * value
        if left > floor[tree.names[depth, i]]:
            row[taken], scratch.order[taken] = 1 / np.sqrt(left), i
            for y in range(len(xr)):
                value = tree.xr[depth, y, i]
                for b in range(taken):
                    value -= row[b] * xr[y, b]
                xr[y, taken] = value = value * row[taken]
                rss -= value * value
            taken += 1
        bounds[i] = rss
        i -= 1
    for earlier_child in range(i + 1):
        bounds[earlier_child] = inherited
    return taken


@nested
def _record(tree: Tree, best: Best, depth: int, name: int, rss: float, margin: float) -> None:
    """Note the subset of the `depth` predictors being visited and `name`, wherever it is best."""
    size = depth + 1
    while size < len(best.rss) and rss < best.rss[size] - margin:
        best.rss[size], best.sizes[size] = rss, depth + 1
        for level in range(depth):
            best.members[size, level] = tree.names[level, tree.child[level] - 1]
        best.members[size, depth] = name
        size += 1
