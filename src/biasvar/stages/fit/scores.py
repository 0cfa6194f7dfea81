"""What fitting leaves behind: plain arrays, named `kind/name`, for some range of replicates.

    realised/METRIC   (R, C)   of the fits to the responses really drawn; NaN if the fit failed
    expected/METRIC   (R, C)   with the noise integrated out
    spread/METRIC     (R, C)   the standard error of a cross-validation score, over its rows
    fit/df            (R, C)
    failure/…         (failures,)
    block/…           (blocks, C)
    behaviour/…       (groups, …)   of the coefficients
    first/…           from the first replicates only, for figures and predictions
    pool/START/LENGTH/NAME     a sum over a span of blocks

All but the pools are stacked along their first axis, block after block.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce

import numpy as np

from biasvar.arrays import Bools, Floats
from biasvar.metrics.pooling import Pool, Span, Sums
from biasvar.stages.fit.batches import Reasons
from biasvar.stages.fit.block import Block

Scores = dict[str, np.ndarray]


@dataclass
class Measured:
    """The results of a batch or a block. Arrays have a row for each replicate, or one for all."""

    reasons: Reasons
    valid: Bools  # whether the fit on all rows exists
    scores: Scores = field(default_factory=dict)
    sums: Sums = field(default_factory=dict)
    paths: dict[str, Floats] = field(default_factory=dict)  # kept until the block is complete

    def fail(self, reasons: Reasons) -> None:
        """Each fit keeps the first reason that it is given."""
        self.reasons = np.where(self.reasons.astype(bool), self.reasons, reasons)


def join(parts: Sequence[tuple[int, Measured]]) -> Measured:
    """The batches of a block, each given with its number of replicates, as one."""
    sizes, batches = zip(*parts, strict=True)

    def stack(arrays: Sequence[np.ndarray], name: str = "") -> np.ndarray:
        if not name.startswith("first/"):
            pairs = zip(arrays, sizes, strict=True)
            arrays = [a if len(a) == R else np.repeat(a, R, axis=0) for a, R in pairs]
        return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)

    first = batches[0]
    return Measured(
        stack([batch.reasons for batch in batches]),
        stack([batch.valid for batch in batches]),
        {name: stack([batch.scores[name] for batch in batches], name) for name in first.scores},
        {name: reduce(np.add, (batch.sums[name] for batch in batches)) for name in first.sums},
        {name: stack([batch.paths[name] for batch in batches]) for name in first.paths},
    )


class Ledger:
    """Gathers one model's scores, block by block."""

    def __init__(self) -> None:
        self._stacks: dict[str, list[np.ndarray]] = defaultdict(list)
        self._pool = Pool()

    def add(self, block: Block, measured: Measured) -> None:
        r, c = np.nonzero(measured.reasons)
        failures = {
            "failure/replicate": block.sample.replicates.start + r,
            "failure/position": c,
            "failure/reason": np.array([explain(why) for why in measured.reasons[r, c]], dtype=str),
        }
        for name, values in (measured.scores | failures).items():
            self._stacks[name].append(values)
        self._pool.add(Span(block.number, 1, measured.sums))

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
