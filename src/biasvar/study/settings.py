"""The typed fields of a method or an illustration, as settings in a study file."""

from dataclasses import fields
from functools import cache
from typing import Any, get_type_hints

from pydantic import ConfigDict, TypeAdapter, ValidationError

from biasvar.errors import StudyError
from biasvar.study import limits
from biasvar.study.faults import Fault, at, brief, lowered
from biasvar.study.forms import Range, listed, not_boolean


@cache
def settings_of(kind: type) -> dict[str, Any]:
    """The type of each setting."""
    hints = get_type_hints(kind, include_extras=True)
    return {field.name: hints[field.name] for field in fields(kind) if field.init}


@cache
def adapter(hint: Any) -> TypeAdapter[Any]:
    return TypeAdapter(hint, config=ConfigDict(allow_inf_nan=False, arbitrary_types_allowed=True))


def checked(value: Any, hint: Any) -> Any:
    """The value as its type wants it. A choice may be in any letter case."""
    try:
        valid = adapter(hint).validate_python(value)
    except ValidationError as error:
        if lowered(value) != value and conforms(lowered(value), hint):
            return checked(lowered(value), hint)
        found = error.errors()[0]
        if found["loc"] and isinstance(found["loc"][0], str):  # a branch of a union
            raise StudyError(f"{brief(value)} is not valid: {found['msg']}") from None
        with at():
            raise
    if not isinstance(valid, bool):
        not_boolean(value)
    return valid


def conforms(value: Any, hint: Any) -> bool:
    try:
        adapter(hint).validate_python(value)
    except ValidationError:
        return False
    return True


def takes_integers(hint: Any) -> bool:
    """Whether the type is of whole numbers, or of a list of them."""
    types = {form.get("items", form).get("type") for form in _json_forms(hint)}
    return "integer" in types and "number" not in types


def takes_list(hint: Any) -> bool:
    return any(form.get("type") == "array" for form in _json_forms(hint))


def _json_forms(hint: Any) -> list[dict[str, Any]]:
    schema = adapter(hint).json_schema()
    return schema.get("anyOf", [schema])


def setting(value: Any, hint: Any) -> Any:
    """One setting. Where it is a list, a range or a single value will do."""
    if isinstance(value, list) or conforms(value, hint) or not takes_list(hint):
        return checked(value, hint)
    if isinstance(value, dict):
        return checked(Range.model_validate(value).values(takes_integers(hint)), hint)
    return checked([value], hint)


def construct(kind: Any, **settings: Any) -> Any:
    """An instance, whose own checks may refuse the settings."""
    try:
        return kind(**settings)
    except (TypeError, ValueError) as error:
        raise Fault(str(error)) from error


def axis_values(given: Any, hint: Any) -> list[Any]:
    """The values of one axis of the grid: a range, a list, or a single one."""
    if not isinstance(given, Range):
        return listed(given)
    values = given.values(takes_integers(hint), limits.SCENARIOS)
    return [checked(value, hint) for value in values]
