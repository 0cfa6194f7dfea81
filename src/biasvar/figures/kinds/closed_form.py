"""Least squares through the double-descent peak, beside the formula for its risk."""

import re
from functools import partial
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes

from biasvar.arrays import Floats
from biasvar.errors import StudyError
from biasvar.figures import scales, style
from biasvar.figures.canvas import Canvas, Plot, Plots
from biasvar.figures.families import Family, along, at_best, error_axis, tuned
from biasvar.figures.marks import Pen
from biasvar.figures.paths import Curve, Path
from biasvar.figures.view import View
from biasvar.figures.words import plain, sentences
from biasvar.tables.manifest import ScenarioEntry
from biasvar.tables.thinning import evenly

STANDARD = {"rho": 0, "ar1": 0, "mean": 0, "sd": 1}


class Sweep(NamedTuple):
    """Least squares along p or n across scenarios, or along `predictors` within one."""

    paths: list[Path]
    family: Family | None


def risk(n: Floats, p: Floats, signal: Floats, noise: Floats) -> Floats:
    """The test MSE of minimum-norm least squares with an intercept; NaN where it is infinite.

    The p predictors used are standard normal, their slopes have squared length `signal`, and all
    else in y has variance `noise`. Centring leaves m = n − 1 rows. From the mean of an inverse
    Wishart matrix, the slopes' expected squared error is

        noise · p / (m − p − 1)                          if p < m − 1,
        noise · m / (p − m − 1) + signal · (1 − m/p)     if p > m + 1,

    where the last term is the part of the slopes outside the span of the rows. The means of x and
    y, which set the intercept, are independent of the slopes and add a factor 1 + 1/n.
    """
    m = n - 1
    room = np.abs(m - p) - 1
    variance = noise * np.minimum(p, m) / np.where(room > 0, room, np.nan)
    unseen = signal * np.maximum(p - m, 0) / np.maximum(p, 1)
    return (1 + 1 / n) * (noise + variance + unseen)


def written_truth(view: View, scenario: ScenarioEntry) -> str | None:
    """The truth as the study file gives it, unless its label stands for several."""
    label = str(scenario["axes"].get("truth"))
    truths = (section.get("truth") for section in view.sections)
    found = {str(t[label]) for t in truths if isinstance(t, dict) and label in t} or {label}
    return found.pop() if len(found) == 1 else None


def standard_normal(view: View, scenario: ScenarioEntry) -> bool:
    x = view.setting(scenario, "x")
    normal = x.get("normal") if isinstance(x, dict) else None
    if normal is None and str(x).lower() != "normal":
        return False
    given = {key: scenario["axes"].get(key, (normal or {}).get(key)) for key in STANDARD}
    standard = all(given[key] in (None, value, [value]) for key, value in STANDARD.items())
    return standard and not view.setting(scenario, "standardize")


def squared_slopes(view: View, scenario: ScenarioEntry) -> Floats | None:
    """The truth's, if the scenario is one that `risk` describes."""
    from biasvar.scenarios.truths import read_truth

    written, p = written_truth(view, scenario), len(scenario["predictors"])
    sections = [
        section for section in view.sections if section.get("params") or section.get("generate")
    ]
    if sections or not (
        written
        and standard_normal(view, scenario)
        and view.sampled_test(scenario)
        and scenario["design"] == "random"
        and isinstance(scenario["axes"].get("noise_sd"), int | float)
    ):
        return None
    try:
        truth = read_truth(written)[0]
    except StudyError:  # the user's own function, which drawing must not run
        return None
    intercept = truth(np.zeros((1, p)))
    slopes = truth(np.eye(p)) - intercept
    probe = np.random.default_rng(0).normal(size=(50, p))
    return slopes**2 if np.allclose(truth(probe), intercept + probe @ slopes) else None


def formula(view: View, sweep: Sweep) -> tuple[Floats, Floats] | None:
    """The risk at every whole number along the sweep, if it has one."""
    scenarios = [path.scenario for path in sweep.paths]
    slopes = [s for s in map(partial(squared_slopes, view), scenarios) if s is not None]
    if len(slopes) < len(scenarios):
        return None
    axes = scenarios[0]["axes"]
    n, p, noise = (np.float64(value) for value in (axes["n"], axes["p"], axes["noise_sd"] ** 2))
    known = sweep.family.x(sweep.paths) if sweep.family else sweep.paths[0].complexity
    x = np.arange(known.min(), known.max() + 1)
    if sweep.family is None:
        used = np.append(0, slopes[0].cumsum())[x.astype(int)]
        return x, risk(np.full_like(x, n), x, used, noise + slopes[0].sum() - used)
    signal = np.interp(x, known, [squares.sum() for squares in slopes])
    sizes = {"n": np.full_like(x, n), "p": np.full_like(x, p), sweep.family.axis: x}
    return x, risk(sizes["n"], sizes["p"], signal, np.full_like(x, noise))


def sweeps(view: View) -> list[Sweep]:
    """Those within one scenario, then those across scenarios."""
    paths = [path for scenario in view.varying for path in view.varied(scenario)]
    within = [Sweep([path], None) for path in paths if path.model["parameter"] == "predictors"]
    for family_axis in (axis for axis in ("p", "n") if axis in view.manifest["axes"]):
        found = [
            Sweep(paths, family)
            for family in evenly(along(view, family_axis), 3)
            for paths in family.paths(view).values()
            if paths[0].model["method"] == "linear" and paths[0].model["parameter"] is None
        ]
        if found:
            return [*evenly(within, 1), *found][:3]
    return evenly(within, 3)


def plots(view: View) -> Plots:
    if view.asked and view.gives("truth") and view.loss == "squared" and (found := sweeps(view)):
        title = "Least squares beside its closed form"
        yield Plot(title, ("summary", "tuned"), paint, found)


def paint(view: View, canvas: Canvas, found: list[Sweep]) -> str:
    pen, shown = Pen(view), []
    axes = canvas.panels(len(found), 3, 2.6)
    for ax, (paths, family) in zip(axes, found, strict=True):
        first, name = paths[0], paths[0].model["name"]
        if family:
            x, curves = family.x(paths), [at_best(paths, "test_mse")]
            family.set_axis(ax)
        else:
            x, curves = scales.complexity_axis(ax, first), [first.curve("test_mse")]
            ax.set_xlabel("Predictors used, p")
        dots: style.Look = view.look(name) | {"markevery": 1, "linestyle": "none"}
        curves = [dotted(pen, ax, x, curves[0], plain(first.name), dots)]
        for other, rivals in list(family.paths(view).items())[:6] if family else []:
            if family and other != name:
                curve, remark = tuned(view, rivals, "test_mse")
                pen.line(ax, family.x(rivals), curve, plain(rivals[0].name), **view.look(other))
                pen.remark(remark)
                curves.append(curve)
                shown += rivals
        along_n = family is not None and family.axis == "n"
        peak = first.scenario["axes"]["p"] + 1 if along_n else first.scenario["axes"]["n"] - 1
        if x.min() <= peak <= x.max():
            ax.axvline(peak, color=style.GREY, linestyle=":", linewidth=1, label="p + 1 = n")
        if exact := formula(view, Sweep(paths, family)):
            ax.plot(*exact, label="Closed form", zorder=1, **style.QUANTITIES["formula"])
            pen.remark("The formula is for the mean, which is infinite within 1 of p + 1 = n.")
        else:
            pen.remark(
                "The formula is left out where it does not hold: it needs a linear formula for the"
                " truth, independent normal x redrawn and not standardized, and constant noise."
            )
        error_axis(pen, ax, curves)
        if len(found) > 1:
            place = family.name if family else view.place(first.scenario)
            scales.title(ax, re.sub(r", p = \d+", "", place))  # here p is along the axis
        shown += paths
    scales.label_rows(axes, "Test MSE")
    return sentences(
        lesson(found[0]),
        str(pen),
        view.omissions(shown),
    )


def dotted(pen: Pen, ax: Axes, x: Floats, curve: Curve, label: str, look: style.Look) -> Curve:
    """Dots for the means, and rings for the medians where means are unsteady. Gives them all."""
    heavy = curve.heavy & np.isnan(curve.se) & np.isfinite(curve.median)
    ax.plot(x[~heavy], curve.value[~heavy], label=label, **look)
    if heavy.any():
        ax.plot(x[heavy], curve.median[heavy], label=style.RING, **style.like(look, mfc="white"))
        pen.remark("Where a few replicates decide the mean, a ring gives the median.")
    return curve._replace(value=np.where(heavy, curve.median, curve.value))


def lesson(sweep: Sweep) -> str:
    """Which of its two descents the first panel shows."""
    curve = at_best(sweep.paths, "test_mse") if sweep.family else sweep.paths[0].curve("test_mse")
    errors = curve.usual().value
    peak = int(np.nanargmax(errors))
    if not 0 < peak < len(errors) - 1:
        return "The error of least squares grows without bound as p + 1 nears n."
    first = "falls, then " if np.nanmin(errors[:peak]) < 0.9 * errors[0] else ""
    return (
        f"The error of least squares {first}peaks where it starts to interpolate, at p + 1 = n,"
        " and falls again beyond."
    )
