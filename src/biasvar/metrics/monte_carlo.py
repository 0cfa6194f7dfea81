"""Means with standard errors that come from the spread between independent groups.

The replicates of a block share test points, so the block is the group. On own data a group is one
reshuffle, or one row.
"""

from dataclasses import dataclass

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
        values = values.reshape(-1, size, *values.shape[1:])
        valid = ~np.isnan(values)
        counts = valid.sum(axis=1)
        return cls(np.where(valid, values, 0).sum(axis=1) / np.maximum(counts, 1), counts)

    @classmethod
    def join(cls, parts: list["Groups"]) -> "Groups":
        return cls(*map(np.concatenate, zip(*((g.means, g.counts) for g in parts), strict=True)))

    def __sub__(self, other: "Groups") -> "Groups":
        """Paired differences, in the groups that both have."""
        return Groups(self.means - other.means, np.minimum(self.counts, other.counts))

    def column(self, c: int) -> "Groups":
        return Groups(self.means[:, [c]], self.counts[:, [c]])

    @property
    def total(self) -> Ints:
        return self.counts.sum(axis=0)

    def estimate(self) -> tuple[Floats, Floats]:
        """The mean of all values and its standard error, which is exactly 0 if groups agree.

        With weights w summing to 1, the variance of this ratio is G/(G − 1)·Σ w²(mean − estimate)².
        """
        used = self.counts > 0
        first = np.take_along_axis(self.means, used.argmax(axis=0)[None], axis=0)[0]
        offsets = np.where(used, self.means - first, 0)
        w = self.counts / np.where(self.total > 0, self.total, np.nan)
        shift = (w * offsets).sum(axis=0)
        G = np.where(used.sum(axis=0) > 1, used.sum(axis=0), np.nan)
        return first + shift, np.sqrt(G / (G - 1) * ((w * (offsets - shift)) ** 2).sum(axis=0))

    def half_width(self) -> Floats:
        """Of the 95% interval; wider than 1.96 standard errors when groups are few."""
        return t_quantile((self.counts > 0).sum(axis=0) - 1) * self.estimate()[1]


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
