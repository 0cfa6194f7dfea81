"""A study once it has been read and checked: all that the stages need."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from biasvar.errors import Place
from biasvar.methods import Method, Shape
from biasvar.metrics.base import DECOMPOSITION, EVENTS, Measurement, Metric
from biasvar.metrics.losses import Loss
from biasvar.scenarios import Scenario
from biasvar.study.files import files_named
from biasvar.validation import ErrorEstimator
from biasvar.validation.selection import Flexibility, Tune

if TYPE_CHECKING:
    from biasvar.illustrations import Illustration


@dataclass(frozen=True, kw_only=True)
class Model:
    """A method with the grid that one scenario supports."""

    name: str
    method: Method
    method_name: str  # as the study wrote it
    reference: str | None  # the user's code behind it, as `biasvar.usercode` loads it
    content: str  # a digest of all that its fits depend on, apart from the text of code
    parameter: str | None  # the first that varies, if any does
    complexities: tuple[float, ...]  # one for each of method.values; NaN when nothing varies
    settings: tuple[str | None, ...]  # the same values, as written
    direction: int  # as in `Parameter`
    ordered: bool = True  # whether the complexities are numbers, rather than places in a list
    others: dict[str, tuple[Any, ...]] = field(default_factory=dict)  # further parameters' values

    @property
    def flexibility(self) -> Flexibility:
        return Flexibility(self.complexities, self.direction, self.ordered)


@dataclass(frozen=True, kw_only=True)
class Case:
    """One scenario of the study, with the models that run on it.

    Whatever reads a kind of scenario gives every axis that it has, and a label for when none
    varies. `cases.py` then keeps the axes that vary, and fills in the shape and the models.
    """

    label: str  # readable, and unique in the study
    axes: dict[str, Any]  # truth, n, p, noise_sd, then other axes; the same keys in every case
    scenario: Scenario
    description: dict[str, str]  # the data-generating mechanism in words, by heading
    notes: tuple[str, ...] = ()  # what was left out, or is worth a second look
    cautions: tuple[str, ...] = ()  # what changes the meaning of its results
    named: bool = False  # whether its `truth` axis is a label of the user's own
    only: tuple[str, ...] = ()  # the models that it asks for, if not all
    shape: Shape = Shape(n=0, p=0, rows=0, distinct=0)  # noqa: RUF009
    models: tuple[Model, ...] = ()
    place: Place = ("data",)  # where the document defines it, for messages


@dataclass(frozen=True, kw_only=True)
class Study:
    name: str
    document: dict[str, Any]  # the checked study file as JSON; resolving it again gives this study
    folder: Path  # to which its paths are relative
    title: str
    aims: str
    seed: int
    replicates: int  # at least 2 blocks, all whole; for own data, at least 2 reshuffles
    cases: tuple[Case, ...]  # empty when there is only an illustration
    estimators: tuple[ErrorEstimator, ...]
    losses: tuple[Loss, ...]
    measurements: tuple[Measurement, ...] = ()  # the entries under `metrics`
    tune: Tune | None  # None when the study runs no error estimator
    figures: tuple[str, ...]  # the kinds that are asked for with no options
    illustration: "Illustration | None"
    notes: tuple[str, ...]  # what was rounded, left out or worth a second look
    cautions: tuple[str, ...] = ()  # what changes the meaning of its results

    @property
    def data(self) -> Case | None:
        """Its own data, with no models: all that reading the user's tables gave."""
        return replace(self.cases[0], models=()) if "data" in self.document else None

    @cached_property
    def files(self) -> tuple[Path, ...]:
        """The tables and the Python that it names, and the user's modules that these import."""
        references = [model.reference for case in self.cases for model in case.models]
        return files_named(self.document, self.folder, filter(None, references))

    @cached_property
    def metrics(self) -> dict[str, Metric]:
        """Every metric that the study can have, by name."""
        found = []
        for loss in self.losses:
            sources = {"train": "training", "test": "test"}
            for estimator in self.estimators:
                if estimator.only_loss in (None, loss.name):
                    sources |= estimator.selectors
            found += [Metric.of(loss, source, words) for source, words in sources.items()]
        if any("fresh rows" in case.scenario.gives for case in self.cases):
            names = {"squared", *(loss.name for loss in self.losses)}
            found += [metric for metric in DECOMPOSITION if metric.loss in names]
        found += [metric for each in self.measurements for metric in each.metrics]
        if any(case.scenario.classes for case in self.cases):
            found += EVENTS
        return {metric.name: metric for metric in found}
