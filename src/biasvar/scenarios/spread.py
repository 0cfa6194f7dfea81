"""Points that are each uniform in the unit cube, and together as evenly spread as can be.

They may come in several independent sets, so that the spread between the sets shows how much an
average owes to the choice of points. A set of k points is a rank-1 lattice (Sloan and Joe, 1994),
shifted at random round the cube, with each point then moved at random within its cell. So every
coordinate has one point in each of k equal intervals.
"""

from functools import lru_cache
from itertools import accumulate, pairwise

import numpy as np

from biasvar.arrays import Floats, Ints

SEARCHED = 16  # coordinates that a search keeps unrelated to each other; the rest are shuffled
CANDIDATES = 48  # multipliers tried for each of those


def point_sets(m: int, sets: int) -> list[slice]:
    """Where each independent set lies among m points."""
    count = min(sets, m)
    sizes = [m // count + (i < m % count) for i in range(count)]
    return [slice(*edge) for edge in pairwise(accumulate(sizes, initial=0))]


def uniform_points(rng: np.random.Generator, m: int, dimensions: int, sets: int) -> Floats:
    """m points strictly inside the unit cube."""
    points = rng.random((m, dimensions))
    for run in point_sets(m, sets):
        k = run.stop - run.start
        cells = _lattice(k, dimensions) + rng.integers(k, size=dimensions)
        cells -= k * (cells >= k)
        points[run] += cells
        points[run] /= k
    return points.clip(2.0**-53, 1 - 2.0**-53, out=points)


def normal_points(
    rng: np.random.Generator, m: int, dimensions: int, sets: int
) -> tuple[Floats, Floats]:
    """Pairs of a uniform number (m,) and standard normals (m, dimensions)."""
    from scipy.special import ndtri

    u = uniform_points(rng, m, dimensions + 1, sets)
    return u[:, 0], ndtri(u[:, 1:])


@lru_cache(maxsize=8)
def _lattice(k: int, dimensions: int) -> Ints:
    """The cell of each point in each coordinate, (k, dimensions): i times a multiplier, mod k.

    Each multiplier in turn is the one that leaves the least worst-case error for smooth
    integrands, which is the mean over the points of a product of Bernoulli polynomials.
    """
    rng, i = np.random.default_rng(k), np.arange(k)
    cells = rng.permuted(np.broadcast_to(i[:, None], (k, dimensions)), axis=0)
    factor = 1 + 2 * ((i / k) ** 2 - i / k + 1 / 6)
    unused = rng.permutation(i[(np.gcd(i, k) == 1) & (2 * i <= k)]).tolist()
    product = np.ones(k)
    for j in range(min(dimensions, SEARCHED, len(unused))):
        errors = {z: round(product @ factor[i * z % k] / k, 12) for z in unused[:CANDIDATES]}
        best = min(errors, key=errors.__getitem__)
        unused.remove(best)
        cells[:, j] = i * best % k
        product *= factor[cells[:, j]]
    return cells
