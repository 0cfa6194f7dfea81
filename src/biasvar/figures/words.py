"""The text in figures and captions."""

import re
import textwrap


def plain(text: object, width: int = 40, lines: int = 2) -> str:
    """Users' text on at most `lines` lines. A cut is made in the middle: ends tell names apart."""
    whole = " ".join("".join(c if c.isprintable() else " " for c in str(text)).split())
    short, keep = whole, min(len(whole), width * lines)
    while len(wrapped := textwrap.wrap(short, width)) > lines:
        keep -= 1
        short = f"{whole[: keep - keep // 2]}…{whole[len(whole) - keep // 2 :]}"
    return "\n".join(wrapped)


def number(value: float) -> str:
    """A tick's value, without trailing zeros, and with a power of ten where that is shorter."""
    if value and not 1e-3 <= abs(value) < 1e6:
        mantissa, exponent = f"{value:.2e}".split("e")
        power = str(int(exponent)).translate(str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"))
        text = re.sub(r"^(-?)1×", r"\1", f"{float(mantissa):g}×10{power}")
    else:
        text = f"{value:,.0f}" if abs(value) >= 999.5 else f"{value + 0.0:.3g}"
    return text.replace("-", "−")


def sentences(*parts: str) -> str:
    """A caption from those of its sentences that are not empty."""
    return " ".join(filter(None, parts))
