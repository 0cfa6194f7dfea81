"""A study's own files, kept beside its results so that others can run it again.

`source/` holds the study file and copies of the files that it names, each in its place relative to
the study file. `source.json` lists those, and those that were not copied.
"""

import json
import os
import shutil
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from io import StringIO
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

FOLDER, LISTING = "source", "source.json"
SMALL = 2**20  # bytes; a larger file is named, but not copied


def study_text(document: Mapping[str, Any]) -> str:
    """The study as YAML. No line is wrapped, because a wrapped key is not valid."""
    yaml, text = YAML(typ="safe", pure=True), StringIO()
    yaml.width = sys.maxsize
    yaml.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    study = json.loads(json.dumps(document))  # a copy, in which nothing becomes an alias
    for model in (study.get("models") or {}).values():
        for values in filter(None, (model.get("params"), model.get("vary"))):
            if isinstance(values, dict):
                values.update({name: with_own_keys(value) for name, value in values.items()})
    yaml.dump(study, text)
    return text.getvalue()


def with_own_keys(value: Any) -> Any:
    """JSON keeps the key 0 of a plug-in's parameter as `0`, and the text 0 as `"0"`. Undo that."""

    def decoded(key: str) -> Any:
        with suppress(ValueError):
            found = json.loads(key, parse_constant=str)
            return key if isinstance(found, list | dict) else found
        return key

    if isinstance(value, dict):
        return {decoded(key): with_own_keys(item) for key, item in value.items()}
    return [with_own_keys(item) for item in value] if isinstance(value, list) else value


def write_source(
    name: str, document: Mapping[str, Any], home: Path, files: Iterable[Path], folder: Path
) -> None:
    """Write into the results `folder` the study that lies in `home` and names these `files`."""
    source = folder / FOLDER
    source.mkdir(parents=True, exist_ok=True)
    (source / f"{name}.yaml").write_text(study_text(document), encoding="utf-8")
    copied, left = [], []
    for file in sorted(set(files)):
        place = Path(os.path.relpath(file, home.resolve()))
        if ".." in place.parts or file.stat().st_size > SMALL:
            left.append(file.name)
            continue
        (source / place).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, source / place)
        copied.append(place.as_posix())
    listing = json.dumps({"copied": copied, "left": left}, indent=1)
    (folder / LISTING).write_text(listing, encoding="utf-8")


def read_listing(folder: Path) -> tuple[list[str], list[str]]:
    """The files that were copied, and the names of those that were not. Format 1 kept none."""
    if not (folder / LISTING).is_file():
        return [], []
    listing = json.loads((folder / LISTING).read_bytes())
    inside = (folder / FOLDER).resolve()
    copied = [n for n in listing["copied"] if (inside / n).resolve().is_relative_to(inside)]
    return copied, listing["left"]
