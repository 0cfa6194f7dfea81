"""Ranges of numbers, and values as they are written."""

import re
from collections.abc import Iterable
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from annotated_types import Ge
from pydantic import BeforeValidator, Field, model_validator

from biasvar.errors import StudyError
from biasvar.scenarios.responses import HUGE
from biasvar.study import limits
from biasvar.study.faults import Fault, brief
from biasvar.study.forms import CONSTANT, NUMERIC, Section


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
