"""Least squares on all monomials up to a total degree."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np
from annotated_types import Ge

from biasvar.arrays import Floats, Ints
from biasvar.methods.base import Method, Parameter, Shape, Solver, Splits
from biasvar.methods.basis.orthonormal import lengths
from biasvar.methods.basis.polynomials import PolynomialBasis, terms
from biasvar.methods.basis.projection import Projection
from biasvar.methods.basis.smoother import Evaluation, split_memory

MOST_TERMS = 5000
LARGEST_TERM = 1e60  # its square, and the square of that, are still finite
OVERFLOW = "the polynomial overflows away from the training rows; lower the degree"


@dataclass(frozen=True, kw_only=True)
class Polynomial(Method):
    """Terms that depend on earlier ones over the rows being fitted are dropped."""

    parameters: ClassVar = {"degree": Parameter(Annotated[int, Ge(0)], 1)}
    default_parameter: ClassVar = "degree"
    parametric: ClassVar = True

    def solver(self, x: Floats, seeds: Sequence[int]) -> Solver:
        return PolynomialSolver(x, np.array(self.values, dtype=int))

    @property
    def linear(self) -> bool:
        return True

    def grid(self, shape: Shape) -> tuple[int, ...]:
        """Up to degree 10, while that leaves two rows to a term; a line wherever one fits."""
        most = max(min(shape.rows // 2, 500), shape.p + 1)
        degrees = [d for d in range(11) if terms(d, shape.p) <= most]
        return tuple(d for d in degrees if not self.unsupported(d, shape))

    def unsupported(self, value: int, shape: Shape) -> str | None:
        if value >= MOST_TERMS or (count := terms(value, shape.p)) > MOST_TERMS:
            return f"it has more terms than the limit of {MOST_TERMS:,}; lower the degree"
        if count > shape.rows:
            return f"its {count} terms outnumber the {shape.rows} training rows"
        if shape.p == 1 and count > shape.distinct:
            return f"its {count} terms outnumber the {shape.distinct} distinct values of x"
        return None

    def size(self, value: int, shape: Shape) -> int:
        return terms(value, shape.p)

    def seconds(self, shape: Shape) -> float:
        k, rows = terms(max(self.values), shape.p), shape.n + shape.points
        passes = rows + shape.n * (shape.splits / 4 + shape.leave_one_out)
        return 5e-5 + 4e-9 * passes * (k + len(self.values)) + 1e-10 * k * k * (passes + 4 * k)

    def memory(self, shape: Shape) -> float:
        k, C = terms(max(self.values), shape.p), len(self.values)
        whole = 8.0 * (8 * shape.n + 4 * shape.points + 4 * k) * (k + C + shape.p)
        return whole + split_memory(shape, (shape.n + k) * (k + C))


class PolynomialSolver(Projection):
    def __init__(self, x: Floats, degrees: Ints) -> None:
        self.degrees = degrees
        self.polynomials = PolynomialBasis(x, int(degrees.max()))
        sizes = np.array([[terms(degree, x.shape[-1]) for degree in degrees]])
        super().__init__(x, self.polynomials.train.mT, sizes)

    def basis_at(self, at: Floats) -> Floats:
        with np.errstate(over="ignore", invalid="ignore"):
            return self.polynomials.at(at).mT

    def _fill(
        self, coordinates: Floats, functions: Floats, covariance: Floats | None, out: Evaluation
    ) -> None:
        """A term that overflows away from the data fails its own degrees, and no lower one."""
        with np.errstate(over="ignore", invalid="ignore"):
            wild = ~(lengths(functions) < LARGEST_TERM)
        functions[wild] = 0
        super()._fill(coordinates, functions, covariance, out)
        failed = np.broadcast_to(
            np.vecdot(self.shrinkage, wild[:, None]) > 0, out.predicted[:, 0].shape[:2]
        )
        for r, c in np.argwhere(failed).tolist():
            out.predicted[r, :, c], self.failures[r, c] = np.nan, OVERFLOW

    def held_out(self, y: Floats, splits: Splits) -> Floats:
        path = super().held_out(y, splits)
        for r, c in np.argwhere(np.isnan(path[:, 0].sum(axis=-1))).tolist():
            self.failures[r, c] = OVERFLOW
        return path

    def rebind(self, x: Floats, designs: Ints, path: Ints) -> "PolynomialSolver":
        return PolynomialSolver(x, self.degrees[path])
