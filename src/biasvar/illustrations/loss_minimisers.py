"""Which single guess is best depends on the loss (ESL, section 2.4).

The response Y is gamma with shape k and scale 1. With Fₖ its distribution function, a guess c costs

    E(Y − c)² = k + (k − c)²,                          least at the mean, k;
    E|Y − c|  = c(2Fₖ(c) − 1) + k(1 − 2Fₖ₊₁(c)),       least at the median.

Guessing class c costs 1 − P(c) under 0-1 loss, which is least at the likeliest class.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from annotated_types import Interval, Len

from biasvar.arrays import Floats
from biasvar.errors import StudyError
from biasvar.illustrations.base import Columns, Illustration, stack
from biasvar.seeds import stream

Probability = Annotated[float, Interval(ge=0, le=1)]

BATCHES = 20  # each is searched for its own best guess; their spread gives the error
LOSSES: dict[str, Callable[[Any], Any]] = {
    "squared": np.square,
    "absolute": np.abs,
    "zero_one": lambda miss: miss != 0,
}


@dataclass(frozen=True, kw_only=True)
class LossMinimisers(Illustration):
    shape: Annotated[float, Interval(ge=1, le=100)] = 1.5  # k: the smaller, the more skewed
    probabilities: Annotated[tuple[Probability, ...], Len(2, 12)] = (0.2, 0.45, 0.1, 0.25)
    draws: Annotated[int, Interval(ge=1000, le=1_000_000)] = 40_000

    def __post_init__(self) -> None:
        if not math.isclose(total := sum(self.probabilities), 1):
            raise StudyError(f"probabilities must add up to 1, but add up to {total:.10g}")

    def tables(self, seed: int) -> dict[str, Columns]:
        from scipy.stats import gamma

        k, pi = self.shape, np.array(self.probabilities)
        y = stream(seed, "response").gamma(k, size=self.draws)
        classes = np.arange(1, len(pi) + 1)
        labels = stream(seed, "class").choice(classes, self.draws, p=pi)
        c = np.linspace(0, gamma.ppf(0.98, k), 121)
        distance = c * (2 * gamma.cdf(c, k) - 1) + k * (1 - 2 * gamma.cdf(c, k + 1))
        curves = [
            expected_loss("squared", y, c, gamma.pdf(c, k), k + (k - c) ** 2),
            expected_loss("absolute", y, c, gamma.pdf(c, k), distance),
            expected_loss("zero_one", labels, classes, pi, 1 - pi),
        ]
        minimisers = [
            ("squared", "mean", k, search("squared", y)),
            ("absolute", "median", gamma.median(k), search("absolute", y)),
            ("zero_one", "likeliest class", classes[pi.argmax()], search("zero_one", labels)),
        ]
        return {
            "expected_loss": stack(curves),
            "minimisers": stack(
                {"loss": loss, "minimiser": name, "formula": value, **found}
                for loss, name, value, found in minimisers
            ),
        }


def expected_loss(loss: str, y: Any, guesses: Any, density: Floats, formula: Floats) -> dict:
    costs = (LOSSES[loss](y - guess) for guess in guesses)
    mean, sd = np.transpose([(cost.mean(), cost.std(ddof=1)) for cost in costs])
    simulated = {"simulated": mean, "mcse": sd / math.sqrt(len(y))}
    return {"loss": loss, "guess": guesses, "density": density, "formula": formula, **simulated}


def search(loss: str, y: np.ndarray) -> dict[str, float]:
    """The guess that costs least on these draws, found without knowing what it should be."""
    from scipy.optimize import minimize_scalar

    def best(part: np.ndarray) -> float:
        if loss == "zero_one":
            return float(min(np.unique(part), key=lambda c: LOSSES[loss](part - c).mean()))
        bounds = part.min(), part.max()
        return minimize_scalar(lambda c: LOSSES[loss](part - c).mean(), bounds=bounds).x

    spread = np.std([best(part) for part in np.array_split(y, BATCHES)], ddof=1)
    return {"simulated": best(y), "mcse": float(spread) / math.sqrt(BATCHES)}
