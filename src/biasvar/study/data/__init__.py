"""Users' tables: own data, fixed designs and mixture centres.

A table passes through these files in turn:

    sources, delimited      a file or a DataFrame becomes a `Table` of cells
    columns, dates          a column's cells become numbers, categories or dates
    dependence              which rows belong together, and in what order
    predictors              which columns are predictors, and how they become x
    cautions                what a reader should know before trusting the results
    own_data, points        the scenario, or the points of a simulation

They need pyarrow's compute functions, so only a study that names a table imports them.
"""

from pathlib import Path

from biasvar.arrays import Floats, Ints
from biasvar.study.data.section import DataSection
from biasvar.study.resolved import Case

__all__ = ["read_centres", "read_data", "read_design"]


def read_data(section: DataSection, folder: Path, seed: int) -> Case:
    """The user's table, with its held-out rows and new inputs, as a scenario."""
    from biasvar.study.data.own_data import own_data

    return own_data(section, folder, seed)


def read_design(path: Path) -> tuple[tuple[str, ...], Floats, tuple[str, ...]]:
    """The predictors' names, the complete rows, and notes."""
    from biasvar.study.data.points import design

    return design(path)


def read_centres(path: Path) -> tuple[Floats, Ints]:
    """A mixture's centres, and the class of each, numbered from 0 in the order of the labels."""
    from biasvar.study.data.points import centres

    return centres(path)
