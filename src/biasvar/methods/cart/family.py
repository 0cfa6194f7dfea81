"""What the three tree methods have in common before they see data. It loads no kernel."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from math import log2
from typing import Annotated, Any, ClassVar

import numpy as np
from annotated_types import Ge

from biasvar.arrays import Ints
from biasvar.methods.base import Count, Method, Shape
from biasvar.methods.costs import CALL, PASS
from biasvar.scenarios.sample import column_count

Whole = Annotated[int, Ge(0)]
MOST_TREES = 100_000
UNLIMITED = 2**31


def limit(value: int | None) -> int:
    return UNLIMITED if value is None else min(int(value), UNLIMITED)


def log_grid(most: float, count: int) -> tuple[int, ...]:
    """Up to `count` whole numbers from 1 to `most`, evenly spaced in their logarithms."""
    return tuple(np.unique(np.geomspace(1, max(most, 1), count).round()).astype(int).tolist())


def runs(*settings: Iterable[Hashable]) -> dict[tuple, list[int]]:
    """The positions on a path that have each combination of these settings."""
    positions = defaultdict(list)
    for c, key in enumerate(zip(*settings, strict=True)):
        positions[key].append(c)
    return positions


def sorted_below(p: int, features: int) -> int:
    """The size of node below which sorting the columns tried beats keeping all p in order."""
    return max(16 * p // features - 80, 0)


def tree_seconds(
    shape: Shape, rows: float, features: int, depth: int, min_leaf: int, classes: int = 0
) -> float:
    """To grow one tree in each of a replicate's fits, and to send its points down them."""
    leaves = max(min(rows / min_leaf / (3 if classes else 1), shape.distinct), 2)
    levels = 1.4 * log2(leaves)  # greedy splits are uneven
    if depth < levels:
        levels, leaves = depth, min(leaves, 2**depth)
    ordering = 0.4 * min(shape.p, 10 * features)
    trying = features * (2.5 if classes > 2 else 0.8)
    growing = rows * (levels * (ordering + trying + 3) + 0.4 * shape.p) + leaves * (
        70 + 3 * features
    )
    growing *= min(1 + shape.n / 100_000, 3)  # as the rows outgrow the processor's caches
    return PASS * (shape.fits * growing + (shape.points + 2 * shape.n) * (1.2 * levels + 1))


@dataclass(frozen=True, kw_only=True)
class Cart(Method):
    parametric: ClassVar = False
    has_slopes: ClassVar = False
    stochastic: ClassVar = True  # even a single tree draws among splits that tie
    scale_free: ClassVar = True

    depth: Whole | None = None
    min_leaf: Count = 1

    @property
    def tie_metric(self) -> str:
        """Tied classes share the decision: by the nearest row, a tied leaf would act as 1-NN."""
        return "none"

    def grid(self, shape: Shape) -> tuple[Any, ...]:
        if self.parameter == "depth":
            return tuple(range(min(round(2 * log2(max(shape.rows, 2))), shape.rows - 1) + 1))
        if self.parameter == "min_leaf":
            return log_grid(shape.rows // 2, 12)
        return self.values

    def seconds(self, shape: Shape) -> float:
        """What sorting the rows and writing the path cost. Each method adds its trees."""
        cells = shape.p * (shape.n * (30 + 10 * shape.fits) + 2 * shape.points)
        return 70 * CALL * shape.fits + PASS * (cells + 4 * self._path_size(shape))

    def memory(self, shape: Shape) -> float:
        rows = shape.n * (70 * shape.p + 200 + 32 * column_count(self.classes))
        return rows + 16 * shape.points * shape.p + 16 * self._path_size(shape)

    def _path_size(self, shape: Shape) -> int:
        return len(self.values) * column_count(self.classes) * (shape.n + shape.points)

    def limits(self, setting: str, positions: Iterable[int]) -> Ints:
        """A whole-number setting at some positions, as kernels take it."""
        values = self.each(setting)
        return np.array([limit(values[c]) for c in positions], np.int64)
