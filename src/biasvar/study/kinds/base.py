"""What kinds of simulated scenario share: sizes, design, distributions of x, and test points.

Editors show the docstrings of a section's keys, through the schema.
"""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path, PurePath
from typing import Annotated, Any, Literal, Self

import numpy as np
from annotated_types import Interval, Len
from pydantic import AfterValidator, WithJsonSchema, model_validator

from biasvar.arrays import Floats
from biasvar.errors import Fault, StudyError, at, choose, lowered, some
from biasvar.scenarios import Simulation
from biasvar.scenarios.inputs import Ball, Generated, Grid, Inputs, Normal, Rows, Uniform
from biasvar.scenarios.responses import Response
from biasvar.seeds import digest
from biasvar.study import limits
from biasvar.study.data import read_design
from biasvar.study.files import in_file, path_to, reference_to
from biasvar.study.forms import (
    NUMERIC,
    Choice,
    Either,
    Many,
    Named,
    Number,
    Range,
    RowCount,
    Section,
    Text,
    listed,
    text,
)
from biasvar.study.resolved import Case

Cell = dict[str, Any]  # one value from each axis
# A grid's axes, from the one that changes slowest. Any others come after them.
ORDER = ("truth", "n", "p", "noise_sd", "noise", "design", "x", "standardize", "test")
# The tables' columns come in this order, and any others after them.
COLUMNS = ("truth", "n", "p", "noise_sd", "noise_family", "design", "x", "rho", "mixture")

PredictorCount = Annotated[int, Interval(ge=1, le=limits.PREDICTORS), NUMERIC]
PointCount = Annotated[int, Interval(ge=1, le=limits.TEST_POINTS), NUMERIC]
Design = Choice[Literal["random", "fixed"]]


def _ascending(bounds: list[float]) -> list[float]:
    if bounds[0] >= bounds[1]:
        raise Fault("must be [low, high], with low below high")
    return bounds


Span = Annotated[list[Number], Len(2, 2), AfterValidator(_ascending)]
Correlation = Annotated[float, Interval(gt=-1, lt=1), NUMERIC]
XName = Annotated[Text, WithJsonSchema({"type": "string", "examples": ["normal", "ball"]})]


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
        """A key with no value would otherwise count as absent."""
        alone = isinstance(given, dict) and list(map(lowered, given)) == ["normal"]
        return {"normal": {}} if alone and None in given.values() else given

    @model_validator(mode="after")
    def _check(self) -> Self:
        self.one_of("uniform", "normal", "grid", "file")
        return self


X = XName | InputsSection


class PointsSection(Section):
    at: Either[Number | Many[Either[Number | Many[Number]]]]
    """The test points, each a list of p numbers."""


Test = PointCount | Choice[Literal["training", "origin"]] | Range | PointsSection


class ScenarioSection(Section):
    """A kind adds its own keys, their axes, and the case that one cell of the grid stands for."""

    n: Either[RowCount | Many[RowCount] | Range] | None = None
    """Training rows."""
    p: Either[PredictorCount | Many[PredictorCount] | Range] | None = None
    """Predictors. By default, what x or the truth implies."""
    standardize: Either[bool | Many[bool]] = False
    design: Either[Design | Many[Design]] = "random"
    """Whether x is redrawn in each replicate."""
    test: Either[Test | Many[Either[Test]]] = 1000
    """A count of points from x's distribution, training, origin, a range, or {at: points}."""
    models: Either[Text | Many[Text]] | None = None
    """The models that run here. By default all."""

    def axes(self, folder: Path, seed: int) -> dict[str, list[Any]]:
        """The values along each axis of the grid."""
        axes = {key: listed(getattr(self, key)) for key in ("design", "standardize", "test")}
        return axes | {"n": self.axis("n", RowCount), "p": self.axis("p", PredictorCount)}

    @abstractmethod
    def case(self, cell: Cell, folder: Path, seed: int) -> Case:
        """One cell of the grid, usually begun by `simulated`."""


def simulated(
    cell: Cell, seed: int, inputs: Inputs, response: Response, axes: Cell, words: dict[str, str]
) -> Case:
    """The case that draws from this population, given the axes and words that are a kind's own."""
    test, test_label, test_words = _read_test(cell["test"], inputs.p)
    scenario = Simulation(
        seed=seed,
        n=_rows(cell, inputs),
        inputs=inputs,
        response=response,
        design=cell["design"],
        test=test,
        standardize=cell["standardize"],
        predictors=cell["x"].names,
    )
    shared = {
        "n": scenario.n,
        "p": scenario.p,
        "design": "fixed" if scenario.fixed else "random",
        "standardize": scenario.standardize,
        "test": test_label,
    }
    scaled = ", standardized for fitting" if scenario.standardize else ""
    drawn = "the same x in every replicate" if scenario.fixed else "x is redrawn"
    about_x = f"; {words['Predictors']}" if "Predictors" in words else ""
    words = words | {
        "Predictors": f"p = {scenario.p}{scaled}{about_x}",
        "Training set": f"n = {scenario.n:,}; {drawn}",
        "Test points": test_words,
    }
    axes = dict.fromkeys(COLUMNS) | axes | shared
    return Case(label=f"n={scenario.n}", axes=axes, scenario=scenario, description=words)


def _rows(cell: Cell, inputs: Inputs) -> int:
    n = cell["n"]
    if isinstance(inputs, Rows) and cell["design"] == "fixed":
        if n and n > len(inputs.rows):
            raise Fault(f"is {n}, but the fixed design has only {len(inputs.rows)} rows", "n")
        return n or len(inputs.rows)
    if n is None:
        unless = ", unless design is fixed" if isinstance(inputs, Rows) else ""
        raise Fault(f"is required{unless}", "n")
    return n


def _read_test(given: Any, p: int) -> tuple[Any, str, str]:
    """What a simulation takes as its test points, their label, and the same in words."""
    if isinstance(given, int):
        return given, str(given), f"{given:,} from the distribution of x"
    if given == "training":
        return given, given, "the training rows, with new responses"
    if given == "origin":
        return np.zeros((1, p)), given, "the origin"
    with at("test"):
        points = _points(given, p)
    count = "1 point" if len(points) == 1 else f"{len(points):,} points"
    if isinstance(given, Range):
        words = f"{count} from {text(given.start)} to {text(given.to)}"
        return points, words, words
    if points.size <= 6:
        return points, f"at {text(given.at)}", f"at {text(given.at)}"
    return points, f"{count} #{digest(given.at)[:4]}", f"{count}, as listed"


def coordinates(given: Any) -> int:
    """The number of predictors that listed points imply."""
    points = listed(given.at) if isinstance(given, PointsSection) else []
    return max((len(listed(point)) for point in points), default=1)


def _points(given: Range | PointsSection, p: int) -> Floats:
    if isinstance(given, Range):
        if p != 1:
            raise Fault(f"a range needs p = 1, but p is {p}; give a count, or {{at: [[…], …]}}")
        return np.array(given.values(most=limits.TEST_POINTS), dtype=float)[:, None]
    written = listed(given.at)
    single = p > 1 and not any(isinstance(point, list) for point in written)
    points = [written] if single else [listed(point) for point in written]
    for i, point in enumerate(points):
        if len(point) != p:
            raise Fault(f"has {len(point)} coordinate(s), but p is {p}", "at", i)
    return np.array(points, dtype=float)


@dataclass(frozen=True)
class Distribution:
    """A distribution of x that may still be waiting for p."""

    label: str
    words: str
    inputs: Callable[[int], Inputs]
    names: tuple[str, ...] = ()  # which also fix p
    least: int = 1  # the p that it implies
    rho: float | None = None
    notes: tuple[str, ...] = ()


def read_inputs(x: str | InputsSection, folder: Path) -> Iterator[Distribution]:
    """One distribution, or one for each correlation."""
    if isinstance(x, str) and in_file(x):
        draw = partial(Generated, reference=reference_to(x, folder))
        yield Distribution(PurePath(x).name, f"drawn by {x}", cache(draw))
    elif isinstance(x, str) and "." in x:
        raise StudyError(f"a table of rows is written {{file: {x}}}")
    elif isinstance(x, str):
        yield NAMED[choose(x, NAMED, "distribution")]
    elif x.normal is not None:
        with at("normal"):
            yield from map(_normal, x.normal.axis("rho", Correlation))
    elif x.file is not None:
        with at("file"):
            yield _file(x.file, folder)
    else:
        yield _box(Grid if x.grid else Uniform, x.grid or x.uniform)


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


def _normal(rho: float) -> Distribution:
    def inputs(p: int) -> Inputs:
        if 1 + (p - 1) * rho <= 0:
            raise Fault(f"must be above {-1 / (p - 1):.4g} when p is {p}", "normal", "rho")
        return Normal(p, rho)

    words = f", with correlation {text(rho)} between any two" if rho else ""
    return Distribution("normal", f"standard normal{words}", cache(inputs), rho=rho)


def _file(file: str, folder: Path) -> Distribution:
    names, rows, notes = read_design(path_to(file, folder))
    inputs = Rows(len(names), rows)
    words = f"from the {len(rows):,} rows of {file}"
    return Distribution(file, words, lambda p: inputs, names=names, notes=notes)


NAMED = {
    "uniform": _box(Uniform, [0.0, 1.0]),
    "normal": _normal(0.0),
    "ball": Distribution("ball", "uniform in the unit ball", cache(Ball)),
    "grid": _box(Grid, [0.0, 1.0]),
}
