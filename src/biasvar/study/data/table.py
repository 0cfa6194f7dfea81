"""A table's cells, before anything is made of them."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa

from biasvar.arrays import Floats, Ints
from biasvar.errors import StudyError, choose, some
from biasvar.study.forms import text

Cells: TypeAlias = pa.ChunkedArray | Floats  # as text, or as numbers with NaN for those missing
UNNAMED = re.compile(r"|Unnamed: \d+|__index_level_\d+__|\.\.\.\d+")  # by pandas, Arrow and R


@dataclass(frozen=True, kw_only=True)
class Wanted:
    """What a study knows of a table before reading it."""

    names: Sequence[str] = ()  # of columns: they tell the header from a title
    levels: Sequence[str] = ()  # of text columns: they tell a row of data from a total
    missing: Sequence[float | str] = ()  # the user's own codes for a gap
    sheet: str | None = None
    empty_rows: bool = False  # whether a row with nothing in it is a row


@dataclass(frozen=True, eq=False, kw_only=True)
class Table:
    source: str  # names it in messages
    names: list[str]
    columns: list[Cells]
    places: Ints  # of each row among the file's data rows, from 0
    lines: Ints  # of each row, as the user's editor numbers it
    line_word: str = "row"
    separator: str = ","
    categorical: frozenset[str] = frozenset()  # declared to be text, even if they hold digits
    index: frozenset[str] = frozenset()  # a DataFrame's index: no predictor unless asked for
    missing: Sequence[float | str] = ()
    notes: tuple[str, ...] = ()
    read: dict[tuple[str, str], Any] = field(default_factory=dict, init=False)  # by name and kind

    def __len__(self) -> int:
        return len(self.places)

    def __getitem__(self, name: str) -> Cells:
        return self._by_name[name]

    @cached_property
    def named(self) -> list[str]:
        return [name for name in self.names if not UNNAMED.fullmatch(name)]

    @cached_property
    def _by_name(self) -> dict[str, Cells]:
        return dict(zip(self.names, self.columns, strict=True))

    @cached_property
    def _alike(self) -> dict[str, list[str]]:
        return {alike: list(names) for alike, names in groupby(sorted(self.named, key=key), key)}

    def has(self, name: str) -> bool:
        return key(name) in self._alike

    def find(self, name: str) -> str:
        """The column's name as this table spells it."""
        alike = self._alike.get(key(name), [])
        alike = [other for other in alike if other == tidy(name)] or alike
        if len(alike) > 1:
            raise StudyError(f"{self.source} has {len(alike)} columns named {name!r}; rename one")
        try:
            return alike[0] if alike else choose(name, self.named, "column")
        except StudyError as error:
            raise StudyError(f"{self.source}: {error}") from None

    def cell(self, name: str, row: int) -> str:
        """As it is written, for a message."""
        cells = self[name]
        return text(float(cells[row])) if isinstance(cells, np.ndarray) else cells[row].as_py()[:40]

    def where(self, *rows: int) -> str:
        noun = self.line_word if len(rows) == 1 else f"{self.line_word}s"
        return f"{noun} {some(self.lines[list(rows)].tolist(), 6)}"

    def error(self, row: int, cause: str) -> StudyError:
        return StudyError(f"{self.source}, {self.where(row)}: {cause}")


def to_arrow(texts: Sequence[str]) -> pa.StringArray:
    """`pyarrow.array` would import pandas, which costs every job a third of a second."""
    encoded = [text.encode(errors="replace") for text in texts]
    ends = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    return pa.StringArray.from_buffers(
        len(texts), pa.py_buffer(ends), pa.py_buffer(b"".join(encoded))
    )


def to_numpy(values: pa.ChunkedArray) -> np.ndarray:
    """Of numbers without nulls. Arrow's own method imports pandas too."""
    return np.concatenate([np.from_dlpack(chunk) for chunk in values.chunks])


def tidy(text: str) -> str:
    """With single spaces inside, none around, and accents in one form."""
    return unicodedata.normalize("NFC", " ".join(text.split()))


def key(text: str) -> str:
    return unicodedata.normalize("NFKC", tidy(text)).casefold()


def words(name: str) -> list[str]:
    """The words of a column's name, such as store and id in StoreID."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return re.findall(r"[^\W_]+", key(spaced))
