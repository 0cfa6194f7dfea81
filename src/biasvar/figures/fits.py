"""One predictor: a training set with a rigid, a best and a flexible fit, beside the errors."""

from collections.abc import Iterator
from functools import partial

from matplotlib.figure import Figure

from biasvar.figures import samples, scales, style
from biasvar.figures.kinds import Plot, numbered
from biasvar.figures.marks import Pen
from biasvar.figures.paths import Path
from biasvar.figures.view import View
from biasvar.figures.words import measure, plain, sentences
from biasvar.tables.manifest import ScenarioEntry

ROLES: dict[str, style.Look] = {
    "Rigid": {"color": style.BROWN, "linestyle": style.DASHES[2], "marker": "s"},
    "Middling": {"color": style.VIOLET, "linestyle": style.DASHES[1], "marker": "D"},
    "Best": {"color": style.GREEN, "linewidth": 2.2, "marker": "*"},
    "Flexible": {"color": style.SKY, "linewidth": 1.0, "marker": "^"},
}


def examples(view: View, kind: str) -> list[ScenarioEntry]:
    """With more than two classes there is no one curve to draw."""
    return [scenario for scenario in view.examples(kind, 1) if len(scenario["classes"]) <= 2]


def fitted(view: View, paths: list[Path]) -> list[Path]:
    """Those with a fit to the training set that is drawn, on which a model may have failed."""
    return [path for path in paths if path.stored(view.surfaces)]


def groups(view: View) -> list[list[Path]]:
    """Each figure's paths: a lone model under each truth, or several models under the first."""
    found = [fitted(view, view.varied(scenario))[:3] for scenario in examples(view, "fits")]
    found = [group for group in found if group]
    return found if all(len(group) == 1 for group in found) else found[:1]


def plots(view: View) -> Iterator[Plot]:
    tables = ("samples", "surfaces", "summary")
    for i, paths in enumerate(groups(view)):
        title = view.titled("From a rigid fit to a flexible one", paths[0].scenario)
        yield Plot(numbered("fits", i), title, tables, partial(paint, view, paths))
    scenarios = [s for s in examples(view, "fits") if fitted(view, view.paths(s))]
    if scenarios and (not groups(view) or (not view.simulated and len(view.models) > 1)):
        yield Plot("fitted_models", "The fits", tables, partial(paint_models, view, scenarios))


def paint(view: View, paths: list[Path], figure: Figure) -> str:
    pen, count = Pen(view), len(paths)
    axes = style.panels(figure, 2 * count, max(count, 2), 2.4 if count == 1 else 1.95)
    for left, right, path in zip(axes[:count], axes[count:], paths, strict=True):
        samples.training_set(left, view, path.scenario)
        roles = path.landmarks(path.stored(view.surfaces))
        x = pen.path(right, path, view.errors(), star=False)
        for i, role in roles.items():
            label = f"{role}: {plain(path.setting(i), 30, 1)}" if count == 1 else f"{role} fit"
            size = 11 if role == "Best" else 6
            look: style.Look = ROLES[role] | {
                "markersize": size,
                "markeredgecolor": style.INK,
                "mew": 0.5,
                "zorder": 4 + (role == "Best"),
            }
            fit = path.select(view.surfaces, i)
            left.plot(fit["x1"], fit["prediction"], label=label, markevery=[], **look)
            right.plot(x[i], path.curve(path.target).value[i], **look)
        if count > 1:
            values = f"{path.model['parameter']} = {', '.join(path.settings[i] for i in roles)}"
            scales.title(
                left, path.model["name"], values * (len(values) <= scales.characters(left))
            )
    if count == 1:
        scales.title(axes[0], view.place(paths[0].scenario) or "One training set")
        scales.title(axes[1], paths[0].model["name"])
    scales.label_rows(axes[:count], samples.response(paths[0].scenario))
    axes[count].set_ylabel(measure(view.loss))
    style.legend(figure)
    data, errors = ("Left", "Right") if count == 1 else ("Top", "Bottom")
    return sentences(
        f"{data}: {view.source} and fits of differing"
        f" flexibility. {errors}: error{', averaged over replicates,' * view.simulated} as"
        " flexibility grows to the right, with those fits marked.",
        str(pen),
        view.omissions(paths),
    )


def paint_models(view: View, scenarios: list[ScenarioEntry], figure: Figure) -> str:
    axes, shown = style.panels(figure, len(scenarios)), []
    for ax, scenario in zip(axes, scenarios, strict=True):
        samples.training_set(ax, view, scenario)
        for path in fitted(view, view.paths(scenario))[:6]:
            name, fit = path.model["name"], path.select(view.surfaces, path.best)
            label = ", ".join(filter(None, [name, path.setting(path.best)]))
            look: style.Look = view.look(name) | {"marker": None, "linewidth": 1.8}
            ax.plot(fit["x1"], fit["prediction"], label=plain(label), **look)
            shown.append(path)
        scales.title(ax, view.place(scenario))
    scales.label_rows(axes, samples.response(scenarios[0]))
    style.legend(figure)
    return sentences(
        f"Each model fitted to {view.source}.",
        "A model with a grid is shown at its best complexity." * any(len(p) > 1 for p in shown),
        view.omissions(shown),
    )
