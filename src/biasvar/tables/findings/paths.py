"""Along each model's path: its least error, what that is made of, and what choosing costs."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from biasvar.tables import words
from biasvar.tables.manifest import Manifest
from biasvar.tables.results import ResultTables
from biasvar.tables.rounding import extent, rounded, with_error
from biasvar.tables.verdicts import PARTS, decomposed, error_column, judged_on
from biasvar.tables.words import (
    RULES,
    at,
    error_name,
    listed,
    short_setting,
    uncertainty,
)

SENTENCES = 4


def paths(results: ResultTables, best: pd.DataFrame) -> Iterator[str]:
    """For the models that rank highest. `best` holds rows of `best_complexities` under one loss."""
    if best.empty:
        return
    rank = best.groupby("scenario").estimate.rank().groupby(best.model, sort=False).mean()
    shown = best[best.model.isin(rank.nsmallest(SENTENCES).index)]
    for _, rows in shown.groupby("model", sort=False):
        if len(rows) == 1 or len(shown) <= SENTENCES:
            rows = decomposed(results, rows)
            yield from (one_path(results.manifest, row) for row in rows.itertuples())
        else:
            yield many_paths(results.manifest, rows)


def scored(manifest: Manifest, row: Any) -> str:
    if words.scores_probabilities(manifest, row.loss):
        return f"the probabilities from {row.model}"
    return str(row.model)


def one_path(manifest: Manifest, row: Any) -> str:
    error = error_name(manifest, judged_on(manifest), row.loss)
    subject = f"The {error} of {scored(manifest, row)}{at(manifest, row.scenario)}"
    value = with_error(row.estimate, getattr(row, error_column(manifest)))
    parts = [
        f"{name} {rounded(getattr(row, metric), getattr(row, f'{metric}_mcse'))[0]}"
        for metric, name in PARTS.get(row.loss, {}).items()
        if pd.notna(getattr(row, metric, None))
    ]
    value += f" ({listed(parts)})" if parts and row.estimate else ""
    if pd.isna(row.setting):
        return f"{subject} is {value}."
    if row.tied and row.estimate == 0:
        return f"{subject} is 0 at {row.parameter} = {row.tied}."
    if row.tied:
        ties = f"{row.parameter} = {row.tied} cannot be told apart, given {uncertainty(manifest)}"
        return f"{subject} falls to {value}; {ties}."
    return f"{subject} is least at {row.parameter} = {short_setting(row.setting)}: {value}."


def many_paths(manifest: Manifest, rows: pd.DataFrame) -> str:
    first = rows.iloc[0]
    low, high = (
        with_error(row.estimate, row.mcse) + at(manifest, row.scenario)
        for row in (rows.loc[rows.estimate.idxmin()], rows.loc[rows.estimate.idxmax()])
    )
    error = error_name(manifest, "test", first.loss)
    span = f"{error} of {scored(manifest, first)} runs from {low} to {high}"
    if pd.isna(first.setting):
        return f"The {span}."
    settings = rows.sort_values("complexity").setting.iloc[[0, -1]].map(short_setting).unique()
    tied = (rows.tied != "").sum()
    ties = f", with other values within Monte Carlo error in {tied:,} of {len(rows):,} scenarios"
    place = f"{first.parameter} = {' to '.join(settings)}"
    return f"The least {span}. It lies at {place}{ties if tied else ''}."


def selection(results: ResultTables) -> Iterator[str]:
    manifest, rows = results.manifest, results.selection_summary
    if not manifest["simulated"] or len(manifest["selectors"]) < 2:
        return
    loss = str(manifest["tune"]["loss"])
    rows = rows[rows.loss == loss].dropna(subset=["median_complexity", "regret", "optimism"])
    error = error_name(manifest, "test", loss)
    for rule, chosen in rows.groupby("rule", sort=False):
        selectors = listed(
            (words.source_name(manifest, s) for s in chosen.selector.unique()), last="or"
        )
        yield (
            f"Under the {RULES[rule]} rule, choosing by {selectors} adds"
            f" {extent(chosen.regret, chosen.regret_mcse)} to the least {error} (regret), and the"
            " real error minus the winning score is"
            f" {extent(chosen.optimism, chosen.optimism_mcse)} (optimism)."
        )
