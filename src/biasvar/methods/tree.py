"""A classification or regression tree, grown greedily and cut back by depth or by pruning."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from biasvar.arrays import Floats
from biasvar.methods.base import Count, Parameter, Shape, Solver
from biasvar.methods.cart.family import Cart, Whole, log_grid, runs, tree_seconds


@dataclass(frozen=True, kw_only=True)
class Tree(Cart):
    """`leaves` picks the largest cost-complexity subtree that has at most so many."""

    parameters: ClassVar = {
        "depth": Parameter(Whole, 1),
        "leaves": Parameter(Count, 1),
        "min_leaf": Parameter(Count, -1),
    }
    default_parameter: ClassVar = "depth"
    shares: ClassVar = ("depth", "min_leaf")

    def solver(self, x: Floats, seeds: Sequence[int]) -> Solver:
        from biasvar.methods.cart.solvers import TreeSolver

        return TreeSolver(x, seeds, self, self.runs())

    def grid(self, shape: Shape) -> tuple[Any, ...]:
        if self.parameter == "leaves":
            return log_grid(shape.rows // self.min_leaf, 30)
        return super().grid(shape)

    def runs(self) -> dict[tuple, list[int]]:
        """The positions that one tree serves. What pruning gives depends on the depth grown to."""
        pruned = self.parameter == "leaves"
        return runs(
            self.each("min_leaf"), self.each("depth") if pruned else [None] * len(self.values)
        )

    def seconds(self, shape: Shape) -> float:
        total = super().seconds(shape)
        for (min_leaf, _), positions in self.runs().items():
            depth = self.limits("depth", positions).max()
            total += tree_seconds(shape, shape.n, shape.p, depth, min_leaf, self.classes)
        return total
