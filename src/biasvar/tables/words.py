"""What losses, selectors and complexities are called in sentences and headings."""

from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from biasvar.tables.manifest import Manifest
from biasvar.tables.rounding import significant


class Loss(NamedTuple):
    name: str
    suffix: str  # of its metrics
    measure: str  # its mean


LOSSES = {
    "squared": Loss("squared", "mse", "MSE"),
    "absolute": Loss("absolute", "mae", "MAE"),
    "zero_one": Loss("0-1", "error", "error rate"),
}
SOURCES = {
    "train": "training",
    "test": "test",
    "loo": "leave-one-out",
    "monte_carlo": "Monte Carlo CV",
    "gcv": "GCV",
}
RULES = {"min": "minimum", "one_se": "one-standard-error"}


def source_name(source: str) -> str:
    """Where an error was measured: `train`, `test` or a selector."""
    return SOURCES.get(source, source.replace("kfold", "") + "-fold CV")


def metric_of(source: str | None, loss: str) -> str:
    """As `summary` names it: `kfold10_mse`."""
    return f"{source}_{LOSSES[loss].suffix}"


def study_title(manifest: Manifest) -> str:
    return manifest["title"] or manifest["name"]


def replicate_noun(manifest: Manifest) -> str:
    return "replicate" if manifest["simulated"] else "reshuffle"


def scores_probabilities(manifest: Manifest, loss: str) -> bool:
    return loss == "squared" and bool(manifest["scenarios"][0]["classes"])


def error_name(source: str, loss: str) -> str:
    return f"{source_name(source)} {LOSSES[loss].measure}"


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
