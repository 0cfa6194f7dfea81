"""Least squares on all monomials up to a total degree.

The basis is orthonormal over the training rows, and is built without forming any power.
Each term of degree d is a predictor times a term of degree d − 1, made orthogonal to all before
it (Arnoldi's process). Multiplying by a predictor is symmetric, so only degrees d − 1 and d − 2
have a share in that product, and the same short recurrence gives the terms at any other point.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import comb
from typing import Annotated, ClassVar, NamedTuple

import numpy as np
from annotated_types import Ge

from biasvar.arrays import Floats, Ints
from biasvar.methods.base import Method, Parameter, Shape, Solver, Splits, take_rows
from biasvar.methods.basis.orthonormal import lengths, orthonormalise, rounding, with_constant
from biasvar.methods.basis.projection import Projection, projection_memory, projection_seconds
from biasvar.methods.basis.smoother import Evaluation

MOST_TERMS = 5000
LARGEST_TERM = 1e60  # its square, and the square of that, are still finite
OVERFLOW = "the polynomial overflows away from the training rows; lower the degree"


@dataclass(frozen=True, kw_only=True)
class Polynomial(Method):
    """Terms that depend on earlier ones over the rows being fitted are dropped."""

    parameters: ClassVar = {"degree": Parameter(Annotated[int, Ge(0)], 1)}
    default_parameter: ClassVar = "degree"
    parametric: ClassVar = True
    has_slopes = False
    linear = True
    scale_free = True

    def solver(self, x: Floats, seeds: Sequence[int]) -> Solver:
        return PolynomialSolver(x, np.array(self.values, dtype=int))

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
        """Building the terms costs half as much again as fitting them."""
        return 1.5 * projection_seconds(shape, terms(max(self.values), shape.p), len(self.values))

    def memory(self, shape: Shape) -> float:
        return projection_memory(shape, terms(max(self.values), shape.p), len(self.values))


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
        uses_wild = np.vecdot(self.shrinkage, wild[:, None]) > 0
        failed = np.broadcast_to(uses_wild, out.predicted[:, 0].shape[:2])
        for r, c in np.argwhere(failed).tolist():
            out.predicted[r, :, c], self.failures[r, c] = np.nan, OVERFLOW

    def held_out(self, y: Floats, splits: Splits) -> Floats:
        path = super().held_out(y, splits)
        for r, c in np.argwhere(np.isnan(path[:, 0].sum(axis=-1))).tolist():
            self.failures[r, c] = OVERFLOW
        return path

    def rebind(self, x: Floats, designs: Ints, path: Ints) -> "PolynomialSolver":
        return PolynomialSolver(x, self.degrees[path])


def terms(degree: int, p: int) -> int:
    """The number of monomials in p predictors up to this total degree, the constant included."""
    return comb(degree + p, p)


class _Degree(NamedTuple):
    """Where one degree's terms lie, and the products that they are made from."""

    own: slice
    recent: slice  # the two degrees before
    predictors: Ints | slice
    parents: Ints | slice


def _degrees(degree: int, p: int) -> Iterator[_Degree]:
    """Degrees from 1, each in lexicographic order, where a dependent term's multiples are too."""
    starts, last = [0, 0, 1], [0]
    for _ in range(degree):
        products = [(j, starts[-2] + i) for i, first in enumerate(last) for j in range(first, p)]
        last = [j for j, _ in products]
        starts.append(starts[-1] + len(products))
        own, recent = slice(*starts[-2:]), slice(starts[-4], starts[-2])
        if p == 1:  # slices spare the copies
            yield _Degree(own, recent, slice(None), slice(*starts[-3:-1]))
        else:
            yield _Degree(own, recent, *np.array(products).T)


class PolynomialBasis:
    """All terms up to a total degree for x (B, n, p): the constant first, then degree by degree.

    `train` (B, n, terms) is orthonormal over the rows, but for terms that depend on earlier ones
    there, which are zero everywhere.
    """

    def __init__(self, x: Floats, degree: int) -> None:
        B, n, p = x.shape
        self._x, self._centre = x, x.mean(axis=1)
        z = with_constant(x, self._centre)[:, 1:]
        noise = 8 * rounding(z, self._centre) / np.sqrt(n)
        twins = _twins(x)
        Q = np.empty((B, terms(degree, p), n))
        Q[:, 0] = 1 / np.sqrt(n)
        self._steps = []
        for step in _degrees(degree, p):
            earlier = Q[:, : step.own.start]
            products = z[:, step.predictors] * Q[:, step.parents]
            shares = products @ earlier.mT
            rest = _less(products - shares @ earlier, earlier)
            new, mix = _in_place(rest, noise[:, step.predictors])
            if p > 1:  # cancellation among the new terms magnifies what is left of the earlier
                new = _less(new, earlier)
            Q[:, step.own] = new if twins is None else np.take_along_axis(new, twins, axis=2)
            self._steps.append((step, shares[..., step.recent].copy(), mix))
        self.train = Q.mT

    def at(self, points: Floats) -> Floats:
        """The terms at `points` (B or R, m, p). Gives (B or R, m, terms)."""
        z = with_constant(points, self._centre)[:, 1:]
        _, n, k = self.train.shape
        Q = np.empty((len(z), k, z.shape[-1]))
        Q[:, 0] = 1 / np.sqrt(n)
        for step, shares, mix in self._steps:
            rest = z[:, step.predictors] * Q[:, step.parents]
            rest -= shares @ Q[:, step.recent]
            product = np.multiply if mix.shape[-1] == 1 else np.matmul
            product(mix, rest, out=Q[:, step.own])
        rows = [np.broadcast_to(part, (len(z), *part.shape[1:])) for part in (self._x, points)]
        if (twins := _twins(np.concatenate(rows, axis=1))) is not None:
            b, point = np.nonzero(twins[:, 0, n:] < n)
            Q[b, :, point] = self.train[b % len(self.train), twins[b, 0, n + point]]
        return Q.mT


def _less(vectors: Floats, basis: Floats) -> Floats:
    """What is left of the vectors outside an orthonormal basis."""
    return vectors - (vectors @ basis.mT) @ basis


def _in_place(vectors: Floats, noise: Floats) -> tuple[Floats, Floats]:
    """Orthonormal vectors (B, k, n), zero where dependent, and the matrix that makes them."""
    if vectors.shape[1] == 1:
        length = lengths(vectors)
        mix = 1 / np.where(length > noise, length, np.inf)[..., None]
        return mix * vectors, mix
    basis, mix, independent = orthonormalise(vectors, noise)
    place = np.arange(len(basis))[:, None], independent.cumsum(axis=1) - 1
    kept = independent[..., None]
    return np.where(kept, basis[place], 0), np.where(kept, mix[place], 0)


def _twins(x: Floats) -> Ints | None:
    """For each row, the first that equals it (B, 1, n); None if no design has tied rows.

    Equal rows are given equal terms outright. A high degree would magnify a rounding difference
    between them until it spoiled a prediction, or passed for one more term.
    """
    if np.diff(np.sort(x[..., 0])).all():
        return None
    order = np.lexsort(np.moveaxis(x, -1, 0))
    fresh = np.diff(take_rows(x, order), axis=1, prepend=np.inf).any(axis=-1)
    starts = np.maximum.accumulate(np.where(fresh, np.arange(x.shape[1]), 0), axis=1)
    twins = np.empty_like(order)
    np.put_along_axis(twins, order, np.take_along_axis(order, starts, axis=1), axis=1)
    return twins[:, None]
