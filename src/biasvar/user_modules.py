"""How the modules that a user can edit are found and imported.

A file's folder becomes a private package, and the file's imports look there first. So nothing is
added to `sys.path`, and two studies may each have their own `model.py` and `helpers.py`.
"""

import ast
import builtins
import re
import sys
import sysconfig
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from importlib import invalidate_caches
from importlib.machinery import (
    EXTENSION_SUFFIXES,
    ExtensionFileLoader,
    FileFinder,
    ModuleSpec,
    SourceFileLoader,
)
from importlib.util import find_spec, resolve_name, spec_from_file_location
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from biasvar.seeds import digest

DEFINITION = re.compile(rb"^(def |class |@)", re.MULTILINE)

_folders: dict[str, Path] = {}  # by the name of their private package
_files: dict[str, Path] = {}  # editable modules, by the name they are imported under


def module_of(file: Path) -> str:
    """The name under which a file can be imported."""
    package = f"_biasvar_{digest(str(file.parent))[:12]}"
    module = f"{package}.{file.stem.replace('.', ' ')}"
    _folders[package], _files[module] = file.parent, file
    return module


def without_private_names(text: str) -> str:
    for package in _folders:
        text = text.replace(f"{package}.", "")
    return text


def adopt(modules: dict[str, Path]) -> None:
    """Have these modules compiled from their text whenever they are imported."""
    _files.update(modules)
    if modules and _Finder not in sys.meta_path:
        sys.meta_path.insert(0, _Finder)


def forget() -> None:
    """Drop all editable packages, since any of them may hold on to a module that has changed."""
    tops = {name.partition(".")[0] for name in _files}
    for name in list(sys.modules):
        if name.partition(".")[0] in tops:
            del sys.modules[name]


def read(file: Path) -> bytes | None:
    with suppress(OSError):
        return file.read_bytes()
    return None


def editable_modules(module: str) -> dict[str, Path]:
    """Those that importing `module` can run, by name and itself first, found without running."""
    invalidate_caches()
    _beside.cache_clear()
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


@cache
def imported_names(source: bytes) -> tuple[str, ...]:
    """What a module's import statements may refer to, wherever they stand.

    `from a import b` gives `a` and `a.b`. A relative name keeps its leading dots.
    """
    nodes, names = _parsed_past_imports(source), []
    for node in nodes:
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            base = "." * node.level + (f"{node.module}." if node.module else "")
            names += [base.removesuffix("."), *(base + alias.name for alias in node.names)]
        for block in ("body", "orelse", "finalbody", "handlers", "cases"):
            nodes += getattr(node, block, ())
    return tuple(filter(None, names))


def _parsed_past_imports(source: bytes) -> list[ast.AST]:
    """Its tree, but without the definitions that follow the last import: most of a usual file."""
    rest = DEFINITION.search(source, max(source.rfind(b"import"), 0))
    head = source[: rest.start()] if rest else source
    for text in (head, source):  # the cut may fall inside a string
        with suppress(SyntaxError, ValueError):  # reported if the module is ever imported
            return [ast.parse(text)]
    return []


def _imports(spec: ModuleSpec) -> Iterator[str]:
    for name in imported_names(read(Path(spec.origin or "")) or b""):
        if name.startswith("."):
            with suppress(ImportError):
                yield resolve_name(name, spec.parent)
        else:
            yield _full_name(name, spec.name)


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
