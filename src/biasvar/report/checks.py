"""The report's tables on how far a study's numbers can be trusted."""

from typing import Any

import pandas as pd

from biasvar.tables import cautions
from biasvar.tables.results import ResultTables
from biasvar.tables.sheet import Heading, Sheet
from biasvar.tables.sheets import COMPLEXITY, MODEL, sheet
from biasvar.tables.verdicts import best_complexities, error_column
from biasvar.tables.words import capital, listed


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
            cautions.failed_fits(results),
            MODEL,
            Heading("fits", "Fits"),
            Heading("reason", "Reason"),
        ),
        "no heavy tails": sheet(
            manifest,
            "heavy_tails",
            "Heavy tails",
            "A few replicates dominate these means, so their standard errors are unreliable.",
            cautions.heavy_tails(results),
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
            cautions.edge_minima(best),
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
    rows = cautions.replicates_needed(best[best.loss == results.manifest["tune"]["loss"]])
    columns = [Heading(f"for_{share}", f"For {100 * share:g}%") for share in cautions.PRECISIONS]
    note = (
        "The Monte Carlo error of each model's least test error, as a share of that error, and the"
        " replicates that would bring it to a given share. Each model is shown where it is least"
        " precise; exact results are left out."
    )
    now = Heading("percent", "Now (%)")
    return Sheet("precision", "Replicates needed", note, rows, [MODEL, now, *columns])
