"""Standard errors on own data, which are taken over independent units of rows."""

from functools import lru_cache

import numpy as np

from biasvar.arrays import Bools, Floats, Ints
from biasvar.metrics.monte_carlo import Groups
from biasvar.scenarios import Scenario

MOST_UNITS = 5000  # beyond this, neighbouring units are joined; unions are independent too
FEWEST_STRETCHES = 20


@lru_cache(maxsize=2)
def units_of(scenario: Scenario) -> Ints:
    """Each training row's unit: its group, its stretch of time, or else the row itself.

    Errors at neighbouring times are alike, so T distinct times are cut into about √T stretches.
    Of two times only one is held out, which shows no spread.
    """
    found = [_joined(np.arange(scenario.n), MOST_UNITS)]
    if scenario.groups is not None:
        found.append(_joined(scenario.groups, MOST_UNITS))
    if scenario.times is not None and len(np.unique(scenario.times)) > 2:
        stretches = int(np.sqrt(len(np.unique(scenario.times))))
        found.append(_joined(scenario.times, max(stretches, FEWEST_STRETCHES)))
    return min(found[::-1], key=np.max)


def _joined(labels: Ints, most: int) -> Ints:
    number = np.unique(labels, return_inverse=True)[1]
    count = number.max() + 1
    return number if count <= most else number * most // count


def row_totals(
    losses: Floats, valid: Bools, rows: Ints | None, scenario: Scenario | None
) -> Floats:
    """Each unit's total loss over the valid fits (R, C), and its number of losses: (2, C, units).

    The losses (R, C, T) are those of the scenario's training `rows`, or of all if that is None.
    With no scenario they are those of independent rows.
    """
    R, C, T = losses.shape
    unit = units_of(scenario) if scenario else _joined(np.arange(T), MOST_UNITS)
    units = unit.max() + 1
    scored = np.broadcast_to(unit if rows is None else unit[rows], (R, T))
    totals = np.zeros((2, C, units))
    for r in range(R):
        totals[1, valid[r]] += np.bincount(scored[r], minlength=units)
        for c in np.flatnonzero(valid[r]):
            totals[0, c] += np.bincount(scored[r], losses[r, c], units)
    return totals


def by_unit(totals: Floats) -> Groups:
    """From sums of what `row_totals` gives: (units, C)."""
    total, count = totals
    return Groups((total / np.maximum(count, 1)).T, count.T.astype(int))
