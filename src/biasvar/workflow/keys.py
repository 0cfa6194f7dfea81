"""The names of stored work. Each is a digest of all that the work depends on, and of no more."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from biasvar import usercode
from biasvar.environment import distributions, version
from biasvar.seeds import digest
from biasvar.user_modules import imported_names, read

if TYPE_CHECKING:
    from biasvar.stages.fit import Task
    from biasvar.study import Case, Study
    from biasvar.tables.manifest import Manifest
    from biasvar.workflow.rehearsal import Findings

PACKAGE = Path(__file__).parents[1]
# The modules behind each step; a task names its own. `a.*` is a whole package.
GENERATING = ("biasvar.scenarios.*", "biasvar.usercode")
SUMMARISING = (
    "biasvar.stages.summarise",
    "biasvar.illustrations.*",
    "biasvar.study.*",
    "biasvar.workflow.parquet",
)
DRAWING = ("biasvar.figures.*", "biasvar.tables.*")
REPORTING = ("biasvar.report.*", "biasvar.tables.*")
# No result depends on the version of these libraries, nor on the table that names the methods.
INERT_LIBRARIES = {"biasvar", "annotated_types", "threadpoolctl"}
INERT_FILE = "methods/__init__.py"
# The keys of a study file, and of its manifest, that change no Parquet table.
PRESENTATION = {
    *("title", "aims", "figures", "default_figures", "figure_size", "figure_style"),
    *("figure_formats", "tables", "versions", "processor"),
}


@dataclass
class Code:
    """Some source code: a hash of each file, by its path, and the version of each library."""

    files: dict[str, str] = field(default_factory=dict)
    libraries: dict[str, str] = field(default_factory=dict)

    @property
    def key(self) -> str:
        """The same wherever the files are."""
        hashes = sorted((Path(file).name, text) for file, text in self.files.items())
        return digest(hashes, self.libraries)

    def changed(self) -> str | None:
        """A file or a library that is no longer as it was, if there is one."""
        files = [file for file, text in self.files.items() if _hash(Path(file)) != text]
        libraries = [name for name, old in self.libraries.items() if version(name) != old]
        return next(iter(files + libraries), None)


class Sources:
    """Finds the code behind some modules. Each file is read once, so all keys see one version."""

    def __init__(self) -> None:
        self.code = cache(self._follow)
        self._file = cache(lambda file: (_hash(file), _imports(file)))
        self._own_files = cache(_own_files)
        self._version = cache(version)

    def _follow(
        self, modules: tuple[str, ...], references: tuple[str, ...] = (), leave_out: str = ""
    ) -> Code:
        """Some of our modules, and the user's code that `references` name.

        Imports are followed through biasvar, wherever in a file they stand, but not into the
        package `leave_out`. Any other import stands for the version of its library.
        """
        files = {file for reference in references for file in usercode.sources(reference)}
        names = [*modules, *(name for file in files for name in self._file(file)[1])]
        names += [name.replace(":", ".") for name in references if ".py:" not in name.lower()]
        seen = set()
        for name in names:
            if name not in seen and not f"{name}.".startswith(f"{leave_out}."):
                seen.add(name)
                for file in self._own_files(name):
                    files.add(file)
                    names += self._file(file)[1]
        imported = {name.partition(".")[0] for name in seen} - INERT_LIBRARIES
        return Code(
            {str(file): self._file(file)[0] for file in files - {PACKAGE / INERT_FILE}},
            {name: self._version(name) for name in distributions(imported)},
        )


class Keys:
    """The keys of one study's work. `used` gathers the code behind its datasets and scores."""

    def __init__(self, study: "Study", sources: Sources) -> None:
        self.study, self.sources, self.used = study, sources, Code()
        self._numerical = cache(self._numerical_code)

    def dataset(self, case: "Case", found: "Findings") -> str:
        return digest(self._origin(case, found), self.study.replicates)

    def scores(self, case: "Case", task: "Task", found: "Findings") -> str:
        """Not of names, titles, other tasks or the number of replicates."""
        modules = *task.modules, f"biasvar.methods.{task.model.method_name}"
        code = self._numerical(modules, task.references)
        origin, witness = self._origin(case, found), found.witnesses.get(task.content)
        return digest(origin, case.scenario.content, task.content, code, witness)

    def tables(self, manifest: "Manifest", scores: Sequence[Sequence[str]]) -> str:
        facts = {key: value for key, value in manifest.items() if key not in PRESENTATION}
        facts["study"] = {k: v for k, v in manifest["study"].items() if k not in PRESENTATION}
        # Its order matters, which a digest of JSON would lose.
        described = repr(facts), [case_content(case) for case in self.study.cases]
        return digest(described, scores, self.sources.code(SUMMARISING).key)

    def source(self) -> str:
        """Of the copy of the study and its small files, which is published with the results."""
        from biasvar.tables.source import SMALL

        files = [(f.name, f.stat().st_size > SMALL or _hash(f)) for f in self.study.files]
        return digest(repr(self.study.document), sorted(files, key=str))

    def _origin(self, case: "Case", found: "Findings") -> str:
        code = self._numerical(GENERATING, tuple(case.scenario.references))
        return digest(case.scenario.origin, code, found.witnesses.get("scenario"))

    def _numerical_code(self, modules: tuple[str, ...], references: tuple[str, ...]) -> str:
        """Reading a study is left out: what it gives is in the key by value."""
        code = self.sources.code(modules, references, "biasvar.study")
        self.used.files |= code.files
        self.used.libraries |= code.libraries
        return code.key


def case_content(case: "Case") -> str:
    """What resolving a study gives for one case, with the places of own data's rows."""
    rows = [part.rows.tolist() for part in getattr(case.scenario, "sets", {}).values()]
    return digest(case.scenario.content, [model.content for model in case.models], rows)


def _hash(file: Path) -> str:
    return hashlib.blake2b(read(file) or b"", digest_size=16).hexdigest()


def _imports(file: Path) -> Iterable[str]:
    return imported_names(read(file) or b"") if file.suffix.lower() == ".py" else ()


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
