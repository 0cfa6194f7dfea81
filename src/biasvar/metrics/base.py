"""What a metric is, and what measures one that a study asks for by name."""

from collections.abc import Mapping
from dataclasses import dataclass

from biasvar.arrays import Floats
from biasvar.fitting.batch import Batch
from biasvar.fitting.block import Block
from biasvar.methods.base import Extra
from biasvar.metrics.losses import Loss
from biasvar.scenarios import Scenario


@dataclass(frozen=True)
class Metric:
    """All that tables and figures know of a metric. The manifest keeps it."""

    name: str
    label: str  # for the middle of a sentence
    source: str | None = None  # `train`, `test` or a selector, if it is a loss measured there
    loss: str | None = None  # the loss that it is a mean, or a part, of
    better: str | None = None  # lower or higher
    tested: bool = True  # whether it depends on the test points
    of_one_fit: bool = True  # whether a single replicate has it

    @classmethod
    def of(cls, loss: Loss, source: str, words: str) -> "Metric":
        """The mean of a loss on `train`, on `test` or under a selector, which `words` names."""
        label = f"{words} {loss.measure}"
        return cls(loss.metric(source), label, source, loss.name, loss.better, source == "test")


class Measurement:
    """An entry under `metrics`. It overrides `measure` if it needs fits, and else `derive`."""

    name: str
    metrics: tuple[Metric, ...]
    wanted: tuple[Extra, ...] = ()
    references: tuple[str, ...] = ()  # the user's code that it calls

    def unsuited(self, scenario: Scenario) -> str | None:
        """Why it has no meaning in this scenario, if so."""
        return None

    def measure(self, block: Block, batch: Batch) -> dict[str, Floats]:
        """Values (R, C), by metric. They are stored apart from all other scores."""
        return {}

    def derive(self, metrics: Mapping[str, Floats]) -> dict[str, Floats]:
        """Values that follow from those of other metrics, with no new fit."""
        return {}


# What every simulation measures beside its losses, as far as it has a meaning there.
DECOMPOSITION = (
    Metric("test_mse", "test MSE", "test", "squared", "lower"),
    Metric("excess_mse", "excess MSE", None, "squared", "lower"),
    Metric("test_mse_observed", "observed test MSE", None, "squared", "lower"),
    Metric("noise", "noise", None, "squared", of_one_fit=False),
    Metric("bias2", "bias²", None, "squared", "lower", of_one_fit=False),
    Metric("variance", "variance", None, "squared", "lower", of_one_fit=False),
    Metric("bayes_error", "Bayes rate", None, "zero_one", of_one_fit=False),
    Metric("zero_one_bias", "bias (0-1)", None, "zero_one", "lower", of_one_fit=False),
    Metric("zero_one_net_variance", "net variance (0-1)", None, "zero_one", of_one_fit=False),
)
