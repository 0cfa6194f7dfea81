"""Any metric against any axis of the study, or against complexity, on seaborn."""

from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from biasvar.errors import Fault, StudyError
from biasvar.figures import lessons, scales, style
from biasvar.figures.canvas import Canvas, Plot, Plots
from biasvar.figures.families import AXES, tuned
from biasvar.figures.options import is_number
from biasvar.figures.paths import Curve, Path
from biasvar.figures.view import View
from biasvar.figures.words import number, plain, roughly, sentences
from biasvar.tables.words import listed

MOST_PANELS = 36
MOST_LINES = 30
Level = tuple[Any, ...]  # the values of the columns that one line, row or column of panels has


class Roles(NamedTuple):
    """The columns of the points that go along x, and that tell lines and panels apart."""

    x: str
    hue: list[str]
    row: list[str]
    col: list[str]


def plots(view: View) -> Plots:
    if view.asked and any(view.paths(scenario) for scenario in view.scenarios):
        metrics = list(view.options.y or view.options.curves or [view.target()])
        x = view.options.x or usual_x(view)
        title = f"{listed(view.label(metric) for metric in metrics)} against {x}"
        yield Plot(title, ("summary", "tuned"), paint, metrics, x)


def usual_x(view: View) -> str:
    """The axis with the most numbers; else complexity, if it varies; else the models."""
    taken = (view.options.hue, view.options.row, view.options.col)
    counts = {
        axis: len({s["axes"][axis] for s in view.scenarios if is_number(s["axes"][axis])})
        for axis in view.manifest["axes"]
        if axis not in taken and (axis != "noise_sd" or "snr" not in view.manifest["axes"])
    }
    if max(counts.values(), default=0) > 1:
        return max(counts, key=counts.__getitem__)
    return "complexity" if view.varying and "complexity" not in taken else "model"


def paint(view: View, canvas: Canvas, metrics: list[str], x: str) -> str:
    points, remarks = gather(view, metrics, x)
    roles = cast(view, points, x)
    if wild := Curve(*(points[part].to_numpy() for part in Curve._fields)).wild:
        points = points.assign(value=points["median"].fillna(points["value"]), se=np.nan)
        remarks.append("Points are medians, because a few wild fits decide some means.")
    elif points["se"].gt(0).any():
        remarks.append(f"Bars are {view.interval}.")
    points["half"] = view.reach * points["se"]
    hues, rows, cols = (levels(points, columns) for columns in roles[1:])
    if len(rows) * len(cols) > MOST_PANELS or len(hues) > MOST_LINES:
        raise StudyError(
            f"this would be {len(rows) * len(cols)} panels of {len(hues)} lines, and a figure holds"
            f" {MOST_PANELS} of {MOST_LINES}; choose fewer with scenario, model or complexities"
        )
    across = len(cols) if roles.row else min(len(cols), 4)
    axes = canvas.panels(len(rows) * len(cols), across, 2.5 if len(rows) == 1 else 1.9)
    for ax, (row, col) in zip(axes, product(rows, cols), strict=True):
        own = among(among(points, roles.row, row), roles.col, col)
        place = x_axis(ax, view, points if x != "complexity" or own.empty else own, x)
        for turn, hue in enumerate(hues):
            label = plain(name_of(view, roles.hue, hue))
            look = view.look(hue[0]) if roles.hue == ["model"] else style.series(turn)
            line(ax, among(own, roles.hue, hue), x, place, label, look)
        scales.title(
            ax,
            ", ".join(filter(None, [name_of(view, roles.row, row), name_of(view, roles.col, col)])),
        )
    if "metric" in roles.row + roles.col:
        canvas.like_first = {
            "y": axes[: len(cols)] if "metric" in roles.row else axes[:: len(cols)]
        }
    label_axes(view, axes, roles, len(cols), points, " (median)" if wild else "")
    return sentences(
        lesson(view, points, roles, metrics[0]), *dict.fromkeys(remarks), view.scope(view.scenarios)
    )


def gather(view: View, metrics: list[str], x: str) -> tuple[pd.DataFrame, list[str]]:
    """One row for each point that could be drawn, and remarks on how models were tuned."""
    drawn = {x, view.options.hue, view.options.row, view.options.col} - {None}
    further = any(str(column).startswith("param_") for column in drawn)
    along = "complexity" in drawn or bool(view.options.complexities)
    records, remarks = [], []

    def record(path: Path, metric: str, curve: Curve, i: int, **columns: Any) -> None:
        where = {"scenario": path.scenario["label"], "model": path.model["name"], "metric": metric}
        numbers = {name: part[i] for name, part in curve._asdict().items()}
        records.append(path.scenario["axes"] | where | columns | {"path": path} | numbers)

    for model, metric in product(view.models, metrics):
        if not (along or further):
            paths = [p for s in view.scenarios for p in view.paths(s) if p.model["name"] == model]
            if paths:
                curve, remark = tuned(view, paths, metric)
                remarks.append(remark)
                for i, path in enumerate(paths):
                    record(path, metric, curve, i)
            continue
        for path in (p for s in view.scenarios for p in view.narrowed(view.slices(s, model))):
            curve, others = path.curve(metric), {f"param_{k}": v for k, v in path.others.items()}
            for i in range(len(path)) if along else [path.best]:
                value = path.values[i] if along and path.setting(i) else None
                record(path, metric, curve, i, complexity=value, **others)
        if not along:
            remarks.append("Each point is at the best value of its model's first parameter.")
    points = pd.DataFrame(records)
    if points.empty or points["value"].isna().all():
        raise Fault("these models and scenarios have no value of it", "y")
    points = points.dropna(subset="value")
    missing = {column: None for column in drawn if column not in points}
    return points.assign(**missing), remarks  # type: ignore[arg-type]


def cast(view: View, points: pd.DataFrame, x: str) -> Roles:
    """Whatever else tells points apart gets a role that is free, so that nothing is averaged."""
    given = [view.options.hue, view.options.row, view.options.col]
    hue, row, col = ([column] if column else [] for column in given)
    if points[x].isna().all():
        raise Fault(f"these models and scenarios have no {x}", "x")
    parameters = {path.model["parameter"] for path in points["path"]} - {None}
    if x == "complexity" and len(parameters) > 1 and "model" not in given:
        col.append("model")  # unlike parameters cannot share an axis
    further = [str(column) for column in points if str(column).startswith("param_")]
    axes = sorted(view.manifest["axes"], key=lambda axis: axis == "noise_sd")
    for column in ("model", "metric", *further, "complexity", *axes, "scenario"):
        used = list(dict.fromkeys([x, *hue, *row, *col]))
        if column not in points or column in used:
            continue
        beside = [] if column in ("model", "metric") else used  # an axis may follow from others
        if len(levels(points, [*beside, column])) == len(levels(points, beside)):
            continue
        if column in (*further, "complexity") and hue[:1] == ["model"]:
            hue.append(column)  # only some models have it, so it cannot make a panel
        else:
            next((role for role in (hue, col, row) if not role), col).append(column)
    return Roles(x, hue, row, col)


def levels(points: pd.DataFrame, columns: list[str]) -> list[Level]:
    """Their distinct values: numbers in order, and names as the study has them."""
    if not columns:
        return [()]
    rows = points[columns].drop_duplicates().astype(object)
    found = [tuple(row) for row in rows.where(rows.notna(), None).to_numpy()]
    return sorted(found) if all(is_number(v) for level in found for v in level) else found


def among(points: pd.DataFrame, columns: list[str], level: Level) -> pd.DataFrame:
    for column, value in zip(columns, level, strict=True):
        points = points[points[column].isna() if value is None else points[column] == value]
    return points


def word(view: View, column: str, value: Any) -> str:
    names = {"model": view.name, "metric": view.label}
    if column in names:
        return names[column](value)
    return number(value) if is_number(value) else str(value)


def name_of(view: View, columns: list[str], level: Level) -> str:
    """Such as "ridge, n = 50"."""
    parts = []
    for column, value in zip(columns, level, strict=True):
        if not pd.isna(value):
            text = word(view, column, value)
            bare = column in ("model", "metric", "scenario", "truth")
            parts.append(text if bare else f"{column_name(view, column)} = {text}")
    return ", ".join(parts)


def column_name(view: View, column: str) -> str:
    parameters = {model["parameter"] for model in view.models.values()} - {None}
    if column == "complexity" and len(parameters) == 1:
        return str(parameters.pop())
    return column.removeprefix("param_")


def x_axis(ax: Axes, view: View, points: pd.DataFrame, x: str) -> dict[Any, float]:
    """Set it up, and give the place of each value along it."""
    values = [value for (value,) in levels(points, [x]) if value is not None]
    paths = [path for path in points["path"] if len(path.whole) > 1]
    if (
        x == "complexity"
        and paths
        and {path.model["parameter"] for path in paths} == {paths[0].model["parameter"]}
    ):
        longest = max(paths, key=len)
        if set(values) <= set(longest.values):
            places = scales.complexity_axis(ax, longest)
            ax.xaxis.set_inverted(False)  # here numbers rise to the right, whatever is flexible
            return dict(zip(longest.values, places, strict=True))
    ax.set_xlabel(AXES.get(x) or plain(column_name(view, x), 80, 1))
    if values and all(map(is_number, values)):
        scales.number_axis(ax, np.array(values, float), x)
        return {value: float(value) for value in values}
    scales.set_names(ax.xaxis, range(len(values)), [plain(word(view, x, v), 20) for v in values])
    ax.set_xlim(-0.4, len(values) - 0.6)
    return {value: float(i) for i, value in enumerate(values)}


def line(
    ax: Axes, points: pd.DataFrame, x: str, place: dict[Any, float], label: str, look: style.Look
) -> None:
    import seaborn as sns

    for level in points.loc[points[x].isna(), "value"]:  # such as a model with no complexity
        ax.axhline(level, label=label, **style.like(look, marker=None))
    points = points.dropna(subset=x)
    if points.empty:
        return
    along, y = points[x].map(place).to_numpy(float), points["value"].to_numpy(float)
    if scales.is_named(ax.xaxis) and x in ("model", "metric"):
        look = look | {"linestyle": "none"}  # nothing lies between two names
    look = look | {"markeredgewidth": 0, "markersize": 4.5 if len(y) <= 15 else 2.5}
    sns.lineplot(x=along, y=y, estimator=None, label=label or None, legend=False, ax=ax, **look)
    half = points["half"].to_numpy(float)
    if np.any(half > 0):
        bars: style.Look = {"color": look["color"], "linewidth": 0.9, "label": style.PART + label}
        ax.vlines(along, y - half, y + half, **bars)


def label_axes(
    view: View, axes: list[Axes], roles: Roles, columns: int, points: pd.DataFrame, suffix: str
) -> None:
    """Panels of one metric share their y axis, along a row if there are several."""
    metrics = list(points["metric"].unique())
    if "metric" not in roles.col:
        width = columns if roles.row else len(axes)
        for row in (axes[i : i + width] for i in range(0, len(axes), width)):
            ends = np.array([ax.get_ylim() for ax in row if ax.has_data()] or [(0, 1)])
            for ax in row:
                ax.set_ylim(ends.min(), ends.max())
                ax.tick_params(labelleft=ax is row[0] or not roles.row)
    scales.label_rows(axes, view.axis_label(metrics) + suffix)
    if roles.row == ["metric"]:
        for ax, metric in zip(axes[::columns], metrics, strict=True):
            ax.set_ylabel(view.label(metric) + suffix)
    if roles.row and roles.x != "complexity":
        for ax in axes[:-columns]:
            ax.set_xlabel("")


def lesson(view: View, points: pd.DataFrame, roles: Roles, metric: str) -> str:
    """Of the first panel: which line is best at each end of x, or else how far the metric moves."""
    points, words = points[points["metric"] == metric].dropna(subset=roles.x), view.words(metric)
    if points.empty:
        return f"Each line is {words}."
    facets = [column for column in roles.row + roles.col if column != "metric"]
    panel = levels(points, facets)[0]
    points, place = among(points, facets, panel), name_of(view, facets, panel)
    opening = f"At {plain(place, 80, 1)}," if place else "Here"
    first, *_, last = 2 * levels(points, [roles.x])
    ends = [among(points, [roles.x], level) for level in (first, last)]
    start, end = (plain(name_of(view, [roles.x], level), 60, 1) for level in (first, last))
    hue = [column for column in roles.hue if column != "metric"]
    if len(levels(points, hue)) == 1 or not view.manifest["metrics"][metric]["better"]:
        low, high = (roughly(rows["value"].mean()) for rows in ends)
        mean = ", on average over the lines" if len(ends[0]) > 1 else ""
        return f"{opening} {words} goes from {low} at {start} to {high} at {end}{mean}."
    leaders = []
    for rows in ends:
        names = [name_of(view, hue, tuple(level)) for level in rows[hue].to_numpy(object)]
        leaders.append(lessons.leader(view, dict(zip(names, rows["value"], strict=True)), metric))
    best = f"{opening} the {view.extreme(metric)} {words} is that of {leaders[0]}"
    if leaders[0] == leaders[1]:
        return f"{best}, both at {start} and at {end}."
    return f"{best} when {start}, but of {leaders[1]} when {end}."
