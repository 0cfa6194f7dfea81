"""Bias² and variance at fixed points, from sums that add across blocks.

The estimates are those of `decomposition`, over all R replicates at once. With t the variance of
the mean d̄, which is close to normal, bias² has the variance 4·bias²·t + 2t². The error of the
variance comes from the spread of the replicates' shares in it.

Where each block has a design of its own, the decomposition is conditional on x: it is the mean of
the blocks' estimates, and every error comes from the spread between blocks.
"""

import numpy as np

from biasvar.arrays import Bools, Floats
from biasvar.metrics.decomposition import block_mean, variance_shares, without_failures
from biasvar.metrics.monte_carlo import few_groups
from biasvar.metrics.pooling import Sums

ROUNDING = 1e-13  # a sum of squares about the mean is 0 if it is this small a part of the whole


def pointwise_sums(d: Floats, v: Floats, valid: Bools, conditional: bool) -> Sums:
    """One block's sums, from errors d (R, q, C, m) and the noise's variance v (R, C, m)."""
    d, v = without_failures(d, valid), without_failures(v[:, None], valid)
    centred = d - block_mean(d, valid)
    spread = np.einsum("rqcm,rqcm->rcm", centred, centred)
    shares = variance_shares(spread, valid)[:, None]
    paired = valid & (valid.sum(axis=0) > 1)
    variance = without_failures(shares + v, paired)
    sums = {"v": v.sum(axis=0)[0], **_moments("d", d, valid, conditional)}
    sums |= _moments("variance", variance, paired, conditional)
    if conditional:
        bias2 = without_failures((d * d).sum(axis=1, keepdims=True) - shares, paired)
        sums |= _moments("bias2", bias2, paired, conditional)
    return sums


def _moments(name: str, values: Floats, valid: Bools, together: bool) -> Sums:
    """Over groups with totals T and sizes w: ΣT, ΣT² and ΣTw; and Σw, Σw² and their number.

    A group is a replicate or, if they are `together`, the block.
    """
    total, b = values.sum(axis=0), valid.sum(axis=0, dtype=float)[:, None]
    if together:
        moments, weights = [total, total * total, total * b], [b, b * b, np.sign(b)]
    else:
        moments, weights = [total, np.einsum("rqcm,rqcm->qcm", values, values)], [b, b, b]
    return {name: np.array(moments), f"{name} weights": np.array(weights)}


def _mean(sums: Sums, name: str) -> tuple[Floats, Floats]:
    """A mean (q, C, m), and its variance."""
    total, squares, weighted = sums[name][[0, 1, 2 if len(sums[name]) > 2 else 0]]
    w, w2, groups = np.where(sums[f"{name} weights"] > 0, sums[f"{name} weights"], np.nan)
    mean = total / w
    spread = squares - 2 * mean * weighted + mean * mean * w2
    spread = np.where(spread > ROUNDING * squares, spread, 0)
    variance = spread / np.where(groups > 1, w * w - w2, np.nan)
    return mean, variance * (few_groups(groups - 1) ** 2 if len(sums[name]) > 2 else 1)


def pointwise_decomposition(sums: Sums) -> dict[str, Floats]:
    """The mean `error` (q, C, m), `bias2` and `variance` (C, m), each with its `…_mcse`."""
    error, error_var = _mean(sums, "d")
    (variance,), (variance_var,) = _mean(sums, "variance")
    if "bias2" in sums:
        (bias2,), (bias2_var,) = _mean(sums, "bias2")
    else:
        R, t = sums["d weights"][0], error_var.sum(axis=0)
        bias2, variance = (error * error).sum(axis=0) - t, R * t + sums["v"] / np.maximum(R, 1)
        bias2_var = 4 * np.maximum(bias2, 0) * t + 2 * t * t
        # No less than it is for normal errors, since few values show little of their kurtosis.
        normal = 2 * ((R * error_var) ** 2).sum(axis=0) / np.maximum(R - 1, 1)
        variance_var = np.fmax(variance_var, normal)
    return {
        "error": error,
        "bias2": bias2,
        "variance": np.maximum(variance, 0),
        "error_mcse": np.sqrt(error_var),
        "bias2_mcse": np.sqrt(bias2_var),
        "variance_mcse": np.sqrt(variance_var),
    }
