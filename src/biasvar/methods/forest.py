"""A random forest: the mean of trees grown on bootstrap samples (Breiman, 2001; ESL 15)."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import isqrt
from typing import Annotated, Any, ClassVar

from annotated_types import Le

from biasvar.arrays import Floats
from biasvar.methods.base import Count, Parameter, Shape, Solver
from biasvar.methods.cart.family import MOST_TREES, Cart, Whole, log_grid, runs, tree_seconds

Trees = Annotated[Count, Le(MOST_TREES)]


@dataclass(frozen=True, kw_only=True)
class Forest(Cart):
    """Each split is the best among `features` predictors, drawn afresh. With all, it is bagging."""

    parameters: ClassVar = {
        "features": Parameter(Count, 1),
        "trees": Parameter(Trees, -1),  # more trees have the same bias and less variance
        "min_leaf": Parameter(Count, -1),
        "depth": Parameter(Whole, 1),
    }
    default_parameter: ClassVar = "features"
    shares: ClassVar = tuple(parameters)
    bags: ClassVar = True

    features: Count | None = None
    trees: Trees = 200

    def solver(self, x: Floats, seeds: Sequence[int]) -> Solver:
        from biasvar.methods.cart.solvers import ForestSolver

        return ForestSolver(x, seeds, self, self.runs(x.shape[2]))

    def runs(self, p: int) -> dict[tuple, list[int]]:
        """The positions that one forest serves. `features` is √p for classes, or p/3, if unset."""
        usual = isqrt(p) if self.classes else max(p // 3, 1)
        tried = [min(features or usual, p) for features in self.each("features")]
        return runs(tried, self.each("min_leaf"))

    def grid(self, shape: Shape) -> tuple[Any, ...]:
        if self.parameter == "features":
            return log_grid(shape.p, 6)
        if self.parameter == "trees":
            return (1, 2, 5, 10, 20, 50, 100, 200, 500)
        return super().grid(shape)

    def refusal(self, shape: Shape) -> str | None:
        return self._too_many(self.features, shape) if self.parameter != "features" else None

    def unsupported(self, value: Any, shape: Shape) -> str | None:
        return self._too_many(value, shape) if self.parameter == "features" else None

    def seconds(self, shape: Shape) -> float:
        total, drawn = super().seconds(shape), 0.632 * shape.n
        for (features, min_leaf), positions in self.runs(shape.p).items():
            trees, depth = (self.limits(name, positions).max() for name in ("trees", "depth"))
            total += trees * tree_seconds(shape, drawn, features, depth, min_leaf, self.classes)
        return total

    def _too_many(self, features: int | None, shape: Shape) -> str | None:
        if features and features > shape.p:
            return f"features can be at most the number of predictors, {shape.p}"
        return None
