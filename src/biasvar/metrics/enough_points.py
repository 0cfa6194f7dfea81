"""How many drawn test points a mean over x needs, in all blocks together, for its bar to hold.

Errors gather where the truth is far from its mean, which can be a rare place. A few points usually
miss it, and then nothing in them shows what they missed: bars would have to be six times wider.
The truth shows it, at no cost in fits. As in Cochran's rule, the points needed grow with the square
of the skewness. The constants are set by `benchmarks/calibration.py`.
"""

from functools import lru_cache

import numpy as np

from biasvar.scenarios import Scenario, Simulated
from biasvar.scenarios.sample import BLOCK
from biasvar.seeds import stream

FEWEST, MOST = 40, 5000
FEWEST_FOR_BIAS = 200  # a flexible fit's bias gathers at the edges of x, whatever the truth
PER_SKEWNESS = 4  # points for each unit of its square
PROBED = 200_000  # numbers drawn to measure it


def too_few_points(scenario: Scenario, replicates: int, metric: str | None = None) -> bool:
    """Whether a mean at the test points is unsafe. Points that are not drawn have no such luck."""
    if not isinstance(scenario, Simulated) or not isinstance(scenario.test, int):
        return False
    return scenario.test < safe_count(scenario, replicates, metric)


def too_few_rows(scenario: Scenario, replicates: int) -> bool:
    """The same for a mean over training rows. Not being evenly spread, they count for half."""
    return not scenario.fixed and scenario.n * replicates < 2 * _points_needed(scenario)


def safe_count(scenario: Scenario, replicates: int, metric: str | None = None) -> int:
    """The least `test` that is enough."""
    needed = _points_needed(scenario)
    if metric == "bias2":
        needed = max(needed, FEWEST_FOR_BIAS)
    return int(np.ceil(needed / np.ceil(replicates / BLOCK)))


def _points_needed(scenario: Scenario) -> float:
    return float(np.clip(PER_SKEWNESS * _skewness(scenario) ** 2, FEWEST, MOST))


@lru_cache(maxsize=4)
def _skewness(scenario: Scenario) -> float:
    """Of the squared distance of the truth from its mean. Errors in probabilities have no tail."""
    if scenario.classes or not isinstance(scenario, Simulated):
        return 0.0
    rng = stream("skewness")  # not the study's, so that every seed gets the same answer
    rows = scenario.cover(rng, int(np.clip(PROBED // scenario.p, 200, 10_000)))
    f = rows.target(classes=0)[0]
    squares = ((f - f.mean()) / (np.ptp(f) or 1)) ** 2
    if squares.std() < 1e-9:
        return 0.0
    return float(np.mean(((squares - squares.mean()) / squares.std()) ** 3))
