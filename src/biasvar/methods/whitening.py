"""Coordinates in which iterative fits behave the same whatever the units and origin of x."""

import numpy as np

from biasvar.arrays import Bools, Floats

EPSILON = float(np.finfo(float).eps)


class Scaling:
    """The map that gives each column of x (B, n, p) mean 0 and deviation 1, or 0 if constant."""

    def __init__(self, x: Floats) -> None:
        self.centre = x.mean(axis=1, keepdims=True)
        largest = np.abs(x).max(axis=1, keepdims=True)
        varies = np.ptp(x, axis=1, keepdims=True) > 4 * EPSILON * largest
        self.factor = varies / np.where(varies, x.std(axis=1, keepdims=True), 1.0)
        # (B,): a combination of scaled columns that varies less than this is rounding error.
        self.resolution = (2 * EPSILON * largest * self.factor).max(axis=(1, 2), initial=1e-10)

    def __call__(self, points: Floats) -> Floats:
        return (points - self.centre) * self.factor

    def unscale(self) -> Floats:
        """(B, 1 + p, 1 + p): takes an intercept and slopes on scaled columns to those on x."""
        factor = self.factor[:, 0]
        matrix = np.eye(1 + factor.shape[1]) * np.insert(factor, 0, 1.0, axis=1)[:, None]
        matrix[:, 0, 1:] = -self.centre[:, 0] * factor
        return matrix


def with_intercept(z: Floats) -> Floats:
    """Points (..., m, p) with a first column of ones."""
    return np.concatenate([np.ones((*z.shape[:-1], 1)), z], axis=-1)


def whiten(z: Floats, resolution: Floats) -> Floats:
    """A frame F (B, 1 + p, 1 + min(t, p)) for scaled rows z (B, t, p).

    The columns of [1 z]F are the constant, uncorrelated combinations of variance 1, and then a
    zero for each dependence among the columns of z. Any Fθ has slopes of least norm.
    """
    mean = z.mean(axis=1, keepdims=True)
    _, spread, axes = np.linalg.svd((z - mean) / np.sqrt(z.shape[1]), full_matrices=False)
    kept = spread > resolution[:, None]
    return centred_frame(mean, axes.mT * (kept / np.where(kept, spread, 1.0))[:, None])


def centred_frame(mean: Floats, axes: Floats) -> Floats:
    """The F for which [1 z]F is the constant, then (z − mean)·axes."""
    frame = np.zeros((*axes.shape[:-2], 1 + axes.shape[-2], 1 + axes.shape[-1]))
    frame[..., 0, 0] = 1.0
    frame[..., :1, 1:] = -mean @ axes
    frame[..., 1:, 1:] = axes
    return frame


def determined(frame: Floats) -> Bools:
    """(..., 1 + p): the intercept, and the slopes of columns that take part in no dependence."""
    axes = frame[..., 1:, 1:] ** 2
    lengths = axes.sum(axis=-2, keepdims=True)
    share = (axes / np.where(lengths > 0, lengths, 1.0)).sum(axis=-1)
    return np.insert(share > 1 - 1e-8, 0, True, axis=-1)
