"""What fitting leaves behind, for one task on some range of replicates."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Annotated, Any

import numpy as np

from biasvar.arrays import for_each
from biasvar.fitting.prediction import Reasons, explain
from biasvar.metrics.pooling import Pool, Span

Named = dict[str, np.ndarray]
Each = Annotated[Named, "each"]  # a row (R, C) for each replicate, NaN where its fit failed
Stacked = Annotated[Named, "stacked"]  # rows for only some replicates, or for groups of them
Summed = Annotated[Named, "summed"]  # sums over replicates


@dataclass
class Scores:
    """Arrays of three kinds, which differ in how those of successive replicates are joined."""

    reasons: Reasons
    realised: Each = field(default_factory=dict)  # by metric, for the responses really drawn
    expected: Each = field(default_factory=dict)  # with the noise integrated out
    spread: Each = field(default_factory=dict)  # the standard error of a score, over its rows
    traits: Each = field(default_factory=dict)  # df, penalty, and what is no metric of its own
    # (r, C, S): how far each set of test points is from the whole, in the first replicates
    realised_by_set: Stacked = field(default_factory=dict)
    expected_by_set: Stacked = field(default_factory=dict)
    behaviour: Stacked = field(default_factory=dict)  # of the coefficients: means, counts
    coefficients: Stacked = field(default_factory=dict)  # terms, and target or estimate and se
    paths: Stacked = field(default_factory=dict)  # (r, q, C, m) by set of points, for display
    decisions: Stacked = field(default_factory=dict)  # the same for the predicted classes
    held_rows: Stacked = field(default_factory=dict)  # (r, m), where those points are held out
    roc: Stacked = field(default_factory=dict)  # (r, C, rates) by source
    pointwise: Summed = field(default_factory=dict)
    votes: Summed = field(default_factory=dict)
    rows: Summed = field(default_factory=dict)  # own data: losses and counts (2, C, units)

    def __len__(self) -> int:
        return len(self.reasons)

    def only(self, kind: str, change: Callable[[np.ndarray], np.ndarray] = np.asarray) -> Any:
        """The fields of one kind, by name."""
        return {
            part: {name: change(values) for name, values in getattr(self, part).items()}
            for part in KINDS[kind]
        }

    def __getitem__(self, replicates: slice) -> "Scores":
        """Only what each of these replicates has."""
        return Scores(self.reasons[replicates], **self.only("each", lambda a: a[replicates]))

    def repeated(self, count: int) -> "Scores":
        """With a row for each replicate, where one row stood for all."""

        def spread(values: np.ndarray) -> np.ndarray:
            return values if len(values) == count else for_each(count, values)

        return replace(self, reasons=spread(self.reasons), **self.only("each", spread))


KINDS = {
    kind: [part.name for part in fields(Scores) if part.type == Annotated[Named, kind]]
    for kind in ("each", "stacked", "summed")
}


def join(parts: Sequence[Scores]) -> Scores:
    """The scores of successive replicates, as one."""
    if len(parts) == 1:
        return parts[0]
    joined = Scores(np.concatenate([part.reasons for part in parts]))
    for kind, names in KINDS.items():
        for name in names:
            found = defaultdict(list)
            for part in parts:
                for key, values in getattr(part, name).items():
                    found[key].append(values)
            combine: Any = sum if kind == "summed" else np.concatenate
            setattr(joined, name, {key: combine(arrays) for key, arrays in found.items()})
    return joined


@dataclass
class Piece:
    """Scores as they are stored. Their sums stay in pools, so that no cut changes a total."""

    scores: Scores
    pools: dict[str, Pool]  # by field

    def arrays(self) -> Named:
        """For `numpy.savez`."""
        reasons = self.scores.reasons
        arrays = {
            "shape": np.array(reasons.shape),
            "failed": np.argwhere(reasons),
            "reasons": reasons[reasons.nonzero()].astype(str),
        }
        for part, named in (self.scores.only("each") | self.scores.only("stacked")).items():
            arrays |= {f"{part}/{name}": values for name, values in named.items()}
        for part, pool in self.pools.items():
            for start, length, sums in pool:
                arrays |= {f"{part}/{start}/{length}/{name}": a for name, a in sums.items()}
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "Piece":
        scores = Scores(np.full(tuple(arrays["shape"]), None))
        scores.reasons[tuple(arrays["failed"].T)] = arrays["reasons"].tolist()
        spans: dict[tuple[str, int, int], Named] = defaultdict(dict)
        for key in arrays:
            part, _, name = key.partition("/")
            if part in KINDS["summed"]:
                start, length, name = name.split("/", 2)
                spans[part, int(start), int(length)][name] = arrays[key]
            elif name:
                getattr(scores, part)[name] = arrays[key]
        pools: dict[str, Pool] = defaultdict(Pool)
        for (part, *place), sums in sorted(spans.items()):
            pools[part].add(Span(place[0], place[1], sums))
        return cls(scores, pools)


class Ledger:
    """Gathers one task's scores, block by block."""

    def __init__(self) -> None:
        self._blocks: list[Scores] = []
        self._pools: dict[str, Pool] = defaultdict(Pool)

    def add(self, number: int, scores: Scores) -> None:
        for part, sums in scores.only("summed").items():
            if sums:
                self._pools[part].add(Span(number, 1, sums))
        reasons = scores.reasons.copy()  # an exception would keep its frames, and their arrays
        reasons[reasons.nonzero()] = [explain(why) for why in reasons[reasons.nonzero()]]
        self._blocks.append(Scores(reasons, **scores.only("each"), **scores.only("stacked")))

    def piece(self) -> Piece:
        return Piece(join(self._blocks), self._pools)
