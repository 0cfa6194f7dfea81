"""The cubic smoothing spline in O(n), by one filter from each side.

Let τ = 1/penalty. Minimised over everything to the left of a point, RSS + penalty·∫f″² is a
quadratic in the value f and the slope f′ there. Up to a constant it is

    a·(f − c·f′ − u)² + d·(f′ − e/d)²,

as if the rows passed so far were one row of weight a and response u, lying c behind, plus a
measurement e/d of the slope with weight d. `advance` carries this form over a gap, `observe` adds a
row, and `meet` minimises the sum of a left and a right form, which gives the spline at that point.

Only u and e depend on y, and linearly, so their covariance (uu, ue, ee) can travel with them and
gives Σⱼ Sᵢⱼ²σⱼ². The updates of a, c and d never subtract, and nothing divides by a gap: ties, near
ties, the line (τ = 0) and interpolation (τ huge) need no cases of their own. A query point or a
held-out row is a node at which nothing is observed.

Every quantity is a vector over LANES penalties, so that each innermost loop becomes SIMD code.
"""

from typing import NamedTuple

import numpy as np

from biasvar.arrays import Floats, Ints
from biasvar.methods.base import Splits
from biasvar.methods.compiled import aligned, compiled, inlined, nested

LANES = 32

# Which rows inform the prediction at a node of a split.
ALL_ROWS, OTHER_ROWS, OTHER_SPLITS = range(3)

# A side is a flat array of vectors at these offsets. U and E repeat, every PAIR, for each response;
# loops reach those through a shifted view, since only constant offsets vectorise.
A, C, D, UU, UE, EE, U, E = range(0, 8 * LANES, LANES)
PAIR = 2 * LANES
# So are the gains: τ, and what an update of (a, c, d) leaves for the updates of (u, e).
TAU, SHIFT, DAMP, KEEP, GAIN, LAG, LEFT, RIGHT, TILT, GAINS = range(0, 10 * LANES, LANES)


class Smooth(NamedTuple):
    path: Floats  # (R, q, C, T)
    # These two have B = 0 unless the responses' variance was given.
    leverage: Floats  # (B, C, n)
    variance: Floats  # (B, C, T)


def smooth(
    gaps: Floats,
    nodes: Ints,
    tau: Floats,
    y: Floats,
    wanted: Splits,
    informed_by: int,
    variance: Floats | None = None,
) -> Smooth:
    """Predict the `wanted` nodes from y (R, q, n), at each τ (B, C).

    `nodes` (B, N) lists the nodes from left to right, and `gaps` (B, N + 1) lie around them; node
    i < n is row i. Give the responses' `variance` (B, n) only with every node wanted, in order.
    """
    (R, q, n), (B, C), T = y.shape, tau.shape, wanted.rows.shape[1]
    designs = 0 if variance is None else B
    out = Smooth(np.empty((R, q, C, T)), np.empty((designs, C, n)), np.empty((designs, C, T)))
    sides = aligned(np.diff(wanted.bounds).max() + 1, U + q * PAIR)
    g = aligned(GAINS)
    variance = np.broadcast_to(0.0 if variance is None else variance, (B, n))
    # Fresh copies are writable and contiguous, so Numba compiles one version.
    gaps, tau, y, variance = (a.astype(float, "C") for a in (gaps, tau, y.swapaxes(1, 2), variance))
    nodes, rows, bounds = (a.astype(np.int64, "C") for a in (nodes, wanted.rows, wanted.bounds))
    _smooth(gaps, tau, y, variance, nodes, rows, bounds, informed_by, sides, g, out)
    return out


@compiled
def _smooth(
    gaps: Floats,
    tau: Floats,
    y: Floats,
    variance: Floats,
    nodes: Ints,
    wanted: Ints,
    bounds: Ints,
    informed_by: int,
    sides: Floats,
    g: Floats,
    out: Smooth,
) -> None:
    path, leverage, path_variance = out
    slots = np.empty(nodes.shape[1], np.int64)
    for r in range(len(y)):
        b, spread = r % len(nodes), r < len(leverage)
        for split in range(len(bounds) - 1):
            start, count = bounds[split], bounds[split + 1] - bounds[split]
            for i in range(len(slots)):
                slots[i] = -1
            for slot in range(count):
                slots[wanted[r, start + slot]] = slot
            for first in range(0, tau.shape[1], LANES):
                for k in range(LANES):
                    g[TAU + k] = tau[b, min(first + k, tau.shape[1] - 1)]
                sweep(gaps[b], nodes[b], y[r], variance[b], slots, informed_by, spread, sides, g)
                for j in range(y.shape[2]):
                    unload(sides, U + j * PAIR, path[r, j, first:], start, count)
                if spread:
                    unload(sides, A, leverage[b, first:], start, y.shape[1])
                    unload(sides, UU, path_variance[b, first:], start, count)


@inlined
def advance(s: Floats, g: Floats, h: float, spread: bool) -> None:
    """Cross a gap h, minimising over the cubic on it. `spread` carries the covariance too."""
    for k in range(LANES):
        a, slack, arm = s[A + k], g[TAU + k] * h, s[C + k] + h / 2
        damp = 1 / (1 + slack * s[D + k])
        s[A + k] = a / (1 + slack * a * (h * h / 12 + arm * arm * damp))
        s[C + k] = h / 2 + arm * damp
        s[D + k] *= damp
        g[SHIFT + k], g[DAMP + k] = slack * arm * damp, damp
    for j in range((len(s) - U) // PAIR):
        r = s[j * PAIR :]
        for k in range(LANES):
            r[U + k] += g[SHIFT + k] * r[E + k]
            r[E + k] *= g[DAMP + k]
    if spread:
        for k in range(LANES):
            ue = s[UE + k] + g[SHIFT + k] * s[EE + k]
            s[UU + k] += g[SHIFT + k] * (s[UE + k] + ue)
            s[UE + k] = g[DAMP + k] * ue
            s[EE + k] *= g[DAMP + k] * g[DAMP + k]


@inlined
def observe(s: Floats, g: Floats, y: Floats, variance: float, spread: bool) -> None:
    """Add a row with responses y (q,), as Welford's update adds one to a regression."""
    for k in range(LANES):
        a, c = s[A + k], s[C + k]
        gain = 1 / (a + 1)
        lag = c * a * gain
        s[A + k], s[C + k] = a + 1, lag
        s[D + k] += c * lag
        g[KEEP + k], g[GAIN + k], g[LAG + k] = a * gain, gain, lag
    for j in range(len(y)):
        r, response = s[j * PAIR :], y[j]
        for k in range(LANES):
            u = r[U + k]
            r[U + k] = g[KEEP + k] * u + g[GAIN + k] * response
            r[E + k] += g[LAG + k] * (response - u)
    if spread:
        for k in range(LANES):
            uu, ue, keep, gain, lag = s[UU + k], s[UE + k], g[KEEP + k], g[GAIN + k], g[LAG + k]
            s[UU + k] = keep * keep * uu + gain * gain * variance
            s[UE + k] = keep * (ue - lag * uu) + gain * lag * variance
            s[EE + k] += lag * (lag * (uu + variance) - 2 * ue)


@inlined
def meet(s: Floats, t: Floats, g: Floats, spread: bool) -> None:
    """Join a left side s and a right side t. The prediction replaces the left side's u, its
    variance uu, and the leverage a.

    This is a weighted line through two rows, with two measurements of its slope added. Rows that
    all share one x say nothing of the slope, and give their mean.
    """
    for k in range(LANES):
        a, b, span = s[A + k], t[A + k], s[C + k] + t[C + k]
        share = 1 / (a + b)
        offset = (a * s[C + k] - b * t[C + k]) * share
        pull = a * share * b * span
        slope_weight = s[D + k] + t[D + k] + pull * span
        tilt = offset / (slope_weight if slope_weight > 0 else np.inf)
        g[LEFT + k], g[RIGHT + k] = a * share - tilt * pull, b * share + tilt * pull
        g[TILT + k], s[A + k] = tilt, share + offset * tilt
    for j in range((len(s) - U) // PAIR):
        r, w = s[j * PAIR :], t[j * PAIR :]
        for k in range(LANES):
            u, e = U + k, E + k
            r[u] = g[LEFT + k] * r[u] + g[RIGHT + k] * w[u] + g[TILT + k] * (r[e] - w[e])
    if spread:
        for k in range(LANES):
            left, right, tilt = g[LEFT + k], g[RIGHT + k], g[TILT + k]
            cross = 2 * (left * s[UE + k] - right * t[UE + k]) + tilt * (s[EE + k] + t[EE + k])
            s[UU + k] = left * left * s[UU + k] + right * right * t[UU + k] + tilt * cross


@nested
def sweep(
    gaps: Floats,
    nodes: Ints,
    y: Floats,
    variance: Floats,
    slots: Ints,
    informed_by: int,
    spread: bool,
    sides: Floats,
    g: Floats,
) -> None:
    """Filter from the left, keeping each node's side in its slot (−1: none); then meet those from
    the right. The last of `sides` is the running one."""
    side, N = sides[-1], len(nodes)
    for backward in range(2):
        for k in range(len(side)):
            side[k] = 0
        for step in range(N):
            i = N - 1 - step if backward else step
            node, slot = nodes[i], slots[nodes[i]]
            advance(side, g, gaps[i + backward], spread)
            if slot >= 0 and not backward:
                for k in range(len(side)):
                    sides[slot, k] = side[k]
            # A node's own row reaches its prediction, if at all, by way of the right side.
            if slot >= 0 and backward and informed_by != ALL_ROWS:
                meet(sides[slot], side, g, spread)
            if node < len(y) and (slot < 0 or informed_by != OTHER_SPLITS):
                observe(side, g, y[node], variance[node], spread)
            if slot >= 0 and backward and informed_by == ALL_ROWS:
                meet(sides[slot], side, g, spread)


@nested
def unload(sides: Floats, offset: int, out: Floats, start: int, count: int) -> None:
    """Transpose one vector of each of the first `count` sides into out[:, start:]."""
    for tile in range(0, count, 32):
        for k in range(min(LANES, len(out))):
            for t in range(tile, min(tile + 32, count)):
                out[k, np.uint64(start + t)] = sides[np.uint64(t), np.uint64(offset + k)]
