"""A method whose choice of complexity is part of it, and is made again in every fit."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from biasvar.arrays import Floats, Ints, for_each
from biasvar.fitting.batch import Batch, Procedure
from biasvar.fitting.block import Training
from biasvar.methods import Coefficients, Fit, Method, Shape, Solver
from biasvar.validation.cross_validation import LeaveOneOut
from biasvar.validation.selection import Flexibility, Tune, at_choice
from biasvar.validation.splits import splittable


@dataclass(frozen=True, kw_only=True)
class Tuned(Procedure):
    """`method` at the position that `tune` picks. Its own path has one position."""

    stochastic = True  # its splits are drawn at random

    method: Method
    tune: Tune
    flexibility: Flexibility
    inner_fits: int  # that `tune` makes for one choice
    _orders: dict[str, Ints] = field(default_factory=dict, repr=False, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "classes", self.method.classes)
        for name in ("parametric", "selects", "has_slopes"):
            object.__setattr__(self, name, getattr(self.method, name))

    def bind(self, training: Training) -> Solver:
        scenario = training.scenario
        if scenario.content not in self._orders:
            self._orders[scenario.content] = self.flexibility.probed_order(self.method, scenario)
        return Chooser(self, training, self._orders[scenario.content])

    @property
    def decides(self) -> bool:
        return self.method.decides

    @property
    def lacks_probabilities(self) -> str | None:
        return self.method.lacks_probabilities

    @property
    def tie_metric(self) -> str | None:
        return self.method.tie_metric

    def refusal(self, shape: Shape) -> str | None:
        if refusal := self.method.refusal(shape):
            return refusal
        loss = self.tune.loss
        if self.classes and not loss.on_decisions and (reason := self.lacks_probabilities):
            advice = "under tuned_by, set loss: zero_one"
            return f"it cannot be tuned by {loss.words} loss, since {reason}; {advice}"
        return None

    def estimand(self) -> Method | None:
        """That of the most flexible position, so that a term's bias includes choosing too few."""
        estimand = self.method.estimand()
        if estimand is None or len(estimand.values) == 1:
            return estimand
        c = self.flexibility.order(np.zeros(len(estimand.values)))[-1]
        along = {name: (values[c],) for name, values in estimand.along.items()}
        return replace(estimand, values=(estimand.values[c],), along=along)

    def seconds(self, shape: Shape) -> float:
        one_out = isinstance(self.tune.estimator, LeaveOneOut)
        inner = replace(shape, splits=0 if one_out else self.inner_fits, leave_one_out=one_out)
        return shape.fits * self.method.seconds(inner)

    def memory(self, shape: Shape) -> float:
        paths = 64 * max(self.classes, 1) * len(self.method.values) * (shape.n + shape.points)
        return 2 * self.method.memory(shape) + paths


class Chooser(Solver):
    """It is only ever asked to fit the responses of the training sets that it was bound to."""

    def __init__(self, tuned: Tuned, training: Training, order: Ints) -> None:
        super().__init__(for_each(len(training.replicates), training.x))
        self.tuned, self.training, self.order = tuned, training, order
        self.on_all_rows = Batch(tuned.method, training)

    def seen(self, x: Floats) -> Floats:
        return self.on_all_rows.solver.seen(x)

    def fit(self, y: Floats, at: Floats, variance: Floats | None = None) -> Fit:
        batch = self.on_all_rows
        choice = self._choose(batch)
        batch.solver.wanted = self.wanted
        fit = batch.fit(batch.y, at[0])
        self._note_failures(batch, choice)

        def chosen(values: Any) -> Any:
            """Of values (R or 1, C)."""
            return values[np.arange(len(choice)) % len(values), choice][:, None]

        coefficients = None
        if found := fit.coefficients:
            dof = chosen(np.broadcast_to(found.dof, found.estimate.shape[::2]))
            estimate, se = _path_at(found.estimate, choice), _path_at(found.se, choice)
            coefficients = Coefficients(found.terms, estimate, se, dof)
        return Fit(
            _path_at(fit.fitted, choice),
            _path_at(fit.predicted, choice),
            coefficients=coefficients,
            events={name: chosen(values) for name, values in fit.events.items()},
            estimators=None if fit.estimators is None else chosen(fit.estimators),
        )

    def refit(self, y: Floats, rows: Ints, at: Floats) -> Floats:
        batch = Batch(self.tuned.method, splittable(self.training.take(rows)))
        distinct = [np.unique(each) for each in rows]
        if all(len(each) == rows.shape[1] for each in distinct):
            choice = self._choose(batch)
        else:  # in a resample, copies would predict each other, and the most flexible fit would win
            alone = (self.training[r : r + 1].take(each[None]) for r, each in enumerate(distinct))
            choice = np.hstack([self._choose(Batch(self.tuned.method, each)) for each in alone])
        batch.solver.failures.clear()
        path = batch.solver.refit(
            batch.y, np.broadcast_to(np.arange(rows.shape[1]), rows.shape), at
        )
        self._note_failures(batch, choice)
        return _path_at(path, choice)

    def _choose(self, batch: Batch) -> Ints:
        """A position for each replicate of the batch; −1, with its reason, if none is scored."""
        tune, replicates = self.tuned.tune, batch.training.replicates
        estimate = tune.estimate(batch)
        choice = for_each(len(replicates), tune.choose_by(estimate, self.order))
        reasons = for_each(len(replicates), estimate.reasons)
        first = replicates.start - self.training.replicates.start
        for r in np.flatnonzero(choice < 0).tolist():
            unscored = f"{tune.selector} could score no fit"
            cause = next(filter(None, reasons[r]), None)
            if not isinstance(cause, Exception):  # which is kept as it is, for `replay` to raise
                cause = f"{unscored}: {cause}" if cause else unscored
            self.failures[first + r, 0] = cause
        return choice

    def _note_failures(self, batch: Batch, choice: Ints) -> None:
        """Those of the chosen fits."""
        for r, c in enumerate(choice.tolist()):
            if cause := batch.solver.failures.get((r % len(batch.y), c)):
                self.failures[r, 0] = cause


def _path_at(path: Floats, choice: Ints) -> Floats:
    """(R or 1, q, C, m) gives (R, q, 1, m)."""
    return at_choice(path.swapaxes(1, 2), choice)[:, :, None]
