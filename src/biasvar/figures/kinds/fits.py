"""One predictor: a training set with fits through it, of one model's path or of several models."""

from matplotlib.axes import Axes

from biasvar.figures import lessons, samples, scales, style
from biasvar.figures.canvas import Canvas, Plot, Plots
from biasvar.figures.marks import Pen
from biasvar.figures.paths import Path
from biasvar.figures.view import View
from biasvar.figures.words import plain, sentences
from biasvar.tables.manifest import ScenarioEntry

TABLES = ("samples", "surfaces", "summary")
ROLES: dict[str, style.Look] = {
    "Rigid": {"color": style.BROWN, "linestyle": style.DASHES[2], "marker": "s"},
    "Middling": {"color": style.VIOLET, "linestyle": style.DASHES[1], "marker": "D"},
    "Best": {"color": style.GREEN, "linewidth": 2.2, "marker": "*", "ms": 11, "zorder": 4.2},
    "Flexible": {"color": style.SKY, "linewidth": 1.0, "marker": "^", "zorder": 3},
}


def plots(view: View) -> Plots:
    for paths in samples.curve_groups(view):
        title = view.titled("From a rigid fit to a flexible one", paths[0].scenario)
        yield Plot(title, TABLES, paint, paths)


def paint(view: View, canvas: Canvas, paths: list[Path]) -> str:
    count, metrics = len(paths), view.errors()
    pen = Pen(view, (path.whole.curve(path.target) for path in paths))
    axes = canvas.panels(2 * count, max(count, 2), 2.4 if count == 1 else 1.95)
    canvas.like_first = {"x": axes[:count], "y": axes[:count]}
    for data, errors, path in zip(axes[:count], axes[count:], paths, strict=True):
        samples.training_set(data, view, path.scenario)
        roles, whole = path.landmarks(path.stored(view.surfaces)), path.whole
        x = pen.path(errors, whole, metrics, star=False)
        for turn, (i, role) in enumerate(roles.items()):
            shared = len(set(roles.values())) < len(roles)
            own = count == 1 or shared
            label = f"{role}: {plain(path.setting(i, 2), 40, 1)}" if own else f"{role} fit"
            look: style.Look = {"ms": 6, "mec": style.INK, "mew": 0.5, "zorder": 4}
            look |= style.series(turn) if shared else ROLES[role]
            samples.fitted_curve(data, view, path, i, label=label, markevery=[], **look)
            if path.target in metrics:
                place = whole.positions.tolist().index(path.positions[i])
                height = pen.shown(whole.curve(path.target)).value[place]
                errors.plot(
                    x[place], height, label=style.PART + label, **style.like(look, zorder=5)
                )
        scales.title(data, path.name, whole.held)
    scales.align(axes[count:], [""] * count)
    if count == 1:
        scales.title(axes[0], view.place(paths[0].scenario) or view.source.capitalize())
        scales.title(axes[1], paths[0].name, paths[0].held)
    scales.label_rows(axes[:count], samples.response(paths[0].scenario))
    axes[count].set_ylabel(pen.axis_label(view.axis_label(metrics)))
    first, second = ("Left", "Right") if count == 1 else ("Top", "Bottom")
    over = " over many training sets," if view.gives("fresh rows") else ""
    return sentences(
        view.lesson(lesson(view, paths)),
        f"{first}: {view.source}, with fits of differing flexibility.",
        f"{second}: the errors{over} as flexibility grows to the right, with those fits marked.",
        str(pen),
        view.omissions(paths),
    )


def lesson(view: View, paths: list[Path]) -> str:
    target = view.target()
    if not all(lessons.turns(path, target) for path in paths):
        return lessons.of_errors(view, paths)
    misses = [lessons.clearly_worse(path, target, 0) for path in paths]
    chases = [lessons.clearly_worse(path, target, -1) for path in paths]
    best = f"{view.words(target)} is {view.extreme(target)}"
    places = lessons.best_places(view, paths, target)
    if all(misses) and any(chases):
        chasing = "chases" if all(chases) else "may chase"
        both = f"A rigid fit misses the shape and a flexible one {chasing} the noise"
        return f"{both}: {best} between them, {places}."
    if all(chases) and not any(misses):
        one = "A rigid fit is nearly the best here, and a flexible one chases the noise"
        return f"{one}: {best} {places}."
    return lessons.of_errors(view, paths)


def model_plots(view: View) -> Plots:
    scenarios = [s for s in samples.curve_examples(view) if samples.fitted(view, view.paths(s))]
    rivals = not view.gives("fresh rows") and len(view.models) > 1
    if scenarios and (view.asked or rivals or not samples.curve_groups(view)):
        yield Plot("Each model's fit", TABLES, paint_models, scenarios)


def paint_models(view: View, canvas: Canvas, scenarios: list[ScenarioEntry]) -> str:
    axes, shown = canvas.panels(len(scenarios), height=2.5), []
    for ax, scenario in zip(axes, scenarios, strict=True):
        samples.training_set(ax, view, scenario)
        for path in samples.fitted(view, view.paths(scenario))[: 12 if view.options.model else 6]:
            model_fits(ax, view, path)
            shown.append(path)
        scales.title(ax, view.place(scenario))
    scales.label_rows(axes, samples.response(scenarios[0]))
    first, target = [path for path in shown if path.scenario is scenarios[0]], view.target()
    scores = {path.name: path.curve(target).value[path.best] for path in first}
    if "True median" in canvas.entries():
        opening = "Under skewed noise the mean and the median differ, and a fit aims at only one."
    elif straying := [path for path in first if leaves_probabilities(view, path)]:
        opening = (
            "A probability lies between 0 and 1, but the fit of"
            f" {plain(straying[0].name, 60, 1)} does not stay there."
        )
    elif len(scores) > 1:
        opening = (
            f"A model can follow only the shapes that its form allows: of these,"
            f" {lessons.leader(view, scores, target)} has the {view.extreme(target)}"
            f" {view.words(target)}{' in the first panel' if len(axes) > 1 else ''}."
        )
    else:
        opening = "A fit is an estimate, made from one sample of noisy points."
    chosen = any(len(path) > 1 and not path.narrowed_from for path in shown)
    return sentences(
        view.lesson(opening),
        f"Each model is fitted to {view.source}.",
        "A model with a grid is shown at its best complexity." if chosen else "",
        view.omissions(shown),
    )


def leaves_probabilities(view: View, path: Path) -> bool:
    if not path.scenario["classes"]:
        return False
    fit = samples.one_fit(view, path, path.best)["prediction"]
    return bool(fit.min() < -0.02 or fit.max() > 1.02)


def model_fits(ax: Axes, view: View, path: Path) -> None:
    """At its best complexity, or at each that the options list."""
    for turn, i in enumerate(range(len(path)) if path.narrowed_from else [path.best]):
        look: style.Look = view.look(path.model["name"])
        if len(path) > 1 and path.narrowed_from:
            alone = len(view.models) == 1
            look = style.series(turn) if alone else look | {"linestyle": style.DASHES[turn % 4]}
        label = ", ".join(filter(None, [plain(path.name), plain(path.setting(i, 2))]))
        look |= {"marker": None, "linewidth": 1.8, "zorder": 3}
        samples.fitted_curve(ax, view, path, i, label=label, **look)
