"""Cutting training rows into splits that respect their classes, their groups and their times.

A unit is a group of rows, or a row that has no group. Where rows have groups or times, a batch
has one replicate.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from biasvar.arrays import Floats, Ints
from biasvar.fitting.batch import Split
from biasvar.fitting.block import Training
from biasvar.methods import Splits
from biasvar.scenarios import Scenario

DIAGRAM_ROWS = 20

AnySplits = Sequence[Split | Splits]


def pairs(splits: AnySplits) -> Iterator[Split]:
    """One split at a time."""
    for each in splits:
        yield from [each] if isinstance(each, Split) else map(Split._make, each)


def held_rows(splits: AnySplits) -> Ints:
    """The held-out rows of one split after another, (R, T)."""
    return np.hstack([each.held if isinstance(each, Split) else each.rows for each in splits])


def held_counts(splits: AnySplits) -> Ints:
    """How many rows each split holds out."""
    return np.hstack(
        [each.held.shape[1] if isinstance(each, Split) else np.diff(each.bounds) for each in splits]
    )


def complements(held: Sequence[Ints], n: int) -> Splits:
    """Splits that hold out these rows, each (R, v), and train on all the others."""
    return Splits(np.hstack(held), np.cumsum([0, *(rows.shape[1] for rows in held)]), n)


class Units:
    """The units of some training rows, numbered from 0."""

    def __init__(self, n: int, groups: Ints | None) -> None:
        self.grouped = groups is not None
        self.of_row = np.arange(n) if groups is None else np.unique(groups, return_inverse=True)[1]
        self.sizes = np.bincount(self.of_row)

    def __len__(self) -> int:
        return len(self.sizes)

    def shuffled(self, rng: np.random.Generator, y: Floats, stratify: bool) -> Ints:
        """In random order, but from the largest, and with each class together if `stratify`.

        Units that are taken at even steps from this order are a fair share of rows and classes.
        The classes come in an order that their names do not set.
        """
        order = rng.permutation(len(self))
        if stratify:
            classes = np.empty(len(self))
            classes[self.of_row] = y  # that of a group's last row
            _, first, label = np.unique(classes[order], return_index=True, return_inverse=True)
            order = order[np.argsort(first[label], kind="stable")]
        return order[np.argsort(-self.sizes[order], kind="stable")] if self.grouped else order

    def rows(self, units: Ints) -> Ints:
        """The rows of some units (R, count), as often as each unit is named."""
        if not self.grouped:
            return units
        times_named = np.bincount(units[0], minlength=len(self))
        return np.repeat(np.arange(len(self.of_row)), times_named[self.of_row])[None]


def unit_count(training: Training) -> int:
    return training.n if training.groups is None else len(np.unique(training.groups))


def splittable(training: Training) -> Training:
    """Rows of a single group, or of a single date, can only be split as plain rows."""
    if training.groups is not None and np.ptp(training.groups) == 0:
        training = replace(training, groups=None)
    if training.times is not None and np.ptp(training.times) == 0:
        training = replace(training, times=None)
    return training


def forward(
    training: Training, windows: Iterable[tuple[int, int]], rng: np.random.Generator
) -> list[Split]:
    """Splits that each hold out a window of the distinct times, and train on the earlier ones.

    A group with rows on both sides can serve only one. Such groups are shared between the sides at
    random, the larger share going to training.
    """
    assert training.times is not None
    time, groups = np.unique(training.times, return_inverse=True)[1], training.groups
    splits = []
    for start, stop in windows:
        kept, held = time < start, (time >= start) & (time < stop)
        if groups is not None:
            both = rng.permutation(np.intersect1d(groups[kept], groups[held]))
            tested, trained = np.split(both, [len(both) // 2])
            kept &= ~np.isin(groups, tested)
            held &= ~np.isin(groups, trained)
        if kept.any() and held.any():
            splits.append(Split(np.flatnonzero(kept)[None], np.flatnonzero(held)[None]))
    return splits


def few_rows(scenario: Scenario) -> Training:
    """A small training set to draw diagrams of, in time order if the scenario is."""
    rows = np.arange(DIAGRAM_ROWS)
    x, y = np.zeros((1, DIAGRAM_ROWS, 1)), np.zeros((1, DIAGRAM_ROWS))
    training = Training(scenario, range(1), x, y, "diagram")
    return training if scenario.times is None else replace(training, times=rows)


def diagram(splits: Iterable[Split], ordered: bool) -> list[list[int]]:
    """Unless the rows are `ordered`, they are put in the order in which they are first held out."""
    uses = []
    for kept, held in islice(splits, DIAGRAM_ROWS):
        uses.append(np.bincount(kept[0], minlength=DIAGRAM_ROWS))
        uses[-1][held[0]] = -1
    order = np.arange(DIAGRAM_ROWS) if ordered else np.lexsort(uses[::-1])
    return np.array(uses)[:, order].tolist()
