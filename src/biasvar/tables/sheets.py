"""The tables that a paper wants from a study."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from biasvar.tables import verdicts, words
from biasvar.tables.illustrations import illustration_sheets
from biasvar.tables.manifest import Manifest
from biasvar.tables.results import ResultTables
from biasvar.tables.rounding import UNKNOWN
from biasvar.tables.sheet import Heading, Sheet
from biasvar.tables.verdicts import PARTS, PATH
from biasvar.tables.words import RULES, capital, loss_name, source_name, uncertainty

MODEL = Heading("model", "Model")
COMPLEXITY = Heading("choice", "Complexity")
DF = Heading("df", "df")


def sheets(results: ResultTables) -> list[Sheet]:
    results = verdicts.without_residue(results)
    made = list(illustration_sheets(results))
    if len(results.summary):
        best = verdicts.best_complexities(results)
        made += [tuned(results), comparison(results), best_complexity(results, best)]
        made += [*decomposition(results, best), selection(results), coefficients(results, best)]
    return [sheet for sheet in made if len(sheet.rows)]


def sheet(
    manifest: Manifest, name: str, title: str, note: str, rows: pd.DataFrame, *columns: Heading
) -> Sheet:
    """A sheet in the study's order, led by the scenario and the loss where those vary."""
    labels = [entry["label"] for entry in manifest["scenarios"]]
    orders = {"scenario": labels, "loss": manifest["losses"]}
    keys = [key for key, order in orders.items() if key in rows and len(order) > 1]
    if keys:
        ranks = [pd.Index(orders[key]).get_indexer(rows[key]) for key in reversed(keys)]
        rows = rows.iloc[np.lexsort(ranks)]
    if "setting" in rows:
        parameters = {model["name"]: model["parameter"] for model in manifest["models"]}
        settings = zip(
            rows.model.tolist(), map(words.short_setting, rows.setting.tolist()), strict=True
        )
        rows = rows.assign(choice=[s and f"{parameters[model]} = {s}" for model, s in settings])
    if any((rows[c.key].notna() & rows[c.error].isna()).any() for c in columns if c.error in rows):
        note += f" An error shown as {UNKNOWN} could not be estimated."
    leading = [Heading(key, capital(key)) for key in keys]
    return Sheet(name, title, note, rows, [*leading, *columns])


def brackets(manifest: Manifest) -> str:
    if manifest["simulated"]:
        return "Monte Carlo standard errors are in brackets."
    return "Standard errors over rows are in brackets."


def measure(manifest: Manifest, source: str) -> str:
    """The heading of an error. With several losses, another column says which."""
    first, *others = manifest["losses"]
    several = f"{source_name(manifest, source)} error"
    return capital(several if others else words.error_name(manifest, source, first))


def tuned(results: ResultTables) -> Sheet:
    manifest, rows = results.manifest, results.tuned.sort_values("error", kind="stable")
    selector, rule = manifest["tune"]["selector"], str(manifest["tune"]["rule"])
    note = brackets(manifest)
    if selector and rows.setting.notna().any():
        typical = ", and the median choice is shown" if manifest["simulated"] else ""
        chooser = capital(source_name(manifest, selector))
        note = f"{chooser} chooses by the {RULES[rule]} rule{typical}. {note}"
    source = verdicts.judged_on(manifest) if rows.basis.eq("cv").any() else "test"
    error = Heading("error", measure(manifest, source), "se")
    columns = MODEL, COMPLEXITY, error, DF, Heading("size", "Parameters")
    return sheet(manifest, "tuned", "Tuned models", note, rows, *columns)


def comparison(results: ResultTables) -> Sheet:
    manifest, rows = results.manifest, verdicts.comparisons(results)
    by_name = rows.model.astype(str) < rows.other.astype(str)
    once = (rows.difference < 0) | ((rows.difference == 0) & by_name)
    rows = rows[once].sort_values(["error", "difference"], ascending=[True, False], kind="stable")
    return sheet(
        manifest,
        "comparison",
        "Paired differences between tuned models",
        "The first model's error minus the other's, on the same data. A difference is clear if its"
        f" 95% interval leaves out 0. {brackets(manifest)}",
        rows.assign(clear=np.where(rows.beats, "yes", "no")),
        MODEL,
        Heading("other", "Other"),
        Heading("difference", "Difference", "se"),
        Heading("clear", "Clear"),
    )


def best_complexity(results: ResultTables, best: pd.DataFrame) -> Sheet:
    manifest = results.manifest
    return sheet(
        manifest,
        "best_complexity",
        "The least error on each path",
        f"Tied values are within {uncertainty(manifest)} of the least, by a paired 95% interval."
        f" {brackets(manifest)}",
        best[best.setting.notna()],
        MODEL,
        COMPLEXITY,
        Heading(
            "estimate",
            measure(manifest, verdicts.judged_on(manifest)),
            verdicts.error_column(manifest),
        ),
        Heading("tied", "Tied values"),
        DF,
    )


def decomposition(results: ResultTables, best: pd.DataFrame) -> Iterator[Sheet]:
    """The parts of the test error, at the complexity where it is least."""
    manifest = results.manifest
    for loss, parts in PARTS.items():
        rows = best[best.loss == loss]
        if rows.empty or not manifest["simulated"]:
            continue
        yield sheet(
            manifest,
            "decomposition" if loss == "squared" else "decomposition_zero_one",
            f"Bias and variance under {loss_name(manifest, loss)} loss",
            "At the complexity with the least test error, which is the sum of the three parts."
            f" {brackets(manifest)} A value without one is exact.",
            verdicts.decomposed(results, rows).drop(columns="loss"),
            MODEL,
            COMPLEXITY,
            *(Heading(metric, capital(name), f"{metric}_mcse") for metric, name in parts.items()),
            Heading("estimate", capital(words.error_name(manifest, "test", loss)), "mcse"),
        )


def selection(results: ResultTables) -> Sheet:
    manifest, rows = results.manifest, results.selection_summary
    keys = [*PATH, "complexity"]
    settings = results.summary[[*keys, "setting"]].drop_duplicates(keys)
    rows = rows.assign(complexity=rows.median_complexity).dropna(subset="complexity")
    rows = rows.merge(settings, on=keys, how="left") if len(rows) else rows
    means = {"cv_error": "Winning score", "test_error": "Test error", "regret": "Regret"}
    means |= {"optimism": "Optimism", "hit_rate": "Hit rate"}
    return sheet(
        manifest,
        "selection",
        "Choosing a complexity",
        "Regret is the chosen fit's test error minus the least on its path, the hit rate is how"
        " often that is 0, and optimism is the test error minus the winning score. Monte Carlo"
        " standard errors are in brackets."
        if manifest["simulated"]
        else "Brackets hold standard errors over reshuffles of the folds, not over rows.",
        rows,
        MODEL,
        Heading("selector", "Selector"),
        Heading("rule", "Rule"),
        Heading("choice", "Median choice"),
        *(Heading(key, heading, f"{key}_mcse") for key, heading in means.items()),
    )


def coefficients(results: ResultTables, best: pd.DataFrame) -> Sheet:
    """Of each model as tuned, or else at its least error."""
    manifest, rows = results.manifest, results.coefficients
    chosen = results.tuned if len(results.tuned) else best
    chosen = verdicts.beside(
        chosen[chosen.loss == manifest["tune"]["loss"]], rows[rows.setting.notna()]
    )
    rows = pd.concat([rows[rows.setting.isna()], chosen], ignore_index=True)
    leading = MODEL, COMPLEXITY, Heading("class", "Class"), Heading("term", "Term")
    if not manifest["simulated"]:
        note = "In the predictors' own units. Standard errors are in brackets; they ignore tuning."
        estimate = Heading("estimate", "Estimate", "se")
        return sheet(manifest, "coefficients", "Coefficients", note, rows, *leading, estimate)
    return sheet(
        manifest,
        "coefficients",
        "Coefficients",
        "The target is the coefficient of the same model fitted to the whole population. Coverage"
        f" is that of 95% intervals. {brackets(manifest)}",
        rows,
        *leading,
        Heading("target", "Target"),
        Heading("bias", "Bias", "bias_mcse"),
        Heading("se", "Mean SE", "se_mcse"),
        Heading("empirical_se", "Empirical SE", "empirical_se_mcse"),
        Heading("coverage", "Coverage", "coverage_mcse"),
    )
