"""Say in a few words where on a grid of scenarios something holds.

The chosen scenarios are covered greedily by boxes that hold no other scenario. A box is an interval
of each numeric axis and a set of each other axis's values.
"""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np

from biasvar.arrays import Bools, Ints
from biasvar.tables.manifest import Manifest
from biasvar.tables.thinning import evenly
from biasvar.tables.words import listed

BOXES = 3  # more would not be a few words
SEEDS = 24  # scenarios from which a box is grown before the largest is taken

Box = list[Bools]  # for each axis, which of its levels are inside


@dataclass(frozen=True)
class Axis:
    name: str
    levels: list[Any]
    codes: Ints  # each scenario's level
    ordered: bool

    @classmethod
    def of(cls, name: str, values: list[Any]) -> "Axis":
        ordered = all(type(value) in (int, float) for value in values)
        values = values if ordered else [str(value) for value in values]
        levels = sorted(set(values)) if ordered else list(dict.fromkeys(values))
        code = {level: i for i, level in enumerate(levels)}
        return cls(name, levels, np.array([code[value] for value in values]), ordered)

    def follows(self, other: "Axis") -> bool:
        return len(set(zip(self.codes, other.codes, strict=True))) == len(other.levels)

    def splits(self) -> Bools:
        """The levels that meet each simple condition: up to a value, from a value, or at one."""
        if not self.ordered:
            return np.eye(len(self.levels), dtype=bool)
        up_to = np.tri(len(self.levels), dtype=bool)
        return np.concatenate([up_to, ~up_to])

    def condition(self, inside: Bools) -> str:
        kept = [level for level, keep in zip(self.levels, inside, strict=True) if keep]
        if not self.ordered:
            return f"{self.name} = {listed(kept, last='or')}"
        low, high = f"{kept[0]:.10g}", f"{kept[-1]:.10g}"
        if len(kept) == 1:
            return f"{self.name} = {low}"
        if inside[0]:
            return f"{self.name} ≤ {high}"
        return f"{self.name} ≥ {low}" if inside[-1] else f"{low} ≤ {self.name} ≤ {high}"


def region(manifest: Manifest, chosen: Collection[str], among: Collection[str]) -> str:
    """Where the `chosen` scenarios lie `among` these, as a clause; empty if they are scattered."""
    entries = [entry for entry in manifest["scenarios"] if entry["label"] in among]
    axes = [Axis.of(name, [entry["axes"][name] for entry in entries]) for name in manifest["axes"]]
    # A setting that merely follows from the truth would be mistaken for the cause.
    truth = next((axis for axis in axes if axis.name == "truth" and len(axis.levels) > 1), None)
    axes = [axis for axis in axes if truth is None or axis is truth or not axis.follows(truth)]
    wanted = np.array([entry["label"] in chosen for entry in entries])
    if not axes:
        return ""
    left = wanted.copy()
    clauses: list[str] = []
    while left.any() and len(clauses) < BOXES:
        boxes = (grow(axes, seed, wanted) for seed in evenly(np.flatnonzero(left).tolist(), SEEDS))
        box = max(filter(None, boxes), key=lambda b: (members(axes, b) & left).sum(), default=None)
        if box is None:
            break
        left &= ~members(axes, box)
        limits = [(axis, kept) for axis, kept in zip(axes, box, strict=True) if not kept.all()]
        clauses.append(" and ".join(axis.condition(kept) for axis, kept in limits))
    if left.sum() > wanted.sum() / 4:
        return leaning(axes, wanted)
    return f"{'including all where' if left.any() else 'namely where'} {'; or '.join(clauses)}"


def leaning(axes: list[Axis], wanted: Bools) -> str:
    """The one condition that best parts wanted scenarios from the rest, if fairly well."""

    def parting(split: tuple[Axis, Bools]) -> float:
        axis, inside = split
        met = inside[axis.codes]
        return met[wanted].mean() - met[~wanted].mean()

    axis, inside = max(((a, inside) for a in axes for inside in a.splits()), key=parting)
    if parting((axis, inside)) < 0.3:
        return ""
    return f"{inside[axis.codes][wanted].sum():,} of them where {axis.condition(inside)}"


def members(axes: list[Axis], box: Box) -> Bools:
    return np.all([inside[axis.codes] for axis, inside in zip(axes, box, strict=True)], axis=0)


def grow(axes: list[Axis], seed: int, wanted: Bools) -> Box | None:
    """A box of wanted scenarios around this one. Axes that can be dropped whole go first."""
    box = [np.arange(len(axis.levels)) == axis.codes[seed] for axis in axes]
    if not wanted[members(axes, box)].all():
        return None
    for whole in (True, False):
        for j, axis in enumerate(axes):
            opened = [*box[:j], np.ones_like(box[j]), *box[j + 1 :]]
            barred = np.zeros_like(box[j])
            barred[axis.codes[members(axes, opened) & ~wanted]] = True
            if whole and barred.any():
                continue
            stretch = np.cumsum(barred)  # the same along each run of levels that are not barred
            box[j] = ~barred & (stretch == stretch[axis.codes[seed]] if axis.ordered else True)
    return box
