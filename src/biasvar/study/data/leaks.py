"""Ways in which a `test` file is not new to the fits, so that its error flatters them."""

from collections.abc import Iterator

import numpy as np

from biasvar.errors import StudyError, counted
from biasvar.scenarios.own_data import Observations
from biasvar.study.data.columns import read_text
from biasvar.study.data.dates import read_moments
from biasvar.study.data.table import Table


def shared_groups(table: Table, test: Table, name: str) -> Iterator[str]:
    if test.has(name):
        seen = set(read_text(table, name).levels)
        if shared := seen.intersection(read_text(test, test.find(name)).levels):
            yield (
                f"{test.source} shares {counted(len(shared), 'value')} of {name} with the training "
                f"rows, so its error is not that for a new {name}."
            )


def earlier_rows(table: Table, test: Table, name: str) -> Iterator[str]:
    if not test.has(name):
        return
    try:
        moments = read_moments(test, test.find(name))
    except StudyError:  # the test file's times are not needed, so they may be unreadable
        return
    if earlier := int((moments < np.nanmax(read_moments(table, name))).sum()):
        yield (
            f"In {counted(earlier)} of {test.source}, {name} is before that of the last training "
            "row, so its error is not that of a forecast."
        )


def copied_rows(train: Observations, test: Observations, source: str) -> Iterator[str]:
    """Coarse rows are equal by chance, as often as the training rows are among themselves."""
    seen = set(_hashes(train))
    copies = sum(row in seen for row in _hashes(test))
    by_chance = 1 - len(seen) / len(train.x)
    if copies >= 3 and copies / len(test.x) > 0.02 + 4 * by_chance:
        yield (
            f"{copies:,} of the {len(test.x):,} rows of {source} are also training rows, so its "
            "error flatters flexible models."
        )


def _hashes(rows: Observations) -> Iterator[int]:
    y = np.asarray(rows.y)
    return (hash((x.tobytes(), value)) for x, value in zip(rows.x, y.tolist(), strict=True))
