"""A path's predictions at some rows: the values, the classes that they pick, and what failed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np
from numpy.typing import NDArray

from biasvar.arrays import Bools, Floats
from biasvar.scenarios.sample import class_probabilities

TIED = 1e-10  # probabilities this close differ by rounding alone
LARGEST = 1e140  # a score beyond this has no finite standard error

Reasons = NDArray[np.object_]  # (R, C): None, or why that fit failed
# Given a replicate and some of its points, how far each is from each class: (K, points).
Distances = Callable[[int, Bools], Floats]


@dataclass(frozen=True)
class Placed:
    """Why a fit failed, where that was not the fit on all rows."""

    place: str
    cause: str | Exception


@dataclass(frozen=True)
class Prediction:
    values: Floats  # (R, q, C, m)
    reasons: Reasons
    decider: Callable[[], Floats]  # called only if classes are wanted

    @classmethod
    def voting(cls, values: Floats, reasons: Reasons, distances: Distances) -> "Prediction":
        """With the classes that have the largest values."""
        return cls(values, reasons, lambda: decide(values, distances))

    @cached_property
    def valid(self) -> Bools:
        return ~self.reasons.astype(bool)

    @cached_property
    def decision(self) -> Floats:
        """The predicted classes, as response columns of the same shape as the values."""
        return self.decider()

    def __getitem__(self, run: slice) -> "Prediction":
        """At a run of its points."""
        return Prediction(self.values[..., run], self.reasons, lambda: self.decision[..., run])


def side_by_side(parts: Sequence[Prediction]) -> Prediction:
    """At the points of each part in turn. A fit that failed in one has failed in all."""
    if len(parts) == 1:
        return parts[0]
    return Prediction(
        np.concatenate([part.values for part in parts], axis=-1),
        reduce(first_reasons, (part.reasons for part in parts)),
        lambda: np.concatenate([part.decision for part in parts], axis=-1),
    )


def usable(*paths: Floats) -> Bools:
    """Whether each fit (R, C) of the paths (R, q, C, m) can be scored."""
    return np.less(sum(np.vecdot(path, path).sum(axis=1) for path in paths), LARGEST)


def during(place: str, reasons: Reasons) -> Reasons:
    """The reasons, each saying in what it arose."""
    placed = reasons.copy()
    for r, c in np.argwhere(reasons):
        placed[r, c] = Placed(place, reasons[r, c])
    return placed


def explain(reason: str | Exception | Placed) -> str:
    """One short line; `biasvar replay` shows the rest."""
    if isinstance(reason, Placed):
        reason = f"in {reason.place}: {explain(reason.cause)}"
    elif isinstance(reason, BaseException):
        reason = f"{type(reason).__name__}: {reason}"
    return " ".join(reason.split())[:300]


def release_frames(reasons: Reasons) -> None:
    """Once it has been put in words, an exception need not keep its frames, and their batch."""
    for reason in reasons[reasons.nonzero()]:
        cause = reason.cause if isinstance(reason, Placed) else reason
        if isinstance(cause, BaseException):
            cause.__traceback__ = cause.__cause__ = cause.__context__ = None


def first_reasons(earlier: Reasons, later: Reasons) -> Reasons:
    """Each fit keeps the first reason that it is given."""
    return np.where(earlier.astype(bool), earlier, later)


def decide(path: Floats, distances: Distances | None = None) -> Floats:
    """The likeliest class of a path (R, q, C, m), as response columns of the same shape.

    Of tied classes, the one with the nearest training row wins. Classes that are still tied share
    the decision equally, which scores as a fair draw between them would, whatever their names.
    """
    if path.shape[1] == 1:  # two classes seldom tie, and then one comparison decides
        second = path > 0.5 + TIED
        if (second | (path < 0.5 - TIED)).all():
            return second.astype(float)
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


def confusion_counts(observed: Floats, decision: Floats) -> Floats:
    """Counts (C, observed class, predicted class), from columns (q, m) and (q, C, m)."""
    return np.einsum(
        "im,jcm->cij", class_probabilities(observed, axis=0), class_probabilities(decision, axis=0)
    )
