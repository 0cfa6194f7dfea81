"""The text in figures and captions."""

import re
import textwrap

MATHEMATICS = re.compile(r"(?<!\\)\$.+?(?<!\\)\$")  # as Matplotlib finds it


def plain(text: object, width: int = 40, lines: int = 2) -> str:
    """Users' text on at most `lines` lines. A cut is made in the middle: ends tell names apart.

    What may be mathematics is far shorter when set than as typed, and is kept whole.
    """
    whole = " ".join("".join(c if c.isprintable() else " " for c in str(text)).split())
    formulas = [found for found in MATHEMATICS.findall(whole) if len(found) < 200]
    for i, formula in enumerate(formulas):
        whole = whole.replace(formula, chr(0xF0000 + i), 1)  # one character of private use
    short, keep = whole, min(len(whole), width * lines)
    while len(wrapped := textwrap.wrap(short, width)) > lines:
        keep -= 1
        short = f"{whole[: keep - keep // 2]}…{whole[len(whole) - keep // 2 :]}"
    return "\n".join(wrapped).translate({0xF0000 + i: f for i, f in enumerate(formulas)})


def number(value: float, digits: int = 3) -> str:
    """A value without trailing zeros, and with a power of ten where that is shorter."""
    if value and not 1e-3 <= abs(value) < 1e6:
        mantissa, exponent = f"{value:.{digits - 1}e}".split("e")
        power = str(int(exponent)).translate(str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"))
        text = re.sub(r"^(-?)1×", r"\1", f"{float(mantissa):g}×10{power}")
    elif abs(value) >= 10**digits - 0.5:
        text = f"{value:,.0f}"
    else:
        text = f"{value + 0.0:.{digits}g}"
    return text.replace("-", "−")


def roughly(value: float) -> str:
    """A finding, rounded as one would say it."""
    return number(value, 2) if abs(value) < float("inf") else "unknown"


def sentences(*parts: str) -> str:
    """A caption from those of its sentences that are not empty."""
    return " ".join(filter(None, parts))
