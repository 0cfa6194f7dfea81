"""Any estimator with `fit` and `predict`: one whole fit for each replicate, position and split."""

import sys
import traceback
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import log2
from typing import Any

import numpy as np

from biasvar.arrays import Floats, Ints
from biasvar.errors import StudyError
from biasvar.methods.adapter.builder import Builder, contained, declared_kind, parts
from biasvar.methods.base import Method, Shape, Solver
from biasvar.usercode import load, ordinary

# By a plug-in's settings: the object that was tried, and the estimator that it gave or its fault.
_trials: dict[str, tuple[Any, Any]] = {}


@dataclass(frozen=True, kw_only=True)
class Plugin(Method):
    """`reference` is called with `params`, and with each value under the name `parameter`."""

    stochastic = True

    reference: str
    params: Mapping[str, Any] = field(default_factory=dict, hash=False)

    def solver(self, x: Floats, seeds: Sequence[int]) -> Solver:
        source = load(self.reference)
        return PluginSolver(x, seeds, [self._builder(source, v) for v in self.values], self.classes)

    @property
    def tie_metric(self) -> None:
        return None

    def refusal(self, shape: Shape) -> str | None:
        trial = self._trial()
        return str(trial) if isinstance(trial, StudyError) else None

    def seconds(self, shape: Shape) -> float:
        """As for a decision tree, times the members of an ensemble."""
        members = [_members(self._trial())] * len(self.values)
        if str(self.parameter).endswith("n_estimators"):
            members = [v if isinstance(v, int) else 100 for v in self.values]
        fits = 1 + shape.splits + shape.leave_one_out * shape.n
        fit = 4e-4 + 1e-8 * shape.n * shape.p * log2(shape.n + 1)
        return sum(members) * (fits * fit + 2e-7 * shape.points)

    def _builder(self, source: Any, value: Any) -> Builder:
        varied = {self.parameter: value} if self.parameter else {}
        return Builder(source, {**self.params, **varied})

    def _trial(self) -> Any:
        """The first estimator on the path that can be built; if none can, the first fault."""
        try:
            source = load(self.reference)
        except StudyError as error:
            return error
        key = repr(self)
        if key not in _trials or _trials[key][0] is not source:
            _trials[key] = source, self._first_estimator(source)
        return _trials[key][1]

    def _first_estimator(self, source: Any) -> Any:
        faults = []
        for value in self.values:
            try:
                with contained(), self._builder(source, value).estimator(0) as estimator:
                    self._check(estimator)
                    return estimator
            except StudyError as error:
                faults.append(str(error))
            except (Exception, SystemExit) as error:
                faults.append(f"{type(error).__name__}: {error}")
        return StudyError(f"{self.reference}: {faults[0]}")

    def _check(self, estimator: Any) -> None:
        predict = "predict"
        if self.classes and hasattr(estimator, "predict_proba"):
            predict = "predict_proba"
        for name in ("fit", predict):
            if not callable(getattr(estimator, name, None)):
                raise StudyError(
                    f"it gives a {type(estimator).__name__}, which has no {name} method"
                )
        if not self.classes and declared_kind(estimator) == "classifier":
            raise StudyError("it is a classifier, but the response is a number; use a regressor")
        if type(estimator).__module__.startswith("sklearn."):
            getattr(estimator, "_validate_params", lambda: None)()


def _members(estimator: Any) -> float:
    """The size of an ensemble; for other iterative fits, as many members as cost the same."""
    members = 1.0
    for settings in map(vars, parts(estimator)):
        if isinstance(count := settings.get("n_estimators"), int):
            members *= count
        elif "early_stopping" in settings and isinstance(settings.get("max_iter"), int):
            members *= min(settings["max_iter"], 200) / 4
    return max(members, 1.0)


class PluginSolver(Solver):
    def __init__(
        self, x: Floats, seeds: Sequence[int], builders: Sequence[Builder], classes: int
    ) -> None:
        super().__init__(x)
        self.seeds, self.builders, self.classes = seeds, builders, classes
        self.proven: set[int] = set()  # positions on the path whose keywords have worked

    def refit(self, y: Floats, rows: Ints, at: Floats) -> Floats:
        path = np.full((*y.shape[:2], len(self.builders), at.shape[1]), np.nan)
        with contained():
            for r, kept in enumerate(rows):
                data = self.x[r % len(self.x), kept], y[r][:, kept], at[r]
                for c, builder in enumerate(self.builders):
                    if sklearn := sys.modules.get("sklearn"):
                        sklearn.set_config(skip_parameter_validation=c in self.proven)
                    try:
                        path[r, :, c] = self._columns(builder, self.seeds[r], *data)
                        self.proven.add(c)
                    except (Exception, SystemExit) as error:
                        traceback.clear_frames(error.__traceback__)
                        self.failures.setdefault((r, c), ordinary(error))
        return path

    def _columns(self, builder: Builder, seed: int, x: Floats, y: Floats, at: Floats) -> Any:
        """Predictions (q, m) of the response columns y (q, t)."""
        if self.classes:
            with builder.estimator(seed) as estimator:
                if declared_kind(estimator) != "regressor":
                    labels = (y[0] if len(y) == 1 else y.argmax(axis=0)).astype(np.int64)
                    return _probabilities(estimator, x, labels, at, self.classes)[-len(y) :]
        columns = []
        for column in y:
            with builder.estimator(seed) as estimator:
                columns.append(_predictions(_fitted(estimator, x, column), at))
        return columns


def _fitted(estimator: Any, x: Floats, y: Any) -> Any:
    result = estimator.fit(x.copy(), y.copy())
    return result if hasattr(result, "predict") else estimator


def _predictions(fitted: Any, at: Floats) -> Floats:
    values = _numbers(fitted.predict(at.copy()), "predict")
    if values.shape not in ((len(at),), (len(at), 1)):
        raise ValueError(
            f"predict gave shape {values.shape} for {len(at)} rows, not one value each"
        )
    return values.ravel()


def _numbers(output: Any, source: str) -> Floats:
    if output is None or np.iscomplexobj(output):
        raise ValueError(f"{source} gave {'nothing' if output is None else 'complex numbers'}")
    values = np.array(output, dtype=float)
    if not np.isfinite(values).all():
        raise ValueError(f"{source} gave values that are not finite")
    return values


def _probabilities(estimator: Any, x: Floats, labels: Ints, at: Floats, K: int) -> Floats:
    """Of every class, (K, m). One that is absent from `labels` may have no column, and gets 0."""
    present = np.flatnonzero(np.bincount(labels))
    table = np.zeros((K, len(at)))
    try:
        fitted = _fitted(estimator, x, labels)
    except ValueError:
        if len(present) > 1:
            raise
        table[present] = 1  # most classifiers refuse a single class; there is only one answer
        return table
    if not hasattr(fitted, "predict_proba"):
        return _indicators(_predictions(fitted, at), K)
    values = _numbers(fitted.predict_proba(at.copy()), "predict_proba")
    if K == 2 and (values.ndim == 1 or (values.shape[1:] == (1,) and len(present) == 2)):
        return _indicators(values.reshape(len(at)), K)
    order = np.array(getattr(fitted, "classes_", present), dtype=np.int64)
    if values.shape == (len(at), len(order)):
        table[order] = values.T
    elif values.shape in ((len(at), K), (len(at), present[-1] + 1)):
        table[: values.shape[1]] = values.T
    else:
        raise ValueError(f"predict_proba gave shape {values.shape}, not {(len(at), K)}")
    return table


def _indicators(predicted: Floats, K: int) -> Floats:
    """Labels as indicators (K, m). With two classes, any number estimates the second's."""
    if K == 2:
        return np.array([1 - predicted, predicted])
    table = predicted == np.arange(K)[:, None]
    if not table.any(axis=0).all():
        raise ValueError(f"predict gave values other than the class labels 0 to {K - 1}")
    return table.astype(float)
