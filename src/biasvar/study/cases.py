"""Scenarios paired with the models that they support."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

from biasvar.errors import some
from biasvar.methods import Shape
from biasvar.study.drafts import Draft, label_drafts, shape_of
from biasvar.study.faults import Fault, at
from biasvar.study.resolved import Case, Model
from biasvar.study.template import Template
from biasvar.validation.schemes import Scheme

# Why each value was left out, by scenario label. The value is None where nothing varies.
LeftOut = dict[str, dict[str | None, str]]


def make_cases(
    drafts: Sequence[Draft], templates: dict[str, Template], schemes: Sequence[Scheme]
) -> tuple[tuple[Case, ...], list[str]]:
    """The cases, and notes on what was left out of them."""

    @cache
    def model_for(
        name: str, shape: Shape, classes: int
    ) -> tuple[Model | None, dict[str | None, str]]:
        with at("models", name):
            return templates[name].model(shape, classes)

    cases = []
    left_out: dict[str, LeftOut] = defaultdict(dict)
    for draft, (label, axes) in zip(drafts, label_drafts(drafts), strict=True):
        with at(*draft.place):
            original = shape_of(draft.scenario, schemes)
        shape = (
            replace(original, spread=1.0, narrowest=1.0) if draft.scenario.standardize else original
        )
        models = []
        for name in (name for name in templates if name in (draft.models or templates)):
            seen = original if templates[name].method.original_units else shape
            model, reasons = model_for(name, seen, draft.scenario.classes)
            models += [model] if model else []
            if reasons:
                left_out[name][label] = reasons
        case = Case(
            label=label,
            axes=axes,
            scenario=draft.scenario,
            shape=shape,
            models=tuple(models),
            description=draft.description,
            place=draft.place,
        )
        cases.append(case)
    used = {model.name for case in cases for model in case.models}
    notes: list[str] = []
    for name, template in templates.items():
        if name not in used:
            raise Fault(_unused(template, left_out[name]), "models", name)
        notes += _left_out_notes(template, left_out[name], len(cases))
    if empty := [case.label for case in cases if not case.models]:
        notes.append(f"Scenarios that support none of their models are left out: {_labels(empty)}.")
    return tuple(case for case in cases if case.models), notes


def _unused(template: Template, left_out: LeftOut) -> str:
    if not left_out:
        return "no scenario lists this model; add it to one, or remove it"
    value, reason = next(iter(next(iter(left_out.values())).items()))
    if value is None:
        return reason
    return f"no scenario supports this model: at {template.parameter} = {value}, {reason}"


def _left_out_notes(template: Template, left_out: LeftOut, scenarios: int) -> Iterator[str]:
    """One note for a model, with the first scenario in full."""
    if not left_out:
        return
    (label, reasons), *others = left_out.items()
    values = [value for value in reasons if value is not None]
    what = f"{template.name}: {template.parameter} = {some(values)}" if values else template.name
    where = f" for {label}" if scenarios > 1 else ""
    more = f" Likewise for {_labels([label for label, _ in others])}." if others else ""
    yield f"{what} left out{where}: {next(iter(reasons.values()))}.{more}"


def _labels(labels: list[str]) -> str:
    rest = f"; and {len(labels) - 3} more" if len(labels) > 3 else ""
    return "; ".join(labels[:3]) + rest
