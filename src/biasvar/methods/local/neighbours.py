"""Lists of the nearest sites, found by sorting, from a tree or along a line, in bounded memory."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from biasvar.arrays import Bools, Floats, Ints
from biasvar.methods.compiled import compiled
from biasvar.methods.costs import LISTED, sorting_seconds, tree_seconds
from biasvar.methods.local.space import Sites, widen

FEW_SITES = 2**11  # their index leaves a 32-bit key enough digits for the distance


class Neighbours(NamedTuple):
    """For each of m points, w sites in order of distance."""

    site: NDArray[np.uint32]  # (m, w)
    distance: Floats  # (m, w)
    reach: Floats  # (m,): every site that is nearer than this is listed
    slack: Floats  # (m,): see `Space.slack`


# Given lists, the list of each of some queries and those queries, says which are now answered.
Answer = Callable[[Neighbours, Ints, Ints], Bools]


class Search:
    """Finds neighbours among `sites`, and remembers those of the sites themselves."""

    def __init__(self, sites: Sites, remember_points: bool = False) -> None:
        self.sites = sites
        self.remember_points = remember_points
        self._known: dict[tuple[bool, int], tuple[Floats, Neighbours]] = {}

    def answer(self, points: Floats, point: Ints, width: int, answer: Answer) -> None:
        """Answer queries at points[point] from lists `width` long, or as much longer as needed.

        Ties and held-out rows make that length unknown beforehand. Queries stay in their order.
        """
        queries, find = np.arange(len(point)), self._remembered
        while len(queries):
            width = min(width, len(self.sites))
            done = np.empty(len(queries), dtype=bool)
            for part, lists, chosen in _parts(points, point, max(1, LISTED // width)):
                near = find(part, width)
                done[chosen] = answer(near, lists, queries[chosen])
            if done.all() or width == len(self.sites):
                return
            queries = queries[~done]
            needed, point = np.unique(point[~done], return_inverse=True)
            points, width, find = points[needed], 3 * width, self.find

    def find(self, at: Floats, width: int) -> Neighbours:
        (G, p), m = self.sites.x.shape, len(at)
        site, distance = np.empty((m, width), dtype=np.uint32), np.empty((m, width))
        near = Neighbours(site, distance, np.empty(m), self.sites.space.slack(at))
        if p == 1:
            line, order = self._line
            _walk(at[:, 0], line.searchsorted(at[:, 0]), line, order, site, distance)
            near.reach[:] = distance[:, -1]
        elif tree_seconds(G, p, width) < sorting_seconds(G, p, width):
            for start in range(0, m, 1024):
                block = slice(start, start + 1024)
                found = self._tree.query(at[block], width, p=self.sites.space.power)
                distance[block], site[block] = (array.reshape(-1, width) for array in found)
            near.reach[:] = distance[:, -1]
        else:
            for block, gaps in self.sites.gaps(at):
                self._sort(gaps, site[block], distance[block], near.reach[block])
        if width == G:
            near.reach[:] = np.inf
        return near

    def nearest(self, at: Floats) -> Floats:
        """The distance from each point to its nearest site."""
        G, p = self.sites.x.shape
        if p == 1 or tree_seconds(G, p, 1) < sorting_seconds(G, p, 1):
            return self.find(at, 1).distance[:, 0]
        least = np.empty(len(at))
        for block, gaps in self.sites.gaps(at):
            gaps.min(axis=1, out=least[block])
        return np.sqrt(least) if self.sites.space.power == 2 else least

    def _remembered(self, at: Floats, width: int) -> Neighbours:
        """Longer lists are not reused: earlier calls would then change the order of sums."""
        own = at is self.sites.x
        if not (own or self.remember_points):
            return self.find(at, width)
        points, near = self._known.pop((own, width), (at, None))
        if near is None or not (own or np.array_equal(points, at)):
            near = self.find(at, width)
        self._known[own, width] = at, near
        self._known = dict(list(self._known.items())[-3:])  # only the latest are kept
        return near

    def _sort(self, gaps: Floats, site: Any, distance: Floats, reach: Floats) -> None:
        """Sort integers that hold a distance's leading digits and then its site.

        NumPy sorts those with vector instructions, many times faster than it finds an order.
        """
        G, width = gaps.shape[1], site.shape[1]
        real, whole = (np.float32, np.int32) if G <= FEW_SITES else (np.float64, np.int64)
        low = (1 << (G - 1).bit_length()) - 1
        keys: Any = np.empty(gaps.shape, whole)
        _make_keys(gaps, whole(low), keys.view(real), keys)
        if max(256, 2 * width) < G:
            keys.partition(width + 4)  # the first few places take a slower route
            keys = keys[:, : width + 4]
        keys.sort()
        np.bitwise_and(keys[:, :width], low, out=site, casting="unsafe")
        # One step down, since the cast may have rounded up.
        reach[:] = np.maximum((keys[:, width - 1] & ~low) - 1, 0).view(real)
        jumbled = np.zeros(len(gaps), dtype=bool)
        if _finish(gaps, self.sites.space.power == 2, site, distance, reach, jumbled):
            order = distance[jumbled].argsort()
            for array in (site, distance):
                array[jumbled] = np.take_along_axis(array[jumbled], order, axis=1)

    @cached_property
    def _line(self) -> tuple[Floats, Ints]:
        """One predictor's values in ascending order between two infinities, and their sites."""
        order = self.sites.x[:, 0].argsort()
        return np.concatenate([[-np.inf], self.sites.x[order, 0], [np.inf]]), order

    @cached_property
    def _tree(self) -> Any:
        from scipy.spatial import cKDTree

        return cKDTree(self.sites.x)


def stretched(answer: Answer, sites: Sites, point: Ints, split: Ints, stretch: Floats) -> Answer:
    """`answer`, for queries at sites[point] that multiply the predictors by stretch[split].

    Each list is measured again and sorted. No distance shrinks by more than the least factor, so
    that much of its reach remains.
    """

    def restretched(near: Neighbours, lists: Ints, queries: Ints) -> Bools:
        factors, site = stretch[split[queries]], near.site[lists]
        distance = np.empty(site.shape)
        _remeasure(sites.x, point[queries], factors, sites.space.power, site, distance)
        reach, slack = near.reach[lists] * factors.min(axis=1), near.slack[lists]
        own = Neighbours(site, distance, reach, slack * factors.max(axis=1))
        return answer(own, np.arange(len(queries)), queries)

    return restretched


@compiled
def _remeasure(
    x: Floats, point: Ints, factors: Floats, power: float, site: Any, distance: Floats
) -> None:
    """Fill in the stretched distances from x[point], and mend the order by insertion."""
    for i in range(len(site)):
        for j in range(site.shape[1]):
            g, d = site[i, j], 0.0
            for k in range(x.shape[1]):
                d = widen(d, abs(x[g, k] - x[point[i], k]) * factors[i, k], power)
            d, place = np.sqrt(d) if power == 2 else d, j
            while place > 0 and distance[i, place - 1] > d:
                distance[i, place], site[i, place] = distance[i, place - 1], site[i, place - 1]
                place -= 1
            distance[i, place], site[i, place] = d, g


def _parts(points: Floats, point: Ints, size: int) -> Iterator[tuple[Floats, Ints, Any]]:
    """Runs of `size` points, each with the queries that are at them."""
    if len(points) <= size:
        yield points, point, slice(None)
        return
    for start in range(0, len(points), size):
        chosen = np.flatnonzero((point >= start) & (point < start + size))
        if len(chosen):
            yield points[start : start + size], point[chosen] - start, chosen


@compiled
def _walk(at: Floats, above: Ints, line: Floats, order: Ints, site: Any, distance: Floats) -> None:
    """Step outwards from each point, always to the nearer side; line[above] is the next above.

    Eight points take turns, since each step must wait for the one before.
    """
    m, width = site.shape
    for start in range(0, m, 8):
        for j in range(width):
            for i in range(np.uint64(start), np.uint64(min(start + 8, m))):
                right = above[i]
                left = right - j - 1
                down, up = at[i] - line[np.uint64(left)], line[np.uint64(right)] - at[i]
                rises = up < down
                distance[i, j] = up if rises else down
                site[i, j] = order[np.uint64((right if rises else left) - 1)]
                above[i] = right + 1 if rises else right


@compiled
def _make_keys(gaps: Floats, low: Any, rounded: Any, keys: Any) -> None:
    """Write each gap to `rounded`, which is `keys` as floats, and its site over the `low` bits."""
    for i in range(len(gaps)):
        for g in range(gaps.shape[1]):
            rounded[i, g] = gaps[i, g]
        for g in range(gaps.shape[1]):
            keys[i, g] = keys[i, g] & ~low | g


@compiled
def _finish(
    gaps: Floats, squared: bool, site: Any, distance: Floats, reach: Floats, jumbled: Bools
) -> int:
    """Fill in the distances, and mend the order where keys were too short to tell.

    Lists that are too far out of order for an insertion sort are marked and counted.
    """
    m, width = site.shape
    count = 0
    for i in range(m):
        for j in range(width):
            distance[i, j] = gaps[i, site[i, j]]
        if squared:
            reach[i] = np.sqrt(reach[i])
            for j in range(width):
                distance[i, j] = np.sqrt(distance[i, j])
        falls = 0
        for j in range(width - 1):
            falls += distance[i, j + 1] < distance[i, j]
        moves = 0
        for j in range(1, width if falls else 0):
            d, g, place = distance[i, j], site[i, j], j
            while place > 0 and distance[i, place - 1] > d:
                distance[i, place], site[i, place] = distance[i, place - 1], site[i, place - 1]
                place -= 1
            distance[i, place], site[i, place] = d, g
            moves += j - place
            if moves > 16 * width:
                jumbled[i] = True
                count += 1
                break
    return count
