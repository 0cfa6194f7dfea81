"""A plug-in's path: one whole fit for each replicate, complexity and split."""

import sys
import traceback
from collections.abc import Sequence
from typing import Any

import numpy as np

from biasvar.arrays import Floats, Ints
from biasvar.methods.adapter.builder import Builder, contained, declared_kind
from biasvar.methods.base import Solver


class PluginSolver(Solver):
    def __init__(
        self, x: Floats, seeds: Sequence[int], builders: Sequence[Builder], classes: int
    ) -> None:
        super().__init__(x)
        self.seeds, self.builders, self.classes = seeds, builders, classes
        self.proven: set[int] = set()  # positions on the path whose keywords have worked

    def refit(self, y: Floats, rows: Ints, at: Floats) -> Floats:
        path = np.full((*y.shape[:2], len(self.builders), at.shape[1]), np.nan)
        sklearn = sys.modules.get("sklearn")
        with contained():
            for r, kept in enumerate(rows):
                data = self.x[r % len(self.x), kept], y[r][:, kept], at[r]
                for c, builder in enumerate(self.builders):
                    if sklearn:
                        sklearn.set_config(skip_parameter_validation=c in self.proven)
                    try:
                        path[r, :, c] = self._columns(builder, self.seeds[r], *data)
                        self.proven.add(c)
                    except (Exception, SystemExit) as error:
                        traceback.clear_frames(error.__traceback__)
                        self.failures.setdefault((r, c), _as_exception(error))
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


def _as_exception(error: BaseException) -> Exception:
    """An attempt to exit becomes an ordinary error, which is safe to raise again."""
    if isinstance(error, Exception):
        return error
    ordinary = RuntimeError(f"it tried to end the process with {error!r}")
    ordinary.__cause__ = error
    return ordinary
