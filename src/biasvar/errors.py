"""The error that users are meant to read."""

from collections.abc import Iterable
from difflib import get_close_matches


class StudyError(ValueError):
    """A fault in what the user gave. Its message stands alone: no traceback is shown."""


def nearest(name: object, valid: Iterable[str]) -> str:
    """The end of a message about an unknown name: the closest valid one, else all of them."""
    valid = list(valid)
    close = get_close_matches(str(name).lower(), valid, n=1)
    return f"did you mean {close[0]!r}?" if close else f"expected one of {', '.join(valid)}"
