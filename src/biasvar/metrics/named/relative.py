"""Test MSE on scales that mean the same in every scenario."""

from collections.abc import Mapping

import numpy as np

from biasvar.arrays import Floats
from biasvar.metrics.base import Measurement, Metric
from biasvar.scenarios import Scenario, Simulated
from biasvar.seeds import stream


class RelativeTestError(Measurement):
    """Test MSE over the noise: 1 for the truth itself."""

    name = "relative_test_error"
    metrics = (Metric(name, "relative test error", loss="squared", better="lower"),)
    needs = {"truth": "the noise is known only where the truth is"}  # noqa: RUF012

    def unsuited(self, scenario: Scenario) -> str | None:
        if isinstance(scenario, Simulated):
            truth = scenario.cover(stream(scenario.origin, "probe"), 100).truth
            if truth and not truth.variance.any():
                return "it divides by the noise, and there is none"
        return super().unsuited(scenario)

    def derive(self, metrics: Mapping[str, Floats], scenario: Scenario) -> dict[str, Floats]:
        return _ratio(self.name, metrics, "noise")


class Pve(Measurement):
    """The proportion of the variance of Y that is explained; on own data, R²."""

    name = "pve"
    metrics = (Metric(name, "proportion of variance explained", loss="squared", better="higher"),)

    def unsuited(self, scenario: Scenario) -> str | None:
        if tested_at_one_point(scenario):
            return "the variance of Y needs several test points"
        return None

    def derive(self, metrics: Mapping[str, Floats], scenario: Scenario) -> dict[str, Floats]:
        ratios = _ratio(self.name, metrics, "response_variance")
        return {name: 1 - ratio for name, ratio in ratios.items()}


def tested_at_one_point(scenario: Scenario) -> bool:
    """Whether it is a simulation in which no test point can be compared with another."""
    if not isinstance(scenario, Simulated) or isinstance(scenario.test, str):
        return False
    return (scenario.test if isinstance(scenario.test, int) else len(scenario.test)) == 1


def _ratio(name: str, metrics: Mapping[str, Floats], unit: str) -> dict[str, Floats]:
    if "test_mse" not in metrics:
        return {}
    return {name: metrics["test_mse"] / np.where(metrics[unit] > 0, metrics[unit], np.nan)}
