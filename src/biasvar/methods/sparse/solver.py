"""A path of slopes, found from the centred cross products XᵀX and Xᵀy alone.

With the data centred on all rows, a split's products are those of all rows less those of the rows
V that it holds out, and less tμμᵀ for the mean μ of the t rows that are left. So a split costs in
proportion to the rows that it leaves out.
"""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from biasvar.arrays import Floats, Ints
from biasvar.methods.base import Coefficients, Fit, Solver, Splits, take_responses, take_rows
from biasvar.methods.basis.orthonormal import EPSILON
from biasvar.methods.sparse.sizes import NARROW, SHARED_GRAM

# A predictor depends on others if they leave less than this share of its sum of squares.
DEPENDENT = 1e-12
# Subtraction that leaves less than this share of a sum of squares has lost too many digits.
CANCELLED = 1e-3


class Products(NamedTuple):
    """Centred cross products of some training rows, for each replicate.

    XᵀX is `gram` − `rows`ᵀ`rows`, or `rows`ᵀ`rows` where `gram` has no rows. A wide design is never
    multiplied out, since a path needs only the columns that it chooses.
    """

    gram: Floats  # (B, p, p) or (B, 0, p)
    rows: Floats  # (R, any number, p)
    squares: Floats  # (R, p): the diagonal of XᵀX
    floor: Floats  # (R, p): a predictor with no more than this left is dependent
    xy: Floats  # (R, q, p)
    yy: Floats  # (R, q)
    t: int  # the number of training rows


class Training(NamedTuple):
    """All that a fit needs to know of its rows."""

    products: Products
    centre: Floats  # (B or R, p): the mean of x
    level: Floats  # (R, q): the mean of y


# Gives slopes (R, q, C, p), with NaN where it gave up.
Search = Callable[[Products], Floats]


class SparseSolver(Solver):
    """`whole_gram` says that `search` needs all of XᵀX. `gave_up` is the reason for its NaNs."""

    def __init__(
        self, x: Floats, search: Search, whole_gram: bool = False, gave_up: str = ""
    ) -> None:
        super().__init__(x)
        self.search, self.gave_up = search, gave_up
        self.narrow = whole_gram or x.shape[-1] <= NARROW

    def refit(self, y: Floats, rows: Ints, at: Floats) -> Floats:
        training = self._only(take_rows(self.x, rows), take_responses(y, rows))
        return _predict(self._terms(self.search, training), at)

    def fit(self, y: Floats, at: Floats, variance: Floats | None = None) -> Fit:
        level = y.mean(axis=-1)
        training = Training(self._whole(y - level[..., None]), self._centre, level)
        terms = self._terms(self.search, training)
        names = ("intercept", *range(self.x.shape[-1]))
        coefficients = Coefficients(names, terms, np.broadcast_to(np.nan, terms.shape))
        return Fit(_predict(terms, self.x), _predict(terms, at), coefficients=coefficients)

    def held_out(self, y: Floats, splits: Splits) -> Floats:
        return self._held_out(y, splits, self.search)

    def _held_out(self, y: Floats, splits: Splits, search: Search) -> Floats:
        level = y.mean(axis=-1)
        centred = y - level[..., None]
        whole, paths = self._whole(centred), []
        for start, stop in zip(splits.bounds[:-1], splits.bounds[1:], strict=True):
            held = splits.rows[:, start:stop]
            x_held = take_rows(self.x, held)
            rows = self._without(whole, x_held, take_responses(centred, held), level)
            if rows is None:
                [(kept, _)] = Splits(held, np.array([0, stop - start]), splits.n)
                rows = self._only(take_rows(self.x, kept), take_responses(y, kept))
            paths.append(_predict(self._terms(search, rows), x_held))
        return np.concatenate(paths, axis=-1)

    @cached_property
    def _centre(self) -> Floats:
        return self.x.mean(axis=1)

    @cached_property
    def _centred(self) -> Floats:
        return self.x - self._centre[:, None]

    @cached_property
    def _gram(self) -> Floats:
        B, _, p = self.x.shape
        if self.narrow or p <= SHARED_GRAM:
            return self._centred.mT @ self._centred
        return np.empty((B, 0, p))

    def _whole(self, y: Floats) -> Products:
        """Of all rows, for centred responses."""
        return _products(self._centred, self._centre, y, self._gram)

    def _only(self, x: Floats, y: Floats) -> Training:
        centre, level = x.mean(axis=1), y.mean(axis=-1)
        x, y = x - centre[:, None], y - level[..., None]
        gram = x.mT @ x if self.narrow else x[:, :0]
        return Training(_products(x, centre, y, gram), centre, level)

    def _without(self, whole: Products, x: Floats, y: Floats, level: Floats) -> Training | None:
        """All rows but these, if subtracting them is quick and accurate."""
        t = whole.t - x.shape[1]
        if whole.gram.size == 0 or t < x.shape[1]:
            return None
        x = x - self._centre[:, None]
        # The mean of the rows that are left, as one more row to take away.
        x_shift = (self._residue[:, None] - x.sum(axis=1, keepdims=True)) / t
        y_shift = -y.sum(axis=-1, keepdims=True) / t
        x = np.concatenate([x, np.sqrt(t) * x_shift], axis=1)
        y = np.concatenate([y, np.sqrt(t) * y_shift], axis=-1)
        squares, yy = whole.squares - np.einsum("rvp,rvp->rp", x, x), whole.yy - np.vecdot(y, y)
        if (squares < CANCELLED * whole.squares).any() or (yy < CANCELLED * whole.yy).any():
            return None
        gram, rows = (whole.gram - x.mT @ x, x[:, :0]) if self.narrow else (whole.gram, x)
        products = Products(
            gram, np.ascontiguousarray(rows), squares, whole.floor, whole.xy - y @ x, yy, t
        )
        return Training(products, self._centre + x_shift[:, 0], level + y_shift[..., 0])

    @cached_property
    def _residue(self) -> Floats:
        """The sum of the centred rows, which rounding keeps from 0 if x lies far from 0."""
        return self._centred.sum(axis=1)

    def _terms(self, search: Search, training: Training) -> Floats:
        """Intercepts, then slopes: (R, q, C, 1 + p)."""
        products, centre, level = training
        slopes = search(products)
        intercepts = level[..., None, None] - slopes @ centre[:, None, :, None]
        if np.isnan(intercepts).any():
            for r, c in np.argwhere(np.isnan(intercepts).any(axis=(1, 3))).tolist():
                self.failures[r, c] = self.gave_up
        return np.concatenate([intercepts, slopes], axis=-1)


def _products(x: Floats, centre: Floats, y: Floats, gram: Floats) -> Products:
    """From x (B, t, p) and y (R, q, t), both centred, and XᵀX if it has been multiplied out."""
    R, (_, t, p) = len(y), x.shape
    if gram.size:
        rows, squares = np.empty((R, 0, p)), gram.diagonal(axis1=1, axis2=2)
    else:
        rows, squares = _for_each(x, R), np.einsum("btp,btp->bp", x, x)
    # A value is rounded in proportion to its size before centring, so a constant is not quite one.
    floor = np.maximum(DEPENDENT * squares, t * (8 * EPSILON * centre) ** 2)
    gram = np.ascontiguousarray(gram)
    return Products(
        gram, rows, _for_each(squares, R), _for_each(floor, R), y @ x, np.vecdot(y, y), t
    )


def _for_each(values: Floats, R: int) -> Floats:
    """A plain array with a row for each replicate, as the kernels take it."""
    return values.repeat(R // len(values), axis=0)


def _predict(terms: Floats, at: Floats) -> Floats:
    path = terms[..., 1:] @ at.mT[:, None]
    path += terms[..., :1]
    return path
