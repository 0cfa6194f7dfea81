"""What a study found, in a few plain sentences. Nothing is declared better within error."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import pandas as pd

from biasvar.tables.cautions import cautions
from biasvar.tables.illustrations import illustration_findings
from biasvar.tables.manifest import Manifest
from biasvar.tables.regions import region
from biasvar.tables.results import Results
from biasvar.tables.rounding import rounded, with_error
from biasvar.tables.verdicts import (
    Contest,
    best_complexities,
    contests,
    critical,
    error_column,
    judged_on,
)
from biasvar.tables.words import (
    capital,
    counted,
    error_name,
    listed,
    short_setting,
    source_name,
    uncertainty,
)

FEW = 3  # up to this many scenarios get a sentence each
MODELS = 4  # and up to this many models


def findings(results: Results) -> list[str]:
    manifest = results.manifest
    said = list(illustration_findings(results))
    if results.summary.empty:
        return said
    best = best_complexities(results)
    compared = set()
    for loss in manifest["losses"]:
        held = list(contests(results, loss))
        compared |= {contest.scenario for contest in held}
        said += ranking(results, held, loss)
    first = best[best.loss == manifest["tune"]["loss"]]
    varied = first.setting.notna()
    said += about_models(manifest, first[varied | ~first.scenario.isin(compared)])
    said += [*selection(results), *inference(results), *cautions(results, best)]
    return said or [
        "Only training error was measured: add `cv` or a `test` file to judge the fits."
    ]


def at(manifest: Manifest, scenario: str) -> str:
    return f" ({scenario})" if len(manifest["scenarios"]) > 1 else ""


def ranking(results: Results, held: list[Contest], loss: str) -> Iterator[str]:
    """Which tuned model wins, and where."""
    if not held:
        return
    manifest = results.manifest
    basis = results.tuned.basis.iloc[0]
    error = error_name(judged_on(manifest) if basis == "cv" else "test", loss)
    if any(model["parameter"] for model in manifest["models"]):
        error += " after tuning"
    if len(held) <= FEW:
        yield from (one_contest(manifest, contest, error) for contest in held)
        return
    everywhere = {contest.scenario for contest in held}

    def where(chosen: list[Contest]) -> str:
        if len(chosen) == len(held):
            return f"in all {len(held):,} scenarios compared"
        words, whole = region(manifest, {contest.scenario for contest in chosen}, everywhere)
        which = f": where {words}" if whole else f", including wherever {words}" if words else ""
        return f"in {len(chosen):,} of {len(held):,} scenarios{which}"

    won = [contest for contest in held if not contest.tied]
    wins = Counter(contest.leader for contest in won).most_common()
    for model, _ in wins[:MODELS]:
        its = [contest for contest in won if contest.leader == model]
        yield f"{model} has clearly the lowest {error} {where(its)}."
    if rest := wins[MODELS:]:
        yield f"Other clear wins: {listed(f'{model} in {count:,}' for model, count in rest)}."
    if level := [contest for contest in held if contest.tied]:
        yield f"The lowest {error} is shared, within {uncertainty(manifest)}, {where(level)}."
    leading = {model for contest in held for model in (contest.leader, *contest.tied)}
    if beaten := [model for model in results.comparison.model.unique() if model not in leading]:
        yield f"Beaten in every scenario: {listed(beaten)}."


def one_contest(manifest: Manifest, contest: Contest, error: str) -> str:
    where, value = at(manifest, contest.scenario), with_error(contest.error, contest.se)
    if contest.tied:
        return (
            f"No model has clearly the lowest {error}{where}: {contest.leader}, at {value}, is"
            f" within {uncertainty(manifest)} of {listed(contest.tied)}."
        )
    return (
        f"{contest.leader} has the lowest {error}{where}, {value}. Next is {contest.runner_up},"
        f" higher by {with_error(contest.margin, contest.margin_se)}."
    )


def about_models(manifest: Manifest, best: pd.DataFrame) -> Iterator[str]:
    """Each model's best complexity and its error, for the models that most often do best."""
    rank = best.groupby("scenario").estimate.rank().groupby(best.model, sort=False).mean()
    shown = best[best.model.isin(rank.nsmallest(MODELS).index)]
    for _, rows in shown.groupby("model", sort=False):
        if len(rows) == 1 or len(shown) <= MODELS:
            yield from (one_path(manifest, row) for row in rows.itertuples())
        else:
            yield many_paths(manifest, rows)


def one_path(manifest: Manifest, row: Any) -> str:
    subject = f"The {error_name(judged_on(manifest), row.loss)} of {row.model}"
    subject += at(manifest, row.scenario)
    value = with_error(row.estimate, getattr(row, error_column(manifest)))
    if pd.isna(row.setting):
        return f"{subject} is {value}."
    if row.tied:
        return (
            f"{subject} falls to {value}, with {row.parameter} = {row.tied} within"
            f" {uncertainty(manifest)} of that."
        )
    return f"{subject} is least at {row.parameter} = {short_setting(row.setting)}: {value}."


def many_paths(manifest: Manifest, rows: pd.DataFrame) -> str:
    first = rows.iloc[0]
    low, high = (
        with_error(row.estimate, row.mcse) + at(manifest, row.scenario)
        for row in (rows.loc[rows.estimate.idxmin()], rows.loc[rows.estimate.idxmax()])
    )
    error = error_name(judged_on(manifest), first.loss)
    if pd.isna(first.setting):
        return f"The {error} of {first.model} runs from {low} to {high}."
    settings = rows.sort_values("complexity").setting.iloc[[0, -1]].map(short_setting).unique()
    return (
        f"The least {error} of {first.model} runs from {low} to {high}, and is found at"
        f" {first.parameter} = {' to '.join(settings)}."
    )


def selection(results: Results) -> Iterator[str]:
    """What choosing costs, in a study that compares selectors."""
    manifest, rows = results.manifest, results.selection_summary
    if not manifest["simulated"] or len(manifest["selectors"]) < 2:
        return
    varied = [model["name"] for model in manifest["models"] if model["parameter"]]
    loss = str(manifest["tune"]["loss"])
    rows = rows[(rows.loss == loss) & rows.model.isin(varied)].dropna(subset="regret")
    for rule, by_rule in rows.groupby("rule", sort=False):
        how = "the minimum" if rule == "min" else "the one-standard-error rule"
        selectors = listed(map(source_name, by_rule.selector.unique()), last="or")
        yield (
            f"Choosing by {how} of {selectors} adds {extent(by_rule, 'regret')} to the least"
            f" {error_name('test', loss)} (regret); the real error minus the winning score is"
            f" {extent(by_rule, 'optimism')} (optimism)."
        )


def extent(rows: pd.DataFrame, column: str) -> str:
    ends = rows.loc[[rows[column].idxmin(), rows[column].idxmax()]]
    values = (rounded(*pair)[0] for pair in zip(ends[column], ends[f"{column}_mcse"], strict=True))
    return " to ".join(dict.fromkeys(values))


def inference(results: Results) -> Iterator[str]:
    """Coefficients of the models in which nothing is tuned, whose intervals mean what they say."""
    manifest, rows = results.manifest, results.coefficients
    rows = rows[rows.setting.isna()].dropna(subset="coverage" if "coverage" in rows else "se")
    for model, terms in list(rows.groupby("model", sort=False))[:MODELS]:
        if manifest["simulated"]:
            percent = terms[["coverage", "coverage_mcse"]] * 100
            yield (
                f"The 95% intervals of {model} cover their targets {extent(percent, 'coverage')}%"
                f" of the time, give or take {percent.coverage_mcse.max():.1f}."
            )
            continue
        slopes = terms[terms.term != "intercept"]
        clear = slopes.term[slopes.estimate.abs() > critical(manifest, 0) * slopes.se].unique()
        named = f": {listed(clear)}" if len(clear) else ""
        of = counted(slopes.term.nunique(), "term")
        yield capital(f"in {model}, the 95% interval leaves out 0 for {len(clear)} of {of}{named}.")
