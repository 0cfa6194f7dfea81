"""A table as readers see it: chosen columns with headings, rounded to their errors."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import pandas as pd

from biasvar.tables.rounding import rounded


class Column(NamedTuple):
    key: str
    heading: str
    error: str | None = None  # the key of its standard error


class Cells(NamedTuple):
    """One column as text. `errors` is empty where there are none."""

    column: Column
    numeric: bool
    values: list[str]
    errors: list[str]

    @property
    def joined(self) -> list[str]:
        """Each value with its error in brackets, unless it is exact."""
        pairs = zip(self.values, self.errors, strict=True)
        return [value if error in ("", "0") else f"{value} ({error})" for value, error in pairs]


@dataclass(frozen=True, eq=False)
class Sheet:
    name: str  # the stem of its files; never made from users' text
    title: str
    note: str
    rows: pd.DataFrame
    columns: list[Column]  # those that `rows` lacks, or has nothing in, are left out

    def part(self, start: int, stop: int) -> "Sheet":
        return replace(self, rows=self.rows.iloc[start:stop])

    def cells(self) -> list[Cells]:
        present = (column for column in self.columns if column.key in self.rows)
        return [cells for column in present if any((cells := self._cells(column)).values)]

    def _cells(self, column: Column) -> Cells:
        values, blank = self.rows[column.key], [""] * len(self.rows)
        if values.dtype.kind != "f":
            texts = ["" if pd.isna(value) else str(value) for value in values.tolist()]
            return Cells(column, values.dtype.kind in "iu", texts, blank)
        errors = [self.rows[column.error].astype(float)] if column.error in self.rows else []
        pairs = list(map(rounded, values.astype(float), *errors))
        return Cells(column, True, [value for value, _ in pairs], [error for _, error in pairs])
