"""A validation set: the fit on all training rows, scored on fresh ones."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from annotated_types import Interval

from biasvar.fitting.batch import Batch
from biasvar.metrics.losses import Loss
from biasvar.scenarios import Scenario, Simulated
from biasvar.scenarios.sample import response_columns
from biasvar.validation.base import ErrorEstimator, Estimate


@dataclass(frozen=True)
class ValidationSet(ErrorEstimator):
    """So many fresh rows for each replicate, drawn as its training rows are."""

    key = "validation"

    rows: Annotated[int, Interval(ge=1, le=1_000_000)]

    @property
    def selectors(self) -> dict[str, str]:
        return {"validation": "validation set"}

    def estimates(self, batch: Batch, losses: Sequence[Loss]) -> Iterator[Estimate]:
        training, scenario = batch.training, batch.training.scenario
        if self not in training.splits:
            assert isinstance(scenario, Simulated)
            drawn = [scenario.draw(rng, self.rows) for rng, _ in training.streams(self.name)]
            y = response_columns(np.array([rows.y for rows in drawn]), scenario.classes)
            training.splits[self] = np.array([rows.x for rows in drawn]), y
        x, y = training.splits[self]
        prediction = batch.refit(np.arange(training.n)[None], x)
        for loss in losses:
            yield Estimate(self.name, loss, loss.rows(prediction, y), prediction.reasons, self.rows)

    def unsuited(self, scenario: Scenario) -> str | None:
        if "fresh rows" in scenario.gives:
            return None
        return "a table has no fresh rows; use monte_carlo, or name a file under data.test"

    def fits(self, scenario: Scenario) -> int:
        return 1

    def scored_rows(self, scenario: Scenario) -> int:
        return self.rows
