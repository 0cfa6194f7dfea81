"""What a metric is, and what measures one that a study asks for by name."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from biasvar.arrays import Floats
from biasvar.fitting.batch import Batch
from biasvar.fitting.block import Block
from biasvar.fitting.prediction import Reasons
from biasvar.methods.base import Extra
from biasvar.metrics.losses import Loss
from biasvar.scenarios import Scenario
from biasvar.scenarios.base import Gift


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
    across_fits: bool = False  # whether it compares the fits of different replicates
    share: bool = False  # whether a replicate has only 0 or 1

    @classmethod
    def of(cls, loss: Loss, source: str, words: str) -> "Metric":
        """The mean of a loss on `train`, on `test` or under a selector, which `words` names."""
        label = f"{words} {loss.measure}"
        return cls(loss.metric(source), label, source, loss.name, loss.better, source == "test")


class Values(NamedTuple):
    """A metric's value (R, C) in each replicate, and on each set of test points (R, C, S)."""

    whole: Floats
    by_set: Floats | None = None

    @classmethod
    def of_sets(cls, by_set: Floats, sets: Sequence[slice]) -> "Values":
        """For a metric that is a mean over the test points."""
        if len(sets) == 1:
            return cls(by_set[..., 0])
        sizes = np.array([run.stop - run.start for run in sets])
        return cls(np.einsum("...s,s->...", by_set, sizes / sizes.sum()), by_set)


def offsets(by_set: Floats) -> Floats:
    """How far each set is from the mean of all, to the few digits that an error bar needs."""
    return (by_set - by_set.mean(axis=-1, keepdims=True)).clip(-1e30, 1e30).astype(np.float32)


def means_by_set(values: Floats, sets: Sequence[slice]) -> Floats:
    """(..., m) gives (..., S)."""
    return _by_set(lambda part: np.einsum("...m->...", part), sets, values)


def products_by_set(one: Floats, other: Floats, sets: Sequence[slice]) -> Floats:
    """Mean products, summed over the columns: (R, q, C, m) gives (R, C, S)."""
    return _by_set(np.vecdot, sets, one, other).sum(axis=1)


def squares_by_set(error: Floats, sets: Sequence[slice]) -> Floats:
    return products_by_set(error, error, sets)


def _by_set(total: Callable[..., Floats], sets: Sequence[slice], *arrays: Floats) -> Floats:
    """A total along the last axis, over each set's size. Equal sets take one call."""
    size = sets[0].stop
    if size * len(sets) == sets[-1].stop:
        return total(*(a.reshape(*a.shape[:-1], len(sets), size) for a in arrays)) / size
    means = [total(*(a[..., run] for a in arrays)) / (run.stop - run.start) for run in sets]
    return np.stack(means, axis=-1)


@dataclass(frozen=True)
class Measurement:
    """An entry under `metrics`. It overrides `measure` if it needs fits, and `derive` if not."""

    name: ClassVar[str]
    metrics: ClassVar[tuple[Metric, ...]]
    needs: ClassVar[dict[Gift, str]] = {}  # of a scenario, each with what to say if it is lacking
    wanted: ClassVar[tuple[Extra, ...]] = ()  # of the fit on all rows
    refits: ClassVar[int] = 0  # at most, beside that one

    @property
    def references(self) -> tuple[str, ...]:
        """The user's code that it calls."""
        return ()

    def unsuited(self, scenario: Scenario) -> str | None:
        """Why it has no meaning in this scenario, if so."""
        return next((why for gift, why in self.needs.items() if gift not in scenario.gives), None)

    def measure(self, block: Block, batch: Batch, reasons: Reasons) -> dict[str, Values]:
        """By metric. Where it fails although the fit did not, it says why in `reasons`."""
        return {}

    def derive(self, metrics: Mapping[str, Floats], scenario: Scenario) -> dict[str, Floats]:
        """Values that follow, element by element, from those of other metrics."""
        return {}


ACROSS_FITS: Any = {"of_one_fit": False, "across_fits": True}
# What every simulation measures beside its losses, as far as it has a meaning there.
DECOMPOSITION = (
    Metric("test_mse", "test MSE", "test", "squared", "lower"),
    Metric("excess_mse", "excess MSE", None, "squared", "lower"),
    Metric("test_mse_observed", "observed test MSE", None, "squared", "lower"),
    Metric("noise", "noise", None, "squared", of_one_fit=False),
    Metric("bias2", "bias²", None, "squared", "lower", **ACROSS_FITS),
    Metric("variance", "variance", None, "squared", "lower", **ACROSS_FITS),
    Metric("bayes_error", "Bayes rate", None, "zero_one", of_one_fit=False),
    Metric("zero_one_bias", "bias (0-1)", None, "zero_one", "lower", **ACROSS_FITS),
    Metric("zero_one_net_variance", "net variance (0-1)", None, "zero_one", **ACROSS_FITS),
)
# What can befall a fit without failing it, as `Fit.events` names it.
EVENTS = (
    Metric("separated", "share of separated fits", tested=False, of_one_fit=False, share=True),
)
