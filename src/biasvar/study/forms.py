"""The forms that values take in a study file: as types that pydantic checks, and as text."""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Annotated, Any, ClassVar, Literal, Self, TypeVar, Union, get_args, get_origin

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
    model_validator,
)

from biasvar.errors import StudyError
from biasvar.scenarios.formula import read_constant
from biasvar.scenarios.responses import HUGE
from biasvar.study import limits
from biasvar.study.faults import Fault, brief, choose, known_keys, lowered

T = TypeVar("T")
# A value that has none of a union's forms is judged as the first of these that the union has.
FORMS = ("value", "text", "mapping", "range", "list")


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
    return [_form_of_type(type(value))]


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


def evaluated(value: Any) -> Any:
    """A number may be written as a formula, such as 2*pi."""
    if isinstance(value, str):
        with suppress(StudyError):  # it is then refused as not a number
            return read_constant(value)
    return not_boolean(value)


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


NUMERIC = BeforeValidator(not_boolean)
CONSTANT = BeforeValidator(evaluated, json_schema_input_type=float | str)
Number = Annotated[float, Interval(ge=-HUGE, le=HUGE), CONSTANT]
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Either = Annotated[T, GetPydanticSchema(_by_form)]
Choice = Annotated[T, GetPydanticSchema(_any_case)]
Many = Annotated[list[T], MinLen(1)]
Named = Annotated[dict[str, T], MinLen(1), AfterValidator(_own_names)]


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
    rounded = ([text(_round(value, digits)) for value in values] for digits in range(4, 18))
    apart = (texts for texts in rounded if len(set(texts)) == len(set(values)))
    return next(apart, None) or [repr(value) for value in values]


def _round(value: Any, digits: int) -> Any:
    return float(f"{value:.{digits}g}") if isinstance(value, float) else value
