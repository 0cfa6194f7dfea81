"""Least squares with an intercept, on all predictors or on the first few."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np
from annotated_types import Ge

from biasvar.arrays import Floats
from biasvar.methods.base import Method, Parameter, Shape, Solver
from biasvar.methods.basis.least_squares import LeastSquares
from biasvar.methods.basis.smoother import split_memory

GRID_POINTS = 40


@dataclass(frozen=True, kw_only=True)
class Linear(Method):
    """Where the solution is not unique, the one whose slopes have the least norm."""

    parameters: ClassVar = {"predictors": Parameter(Annotated[int, Ge(0)], 1)}
    parametric: ClassVar = True

    def solver(self, x: Floats, seeds: Sequence[int]) -> Solver:
        return LeastSquares(x, np.array(self._widths(x.shape[-1]), dtype=int))

    def _widths(self, p: int) -> list[int]:
        return [p if value is None else min(value, p) for value in self.values]

    @property
    def linear(self) -> bool:
        return True

    def grid(self, shape: Shape) -> tuple[int | None, ...]:
        """Evenly from 1 to p, and the width n − 1 at which the fit first interpolates."""
        if self.parameter is None:
            return (None,)
        widths = np.linspace(1, shape.p, min(shape.p, GRID_POINTS)).round().astype(int)
        return tuple(sorted({*widths.tolist(), min(shape.n - 1, shape.p)}))

    def unsupported(self, value: int | None, shape: Shape) -> str | None:
        if value is not None and value > shape.p:
            return f"the scenario has only {shape.p} predictor{'s' * (shape.p > 1)}"
        return None

    def size(self, value: int | None, shape: Shape) -> int:
        return 1 + (shape.p if value is None else value)

    def seconds(self, shape: Shape) -> float:
        widths, n = self._widths(shape.p), shape.n
        k = min(max(widths) + 1, n)
        passes = n + shape.points + n * (shape.splits / 4 + shape.leave_one_out)
        nested = 2e-9 * passes * (max(widths) + len(widths)) + 5e-11 * k * k * (passes + 8 * k)
        wide = sum(
            3e-4 + 5e-11 * j * n * (shape.points + 10 * n) for j in widths if j >= shape.rows
        )
        return 4e-5 + nested + wide

    def memory(self, shape: Shape) -> float:
        widths, n = self._widths(shape.p), shape.n
        rank = min(max(widths) + 1, n)
        nested = (8 * n + 3 * shape.points + 4 * rank) * (shape.p + 1 + len(widths))
        # Any fit may turn out to have dependent columns, and then keeps a map of its own.
        shortest = sum(min(j + 1, n) * (j + 1) + n * n * (j >= shape.rows) for j in widths)
        split = (n + rank) * (max(widths) + 1 + len(widths))
        return 8.0 * (nested + 2 * shortest) + split_memory(shape, split)
