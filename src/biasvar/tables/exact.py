"""A fit that recovers a noiseless truth has no error, though the arithmetic leaves one of 1e-31."""

from collections import ChainMap

import pandas as pd

from biasvar.tables.results import Results

RESIDUE = 1e-12  # a prediction this near, as a share of the largest response, is exact
SQUARED_PARTS = ("bias2", "variance")
# The columns of each table that are in the units of a loss.
ERRORS = {
    "summary": ["estimate", "mcse", "gap_se", "median"],
    "tuned": ["error", "se"],
    "comparison": ["difference", "se", "half_width"],
}


def without_residue(results: Results) -> Results:
    """The results as readers are shown them: in noiseless scenarios, such errors are 0."""
    noiseless = [s["label"] for s in results.manifest["scenarios"] if s["axes"]["noise_sd"] == 0]
    if not noiseless or results.summary.empty:
        return results
    samples = results.samples[results.samples.scenario.isin(noiseless)]
    near = RESIDUE * samples.y.abs().groupby(samples.scenario).max()

    def cleared(rows: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
        if "metric" in rows:
            squared = rows.metric.str.endswith("_mse") | rows.metric.isin(SQUARED_PARTS)
        else:
            squared = rows.loss == "squared"
        limit = rows.scenario.map(near).astype(float) ** (1 + squared)
        residue = rows[columns].astype(float).abs().lt(limit, axis=0)
        rows = rows.assign(**{name: rows[name].mask(residue[name], 0.0) for name in columns})
        if "heavy_tail" in rows:
            rows["heavy_tail"] = rows.heavy_tail.mask(residue.estimate, False)
        return rows

    present = (name for name in ERRORS if len(getattr(results, name)))
    tables = {name: cleared(results.tables[name], ERRORS[name]) for name in present}
    return Results(results.manifest, ChainMap(tables, results.tables))  # type: ignore[arg-type]
