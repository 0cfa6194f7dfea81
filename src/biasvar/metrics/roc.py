"""ROC curves, and the area under them.

Each row has a weight as a positive and a weight as a negative: 1 and 0 for an observed class, or
π and 1 − π where the true probability is known. The area is the chance that a positive scores
above a negative, a tie counting a half.
"""

import numpy as np

from biasvar.arrays import Bools, Floats
from biasvar.metrics.monte_carlo import mean_of_valid

TIED = 1e-14  # scores this close, relatively, differ by rounding alone
RATES = np.linspace(0, 1, 101)  # the false positive rates at which a curve is kept


def _ranked(score: Floats, *weights: Floats) -> tuple[np.ndarray, Bools, list[Floats]]:
    """The order of rising score, where each run of ties starts in it, and the weights in it."""
    order = score.argsort(axis=-1)
    score = np.take_along_axis(score, order, axis=-1)
    starts = np.ones(score.shape, bool)
    starts[..., 1:] = np.diff(score, axis=-1) > TIED * np.abs(score[..., 1:])
    return order, starts, [np.take_along_axis(w, order, axis=-1) for w in weights]


def _share_below(weight: Floats, starts: Bools) -> Floats:
    """Of all the weight, the share below each row, with half of what is tied with it."""
    through = weight.cumsum(axis=-1)
    before = np.maximum.accumulate(np.where(starts, through - weight, 0), axis=-1)
    ends = np.roll(starts, -1, axis=-1)
    after = np.minimum.accumulate(np.where(ends, through, np.inf)[..., ::-1], axis=-1)[..., ::-1]
    return (before + after) / (2 * through[..., -1:])


def auc_by_row(score: Floats, positive: Floats, negative: Floats) -> Floats:
    """The area plus each row's influence on it, (R, C, m), from arrays like (R, q, C, m).

    So the mean over rows is the area, and their spread gives the standard error of DeLong and
    others (1988). A class with no positive or no negative is left out; with none left it is NaN.
    """
    order, starts, (positive, negative) = _ranked(score, positive, negative)
    beaten, beating = _share_below(negative, starts), 1 - _share_below(positive, starts)
    rows = np.count_nonzero(positive + negative, axis=-1, keepdims=True)
    positive = positive / positive.sum(axis=-1, keepdims=True)
    negative = negative / negative.sum(axis=-1, keepdims=True)
    area = np.vecdot(positive, beaten)[..., None]
    influence = rows * (positive * (beaten - area) + negative * (beating - area))
    by_row = np.empty_like(influence)
    np.put_along_axis(by_row, order, area + influence, axis=-1)
    return mean_of_valid(by_row, axis=1)


def roc_curves(score: Floats, y: Floats) -> Floats:
    """True positive rates (R, C, rates) of a path (R, q, C, m), against y (R or 1, q, m)."""
    _, starts, (positive, negative) = _ranked(-score, y[:, :, None], 1 - y[:, :, None])
    curves = np.empty((*score.shape[:-1], len(RATES)))
    for place in np.ndindex(score.shape[:-1]):
        ends = np.roll(starts[place], -1)
        hits, alarms = (np.append(0, w[place].cumsum()[ends]) for w in (positive, negative))
        defined = hits[-1] > 0 and alarms[-1] > 0
        curves[place] = (
            np.interp(RATES, alarms / alarms[-1], hits / hits[-1]) if defined else np.nan
        )
    return mean_of_valid(curves, axis=1)
