"""Each model by itself: its best error, where that lies, what it is made of, and other metrics."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from biasvar.tables import words
from biasvar.tables.findings.ranking import tuned_error_name
from biasvar.tables.manifest import Manifest
from biasvar.tables.paths import beside, decomposed, parts_of
from biasvar.tables.results import ResultTables
from biasvar.tables.rounding import ROUNDING, extent, percents, spoken, with_error
from biasvar.tables.verdicts import error_column, judged_on, standings
from biasvar.tables.wide import SOURCES, asked_metrics, tuned_values
from biasvar.tables.words import at, by_sign, choice, error_name, listed

SENTENCES = 4


def models(results: ResultTables, best: pd.DataFrame) -> Iterator[str]:
    """For the models that rank highest. `best` holds rows of `best_complexities` under one loss."""
    if best.empty:
        return
    manifest = results.manifest
    score = words.sign(manifest, best.loss.iloc[0]) * best.estimate
    rank = score.groupby(best.scenario).rank().groupby(best.model, sort=False).mean()
    shown = best[best.model.isin(rank.nsmallest(SENTENCES).index)]
    if not manifest["simulated"]:
        yield from tuned_on_own_data(results, shown)
        return
    for _, rows in decomposed(results, shown).groupby("model", sort=False):
        if len(rows) == 1 or (len(shown) <= SENTENCES and not rows.flat.all()):
            yield from (one_path(manifest, row) for row in rows.to_dict("records"))
        else:
            yield many_paths(manifest, rows)


def tuned_on_own_data(results: ResultTables, best: pd.DataFrame) -> Iterator[str]:
    """These quote the tuned error, since the least on a curve is flattered by the choice."""
    manifest, loss, tuned = results.manifest, best.loss.iloc[0], standings(results)
    tuned = {row["model"]: row for row in tuned[tuned.loss == loss].to_dict("records")}
    for path in best.to_dict("records"):
        row = tuned.get(path["model"])
        if row is None or row["failing"]:
            yield one_path(manifest, path)
        elif chosen := choice(manifest, row):
            value = with_error(row["error"], row["se"])
            ties = f"; {cannot_be_told(manifest, path)}" if path["tied"] else ""
            error = tuned_error_name(results, loss)
            if row["basis"] == "nested":
                error = f"nested {error}"
            yield f"The {error} of {row['model']} is {value}. Tuning chose {chosen}{ties}."
        elif pd.isna(row["baseline"]):  # or else the verdict has given its error
            yield one_path(manifest, path)


def wild_after_tuning(results: ResultTables, compared: set[str]) -> Iterator[str]:
    """A model with no rival can be steady at its best complexity, yet not where tuning puts it."""
    manifest, rows = results.manifest, standings(results)
    rows = rows[rows.heavy_tail & rows.setting.notna() & ~rows.scenario.isin(compared)]
    rows = rows[rows.loss == manifest["tune"]["loss"]]
    if len(rows) and manifest["simulated"]:
        medians = extent(rows["median"], [0] * len(rows))
        where = at(manifest, rows.scenario.iloc[0])
        if rows.scenario.nunique() > 1:
            where = f" in {rows.scenario.nunique():,} scenarios"
        yield (
            f"After tuning, {listed(rows.model.unique())} has a median"
            f" {tuned_error_name(results, rows.loss.iloc[0])} of {medians}{where}, but is sometimes"
            " far worse: tuning can choose a complexity at which a few fits are wild."
        )


def scored(manifest: Manifest, row: Any) -> str:
    if words.scores_probabilities(manifest, row["loss"]):
        return f"the probabilities from {row['model']}"
    return row["model"]


def cannot_be_told(manifest: Manifest, row: Any) -> str:
    return f"{tied(manifest, row)} cannot be told apart, given {words.uncertainty(manifest)}"


def tied(manifest: Manifest, row: Any) -> str:
    if words.further_parameters(manifest, row["model"]):
        return row["tied"]
    return f"{row['parameter']} = {row['tied']}"


def one_path(manifest: Manifest, row: Any) -> str:
    error, chosen = error_name(manifest, judged_on(manifest), row["loss"]), choice(manifest, row)
    subject = f"{error} of {scored(manifest, row)}{at(manifest, row['scenario'])}"
    opening = "Where it could be fitted, the" if row["failing"] else "The"
    least = by_sign(manifest, row["loss"], "least", "greatest")
    if row["by_median"]:
        place = f" {least} at {chosen}:" if chosen else ""
        return (
            f"{opening} median {subject} is{place} {spoken(row['median'])}. It is sometimes far"
            " worse, and a few wild fits decide its mean."
        )
    value = with_error(row["estimate"], row[error_column(manifest)]) + made_of(manifest, row)
    if not chosen:
        return f"{opening} {subject} is {value}."
    if row["flat"]:
        return f"{opening} {subject} is {value} at every {row['parameter']}."
    if row["tied"] and row["estimate"] == 0:
        return f"{opening} {subject} is 0 at {tied(manifest, row)}."
    if not row["tied"]:
        return f"{opening} {subject} is {least} at {chosen}: {value}."
    if words.further_parameters(manifest, row["model"]):
        value += f" at {chosen}"
    falls = by_sign(manifest, row["loss"], "falls", "rises")
    return f"{opening} {subject} {falls} to {value}; {cannot_be_told(manifest, row)}."


def made_of(manifest: Manifest, row: Any) -> str:
    """The three parts of the error in brackets, if all are known. Small ones get two digits."""
    parts = parts_of(manifest, row["loss"])
    if not parts or not row["estimate"] or any(pd.isna(row.get(metric)) for metric in parts):
        return ""
    said = []
    for metric, name in parts.items():
        digits = 3 if abs(row[metric]) > row["estimate"] / 3 else 2
        said.append(f"{name} {spoken(row[metric], row[f'{metric}_mcse'], digits)}")
    return f" ({listed(said)})"


def many_paths(manifest: Manifest, rows: pd.DataFrame) -> str:
    first = rows.iloc[0]

    def value(row: pd.Series) -> str:
        if row["by_median"]:
            return f"a median of {spoken(row['median'])}{at(manifest, row['scenario'])}"
        return with_error(row["estimate"], row["mcse"]) + at(manifest, row["scenario"])

    typical = rows.estimate.mask(rows.by_median, rows["median"])
    low, high = value(rows.loc[typical.idxmin()]), value(rows.loc[typical.idxmax()])
    error = error_name(manifest, "test", first.loss)
    span = f"{error} of {scored(manifest, first)} runs from {low} to {high}"
    if typical.max() - typical.min() <= ROUNDING * typical.abs().max():
        span = f"{error} of {scored(manifest, first)} is {spoken(typical.max())} in every scenario"
    opening = "Where it could be fitted, the" if rows.failing.any() else "The"
    if pd.isna(first.setting):
        return f"{opening} {span}."
    if rows.flat.all():
        return f"{opening} {span}, whatever the value of {first.parameter}."
    settings = rows.sort_values("complexity").setting.map(words.short_setting)
    if words.is_ordered(manifest, first.model):
        place = " to ".join(settings.iloc[[0, -1]].unique())
    else:
        place = listed(settings.unique(), last="or")
    if count := (rows.tied != "").sum():
        place += f", with other values within Monte Carlo error in {count:,} of {len(rows):,}"
        place += " scenarios"
    least = by_sign(manifest, first.loss, "least", "greatest")
    return f"{opening} {least} {span}. It lies at {first.parameter} = {place}."


def further_metrics(results: ResultTables, best: pd.DataFrame) -> Iterator[str]:
    """The study's own `metrics`, for the first few models. These rank nothing."""
    manifest = results.manifest
    asked = [metric for metric in asked_metrics(results) if metric not in SOURCES]
    for metric in asked[:SENTENCES]:
        rows, _ = tuned_values(results, metric)
        rows = rows[~rows.doubtful]
        clauses = [
            f"{extent(its.estimate, its.se)} for {model}"
            for model, its in rows.groupby("model", sort=False)
        ]
        if clauses:
            opening = "After tuning, the" if results.tuned.setting.notna().any() else "The"
            verb = "is, over the scenarios," if rows.scenario.nunique() > 1 else "is"
            label = manifest["metrics"][metric]["label"]
            yield f"{opening} mean of “{label}” {verb} {listed(clauses, 6)}."
    yield from variance_sources(results, best[~best.by_median])


def variance_sources(results: ResultTables, best: pd.DataFrame) -> Iterator[str]:
    rows = beside(best, results.summary[results.summary.metric.isin(list(SOURCES))])
    for model, its in list(rows.groupby("model", sort=False))[:SENTENCES]:
        # An unbiased estimate of a part that is 0 can fall just below it.
        parts = its.pivot(index="scenario", columns="metric", values="estimate").clip(lower=0)
        shares = parts.div(parts.sum(axis=1), axis=0).dropna().round(9)
        present = [metric for metric in SOURCES if metric in shares and shares[metric].any()]
        if present:
            clauses = (f"{percents(shares[metric])} from {SOURCES[metric]}" for metric in present)
            where = " at its best complexity" if its.setting.notna().any() else ""
            yield f"The variance of {model}{where} comes {listed(clauses)}."
