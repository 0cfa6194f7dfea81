"""Bias² and variance under squared loss.

Let dᵣ be the error of replicate r at a point: its prediction minus the truth or, for a linear
smoother, the mean Sf of its prediction given x minus the truth. Then vᵣ = Σ S²σ² is the variance
that the noise would have added, and otherwise 0. With mean d̄ and sample variance s² over b
replicates,

    bias² = d̄² − s²/b        variance = s² + v̄

are both unbiased, and add up to the mean of dᵣ² + vᵣ. The plain d̄² is too high by s²/b.
"""

import numpy as np

from biasvar.arrays import Bools, Floats
from biasvar.methods import Fit
from biasvar.metrics.losses import mean_square
from biasvar.scenarios.responses import Truth

CANCELLED = 1e-13  # a training error that is this small a part of the noise is 0


def variance_shares(spread: Floats, valid: Bools) -> Floats:
    """Each replicate's share of s², from its `spread` (dᵣ − d̄)², (R, C, ...).

    The shares are the jackknife's pseudo-values: their mean is s², and their spread gives its
    standard error. The rest of dᵣ² is the replicate's share of bias². A replicate that is the only
    valid one of its block has neither.
    """
    valid = valid.reshape(valid.shape + (1,) * (spread.ndim - 2))
    b = np.where(valid.sum(axis=0) > 1, valid.sum(axis=0), np.nan)
    if not valid.all():
        spread = np.where(valid, spread, 0)
    own = np.where(b > 2, b / np.maximum(b - 2, 1), 0)
    common = np.where(b > 2, -1 / np.maximum(b - 2, 1), 1) / (b - 1)
    shares = own * spread
    shares += common * spread.sum(axis=0)
    return shares if valid.all() else np.where(valid, shares, np.nan)


def block_mean(d: Floats, valid: Bools) -> Floats:
    """d̄ (q, C, m), from d (R, q, C, m)."""
    return without_failures(d, valid).sum(axis=0) / np.maximum(valid.sum(axis=0), 1)[:, None]


def expected_training_mse(fit: Fit, truth: Truth) -> Floats:
    """E(yᵢ − ŷᵢ)² = (f − Sf)ᵢ² + σᵢ²(1 − 2Sᵢᵢ) + Σⱼ Sᵢⱼ²σⱼ², averaged over rows: (R, C)."""
    assert fit.leverage is not None and fit.fitted_variance is not None
    variance = truth.variance[:, None]
    noise = variance.sum(axis=-1) - 2 * np.vecdot(variance, fit.leverage)
    noise = noise + np.einsum("...n->...", fit.fitted_variance)
    smoothed_truth = fit.fitted[:, truth.mean.shape[1] :]
    misfit = mean_square(smoothed_truth - truth.mean[:, :, None])
    error = misfit + noise / variance.shape[-1]
    # For a fit through every row, the terms cancel but for rounding.
    return np.where(error < CANCELLED * variance.mean(axis=-1), 0, error)


def without_failures(values: Floats, valid: Bools) -> Floats:
    """Values (R, q, C, m), with those of failed fits set to 0."""
    return values if valid.all() else np.where(valid[:, None, :, None], values, 0)
