"""The `test` key of a scenario: where fits are judged."""

from typing import Any

import numpy as np

from biasvar.arrays import Floats
from biasvar.seeds import digest
from biasvar.study import limits
from biasvar.study.faults import Fault, at
from biasvar.study.forms import Range, listed, text
from biasvar.study.scenario_section import PointsSection


def read_test(given: Any, p: int) -> tuple[Any, str, str]:
    """What a simulation takes as its test points, their label, and the same in words."""
    if isinstance(given, int):
        return given, str(given), f"{given:,} from the distribution of x"
    if given == "training":
        return given, given, "the training rows, with new responses"
    if given == "origin":
        return np.zeros((1, p)), given, "the origin"
    with at("test"):
        points = _points(given, p)
    count = f"{len(points):,} point{'s' * (len(points) > 1)}"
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
