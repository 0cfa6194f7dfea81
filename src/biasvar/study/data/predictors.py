"""Which columns are predictors, and how each becomes numbers in every file alike."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from biasvar.arrays import Bools, Floats
from biasvar.errors import StudyError, some
from biasvar.study import limits
from biasvar.study.data.table import (
    Column,
    Table,
    caseless_level,
    is_empty,
    key,
    level_key,
    read_numbers,
    read_text,
)

ROW_LABEL = re.compile(r"id|index|idx|#|n[or]\.?|obs|row[ ._]?(|id|no|num|number|names?)")
UNSEEN = -1.0  # stands for a level that the training rows do not have


def choose_features(
    table: Table, target: str | None, listed: Sequence[str]
) -> tuple[list[str], list[str]]:
    """Those listed, or else every other named column; and notes on that choice."""
    if listed:
        features = list(dict.fromkeys(map(table.find, listed)))
        if target in features:
            raise StudyError(f"{target!r} is the target, so it cannot be a feature")
        return features, []
    others = [table.find(name) for name in table.named if name != target]
    unused = {name: why for name in others if (why := _unused(table, name))}
    features = [name for name in others if name not in unused]
    reasons = [f"{name} {why}" for name, why in unused.items()]
    if not features:
        cause = f"{table.source} has no named column left to predict from"
        raise StudyError("; ".join([cause, *reasons[:3]]))
    return features, [f"{table.source}: {reason}, so it is not a predictor." for reason in reasons]


def _unused(table: Table, name: str) -> str | None:
    if len(table) and is_empty(table[name]):
        return "is empty"
    return "only numbers the rows" if _labels_rows(table, name) else None


def _labels_rows(table: Table, name: str) -> bool:
    """Whether it is named like a row number, and holds a different whole number in every row."""
    if not ROW_LABEL.fullmatch(key(name)):
        return False
    try:
        values = read_numbers(table, name)
    except StudyError:
        return False
    return bool((values % 1 == 0).all()) and len(np.unique(values)) == len(values)


def duplicates(table: Table) -> Iterator[str]:
    """Rows are the same if all their named cells are, whether or not the study uses them."""
    named = {name for name in table.named if not _labels_rows(table, name)}
    columns = [
        cells.view(np.int64).tolist() if isinstance(cells, np.ndarray) else cells
        for name, cells in zip(table.names, table.columns, strict=True)
        if name in named
    ]
    if count := len(table) - len(set(zip(*columns, strict=True))):
        copies = "1 duplicated row" if count == 1 else f"{count:,} duplicated rows"
        harm = "a held-out row with a copy among the training rows flatters cross-validation"
        yield f"{table.source}: {copies}. They are kept, but {harm}."


@dataclass(frozen=True)
class Encoding:
    name: str
    levels: tuple[str | float, ...] = ()  # empty for a measurement

    @classmethod
    def of(cls, name: str, column: Column, kept: Bools, classes: bool = False) -> "Encoding":
        """With the levels that the kept rows have. For `classes`, numbers are levels too."""
        if not (column.levels or classes):
            return cls(name)
        present = np.unique(column.values[kept]).tolist()
        return cls(name, tuple(column.levels[int(i)] if column.levels else i for i in present))

    @property
    def is_text(self) -> bool:
        return bool(self.levels) and isinstance(self.levels[0], str)

    @property
    def terms(self) -> list[str]:
        """A text predictor has an indicator for each level but the first."""
        return [f"{self.name}={level}" for level in self.levels[1:]] if self.levels else [self.name]

    def read(self, table: Table) -> Column:
        name = table.find(self.name)
        return read_text(table, name) if self.is_text else Column(read_numbers(table, name))

    def encode(self, column: Column) -> Floats:
        """Measurements as they are, or each cell's place among the levels; NaN where missing."""
        if not self.levels:
            return column.values
        places = {level: float(i) for i, level in enumerate(self.levels)}
        if self.is_text:
            places = dict(enumerate(self._places_of(column.levels)))
        return np.array([places.get(v, UNSEEN) if v == v else v for v in column.values.tolist()])

    def _places_of(self, texts: Sequence[str]) -> list[float]:
        """Letter case matters only if it parts two training levels, such as Aa and aa."""
        levels = [str(level) for level in self.levels]
        cased = len(set(map(caseless_level, levels))) < len(levels)
        same = level_key if cased else caseless_level
        places = {same(level): float(i) for i, level in enumerate(levels)}
        return [places.get(same(text), UNSEEN) for text in texts]

    def indicators(self, codes: Floats) -> Floats:
        """The columns of x, (rows, terms)."""
        return codes[:, None] == np.arange(1, len(self.levels)) if self.levels else codes[:, None]

    def refuse_identifier(self, rows: int) -> None:
        count = len(self.levels)
        if count > limits.LEVELS or count > max(rows / 2, 5):
            raise StudyError(
                f"{self.name!r} looks like an identifier: it has {count:,} different texts in "
                f"{rows:,} rows ({some(self.levels[:2])}, …); list the features without it, "
                "or turn it into numbers with load"
            )
