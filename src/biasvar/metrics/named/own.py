"""The user's own metric: a function that takes one fit and returns a number."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from biasvar import usercode
from biasvar.arrays import Floats
from biasvar.errors import StudyError
from biasvar.fitting.batch import Batch
from biasvar.fitting.block import Block
from biasvar.fitting.prediction import Reasons
from biasvar.metrics.base import Measurement, Metric, Values
from biasvar.metrics.named.support import slopes

LARGEST = 1e70  # beyond this, a mean has no finite standard error


@dataclass
class OneFit:
    """One replicate's fit at one complexity, on all its training rows. Arrays are read-only.

    Classes are numbered from 0. Their `fitted`, `predicted` and `test_truth` are probabilities: of
    the second class if there are two, and else with a column for each class. Whatever a scenario
    or a method does not have is None.
    """

    x: Floats  # (n, p), in original units
    y: Floats  # (n,)
    fitted: Floats  # (n,)
    test_x: Floats | None  # (m, p)
    test_y: Floats | None  # (m,)
    test_truth: Floats | None  # (m,): E[Y | x]
    predicted: Floats | None  # (m,)
    coefficients: Floats | None  # (p,): the slopes, without the intercept
    beta: Floats | None  # (p,): the true slopes
    params: Mapping[str, Any]  # the scenario's
    estimator: Any  # a plug-in's fitted object

    def __post_init__(self) -> None:
        self._looked_at_test = False

    def __getattribute__(self, name: str) -> Any:
        if name in ("test_x", "test_y", "test_truth", "predicted"):
            self._looked_at_test = True
        return super().__getattribute__(name)


@dataclass(frozen=True)
class OwnMetric(Measurement):
    wanted = ("slopes", "estimators")

    reference: str
    name: str  # type: ignore[misc]

    @property
    def metrics(self) -> tuple[Metric, ...]:  # type: ignore[override]
        return (Metric(self.name, self.name),)

    @property
    def references(self) -> tuple[str, ...]:
        return (self.reference,)

    def measure(self, block: Block, batch: Batch, reasons: Reasons) -> dict[str, Values]:
        """A function that looks at the test points is also given each set of them in turn.

        That is how its error bar allows for the choice of points, and is needed only at first.
        """
        fits = _Fits(block, batch)
        by_sets = len(block.sets) > 1
        whole = np.full(reasons.shape, np.nan)
        by_set = np.full((*reasons.shape, len(block.sets)), np.nan)
        for r, c in np.argwhere(batch.whole.fitted.valid).tolist():
            seed, fit = batch.training.seeds[r], fits.one(r, c, slice(None))
            try:
                whole[r, c] = by_set[r, c] = self._call(fit, seed)
            except StudyError as error:
                reasons[r, c] = error.__cause__ or str(error)
                continue
            if by_sets and fit._looked_at_test:
                with suppress(StudyError):  # a set may be too small for it
                    by_set[r, c] = [self._call(fits.one(r, c, run), seed) for run in block.sets]
        return {self.name: Values(whole, by_set)}

    def _call(self, fit: OneFit, seed: int) -> float:
        value = usercode.call(self.reference, fit, seed=seed)
        if value is None:
            return np.nan
        if isinstance(value, np.ndarray | np.generic) and value.size == 1:
            value = value.item()
        if not isinstance(value, Real) or abs(float(value)) > LARGEST:
            given = " ".join(repr(value).split())[:60]
            raise StudyError(f"it must return one finite number, or None, but gave {given}")
        return float(value)


class _Fits:
    """A batch's arrays, cut into single fits."""

    def __init__(self, block: Block, batch: Batch) -> None:
        self.block, self.batch, self.slopes = block, batch, slopes(batch)
        self.test_y = block.test_y(batch.training.replicates) if block.test else None

    def one(self, r: int, c: int, points: slice) -> OneFit:
        training, whole, test = self.batch.training, self.batch.whole, self.block.test
        tested: list[Floats | None] = [None] * 4
        if test and self.test_y is not None:
            predicted = whole.predicted.values[r, :, c, self.block.points.slices["test"]]
            truth = _by_row(test.truth.mean[:, points]) if test.truth else None
            tested = [test.x[points], self.test_y[r, points], truth, _by_row(predicted[:, points])]
        arrays = [
            training.x[r % len(training.x)],
            training.y[r % len(training.y)],
            _by_row(whole.fitted.values[r, :, c]),
            *tested,
            self._slopes(r, c),
            training.scenario.beta,
        ]
        estimator = None if whole.fit.estimators is None else whole.fit.estimators[r, c]
        protected: Any = [None if a is None else np.broadcast_to(a, a.shape) for a in arrays]
        return OneFit(*protected, params=dict(training.scenario.params), estimator=estimator)  # type: ignore[misc]

    def _slopes(self, r: int, c: int) -> Floats | None:
        if self.slopes is None or np.isnan(self.slopes[r, :, c]).all():
            return None
        return _by_row(self.slopes[r, :, c])


def _by_row(columns: Floats) -> Floats:
    """(q, m) gives (m,), or (m, q) beyond two classes."""
    return columns[0] if len(columns) == 1 else columns.T
