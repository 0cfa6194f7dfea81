"""The lasso's exact path, from one change of the chosen predictors to the next.

For ½·RSS + λ‖β‖₁, the chosen predictors A with signs s satisfy X_Aᵀ(y − Xβ) = λs, and the others
|xᵀ(y − Xβ)| ≤ λ. While A stays the same, both the slopes and those products are linear in λ:

    β_A = b − λd,   Xᵀ(y − Xβ) = c + λa,

where b is least squares on A, c = Xᵀ(y − X_A b), d = (X_AᵀX_A)⁻¹s and a = XᵀX_A d. So d and −a are
the slopes and residual products of a second response, whose products with X_A are s. As λ falls, A
changes when a slope reaches 0 or another predictor's product reaches ±λ (Osborne, Presnell and
Turlach, 2000; Efron and others, 2004). The relaxed lasso, γb + (1 − γ)β, is b − (1 − γ)λd.

Of changes at the same λ, the first predictor's is made first, which cannot cycle (Murty's rule). A
predictor that depends on the chosen ones never has to join them, so A stays independent.
"""

from typing import NamedTuple

import numpy as np

from biasvar.arrays import Floats, Ints
from biasvar.methods.compiled import compiled, nested
from biasvar.methods.sparse.factor import (
    ZERO,
    Factor,
    add,
    back_substitute,
    new_factor,
    remove,
    solve,
    start,
)
from biasvar.methods.sparse.solver import Gram, Products

TIED = 1e-11  # changes whose λ differ by less than this share happen together
ROUNDING = 1e-13  # a product below this share of ‖x‖‖y‖ is 0
NEARLY_DEPENDENT = 1e-10  # and above this share, a dependent predictor is not quite so
TWIN = 1e-4  # and it stands in for chosen ones if its product falls this nearly as fast as λ
STEPS = 100  # changes allowed for each predictor that can be chosen; a path takes about 1.5


class Columns(NamedTuple):
    """One number for each predictor."""

    floor: Floats  # as in `Products`
    norms: Floats  # ‖x‖‖y‖, the scale of its product with the residuals
    units: Floats  # ‖y‖/‖x‖, the scale of its slope
    weights: Floats  # of its slope in the penalty
    signs: Floats  # its weight with the sign of its slope, or 0 if it is not chosen
    changes: Floats  # the λ at which it would next join or leave


def lasso_slopes(penalties: Floats, relax: Floats, rescaled: bool, products: Products) -> Floats:
    """Slopes (R, q, C, p) at each penalty, which multiplies ‖β‖₁ beside RSS/2t.

    If `rescaled`, each slope's penalty is weighted by its predictor's standard deviation in these
    rows, which is the same as standardising the predictors.
    """
    R, q, p = products.xy.shape
    x_norms, y_norms = np.sqrt(products.squares), np.sqrt(products.yy)[..., None]
    weights = x_norms / np.sqrt(products.t) if rescaled else np.ones((R, p))
    norms = y_norms * x_norms[:, None]
    units = y_norms / np.where(x_norms > 0, x_norms, np.inf)[:, None]
    columns = Columns(products.floor, norms, units, weights, np.zeros((R, q, p)), np.zeros(p))
    factor = new_factor(min(p, products.t - 1), 2, p)
    slopes = np.zeros((R, q, len(penalties), p))
    _fill(slopes, penalties * products.t, np.argsort(-penalties), relax, products, factor, columns)
    return slopes


@compiled
def _fill(
    slopes: Floats,
    lambdas: Floats,
    falling: Ints,
    relax: Floats,
    products: Products,
    factor: Factor,
    stacked: Columns,
) -> None:
    floor, norms, units, weights, signs, changes = stacked
    for r in range(slopes.shape[0]):
        for y in range(slopes.shape[1]):
            start(factor, products.squares[r], products.xy[r, y : y + 1])
            columns = Columns(floor[r], norms[r, y], units[r, y], weights[r], signs[r, y], changes)
            done = _follow(factor, columns, products.gram, r, lambdas, falling, relax, slopes[r, y])
            for c in falling[done:]:
                slopes[r, y, c] = np.nan


@nested
def _follow(
    factor: Factor,
    columns: Columns,
    gram: Gram,
    r: int,
    lambdas: Floats,
    falling: Ints,
    relax: Floats,
    slopes: Floats,
) -> int:
    """Fill in `slopes` (C, p) in the order `falling`, and return how many were reached."""
    floor, signs = columns.floor, columns.signs
    k, done, now = ZERO, ZERO, np.inf
    for _ in range(STEPS * (len(factor.chosen) + 10)):
        solve(factor, k)
        j, now = _next_change(factor, columns, k, now)
        while done < len(falling) and lambdas[falling[done]] >= now * (1 - TIED):
            c = falling[done]
            _write(factor, columns, k, lambdas[c], relax[c], slopes[c])
            done += 1
        if done == len(falling):
            break
        sign = np.sign(factor.xr[0, j]) * columns.weights[j]
        joins = signs[j] == 0
        if not joins or factor.left[j] <= floor[j]:
            leaver = _displaced(factor, k, j, sign, now, signs) if joins else j
            _leave(factor, k, leaver, signs)
            k -= 1
        if joins and factor.left[j] > floor[j]:
            signs[j] = sign
            factor.xr[1, j] += sign
            add(factor, k, j, gram, r)
            k += 1
    return done


@nested
def _next_change(factor: Factor, columns: Columns, k: int, now: float) -> tuple[int, float]:
    """The predictor that next joins or leaves as λ falls from `now`, and at which λ; 0 if none."""
    floor, norms, units, weights, signs, changes = columns
    c, minus_a, left = factor.xr[0], factor.xr[1], factor.left
    has_room = k < len(factor.chosen)
    for j in range(len(changes)):
        size = abs(c[j])
        closing = weights[j] + minus_a[j] if c[j] > 0 else weights[j] - minus_a[j]
        free = has_room & (left[j] > floor[j]) & (size > ROUNDING * norms[j])
        follows = abs(closing) < TWIN * weights[j]
        twin = (left[j] <= floor[j]) & (size > NEARLY_DEPENDENT * norms[j]) & follows
        at = size / closing if closing * now > size else now
        changes[j] = at if free | twin else 0.0
    for i in range(k):
        j, b, d = factor.chosen[i], factor.slopes[0, i], factor.slopes[1, i]
        crosses = signs[j] * d < 0 and signs[j] * b < -ROUNDING * units[j]
        changes[j] = min(b / d, now) if crosses else 0.0
    first = 0.0
    for j in range(len(changes)):
        first = changes[j] if changes[j] > first else first
    for j in range(len(changes)):
        if changes[j] >= first * (1 - TIED):
            return j, first
    return 0, 0.0


@nested
def _displaced(factor: Factor, k: int, j: int, sign: float, now: float, signs: Floats) -> int:
    """The chosen predictor whose place j takes, when j is all but a mix w of the chosen ones.

    Over a fall in λ too small to resolve, its slope grows and theirs shrink, until one is 0.
    """
    b, d = factor.slopes[0], factor.slopes[1]
    for i in range(k):
        b[i] -= now * d[i]
    mix = d
    for i in range(k):
        mix[i] = factor.W[i, j] / sign
    back_substitute(factor.L, k, mix)
    leaver, soonest = factor.chosen[0], np.inf
    for i in range(k):
        shrinks = signs[factor.chosen[i]] * mix[i] > 1e-4
        if shrinks and b[i] / mix[i] < soonest:
            leaver, soonest = factor.chosen[i], b[i] / mix[i]
    return leaver


@nested
def _leave(factor: Factor, k: int, j: int, signs: Floats) -> None:
    place = 0
    while factor.chosen[place] != j:
        place += 1
    remove(factor, k, place)
    factor.xr[1, j] -= signs[j]
    signs[j] = 0.0


@nested
def _write(
    factor: Factor, columns: Columns, k: int, at: float, relax: float, slopes: Floats
) -> None:
    """The slopes at λ = `at`. Where changes are tied, a chosen predictor's may still be 0."""
    for i in range(k):
        j, b, d = factor.chosen[i], factor.slopes[0, i], factor.slopes[1, i]
        if abs(b - at * d) > ROUNDING * (columns.units[j] + abs(b)):
            slopes[j] = b - (1 - relax) * at * d
