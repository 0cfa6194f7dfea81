"""The `x` key of a scenario, as distributions of the predictors."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import product
from math import prod
from pathlib import Path, PurePath
from typing import Annotated, Any, Self

from annotated_types import Interval, Len
from pydantic import AfterValidator, WithJsonSchema, model_validator

from biasvar.errors import Fault, StudyError, at, choose, lowered, some
from biasvar.scenarios.function import OwnCode
from biasvar.scenarios.inputs import Ball, Generated, Grid, Inputs, Normal, Rows, Uniform
from biasvar.scenarios.responses import HUGE
from biasvar.study import limits
from biasvar.study.data import read_design
from biasvar.study.files import in_file, path_to, reference_to
from biasvar.study.forms import CONSTANT, Either, Many, Named, Number, Range, Section, Text, text
from biasvar.study.kinds.context import Context


def _ascending(bounds: list[float]) -> list[float]:
    if bounds[0] >= bounds[1]:
        raise Fault("must be [low, high], with low below high")
    return bounds


Span = Annotated[list[Number], Len(2, 2), AfterValidator(_ascending)]
Correlation = Annotated[float, Interval(gt=-1, lt=1), CONSTANT]
Positive = Annotated[float, Interval(ge=1 / HUGE, le=HUGE), CONSTANT]
XName = Annotated[Text, WithJsonSchema({"type": "string", "examples": ["normal", "ball"]})]


NORMAL = {"rho": Correlation, "ar1": Correlation, "mean": Number, "sd": Positive}
STANDARD = {"rho": 0.0, "ar1": 0.0, "mean": 0.0, "sd": 1.0}


class NormalSection(Section):
    rho: Either[Correlation | Many[Correlation] | Range] = 0.0
    """The correlation between every two predictors."""
    ar1: Either[Correlation | Many[Correlation] | Range] | None = None
    """In place of rho: predictors i and j have correlation ar1^|i - j|."""
    mean: Either[Number | Many[Number] | Range] | None = None
    """Of every predictor. By default 0."""
    sd: Either[Positive | Many[Positive] | Range] | None = None
    """Of every predictor. By default 1."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.ar1 is not None and self.rho != 0:
            raise Fault("cannot be given together with rho", "ar1")
        return self


class InputsSection(Section):
    uniform: Either[Span | Named[Span]] | None = None
    """[low, high], or a mapping from each predictor's name to its own."""
    normal: NormalSection | None = None
    grid: Either[Span | Named[Span]] | None = None
    """Equally spaced training rows on [low, high]: a fixed design."""
    file: Text | None = None
    """A table of rows: a fixed design as it is, or resampled under a random one."""

    @model_validator(mode="before")
    @classmethod
    def _plain_normal(cls, given: Any) -> Any:
        """A key with no value would otherwise count as absent."""
        alone = isinstance(given, dict) and list(map(lowered, given)) == ["normal"]
        return {"normal": {}} if alone and None in given.values() else given

    @model_validator(mode="after")
    def _check(self) -> Self:
        self.one_of("uniform", "normal", "grid", "file")
        return self


X = XName | InputsSection


@dataclass(frozen=True)
class Distribution:
    """A distribution of x that may still be waiting for p."""

    label: str
    words: str
    inputs: Callable[[int], Inputs]
    names: tuple[str, ...] = ()  # which also fix p
    least: int = 1  # the p that it implies
    settings: dict[str, float] = field(default_factory=dict)  # each of which may be an axis
    notes: tuple[str, ...] = ()


def read_inputs(x: str | InputsSection, context: Context) -> Iterator[Distribution]:
    """One distribution, or one for each combination of a normal's settings."""
    if isinstance(x, str) and in_file(x):
        code = OwnCode.offered(reference_to(x, context.folder), context.params, after=3)
        yield Distribution(PurePath(x).name, f"drawn by {x}", cache(partial(Generated, code=code)))
    elif isinstance(x, str) and "." in x:
        raise StudyError(f"a table of rows is written {{file: {x}}}")
    elif isinstance(x, str):
        yield _by_name(choose(x, ["uniform", "normal", "ball", "grid"], "distribution"))
    elif x.normal is not None:
        with at("normal"):
            yield from _normals(x.normal)
    elif x.file is not None:
        with at("file"):
            yield context.once(("rows", x.file), partial(_rows, x.file, context.folder))
    else:
        yield _box(Grid if x.grid else Uniform, x.grid or x.uniform)


def _by_name(name: str) -> Distribution:
    if name == "ball":
        return Distribution("ball", "uniform in the unit ball", cache(Ball))
    if name == "normal":
        return _normal(**STANDARD)
    return _box(Grid if name == "grid" else Uniform, [0.0, 1.0])


def _box(kind: type[Uniform], bounds: Any) -> Distribution:
    label, words = ("grid", "equally spaced") if kind is Grid else ("uniform", "uniform")
    if isinstance(bounds, list):
        inputs = cache(lambda p: kind(p, *bounds))
        return Distribution(f"{label}{text(bounds)}", f"{words} on {text(bounds)}", inputs)
    low, high = zip(*bounds.values(), strict=True)
    each = [f"{name} on {text(pair)}" for name, pair in bounds.items()]
    return Distribution(
        f"{label}{text(list(bounds.values()))}",
        f"{words}, {some(each, 12)}",
        cache(lambda p: kind(p, low, high)),
        names=tuple(bounds),
    )


def _normals(section: NormalSection) -> Iterator[Distribution]:
    axes = {key: section.axis(key, NORMAL[key]) for key in section.given(*NORMAL)}
    limit_scenarios(prod(map(len, axes.values())))
    for values in product(*axes.values()):
        yield _normal(**STANDARD | dict(zip(axes, values, strict=True)))


def _normal(rho: float, ar1: float, mean: float, sd: float) -> Distribution:
    def inputs(p: int) -> Inputs:
        if 1 + (p - 1) * rho <= 0:
            raise Fault(f"must be above {-1 / (p - 1):.4g} when p is {p}", "normal", "rho")
        return Normal(p, rho, ar1, mean, sd)

    words = "standard normal"
    if (mean, sd) != (0, 1):
        words = f"normal, of mean {text(mean)} and standard deviation {text(sd)}"
    if rho:
        words += f", with correlation {text(rho)} between any two"
    if ar1:
        words += f", with correlation {text(ar1)}^|i − j| between predictors i and j"
    settings = {"rho": rho, "ar1": ar1, "mean": mean, "sd": sd}
    return Distribution("normal", words, cache(inputs), settings=settings)


def _rows(file: str, folder: Path) -> Distribution:
    names, rows, notes = read_design(path_to(file, folder))
    inputs = Rows(len(names), rows)
    words = f"from the {len(rows):,} rows of {file}"
    return Distribution(file, words, lambda p: inputs, names=names, notes=notes)


def limit_scenarios(count: int) -> None:
    if count > limits.SCENARIOS:
        advice = f"the limit is {limits.SCENARIOS:,}; shorten an axis, or split the study"
        raise Fault(f"the grid has {count:,} scenarios, and {advice}")
