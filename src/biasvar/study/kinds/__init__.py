"""The `scenario` section. Each kind of simulated scenario is one file, and a line of `KINDS`."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

from biasvar.errors import Fault, at, brief, choose, known_keys
from biasvar.study import limits
from biasvar.study.forms import listed
from biasvar.study.kinds.base import ORDER, ScenarioSection
from biasvar.study.kinds.mixture import MixtureScenario
from biasvar.study.kinds.truth import TruthScenario
from biasvar.study.resolved import Case

# The key by which a scenario says what kind it is.
KINDS: dict[str, type[ScenarioSection]] = {
    "truth": TruthScenario,
    "mixture": MixtureScenario,
}


def read_scenarios(
    given: Any, models: Sequence[str], folder: Path, seed: int
) -> tuple[Any, list[Case]]:
    """The section with its defaults filled in, and a case for each cell of its grids."""
    several = isinstance(given, list)
    sections, cases = [], list[Case]()
    for i, entry in enumerate(listed(given)):
        place = ("scenario", i) if several else ("scenario",)
        with at(*place):
            section = _read_section(entry)
            axes = section.axes(folder, seed)
            axes = {key: axes[key] for key in ORDER if key in axes} | axes
            if (total := len(cases) + prod(map(len, axes.values()))) > limits.SCENARIOS:
                advice = f"the limit is {limits.SCENARIOS:,}; shorten an axis, or split the study"
                raise Fault(f"the grid has {total:,} scenarios, and {advice}")
            with at("models"):
                only = tuple(choose(name, models, "model") for name in listed(section.models or []))
            for values in product(*axes.values()):
                case = section.case(dict(zip(axes, values, strict=True)), folder, seed)
                cases.append(replace(case, place=place, only=only))
        sections.append(section.model_dump(exclude_none=True))
    return sections if several else sections[0], cases


def _read_section(entry: Any) -> ScenarioSection:
    keys = dict.fromkeys(key for kind in KINDS.values() for key in kind.spellings())
    if not isinstance(entry, dict):
        raise Fault(f"must be a mapping such as {{truth: sin(x), n: 50}}, but is {brief(entry)}")
    given = {key: value for key, value in known_keys(entry, keys).items() if value is not None}
    name = next((name for name in KINDS if name in given), None)
    if name is None:
        *first, last = KINDS
        raise Fault(f"needs {', '.join(first)} or {last}")
    for key in given:
        if key not in KINDS[name].spellings():
            raise Fault(f"cannot be given together with {name}", key)
    return KINDS[name].read(given)
