"""Any metric against any axis of the study, or against complexity, on seaborn."""

from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from biasvar.errors import Fault, StudyError
from biasvar.figures import scales, style
from biasvar.figures.canvas import Canvas, Plot, Plots
from biasvar.figures.options import is_number
from biasvar.figures.paths import Curve
from biasvar.figures.points import gather
from biasvar.figures.view import View
from biasvar.figures.vocabulary import AXES
from biasvar.figures.words import number, plain, roughly, sentences
from biasvar.tables.words import capital, listed

MOST_PANELS = 36
MOST_LINES = 30
PARAMETER = "varied parameter"  # a column that makes panels; their x labels tell them apart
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
        words = listed(view.options.labels.get(metric, view.words(metric)) for metric in metrics)
        title = f"{capital(words)} against {column_name(view, x)}"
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
    given = {x, view.options.hue, view.options.row, view.options.col}
    points, remarks = gather(view, metrics, {column for column in given if column})
    if x == "complexity" and "model" not in (view.options.row, view.options.col):
        points = by_parameter(points)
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
    shown = []  # each panel's metrics
    for ax, (row, col) in zip(axes, product(rows, cols), strict=True):
        own = among(among(points, roles.row, row), roles.col, col)
        panel(ax, view, points, own, roles)
        facets = {
            c: v for c, v in zip(roles.row + roles.col, row + col, strict=True) if c != "metric"
        }
        scales.title(ax, name_of(view, list(facets), tuple(facets.values())))
        shown.append(tuple(m for m in metrics if m in set(own["metric"])))
    if "metric" not in roles.row + roles.col:
        shown = [tuple(metrics)] * len(axes)
    canvas.like_first = {"y": [ax for ax, own in zip(axes, shown, strict=True) if own == shown[0]]}
    label_axes(view, axes, shown, roles, " (median)" if wild else "")
    opening = lesson(view, points, roles, metrics[0])
    return sentences(opening, *dict.fromkeys(remarks), view.scope(view.scenarios))


def panel(ax: Axes, view: View, points: pd.DataFrame, own: pd.DataFrame, roles: Roles) -> None:
    """Its `own` of all the points. Along names, dots stand side by side and are not joined."""
    x, hues = roles.x, levels(points, roles.hue)
    place = x_axis(ax, view, points if x != "complexity" or own.empty else own, x)
    named = not all(map(is_number, place))
    for turn, hue in enumerate(hues):
        look, shift = look_of(view, roles.hue, hue, hues), 0.0
        if named:
            look, shift = look | {"linestyle": "none"}, 0.5 * ((turn + 0.5) / len(hues) - 0.5)
        shifted = {value: at + shift for value, at in place.items()}
        rows = among(own, roles.hue, hue)
        # A line with a single model or metric takes its colour, though the legend names neither.
        names = [
            rows[column].iloc[0] for column in ("model", "metric") if rows[column].nunique() == 1
        ]
        if not roles.hue:
            look["color"] = view.colour(*names) or look["color"]
        line(ax, rows, x, shifted, plain(name_of(view, roles.hue, hue)), look)


def look_of(view: View, columns: list[str], level: Level, every: list[Level]) -> style.Look:
    """The first column gives the colour, and any others the dash and the marker."""
    if not columns:
        return style.series(0)
    firsts, rests = (
        dict.fromkeys(each[:1] for each in every),
        dict.fromkeys(each[1:] for each in every),
    )
    by_model = columns[0] == "model"
    look = view.look(level[0]) if by_model else style.series(list(firsts).index(level[:1]))
    if len(columns) > 1:
        look = style.series(list(rests).index(level[1:])) | {"color": look["color"]}
    return look


def by_parameter(points: pd.DataFrame) -> pd.DataFrame:
    """Unlike parameters cannot share an axis. A model that varies none is shown beside each."""
    own = points["path"].map(lambda path: path.model["parameter"])
    if own.nunique() < 2:
        return points
    parts = (
        points[own.isna() | (own == name)].assign(**{PARAMETER: name})
        for name in own.dropna().unique()
    )
    return pd.concat(parts, ignore_index=True)


def cast(view: View, points: pd.DataFrame, x: str) -> Roles:
    """Whatever else tells points apart gets a role that is free, so that nothing is averaged."""
    given = [view.options.hue, view.options.row, view.options.col]
    hue, row, col = ([column] if column else [] for column in given)
    if points[x].isna().all():
        raise Fault(f"these models and scenarios have no {x}", "x")
    if PARAMETER in points:
        col.append(PARAMETER)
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
        elif column == "metric" and view.axis_label(list(points["metric"].unique())) != "Value":
            hue.append(column)  # they are in the same units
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
    names = {"model": view.name, "metric": view.label, "selector": view.selector_label}
    if column == "scenario":
        return next(view.place(s) or value for s in view.scenarios if s["label"] == value)
    if column in names:
        return names[column](value)
    return number(value) if is_number(value) else str(value)


def name_of(view: View, columns: list[str], level: Level) -> str:
    """Such as "ridge, n = 50"."""
    parts = []
    for column, value in zip(columns, level, strict=True):
        if not pd.isna(value) and column != PARAMETER:
            text = word(view, column, value)
            bare = column in ("model", "metric", "scenario", "truth", "selector")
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
        ax.autoscale_view(scalex=False)
    points = points.dropna(subset=x)
    if points.empty:
        return
    along, y = points[x].map(place).to_numpy(float), points["value"].to_numpy(float)
    look = look | {"markeredgewidth": 0, "markersize": 4.5 if len(y) <= 15 else 2.5}
    sns.lineplot(x=along, y=y, estimator=None, label=label or None, legend=False, ax=ax, **look)
    half = points["half"].to_numpy(float)
    if np.any(half > 0):
        bars: style.Look = {"color": look["color"], "linewidth": 0.9, "label": style.PART + label}
        ax.vlines(along, y - half, y + half, **bars)


def label_axes(
    view: View, axes: list[Axes], shown: list[tuple[str, ...]], roles: Roles, suffix: str
) -> None:
    """Panels of the same metrics share their y axis, along a row if `row` was given one."""
    columns = scales.columns(axes[0]) if len(axes) > 1 else 1
    alike: dict[Any, list[Axes]] = {}
    for i, (ax, metrics) in enumerate(zip(axes, shown, strict=True)):
        alike.setdefault((metrics, i // columns if roles.row else 0), []).append(ax)
        if metrics and (i % columns == 0 or metrics != shown[i - 1]):
            ax.set_ylabel(view.axis_label(metrics) + suffix)
        else:
            ax.tick_params(labelleft=False)
        if roles.row and roles.x != "complexity" and i < len(axes) - columns:
            ax.set_xlabel("")
    for group in alike.values():
        ends = np.array([ax.dataLim.intervaly for ax in group if ax.has_data()] or [(0, 1)])
        for ax in group:
            scales.limit(ax, ends.min(), ends.max())


def lesson(view: View, points: pd.DataFrame, roles: Roles, metric: str) -> str:
    """Of the first panel: which lines are best at each end of x, or else how far they move."""
    points, words = points[points["metric"] == metric].dropna(subset=roles.x), view.words(metric)
    if points.empty:
        return f"Each line is {words}."
    facets = [column for column in roles.row + roles.col if column != "metric"]
    hue = [column for column in roles.hue if column != "metric"]
    panel = levels(points, facets)[0]
    points, place = among(points, facets, panel), name_of(view, facets, panel)
    words = f"the number of {words}" if metric == "nonzeros" else words
    subject = f"For {plain(place, 80, 1)}, {words}" if place else capital(words)
    along = levels(points, [roles.x])
    if not all(is_number(value) for (value,) in along):  # names have no ends
        return f"{subject} {span(view, points, [roles.x, *hue])}."
    first, last = (among(points, [roles.x], along[end]) for end in (0, -1))
    start, end = (plain(name_of(view, [roles.x], along[end]), 60, 1) for end in (0, -1))
    if len(along) == 1:
        return f"{subject} {span(view, points, hue)} at {end}."
    if len(last) == 1 or np.allclose(last["value"].min(), last["value"].max()):
        before, after = roughly(first["value"].mean()), roughly(last["value"].mean())
        return f"{subject} goes from {before} at {start} to {after} at {end}."
    if not view.manifest["metrics"][metric]["better"]:
        return f"{subject} {span(view, last, hue)} at {end}."
    early, late = (leaders(view, rows, hue, metric) for rows in (first, last))
    best = f"{subject} is {view.extreme(metric)} for {early}"
    if early == late:
        return f"{best}, both at {start} and at {end}."
    return f"{best} at {start}, but for {late} at {end}."


def names_of(view: View, points: pd.DataFrame, columns: list[str]) -> list[str]:
    return [plain(name_of(view, columns, tuple(row)), 80, 1) for row in points[columns].to_numpy()]


def span(view: View, points: pd.DataFrame, columns: list[str]) -> str:
    """The least and the greatest of these points, and whose they are."""
    ends = points.sort_values("value").iloc[[0, -1]]
    low, high = map(roughly, ends["value"])
    if low == high:
        return f"is {low}"
    lowest, highest = names_of(view, ends, columns)
    return f"runs from {low} for {lowest} to {high} for {highest}"


def leaders(view: View, points: pd.DataFrame, hue: list[str], metric: str) -> str:
    """The best line here, with any that lie within its bar."""
    points = points.sort_values("value", ascending=metric not in view.maximised, kind="stable")
    best = points.iloc[0]
    close = (points["value"] - best["value"]).abs() <= np.nan_to_num(best["half"])
    return listed(names_of(view, points[close], hue), 4)
