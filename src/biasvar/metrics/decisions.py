"""From estimated probabilities to classes."""

from collections.abc import Callable

import numpy as np

from biasvar.arrays import Bools, Floats
from biasvar.scenarios.sample import class_probabilities

TIED = 1e-10  # probabilities this close differ by rounding alone

# Given a replicate and some of its points, how far each is from each class: (K, points).
Distances = Callable[[int, Bools], Floats]


def decide(path: Floats, distances: Distances | None = None) -> Floats:
    """The likeliest class of a path (R, q, C, m), as response columns of the same shape.

    Of tied classes, the one with the nearest training row wins. Classes that are still tied share
    the decision equally, which scores as a fair draw between them would, whatever their names.
    """
    pi = class_probabilities(path, axis=1)
    chosen = pi >= pi.max(axis=1, keepdims=True) - TIED
    winners = chosen.sum(axis=1, dtype=np.int16)
    if distances is not None:
        tied = (winners > 1).any(axis=1)
        for r in np.flatnonzero(tied.any(axis=1)):
            c, i = np.nonzero(winners[r] > 1)
            by_class = distances(int(r), tied[r]).T[tied[r].cumsum()[i] - 1]
            candidates = chosen[r, :, c, i]
            nearest = np.where(candidates, by_class, np.inf).min(axis=1, keepdims=True)
            candidates &= by_class <= nearest
            chosen[r, :, c, i], winners[r, c, i] = candidates, candidates.sum(axis=1)
    return chosen[:, -path.shape[1] :] / winners[:, None].astype(float)


def lowest_first(K: int) -> Distances:
    """Ties go to the first class, as in scikit-learn's `predict`."""
    return lambda r, points: np.broadcast_to(np.arange(K, dtype=float)[:, None], (K, points.sum()))


def confusion_counts(observed: Floats, decision: Floats) -> Floats:
    """Counts (C, observed class, predicted class), from columns (q, m) and (q, C, m)."""
    return np.einsum(
        "im,jcm->cij", class_probabilities(observed, axis=0), class_probabilities(decision, axis=0)
    )
