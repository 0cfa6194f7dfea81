"""What the three tree methods have in common before they see data. It loads no kernel."""

from dataclasses import dataclass
from math import log2
from typing import Annotated, Any, ClassVar

import numpy as np
from annotated_types import Ge

from biasvar.methods.base import Count, Method, Shape

Whole = Annotated[int, Ge(0)]
MOST_TREES = 100_000


def log_grid(most: float, count: int) -> tuple[int, ...]:
    """Up to `count` whole numbers from 1 to `most`, evenly spaced in their logarithms."""
    return tuple(np.unique(np.geomspace(1, max(most, 1), count).round()).astype(int).tolist())


@dataclass(frozen=True, kw_only=True)
class Cart(Method):
    parametric: ClassVar = False
    stochastic: ClassVar = True  # even a single tree draws among splits that tie
    scale_free: ClassVar = True

    depth: Whole | None = None
    min_leaf: Count = 1

    def grid(self, shape: Shape) -> tuple[Any, ...]:
        if self.parameter == "depth":
            return tuple(range(min(round(2 * log2(max(shape.rows, 2))), shape.rows - 1) + 1))
        if self.parameter == "min_leaf":
            return log_grid(shape.rows // 2, 12)
        return self.values
