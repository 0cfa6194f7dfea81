"""The `scenario` section of a study file. Editors show these docstrings, through the schema."""

import re
from typing import Annotated, Any, Literal, Self

from annotated_types import Interval, Len
from pydantic import AfterValidator, WithJsonSchema, field_validator, model_validator

from biasvar.scenarios.responses import HUGE
from biasvar.study import limits
from biasvar.study.faults import Fault, lowered
from biasvar.study.forms import (
    NUMERIC,
    Choice,
    Either,
    Many,
    Named,
    Number,
    Range,
    Section,
    Text,
    is_number,
    listed,
)


def _ascending(bounds: list[float]) -> list[float]:
    if bounds[0] >= bounds[1]:
        raise Fault("must be [low, high], with low below high")
    return bounds


Span = Annotated[list[Number], Len(2, 2), AfterValidator(_ascending)]
RowCount = Annotated[int, Interval(ge=2, le=limits.ROWS), NUMERIC]
PredictorCount = Annotated[int, Interval(ge=1, le=limits.PREDICTORS), NUMERIC]
PointCount = Annotated[int, Interval(ge=1, le=limits.TEST_POINTS), NUMERIC]
Spread = Annotated[float, Interval(ge=0, le=HUGE), NUMERIC]
Correlation = Annotated[float, Interval(gt=-1, lt=1), NUMERIC]
Truth = Annotated[Text, WithJsonSchema({"type": ["string", "number"]})]
DistributionName = Annotated[
    Text, WithJsonSchema({"type": "string", "examples": ["normal", "ball"]})
]
Family = Choice[Literal["normal", "laplace", "exponential", "bernoulli"]]
Design = Choice[Literal["random", "fixed"]]
Where = Choice[Literal["training", "origin"]]


class NormalSection(Section):
    rho: Either[Correlation | Many[Correlation] | Range] = 0.0
    """The correlation between every two predictors."""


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
        bare = isinstance(given, dict) and [*map(lowered, given), *given.values()] == [
            "normal",
            None,
        ]
        return {"normal": {}} if bare else given

    @model_validator(mode="after")
    def _check(self) -> Self:
        self.one_of("uniform", "normal", "grid", "file")
        return self


class StudentSection(Section):
    t: Either[Number | Many[Number]]
    """Degrees of freedom, above 2."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if min(listed(self.t)) <= 2:
            raise Fault("must be above 2 degrees of freedom, or the variance is infinite", "t")
        return self


class PointsSection(Section):
    at: Either[Number | Many[Either[Number | Many[Number]]]]
    """The test points, each a list of p numbers."""


class MixtureSection(Section):
    classes: Annotated[int, Interval(ge=2, le=limits.CLASSES), NUMERIC] | None = None
    centres: Annotated[int, Interval(ge=1, le=limits.CENTRES), NUMERIC] | None = None
    """Gaussians in each class."""
    file: Text | None = None
    """A table of centres: their coordinates, and a class column."""
    variance: Annotated[float, Interval(ge=1 / HUGE, le=HUGE), NUMERIC] = 0.2

    @model_validator(mode="after")
    def _fill(self) -> Self:
        if self.file is None:
            self.classes, self.centres = self.classes or 2, self.centres or 10
        self.one_of("file", "classes")
        self.one_of("file", "centres")
        return self


X = DistributionName | InputsSection
Noise = Family | StudentSection
NoiseLevel = Spread | Text
Test = PointCount | Where | Range | PointsSection


class ScenarioSection(Section):
    """Simulated data. A list of values makes an axis of a full factorial grid."""

    truth: Either[Truth | Many[Truth] | Named[Truth]] | None = None
    """A formula in x1…xp, a built-in name or file.py:function; or labels for several."""
    x: Either[X | Many[Either[X]]] | None = None
    """normal, ball, file.py:function, or a mapping. By default uniform on [0, 1]."""
    mixture: Either[MixtureSection | Many[MixtureSection]] | None = None
    """Gaussian-mixture classes, in place of truth, x and noise."""
    n: Either[RowCount | Many[RowCount] | Range] | None = None
    """Training rows."""
    p: Either[PredictorCount | Many[PredictorCount] | Range] | None = None
    """Predictors. By default, what x or the truth implies."""
    noise: Either[Noise | Many[Either[Noise]]] | None = None
    """Under bernoulli, the truth is the probability of class 1."""
    noise_sd: Either[NoiseLevel | Many[Either[NoiseLevel]] | Range] | None = None
    """A number, or a formula in x. By default 1."""
    standardize: Either[bool | Many[bool]] = False
    design: Either[Design | Many[Design]] = "random"
    """Whether x is redrawn in each replicate."""
    test: Either[Test | Many[Either[Test]]] = 1000
    """A count of points from x's distribution, training, origin, a range, or {at: points}."""
    models: Either[Text | Many[Text]] | None = None
    """The models that run here. By default all."""

    @field_validator("noise", mode="before")
    @classmethod
    def _near_misses(cls, noise: Any) -> Any:
        for family in listed(noise):
            if is_number(family) or lowered(family) == "none":
                raise Fault("names a family, such as normal; give its size as noise_sd")
            if isinstance(family, str) and re.fullmatch(
                r"(student.?)?t\W*[0-9]*\)?", lowered(family)
            ):
                raise Fault("a t distribution is written with its degrees of freedom, as {t: 5}")
        return noise

    @model_validator(mode="after")
    def _fill(self) -> Self:
        self.one_of("truth", "mixture")
        if self.mixture is not None:
            for key in ("x", "noise", "noise_sd"):
                self.one_of("mixture", key)
            return self
        self.x = self.x or InputsSection(uniform=[0, 1])
        self.noise = self.noise or "normal"
        if "bernoulli" not in listed(self.noise):
            self.noise_sd = 1.0 if self.noise_sd is None else self.noise_sd
        elif self.noise_sd is not None:
            raise Fault("has no meaning under bernoulli noise; leave it out", "noise_sd")
        return self
