"""Training sets stacked by replicate, and the blocks in which replicates are worked."""

from dataclasses import dataclass

import numpy as np

from biasvar.arrays import Floats, Ints

BLOCK = 10  # replicates that share test points
SHOWN = 20  # replicates whose training sets and fits are kept for figures
PICTURED = 12  # scenarios that keep so many; the rest keep one
SAMPLE_CELLS = 200_000  # the most values in one scenario's kept training sets


@dataclass(frozen=True)
class Sample:
    replicates: range
    x: Floats  # (B, n, p)
    y: Floats  # (R, n), or (1, n) for own data; classes are numbered from 0


def blocks(replicates: range) -> list[range]:
    """Cut a range that starts on a block boundary into blocks."""
    return [replicates[start : start + BLOCK] for start in range(0, len(replicates), BLOCK)]


def stored_sets(replicates: int, n: int, p: int) -> int:
    """How many of these training sets are kept: the first few, while they stay small."""
    return min(SHOWN, replicates, max(1, SAMPLE_CELLS // (n * (p + 1))))


def column_count(classes: int) -> int:
    """q, the number of response columns, for so many classes; 0 stands for a regression."""
    return classes if classes > 2 else 1


def response_columns(y: Floats | Ints, classes: int) -> Floats:
    """Responses (..., n) as the columns that methods fit, (..., q, n)."""
    if not classes:
        return y[..., None, :].astype(float, copy=False)
    indicated = np.arange(classes - column_count(classes), classes)
    return (y[..., None, :] == indicated[:, None]).astype(float)


def class_probabilities(columns: Floats, axis: int) -> Floats:
    """Response columns along `axis` as one entry per class: two classes get their first back."""
    if columns.shape[axis] > 1:
        return columns
    return np.concatenate([1 - columns, columns], axis=axis)


def predictor_scale(x: Floats, standardize: bool) -> Floats:
    """What x (B, n, p) is divided by, (B, 1, p). A constant predictor is left as it is."""
    if not standardize:
        return np.ones_like(x[:, :1])
    return np.where(np.ptp(x, axis=1, keepdims=True) > 0, x.std(axis=1, keepdims=True), 1)
