"""Between a penalty λ and its degrees of freedom, Σ d / (d + λ) over a spectrum d.

A spectrum (B, k) is infinite for directions that go unpenalised, and zero for absent ones.
"""

import numpy as np

from biasvar.arrays import Floats


def shrinkage(spectrum: Floats, penalties: Floats) -> Floats:
    """d / (d + λ) for penalties (B, C) from 0 to infinity. Gives (B, C, k)."""
    d = spectrum[:, None]
    with np.errstate(invalid="ignore"):
        return np.where(np.isinf(d), 1.0, np.where(d > 0, d / (d + penalties[..., None]), 0.0))


def penalties_for(spectrum: Floats, df: Floats) -> Floats:
    """The penalties (B, C) that give these df (C,); 0 or infinity for a df out of reach.

    The reciprocal of f(λ) = Σ d / (d + λ) is concave, so Newton's method on it climbs steadily to
    the root from below. It starts from the eigenvalue whose rank is the target.
    """
    free = np.isinf(spectrum)
    d = np.sort(np.where(free, 0, spectrum))[:, ::-1]
    target, rank = df - free.sum(axis=1, keepdims=True), (d > 0).sum(axis=1, keepdims=True)
    penalties = np.where(target <= 0, np.inf, 0.0)
    b, c = np.nonzero((target > 0) & (target < rank))
    penalty = d[b, target[b, c].astype(int)]
    while len(b):
        s = d[b]
        s /= s + penalty[:, None]
        f, goal = s.sum(axis=1), target[b, c]
        slope = np.maximum(f - np.vecdot(s, s), 1e-300)  # −λ f′(λ)
        done = np.abs(f - goal) <= 1e-12 * goal
        penalties[b[done], c[done]] = penalty[done]
        penalty = penalty * np.clip(1 + f * (f / goal - 1) / slope, 0.1, 1e3)
        b, c, penalty = b[~done], c[~done], penalty[~done]
    return penalties


def df_grid(least: float, most: float, count: int = 30) -> tuple[float, ...]:
    """Degrees of freedom spaced evenly in their logarithm, rounded to read well."""
    inner = (float(f"{df:.3g}") for df in np.geomspace(least, most, count)[1:-1])
    return tuple(sorted({float(least), float(most), *(df for df in inner if least < df < most)}))
