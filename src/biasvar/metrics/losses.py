"""Losses of a path (R, q, C, m): against responses, and in expectation over them."""

import numpy as np

from biasvar.arrays import Floats
from biasvar.scenarios.noise import Noise
from biasvar.scenarios.responses import Truth

SUFFIX = {"squared": "mse", "absolute": "mae", "zero_one": "error"}


def metric_name(where: str | None, loss: str) -> str:
    """The metric for a loss on `train`, on `test`, or under a cross-validation scheme."""
    return f"{where}_{SUFFIX[loss]}"


def squared(path: Floats, y: Floats) -> Floats:
    """The loss at each point, (R, C, m), against y (R or 1, q, m)."""
    error = path - y[:, :, None]
    error *= error
    return error[:, 0] if error.shape[1] == 1 else error.sum(axis=1)


def absolute(path: Floats, y: Floats) -> Floats:
    return np.abs(path[:, 0] - y)


def zero_one(decision: Floats, y: Floats) -> Floats:
    """Linear in y, so true probabilities in place of indicators give the expected loss."""
    if y.shape[1] == 1:
        return y + decision[:, 0] * (1 - 2 * y)
    return 1 - np.einsum("rqcm,rqm->rcm", decision, y)


POINTWISE = {"squared": squared, "absolute": absolute, "zero_one": zero_one}


def mean_square(error: Floats) -> Floats:
    """Summed over columns and averaged over points: (R, q, C, m) gives (R, C)."""
    return np.vecdot(error, error).sum(axis=1) / error.shape[-1]


def expected_absolute(error: Floats, truth: Truth, noise: Noise) -> Floats:
    """E|Y − ŷ| averaged over points, (R, C), from the error ŷ − f."""
    sd = np.sqrt(truth.variance)
    noisy = sd * noise.distance(error[:, 0] / np.where(sd > 0, sd, 1))
    return (noisy if sd.all() else np.where(sd > 0, noisy, np.abs(error[:, 0]))).mean(axis=-1)
