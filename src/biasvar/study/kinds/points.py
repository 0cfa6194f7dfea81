"""The `test` key of a scenario: where fits are judged."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal, NamedTuple, Self

import numpy as np
from annotated_types import Interval
from pydantic import model_validator

from biasvar.arrays import Floats
from biasvar.errors import Fault, at, some
from biasvar.scenarios.inputs import Inputs
from biasvar.seeds import digest
from biasvar.study import limits
from biasvar.study.forms import COUNTED, Choice, Either, Many, Number, Range, Section, as_list, text
from biasvar.study.kinds.context import Context
from biasvar.study.kinds.inputs import Distribution, X, read_inputs

COUNT = 1000
PointCount = Annotated[int, Interval(ge=1, le=limits.TEST_POINTS), COUNTED]


class PointsSection(Section):
    at: Either[Number | Many[Either[Number | Many[Number]]]] | None = None
    """The test points, each a list of p numbers."""
    x: Either[X | Many[Either[X]]] | None = None
    """Their distribution, where it is not that of the training rows."""
    count: PointCount | None = None
    """How many are drawn. By default 1000."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.at is not None or not self.count:  # `x` and `count` go together, or alone
            self.one_of("at", "x")
        if self.at is not None:
            self.one_of("at", "count")
        return self


Test = PointCount | Choice[Literal["training", "origin"]] | Range | PointsSection


class Shifted(NamedTuple):
    """Test points from another distribution than the training rows'."""

    size: int
    x: Distribution


class Points(NamedTuple):
    test: Any  # as a `Simulation` takes it
    axes: dict[str, Any]
    words: str
    shifted: Inputs | None = None


def test_axis(given: Any, context: Context) -> Iterator[Any]:
    """The values of `test`, with one for each distribution that is named."""
    for each in as_list(given):
        if not isinstance(each, PointsSection) or each.at is not None:
            yield each
        elif each.x is None:
            yield each.count
        else:
            with at("test", "x"):
                for x in as_list(each.x):
                    yield from (Shifted(each.count or COUNT, d) for d in read_inputs(x, context))


def coordinates(given: Any) -> int:
    """The number of predictors that the test points imply."""
    if isinstance(given, Shifted):
        return len(given.x.names) or 1
    points = as_list(given.at) if isinstance(given, PointsSection) else []
    return max((len(as_list(point)) for point in points), default=1)


def read_test(given: Any, p: int, names: tuple[str, ...]) -> Points:
    """One value of the axis, in a scenario whose p predictors may have names."""
    if isinstance(given, int):
        return Points(given, {"test": str(given)}, f"{given:,} from the distribution of x")
    if isinstance(given, Shifted):
        with at("test", "x"):
            return _shifted(given, p, names)
    if given == "training":
        return Points(given, {"test": given}, "the training rows, with new responses")
    if given == "origin":
        return Points(np.zeros((1, p)), {"test": given}, "the origin")
    with at("test"):
        points = _listed(given, p)
    count = "1 point" if len(points) == 1 else f"{len(points):,} points"
    if isinstance(given, Range):
        label = words = f"{count} from {text(given.start)} to {text(given.to)}"
    elif points.size <= 6:
        label = words = f"at {text(given.at)}"
    else:
        label, words = f"{count} #{digest(given.at)[:4]}", f"{count}, as listed"
    return Points(points, {"test": label}, words)


def _shifted(given: Shifted, p: int, names: tuple[str, ...]) -> Points:
    size, x = given
    if x.names and len(x.names) != p:
        raise Fault(f"has {len(x.names)} predictors, but p is {p}")
    if x.names and names and x.names != names:
        raise Fault(f"must have the predictors {some(names, 12)}, in that order")
    axes = {"test": str(size), "test_x": x.label}
    axes |= {f"test_{key}": value for key, value in x.settings.items()}  # type: ignore[misc]
    return Points(size, axes, f"{size:,} from another distribution: {x.words}", x.inputs(p))


def _listed(given: Range | PointsSection, p: int) -> Floats:
    if isinstance(given, Range):
        if p != 1:
            raise Fault(f"a range needs p = 1, but p is {p}; give a count, or {{at: [[…], …]}}")
        return np.array(given.values(most=limits.TEST_POINTS), dtype=float)[:, None]
    written = as_list(given.at)
    single = p > 1 and not any(isinstance(point, list) for point in written)
    points = [written] if single else [as_list(point) for point in written]
    for i, point in enumerate(points):
        if len(point) != p:
            raise Fault(f"has {len(point)} coordinate(s), but p is {p}", "at", i)
    return np.array(points, dtype=float)
