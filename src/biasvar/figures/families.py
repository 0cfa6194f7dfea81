"""Scenarios that differ in one number alone, such as n or p, and so lie along an axis."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from biasvar.arrays import Floats
from biasvar.figures import scales
from biasvar.figures.marks import Pen
from biasvar.figures.paths import Curve, Path, floats, joined
from biasvar.figures.view import View, distinguished
from biasvar.tables.manifest import ScenarioEntry
from biasvar.tables.thinning import evenly

AXES = {"n": "Training rows, n", "p": "Predictors, p", "noise_sd": "Noise sd"}
POINTS = 60  # the most scenarios along one line


@dataclass(frozen=True)
class Family:
    axis: str
    name: str  # what sets it apart from the other families
    scenarios: list[ScenarioEntry]  # in the order of the axis

    def x(self, paths: list[Path]) -> Floats:
        return np.array([float(path.scenario["axes"][self.axis]) for path in paths])

    def paths(self, view: View) -> dict[str, list[Path]]:
        """Each model's paths along the axis."""
        found: dict[str, list[Path]] = {name: [] for name in view.models}
        for scenario in self.scenarios:
            for path in view.paths(scenario):
                found[path.model["name"]].append(path)
        return {name: paths for name, paths in found.items() if paths}

    def set_axis(self, ax: Axes) -> None:
        values = np.array([float(scenario["axes"][self.axis]) for scenario in self.scenarios])
        scales.number_axis(ax, values, self.axis)
        ax.set_xlabel(AXES.get(self.axis, self.axis))


def at_best(paths: list[Path], metric: str) -> Curve:
    return joined([path.curve(metric).at(path.best) for path in paths])


def families(view: View) -> list[list[Family]]:
    """The families along each of at most two axes, the axis with the longest ones first."""
    found = [along(view, axis) for axis in view.manifest["axes"]]
    return sorted(filter(None, found), key=lambda group: -len(group[0].scenarios))[:2]


def along(view: View, axis: str) -> list[Family]:
    others = [other for other in view.manifest["axes"] if other != axis]
    groups: dict[tuple[Any, ...], dict[float, ScenarioEntry]] = {}
    for scenario in view.scenarios:
        if isinstance(value := scenario["axes"][axis], int | float):
            key = tuple(scenario["axes"][other] for other in others)
            groups.setdefault(key, {})[value] = scenario
    if not any(len(group) > 2 for group in groups.values()):
        return []
    names = distinguished([dict(zip(others, key, strict=True)) for key in groups])
    return [
        Family(axis, name, [group[value] for value in evenly(sorted(group), POINTS)])
        for name, group in zip(names, groups.values(), strict=True)
        if len(group) > 2
    ]


def tuned(pen: Pen, paths: list[Path]) -> Curve:
    """A model's error along the axis: as cross-validation tunes it, where it does."""
    view, best = pen.view, at_best(paths, pen.view.target())
    if all(len(path) == 1 for path in paths):
        return best
    rows = view.tuned
    rows = rows[(rows["model"] == paths[0].model["name"]) & (rows["loss"] == view.loss)]
    rows = rows.set_index("scenario").reindex([path.scenario["label"] for path in paths])
    if rows["error"].isna().any():
        pen.remark("Where no cross-validation tuned it, a model is at its best complexity.")
        return best
    pen.remark("A model with a grid is tuned by cross-validation in each replicate.")
    return Curve(floats(rows["error"]), floats(rows["se"]), floats(rows["error"]))


def error_axis(pen: Pen, ax: Axes, curves: list[Curve], floor: Curve | None = None) -> None:
    """A logarithmic scale where a peak would flatten the rest."""
    values = np.concatenate([curve.value for curve in curves])
    curves = curves if floor is None else [*curves, floor]
    if scales.wide(values, 8) and np.nanmax(values) > 6 * np.nanmedian(values):
        values = np.concatenate([curve.value for curve in curves])
        scales.logarithmic(ax, "y")
        ax.set_ylim(values[values > 0].min() / 1.25, 1.4 * np.nanmax(values))
    else:
        pen.frame(ax, curves, [])
