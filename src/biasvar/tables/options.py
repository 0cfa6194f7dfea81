"""The entries of a study's `tables`, checked before any job starts. This imports no pandas."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from biasvar.errors import Fault, StudyError, at, choose, known_keys

KEYS = ("name", "metric", "rows", "columns", "statistic", "best")
NAME = r"[A-Za-z0-9][A-Za-z0-9_-]{0,79}"
# The tables that are printed unasked, whose files an entry's must not replace.
TAKEN = (
    "tuned comparison best_complexity decomposition decomposition_zero_one selection coefficients"
    " metrics predictions failures separated heavy_tails edges precision cube_edge"
    " nearest_distance points_needed share_inside minimisers within_cluster"
)


def check_tables(entries: Sequence[Any], facts: Mapping[str, Any]) -> None:
    """`facts` has the study's `models`, its `axes` and, if they are known, its `metrics`."""
    names: set[str] = set()
    for i, entry in enumerate(entries):
        with at("tables", i):
            if not facts["models"]:
                raise StudyError("this study has no models to put in a table")
            name = read_entry(entry, list(facts["axes"]), facts["metrics"])["name"].lower()
            if name in names or name in TAKEN.split():
                raise Fault(f"there is already a table named {name!r}; give another name", "name")
            names.add(name)


def read_entry(entry: Any, axes: list[str], metrics: Sequence[str] | None) -> dict[str, Any]:
    """An entry with every key filled in, and with `rows` and `columns` as lists."""
    if not isinstance(entry, Mapping):
        raise StudyError("expected a mapping such as {name: main, metric: test_mse, rows: n}")
    entry = known_keys({str(key): value for key, value in entry.items()}, KEYS)
    metric = entry.get("metric")
    if not isinstance(metric, str):
        raise Fault("expected the name of a metric, such as test_mse", "metric")
    with at("metric"):
        metric = metric if metrics is None else choose(metric, list(metrics), "metric")
    name = entry.get("name", metric)
    if not isinstance(name, str) or not re.fullmatch(NAME, name):
        raise Fault("expected a file's name, of up to 80 letters, digits, - and _", "name")
    with at("best"):
        best = entry.get("best")
        best = None if best is None else choose(best, ["lower", "higher"], "direction")
    with at("statistic"):
        statistic = choose(entry.get("statistic", "mean"), ["mean", "median"], "statistic")
    rows, columns = (headings(entry, side, axes) for side in ("rows", "columns"))
    if "columns" not in entry and "model" not in rows:
        columns = ["model"]
    both = rows + columns
    if repeated := [key for key in both if both.count(key) > 1]:
        raise StudyError(f"{repeated[0]!r} is named twice in rows and columns")
    return dict(zip(KEYS, (name, metric, rows, columns, statistic, best), strict=True))


def headings(entry: Mapping[str, Any], side: str, axes: list[str]) -> list[str]:
    written = entry.get(side) or []
    with at(side):
        written = written if isinstance(written, list | tuple) else [written]
        return [choose(key, ["model", "scenario", *axes], "axis") for key in written]


def table_schema() -> dict[str, Any]:
    """The JSON Schema of one entry."""
    side = {"type": ["string", "array"], "items": {"type": "string"}}
    properties = {
        "name": {"type": "string", "pattern": f"^{NAME}$", "description": "Of its files"},
        "metric": {"type": "string", "description": "What its cells hold, for each tuned model"},
        "rows": side | {"description": "Axes, model or scenario; by default, all that vary"},
        "columns": side | {"description": "The same; by default, model"},
        "statistic": {"enum": ["mean", "median"], "description": "Over the replicates"},
        "best": {"enum": ["lower", "higher"], "description": "Which values are set in bold"},
    }
    return {
        "type": "object",
        "properties": properties,
        "required": ["metric"],
        "additionalProperties": False,
    }
