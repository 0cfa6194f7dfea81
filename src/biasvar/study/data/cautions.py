"""What in a table would mislead a reader of its results. Silence is preferred to a false alarm.

a give-away    predictors from which the target can be computed
a code         a value such as -200 or 999 that stands apart from all the others
a far value    any one value so far out that its row decides a mean of squares
neighbours     rows next to each other whose errors are alike, which shuffled folds exploit
"""

import re
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from biasvar.arrays import Floats, Ints
from biasvar.errors import counted
from biasvar.scenarios.sample import response_columns
from biasvar.study.data.predictors import Encoding
from biasvar.study.data.table import words
from biasvar.study.forms import text
from biasvar.tables.words import listed

ROWS = 2000  # are enough to see any of these, and keep planning quick
WIDEST = 300  # predictors in a least-squares fit
EXACT = 1e-8  # of the target's variance is left by a fit that only rounding keeps from being exact
FAR = 20  # times the range of all the other values
NINES = re.compile(r"-?9{2,}[78]?|-?9{2,}\.9+|-9")
TIME_WORDS = {"t", "time", "year", "quarter", "month", "week", "day", "hour", "period", "date"}


# Predictors that give the target away.


def give_aways(
    predictors: Sequence[Encoding], x: Floats, y: Floats, target: Encoding
) -> Iterator[str]:
    if len(y) >= 2 * ROWS:
        rows = np.sort(np.random.default_rng(0).choice(len(y), ROWS, replace=False))
        x, y = x[rows], y[rows]
    if np.ptp(y) == 0:
        return
    if names := _telling_alone(predictors, x, y, target):
        gives = "each give"
    elif target.levels:
        return
    else:
        owners = [predictor.name for predictor in predictors for _ in predictor.terms]
        names = list(dict.fromkeys(owners[j] for j in _formula_terms(x, y)))
        gives = "together give"
    they_are, them = "they are", "them"
    if len(names) == 1:
        gives, they_are, them = "gives", "it is", "it"
    if names:
        yield (
            f"{listed(names, 8)} {gives} the target away: {target.name} follows from {them} almost "
            f"exactly. Unless {they_are} known beforehand, list the features without {them}."
        )


def _telling_alone(
    predictors: Sequence[Encoding], x: Floats, y: Floats, target: Encoding
) -> list[str]:
    """The predictors from any one of which the target follows."""
    ends = np.cumsum([len(predictor.terms) for predictor in predictors])
    alone = []
    for predictor, part in zip(predictors, np.split(x, ends[:-1], axis=1), strict=True):
        values = part @ np.arange(1, part.shape[1] + 1)  # for text, the place of each level
        if target.levels:
            tells = _tells_class(values, y, ordered=not predictor.levels)
        else:
            tells = not predictor.levels and (_same_order(values, y) or _same_order(y, values))
        if tells:
            alone.append(predictor.name)
    return alone


def _same_order(values: Floats, y: Floats) -> bool:
    """Whether y rises, or falls, with the values: as their logarithm does, or a rounded copy."""
    known = ~np.isnan(values + y)
    values, y = values[known], y[known]
    order = np.argsort(values, kind="stable")
    moves, steps = np.diff(values[order]) > 0, np.diff(y[order])
    if moves.sum() < 20 or steps[~moves].any() or np.count_nonzero(steps) < 20:
        return False
    return bool((steps >= 0).all() or (steps <= 0).all())


def _tells_class(values: Floats, y: Floats, ordered: bool) -> bool:
    """Whether a predictor's values, or its gaps, or thresholds on it, decide the class."""
    classes = np.unique(y, return_inverse=True)[1]
    minority = len(y) - np.bincount(classes).max()
    if minority < 10 or len(y) < 30:
        return False
    allowed = minority // 100
    gaps = np.isnan(values)
    if gaps.any() and _misplaced(gaps.astype(np.intp), classes) <= allowed:
        return True
    if not ordered:
        levels = np.unique(values, return_inverse=True)[1]
        return 5 * (levels.max() + 1) <= len(y) and _misplaced(levels, classes) <= allowed
    if gaps.mean() > 0.5:
        return False
    values, classes = values[~gaps], classes[~gaps]
    if np.bincount(classes).max() > len(classes) - 10:
        return False
    tops = np.sort([values[classes == k].max() for k in np.unique(classes)])
    return any(
        _misplaced(np.searchsorted(tops[:-1], values, side), classes) <= allowed
        for side in ("left", "right")
    )


def _misplaced(cells: Ints, classes: Ints) -> int:
    """Rows that are not of their cell's commonest class."""
    K = classes.max() + 1
    counts = np.bincount(cells * K + classes, minlength=(cells.max() + 1) * K).reshape(-1, K)
    return int(len(classes) - counts.max(axis=1).sum())


def _formula_terms(x: Floats, y: Floats) -> list[int]:
    """The columns of which the target is a weighted sum, or a product or ratio."""
    columns = np.arange(x.shape[1])
    complete = ~np.isnan(x).any(axis=1)
    if complete.sum() >= len(columns) + 10:
        x, y = x[complete], y[complete]
    else:
        columns = columns[~np.isnan(x).any(axis=0)]
    if terms := _exact_terms(x[:, columns], y):
        return columns[terms].tolist()
    x, y = x[y > 0], y[y > 0]
    columns = columns[(x[:, columns] > 0).all(axis=0)]
    return columns[_exact_terms(np.log(x[:, columns]), np.log(y))].tolist()


def _exact_terms(x: Floats, y: Floats) -> list[int]:
    n, p = x.shape
    if not 0 < p <= min(n - 10, WIDEST) or np.ptp(y) == 0:
        return []
    y = (y - y.mean()) / y.std()
    slopes, residuals = _least_squares(x, y)
    if np.mean(residuals**2) > EXACT:
        return []
    return np.flatnonzero(np.abs(slopes) > 1e-3).tolist()


def _least_squares(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """Slopes on standardized predictors, and residuals. A gap counts as the mean."""
    known = ~np.isnan(x)
    x = np.where(known, x - np.nansum(x, axis=0) / np.maximum(known.sum(axis=0), 1), 0.0)
    deviations = x.std(axis=0)
    x, y = x / np.where(deviations > 0, deviations, 1), y - y.mean(axis=0)
    slopes = np.linalg.lstsq(x, y, rcond=1e-9)[0]
    return slopes, y - x @ slopes


# Codes for a missing value, and other values that stand apart.


def outlying_values(measurements: Mapping[str, Floats]) -> Iterator[str]:
    found: dict[float, list[str]] = {}
    far: list[str] = []
    for name, column in measurements.items():
        values = column[~np.isnan(column)]
        codes = list(_codes(values))
        far += [f"{text(value)} in {name}" for value in _far_out(values) if value not in codes]
        for code in codes:
            found.setdefault(code, []).append(f"{name} ({counted(int((values == code).sum()))})")
    for code, places in found.items():
        yield (
            f"The value {text(code)} in {listed(places, 8)} stands apart, like a code for "
            f"a missing value, but was used as a number. If it is one, add missing: [{text(code)}]."
        )
    if far:
        lie = "lies" if len(far) == 1 else "each lie"
        yield (
            f"{listed(far)} {lie} so far from the rest that one row can decide every error. "
            "If that is a mistake, mend it or list it under missing."
        )


def _far_out(values: Floats) -> Iterator[float]:
    """The least or the greatest value, if it is far from a column that is no mere indicator."""
    if len(values) < 20:
        return
    for value in (float(values.min()), float(values.max())):
        rest = values[values != value]
        if len(rest) == len(values) - 1:
            distance = max(rest.min() - value, value - rest.max())
            if distance > FAR * np.ptp(rest) and len(np.unique(rest)) >= 10:
                yield value


def _codes(values: Floats) -> Iterator[float]:
    """The least or the greatest value, if it looks like a code and stands apart."""
    if len(values) < 6:
        return
    for code in (float(values.min()), float(values.max())):
        nines = bool(NINES.fullmatch(text(code)))
        if not (nines or (code <= 0 and code % 1 == 0)):
            continue
        rest = values[values != code]
        count, distinct = len(values) - len(rest), len(np.unique(rest))
        if distinct < (2 if nines else 5):
            continue
        low, high = rest.min(), rest.max()
        apart = max(low - code, code - high) > high - low
        only_negative = code < 0 <= low
        if nines:
            suspect = (apart and (count > 1 or abs(code) >= 999)) or only_negative
        elif code == 0:
            suspect = apart and count > 1 and distinct >= 20
        else:  # -1 may be just the step below 0 in a column of counts
            off_scale = code <= -9 or low > 0 or bool((rest % 1).any())
            suspect = count > 1 and ((apart and code <= -9) or (only_negative and off_scale))
        if suspect:
            yield code


# Neighbours.


def alike_neighbours(
    names: Sequence[str], x: Floats, y: Floats, classes: int, groups: Ints | None
) -> Iterator[str]:
    """Whether what a linear fit leaves of the target is correlated from one row to the next.

    A table that was merely sorted, by the target or by a predictor, is no series.
    """
    changes = np.count_nonzero(np.diff(y))
    if changes < classes or _is_sorted(y):
        return
    x, y = x[:ROWS], y[:ROWS]
    apart = np.ones(len(y) - 1, bool) if groups is None else np.diff(groups[:ROWS]) != 0
    if apart.sum() < 30 or _sorted_by_predictor(names, x):
        return
    target = response_columns(y, classes).T
    few = x.shape[1] <= min(len(y) / 4, WIDEST)
    left = _least_squares(x, target)[1] if few else target - target.mean(axis=0)
    if np.mean(left**2) <= EXACT * target.var():
        return
    # Ranks, so that two wild rows side by side do not raise the alarm.
    left = np.column_stack([_centred_ranks(column) for column in left.T])
    correlation = np.mean(left[:-1][apart] * left[1:][apart]) / np.mean(left**2)
    if correlation > max(0.3, 4 / np.sqrt(apart.sum())):
        yield (
            f"Neighbouring rows are alike (their errors have correlation {correlation:.1f}), as "
            "in a series or in clusters. Shuffled folds then flatter flexible models: if a column "
            "gives the order or the cluster, name it as time or group."
        )


def _centred_ranks(values: Floats) -> Floats:
    ordered = np.sort(values)
    middle = np.searchsorted(ordered, values) + np.searchsorted(ordered, values, side="right")
    return middle - middle.mean()


def _is_sorted(values: Floats) -> bool:
    steps = np.diff(values)
    return bool((steps >= 0).all() or (steps <= 0).all())


def _sorted_by_predictor(names: Sequence[str], x: Floats) -> bool:
    """By a measurement other than a time, so that a curved truth is all that neighbours share."""
    return any(
        _is_sorted(column) and len(np.unique(column)) > 2 and TIME_WORDS.isdisjoint(words(name))
        for name, column in zip(names, x.T, strict=True)
    )
