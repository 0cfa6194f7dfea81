"""Distances, and when two of them count as equal.

Inputs carry rounding: 0.3 − 0.2 is not 0.2 − 0.1, least of all after adding 1e9. So, seen from a
point a, every distance from d up to

    d + RELATIVE·(d + s) + ROUNDING·‖a‖

is tied with d, where s is the size of the predictors' interquartile ranges. The last term covers
the storage of a and of the two rows; the other, arithmetic and text written to 15 digits.
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from biasvar.arrays import Floats, Ints
from biasvar.methods.compiled import aligned, compiled, nested

ROUNDING = 4 * float(np.finfo(float).eps)
RELATIVE = 2e-13
POWERS = {"euclidean": 2.0, "manhattan": 1.0, "chebyshev": np.inf}

BLOCK = 2**16  # distances worked on at once: they stay in the processor's cache
TILE = 384  # sites whose predictors stay in its nearest cache, while point after point meets them
MANY_PREDICTORS = 12  # from here a matrix product is quicker than differences
NONE = np.empty((0, 0))


class Space:
    """A metric, with the scale and precision of a training set x (n, p)."""

    def __init__(self, x: Floats, metric: str = "euclidean") -> None:
        columns = np.sort(np.ascontiguousarray(x.T))
        quarter = len(x) // 4
        ranges = columns[:, -1] - columns[:, 0]
        self.power = POWERS[metric]
        # A power of two loses nothing, and keeps squares from overflow and underflow.
        self.unit = 2.0 ** np.frexp(ranges.max())[1]
        self.centre = columns[:, len(x) // 2] / self.unit
        self.varying = ranges > 0
        self.quartile_ranges = (columns[:, -1 - quarter] - columns[:, quarter]) / self.unit
        self.spread = self._norms(self.quartile_ranges)
        self.distinct = bool((columns[:, 1:] != columns[:, :-1]).all(axis=1).any())

    def place(self, x: Floats) -> Floats:
        """Rows in this space's unit, which everything else here expects."""
        return np.divide(x, self.unit, order="C", dtype=float)

    def slack(self, at: Floats) -> Floats:
        """The part of the tolerance at each point that does not depend on the distance."""
        return RELATIVE * self.spread + ROUNDING * self._norms(at)

    def _norms(self, x: Floats) -> Floats:
        """Constant predictors do not count: they add nothing to any difference of distances."""
        sizes = np.abs(x[..., self.varying])
        if self.power == np.inf:
            return sizes.max(axis=-1, initial=0)
        return (sizes**self.power @ np.ones(sizes.shape[-1])) ** (1 / self.power)


class Sites:
    """The distinct rows of x. Working on these keeps heavily tied data as cheap as any other.

    They are sorted by the last predictor if that is asked for, or if some rows repeat.
    """

    def __init__(self, space: Space, x: Floats, distinct: bool = False, sort: bool = False) -> None:
        self.space = space
        self.x = space.place(x)  # (G, p)
        self.of_row: Ints = np.arange(len(x))
        self.renumbered = False  # whether site i may be another than row i
        if sort or not distinct:
            order = np.lexsort(self.x.T)
            rows = self.x[order]
            first = np.append(True, (rows[1:] != rows[:-1]).any(axis=1))
            self.renumbered = sort or not first.all()
            if self.renumbered:
                self.x, self.of_row[order] = rows[first], first.cumsum() - 1

    def __len__(self) -> int:
        return len(self.x)

    def repeat(self, rows: Ints) -> None:
        """Stand for x[rows] from now on, which has every row of x once or more."""
        self.renumbered |= not np.array_equal(rows, np.arange(len(self.of_row)))
        self.of_row = self.of_row[rows]

    def gaps(self, at: Floats, stretch: Floats = NONE) -> Iterator[tuple[slice, Floats]]:
        """Distances to every site, squared if Euclidean, for one block of points after another.

        Each block overwrites the one before. `stretch` (m, p) multiplies each point's differences.
        """
        by_product = self.space.power == 2 and at.shape[1] >= MANY_PREDICTORS and not len(stretch)
        size = max(BLOCK // len(self), 64 if by_product else 4)
        buffer = aligned(min(size, len(at)), len(self))
        for start in range(0, len(at), size):
            points = at[start : start + size]
            gaps = buffer[: len(points)]
            if by_product:
                centred = points - self.space.centre
                np.matmul(centred, self._centred.T, out=gaps)
                _from_products(points, self.x, (centred**2).sum(axis=1), self._lengths, gaps)
            else:
                factors = stretch[start : start + size]
                _from_differences(points, self._columns, factors, self.space.power, gaps)
            yield slice(start, start + len(points)), gaps

    @cached_property
    def _columns(self) -> Floats:
        columns = aligned(*self.x.T.shape)
        columns[:] = self.x.T
        return columns

    @cached_property
    def _centred(self) -> Floats:
        return self.x - self.space.centre

    @cached_property
    def _lengths(self) -> Floats:
        return (self._centred**2).sum(axis=1)


@nested
def tied_up_to(distance: float, slack: float) -> float:
    return distance * (1 + RELATIVE) + slack


@nested
def widen(gap: float, step: float, power: float) -> float:
    """A distance, squared if Euclidean, after one more predictor's absolute difference."""
    if power == 2:
        return gap + step * step
    if power == 1:
        return gap + step
    return step if step > gap else gap


@compiled
def _from_differences(
    at: Floats, columns: Floats, stretch: Floats, power: float, gaps: Floats
) -> None:
    p, G = columns.shape
    for start in range(0, G, TILE):
        first, last = np.uint64(start), np.uint64(min(start + TILE, G))
        for i in range(len(at)):
            # Two predictors to a pass; one past the last counts for nothing.
            for j in range(0, p, 2):
                k = min(j + 1, p - 1)
                u, v = (stretch[i, j], stretch[i, k]) if len(stretch) else (1.0, 1.0)
                a, b, v = at[i, j], at[i, k], v if k > j else 0.0
                for g in range(first, last):
                    gap = widen(gaps[i, g] if j else 0.0, abs(columns[j, g] - a) * u, power)
                    gaps[i, g] = widen(gap, abs(columns[k, g] - b) * v, power)


@compiled
def _from_products(at: Floats, x: Floats, a2: Floats, x2: Floats, gaps: Floats) -> None:
    """‖a − x‖² = ‖a‖² + ‖x‖² − 2a·x, except where that cancels enough digits to upset a tie."""
    G, p = x.shape
    for i in range(len(at)):
        length, close = a2[i], 0
        for g in range(G):
            gaps[i, g] = length + x2[g] - 2 * gaps[i, g]
            close += 32 * gaps[i, g] < length + x2[g]
        for g in range(G if close else 0):
            if 32 * gaps[i, g] < length + x2[g]:
                gap = 0.0
                for j in range(p):
                    gap += (at[i, j] - x[g, j]) * (at[i, j] - x[g, j])
                gaps[i, g] = gap
