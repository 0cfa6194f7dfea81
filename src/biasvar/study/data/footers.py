"""Remarks and totals under a table. A row is taken for one only if it cannot well be data."""

import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from biasvar.study.data.columns import try_column
from biasvar.study.data.dates import read_dates
from biasvar.study.data.table import Table, Wanted, key

TOTAL = re.compile(r"((grand|sub) ?)?totals?:?|sum:?|mean:?|average:?")
MOST = 200  # rows of a footer


def without_footer(table: Table, wanted: Wanted, misfits: Collection[int]) -> Table:
    """`misfits` are the lines that had too few cells, or too many."""
    levels, end = set(map(key, wanted.levels)), len(table)
    numbered = replace(table, names=[str(j) for j in range(len(table.names))], missing=())
    while end > max(1, len(table) - MOST) and _label(numbered, end - 1, misfits) is not None:
        end -= 1
    if end == len(table):
        return table
    above, last = _rows(numbered, 0, end), len(table)
    while last > end and _is_footer(numbered, last - 1, above, levels, misfits):
        last -= 1
    notes = tuple(
        f"{table.source}, {table.where(row)} is read as a footer, not as data."
        for row in range(last, len(table))
    )
    return replace(_rows(table, 0, last), notes=notes)


def _rows(table: Table, start: int, stop: int) -> Table:
    columns = [cells[start:stop] for cells in table.columns]
    return replace(
        table, columns=columns, places=table.places[start:stop], lines=table.lines[start:stop]
    )


def _label(table: Table, row: int, misfits: Collection[int]) -> str | None:
    """The column in which a row says Total, or holds a remark and nothing else."""
    filled = {name: cell for name in table.names if (cell := key(table.cell(name, row)))}
    if not filled:
        return None
    name, label = next(iter(filled.items()))
    alone = len(filled) == 1 < len(table.names) or (table.lines[row] in misfits and ":" in label)
    remark = name == "0" and alone and " " in label and (label[0].isalpha() or label[0] in "*(©")
    return name if remark or TOTAL.fullmatch(label) else None


def _is_footer(
    table: Table, row: int, above: Table, levels: set[str], misfits: Collection[int]
) -> bool:
    name = str(_label(table, row, misfits))
    label, column = key(table.cell(name, row)), try_column(above, name)
    if label in levels or label in map(key, column.levels):
        return False
    if table.lines[row] in misfits or not column.levels or read_dates(above, name):
        return True
    if TOTAL.fullmatch(label):
        return _adds_up(table, row, len(above))
    return ":" in label or len(label.split()) > max(len(level.split()) for level in column.levels)


def _adds_up(table: Table, row: int, count: int) -> bool:
    """Whether its numbers are the sums or means of the first `count` rows, but for rounding."""
    upto, agree = _rows(table, 0, row + 1), []
    for name in table.names:
        column = try_column(upto, name)
        values, value = column.values[:count], column.values[row]
        if column.levels or np.isnan(value) or np.isnan(values).all():
            continue
        decimals = re.search(r"[.,](\d+)\D*$", table.cell(name, row))
        rounding = 0.5 * 10.0 ** -len(decimals[1]) if decimals else 0.0
        whole = 0.5 if np.nanstd(values) > 10 and not decimals else 0.0  # a mean of large numbers
        summaries = np.array([np.nansum(values), np.nanmean(values)])
        agree.append(np.isclose(summaries, value, rtol=1e-3, atol=rounding + whole).any())
    return not agree or (count > 1 and 3 * sum(agree) >= 2 * len(agree))
