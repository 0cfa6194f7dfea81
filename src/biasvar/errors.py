"""The errors that users are meant to read, and the words in which they are told."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from typing import Any

Place = tuple[str | int, ...]  # the keys and list positions that lead to a value in a study


class StudyError(ValueError):
    """A fault in what the user gave. Its message stands alone: no traceback is shown."""


class Fault(StudyError):
    """A fault at a known place in a study, from which the line of its file is found."""

    def __init__(self, cause: str, *place: str | int) -> None:
        self.cause, self.place = " ".join(cause.splitlines()), place
        path = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in place)
        super().__init__(f"{path[1:]}: {self.cause}" if place else self.cause)


@contextmanager
def at(*place: str | int) -> Iterator[None]:
    """Put any `StudyError` raised inside under `place`."""
    try:
        yield
    except Fault as fault:
        raise Fault(fault.cause, *place, *fault.place) from fault.__cause__
    except StudyError as error:
        raise Fault(str(error), *place) from error.__cause__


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


def closest(name: object, valid: Iterable[str]) -> str | None:
    """The valid name that was likely meant: the only one with it as a word, else the most alike."""
    typed, spelled = str(name).lower(), {option.lower(): option for option in valid}
    holding = [option for option in spelled if typed in option.split("_")]
    close = holding if len(holding) == 1 else get_close_matches(typed, spelled, n=1)
    return spelled.get(typed) or (spelled[close[0]] if close else None)


def nearest(name: object, valid: Iterable[str]) -> str:
    """The end of a message about an unknown name: the closest valid one, else a list of them."""
    valid = list(valid)
    close = closest(name, valid)
    return f"did you mean {close!r}?" if close else f"expected one of {some(valid, 60)}"


def some(items: Iterable[object], most: int = 4) -> str:
    """A list short enough for a message."""
    texts = [str(item) for item in items]
    return ", ".join(texts if len(texts) <= most else [*texts[: most - 2], "…", texts[-1]])


def brief(value: Any) -> str:
    text = "empty" if value is None else repr(value)
    return text if len(text) <= 60 else f"{text[:57]}…"


def counted(count: int, noun: str = "row") -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"
