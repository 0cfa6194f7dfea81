"""Tables of points for a simulation: the rows of a design, and the centres of a mixture."""

from pathlib import Path

import numpy as np

from biasvar.arrays import Floats, Ints
from biasvar.errors import StudyError
from biasvar.study import limits
from biasvar.study.data.columns import read_column, read_numbers
from biasvar.study.data.features import choose_features
from biasvar.study.data.sources import read_table
from biasvar.study.data.table import Table


def read_design(path: Path) -> tuple[tuple[str, ...], Floats, tuple[str, ...]]:
    """The predictors' names, the complete rows, and notes."""
    table = read_table(path)
    names, notes = choose_features(table, None, [])
    x = _coordinates(table, names)
    complete = ~np.isnan(x).any(axis=1)
    if complete.sum() < 2:
        raise StudyError(f"{table.source} needs at least 2 complete rows")
    if count := (~complete).sum():
        notes.append(f"{table.source}: {count:,} of {len(x):,} rows left out, for a missing value.")
    return tuple(names), x[complete], (*table.notes, *notes)


def read_centres(path: Path) -> tuple[Floats, Ints]:
    """The centres, and the class of each, numbered from 0 in the order of the labels."""
    table = read_table(path, ["class"])
    name = table.find("class")
    centres = _coordinates(table, choose_features(table, name, [])[0])
    labels = read_column(table, name, categories=True).values
    for row in np.flatnonzero(np.isnan(centres).any(axis=1) | np.isnan(labels))[:1]:
        raise table.error(row, "a centre needs a class and every coordinate")
    classes, numbers = np.unique(labels, return_inverse=True)
    if not 2 <= len(classes) <= limits.CLASSES:
        raise StudyError(f"{table.source} needs from 2 to {limits.CLASSES} classes")
    return centres, numbers


def _coordinates(table: Table, names: list[str]) -> Floats:
    if len(names) > limits.PREDICTORS:
        raise StudyError(f"{table.source} has more than {limits.PREDICTORS:,} columns")
    return np.column_stack([read_numbers(table, name) for name in names])
