"""What fitting leaves behind: plain arrays, named `kind/name`, for some range of replicates.

    realised/METRIC   (R, C)   of the fits to the responses really drawn; NaN if the fit failed
    expected/METRIC   (R, C)   the same with the noise integrated out, for linear smoothers
    spread/METRIC     (R, C)   the standard error of a cross-validation score, over its rows
    fit/df            (R, C)
    failure/…         (failures,)
    block/…           (blocks, …)
    first/…           from the first replicates only, for figures and predictions
    pool/START/LENGTH/NAME     a sum over a span of blocks

All but the pools are stacked along their first axis, block after block.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np

from biasvar.metrics.pooling import Pool, Span, Sums
from biasvar.stages.fit.batches import Reasons

Scores = dict[str, np.ndarray]


@dataclass
class BlockScores:
    reasons: Reasons
    stacked: Scores = field(default_factory=dict)
    sums: Sums = field(default_factory=dict)


class Ledger:
    """Gathers one model's scores, block by block."""

    def __init__(self) -> None:
        self._stacks: dict[str, list[np.ndarray]] = defaultdict(list)
        self._pool = Pool()

    def add(self, number: int, first_replicate: int, scores: BlockScores) -> None:
        r, c = np.nonzero(scores.reasons)
        failures = {
            "failure/replicate": first_replicate + r,
            "failure/position": c,
            "failure/reason": np.array([explain(why) for why in scores.reasons[r, c]], dtype=str),
        }
        for name, values in (scores.stacked | failures).items():
            self._stacks[name].append(values)
        self._pool.add(Span(number, 1, scores.sums))

    def scores(self) -> Scores:
        scores = {name: np.concatenate(parts) for name, parts in self._stacks.items()}
        for start, length, sums in self._pool:
            scores |= {f"pool/{start}/{length}/{name}": values for name, values in sums.items()}
        return scores


def explain(reason: str | Exception) -> str:
    """One short line; `biasvar replay` shows the rest."""
    if isinstance(reason, BaseException):
        reason = ": ".join([*getattr(reason, "__notes__", []), type(reason).__name__, str(reason)])
    return " ".join(reason.split())[:300]


def under(kind: str, scores: Mapping[str, np.ndarray]) -> Scores:
    """The arrays of one kind, by the rest of their names."""
    prefix = f"{kind}/"
    return {name.removeprefix(prefix): scores[name] for name in scores if name.startswith(prefix)}


def named(kind: str, arrays: Mapping[str, np.ndarray]) -> Scores:
    return {f"{kind}/{name}": values for name, values in arrays.items()}


def spans(scores: Scores) -> Iterator[Span]:
    found: dict[tuple[int, int], Sums] = defaultdict(dict)
    for key, values in under("pool", scores).items():
        start, length, name = key.split("/", 2)
        found[int(start), int(length)][name] = values
    return (Span(*place, found[place]) for place in sorted(found))
