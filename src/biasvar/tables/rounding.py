"""Numbers as text, with no more digits than their standard error supports."""

import math
from collections.abc import Iterable

UNKNOWN = "?"  # an error that could not be estimated; without it the value would look exact
DIGITS = 4  # significant digits of a number that has no error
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


def significant(value: float) -> str:
    if 10**DIGITS <= abs(value) + 0.5 < 1e7:
        return f"{value:.0f}"
    mantissa, _, power = f"{value + 0.0:.{DIGITS}g}".partition("e")
    return f"{mantissa}e{int(power)}" if power else mantissa


def with_error(value: float, error: float) -> str:
    """`1.234 ± 0.012`, or the value alone if it is exact."""
    value_text, error_text = rounded(value, error)
    return value_text if error_text in ("", "0") else f"{value_text} ± {error_text}"


def extent(values: Iterable[float], errors: Iterable[float]) -> str:
    """`0.12 to 0.4`: the least and the greatest, each rounded to its own error."""
    pairs = list(zip(values, errors, strict=True))
    return " to ".join(dict.fromkeys(rounded(*end(pairs))[0] for end in (min, max)))


def magnitude(value: float) -> int:
    return int(f"{value:e}".partition("e")[2])


def fixed(value: float, last: int) -> str:
    """To the digit worth 10^last."""
    return f"{round(float(value), -last):z.{max(-last, 0)}f}"
