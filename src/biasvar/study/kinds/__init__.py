"""The `scenario` section. Each kind of simulated scenario is one file, and a line of `KINDS`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

from biasvar.errors import Fault, at, brief, choose, known_keys
from biasvar.study.forms import as_list, text
from biasvar.study.kinds.base import ORDER, ScenarioSection
from biasvar.study.kinds.beta import BetaScenario
from biasvar.study.kinds.context import Context, read_params
from biasvar.study.kinds.generate import GenerateScenario
from biasvar.study.kinds.inputs import STANDARD, limit_scenarios
from biasvar.study.kinds.mixture import MixtureScenario
from biasvar.study.kinds.truth import TruthScenario
from biasvar.study.resolved import Case

# The key by which a scenario says what kind it is.
KINDS: dict[str, type[ScenarioSection]] = {
    "truth": TruthScenario,
    "beta": BetaScenario,
    "mixture": MixtureScenario,
    "generate": GenerateScenario,
}
LABELLED = ("truth", "beta", "generate")  # under these, a mapping gives labels


def read_scenarios(
    given: Any, models: Sequence[str], folder: Path, seed: int
) -> tuple[Any, list[Case]]:
    """The section with its defaults filled in, and a case for each cell of its grids."""
    several = isinstance(given, list)
    context, entries, cases = Context(folder, seed), [], list[Case]()
    for i, entry in enumerate(as_list(given)):
        place = ("scenario", i) if several else ("scenario",)
        with at(*place):
            filled, own = _read_entry(entry, context, before=len(cases))
            with at("models"):
                named = as_list(filled.get("models", []))
                only = tuple(choose(name, models, "model") for name in named)
        entries.append(filled)
        labelled = any(isinstance(filled.get(key), dict) for key in LABELLED)
        cases += [replace(case, place=place, only=only, named=labelled) for case in own]
    written = entries if several else entries[0]
    return written, _with_params(cases)


def _read_entry(entry: Any, context: Context, before: int) -> tuple[dict[str, Any], list[Case]]:
    """Its numbers may be formulas in `params`, so it is read anew for each cell of these."""
    kind, given = _kind_of(entry)
    with at("params"):
        params = read_params(given.get("params", {}))
    cases = []
    for values in _cells(params):
        section, within = kind.read(given, values), replace(context, params=values)
        axes = section.axes(within)
        axes = {key: axes[key] for key in ORDER if key in axes} | axes
        sizes = [len(axis) for axis in (*params.values(), *axes.values())]
        limit_scenarios(before + prod(sizes))
        cases += [section.case(cell, within) for cell in _cells(axes)]
    filled = section.model_dump(exclude_none=True)
    if params:  # its formulas stay as they are written, not as the last cell worked them out
        filled |= given
    return filled, cases


def _cells(axes: dict[str, list[Any]]) -> Iterator[dict[str, Any]]:
    return (dict(zip(axes, values, strict=True)) for values in product(*axes.values()))


def _with_params(cases: list[Case]) -> list[Case]:
    """Each with its `params` as axes, and in words.

    A name such as rho is free, so long as x's setting of that name is left at its default.
    """
    names = dict.fromkeys(name for case in cases for name in case.scenario.params)
    extended = []
    for case in cases:
        params = case.scenario.params
        for name in names:
            own = case.axes.get(name)
            if own not in (None, STANDARD.get(name), params.get(name)):
                cause = f"{name} is also one of the scenario's own settings; choose another name"
                raise Fault(cause, *case.place, "params", name)
        axes = {name: _as_column(value) for name, value in params.items()}
        settings = ", ".join(f"{name} = {text(value)}" for name, value in params.items())
        words = {"Settings": settings} if params else {}
        extended.append(replace(case, axes=case.axes | axes, description=case.description | words))
    return extended


def _as_column(value: Any) -> Any:
    if isinstance(value, bool | float) or (isinstance(value, int) and abs(value) < 2**53):
        return value
    return text(value)


def _kind_of(entry: Any) -> tuple[type[ScenarioSection], dict[str, Any]]:
    """Also gives the entry's keys in their usual spelling."""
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
    return KINDS[name], given
