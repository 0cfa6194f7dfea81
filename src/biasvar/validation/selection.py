"""Choosing a position on a path from an estimator's scores."""

from dataclasses import dataclass

import numpy as np

from biasvar.arrays import Floats, Ints
from biasvar.fitting.batch import Batch
from biasvar.fitting.block import Training
from biasvar.methods import Method
from biasvar.metrics.losses import Loss
from biasvar.scenarios import Scenario
from biasvar.seeds import stream
from biasvar.validation.base import ErrorEstimator, Estimate

TIED = 1e-10  # scores this close, relatively, differ by rounding alone
PROBES, PROBE_ROWS = 4, 2000  # fits that measure a path's variance, and the most rows they use


@dataclass(frozen=True)
class Flexibility:
    """What is known beforehand of which positions on a path are the flexible ones."""

    complexities: tuple[float, ...]
    direction: int  # as in `methods.Parameter`
    ordered: bool  # whether the complexities are numbers, rather than places in a list

    @property
    def known(self) -> bool:
        distinct = len(set(self.complexities)) == len(self.complexities)
        return len(self.complexities) == 1 or (self.direction != 0 and distinct)

    def order(self, variance: Floats) -> Ints:
        """Positions, from the most rigid to the most flexible.

        Where the method does not say, flexibility is what raises the `variance` (C,) of the
        predictions: along the complexities if they are numbers, else position by position.
        """
        complexities, direction = np.array(self.complexities), self.direction
        if not direction and self.ordered:
            fitted = ~np.isnan(variance)
            along, steadiness = _ranks(complexities[fitted]), _ranks(variance[fitted])
            direction = -1 if along @ steadiness < 0 else 1
        return np.lexsort([variance, direction * complexities])

    def probed_order(self, method: Method, scenario: Scenario) -> Ints:
        """The same, with the variance from a few trial fits if it is needed."""
        if self.known:
            return self.order(np.zeros(len(self.complexities)))
        return self.order(probed_variance(method, scenario))


def _ranks(values: Floats) -> Floats:
    """Centred on 0. Equal values share a rank."""
    ranks = np.unique(values, return_inverse=True)[1].astype(float)
    return ranks - ranks.sum() / max(len(ranks), 1)


def probed_variance(method: Method, scenario: Scenario) -> Floats:
    """How far predictions (C,) move between fits to different rows of the first training set."""
    training = Training.of(scenario, scenario.sample(range(1)))
    rng, n = stream(scenario.origin, "flexibility"), min(training.n, PROBE_ROWS)
    batch = Batch(method, training.take(rng.permutation(training.n)[None, :n]))
    subsets = (rng.permutation(n)[None, : max(n * 4 // 5, 1)] for _ in range(PROBES))
    paths = [batch.refit(rows, batch.training.x).values[0] for rows in subsets]
    return np.var(paths, axis=0).sum(axis=0).mean(axis=-1)


def select(score: Floats, se: Floats, order: Ints, rule: str) -> Ints:
    """The position (R,) that a rule picks from scores (R, C); −1 where none is valid.

    `min` takes the least score and `one_se` anything within its standard error of it; both take
    the most rigid of what qualifies.
    """
    score, se = score[:, order], se[:, order]
    least = np.fmin.reduce(score, axis=1, keepdims=True)
    rounding = TIED * np.abs(least)
    qualifies = score <= least + rounding
    if rule == "one_se":
        reach = np.take_along_axis(se, qualifies.argmax(axis=1)[:, None], axis=1)
        qualifies |= score <= least + reach + rounding
    return np.where(qualifies.any(axis=1), order[qualifies.argmax(axis=1)], -1)


def at_choice(values: Floats, choice: Ints) -> Floats:
    """Each replicate's values (R, C, ...) at its chosen position; NaN where it has none."""
    chosen = values[np.arange(len(choice)) % len(values), choice].astype(float)
    chosen[choice < 0] = np.nan
    return chosen


@dataclass(frozen=True)
class Tune:
    """A way to choose: by one of an estimator's scores, under a loss and a rule."""

    estimator: ErrorEstimator
    selector: str
    rule: str
    loss: Loss

    @property
    def metric(self) -> str:
        return self.loss.metric(self.selector)

    def select(self, score: Floats, se: Floats, order: Ints) -> Ints:
        return select(self.loss.sign * score, se, order, self.rule)

    def choose(self, batch: Batch, order: Ints) -> Ints:
        """The position (R,) that it picks from a batch's own rows; −1 where it cannot."""
        return self.choose_by(self.estimate(batch), order)

    def choose_by(self, estimate: Estimate, order: Ints) -> Ints:
        return self.select(estimate.score, estimate.se, order)

    def estimate(self, batch: Batch) -> Estimate:
        batch.solver.wanted = {*batch.solver.wanted, *self.estimator.wanted}
        for estimate in self.estimator.estimates(batch, [self.loss]):
            if estimate.selector == self.selector:
                return estimate
        return Estimate.absent(self.selector, self.loss, (len(batch.y), len(batch.method.values)))
