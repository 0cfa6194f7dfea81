"""Fill in the templates: one chapter for each study, and the page that holds them."""

import json
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

ROWS = 60  # of a table; its files have the rest


@cache
def templates() -> Environment:
    """All of them, compiled."""
    environment = Environment(
        loader=PackageLoader("biasvar.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    for name in environment.list_templates():
        environment.get_template(name)
    return environment


def write_report(
    study_folders: Iterable[str | Path],
    path: str | Path,
    kept: Mapping[Path, Path] | None = None,
    spread: Callable[..., Iterable[Any]] = map,
) -> None:
    """Figures are embedded, so the page can be mailed alone. Links lead to the files beside it.

    `kept` may give a file for each folder's chapter, so that it is made only once. The file's name
    must change with the folder's name and contents, with the page's folder, and with this code.
    `spread` maps a function over the folders whose chapters are to be made, and may fork to do it.
    """
    path, folders = Path(path), [Path(folder) for folder in study_folders]
    single, kept, template = len(folders) == 1, kept or {}, templates().get_template("page.html")
    chapters = {folder: recalled(kept[folder], single) for folder in folders if folder in kept}

    def make(folder: str) -> dict:
        made = rendered(Path(folder), path.parent, single)
        if (file := kept.get(Path(folder))) and not made["fault"]:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(json.dumps(made), encoding="utf-8")
        return made

    missing = [folder for folder in folders if not chapters.get(folder)]
    chapters |= zip(missing, spread(make, list(map(str, missing))), strict=True)
    page = template.render(chapters=[chapters[folder] for folder in folders], single=single)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(page, encoding="utf-8")


def recalled(file: Path, single: bool) -> dict | None:
    """None if the file is absent or cut short, or if its headings are for another kind of page."""
    try:
        made = json.loads(file.read_bytes())
    except (OSError, ValueError):
        return None
    return made if made["single"] == single else None


def rendered(folder: Path, beside: Path, single: bool) -> dict:
    """A study's `text`, and the `plates` that follow all the text: its figures and slider data."""
    from biasvar.report.chapter import chapter

    study = chapter(folder, beside)
    values = {"study": study, "single": single, "most_rows": ROWS}
    return {
        **{key: study[key] for key in ("anchor", "title", "fault")},
        "single": single,
        "text": templates().get_template("study.html").render(values),
        "plates": templates().get_template("plates.html").render(values),
    }
