"""Tables of points for a simulation: the rows of a design, and the centres of a mixture."""

from pathlib import Path

import numpy as np

from biasvar.arrays import Floats, Ints
from biasvar.errors import StudyError
from biasvar.study import limits
from biasvar.study.data.columns import read_column, read_numbers
from biasvar.study.data.predictors import default_features
from biasvar.study.data.sources import read_table
from biasvar.study.data.table import Table, Wanted


def design(path: Path) -> tuple[tuple[str, ...], Floats, tuple[str, ...]]:
    table = read_table(path, Wanted())
    names, x, notes = _coordinates(table, [])
    complete = ~np.isnan(x).any(axis=1)
    if complete.sum() < 2:
        raise StudyError(f"{table.source} needs at least 2 complete rows")
    if count := (~complete).sum():
        notes.append(f"{table.source}: {count:,} of {len(x):,} rows left out, for a missing value.")
    return tuple(names), x[complete], (*table.notes, *notes)


def centres(path: Path) -> tuple[Floats, Ints]:
    table = read_table(path, Wanted(names=["class"]))
    name = table.find("class")
    _, points, _ = _coordinates(table, [name])
    labels = read_column(table, name, categories=True).values
    if (gaps := np.isnan(points).any(axis=1) | np.isnan(labels)).any():
        raise table.error(int(gaps.argmax()), "a centre needs a class and every coordinate")
    classes, numbers = np.unique(labels, return_inverse=True)
    if not 2 <= len(classes) <= limits.CLASSES:
        raise StudyError(f"{table.source} needs from 2 to {limits.CLASSES} classes")
    return points, numbers


def _coordinates(table: Table, taken: list[str]) -> tuple[list[str], Floats, list[str]]:
    """Points are made on purpose, so a first column that runs 1, 2, 3 is a coordinate."""
    names, notes = default_features(table, taken, np.arange(len(table)), counter=True)
    if len(names) > limits.PREDICTORS:
        raise StudyError(f"{table.source} has more than {limits.PREDICTORS:,} columns")
    return names, np.column_stack([read_numbers(table, name).values for name in names]), notes
