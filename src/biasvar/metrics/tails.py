"""Whether a few wild fits decide a mean, so that neither it nor its error bar can be trusted.

Looking for an outlier is not enough: the samples that mislead most are those that happen to hold
none. But errors that can be wild also have a telltale shape. The logarithms of light-tailed
errors, such as sums of squares of normals, reach further below their median than above it; those
of heavy-tailed errors reach much further above. The constants are set by the calibration suite.
"""

from typing import NamedTuple

import numpy as np

from biasvar.arrays import Bools, Floats, Ints
from biasvar.metrics.monte_carlo import mean_of_valid, median

ROUNDING = 1e-20  # errors below this have no tail
WIDE = 0.6  # the upward reach, in logarithms, from which 20 values can be heavy-tailed
LOPSIDED = 1.8  # how many times the downward reach it must then be
WEAK = 0.65  # of a wide reach, which is a weak sign
FAINT = 0.5  # the same, where the noise is integrated out
PARETO = 3.0  # from which it is lopsided as only a power law is
WILD = 4  # a wild fit has at least this many times the median error
EXPOSED = 0.3  # of a standard error: what wild positions may add to a tuned model's mean


class Tail(NamedTuple):
    """The shape of some errors, position by position."""

    reach: Floats  # of the largest few above the median, as a multiple of what counts as wide
    lopsided: Floats  # the same reach, over that of the smallest few below the median
    outlier: Bools  # whether one value makes too much of the mean

    @property
    def heavy(self) -> Bools:
        vast = (self.reach > 3) & (self.lopsided > 1.2)  # so far that shape hardly matters
        return self.outlier | vast | ((self.reach > 1) & (self.lopsided > LOPSIDED))

    @property
    def suspect(self) -> Bools:
        """Signs that are enough to doubt a mean of few values."""
        return (self.reach > WEAK) & (self.lopsided > PARETO)

    @property
    def suspect_without_noise(self) -> Bools:
        """The same for a smoother's errors, which vary only with x, and so are mostly steady."""
        return (self.reach > FAINT) & (self.lopsided > LOPSIDED)

    @property
    def suspect_with_noise(self) -> Bools:
        """The same for errors that hold drawn noise, which spreads both ways and hides a shape."""
        return (self.reach > 1) & (self.lopsided > 1)

    def heavy_along(self, order: Ints) -> Bools:
        """On a path, weaker signs are enough next to a position that is heavy-tailed itself."""
        heavy, suspect = (
            self.heavy[order],
            ((self.reach > WEAK) & (self.lopsided > LOPSIDED))[order],
        )
        beside = np.convolve(heavy, [1, 0, 1])[1:-1] > 0
        return (heavy | (beside & suspect))[np.argsort(order)]


def tail_of(early: Floats, largest: Floats, mean: Floats, count: Ints) -> Tail:
    """From the first replicates' values (r, ...), and the largest, mean and count of all.

    With exponential tails the largest of R values would make about log(R)/R of their total.
    """
    R, middle = np.maximum(count, 2), median(early)
    positive = ~(early < 0).any(axis=0)
    outlier = (largest > np.maximum(0.1, 4 * np.log(R) / R) * R * mean) & (mean > ROUNDING)
    ratios = np.maximum(early, ROUNDING) / np.maximum(middle, ROUNDING)
    few = max(round(0.9 * np.sqrt(len(early))), 1)
    up = mean_of_valid(np.log(-np.sort(-ratios, axis=0)[:few]), axis=0)
    down = -mean_of_valid(np.log(np.sort(ratios, axis=0)[:few]), axis=0)
    up = np.where(positive & (middle > ROUNDING), up, 0)
    wide = WIDE * (1 + 0.3 * np.log(max(len(early) / 20, 1)))  # more values reach further
    return Tail(up / wide, up / np.maximum(down, 1e-12), outlier & positive & (middle > 0))


def wild_from(middle: Floats, uninformed: float) -> Floats:
    """The error beyond which a fit is wild, given the median and that of predicting the mean.

    A fit that now and then misses a predictor may be far above its median, but only so far.
    """
    return np.maximum(WILD * middle, 2 * uninformed)


def dangerous(heavy: Bools, largest: Floats, wild: Floats) -> Bools:
    """The heavy-tailed positions that have met a wild fit; all, if one has met a far wilder."""
    return heavy if (heavy & (largest > WILD * wild)).any() else heavy & (largest > wild)


def exposed_to_wild_fits(picked: Ints, heavy: Bools, lift: Floats, se: float) -> bool:
    """Whether a tuned model too often picks positions that are heavy-tailed.

    It may have met no wild fit there itself. `lift` is how far each position's mean, over all the
    replicates, lies above its median.
    """
    return bool(np.sum(picked / picked.sum() * lift, where=heavy) > EXPOSED * se)
