"""Dates as people spell them, as days since 1970.

01/02/2024 can be read in more than one way. So a column is read in each order of day, month and
year, and the orders under which every cell is a date are kept. Whoever uses the column decides
whether it matters that several are left.
"""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import lru_cache

import numpy as np

from biasvar.arrays import Floats
from biasvar.errors import StudyError
from biasvar.study.data.columns import NO_NUMBER, distinct_cells, gap_keys, try_column
from biasvar.study.data.table import Table, key, words

ORDERS = ("dmy", "mdy", "ymd")
EPOCH = date(1970, 1, 1).toordinal()
DATE_WORDS = {"date", "datetime", "timestamp", "datum", "fecha"}
MOSTLY = 0.8  # of a column's cells must be dates, for the others to count as faulty dates
MONTH_NAMES = (  # English, German, French and Spanish; three letters or more of one will do
    "january januar janvier enero",
    "february februar février fevrier febrero",
    "march märz mrz mars marzo",
    "april avril abril",
    "may mai mayo",
    "june juni juin junio",
    "july juli juillet julio",
    "august août aout agosto",
    "september septembre septiembre",
    "october oktober octobre octubre",
    "november novembre noviembre",
    "december dezember décembre decembre diciembre",
)
MONTHS = {
    name[:length]: month
    for month, names in enumerate(MONTH_NAMES, 1)
    for name in names.split()
    for length in range(3, len(name) + 1)
}
FILLER = re.compile(r"(mon|tues?|wed(nes)?|thu(rs?)?|fri|sat(ur)?|sun)(day)?|st|nd|rd|th|er|of|de")
CLOCK = re.compile(
    r"(?:^|,? at |,? |t)(\d\d?):(\d\d)(?::(\d\d(?:[.,]\d+)?))?"
    r"(?: ?([ap])\.?m\.?)?(?: ?(?:z|utc|gmt))?(?: ?([-+])(\d\d):?(\d\d)?)?$"
)
THREE_NUMBERS = re.compile(r"(\d{1,4})(?:([-/.]) ?| )(\d\d?)(?:\2 ?| )(\d{1,4})\.?")


@dataclass(frozen=True)
class Dates:
    readings: dict[str, Floats]  # by order; NaN where missing
    fault: StudyError | None = None  # if some cell is a date under no order that suits the rest

    def days(self, table: Table, name: str, only_order: bool = False) -> Floats:
        """The one reading. With `only_order`, readings that sort the rows alike count as one."""
        if self.fault:
            raise self.fault
        first, *others = self.readings.values()
        for other in others:
            a, b = (ranks(first), ranks(other)) if only_order else (first, other)
            if not np.array_equal(a, b, equal_nan=True):
                row = int(np.argmax((first != other) & ~np.isnan(first)))
                either = f"{spell(first[row])} or {spell(other[row])}"
                cause = f"{name} is {table.cell(name, row)!r}, which could be {either}"
                raise table.error(row, f"{cause}; write the dates as year-month-day")
        return first


def ranks(values: Floats) -> Floats:
    """From 0, with equal values alike. NaN stays."""
    return np.where(np.isnan(values), np.nan, np.unique(values, return_inverse=True)[1])


def spell(days: float) -> str:
    return date.fromordinal(EPOCH + int(days // 1)).isoformat()


def read_dates(table: Table, name: str) -> Dates | None:
    """None if the column does not hold dates."""
    if (name, "dates") not in table.read:
        table.read[name, "dates"] = _read(table, name) if _may_be_dates(table, name) else None
    return table.read[name, "dates"]


def named_as_date(name: str) -> bool:
    return not DATE_WORDS.isdisjoint(words(name))


def _may_be_dates(table: Table, name: str) -> bool:
    """A quick look at a few cells. Only its name makes 20240301 a date."""
    if named_as_date(name):
        return True
    cells = table[name]
    if isinstance(cells, np.ndarray):
        return False
    spread = [cells[i].as_py() for i in range(0, len(cells), max(len(cells) // 20, 1))]
    worded = [key(cell) for cell in spread if not _is_plain_number(cell)]
    return any(_moment(cell, order) is not None for cell in worded for order in ORDERS)


def _is_plain_number(cell: str) -> bool:
    return bool(re.fullmatch(r"[-+]?\d*\.?\d*", cell))


def _read(table: Table, name: str) -> Dates | None:
    cells, places = distinct_cells(table, name)
    cells = [key(cell) for cell in cells]
    gaps = gap_keys(table) | NO_NUMBER | {"nat", "0000-00-00"}
    present = np.array([cell not in gaps for cell in cells])[places]
    split = [_split_clock(cell) for cell in cells]
    clock = np.array([time for _, time in split])
    calendar, which = np.unique([day for day, _ in split], return_inverse=True)
    readings = {}
    for order in ORDERS:
        days = np.array([_day(day, order) for day in calendar.tolist()], float)
        readings[order] = np.where(present, (days[which] + clock)[places], np.nan)
    unread = {order: present & np.isnan(days) for order, days in readings.items()}
    best = min(ORDERS, key=lambda order: unread[order].sum())
    some_order = ~np.all(list(unread.values()), axis=0)
    if (present & some_order).sum() < max(MOSTLY * present.sum(), 1):
        return None
    if unread[best].any():
        row = int(unread[best].argmax())
        cause = f"{name} is {table.cell(name, row)!r}, which is not a date like the others"
        fault = table.error(row, f"{cause}; correct it, or leave the cell empty")
        return Dates({best: readings[best]}, fault)
    if best == "dmy" and all("." in day for day in calendar.tolist() if day not in gaps):
        return Dates({best: readings[best]})  # those who write dots put the day first
    return Dates({order: readings[order] for order in ORDERS if not unread[order].any()})


def read_moments(table: Table, name: str) -> Floats:
    """What puts rows in order: dates, numbers, or times of day."""
    if dates := read_dates(table, name):
        return dates.days(table, name, only_order=True)
    column = try_column(table, name)
    if not column.levels:
        return column.values
    split = [_split_clock(key(level)) for level in column.levels]
    if unread := [i for i, (day, _) in enumerate(split) if day]:
        row = int(np.isin(column.values, unread).argmax())
        cause = f"{name} is {table.cell(name, row)!r}, but a time is a date or a number"
        raise table.error(row, cause)
    times = np.array([*(time for _, time in split), np.nan])
    return times[np.nan_to_num(column.values, nan=-1).astype(int)]


def _moment(cell: str, order: str) -> int | None:
    return _day(_split_clock(cell)[0], order)


def _split_clock(cell: str) -> tuple[str, float]:
    """The date's text, and the time of day in days, in UTC if it has a zone."""
    found = CLOCK.search(cell) if ":" in cell else None
    if not found:
        return cell, 0.0
    hour, minute, second, half, sign, zone_hour, zone_minute = found.groups()
    hours = int(hour)
    if half:
        hours = hours % 12 + (12 if half == "p" else 0)
    seconds = 3600 * hours + 60 * int(minute) + float((second or "0").replace(",", "."))
    if sign:
        seconds -= int(f"{sign}1") * (3600 * int(zone_hour) + 60 * int(zone_minute or 0))
    return cell[: found.start()], seconds / 86400


@lru_cache(maxsize=1024)
def _day(cell: str, order: str) -> int | None:
    with suppress(ValueError, OverflowError):  # no such day
        day = _period(cell) or _in_numbers(cell, order) or _with_month_name(cell)
        if day and 1500 <= day.year <= 2500:
            return day.toordinal() - EPOCH
    return None


def _period(cell: str) -> date | None:
    """A month, a quarter or a week, as its first day."""
    if found := re.fullmatch(r"(?P<y>\d{4})[-/m](?P<m>\d\d?)", cell) or re.fullmatch(
        r"(?P<m>\d\d?)[-/](?P<y>\d{4})", cell
    ):
        return date(int(found["y"]), int(found["m"]), 1)
    if found := re.fullmatch(r"(?P<y>\d{4})[- ]?q(?P<q>\d)", cell) or re.fullmatch(
        r"q(?P<q>\d)[-/ ]?(?P<y>\d{4})", cell
    ):
        return date(int(found["y"]), 3 * int(found["q"]) - 2, 1)
    if found := re.fullmatch(r"(\d{4})-?w(\d\d?)", cell):
        return date.fromisocalendar(int(found[1]), int(found[2]), 1)
    return None


def _in_numbers(cell: str, order: str) -> date | None:
    if found := re.fullmatch(r"(\d{4})(\d\d)(\d\d)", cell) or re.fullmatch(
        r"(\d{4})[年년] ?(\d\d?)[月월] ?(\d\d?)[日일]", cell
    ):
        return date(*map(int, found.groups()))
    if not (found := THREE_NUMBERS.fullmatch(re.sub(r"^[a-z]+,? ", _unless_filler, cell))):
        return None
    first, between, second, third = found.groups()
    if len(first) == 4:
        return date(int(first), int(second), int(third))
    if len(third) != 4:
        padded = len(first) == len(second) == len(third) == 2
        if between not in ("/", "-") and not padded:  # 1.2.10 is a version
            return None
    if order == "ymd" and (between != "-" or len(third) == 4):
        return None
    parts = dict(zip(order, (first, second, third), strict=True))
    return date(_year(parts["y"]), int(parts["m"]), int(parts["d"]))


def _unless_filler(word: re.Match[str]) -> str:
    return "" if FILLER.fullmatch(word[0].strip(", ")) else word[0]


def _with_month_name(cell: str) -> date | None:
    tokens = [t for t in re.findall(r"\d+|[^\W\d_]+", cell) if not FILLER.fullmatch(t)]
    months = [MONTHS[token] for token in tokens if token in MONTHS]
    numbers = [token for token in tokens if token.isdecimal()]
    if len(months) != 1 or len(numbers) != len(tokens) - 1:
        return None
    if len(numbers) == 2:
        day, year = reversed(numbers) if len(numbers[0]) == 4 else numbers
        return date(_year(year), months[0], int(day))
    # Mar-24 is how spreadsheets show a month, while Mar 24 and 24-Mar are days of no known year.
    if len(numbers) == 1 and (len(numbers[0]) == 4 or re.fullmatch(r"\D+[-']\d\d", cell)):
        return date(_year(numbers[0]), months[0], 1)
    return None


def _year(digits: str) -> int:
    if len(digits) != 2:
        return int(digits)
    return int(digits) + (2000 if int(digits) < 50 else 1900)
