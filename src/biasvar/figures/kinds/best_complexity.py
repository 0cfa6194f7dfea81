"""How the best complexity moves along an axis of the study."""

import numpy as np

from biasvar.figures import scales, style
from biasvar.figures.canvas import Canvas, Plot, Plots
from biasvar.figures.families import Family, families
from biasvar.figures.paths import Path
from biasvar.figures.view import View
from biasvar.figures.words import number, plain, roughly, sentences
from biasvar.tables.thinning import evenly

Lines = list[tuple[Family, list[Path]]]


def plots(view: View) -> Plots:
    wanted = [g for g in families(view) if g[0].axis == "n" or view.asked]
    models: dict[str, Lines] = {}
    for family in evenly(wanted[0], 4) if wanted else []:
        for name, paths in family.paths(view).items():
            if all(len(path.whole) > 1 and path.numeric for path in paths):
                models.setdefault(name, []).append((family, paths))
    if models:
        title = f"The best complexity against {wanted[0][0].axis}"
        yield Plot(title, ("summary",), paint, list(models.values())[:3])


def paint(view: View, canvas: Canvas, models: list[Lines]) -> str:
    # kNN is consistent if k grows while k/n shrinks, so along n it gets a second panel.
    cells = [
        (lines, share)
        for lines in models
        for share in (False, True)
        if not share or (lines[0][0].axis == "n" and lines[0][1][0].neighbours)
    ]
    edge = False
    for ax, (lines, share) in zip(canvas.panels(len(cells)), cells, strict=True):
        values = []
        for i, (family, paths) in enumerate(lines):
            x, best = family.x(paths), np.array([path.complexity[path.best] for path in paths])
            values.append(best / x if share else best)
            look = style.series(i) if len(lines) > 1 else {"color": style.INK, "marker": "o"}
            ax.plot(x, values[-1], label=plain(family.name) or style.PART + paths[0].name, **look)
            edge |= any(at_an_end(path) for path in paths)
        family.set_axis(ax)
        if scales.wide(np.concatenate(values), 4):
            scales.logarithmic(ax, "y")
        parameter = "k/n" if share else plain(paths[0].model["parameter"], 22, 1)
        ax.set_ylabel(f"Best {parameter}")
        scales.title(ax, paths[0].name)
    return sentences(
        view.lesson(lesson(models[0][0])),
        f"Each point is the complexity on the grid with the best mean {view.words(view.target())}.",
        "Some lie at an end of the grid, so the true best may be beyond it." if edge else "",
        view.omissions([path for lines in models for _, paths in lines for path in paths]),
    )


def lesson(line: tuple[Family, list[Path]]) -> str:
    family, paths = line
    (low, high), (first, last) = family.x(paths)[[0, -1]], (paths[0], paths[-1])
    start, end = (path.complexity[path.best] for path in (first, last))
    lesson = (
        f"As {family.axis} grows from {number(low)} to {number(high)}, the best"
        f" {first.model['parameter']} of {plain(first.name, 60, 1)} goes from {roughly(start)} to"
        f" {roughly(end)}"
    )
    if family.axis == "n" and first.neighbours:
        return f"{lesson}, and k/n from {roughly(start / low)} to {roughly(end / high)}."
    return f"{lesson}."


def at_an_end(path: Path) -> bool:
    """Whether the error is still improving where the grid stops."""
    cost = path.cost(path.target)
    return path.best == len(path) - 1 or (path.best == 0 and not np.isclose(cost[0], cost[1]))
