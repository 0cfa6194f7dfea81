"""What each selector and rule picks, what that costs, and how far the winning score flatters."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from biasvar.figures import marks, scales, style
from biasvar.figures.canvas import Canvas, Plot, Plots
from biasvar.figures.paths import Path, floats
from biasvar.figures.view import View
from biasvar.figures.words import roughly, sentences
from biasvar.tables.words import listed

# Each rule's label, its offset within a selector's row, and its look.
RULES: dict[str, tuple[str, float, style.Look]] = {
    "min": ("Minimum", -0.17, {"color": style.INK, "marker": "o"}),
    "one_se": ("One standard error", 0.17, {"color": style.GREEN, "marker": "s", "mfc": "white"}),
}


def plots(view: View) -> Plots:
    several = len(view.manifest["selectors"]) > 1
    if view.gives("fresh rows") and (several or view.asked) and len(view.selection_summary):
        paths = [p for p in view.grid(2)[0] if len(p.select(view.selection_summary))][:3]
        if paths:
            tables = ("selection", "selection_summary")
            yield Plot("Choosing the complexity", tables, paint, paths)


def paint(view: View, canvas: Canvas, paths: list[Path]) -> str:
    selectors = view.manifest["selectors"][:12]
    axes = canvas.panels(3 * len(paths), 3, 0.9 + 0.24 * len(selectors))
    canvas.like_first = {"x": axes[::3]}
    for row, path in enumerate(paths):
        picked, regret, optimism = axes[3 * row : 3 * row + 3]
        choices(picked, path, path.select(view.selection).query("loss == @view.loss"), selectors)
        means = path.select(view.selection_summary).query("loss == @view.loss")
        for ax, column in ((regret, "regret"), (optimism, "optimism")):
            for rule, (label, offset, look) in RULES.items():
                rows = means[means["rule"] == rule].set_index("selector").reindex(selectors)
                half = view.reach * floats(rows[f"{column}_mcse"])
                y = np.arange(len(selectors)) + offset
                marks.dots(ax, floats(rows[column]), y, half, label, **look)
            ax.axvline(0, color=style.GREY, linewidth=0.8, zorder=0)
            ax.set_xlabel(f"{column.capitalize()} ({view.measure()})")
            scales.name_rows(ax, [""] * len(selectors))
        scales.name_rows(picked, [view.selector_label(selector) for selector in selectors])
        scales.title(regret, ", ".join(view.heading(path, paths)))
    return sentences(
        view.lesson(lesson(view, paths)),
        "Left: the median choice, in a pale bar that holds the middle 80% of replicates' choices."
        " Middle: regret, the chosen fit's test error minus the least on its path. Right: optimism,"
        " that test error minus the score that won.",
        f"Capped bars are {view.interval}.",
        view.omissions(paths),
    )


def lesson(view: View, paths: list[Path]) -> str:
    """Selectors mostly differ by less than their bars, so it gives the middle one's regret."""
    means = paths[0].select(view.selection_summary).query("loss == @view.loss")
    regret = means.dropna(subset="regret").groupby("rule", observed=True)["regret"].median()
    if regret.empty:
        return "A complexity that is chosen from the data is seldom the best one."
    names = {"min": "the minimum rule", "one_se": "the one-standard-error rule"}
    costs = listed(f"{roughly(regret[rule])} by {names[rule]}" for rule in names if rule in regret)
    where = " in the first row," if len(paths) > 1 else ""
    return f"Choosing from the data has a price:{where} a regret of about {costs}."


def choices(ax: Axes, path: Path, rows: pd.DataFrame, selectors: list[str]) -> None:
    x = scales.complexity_axis(ax, path)
    if path.others:  # a choice anywhere in the grid counts, by its first parameter
        place = rows["complexity"].map({value: i for i, value in enumerate(path.complexity)})
    else:
        place = rows["position"].map({position: i for i, position in enumerate(path.positions)})
    for (selector, rule), picks in place.dropna().groupby([rows["selector"], rows["rule"]]):
        if selector in selectors:
            label, offset, look = RULES[rule]
            low, middle, high = x[np.quantile(picks, [0.1, 0.5, 0.9], method="nearest").astype(int)]
            y = selectors.index(selector) + offset
            ax.plot(
                [low, high],
                [y, y],
                color=look["color"],
                alpha=0.25,
                linewidth=4.5,
                label=style.PART + label,
            )
            ax.plot(middle, y, label=style.PART + label, **look)
    ax.axvline(x[path.best], color=style.RUST, linewidth=1, label=style.STAR, zorder=1)
