"""What losses, selectors and complexities are called in sentences and headings."""

from collections.abc import Iterable
from contextlib import suppress

from biasvar.tables.manifest import Manifest
from biasvar.tables.rounding import significant

RULES = {"min": "minimum", "one_se": "one-standard-error"}


def source_name(manifest: Manifest, source: str) -> str:
    """Where an error was measured: `train`, `test` or a selector."""
    plain = {"train": "training", "test": "test"}
    return plain.get(source) or manifest["selector_details"][source]["label"]


def study_title(manifest: Manifest) -> str:
    return manifest["title"] or manifest["name"]


def replicate_noun(manifest: Manifest) -> str:
    return "replicate" if manifest["simulated"] else "reshuffle"


def scores_probabilities(manifest: Manifest, loss: str) -> bool:
    return loss == "squared" and bool(manifest["scenarios"][0]["classes"])


def error_name(manifest: Manifest, source: str, loss: str) -> str:
    return f"{source_name(manifest, source)} {manifest['loss_details'][loss]['measure']}"


def loss_name(manifest: Manifest, loss: str) -> str:
    return manifest["loss_details"][loss]["words"]


def uncertainty(manifest: Manifest) -> str:
    """The error within which nothing is declared better."""
    return "Monte Carlo error" if manifest["simulated"] else "sampling error"


def at(manifest: Manifest, scenario: str) -> str:
    """The scenario in brackets, if the study has others."""
    return f" ({scenario})" if len(manifest["scenarios"]) > 1 else ""


def short_setting(setting: object) -> str:
    """A complexity as written, but for the long decimals that a range can give."""
    if not isinstance(setting, str):
        return ""
    with suppress(ValueError):
        return significant(float(setting))
    return setting


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: Iterable[object], most: int = 5, last: str = "and") -> str:
    """`a, b and c`. Past `most` items, the rest are only counted."""
    *rest, final = [str(item) for item in items]
    if len(rest) >= most:
        rest, final = rest[: most - 1], f"{len(rest) + 2 - most:,} others"
    return f"{', '.join(rest)} {last} {final}" if rest else final
