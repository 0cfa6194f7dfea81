"""The thin-plate spline's radial function, in one compiled pass over all pairs of points."""

import numpy as np

from biasvar.arrays import Floats
from biasvar.methods.compiled import LOG2_E, compiled, nested

ROOT_HALF = int(np.float64(0.5**0.5).view(np.int64))  # its bits


@nested
def half_log(u: float) -> float:
    """log(u)/2 for a normal u > 0, in a form that lets the loop around it vectorise.

    Write u = 2ᵏ·v with v between √½ and √2. Then log(v)/2 = artanh(s) for s = (v − 1)/(v + 1).
    """
    bits = np.float64(u).view(np.int64)
    k = (bits - ROOT_HALF) >> 52
    v = np.int64(bits - (k << 52)).view(np.float64)
    s = (v - 1) / (v + 1)
    w = s * s
    high = 1 / 11 + w * (1 / 13 + w * (1 / 15 + w * (1 / 17 + w / 19)))
    series = 1 + w * (1 / 3 + w * (1 / 5 + w * (1 / 7 + w * (1 / 9 + w * high))))
    return s * series + np.int32(k) * (0.5 / LOG2_E)


@compiled
def radial(knots: Floats, points: Floats, out: Floats) -> None:
    """φ between knots (p, n) and points (p, m): r² log r for p = 2, and −r for p = 3."""
    for i in range(knots.shape[1]):
        a, b, c = knots[0, i], knots[1, i], knots[-1, i]
        if len(knots) == 2:
            for j in range(points.shape[1]):
                square = (points[0, j] - a) ** 2 + (points[1, j] - b) ** 2
                out[i, j] = square * half_log(square if square > 1e-300 else 1.0)
        else:
            for j in range(points.shape[1]):
                square = (points[0, j] - a) ** 2 + (points[1, j] - b) ** 2
                out[i, j] = -np.sqrt(square + (points[2, j] - c) ** 2)
