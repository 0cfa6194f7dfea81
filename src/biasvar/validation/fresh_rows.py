"""A validation set: the fit on all training rows, scored on fresh ones."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from annotated_types import Interval

from biasvar.arrays import Floats
from biasvar.errors import StudyError
from biasvar.fitting.batch import Batch, Procedure
from biasvar.fitting.block import Training
from biasvar.metrics.losses import Loss
from biasvar.scenarios import Scenario, Simulated
from biasvar.scenarios.formula import read_constant, rounded_down
from biasvar.scenarios.sample import response_columns
from biasvar.validation.base import ErrorEstimator, Estimate

MOST_ROWS = 1_000_000


@dataclass(frozen=True)
class ValidationSet(ErrorEstimator):
    """So many fresh rows for each replicate: a number, or a formula in n, p and params.

    They are drawn as its training rows are.
    """

    key = "validation"

    rows: Annotated[int, Interval(ge=1, le=MOST_ROWS)] | str

    @property
    def selectors(self) -> dict[str, str]:
        return {"validation": "validation set"}

    def estimates(self, batch: Batch, losses: Sequence[Loss]) -> Iterator[Estimate]:
        """A procedure may have chosen its fit by these very rows, and so is given others."""
        training = batch.training
        purpose = "validation of a choice" if isinstance(batch.method, Procedure) else self.name
        if (self, purpose) not in training.splits:
            training.splits[self, purpose] = self._draw(training, purpose)
        x, y = training.splits[self, purpose]
        prediction = batch.refit(np.arange(training.n)[None], x)
        for loss in losses:
            values = loss.rows(prediction, y)
            yield Estimate(self.name, loss, values, prediction.reasons, x.shape[1])

    def _draw(self, training: Training, purpose: str) -> tuple[Floats, Floats]:
        """Each replicate's x (R, m, p), and its response columns (R, q, m)."""
        scenario = training.scenario
        assert isinstance(scenario, Simulated)
        count = self.scored_rows(scenario)
        drawn = [scenario.draw(rng, count) for rng, _ in training.streams(purpose)]
        y = response_columns(np.array([rows.y for rows in drawn]), scenario.classes)
        return np.array([rows.x for rows in drawn]), y

    def unsuited(self, scenario: Scenario) -> str | None:
        if "fresh rows" not in scenario.gives:
            return "a table has no fresh rows; use monte_carlo, or name a file under data.test"
        try:
            self.scored_rows(scenario)
        except StudyError as error:
            return str(error)
        return None

    def fits(self, scenario: Scenario) -> int:
        return 1

    def scored_rows(self, scenario: Scenario) -> int:
        if isinstance(self.rows, int):
            return self.rows
        value = read_constant(self.rows, {"n": scenario.n, "p": scenario.p, **scenario.params})
        if not 0 < value <= MOST_ROWS:
            sizes = f"n = {scenario.n:,} and p = {scenario.p:,}"
            allowed = f"must be from 1 to {MOST_ROWS:,}"
            raise StudyError(f"at {sizes}, {self.rows} {allowed}, but is {value:g}")
        return max(rounded_down(value), 1)
