"""Points that stay the same in every replicate, so that fits can be pooled and drawn there."""

from functools import lru_cache

import numpy as np

from biasvar.arrays import Bools, Floats
from biasvar.scenarios.base import Examples, Scenario, Simulated
from biasvar.scenarios.inputs import lattice
from biasvar.seeds import stream

DISPLAY_SIDE = {1: 101, 2: 17}
VOTE_SETS, VOTE_SET_SIZE = 8, 64


@lru_cache(maxsize=4)
def display_points(scenario: Simulated) -> tuple[Floats, Bools]:
    """Where pointwise results are given, (m, p), and which of them form a grid."""
    gridded = scenario.p in DISPLAY_SIDE
    points = lattice(scenario.box, DISPLAY_SIDE[scenario.p]) if gridded else scenario.displayed
    on_grid = np.full(len(points), gridded)
    if isinstance(scenario.test, np.ndarray) and len(scenario.test) <= 100:
        same = np.abs(scenario.test[:, None] - points) <= 1e-12 * np.ptp(scenario.box, axis=0)
        new = scenario.test[~same.all(axis=2).any(axis=1)]
        return np.vstack([points, new]), np.append(on_grid, np.zeros(len(new), bool))
    return points, on_grid


def surface_points(scenario: Scenario) -> Floats:
    """A fine grid on which one replicate is drawn; class boundaries need the finest."""
    if scenario.p > 2:
        return np.empty((0, scenario.p))
    return lattice(scenario.box, 201 if scenario.p == 1 else 121 if scenario.classes else 41)


@lru_cache(maxsize=4)
def vote_sets(scenario: Simulated) -> list[Examples]:
    """Where all replicates vote on the class, as independent sets of points.

    Fixed test points are the one set. A `conditional` scenario has no such points, and no vote.
    """
    if isinstance(scenario.test, int):
        rng = stream(scenario.origin, "votes")
        return [scenario.cover(rng, VOTE_SET_SIZE) for _ in range(VOTE_SETS)]
    return [scenario.test_rows(scenario.sample(range(1)))]
