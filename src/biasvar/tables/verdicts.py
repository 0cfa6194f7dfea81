"""Which tuned model is best, and which others cannot be told from it.

One model beats another only if the 95% interval of their paired difference leaves out 0, and that
interval can be trusted. It cannot where a few wild fits decide the mean, or where so many fits
failed that the rest are no fair sample, or where the test points are too few.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from biasvar.tables.manifest import Manifest, metric_name
from biasvar.tables.results import ResultTables
from biasvar.tables.rounding import ROUNDING
from biasvar.tables.shown import RESIDUE, once
from biasvar.tables.words import sign

PATH = ["scenario", "model"]
REACH = 2  # standard errors in half a 95% interval
PULLED = 1.5  # times its median, past which a heavy-tailed mean has plainly met a wild fit
FAILING = 0.05  # past this share of replicates with a failure, the rest are no fair sample


class Contest(NamedTuple):
    """The tuned models of one scenario, under one loss.

    Each rival of the leader is a row of `comparisons`, and is in one of four lists, nearest first.
    """

    scenario: str
    leader: str
    first: Any  # the leader's row of `standings`
    beaten: list[Any]
    close: list[Any]  # within error of the leader
    wild: list[Any]  # a few replicates decide the difference, so only the share of wins counts
    failing: list[Any]

    @property
    def tied(self) -> list[str]:
        """The models over which the leader is not declared the winner."""
        rivals = [*self.close, *self.wild, *self.failing]
        return [pair.other for pair in (rivals if self.first.useful else rivals + self.beaten)]


def judged_on(manifest: Manifest) -> str:
    """Where complexities are compared: against the truth if it is known, else by CV."""
    return "test" if manifest["simulated"] else manifest["tune"]["selector"] or "test"


def tuned_source(results: ResultTables) -> str:
    """Where the errors in `tuned` were measured: on test data, or under the tuning selector."""
    held_out = results.tuned.basis.isin(["cv", "nested"]).any()
    return judged_on(results.manifest) if held_out else "test"


def error_column(manifest: Manifest) -> str:
    """The column of `summary` that error bars come from."""
    return "mcse" if manifest["simulated"] else "se"


def wild(summary: pd.DataFrame) -> pd.Series:
    """Whether a few fits have decided a mean. `heavy_tail` alone says only that they could."""
    pulled = summary.estimate.astype(float) > PULLED * summary["median"].astype(float)
    return flag(summary, "heavy_tail") & pulled


def without_dust(rows: pd.DataFrame, columns: list[str], scale: pd.Series) -> pd.DataFrame:
    """A difference that only the arithmetic has left, beside numbers of this size, is 0."""
    limit = RESIDUE * scale.astype(float).abs()
    present = {name: rows[name].astype(float) for name in columns if name in rows}
    return rows.assign(**{name: v.mask(v.abs() < limit, 0.0) for name, v in present.items()})


def signs(manifest: Manifest, rows: pd.DataFrame) -> np.ndarray:
    """For each row's `loss`, the factor that makes lower better."""
    return np.array([sign(manifest, loss) for loss in rows.loss.tolist()], float)


def flag(rows: pd.DataFrame, column: str, unknown: bool = False) -> pd.Series:
    """A column of truth values, which format 1 may lack and which may hold nulls."""
    if column not in rows:
        return pd.Series(unknown, index=rows.index, dtype=bool)
    return rows[column].astype("boolean").fillna(unknown).astype(bool)


@once
def standings(results: ResultTables) -> pd.DataFrame:
    """`tuned`, with all that a verdict asks of a model.

    `score` is the error, signed so that lower is better. `failing` is whether too many fits failed,
    and `useful` is false only on own data, for a model that does not clearly beat the baseline.
    """
    manifest, rows = results.manifest, results.tuned
    if "heavy_tail" not in rows:
        rows = with_flags_of_format_1(results)
    rows = rows.assign(**{name: rows.get(name, np.nan) for name in ("baseline", "failure_share")})
    rows = rows.assign(
        sign=signs(manifest, rows),
        score=signs(manifest, rows) * rows.error,
        heavy_tail=flag(rows, "heavy_tail"),
        failing=rows.failure_share > FAILING,
        useful=flag(rows, "beats_baseline", unknown=True),
    )
    return rows[rows.error.notna()]


def with_flags_of_format_1(results: ResultTables) -> pd.DataFrame:
    """Its `tuned` flags nothing, so each model is judged by `summary` at its usual choice."""
    manifest, summary, source = results.manifest, results.summary, tuned_source(results)
    losses = {metric_name(manifest, source, loss): loss for loss in manifest["losses"]}
    rows = summary[summary.metric.isin(list(losses))]
    rows = rows.assign(
        loss=rows.metric.astype(str).map(losses),
        failure_share=1 - rows.replicates / manifest["replicates"],
    )
    keys = [*PATH, "loss", "position"]
    flags = rows[[*keys, "median", "heavy_tail", "failure_share"]]
    return results.tuned.merge(flags, on=keys, how="left")


@once
def comparisons(results: ResultTables) -> pd.DataFrame:
    """`comparison`, with each model's standing (the other's as `other_…`) and the verdicts.

    `lead` is by how much `model` is better. It `beats` the other if its mean clearly is, and
    `usually` wins if it is better in clearly more replicates than the other is, by a sign test.
    """
    manifest, keys = results.manifest, ["scenario", "loss", "model"]
    facts = standings(results).rename(columns={"heavy_tail": "erratic"})
    facts = facts[[*keys, "sign", "score", "median", "erratic", "failing"]]
    others = facts.set_index(keys).add_prefix("other_")
    pairs = results.comparison.merge(facts, on=keys).join(others, on=[*keys[:2], "other"])
    pairs = pairs[pairs.other_score.notna()].reset_index(drop=True)
    pairs = without_dust(pairs, ["difference", "se", "half_width"], pairs.score)
    pairs["win_share"] = pairs.get("win_share", np.nan)
    shares = pairs.set_index([*keys, "other"]).win_share.rename("loss_share")
    pairs = pairs.join(shares, on=["scenario", "loss", "other", "model"])
    won, lost = pairs.win_share.astype(float), pairs.loss_share.astype(float)
    either = flag(pairs, "erratic") | flag(pairs, "other_erratic")
    heavy = flag(pairs, "heavy_tail") if "heavy_tail" in pairs else either
    lead = -pairs.sign * pairs.difference
    unfair = flag(pairs, "failing") | flag(pairs, "other_failing")
    clear = lead > pairs.half_width + ROUNDING * pairs.score.abs()
    usually = won - lost > REACH * np.sqrt((won + lost) / units(manifest))
    return pairs.assign(
        heavy_tail=heavy,
        unfair=unfair,
        lead=lead,
        beats=clear & ~heavy & ~unfair,
        usually=usually & ~unfair,
    )


def choices_made(results: ResultTables) -> pd.DataFrame:
    """The rows of `selection` under the study's own way of tuning."""
    tune, made = results.manifest["tune"], results.selection
    return made[(made[list(tune)] == list(tune.values())).all(axis=1)]


def units(manifest: Manifest) -> int:
    """How many independent replicates, rows or groups the verdicts rest on."""
    if manifest["simulated"] or not manifest["scenarios"]:
        return manifest["replicates"]
    scenario: dict[str, Any] = dict(manifest["scenarios"][0])
    return scenario.get("units") or scenario["axes"]["n"]


def short_of_points(manifest: Manifest) -> dict[str, int]:
    """The scenarios with too few test points for any verdict, and the `test` that each needs."""
    return {
        each["label"]: each["safe_test"] for each in manifest["scenarios"] if "safe_test" in each
    }


def contests(results: ResultTables, loss: str) -> Iterator[Contest]:
    """One for each scenario in which tuned models were compared, and one can be ranked."""
    if results.comparison.empty:
        return
    ranked, pairs = standings(results), comparisons(results)
    ranked = ranked[~ranked.scenario.isin(short_of_points(results.manifest))]
    ranked = ranked[(ranked.loss == loss) & ~ranked.failing]
    rivals: dict[tuple[str, str], list[Any]] = {}
    for pair in pairs[pairs.loss == loss].sort_values("lead", kind="stable").itertuples():
        rivals.setdefault((pair.scenario, pair.model), []).append(pair)
    entrants: dict[str, list[Any]] = {}
    for row in ranked.itertuples():
        if (row.scenario, row.model) in rivals:
            entrants.setdefault(row.scenario, []).append(row)
    for scenario, rows in entrants.items():
        first = leader(rows, {row.model: rivals[scenario, row.model] for row in rows})
        contest = Contest(scenario, first.model, first, [], [], [], [])
        for pair in rivals[scenario, first.model]:
            if pair.unfair:
                contest.failing.append(pair)
            elif pair.heavy_tail:
                contest.wild.append(pair)
            else:
                (contest.beaten if pair.beats else contest.close).append(pair)
        contest.wild.sort(key=lambda pair: pair.win_share - pair.loss_share)
        yield contest


def leader(rows: list[Any], rivals: dict[str, list[Any]]) -> Any:
    """The model that is behind the fewest others, and of those the one with the best mean.

    It is behind by its mean where that can be trusted, and else by losing more often than it wins.
    """

    def behind(pair: Any) -> bool:
        if pair.unfair:
            return False
        if not pair.heavy_tail:
            return pair.lead < 0
        if pd.isna(pair.win_share):  # format 1
            return pair.median > pair.other_median
        return pair.loss_share > pair.win_share

    return min(rows, key=lambda row: (sum(map(behind, rivals[row.model])), row.score))
