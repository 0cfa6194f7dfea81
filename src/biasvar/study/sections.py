"""The sections of a study file. Their docstrings are what an editor shows, through the schema."""

from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from biasvar.study import limits
from biasvar.study.faults import Fault, fold
from biasvar.study.values import (
    Number,
    Range,
    Section,
    Text,
    axis,
    choice,
    either,
    listed,
    listing,
    number,
    whole,
)


def _ascending(bounds: list[float]) -> list[float]:
    if bounds[0] >= bounds[1]:
        raise Fault("must be [low, high], with low below high")
    return bounds


def _names(mapping: dict[str, Any]) -> dict[str, Any]:
    """Users' own names keep their letter case, but must be visible and distinct."""
    stripped: dict[str, Any] = {}
    for name, value in mapping.items():
        if not name.strip() or not name.isprintable() or name.strip() in stripped:
            raise Fault(f"the name {name!r} is empty, repeated or not printable", name)
        stripped[name.strip()] = value
    return stripped


def named(item: Any, most: int) -> Any:
    return Annotated[dict[str, item], Field(min_length=1, max_length=most), AfterValidator(_names)]


Interval = Annotated[listing(Number, 2, 2), AfterValidator(_ascending)]
Bounds = either(list=Interval, mapping=named(Interval, limits.PREDICTORS))
Rows = whole(2, limits.ROWS)
Predictors = whole(1, limits.PREDICTORS)
Spread = number(ge=0)
Correlation = number(gt=-1, lt=1)
Loss = choice("squared", "absolute", "zero_one")


class NormalSection(Section):
    rho: axis(value=Correlation, range=Range) = 0.0
    """The correlation between every two predictors."""


class InputsSection(Section):
    uniform: Bounds | None = None
    """[low, high], or a mapping from each predictor's name to its own."""
    normal: NormalSection | None = None
    grid: Bounds | None = None
    """Equally spaced training rows on [low, high]: a fixed design."""
    file: Text | None = None
    """A table of rows: a fixed design as it is, or resampled under a random one."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        self.one_of("uniform", "normal", "grid", "file")
        return self


class StudentSection(Section):
    t: axis(value=Number)
    """Degrees of freedom, above 2."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if min(listed(self.t)) <= 2:
            raise Fault("must be above 2 degrees of freedom, or the variance is infinite", "t")
        return self


class PointsSection(Section):
    at: listing(either(value=Number, list=listing(Number)))
    """The test points, each a list of p numbers."""


class MixtureSection(Section):
    classes: whole(2, limits.CLASSES) | None = None
    centres: whole(1, limits.CENTRES) | None = None
    """Gaussians in each class."""
    file: Text | None = None
    """A table of centres: their coordinates, and a class column."""
    variance: number(gt=0) = 0.2

    @model_validator(mode="after")
    def _fill(self) -> Self:
        if self.file is None:
            self.classes, self.centres = self.classes or 2, self.centres or 10
        self.one_of("file", "classes")
        self.one_of("file", "centres")
        return self


TEST = {
    "value": whole(1, limits.TEST_POINTS),
    "text": choice("training", "origin"),
    "range": Range,
    "mapping": PointsSection,
}


class ScenarioSection(Section):
    """Simulated data. A list of values makes an axis of a full factorial grid."""

    truth: either(value=Text, list=listing(Text), mapping=named(Text, limits.SCENARIOS)) | None = (
        None
    )
    """A formula in x1…xp, a built-in name or file.py:function; or labels for several."""
    x: axis(text=Text, mapping=InputsSection) | None = None
    """normal, ball, file.py:function, or a mapping. By default uniform on [0, 1]."""
    mixture: axis(mapping=MixtureSection) | None = None
    """Gaussian-mixture classes, in place of truth, x and noise."""
    n: axis(value=Rows, range=Range) | None = None
    """Training rows."""
    p: axis(value=Predictors, range=Range) | None = None
    """Predictors. By default, what x or the truth implies."""
    noise: (
        axis(text=choice("normal", "laplace", "exponential", "bernoulli"), mapping=StudentSection)
        | None
    ) = None
    """Under bernoulli, the truth is the probability of class 1."""
    noise_sd: axis(value=Spread, text=Text, range=Range) | None = None
    """A number, or a formula in x. By default 1."""
    standardize: axis(value=bool) = False
    design: axis(value=choice("random", "fixed")) = "random"
    """Whether x is redrawn in each replicate."""
    test: either(**TEST, list=listing(either(**TEST))) = 1000
    """A count of points from x's distribution, training, origin, a range, or {at: points}."""
    models: either(text=Text, list=listing(Text)) | None = None
    """The models that run here. By default all."""

    @model_validator(mode="after")
    def _fill(self) -> Self:
        self.one_of("mixture", "truth")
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


class DataSection(Section):
    """Your own table, in place of a scenario."""

    file: Text | None = None
    """Delimited text or Parquet."""
    load: Text | None = None
    """file.py:function that returns a DataFrame, in place of file."""
    target: Text
    features: either(text=Text, list=listing(Text)) | None = None
    """By default, every other named column."""
    task: choice("regression", "classification") | None = None
    """By default classification if the target is text or has two values."""
    standardize: bool = True
    test: Text | None = None
    """A file of held-out rows."""
    predict: Text | None = None
    """A file of new inputs."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        self.one_of("file", "load")
        return self


class ModelSection(Section):
    method: Text
    """A built-in method, an import path, or file.py:Name."""
    vary: either(mapping=dict[str, Any], text=Text) | None = None
    """One parameter with its values: a list or a range. With none, its default grid."""
    params: dict[str, Any] = Field(default_factory=dict)
    """The settings that stay fixed."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if isinstance(self.vary, dict) and len(self.vary) > 1:
            advice = "fix the others under params, or make several models"
            raise Fault(f"only one parameter can vary; {advice}", "vary")
        return self


class MonteCarloSection(Section):
    holdout: number(gt=0, lt=1) = 0.3
    """The share of rows that each split holds out."""
    splits: whole(1, limits.SPLITS) = 50


class CvSection(Section):
    """Cross-validation; {} for none."""

    kfold: axis(value=whole(2, limits.ROWS)) | None = None
    """Numbers of folds."""
    loo: bool = False
    monte_carlo: either(value=bool, mapping=MonteCarloSection) = False
    gcv: bool = False


class TuneSection(Section):
    """What "tuned" means."""

    selector: Annotated[Text, BeforeValidator(fold)] | None = None
    """kfold10, loo, monte_carlo or gcv. By default the first that the study runs."""
    rule: choice("min", "one_se") = "min"
    loss: Loss | None = None
    """By default the first of the losses."""


class StudySection(Section):
    """A biasvar study."""

    title: str = ""
    aims: str = ""
    seed: whole(0, 2**63 - 1) = 0
    replicates: whole(1, limits.REPLICATES) | None = None
    """By default 200; for your own data, 10 reshuffles of the folds."""
    scenario: axis(mapping=ScenarioSection) | None = None
    data: DataSection | None = None
    models: named(either(mapping=ModelSection, text=Text), limits.MODELS) | None = None
    """Each model by a name of your own."""
    cv: CvSection = CvSection(kfold=10)
    losses: axis(value=Loss) | None = None
    """By default squared; zero_one for classes."""
    tune: TuneSection = TuneSection()
    figures: either(text=Text, list=list[Text]) = Field(default_factory=list)
    """Kinds of figure to draw beside those that the study's shape implies."""
    figure_size: choice("paper", "slide") = "paper"
    illustration: Text | None = None
    """A figure that fits no models. Its settings stand at the top level."""

    @model_validator(mode="after")
    def _fill(self) -> Self:
        if self.illustration is None or self.given("scenario", "data", "models"):
            self.one_of("scenario", "data")
            if self.models is None:
                raise Fault("is required", "models")
            for name, model in self.models.items():
                if isinstance(model, str):
                    self.models[name] = ModelSection(method=model)
        self.replicates = self.replicates or (10 if self.data else 200)
        return self
