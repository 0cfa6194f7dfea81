"""Distances to the nearest row of each class, which settle tied votes whatever the labels."""

from itertools import pairwise

import numpy as np

from biasvar.arrays import Bools, Floats, Ints
from biasvar.methods.local.neighbours import Neighbours, Search
from biasvar.methods.local.space import RELATIVE, Sites, Space


def class_distances(x: Floats, labels: Ints, classes: int, at: Floats, metric: str) -> Floats:
    """From each point of `at` (m, p) to the nearest row of each class, or inf. Gives (K, m).

    Distances that are equal to within rounding come back exactly equal.
    """
    space = Space(x, metric)
    points = space.place(at)
    distances = np.full((classes, len(at)), np.inf)
    for label in np.unique(labels):
        distances[label] = Search(Sites(space, x[labels == label], space.distinct)).nearest(points)
    return _levelled(distances, space, points)


def held_out_class_distances(
    x: Floats, labels: Ints, classes: int, rows: Ints, bounds: Ints, metric: str
) -> Floats:
    """The same from each held-out row, to the training rows of its split. Gives (K, T)."""
    space = Space(x, metric)
    needed, point = np.unique(rows, return_inverse=True)
    points = space.place(x[needed])
    split = np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))
    distances = np.full((classes, len(rows)), np.inf)
    for label in np.unique(labels):
        member = labels == label
        sites = Sites(space, x[member], space.distinct)
        held = member[rows]
        site = sites.of_row[member.cumsum()[rows[held]] - 1]
        pairs, counts = np.unique(split[held] * len(sites) + site, return_counts=True)
        emptied = pairs[counts == np.bincount(sites.of_row)[pairs % len(sites)]]
        distances[label] = _nearest_kept(sites, points, point, split, emptied)
    return _levelled(distances, space, points[point])


def _nearest_kept(sites: Sites, points: Floats, point: Ints, split: Ints, emptied: Ints) -> Floats:
    """The distance to the nearest site, leaving out the pairs split·G + site in `emptied`."""
    distances = np.empty(len(point))

    def answer(near: Neighbours, lists: Ints, queries: Ints) -> Bools:
        gone = np.isin(split[queries, None] * len(sites) + near.site[lists], emptied)
        distances[queries] = np.where(gone, np.inf, near.distance[lists]).min(axis=1)
        return distances[queries] <= near.reach[lists]

    Search(sites).answer(points, point, 8, answer)
    return distances


def _levelled(distances: Floats, space: Space, points: Floats) -> Floats:
    """Give tied distances (K, m) the least of their values, in the units of x."""
    order, slack = distances.argsort(axis=0), space.slack(points)
    ranked = np.take_along_axis(distances, order, axis=0)
    for nearer, further in pairwise(ranked):
        np.copyto(further, nearer, where=further <= nearer * (1 + RELATIVE) + slack)
    np.put_along_axis(distances, order, ranked, axis=0)
    return distances * space.unit
