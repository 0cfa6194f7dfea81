"""What could mislead in a study's numbers: failed fits, heavy tails, minima at a grid's edge."""

import textwrap
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from biasvar.scenarios.sample import BLOCK
from biasvar.tables.manifest import metric_name
from biasvar.tables.results import ResultTables
from biasvar.tables.rounding import ROUNDING, significant
from biasvar.tables.sheet import Heading, Sheet
from biasvar.tables.sheets import COMPLEXITY, MODEL, sheet
from biasvar.tables.verdicts import PATH, best_complexities, error_column, judged_on
from biasvar.tables.words import (
    at,
    capital,
    counted,
    listed,
    replicate_noun,
    short_setting,
)

PRECISIONS = (0.05, 0.01, 0.001)  # Monte Carlo errors, as shares of the estimate
FLATTERING = 0.05  # past this share of replicates with a failure, the rest are no fair sample
# These cannot go below 1, so a minimum there is no reason to widen the grid.
COUNTS = ("k", "bins", "width", "epochs", "predictors", "size", "degree", "max_depth")


def failures(results: ResultTables) -> Iterator[str]:
    """How often fits failed. What is left may flatter a model, if it fails on the hard samples."""
    manifest, failed = results.manifest, failed_fits(results)
    if failed.empty:
        return
    models, fits = failed.model.unique(), failed.fits.sum()
    struck = len(results.failures[["scenario", "replicate"]].drop_duplicates())
    ran = results.summary.scenario[results.summary.model.isin(models)]
    total = manifest["replicates"] * len({*ran, *failed.scenario})
    reason = textwrap.shorten(failed.groupby("reason").fits.sum().idxmax(), 200, placeholder="…")
    flattered = ", so the errors of the rest may be too low" if struck > FLATTERING * total else ""
    yield (
        f"{counted(fits, 'fit')} of {listed(models)} failed, in {struck:,} of"
        f" {counted(total, replicate_noun(manifest))}, and {'was' if fits == 1 else 'were'} left"
        f" out{flattered}. The commonest reason: “{reason}”."
    )


def cautions(results: ResultTables, best: pd.DataFrame) -> Iterator[str]:
    """On heavy tails and edges, where they occur. `best` is from `best_complexities`."""
    if len(heavy := heavy_tails(results)):
        worst = heavy.loc[(heavy.estimate / heavy["median"]).idxmax()]
        setting = short_setting(worst.setting)
        fit = f"{worst.model} at {worst.parameter} = {setting}" if setting else worst.model
        yield (
            f"A few replicates dominate {counted(len(heavy), 'mean error')}, so read the median"
            f" there. {'At worst, for' if len(heavy) > 1 else 'For'} {fit}"
            f"{at(results.manifest, worst.scenario)}, the mean is {significant(worst.estimate)}"
            f" and the median {significant(worst['median'])}."
        )
    if len(edge := edge_minima(best[best.tied == ""])):
        total = len(results.manifest["scenarios"])
        where = f" in {edge.scenario.nunique():,} of {total:,} scenarios" if total > 1 else ""
        yield (
            f"The least error of {listed(edge.model.unique())} lies at the edge of the grid{where},"
            " so values beyond it might do better."
        )


def failed_fits(results: ResultTables) -> pd.DataFrame:
    """How many `fits` failed, by scenario, model and reason."""
    return results.failures.groupby([*PATH, "reason"], sort=False).size().reset_index(name="fits")


def heavy_tails(results: ResultTables) -> pd.DataFrame:
    """The rows of `summary`, on the error that judges fits, whose mean a few replicates make."""
    manifest, summary = results.manifest, results.summary
    metric = metric_name(manifest, judged_on(manifest), str(manifest["tune"]["loss"]))
    return summary[(summary.metric == metric) & summary.heavy_tail.eq(True)]


def edge_minima(best: pd.DataFrame) -> pd.DataFrame:
    return best[best.edge & ~(best.parameter.isin(COUNTS) & (best.complexity <= 1))]


def replicates_needed(best: pd.DataFrame) -> pd.DataFrame:
    """For each model, at its least precise minimum: the replicates that reach each precision.

    A Monte Carlo error falls as 1/√R, so a share s now becomes t at R(s/t)² replicates. A study
    runs whole blocks, and at least two.
    """
    rows = best.assign(share=best.mcse / best.estimate.abs())
    rows = rows[rows.share > ROUNDING]
    rows = rows.loc[rows.groupby("model", sort=False).share.idxmax()]
    blocks = {t: np.ceil(rows.replicates * (rows.share / t) ** 2 / BLOCK) for t in PRECISIONS}
    needed = {f"for_{t}": BLOCK * np.maximum(count, 2) for t, count in blocks.items()}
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
            "These are left out of every mean. `biasvar replay` refits one with its traceback.",
            failed_fits(results),
            MODEL,
            Heading("fits", "Fits"),
            Heading("reason", "Reason"),
        ),
        "no heavy tails": sheet(
            manifest,
            "heavy_tails",
            "Heavy tails",
            "A few replicates dominate these means, so their standard errors are unreliable.",
            heavy_tails(results),
            MODEL,
            COMPLEXITY,
            Heading("estimate", "Mean", error_column(manifest)),
            Heading("median", "Median"),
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
    absent = [words for words, found in sought.items() if found.rows.empty]
    made = [*sought.values(), *([precision(results, best)] if manifest["simulated"] else [])]
    return {
        "sheets": [found for found in made if len(found.rows)],
        "absent": capital(f"{listed(absent)}.") if absent else "",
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
