"""Means with standard errors that come from the spread between independent groups.

A group is a replicate, or a block whose replicates share a design or test points. On own data it
is a reshuffle, a row, or a group of rows.

A study of a few blocks has too few of them to show a spread. Its replicates are then the groups,
and what a block's replicates owe to their common test points is found inside the blocks: those
points come in independent sets, so replicates and sets form a two-way table.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from biasvar.arrays import Floats, Ints
from biasvar.scenarios.sample import BLOCK

ENOUGH = 19  # degrees of freedom; with fewer, a standard error is widened as a t interval is
SKEW_IGNORED, MOST_FOR_SKEW = 0.1, 0.5  # set by `benchmarks/calibration.py`
RARE = 10  # with fewer events than this, their share is too skewed for its own standard error
EXACT = 1e-13  # a standard error that is this small a part of its mean is rounding alone


@dataclass(frozen=True)
class Groups:
    """The mean and the number of valid values in each of G groups, both (G, ...)."""

    means: Floats
    counts: Ints

    @classmethod
    def of(cls, values: Floats, starts: Ints | None = None) -> "Groups":
        """Values (R, ...), each alone or in runs with these `starts`. NaN ones are left out."""
        valid = ~np.isnan(values)
        values, counts = np.where(valid, values, 0), valid.astype(int)
        if starts is None:
            return cls(values, counts)
        counts = np.add.reduceat(counts, starts)
        return cls(np.add.reduceat(values, starts) / np.maximum(counts, 1), counts)

    def __getitem__(self, index: Any) -> "Groups":
        return Groups(self.means[index], self.counts[index])

    def __sub__(self, other: "Groups") -> "Groups":
        """Paired differences, in the groups that both have."""
        return Groups(self.means - other.means, np.minimum(self.counts, other.counts))

    def __or__(self, other: "Groups") -> "Groups":
        """Each group with the values of both. A mean that they agree on stays exactly as it is."""
        counts = self.counts + other.counts
        step = np.where(other.counts > 0, other.means - self.means, 0) / np.maximum(counts, 1)
        means = np.where(self.counts > 0, self.means + step * other.counts, other.means)
        return Groups(means, counts)

    @property
    def total(self) -> Ints:
        return self.counts.sum(axis=0)

    def estimate(self) -> tuple[Floats, Floats]:
        """The mean of all values and its standard error, which is exactly 0 if groups agree."""
        mean, errors = self.errors()
        return mean, standard_error(errors)

    def errors(self) -> tuple[Floats, Floats]:
        """The mean of all values, and each group's part (G, ...) in its error.

        With weights w summing to 1, that part is w·(group's mean − mean)/√(1 − Σw²). Their squares
        add up to the variance, which for equal groups is the usual s²/G.
        """
        used = self.counts > 0
        first = np.take_along_axis(self.means, used.argmax(axis=0)[None], axis=0)[0]
        offsets = np.where(used, self.means - first, 0)
        total = self.total
        w = self.counts / np.where(total > 0, total, np.nan)
        shift = np.einsum("g...,g...->...", w, offsets)
        freedom = 1 - np.einsum("g...,g...->...", w, w)
        offsets -= shift
        offsets *= w
        return first + shift, offsets / np.sqrt(np.where(freedom > 0, freedom, np.nan))

    def mean(self, by_set: Floats | None = None, plain: bool = False) -> "Mean":
        (estimate, parts), dof = self.errors(), (self.counts > 0).sum(axis=0) - 1
        return Mean(estimate, parts, self.total, dof, by_set, plain)


@dataclass(frozen=True)
class Mean:
    """An estimate, with all that its standard error is made from."""

    estimate: Floats
    parts: Floats  # (G, ...), as `Groups.errors` gives them
    count: Ints  # of the values
    dof: Ints
    by_set: Floats | None  # (r, ..., S): how far each set of test points is from the whole
    plain: bool = False  # whether the standard error is the textbook's, and never widened
    further: float = 0.0  # variance that the groups do not show
    ignored: float = SKEW_IGNORED  # skewness up to this is taken for chance

    @property
    def se(self) -> Floats:
        """Such that the estimate ± 2 of it is about a 95% interval, even from few skewed groups."""
        variance = np.einsum("g...,g...->...", self.parts, self.parts)
        if not self.plain:
            variance = variance * _widening(self.parts, self.dof, self.ignored) ** 2
        if self.by_set is not None:
            variance = variance + _from_test_points(self.by_set) / np.maximum(self.count / BLOCK, 1)
        se = np.sqrt(variance + self.further)
        return np.where(se < EXACT * np.abs(self.estimate), 0, se)

    @property
    def share_se(self) -> Floats:
        """For a mean of noughts and ones, which may all be alike by chance.

        It is at least half the distance to the far end of Wilson's interval.
        """
        R, share = np.maximum(self.count, 1), self.estimate
        centre = (R * share + 2) / (R + 4)
        reach = 2 * np.sqrt(np.maximum(R * share * (1 - share), 0) + 1) / (R + 4)
        rare = R * np.minimum(share, 1 - share) < RARE
        return np.where(rare, np.fmax(self.se, (np.abs(centre - share) + reach) / 2), self.se)

    @property
    def half_width(self) -> Floats:
        """Of the 95% interval."""
        return t_quantile(self.dof if self.plain else np.maximum(self.dof, ENOUGH)) * self.se

    def beyond(self, c: int) -> "Mean":
        """The paired distance of each position on a path from the position c."""
        by_set = None if self.by_set is None else self.by_set - self.by_set[:, [c]]
        parts = self.parts - self.parts[:, [c]]
        return replace(self, estimate=self.estimate - self.estimate[c], parts=parts, by_set=by_set)


def _widening(parts: Floats, dof: Ints, ignored: float = SKEW_IGNORED) -> Floats:
    """The factor by which an interval from few or skewed groups must grow to keep its coverage.

    The interval of a mean of G values with skewness γ misses more often as γ/√G grows (Hall, 1992).
    The samples that miss are those that show least of their skewness, so the factor rises early,
    and then no further.
    """
    scaled = parts / np.where((size := standard_error(parts)) > 0, size, 1)
    skewed = np.abs(np.einsum("g...,g...,g...->...", scaled, scaled, scaled))  # γ/√G
    return few_groups(dof) * (1 + np.clip(2 * (skewed - ignored), 0, MOST_FOR_SKEW))


def few_groups(dof: Ints | Floats | int) -> Floats:
    """How much wider a t interval is with these degrees of freedom than with enough."""
    if np.all(dof >= ENOUGH):
        return np.ones(np.shape(dof))
    return t_quantile(np.clip(np.asarray(dof, float), 1, ENOUGH)) / t_quantile(ENOUGH)


def _from_test_points(by_set: Floats) -> Floats:
    """The variance that one block's mean owes to its test points, from whole blocks' tables.

    A set's mean over a block's replicates also has a tenth of each replicate's own luck with that
    set. The spread between replicates counts that already, so it is taken out.
    """
    S = by_set.shape[-1]
    table = np.moveaxis(by_set.astype(float), -1, 1).reshape(-1, BLOCK, S, *by_set.shape[1:-1])
    common = mean_of_valid(table, axis=1)
    own = np.nansum((table - common[:, None]) ** 2, axis=(0, 1, 2)) / (BLOCK * (BLOCK - 1))
    parts = np.nan_to_num(common).reshape(-1, *common.shape[2:])
    shared = np.maximum(standard_error(parts) ** 2 - own, 0) / (len(table) * S * (S - 1))
    return shared * _widening(parts, np.array(len(table) * (S - 1))) ** 2


class Tally:
    """Groups as they arrive, in bounded memory: beyond the `most`-th, each joins an earlier one.

    Unions of independent groups are independent too, so standard errors stay right.
    """

    def __init__(self, most: int = 2000) -> None:
        self._most, self._seen = most, 0
        self._parts: list[Groups] = []

    def add(self, groups: Groups) -> None:
        while len(groups.means):
            start = self._seen % self._most
            part, groups = groups[: self._most - start], groups[self._most - start :]
            if self._seen < self._most:
                self._parts.append(part)
            else:
                held, place = self.groups, slice(start, start + len(part.means))
                union = held[place] | part
                held.means[place], held.counts[place] = union.means, union.counts
            self._seen += len(part.means)

    @property
    def groups(self) -> Groups:
        means, counts = zip(*((part.means, part.counts) for part in self._parts), strict=True)
        self._parts = [Groups(np.concatenate(means), np.concatenate(counts))]
        return self._parts[0]


def standard_error(errors: Floats) -> Floats:
    """From the parts that `Groups.errors` gives, or from the differences of two such."""
    return np.sqrt(np.einsum("g...,g...->...", errors, errors))


def t_quantile(dof: Floats | Ints | float) -> Floats:
    """The multiple of a standard error that gives a 95% interval."""
    from scipy.special import stdtrit

    distinct, place = np.unique(np.asarray(dof, float), return_inverse=True)
    return stdtrit(distinct, 0.975)[place].reshape(np.shape(dof))


def mean_of_valid(values: Floats, axis: int) -> Floats:
    """Leaving out NaN; NaN where nothing is left."""
    valid = ~np.isnan(values)
    count = valid.sum(axis=axis)
    return np.where(valid, values, 0).sum(axis=axis) / np.where(count > 0, count, np.nan)


def median(values: Floats) -> Floats:
    """Along the first axis, leaving out NaN."""
    ordered, count = np.sort(values, axis=0), (~np.isnan(values)).sum(axis=0)
    middle = np.stack([np.maximum(count - 1, 0) // 2, count // 2])
    return np.take_along_axis(ordered, middle, axis=0).mean(axis=0)
