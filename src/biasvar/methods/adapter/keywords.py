"""A plug-in's keywords as the user meant them, whatever a study file made of them."""

import inspect
import json
import re
from collections.abc import Mapping, Sequence
from copy import copy
from typing import Any

from biasvar.errors import StudyError, some
from biasvar.usercode import Held

PYTHON_WORDS = {"True": True, "False": False, "None": None}
COUNT_NAME = re.compile(r"(.*__)?(n|num|max|min)_[a-z_]+")
LABEL_KEYWORDS = ("pos_label", "constant")  # scikit-learn's settings that name one class
SEARCH_KEYWORDS = ("param_grid", "param_distributions")


def signature(factory: Any) -> tuple[dict[str, Any], bool]:
    """The keywords that a call names, with their defaults, and whether it takes any others."""
    try:
        found = inspect.signature(factory).parameters.values()
    except ValueError:  # compiled code may have no signature
        return {}, True
    named = {
        p.name: p.default for p in found if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)
    }
    return named, any(p.kind is p.VAR_KEYWORD for p in found)


def restored(value: Any) -> Any:
    """A value of a study's document, whose keys are all text and whose objects are `Held`."""
    if isinstance(value, Held):
        return value.target
    if isinstance(value, list):
        return [restored(item) for item in value]
    if isinstance(value, dict):
        return {_key(key): restored(item) for key, item in value.items()}
    return value


def _key(text: Any) -> Any:
    """The number, truth value or quoted text that a key spells; else the key itself."""
    if not isinstance(text, str):
        return text
    if text in PYTHON_WORDS:
        return PYTHON_WORDS[text]
    try:
        value = json.loads(text, parse_constant=str)
    except ValueError:
        return text
    return text if isinstance(value, list | dict) else value


def like_default(name: str, value: Any, default: Any) -> Any:
    """YAML has no tuples, and reads 1e3 as a float. The default shows what was meant.

    1.0 stays a float, since scikit-learn reads it as a share where it reads 1 as a count.
    """
    if isinstance(value, list) and isinstance(default, tuple):
        return tuple(value)
    is_count = type(default) is int or (default is None and COUNT_NAME.fullmatch(name))
    if is_count and isinstance(value, float) and value.is_integer() and value > 1:
        return int(value)
    if isinstance(default, float) and isinstance(value, str) and value in ("inf", "-inf"):
        return float(value)
    return value


def in_codes(settings: Mapping[str, Any], codes: Mapping[int, int], labels: Sequence[Any]) -> dict:
    """Those of a classifier's settings that name classes, in the codes that it is fitted to.

    `codes` gives the code of each class that the training rows hold, by its place in `labels`.
    """
    changed: dict[str, Any] = {}
    weights = settings.get("class_weight")
    if isinstance(weights, dict):
        by_class = dict(zip(_classes(list(weights), labels), weights.values(), strict=True))
        changed["class_weight"] = {code: by_class.get(k, 1) for k, code in codes.items()}
    for name in SEARCH_KEYWORDS:
        if isinstance(grid := settings.get(name), dict | list):
            changed[name] = _grid_in_codes(grid, codes, labels)
    # `make_scorer` keeps its keywords here. A search would score every setting as NaN, in silence.
    if isinstance(keywords := getattr(settings.get("scoring"), "_kwargs", None), dict):
        changed["scoring"] = copy(settings["scoring"])
        changed["scoring"]._kwargs = keywords | in_codes(keywords, codes, labels)
    for name in LABEL_KEYWORDS:
        place = _place(settings.get(name), labels)
        if place is not None and place in codes:
            changed[name] = codes[place]
    return changed


def _grid_in_codes(grid: Any, codes: Mapping[int, int], labels: Sequence[Any]) -> Any:
    """A search's candidates for each keyword, such as `step__class_weight`; or a list of grids."""
    if isinstance(grid, list):
        return [_grid_in_codes(each, codes, labels) for each in grid]
    coded = dict(grid)
    for keyword, values in grid.items():
        name = keyword.rpartition("__")[2]
        if name in ("class_weight", *LABEL_KEYWORDS) and isinstance(values, list | tuple):
            coded[keyword] = [in_codes({name: v}, codes, labels).get(name, v) for v in values]
    return coded


def _classes(names: list[Any], labels: Sequence[Any]) -> list[Any]:
    """The classes that weights name: by the user's labels, or failing that by 0 to K − 1."""
    places = [_place(name, labels) for name in names]
    if None not in places:
        return places
    if all(name in range(len(labels)) for name in names):
        return names
    unknown = names[places.index(None)]
    raise StudyError(f"class_weight names {unknown!r}, but the classes are {some(labels, 12)}")


def _place(name: Any, labels: Sequence[Any]) -> int | None:
    if isinstance(name, str | int | float):
        for place, label in enumerate(labels):
            if label == name or _key(label) == _key(name):
                return place
    return None
