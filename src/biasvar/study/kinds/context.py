"""The `params` key of a scenario, and what else a kind needs to read one cell of its grid."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from biasvar import usercode
from biasvar.errors import Fault, at, brief, some
from biasvar.study import limits
from biasvar.study.files import in_file, texts_in
from biasvar.study.forms import Range, as_list, is_number
from biasvar.study.resolved import Case

T = TypeVar("T")

# Names that a setting cannot have, since formulas or the tables already give them a meaning.
IN_FORMULAS = re.compile(r"n|p|j|x[0-9]*|and|or|not", re.IGNORECASE)
COLUMNS = (
    "baseline basis beats_baseline bias bias2 chosen class complexity count coverage df "
    "df_covariance difference error estimate f_score failure_share flexibility fold half_width "
    "heavy_tail hit_rate loss mcse mean_fit median median_complexity metric model noise_sd "
    "nonzeros observed on_grid optimism other parameter penalty point position predicted "
    "prediction pve reason regret replicate replicates row rule scenario se selector separated "
    "set setting size target term true_median true_value truth variance win_share y "
)
COLUMN_FAMILIES = re.compile(
    r"(param|probability)_\w+|\w+_(auc|class|error|loss|mae|mcse|mse|observed|positive_rate|se)"
)


@dataclass(frozen=True)
class Context:
    folder: Path  # to which paths are relative
    seed: int
    params: Mapping[str, Any] = field(default_factory=dict)  # one value of each
    made: dict[Any, Any] = field(default_factory=dict)

    def once(self, key: Any, make: Callable[[], T]) -> T:
        """What `make` gives, shared by all the cells of a study that ask with this key."""
        if key not in self.made:
            self.made[key] = make()
        return self.made[key]


def read_params(given: Any) -> dict[str, list[Any]]:
    """The values along the axis of each of the user's own settings."""
    if not isinstance(given, dict):
        raise Fault(f"must be a mapping such as {{s: [2, 5]}}, but is {brief(given)}")
    axes = {}
    for name, values in given.items():
        with at(name):
            _check_name(name)
            axes[name] = _range(Range.read(values)) if isinstance(values, dict) else as_list(values)
            if not axes[name]:
                raise Fault("needs at least one value")
            for value in axes[name]:
                _check_value(value)
    return axes


def is_column(name: str) -> bool:
    return name in COLUMNS.split() or bool(COLUMN_FAMILIES.fullmatch(name))


def _check_name(name: str) -> None:
    if not name.isidentifier():
        raise Fault(
            "a name must be letters, digits and _, so that formulas and functions can use it"
        )
    if IN_FORMULAS.fullmatch(name):
        raise Fault(f"{name} already has a meaning in formulas; choose another name")
    if is_column(name):
        raise Fault(f"the result tables already have a column {name}; choose another name")


def _check_value(value: Any) -> None:
    if isinstance(value, list):
        for item in value:
            _check_value(item)
    elif not (value is None or isinstance(value, str | bool) or is_number(value)):
        raise Fault(f"{brief(value)} is not a finite number, text, true, false or a list of these")


def _range(span: Range) -> list[Any]:
    """Nothing is rounded, but where every value is whole, a function gets integers."""
    values = span.values(most=limits.SCENARIOS)
    whole = span.looks_whole and all(abs(value - round(value)) < 1e-9 for value in values)
    return [round(value) for value in values] if whole else values


def idle_params(document: dict[str, Any], cases: Sequence[Case]) -> Iterator[str]:
    """A note on settings that nothing uses, as when a function spells one otherwise."""
    names = dict.fromkeys(name for case in cases for name in case.scenario.params)
    if not names:
        return
    parts = {key.lower(): value for key, value in document.items()}
    if any(in_file(text) for _, text in texts_in(parts.get("metrics"))):
        return  # a metric is shown them all
    texts = [text for _, text in texts_in([parts.get("scenario"), parts.get("models")])]
    used = {
        word.lower() for text in texts if not in_file(text) for word in re.findall(r"\w+", text)
    }
    references = {reference for case in cases for reference in case.scenario.references}
    named = {name for reference in references for name in usercode.keywords(reference)}
    if idle := [name for name in names if name.lower() not in used and name not in named]:
        yield f"No formula or function names these params, which change nothing: {some(idle, 12)}."
