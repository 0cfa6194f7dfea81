"""The user's own table as a scenario: the data stay, and only the folds are redrawn."""

# mypy: disable-error-code="override"
import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from biasvar.arrays import Floats, Ints
from biasvar.scenarios.base import Examples, Scenario
from biasvar.scenarios.sample import Sample
from biasvar.seeds import digest


@dataclass(frozen=True, eq=False)
class Observations:
    x: Floats  # (rows, p), text predictors already as indicators; NaN for a gap
    y: Floats | None  # (rows,), classes numbered from 0; None for new inputs
    rows: Ints  # the place of each among the file's data rows, from 0, counting those left out


@dataclass(frozen=True, eq=False, kw_only=True)
class OwnData(Scenario):
    gives = frozenset()
    fixed = True

    seed: int
    train: Observations
    names: tuple[str, ...]
    target: str
    labels: tuple[str | int | float | bool, ...] = ()  # of the classes, sorted
    test: Observations | None = None
    predict: Observations | None = None
    standardize: bool = True
    groups: Ints | None = None
    times: Ints | None = None

    @cached_property
    def n(self) -> int:
        return len(self.train.x)

    @cached_property
    def p(self) -> int:
        return len(self.names)

    @property
    def sets(self) -> dict[str, Observations]:
        named = {"train": self.train, "test": self.test, "predict": self.predict}
        return {name: rows for name, rows in named.items() if rows is not None}

    @cached_property
    def gaps(self) -> bool:
        return any(np.isnan(rows.x).any() for rows in self.sets.values())

    @cached_property
    def origin(self) -> str:
        """What the folds depend on. Not the values: other units or labels give the same folds."""
        return digest(self.seed, self.n, "data")

    @cached_property
    def content(self) -> str:
        """All that scores depend on."""
        values = {name: [_hash(rows.x), _hash(rows.y)] for name, rows in self.sets.items()}
        values["splits"] = [_hash(self.groups), _hash(self.times)]
        return digest(self.origin, values, self.classes, self.standardize)

    @cached_property
    def typical(self) -> Floats:
        """The training rows, with each gap at its column's mean."""
        x = self.train.x
        gaps = np.isnan(x)
        return np.where(gaps, np.nanmean(x, axis=0), x) if gaps.any() else x

    @cached_property
    def box(self) -> Floats:
        return np.array([np.nanmin(self.train.x, axis=0), np.nanmax(self.train.x, axis=0)])

    def test_rows(self, sample: Sample) -> Examples | None:
        return Examples(self.test.x, self.test.y) if self.test else None

    def sample(self, block: range) -> Sample:
        return Sample(block, self.train.x[None], np.asarray(self.train.y)[None])


def _hash(values: np.ndarray | None) -> str:
    if values is None:
        return ""
    return hashlib.sha256(np.ascontiguousarray(values, float).data).hexdigest()
