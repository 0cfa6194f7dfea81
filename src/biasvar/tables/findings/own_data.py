"""On own data: whether any model beats the baseline, and what a nested error is."""

from collections.abc import Iterator

from biasvar.tables import words
from biasvar.tables.findings.ranking import tuned_error_name
from biasvar.tables.results import ResultTables
from biasvar.tables.rounding import spoken, with_error
from biasvar.tables.verdicts import contests, standings
from biasvar.tables.words import listed

NESTED = (
    "A nested error comes from rows that had no part in choosing the complexity, which was chosen"
    " afresh for each fold. It is the error to expect; the best score on a model's curve is"
    " flattered by the choice."
)


def baseline(results: ResultTables, loss: str, ranking: list[str]) -> list[str]:
    """The verdict under one loss. The `ranking` stands only if its leader beats the baseline."""
    manifest, rows = results.manifest, standings(results)
    rows = rows[(rows.loss == loss) & rows.baseline.notna() & ~rows.failing]
    if rows.empty:
        return ranking
    rows = rows.sort_values("score", kind="stable")
    best, name = next(rows.itertuples()), words.baseline_name(manifest, loss)
    error, base = tuned_error_name(results, loss), spoken(best.baseline)
    value = with_error(best.error, best.se)
    useful, rest = rows.model[rows.useful].tolist(), rows.model[~rows.useful].tolist()
    ahead = best.score < best.sign * best.baseline
    if len(rows) == 1:
        verdict = "is not clearly better than" if ahead else "is no better than"
        if useful:
            verdict = "clearly beats"
        return [f"{best.model} {verdict} {name}: its {error} is {value}, against {base}."]
    if not useful:
        return [
            f"No model is {'clearly ' if ahead else ''}better than {name}, the baseline. In"
            f" {error}, that scores {base}, and the best model, {best.model}, {value}."
        ]
    against = f"The baseline, {name}, scores {base}."
    if rest:
        against += f" Clearly better than that: {listed(useful)}. Not so: {listed(rest)}."
    else:
        against += " Every model clearly beats it."
    if any(not contest.first.useful for contest in contests(results, loss)):
        ranking = [
            f"No model is clearly the best in {error}: {best.model} leads, at {value}, but too"
            " uncertainly to be told from the baseline."
        ]
    return [*ranking, against]


def nesting(results: ResultTables) -> Iterator[str]:
    if results.tuned.basis.eq("nested").any():
        yield NESTED
