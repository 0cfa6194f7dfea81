"""Choosing a complexity from cross-validation scores."""

import numpy as np

from biasvar.arrays import Floats, Ints

TIED = 1e-10  # scores this close, relatively, differ by rounding alone


def flexibility_order(complexities: Floats, direction: int, train: Floats, numeric: bool) -> Ints:
    """Positions on a path, from the most rigid to the most flexible.

    Where the method gives no direction, flexibility is what lowers the training error (C,):
    along the values if they are numbers, else setting by setting.
    """
    if direction:
        return np.argsort(direction * complexities, kind="stable")
    if not numeric:
        return np.argsort(-train, kind="stable")
    ascending = np.argsort(complexities, kind="stable")
    errors = train[ascending][~np.isnan(train[ascending])]
    trend = (np.arange(len(errors)) - (len(errors) - 1) / 2) @ (errors - errors[:1])
    return ascending[::-1] if trend > 0 else ascending


def select(score: Floats, se: Floats, order: Ints, rule: str) -> Ints:
    """The position (R,) that a rule picks from scores (R, C); −1 where none is valid.

    `min` takes the least score and `one_se` anything within its standard error of it; both take
    the most rigid of what qualifies.
    """
    score, se = score[:, order], se[:, order]
    least = np.fmin.reduce(score, axis=1, keepdims=True)
    qualifies = score <= least * (1 + TIED)
    if rule == "one_se":
        reach = np.take_along_axis(se, qualifies.argmax(axis=1)[:, None], axis=1)
        qualifies |= score <= (least + reach) * (1 + TIED)
    return np.where(qualifies.any(axis=1), order[qualifies.argmax(axis=1)], -1)


def at_choice(values: Floats, choice: Ints) -> Floats:
    """Each replicate's value (R, C) at its chosen position; NaN where it has none."""
    return np.where(choice >= 0, values[np.arange(len(choice)), choice], np.nan)
