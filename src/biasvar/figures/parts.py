"""The ways in which test error splits into bias, variance and a floor."""

from typing import NamedTuple

from biasvar.figures.view import View


class Parts(NamedTuple):
    total: str
    bias: str
    variance: str
    floor: str
    measure: str
    identity: str  # as a sentence

    @property
    def metrics(self) -> list[str]:
        return [metric for metric in (self.total, self.bias, self.variance, self.floor) if metric]


SQUARED = Parts(
    "test_mse", "bias2", "variance", "noise", "MSE", "Test MSE is bias² + variance + noise."
)
PROBABILITIES = SQUARED._replace(
    measure="MSE of the probabilities",
    identity="The test MSE of the estimated class probabilities is bias² + variance + noise.",
)
WITHOUT_TRUTH = SQUARED._replace(
    bias="", floor="", identity="With no known truth, the rest of test MSE cannot be split."
)
ZERO_ONE = Parts(
    "test_error",
    "zero_one_bias",
    "zero_one_net_variance",
    "bayes_error",
    "Error rate",
    "The test error rate is bias + net variance + the Bayes rate; net variance is negative where"
    " varying helps a biased classifier.",
)


def decompositions(view: View) -> list[Parts]:
    """Those that the study has, the one that matters most first."""
    classes = any(scenario["classes"] for scenario in view.scenarios)
    candidates = [ZERO_ONE, PROBABILITIES] if classes else [SQUARED]
    if view.loss == "squared":
        candidates.reverse()
    found = [parts for parts in candidates if view.metrics.issuperset(parts.metrics)]
    return found or ([WITHOUT_TRUTH] if view.metrics.issuperset(WITHOUT_TRUTH.metrics) else [])
