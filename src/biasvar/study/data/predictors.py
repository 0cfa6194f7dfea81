"""Which columns are predictors, and how each becomes numbers in every file alike."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from biasvar.arrays import Floats, Ints
from biasvar.errors import StudyError, some
from biasvar.study import limits
from biasvar.study.data.columns import (
    Column,
    caseless_level,
    level_key,
    read_column,
    read_numbers,
    read_text,
    try_column,
)
from biasvar.study.data.dates import read_dates
from biasvar.study.data.dependence import counts_rows, labels_rows
from biasvar.study.data.table import Table

UNSEEN = -1.0  # stands for a level that the training rows do not have


def default_features(
    table: Table, taken: Sequence[str], kept: Ints, counter: bool = False
) -> tuple[list[str], list[str]]:
    """Every named column that is not `taken` and can predict; and notes on the others.

    `taken` has the target first, then any time or group. With `counter`, a first column is not
    left out merely because it counts the rows.
    """
    passed_over = {*taken, *table.index}
    others = [table.find(name) for name in table.named if name not in passed_over]
    unused = {name: why for name in others if (why := _unused(table, name, kept, counter))}
    if len(unused) == len(others):  # a counter that is all there is may be a dose or a year
        counters = [name for name in unused if counts_rows(table, name)]
        unused = {name: why for name, why in unused.items() if name not in counters[-1:]}
    features = [name for name in others if name not in unused]
    reasons = [f"{name} {why}" for name, why in unused.items()]
    if not features:
        parts = [f"{table.source} has no named column left to predict from", *reasons[:3]]
        if len(taken) > 1:
            parts.append(f"to predict from {taken[1]}, list it under features")
        raise StudyError("; ".join(parts))
    return features, [f"{table.source}: {reason}, so it is not a predictor." for reason in reasons]


def _unused(table: Table, name: str, kept: Ints, counter: bool) -> str | None:
    if read_dates(table, name):
        return "holds dates"
    column = try_column(table, name)
    if np.isnan(column.values[kept]).all():
        return "is empty"
    if labels_rows(table, name) or (not counter and counts_rows(table, name)):
        return "only labels the rows" if column.levels else "only numbers the rows"
    return _too_many_levels(read_column(table, name), kept)


def _too_many_levels(column: Column, kept: Ints) -> str | None:
    if not column.levels:
        return None
    values = column.values[kept]
    count = len(np.unique(values[~np.isnan(values)]))
    texts = f"{count:,} different texts in {len(kept):,} rows"
    if count > max(len(kept) / 2, 5):
        return f"looks like an identifier, with {texts}"
    return f"has {texts}, and the limit is {limits.LEVELS}" if count > limits.LEVELS else None


@dataclass(frozen=True)
class Encoding:
    """How a column of the training table becomes numbers, so that other files get the same."""

    name: str
    levels: tuple[str | float, ...] = ()  # empty for a measurement
    gap_level: bool = False  # whether a gap in text is one more level, after the others
    shares: tuple[float, ...] = ()  # of the training rows, for each indicator
    date_orders: tuple[str, ...] = ()  # for dates, the ways in which the training file can be read
    percent: bool = False
    largest: float = 0.0  # of a measurement, in size

    @classmethod
    def of_predictor(cls, table: Table, name: str, kept: Ints) -> "Encoding":
        if dates := read_dates(table, name):
            return cls(name, date_orders=tuple(dates.readings))
        column = read_column(table, name)
        values = column.values[kept]
        if np.isnan(values).all():
            raise StudyError(f"{table.source}: {name} is empty in every row that has a target")
        if not column.levels:
            return cls.of_measurement(name, column)
        if why := _too_many_levels(column, kept):
            fix = "list the features without it, or turn it into numbers with load"
            raise StudyError(f"{name!r} {why} ({some(column.levels[:2])}, …); {fix}")
        encoding = replace(
            cls.of_classes(name, column, kept), gap_level=bool(np.isnan(values).any())
        )
        counts = np.unique(values, return_counts=True)[1]
        return replace(encoding, shares=tuple(counts[1:] / len(kept)))

    @classmethod
    def of_measurement(cls, name: str, column: Column) -> "Encoding":
        return cls(name, percent=column.percent, largest=_largest(column))

    @classmethod
    def of_classes(cls, name: str, column: Column, kept: Ints) -> "Encoding":
        """With the levels that the kept rows have. Numbers can be levels too."""
        values = column.values[kept]
        present = np.unique(values[~np.isnan(values)]).tolist()
        return cls(name, tuple(column.levels[int(i)] if column.levels else i for i in present))

    @property
    def is_text(self) -> bool:
        return bool(self.levels) and isinstance(self.levels[0], str)

    @property
    def terms(self) -> list[str]:
        """A text predictor has an indicator for each level but the first."""
        if not self.levels:
            return [self.name]
        levels = list(self.levels[1:])
        if self.gap_level:
            levels.append("(missing)" if "NA" in self.levels else "NA")
        return [f"{self.name}={level}" for level in levels]

    def codes(self, table: Table) -> Floats:
        """Measurements as they are, or each cell's place among the levels; NaN where missing."""
        name = table.find(self.name)
        if self.date_orders:
            return self._days(table, name)
        if self.is_text:
            column = read_text(table, name, tuple(map(str, self.levels)))
            gap = len(self.levels) if self.gap_level else np.nan
            places = np.array([*self._places_of(column.levels), gap])
            return places[np.nan_to_num(column.values, nan=-1).astype(int)]
        column = read_numbers(table, name)
        if not self.levels:
            self._require_same_unit(table, column)
            return column.values
        values, levels = column.values, np.array(self.levels)
        unknown = np.where(np.isnan(values), np.nan, UNSEEN)
        return np.where(np.isin(values, levels), np.searchsorted(levels, values), unknown)

    def _days(self, table: Table, name: str) -> Floats:
        """Read as the training file's dates were, where that is possible."""
        dates = read_dates(table, name)
        if dates is None:
            filled = ~np.isnan(try_column(table, name).values)
            if filled.any():
                row = int(filled.argmax())
                raise table.error(row, f"{name} is {table.cell(name, row)!r}, which is not a date")
            return np.full(len(table), np.nan)
        alike = {order: days for order, days in dates.readings.items() if order in self.date_orders}
        return replace(dates, readings=alike or dates.readings).days(table, name)

    def _require_same_unit(self, table: Table, column: Column) -> None:
        """6.5 can stand for 6.5%, but 0.065 would be misread."""
        sizes = {self.percent: self.largest, column.percent: _largest(column)}
        if len(sizes) == 2 and 0 < sizes[False] <= 1 < sizes[True]:
            cause = f"{self.name} is in percent in one file, and seems a fraction in the other"
            raise StudyError(f"{table.source}: {cause}; write it in one way")

    def _places_of(self, texts: Sequence[str]) -> list[float]:
        """Letter case matters only if it parts two training levels, such as Aa and aa."""
        levels = [str(level) for level in self.levels]
        cased = len(set(map(caseless_level, levels))) < len(levels)
        same = level_key if cased else caseless_level
        places = {same(level): float(i) for i, level in enumerate(levels)}
        return [places.get(same(text), UNSEEN) for text in texts]

    def columns(self, codes: Floats) -> Floats:
        """Its part of x, (rows, terms). A level never seen is the average of the others."""
        if not self.levels:
            return codes[:, None]
        indicators = codes[:, None] == np.arange(1, len(self.terms) + 1)
        unknown = np.isnan(codes) | (codes == UNSEEN)
        return np.where(unknown[:, None], self.shares, indicators) if unknown.any() else indicators


def _largest(column: Column) -> float:
    return float(np.fmax.reduce(np.abs(column.values), initial=0.0))
