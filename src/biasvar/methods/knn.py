"""k nearest neighbours: the mean, or the median, of the responses of the k nearest rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np

from biasvar.arrays import Floats
from biasvar.methods.base import Count, Method, Parameter, Shape, Solver, site_memory
from biasvar.methods.costs import (
    CALL,
    LANE,
    LISTED,
    PASS,
    RESORTED,
    list_width,
    sorting_seconds,
    tree_seconds,
)


@dataclass(frozen=True, kw_only=True)
class Knn(Method):
    """Rows tied at the k-th distance, to within rounding, share the weight that is left."""

    parameters: ClassVar = {"k": Parameter(Count, -1)}
    default_parameter = "k"
    parametric = False
    has_slopes = False

    metric: Literal["euclidean", "manhattan", "chebyshev"] = "euclidean"
    average: Literal["mean", "median"] = "mean"

    def solver(self, x: Floats, seeds: Sequence[int]) -> Solver:
        from biasvar.methods.local.knn_solver import KnnMean, KnnMedian

        return (KnnMean if self.linear else KnnMedian)(x, self.values, self.metric)

    @property
    def linear(self) -> bool:
        return self.average == "mean"

    @property
    def tie_metric(self) -> str:
        return self.metric

    def grid(self, shape: Shape) -> tuple[Any, ...]:
        """Evenly spaced in log k. Time grows as n·k, so beyond 500 rows k stops at 500."""
        largest = max(1, min(shape.rows, 500))
        ks = np.geomspace(1, largest, 30).round().astype(int)
        if self.classes == 2:  # an odd number of votes cannot tie
            ks = np.where(ks % 2 == 1, ks, ks - 1)
        return tuple(np.unique(ks).tolist())

    def refusal(self, shape: Shape) -> str | None:
        if self.classes and not self.linear:
            return "a median cannot estimate class probabilities; use average: mean"
        return None

    def unsupported(self, value: Any, shape: Shape) -> str | None:
        return f"k can be at most the {shape.rows} training rows" if value > shape.rows else None

    def rescales(self, shape: Shape) -> bool:
        return shape.p == 1 or shape.leave_one_out or max(self.values) <= RESORTED

    def seconds(self, shape: Shape) -> float:
        sites, p, width = shape.sites, shape.p, self._width(shape)
        if p == 1 and sites == shape.n and self.linear:  # only the ends of each window are read
            width = min(width, 3 * len(self.values))
        search = min(sorting_seconds(sites, p, width), tree_seconds(sites, p, width))
        if p == 1:  # a walk along the sorted line
            search = 3 * PASS * width
        average = PASS / 2 * (width + len(self.values)) * max(2, self.classes)
        if not self.linear:  # a median merges each neighbour into a sorted list
            average = width * (15 * PASS + width * LANE)
        return 200 * CALL + shape.queries * (search + average) + 2 * shape.held * average

    def memory(self, shape: Shape) -> float:
        listed = min((shape.n + shape.points) * self._width(shape), LISTED)
        return super().memory(shape) + 1e6 + 20 * listed + site_memory(self, shape)

    def _width(self, shape: Shape) -> int:
        return min(list_width(max(k or 1 for k in self.values), 0.2), shape.n, shape.distinct)
