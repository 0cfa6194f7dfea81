"""Choosing a complexity in a simulation: what is chosen, and what the choosing costs."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from biasvar.errors import counted
from biasvar.tables import words
from biasvar.tables.results import ResultTables
from biasvar.tables.rounding import extent, percents, spoken, with_error
from biasvar.tables.verdicts import PATH, REACH, choices_made, standings, without_dust
from biasvar.tables.words import RULES, error_name, listed, source_name

SENTENCES = 3
NOTABLE = 0.05  # a share of the test error


def commonest_choices(results: ResultTables) -> Iterator[str]:
    """Settings that have no order have no middle either, so the commonest is the one to name."""
    manifest, tune = results.manifest, results.manifest["tune"]
    unordered = [m["name"] for m in manifest["models"] if not words.is_ordered(manifest, m["name"])]
    tuned = results.tuned[results.tuned.model.isin(unordered) & results.tuned.setting.notna()]
    if tuned.empty or not manifest["simulated"]:
        return
    made = choices_made(results)
    for row in tuned[tuned.loss == tune["loss"]].head(SENTENCES).to_dict("records"):
        picks = made.position[(made.scenario == row["scenario"]) & (made.model == row["model"])]
        if len(picks):
            yield (
                f"For {row['model']}{words.at(manifest, row['scenario'])}, tuning most often chose"
                f" {words.choice(manifest, row)}: in {(picks == row['position']).sum():,} of"
                f" {counted(len(picks), 'replicate')}."
            )


def optimism(results: ResultTables) -> Iterator[str]:
    """Where the score that a model was tuned by is clearly, and notably, better than the truth."""
    manifest, tune = results.manifest, results.manifest["tune"]
    if not manifest["simulated"] or not tune["selector"]:
        return
    rows = steady_selections(results)
    rows = rows[(rows.selector == tune["selector"]) & (rows.rule == tune["rule"])]
    # Three standard errors, since every scenario and model is looked at.
    clear = rows.optimism > np.maximum(3 * rows.optimism_mcse, NOTABLE * rows.test_error.abs())
    rows, loss = rows[clear].sort_values("optimism", ascending=False), str(tune["loss"])
    for worst in rows.drop_duplicates("model").head(SENTENCES).itertuples():
        score = error_name(manifest, tune["selector"], loss)
        winning = "winning " if pd.notna(worst.median_complexity) else ""
        where = words.at(manifest, worst.scenario)
        up_to = "up to " if len(manifest["scenarios"]) > 1 else ""
        yield (
            f"The {winning}{score} of {worst.model} is optimistic by {up_to}"
            f"{with_error(worst.optimism, worst.optimism_mcse)}{where}: it averages"
            f" {spoken(worst.cv_error, worst.cv_error_mcse)}, where the"
            f" {error_name(manifest, 'test', loss)} is"
            f" {spoken(worst.test_error, worst.test_error_mcse)}."
        )


def steady_selections(results: ResultTables) -> pd.DataFrame:
    """`selection_summary` under the tuning loss, for the models whose means can be trusted."""
    rows, tuned, loss = (
        results.selection_summary,
        standings(results),
        results.manifest["tune"]["loss"],
    )
    sound = tuned[(tuned.loss == loss) & ~tuned.heavy_tail & ~tuned.failing]
    rows = rows[rows.loss == loss].merge(sound[PATH], on=PATH)
    return without_dust(
        rows, ["regret", "regret_mcse", "optimism", "optimism_mcse"], rows.test_error
    )


def selection(results: ResultTables) -> Iterator[str]:
    """For a study that compares selectors, or in which one model's error estimate is the point."""
    manifest, rows = results.manifest, results.selection_summary
    lone = len(manifest["models"]) == 1 and not manifest["models"][0]["parameter"]
    if not manifest["simulated"] or rows.empty or (len(manifest["selectors"]) < 2 and not lone):
        return
    loss, rows = str(manifest["tune"]["loss"]), steady_selections(results)
    choosing = rows.dropna(subset=["median_complexity", "regret", "optimism"])
    error = error_name(manifest, "test", loss)
    least = words.by_sign(manifest, loss, "least", "greatest")
    for rule, chosen in choosing.groupby("rule", sort=False):
        selectors = listed((source_name(manifest, s) for s in chosen.selector.unique()), 8, "or")
        yield (
            f"Under the {RULES[rule]} rule, choosing by {selectors} misses the {least} {error} by"
            f" {extent(chosen.regret, chosen.regret_mcse, 2)} (regret), and the winning score"
            f" flatters by {extent(chosen.optimism, chosen.optimism_mcse, 2)} (optimism)."
        )
    paths = list(choosing[choosing.rule == "min"].groupby(PATH, sort=False))
    for _, its in paths if len(paths) <= SENTENCES else ():
        yield from best_selector(results, its)
    yield from coverage(results, rows[rows.rule == "min"])


def best_selector(results: ResultTables, rows: pd.DataFrame) -> Iterator[str]:
    """The two ends of one path's regrets, if they differ. Ignoring the pairing errs on caution."""
    manifest, ordered = results.manifest, list(rows.sort_values("regret").itertuples())
    low, high = ordered[0], ordered[-1]
    if high.regret - low.regret > REACH * np.hypot(low.regret_mcse, high.regret_mcse):
        least, most = (
            f"{with_error(row.regret, row.regret_mcse)} under {source_name(manifest, row.selector)}"
            for row in (low, high)
        )
        yield (
            f"For {low.model}{words.at(manifest, low.scenario)}, regret runs from"
            f" {least} to {most}."
        )


def coverage(results: ResultTables, rows: pd.DataFrame) -> Iterator[str]:
    """How often the usual interval around the tuning score holds the fit's real error."""
    manifest, selector = results.manifest, results.manifest["tune"]["selector"]
    if "coverage" not in rows or not selector:
        return
    rows = rows[(rows.selector == selector) & rows.coverage.notna()]
    if len(rows):
        short = rows.coverage + REACH * rows.coverage_mcse < 0.95
        verdict = ""
        if short.any():
            verdict = ", which is too rarely" if short.all() else ", which is sometimes too rarely"
        yield (
            f"The usual 95% interval around the {source_name(manifest, selector)} score holds the"
            f" fit's real error {percents(rows.coverage)} of the time{verdict}."
        )
