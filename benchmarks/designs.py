"""Training inputs on [−1, 1]. Both sides draw from these, biasvar as `designs.py:name`."""

import numpy as np

from biasvar.arrays import Floats


def uniform(rng: np.random.Generator, n: int, p: int) -> Floats:
    return rng.uniform(-1, 1, (n, p))


def jittered(rng: np.random.Generator, n: int, p: int) -> Floats:
    """A grid whose gaps stay above half its spacing. SciPy's spline loses digits on closer x."""
    return 2 * (np.arange(n)[:, None] + rng.uniform(0.25, 0.75, (n, p))) / n - 1


def tied(rng: np.random.Generator, n: int, p: int) -> Floats:
    return uniform(rng, n, p).round(1)
