"""A sheet as LaTeX to `\\input`. It compiles with no package; booktabs and graphicx improve it."""

import re
import string
import unicodedata

from biasvar.tables.sheet import Sheet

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


def latex(sheet: Sheet, study: str) -> str:
    cells = sheet.cells()
    layout = "".join(
        "r" if c.numeric else "p{14em}" if max(map(len, c.values)) > WIDE else "l" for c in cells
    )
    head = " & ".join(text(c.column.heading) for c in cells)
    columns = (map(number if c.numeric else text, c.joined) for c in cells)
    rows = [" & ".join(row) for row in zip(*columns, strict=True)]
    caption = text(f"{study}: {sheet.title[0].lower()}{sheet.title[1:]}. {sheet.note}")
    return "\\clearpage\n".join(
        FLOAT
        % (
            "Continued." if start else caption,
            layout,
            head,
            " \\\\\n    ".join(rows[start : start + PAGE]),
        )
        for start in range(0, len(rows), PAGE)
    )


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
