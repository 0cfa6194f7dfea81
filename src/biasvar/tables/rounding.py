"""Numbers as text, with no more digits than their standard error supports."""

import math
from collections.abc import Iterable

UNKNOWN = "?"  # an error that could not be estimated; without it the value would look exact
DIGITS = 4  # significant digits of a number that has no error
SPOKEN = 3  # significant digits of a number in a sentence
ROUNDING = 1e-9  # a relative difference below this is the arithmetic's, not the data's


def rounded(value: float, error: float | None = None) -> tuple[str, str]:
    """The value and its error, both to the error's last digit; empty where there is none.

    An error keeps two digits if it begins with 1 or 2, else one, so rounding changes it by at most
    a sixth.
    """
    if not math.isfinite(value):
        return "" if math.isnan(value) else str(value), ""
    if error is None or not math.isfinite(error):
        return significant(value), "" if error is None else UNKNOWN
    if error <= ROUNDING * abs(value):
        return significant(value), "0"
    last = magnitude(error) - 1 if f"{error:e}".startswith(("1", "2")) else magnitude(error)
    power = magnitude(max(abs(value), error))
    if -5 < power < 7:
        return fixed(value, last), fixed(error, last)
    value_text, error_text = (fixed(x / 10.0**power, last - power) for x in (value, error))
    return f"{value_text}e{power}", f"{error_text}e{power}"


def significant(value: float, digits: int = DIGITS) -> str:
    if 10**digits <= abs(value) + 0.5 < 1e7:
        return f"{value:.0f}"
    mantissa, _, power = f"{value + 0.0:.{digits}g}".partition("e")
    return f"{mantissa}e{int(power)}" if power else mantissa


def said(value: float, error: float, digits: int = SPOKEN) -> tuple[str, str]:
    """As `rounded`, for a sentence: to at most `digits`, with no error if that is beyond them."""
    if not math.isfinite(value) or (value == 0 and not error > 0):
        return rounded(value)[0], ""
    last = magnitude(float(f"{value:.{digits - 1}e}")) - digits + 1
    known = math.isfinite(error)
    if known and error > 0:
        # A second digit of the error is kept only if it begins with 1.
        its_last = magnitude(error) - 1 if f"{error:e}".startswith("1") else magnitude(error)
        if value and its_last - magnitude(value) in (0, 1):  # or the value keeps one digit, or none
            its_last -= 1
        last = max(last, its_last) if value else its_last
    power = magnitude(max(abs(value), error if known else 0))
    if -5 < power < 10:
        power = 0
    texts = [fixed(x / 10.0**power, last - power, ",") for x in (value, error if known else 0)]
    if known and error <= ROUNDING * abs(value) and math.isclose(value, round(value, -last)):
        texts[0] = texts[0].rstrip("0").rstrip(".") if "." in texts[0] else texts[0]
    value_text, error_text = (f"{text}e{power}" if power else text for text in texts)
    if power and not float(texts[0]):
        value_text = "0"
    if not known:
        return value_text, UNKNOWN
    return value_text, error_text if texts[1].strip("0.") else ""


def spoken(value: float, error: float = 0, digits: int = SPOKEN) -> str:
    """The value alone, with no digit that its error does not support."""
    return said(value, error, digits)[0]


def with_error(value: float, error: float) -> str:
    """`1.23 ± 0.05`, or the value alone if its error does not reach the last digit."""
    return " ± ".join(filter(None, said(value, error)))


def extent(values: Iterable[float], errors: Iterable[float], digits: int = SPOKEN) -> str:
    """`0.12 to 0.4`: the least and the greatest, each rounded to its own error."""
    pairs = list(zip(values, errors, strict=True))
    return " to ".join(dict.fromkeys(spoken(*end(pairs), digits) for end in (min, max)))


def percents(shares: Iterable[float]) -> str:
    """`3.1% to 22%`: the least and the greatest. Only all is 100%."""

    def percent(share: float) -> str:
        if 0.995 <= share < 1:
            return f"{math.floor(1000 * share) / 10:g}%"
        return f"{float(f'{100 * share:.2g}'):g}%"

    shares = list(shares)
    return " to ".join(dict.fromkeys(percent(end(shares)) for end in (min, max)))


def magnitude(value: float) -> int:
    return int(f"{value:e}".partition("e")[2])


def fixed(value: float, last: int, grouping: str = "") -> str:
    """To the digit worth 10^last."""
    return f"{round(float(value), -last):z{grouping}.{max(-last, 0)}f}"
