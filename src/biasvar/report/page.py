"""Gather what the page says about each study, and fill in the template."""

import os
import shlex
from collections.abc import Iterable
from io import StringIO
from pathlib import Path
from typing import Any
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined
from ruamel.yaml import YAML

from biasvar.errors import StudyError
from biasvar.report.checks import checks
from biasvar.report.design import design
from biasvar.report.pictures import pictures
from biasvar.report.slider import slider
from biasvar.tables.exact import without_residue
from biasvar.tables.findings import findings
from biasvar.tables.manifest import Manifest
from biasvar.tables.results import Results
from biasvar.tables.sheets import sheets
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

    def links(place: str, names: Iterable[str]) -> dict[str, str]:
        """The address of each of these files that exists."""
        present = (name for name in names if Path(folder, place, name).is_file())
        return {name: quote(Path(base, place, name).as_posix()) for name in present}

    heading = {"anchor": "study-" + quote(folder.name).replace("%", "_"), "title": folder.name}
    try:
        results = Results.open(folder)
        manifest, shown = results.manifest, without_residue(results)
        return heading | {
            "title": study_title(manifest),
            "fault": None,
            "manifest": manifest,
            "links": links,
            "findings": findings(results),
            "design": design(results),
            "slider": slider(shown),
            "pictures": pictures(folder / "figures"),
            "sheets": sheets(results),
            "checks": checks(shown),
            "stored": ["study.json", *(f"{name}.parquet" for name in results.tables)],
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
