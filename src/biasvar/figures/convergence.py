"""Coefficients closing in on their population values as n grows."""

from collections.abc import Iterator
from functools import partial

import pandas as pd
from matplotlib.figure import Figure

from biasvar.figures import scales, style
from biasvar.figures.coefficients import terms
from biasvar.figures.families import Family, families
from biasvar.figures.kinds import Plot
from biasvar.figures.paths import Path, floats
from biasvar.figures.view import View
from biasvar.figures.words import plain, sentences

TERMS = 6


def plots(view: View) -> Iterator[Plot]:
    for family in [group[0] for group in families(view) if group[0].axis == "n"]:
        for paths in family.paths(view).values():
            if len(paths[-1]) == 1 and 0 < len(terms(view, paths[-1])) <= (
                100 if view.asked("convergence") else 3
            ):
                title = "Coefficients as n grows"
                painter = partial(paint, view, family, paths)
                yield Plot("convergence", title, ("coefficients",), painter)
                return


def paint(view: View, family: Family, paths: list[Path], figure: Figure) -> str:
    table = pd.concat([terms(view, path) for path in paths])
    names = table.index.unique()
    axes = style.panels(figure, len(names[:TERMS]))
    for ax, name in zip(axes, names, strict=False):
        rows = table.loc[[name]]
        n, mean, sd = (floats(rows[column]) for column in ("n", "estimate", "empirical_se"))
        bars = {"color": style.GREEN, "alpha": 0.3, "linewidth": 4.5}
        ax.vlines(n, mean - 2 * sd, mean + 2 * sd, label="Spread between replicates", **bars)
        ax.plot(n, mean, marker="o", label="Mean estimate", **style.QUANTITIES["fit"])
        ax.plot(n, rows["target"], label="Population value", **style.QUANTITIES["noise"])
        family.set_axis(ax)
        scales.title(ax, name)
    scales.label_rows(axes, "Coefficient")
    style.legend(figure)
    model = paths[0].model
    return sentences(
        f"The coefficients of {plain(model['name'], 60, 1)} beside those of its fit to the whole"
        f" population{', E[XXᵀ]⁻¹E[XY]' * (model['method'] == 'linear')}. Pale bars are ± 2"
        " standard deviations between replicates, not a Monte Carlo interval.",
        f"Shows the first {TERMS} of {len(names)} terms." * (len(names) > TERMS),
        view.scope([path.scenario for path in paths]),
    )
