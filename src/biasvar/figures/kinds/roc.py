"""Two classes: the share of positives found against the share of false alarms, by threshold."""

import numpy as np

from biasvar.figures import lessons, scales, style
from biasvar.figures.canvas import Canvas, Plot, Plots
from biasvar.figures.samples import Exhibit
from biasvar.figures.view import MODELS, View
from biasvar.figures.words import plain, sentences
from biasvar.tables.thinning import evenly


def plots(view: View) -> Plots:
    if "roc" not in view.tables:
        return
    panels = []
    for scenario in evenly(view.scenarios, MODELS if view.options.scenario else 3):
        fits = [
            (path, i)
            for path in view.paths(scenario)
            for i in (range(len(path)) if path.narrowed_from else [path.best])
            if len(path.select(view.roc, i))
        ]
        panels.append(fits[:MODELS])
    if panels := [fits for fits in panels if fits]:
        yield Plot("ROC curves", ("roc", "summary"), paint, panels)


def paint(view: View, canvas: Canvas, panels: list[list[Exhibit]]) -> str:
    axes, auc = canvas.panels(len(panels), 3, 2.9 if len(panels) == 1 else 2.2), view.target("auc")
    for ax, fits in zip(axes, panels, strict=True):
        for turn, (path, i) in enumerate(fits):
            rows = path.select(view.roc, i)
            own = view.options.complexities or len(panels) == 1
            label = ", ".join(filter(None, [plain(path.name), path.setting(i, 2) if own else ""]))
            look = (
                style.series(turn) if view.options.complexities else view.look(path.model["name"])
            )
            x, y = (rows[f"{kind}_positive_rate"].to_numpy(float) for kind in ("false", "true"))
            ax.plot(np.r_[0, x, 1], np.r_[0, y, 1], label=label, **style.like(look, marker=None))
        ax.plot([0, 1], [0, 1], label="Guessing", **style.QUANTITIES["noise"])
        ax.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), xlabel="False positive rate")
        scales.title(ax, view.place(fits[0][0].scenario))
    scales.label_rows(axes, "True positive rate")
    areas = {path.name: path.curve(auc).value[i] for path, i in panels[0]}
    best = np.nan_to_num(list(areas.values())).max()
    whose = (
        f"is greatest for {lessons.leader(view, areas, auc)}, at"
        if len({f"{area:.2f}" for area in areas.values()}) > 1
        else "is"
    )
    first = " in the first panel" if len(panels) > 1 else ""
    chosen = any(len(path) > 1 and not path.narrowed_from for path, _ in panels[0])
    return sentences(
        f"A lower threshold finds more positives at the cost of more false alarms; the area under"
        f" the curve{first} {whose} {best:.2f}.",
        f"The positive class is {plain(panels[0][0][0].scenario['classes'][1], 40, 1)}.",
        "A model with a grid is shown at its best complexity." if chosen else "",
        view.omissions([path for fits in panels for path, _ in fits]),
    )
