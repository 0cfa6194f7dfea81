"""A study's document: its keys and values as plain JSON, from a YAML file or from Python."""

import inspect
import json
import re
import sys
from collections.abc import Mapping
from itertools import chain, count
from pathlib import Path, PurePath
from typing import Any

import numpy as np
from ruamel.yaml import YAML, MappingNode, Node, ScalarNode, SequenceNode, YAMLError
from ruamel.yaml.error import MarkedYAMLError

from biasvar.errors import Fault, Place, StudyError, lowered
from biasvar.study import limits
from biasvar.study.files import read_bytes
from biasvar.usercode import Held

TAG = "tag:yaml.org,2002:"
MODEL_KEYS = ("params", "vary")
CODE_KEYS = (["truth"], ["x"], ["noise_sd"], ["generate"])  # of a scenario


class PythonValues:
    """The values of a study that is a dict. Code and tables become `Held` names."""

    def __init__(self) -> None:
        self.held: dict[str, Held] = {}

    def __call__(self, value: Any, place: Place) -> Any:
        """One level of the tree."""
        if isinstance(value, np.generic):
            value = value.item()
        if value is None or isinstance(value, str | int | float):
            return value
        if isinstance(value, PurePath):
            return str(value)
        if isinstance(value, Mapping):
            if not _in_setting(place):
                return {str(key): item for key, item in value.items()}
            if all(key is None or np.isscalar(key) for key in value):
                return {_typed_key(key): item for key, item in value.items()}
        elif isinstance(value, list | tuple):
            return list(value)
        elif isinstance(value, range) or hasattr(type(value), "tolist"):  # arrays, and pandas' own
            size = len(value[: limits.VALUES + 1]) if isinstance(value, range) else np.size(value)
            if size > limits.VALUES:
                raise Fault(f"a study holds at most {limits.VALUES:,} values", *place)
            return list(value) if isinstance(value, range) else value.tolist()
        _require_wanted(value, place)
        return self._hold(value)

    def _hold(self, target: Any) -> Held:
        """Objects of one name, as lambdas are, are numbered."""
        usual = _name_of(target)
        names = chain([usual], (f"{usual}_{number}" for number in count(2)))
        name = next(n for n in names if n not in self.held or self.held[n].target is target)
        return self.held.setdefault(name, Held(target, name))


def _require_wanted(value: Any, place: Place) -> None:
    """Code may stand where it could be named, a table under `data`, and anything in a setting."""
    top, *keys = [lowered(key) for key in place if isinstance(key, str)] or [""]
    if _in_setting(place) or (top == "scenario" and keys[:1] == ["params"]):
        return
    kind = type(value).__name__
    if top == "data" and keys in (["table"], ["test"], ["predict"]):
        if not hasattr(value, "columns"):
            raise Fault(f"must be a DataFrame, but is a {kind}", *place)
    elif hasattr(value, "columns"):
        raise Fault("a DataFrame can stand only under data, as table, test or predict", *place)
    else:
        takes_code = (
            top == "metrics"
            or (top == "data" and keys == ["load"])
            or (top == "models" and keys[1:] in ([], ["method"]))
            or (top == "scenario" and keys[:1] in CODE_KEYS)
            or (top == "scenario" and keys == ["test", "x"])
        )
        if not takes_code or not (callable(value) or hasattr(value, "fit")):
            raise Fault(f"takes numbers and text, not a {kind}", *place)


def _name_of(target: Any) -> str:
    """A function from a file is named as a study file would name it, and so gets the same seeds."""
    if hasattr(target, "get_params") and not isinstance(target, type):
        shown = " ".join(repr(target).split())
        if len(shown) <= 60 and not re.search(r"/|\\|0x", shown):
            return shown
    name = str(getattr(target, "__name__", type(target).__name__)).strip("<>")
    module = sys.modules.get(getattr(target, "__module__", ""))
    file = getattr(module, "__file__", None)
    if file and inspect.isfunction(target) and getattr(module, name, None) is target:
        return f"{PurePath(file).name}:{name}"
    return name


def _in_setting(place: Place) -> bool:
    """Whether this is, or lies inside, a value under a model's `params` or `vary`."""
    return len(place) > 3 and lowered(place[0]) == "models" and lowered(place[2]) in MODEL_KEYS


def _typed_key(key: Any) -> str:
    """JSON's keys are all text. These say what they were: 0 is `0`, and the text 0 is `"0"`."""
    key = key.item() if isinstance(key, np.generic) else key
    if isinstance(key, str) and key not in ("True", "False", "None"):
        try:
            if isinstance(json.loads(key), str):  # it has been through here before
                return key
        except ValueError:
            return key
    return json.dumps(key)


def without_objects(value: Any) -> Any:
    """The same values as plain JSON, in which a Python object is only its name."""
    if isinstance(value, dict):
        return {key: without_objects(item) for key, item in value.items()}
    if isinstance(value, list):
        return [without_objects(item) for item in value]
    return str(value) if isinstance(value, Held) else value


def plain(root: Any, open_level: Any = None) -> Any:
    """Nested dicts and lists, of bounded size and depth. A `<<` key merges, as in YAML."""
    counter, open_level = count(1), open_level or PythonValues()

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


class StudyFile:
    """A YAML file's values, and the line on which each stands."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.yaml = YAML(typ="safe", pure=True)
        self.yaml.max_depth = 2 * limits.NESTING
        # Text copied from a web page is indented with no-break spaces.
        data = read_bytes(path, limits.FILE_BYTES).replace("\xa0".encode(), b" ")
        try:
            self.root = self.yaml.compose(data)
        except MarkedYAMLError as error:
            raise self._syntax_error(error, data) from None
        except YAMLError:
            raise StudyError(f"{path}: this is not plain UTF-8 text; save it as UTF-8") from None
        except RecursionError:
            raise StudyError(f"{path}: values nest at most {limits.NESTING} deep") from None

    def values(self) -> Any:
        return plain(self.root, self._open)

    def locate(self, fault: Fault) -> StudyError:
        """The fault, with the line of the deepest part of its place that the file has."""
        node, line = self.root, self.root.start_mark.line if self.root else 0
        for key in fault.place:
            if isinstance(node, SequenceNode) and isinstance(key, int) and key < len(node.value):
                node = node.value[key]
                line = node.start_mark.line
            elif isinstance(node, MappingNode):
                pairs = [pair for pair in node.value if lowered(pair[0].value) == lowered(key)]
                exact = [pair for pair in pairs if pair[0].value == key]
                if pairs:
                    name, node = (exact or pairs)[-1]
                    line = name.start_mark.line
        return StudyError(f"{self.path}, line {line + 1}: {fault}")

    def _open(self, node: Node | None, place: Place) -> Any:
        """One level of the tree. Keys are always text, and so are dates."""
        kind = "null" if node is None else str(node.tag).removeprefix(TAG)
        if isinstance(node, MappingNode | SequenceNode) and node.flow_style:
            _refuse_split_value(node, place)
        if isinstance(node, MappingNode) and kind == "map":
            return self._mapping(node, place)
        if isinstance(node, SequenceNode) and kind == "seq":
            return node.value
        if node is None or kind == "null":
            return None
        if isinstance(node, ScalarNode) and kind in ("str", "timestamp", "value", "merge"):
            return None if node.value == "None" and not node.style else node.value
        if isinstance(node, ScalarNode) and kind in ("int", "float", "bool"):
            try:
                return self.yaml.constructor.construct_object(node)
            except (ValueError, LookupError):
                return node.value
        raise Fault(f"YAML tags such as {kind} are not supported", *place)

    def _mapping(self, node: MappingNode, place: Place) -> dict[str, Node]:
        own: dict[str, Node] = {}
        for key, value in node.value:
            if not isinstance(key, ScalarNode):
                raise Fault("a key must be a name, not a list or mapping", *place)
            name = key.value
            if _in_setting(place) and name != "<<":
                name = _typed_key(self._open(key, place))
            if name in own:
                raise Fault(f"the key {key.value!r} is repeated", *place, key.value)
            own[name] = value
        return own

    def _syntax_error(self, error: MarkedYAMLError, data: bytes) -> StudyError:
        unclosed = error.context_mark and any(
            word in str(error.context) for word in ("flow", "quoted", "simple key")
        )
        mark = error.context_mark if unclosed else error.problem_mark
        cause = " ".join(filter(None, [error.context, error.problem]))
        line = b"".join(data.splitlines()[mark.line : mark.line + 1])
        if "'\\t'" in cause or b"\t" in line:
            cause = "a tab is not allowed here; use spaces"
        elif line.startswith(b"```"):
            cause = "this line is Markdown's, not YAML's; delete it, and the last one"
        elif "max_depth" in cause:
            cause = f"values nest at most {limits.NESTING} deep"
        elif "mapping values" in cause:
            cause = "a colon is not allowed here; check the indentation, or put the text in quotes"
        return StudyError(f"{self.path}, line {mark.line + 1}: {cause}")


def _refuse_split_value(node: MappingNode | SequenceNode, place: Place) -> None:
    """Inside [ ] or { } a comma ends a value, so max(x, 0) and 1,000 would each be two."""
    items = node.value if isinstance(node, SequenceNode) else [key for key, _ in node.value]
    for item in items[1:]:
        if isinstance(item, ScalarNode) and not item.style:
            if item.value.count(")") > item.value.count("("):
                raise Fault("inside [ ] or { }, put quotes round a formula with commas", *place)
            if item.value == "000":
                raise Fault("write thousands without a comma, as 1000", *place)
