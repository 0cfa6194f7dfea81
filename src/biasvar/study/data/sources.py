"""Tables from delimited text, from Parquet, and from the user's own function."""

import io
from collections.abc import Sequence
from contextlib import chdir
from pathlib import Path, PurePath
from typing import Any

import numpy as np

from biasvar.errors import StudyError
from biasvar.study.data.delimited import read_delimited
from biasvar.study.data.table import Cells, Table, tidy
from biasvar.study.files import read_bytes
from biasvar.study.forms import text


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
        raise StudyError(
            f"{path.name}, line {line}: not UTF-8 text; save it as CSV UTF-8"
        ) from None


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

    from biasvar import usercode

    source = PurePath(reference).name
    with chdir(folder):
        frame = usercode.call(reference)
    if not isinstance(frame, pd.DataFrame):
        raise StudyError(f"{source} must return a pandas DataFrame, not {type(frame).__name__}")
    return _from_frame(source, frame)


def _from_frame(source: str, frame: Any) -> Table:
    names = [tidy(str(name)) for name in frame.columns]
    kinds = zip(names, frame.dtypes, strict=True)
    return Table(
        source=source,
        names=names,
        columns=[_cells(column) for _, column in frame.items()],
        categorical=frozenset(name for name, kind in kinds if kind.name == "category"),
    )


def _cells(column: Any) -> Cells:
    if column.dtype.kind in "iuf":
        return column.to_numpy(dtype=float, na_value=np.nan)
    texts = (text(value) if isinstance(value, float) else str(value) for value in column)
    return ["" if absent else cell for cell, absent in zip(texts, column.isna(), strict=True)]
