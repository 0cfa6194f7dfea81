"""How a column of the training table becomes numbers, so that other files get the same."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from biasvar.arrays import Bools, Floats
from biasvar.errors import StudyError, some
from biasvar.study import limits
from biasvar.study.data.columns import Column, caseless_level, level_key, read_numbers, read_text
from biasvar.study.data.table import Table

UNSEEN = -1.0  # stands for a level that the training rows do not have


@dataclass(frozen=True)
class Encoding:
    name: str
    levels: tuple[str, ...] | tuple[float, ...] = ()  # empty for a measurement

    @classmethod
    def of(cls, name: str, column: Column, kept: Bools, classes: bool = False) -> "Encoding":
        """With the levels that the kept rows have. For `classes`, numbers are levels too."""
        if not (column.levels or classes):
            return cls(name)
        present = np.unique(column.values[kept]).tolist()
        return cls(
            name, tuple(column.levels[int(i)] for i in present) if column.levels else tuple(present)
        )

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
