"""Least squares for c·σ(β·z), by damped Newton steps on β with c solved for exactly.

The design z is (d, n) and whitened, its first row constant; y has mean square 1. With s = σ(β·z),
c = s·y / s·s and r = y − cs, half the RSS has gradient −Σ r·c·s′·z and Hessian

    Σ (c²s′² − r·c·s″)·zzᵀ − uuᵀ / s·s,   where u = Σ (cs − r)·s′·z.

The RSS can fall for ever in two ways: towards an exponential, as β₀ → −∞ and c grows to match, or
towards a step, as the slopes grow.
"""

import numpy as np

from biasvar.arrays import Floats, Ints
from biasvar.methods.compiled import compiled, decay, nested
from biasvar.methods.iterative import newton_kernels as dense
from biasvar.methods.iterative.newton_kernels import add, assign, inner, largest

CONVERGED, NOT_UNIQUE, EXPONENTIAL, STEP = 0, 1, 2, 3
CLEAR = -1  # converged, to a minimum that leaves no doubt
ITERATIONS = 300
# On noisy data some step between two rows often has a slightly lower RSS than the curve that
# describes them. It displaces a finite minimum only if it is lower by this factor.
STEP_HANDICAP = 1.5
# Rival minima arise when noise is large and few rows lie on the slope. A split's warm start counts
# if those rows, per parameter and over the share of y unexplained, pass FIRM; and if it moves by
# less than NEARBY of its size.
FIRM, NEARBY = 100.0, 0.25
# Starts along the linear trend: slopes per standard deviation, and midpoints in those units.
SLOPES = (0.7, -0.7, 2.0, -2.0, 6.0, -6.0, 18.0, -18.0)
MIDPOINTS = (-1.6, -1.2, -0.8, -0.4, 0.0, 0.4, 0.8, 1.2, 1.6)


@nested
def evaluate(z: Floats, y: Floats, beta: Floats, rows: Floats) -> tuple[float, float]:
    """The RSS and c at β. Leaves β·z, s and 1 − s in the first three of `rows`."""
    n = len(y)
    dense.combine(beta, z, rows[0])
    cross = square = rss = 0.0
    for i in range(n):
        small = decay(abs(rows[0, i]))
        large = 1 / (1 + small)
        s, rest = (large, small * large) if rows[0, i] > 0 else (small * large, large)
        rows[1, i], rows[2, i] = s, rest
        cross += s * y[i]
        square += s * s
    c = cross / square
    for i in range(n):
        rss += (y[i] - c * rows[1, i]) ** 2
    return rss, c


@nested
def differentiate(
    z: Floats, y: Floats, c: float, rows: Floats, descent: Floats, u: Floats, hessian: Floats
) -> None:
    """Minus the gradient, and the Hessian, where `evaluate` was last called."""
    d, n = z.shape
    square = 0.0
    for i in range(n):
        s, rest = rows[1, i], rows[2, i]
        r, slope = y[i] - c * s, s * rest
        rows[3, i] = r * c * slope
        rows[4, i] = (c * s - r) * slope
        rows[5, i] = c * slope * (c * slope - r * (rest - s))
        square += s * s
    dense.project(z, rows[3], descent)
    dense.project(z, rows[4], u)
    dense.gram(z, rows[5], rows[3], hessian)
    for a in range(d):
        add(hessian[a], -u[a] / square, u)


@compiled
def descend(z: Floats, y: Floats, beta: Floats, rows: Floats) -> tuple[float, float, int]:
    """Move β downhill as far as it goes. Gives the RSS, c and the kind of place reached."""
    d, n = z.shape
    hessian, factor, vectors = np.empty((d, d)), np.empty((d, d)), np.empty((3, d))
    descent, step, trial = vectors[0], vectors[1], vectors[2]
    rss, c = evaluate(z, y, beta, rows)
    damping, stalls = 1e-2 * n, 0
    for _ in range(ITERATIONS):
        differentiate(z, y, c, rows, descent, step, hessian)
        before, noise, reach = rss, 1e-14 * np.sqrt(n * rss) + 1e-28 * n, 1 + largest(beta)
        for attempt in range(80):  # a plain Newton step first, then ever more damped ones
            if attempt:
                damping *= 4.0 if attempt > 1 else 0.125
            for a in range(d):
                for b in range(a + 1):
                    factor[a, b] = hessian[a, b]
                factor[a, a] += damping if attempt else 0.0
            assign(step, 1.0, descent)
            definite = dense.factorise(factor)
            dense.substitute(factor, step)
            size = largest(step) / reach
            if not definite or size > 0.5:
                continue
            assign(trial, 1.0, beta)
            add(trial, 1.0, step)
            rss, c = evaluate(z, y, trial, rows)
            arrived = attempt == 0 and size < (1e-5 if stalls else 1e-7)
            if arrived or rss <= before + noise:
                assign(beta, 1.0, trial)
                if arrived:
                    return rss, c, CONVERGED
                break
        stalls = stalls + 1 if rss > before - noise else 0
        if stalls > 5 or largest(rows[1]) < 1e-6:
            break
    if largest(rows[1]) < 1e-4:
        return rss, c, EXPONENTIAL
    return rss, c, STEP if largest(rows[0]) > 15 else NOT_UNIQUE


@compiled
def propose(z: Floats, y: Floats, starts: Floats, rows: Floats) -> None:
    """First the line through the logits of y, with c just beyond the largest response.

    Then, for each of `SLOPES` along the linear trend, the best midpoint; the best of those first.
    """
    d, n = z.shape
    c = 1.05 * largest(y) * (1 if inner(y, z[0]) >= 0 else -1) + 1e-300
    for i in range(n):
        share = max(y[i] / c, 0.02)
        rows[0, i] = np.log(share / (1 - share))
    trend, beta = np.zeros(d), np.empty(d)
    for j in range(d):
        starts[0, j] = inner(rows[0], z[j]) / n
        trend[j] = inner(y, z[j]) + 1e-9 if j else 0.0
    assign(trend, 1 / np.sqrt(inner(trend, trend) + 1e-300), trend)
    record = np.inf
    for k in range(len(SLOPES)):
        least = np.inf
        assign(beta, SLOPES[k], trend)
        for midpoint in MIDPOINTS:
            beta[0] = -SLOPES[k] * midpoint
            rss = evaluate(z, y, beta, rows)[0]
            if rss < least:
                least = rss
                assign(starts[k + 2], 1.0, beta)
        if least < record:
            record = least
            assign(starts[1], 1.0, starts[k + 2])


@compiled
def fit_curves(z: Floats, y: Floats, ranks: Ints, betas: Floats, cs: Floats, status: Ints) -> None:
    """Fit each y (R, n) on the first `ranks` rows of its z (R or 1, d, n).

    If the first two starts end at one minimum that explains most of y, it is taken. Otherwise all
    are tried, and the lowest RSS wins, be it a minimum or a limit.
    """
    rows = np.empty((6, y.shape[1]))
    for r in range(len(y)):
        design = z[r % len(z), : ranks[r % len(z)]]
        starts = np.zeros((2 + len(SLOPES), len(design)))
        propose(design, y[r], starts, rows)
        spread = inner(y[r], y[r]) - inner(y[r], design[0]) ** 2 / y.shape[1]
        least = np.inf
        for k in range(len(starts)):
            rss, c, kind = descend(design, y[r], starts[k], rows)
            rss *= STEP_HANDICAP if kind == STEP else 1.0
            tied = abs(rss - least) <= 1e-10 * rss + 1e-22 * y.shape[1]
            if k == 1 and tied and kind == status[r] == CONVERGED and rss < 0.5 * spread:
                status[r] = CLEAR
                break
            if kind < status[r] if tied else rss < least:
                least, cs[r], status[r] = rss, c, kind
                assign(betas[r, : len(design)], 1.0, starts[k])


@compiled
def follow(z: Floats, y: Floats, beta: Floats, held: Ints, bounds: Ints, out: Floats) -> None:
    """Predict each split's `held` rows, by descending from the `beta` that fits all rows.

    A split is left alone unless it finds a firm minimum nearby.
    """
    d, n = z.shape
    start, kept = np.empty(d), np.empty(n, np.bool_)
    space = np.empty((d + 7) * n)
    for s in range(len(bounds) - 1):
        t = n - (bounds[s + 1] - bounds[s])
        table = space[: (d + 7) * t].reshape(d + 7, t)
        design, responses, rows = table[:d], table[d], table[d + 1 :]
        kept.fill(True)
        for i in range(bounds[s], bounds[s + 1]):
            kept[held[i]] = False
        count = 0
        for i in range(n):
            if kept[i]:
                responses[count] = y[i]
                for j in range(d):
                    design[j, count] = z[j, i]
                count += 1
        assign(start, 1.0, beta)
        rss, c, kind = descend(design, responses, start, rows)
        spread = inner(responses, responses) - inner(responses, design[0]) ** 2 / t
        moved, on_slope = 0.0, 0
        for i in range(t):
            on_slope += 0.1 < rows[1, i] < 0.9
        firm = on_slope * spread > FIRM * (d + 1) * rss and on_slope > d + 1 and rss < 0.5 * spread
        for j in range(d):
            moved = max(moved, abs(start[j] - beta[j]))
        if kind == CONVERGED and firm and moved < NEARBY * (1 + largest(beta)):
            for i in range(bounds[s], bounds[s + 1]):
                exponent = 0.0
                for j in range(d):
                    exponent += start[j] * z[j, held[i]]
                out[i] = c / (1 + np.exp(-max(exponent, -700.0)))
