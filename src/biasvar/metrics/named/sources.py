"""Where the variance of a prediction f̂ comes from: the method's seed, the noise in y, or x.

    variance_seed    E Var(f̂ | x, y)
    variance_noise   E Var(E_seed f̂ | x)
    variance_x       Var E(f̂ | x)

By the law of total variance these add up to Var f̂. Half the squared distance between two fits
is unbiased for the variance from all that differs between them. So a refit with another seed
gives the first part, and one with other responses too gives the first two together. The rest of
`variance` is the third. A linear smoother needs no refit, and its second part is exact given x.
"""

from collections.abc import Mapping

import numpy as np

from biasvar.arrays import Floats
from biasvar.fitting.batch import Batch
from biasvar.fitting.block import Block, Training
from biasvar.fitting.prediction import Reasons, first_reasons
from biasvar.metrics.base import (
    ACROSS_FITS,
    Measurement,
    Metric,
    Values,
    means_by_set,
    squares_by_set,
)
from biasvar.metrics.named.covariance import NEEDS_NOISE
from biasvar.scenarios import Scenario


class VarianceSources(Measurement):
    name = "variance_sources"
    metrics = tuple(
        Metric(f"variance_{part}", f"variance from {words}", None, "squared", **ACROSS_FITS)
        for part, words in {"seed": "the seed", "noise": "the noise", "x": "the design"}.items()
    )
    needs = {"noise": NEEDS_NOISE}  # noqa: RUF012
    refits = 2

    def measure(self, block: Block, batch: Batch, reasons: Reasons) -> dict[str, Values]:
        if batch.classes and batch.method.lacks_probabilities:
            return {}
        test, training = block.points.slices["test"], batch.training

        def moved_by(other: Training) -> Floats:
            refit = batch.again(other).whole.predicted
            reasons[...] = first_reasons(reasons, refit.reasons)
            moved = batch.whole.predicted.values[..., test] - refit.values
            return squares_by_set(moved, block.sets) / 2

        parts = {"variance_seed": np.zeros((*reasons.shape, len(block.sets)))}
        if batch.method.stochastic:
            parts["variance_seed"] = moved_by(training.reseeded())
        if batch.integrates and not block.scenario.shared:
            variance = batch.whole.fit.predicted_variance
            assert variance is not None
            parts["variance_noise"] = means_by_set(variance[..., test], block.sets)
        elif not block.scenario.shared:
            both = moved_by(training.redrawn().reseeded())
            parts["variance_noise"] = both - parts["variance_seed"]
        return {name: Values.of_sets(by_set, block.sets) for name, by_set in parts.items()}

    def derive(self, metrics: Mapping[str, Floats], scenario: Scenario) -> dict[str, Floats]:
        """Where a block has one design, `variance` is that given x, and x adds nothing."""
        if "variance" not in metrics:
            return {}
        rest = metrics["variance"] - metrics["variance_seed"]
        if scenario.shared:
            return {"variance_noise": rest, "variance_x": 0 * rest}
        return {"variance_x": rest - metrics["variance_noise"]}
