"""Putting finished files in a study's folder, beside whatever the user keeps there.

`files.json` records each part (`tables`, `drawing`): the key it was made under, and the size and
digest of its files. Nothing that it does not list is ever removed or replaced.
"""

import hashlib
import json
import shutil
from collections.abc import Iterator
from itertools import count
from pathlib import Path, PurePath
from typing import Any

from biasvar.errors import StudyError
from biasvar.workflow.code import Code
from biasvar.workflow.store import read_json

RECORD = "files.json"
STAMP = {"written_by": "biasvar"}
MANIFEST = "study.json"
DRAWING = ("biasvar.figures.*", "biasvar.tables.*")


class Published:
    """One study's folder of results."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.record = read_json(folder / RECORD)

    def files(self, part: str) -> dict[str, list]:
        files = self.record.get(part, {}).get("files", {})
        inside = (
            n for n in files if not PurePath(n).is_absolute() and ".." not in PurePath(n).parts
        )
        return {name: files[name] for name in inside}

    def intact(self, part: str) -> bool:
        files = [(self.folder / name, size) for name, (size, _) in self.files(part).items()]
        return all(file.is_file() and file.stat().st_size == size for file, size in files)

    def current(self, part: str, key: str) -> bool:
        return self.record.get(part, {}).get("key") == key and self.intact(part)

    def replace(self, parts: dict[str, tuple[str, Path]]) -> None:
        """Replace some parts, each given by its key and the folder that holds its new files.

        All that can fail comes first, and leaves the old results whole; then files are only
        removed and renamed. The manifest goes first and comes back last, so that a reader finds
        the old tables, the new ones, or no study, but never a mixture.
        """
        old = {name: mark for part in parts for name, (_, mark) in self.files(part).items()}
        staged = {part: dict(_files(folder)) for part, (_, folder) in parts.items()}
        new = {name: file for files in staged.values() for name, file in files.items()}
        theirs = self._not_ours(old, new)
        record = self.record | {
            part: {"key": key, "files": {name: _entry(f) for name, f in staged[part].items()}}
            for part, (key, _) in parts.items()
        }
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


def _stamped(file: Path) -> bool:
    """Whether it starts as our records do, however short it has been cut."""
    stamp = json.dumps(STAMP, indent=1).encode().removesuffix(b"\n}")
    return stamp.startswith(file.read_bytes()[: len(stamp)])


def drawing_key(code: Code) -> str:
    """Tables and their drawing are published together, so only the code can differ."""
    return code.digest(DRAWING)


def published_studies(results: Path) -> list[Path]:
    manifests = sorted(results.glob(f"[!.]*/{MANIFEST}"))
    return [file.parent for file in manifests if {"format", "models"} <= read_json(file).keys()]


def begins(file: Path, other: Path) -> bool:
    """Whether `other` holds all that `file` does, so that replacing it loses nothing."""
    with file.open("rb") as start, other.open("rb") as rest:
        return all(part == rest.read(len(part)) for part in iter(lambda: start.read(2**20), b""))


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
