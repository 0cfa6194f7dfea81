"""Gradient boosting: small trees, each fitted to what the earlier ones left (ESL 10.10)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

from annotated_types import Le

from biasvar.arrays import Floats
from biasvar.methods.base import Count, Parameter, Positive, Shape, Solver
from biasvar.methods.cart.family import MOST_TREES, Cart, Whole, log_grid, runs, tree_seconds
from biasvar.methods.costs import PASS
from biasvar.scenarios.sample import column_count

Trees = Annotated[Whole, Le(MOST_TREES)]
Share = Annotated[Positive, Le(1)]


@dataclass(frozen=True, kw_only=True)
class Boosting(Cart):
    """Descends the squared error from the mean, or for classes the log loss from their shares."""

    parameters: ClassVar = {
        "trees": Parameter(Trees, 1),
        "depth": Parameter(Count, 1),
        "rate": Parameter(Share, 1),
        "min_leaf": Parameter(Count, -1),
        "subsample": Parameter(Share, 0),
    }
    default_parameter: ClassVar = "trees"
    shares: ClassVar = tuple(parameters)

    trees: Trees = 100
    depth: Count = 3
    rate: Share = 0.1
    subsample: Share = 1.0

    def solver(self, x: Floats, seeds: Sequence[int]) -> Solver:
        from biasvar.methods.cart.solvers import BoostingSolver

        return BoostingSolver(x, seeds, self, self.runs())

    def grid(self, shape: Shape) -> tuple[Any, ...]:
        if self.parameter == "trees":
            return (0, *log_grid(min(100 / self.rate, 10_000), 30))
        if self.parameter == "depth":
            return (1, 2, 3, 4, 6, 8)
        if self.parameter == "rate":
            return (0.003, 0.01, 0.03, 0.1, 0.3, 1.0)
        if self.parameter == "subsample":
            return (0.1, 0.25, 0.5, 0.75, 1.0)
        return super().grid(shape)

    def runs(self) -> dict[tuple, list[int]]:
        """The positions that differ only in their number of trees."""
        return runs(*map(self.each, ("depth", "min_leaf", "rate", "subsample")))

    def seconds(self, shape: Shape) -> float:
        total = super().seconds(shape)
        residuals = shape.fits * shape.n * (12 if self.classes else 5) * PASS
        for (depth, min_leaf, _, subsample), positions in self.runs().items():
            trees = self.limits("trees", positions).max() * column_count(self.classes)
            growing = tree_seconds(shape, subsample * shape.n, shape.p, depth, min_leaf)
            total += trees * (growing + residuals)
        return total
