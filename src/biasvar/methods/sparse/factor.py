"""Least squares on a set of predictors that grows and shrinks by one at a time.

Let the chosen columns be X_A = QLᵀ, with Q orthonormal and L lower triangular. Q itself is never
needed. W = QᵀX gives every predictor's share in it, and holds Lᵀ as its columns A; u = Qᵀy gives
the slopes, L⁻ᵀu. Adding a predictor adds a row to W. Removing one rotates the rows after it, until
L is triangular again. Both cost about k·p for k chosen predictors.
"""

from typing import Any, NamedTuple

import numpy as np

from biasvar.arrays import Floats, Ints
from biasvar.methods.compiled import nested
from biasvar.methods.sparse.solver import Gram

# A count that starts as a literal 0 makes Numba compile twice whatever it is passed to.
ZERO: Any = np.int64(0)


class Factor(NamedTuple):
    """Room for K chosen predictors and q responses. Callers keep the number k that is in use."""

    chosen: Ints  # (K,)
    W: Floats  # (K, p)
    L: Floats  # (K, K)
    u: Floats  # (q, K)
    left: Floats  # (p,): each predictor's sum of squares, once the chosen are taken out of it
    xr: Floats  # (q, p): the predictors' products with the residuals
    slopes: Floats  # (q, K), of the chosen, once `solve` has been called


def new_factor(K: int, q: int, p: int) -> Factor:
    return Factor(
        np.zeros(K, np.int64),
        np.zeros((K, p)),
        np.zeros((K, K)),
        np.zeros((q, K)),
        np.zeros(p),
        np.zeros((q, p)),
        np.zeros((q, K)),
    )


@nested
def start(factor: Factor, squares: Floats, xy: Floats) -> None:
    """Begin again with nothing chosen. Responses beyond those of `xy` are 0."""
    for j in range(len(squares)):
        factor.left[j] = squares[j]
        for y in range(len(factor.xr)):
            factor.xr[y, j] = xy[y, j] if y < len(xy) else 0.0


@nested
def add(factor: Factor, k: int, j: int, gram: Gram, r: int) -> None:
    """Choose predictor j after k others, in replicate r."""
    W, left, p = factor.W, factor.left, len(factor.left)
    new = W[k]
    _column(gram, r, j, new)
    _add_shares(new, W, k, j, -1.0)
    length = np.sqrt(left[j])
    for i in range(p):
        new[i] /= length
        left[i] -= new[i] * new[i]
    for i in range(k):
        new[factor.chosen[i]] = 0.0
        factor.L[k, i] = W[i, j]
    factor.chosen[k], factor.L[k, k], new[j], left[j] = j, length, length, 0.0
    for y in range(len(factor.xr)):
        xr = factor.xr[y]
        factor.u[y, k] = step = xr[j] / length
        for i in range(p):
            xr[i] -= step * new[i]


@nested
def _column(gram: Gram, r: int, j: int, column: Floats) -> None:
    """Fill in column j of replicate r's XᵀX."""
    b = r % len(gram.slots)
    columns, slot = gram.columns[b], gram.slots[b, j]
    if slot >= 0:
        _copy(columns[slot], column)
    else:
        for i in range(len(column)):
            column[i] = 0.0
        _add_shares(column, gram.x[b], gram.x.shape[1], j, 1.0)
        if gram.filled[b] < len(columns):
            gram.slots[b, j] = gram.filled[b]
            _copy(column, columns[gram.filled[b]])
            gram.filled[b] += 1
    _add_shares(column, gram.less[r % len(gram.less)], gram.less.shape[1], j, -1.0)


@nested
def _copy(source: Floats, target: Floats) -> None:
    for i in range(len(target)):
        target[i] = source[i]


@nested
def _add_shares(total: Floats, rows: Floats, count: int, j: int, sign: float) -> None:
    """Add column j of ± rowsᵀrows, over the first rows. Four at a time, to write `total` less."""
    for m in range(0, count - 3, 4):
        a, b, c, d = rows[m], rows[m + 1], rows[m + 2], rows[m + 3]
        wa, wb, wc, wd = sign * a[j], sign * b[j], sign * c[j], sign * d[j]
        for i in range(len(total)):
            total[i] += wa * a[i] + wb * b[i] + wc * c[i] + wd * d[i]
    for m in range(count - count % 4, count):
        a = rows[m]
        wa = sign * a[j]
        for i in range(len(total)):
            total[i] += wa * a[i]


@nested
def remove(factor: Factor, k: int, place: int) -> None:
    """Give up the predictor at this place among the k chosen."""
    W, u, chosen, p = factor.W, factor.u, factor.chosen, len(factor.left)
    for m in range(place, k - 1):
        chosen[m] = j = chosen[m + 1]
        upper, lower = W[m], W[m + 1]
        length = np.sqrt(upper[j] ** 2 + lower[j] ** 2)
        cos, sin = upper[j] / length, lower[j] / length
        for i in range(p):
            upper[i], lower[i] = cos * upper[i] + sin * lower[i], cos * lower[i] - sin * upper[i]
        lower[j] = 0.0
        for y in range(len(u)):
            first, second = u[y, m], u[y, m + 1]
            u[y, m], u[y, m + 1] = cos * first + sin * second, cos * second - sin * first
        for i in range(m + 1):
            factor.L[m, i] = W[i, j]
    last = W[k - 1]
    for i in range(p):
        factor.left[i] += last[i] * last[i]
    for y in range(len(u)):
        xr, step = factor.xr[y], u[y, k - 1]
        for i in range(p):
            xr[i] += step * last[i]


@nested
def solve(factor: Factor, k: int) -> None:
    """Fill in the slopes of the first k chosen predictors."""
    for y in range(len(factor.u)):
        slopes = factor.slopes[y]
        _copy(factor.u[y], slopes[:k])
        back_substitute(factor.L, k, slopes)


@nested
def back_substitute(L: Floats, k: int, values: Floats) -> None:
    """Multiply the first k values by L⁻ᵀ, in place."""
    for m in range(k - 1, -1, -1):
        row = L[m]
        values[m] = value = values[m] / row[m]
        for i in range(m):
            values[i] -= value * row[i]


@nested
def write_slopes(factor: Factor, k: int, slopes: Floats) -> None:
    """Put least squares on the first k chosen predictors into `slopes` (q, p), which is 0."""
    solve(factor, k)
    for y in range(len(slopes)):
        for i in range(k):
            slopes[y, factor.chosen[i]] = factor.slopes[y, i]
