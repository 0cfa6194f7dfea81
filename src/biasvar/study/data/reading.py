"""Tables from delimited text as people save it, from Parquet, and from the user's function."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import chdir, suppress
from itertools import chain, islice
from pathlib import Path, PurePath
from typing import Any, NamedTuple

import numpy as np

from biasvar import usercode
from biasvar.errors import StudyError
from biasvar.study.data.table import Cells, Table, key, tidy
from biasvar.study.files import read_bytes
from biasvar.study.forms import text

SEPARATORS = "\t;|, "  # where two read a file equally well, the earlier is taken
END = "\0"  # marks the end of the text, which holds no such character
NOT_TEXT = "not UTF-8 text; save it as CSV UTF-8"
SAMPLE = 200  # rows that decide the layout
NUMBER = re.compile(r"\s*[-+−]?[.,]?\d[\d.,]*([eE][-+]?\d+)?\s*")
TOTAL = re.compile(r"((grand|sub) ?)?totals?:?|sum:?|mean:?|average:?")


def read_table(path: Path, expected: Sequence[str] = (), levels: Sequence[str] = ()) -> Table:
    """The `expected` columns tell its header from a title, and known `levels` data from a total."""
    data = read_bytes(path)
    if path.suffix.lower() in (".parquet", ".pq"):
        return _parquet(path.name, data)
    if path.suffix.lower() in (".xls", ".xlsx", ".ods", ".gz", ".zip"):
        raise StudyError(f"{path.name} is not text; save it as CSV, or read it with data.load")
    try:
        return read_delimited(path.name, data.decode("utf-8-sig"), expected, levels)
    except UnicodeDecodeError as error:
        line = 1 + data.count(b"\n", 0, error.start)
        raise _fault(path.name, line, NOT_TEXT) from None


def _parquet(source: str, data: bytes) -> Table:
    import pandas as pd

    try:
        frame = pd.read_parquet(io.BytesIO(data))
    except (ValueError, OSError, NotImplementedError) as error:
        raise StudyError(f"{source} cannot be read as Parquet: {error}") from None
    return _from_frame(source, frame)


def load_table(reference: str, folder: Path) -> Table:
    """The function runs in the study's folder, so its paths mean the same in every job."""
    import pandas as pd

    source = PurePath(reference).name
    with chdir(folder):
        frame = usercode.call(reference)
    if not isinstance(frame, pd.DataFrame):
        raise StudyError(f"{source} must return a pandas DataFrame, not {type(frame).__name__}")
    return _from_frame(source, frame)


def _from_frame(source: str, frame: Any) -> Table:
    names = [tidy(str(name)) for name in frame.columns]
    columns = [_cells(column) for _, column in frame.items()]
    categorical = frozenset(tidy(str(name)) for name in frame.select_dtypes("category"))
    return Table(source, names, columns, categorical=categorical)


def _cells(column: Any) -> Cells:
    if column.dtype.kind in "iuf":
        return column.to_numpy(dtype=float, na_value=np.nan)
    texts = (text(value) if isinstance(value, float) else str(value) for value in column)
    return ["" if absent else cell for cell, absent in zip(texts, column.isna(), strict=True)]


class Row(NamedTuple):
    line: int
    cells: list[str]


def read_delimited(source: str, text: str, expected: Sequence[str], levels: Sequence[str]) -> Table:
    if END in text:
        raise StudyError(f"{source} is {NOT_TEXT}")
    wanted = {key(name) for name in expected}
    separator = max(SEPARATORS, key=lambda candidate: _merit(text, candidate, wanted))
    rows = list(_rows(source, text, separator))
    if not rows:
        raise StudyError(f"{source} is empty")
    start = _header(rows[:SAMPLE], wanted)
    header, body = rows[start], rows[start + 1 :]
    names = [tidy(cell) for cell in header.cells]
    if all(NUMBER.fullmatch(name) for name in names) and not wanted.intersection(names):
        raise _fault(source, header.line, "the columns need a row of names above them")
    body = [row for row in body if _is_data(row, header)]
    body, footer = _without_footer(body, len(names), set(map(key, levels)))
    if not body:
        raise StudyError(f"{source} has no rows under its header")
    if separator != "," and all(_filled_to(row) == len(names) + 1 for row in body):
        names.insert(0, "")  # R's write.table gives row names no heading
    cells = [_fitted(source, row, names) for row in body]
    notes = tuple(f"{source}, line {row.line} is read as a footer, not as data." for row in footer)
    columns: list[Cells] = list(zip(*cells, strict=True))
    return Table(source, names, columns, [row.line for row in body], separator, notes=notes)


def _rows(source: str, text: str, separator: str) -> Iterator[Row]:
    """Those that are not blank."""
    lines: Iterator[str] = io.StringIO(text, newline=None)
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    reader = csv.reader(chain(lines, [END]), delimiter=separator, skipinitialspace=True)
    line = 1
    with suppress(csv.Error):  # a cell of endless length
        for cells in reader:
            if cells == [END]:
                return
            joined = "".join(cells)
            if "\n" in joined and _swallows_rows(cells, separator):
                break
            if joined.strip():
                yield Row(line, cells)
            line = reader.line_num + 1
    raise _fault(source, line, "a quotation mark is never closed")


def _swallows_rows(cells: list[str], separator: str) -> bool:
    """Whether a quoted cell ran on to the end of the file, or to a later cell's opening quote."""
    return END in cells[-1] or any(
        "\n" in cell and cell.endswith('"') and cell.count(separator) >= len(cells) - 1
        for cell in cells
    )


def _merit(text: str, separator: str, wanted: set[str]) -> tuple[int, bool, float]:
    """How well a separator reads the file: the names it finds, then how even its rows are."""
    rows: list[Row] = []
    with suppress(StudyError):
        rows.extend(islice(_rows("", text, separator), SAMPLE))
    if not rows:
        return 0, False, 0.0
    start = _header(rows, wanted)
    width, body = len(rows[start].cells), rows[start + 1 :]
    even = sum(0 <= len(row.cells) - width <= (width > 1) for row in body) / max(len(body), 1)
    return _found(rows[start], wanted), width > 1 and even > 0.5, even


def _found(row: Row, wanted: set[str]) -> int:
    return len(wanted.intersection(map(key, row.cells))) if wanted else 0


def _header(rows: list[Row], wanted: set[str]) -> int:
    """The fullest row with the most expected names; else the last before the numbers begin."""
    found = [_found(row, wanted) for row in rows]
    if any(found):
        return max(range(len(rows)), key=lambda i: (found[i], _filled(rows[i])))
    half = max(map(_filled, rows)) / 2
    for i, row in enumerate(rows):
        numbers = [bool(NUMBER.fullmatch(cell)) for cell in row.cells]
        if _filled(row) > half and (numbers[0] or (any(numbers) and _filled(row) == 2 * half)):
            return max(i - 1, 0)
    return 0


def _filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row.cells)


def _filled_to(row: Row) -> int:
    return max(i for i, cell in enumerate(row.cells, 1) if cell.strip())


def _is_data(row: Row, header: Row) -> bool:
    """Not a comment, nor the header again where two files were joined."""
    first, *rest = row.cells
    comment = first.startswith("#") and (
        len(row.cells) < len(header.cells)
        or (first.startswith("# ") and not any(map(NUMBER.fullmatch, rest)))
    )
    return not comment and row.cells != header.cells


def _without_footer(rows: list[Row], width: int, levels: set[str]) -> tuple[list[Row], list[Row]]:
    """Split off the last rows if they are a remark or a total. "Average" may also be a level."""
    end = len(rows)
    while end > 1:
        j, label = next((j, key(c)) for j, c in enumerate(rows[end - 1].cells) if c.strip())
        above = (key(cell) for row in islice(rows, end - 1) for cell in row.cells[j : j + 1])
        remark = _filled_to(rows[end - 1]) == 1 < width and " " in label and label[0].isalpha()
        total = TOTAL.fullmatch(label) and label not in above
        if label in levels or not (remark or total):
            break
        end -= 1
    return rows[:end], rows[end:]


def _fitted(source: str, row: Row, names: list[str]) -> list[str]:
    """One cell for each name. Any other count could mean cells in the wrong columns."""
    width, cells = len(names), row.cells
    if len(cells) == width:
        return cells
    if _filled_to(row) <= width and not any(names[len(cells) :]):
        return (cells + [""] * width)[:width]
    advice = "put quotes round a cell that holds the separator"
    if len(cells) < width:
        advice = "give a missing value an empty cell, or NA"
    cause = f"the header has {width} cells, but this row {len(cells)}"
    raise _fault(source, row.line, f"{cause}; {advice}")


def _fault(source: str, line: int, cause: str) -> StudyError:
    return StudyError(f"{source}, line {line}: {cause}")
