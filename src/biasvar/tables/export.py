"""Write a study's tables for people: as CSV, Markdown and LaTeX.

The LaTeX is to `\\input`. It compiles with no package; booktabs and graphicx improve it.
"""

import re
import string
import unicodedata
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from biasvar.tables.results import ResultTables
from biasvar.tables.rounding import UNKNOWN
from biasvar.tables.sheet import BEST, DOUBTFUL, Sheet
from biasvar.tables.sheets import sheets
from biasvar.tables.words import study_title

# How a spreadsheet formula starts. A signed number, such as the class label -1, is left alone.
FORMULA = re.compile(r"(?![+-]\d+(\.\d+)?(e[+-]?\d+)?\Z)(\s*[=+@-]|[\t\r])")
# An underscore between letters or digits is no markup.
MARKUP = re.compile(r"[\\`*\[\]<>|&$~#]|(?<![^\W_])_|_(?![^\W_])")
PAGE = 40  # rows in one float
WIDE = 36  # characters; a longer cell is wrapped

ESCAPES = {
    **{char: f"\\{char}" for char in "&%$#_{}"},
    **{char: f"{{{char}}}" for char in "[]*"},  # or the row break before would read them
    **{char: f"{char}{{}}" for char in "-'"},  # or they would form ligatures
    **{
        char: f"\\{command}{{}}"
        for char, command in {
            "\\": "textbackslash",
            "~": "textasciitilde",
            "^": "textasciicircum",
            "`": "textasciigrave",
            "<": "textless",
            ">": "textgreater",
            "|": "textbar",
        }.items()
    },
    '"': r"\texttt{\char34}",
    "−": "$-$",
    "†": r"$\dagger$",
    "≤": r"$\leq$",
    "≥": r"$\geq$",
    "≠": r"$\neq$",
    "≈": r"$\approx$",
    "∞": r"$\infty$",
    "√": r"$\surd$",
}
# What pdfLaTeX sets as it is, in any font encoding.
NATIVE = "¡£§©°±¹²³µ·¼½¾¿×÷ßÆæØøŒœŁłı–—‘’“”…€‖→←"
ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
                   "`'^~=u.\"rHvc", strict=True))  # fmt: skip
GREEK = "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ"

FLOAT = r"""\begin{table}[htbp]
  \providecommand{\toprule}{\hline}\providecommand{\midrule}{\hline}
  \providecommand{\bottomrule}{\hline}\providecommand{\resizebox}[3]{#3}
  \centering\small
  \caption{%s}
  \medskip
  \resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%%
  \begin{tabular}{%s}
    \toprule
    %s \\
    \midrule
    %s \\
    \bottomrule
  \end{tabular}}
\end{table}
"""


def write_tables(results: ResultTables, folder: str | Path) -> list[Path]:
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


def sheet_frame(sheet: Sheet, results: ResultTables) -> pd.DataFrame:
    """Errors get columns of their own, and so do the axes, to sort and filter by."""
    columns: dict[str, list] = {}
    axes = [axis for axis in results.manifest["axes"] if axis in sheet.rows]
    for cells in sheet.cells():
        columns[cells.heading.key] = cells.values
        if cells.heading.error and any(cells.errors):
            columns[cells.heading.error] = ["" if e == UNKNOWN else e for e in cells.errors]
        if DOUBTFUL in cells.marks:
            columns[f"{cells.heading.key}_doubtful"] = [mark == DOUBTFUL for mark in cells.marks]
        if cells.heading.key == "scenario":
            columns |= {axis: sheet.rows[axis].tolist() for axis in axes}
    return pd.DataFrame(columns)


def csv(frame: pd.DataFrame) -> str:
    """Text that a spreadsheet would run as a formula gets the apostrophe that marks it as text."""

    def inert(cell: object) -> object:
        return f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell

    texts = frame.select_dtypes(exclude=["number", "bool"])
    frame = frame.assign(**{name: texts[name].astype(object).map(inert) for name in texts})
    return frame.rename(columns=inert).to_csv(index=False, lineterminator="\r\n")


def marked(cells: Iterable[str], marks: list[str], best: str, doubtful: str) -> list[str]:
    """Each cell in the format for its mark."""
    formats = {BEST: best, DOUBTFUL: doubtful, "": "%s"}
    return [formats[mark] % cell for cell, mark in zip(cells, marks, strict=True)]


def markdown(sheet: Sheet, study: str) -> str:
    def plain(words: str) -> str:
        return MARKUP.sub(r"\\\g<0>", " ".join(words.split()))

    columns = []
    for cells in sheet.cells():
        body = marked(map(plain, cells.joined), cells.marks, "**%s**", f"%s {DOUBTFUL}")
        column = [plain(cells.heading.text), *body]
        width = max(3, *map(len, column))
        padded = [cell.rjust(width) if cells.numeric else cell.ljust(width) for cell in column]
        rule = "-" * (width - 1) + (":" if cells.numeric else "-")
        columns.append([padded[0], rule, *padded[1:]])
    lines = [f"| {' | '.join(row)} |" for row in zip(*columns, strict=True)]
    return "\n".join([f"### {plain(study)}: {sheet.title}", "", *lines, "", plain(sheet.note), ""])


def latex(sheet: Sheet, study: str) -> str:
    cells = sheet.cells()
    layout = "".join(
        "r" if c.numeric else "p{14em}" if max(map(len, c.values)) > WIDE else "l" for c in cells
    )
    head = " & ".join(text(c.heading.text) for c in cells)
    bold, dagger = r"{\boldmath%s}", r"%s\rlap{$^\dagger$}"
    columns = (
        marked(map(number if c.numeric else text, c.joined), c.marks, bold, dagger) for c in cells
    )
    rows = [" & ".join(row) for row in zip(*columns, strict=True)]
    title = sheet.title if sheet.title[:2].isupper() else sheet.title[0].lower() + sheet.title[1:]
    caption = text(f"{study}: {title}. {sheet.note}")
    floats = []
    for start in range(0, len(rows), PAGE):
        body = " \\\\\n    ".join(rows[start : start + PAGE])
        floats.append(FLOAT % ("Continued." if start else caption, layout, head, body))
    return "\\clearpage\n".join(floats)


def number(cell: str) -> str:
    cell = re.sub(r"e(-?\d+)", r" \\times 10^{\1}", cell.replace(" ", r"\ "))
    return cell and "$" + cell.replace("inf", r"\infty") + "$"


def text(words: str) -> str:
    return "".join(map(character, unicodedata.normalize("NFC", " ".join(words.split()))))


def character(char: str) -> str:
    if char in ESCAPES:
        return ESCAPES[char]
    if not char.isprintable():
        return ""
    if char.isascii() or char in NATIVE:
        return char
    if char in GREEK:
        name = unicodedata.name(char).split()[-1].replace("LAMDA", "LAMBDA")
        return f"$\\{name.lower() if char.islower() else name.title()}$"
    parts = unicodedata.normalize("NFD", char)
    if parts[0] in string.ascii_letters and parts[1:] in ACCENTS:
        return f"\\{ACCENTS[parts[1:]]}{{{parts[0]}}}"
    # XeLaTeX and LuaLaTeX can set any character; pdfLaTeX would stop, so it names the character.
    return f"\\ifdefined\\Uchar {char}\\else{{[U+{ord(char):04X}]}}\\fi{{}}"
