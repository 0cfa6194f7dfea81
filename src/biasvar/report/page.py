"""Fill in the templates: one chapter for each study, and the page that holds them."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

ROWS = 60  # of a table; its files have the rest


def write_report(
    study_folders: Iterable[str | Path], path: str | Path, kept: Mapping[Path, Path] | None = None
) -> None:
    """Figures are embedded, so the page can be mailed alone. Links lead to the files beside it.

    `kept` may give a file for each folder's chapter, so that it is made only once. The file's name
    must change with the folder's name and contents, with the page's folder, and with this code.
    """
    path, folders = Path(path), [Path(folder) for folder in study_folders]
    templates = Environment(
        loader=PackageLoader("biasvar.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    single, chapters = len(folders) == 1, []
    for folder in folders:
        file = (kept or {}).get(folder)
        made = recalled(file, single) if file else None
        if made is None:
            made = rendered(templates, folder, path.parent, single)
            if file and not made["fault"]:
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_text(json.dumps(made), encoding="utf-8")
        chapters.append(made)
    page = templates.get_template("page.html").render(chapters=chapters, single=single)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(page, encoding="utf-8")


def recalled(file: Path, single: bool) -> dict | None:
    """None if the file is absent or cut short, or if its headings are for another kind of page."""
    try:
        made = json.loads(file.read_bytes())
    except (OSError, ValueError):
        return None
    return made if made["single"] == single else None


def rendered(templates: Environment, folder: Path, beside: Path, single: bool) -> dict:
    """A study's `text`, and the `plates` that follow all the text: its figures and slider data."""
    from biasvar.report.chapter import chapter

    study = chapter(folder, beside)
    values = {"study": study, "single": single, "most_rows": ROWS}
    return {
        **{key: study[key] for key in ("anchor", "title", "fault")},
        "single": single,
        "text": templates.get_template("study.html").render(values),
        "plates": templates.get_template("plates.html").render(values),
    }
