"""Along a path that shrinks or selects: each slope, and how often each predictor is chosen."""

import numpy as np
import pandas as pd

from biasvar.figures import lessons, scales, style
from biasvar.figures.canvas import Canvas, Plot, Plots
from biasvar.figures.paths import Path
from biasvar.figures.view import View
from biasvar.figures.vocabulary import SHADING
from biasvar.figures.words import plain, roughly, sentences
from biasvar.tables.thinning import evenly
from biasvar.tables.words import listed

NAMED = 8  # the most slopes with a colour and a name
ROWS = 20
DEFAULT = ("lasso", "ridge", "best_subset", "forward_selection")


def slopes(view: View, path: Path, column: str) -> pd.DataFrame:
    """One column of `coefficients`, with a row for each slope and a column for each complexity."""
    rows = path.select(view.coefficients)
    rows = rows[rows["term"] != "intercept"]
    if rows.empty or column not in rows:
        return pd.DataFrame()
    names = rows["term"].astype(str)
    if "class" in rows and rows["class"].notna().any():
        names = names + ", class " + rows["class"].astype(str)
    table = rows.assign(name=names).pivot(index="name", columns="position", values=column)
    return (
        table.reindex(index=names.unique(), columns=path.positions).astype(float).dropna(how="all")
    )


def found(view: View, column: str) -> list[Path]:
    """Up to four paths that have this column: the models of a middle scenario, or those chosen."""
    if not view.varying or ("p" in view.manifest["axes"] and not view.asked):
        return []
    scenarios = view.varying if view.options.scenario else [view.typical(view.varying)]
    paths = [
        path
        for scenario in scenarios
        for path in view.varied(scenario)
        if view.asked or (path.model["method"] in DEFAULT and len(path.scenario["classes"]) <= 2)
    ]
    return [path for path in paths if len(slopes(view, path, column))][: 6 if view.asked else 4]


def plots(view: View) -> Plots:
    if paths := found(view, "estimate"):
        yield Plot("Coefficient paths", ("coefficients",), paint, paths)


def paint(view: View, canvas: Canvas, paths: list[Path]) -> str:
    axes, tables = canvas.panels(len(paths)), [slopes(view, path, "estimate") for path in paths]
    sizes = tables[0].iloc[:, paths[0].best].abs().fillna(0) * spreads(view, paths[0], tables[0])
    largest = sizes[sizes >= 0.05 * sizes.max()].nlargest(NAMED)
    named = [term for term in tables[0].index if term in largest.index]
    for ax, path, table in zip(axes, paths, tables, strict=True):
        x, scaled = scales.complexity_axis(ax, path), table.mul(spreads(view, path, table), axis=0)
        rest = scaled.drop(index=named, errors="ignore").iloc[:300]
        if len(rest):
            gaps = np.full((len(rest), 1), np.nan)  # all as one broken line
            y, along = np.hstack([rest, gaps]).ravel(), np.tile(np.append(x, np.nan), len(rest))
            ax.plot(along, y, color=style.GREY, linewidth=0.5, alpha=0.7, label="The others")
        for turn, term in enumerate(named):
            if term in scaled.index:
                look: style.Look = style.series(turn) | {"marker": None, "linewidth": 1.3}
                ax.plot(x, scaled.loc[term], label=plain(term, 24, 1), **look)
        ax.axhline(0, color=style.INK, linewidth=0.5, zorder=1)
        ax.axvline(x[path.best], label=style.STAR, color=style.INK, linestyle=":", lw=1, zorder=1)
        scales.title(ax, *view.heading(path, paths))
    scales.align(axes, [path.scenario["label"] for path in paths])
    simulated = view.gives("fresh rows")
    scales.label_rows(axes, "Mean coefficient" if simulated else "Coefficient × predictor's sd")
    return sentences(
        f"Slopes move away from 0 as the fit is freed, and {view.words(view.target())} is best"
        f" {lessons.best_places(view, paths, view.target())}.",
        "Each line is one predictor's slope"
        + (", averaged over replicates." if simulated else "."),
        "Only the largest are named." if len(tables[0]) > len(named) else "",
        view.omissions(paths),
    )


def spreads(view: View, path: Path, table: pd.DataFrame) -> pd.Series:
    """Own data's predictors have unlike units, so a slope is drawn for one standard deviation."""
    sds = {}
    if not view.gives("fresh rows"):
        columns = {name: f"x{j + 1}" for j, name in enumerate(path.scenario["predictors"])}
        sds = {name: view.samples[x].std() for name, x in columns.items() if x in view.samples}
    terms = table.index.str.replace(r", class .*$", "", regex=True)
    return pd.Series([sds.get(term, 1.0) for term in terms], table.index)


def chosen_plots(view: View) -> Plots:
    if (view.asked or view.gives("fresh rows")) and (paths := found(view, "chosen")):
        yield Plot("How often each predictor is chosen", ("coefficients",), paint_chosen, paths)


def paint_chosen(view: View, canvas: Canvas, paths: list[Path]) -> str:
    tables = [100 * slopes(view, path, "chosen") for path in paths]
    often = tables[0].mean(axis=1).nlargest(ROWS).index
    terms = [term for term in tables[0].index if term in often]
    axes = canvas.panels(len(paths), 4, 0.8 + 0.15 * len(terms))
    # The panels share one colour bar, so a model's colour counts only if it is alone.
    models = {path.model["name"] for path in paths}
    own = view.colour(*(models if len(models) == 1 else ()), SHADING)
    shades = style.shades("#f7f9fb", *([own] if own else [style.BLUE, "#023858"]))
    for ax, path, table in zip(axes, paths, tables, strict=True):
        edges = np.arange(len(path) + 1) - 0.5, np.arange(len(terms) + 1) - 0.5
        mesh = ax.pcolormesh(
            *edges, table.reindex(terms), cmap=shades, vmin=0, vmax=100, rasterized=True
        )
        ax.axvline(path.best, label=style.STAR, color=style.RUST, linewidth=1.2)
        places = evenly(range(len(path)), 3 if len(paths) > 2 else 5)
        ax.set_xticks(
            places,
            [
                roughly(path.values[i]) if path.numeric else plain(path.values[i], 10, 1)
                for i in places
            ],
        )
        ax.set_xlabel(scales.parameter_name(path))
        first = scales.starts_row(ax, axes)
        scales.name_rows(ax, [plain(term, 24, 1) if first else "" for term in terms], guides=False)
        scales.title(ax, *view.heading(path, paths))
    scales.colour_bar(axes[-1], mesh, "Chosen, % of fits")
    counts = []
    for path, table in zip(paths, tables, strict=True):
        count = roughly(table.iloc[:, path.best].sum() / 100)
        counts.append(f"{count} for {lessons.described(view, path, paths)}")
    return sentences(
        f"Of the {len(tables[0])} predictors, the mean number chosen at the best complexity is"
        f" {listed(counts)}.",
        "Flexibility grows to the right, and darker is more often.",
        f"Shows the {ROWS} that are chosen most." if len(tables[0]) > ROWS else "",
        view.omissions(paths),
    )
