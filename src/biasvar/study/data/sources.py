"""Tables from delimited text, workbooks, Parquet, DataFrames and the user's own function."""

import io
import warnings
from contextlib import chdir
from pathlib import Path, PurePath
from typing import Any

import numpy as np
import pyarrow as pa

from biasvar import usercode
from biasvar.errors import StudyError, choose
from biasvar.study.data.delimited import SAMPLE, read_delimited
from biasvar.study.data.table import Cells, Table, Wanted, key, tidy, to_arrow
from biasvar.study.files import opened, read_bytes
from biasvar.study.forms import text

WORKBOOKS = (".xlsx", ".xlsm")
EXACT = 2**53  # whole numbers beyond this, such as long identifiers, do not fit a float


def read_table(path: Path, wanted: Wanted) -> Table:
    suffix = path.suffix.lower()
    if suffix in (".parquet", ".pq"):
        return _parquet(path, wanted)
    if suffix in WORKBOOKS:
        return _workbook(path, wanted)
    with opened(path) as data, io.TextIOWrapper(data, "utf-8-sig") as file:
        if suffix in (".xls", ".ods", ".gz", ".zip"):
            fix = "save it as CSV or .xlsx, or read it with data.load"
            raise StudyError(f"{path.name} is not text; {fix}")
        try:
            return read_delimited(path.name, file, wanted)
        except UnicodeDecodeError:
            raise _not_utf8(path) from None


def _not_utf8(path: Path) -> StudyError:
    before = read_bytes(path).decode(errors="replace").partition("\ufffd")[0]
    line = before.count("\n") + 1
    return StudyError(f"{path.name}, line {line}: not UTF-8 text; save it as CSV UTF-8")


def _parquet(path: Path, wanted: Wanted) -> Table:
    import pandas as pd

    with opened(path) as file:
        try:
            frame = pd.read_parquet(file)
        except (ValueError, OSError, NotImplementedError) as error:
            raise StudyError(f"{path.name} cannot be read as Parquet: {error}") from None
    return from_frame(path.name, frame, wanted)


def _workbook(path: Path, wanted: Wanted) -> Table:
    """A sheet has titles and totals as a text file has, so it is read as one."""
    import pandas as pd

    data = io.BytesIO(read_bytes(path))
    try:
        with warnings.catch_warnings(action="ignore"):  # of styles and charts that it passes over
            book = pd.ExcelFile(data, engine="openpyxl")
            sheet = _sheet(book, wanted)
            cells = book.parse(sheet, header=None, dtype=object, na_filter=False)
    except StudyError as error:
        raise StudyError(f"{path.name}: {error}") from None
    except Exception as error:  # a damaged workbook fails in any of zipfile, XML and openpyxl
        raise StudyError(f"{path.name} cannot be read as an Excel workbook: {error}") from None
    cells = cells.map(lambda cell: tidy(_text(cell)))
    file = io.StringIO(cells.to_csv(header=False, index=False, lineterminator="\n"))
    source = path.name if len(book.sheet_names) == 1 else f"{path.name} (sheet {sheet})"
    return read_delimited(source, file, wanted, separators=",", line_word="row")


def _sheet(book: Any, wanted: Wanted) -> str:
    """The one that is asked for, or else the first with the most of the wanted columns."""
    if wanted.sheet is not None:
        return choose(wanted.sheet, book.sheet_names, "sheet")
    names = set(map(key, wanted.names))

    def found(sheet: str) -> int:
        top = book.parse(sheet, header=None, dtype=object, nrows=SAMPLE)
        return len(names.intersection(key(_text(cell)) for cell in top.to_numpy().flat))

    return max(book.sheet_names, key=found)


def load_table(reference: str, folder: Path, wanted: Wanted) -> Table:
    """The function runs in the study's folder, so its paths mean the same in every job."""
    import pandas as pd

    source = PurePath(reference).name
    with chdir(folder):
        frame = usercode.call(reference)
    if not isinstance(frame, pd.DataFrame):
        raise StudyError(f"{source} must return a pandas DataFrame, not {type(frame).__name__}")
    return from_frame(source, frame, wanted)


def from_frame(source: str, frame: Any, wanted: Wanted) -> Table:
    """An index that has a name, or holds dates, is kept, since it may be the group or the time."""
    if not len(frame):
        raise StudyError(f"{source} has no rows")
    names = [tidy(str(name)) for name in frame.columns]
    series = [column for _, column in frame.items()]
    index: list[str] = []
    for level in map(frame.index.get_level_values, range(frame.index.nlevels)):
        dated = level.dtype.kind == "M" or level.dtype.name.startswith("period")
        name = tidy(str(level.name)) if level.name is not None else "date" if dated else ""
        if name and name not in (*names, *index):
            index.append(name)
            series.append(level.to_series())
    kinds = zip(names + index, series, strict=True)
    return Table(
        source=source,
        names=names + index,
        columns=[_cells(column) for column in series],
        places=np.arange(len(frame)),
        lines=np.arange(len(frame)),
        categorical=frozenset(name for name, column in kinds if column.dtype.name == "category"),
        index=frozenset(index),
        missing=wanted.missing,
    )


def _cells(column: Any) -> Cells:
    kind = column.dtype.kind
    if kind == "m":
        column = column.dt.total_seconds()
    if kind in "iufm":
        values = column.to_numpy(dtype=float, na_value=np.nan)
        if kind in "fm" or not (np.abs(values) > EXACT).any():
            return values
    if kind == "O" and column.dtype.name != "category":
        column = column.map(_text, na_action="ignore")  # so that 1 and True stay apart
    places, distinct = column.factorize()
    texts = to_arrow([*map(_text, distinct), ""])
    return pa.chunked_array([texts.take(places % len(texts))])


def _text(value: Any) -> str:
    return text(float(value)) if isinstance(value, float) else str(value)
