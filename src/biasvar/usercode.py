"""The user's own Python, named by "/abs/file.py:Name" or by a dotted import path."""

import random
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from biasvar import user_modules
from biasvar.errors import StudyError, nearest
from biasvar.user_modules import editable_modules, read

_texts: dict[Path, bytes | None] = {}  # as they were when loaded
_loaded: dict[str, tuple[Any, tuple[Path, ...]]] = {}  # by reference, with their sources


def load(reference: str) -> Any:
    """The object that `reference` names, as its source reads now."""
    if reference in _loaded:
        found, files = _loaded[reference]
        if all(read(file) == _texts[file] for file in files):
            return found
    module, attributes = _split(reference)
    modules = editable_modules(module)
    texts = {file: read(file) for file in modules.values()}
    if any(_texts.get(file, text) != text for file, text in texts.items()):
        user_modules.forget()
        _texts.clear()
        _loaded.clear()
    user_modules.adopt(modules)
    _texts.update(texts)
    _loaded[reference] = _resolve(reference, module, attributes), tuple(texts)
    return _loaded[reference][0]


def call(reference: str, *arguments: Any, seed: int = 0, given: str = "") -> Any:
    """What the user's function returns. If it fails, the message says what it was `given`."""
    function = load(reference)
    try:
        with seeded(seed):
            return function(*arguments)
    except (Exception, SystemExit) as error:
        name = Path(reference).name + (f", given {given}," if given else "")
        raise StudyError(f"{name} raised {_describe(error)}") from error


def ordinary(error: BaseException) -> Exception:
    """The error itself, unless it is an attempt to exit, which is not safe to raise again."""
    if isinstance(error, Exception):
        return error
    replacement = RuntimeError(f"it tried to end the process with {error!r}")
    replacement.__cause__ = error
    return replacement


def sources(reference: str) -> tuple[Path, ...]:
    """The editable files behind `reference`: its own, then all that it imports. Runs no code."""
    return tuple(dict.fromkeys(editable_modules(_split(reference)[0]).values()))


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed the global generators of `random` and `numpy.random`, and put them back afterwards."""
    python, numpy = random.getstate(), np.random.get_state()  # noqa: NPY002
    reseed(seed)
    try:
        yield
    finally:
        random.setstate(python)
        np.random.set_state(numpy)  # noqa: NPY002


def reseed(seed: int) -> None:
    """Start the global generators afresh, inside `seeded`, at a third of its cost."""
    random.seed(int(seed))
    np.random.seed(int(seed) % 2**32)  # noqa: NPY002


def _split(reference: str) -> tuple[str, list[str]]:
    """A name to import, and the attributes to take from it."""
    place, _, name = reference.rpartition(":")
    in_file = place.lower().endswith(".py")
    parts = (name if in_file else reference.replace(":", ".")).split(".")
    if not all(part.strip().isidentifier() for part in parts) or reference.endswith(".py"):
        raise StudyError(f"{reference}: expected file.py:Name, or an import path such as a.b.Name")
    if not in_file:
        return ".".join(parts), []
    file = Path(place).resolve()
    if not file.is_file():
        others = sorted(other.name for other in file.parent.glob("*.py"))
        hint = f"; {nearest(file.name, others)}" if others else ""
        raise StudyError(f"{file} does not exist{hint}")
    return user_modules.module_of(file), [part.strip() for part in parts]


def _resolve(reference: str, module: str, attributes: list[str]) -> Any:
    """Import the longest part of `module` that is a module; take the rest as attributes."""
    try:
        found = import_module(module)
    except (Exception, SystemExit) as error:
        missing = error.name if isinstance(error, ModuleNotFoundError) else None
        if not missing or not f"{module}.".startswith(f"{missing}."):
            raise StudyError(f"{reference}: {_describe(error)}") from error
        if "." not in missing:
            raise StudyError(f"{reference}: no package named {missing!r} is installed") from error
        parent = missing.rpartition(".")[0]
        return _resolve(reference, parent, module[len(parent) + 1 :].split(".") + attributes)
    for name in attributes:
        try:
            found = getattr(found, name)
        except (AttributeError, ImportError) as error:
            names = [other for other in dir(found) if not other.startswith("_")]
            hint = nearest(name, names) if names else "it is empty"
            cause = error if isinstance(error, ImportError) else hint
            raise StudyError(f"{reference}: {name!r} is not defined there; {cause}") from error
    return found


def _describe(error: BaseException) -> str:
    """An error, with the last line of the user's code that it passed through."""
    frames = traceback.extract_tb(error.__traceback__)
    places = [(f.filename, f.lineno) for f in frames if Path(f.filename) in _texts]
    text = str(error)
    if isinstance(error, SyntaxError) and error.filename:
        places, text = [(error.filename, error.lineno)], error.msg
    where = " ({}, line {})".format(*places[-1]) if places else ""
    return f"{type(error).__name__}: {user_modules.without_private_names(text)}{where}"
