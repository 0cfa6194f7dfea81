"""What could mislead in a study's numbers: failed fits, heavy tails, minima at a grid's edge."""

import textwrap
from collections.abc import Iterator

import numpy as np
import pandas as pd

from biasvar.scenarios.sample import BLOCK
from biasvar.tables.results import Results
from biasvar.tables.rounding import ROUNDING, significant
from biasvar.tables.verdicts import PATH, judged_on
from biasvar.tables.words import LOSSES, at, counted, listed

PRECISIONS = (0.05, 0.01, 0.001)  # Monte Carlo errors, as shares of the estimate
# These cannot go below 1, so a minimum there is no reason to widen the grid.
COUNTS = ("k", "bins", "width", "epochs", "predictors", "size", "degree", "max_depth")


def cautions(results: Results, best: pd.DataFrame) -> Iterator[str]:
    """A sentence on each kind that occurs. `best` is from `best_complexities`."""
    if len(failed := failed_fits(results)):
        commonest = failed.groupby("reason").fits.sum().idxmax()
        yield (
            f"{counted(failed.fits.sum(), 'fit')} of {listed(failed.model.unique())} failed and"
            f" {'was' if failed.fits.sum() == 1 else 'were'} left out. The commonest reason:"
            f" “{textwrap.shorten(commonest, 200, placeholder='…')}”."
        )
    if len(heavy := heavy_tails(results)):
        worst = heavy.loc[(heavy.estimate / heavy["median"]).idxmax()]
        yield (
            f"A few replicates dominate the mean error of {listed(heavy.model.unique())} in"
            f" {counted(len(heavy), 'place')}, so read the median there. At"
            f" worst{at(results.manifest, worst.scenario)}, the mean is"
            f" {significant(worst.estimate)} and the median {significant(worst['median'])}."
        )
    if len(edge := edge_minima(best[best.tied == ""])):
        total = len(results.manifest["scenarios"])
        where = f" in {edge.scenario.nunique():,} of {total:,} scenarios" if total > 1 else ""
        yield (
            f"The least error of {listed(edge.model.unique())} lies at the edge of the grid{where},"
            " so values beyond it might do better."
        )


def failed_fits(results: Results) -> pd.DataFrame:
    """How many `fits` failed, by scenario, model and reason."""
    return results.failures.groupby([*PATH, "reason"], sort=False).size().reset_index(name="fits")


def heavy_tails(results: Results) -> pd.DataFrame:
    """The rows of `summary`, on the error that judges fits, whose mean a few replicates make."""
    manifest, summary = results.manifest, results.summary
    metric = f"{judged_on(manifest)}_{LOSSES[str(manifest['tune']['loss'])].suffix}"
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
