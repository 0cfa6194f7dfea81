"""One predictor: a training set with a rigid, a best and a flexible fit, beside the errors."""

from biasvar.figures import samples, scales, style
from biasvar.figures.canvas import Canvas, Plot, Plots
from biasvar.figures.marks import Pen
from biasvar.figures.paths import Path
from biasvar.figures.view import View
from biasvar.figures.words import plain, sentences
from biasvar.tables.manifest import ScenarioEntry
from biasvar.tables.words import capital

ROLES: dict[str, style.Look] = {
    "Rigid": {"color": style.BROWN, "linestyle": style.DASHES[2], "marker": "s"},
    "Middling": {"color": style.VIOLET, "linestyle": style.DASHES[1], "marker": "D"},
    "Best": {"color": style.GREEN, "linewidth": 2.2, "marker": "*", "ms": 11, "zorder": 5},
    "Flexible": {"color": style.SKY, "linewidth": 1.0, "marker": "^"},
}


def plots(view: View) -> Plots:
    for paths in samples.curve_groups(view):
        title = view.titled("From a rigid fit to a flexible one", paths[0].scenario)
        yield Plot(title, ("samples", "surfaces", "summary"), paint, paths)


def model_plots(view: View) -> Plots:
    scenarios = [s for s in samples.curve_examples(view) if samples.fitted(view, view.paths(s))]
    rivals = not view.gives("truth") and len(view.models) > 1
    if scenarios and (view.asked or rivals or not samples.curve_groups(view)):
        yield Plot("The fits", ("samples", "surfaces", "summary"), paint_models, scenarios)


def paint(view: View, canvas: Canvas, paths: list[Path]) -> str:
    pen, count = Pen(view), len(paths)
    axes = canvas.panels(2 * count, max(count, 2), 2.4 if count == 1 else 1.95)
    for left, right, path in zip(axes[:count], axes[count:], paths, strict=True):
        samples.training_set(left, view, path.scenario)
        roles = path.landmarks(path.stored(view.surfaces))
        x = pen.path(right, path, view.errors(), star=False)
        for i, role in roles.items():
            label = f"{role}: {plain(path.setting(i), 30, 1)}" if count == 1 else f"{role} fit"
            look: style.Look = {"ms": 6, "mec": style.INK, "mew": 0.5, "zorder": 4} | ROLES[role]
            fit = path.select(view.surfaces, i)
            left.plot(fit["x1"], fit["prediction"], label=label, markevery=[], **look)
            right.plot(x[i], path.curve(path.target).value[i], **look)
        if count > 1:
            values = f"{path.model['parameter']} = {', '.join(path.settings[i] for i in roles)}"
            fits = len(values) <= scales.characters(left)
            scales.title(left, path.model["name"], values if fits else "")
    if count == 1:
        scales.title(axes[0], view.place(paths[0].scenario) or "One training set")
        scales.title(axes[1], paths[0].model["name"])
    scales.label_rows(axes[:count], samples.response(paths[0].scenario))
    axes[count].set_ylabel(capital(view.measure()))
    averaged = ", averaged over replicates," if view.gives("fresh rows") else ""
    data, errors = ("Left", "Right") if count == 1 else ("Top", "Bottom")
    return sentences(
        f"{data}: {view.source} and fits of differing"
        f" flexibility. {errors}: error{averaged} as"
        " flexibility grows to the right, with those fits marked.",
        str(pen),
        view.omissions(paths),
    )


def paint_models(view: View, canvas: Canvas, scenarios: list[ScenarioEntry]) -> str:
    axes, shown = canvas.panels(len(scenarios)), []
    for ax, scenario in zip(axes, scenarios, strict=True):
        samples.training_set(ax, view, scenario)
        for path in samples.fitted(view, view.paths(scenario))[:6]:
            name, fit = path.model["name"], path.select(view.surfaces, path.best)
            label = ", ".join(filter(None, [name, path.setting(path.best)]))
            look: style.Look = view.look(name) | {"marker": None, "linewidth": 1.8}
            ax.plot(fit["x1"], fit["prediction"], label=plain(label), **look)
            shown.append(path)
        scales.title(ax, view.place(scenario))
    scales.label_rows(axes, samples.response(scenarios[0]))
    return sentences(
        f"Each model fitted to {view.source}.",
        "A model with a grid is shown at its best complexity."
        if any(len(p) > 1 for p in shown)
        else "",
        view.omissions(shown),
    )
