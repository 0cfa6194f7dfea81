"""Scenarios as cases: labelled by what varies, and with the models that they support."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from biasvar.arrays import Floats
from biasvar.errors import Fault, at, some
from biasvar.methods import Shape
from biasvar.scenarios import OwnData, Scenario, Simulation
from biasvar.scenarios.base import Simulated
from biasvar.scenarios.inputs import Ball, Inputs, Normal, Rows, Uniform
from biasvar.seeds import stream
from biasvar.study import limits, scoring
from biasvar.study.forms import short_texts, text
from biasvar.study.models import Reasons, Template, in_brackets
from biasvar.study.resolved import Case, Model
from biasvar.study.scoring import Scoring, read_estimators
from biasvar.validation import ErrorEstimator, LeaveOneOut

LEADING = ("truth", "n", "p", "noise_sd")  # in every table, whether or not they vary
# These are columns too, unless they always have their default.
WHEN_GIVEN = {"snr": None, "ar1": 0, "mean": 0, "sd": 1}
WHEN_GIVEN |= {"test_rho": 0, "test_ar1": 0, "test_mean": 0, "test_sd": 1}
DISPLAY_POINTS = 100


def make_cases(
    given: Sequence[Case], templates: dict[str, Template], scored: Scoring
) -> tuple[tuple[Case, ...], list[str]]:
    """The finished cases, and notes on what was left out of them."""
    cases = []
    left_out: dict[str, dict[str, Reasons]] = defaultdict(dict)  # by model, then by scenario
    labelled = list(_labelled(_merge_repeats(given)))
    _limit_complexities(labelled, templates)
    names = {}  # of each model's varied parameters
    for case in labelled:
        with at(*case.place):
            original = shape_of(case.scenario, scored.estimators)
        models = []
        for name in _wanted(case, templates):
            model, reasons = _model(templates[name], case, original, scored)
            names[name] = in_brackets(templates[name].settings(case.scenario).varied)
            if model:
                models.append(model)
            if reasons:
                left_out[name][case.label] = reasons
        cases.append(replace(case, shape=_as_fitted(original, case.scenario), models=tuple(models)))
    used = {model.name for case in cases for model in case.models}
    notes = []
    for name in templates:
        if name not in used:
            raise Fault(_why_unused(names.get(name), left_out[name]), "models", name)
        if left_out[name]:
            notes.append(_left_out_note(name, names[name], left_out[name], len(cases)))
    if empty := [case.label for case in cases if not case.models]:
        notes.append(f"Scenarios that support none of their models are left out: {_labels(empty)}.")
    return tuple(case for case in cases if case.models), notes


def _model(
    template: Template, case: Case, shape: Shape, scored: Scoring
) -> tuple[Model | None, Reasons]:
    """What a scenario of this shape, in its original units, supports of one model."""
    scenario, tuned_by = case.scenario, template.section.tuned_by
    with at("models", template.name):
        settings = template.settings(scenario)
    if template.kind and not settings.method.original_units:  # asking a plug-in would import it
        shape = _as_fitted(shape, scenario)
    if settings.method.selects and not all(settings.varied.values()):
        with at(*case.place):  # only a default grid of penalties needs it, and it runs users' code
            shape = replace(shape, response_spread=_response_spread(scenario))
    with at("models", template.name):
        if tuned_by is None:
            return template.model(scenario, shape)
        with at("tuned_by"):
            inner = read_estimators(tuned_by, [case])
        model, reasons = template.model(scenario, _split_again(shape, scenario, inner))
        with at("tuned_by"):
            return model and scoring.tuned_by(model, tuned_by, case, scored), reasons


def _as_fitted(shape: Shape, scenario: Scenario) -> Shape:
    return replace(shape, spread=1.0, narrowest=1.0, widest=1.0) if scenario.standardize else shape


def _split_again(shape: Shape, scenario: Scenario, inner: Sequence[ErrorEstimator]) -> Shape:
    """An inner split keeps the same share of an outer one's rows, less one for rounding."""
    kept = min((each.fewest_rows(scenario) for each in inner), default=shape.n)
    if shape.n in (kept, shape.rows):  # one of the two holds nothing out
        return replace(shape, rows=min(kept, shape.rows))
    return replace(shape, rows=max(shape.rows * kept // shape.n - 1, 1))


def _wanted(case: Case, templates: dict[str, Template]) -> list[str]:
    return [name for name in templates if name in (case.only or templates)]


def _limit_complexities(cases: Sequence[Case], templates: dict[str, Template]) -> None:
    """By each model's first scenario, so that a study past the limit is refused at once."""
    total = 0
    for name, template in templates.items():
        own = [case for case in cases if name in (case.only or templates)]
        with at("models", name):
            total += len(own) * template.settings(own[0].scenario).size if own else 0
            if total > limits.COMPLEXITIES:
                advice = f"the limit is {limits.COMPLEXITIES:,}; shorten a path or an axis"
                raise Fault(f"scenarios times complexities come to {total:,}, and {advice}")


def _merge_repeats(cases: Sequence[Case]) -> list[Case]:
    """A scenario that is listed twice, as where two grids overlap, runs the models of both."""
    merged: dict[tuple[Any, ...], Case] = {}
    for case in cases:
        same = case.scenario.content, case.scenario.references, *case.axes.items()
        first = merged.setdefault(same, case)
        if first is not case:
            both = first.only + case.only if first.only and case.only else ()
            merged[same] = replace(first, only=both)
    return list(merged.values())


def _labelled(cases: Sequence[Case]) -> Iterator[Case]:
    """Each with a label that names what varies, and with only the axes that the tables have."""
    columns = _axis_columns(cases)
    words = {}  # for each value of each axis that varies
    for key, column in columns.items():
        if len(levels := list(dict.fromkeys(column))) > 1:
            words[key] = dict(zip(levels, short_texts(levels), strict=True))
    labels, contents, by_name = set(), set(), _told_apart_by_name(cases)
    for i, case in enumerate(cases):
        axes = {key: column[i] for key, column in columns.items()}
        named = [_named(key, words[key][axes[key]]) for key in words if axes[key] is not None]
        label = axes["truth"] if by_name else ", ".join(named) or case.label
        if (content := (case.scenario.content, case.scenario.references)) in contents:
            raise Fault(f"the scenario {label!r} repeats an earlier one; list it once", *case.place)
        if label in labels:
            advice = "label their truths apart"
            raise Fault(f"two scenarios are called {label!r}; {advice}", *case.place)
        contents.add(content)
        labels.add(label)
        yield replace(case, label=label, axes=axes)


def _axis_columns(cases: Sequence[Case]) -> dict[str, list[Any]]:
    """The axes that the tables have, each with its value in every case."""
    params = {name for case in cases for name in case.scenario.params}
    columns = {}
    for key in dict.fromkeys([*LEADING, *(key for case in cases for key in case.axes)]):
        column = _of_one_type([case.axes.get(key) for case in cases])
        if key in LEADING or key in params:
            wanted = True
        elif key in WHEN_GIVEN:
            wanted = any(value not in (None, WHEN_GIVEN[key]) for value in column)
        else:
            wanted = len(set(column)) > 1
        if wanted:
            columns[key] = column
    return columns


def _told_apart_by_name(cases: Sequence[Case]) -> bool:
    """Whether several entries under `scenario` give each of their scenarios a label of its own."""
    names = {case.axes["truth"] for case in cases if case.named}
    return len(names) == len(cases) and len({case.place for case in cases}) > 1


def _of_one_type(column: list[Any]) -> list[Any]:
    """Numbers become text beside formulas or names, and integers become floats beside floats."""
    types = {type(value) for value in column if value is not None}
    if len(types) < 2:
        return column
    convert = float if types == {int, float} else text
    return [None if value is None else convert(value) for value in column]


def _named(key: str, value: str) -> str:
    if key == "truth":
        return value
    return f"noise={value}" if key == "noise_family" else f"{key}={value}"


def shape_of(scenario: Scenario, estimators: Sequence[ErrorEstimator]) -> Shape:
    """With the spread of x in its original units."""
    n = scenario.n
    distinct: int | None
    if isinstance(scenario, OwnData):
        distinct, deviations = _distinct(scenario.train.x), _deviations(scenario.train.x)
        points = sum(len(rows.x) for name, rows in scenario.sets.items() if name != "train")
    else:
        assert isinstance(scenario, Simulated)
        if isinstance(scenario, Simulation):
            distinct, deviations = _survey(scenario.inputs, n if scenario.fixed else None)
        else:
            distinct, deviations = None, _deviations(scenario.typical)
        test = n if isinstance(scenario.test, str) else scenario.test
        points = test if isinstance(test, int) else len(test)
    return Shape(
        n=n,
        p=scenario.p,
        rows=min((each.fewest_rows(scenario) for each in estimators), default=n),
        distinct=min(distinct or n, n),
        **_spreads(deviations),
        points=points + DISPLAY_POINTS,
        splits=sum(each.fits(scenario) for each in estimators if not isinstance(each, LeaveOneOut)),
        leave_one_out=any(isinstance(each, LeaveOneOut) for each in estimators),
    )


@lru_cache(maxsize=32)
def _survey(inputs: Inputs, first: int | None) -> tuple[int | None, Floats]:
    """The number of distinct rows, if it is bounded, and the predictors' standard deviations."""
    match inputs:
        case Rows():
            return _distinct(inputs.rows[:first]), _deviations(inputs.rows[:first])
        case Uniform():
            return None, np.ptp(inputs.box, axis=0) / np.sqrt(12)
        case Normal():
            return None, np.array([inputs.sd])
        case Ball():
            return None, np.array([inputs.p + 2]) ** -0.5
    return None, _deviations(inputs.typical)


def _distinct(x: Floats) -> int:
    if any(len(np.unique(column)) == len(x) for column in x.T[:3]):  # as is usual, and quick to see
        return len(x)
    rows = np.ascontiguousarray(x + 0.0)  # −0 and 0 are one value
    return len(np.unique(rows.view(f"V{rows.strides[0]}")))


def _deviations(x: Floats) -> Floats:
    """Of each column, apart from its gaps."""
    known = np.ma.masked_invalid(x) if np.isnan(x).any() else x
    varies = known.max(axis=0) > known.min(axis=0)
    return np.where(np.ma.filled(varies, False), np.ma.filled(known.std(axis=0), 0), 0)


def _spreads(deviations: Floats) -> dict[str, Any]:
    varying = deviations[deviations > 0] if deviations.any() else np.ones(1)
    spread = np.sqrt(np.mean(varying**2))
    return {
        "spread": _roughly(spread),
        "narrowest": _roughly(varying.min() / spread),
        "widest": _roughly(varying.max() / spread),
    }


def _response_spread(scenario: Scenario) -> float:
    if scenario.classes:
        return 0.5
    if isinstance(scenario, Simulation):
        truth = scenario.at(scenario.typical)
        return _roughly(np.sqrt(truth.mean.var() + truth.variance.mean()))
    if isinstance(scenario, Simulated):
        return _roughly(np.std(np.asarray(scenario.draw(stream("spread"), 500).y)))
    return _roughly(scenario.sample(range(1)).y.std())


def _roughly(value: Any) -> float:
    """To two digits, so that rounding on another machine does not move a default grid."""
    return float(f"{value:.2g}")


def _why_unused(parameter: str | None, left_out: dict[str, Reasons]) -> str:
    reasons = [pair for each in left_out.values() for pair in each.items()]
    if not reasons:
        return "no scenario lists this model; add it to one, or remove it"
    setting, reason = reasons[0]
    if setting is None:
        return reason
    return f"no scenario supports this model: at {parameter} = {setting}, {reason}"


def _left_out_note(name: str, parameter: str, left_out: dict[str, Reasons], scenarios: int) -> str:
    """One note for a model, with the first scenario in full."""
    first, *others = left_out
    reason, *_ = left_out[first].values()
    settings = [setting for setting in left_out[first] if setting is not None]
    what = f": {parameter} = {some(settings)}" if settings else ""
    where = f" for {first}" if scenarios > 1 else ""
    more = f" Likewise for {_labels(others)}." if others else ""
    return f"{name}{what} left out{where}: {reason}.{more}"


def _labels(labels: list[str]) -> str:
    rest = f"; and {len(labels) - 3} more" if len(labels) > 3 else ""
    return "; ".join(labels[:3]) + rest
