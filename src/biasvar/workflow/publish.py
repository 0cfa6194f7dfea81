"""Putting finished files in a study's folder, beside whatever the user keeps there.

`files.json` records three parts: `tables`, the Parquet files; `drawing`, the manifest and all that
is drawn or printed; and `source`, a copy of the study. Each has the key that it was made under, and
the size and digest of its files. Nothing that it does not list is ever removed or replaced.
"""

import filecmp
import hashlib
import json
import re
import shutil
from collections.abc import Callable, Iterable, Iterator
from itertools import count
from pathlib import Path, PurePath
from typing import Any

from biasvar.errors import StudyError
from biasvar.seeds import digest
from biasvar.workflow.keys import REPORTING, Code, Sources
from biasvar.workflow.store import Store, read_json

RECORD = "files.json"
STAMP = {"written_by": "biasvar"}
MANIFEST = "study.json"
MARK = re.compile(rb"<!-- biasvar (\w+) (\w+) -->")


class Published:
    """One study's folder of results."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.record = read_json(folder / RECORD)

    def files(self, part: str) -> dict[str, list]:
        files = self.record.get(part, {}).get("files", {})
        return {name: entry for name, entry in files.items() if _is_inside(name)}

    def names(self) -> list[str]:
        return [name for part in ("tables", "drawing", "source") for name in self.files(part)]

    def key(self, part: str) -> str | None:
        return self.record.get(part, {}).get("key")

    def intact(self, part: str) -> bool:
        files = [(self.folder / name, entry) for name, entry in self.files(part).items()]
        return all(file.is_file() and _entry(file) == entry for file, entry in files)

    def current(self, part: str, key: str) -> bool:
        return self.key(part) == key and self.intact(part)

    def replace(self, parts: dict[str, str], staging: Path) -> None:
        """Replace some parts, given with their keys, by the folders of their names in `staging`.

        All that can fail comes first, and leaves the old results whole; then files are only
        removed and renamed. The manifest goes first and comes back last, so that a reader finds
        the old tables, the new ones, or no study, but never a mixture. A file that stays the
        same keeps its time, so that rules which read it are not run again.
        """
        old = {name: mark for part in parts for name, (_, mark) in self.files(part).items()}
        staged = {part: dict(_files(staging / part)) for part in parts}
        new = {name: file for files in staged.values() for name, file in files.items()}
        theirs = self._not_ours(old, new)
        record = self.record | {
            part: {"key": key, "files": {name: _entry(f) for name, f in staged[part].items()}}
            for part, key in parts.items()
        }
        for name in new.keys() - {MANIFEST}:
            file = self.folder / name
            if file.is_file() and filecmp.cmp(file, new[name], shallow=False):
                del new[name]
                old.pop(name, None)
        incoming = self._bring_in(new, record)
        for file in theirs:
            set_aside(file)
        for name in sorted(old.keys() | new.keys(), key=lambda name: name != MANIFEST):
            (self.folder / name).unlink(missing_ok=True)
        for name in [RECORD, *sorted(new, key=lambda name: name == MANIFEST)]:
            (incoming / name).replace(self.folder / name)
        shutil.rmtree(incoming)
        self.record = record

    def _not_ours(self, old: dict[str, str], new: dict[str, Path]) -> list[Path]:
        """Recorded files that have been edited since. An unrecorded one in the way is an error."""
        edited = []
        for name in sorted(old.keys() | new.keys()):
            file = self.folder / name
            if not file.exists() or _entry(file)[1] == old.get(name):
                continue
            if name in new and begins(file, new[name]):
                continue
            if name not in old:
                raise in_the_way(file)
            edited.append(file)
        record = self.folder / RECORD
        if record.exists() and not _stamped(record):
            raise in_the_way(record)
        return edited

    def _bring_in(self, new: dict[str, Path], record: dict[str, Any]) -> Path:
        """Move the new files close by, since the store may be on another file system."""
        incoming = self.folder / ".incoming"
        shutil.rmtree(incoming, ignore_errors=True)
        for name, file in new.items():
            for folder in (incoming, self.folder):
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(file, incoming / name)
        (incoming / RECORD).write_text(json.dumps(STAMP | record, indent=1))
        return incoming


class Report:
    """`report.html`, which is kept in step with the studies beside it.

    It carries its own record, a comment after its doctype with its key and a digest of the rest.
    So it is known for ours even in a folder that was copied without the store.
    """

    def __init__(self, results: Path, sources: Sources) -> None:
        self.path = results / "report.html"
        self.kept, code = Store(results).chapters, sources.code(REPORTING).key
        self.chapters: dict[Path, Path] = {}  # by study's folder, where its chapter is kept
        for study in map(Published, published_studies(results)):
            if study.intact("tables"):
                state = study.record, study.intact("drawing"), study.intact("source")
                name = digest(study.folder.name, state, code)
                self.chapters[study.folder] = self.kept / f"{name}.json"
        self.key = digest([chapter.name for chapter in self.chapters.values()])

    def current(self) -> bool:
        return not self.chapters or self._mark() == (self.key, True)

    def write(self, spread: Callable[..., Iterable[Any]] = map) -> None:
        """`spread` maps a function over the studies, and may fork to do it."""
        from biasvar.report import write_report

        partial = self.path.with_name(".report.partial")  # its links are relative to its folder
        try:
            write_report(list(self.chapters), partial, self.chapters, spread)
            for earlier in set(self.kept.glob("*.json")).difference(self.chapters.values()):
                earlier.unlink()
            page = partial.read_bytes()
            mark = f"><!-- biasvar {self.key} {_digest(page)} -->".encode()
            partial.write_bytes(page.replace(b">", mark, 1))
            key, unedited = self._mark()
            if self.path.exists() and not unedited and not begins(self.path, partial):
                if key is None:
                    raise in_the_way(self.path)
                set_aside(self.path)
            partial.replace(self.path)
        finally:
            partial.unlink(missing_ok=True)

    def _mark(self) -> tuple[str | None, bool]:
        """The key that the report was made under, and whether it is as it was written."""
        page = self.path.read_bytes() if self.path.is_file() else b""
        if not (mark := MARK.search(page, 0, 300)):
            return None, False
        return mark[1].decode(), mark[2].decode() == _digest(page.replace(mark[0], b"", 1))


def _is_inside(name: str) -> bool:
    """Whether a recorded path stays in the study's folder, as a damaged record's might not."""
    return not PurePath(name).is_absolute() and ".." not in PurePath(name).parts


def _stamped(file: Path) -> bool:
    """Whether it starts as our records do, however short it has been cut."""
    stamp = json.dumps(STAMP, indent=1).encode().removesuffix(b"\n}")
    return stamp.startswith(file.read_bytes()[: len(stamp)])


def drawing_key(tables_key: str | None, manifest: str, code: Code) -> str:
    return digest(tables_key, manifest, code.key)


def published_studies(results: Path) -> list[Path]:
    manifests = sorted(results.glob(f"[!.]*/{MANIFEST}"))
    return [file.parent for file in manifests if {"format", "models"} <= read_json(file).keys()]


def begins(file: Path, other: Path) -> bool:
    """Whether `other` holds all that `file` does, so that replacing it loses nothing."""
    with file.open("rb") as start, other.open("rb") as rest:
        while part := start.read(2**20):
            if part != rest.read(len(part)):
                return False
    return True


def set_aside(file: Path) -> None:
    """Keep a user's edit of one of our files, as `NAME.edited`."""
    names = (file.with_name(f"{file.name}.edited{n or ''}") for n in count())
    file.rename(next(name for name in names if not name.exists()))


def in_the_way(file: Path) -> StudyError:
    return StudyError(
        f"{file} is in the way, and biasvar has no record of writing it; move it, then run again"
    )


def _files(folder: Path) -> Iterator[tuple[str, Path]]:
    files = filter(Path.is_file, sorted(folder.rglob("*")))
    return ((file.relative_to(folder).as_posix(), file) for file in files)


def _entry(file: Path) -> list:
    with file.open("rb") as stream:
        return [file.stat().st_size, hashlib.file_digest(stream, "sha256").hexdigest()]


def _digest(page: bytes) -> str:
    return hashlib.sha256(page).hexdigest()[:32]
