"""A table's cells, and a column's cells as numbers or as categories."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

import numpy as np

from biasvar.arrays import Floats
from biasvar.errors import StudyError, choose
from biasvar.scenarios.responses import HUGE
from biasvar.study.forms import text

Cells = Sequence[str] | Floats  # as text, or as numbers with NaN for those missing
UNNAMED = re.compile(r"|Unnamed: \d+|__index_level_\d+__|\.\.\.\d+")  # by pandas, Arrow and R
MISSING = {"", "?", "na", "n/a", "nan", "null", "#n/a", "<na>"}
# Among numbers these are missing too; among text they may be categories.
NO_NUMBER = MISSING | {"none", "missing", "n.a.", ".", "-", "--", "–", "—", "#div/0!", "#value!"}
ANSWERS = {"no", "y", "n", "t", "f", "m"}  # short, but typed in either letter case
SIGNS = str.maketrans({"−": "-", "–": "-", "’": "'"} | dict.fromkeys("$€£¥"))


@dataclass(frozen=True)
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
        return {alike: list(names) for alike, names in groupby(sorted(self.named, key=key), key)}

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


def _pattern(point: str, comma: str) -> re.Pattern[str]:
    whole = rf"[0-9]+|[1-9][0-9]{{0,2}}(?:[{comma} '][0-9]{{3}})+"
    digits = rf"(?:{whole})(?:[{point}][0-9]*)?|[{point}][0-9]+"
    return re.compile(rf"[-+]?(?:(?:{digits})(?:e[-+]?[0-9]+)?|inf|infinity)")


# By decimal mark: how numbers look, and what turns them into Python's.
STYLES = {
    ".": (_pattern(".", ","), str.maketrans("", "", ", '")),
    ",": (_pattern(",", "."), str.maketrans(",", ".", ". '")),
}
WITH_UNIT = re.compile(r"[-+]?[0-9][0-9.,]* ?(%|[^\W\d_]{1,4})")


@dataclass(frozen=True)
class Column:
    """Numbers, or for text the place of each cell among the `levels`. NaN where missing."""

    values: Floats
    levels: tuple[str, ...] = ()


def read_column(table: Table, name: str, categories: bool = False) -> Column:
    """Numbers if that is what it mostly holds. With `categories`, any text makes it text."""
    is_plain = _plain(table[name], table.separator) is not None
    if name not in table.categorical and (is_plain or _mostly_numbers(table[name], categories)):
        return Column(read_numbers(table, name))
    return read_text(table, name)


def _mostly_numbers(cells: Cells, categories: bool) -> bool:
    counts = Counter(cell for cell in map(_cleaned, cells) if cell not in NO_NUMBER)
    words = {cell: count for cell, count in counts.items() if not _is_number(cell)}
    if not words:
        return True
    if categories:
        return False
    units = {found and found[1] for found in map(WITH_UNIT.fullmatch, words)}
    if len(units) == 1 and None not in units and len(words) > 5:
        return True  # and so refused: measurements must not become categories
    scale = len(counts) <= 10 and min(words.values()) >= max(2, counts.total() / 20)  # 1, 2, 3+
    return not scale and 2 * sum(words.values()) <= counts.total()


def is_empty(cells: Cells) -> bool:
    if isinstance(cells, np.ndarray):
        return bool(np.isnan(cells).all())
    return all(key(cell) in MISSING for cell in cells)


def read_numbers(table: Table, name: str) -> Floats:
    plain = _plain(table[name], table.separator)
    values = _formatted(table, name) if plain is None else plain
    if (huge := np.abs(values) > HUGE).any():
        row = int(huge.argmax())
        raise table.error(row, f"{name} is {values[row]:g}; numbers must be finite, below {HUGE:g}")
    return values


def _plain(cells: Cells, separator: str) -> Floats | None:
    """The quick way, for numbers as Python writes them, unless 1.250 could mean thousands."""
    if isinstance(cells, np.ndarray):
        return cells
    joined = "".join(cells)
    dotted = (cell.strip() for cell in cells if "." in cell)
    doubtful = separator != "," and "." in joined and all(map(STYLES[","][0].fullmatch, dotted))
    if "_" not in joined and not doubtful:
        with suppress(ValueError):
            return np.array(["nan" if cell in ("", "?", "NA") else cell for cell in cells], float)
    return None


def _formatted(table: Table, name: str) -> Floats:
    cells = [_cleaned(cell) for cell in table[name]]
    to_python = STYLES[_decimal_mark(table, name, cells)][1]
    return np.array([np.nan if c in NO_NUMBER else float(c.translate(to_python)) for c in cells])


def _cleaned(cell: str) -> str:
    cell = " ".join(cell.split()).lower()
    return cell if cell in NO_NUMBER else cell.translate(SIGNS).strip() or cell


def _is_number(cell: str) -> bool:
    return any(pattern.fullmatch(cell) for pattern, _ in STYLES.values())


def _marks(cells: Iterable[str]) -> set[str]:
    """The decimal marks under which all of these are numbers."""
    cells = set(cells) - NO_NUMBER
    return {mark for mark, (pattern, _) in STYLES.items() if all(map(pattern.fullmatch, cells))}


def _decimal_mark(table: Table, name: str, cells: list[str]) -> str:
    """The column's own; where 1,234 could be read both ways, that of the other columns."""
    marks = _marks(cells)
    if not marks:
        raise _not_numbers(table, name, cells)
    marked = [row for row, c in enumerate(cells) if c not in NO_NUMBER and ("." in c or "," in c)]
    if len(marks) == 1 or not marked:
        return marks.pop()
    others = [c for c in table.columns if not isinstance(c, np.ndarray)]
    shown = {mark for c in others if len(m := _marks(map(_cleaned, c[:1000]))) == 1 for mark in m}
    if len(shown) == 1:
        return shown.pop()
    if table.separator != ";" and not any("," in cell for cell in cells):
        return "."
    cause = f"{name} is {cells[marked[0]]!r}, which could be a decimal or thousands"
    raise table.error(
        marked[0], f"{cause}; save it with decimal points and no thousands separators"
    )


def _not_numbers(table: Table, name: str, cells: list[str]) -> Exception:
    marks = [_marks([cell]) for cell in cells]
    usual = max(STYLES, key=lambda mark: sum(mark in fitting for fitting in marks))
    row = next(row for row, fitting in enumerate(marks) if usual not in fitting)
    fix = "use one decimal mark" if marks[row] else "write a plain number, or leave the cell empty"
    return table.error(row, f"{name} is {str(table[name][row])[:40]!r} among numbers; {fix}")


def read_text(table: Table, name: str) -> Column:
    """Spellings that differ only in letter case or a full stop are one level: the commonest.

    Other than `ANSWERS`, codes of one or two letters, like the genotypes Aa and aa, stay apart.
    """
    cells = table[name]
    if isinstance(cells, np.ndarray):
        cells = [text(value) for value in cells.tolist()]
    counts = Counter(cells)
    commonest_first = sorted(counts, key=lambda cell: (-counts[cell], cell))
    present = [cell for cell in commonest_first if key(cell) not in MISSING]
    spelled: dict[str, str] = {}
    for cell in present:
        spelled.setdefault(level_key(cell), tidy(cell))
    order = sorted(spelled, key=lambda level: (level.casefold(), level))
    places = {level: float(i) for i, level in enumerate(order)}
    codes = {cell: places[level_key(cell)] for cell in present}
    values = np.array([codes.get(cell, np.nan) for cell in cells])
    return Column(values, tuple(spelled[level] for level in order))


def caseless_level(cell: str) -> str:
    return key(cell).removesuffix(".")


def level_key(cell: str) -> str:
    word = caseless_level(cell)
    return word if len(word) > 2 or word in ANSWERS else tidy(cell)
