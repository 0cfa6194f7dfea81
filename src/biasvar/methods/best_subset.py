"""Best subset selection: of all least-squares fits on `size` predictors, the one that fits best.

The search is exact (`sparse/branch_and_bound.py`). Its cost grows exponentially, so a size that it
could not finish is refused before any job starts.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from math import comb

import numpy as np

from biasvar.arrays import Floats
from biasvar.methods.base import Shape, Solver
from biasvar.methods.costs import PASS
from biasvar.methods.sparse.family import SubsetMethod, most_predictors
from biasvar.methods.sparse.solver import SparseSolver

LONGEST = 30.0  # seconds for one fit to hard data, beyond which a size is refused
LONGEST_BY_DEFAULT = 0.03  # and beyond which the default grid leaves it out
STEPS = 3e11  # a few minutes, after which a fit on unusually hard data fails


@dataclass(frozen=True, kw_only=True)
class BestSubset(SubsetMethod):
    def solver(self, x: Floats, seeds: Sequence[int]) -> Solver:
        from biasvar.methods.sparse.branch_and_bound import best_slopes

        search = partial(best_slopes, np.array(self.values, dtype=np.int64), STEPS)
        gave_up = "too many subsets fit almost equally well to search them all; lower size"
        return SparseSolver(x, search, self.room(*x.shape[1:]), gave_up)

    def grid(self, shape: Shape) -> tuple[int, ...]:
        return tuple(range(largest_size(shape, LONGEST_BY_DEFAULT) + 1))

    def refusal(self, shape: Shape) -> str | None:
        sizes = [size for size in self.values if size and size <= most_predictors(shape)]
        largest = largest_size(shape, LONGEST)
        if max(sizes, default=0) <= largest:
            return None
        return (
            f"an exact search for {max(sizes)} of {shape.p:,} predictors would not finish; "
            f"keep size at {largest} or below, or use forward_selection or lasso"
        )

    def room(self, n: int, p: int) -> int:
        return p

    def seconds(self, shape: Shape) -> float:
        """Where a few predictors stand out, as is usual, a search takes a tenth of its longest."""
        return super().seconds(shape) + shape.fits * search_seconds(max(self.values), shape) / 10

    def memory(self, shape: Shape) -> float:
        return super().memory(shape) + 8.0 * (max(self.values) + 3) * shape.p**2


def largest_size(shape: Shape, seconds: float) -> int:
    """The largest size whose search takes no longer than this."""
    size, most = 0, most_predictors(shape)
    while size < most and (size == 0 or search_seconds(size + 1, shape) <= seconds):
        size += 1
    return size


def search_seconds(size: int, shape: Shape) -> float:
    """For one fit to hard data, where many predictors matter alike. Measured, as in `costs.py`.

    No search visits more than all the subsets. Where there are more rows than predictors, bounds
    also hold the time to 3 ms at p = 20, and each further predictor multiplies that by 1.57.
    """
    p = shape.p
    subsets = min(sum(comb(p, k) for k in range(size + 1)), 10**100)
    seconds = subsets * PASS * (5 + 50 * min(size / p, 0.5))
    return min(seconds, 3e-3 * 1.57 ** (p - 20)) if p + 1 < min(shape.rows, 200) else seconds
