"""The error that users are meant to read."""

from collections.abc import Iterable
from difflib import get_close_matches


class StudyError(ValueError):
    """A fault in what the user gave. Its message stands alone: no traceback is shown."""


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
