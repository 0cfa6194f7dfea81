"""What choosing a complexity costs, in a study that compares selectors."""

from collections.abc import Iterator

from biasvar.tables.results import Results
from biasvar.tables.rounding import extent
from biasvar.tables.words import RULES, error_name, listed, source_name


def selection(results: Results) -> Iterator[str]:
    manifest, rows = results.manifest, results.selection_summary
    if not manifest["simulated"] or len(manifest["selectors"]) < 2:
        return
    loss = str(manifest["tune"]["loss"])
    rows = rows[rows.loss == loss].dropna(subset=["median_complexity", "regret", "optimism"])
    for rule, chosen in rows.groupby("rule", sort=False):
        selectors = listed(map(source_name, chosen.selector.unique()), last="or")
        yield (
            f"Under the {RULES[rule]} rule, choosing by {selectors} adds"
            f" {extent(chosen.regret, chosen.regret_mcse)} to the least {error_name('test', loss)}"
            " (regret), and the real error minus the winning score is"
            f" {extent(chosen.optimism, chosen.optimism_mcse)} (optimism)."
        )
