"""The results as readers are shown them, which findings, tables and figures all start from."""

from collections import ChainMap
from collections.abc import Callable, Mapping
from functools import wraps

import numpy as np
import pandas as pd

from biasvar.tables.manifest import Manifest
from biasvar.tables.results import ResultTables
from biasvar.tables.words import SQUARED

RESIDUE = 1e-12  # a prediction this near, as a share of the largest response, is exact
# The columns of each table that are in the units of a loss.
ERRORS = {
    "summary": ["estimate", "mcse", "se", "gap_se", "median"],
    "tuned": ["error", "se", "median"],
    "tuned_metrics": ["estimate", "mcse"],
    "selection_summary": ["test_error", "regret", "regret_mcse", "optimism", "optimism_mcse"],
    "comparison": ["difference", "se", "half_width"],
}

Derivation = Callable[[ResultTables], pd.DataFrame]


class Shown(ResultTables):
    """Never handed to a user, so its tables do not change, and what they give can be kept."""

    def __init__(self, manifest: Manifest, tables: Mapping[str, pd.DataFrame]) -> None:
        super().__init__(manifest, tables)
        self.derived: dict[Derivation, pd.DataFrame] = {}


def once(derive: Derivation) -> Derivation:
    """Makes a table that many sentences need only once for each `Shown`."""

    @wraps(derive)
    def kept(results: ResultTables) -> pd.DataFrame:
        if not isinstance(results, Shown):
            return derive(results)
        if derive not in results.derived:
            results.derived[derive] = derive(results)
        return results.derived[derive]

    return kept


def without_residue(results: ResultTables) -> Shown:
    """The results as readers see them: an exact fit's error is 0, not the arithmetic's 1e-31."""
    if isinstance(results, Shown):
        return results
    manifest = results.manifest
    maybe_exact = [
        entry["label"]
        for entry in manifest["scenarios"]
        if not entry["classes"] and entry["axes"].get("noise_sd") in (0, None)
    ]
    if not maybe_exact or results.summary.empty:
        return Shown(manifest, results.tables)
    samples = results.samples[["scenario", "y"]]
    samples = samples[samples.scenario.isin(maybe_exact)]
    near = RESIDUE * samples.y.abs().groupby(samples.scenario).max()
    loss_of = {name: metric["loss"] for name, metric in manifest["metrics"].items()}

    def cleared(rows: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
        columns = [name for name in columns if name in rows]
        loss = rows.metric.astype(str).map(loss_of) if "metric" in rows else rows.loss
        limit = rows.scenario.map(near).astype(float) ** np.where(loss == SQUARED, 2, 1)
        residue = rows[columns].astype(float).abs().lt(limit.where(loss.notna()), axis=0)
        rows = rows.assign(**{name: rows[name].mask(residue[name], 0.0) for name in columns})
        if "heavy_tail" in rows:
            rows["heavy_tail"] = rows.heavy_tail.mask(residue[columns[0]], False)
        return rows

    present = (name for name in ERRORS if len(getattr(results, name)))
    tables = {name: cleared(results.tables[name], ERRORS[name]) for name in present}
    return Shown(manifest, ChainMap(tables, results.tables))  # type: ignore[arg-type]
