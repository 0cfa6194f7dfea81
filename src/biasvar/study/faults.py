"""Errors that know where in the study they arose, and pydantic's findings in our words."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from pydantic import ValidationError

from biasvar.errors import StudyError, nearest

Place = tuple[str | int, ...]  # the keys and list positions that lead to a value

RULES = {
    "greater_than": "must be above {gt:,}",
    "greater_than_equal": "must be at least {ge:,}",
    "less_than": "must be below {lt:,}",
    "less_than_equal": "must be at most {le:,}",
    "too_short": "must have at least {min_length} value(s)",
    "too_long": "must have at most {max_length} value(s)",
    "finite_number": "must be a finite number",
    "literal_error": "must be {expected}",
}
KINDS = {
    "int": "a whole number",
    "float": "a number",
    "bool": "true or false",
    "string": "text",
    "list": "a list",
    "tuple": "a list",
    "dict": "a mapping of keys to values",
    "model": "a mapping of keys to values",
}


class Fault(StudyError):
    def __init__(self, cause: str, *place: str | int) -> None:
        self.cause, self.place = " ".join(cause.splitlines()), place
        path = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in place)
        super().__init__(f"{path[1:]}: {self.cause}" if place else self.cause)


@contextmanager
def at(*place: str | int) -> Iterator[None]:
    """Put any error raised inside under `place`."""
    try:
        yield
    except (StudyError, ValidationError) as error:
        inner = _first(error) if isinstance(error, ValidationError) else error
        cause, rest = (inner.cause, inner.place) if isinstance(inner, Fault) else (str(inner), ())
        raise Fault(cause, *place, *rest) from error.__cause__


def lowered(name: Any) -> Any:
    """A key or a choice, whatever its letter case and surrounding spaces."""
    return name.strip().lower() if isinstance(name, str) else name


def choose(name: Any, valid: Iterable[str], what: str) -> str:
    """The valid name that `name` spells."""
    spelled = {lowered(option): option for option in valid}
    if isinstance(name, str) and name in valid:
        return name
    if isinstance(name, str) and lowered(name) in spelled:
        return spelled[lowered(name)]
    if not spelled:
        raise StudyError(f"unknown {what} {brief(name)}; there are none here")
    raise StudyError(f"unknown {what} {brief(name)}; {nearest(lowered(name), spelled.values())}")


def known_keys(
    mapping: dict[str, Any], valid: Iterable[str], what: str = "key", advice: str = ""
) -> dict[str, Any]:
    """The mapping with its keys spelled as in `valid`."""
    found: dict[str, Any] = {}
    for written, value in mapping.items():
        try:
            key = choose(written, valid, what)
        except StudyError as error:
            hint = "a colon needs a space after it" if ":" in written else advice
            raise Fault(f"{error} ({hint})" if hint else str(error), written) from None
        if key in found:
            raise Fault(f"the {what} {key!r} is repeated", written)
        found[key] = value
    return found


def brief(value: Any) -> str:
    text = "empty" if value is None else repr(value)
    return text if len(text) <= 60 else f"{text[:57]}…"


def _first(error: ValidationError) -> Fault:
    found = error.errors()[0]
    kind, context = found["type"], found.get("ctx", {})
    # The branches of a union have names in angle brackets; they are no part of the study.
    place = [key for key in found["loc"] if not str(key).startswith("<either ")]
    if inner := context.get("error"):
        if isinstance(inner, Fault):
            return Fault(inner.cause, *place, *inner.place)
        return Fault(str(inner), *place)
    if kind == "missing":
        return Fault("is required", *place)
    if kind in RULES:
        rule = RULES[kind].format(**context)
    elif kind.partition("_")[0] in KINDS:
        rule = f"must be {KINDS[kind.partition('_')[0]]}"
    else:
        rule = found["msg"].replace("Input should", "must")
    return Fault(f"{rule}, but is {brief(found['input'])}", *place)
