"""Error along an axis of the study: learning curves, the cost of dimension, of noise."""

import numpy as np

from biasvar.arrays import Floats
from biasvar.figures import lessons, scales, style
from biasvar.figures.canvas import Canvas, Plot, Plots
from biasvar.figures.families import Family, at_best, error_axis, families, tuned
from biasvar.figures.marks import Pen, look
from biasvar.figures.parts import Parts, decompositions
from biasvar.figures.paths import Path
from biasvar.figures.view import MODELS, PANELS, View, arranged
from biasvar.figures.words import number, plain, roughly, sentences
from biasvar.tables.thinning import evenly


def plots(view: View) -> Plots:
    for i, group in enumerate(families(view)):
        axis, shown = group[0].axis, [f for f in evenly(group, PANELS) if f.paths(view)]
        if i == 0 and decompositions(view) and axis != "n" and not view.asked:
            shown = [f for f in shown if len(f.paths(view)) > 1]  # a lone model's parts say more
        if shown and (view.asked or axis != "p" or "closed_form" not in view.listed):
            title = "Learning curves" if axis == "n" else f"Error against {axis}"
            yield Plot(title, ("summary", "tuned"), paint, shown)


def paint(view: View, canvas: Canvas, group: list[Family]) -> str:
    """A line for each model and metric. The first metric has the model's look."""
    usual = [view.target(), view.floor()]
    if group[0].axis == "n" and len(view.models) <= 4:
        usual.append(view.metric("train"))
    if group[0].axis == "snr" and "relative_test_error" in view.metrics:
        usual = ["relative_test_error"]  # the noise itself changes along this axis
    metrics = view.curves(usual)
    lead, *rest = [metric for metric in metrics if metric != view.floor()] or metrics
    lines = [list(family.paths(view).values())[:MODELS] for family in group]
    pen = Pen(view, (tuned(view, paths, lead)[0] for panel in lines for paths in panel))
    axes = canvas.panels(len(group))
    for ax, family, panel in zip(axes, group, lines, strict=True):
        curves = []
        for paths in panel:
            own, name = view.look(paths[0].model["name"]), plain(paths[0].name)
            for turn, metric in enumerate([lead, *rest]):
                curve, remark = tuned(view, paths, metric)
                curves.append(curve)
                pen.remark(remark)
                label = f"{name}, {view.options.labels.get(metric, view.words(metric))}"
                lesser: style.Look = {"linestyle": (0, (1, turn)), "mfc": "white", "linewidth": 1.1}
                if turn:
                    pen.line(ax, family.x(paths), curve, label, band=False, **own | lesser)
                else:
                    pen.line(ax, family.x(paths), curve, name, **own)
        longest = max(panel, key=len)
        floor = at_best(longest, view.floor())
        if floored := view.floor() in metrics and view.floor() != lead and np.any(floor.value > 0):
            label = view.label(view.floor())
            ax.plot(family.x(longest), floor.value, label=label, **look(view, view.floor()))
        error_axis(pen, ax, curves, floor if floored else None)
        family.set_axis(ax)
        scales.title(ax, family.name)
    scales.label_rows(axes, pen.axis_label(view.axis_label([lead, *rest])))
    return sentences(
        lesson(pen, group[0], lines[0], lead),
        f"A line with only a model's name is its {view.words(lead)}." if rest else "",
        str(pen),
        view.omissions([path for panel in lines for paths in panel for path in paths]),
    )


def lesson(pen: Pen, family: Family, lines: list[list[Path]], metric: str) -> str:
    """Of the first panel: who leads at each end, and how far the leader moves."""
    view = pen.view
    values = {paths[0].name: pen.shown(tuned(view, paths, metric)[0]).value for paths in lines}
    first, last = (
        lessons.leader(view, {name: curve[end] for name, curve in values.items()}, metric)
        for end in (0, -1)
    )
    low, high = (number(family.scenarios[end]["axes"][family.axis]) for end in (0, -1))
    opening = f"As {family.axis} grows from {low} to {high}"
    opening += f" ({plain(family.name, 60, 1)})" if family.name else ""
    if first != last and view.manifest["metrics"][metric]["better"]:
        passes = f"the lead in {view.words(metric)} passes from {first} to {last}"
        return f"{opening}, {passes}{takeover(view, family, values, metric)}."
    moves = [
        f"from {roughly(curve[0])} to {roughly(curve[-1])} for {plain(name, 40, 1)}"
        for name, curve in values.items()
        if len(values) < 3 or plain(name, 60, 1) == last
    ]
    return f"{opening}, {view.words(metric)} goes {', and '.join(moves)}."


def takeover(view: View, family: Family, values: dict[str, Floats], metric: str) -> str:
    """Where the last leader takes the lead for good, if every model runs the whole axis."""
    if any(len(curve) != len(family.scenarios) for curve in values.values()):
        return ""
    leaders = [
        lessons.leader(view, {name: curve[i] for name, curve in values.items()}, metric)
        for i in range(len(family.scenarios))
    ]
    before = max(i for i, leader in enumerate(leaders) if leader != leaders[-1])
    low, high = (number(s["axes"][family.axis]) for s in family.scenarios[before : before + 2])
    return f", between {low} and {high}"


def part_plots(view: View) -> Plots:
    group = [family for group in families(view)[:1] for family in group if family.paths(view)]
    if group and (parts := decompositions(view)):
        title = f"Bias and variance against {group[0].axis}"
        yield Plot(title, ("summary",), paint_parts, parts[0], group)


def beside_the_peak(errors: Floats) -> float:
    """A ceiling that keeps both ends of a trend, though not a spike between them."""
    errors = errors[np.isfinite(errors)]
    return float(2.5 * max(errors[0], errors[-1], np.quantile(errors, 0.3)))


def paint_parts(view: View, canvas: Canvas, parts: Parts, group: list[Family]) -> str:
    pen, metrics = Pen(view), view.curves(parts.metrics)
    width = max(len(family.paths(view)) for family in evenly(group, PANELS))
    chosen = evenly(group, max(1, PANELS // width))
    cells, columns = arranged(
        [[(family, paths) for paths in family.paths(view).values()][:MODELS] for family in chosen]
    )
    axes = canvas.panels(len(cells), columns)
    for ax, (family, paths) in zip(axes, cells, strict=True):
        curves = {metric: at_best(paths, metric) for metric in metrics}
        if parts.floor in curves and not np.any(curves[parts.floor].value > 0):
            del curves[parts.floor]
        total = at_best(paths, parts.total)
        if total.wild and parts.bias in curves:  # there, the estimate of bias² is only noise
            bias = curves[parts.bias]
            wild = total.heavy & (total.value > beside_the_peak(total.value))
            curves[parts.bias] = bias._replace(value=np.where(wild, np.nan, bias.value))
        pen.metrics(ax, family.x(paths), curves)
        totals = [total] if parts.total in curves else []
        pen.frame(ax, list(curves.values()), totals, True, beside_the_peak)
        family.set_axis(ax)
        scales.title(ax, paths[0].name, family.name)
    scales.align(axes, [family.name for family, _ in cells])
    scales.label_rows(axes, view.axis_label(metrics) if view.options.curves else parts.measure)
    shown = [path for _, paths in cells for path in paths]
    varied = any(len(path) > 1 for path in shown)
    return sentences(
        view.lesson(lesson_of_parts(view, parts, cells), parts.total),
        parts.identity,
        "A model with a grid is at its best complexity in each scenario." if varied else "",
        str(pen),
        view.omissions(shown),
    )


def lesson_of_parts(view: View, parts: Parts, cells: list[tuple[Family, list[Path]]]) -> str:
    """What a peak is made of, or else what is left at the far end of the panels."""
    axis = cells[0][0].axis
    if not parts.bias:
        return f"Part of the error at each {axis} is the variance between training sets."
    several = len({family.name for family, _ in cells}) > 1
    ends: dict[str, str] = {}  # for each outcome, the first panel that has it
    for family, paths in cells:
        name = plain(f"{paths[0].name} ({family.name})" if several else paths[0].name, 80, 1)
        bias, variance = (at_best(paths, metric).value for metric in (parts.bias, parts.variance))
        excess = np.nan_to_num(bias + variance)
        larger = np.where(bias > variance, "bias", "variance")
        if excess.max() > 3 * max(excess[0], excess[-1]) > 0:
            peak = int(excess.argmax())
            place = f"{axis} = {number(family.x(paths)[peak])}"
            return f"The error of {name} peaks near {place}, and that peak is {larger[peak]}."
        ends.setdefault(
            "almost nil" if excess[-1] < 0.05 * excess[0] else f"mostly {larger[-1]}", name
        )
    opening = f"At the largest {axis}, the error that a better fit could remove is"
    if len(ends) == 1:
        return f"{opening} {min(ends)}."
    contrast = [f"{outcome} for {name}" for outcome, name in ends.items()]
    return f"{opening} {contrast[0]}, but {contrast[1]}."
