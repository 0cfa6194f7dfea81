"""The user's own Python, named by "/abs/file.py:Name" or by a dotted import path.

A file's folder becomes a private package, and the file's imports look there first. So nothing is
added to `sys.path`, and two studies may each have their own `model.py` and `helpers.py`. Code
that the user can edit is always compiled from its text, and again whenever that text changes.
"""

import ast
import builtins
import random
import sys
import sysconfig
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from difflib import get_close_matches
from functools import cache, partial
from importlib import import_module, invalidate_caches
from importlib.machinery import (
    EXTENSION_SUFFIXES,
    ExtensionFileLoader,
    FileFinder,
    ModuleSpec,
    SourceFileLoader,
)
from importlib.util import find_spec, spec_from_file_location
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import numpy as np

from biasvar.errors import StudyError, nearest
from biasvar.seeds import digest

_folders: dict[str, Path] = {}  # by the name of their private package
_files: dict[str, Path] = {}  # editable modules, by the name they are imported under
_texts: dict[Path, bytes | None] = {}  # as they were when loaded
_loaded: dict[str, tuple[Any, tuple[Path, ...]]] = {}  # by reference, with their sources


def load(reference: str) -> Any:
    """The object that `reference` names, as its source reads now."""
    if reference in _loaded:
        found, files = _loaded[reference]
        if all(_read(file) == _texts[file] for file in files):
            return found
    invalidate_caches()
    _beside.cache_clear()
    module, attributes = _split(reference)
    modules = _modules(module)
    texts = {file: _read(file) for file in modules.values()}
    if any(_texts.get(file, text) != text for file, text in texts.items()):
        _forget()
    _files.update(modules)
    _texts.update(texts)
    if modules and _Finder not in sys.meta_path:
        sys.meta_path.insert(0, _Finder)
    _loaded[reference] = _resolve(reference, module, attributes), tuple(texts)
    return _loaded[reference][0]


def sources(reference: str) -> tuple[Path, ...]:
    """The editable files behind `reference`: its own, then all that it imports. Runs no code."""
    return tuple(dict.fromkeys(_modules(_split(reference)[0]).values()))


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


def nearest_identifier(name: str, valid: Sequence[str]) -> str:
    """`nearest`, among Python names, which may have capitals."""
    spelt = {other.lower(): other for other in valid}
    close = get_close_matches(name.lower(), spelt, n=1)
    return f"did you mean {spelt[close[0]]!r}?" if close else nearest(name, spelt.values())


def _split(reference: str) -> tuple[str, list[str]]:
    """A name to import, and the attributes to take from it."""
    place, colon, name = reference.rpartition(":")
    parts = (name if place.lower().endswith(".py") else reference.replace(":", ".")).split(".")
    if not all(part.strip().isidentifier() for part in parts) or reference.endswith(".py"):
        raise StudyError(f"{reference}: expected file.py:Name, or an import path such as a.b.Name")
    if not (colon and place.lower().endswith(".py")):
        return ".".join(parts), []
    file = Path(place).resolve()
    if not file.is_file():
        others = sorted(other.name for other in file.parent.glob("*.py"))
        hint = f"; {nearest(file.name, others)}" if others else ""
        raise StudyError(f"{file} does not exist{hint}")
    package = f"_biasvar_{digest(str(file.parent))[:12]}"
    module = f"{package}.{file.stem.replace('.', ' ')}"
    _folders[package], _files[module] = file.parent, file
    return module, [part.strip() for part in parts]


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
            hint = nearest_identifier(name, names) if names else "it is empty"
            cause = error if isinstance(error, ImportError) else hint
            raise StudyError(f"{reference}: {name!r} is not defined there; {cause}") from error
    return found


def _describe(error: BaseException) -> str:
    """An import's error, with the last line of the user's code that it passed through."""
    frames = traceback.extract_tb(error.__traceback__)
    places = [(f.filename, f.lineno) for f in frames if Path(f.filename) in _texts]
    text = str(error)
    if isinstance(error, SyntaxError) and error.filename:
        places, text = [(error.filename, error.lineno)], error.msg
    for package in _folders:
        text = text.replace(f"{package}.", "")
    where = " ({}, line {})".format(*places[-1]) if places else ""
    return f"{type(error).__name__}: {text}{where}"


def _read(file: Path) -> bytes | None:
    with suppress(OSError):
        return file.read_bytes()
    return None


def _forget() -> None:
    """Drop all editable modules, since any of them may hold on to the one that changed."""
    for name in list(sys.modules):
        if name in _files or name.partition(".")[0] in _folders:
            del sys.modules[name]
    _texts.clear()
    _loaded.clear()


def _modules(module: str) -> dict[str, Path]:
    """The editable modules that importing `module` can run, by name."""
    found: dict[str, Path] = {}
    waiting, seen = [module], {module}
    for name in waiting:
        for spec in reversed(list(_specs(name))):
            if spec.origin and spec.name not in found:
                found[spec.name] = Path(spec.origin)
                new = [other for other in _imports(spec) if other not in seen]
                seen.update(new)
                waiting += new
    return found


def _specs(name: str) -> Iterator[ModuleSpec]:
    """The editable packages on the way to `name`, then the module itself."""
    top, *parts = name.split(".")
    if top in _folders and name in _files:
        yield from filter(None, [_Finder.find_spec(top), _Finder.find_spec(name)])
        return
    spec = _Finder.find_spec(top) if top in _folders else _editable(top)
    while spec:
        yield spec
        inside = spec.submodule_search_locations
        spec = _search(f"{spec.name}.{parts.pop(0)}", inside) if parts and inside else None


def _editable(top: str) -> ModuleSpec | None:
    """A top-level module, unless it is part of Python, of biasvar or of an installed copy."""
    if top in {"biasvar", "__main__", *sys.stdlib_module_names}:
        return None
    with suppress(ImportError, ValueError):
        if spec := find_spec(top):
            place = Path(spec.origin or next(iter(spec.submodule_search_locations or ()), ""))
            installed = {"site-packages", "dist-packages"}.intersection(place.parts)
            if not installed and not place.is_relative_to(sysconfig.get_path("stdlib")):
                return spec
    return None


def _search(name: str, folders: Sequence[str]) -> ModuleSpec | None:
    loaders = (ExtensionFileLoader, EXTENSION_SUFFIXES), (_Loader, [".py"])
    return next(filter(None, (FileFinder(f, *loaders).find_spec(name) for f in folders)), None)


def _imports(spec: ModuleSpec) -> Iterator[str]:
    """The full names that a module's import statements may refer to, wherever they stand."""
    try:
        tree = ast.parse(_read(Path(spec.origin or "")) or b"")
    except (SyntaxError, ValueError):  # reported if the module is ever imported
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (_full_name(alias.name, spec.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            if node.level:
                package = (spec.parent or "").rsplit(".", node.level - 1)[0]
                base = ".".join(filter(None, [package, node.module]))
            else:
                base = _full_name(node.module or "", spec.name)
            yield from (f"{base}.{alias.name}" for alias in node.names)


def _full_name(name: str, importer: str) -> str:
    package = importer.partition(".")[0]
    local = package in _folders and _beside(name.partition(".")[0], importer)
    return f"{package}.{name}" if local else name


@cache
def _beside(top: str, importer: str) -> bool:
    """Whether `import top` means a module in the importer's folder.

    An installed package wins over a plain folder, and over the importing file itself.
    """
    package = importer.partition(".")[0]
    spec = _search(f"{package}.{top}", [str(_folders[package])])
    if spec is None or (spec.origin and spec.name != importer):
        return spec is not None
    return top not in sys.modules and find_spec(top) is None


def _import(
    importer: str,
    name: str,
    globals: Any = None,
    locals: Any = None,
    fromlist: Sequence[str] = (),
    level: int = 0,
) -> ModuleType:
    """`__import__`, as a file in a private package sees it."""
    if level == 0 and _full_name(name, importer) != name:
        globals, level = {"__package__": importer.partition(".")[0]}, 1
    return builtins.__import__(name, globals, locals, fromlist, level)


class _Loader(SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType:
        """Bytecode is trusted on size and time alone, so none is read or written."""
        return self.source_to_code(self.get_data(self.path), self.path)

    def exec_module(self, module: ModuleType) -> None:
        if self.name.partition(".")[0] in _folders:
            own = {"__import__": partial(_import, self.name)}
            vars(module)["__builtins__"] = vars(builtins) | own
        super().exec_module(module)


class _Finder:
    @staticmethod
    def find_spec(name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name in _folders:
            spec = ModuleSpec(name, None, is_package=True)
            spec.submodule_search_locations = [str(_folders[name])]
            return spec
        file = _files.get(name)
        if file and file.suffix.lower() == ".py" and file.is_file():
            return spec_from_file_location(name, file, loader=_Loader(name, str(file)))
        return _search(name, path) if name.partition(".")[0] in _folders else None
