"""Intervals for coefficients, in the models where no tuning has changed what they mean."""

from collections.abc import Iterator

import pandas as pd

from biasvar.errors import counted
from biasvar.tables.cautions import separated
from biasvar.tables.manifest import Manifest
from biasvar.tables.results import ResultTables
from biasvar.tables.rounding import ROUNDING, percents
from biasvar.tables.verdicts import FAILING, PATH
from biasvar.tables.words import independent_rows, listed

MODELS = 3
GROUPS = 40  # the standard error of a bias rests on each replicate, or on at least this many groups


def coefficients(results: ResultTables) -> Iterator[str]:
    """A simulation that varies a complexity is about prediction: its table has coverage."""
    manifest, rows = results.manifest, results.coefficients
    if rows.empty or (manifest["simulated"] and any(m["parameter"] for m in manifest["models"])):
        return
    needed = "coverage" if manifest["simulated"] else "se"
    # Without noise, a correct model's intervals have no width, and cover by the luck of rounding.
    spread = rows.se > ROUNDING * rows.groupby(PATH).estimate.transform(lambda e: e.abs().max())
    rows = rows[rows.setting.isna() & rows[needed].notna() & spread]
    rows = rows[~pd.MultiIndex.from_frame(rows[PATH]).isin(unfair(results))]
    for model, terms in list(rows.groupby("model", sort=False))[:MODELS]:
        if manifest["simulated"]:
            biased, covered = bias(manifest, terms), coverage(manifest, terms)
            yield f"The coefficients of {model} {biased}. {covered}"
        elif independent_rows(manifest) and (terms.term != "intercept").any():
            yield significance(manifest, model, terms)


def unfair(results: ResultTables) -> list[tuple[str, str]]:
    """The paths on which so many fits have no coefficients that the rest are no fair sample."""
    failed = results.failures.groupby(PATH).replicate.nunique() / results.manifest["replicates"]
    shares = pd.concat([failed, separated(results).groupby(PATH).estimate.max()])
    return shares.index[shares > FAILING].tolist()


def bias(manifest: Manifest, terms: pd.DataFrame) -> str:
    """Each term gets a t test, at 1% over all terms together: most fits have no bias to find."""
    from scipy.special import stdtrit

    t = stdtrit(min(manifest["replicates"], GROUPS) - 1, 1 - 0.005 / len(terms))
    biased = terms[terms.bias.abs() > t * terms.bias_mcse + ROUNDING * terms.target.abs().max()]
    if biased.empty:
        return "show no bias beyond Monte Carlo error"
    return f"are biased for {listed(biased.term.unique())}"


def coverage(manifest: Manifest, terms: pd.DataFrame) -> str:
    """Each term's count of hits gets an exact binomial test, at 5% over all terms together."""
    from scipy.special import bdtr, bdtrc

    R, level = manifest["replicates"], 0.025 / len(terms)
    hits = (terms.coverage * R).round().to_numpy(int)
    wrong = {
        "too rarely": bdtr(hits, R, 0.95) < level,
        "too often": bdtrc(hits - 1, R, 0.95) < level,
    }
    faults = [f"{how} for {listed(terms.term[w].unique())}" for how, w in wrong.items() if w.any()]
    rates = percents(terms.coverage)
    return (
        f"Their 95% intervals cover their targets {rates} of the time:"
        f" {'; '.join(faults) or 'as they should, within Monte Carlo error'}."
    )


def significance(manifest: Manifest, model: str, terms: pd.DataFrame) -> str:
    from scipy.special import stdtrit

    slopes = terms[terms.term != "intercept"]
    t = stdtrit(max(manifest["scenarios"][0]["axes"]["n"] - terms.term.nunique(), 1), 0.975)
    clear = slopes.term[slopes.estimate.abs() > t * slopes.se].unique()
    if not len(clear):
        return f"In {model}, the 95% interval of every slope includes 0."
    few = len(clear) <= slopes.term.nunique() / 5
    chance = " Chance alone does that for one term in twenty." if few else ""
    return (
        f"In {model}, the 95% interval leaves out 0 for {len(clear):,} of"
        f" {counted(slopes.term.nunique(), 'term')}: {listed(clear)}.{chance}"
    )
