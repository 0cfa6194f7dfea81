"""The Python that a study names."""

import re
from pathlib import Path

from biasvar.methods import Method
from biasvar.study.files import path_to

IN_FILE = re.compile(r"(.+\.py)\s*:\s*(.*)", re.IGNORECASE)


def in_file(text: str) -> bool:
    return bool(IN_FILE.fullmatch(text)) or text.lower().endswith(".py")


def is_code(text: str) -> bool:
    """Whether a method or a loader is named by its file or its import path."""
    return "." in text or ":" in text


def reference_to(text: str, folder: Path) -> str:
    """What `biasvar.usercode` loads it by."""
    found = IN_FILE.fullmatch(text)
    return f"{path_to(found[1], folder)}:{found[2]}" if found else text


def method_class(reference: str) -> type[Method] | None:
    """The user's own `Method`, if it is one. Code that cannot be one is not even imported."""
    from biasvar import usercode

    if reference.startswith("sklearn."):
        return None
    files = usercode.sources(reference)
    if files and not any(b"biasvar" in file.read_bytes() for file in files):
        return None
    found = usercode.load(reference)
    return found if isinstance(found, type) and issubclass(found, Method) else None
