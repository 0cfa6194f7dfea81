"""Gather what the page says about each study, and fill in the template."""

import os
import shlex
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined

from biasvar.errors import StudyError
from biasvar.tables.cautions import checks
from biasvar.report.design import design, reading
from biasvar.report.pictures import figures
from biasvar.report.slider import slider
from biasvar.tables import source
from biasvar.tables.findings import findings
from biasvar.tables.manifest import Manifest
from biasvar.tables.results import ResultTables, damaged
from biasvar.tables.sheets import sheets
from biasvar.tables.verdicts import without_residue
from biasvar.tables.words import study_title

ROWS = 60  # of a table; its files have the rest


def write_report(study_folders: Iterable[str | Path], path: str | Path) -> None:
    """Figures are embedded, so the page can be mailed alone. Links lead to the files beside it."""
    path = Path(path)
    environment = Environment(
        loader=PackageLoader("biasvar.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    studies = [chapter(Path(folder), path.parent) for folder in study_folders]
    page = environment.get_template("page.html").render(studies=studies, most_rows=ROWS)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(page, encoding="utf-8")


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
        return heading | {"fault": str(error), "figures": []}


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
    }
