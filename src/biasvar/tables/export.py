"""Write a study's tables for people: as CSV, Markdown and LaTeX."""

import re
from pathlib import Path

import pandas as pd

from biasvar.tables.latex import latex
from biasvar.tables.results import Results
from biasvar.tables.rounding import UNKNOWN
from biasvar.tables.sheet import Sheet
from biasvar.tables.sheets import sheets
from biasvar.tables.words import study_title

# How a spreadsheet formula starts. A signed number, such as the class label -1, is left alone.
FORMULA = re.compile(r"(?![+-]\d+(\.\d+)?(e[+-]?\d+)?\Z)(\s*[=+@-]|[\t\r])")
# An underscore between letters or digits is no markup.
MARKUP = re.compile(r"[\\`*\[\]<>|&$~#]|(?<![^\W_])_|_(?![^\W_])")


def write_tables(results: Results, folder: str | Path) -> list[Path]:
    """Returns the files written."""
    study = study_title(results.manifest)
    texts = {}
    for sheet in sheets(results):
        texts[f"{sheet.name}.csv"] = csv(sheet_frame(sheet, results))
        texts[f"{sheet.name}.md"] = markdown(sheet, study)
        texts[f"{sheet.name}.tex"] = latex(sheet, study)
    if len(predictions := results.predictions):
        texts["predictions.csv"] = csv(predictions.loc[:, "model":])
    Path(folder).mkdir(parents=True, exist_ok=True)
    for name, text in texts.items():
        Path(folder, name).write_text(text, encoding="utf-8", newline="")
    return [Path(folder, name) for name in texts]


def sheet_frame(sheet: Sheet, results: Results) -> pd.DataFrame:
    """Errors get columns of their own, and so do the axes, to sort and filter by."""
    columns: dict[str, list] = {}
    for cells in sheet.cells():
        columns[cells.column.key] = cells.values
        if cells.column.error and any(cells.errors):
            columns[cells.column.error] = ["" if e == UNKNOWN else e for e in cells.errors]
        if cells.column.key == "scenario":
            columns |= {axis: sheet.rows[axis].tolist() for axis in results.manifest["axes"]}
    return pd.DataFrame(columns)


def csv(frame: pd.DataFrame) -> str:
    """Text that a spreadsheet would run as a formula gets the apostrophe that marks it as text."""

    def inert(cell: object) -> object:
        return f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell

    texts = frame.select_dtypes(exclude=["number", "bool"])
    frame = frame.assign(**{name: texts[name].astype(object).map(inert) for name in texts})
    return frame.rename(columns=inert).to_csv(index=False, lineterminator="\r\n")


def markdown(sheet: Sheet, study: str) -> str:
    def text(words: str) -> str:
        return MARKUP.sub(r"\\\g<0>", " ".join(words.split()))

    columns = []
    for cells in sheet.cells():
        column = [text(cell) for cell in (cells.column.heading, *cells.joined)]
        width = max(3, *map(len, column))
        padded = [cell.rjust(width) if cells.numeric else cell.ljust(width) for cell in column]
        rule = "-" * (width - 1) + (":" if cells.numeric else "-")
        columns.append([padded[0], rule, *padded[1:]])
    lines = [f"| {' | '.join(row)} |" for row in zip(*columns, strict=True)]
    return "\n".join([f"### {text(study)}: {sheet.title}", "", *lines, "", text(sheet.note), ""])
