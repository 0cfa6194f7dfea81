"""Newton's method on the likelihood of K classes, for a path of penalties and all of its folds.

Class 0 has score 0 and class k has score βₖ₋₁·z, so β is (K − 1, d). The design z is (d, n), and y
is (K, n), all zero in a held-out row. The penalty is ½βᵀPβ with P = coupling ⊗ diag(ridge).

Without a penalty every step is a true Newton step. Only those can tell a maximum from the endless
slope of separated classes, on which they keep their length while the gradient vanishes. With a
penalty a minimum exists, and a factorised Hessian, corrected by the secants since (L-BFGS), serves
many steps: a fold starts on the Hessian of the full fit.
"""

from typing import NamedTuple

import numba
import numpy as np

from biasvar.arrays import Floats, Ints
from biasvar.methods.compiled import aligned, compiled, decay, nested
from biasvar.methods.iterative import newton_kernels as dense
from biasvar.methods.iterative.newton_kernels import add, assign, inner, largest

CONVERGED, SEPARATED, FLAT = 0, 1, 2  # flat: the Hessian lost its digits, or the steps never ended
TOLERANCE = 1e-9  # on a step in the coefficients of a whitened design
SECANTS = 30  # the most steps that one Hessian serves


class Work(NamedTuple):
    """The responses of one problem, and what `evaluate` last made of them."""

    y: Floats  # (K, n)
    weight: Floats  # (n,): 1, or 0 if held out
    scores: Floats  # (K − 1, n)
    chances: Floats  # (K, n)
    residual: Floats  # (K − 1, n)
    rows: Floats  # (2, n) scratch
    packed: Floats  # (d, n) scratch
    block: Floats  # (d, d) scratch
    gradient: Floats  # (K − 1, d)
    kept: Ints  # (n,) scratch


def workspace(K: int, d: int, n: int) -> Work:
    shapes = [(K, n), (n,), (K - 1, n), (K, n), (K - 1, n), (2, n), (d, n), (d, d), (K - 1, d)]
    return Work._make([*(aligned(*shape) for shape in shapes), np.empty(n, np.uint64)])


@nested
def score(beta: Floats, z: Floats, scores: Floats) -> None:
    for k in range(len(beta)):
        dense.combine(beta[k], z, scores[k])


@nested
def link(scores: Floats, y: Floats, chances: Floats, residual: Floats, rows: Floats) -> float:
    """Fill in the chances π and the residuals π − y. Gives −Σ y·log π less the normalisers.

    Those are left in rows[0]. A residual is summed as Σₗ πₖyₗ − πₗyₖ, which keeps its digits
    when π is within rounding of 1.
    """
    K, n = y.shape
    loss = 0.0
    if K == 2:
        for i in range(n):
            score = scores[0, i]
            small = decay(abs(score))
            large = 1 / (1 + small)
            rows[0, i] = 1 + small
            first, second = (small * large, large) if score > 0 else (large, small * large)
            chances[0, i], chances[1, i] = first, second
            residual[0, i] = second * y[0, i] - first * y[1, i]
            loss += y[0, i] * score if score > 0 else -y[1, i] * score
        return loss
    for i in range(n):
        rows[0, i] = rows[1, i] = 0.0
    for k in range(K - 1):
        for i in range(n):
            rows[1, i] = scores[k, i] if scores[k, i] > rows[1, i] else rows[1, i]
            residual[k, i] = 0.0
    for k in range(K):
        for i in range(n):
            gap = rows[1, i] - scores[k - 1, i] if k else rows[1, i]
            chances[k, i] = decay(gap)
            rows[0, i] += chances[k, i]
            loss += y[k, i] * gap
    for k in range(K):
        for i in range(n):
            chances[k, i] /= rows[0, i]
    for k in range(1, K):
        for other in range(K):
            if other != k:
                for i in range(n):
                    residual[k - 1, i] += chances[k, i] * y[other, i] - chances[other, i] * y[k, i]
    return loss


@nested
def evaluate(z: Floats, beta: Floats, ridge: Floats, coupling: Floats, work: Work) -> float:
    """The objective at β. Leaves its gradient, and the chances of all rows, in `work`."""
    score(beta, z, work.scores)
    loss = link(work.scores, work.y, work.chances, work.residual, work.rows)
    n = z.shape[1]
    for start in range(0, n, 128):  # one logarithm serves a product of many normalisers
        product = 1.0
        for i in range(np.uint64(start), np.uint64(min(start + 128, n))):
            product *= 1 + work.weight[i] * (work.rows[0, i] - 1)
        loss += np.log(product)
    for k in range(len(beta)):
        dense.project(z, work.residual[k], work.gradient[k])
        for other in range(len(beta)):
            for j in range(len(ridge)):
                pull = coupling[k, other] * ridge[j] * beta[other, j]
                work.gradient[k, j] += pull
                loss += 0.5 * pull * beta[k, j]
    return loss


@nested
def inform(z: Floats, negligible: float, work: Work, out: Floats) -> None:
    """Write the information Σₖ>ₗ (eₖ − eₗ)(eₖ − eₗ)ᵀ ⊗ Σᵢ πₖπₗ·zᵢzᵢᵀ, e₀ = 0, into `out`.

    Rows whose πₖπₗ is `negligible`, and far below its mean, may be skipped: among many classes,
    that is most of them.
    """
    d, n = z.shape
    weights, kept, block, packed = work.rows[1], work.kept, work.block, work.packed
    out.fill(0.0)
    for k in range(1, len(work.y)):
        for other in range(k):
            count, total = 0, 0.0
            for i in range(n):
                weights[i] = work.chances[k, i] * work.chances[other, i] * work.weight[i]
                total += weights[i]
            cutoff = min(negligible, 0.05 * total / n)
            for i in range(n):
                count += weights[i] > cutoff
            if 2 * count > n:
                dense.gram(z, weights, work.rows[0], block)
            else:
                count = 0
                for i in range(n):
                    weight = weights[i]
                    weights[count], kept[count] = weight, i
                    count += weight > cutoff
                for j in range(d):
                    for i in range(count):
                        packed[j, i] = z[j, kept[i]]
                dense.gram(packed, weights[:count], work.rows[0], block)
            a, b = (k - 1) * d, (other - 1) * d
            for i in range(d):
                for j in range(d):
                    out[a + i, a + j] += block[i, j]
                    if other:
                        out[b + i, b + j] += block[i, j]
                        out[a + i, b + j] = out[b + i, a + j] = -block[i, j]


@nested
def penalise(hessian: Floats, ridge: Floats, coupling: Floats) -> None:
    d = len(ridge)
    for k in range(len(coupling)):
        for other in range(len(coupling)):
            for j in range(d):
                hessian[k * d + j, other * d + j] += coupling[k, other] * ridge[j]


@nested
def separates(scores: Floats, y: Floats) -> bool:
    """Whether these scores put no row's class behind another, and some row's clearly ahead.

    The likelihood then rises for ever along the coefficients that gave them.
    """
    K, n = y.shape
    least = most = 0.0
    for k in range(K):
        for other in range(K):
            for i in range(n):
                lead = (scores[k - 1, i] if k else 0.0) - (scores[other - 1, i] if other else 0.0)
                lead = lead if y[k, i] > 0 else 0.0
                least, most = min(least, lead), max(most, lead)
    return most > 0.5 and least > -1e-9 * min(most, 1e3)


@compiled
def predict(betas: Floats, z: Floats, columns: Ints, positions: Ints, out: Floats) -> None:
    """Write class k's chances under betas[c] into out[columns[k], positions[c]], if it has one."""
    K, m = len(columns), z.shape[1]
    scores, residual, rows = np.empty((K - 1, m)), np.empty((K - 1, m)), np.empty((2, m))
    y, chances = np.zeros((K, m)), np.empty((K, m))
    for c in range(len(betas)):
        score(betas[c], z, scores)
        link(scores, y, chances, residual, rows)
        for k in range(K):
            if columns[k] >= 0:
                assign(out[columns[k], positions[c]], 1.0, chances[k])


@nested
def negligible(ridge: Floats, z: Floats) -> float:
    """A weight so small that all rows below it add less to the Hessian than the least ridge."""
    return ridge[min(1, len(ridge) - 1)] / z.shape[1]


@nested
def at_rest(scores: Floats, moves: Floats) -> bool:
    """Whether no score still moves. A short step can move a row of great leverage a long way."""
    moving = 0
    for k in range(len(scores)):
        for i in range(scores.shape[1]):
            moving += abs(moves[k, i]) > 1e-3 * (1 + abs(scores[k, i]))
    return moving == 0


@nested
def direct(factor: Floats, gradient: Floats, secants: Floats, dots: Floats, age: int) -> None:
    """Write the next step into secants[0, age], by the two-loop recursion of L-BFGS.

    `secants` holds the earlier steps and what each did to the gradient; dots[0], their products.
    """
    step = secants[0, age]
    assign(step, -1.0, gradient)
    for a in range(age - 1, -1, -1):
        dots[1, a] = inner(secants[0, a], step) / dots[0, a]
        add(step, -dots[1, a], secants[1, a])
    dense.substitute(factor, step)
    for a in range(age):
        add(step, dots[1, a] - inner(secants[1, a], step) / dots[0, a], secants[0, a])


@numba.njit(inline="always")  # it has one caller, and compiling it apart takes a second more
def minimise(
    z: Floats,
    ridge: Floats,
    coupling: Floats,
    beta: Floats,
    factor: Floats,
    usable: bool,
    secants: Floats,
    dots: Floats,
    work: Work,
) -> int:
    """Move β to the minimum, and leave its chances in `work`. `factor` may be `usable` at once."""
    flat, gradient = beta.reshape(beta.size), work.gradient.reshape(beta.size)
    exact = largest(ridge) == 0
    price = 4 + beta.size / 10  # a new Hessian pays once this many more steps are foreseen
    loss = evaluate(z, beta, ridge, coupling, work)
    age, escapes, first, fresh = 0, 0, 0.0, False
    for _ in range(120 if exact else 500):
        if exact and separates(work.scores, work.y):
            return SEPARATED
        if not usable:
            inform(z, negligible(ridge, z), work, factor)
            penalise(factor, ridge, coupling)
            if not dense.factorise(factor) and exact:
                return FLAT
            age, fresh = 0, True
        direct(factor, gradient, secants, dots, age)
        step, change = secants[0, age], secants[1, age]
        size, decrement = largest(step), -inner(step, gradient)
        # Rounding keeps the steps of a steep fit from ever becoming tiny.
        settled = fresh and decrement < 1e-18 * (1 + loss) and size < 1e-6 * (1 + largest(flat))
        settled = settled or size < TOLERANCE
        if exact:
            # Rows on the boundary hide a separation from β, but not from its steps. One such step
            # proves little: the last to a steep maximum also moves only rows that are not in doubt.
            moves = work.residual
            score(step.reshape(beta.shape), z, moves)
            escapes = escapes + 1 if separates(moves, work.y) else 0
            if escapes == 4:
                return SEPARATED
            settled = settled and at_rest(work.scores, moves)
        if settled and (size < TOLERANCE or not exact):
            return CONVERGED
        assign(change, -1.0, gradient)
        add(flat, 1.0, step)
        ceiling = loss * (1 + 1e-12 * (1 + largest(flat)))
        for _ in range(60):
            loss = evaluate(z, beta, ridge, coupling, work)
            if loss <= ceiling + 1e-13:
                break
            assign(step, 0.5, step)
            add(flat, -1.0, step)
        if settled:
            return CONVERGED
        add(change, 1.0, gradient)
        dots[0, age] = inner(step, change)
        usable = not exact and bool(dots[0, age] > 0) and age + 1 < SECANTS
        if age == 0:
            first = size
        elif usable and age >= price / 8:
            usable = np.log(size / first) * price < np.log(TOLERANCE / size) * age
        age, fresh = age + 1, False
    return FLAT


@nested
def hold_out(y: Floats, held: Ints, work: Work) -> None:
    work.weight.fill(1.0)
    for i in held:
        work.weight[i] = 0.0
    for k in range(len(y)):
        for i in range(y.shape[1]):
            work.y[k, i] = y[k, i] * work.weight[i]


@compiled
def fit_path(
    z: Floats,
    y: Floats,
    ridges: Floats,
    coupling: Floats,
    rows: Ints,
    bounds: Ints,
    wanted: Ints,
    betas: Floats,
    information: Floats,
    chances: Floats,
    status: Ints,
    work: Work,
) -> None:
    """Fit all rows at each of `ridges` (C, d), strongest first, and then the `wanted` splits.

    Fills in `betas` (C, K − 1, d), whose first entry is the start; `information` (C, D, D), unless
    empty; the held-out `chances` (K, C, T); and `status` (C, splits + 1), the full fit's last.
    A fold starts from the full fit, moved as that fold moved it at the previous penalty.
    """
    C, K, D = len(ridges), len(y), betas[0].size
    factor, spare = np.empty((D, D)), np.empty((D, D))
    secants, drift = np.empty((2, SECANTS, D)), np.zeros((len(wanted), D))
    beta, dots = np.empty((K - 1, len(z))), np.empty((2, SECANTS))
    flat, full = beta.reshape(D), betas.reshape(C, D)
    for c in range(C):
        if c:
            assign(full[c], 1.0, full[c - 1])
        for f in range(-1, len(wanted)):
            s = wanted[f] if f >= 0 else -1
            start, stop = (bounds[s], bounds[s + 1]) if f >= 0 else (0, 0)
            hold_out(y, rows[start:stop], work)
            usable = f >= 0 and largest(ridges[c]) > 0
            assign(flat, 1.0, full[c])
            if usable:
                add(flat, 1.0, drift[f])
                assign(spare.reshape(D * D), 1.0, factor.reshape(D * D))
            elif f >= 0 and status[c, -1] != CONVERGED:
                status[c, s] = status[c, -1]  # it gives a fold no start, so that is left undone
                continue
            status[c, s] = minimise(
                z, ridges[c], coupling, beta, spare, usable, secants, dots, work
            )
            if f >= 0:
                assign(drift[f], 1.0, flat)
                add(drift[f], -1.0, full[c])
                for k in range(K):
                    for t in range(start, stop):
                        chances[k, c, t] = work.chances[k, rows[t]]
            else:
                assign(full[c], 1.0, flat)
                inform(z, 0.0 if len(information) else negligible(ridges[c], z), work, factor)
                if len(information):
                    assign(information[c].reshape(D * D), 1.0, factor.reshape(D * D))
                penalise(factor, ridges[c], coupling)
                dense.factorise(factor)
