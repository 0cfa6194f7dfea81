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

# A predictor depends on others if they leave less than this share of its sum of squares.
DEPENDENT = 1e-12
# Subtraction that leaves less than this share of a sum of squares has lost too many digits.
CANCELLED = 1e-3
# From this many predictors and points, it pays to predict from only the predictors in use.
MANY = 200


class Gram(NamedTuple):
    """XᵀX = xᵀx − lessᵀless, a column at a time.

    A wide design is never multiplied out, since a path needs only the columns that it chooses.
    Those of xᵀx are kept as they are found, while there is room, and so serve every split.
    """

    columns: Floats  # (B, room, p)
    slots: Ints  # (B, p): where each predictor's is in `columns`, or −1
    filled: Ints  # (B,): how many are there
    x: Floats  # (B, any number, p)
    less: Floats  # (R, any number, p)

    @classmethod
    def whole(cls, matrix: Floats) -> "Gram":
        B, p, _ = matrix.shape
        slots, nothing = np.arange(p)[None].repeat(B, axis=0), np.empty((B, 0, p))
        return cls(np.ascontiguousarray(matrix), slots, np.full(B, p), nothing, nothing)

    @classmethod
    def lazy(cls, x: Floats, room: int) -> "Gram":
        B, _, p = x.shape
        columns, slots, filled = np.empty((B, room, p)), np.full((B, p), -1), np.full(B, 0)
        return cls(columns, slots, filled, np.ascontiguousarray(x), np.empty((B, 0, p)))


class Products(NamedTuple):
    """Centred cross products of some training rows, for each replicate."""

    gram: Gram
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
    """`room` is for that many columns of XᵀX; at p, all are multiplied out at once.

    `gave_up` is the reason for any NaN from `search`.
    """

    def __init__(self, x: Floats, search: Search, room: int, gave_up: str = "") -> None:
        super().__init__(x)
        self.search, self.room, self.gave_up = search, room, gave_up
        self.narrow = room >= x.shape[-1]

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
    def _gram(self) -> Gram:
        x = self._centred
        return Gram.whole(x.mT @ x) if self.narrow else Gram.lazy(x, self.room)

    def _whole(self, y: Floats) -> Products:
        """Of all rows, for centred responses."""
        return _products(self._centred, self._centre, y, self._gram)

    def _only(self, x: Floats, y: Floats) -> Training:
        centre, level = x.mean(axis=1), y.mean(axis=-1)
        x, y = x - centre[:, None], y - level[..., None]
        gram = Gram.whole(x.mT @ x) if self.narrow else Gram.lazy(x, 0)
        return Training(_products(x, centre, y, gram), centre, level)

    def _without(self, whole: Products, x: Floats, y: Floats, level: Floats) -> Training | None:
        """All rows but these, if subtracting them is quick and accurate."""
        t = whole.t - x.shape[1]
        if t < x.shape[1]:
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
        if self.narrow:
            gram = Gram.whole(whole.gram.columns - x.mT @ x)
        else:
            gram = whole.gram._replace(less=np.ascontiguousarray(x))
        products = Products(gram, squares, whole.floor, whole.xy - y @ x, yy, t)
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


def _products(x: Floats, centre: Floats, y: Floats, gram: Gram) -> Products:
    """From x (B, t, p) and y (R, q, t), both centred."""
    B, t, _ = x.shape
    squares = np.einsum("btp,btp->bp", x, x)
    # A value is rounded in proportion to its size before centring, so a constant is not quite one.
    floor = np.maximum(DEPENDENT * squares, t * (8 * EPSILON * centre) ** 2)
    squares, floor = (values.repeat(len(y) // B, axis=0) for values in (squares, floor))
    return Products(gram, squares, floor, y @ x, np.vecdot(y, y), t)


def _predict(terms: Floats, at: Floats) -> Floats:
    """From intercepts and slopes (R, q, C, 1 + p), at points (B or R, m, p)."""
    slopes, (_, m, p) = terms[..., 1:], at.shape
    if min(m, p) < MANY:
        path = slopes @ at.mT[:, None]
    else:
        path = np.empty((*terms.shape[:3], m))
        for r, own in enumerate(slopes):
            used = np.flatnonzero(own.any(axis=(0, 1)))
            np.matmul(own[..., used], at[r % len(at)].take(used, axis=1).T, out=path[r])
    path += terms[..., :1]
    return path
