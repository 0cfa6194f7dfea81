"""Delimited text as people save it: its separator, its header, and which lines are data.

The first rows decide the layout. After them, a line of the usual shape goes to Arrow's CSV reader
as it is. Any other line is first judged here, and then dropped, mended or refused.
"""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import NamedTuple, TextIO

import numpy as np
import pyarrow as pa
import pyarrow.csv

from biasvar.errors import StudyError
from biasvar.study.data.footers import without_footer
from biasvar.study.data.table import Table, Wanted, key, tidy

SEPARATORS = "\t;|, "  # where two read a file equally well, the earlier is taken
END = "\0"  # marks the end of the text, which holds no such character
SAMPLE = 200  # rows that decide the layout
BATCH_CELLS = 500_000  # given to Arrow at a time
NUMBER = re.compile(r"\s*[-+−]?[.,]?\d[\d.,]*([eE][-+]?\d+)?\s*%?\s*")
NO_COMMENT = re.compile(r"#(\d|(N/A|DIV/0!|VALUE!)$)")  # such as #12


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(bool(cell.strip()) for cell in self.cells)

    @property
    def numbers(self) -> set[int]:
        return {j for j, cell in enumerate(self.cells) if NUMBER.fullmatch(cell)}


class Unclosed(Exception):
    """A quotation mark that is never closed, on the line that is its argument."""


@dataclass(frozen=True)
class Layout:
    separator: str
    header: Row
    names: list[str]
    numbers: set[int]  # the columns that hold numbers


def read_delimited(
    source: str, file: TextIO, wanted: Wanted, separators: str = SEPARATORS, line_word: str = "line"
) -> Table:
    def fault(line: int, cause: str) -> StudyError:
        return StudyError(f"{source}, {line_word} {line}: {cause}")

    names = {key(name) for name in wanted.names}
    separator = max(separators, key=lambda candidate: _merit(file, candidate, names))
    try:
        rows = list(islice(_filled_rows(file, separator), SAMPLE))
        if not rows:
            raise StudyError(f"{source} is empty")
        if any(END in cell for cell in rows[0].cells):
            raise StudyError(f"{source} is not UTF-8 text; save it as CSV UTF-8")
        start = _header(rows, names)
        if _is_data(rows[start], rows[start + 1 :], names):
            fix = "this is a row of data, so add a row of names above it"
            raise fault(rows[start].line, f"the column names are missing: {fix}")
        body = Body(_layout(separator, rows[start], rows[start + 1 :]), wanted.empty_rows)
        columns = _parse(body.lines_of(file), body.layout)
    except Unclosed as unclosed:
        raise fault(unclosed.args[0], "a quotation mark is never closed") from None
    if not body.lines:
        raise StudyError(f"{source} has no rows under its header")
    table = Table(
        source=source,
        names=body.layout.names,
        columns=columns,
        places=np.array(body.places),
        lines=np.array(body.lines),
        line_word=line_word,
        separator=separator,
        missing=wanted.missing,
    )
    table = without_footer(table, wanted, body.misfits)
    for line, count in body.misfits.items():
        if line <= table.lines[-1]:
            raise fault(line, _misfit(len(table.names), count))
    return table


def _misfit(width: int, count: int) -> str:
    cause = f"the header has {width} cells, but this row {count}"
    if count > width:
        return f"{cause}; put quotes round a cell that holds the separator"
    return f"{cause}; give a missing value an empty cell, or NA"


# Rows, one at a time.


def _row(number: int, line: str, rest: Iterable[tuple[int, str]], separator: str) -> Row:
    """The row that starts on this line. A quoted cell may take further lines from `rest`."""
    lines: Iterable[str] = chain([line], (text for _, text in rest))
    if separator == " ":
        lines = (text.replace("\t", " ").strip() + "\n" for text in lines)
    try:
        cells = next(csv.reader(chain(lines, [END]), delimiter=separator, skipinitialspace=True))
    except csv.Error:  # a cell of endless length
        raise Unclosed(number) from None
    if any(_swallows_rows(cell, len(cells), separator) for cell in cells if "\n" in cell):
        raise Unclosed(number)
    if cells and cells[-1].endswith(END) and '"' in line:
        raise Unclosed(number)
    return Row(number, cells)


def _swallows_rows(cell: str, width: int, separator: str) -> bool:
    """Whether a quoted cell ran on to a later cell's opening quote."""
    return cell.endswith('"') and cell.count(separator) >= width - 1


def _filled_rows(file: TextIO, separator: str) -> Iterator[Row]:
    file.seek(0)
    lines = enumerate(file, 1)
    rows = (_row(number, line, lines, separator) for number, line in lines)
    return (row for row in rows if any(map(str.strip, row.cells)))


# The layout.


def _merit(file: TextIO, separator: str, names: set[str]) -> tuple[int, bool, float, int]:
    """How well a separator reads the file: by the names found, even rows, and numbers."""
    rows: list[Row] = []
    with suppress(Unclosed):
        rows.extend(islice(_filled_rows(file, separator), SAMPLE))
    if not any(len(row.cells) > 1 for row in rows) and separator != SEPARATORS[0]:
        return -1, False, 0.0, 0
    if not rows:
        return 0, False, 0.0, 0
    start = _header(rows, names)
    width, body = len(rows[start].cells), rows[start + 1 :]
    spare = 1 if width > 1 else 0  # for row names without a heading
    even = sum(0 <= len(row.cells) - width <= spare for row in body) / max(len(body), 1)
    return _found(rows[start], names), width > 1 and even > 0.5, even, len(_numeric_columns(body))


def _found(row: Row, names: set[str]) -> int:
    """How many of the names it holds."""
    cells = (cell for cell in row.cells if cell.strip("-.0123456789") or cell in names)
    return len(names.intersection(map(key, cells))) if names else 0


def _header(rows: list[Row], names: set[str]) -> int:
    """The first full row with the most of the names; else the last before the numbers begin."""
    found = [_found(row, names) for row in rows]
    most = max(found)
    if not most:
        return max(_first_of_numbers(rows) - 1, 0)
    # A title may hold a name too, but it has another width, or fewer cells filled.
    width = Counter(len(row.cells) for row in rows).most_common(1)[0][0]
    holding = [i for i, count in enumerate(found) if count == most]
    fitting = [i for i in holding if len(rows[i].cells) in (width - 1, width)] or holding
    fullest = max(rows[i].filled for i in fitting)
    enough = fullest - 1 if fullest > 2 else fullest  # one column may have no name
    return next(i for i in fitting if rows[i].filled >= enough)


def _first_of_numbers(rows: list[Row]) -> int:
    """The first row that is mostly filled and starts with a number, or is full and has one."""
    fullest = max(row.filled for row in rows)
    for i, row in enumerate(rows):
        numbers = row.numbers
        if 2 * row.filled > fullest and (0 in numbers or (numbers and row.filled == fullest)):
            return i
    return 0


def _numeric_columns(body: list[Row]) -> set[int]:
    first = body[:10]
    counts = Counter(j for row in first for j in row.numbers)
    return {j for j, count in counts.items() if 2 * count > len(first)}


def _is_data(header: Row, body: list[Row], names: set[str]) -> bool:
    """Whether what stands in the header's place has numbers wherever the rows below have."""
    numbers = header.numbers
    return bool(numbers) and numbers >= _numeric_columns(body) and not _found(header, names)


def _layout(separator: str, header: Row, body: list[Row]) -> Layout:
    names = [tidy(cell) for cell in header.cells]
    if _has_row_names([row for row in body if not row.cells[0].startswith("#")], names, separator):
        names.insert(0, "")
    return Layout(separator, header, names, _numeric_columns(body))


def _has_row_names(body: list[Row], names: list[str], separator: str) -> bool:
    """R's write.table gives row names no heading. A decimal comma must not pass for that."""
    if not body or any(len(row.cells) != len(names) + 1 for row in body):
        return False
    if not any(row.cells[-1].strip() for row in body):
        return False
    firsts = [row.cells[0].strip() for row in body]
    return separator != "," or len(set(firsts)) == len(firsts)


# The body.


@dataclass
class Body:
    """Passes on the lines that are data, each with one cell for every name."""

    layout: Layout
    empty_rows: bool
    lines: list[int] = field(default_factory=list)
    places: list[int] = field(default_factory=list)
    misfits: dict[int, int] = field(default_factory=dict)  # by line, how many cells it had
    _skipped: int = 0  # empty rows, which keep their places

    def lines_of(self, file: TextIO) -> Iterator[str]:
        separator, header = self.layout.separator, self.layout.header
        file.seek(0)
        lines = enumerate(file, 1)
        number, heading = next(islice(lines, header.line - 1, None))
        _row(number, heading, lines, separator)
        separators = len(self.layout.names) - 1
        # A comment, an empty row, or the header again where two files were joined.
        between = rf'[\s"\ufeff{separator}]*'
        first_name = re.escape(next(filter(None, map(str.strip, header.cells))))
        unusual = re.compile(rf"{between}(#|{first_name}|$)")
        # Quotes only round whole cells, with no separator or quote inside.
        simply_quoted = re.compile(
            rf'(?:[^"]*+(?<![^{separator}])"[^"{separator}]*+"(?![^{separator}\n]))*+[^"]*+'
        )
        blanks: list[int] = []
        for number, line in lines:
            if line.isspace():
                blanks.append(number)
                continue
            if self.empty_rows and not separators:  # in one column, they are empty cells
                yield from (self._keep(blank, '""\n') for blank in blanks)
            blanks.clear()
            if separator == " " and '"' not in line:
                line = " ".join(line.split()) + "\n"
            if (
                line.count(separator) == separators
                and not unusual.match(line)
                and ('"' not in line or (separator != " " and simply_quoted.fullmatch(line)))
            ):
                yield self._keep(number, line)
            elif cells := self._judge(_row(number, line, lines, separator)):
                yield self._keep(number, _quoted(cells, separator))
            if len(self.misfits) > SAMPLE:  # too many for a footer
                return

    def _keep(self, number: int, line: str) -> str:
        self.places.append(len(self.lines) + self._skipped)
        self.lines.append(number)
        return line

    def _judge(self, row: Row) -> list[str] | None:
        """Its cells, or None if it is not data."""
        names, cells = self.layout.names, row.cells
        if not any(map(str.strip, cells)):
            if self.empty_rows:
                return [""] * len(names)
            self._skipped += 1
            return None
        if self._is_comment(row) or [c.lstrip("\ufeff") for c in cells] == self.layout.header.cells:
            return None
        if any(map(str.strip, cells[len(names) :])) or any(names[len(cells) :]):
            self.misfits[row.line] = len(cells)
        return (cells + [""] * len(names))[: len(names)]

    def _is_comment(self, row: Row) -> bool:
        """Data can start with # too, so a comment must also not look like the other rows."""
        first, *rest = row.cells
        if not first.startswith("#") or NO_COMMENT.match(first):
            return False
        if len(row.cells) != len(self.layout.names):
            return not row.numbers or len(row.cells) < len(self.layout.names) or first[1:2] in " #"
        if 0 in self.layout.numbers or (rest and row.filled == 1):
            return True
        worded = [row.cells[j] for j in self.layout.numbers if len(row.cells[j].strip()) > 3]
        return first.startswith("# ") and bool(worded) and not row.numbers


def _quoted(cells: list[str], separator: str) -> str:
    escaped = (cell.replace('"', '""') for cell in cells)
    return '"' + f'"{separator}"'.join(escaped) + '"\n'


def _parse(lines: Iterator[str], layout: Layout) -> list[pa.ChunkedArray]:
    """Every column as text."""
    numbers = [str(j) for j in range(len(layout.names))]
    parsing = pyarrow.csv.ParseOptions(delimiter=layout.separator, newlines_in_values=True)
    as_text = pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(numbers, pa.string()))
    parts = []
    while text := "".join(islice(lines, max(BATCH_CELLS // len(numbers), 100))).encode():
        reading = pyarrow.csv.ReadOptions(
            use_threads=False, block_size=len(text) + 1, column_names=numbers
        )
        parts.append(pyarrow.csv.read_csv(pa.py_buffer(text), reading, parsing, as_text))
    return pa.concat_tables(parts).columns if parts else []
