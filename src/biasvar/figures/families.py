"""Scenarios that differ in one number alone, such as n or p, and so lie along an axis."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from biasvar.arrays import Floats
from biasvar.figures import scales
from biasvar.figures.marks import Pen
from biasvar.figures.options import is_number
from biasvar.figures.paths import Curve, Path, curve_of, joined
from biasvar.figures.view import View, distinguished
from biasvar.figures.vocabulary import AXES
from biasvar.tables.manifest import ScenarioEntry
from biasvar.tables.thinning import evenly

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
    if "snr" in view.manifest["axes"] and all(s["axes"]["snr"] is not None for s in view.scenarios):
        if axis == "noise_sd":
            return []
        others = [other for other in others if other != "noise_sd"]  # it follows from the rest
    groups: dict[tuple[Any, ...], dict[float, ScenarioEntry]] = {}
    for scenario in view.scenarios:
        if is_number(value := scenario["axes"][axis]):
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


def tuned_rows(view: View, metric: str) -> pd.DataFrame:
    """A metric at the complexities that tuning chose, with `estimate` and `mcse`, where known."""
    if metric == view.target():
        rows = view.tuned[view.tuned["loss"] == view.loss]
        rows = rows.rename(columns={"error": "estimate", "se": "mcse"})
    elif "tuned_metrics" in view.tables:
        rows = view.tuned_metrics[view.tuned_metrics["metric"] == metric]
    else:
        rows = pd.DataFrame(columns=["scenario", "model", "estimate", "mcse"])
    return rows.dropna(subset="estimate").set_index(["scenario", "model"])


def tuned(view: View, paths: list[Path], metric: str) -> tuple[Curve, str]:
    """A metric of one model in several scenarios, and a remark on how it was tuned."""
    if all(len(path.whole) == 1 and not path.others for path in paths):
        return at_best(paths, metric), ""
    rows = tuned_rows(view, metric)
    keys = [(path.scenario["label"], path.model["name"]) for path in paths]
    if view.options.complexities or not all(key in rows.index for key in keys):
        remark = f"{view.label(metric)} is at a model's best complexity, not at a tuned one."
        return at_best(paths, metric), remark
    selector = view.manifest["tune"]["selector"]
    by = view.words(view.metric(selector)) if selector else ""
    remark = f"A model with a grid is tuned by its {by}." if by else ""
    return curve_of(rows.loc[keys], "estimate", "mcse"), remark


def error_axis(pen: Pen, ax: Axes, curves: list[Curve], floor: Curve | None = None) -> None:
    """A logarithmic scale where a peak would flatten the rest."""
    values = np.concatenate([pen.shown(curve).value for curve in curves])
    curves = curves if floor is None else [*curves, floor]
    if scales.wide(values, 8) and np.nanmax(values) > 6 * np.nanmedian(values):
        values = np.concatenate([pen.shown(curve).value for curve in curves])
        scales.logarithmic(ax, "y")
        ax.set_ylim(values[values > 0].min() / 1.25, 1.4 * np.nanmax(values))
    else:
        pen.frame(ax, curves, [])
