"""A `mixture` scenario: classes that are each an equal mixture of Gaussians."""

from functools import cache
from pathlib import Path
from typing import Annotated, Any, Self

from annotated_types import Interval
from pydantic import model_validator

from biasvar.errors import StudyError, at
from biasvar.scenarios.inputs import Inputs
from biasvar.scenarios.mixture import Mixture
from biasvar.study import limits
from biasvar.study.data import read_centres
from biasvar.study.files import path_to
from biasvar.study.forms import COUNTED, Either, Many, Section, Text, as_list, text
from biasvar.study.kinds.base import Cell, ScenarioSection, case_of, simulation
from biasvar.study.kinds.context import Context
from biasvar.study.kinds.inputs import Distribution, Positive
from biasvar.study.kinds.points import coordinates
from biasvar.study.resolved import Case


class MixtureSection(Section):
    classes: Annotated[int, Interval(ge=2, le=limits.CLASSES), COUNTED] | None = None
    centres: Annotated[int, Interval(ge=1, le=limits.CENTRES), COUNTED] | None = None
    """Gaussians in each class."""
    file: Text | None = None
    """A table of centres: their coordinates, and a class column."""
    variance: Positive = 0.2

    @model_validator(mode="after")
    def _fill(self) -> Self:
        if self.file is None:
            self.classes, self.centres = self.classes or 2, self.centres or 10
        self.one_of("file", "classes")
        self.one_of("file", "centres")
        return self


class MixtureScenario(ScenarioSection):
    """Simulated classes. A list of values makes an axis of a full factorial grid."""

    mixture: Either[MixtureSection | Many[MixtureSection]]
    """Gaussian-mixture classes, in place of truth, x and noise."""

    def axes(self, context: Context) -> dict[str, list[Any]]:
        with at("mixture"):
            mixtures = [
                _read_mixture(each, context.folder, context.seed) for each in as_list(self.mixture)
            ]
        return super().axes(context) | {"x": mixtures}

    def case(self, cell: Cell, context: Context) -> Case:
        given = cell["x"]
        with at("mixture"):
            mixture = given.inputs(cell["p"] or max(given.least, coordinates(cell["test"])))
        axes, words = {"mixture": given.label}, {"Classes": given.words}
        return case_of(*simulation(cell, context, mixture, mixture), axes, words)


def _read_mixture(section: MixtureSection, folder: Path, seed: int) -> Distribution:
    variance, spread = section.variance, f"Gaussians of variance {text(section.variance)}"
    suffix = "" if variance == 0.2 else f" variance {text(variance)}"
    if (K := section.classes) and (centres := section.centres):
        return Distribution(
            f"{K} classes × {centres} centres{suffix}",
            f"{K} classes, each an equal mixture of {centres} {spread}",
            cache(lambda p: Mixture.around_means(seed, p, K, centres, variance)),
            least=2,
        )
    with at("file"):
        means, labels = read_centres(path_to(str(section.file), folder))

    def inputs(p: int) -> Inputs:
        if p < means.shape[1]:
            raise StudyError(f"the centres have {means.shape[1]} coordinates, but p is {p}")
        return Mixture(p, means, labels, variance)

    words = f"an equal mixture of {spread} at the {len(means)} centres in {section.file}"
    return Distribution(f"{section.file}{suffix}", words, cache(inputs), least=means.shape[1])
