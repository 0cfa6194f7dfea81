"""Means with standard errors that come from the spread between independent groups.

Replicates that share test points, or a design, form a group; others are each their own. On own
data a group is one reshuffle, or one row.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from biasvar.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class Groups:
    """The mean and the number of valid values in each of G groups, both (G, ...)."""

    means: Floats
    counts: Ints

    @classmethod
    def of(cls, values: Floats, size: int) -> "Groups":
        """Group consecutive values (R, ...); NaN ones are left out."""
        valid = ~np.isnan(values)
        return cls(np.where(valid, values, 0), valid.astype(int)).coarsened(size)

    def coarsened(self, size: int) -> "Groups":
        """With every `size` consecutive groups made into one."""
        if size == 1:
            return self
        shape = (-1, size, *self.means.shape[1:])
        counts = self.counts.reshape(shape).sum(axis=1)
        totals = (self.means * self.counts).reshape(shape).sum(axis=1)
        return Groups(totals / np.maximum(counts, 1), counts)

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

    def half_width(self) -> Floats:
        """Of the 95% interval; wider than 1.96 standard errors when groups are few."""
        return t_quantile((self.counts > 0).sum(axis=0) - 1) * self.estimate()[1]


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


def heavy_tailed(largest: Floats, mean: Floats, count: Ints) -> Bools:
    """Whether one replicate makes too much of a mean of values that are not negative.

    With exponential tails its share would be about log(R)/R. Values at rounding level have no tail.
    """
    R = np.maximum(count, 2)
    return (largest > np.maximum(0.1, 4 * np.log(R) / R) * R * mean) & (mean > 1e-20)


def median(values: Floats) -> Floats:
    """Along the first axis, leaving out NaN."""
    ordered, count = np.sort(values, axis=0), (~np.isnan(values)).sum(axis=0)
    middle = np.stack([np.maximum(count - 1, 0) // 2, count // 2])
    return np.take_along_axis(ordered, middle, axis=0).mean(axis=0)
