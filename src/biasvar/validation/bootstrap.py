"""Bootstrap estimates of prediction error (Efron and Tibshirani, 1997; ESL, section 7.11).

Each row is scored by the fits to those resamples that lack it. That is the leave-one-out
bootstrap, which is pessimistic, since a resample has only about 63.2% of the rows. The .632
estimate mixes in the training error. The .632+ estimate mixes in less of it the more the method
overfits, which it judges against the error that it would have if x said nothing of y.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from annotated_types import Interval

from biasvar.arrays import Bools, Floats, Ints
from biasvar.fitting.batch import Batch, Split
from biasvar.fitting.block import Training
from biasvar.fitting.prediction import first_reasons
from biasvar.methods.base import take_responses, take_rows
from biasvar.metrics.losses import Loss
from biasvar.scenarios import Scenario
from biasvar.validation import splits as cut
from biasvar.validation.base import ErrorEstimator, Estimate, filled
from biasvar.validation.cross_validation import MOST_SPLITS

IN_RESAMPLE = 0.632  # about 1 − 1/e


@dataclass(frozen=True)
class Bootstrap(ErrorEstimator):
    """So many resamples of the rows, or of their groups."""

    key = "bootstrap"

    resamples: Annotated[int, Interval(ge=1, le=MOST_SPLITS)]

    @property
    def selectors(self) -> dict[str, str]:
        return {
            "bootstrap": "leave-one-out bootstrap",
            "boot632": ".632 bootstrap",
            "boot632plus": ".632+ bootstrap",
        }

    def draw(self, training: Training) -> Iterator[Ints]:
        """The rows (R, t) of each resample. Under `stratify`, each class resamples its own."""
        units, streams = cut.Units(training.n, training.groups), list(training.streams(self.name))
        stratify = self.stratify and not units.grouped
        for _ in range(self.resamples):
            drawn = np.empty((len(streams), len(units)), int)
            for mine, (rng, y) in zip(drawn, streams, strict=True):
                u = rng.random(len(units))
                for members in _classes(y) if stratify else [np.arange(len(units))]:
                    mine[members] = members[(u[members] * len(members)).astype(int)]
            yield units.rows(np.sort(drawn, axis=1))

    def estimates(self, batch: Batch, losses: Sequence[Loss]) -> Iterator[Estimate]:
        training, fitted = batch.training, batch.whole.fitted
        R, C = len(training.replicates), len(batch.method.values)
        totals, counts = np.zeros((2, len(losses), R, training.n, C))
        reasons = fitted.reasons
        for rows in self.draw(training):
            asked, absent = _absent(rows, training.n)
            prediction = batch.refit(rows, take_rows(training.x, asked))
            reasons = first_reasons(reasons, prediction.reasons)
            y, places = take_responses(batch.y, asked), (np.arange(R)[:, None], asked)
            for loss, total, count in zip(losses, totals, counts, strict=True):
                values = loss.among(prediction, y, absent[:, None]).mT
                scored = ~np.isnan(values)
                total[places] += np.where(scored, values, 0)
                count[places] += scored
        units = cut.unit_count(training)
        for loss, total, count in zip(losses, totals, counts, strict=True):
            outside, inside = filled((total / count).mT), loss.rows(fitted, batch.y)
            mixed = IN_RESAMPLE * outside + (1 - IN_RESAMPLE) * inside
            means = inside.mean(axis=-1), outside.mean(axis=-1), loss.uninformed(fitted, batch.y)
            plus = mixed + loss.sign * _allowance(*(loss.sign * mean for mean in means))[..., None]
            for selector, values in zip(self.selectors, (outside, mixed, plus), strict=True):
                yield Estimate(selector, loss, values, reasons, units)

    def unsuited(self, scenario: Scenario) -> str | None:
        return super().unsuited(scenario) if scenario.times is not None else None

    def varies(self, scenario: Scenario) -> bool:
        return True

    def fits(self, scenario: Scenario) -> int:
        return self.resamples

    def diagram(self, scenario: Scenario) -> list[list[int]]:
        everything = np.arange(cut.DIAGRAM_ROWS)
        resamples = self.draw(cut.few_rows(scenario))
        splits = (Split(rows, np.setdiff1d(everything, rows)[None]) for rows in resamples)
        return cut.diagram(splits, ordered=True)


def _absent(rows: Ints, n: int) -> tuple[Ints, Bools]:
    """The rows (R, m) that each resample lacks, padded with others; and which are not padding."""
    drawn = np.zeros((len(rows), n), bool)
    np.put_along_axis(drawn, rows, True, axis=1)
    most = max(n - drawn.sum(axis=1).min(), 1)
    asked = drawn.argsort(axis=1, kind="stable")[:, :most]
    return asked, ~np.take_along_axis(drawn, asked, axis=1)


def _classes(y: Floats) -> list[Ints]:
    return [np.flatnonzero(y == label) for label in np.unique(y)]


def _allowance(inside: Floats, outside: Floats, uninformed: Floats) -> Floats:
    """What .632+ adds to .632, from the relative overfitting rate, which runs from 0 to 1."""
    gap = np.maximum(np.minimum(outside, uninformed) - inside, 0)
    rate = gap / np.where(gap > 0, uninformed - inside, 1)
    return gap * IN_RESAMPLE * (1 - IN_RESAMPLE) * rate / (1 - (1 - IN_RESAMPLE) * rate)
