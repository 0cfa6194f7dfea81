"""The user's own Python: named by "/abs/file.py:Name" or an import path, or held as an object."""

import inspect
import random
import re
import subprocess
import sys
import traceback
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from importlib import import_module
from pathlib import Path
from typing import Any, Self

import numpy as np

from biasvar import user_modules
from biasvar.errors import StudyError, nearest
from biasvar.user_modules import editable_modules, read

# Errors of the system that come from a wrong name, and so would come on any machine.
WRONG_NAMES = (FileNotFoundError, FileExistsError, IsADirectoryError, NotADirectoryError)
# How libraries that are written in C++ report a lack of memory.
NO_MEMORY = re.compile(r"bad_alloc|can't allocate memory|CUDA out of memory")
IMPORTS_TORCH = re.compile(rb"^\s*(import|from)\s+torch\b", re.MULTILINE)

_texts: dict[Path, bytes | None] = {}  # as they were when loaded
_loaded: dict[str, tuple[Any, tuple[Path, ...]]] = {}  # by reference, with their sources
# Inside `many_calls`: each reference that has been called, with its function and its keywords.
_found: ContextVar[dict[tuple[int, int], tuple] | None] = ContextVar("found", default=None)


class Held(str):
    """A reference that carries its object, for a study that is written in Python.

    Its text is only a name to show. Copies share the object, and pickles take it along.
    """

    target: Any

    def __new__(cls, target: Any, name: str | None = None) -> Self:
        own_name = getattr(target, "__name__", type(target).__name__)
        held = super().__new__(cls, name or own_name.strip("<>"))
        held.target = target
        return held

    def __reduce__(self) -> tuple[type, tuple[Any, str]]:
        return Held, (self.target, str(self))

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self


def load(reference: str) -> Any:
    """The object that `reference` names, as its source reads now."""
    if isinstance(reference, Held):
        return reference.target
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
    _import_torch_first(texts.values())
    with seeded(0):  # a module may draw numbers as it is imported
        _loaded[reference] = _resolve(reference, module, attributes), tuple(texts)
    return _loaded[reference][0]


def call(
    reference: str,
    *arguments: Any,
    seed: int = 0,
    given: str = "",
    offered: Mapping[str, Any] | None = None,
) -> Any:
    """What the user's function returns. If it fails, the message says what it was `given`.

    After the arguments, it gets those of the keywords `offered` that it names.
    """
    found = _found.get()
    if found is None:
        with many_calls():
            return call(reference, *arguments, seed=seed, given=given, offered=offered)
    key = id(reference), len(arguments)  # two held objects may have one name
    if key not in found:
        found[key] = reference, load(reference), keywords(reference, after=len(arguments))
    _, function, named = found[key]
    wanted = {name: value for name, value in (offered or {}).items() if name in named}
    try:
        reseed(seed)
        return function(*arguments, **wanted)
    except (Exception, SystemExit) as error:
        if is_machine_fault(error):
            raise
        name = Path(reference).name + (f", given {given}," if given else "")
        raise StudyError(f"{name} raised {_describe(error)}") from error


@contextmanager
def many_calls() -> Iterator[None]:
    """Inside this, `call` loads each function once, and the global generators are put back once."""
    token = _found.set({})
    try:
        with seeded(0):
            yield
    finally:
        _found.reset(token)


def keywords(reference: str, after: int = 0) -> tuple[str, ...]:
    """The keywords that the user's function names, once it has been given `after` arguments."""
    function = load(reference)
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):  # it cannot be called, or is compiled and has no signature
        return ()
    return tuple(
        parameter.name
        for place, parameter in enumerate(parameters)
        if parameter.kind is parameter.KEYWORD_ONLY
        or (parameter.kind is parameter.POSITIONAL_OR_KEYWORD and place >= after)
    )


def sources(reference: str) -> tuple[Path, ...]:
    """The editable files behind `reference`: its own, then all that it imports. Runs no code."""
    if isinstance(reference, Held):
        return ()
    return tuple(dict.fromkeys(editable_modules(_split(reference)[0]).values()))


def is_machine_fault(error: BaseException) -> bool:
    """Whether the error, or one behind it, tells of this machine now rather than of the code.

    Such an error must stop the job. Stored as a failed fit, it would be taken for a result.
    """
    causes = [error]
    for cause in causes:
        if isinstance(cause, MemoryError) or NO_MEMORY.search(str(cause)):
            return True
        if isinstance(cause, OSError) and not isinstance(cause, WRONG_NAMES):
            return True
        if isinstance(cause, subprocess.TimeoutExpired) or _was_killed(cause):
            return True
        behind = cause.__cause__ or cause.__context__
        if behind is not None and behind not in causes:
            causes.append(behind)
    return False


def ordinary(error: BaseException) -> Exception:
    """The error itself, unless it is an attempt to exit, which is not safe to raise again."""
    if isinstance(error, Exception):
        return error
    replacement = RuntimeError(f"it tried to end the process with {error!r}")
    replacement.__cause__ = error
    return replacement


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed the global generators of Python, NumPy and PyTorch, and put them back afterwards."""
    python, numpy = random.getstate(), np.random.get_state()  # noqa: NPY002
    torch = sys.modules.get("torch")
    torch_state = torch.get_rng_state() if torch else None
    reseed(seed)
    try:
        yield
    finally:
        random.setstate(python)
        np.random.set_state(numpy)  # noqa: NPY002
        if torch:
            torch.set_rng_state(torch_state)


def reseed(seed: int) -> None:
    """Start the global generators afresh, inside `seeded`, at a third of its cost."""
    random.seed(int(seed))
    np.random.seed(int(seed) % 2**32)  # noqa: NPY002
    if torch := sys.modules.get("torch"):
        torch.manual_seed(int(seed))


def _import_torch_first(texts: Iterable[bytes | None]) -> None:
    """PyTorch can be seeded only once it is imported, and code may draw in the very next line."""
    if any(IMPORTS_TORCH.search(text or b"") for text in texts):
        with suppress(ImportError):  # reported when the user's own import fails
            import_module("torch")


def _was_killed(error: BaseException) -> bool:
    """Whether another program was ended from outside, as it is when memory or time runs out."""
    signals = (-2, -9, -15)  # SIGINT, SIGKILL and SIGTERM
    return isinstance(error, subprocess.CalledProcessError) and error.returncode in signals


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
        if is_machine_fault(error):
            raise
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
