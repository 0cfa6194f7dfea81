"""Which rows belong together, and in what order: the group, the time, and copies of a row."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from itertools import takewhile

import numpy as np

from biasvar.arrays import Bools, Floats, Ints
from biasvar.errors import StudyError, counted, some
from biasvar.study.data.columns import distinct_cells, read_text, try_column
from biasvar.study.data.dates import named_as_date, ranks, read_dates, read_moments, spell
from biasvar.study.data.table import Table, key, words

# What is measured more than once. The looser words are also names of plain categories and counts.
UNITS = {
    *("patient", "subject", "subj", "usubj", "participant", "person", "individual", "respondent"),
    *("customer", "client", "user", "household", "site", "hospital", "clinic", "donor", "speaker"),
    *("animal", "mouse", "rat", "chick"),
}
LOOSE_UNITS = {
    *("student", "school", "store", "shop", "centre", "center", "cluster", "batch", "group"),
    *("player", "firm", "company", "farm", "plot", "device", "machine", "session", "account"),
    *("specimen", "sample", "employee", "doctor", "teacher", "village", "litter", "unit"),
}
ID_WORDS = {"id", "ids", "uid", "uuid", "guid", "pid", "identifier"}
LABEL_WORDS = {"no", "nr", "num", "number", "code", "key", "name"}
ROW_LABEL = re.compile(r"index|idx|#|n[or]\.?|obs|row[ ._]?(|id|no|num|number|names?)")
BIRTH = {"birth", "born", "dob", "birthday", "birthdate"}
FEWEST = 2  # groups or dates: one to train on, and one to hold out
FEWEST_LOOSE = 10
FEWEST_DIFFERENT = 3  # rows, for their copies to count as groups
YES_OR_NO = {"y", "n", "yes", "no", "t", "f", "true", "false"}


@dataclass(frozen=True)
class Dependence:
    """For the rows that are used."""

    numbers: Ints | None = None  # each row's group or time, from 0
    columns: tuple[str, ...] = ()  # the column that gave them, and others that say the same
    caution: str = ""
    description: str = ""


# Identifiers.


def fewest_values(name: str) -> int | None:
    """If it is named like an identifier, how many different values it takes to believe that."""
    parts = words(name.replace("#", " no"))
    if not parts:
        return None
    joined = "".join(parts)
    if parts[-1] in ID_WORDS or parts[0] == "id" or joined in UNITS:
        return FEWEST
    for ending in ("id", *LABEL_WORDS):
        if joined.endswith(ending) and joined.removesuffix(ending) in UNITS | LOOSE_UNITS:
            return FEWEST
    return FEWEST_LOOSE if joined in LOOSE_UNITS else None


def identities(table: Table, name: str) -> Floats:
    """A number for each different value, and NaN for a gap."""
    column = try_column(table, name)
    if not column.levels and (np.abs(column.values) > 2**53).any():  # floats would merge some
        return read_text(table, name).values
    return column.values


def labels_rows(table: Table, name: str) -> bool:
    """Whether it is named like an identifier, and has a different label in every row."""
    if fewest_values(name) is None and not ROW_LABEL.fullmatch(key(name)):
        return False
    values = identities(table, name)
    present = values[~np.isnan(values)]
    return _are_labels(present) and len(np.unique(present)) == len(present) > len(values) / 2


def counts_rows(table: Table, name: str) -> bool:
    """Whether it counts from 0 or 1, with only other such columns before it."""
    if ("", "counters") not in table.read:
        leading = takewhile(lambda other: _counts(table, other), table.named[:3])
        table.read["", "counters"] = set(leading) if len(table) >= 3 else set()
    return name in table.read["", "counters"]


def _counts(table: Table, name: str) -> bool:
    column = try_column(table, name)
    steps = np.diff(column.values)
    if column.levels or not _are_labels(column.values) or not (steps >= 1).all():
        return False
    if column.values[0] in (0, 1) and (steps == 1).all():
        return True
    # Some rows may have been deleted since they were numbered.
    return len(table) >= 20 and 0 <= column.values[0] <= 5 and (steps == 1).mean() >= 0.7


def _are_labels(values: Floats) -> bool:
    return bool((values % 1 == 0).all())


# The group.


def find_groups(
    table: Table, asked: str | bool | None, taken: Collection[str], kept: Ints
) -> Dependence:
    """`taken` are the columns that the study gives another part."""
    names = _candidates(table, asked, taken, lambda name: _looks_like_group(table, name, kept))
    _require_one(table, names, "group", lambda name: _numbered(identities(table, name)[kept]))
    if not names:
        return Dependence()
    name = names[0]
    values = identities(table, name)[kept]
    groups = _numbered(values)
    count = int(groups.max()) + 1
    if count == 1:
        raise StudyError(f"{name} has one value, so no group can be held out")
    if count == len(groups):
        return Dependence(columns=(name,))
    caution = (
        f"Rows with the same {name} stay together in every split, so the errors are those for a "
        f"new {name}, and rest on {count:,} groups rather than {len(groups):,} rows."
    )
    if gaps := int(np.isnan(values).sum()):
        caution += f" The {counted(gaps)} without one each count as a group."
    if asked is None:
        caution += " If new rows will come from these same groups, set group: false."
    return Dependence(groups, tuple(names), caution, f"{count:,} values of {name}")


def _looks_like_group(table: Table, name: str, kept: Ints) -> bool:
    fewest = fewest_values(name)
    if fewest is None or read_dates(table, name) or _answers_a_question(table, name):
        return False
    values = identities(table, name)[kept]
    present = values[~np.isnan(values)]
    repeats = fewest <= len(np.unique(present)) < len(present)
    return repeats and _are_labels(present) and len(present) > len(values) / 2


def _answers_a_question(table: Table, name: str) -> bool:
    """Whether it says if a row is a `patient`, or `has_id`, rather than which one it is."""
    parts, column = words(name), try_column(table, name)
    if "".join(parts) not in UNITS and parts[0] not in ("is", "has"):
        return False
    if not column.levels:
        return bool(np.isin(column.values[~np.isnan(column.values)], (0, 1)).all())
    return {level.lower() for level in column.levels} <= YES_OR_NO


def _numbered(values: np.ndarray) -> Ints:
    """From 0, in order of first appearance, so that other labels give the same splits.

    Each NaN has a number of its own.
    """
    _, firsts, places = np.unique(values, return_index=True, return_inverse=True, equal_nan=False)
    return np.unique(firsts[places], return_inverse=True)[1]


def _candidates(
    table: Table, asked: str | bool | None, taken: Collection[str], suits: Callable[[str], bool]
) -> list[str]:
    """The column that the study names; or, if it is silent, those that suit."""
    if asked is None:
        return [name for name in table.named if name not in taken and suits(name)]
    return [table.find(asked)] if isinstance(asked, str) else []


def _require_one(
    table: Table, names: Sequence[str], role: str, meaning: Callable[[str], np.ndarray]
) -> None:
    """Columns that say the same, such as a shop's number and its name, are one candidate."""
    if len(names) > 1 and len({meaning(name).tobytes() for name in names}) > 1:
        raise StudyError(
            f"{table.source} has several columns that could be the {role}: {some(names, 6)}; "
            f"say which, as in {role}: {names[0]}, or write {role}: false"
        )


# The time.


def find_times(
    table: Table, asked: str | bool | None, taken: Collection[str], kept: Ints
) -> Dependence:
    names = _candidates(table, asked, taken, lambda name: _looks_like_time(table, name, kept))
    if not names:
        return Dependence()
    try:
        moments = {name: read_moments(table, name)[kept] for name in names}
    except StudyError as error:
        raise StudyError(f"{error}, or set time: false" if asked is None else str(error)) from None
    _require_one(table, names, "time", lambda name: ranks(moments[name]))
    name = names[0]
    order = ranks(moments[name])
    undated = np.isnan(order)
    if undated.all() or np.nanmax(order) < 1:
        raise StudyError(f"{name} needs at least two different values, to put the rows in order")
    caution = (
        f"Rows are in the order of {name}: every split trains on earlier rows than it holds out, "
        "so the errors are those of a forecast."
    )
    if undated.any():
        order, placed = _place_undated(order)
        caution += f" {counted(int(undated.sum()))} without a {name} went {placed}."
    if asked is None:
        caution += " If the order does not matter, set time: false."
    description = f"{int(order.max()) + 1:,} values of {name}"
    if (dates := read_dates(table, name)) and len(dates.readings) in (1, 3):
        description += f", {spell(np.nanmin(moments[name]))} to {spell(np.nanmax(moments[name]))}"
    return Dependence(order.astype(np.intp), tuple(names), caution, description)


def _looks_like_time(table: Table, name: str, kept: Ints) -> bool:
    """Dates in nearly every row; or numbers such as 2013.25, under a name like date or sold_on."""
    if not BIRTH.isdisjoint(words(name)):
        return False
    if dates := read_dates(table, name):
        values = next(iter(dates.readings.values()))[kept]
    elif named_as_date(name) and not (column := try_column(table, name)).levels:
        values = np.where(column.values > 1000, column.values, np.nan)[kept]
    elif _says_when(name) and not (column := try_column(table, name)).levels:
        values = np.where(_are_day_numbers(column.values), column.values, np.nan)[kept]
    else:
        return False
    present = values[~np.isnan(values)]
    return len(present) >= 0.75 * len(values) and len(np.unique(present)) >= FEWEST


def _says_when(name: str) -> bool:
    """Such as sold_on or closing day, but not steps per day."""
    parts = words(name)
    return parts[-1:] in (["on"], ["at"], ["day"]) and "per" not in parts


def _are_day_numbers(values: Floats) -> Bools:
    """Whether they are a spreadsheet's days, or Unix seconds, between about 1980 and 2040."""
    return ((values > 29_000) & (values < 51_000)) | ((values > 3e8) & (values < 2.2e9))


def _place_undated(order: Floats) -> tuple[Floats, str]:
    """Last, where they cannot leak into earlier fits, unless the file itself is in order."""
    dated = np.flatnonzero(~np.isnan(order))
    steps = np.diff(order[dated])
    if (steps >= 0).all() or (steps <= 0).all():
        above = np.searchsorted(dated, np.arange(len(order)), side="right") - 1
        return order[dated[np.maximum(above, 0)]], "with the row above"
    return np.nan_to_num(order, nan=np.nanmax(order)), "with the latest rows"


# Copies.


def find_copies(table: Table, used: Collection[str], kept: Ints) -> Dependence:
    """Groups of equal rows, unless the columns are so coarse that such rows arise by chance.

    Rows are equal if all their cells are, whether or not the study uses them. Only columns that
    merely label the rows are passed over.
    """
    names = [
        name
        for name in dict.fromkeys(table.named)
        if name in used or not (labels_rows(table, name) or counts_rows(table, name))
    ]
    rows = np.zeros(len(kept), np.uint64)
    for j, name in enumerate(names):
        rows += _hashed(table, name, j)[kept]
        if j in (0, 2, 8) and not _pairs(rows):  # a few columns mostly tell all rows apart
            return Dependence()
    pairs = _pairs(rows)
    if not pairs:
        return Dependence()
    columns = [_hashed(table, name, j)[kept] for j, name in enumerate(names)]
    if _by_chance(rows, columns):
        return Dependence()
    groups = _numbered(rows)
    count = int(groups.max()) + 1
    if count < FEWEST_DIFFERENT:
        return Dependence()
    copies = len(rows) - count
    are = "1 row is a copy of another" if copies == 1 else f"{copies:,} rows are copies of others"
    caution = (
        f"{are}. Copies stay together in every split, so the errors rest on {count:,} "
        f"different rows rather than {len(rows):,}."
    )
    return Dependence(groups, (), caution, f"{count:,} different rows, each with its copies")


def _hashed(table: Table, name: str, salt: int) -> np.ndarray:
    """A hash of each value (SplitMix64), so that a sum of hashes can stand for a row."""
    values = distinct_cells(table, name)[1] if read_dates(table, name) else identities(table, name)
    bits = np.nan_to_num(values + 0.0, nan=np.inf).view(np.uint64)
    bits = bits + np.uint64((salt + 1) * 0x9E3779B97F4A7C15 % 2**64)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits = (bits ^ (bits >> np.uint64(shift))) * np.uint64(factor)
    return bits ^ (bits >> np.uint64(31))


def _pairs(values: np.ndarray) -> int:
    """How many pairs of rows have equal values."""
    counts = np.unique(values, return_counts=True)[1]
    return int((counts * (counts - 1) // 2).sum())


def _by_chance(rows: np.ndarray, columns: Sequence[np.ndarray]) -> bool:
    """Whether chance explains the pairs of equal rows, by the larger of two estimates of it.

    One takes the columns to be independent. The other allows for their dependence: where rows
    are equal by chance, more are equal in all but one coarse column.
    """
    n, pairs = len(rows), _pairs(rows)
    every_pair = n * (n - 1) / 2
    agree = np.array([_pairs(column) for column in columns]) / every_pair
    independent = every_pair * agree.prod()
    all_but_one = np.array([_pairs(rows - column) - pairs for column in columns])
    dependent = all_but_one @ np.minimum(agree, 0.2)
    expected = max(independent, dependent)
    commonest = np.unique(rows, return_counts=True)[1].max()
    if expected > n / 10 or commonest > max(20, n / 20):  # such as the many rows that are all 0
        return True
    return expected > 0.01 and pairs < 5 * expected + 3
