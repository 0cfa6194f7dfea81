"""What losses, selectors and settings are called in sentences and headings."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from biasvar.tables.manifest import Manifest
from biasvar.tables.rounding import significant

RULES = {"min": "minimum", "one_se": "one-standard-error"}
SQUARED = "squared"  # the one loss that is in the square of the response's units
ZERO_ONE = "zero_one"  # the one loss that scores a predicted class


def source_name(manifest: Manifest, source: str) -> str:
    """Where an error was measured: `train`, `test` or a selector."""
    plain = {"train": "training", "test": "test"}
    return plain.get(source) or manifest["selector_details"][source]["label"]


def error_name(manifest: Manifest, source: str, loss: str) -> str:
    return f"{source_name(manifest, source)} {manifest['loss_details'][loss]['measure']}"


def loss_name(manifest: Manifest, loss: str) -> str:
    return manifest["loss_details"][loss]["words"]


def sign(manifest: Manifest, loss: str) -> int:
    """What a score is multiplied by so that lower is better: −1 for AUC."""
    return -1 if manifest["loss_details"][loss]["better"] == "higher" else 1


def by_sign(manifest: Manifest, loss: str, usual: str, opposite: str) -> str:
    """The first word for an error, and the second for a score in which higher is better."""
    return usual if sign(manifest, loss) > 0 else opposite


def study_title(manifest: Manifest) -> str:
    return manifest["title"] or manifest["name"]


def replicate_noun(manifest: Manifest) -> str:
    if manifest["simulated"]:
        return "replicate"
    return "repetition" if manifest["scenarios"][0].get("timed") else "reshuffle"


def unit_noun(manifest: Manifest) -> str:
    """What is independent, and so what a standard error is taken over."""
    if manifest["simulated"]:
        return "replicate"
    scenario: Mapping[str, Any] = manifest["scenarios"][0]
    return "group" if (scenario.get("units") or 0) in range(1, scenario["axes"]["n"]) else "row"


def independent_rows(manifest: Manifest) -> bool:
    """On own data, whether textbook standard errors of coefficients apply."""
    return unit_noun(manifest) == "row" and not manifest["scenarios"][0].get("timed")


def scores_probabilities(manifest: Manifest, loss: str) -> bool:
    return loss == SQUARED and bool(manifest["scenarios"][0]["classes"])


def uncertainty(manifest: Manifest) -> str:
    """The error within which nothing is declared better."""
    return "Monte Carlo error" if manifest["simulated"] else "sampling error"


def baseline_name(manifest: Manifest, loss: str) -> str:
    """What predicts without the predictors, on own data."""
    if not manifest["scenarios"][0]["classes"]:
        return "predicting the mean"
    if sign(manifest, loss) < 0:
        return "guessing"
    if loss == ZERO_ONE:
        return "always predicting the commonest class"
    return "predicting the classes' shares"


def at(manifest: Manifest, scenario: str) -> str:
    """The scenario in brackets, if the study has others: by its truth alone, if that tells."""
    truths = {entry["label"]: entry["axes"].get("truth") for entry in manifest["scenarios"]}
    if len(truths) < 2:
        return ""
    return f" ({truths[scenario] if len(set(truths.values())) == len(truths) else scenario})"


def model_entry(manifest: Manifest, name: str) -> Mapping[str, Any]:
    return next(model for model in manifest["models"] if model["name"] == name)


def further_parameters(manifest: Manifest, model: str) -> list[str]:
    """Those of a grid, after the first."""
    return list(model_entry(manifest, model).get("others", ()))


def is_ordered(manifest: Manifest, model: str) -> bool:
    return model_entry(manifest, model).get("ordered", True)


def has_middle(manifest: Manifest, model: str) -> bool:
    """Whether its usual choice is the median one. Otherwise it is the commonest."""
    return is_ordered(manifest, model) and not further_parameters(manifest, model)


def tuning(manifest: Manifest) -> str:
    """`10-fold CV MSE, by the minimum rule`."""
    selector, rule, loss = (str(manifest["tune"][key]) for key in ("selector", "rule", "loss"))
    return f"{error_name(manifest, selector, loss)}, by the {RULES[rule]} rule"


def choice(manifest: Manifest, row: Mapping[str, Any]) -> str:
    """A row's position in words, `penalty = 0.1, relax = 0.5`; empty where nothing varies."""
    if not isinstance(row["setting"], str):
        return ""
    model = row["model"]
    values = {model_entry(manifest, model)["parameter"]: row["setting"]}
    values |= {name: row[f"param_{name}"] for name in further_parameters(manifest, model)}
    return ", ".join(f"{name} = {short_setting(str(value))}" for name, value in values.items())


def short_setting(setting: object) -> str:
    """A complexity as written, but for the long decimals that a range can give."""
    if not isinstance(setting, str):
        return ""
    with suppress(ValueError):
        value = float(setting)
        short = significant(value, 3)
        return significant(value) if float(short).is_integer() else short  # 0.9995 is not 1
    return setting


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def listed(items: Iterable[object], most: int = 5, last: str = "and") -> str:
    """`a, b and c`. Past `most` items, the rest are only counted."""
    *rest, final = [str(item) for item in items]
    if len(rest) >= most:
        rest, final = rest[: most - 1], f"{len(rest) + 2 - most:,} others"
    return f"{', '.join(rest)} {last} {final}" if rest else final
