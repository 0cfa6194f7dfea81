"""Gather what the page says about each study, and fill in the template."""

import json
import os
import shlex
from base64 import b64encode
from collections.abc import Iterable
from io import StringIO
from pathlib import Path
from typing import Any
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined
from PIL import Image
from ruamel.yaml import YAML

from biasvar.errors import StudyError
from biasvar.report.design import design
from biasvar.report.slider import slider
from biasvar.tables.cautions import checks
from biasvar.tables.findings import findings
from biasvar.tables.manifest import Manifest
from biasvar.tables.results import ResultTables, damaged
from biasvar.tables.sheets import sheets
from biasvar.tables.verdicts import without_residue
from biasvar.tables.words import study_title

ROWS = 60  # of a table; its files have the rest
MEDIA = {"svg": "image/svg+xml", "png": "image/png"}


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
        names = (f"{stem}.{suffix}" for stem in stems for suffix in suffixes)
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
            "design": design(results),
            "slider": slider(results),
            "pictures": pictures(folder / "figures"),
            "sheets": sheets(results),
            "checks": checks(results),
            "stored": ["study", *sorted(results.tables)],
            **reproduction(manifest),
        }
    except StudyError as error:
        return heading | {"fault": str(error)}


def reproduction(manifest: Manifest) -> dict[str, str]:
    file, text = f"{manifest['name']}.yaml", StringIO()
    yaml = YAML(typ="safe")
    yaml.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    yaml.dump(manifest["study"], text)
    argument = f"./{file}" if file.startswith("-") else file
    return {"command": shlex.join(["biasvar", "run", argument]), "source": text.getvalue()}


def pictures(folder: Path) -> list[dict[str, Any]]:
    """Each entry of `captions.json`, with its image."""
    listing = folder / "captions.json"
    if not listing.is_file():
        return []
    try:
        entries = json.loads(listing.read_bytes())
        return [entry | embedded(folder, entry["name"]) for entry in entries]
    except (OSError, ValueError) as error:
        raise damaged(folder, error) from error


def embedded(folder: Path, name: str) -> dict[str, Any]:
    """The smaller of a figure's image files, and its width, by which all get the same text size."""
    suffix = min(MEDIA, key=lambda suffix: (folder / f"{name}.{suffix}").stat().st_size)
    content = (folder / f"{name}.{suffix}").read_bytes()
    with Image.open(folder / f"{name}.png") as image:
        inches = image.width / image.info["dpi"][0]
    source = f"data:{MEDIA[suffix]};base64,{b64encode(content).decode()}"
    return {"source": source, "inches": round(inches, 2)}
