"""Which columns are predictors, and which only number the rows."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from biasvar.errors import StudyError
from biasvar.study.data.columns import is_empty, read_numbers
from biasvar.study.data.table import Table, key

ROW_LABEL = re.compile(r"id|index|idx|#|n[or]\.?|obs|row[ ._]?(|id|no|num|number|names?)")


def choose_features(
    table: Table, target: str | None, listed: Sequence[str]
) -> tuple[list[str], list[str]]:
    """Those listed, or else every other named column; and notes on that choice."""
    if listed:
        features = list(dict.fromkeys(map(table.find, listed)))
        if target in features:
            raise StudyError(f"{target!r} is the target, so it cannot be a feature")
        return features, []
    others = [table.find(name) for name in table.named if name != target]
    unused = {name: why for name in others if (why := _unused(table, name))}
    features = [name for name in others if name not in unused]
    reasons = [f"{name} {why}" for name, why in unused.items()]
    if not features:
        cause = f"{table.source} has no named column left to predict from"
        raise StudyError("; ".join([cause, *reasons[:3]]))
    return features, [f"{table.source}: {reason}, so it is not a predictor." for reason in reasons]


def _unused(table: Table, name: str) -> str | None:
    if len(table) and is_empty(table[name]):
        return "is empty"
    return "only numbers the rows" if _labels_rows(table, name) else None


def _labels_rows(table: Table, name: str) -> bool:
    """Whether it is named like a row number, and holds a different whole number in every row."""
    if not ROW_LABEL.fullmatch(key(name)):
        return False
    try:
        values = read_numbers(table, name)
    except StudyError:
        return False
    return bool((values % 1 == 0).all()) and len(np.unique(values)) == len(values)


def duplicates(table: Table) -> Iterator[str]:
    """Rows are the same if all their named cells are, whether or not the study uses them."""
    named = {name for name in table.named if not _labels_rows(table, name)}
    columns = [
        cells.view(np.int64).tolist() if isinstance(cells, np.ndarray) else cells
        for name, cells in zip(table.names, table.columns, strict=True)
        if name in named
    ]
    if count := len(table) - len(set(zip(*columns, strict=True))):
        yield (
            f"{table.source}: {count:,} duplicated row{'s' * (count > 1)}. They are kept, but a "
            "held-out row with a copy among the training rows flatters cross-validation."
        )
