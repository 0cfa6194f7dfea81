"""A model's `params` and `vary`: the settings that are fixed, and the values of the others."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import prod
from typing import Any

from biasvar.errors import Fault, StudyError, at, known_keys, lowered
from biasvar.methods import Method
from biasvar.scenarios.formula import read_constant, rounded_down
from biasvar.study import limits
from biasvar.study.forms import (
    Range,
    as_list,
    checked,
    conforms,
    construct,
    is_number,
    setting,
    settings_of,
    short_texts,
    takes_integers,
    takes_list,
    takes_numbers,
    text,
)

Axis = dict[str, Any]  # a parameter's values, by how each is written
Variables = Mapping[str, Any]  # what a formula may use: n, p and the scenario's params


@dataclass(frozen=True)
class Settings:
    method: Method  # with those that are fixed
    fixed: dict[str, Any]
    varied: dict[str, Axis]  # an empty one stands for the method's default grid

    def __post_init__(self) -> None:
        for name in self.varied:
            if name in self.fixed:
                raise Fault("cannot both vary and be fixed", "params", name)
        limit_positions(self.size)

    @property
    def size(self) -> int:
        return prod(len(axis) or 1 for axis in self.varied.values())


def limit_positions(count: int) -> None:
    if count > limits.PATH:
        advice = f"the limit is {limits.PATH:,}; give fewer values"
        raise Fault(f"the grid has {count:,} points, and {advice}", "vary")


def parameters_of(kind: type[Method]) -> dict[str, Any]:
    """The type of all that a study may fix or vary."""
    own = {key: parameter.type for key, parameter in kind.parameters.items()}
    taken = {*own, *settings_of(Method)}
    return own | {key: hint for key, hint in settings_of(kind).items() if key not in taken}


def typed_settings(
    kind: type[Method],
    vary: dict[str, Any],
    params: dict[str, Any],
    classes: int,
    variables: Variables,
) -> Settings:
    """Those of a method with our interface, whose types say what it takes."""
    fields, hints = settings_of(kind), parameters_of(kind)
    with at("params"):
        fixed = known_keys(params, hints, "parameter")
    for key, value in fixed.items():
        with at("params", key):
            value = _evaluated(value, hints[key], variables)
            several = isinstance(value, list | dict) and not takes_list(hints[key])
            if several and key in kind.parameters:
                raise Fault("takes one value here; put several under vary")
            fixed[key] = setting(value, hints[key])
    with at("vary"):
        vary = known_keys(vary, hints, "parameter")
    own = _own_parameter(kind, vary, fixed)
    varied: dict[str, Axis] = {}
    for key, given in vary.items():
        with at("vary", key):
            by_default = given is None and key in kind.parameters
            varied[key] = {} if by_default else _typed_axis(given, hints[key], variables)
    if own is not None and own not in fixed and own not in vary:
        if vary:
            advice = f"or vary it too; {{{own}: null}} stands for its default grid"
            raise Fault(f"fix {own} under params, {advice}", "vary")
        varied[own] = {}
    method = construct(
        kind,
        parameter=own,
        values=(fixed.get(own or ""),),
        classes=classes,
        **{key: value for key, value in fixed.items() if key in fields},
    )
    return Settings(method, fixed, varied)


def _own_parameter(kind: type[Method], vary: dict[str, Any], fixed: dict[str, Any]) -> str | None:
    """The parameter whose values the method's own path holds.

    Those that are no fields of the method, as ridge's `penalty` and `df`, exclude each other.
    """
    rivals = [key for key in vary | fixed if key not in settings_of(kind)]
    if len(rivals) > 1:
        place = "vary" if rivals[1] in vary else "params"
        raise Fault(f"cannot be given with {rivals[0]}: each sets the complexity", place, rivals[1])
    candidates = rivals or [key for key in vary if key in kind.parameters]
    return candidates[0] if candidates else kind.default_parameter


def _evaluated(value: Any, hint: Any, variables: Variables) -> Any:
    """The value, or list or range of them, with each formula worked out."""
    if isinstance(value, list):
        return [_evaluated(item, hint, variables) for item in value]
    if isinstance(value, dict):
        ends = {key: end for key, end in value.items() if lowered(key) in ("from", "to")}
        return value | {key: _evaluated(end, hint, variables) for key, end in ends.items()}
    if not isinstance(value, str) or conforms(lowered(value), hint) or conforms(value, hint):
        return value
    if value in variables and not is_number(variables[value]):  # a choice, or a list
        return variables[value]
    if not takes_numbers(hint):
        return value
    number = read_constant(value, variables)
    if is_number(number) and takes_integers(hint):
        is_share = 0 < number < 1 and not _suits(0, hint)
        number = 1 if is_share else rounded_down(number)
    if not _suits(number, hint) and not takes_list(hint):
        try:
            checked(number, hint)
        except StudyError as error:
            sizes = f"n = {variables['n']:,} and p = {variables['p']:,}"
            raise StudyError(f"at {sizes}, {value} {error}") from None
    return number


def _suits(number: float, hint: Any) -> bool:
    return conforms(number, hint) or conforms([number], hint)


def _typed_axis(given: Any, hint: Any, variables: Variables) -> Axis:
    evaluated = _evaluated(given, hint, variables)
    values, written = _values(evaluated, takes_integers(hint))
    if not isinstance(given, dict) and len(as_list(given)) == len(values):
        # A formula keeps its text, but the name of a choice or a list gives way to its value.
        written = [
            text(as_given if is_number(value) or str(as_given) not in variables else value)
            for as_given, value in zip(as_list(given), values, strict=True)
        ]
    if not conforms(values[0], hint) and conforms(values, hint):  # such as one set of cuts
        values, written = [values], [f"[{', '.join(written)}]"]
    return _distinct(written, [checked(value, hint) for value in values])


def plug_in_settings(
    reference: str, vary: dict[str, Any], params: dict[str, Any], labels: tuple[Any, ...]
) -> Settings:
    """Its parameters have no declared types, so values pass as they are written."""
    from biasvar.methods.plugin import Plugin

    varied = {}
    for key, given in vary.items():
        with at("vary", key):
            values, written = _values(
                given, isinstance(given, dict) and Range.read(given).looks_whole
            )
        if len(set(written)) < len(set(map(repr, values))):
            written = [repr(value) for value in values]  # 1 and 1.0 differ to scikit-learn
        varied[key] = _distinct(written, values)
    method = Plugin(
        reference=reference,
        params=params,
        parameter=next(iter(vary), None),
        classes=len(labels),
        labels=labels,
    )
    return Settings(method, params, varied)


def _values(given: Any, integers: bool) -> tuple[list[Any], list[str]]:
    """Those of a range, a list or a single value, and how each is written."""
    if given is None or given == []:
        raise StudyError("needs a list or a range of values")
    if isinstance(given, dict):
        values = Range.read(given).values(integers)
        return values, short_texts(values)
    values = as_list(given)
    if len(values) > limits.PATH:
        raise StudyError(f"has {len(values):,} values, and the limit is {limits.PATH:,}")
    return values, [text(value) for value in values]


def _distinct(written: list[str], values: list[Any]) -> Axis:
    pairs = {repr(value): (words, value) for words, value in zip(written, values, strict=True)}
    return dict(pairs.values())
