"""Bias² and variance at fixed points, from sums that add across blocks.

The estimates are those of `decomposition`, over all R replicates at once. With t the variance of
the mean d̄, which is close to normal, bias² has the variance 4·bias²·t + 2t². The error of the
variance comes from the spread between the blocks' own estimates.

Where each block has a design of its own, the decomposition is conditional on x: it is the mean of
the blocks' estimates, and every error comes from their spread.
"""

import numpy as np

from biasvar.arrays import Bools, Floats
from biasvar.metrics.decomposition import without_failures
from biasvar.metrics.pooling import Sums

ROUNDING = 1e-13  # a sum of squares about the mean is 0 if it is this small a part of the whole


def pointwise_sums(d: Floats, v: Floats, valid: Bools, conditional: bool) -> Sums:
    """One block's sums, from errors d (R, q, C, m) and the noise's variance v (R, C, m)."""
    d = without_failures(d, valid)
    b = valid.sum(axis=0, dtype=float)[:, None]
    total, squares = d.sum(axis=0), np.einsum("rqcm,rqcm->qcm", d, d)
    between = total * total / np.maximum(b, 1)
    noise = without_failures(v[:, None], valid).sum(0)[0]
    variance = ((squares - between).sum(axis=0) / np.maximum(b - 1, 1)) + noise / np.maximum(b, 1)
    weight = b * (b > 1)
    sums = {"d": total, "d2": squares, "v": noise, "counts": np.array([b, b > 0, weight, b > 1])}
    sums |= {"variance": weight * variance, "variance2": weight * variance * variance}
    if conditional:
        bias2 = (squares.sum(axis=0) + noise) / np.maximum(b, 1) - variance
        sums |= {"between": between, "bias2": weight * bias2, "bias22": weight * bias2 * bias2}
    return sums


def pointwise_decomposition(sums: Sums) -> dict[str, Floats]:
    """The mean `error` (q, C, m), `bias2` and `variance` (C, m), each with its `…_mcse`."""
    R, blocks, weight, pairs = np.where(sums["counts"] > 0, sums["counts"], np.nan)
    error = sums["d"] / R
    if "between" in sums:
        error_var = _of_mean(sums["d"], sums["between"], R, blocks)
        bias2, variance = sums["bias2"] / weight, sums["variance"] / weight
        bias2_var = _of_mean(sums["bias2"], sums["bias22"], weight, pairs)
    else:
        error_var = _of_mean(sums["d"], sums["d2"], R, R)
        t = error_var.sum(axis=0)
        bias2, variance = (error * error).sum(axis=0) - t, R * t + sums["v"] / R
        bias2_var = 4 * np.maximum(bias2, 0) * t + 2 * t * t
    return {
        "error": error,
        "bias2": bias2,
        "variance": np.maximum(variance, 0),
        "error_mcse": np.sqrt(error_var),
        "bias2_mcse": np.sqrt(bias2_var),
        "variance_mcse": np.sqrt(_of_mean(sums["variance"], sums["variance2"], weight, pairs)),
    }


def _of_mean(total: Floats, squares: Floats, weight: Floats, groups: Floats) -> Floats:
    """The variance of a weighted mean over groups, from Σwx, Σwx², Σw and their number."""
    spread = squares - total * total / weight
    spread = np.where(spread > ROUNDING * squares, spread, 0)
    return spread / (weight * np.where(groups > 1, groups - 1, np.nan))
