"""The suites that set `biasvar.run` beside a baseline. Each yields lines of Markdown."""

import shutil
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

import numpy as np

from benchmarks import loop
from benchmarks.baselines import EXPERTS, LOOPS, Baseline
from benchmarks.cells import PLUG_INS, TABLE, Cell, chosen
from benchmarks.markdown import figure, header, overview, row, times
from benchmarks.timing import ours, theirs
from biasvar.arrays import Floats

DISAGREES = "**disagrees**"
# The CPU seconds that one side of a cell should take.
CAREFUL, QUICK = 4.0, 0.6
LEGEND = (
    "\nTimes are CPU ms per replicate. (3/30) marks a baseline timed on 3 of its 30 complexities,"
    " evenly spread, and scaled. The gap is the largest difference in training or CV error on the"
    " same rows and folds, relative where errors exceed 1; n/a where the sides' rules differ. For"
    " nets and forests it is biasvar's mean test error less the loop's, in standard errors."
    " On own data biasvar also reads the file and gives a nested error, which the loop does not."
)


def table(only: str) -> Iterator[str]:
    return compare(chosen(TABLE, only), {"loop": LOOPS, "expert": EXPERTS}, CAREFUL)


def compare(
    cells: list[Cell], sides: dict[str, dict[str, Baseline]], budget: float
) -> Iterator[str]:
    names = [name for side in sides for name in (side.capitalize(), "Ratio", "Gap")]
    yield header("Cell", "Replicates", "biasvar", *names)
    ratios: dict[str, dict[str, float]] = {side: {} for side in sides}
    for cell in cells:
        mine, entries = ours(cell, budget), []
        for side, baselines in sides.items():
            baseline = baselines[cell.method]
            if baseline.path is None and not shutil.which("Rscript"):
                entries += ["R is not installed", "", ""]
                continue
            other = theirs(cell, baseline, budget)
            ratio = ratios[side][cell.name] = other.seconds / mine.seconds
            timed, whole = len(other.timed), len(mine.first)
            cost = figure(1e3 * other.seconds) + (f" ({timed}/{whole})" if timed < whole else "")
            entries += [cost, times(ratio), agreement(cell, baseline, budget)]
        yield row(cell.name, mine.replicates, figure(1e3 * mine.seconds), *entries)
    yield from (overview(f"the {side}", ratios[side]) for side in sides)
    yield LEGEND


def agreement(cell: Cell, baseline: Baseline, budget: float) -> str:
    if cell.method in ("neural_net", "forest"):
        return no_worse(cell, baseline, budget)
    mine, other = ours(cell, budget), theirs(cell, baseline, budget)
    gaps = []
    for kind in comparable(cell):
        expected = mine.first[cell.metric(kind)].to_numpy()[other.timed]
        gaps.append(abs(other.errors[kind] - expected) / np.maximum(1, expected))
    if not gaps:
        return "n/a"
    gap = np.max(gaps)
    return f"{gap:.0e}" if gap <= baseline.tolerance else f"{gap:.0e} {DISAGREES}"


def comparable(cell: Cell) -> list[str]:
    """The errors that both sides compute from the same rows by the same rule."""
    if cell.method in ("knn", "step") and (cell.x == "tied" or cell.classes):
        return []  # the loop leaves tied distances, votes and rows on a cut to order and rounding
    if cell.method == "lasso" and cell.classes:
        return ["train"]  # a fold with even classes and no slopes has a tied vote
    if cell.method in ("tree", "boosting"):  # each side settles tied splits in its own way
        return [] if cell.x == "tied" or cell.classes or cell.own_data else ["train"]
    # Monte Carlo splits are not stored, and the loop moves a step function's cuts in each fold.
    same_splits = cell.scheme != "monte_carlo" and cell.method != "step"
    kinds = {"train": not cell.own_data, cell.scheme: same_splits}
    return [kind for kind, shared in kinds.items() if shared]


def no_worse(cell: Cell, baseline: Baseline, budget: float) -> str:
    """Nets and forests are random, so only their mean test errors can be compared."""
    if cell.own_data or cell.design == "fixed":
        return "n/a"  # the loop draws other rows
    estimate, mcse, sampled = at_best(cell, cell, baseline, budget, 8)
    z = (estimate - sampled.mean()) / np.sqrt(mcse**2 + sampled.var(ddof=1) / len(sampled))
    return f"{z:+.1f} se" if z < 4 else f"{z:+.1f} se {DISAGREES}"


@cache
def at_best(
    cell: Cell, mine: Cell, baseline: Baseline, budget: float, count: int
) -> tuple[float, float, Floats]:
    """At the best complexity of `mine`: its test error, its mcse, and draws of the loop's."""
    summary = ours(mine, budget).summary
    curve = summary[summary["metric"] == cell.metric("test")].sort_values("complexity")
    best = curve["estimate"].argmin()
    single, path = replace(cell, values=(cell.values[best],)), baseline.path
    assert path is not None
    rng = np.random.default_rng(2)
    sampled = [loop.fit_errors(single, path, loop.draw(cell, rng))["test"] for _ in range(count)]
    return curve["estimate"].iloc[best], curve["mcse"].iloc[best], np.concatenate(sampled)


def precision(only: str) -> Iterator[str]:
    """Time to a given Monte Carlo error is time per replicate times variance per replicate."""
    yield header("Cell", "Test MSE", "Loop's", "Less time", "Less variance", "Ratio")
    ratios = {}
    for cell in chosen(TABLE, only):
        if cell.method in ("logistic", "neural_net"):
            continue
        # A jittered grid hardly varies, so with the noise integrated out no error would be left.
        random = replace(cell, x="uniform")
        mine = ours(random, CAREFUL)
        estimate, mcse, sampled = at_best(cell, random, LOOPS[cell.method], CAREFUL, 100)
        faster = theirs(cell, LOOPS[cell.method], CAREFUL).seconds / mine.seconds
        steadier = sampled.var(ddof=1) / (mine.replicates * mcse**2)
        ratios[cell.name] = faster * steadier
        se = sampled.std(ddof=1) / np.sqrt(len(sampled))
        verdict = f" {DISAGREES}" if abs(estimate - sampled.mean()) > 4 * np.hypot(mcse, se) else ""
        errors = f"{estimate:.4f} ± {mcse:.0e}", f"{sampled.mean():.4f} ± {se:.0e}{verdict}"
        yield row(cell.name, *errors, times(faster), times(steadier), times(faster * steadier))
    yield overview("the loop", ratios)
    yield (
        "\nThe ratio is of times to the same Monte Carlo error on test MSE, at the best complexity."
        " The loop averages squared errors on 1,000 fresh test responses in each of 100 replicates."
        " biasvar's splines have random x here; SciPy's keep their grid, which varies less."
    )


def plugin(only: str) -> Iterator[str]:
    yield header("Cell", "Plug-in", "Bare loop", "Overhead", "Gap")
    for cell in chosen(PLUG_INS, only):
        baseline = LOOPS[cell.method]
        mine, bare = ours(cell, CAREFUL).seconds, theirs(cell, baseline, CAREFUL).seconds
        costs = figure(1e3 * mine), figure(1e3 * bare)
        yield row(cell.name, *costs, f"{mine / bare - 1:+.0%}", agreement(cell, baseline, CAREFUL))
    yield "\nTimes are CPU ms per replicate. The overhead includes every metric and table."
