"""The noise and the whole variance of the response, on each of a block's sets of test points."""

from functools import lru_cache

import numpy as np

from biasvar.arrays import Floats
from biasvar.fitting.block import Block
from biasvar.metrics.base import means_by_set
from biasvar.scenarios import Simulated
from biasvar.scenarios.noise import Gaussian, StudentT
from biasvar.seeds import stream

UNEVEN = 20  # noise is very uneven if its variance is somewhere this many times its mean
HEAVY_KURTOSIS = 15  # of noise whose law is not known; t with 5 degrees of freedom has 9
NUMBERS = 2**17  # drawn for each block to average such noise


@lru_cache(maxsize=1)
def noise_by_set(block: Block) -> Floats:
    """(S,). Very uneven noise owes most to rare x, which the test points are too few to meet.

    It is then averaged over many more. They are dealt into sets at random, which gives the larger
    error of independent points: the spread between even sets would miss what none of them met.
    """
    scenario = block.scenario
    assert block.test and block.test.truth and isinstance(scenario, Simulated)
    if not _very_uneven(scenario):
        return means_by_set(block.test.truth.variance, block.sets)
    rng, S = stream(scenario.origin, block.number, "noise"), len(block.sets)
    truth = scenario.cover(rng, S * max(NUMBERS // (S * scenario.p), 128)).truth
    assert truth
    return rng.permutation(truth.variance).reshape(S, -1).mean(axis=1)


@lru_cache(maxsize=4)
def _very_uneven(scenario: Simulated) -> bool:
    if scenario.classes or "noise" not in scenario.gives or not isinstance(scenario.test, int):
        return False
    truth = scenario.cover(
        stream(scenario.origin, "uneven"), 2000 if scenario.p < 100 else 200
    ).truth
    return truth is not None and bool(truth.variance.max() > UNEVEN * truth.variance.mean())


@lru_cache(maxsize=1)
def response_variance_by_set(block: Block) -> Floats:
    """(S,): the spread of the truth plus the noise or, with no truth, that of the responses."""
    assert block.test
    if isinstance(block.scenario, Simulated) and block.scenario.signal is not None:
        return block.scenario.signal + noise_by_set(block)
    target = block.test.target(block.scenario.classes)
    spread = ((target - target.mean(axis=-1, keepdims=True)) ** 2).sum(axis=0)
    return means_by_set(spread, block.sets) + (noise_by_set(block) if block.test.truth else 0)


@lru_cache(maxsize=4)
def noise_is_long_tailed(scenario: Simulated) -> bool:
    """Whether it has a known law other than the normal, all of which have longer tails."""
    if scenario.classes or "noise" not in scenario.gives:
        return False
    truth = scenario.draw(stream(scenario.origin, "tails"), 10).truth
    return truth is not None and not isinstance(truth.noise, Gaussian)


@lru_cache(maxsize=4)
def noise_is_heavy(scenario: Simulated) -> bool:
    """Whether a few responses are so far out that they decide a mean of squared errors."""
    if scenario.classes or "truth" not in scenario.gives:
        return False
    known_law = "noise" in scenario.gives
    count = 10 if known_law else 20_000 if scenario.p < 50 else 1000
    rows = scenario.draw(stream(scenario.origin, "tails"), count)
    assert rows.truth and rows.y is not None
    if known_law:
        endless = isinstance(rows.truth.noise, StudentT) and rows.truth.noise.dof <= 4
        return (endless and bool(rows.truth.variance.any())) or _very_uneven(scenario)
    squares = (rows.y - rows.truth.mean[0]) ** 2
    return bool(np.mean(squares**2) > HEAVY_KURTOSIS * np.mean(squares) ** 2)
