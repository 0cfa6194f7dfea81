"""The software and the processor that results come from."""

import platform
import re
from collections.abc import Iterable
from functools import cache
from importlib import metadata
from pathlib import Path

from biasvar import usercode
from biasvar.user_modules import imported_names, read


def user_libraries(references: Iterable[str]) -> dict[str, str]:
    """The version of each installed library that some user code is, or imports."""
    modules = []
    for reference in references:
        if isinstance(reference, usercode.Held):
            modules.append(getattr(reference.target, "__module__", None) or "")
        elif ".py:" not in reference.lower():
            modules.append(reference.replace(":", "."))
        for file in usercode.sources(reference):
            modules += imported_names(read(file) or b"")
    return {name: version(name) for name in distributions(modules)}


def version(library: str) -> str:
    return _field(metadata.distribution(library), "Version")


def distributions(modules: Iterable[str]) -> list[str]:
    """The installed packages that hold these modules, by the names that pip knows."""
    tops = {module.partition(".")[0] for module in modules}
    return sorted({_field(package, "Name") for package, held in _installed() if held & tops})


@cache
def processor() -> str:
    """Its model, where the system says so, and its architecture."""
    found = re.search(rb"^model name\s*: *(.*\S)", read(Path("/proc/cpuinfo")) or b"", re.MULTILINE)
    model = found[1].decode() if found else platform.processor()
    return f"{model} ({platform.machine()})" if model else platform.machine()


@cache
def _installed() -> list[tuple[metadata.Distribution, set[str]]]:
    """Each package with its top-level modules. `packages_distributions` takes ten times as long."""
    found = []
    for package in metadata.distributions():
        listed = package.read_text("top_level.txt") or package.read_text("RECORD") or ""
        found.append((package, set(re.findall(r"^\w+(?=/|\.py,|$)", listed, re.MULTILINE))))
    return found


def _field(package: metadata.Distribution, name: str) -> str:
    """`package.metadata` would parse the whole description, which for SciPy takes 10 ms."""
    text = package.read_text("METADATA") or package.read_text("PKG-INFO") or ""
    found = re.search(rf"^{name}: *(\S+)", text, re.MULTILINE)
    return found[1] if found else package.metadata[name]
