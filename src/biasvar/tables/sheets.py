"""The tables that a paper wants from a study, printed unasked."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from biasvar.tables import paths, verdicts, words
from biasvar.tables.illustrations import illustration_sheets
from biasvar.tables.manifest import Manifest
from biasvar.tables.results import ResultTables
from biasvar.tables.rounding import UNKNOWN
from biasvar.tables.sheet import DOUBTFUL, WILD, Heading, Sheet, brackets
from biasvar.tables.shown import without_residue
from biasvar.tables.verdicts import PATH
from biasvar.tables.wide import asked_metrics, asked_sheets, tuned_values
from biasvar.tables.words import capital, source_name

MODEL = Heading("model", "Model")
COMPLEXITY = Heading("choice", "Complexity")
DF = Heading("df", "df")
MEDIAN = Heading("median", "Median")


def sheets(results: ResultTables) -> list[Sheet]:
    """Those that the study asked for come first."""
    results = without_residue(results)
    made = list(illustration_sheets(results))
    if len(results.summary):
        best = paths.best_complexities(results)
        made += asked_sheets(results)
        made += [tuned(results), comparison(results), metrics(results)]
        made += [best_complexity(results, best), *decomposition(results, best)]
        made += [selection(results), coefficients(results, best)]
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
        named = rows.filter(regex="^(model|setting|param_.*)$").to_dict("records")
        rows = rows.assign(choice=[words.choice(manifest, row) for row in named])
    with_errors = (c for c in columns if c.key in rows and c.error in rows)
    if any((rows[c.key].notna() & rows[c.error].isna()).any() for c in with_errors):
        note += f" An error shown as {UNKNOWN} could not be estimated."
    if "mark" in rows and (rows.mark == DOUBTFUL).any():
        note += f" {WILD}"
    leading = [Heading(key, capital(key)) for key in keys]
    return Sheet(name, title, note, rows, [*leading, *columns])


def marked(rows: pd.DataFrame, doubtful: pd.Series) -> pd.DataFrame:
    """A doubtful mean gets a mark. Medians are shown only where they are needed to read one."""
    rows = rows.assign(mark=np.where(doubtful, DOUBTFUL, ""))
    return rows if doubtful.any() else rows.drop(columns="median", errors="ignore")


def measure(manifest: Manifest, source: str) -> str:
    """The heading of an error. With several losses, another column says which."""
    first, *others = manifest["losses"]
    if not others:
        return capital(words.error_name(manifest, source, first))
    errors_only = all(words.sign(manifest, loss) > 0 for loss in manifest["losses"])
    return capital(f"{source_name(manifest, source)} {'error' if errors_only else 'score'}")


def tuned(results: ResultTables) -> Sheet:
    manifest, rows = results.manifest, verdicts.standings(results)
    rows = rows.sort_values("score", kind="stable")
    notes = []
    if manifest["tune"]["selector"] and rows.setting.notna().any():
        notes.append(f"Models are tuned on their {words.tuning(manifest)}.")
        if manifest["simulated"]:
            notes.append(f"{usual_choice(manifest)} The error is over all the choices made.")
            rows = with_share_chosen(results, rows)
    if rows.basis.eq("nested").any():
        notes.append("Errors are nested: they come from rows that had no part in the choice.")
    if rows.baseline.notna().any():
        notes.append("The baseline ignores the predictors; a model beats it only if clearly so.")
    rows = marked(rows, rows.heavy_tail | rows.failing).assign(
        beats_baseline=yes_or_no(rows.useful).where(rows.baseline.notna()),
        failure_share=rows.failure_share.round(3).where(rows.failure_share > 0),
    )
    return sheet(
        manifest,
        "tuned",
        "Tuned models",
        " ".join([*notes, brackets(manifest)]),
        rows,
        MODEL,
        COMPLEXITY,
        Heading("share_chosen", "Share chosen"),
        Heading("error", measure(manifest, verdicts.tuned_source(results)), "se", "mark"),
        MEDIAN,
        Heading("baseline", "Baseline"),
        Heading("beats_baseline", "Beats it"),
        Heading("failure_share", "Share failed"),
        DF,
        Heading("size", "Parameters"),
    )


def usual_choice(manifest: Manifest) -> str:
    if all(words.has_middle(manifest, model["name"]) for model in manifest["models"]):
        return "The median choice is shown."
    return "The median choice is shown, or the commonest on a grid or among unordered settings."


def with_share_chosen(results: ResultTables, rows: pd.DataFrame) -> pd.DataFrame:
    """A commonest choice may still be a rare one, so where one is shown, so is its share."""
    if all(words.has_middle(results.manifest, model) for model in rows.model.unique()):
        return rows
    shares = verdicts.choices_made(results).groupby(PATH).position.value_counts(normalize=True)
    rows = rows.join(shares.round(2).rename("share_chosen"), on=[*PATH, "position"])
    return rows.assign(share_chosen=rows.share_chosen.where(rows.setting.notna()))


def yes_or_no(truths: pd.Series) -> pd.Series:
    return truths.map({True: "yes", False: "no"})


def comparison(results: ResultTables) -> Sheet:
    manifest, rows = results.manifest, verdicts.comparisons(results)
    by_name = rows.model.astype(str) < rows.other.astype(str)
    rows = rows[(rows.lead > 0) | ((rows.lead == 0) & by_name)]
    rows = rows.sort_values(["score", "lead"], kind="stable")
    wins = rows.win_share.astype(float).round(3)
    return sheet(
        manifest,
        "comparison",
        "Paired differences between tuned models",
        "The first model's error minus the other's, on the same data. A difference is clear if its"
        " 95% interval leaves out 0. The win share is how often the first is better, with"
        " a tie as half."
        f" {brackets(manifest)}",
        marked(rows, rows.heavy_tail | rows.unfair).assign(
            clear=yes_or_no(rows.beats), win_share=wins
        ),
        MODEL,
        Heading("other", "Other"),
        Heading("difference", "Difference", "se", "mark"),
        Heading("clear", "Clear"),
        Heading("win_share", "Win share"),
    )


def metrics(results: ResultTables) -> Sheet:
    """The study's own `metrics`, side by side."""
    manifest, found, columns = results.manifest, [], []
    taken: dict[str, list[str]] = {}  # the metrics' labels, by where on its path a model is taken
    for metric in asked_metrics(results):
        values, where = tuned_values(results, metric)
        values = values.assign(doubtful=np.where(values.doubtful, DOUBTFUL, "")).set_index(PATH)
        keys = f"{metric}_estimate", f"{metric}_se", f"{metric}_mark"
        found.append(values.set_axis(keys, axis=1))
        label = manifest["metrics"][metric]["label"]
        columns.append(Heading(keys[0], capital(label), *keys[1:]))
        taken.setdefault(where, []).append(label)
    rows = pd.concat(found, axis=1).reset_index() if found else pd.DataFrame()
    if len(rows):
        axes = pd.DataFrame([{"scenario": s["label"], **s["axes"]} for s in manifest["scenarios"]])
        rows = rows.merge(axes, on="scenario")
    said = []
    for where, labels in taken.items():
        if where and len(taken) > 1:
            where = f"For {words.listed(labels)}, {where[0].lower()}{where[1:]}"
        said.append(where)
    if any((rows[column.mark] == DOUBTFUL).any() for column in columns):
        said.append(WILD)
    note = " ".join(filter(None, [*said, brackets(manifest)]))
    return sheet(manifest, "metrics", "Further metrics", note, rows, MODEL, *columns)


def best_complexity(results: ResultTables, best: pd.DataFrame) -> Sheet:
    manifest, rows = results.manifest, best[best.setting.notna()]
    error = measure(manifest, verdicts.judged_on(manifest))
    return sheet(
        manifest,
        "best_complexity",
        "The best complexity on each path",
        "Chosen with hindsight, so no tuned model can expect to do as well. Tied values are within"
        f" {words.uncertainty(manifest)} of it, by a paired 95% interval. {brackets(manifest)}",
        marked(rows, verdicts.flag(rows, "heavy_tail") | rows.failing),
        MODEL,
        COMPLEXITY,
        Heading("estimate", error, verdicts.error_column(manifest), "mark"),
        MEDIAN,
        Heading("tied", "Tied values"),
        DF,
    )


def decomposition(results: ResultTables, best: pd.DataFrame) -> Iterator[Sheet]:
    """The parts of the test error, at the complexity where it is least."""
    manifest = results.manifest
    for name, parts in paths.DECOMPOSITIONS.items():
        losses = [loss for loss in manifest["losses"] if paths.parts_of(manifest, loss) is parts]
        rows = best[best.loss.isin(losses)]
        if rows.empty or not manifest["simulated"]:
            continue
        rows = paths.decomposed(results, rows).drop(columns="loss")
        known = [metric for metric in parts if metric in rows and rows[metric].notna().any()]
        if not known:
            continue
        whole = ", which is the sum of the three parts" if len(known) == len(parts) else ""
        total = capital(words.error_name(manifest, "test", losses[0]))
        yield sheet(
            manifest,
            name,
            f"Bias and variance under {words.loss_name(manifest, losses[0])} loss",
            f"At the complexity with the least test error{whole}. {brackets(manifest)} A value"
            " without one is exact.",
            marked(rows, verdicts.flag(rows, "heavy_tail") | rows.failing),
            MODEL,
            COMPLEXITY,
            *(Heading(metric, capital(parts[metric]), f"{metric}_mcse") for metric in known),
            Heading("estimate", total, "mcse", "mark"),
        )


def selection(results: ResultTables) -> Sheet:
    manifest, rows = results.manifest, results.selection_summary
    keys = [*PATH, "position" if "position" in rows else "complexity"]
    rows = rows.assign(complexity=rows.median_complexity).dropna(subset="complexity")
    if len(rows):
        named = results.summary.filter(regex="^(setting|param_.*)$")
        settings = results.summary[keys].join(named).drop_duplicates(keys)
        rows = rows.drop(columns=named.columns, errors="ignore").merge(settings, on=keys)
    dusty = ["regret", "regret_mcse", "optimism", "optimism_mcse"]
    rows = verdicts.without_dust(rows, dusty, rows.test_error)
    means = {"cv_error": "Winning score", "test_error": "Test error", "regret": "Regret"}
    means |= {"optimism": "Optimism", "hit_rate": "Hit rate", "coverage": "Coverage"}
    note = "Brackets hold standard errors over reshuffles of the folds, not over rows."
    if manifest["simulated"]:
        note = (
            f"{usual_choice(manifest)} Regret is by how much the chosen fit's test error misses the"
            " best on its path, the hit rate is how often that is 0, and optimism is by how much"
            " the winning score flatters it."
        )
        if len(manifest["losses"]) > 1:
            note += " Here each loss makes its own choice."
        if "coverage" in rows:
            note += " Coverage is how often that score ± 1.96 standard errors holds the test error."
        note += f" {brackets(manifest)}"
    return sheet(
        manifest,
        "selection",
        "Choosing a complexity",
        note,
        rows,
        MODEL,
        Heading("selector", "Selector"),
        Heading("rule", "Rule"),
        Heading("choice", "Usual choice"),
        *(Heading(key, heading, f"{key}_mcse") for key, heading in means.items()),
    )


def coefficients(results: ResultTables, best: pd.DataFrame) -> Sheet:
    """Of each model as tuned, or else at its least error."""
    manifest, rows = results.manifest, results.coefficients
    chosen = results.tuned if len(results.tuned) else best
    chosen = chosen[chosen.loss == manifest["tune"]["loss"]]
    varied = paths.beside(chosen, rows[rows.setting.notna()])
    rows = pd.concat([rows[rows.setting.isna()], varied], ignore_index=True)
    columns = [MODEL, COMPLEXITY, Heading("class", "Class"), Heading("term", "Term")]
    if manifest["simulated"]:
        note = (
            "The target is the coefficient of the same model fitted to the whole population."
            f" Coverage is that of 95% intervals. {brackets(manifest)}"
        )
        largest = (
            rows.estimate.astype(float).abs().groupby([rows.scenario, rows.model]).transform("max")
        )
        rows = verdicts.without_dust(rows, ["target", "bias", "bias_mcse"], largest)
        means = {"bias": "Bias", "se": "Mean SE", "empirical_se": "Empirical SE"}
        means |= {"coverage": "Coverage", "chosen": "Share chosen"}
        columns.append(Heading("target", "Target"))
        columns += [Heading(key, heading, f"{key}_mcse") for key, heading in means.items()]
    else:
        note = "In the predictors' own units. Standard errors are in brackets; they ignore tuning."
        columns.append(Heading("estimate", "Estimate", "se"))
    return sheet(manifest, "coefficients", "Coefficients", note, rows, *columns)
