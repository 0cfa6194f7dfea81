"""The terms of a logistic model, in coordinates that suit Newton's method."""

from collections.abc import Callable
from functools import cached_property
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from biasvar.arrays import Floats, Ints
from biasvar.methods.whitening import Scaling, centred_frame, whiten, with_intercept


class Design(NamedTuple):
    """Some rows' terms, with d coefficients θ for the intercept and the t scaled terms."""

    z: Floats  # (d, rows)
    frame: Floats  # (1 + t, d): from θ to the coefficients of the scaled terms
    ridge: Floats  # (d,): the squared norm of the slopes, in the terms' own units, is Σ ridge·θ²


class Terms:
    """The scaled terms of one total degree, for each design in x (B, n, p)."""

    def __init__(self, x: Floats, degree: int, penalised: bool) -> None:
        self.penalised = penalised
        self.expand = expansion(x, degree, penalised)
        terms = self.expand(x)
        self.scaling = Scaling(terms)
        self.train = with_intercept(self.scaling(terms))

    def at(self, points: Floats) -> Floats:
        """The constant and the scaled terms at points (R or B, m, p)."""
        return with_intercept(self.scaling(self.expand(points)))

    @cached_property
    def whole(self) -> list[Design]:
        """Each design on all of its rows."""
        return [self.design(b, slice(None)) for b in range(len(self.train))]

    def design(self, b: int, rows: Ints | slice) -> Design:
        """Without a penalty any basis gives the same fit, so the terms are whitened.

        A penalty stays diagonal only if terms are rescaled, or rotated in their own units. They
        are rotated just when dependent, to be rid of the directions that the rows do not see.
        """
        train = self.train[b, rows]
        scaled, factor = train[:, 1:], self.scaling.factor[b, 0]
        frame = whiten(scaled[None], self.scaling.resolution[[b]])[0]
        frame = frame[:, frame.any(axis=0)]
        ridge = np.zeros(frame.shape[1])
        if self.penalised:
            mean, varies = scaled.mean(axis=0, keepdims=True), factor > 0
            axes = np.eye(len(factor))[:, varies]
            if len(ridge) - 1 < varies.sum():
                spread = varies / np.where(varies, factor, 1.0)
                own = np.linalg.svd((scaled - mean) * spread, full_matrices=False).Vh
                axes = own[: len(ridge) - 1].T * spread[:, None]
                axes /= np.linalg.norm(axes, axis=0)
            frame = centred_frame(mean, axes)
            ridge[1:] = ((axes * factor[:, None]) ** 2).sum(axis=0)
        return Design(np.ascontiguousarray((train @ frame).T), frame, ridge)


def expansion(x: Floats, degree: int, penalised: bool) -> Callable[[Floats], Floats]:
    """The map from points to their terms, the constant aside."""
    if degree == 1:
        return lambda points: points
    if not penalised:
        from biasvar.methods.polynomial_basis import PolynomialBasis

        basis = PolynomialBasis(x, degree)
        return lambda points: basis.at(points)[..., 1:]
    centre, columns = x.mean(axis=1, keepdims=True), range(x.shape[2])
    factors = [f for d in range(degree) for f in combinations_with_replacement(columns, d + 1)]

    def products(points: Floats) -> Floats:
        centred = points - centre
        return np.stack([centred[..., f].prod(axis=-1) for f in factors], axis=-1)

    return products
