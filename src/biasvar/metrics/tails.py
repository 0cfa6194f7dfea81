"""Whether a mean is decided by a few wild fits, so that its standard error cannot be trusted."""

import numpy as np

from biasvar.arrays import Bools, Floats, Ints


def heavy_tailed(early: Floats, largest: Floats, mean: Floats, count: Ints) -> Bools:
    R = np.maximum(count, 2)
    return (largest > np.maximum(0.1, 4 * np.log(R) / R) * R * mean) & (mean > 1e-20)


def wild_choices(errors: Floats, picked: Ints, flagged: Bools, early: Floats) -> bool:
    return bool(flagged[picked > 0].any())


def heavy_gap(gaps: Floats) -> bool:
    return False
