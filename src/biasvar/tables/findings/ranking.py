"""Which tuned model wins, and where."""

from collections import Counter
from collections.abc import Iterator

from biasvar.tables.findings.regions import region
from biasvar.tables.manifest import Manifest
from biasvar.tables.results import ResultTables
from biasvar.tables.rounding import with_error
from biasvar.tables.verdicts import Contest, judged_on
from biasvar.tables.words import (
    at,
    error_name,
    listed,
    scores_probabilities,
    uncertainty,
)

SCENARIOS = 3  # up to this many get a sentence each
WINNERS = 4  # and, over more scenarios, up to this many models
FEW = 50  # replicates; below this, Student's t over blocks makes intervals much wider
LUCKY = 0.025  # the share of scenarios in which a model beats its equal, by a 95% interval


def ranking(results: ResultTables, held: list[Contest], loss: str) -> Iterator[str]:
    if not held:
        return
    manifest = results.manifest
    error = error_name(
        manifest, judged_on(manifest) if results.tuned.basis.iloc[0] == "cv" else "test", loss
    )
    if scores_probabilities(manifest, loss):
        error += " of the probabilities"
    if results.tuned.setting.notna().any():
        error += " after tuning"
    if len(held) <= SCENARIOS:
        yield from (one_contest(manifest, contest, error) for contest in held)
        return
    yield from many_contests(manifest, held, error)
    leading = {model for contest in held for model in (contest.leader, *contest.tied)}
    beaten = [model for model in results.comparison.model.unique() if model not in leading]
    if beaten and len(leading) > 1:
        yield f"Beaten on {error} in every scenario: {listed(beaten)}."


def one_contest(manifest: Manifest, contest: Contest, error: str) -> str:
    where, value = at(manifest, contest.scenario), with_error(contest.error, contest.se)
    close = [model for model in contest.tied if model not in contest.erratic]
    if contest.erratic and not close:
        return (
            f"{contest.leader} has the lowest {error}{where}: {value}. That of"
            f" {listed(contest.erratic)} is far higher, but too uncertain for an interval to"
            " confirm it."
        )
    if close:
        return (
            f"No model has clearly the lowest {error}{where}: {contest.leader}, at {value}, is"
            f" within {uncertainty(manifest)} of {listed(close)}.{settle(manifest, False)}"
        )
    return (
        f"{contest.leader} has the lowest {error}{where}: {value}. Next is {contest.runner_up},"
        f" higher by {with_error(contest.margin, contest.margin_se)}."
    )


def many_contests(manifest: Manifest, held: list[Contest], error: str) -> Iterator[str]:
    everywhere = {contest.scenario for contest in held}

    def where(chosen: list[Contest]) -> str:
        if len(chosen) == len(held):
            return f"in all {len(held):,} scenarios compared"
        clause = region(manifest, {contest.scenario for contest in chosen}, everywhere)
        count = f"in {len(chosen):,} of the {len(held):,} scenarios compared"
        return f"{count}, {clause}" if clause else count

    won = [contest for contest in held if not contest.tied]
    wins = Counter(contest.leader for contest in won).most_common()
    for model, count in wins[:WINNERS]:
        its = [contest for contest in won if contest.leader == model]
        chance = " So few wins could be chance." if count <= LUCKY * len(held) else ""
        yield f"{model} has clearly the lowest {error}{lead(its)} {where(its)}.{chance}"
    if rest := wins[WINNERS:]:
        yield f"Other clear wins: {listed(f'{model} in {count:,}' for model, count in rest)}."
    if wild := [contest for contest in held if contest.tied and contest.tied == contest.erratic]:
        models = listed(dict.fromkeys(model for contest in wild for model in contest.erratic))
        yield f"The mean error of {models} is far higher, but too uncertain to test, {where(wild)}."
    if level := [contest for contest in held if contest.tied != contest.erratic]:
        more = settle(manifest, len(level) > len(won))
        yield f"No model's lead exceeds Monte Carlo error {where(level)}.{more}"


def lead(won: list[Contest]) -> str:
    """How far the winner's error lies below the runner-up's, as a share of the latter."""
    shares = [100 * contest.margin / (contest.error + contest.margin) for contest in won]
    ends = (f"{float(f'{end(shares):.2g}'):g}%" for end in (min, max))
    return f", {' to '.join(dict.fromkeys(ends))} below the next,"


def settle(manifest: Manifest, mostly_tied: bool) -> str:
    """More reshuffles of one's own data settle nothing."""
    worthwhile = manifest["simulated"] and (mostly_tied or manifest["replicates"] < FEW)
    return " More replicates might settle this." if worthwhile else ""
