"""A table as readers see it: chosen columns with headings, rounded to their errors."""

from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from biasvar.tables.manifest import Manifest
from biasvar.tables.rounding import rounded
from biasvar.tables.words import unit_noun

BEST, DOUBTFUL = "best", "†"  # the marks of a cell: one sets it in bold, and one follows it
WILD = (
    f"{DOUBTFUL} A few fits or test points could decide this mean, or too many fits failed: its"
    " error may not hold."
)


class Heading(NamedTuple):
    key: str  # of the column under it
    text: str
    error: str | None = None  # the key of its standard error
    mark: str | None = None  # and of its marks


class Cells(NamedTuple):
    """One column as text. `errors` and `marks` are empty where there are none."""

    heading: Heading
    numeric: bool
    values: list[str]
    errors: list[str]
    marks: list[str]

    @property
    def joined(self) -> list[str]:
        """Each value with its error in brackets, unless it is exact."""
        pairs = zip(self.values, self.errors, strict=True)
        return [value if error in ("", "0") else f"{value} ({error})" for value, error in pairs]


@dataclass(frozen=True, eq=False)
class Sheet:
    name: str  # the stem of its files; only letters, digits, - and _
    title: str
    note: str
    rows: pd.DataFrame
    columns: list[Heading]  # those that `rows` lacks, or has nothing in, are left out

    def cells(self, most_rows: int | None = None) -> list[Cells]:
        rows = self.rows.iloc[:most_rows]
        columns = [cells_under(heading, rows) for heading in self.columns if heading.key in rows]
        return [cells for cells in columns if any(cells.values)]


def cells_under(heading: Heading, rows: pd.DataFrame) -> Cells:
    values, blank = rows[heading.key], [""] * len(rows)
    marks = rows[heading.mark].fillna("").tolist() if heading.mark in rows else blank
    if values.dtype.kind != "f":
        texts = ["" if pd.isna(value) else str(value) for value in values.tolist()]
        return Cells(heading, values.dtype.kind in "iu", texts, blank, marks)
    errors = [rows[heading.error].astype(float)] if heading.error in rows else []
    pairs = list(map(rounded, values.astype(float), *errors))
    return Cells(heading, True, [value for value, _ in pairs], [error for _, error in pairs], marks)


def brackets(manifest: Manifest) -> str:
    if manifest["simulated"]:
        return "Monte Carlo standard errors are in brackets."
    return f"Standard errors over {unit_noun(manifest)}s are in brackets."
