"""Digests of source code, with all that it imports and the versions of the libraries it uses."""

import hashlib
import re
from collections.abc import Iterable
from functools import cache
from importlib import metadata
from pathlib import Path

from biasvar.seeds import digest

PACKAGE = Path(__file__).parents[1]
# Parsing would add a third of a second to every job. A false match only adds an unknown name.
IMPORT = re.compile(r"(?:^|[;:])[ \t]*(?:from +([\w.]+) +)?import +(\([^)]*\)|[\w., ]+)", re.M)
# No result depends on the version of these libraries, nor on the table that names the methods.
INERT_LIBRARIES = {"biasvar", "annotated_types", "threadpoolctl"}
INERT_FILE = "methods/__init__.py"


class Code:
    """The source as it read when this object first looked at it."""

    def __init__(self) -> None:
        self._texts: dict[Path, bytes] = {}
        self._own_files = cache(_own_files)
        self._version = cache(metadata.version)
        self._digests: dict[tuple, str] = {}

    def digest(
        self, modules: Iterable[str], files: Iterable[Path] = (), leave_out: str | None = None
    ) -> str:
        """A name for some modules (`a.*` is a whole package) and some of the user's files.

        Imports are followed through biasvar, wherever in a file they stand, but not into the
        package `leave_out`. Any other import stands for the version of its library.
        """
        asked = tuple(modules), tuple(files), leave_out
        if asked not in self._digests:
            self._digests[asked] = self._follow(*asked)
        return self._digests[asked]

    def _follow(self, modules: Iterable[str], files: Iterable[Path], leave_out: str | None) -> str:
        found = dict.fromkeys(files)
        names = [*modules, *(name for file in found for name in self._imports(file))]
        seen, libraries = set(), set()
        for name in names:
            if name in seen or f"{name}.".startswith(f"{leave_out}."):
                continue
            seen.add(name)
            libraries.add(name.partition(".")[0])
            for file in self._own_files(name):
                found[file] = None
                names += self._imports(file)
        texts = [
            (file.name, hashlib.blake2b(self._read(file)).hexdigest())
            for file in found.keys() - {PACKAGE / INERT_FILE}
        ]
        owners = [name for top in libraries - INERT_LIBRARIES for name in _owners().get(top, ())]
        return digest(sorted(texts), {name: self._version(name) for name in owners})

    def edited(self) -> Path | None:
        """A file that no longer reads as it did, if there is one."""
        changed = (f for f, text in self._texts.items() if not f.exists() or f.read_bytes() != text)
        return next(changed, None)

    def _read(self, file: Path) -> bytes:
        if file not in self._texts:
            self._texts[file] = file.read_bytes()
        return self._texts[file]

    def _imports(self, file: Path) -> tuple[str, ...]:
        return _imported(self._read(file)) if file.suffix.lower() == ".py" else ()


@cache
def _imported(text: bytes) -> tuple[str, ...]:
    names: list[str] = []
    for base, listed in IMPORT.findall(text.decode(errors="replace")):
        items = re.findall(r"(?:^|[,(])\s*([\w.]+)", listed)
        names += [base, *(f"{base}.{item}" for item in items)] if base else items
    return tuple(names)


def _own_files(module: str) -> list[Path]:
    top, *parts = module.split(".")
    if top != "biasvar" or not parts:
        return []
    place = PACKAGE.joinpath(*parts)
    if place.name == "*":
        files = [f for f in place.parent.rglob("[!.]*") if f.parent.name != "__pycache__"]
    else:
        files = [place.with_suffix(".py"), place / "__init__.py"]
    return list(filter(Path.is_file, files))


_owners = cache(metadata.packages_distributions)
