"""A table's cells, before anything is made of them."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from biasvar.arrays import Floats
from biasvar.errors import StudyError
from biasvar.study.faults import choose

Cells = Sequence[str] | Floats  # as text, or as numbers with NaN for those missing
UNNAMED = re.compile(r"|Unnamed: \d+|__index_level_\d+__|\.\.\.\d+")  # by pandas, Arrow and R


@dataclass(frozen=True, kw_only=True)
class Table:
    source: str  # names it in messages
    names: list[str]
    columns: list[Cells]
    lines: Sequence[int] | None = None  # of each row, in a text file
    separator: str = ","
    categorical: frozenset[str] = frozenset()  # declared to be text, even if they hold digits
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    def __getitem__(self, name: str) -> Cells:
        return self.columns[self.names.index(name)]

    @cached_property
    def named(self) -> list[str]:
        return [name for name in self.names if not UNNAMED.fullmatch(name)]

    @cached_property
    def _alike(self) -> dict[str, list[str]]:
        alike: dict[str, list[str]] = {}
        for name in self.named:
            alike.setdefault(key(name), []).append(name)
        return alike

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

    def where(self, row: int) -> str:
        return f"row {row}" if self.lines is None else f"line {self.lines[row]}"

    def error(self, row: int, cause: str) -> StudyError:
        return StudyError(f"{self.source}, {self.where(row)}: {cause}")


def tidy(text: str) -> str:
    """With single spaces inside, none around, and accents in one form."""
    return unicodedata.normalize("NFC", " ".join(text.split()))


def key(text: str) -> str:
    return unicodedata.normalize("NFKC", tidy(text)).casefold()
