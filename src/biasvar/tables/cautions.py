"""What could mislead in a study's numbers: lost fits, heavy tails, minima at a grid's edge.

Each is said in a sentence among the findings, and listed in full under the report's checks.
"""

import textwrap
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from biasvar.errors import counted
from biasvar.tables import words
from biasvar.tables.manifest import metric_name
from biasvar.tables.paths import best_complexities
from biasvar.tables.results import ResultTables
from biasvar.tables.rounding import ROUNDING, percents, spoken
from biasvar.tables.sheet import Heading, Sheet
from biasvar.tables.sheets import COMPLEXITY, MEDIAN, MODEL, sheet
from biasvar.tables.verdicts import (
    PATH,
    error_column,
    flag,
    judged_on,
    short_of_points,
    standings,
    wild,
)
from biasvar.tables.words import at, listed, replicate_noun

PRECISIONS = (0.05, 0.01, 0.001)  # Monte Carlo errors, as shares of the estimate
ROUND, FEWEST = 10, 20  # a study's replicates are a multiple of the one, and at least the other
# These cannot go below 1, so a minimum there is no reason to widen the grid.
COUNTS = "k bins width epochs degree depth max_depth leaves min_leaf trees"
OF_PREDICTORS = "predictors size features"  # and these cannot go above p either


def few_points(results: ResultTables) -> Iterator[str]:
    short, total = short_of_points(results.manifest), len(results.manifest["scenarios"])
    if short:
        where = f" in {len(short):,} of {total:,} scenarios" if total > 1 else ""
        yield (
            f"The test points are too few{where}: they can miss the places where errors gather. So"
            " the bars of test errors may not hold, they are marked heavy_tail, and no model is"
            f" ranked. Raise test to {max(short.values()):,} or more, or add replicates."
        )


def lost_fits(results: ResultTables) -> Iterator[str]:
    yield from left_out(results)
    yield from unranked(results)
    yield from failures(results)
    yield from separations(results)


def left_out(results: ResultTables) -> Iterator[str]:
    """Models that fit well enough, but that a loss cannot score or the study cannot tune."""
    manifest, summary = results.manifest, results.summary
    failed = set(results.failures.model)
    models = [model["name"] for model in manifest["models"] if model["name"] not in failed]
    for loss in manifest["losses"] if manifest["scenarios"][0]["classes"] else ():
        metrics = [name for name, metric in manifest["metrics"].items() if metric["loss"] == loss]
        scored = set(summary.model[summary.metric.isin(metrics)])
        if lacking := [model for model in models if model not in scored]:
            measure = manifest["loss_details"][loss]["measure"]
            yield f"The {measure} needs probabilities, which {listed(lacking)} cannot give."
    tuned, summarised = set(results.tuned.model), set(summary.model)
    untuned = [model for model in models if model in summarised and model not in tuned]
    if tuned and untuned:
        yield f"Not ranked, since the study's way of tuning cannot score them: {listed(untuned)}."


def unranked(results: ResultTables) -> Iterator[str]:
    manifest, rows = results.manifest, standings(results)
    rows = rows[rows.failing]
    if len(rows):
        models, total = rows.model.unique(), len(manifest["scenarios"])
        where = f", in {rows.scenario.nunique():,} of {total:,} scenarios," if total > 1 else ""
        yield (
            f"{listed(models)} could not be fitted in {percents(rows.failure_share)} of"
            f" {replicate_noun(manifest)}s{where} and so {'gets' if len(models) == 1 else 'get'} no"
            " verdict: the fits that worked may be the easy ones."
        )


def failures(results: ResultTables) -> Iterator[str]:
    manifest, failed = results.manifest, failed_fits(results)
    if failed.empty:
        return
    models, fits = failed.model.unique(), failed.fits.sum()
    struck = len(results.failures[["scenario", "replicate"]].drop_duplicates())
    ran = results.summary.scenario[results.summary.model.isin(models)]
    total = manifest["replicates"] * len({*ran, *failed.scenario})
    reason = textwrap.shorten(failed.groupby("reason").fits.sum().idxmax(), 200, placeholder="…")
    whole = wholly_failed(results)
    which = f"{counted(fits, 'fit')} of {listed(models)}"
    where = f"in {struck:,} of {counted(total, replicate_noun(manifest))}"
    if whole >= fits:
        what = f"{which} failed, {where}, and {'was' if fits == 1 else 'were'} left out"
    elif whole:
        what = f"{which} failed, {where}: {whole:,} altogether, and the rest in one score only"
    else:
        what = f"One score could not be measured for {which}, {where}; their other scores count"
    yield f"{what}. The commonest reason: “{reason}”."


def wholly_failed(results: ResultTables) -> int:
    """How many failures cost a fit its every score, and not only that of one split or metric."""
    keys = [*PATH, "position"]
    listed_as_failed = results.failures.groupby(keys).size()
    scored = results.summary.groupby(keys).replicates.max().reindex(listed_as_failed.index)
    lost = results.manifest["replicates"] - scored.fillna(0)
    return int(np.minimum(listed_as_failed, lost).sum())


def separations(results: ResultTables) -> Iterator[str]:
    rows = separated(results)
    if len(rows):
        share = percents([rows.estimate.max()])
        how_often = f" in {'up to ' if len(rows) > 1 else ''}{share} of replicates"
        yield (
            f"The classes were separated for {listed(rows.model.unique())}"
            f"{how_often if results.manifest['simulated'] else ''}. Such a fit still predicts, as"
            " under a vanishing penalty, and counts in every error, but it has no coefficients."
        )


def cautions(results: ResultTables, best: pd.DataFrame) -> Iterator[str]:
    """On heavy tails and edges, where they occur. `best` is from `best_complexities`."""
    manifest, heavy = results.manifest, heavy_tails(results)
    heavy = heavy[wild(heavy)]
    if len(heavy):
        worst = heavy.loc[(heavy.estimate / heavy["median"]).idxmax()]
        chosen = words.choice(manifest, worst)
        fit = f"{worst.model} at {chosen}" if chosen else worst.model
        yield (
            f"A few replicates dominate {counted(len(heavy), 'mean error')}, so read the median"
            f" there. {'At worst, for' if len(heavy) > 1 else 'For'} {fit}"
            f"{at(manifest, worst.scenario)}, the mean is {spoken(worst.estimate, digits=2)} and"
            f" the median {spoken(worst['median'], digits=2)}."
        )
    ranked = standings(results)
    useless = best.model.isin(set(ranked.model) - set(ranked.model[ranked.useful]))
    if len(edge := edge_minima(best[(best.tied == "") & ~useless])):
        total = len(manifest["scenarios"])
        where = f" in {edge.scenario.nunique():,} of {total:,} scenarios" if total > 1 else ""
        yield (
            f"The best complexity of {listed(edge.model.unique())} lies at the edge of the"
            f" grid{where}, so values beyond it might do better."
        )


def failed_fits(results: ResultTables) -> pd.DataFrame:
    """How many `fits` failed, by scenario, model and reason."""
    return results.failures.groupby([*PATH, "reason"], sort=False).size().reset_index(name="fits")


def separated(results: ResultTables) -> pd.DataFrame:
    summary = results.summary
    return summary[(summary.metric == "separated") & (summary.estimate > 0)]


def heavy_tails(results: ResultTables) -> pd.DataFrame:
    """The rows of `summary`, on the error that judges fits, whose mean a few replicates make."""
    manifest, summary = results.manifest, results.summary
    metric = metric_name(manifest, judged_on(manifest), str(manifest["tune"]["loss"]))
    rows = summary[summary.metric == metric]
    return rows[flag(rows, "heavy_tail")]


def edge_minima(best: pd.DataFrame) -> pd.DataFrame:
    """Those where the grid could go further."""
    predictors = best.parameter.isin(OF_PREDICTORS.split())
    lowest = np.where(predictors | best.parameter.isin(COUNTS.split()), 1, 0)
    at_bound = (best.complexity >= 0) & (best.complexity <= lowest)
    return best[best.edge & ~at_bound & ~(predictors & (best.complexity >= best.p))]


def replicates_needed(best: pd.DataFrame) -> pd.DataFrame:
    """For each model, at its least precise minimum: the replicates that reach each precision.

    A Monte Carlo error falls as 1/√R, so a share s now becomes t at R(s/t)² replicates. That does
    not hold for a mean that a few wild fits decide.
    """
    rows = best.assign(share=best.mcse / best.estimate.abs())
    rows = rows[(rows.share > ROUNDING) & ~flag(rows, "heavy_tail")]
    rows = rows.loc[rows.groupby("model", sort=False).share.idxmax()]
    rounds = {t: np.ceil(rows.replicates * (rows.share / t) ** 2 / ROUND) for t in PRECISIONS}
    needed = {f"for_{t}": np.maximum(ROUND * count, FEWEST) for t, count in rounds.items()}
    return rows.assign(percent=(100 * rows.share).map(lambda s: float(f"{s:.2g}")), **needed)


def checks(results: ResultTables) -> dict[str, Any]:
    """The `sheets` of what occurred, and a sentence on what was looked for and is `absent`."""
    if results.summary.empty:
        return {"sheets": [], "absent": ""}
    manifest, best = results.manifest, best_complexities(results)
    sought = {
        "no failed fits": sheet(
            manifest,
            "failures",
            "Failed fits",
            "A failed fit is left out of every mean; a failure in a split or a metric, only of that"
            " one. `biasvar replay` refits one with its traceback.",
            failed_fits(results),
            MODEL,
            Heading("fits", "Fits"),
            Heading("reason", "Reason"),
        ),
        "no separated classes": sheet(
            manifest,
            "separated",
            "Separated classes",
            "These fits predict as under a vanishing penalty, and have no coefficients.",
            separated(results),
            MODEL,
            COMPLEXITY,
            Heading("estimate", "Share of fits"),
        ),
        "no heavy tails": sheet(
            manifest,
            "heavy_tails",
            "Heavy tails",
            "A few replicates or test points dominate these means, or could, so their errors may"
            " not hold.",
            heavy_tails(results),
            MODEL,
            COMPLEXITY,
            Heading("estimate", "Mean", error_column(manifest)),
            MEDIAN,
        ),
        "no minimum at the edge of a grid": sheet(
            manifest,
            "edges",
            "Minima at the edge of a grid",
            "Values beyond the grid, where there are any, might do better.",
            edge_minima(best),
            MODEL,
            COMPLEXITY,
        ),
    }
    if not (results.summary.metric == "separated").any():
        del sought["no separated classes"]
    absent = [text for text, found in sought.items() if found.rows.empty]
    made = [*sought.values(), *([precision(results, best)] if manifest["simulated"] else [])]
    return {
        "sheets": [found for found in made if len(found.rows)],
        "absent": words.capital(f"{listed(absent)}.") if absent else "",
    }


def precision(results: ResultTables, best: pd.DataFrame) -> Sheet:
    rows = replicates_needed(best[best.loss == results.manifest["tune"]["loss"]])
    columns = [Heading(f"for_{share}", f"For {100 * share:g}%") for share in PRECISIONS]
    note = (
        "The Monte Carlo error of each model's least test error, as a share of that error, and the"
        " replicates that would bring it to a given share. Each model is shown where it is least"
        " precise; exact results are left out."
    )
    now = Heading("percent", "Now (%)")
    return Sheet("precision", "Replicates needed", note, rows, [MODEL, now, *columns])
