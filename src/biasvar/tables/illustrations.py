"""Illustrations' tables in words and in print."""

from collections.abc import Iterator

import pandas as pd

from biasvar.tables.results import ResultTables
from biasvar.tables.rounding import significant, spoken, with_error
from biasvar.tables.sheet import Heading, Sheet
from biasvar.tables.words import listed

DIMENSION = Heading("dimension", "Dimension d")
BESIDE = Heading("formula", "Formula"), Heading("simulated", "Simulated", "mcse")
MCSE = "Monte Carlo standard errors are in brackets."

# The tables worth printing: the title, the note and the columns of each.
PRINTED = {
    "cube_edge": (
        "Edge of a cube that holds a share f of the unit cube",
        f"The formula is f^(1/d). {MCSE}",
        [Heading("share", "Share f"), DIMENSION, *BESIDE],
    ),
    "nearest_distance": (
        "Median distance from the unit ball's centre to the nearest of N points",
        f"The formula is (1 − 0.5^(1/N))^(1/d). {MCSE}",
        [Heading("points", "Points N"), DIMENSION, *BESIDE],
    ),
    "points_needed": (
        "Points needed for m along every axis",
        "The formula is m^d.",
        [Heading("density", "Density m"), DIMENSION, Heading("formula", "Points")],
    ),
    "share_inside": (
        "Share of the unit cube inside a cube of side s",
        f"The formula is s^d. {MCSE}",
        [Heading("side", "Side s"), DIMENSION, *BESIDE],
    ),
    "minimisers": (
        "The guess that minimises each loss",
        f"The simulated guess is found by searching for the least mean loss. {MCSE}",
        [Heading("loss", "Loss"), Heading("minimiser", "Minimiser"), *BESIDE],
    ),
    "within_cluster": (
        "Within-cluster error",
        "The error is the mean squared distance from a pixel's colour to its cluster's centre.",
        [
            Heading("clusters", "K"),
            Heading("error", "Error"),
            Heading("explained", "Share explained"),
        ],
    ),
}


def illustration_sheets(results: ResultTables) -> Iterator[Sheet]:
    for name, (title, note, columns) in PRINTED.items():
        if name in results.tables:
            yield Sheet(name, title, note, results.tables[name], columns)


def illustration_findings(results: ResultTables) -> Iterator[str]:
    for describe in (dimension_geometry, loss_minimisers, segmentation):
        if describe.__name__ == results.manifest["illustration"]:
            yield from describe(results)


def dimension_geometry(results: ResultTables) -> Iterator[str]:
    d = results.cube_edge.dimension.max()
    edge, nearest, needed = (
        results.tables[name].query(f"dimension == {d}")
        for name in ("cube_edge", "nearest_distance", "points_needed")
    )
    inside = results.share_inside

    def each(values: pd.Series, form: str = "{:.3g}") -> str:
        return listed(map(form.format, values), most=6)

    yield (
        f"At d = {d}, a cube that holds {each(100 * edge.share, '{:g}%')} of the data spans"
        f" {each(edge.formula)} of every axis."
    )
    yield (
        f"At d = {d}, the nearest of {each(nearest.points, '{:,}')} points in the unit ball lies a"
        f" median {each(nearest.formula, '{:.3f}')} of the way from its centre to its surface."
    )
    yield (
        f"At d = {d}, having {each(needed.density, '{}')} points along every axis takes"
        f" {listed(map(significant, needed.formula), most=6)} points."
    )
    yield (
        f"A cube of side {inside.side.iloc[0]:g} holds {each(100 * inside.formula, '{:.2g}%')} of"
        f" the data in {each(inside.dimension)} dimensions."
    )


def loss_minimisers(results: ResultTables) -> Iterator[str]:
    clauses = [
        f"{with_error(row.simulated, row.mcse)} under {row.loss.replace('zero_one', '0-1')} loss"
        f" (the {row.minimiser} is {spoken(row.formula)})"
        for row in results.minimisers.itertuples()
    ]
    yield f"The guess that costs least is {listed(clauses)}."


def segmentation(results: ResultTables) -> Iterator[str]:
    path = results.within_cluster.set_index("clusters").explained
    shown = results.pixels.cluster.nunique()
    further = f", and K = {path.index[-1]} for {path.iloc[-1]:.0%}" if shown < len(path) else ""
    yield f"K = {shown} accounts for {path[shown]:.0%} of the variance in colour{further}."
