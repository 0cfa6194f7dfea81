"""A classification or regression tree, grown greedily and cut back by depth or by pruning."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from biasvar.arrays import Floats
from biasvar.methods.base import Count, Parameter, Shape, Solver
from biasvar.methods.cart.family import Cart, Whole, log_grid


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

        return TreeSolver(x, seeds, self)

    def grid(self, shape: Shape) -> tuple[Any, ...]:
        if self.parameter == "leaves":
            return log_grid(shape.rows // self.min_leaf, 30)
        return super().grid(shape)
