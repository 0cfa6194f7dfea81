"""The baseline on own data: what is predicted with no predictors."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from biasvar.arrays import Floats, Ints
from biasvar.methods import Method, Solver, Splits
from biasvar.methods.base import take_responses
from biasvar.scenarios import OwnData
from biasvar.study.resolved import Case, Model, Study
from biasvar.validation.cross_validation import CrossValidation


def with_baseline(study: Study, case: Case) -> tuple[Study, Case]:
    """The study with the baseline as its one model, and with only what that is judged by."""
    data = case.scenario
    assert isinstance(data, OwnData)
    method = Baseline(classes=data.classes, from_all_rows=bool(data.classes) and data.times is None)
    model = Model(
        name="baseline",
        method=method,
        method_name="baseline",
        reference=None,
        content="baseline",
        parameter=None,
        complexities=(np.nan,),
        settings=(None,),
        direction=0,
    )
    tune = None if data.test else study.tune
    estimators = (tune.estimator,) if tune and isinstance(tune.estimator, CrossValidation) else ()
    study = replace(study, estimators=estimators, measurements=(), tune=tune)
    return study, replace(case, scenario=replace(data, predict=None), models=(model,))


@dataclass(frozen=True, kw_only=True)
class Baseline(Method):
    """Predicts the mean response, or the shares of the classes and so the commonest.

    Shuffled splits take those shares from all rows. Those of a split's own training rows lean away
    from its held-out rows, so that with even classes any guess would beat them.
    """

    original_units = accepts_gaps = True

    from_all_rows: bool

    def solver(self, x: Floats, seeds: Sequence[int]) -> Solver:
        return Constant(x, self.from_all_rows)

    @property
    def tie_metric(self) -> None:
        return None


class Constant(Solver):
    def __init__(self, x: Floats, from_all_rows: bool) -> None:
        super().__init__(x)
        self.from_all_rows = from_all_rows

    def refit(self, y: Floats, rows: Ints, at: Floats) -> Floats:
        mean = (y if self.from_all_rows else take_responses(y, rows)).mean(axis=-1)
        return np.broadcast_to(mean[..., None, None], (*mean.shape, 1, at.shape[1]))

    def held_out(self, y: Floats, splits: Splits) -> Floats:
        total, sizes = y.sum(axis=-1, keepdims=True), np.diff(splits.bounds)
        if self.from_all_rows:
            return np.repeat(total / splits.n, sizes.sum(), axis=-1)[:, :, None]
        held = np.add.reduceat(take_responses(y, splits.rows), splits.bounds[:-1], axis=-1)
        return np.repeat((total - held) / (splits.n - sizes), sizes, axis=-1)[:, :, None]
