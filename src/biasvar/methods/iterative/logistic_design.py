"""The terms of a logistic model, in coordinates that suit Newton's method."""

from collections.abc import Callable
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from biasvar.arrays import Bools, Floats
from biasvar.methods.basis.orthonormal import with_constant
from biasvar.methods.basis.polynomials import PolynomialBasis
from biasvar.methods.basis.principal_axes import principal_axes


class Design(NamedTuple):
    """The constant and the principal components of t terms, at variance 1: d functions in all.

    A penalty on the terms' slopes is diagonal in these, and dependent terms add no function.
    """

    z: Floats  # (d, rows)
    ridge: Floats  # (d,): coefficients θ give slopes whose squared norm is Σ ridge·θ²
    mix: Floats  # (d, 1 + t): each function's intercept at the centre, and its slopes
    centre: Floats  # (t,)
    identified: Bools  # (1 + t,)

    def at(self, terms: Floats) -> Floats:
        """The functions (d, m) at other rows of terms (m, t)."""
        return self.mix @ with_constant(terms[None], self.centre[None])[0]

    def rewhitened(self, weights: Floats) -> tuple["Design", Floats] | None:
        """The same span, orthonormal under the rows' weights, and the map (d, d) from θ to it.

        None if the rows that count do not determine every function.
        """
        counts, (d, n) = weights > 1e-7, self.z.shape
        if counts.sum() < d:
            return None
        rows = self.z[:, counts] * np.sqrt(weights[counts] / n)
        axes, spread, _ = np.linalg.svd(rows, full_matrices=False)
        if spread[-1] < 1e-12 * spread[0]:
            return None
        turn = axes.T / spread[:, None]
        return self._replace(z=turn @ self.z, mix=turn @ self.mix), axes * spread


def designs(terms: Floats) -> list[Design]:
    """One for each table of terms (B, rows, t)."""
    n = terms.shape[1]
    return [
        Design(basis[kept] * n**0.5, n / spectrum[kept], mix[kept] * n**0.5, centre, identified)
        for basis, spectrum, mix, centre, identified in zip(*principal_axes(terms), strict=True)
        for kept in [spectrum > 0]
    ]


def expansion(x: Floats, degree: int, penalised: bool) -> Callable[[Floats], Floats]:
    """The map from points to their terms, the constant aside, as fixed by x (B, n, p)."""
    if degree == 1:
        return lambda points: points
    if not penalised:  # any basis gives the same fit, so take the stable one
        basis = PolynomialBasis(x, degree)
        return lambda points: basis.at(points)[..., 1:]
    centre, columns = x.mean(axis=1, keepdims=True), range(x.shape[2])
    factors = [f for d in range(degree) for f in combinations_with_replacement(columns, d + 1)]

    def products(points: Floats) -> Floats:
        centred = points - centre
        return np.stack([centred[..., f].prod(axis=-1) for f in factors], axis=-1)

    return products
