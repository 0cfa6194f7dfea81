"""The sections of a study file. Editors show these docstrings, through the schema."""

from typing import Annotated, Any, ClassVar, Literal, Self

from annotated_types import Interval
from pydantic import BeforeValidator, Field, field_validator, model_validator

from biasvar.study import limits
from biasvar.study.data.section import DataSection
from biasvar.study.faults import Fault, lowered
from biasvar.study.forms import NUMERIC, Choice, Either, Many, Named, Section, Text
from biasvar.study.scenario_section import RowCount, ScenarioSection

Loss = Choice[Literal["squared", "absolute", "zero_one"]]


class ModelSection(Section):
    example: ClassVar[str] = "{method: knn}"
    advice: ClassVar[str] = "a method's parameters go under vary or params"

    method: Text
    """A built-in method, an import path, or file.py:Name."""
    vary: Either[dict[str, Any] | Text] | None = None
    """One parameter with its values: a list or a range. With none, its default grid."""
    params: dict[str, Any] = Field(default_factory=dict)
    """The settings that stay fixed."""

    @field_validator("vary", mode="before")
    @classmethod
    def _one_parameter(cls, vary: Any) -> Any:
        if not isinstance(vary, dict | str):
            raise Fault("must name the parameter, as in {k: [1, 3, 5]}")
        if isinstance(vary, dict) and len(vary) > 1:
            raise Fault("only one parameter can vary; fix the others under params")
        return vary


class MonteCarloSection(Section):
    holdout: Annotated[float, Interval(gt=0, lt=1), NUMERIC] = 0.3
    """The share of rows that each split holds out."""
    splits: Annotated[int, Interval(ge=1, le=limits.SPLITS), NUMERIC] = 50


class CvSection(Section):
    """Cross-validation; {} for none."""

    example: ClassVar[str] = "{kfold: 10, loo: true}, or {} for none"

    kfold: Either[RowCount | Many[RowCount]] | None = None
    """Numbers of folds."""
    loo: bool = False
    monte_carlo: Either[bool | MonteCarloSection] = False
    gcv: bool = False


class TuneSection(Section):
    """What "tuned" means."""

    example: ClassVar[str] = "{selector: kfold10, rule: one_se}"

    selector: Annotated[Text, BeforeValidator(lowered)] | None = None
    """kfold10, loo, monte_carlo or gcv. By default the first that the study runs."""
    rule: Choice[Literal["min", "one_se"]] = "min"
    loss: Loss | None = None
    """By default the first of the losses."""


class StudySection(Section):
    """A biasvar study."""

    title: str = ""
    aims: str = ""
    seed: Annotated[int, Interval(ge=0), NUMERIC] = 0
    replicates: Annotated[int, Interval(ge=1, le=limits.REPLICATES), NUMERIC] | None = None
    """By default 200; for your own data, 10 reshuffles of the folds."""
    scenario: Either[ScenarioSection | Many[ScenarioSection]] | None = None
    data: DataSection | None = None
    models: Named[Either[ModelSection | Text]] | None = None
    """Each model by a name of your own."""
    cv: CvSection = CvSection(kfold=10)
    losses: Either[Loss | Many[Loss]] | None = None
    """By default squared; zero_one for classes."""
    tune: TuneSection = TuneSection()
    figures: Either[Text | list[Text]] = Field(default_factory=list)
    """Kinds of figure to draw beside those that the study's shape implies."""
    figure_size: Choice[Literal["paper", "slide"]] = "paper"
    illustration: Text | None = None
    """A figure that fits no models. Its settings stand at the top level."""

    @field_validator("models", mode="before")
    @classmethod
    def _named_methods(cls, models: Any) -> Any:
        if not isinstance(models, dict):
            raise Fault("must give each model a name, as in {line: linear, near: {method: knn}}")
        if empty := [name for name, model in models.items() if model is None]:
            raise Fault("needs a method, as in {method: knn}", empty[0])
        return models

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.illustration is None or self.given("scenario", "data", "models"):
            self.one_of("scenario", "data")
            if self.models is None:
                raise Fault("is required", "models")
        return self
