"""The files and the Python that a study names."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from biasvar import usercode
from biasvar.errors import StudyError, closest
from biasvar.methods import Method


def path_to(text: str, folder: Path) -> Path:
    """A file that a study names, on whichever system the study was written."""
    return folder / Path(text.replace("\\", "/")).expanduser()


@contextmanager
def opened(path: Path) -> Iterator[BinaryIO]:
    """A file that a study names, or a message that says why it cannot be had."""
    try:
        file = path.open("rb")
    except FileNotFoundError:
        others = sorted(file.name for file in path.parent.glob("*") if file.suffix == path.suffix)
        hint = f"; did you mean {close!r}?" if (close := closest(path.name, others)) else ""
        raise StudyError(f"{path} does not exist{hint}") from None
    except (OSError, ValueError) as error:
        raise StudyError(f"{path} cannot be read: {getattr(error, 'strerror', error)}") from None
    with file:
        yield file


def read_bytes(path: Path, most: int = -1) -> bytes:
    with opened(path) as file:
        data = file.read(most + 1 if most >= 0 else -1)
    if 0 <= most < len(data):
        raise StudyError(f"{path} is over {most:,} bytes; use lists and ranges to shorten it")
    return data


IN_FILE = re.compile(r"(.+\.py)\s*:\s*(.*)", re.IGNORECASE)


def held(text: str | None) -> Any:
    """The object that stood in a study's dict where its document has `text`, if one did."""
    return text.target if isinstance(text, usercode.Held) else None


def in_file(text: str) -> bool:
    """Whether it names one of the user's functions, rather than being a formula or a name."""
    if isinstance(text, usercode.Held):
        return True
    return bool(IN_FILE.fullmatch(text)) or text.lower().endswith(".py")


def is_code(text: str) -> bool:
    """Whether a method or a loader is named by its file or its import path."""
    return in_file(text) or "." in text or ":" in text


def reference_to(text: str, folder: Path) -> str:
    """What `biasvar.usercode` loads it by."""
    if isinstance(text, usercode.Held):
        return text
    found = IN_FILE.fullmatch(text)
    return f"{path_to(found[1], folder)}:{found[2]}" if found else text


def method_class(reference: str) -> type[Method] | None:
    """The user's own `Method`, if it is one. Code that cannot be one is not even imported."""
    if reference.startswith("sklearn.") and held(reference) is None:
        return None
    files = usercode.sources(reference)
    if files and not any(b"biasvar" in file.read_bytes() for file in files):
        return None
    found = usercode.load(reference)
    return found if isinstance(found, type) and issubclass(found, Method) else None


def files_named(document: Any, folder: Path, references: Iterable[str]) -> tuple[Path, ...]:
    """Those that exist, of the files in a study's document and the sources of `references`."""
    files, code = [], list(references)
    for key, text in texts_in(document):
        if IN_FILE.fullmatch(text):
            code.append(reference_to(text, folder))
        elif key in ("file", "test", "predict"):
            files.append(path_to(text, folder))
    for reference in dict.fromkeys(code):
        with suppress(StudyError):  # a title or a label may only look like code
            files += usercode.sources(reference)
    return tuple(dict.fromkeys(file.resolve() for file in files if file.is_file()))


def texts_in(value: Any, key: str = "") -> Iterator[tuple[str, str]]:
    """Every text in a document, with the key that it stands under."""
    if isinstance(value, str):
        yield key.lower(), value
    elif isinstance(value, dict | list):
        pairs = value.items() if isinstance(value, dict) else [(key, item) for item in value]
        for inner, item in pairs:
            yield from texts_in(item, inner)
