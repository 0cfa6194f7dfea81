"""The forms that values take in a study file: as types that pydantic checks, and as text."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import fields
from functools import cache
from typing import (
    Annotated,
    Any,
    ClassVar,
    Literal,
    Self,
    TypeVar,
    Union,
    get_args,
    get_origin,
    get_type_hints,
)

import numpy as np
from annotated_types import Ge, Interval, MinLen
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    GetPydanticSchema,
    StringConstraints,
    Tag,
    TypeAdapter,
    ValidationError,
    ValidationInfo,
    WrapValidator,
    model_validator,
)

from biasvar.errors import Fault, StudyError, at, brief, choose, known_keys, lowered
from biasvar.scenarios.formula import read_constant, rounded_down
from biasvar.scenarios.responses import HUGE
from biasvar.study import limits
from biasvar.usercode import Held

T = TypeVar("T")
# A value that has none of a union's forms is judged as the first of these that the union has.
FORMS = ("value", "text", "mapping", "range", "list")
# Pydantic's findings, in our words.
RULES = {
    "greater_than": "must be above {gt:,.15g}",
    "greater_than_equal": "must be at least {ge:,.15g}",
    "less_than": "must be below {lt:,.15g}",
    "less_than_equal": "must be at most {le:,.15g}",
    "too_short": "must have at least {min_length} value(s)",
    "too_long": "must have at most {max_length} value(s)",
    "finite_number": "must be a finite number",
    "literal_error": "must be {expected}",
}
KINDS = {
    "int": "a whole number",
    "float": "a number",
    "bool": "true or false",
    "string": "text",
    "list": "a list",
    "tuple": "a list",
    "dict": "a mapping of keys to values",
    "model": "a mapping of keys to values",
}


def first_fault(error: ValidationError) -> Fault:
    found = error.errors()[0]
    kind, context = found["type"], found.get("ctx", {})
    # The branches of a union have names in angle brackets; they are no part of the study.
    place = [key for key in found["loc"] if not str(key).startswith("<either ")]
    if inner := context.get("error"):
        if isinstance(inner, Fault):
            return Fault(inner.cause, *place, *inner.place)
        return Fault(str(inner), *place)
    if kind == "missing":
        return Fault("is required", *place)
    if kind in RULES:
        rule = RULES[kind].format(**context)
    elif kind.partition("_")[0] in KINDS:
        rule = f"must be {KINDS[kind.partition('_')[0]]}"
    else:
        rule = found["msg"].replace("Input should", "must")
    return Fault(f"{rule}, but is {brief(found['input'])}", *place)


class Section(BaseModel):
    """A mapping with fixed keys, in any letter case. A key with no value takes its default."""

    form: ClassVar[str] = "mapping"
    example: ClassVar[str] = ""  # shown to one who gives something other than a mapping
    advice: ClassVar[str] = ""  # shown with an unknown key
    model_config = ConfigDict(
        extra="forbid",
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        use_attribute_docstrings=True,
        serialize_by_alias=True,
        defer_build=True,
    )

    @classmethod
    def read(cls, given: Any, params: Mapping[str, Any] | None = None) -> Self:
        """Its numbers may be written as formulas in `params`."""
        try:
            return cls.model_validate(given, context=params)
        except ValidationError as error:
            raise first_fault(error) from None

    @classmethod
    def spellings(cls) -> list[str]:
        return [field.alias or name for name, field in cls.model_fields.items()]

    @model_validator(mode="before")
    @classmethod
    def _spell_keys(cls, given: Any) -> Any:
        if isinstance(given, cls):
            return given
        if not isinstance(given, dict):
            keys = f"with keys among {', '.join(cls.spellings())}"
            wanted = f"such as {cls.example}" if cls.example else keys
            raise Fault(f"must be a mapping {wanted}, but is {brief(given)}")
        spelled = known_keys(given, cls.spellings(), advice=cls.advice)
        return {key: value for key, value in spelled.items() if value is not None}

    def axis(self, key: str, hint: Any) -> list[Any]:
        """A key's values as an axis of a grid, whether it has a range, a list or one value."""
        given = getattr(self, key)
        if not isinstance(given, Range):
            return as_list(given)
        with at(key):
            return [checked(v, hint) for v in given.values(takes_integers(hint), limits.SCENARIOS)]

    def given(self, *names: str) -> list[str]:
        return [name for name in names if getattr(self, name) is not None]

    def one_of(self, *names: str) -> None:
        given = self.given(*names)
        if not given:
            raise Fault(f"needs {', '.join(names[:-1])} or {names[-1]}")
        if len(given) > 1:
            raise Fault(f"cannot be given together with {given[0]}", given[1])


def _by_form(union: Any, handler: Any) -> Any:
    """Choose a union's member by the value's own form, so that an error is about that one alone."""
    members = {_form_of_type(member): member for member in get_args(union)}

    def tag(value: Any) -> str:
        return f"<either {next(form for form in (*_forms_of(value), *FORMS) if form in members)}>"

    tagged = tuple(Annotated[members[f], Tag(f"<either {f}>")] for f in FORMS if f in members)
    return handler.generate_schema(Annotated[Union[tagged], Discriminator(tag)])  # noqa: UP007


def _form_of_type(kind: Any) -> str:
    if get_origin(kind) is Annotated:
        kind = get_args(kind)[0]
    forms = {str: "text", Literal: "text", list: "list", dict: "mapping"}
    return forms.get(get_origin(kind) or kind) or getattr(kind, "form", "value")


def _forms_of(value: Any) -> list[str]:
    if isinstance(value, dict):
        ranged = {"from", "to"} & set(map(lowered, value))
        return ["range", "mapping"] if ranged else ["mapping", "range"]
    return [_form_of_type(str if isinstance(value, str) else type(value))]


def _any_case(literal: Any, handler: Any) -> Any:
    spell = BeforeValidator(lambda value: choose(value, get_args(literal), "choice"))
    return handler.generate_schema(Annotated[literal, spell])


def _own_names(mapping: dict[str, Any]) -> dict[str, Any]:
    """Users' own names keep their letter case, but must be visible and distinct."""
    stripped: dict[str, Any] = {}
    for name, value in mapping.items():
        if not name.strip() or name.splitlines() != [name] or name.strip() in stripped:
            raise Fault(f"the name {name!r} is empty, repeated or more than a line", name)
        stripped[name.strip()] = value
    return stripped


def not_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise StudyError(f"must be a number, but is {str(value).lower()}")
    return value


def _evaluated(value: Any, info: ValidationInfo) -> Any:
    """A number may be written as a formula, such as 2*pi."""
    if not isinstance(value, str):
        return not_boolean(value)
    try:
        return read_constant(value, info.context)
    except StudyError:
        if info.context:  # a name was likely misspelt
            raise
        return value  # to be refused as not a number


def _counted(value: Any, info: ValidationInfo) -> Any:
    number = _evaluated(value, info)
    return rounded_down(number) if isinstance(value, str) and is_number(number) else number


def _keep_held(value: Any, validate: Any) -> Any:
    """Pydantic would keep only the name of a Python object."""
    return value if isinstance(value, Held) else validate(value)


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


class OrFormula(BeforeValidator):
    """Tells the JSON Schema that text may stand for the number."""

    def __get_pydantic_json_schema__(self, schema: Any, handler: Any) -> dict[str, Any]:
        return {"anyOf": [handler(schema), {"type": "string"}]}


NUMERIC = BeforeValidator(not_boolean)
CONSTANT = OrFormula(_evaluated)
COUNTED = OrFormula(_counted)
Number = Annotated[float, Interval(ge=-HUGE, le=HUGE), CONSTANT]
Text = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1), WrapValidator(_keep_held)
]
Either = Annotated[T, GetPydanticSchema(_by_form)]
Choice = Annotated[T, GetPydanticSchema(_any_case)]
Many = Annotated[list[T], MinLen(1)]
Named = Annotated[dict[str, T], MinLen(1), AfterValidator(_own_names)]
RowCount = Annotated[int, Interval(ge=2, le=limits.ROWS), COUNTED]


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) <= HUGE


def _end(value: Any) -> int | float:
    """It stays an integer or a float, as it was written."""
    if not is_number(value):
        raise StudyError(f"must be a finite number, but is {brief(value)}")
    return value


class Range(Section):
    """Every whole number from `from` to `to`, or `count` evenly spaced numbers."""

    form: ClassVar[str] = "range"

    start: Annotated[int | float, BeforeValidator(_end), CONSTANT] = Field(alias="from")
    to: Annotated[int | float, BeforeValidator(_end), CONSTANT]
    count: Annotated[int, Ge(1), NUMERIC] | None = None
    log: bool = False
    """Space them evenly on a logarithmic scale."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.count is None and (self.log or self.start % 1 or self.to % 1):
            raise Fault("needs a count, unless it runs over every whole number")
        if self.log and min(self.start, self.to) <= 0:
            raise Fault("a log range must lie above 0", "log")
        return self

    @property
    def looks_whole(self) -> bool:
        """Whether both ends are written as integers, with `count` integers between them."""
        ends = isinstance(self.start, int) and isinstance(self.to, int)
        return ends and (self.count or 0) <= abs(self.to - self.start) + 1

    def values(self, integers: bool = False, most: int = limits.PATH) -> list[Any]:
        """For `integers`, rounded, with repeats dropped."""
        count = self.count or int(abs(self.to - self.start)) + 1
        if count > most:
            raise Fault(f"has {count:,} values, and the limit is {most:,}; give a smaller count")
        space: Any = np.geomspace if self.log else np.linspace
        spaced = space(float(self.start), float(self.to), count).tolist()
        if integers or self.count is None:
            return list(dict.fromkeys(map(round, spaced)))
        ends = self.start, self.to
        return [value if value in ends else _round(value, 15) for value in spaced]


def text(value: Any) -> str:
    """A value as a study file would have it."""
    if value is None or isinstance(value, bool):
        return {None: "null", True: "true", False: "false"}[value]
    if isinstance(value, float):
        return re.sub(r"e\+?(-?)0*", r"e\1", repr(float(value)).removesuffix(".0"))
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {text(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(text, value)) + "]"
    return str(value)


def short_texts(values: Iterable[Any]) -> list[str]:
    """Computed numbers to as few digits, from four, as tell them apart."""
    values = list(values)
    for digits in range(4, 18):
        texts = [text(_round(value, digits)) for value in values]
        if len(set(texts)) == len(set(values)):
            return texts
    return [repr(value) for value in values]


def _round(value: Any, digits: int) -> Any:
    return float(f"{value:.{digits}g}") if isinstance(value, float) else value


# The typed fields of a method or an illustration, as settings in a study file.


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
        raise first_fault(error) from None
    if not isinstance(valid, bool):
        not_boolean(value)
    return valid


def conforms(value: Any, hint: Any) -> bool:
    try:
        adapter(hint).validate_python(value)
    except ValidationError:
        return False
    return True


@cache
def takes_integers(hint: Any) -> bool:
    """Whether the type is of whole numbers, or of a list of them."""
    types = _item_types(hint)
    return "integer" in types and "number" not in types


@cache
def takes_list(hint: Any) -> bool:
    return any(form.get("type") == "array" for form in _json_forms(hint))


@cache
def takes_numbers(hint: Any) -> bool:
    """Whether the type is of numbers, whole or not, or of a list of them."""
    return bool(_item_types(hint) & {"integer", "number"})


def _item_types(hint: Any) -> set[str]:
    """In JSON's words. A list counts as its items."""
    return {form.get("items", form).get("type") for form in _json_forms(hint)}


def _json_forms(hint: Any) -> list[dict[str, Any]]:
    schema = adapter(hint).json_schema()
    return schema.get("anyOf", [schema])


def setting(value: Any, hint: Any) -> Any:
    """One setting. Where it is a list, a range or a single value will do."""
    if isinstance(value, list) or conforms(value, hint) or not takes_list(hint):
        return checked(value, hint)
    if isinstance(value, dict):
        return checked(Range.read(value).values(takes_integers(hint)), hint)
    return checked([value], hint)


def construct(kind: Any, **settings: Any) -> Any:
    """An instance, whose own checks may refuse the settings."""
    try:
        return kind(**settings)
    except (TypeError, ValueError) as error:
        raise Fault(str(error)) from error
