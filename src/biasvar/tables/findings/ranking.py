"""Which tuned model wins, and where."""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

from biasvar.tables import words
from biasvar.tables.findings.regions import region
from biasvar.tables.paths import floors
from biasvar.tables.results import ResultTables
from biasvar.tables.rounding import percents, spoken, with_error
from biasvar.tables.verdicts import Contest, tuned_source
from biasvar.tables.words import listed

SCENARIOS = 3  # up to this many get a sentence each
WINNERS = 4  # and, over more scenarios, up to this many models
FEW = 50  # replicates; with fewer, more of them are always worth suggesting
LUCKY = 0.025  # the share of scenarios in which a model beats its equal, by a 95% interval


def tuned_error_name(results: ResultTables, loss: str) -> str:
    """What `tuned.error` is, such as `5-fold CV error rate`."""
    manifest = results.manifest
    name = words.error_name(manifest, tuned_source(results), loss)
    if words.scores_probabilities(manifest, loss):
        name += " of the probabilities"
    return name


def ranking(results: ResultTables, held: list[Contest], loss: str) -> Iterator[str]:
    # With no rival that can be ranked, there is nothing to have won.
    held = [contest for contest in held if contest.beaten or contest.close or contest.wild]
    if not held:
        return
    speaker = Speaker(results, loss, held)
    all_equal = len(held) > 1 and all(outcome(contest) == "equal" for contest in held)
    if len(held) <= SCENARIOS and not all_equal:
        yield from map(speaker.one_contest, held)
    else:
        yield from speaker.many_contests()


def outcome(contest: Contest) -> str:
    """`won` on the means, or `usually` by the share of wins; `equal` or `level`; or `unsettled`."""
    if not all(pair.usually for pair in contest.wild):
        return "unsettled"
    if contest.close:
        same = all(pair.lead == 0 and pair.se == 0 for pair in contest.close)
        return "equal" if same else "level"
    # A rival that usually loses, and is now and then far worse still, takes nothing from a win.
    steady = contest.beaten and not contest.first.heavy_tail
    return "won" if steady or not contest.wild else "usually"


def erratic(contest: Contest) -> list[str]:
    """The models whose wild fits keep the means from deciding."""
    rivals = [pair.other for pair in contest.wild if pair.other_erratic]
    return [contest.leader, *rivals] if contest.first.heavy_tail else rivals


class Speaker:
    """Puts the contests under one loss into words."""

    def __init__(self, results: ResultTables, loss: str, held: list[Contest]) -> None:
        self.manifest, self.held, self.floors = results.manifest, held, floors(results, loss)
        self.error = tuned_error_name(results, loss)
        if results.tuned.setting.notna().any():
            self.error += " after tuning"
        self.higher_wins = words.sign(self.manifest, loss) < 0
        self.lowest = f"the {'highest' if self.higher_wins else 'lowest'} {self.error}"
        self.floor = "the Bayes rate" if loss == words.ZERO_ONE else "the noise"

    def one_contest(self, contest: Contest) -> str:
        leader, first, result = contest.leader, contest.first, outcome(contest)
        lowest = self.lowest + words.at(self.manifest, contest.scenario)
        if contest.failing:
            lowest += " of those that can be ranked"
        value = with_error(first.error, first.se)
        if result == "won":
            return f"{leader} has {lowest}: {value}. {self.margin(contest)}{self.aside(contest)}"
        if result == "equal":
            equal = listed([leader, *(pair.other for pair in contest.close)])
            verdict = f"No model has clearly {lowest}: {equal} are equal, at {value}."
            return verdict + self.aside(contest)
        if result == "level":
            close = listed(pair.other for pair in contest.close)
            at_value = "" if first.heavy_tail else f", at {value},"
            return (
                f"No model has clearly {lowest}: {leader}{at_value} is within"
                f" {words.uncertainty(self.manifest)} of {close}.{self.settle()}"
                f"{self.aside(contest)}"
            )
        wins = f"it beats {self.wins(contest.wild[0])}"
        if result == "usually" and first.heavy_tail and not contest.wild[0].other_erratic:
            return (
                f"{leader} is usually better, but sometimes far worse, in"
                f" {self.error}{words.at(self.manifest, contest.scenario)}: {wins}. A few wild fits"
                " decide its mean, so the means give no verdict."
            )
        if result == "usually":
            opening = f"{leader} is usually better in {self.error}"
            opening += f"{words.at(self.manifest, contest.scenario)}: {wins}."
        else:
            opening = f"No model has clearly {lowest}: {leader} beats {self.wins(contest.wild[0])}."
        if wild := erratic(contest):
            return f"{opening} {self.far_worse(wild)}, so the means give no verdict."
        return f"{opening} A few {self.units} decide the difference, so the means give no verdict."

    @property
    def units(self) -> str:
        return f"{words.unit_noun(self.manifest)}s"

    def wins(self, pair: Any) -> str:
        medians = f"a median of {spoken(pair.median)} against {spoken(pair.other_median)}"
        if math.isnan(pair.win_share):  # format 1
            return f"{pair.other} with {medians}"
        return f"{pair.other} in {percents([pair.win_share])} of {self.units}, with {medians}"

    @staticmethod
    def far_worse(models: list[str]) -> str:
        return f"Sometimes {listed(models)} {'is' if len(models) == 1 else 'are'} far worse"

    def margin(self, contest: Contest) -> str:
        second = contest.beaten[0]
        rank = "Of the steady models, next" if contest.wild else "Next"
        way = "lower" if self.higher_wins else "higher"
        sentence = f"{rank} is {second.other}, {way} by {with_error(second.lead, second.se)}"
        total, beyond = self.shares([contest])
        if beyond:
            sentence += f", which is {total} of its total error and {beyond} of its error beyond"
            sentence += f" {self.floor}"
        return f"{sentence}."

    def aside(self, contest: Contest) -> str:
        """On rivals that usually lose, and whose means cannot be ranked."""
        if not contest.wild:
            return ""
        rivals = listed(pair.other for pair in contest.wild)
        share = percents([pair.win_share for pair in contest.wild])
        return (
            f" A few wild fits decide the comparison with {rivals}, which {contest.leader} beats in"
            f" {share} of {self.units}."
        )

    def shares(self, won: list[Contest]) -> tuple[str, str]:
        """The leads as shares of the runner-up's error: of all of it, and of what is avoidable.

        The second is empty unless every scenario has a known floor, and some floor is above 0.
        """
        leads = [contest.beaten[0].lead for contest in won]
        seconds = [abs(contest.beaten[0].other_score) for contest in won]
        total = percents([lead / max(e, lead) for lead, e in zip(leads, seconds, strict=True)])
        known = [self.floors[c.scenario] for c in won if c.scenario in self.floors]
        if len(known) < len(won) or not any(known):
            return total, ""
        # The leader's error can be estimated just under the floor; its lead is then all there is.
        both = zip(leads, seconds, known, strict=True)
        return total, percents([lead / max(e - floor, lead) for lead, e, floor in both])

    def many_contests(self) -> Iterator[str]:
        by_outcome: dict[str, list[Contest]] = {}
        for contest in self.held:
            by_outcome.setdefault(outcome(contest), []).append(contest)
        won = by_outcome.get("won", [])
        yield from self.winners(won, self.clear_wins, "Other clear wins")
        usual = by_outcome.get("usually", [])
        yield from self.winners(usual, self.usual_wins, "Others that are usually better")
        if equal := by_outcome.get("equal"):
            yield f"The best models are equal in {self.error} {self.where(equal)}."
        if level := by_outcome.get("level"):
            more = self.settle(mostly_tied=len(level) > len(won))
            where = self.where(level, every="any of the")
            yield f"No model's lead in {self.error} exceeds Monte Carlo error {where}.{more}"
        if unsettled := by_outcome.get("unsettled"):
            where = self.where(unsettled)
            yield f"A few wild fits decide the mean {self.error}, and leave no verdict, {where}."
        leading = {model for contest in self.held for model in (contest.leader, *contest.tied)}
        rivals = dict.fromkeys(pair.other for contest in self.held for pair in contest.beaten)
        beaten = [model for model in rivals if model not in leading]
        if beaten and len(leading) > 1:
            yield f"Beaten on {self.error} in every scenario: {listed(beaten)}."

    def winners(
        self, contests: list[Contest], say: Callable[[list[Contest]], str], others: str
    ) -> Iterator[str]:
        counts = Counter(contest.leader for contest in contests).most_common()
        for model, count in counts[:WINNERS]:
            chance = " So few wins could be chance." if count <= LUCKY * len(self.held) else ""
            yield say([contest for contest in contests if contest.leader == model]) + chance
        if rest := counts[WINNERS:]:
            yield f"{others}: {listed(f'{model} in {count:,}' for model, count in rest)}."

    def clear_wins(self, won: list[Contest]) -> str:
        total, beyond = self.shares(won)
        lead = f"{total} {'above' if self.higher_wins else 'below'} the next"
        if beyond:
            lead += f", or {beyond} in error beyond {self.floor}"
        some_fail = any(contest.failing for contest in won)
        among = " of those that can be ranked" if some_fail else ""
        return f"{won[0].leader} has clearly {self.lowest}{among}, {lead}, {self.where(won)}."

    def usual_wins(self, won: list[Contest]) -> str:
        share = percents([contest.wild[0].win_share for contest in won])
        wild = list(dict.fromkeys(model for contest in won for model in erratic(contest)))
        cause = self.far_worse(wild) if wild else "A few replicates decide the difference"
        return (
            f"{won[0].leader} is usually better in {self.error}, winning {share} of replicates,"
            f" {self.where(won)}. {cause} there, so the means give no verdict."
        )

    def where(self, chosen: list[Contest], every: str = "all") -> str:
        if len(chosen) == len(self.held):
            return f"in {every} {len(chosen):,} scenarios compared"
        labels, everywhere = ({c.scenario for c in some} for some in (chosen, self.held))
        count = f"in {len(chosen):,} of the {len(self.held):,} scenarios compared"
        clause = region(self.manifest, labels, everywhere)
        return f"{count}, {clause}" if clause else count

    def settle(self, mostly_tied: bool = False) -> str:
        """More reshuffles of one's own data settle nothing."""
        few = mostly_tied or self.manifest["replicates"] < FEW
        return " More replicates might settle this." if self.manifest["simulated"] and few else ""
