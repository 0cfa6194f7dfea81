"""Fitting an estimator once, and reading what it gives. An answer that makes no sense raises."""

from typing import Any, NamedTuple

import numpy as np

from biasvar.arrays import Floats, Ints
from biasvar.methods.adapter.builder import Builder, declared_kind

ROUNDING = 1e-4  # allowed in probabilities, which may have been summed in single precision


class Answer(NamedTuple):
    """One fit's columns of the path, and the fitted objects with the response columns of each."""

    columns: Floats  # (q, m); for classes (2q, m), as `Method.decides` describes
    estimators: list[tuple[Any, Ints]]
    labels_only: bool = False  # its probabilities are only the indicators of its choice


def regress(builder: Builder, seed: int, x: Floats, y: Floats, at: Floats) -> Answer:
    """One estimator for each response column of y (q, t)."""
    columns, estimators = [], []
    for k, column in enumerate(y):
        with builder.estimator(seed) as estimator:
            fitted = _fitted(estimator, x, column)
            columns.append(_predictions(fitted, at))
        estimators.append((fitted, np.array([k])))
    return Answer(np.array(columns), estimators)


def classify_by_regression(builder: Builder, seed: int, x: Floats, y: Floats, at: Floats) -> Answer:
    """A regressor on each indicator. The largest estimate decides; of equals, the first."""
    answer = regress(builder, seed, x, y, at)
    estimates = _both_classes(answer.columns[0]) if len(y) == 1 else answer.columns
    return answer._replace(columns=_path_columns(estimates, estimates.argmax(axis=0)))


def classify(builder: Builder, seed: int, x: Floats, y: Floats, at: Floats) -> Answer:
    """A classifier on the labels 0 to K − 1. A class that y lacks has probability 0."""
    K = len(builder.labels)
    labels = (y[0] if len(y) == 1 else y.argmax(axis=0)).astype(np.int64)
    present = np.flatnonzero(np.bincount(labels))
    try:
        return _classify(builder, seed, x, labels, at, np.arange(K))
    except ValueError:
        if len(present) == K:
            raise
    if len(present) > 1:  # XGBoost takes only labels without gaps
        return _classify(builder, seed, x, labels, at, present)
    # Most classifiers refuse a single class; there is only one answer.
    chosen = np.full(len(at), present[0])
    return Answer(_path_columns(_indicators(chosen, K), chosen), [])


def _classify(
    builder: Builder, seed: int, x: Floats, labels: Ints, at: Floats, classes: Ints
) -> Answer:
    """The estimator knows `classes[i]` by the code i."""
    K, coded = len(builder.labels), np.searchsorted(classes, labels)
    seen = np.flatnonzero(np.bincount(coded))
    with builder.estimator(seed, {int(classes[i]): int(i) for i in seen}) as estimator:
        fitted = _fitted(estimator, x, coded)
        predicted = _predictions(fitted, at) if hasattr(fitted, "predict") else None
        stated = hasattr(fitted, "predict_proba")
        if stated:
            estimates = np.zeros((K, len(at)))
            estimates[classes] = _probabilities(fitted, at, seen, len(classes))
    if predicted is None:
        chosen = estimates.argmax(axis=0)
    elif not stated and K == 2 and _are_estimates(predicted, fitted):
        stated, estimates = True, _both_classes(predicted)
        chosen = estimates.argmax(axis=0)
    else:
        chosen = classes[_codes(predicted, len(classes))]
    if not stated:
        estimates = _indicators(chosen, K)
    columns = np.array([0]) if K == 2 else classes[seen]
    return Answer(_path_columns(estimates, chosen), [(fitted, columns)], not stated)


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
    if hasattr(output, "detach"):  # a PyTorch tensor
        output = output.detach().cpu().numpy()
    if output is None or np.iscomplexobj(output):
        raise ValueError(f"{source} gave {'nothing' if output is None else 'complex numbers'}")
    values = np.array(output, dtype=float)
    if not np.isfinite(values).all():
        raise ValueError(f"{source} gave values that are not finite")
    return values


def _are_estimates(predicted: Floats, fitted: Any) -> bool:
    """Fractions, unless a declared classifier gives them, estimate the second of two classes."""
    return declared_kind(fitted) != "classifier" and bool((predicted % 1).any())


def _codes(predicted: Floats, count: int) -> Ints:
    unknown = predicted[~np.isin(predicted, np.arange(count))]
    if len(unknown):
        raise ValueError(f"predict gave {unknown[0]:g}, not one of the labels 0 to {count - 1}")
    return predicted.astype(np.int64)


def _probabilities(fitted: Any, at: Floats, seen: Ints, count: int) -> Floats:
    """Of every code, (count, m). One that was not `seen` in training may have no column."""
    values = _numbers(fitted.predict_proba(at.copy()), "predict_proba")
    m, table = len(at), np.zeros((count, len(at)))
    order = np.array(getattr(fitted, "classes_", seen), dtype=np.int64)
    if values.shape == (m, len(order)):
        table[order] = values.T
    elif hasattr(fitted, "classes_") and len(order) == 1:  # LightGBM gives two columns even so
        table[order] = 1
    elif count == 2 and values.shape in ((m,), (m, 1)):
        table = _both_classes(values.reshape(m))
    elif values.shape in ((m, count), (m, seen[-1] + 1)):
        table[: values.shape[1]] = values.T
    else:
        raise ValueError(f"predict_proba gave shape {values.shape}, not {(m, count)}")
    outside = values[np.abs(values - 0.5) > 0.5 + ROUNDING]
    if len(outside):
        raise ValueError(f"predict_proba gave {outside[0]:g}, which is no probability")
    totals = table.sum(axis=0)
    if len(wrong := totals[np.abs(totals - 1) > ROUNDING]):
        raise ValueError(f"predict_proba gave probabilities that add up to {wrong[0]:g}, not 1")
    return table.clip(0, 1)


def _both_classes(second: Floats) -> Floats:
    return np.array([1 - second, second])


def _indicators(chosen: Ints, K: int) -> Floats:
    return (chosen == np.arange(K)[:, None]).astype(float)


def _path_columns(estimates: Floats, chosen: Ints) -> Floats:
    """Estimates (K, m), then the indicators of the choice. Of two classes, only the second's."""
    K = len(estimates)
    first = 1 if K == 2 else 0
    return np.concatenate([estimates[first:], _indicators(chosen, K)[first:]])


def linear_terms(fitted: Any, x: Floats) -> Floats | None:
    """Intercepts and slopes (rows of `coef_`, 1 + p) on the predictors x, if the fit has them."""
    if hasattr(fitted, "steps"):
        return _through_pipeline(fitted, x)
    if not hasattr(fitted, "coef_"):
        for name in ("best_estimator_", "estimator_"):  # of searches, and of threshold wrappers
            if hasattr(fitted, name) and not hasattr(fitted, "estimators_"):
                return linear_terms(getattr(fitted, name), x)
        return None
    slopes = fitted.coef_.toarray() if hasattr(fitted.coef_, "toarray") else fitted.coef_
    slopes = np.asarray(slopes, dtype=float)
    if slopes.shape == (x.shape[1], 1):
        slopes = slopes.T
    slopes = np.atleast_2d(slopes)
    if slopes.shape[1:] != x.shape[1:]:
        return None
    intercepts = np.array(getattr(fitted, "intercept_", np.nan), dtype=float)
    return np.column_stack([np.resize(intercepts, len(slopes)), slopes])


def _through_pipeline(pipeline: Any, x: Floats) -> Floats | None:
    """Scaling, selecting and rotating are all z = shift + xA, and A is found by trying each axis.

    After any other step, the last one's slopes belong to no predictor.
    """
    last = pipeline.steps[-1][1]
    if len(pipeline.steps) == 1:
        return linear_terms(last, x)
    x = x[~np.isnan(x).any(axis=1)]
    if not len(x):
        return None
    start, step = x[0], np.where(np.ptp(x, axis=0) > 0, np.ptp(x, axis=0), 1)
    try:
        mapped = pipeline[:-1].transform(np.vstack([x, start + np.diag(step)]))
        z, moved = np.split(np.asarray(mapped, dtype=float), [len(x)])
    except ValueError:  # a step that takes only values like those it has seen, or gives sparse ones
        return None
    A = (moved - z[0]) / step[:, None]
    A[np.abs(moved - z[0]) <= 1e-12 * np.abs(z).max(axis=0)] = 0
    terms = linear_terms(last, z)
    error = np.abs(z[0] + (x - start) @ A - z)
    if terms is None or (error > 1e-7 * np.abs(z).max(axis=0)).any():
        return None
    slopes = terms[:, 1:] @ A.T
    return np.column_stack([terms[:, 0] + terms[:, 1:] @ z[0] - slopes @ start, slopes])
