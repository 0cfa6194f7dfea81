"""Newton's method on the logistic likelihood, for a path of penalties and all of its folds.

Without a penalty every step is a true Newton step. Only those can tell a maximum from the endless
slope of separated classes, on which they keep their length while the gradient vanishes. With a
penalty a minimum exists, and a factorised Hessian, corrected by the secants since (L-BFGS), serves
many steps: a fold starts on the Hessian of the full fit.
"""

import numba
import numpy as np

from biasvar.arrays import Floats, Ints
from biasvar.methods.compiled import compiled, nested
from biasvar.methods.iterative.logistic_likelihood import (
    Work,
    evaluate,
    inform,
    penalise,
    score,
    separates,
)
from biasvar.methods.iterative.newton_kernels import (
    add,
    assign,
    factorise,
    inner,
    largest,
    substitute,
)

CONVERGED, SEPARATED, FLAT = 0, 1, 2  # flat: the Hessian lost its digits, or the steps never ended
TOLERANCE = 1e-9  # on a step in the coefficients of a whitened design
SECANTS = 30  # the most steps that one Hessian serves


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
    substitute(factor, step)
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
            if not factorise(factor) and exact:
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
                flat.fill(0.0)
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
                factorise(factor)
