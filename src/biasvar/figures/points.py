"""The points of a `lines` figure: metrics of models in scenarios, as one long table."""

from itertools import product
from typing import Any

import pandas as pd

from biasvar.errors import Fault
from biasvar.figures.families import tuned
from biasvar.figures.options import OF_SELECTION
from biasvar.figures.paths import Curve, Path, curve_of
from biasvar.figures.view import View

Record = dict[str, Any]


def gather(view: View, metrics: list[str], drawn: set[str]) -> tuple[pd.DataFrame, list[str]]:
    """One row for each point, with its `Curve`'s parts, and remarks on how models were tuned.

    `drawn` names the columns that the figure shows, which decide what a point is.
    """
    along = "complexity" in drawn or bool(view.options.complexities)
    further = any(column.startswith("param_") for column in drawn)
    records, remarks = [], []
    for model, metric in product(view.models, metrics):
        paths = [p for s in view.scenarios for p in view.paths(s) if p.model["name"] == model]
        if not paths:
            continue
        if metric not in view.metrics and metric in OF_SELECTION:
            records += of_selection(view, paths, metric, drawn)
        elif along or further:
            records += of_grids(view, model, metric, along)
            remarks.append(
                "" if along else "Each point is at the best value of the first parameter."
            )
        else:
            curve, remark = tuned(view, paths, metric)
            records += [record(path, metric, curve, i) for i, path in enumerate(paths)]
            remarks.append(remark)
    points = pd.DataFrame(records)
    if points.empty or points["value"].isna().all():
        raise Fault("these models and scenarios have no value of it", "y")
    missing = {column: None for column in drawn if column not in points}
    return points.dropna(subset="value").assign(**missing), remarks


def record(path: Path, metric: str, curve: Curve, i: int) -> Record:
    where = {"scenario": path.scenario["label"], "model": path.model["name"], "metric": metric}
    numbers = {name: part[i] for name, part in curve._asdict().items()}
    return path.scenario["axes"] | where | numbers | {"path": path}


def of_grids(view: View, model: str, metric: str, along: bool) -> list[Record]:
    """At every setting; or, unless `along` complexity, at the best of each slice."""
    records = []
    for path in (p for s in view.scenarios for p in view.narrowed(view.slices(s, model))):
        curve, others = path.curve(metric), {f"param_{k}": v for k, v in path.others.items()}
        for i in range(len(path)) if along else [path.best]:
            value = path.values[i] if along and path.setting(i) else None
            records.append(record(path, metric, curve, i) | others | {"complexity": value})
    return records


def of_selection(view: View, paths: list[Path], metric: str, drawn: set[str]) -> list[Record]:
    """Under the selector and the rule that tune, unless the figure compares them."""
    table = view.selection_summary[view.selection_summary["loss"] == view.loss]
    for column in {"selector", "rule"} - drawn:
        table = table[table[column] == view.manifest["tune"][column]]
    records = []
    for path in paths:
        rows = path.select(table)
        curve = curve_of(rows, metric, f"{metric}_mcse")
        for i, (selector, rule) in enumerate(zip(rows["selector"], rows["rule"], strict=True)):
            records.append(record(path, metric, curve, i) | {"selector": selector, "rule": rule})
    return records
