"""A column's cells as numbers or as categories.

Arrow does the work on cells. Python only sees a text column's distinct values.
"""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from biasvar.arrays import Bools, Floats, Ints
from biasvar.errors import StudyError
from biasvar.scenarios.responses import HUGE
from biasvar.study.data.table import Table, key, tidy, to_arrow, to_numpy
from biasvar.study.forms import text

MISSING = {"", "?", "na", "n/a", "nan", "null", "#n/a", "<na>"}
# Among numbers these are missing too; among text they may be categories.
NO_NUMBER = MISSING | {"none", "missing", "n.a.", ".", "-", "--", "–", "—", "#div/0!", "#value!"}
USUAL_GAPS = to_arrow(["", "?", "NA"])
NAN, NULL = to_arrow(["nan"])[0], pa.nulls(1, pa.string())[0]
ANSWERS = {"no", "y", "n", "t", "f", "m"}  # short, but typed in either letter case
SIGNS = {"[−–]": "-", "’": "'", "[$€£¥]": "", r"\s+": " ", "^ | $": ""}
WITH_UNIT = re.compile(r"[-+]?[0-9][0-9.,]* ?([^\W\d_]{1,4})")
HEAD = 1000  # cells that are looked at first, since they mostly settle a question


def _pattern(point: str, comma: str) -> str:
    whole = rf"[0-9]+|[1-9][0-9]{{0,2}}(?:[{comma} '][0-9]{{3}})+"
    digits = rf"(?:{whole})(?:[{point}][0-9]*)?|[{point}][0-9]+"
    return rf"^[-+]?(?:(?:{digits})(?:e[-+]?[0-9]+)?|inf|infinity)(?: ?%)?$"


NUMBERS = {".": _pattern(".", ","), ",": _pattern(",", ".")}  # by decimal mark


@dataclass(frozen=True)
class Column:
    """Numbers, or for text the place of each cell among the `levels`. NaN where missing."""

    values: Floats
    levels: tuple[str, ...] = ()
    percent: bool = False


def read_column(table: Table, name: str, categories: bool = False) -> Column:
    """Numbers if that is what it mostly holds. With `categories`, any text makes it text."""
    if name in table.categorical:
        return read_text(table, name)
    if (name, "numbers") in table.read or _plain(table, name) is not None:
        return read_numbers(table, name)
    if _mostly_numbers(_cleaned(table, name), categories):
        return read_numbers(table, name)
    return read_text(table, name)


def try_column(table: Table, name: str) -> Column:
    """For a column that the study may not use, and whose faults must not stop it."""
    try:
        return read_column(table, name)
    except StudyError:
        return read_text(table, name)


def read_numbers(table: Table, name: str) -> Column:
    if (name, "numbers") not in table.read:
        plain = _plain(table, name)
        column = _formatted(table, name) if plain is None else Column(plain)
        values = column.values
        if (declared := np.isin(values, _numeric_codes(table))).any():
            values = np.where(declared, np.nan, values)
        if (huge := np.abs(values) > HUGE).any():
            row = int(huge.argmax())
            cause = f"{name} is {values[row]:g}; numbers must be finite, below {HUGE:g}"
            raise table.error(row, cause)
        table.read[name, "numbers"] = Column(values, percent=column.percent)
    return table.read[name, "numbers"]


def _numeric_codes(table: Table) -> list[float]:
    codes = [text(code) for code in table.missing]
    return [float(code) for code in codes if re.fullmatch(r"[-+]?\d+(\.\d*)?(e[-+]?\d+)?", code)]


def _plain(table: Table, name: str) -> Floats | None:
    """The quick way, for numbers as programs write them, unless 1.250 could mean thousands."""
    cells = table[name]
    if isinstance(cells, np.ndarray):
        return cells
    if (name, "plain") not in table.read:
        values = None
        if _cast(cells[:HEAD]) is not None and not _could_be_thousands(cells, table.separator):
            values = _cast(cells)
        table.read[name, "plain"] = values
    return table.read[name, "plain"]


def _cast(cells: pa.ChunkedArray) -> Floats | None:
    if pc.any(gaps := pc.is_in(cells, USUAL_GAPS)).as_py():
        cells = pc.if_else(gaps, NAN, cells)
    try:
        return to_numpy(pc.cast(cells, pa.float64()))
    except pa.ArrowInvalid:
        return None


def _could_be_thousands(cells: pa.ChunkedArray, separator: str) -> bool:
    if separator == ",":
        return False
    for part in (cells[:HEAD], cells):
        dotted = pc.filter(part, pc.match_substring(part, "."))
        if not _all_match(dotted, NUMBERS[","]):
            return False
    return len(dotted) > 0


def _all_match(cells: pa.ChunkedArray, pattern: str) -> bool:
    parts = (cells[:HEAD], cells[HEAD:])
    return all(pc.all(pc.match_substring_regex(p, pattern), min_count=0).as_py() for p in parts)


def _any_match(cells: pa.ChunkedArray, pattern: str) -> bool:
    return bool(pc.any(pc.match_substring_regex(cells, pattern)).as_py())


def _cleaned(table: Table, name: str) -> pa.ChunkedArray:
    return _clean(table[name], {key(text(code)) for code in table.missing})


def _clean(cells: pa.ChunkedArray, codes: set[str]) -> pa.ChunkedArray:
    """In lower case, with plain signs and no currency; null where there is no number."""
    cells = pc.utf8_trim_whitespace(cells)
    if not pc.all(pc.string_is_ascii(cells)).as_py():
        cells = pc.utf8_normalize(cells, "NFKC")
    cells = pc.utf8_lower(cells)
    cells = pc.if_else(pc.is_in(cells, to_arrow(sorted(NO_NUMBER | codes))), NULL, cells)
    if _any_match(cells, r"[−–’$€£¥\s]"):
        for sign, plain in SIGNS.items():
            cells = pc.replace_substring_regex(cells, sign, plain)
    return cells


def _mostly_numbers(cells: pa.ChunkedArray, categories: bool) -> bool:
    cells = pc.drop_null(cells)
    others = pc.filter(
        cells, pc.invert(pc.match_substring_regex(cells, "|".join(NUMBERS.values())))
    )
    if not len(others):
        return True
    if categories:
        return False
    words = pc.value_counts(others)
    if len(words) > 5 and _share_a_unit(words.field("values")[:HEAD].to_pylist()):
        return True  # and so refused: measurements must not become categories
    rarest = pc.min(words.field("counts")).as_py()
    scale = len(pc.unique(cells)) <= 10 and rarest >= max(2, len(cells) / 20)  # 1, 2, 3+
    return not scale and 2 * len(others) <= len(cells)


def _share_a_unit(cells: list[str]) -> bool:
    """Such as 12 kg and 7.5 kg."""
    matches = [WITH_UNIT.fullmatch(cell) for cell in cells]
    return all(matches) and len({found[1] for found in matches if found}) == 1


def _formatted(table: Table, name: str) -> Column:
    cells = _cleaned(table, name)
    mark = _decimal_mark(table, name, cells)
    percent = _flags(pc.ends_with(cells, "%"))
    decoration = f"[{',' if mark == '.' else '.'} '%]"
    if _any_match(cells, decoration):
        cells = pc.replace_substring_regex(cells, decoration, "")
    values = to_numpy(
        pc.cast(pc.coalesce(pc.replace_substring(cells, ",", "."), NAN), pa.float64())
    )
    bare = ~percent & (np.nan_to_num(values) != 0) & ~np.isin(values, _numeric_codes(table))
    if percent.any() and bare.any():
        row = int(min(percent, bare, key=np.sum).argmax())
        cause = f"{name} is {table.cell(name, row)!r}, and only some of its cells are percentages"
        raise table.error(row, f"{cause}; write them all in one way")
    return Column(values, percent=bool(percent.any()))


def _flags(flags: pa.ChunkedArray) -> Bools:
    """False where null."""
    return to_numpy(pc.cast(pc.and_kleene(flags, pc.is_valid(flags)), pa.uint8())).view(bool)


def _marks(cells: pa.ChunkedArray) -> set[str]:
    """The decimal marks under which all of these are numbers."""
    return {mark for mark, pattern in NUMBERS.items() if _all_match(cells, pattern)}


def _decimal_mark(table: Table, name: str, cells: pa.ChunkedArray) -> str:
    """The column's own; where 1,234 could be read both ways, that of the other columns."""
    marks = _marks(cells)
    if not marks:
        raise _not_numbers(table, name, cells)
    if len(marks) == 1 or not _any_match(cells, "[.,]"):
        return max(marks)
    if len(shown := _marks_shown(table)) == 1:
        return max(shown)
    if table.separator != ";" and not _any_match(cells, ","):
        return "."
    row = int(_flags(pc.match_substring_regex(cells, "[.,]")).argmax())
    cause = f"{name} is {cells[row].as_py()!r}, which could be a decimal or thousands"
    raise table.error(row, f"{cause}; save it with decimal points and no thousands separators")


def _marks_shown(table: Table) -> set[str]:
    """The decimal marks of the columns that can be read in only one way."""
    if ("", "marks") not in table.read:
        heads = (cells[:HEAD] for cells in table.columns if not isinstance(cells, np.ndarray))
        each = (_marks(_clean(head, set())) for head in heads)
        table.read["", "marks"] = {max(marks) for marks in each if len(marks) == 1}
    return table.read["", "marks"]


def _not_numbers(table: Table, name: str, cells: pa.ChunkedArray) -> StudyError:
    gaps = _flags(pc.is_null(cells))
    fits = [gaps | _flags(pc.match_substring_regex(cells, p)) for p in NUMBERS.values()]
    row = int(max(fits, key=np.sum).argmin())
    if any(fitting[row] for fitting in fits):
        fix = "use one decimal mark"
    else:
        fix = "write a plain number, or leave the cell empty, or list it under missing"
    return table.error(row, f"{name} is {table.cell(name, row)!r} among numbers; {fix}")


def distinct_cells(table: Table, name: str) -> tuple[list[str], Ints]:
    """The different texts in a column, and the place of each cell among them."""
    cells = table[name]
    if isinstance(cells, np.ndarray):
        values: Floats
        values, places = np.unique(cells, return_inverse=True)
        return [text(value) for value in values.tolist()], places
    encoded = pc.dictionary_encode(cells.combine_chunks())
    return encoded.dictionary.to_pylist(), to_numpy(pa.chunked_array([encoded.indices]))


def gap_keys(table: Table) -> set[str]:
    return MISSING | {key(text(code)) for code in table.missing}


def read_text(table: Table, name: str, known: tuple[str, ...] = ()) -> Column:
    """Spellings that differ only in letter case or a full stop are one level: the commonest.

    Other than `ANSWERS`, codes of one or two letters, like the genotypes Aa and aa, stay apart.
    Among codes such as EU and AS, or among the `known` levels, NA is a code too and no gap.
    """
    if not known and (name, "text") in table.read:
        return table.read[name, "text"]
    cells, places = distinct_cells(table, name)
    counts = Counter(dict(zip(cells, np.bincount(places).tolist(), strict=True)))
    gaps = gap_keys(table)
    present = {cell: level_key(cell) for cell in cells if key(cell) not in gaps}
    among_codes = len(present) > 1 and all(re.fullmatch("[A-Z]{2}", c.strip()) for c in present)
    if "NA" not in table.missing and ("NA" in known if known else among_codes):
        present |= {cell: "NA" for cell in cells if cell.strip() == "NA"}
    spelled: dict[str, str] = {}
    for cell in sorted(present, key=lambda cell: (-counts[cell], cell)):
        spelled.setdefault(present[cell], tidy(cell))
    order = sorted(spelled, key=lambda level: (level.casefold(), level))
    numbers = {level: float(i) for i, level in enumerate(order)}
    codes = np.array([numbers[present[cell]] if cell in present else np.nan for cell in cells])
    column = Column(codes[places], tuple(spelled[level] for level in order))
    return column if known else table.read.setdefault((name, "text"), column)


def caseless_level(cell: str) -> str:
    return key(cell).removesuffix(".")


def level_key(cell: str) -> str:
    word = caseless_level(cell)
    return word if len(word) > 2 or word in ANSWERS else tidy(cell)
