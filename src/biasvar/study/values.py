"""The kinds of value that a study file is made of: sections, choices, lists and ranges."""

import re
from collections.abc import Iterable
from typing import Annotated, Any, Literal, Self, Union

import numpy as np
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    StringConstraints,
    Tag,
    model_validator,
)

from biasvar.errors import StudyError
from biasvar.study import limits
from biasvar.study.faults import Fault, choose, fold, known_keys


class Section(BaseModel):
    """A mapping with fixed keys, in any letter case. A key with no value takes its default."""

    model_config = ConfigDict(
        extra="forbid",
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        use_attribute_docstrings=True,
        serialize_by_alias=True,
    )

    @classmethod
    def spellings(cls) -> list[str]:
        return [field.alias or name for name, field in cls.model_fields.items()]

    @model_validator(mode="before")
    @classmethod
    def _spell_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        return {k: v for k, v in known_keys(given, cls.spellings()).items() if v is not None}

    def given(self, *names: str) -> list[str]:
        return [name for name in names if getattr(self, name) is not None]

    def one_of(self, *names: str) -> None:
        given = self.given(*names)
        if not given:
            raise Fault(f"needs {', '.join(names[:-1])} or {names[-1]}")
        if len(given) > 1:
            raise Fault(f"cannot be given together with {given[0]}", given[1])


def not_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise StudyError(f"must be a number, but is {text(value)}")
    return value


def whole(least: int, most: int) -> Any:
    return Annotated[int, Field(ge=least, le=most), BeforeValidator(not_boolean)]


def number(**bounds: Any) -> Any:
    return Annotated[
        float, Field(**{"ge": -1e100, "le": 1e100} | bounds), BeforeValidator(not_boolean)
    ]


def choice(*options: str) -> Any:
    return Annotated[Literal[options], BeforeValidator(lambda v: choose(v, options, "choice"))]


def listing(item: Any, least: int = 1, most: int | None = None) -> Any:
    return Annotated[list[item], Field(min_length=least, max_length=most)]


def either(**forms: Any) -> Any:
    """One of several forms (text, list, range, mapping), told apart by the value's own form.

    The first takes whatever fits no other, so an error is about one form, not about all of them.
    """

    def form(value: Any) -> str:
        fitting = [name for name in _forms(value) if name in forms]
        return f"<either {fitting[0] if fitting else next(iter(forms))}>"

    tagged = tuple(Annotated[kind, Tag(f"<either {name}>")] for name, kind in forms.items())
    return Annotated[Union[tagged], Discriminator(form)]  # noqa: UP007


def _forms(value: Any) -> list[str]:
    if isinstance(value, dict | BaseModel):
        ranged = isinstance(value, Range) or {"from", "to"} & set(map(fold, dict(value)))
        return ["range", "mapping"] if ranged else ["mapping", "range"]
    return ["list"] if isinstance(value, list) else ["text"] if isinstance(value, str) else []


def axis(**forms: Any) -> Any:
    """One value, or a list of them."""
    single = {name: kind for name, kind in forms.items() if name != "range"}
    item = either(**single) if len(single) > 1 else next(iter(single.values()))
    return either(**forms, list=listing(item))


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Number: Any = number()
End: Any = Annotated[int | float, BeforeValidator(lambda v: _as_written(v))]


def _as_written(value: Any) -> int | float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not abs(value) <= 1e100:
        raise StudyError(f"must be a finite number, but is {text(value)[:60]}")
    return value


class Range(Section):
    """Every whole number from `from` to `to`, or `count` evenly spaced numbers."""

    start: End = Field(alias="from")
    to: End
    count: whole(1, limits.TEST_POINTS) | None = None
    log: bool = False
    """Space them evenly on a logarithmic scale."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.count is None and (self.log or self.start % 1 or self.to % 1):
            raise Fault("needs a count, unless it runs over every whole number")
        if self.log and min(self.start, self.to) <= 0:
            raise Fault("a log range must lie above 0", "log")
        return self

    def values(self, integers: bool = False, most: int = limits.PATH) -> list[Any]:
        """For `integers`, rounded, with repeats dropped."""
        count = self.count or int(abs(self.to - self.start)) + 1
        if count > most:
            raise Fault(f"has {count:,} values, and the limit is {most:,}; give a smaller count")
        space: Any = np.geomspace if self.log else np.linspace
        spaced = space(float(self.start), float(self.to), count).tolist()
        if integers or self.count is None:
            return list(dict.fromkeys(map(round, spaced)))
        return [float(f"{value:.15g}") for value in spaced]


def text(value: Any, digits: int = 15) -> str:
    """A value as a study file would have it."""
    if value is None or isinstance(value, bool):
        return {None: "null", True: "true", False: "false"}[value]
    if isinstance(value, float):
        return re.sub(r"e\+?(-?)0*", r"e\1", f"{value:.{digits}g}")
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {text(v, digits)}" for key, v in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(text(item, digits) for item in value) + "]"
    return str(value)


def short_texts(values: Iterable[Any]) -> list[str]:
    """Computed numbers to as few digits, from four, as tell them apart."""
    values = list(values)
    rounded = ([text(_round(v, digits)) for v in values] for digits in range(4, 16))
    apart = (texts for texts in rounded if len(set(texts)) == len(texts))
    return next(apart, None) or [text(value) for value in values]


def _round(value: Any, digits: int) -> Any:
    return float(f"{value:.{digits}g}") if isinstance(value, float) else value
