"""A study's document: its keys and values as plain JSON, of bounded size."""

from collections.abc import Mapping
from itertools import count
from pathlib import PurePath
from typing import Any

import numpy as np

from biasvar.study import limits
from biasvar.study.faults import Fault, Place


def from_python(value: Any, place: Place) -> Any:
    """One level of what a Python caller may pass."""
    if isinstance(value, range | np.ndarray):
        first = value[: limits.VALUES + 1] if isinstance(value, range) else value.flat
        if len(first) > limits.VALUES:
            raise Fault(f"a study holds at most {limits.VALUES:,} values", *place)
        return list(value) if isinstance(value, range) else value.tolist()
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, Mapping):
        return {str(key): item for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(value)
    if isinstance(value, PurePath):
        return str(value)
    if value is None or isinstance(value, str | int | float):
        return value
    advice = "name code as file.py:Name, and tables by their file"
    raise Fault(f"a study holds numbers and text, not a {type(value).__name__}; {advice}", *place)


def plain(root: Any, open_level: Any = from_python) -> Any:
    """Nested dicts and lists, of bounded size and depth. A `<<` key merges, as in YAML."""
    counter = count(1)

    def expand(item: Any, place: Place) -> Any:
        if next(counter) > limits.VALUES:
            raise Fault(f"a study expands to at most {limits.VALUES:,} values", *place[:1])
        if len(place) > limits.NESTING:
            raise Fault(f"values nest at most {limits.NESTING} deep", *place[:1])
        value = open_level(item, place)
        if isinstance(value, list):
            return [expand(part, (*place, i)) for i, part in enumerate(value)]
        if isinstance(value, dict):
            return _merged({key: expand(part, (*place, key)) for key, part in value.items()}, place)
        return value

    return expand(root, ())


def _merged(own: dict[str, Any], place: Place) -> dict[str, Any]:
    bases = own.pop("<<", [])
    for base in bases if isinstance(bases, list) else [bases]:
        if not isinstance(base, dict):
            raise Fault("only mappings can be merged", *place, "<<")
        own = base | own
    return own
