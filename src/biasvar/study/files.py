"""The files that a study names."""

from pathlib import Path

from biasvar.errors import StudyError, closest


def path_to(text: str, folder: Path) -> Path:
    """A file that a study names, on whichever system the study was written."""
    return folder / Path(text.replace("\\", "/")).expanduser()


def read_bytes(path: Path, most: int = -1) -> bytes:
    """A file that a study names, or a message that says why it cannot be had."""
    try:
        with path.open("rb") as file:
            data = file.read(most + 1 if most >= 0 else -1)
    except FileNotFoundError:
        others = sorted(file.name for file in path.parent.glob("*") if file.suffix == path.suffix)
        hint = f"; did you mean {close!r}?" if (close := closest(path.name, others)) else ""
        raise StudyError(f"{path} does not exist{hint}") from None
    except (OSError, ValueError) as error:
        raise StudyError(f"{path} cannot be read: {getattr(error, 'strerror', error)}") from None
    if 0 <= most < len(data):
        raise StudyError(f"{path} is over {most:,} bytes; use lists and ranges to shorten it")
    return data
