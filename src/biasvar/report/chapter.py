"""Gather what the page says about one study."""

import os
import shlex
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from urllib.parse import quote

from biasvar.errors import StudyError
from biasvar.report.design import design, reading
from biasvar.report.pictures import figures
from biasvar.report.slider import slider
from biasvar.tables import source
from biasvar.tables.cautions import checks
from biasvar.tables.findings import findings
from biasvar.tables.manifest import Manifest
from biasvar.tables.results import ResultTables, damaged
from biasvar.tables.sheets import sheets
from biasvar.tables.shown import without_residue
from biasvar.tables.words import study_title


def chapter(folder: Path, beside: Path) -> dict[str, Any]:
    """One study's part. Results that cannot be read cost the other studies nothing."""
    base = Path(os.path.relpath(folder, beside))

    def links(place: str, stems: Iterable[str], *suffixes: str) -> dict[str, str]:
        """The address of each of these files that exists."""
        names = [f"{stem}.{suffix}" for stem in stems for suffix in suffixes] if suffixes else stems
        present = (name for name in names if Path(folder, place, name).is_file())
        return {name: quote(Path(base, place, name).as_posix()) for name in present}

    heading = {"anchor": "study-" + quote(folder.name).replace("%", "_"), "title": folder.name}
    try:
        results = without_residue(ResultTables.open(folder))
        manifest = results.manifest
        return heading | {
            "title": study_title(manifest),
            "fault": None,
            "manifest": manifest,
            "links": links,
            "findings": findings(results),
            "reading": reading(results),
            "design": design(results),
            "slider": slider(results),
            "figures": figures(folder / "figures"),
            "sheets": sheets(results),
            "checks": checks(results),
            "stored": ["study", *sorted(results.tables)],
            **reproduction(manifest, folder),
        }
    except StudyError as error:
        return heading | {"fault": str(error), "figures": [], "slider": {}}


def reproduction(manifest: Manifest, folder: Path) -> dict[str, Any]:
    """The study file and its Python go in the page. Data are only linked, so no mail holds them."""
    file = f"{manifest['name']}.yaml"
    texts = {file: source.study_text(manifest["study"])}
    try:
        copied, left = source.read_listing(folder)
        for name in copied:
            if name.endswith(".py"):
                texts[name] = (folder / source.FOLDER / name).read_text("utf-8", "replace")
    except (OSError, ValueError, KeyError) as error:
        raise damaged(folder / source.FOLDER, error) from error
    return {
        "command": shlex.join(["biasvar", "run", f"./{file}" if file.startswith("-") else file]),
        "texts": texts,
        "own_files": [file, *copied],
        "left": left,
        "listed": (folder / source.LISTING).is_file(),
    }
