"""Rows (x, y) that the user's own function draws together, perhaps with f = E[y | x].

Nothing is known of such a scenario but what the function returns. A first, large draw shows how
many predictors there are, whether y is a class, and whether f is given.
"""

# mypy: disable-error-code="override"
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from biasvar.arrays import Floats
from biasvar.errors import StudyError, brief, some
from biasvar.scenarios.base import Examples, Gift, Simulated
from biasvar.scenarios.function import OwnCode
from biasvar.scenarios.responses import HUGE, Truth
from biasvar.scenarios.sample import Sample, column_count
from biasvar.seeds import digest, stream

MOST_CLASSES = 100
# Whole numbers from 0 or 1 are taken for classes if they are this few, and each this common.
# Counts, with their thin tail, are not.
FEW_CODES, COMMON = 10, 0.02


class Returned(NamedTuple):
    x: Floats  # (n, p)
    y: NDArray[Any]  # (n,): numbers, or the classes' own labels
    f: Floats | None  # (n, 1), or (n, K) for classes
    names: tuple[str, ...]  # of a DataFrame's columns


@dataclass(frozen=True, eq=False)
class Generator:
    """The user's function of (rng, n), and what it has been found to give."""

    code: OwnCode
    p: int | None = None  # if the study gives it
    task: str | None = None  # regression or classification, if the study says

    def draw(self, rng: np.random.Generator, n: int) -> Examples:
        x, y, f, _ = self._call(rng, n)
        if x.shape[1] != self.pilot.x.shape[1] or (f is None) != (self.pilot.f is None):
            raise self._error(f"must give the same columns each time, but did not at n = {n:,}")
        if self.labels:
            return Examples(x, self._codes(y), None if f is None else self._probabilities(f))
        y = self._numbers("y", y)
        if f is None:
            return Examples(x, y)
        if f.shape[1] > 1:
            raise self._error(f"gave {f.shape[1]} columns of f, but a regression has one")
        # Each row's squared noise is an unbiased estimate of the noise variance there.
        return Examples(x, y, Truth(f.T, (y - f[:, 0]) ** 2))

    @cached_property
    def pilot(self) -> Returned:
        rows = 2000 if (self.p or 0) <= 100 else 400
        return self._call(stream(self.code.content, "pilot"), rows)

    @cached_property
    def labels(self) -> tuple[Any, ...]:
        """Of the classes, sorted; none for a regression."""
        if self.task == "regression":
            return ()
        _, y, f, _ = self.pilot
        values, counts = np.unique(y, return_counts=True)
        seen = [int(v) if isinstance(v, float) and v.is_integer() else v for v in values.tolist()]
        if f is not None and f.shape[1] > 1:
            return self._labels_of_columns(seen, f.shape[1])
        if y.dtype == bool:
            return False, True
        if set(seen) <= {0, 1}:  # one of them may be too rare to have been drawn
            return 0, 1
        coded = seen in (list(range(len(seen))), list(range(1, len(seen) + 1)))
        like_codes = coded and len(seen) <= FEW_CODES and counts.min() >= COMMON * len(y)
        evident = y.dtype.kind == "U" or len(seen) == 2 or (like_codes and f is None)
        if not (evident or self.task):
            return ()
        if not 2 <= len(seen) <= MOST_CLASSES:
            raise self._error(f"gave {len(seen):,} classes; from 2 to {MOST_CLASSES} are needed")
        return tuple(seen)

    def _labels_of_columns(self, seen: list[Any], classes: int) -> tuple[Any, ...]:
        if len(seen) == classes:
            return tuple(seen)
        for codes in (range(classes), range(1, classes + 1)):
            if set(seen) <= set(codes):
                return tuple(codes)
        raise self._error(f"gave {classes} columns of f, but y takes {len(seen):,} values")

    def _call(self, rng: np.random.Generator, n: int) -> Returned:
        returned = self.code(rng, n, seed=int(rng.integers(2**32)), given=f"n = {n}")
        if not isinstance(returned, tuple | list) or len(returned) not in (2, 3):
            kind = type(returned).__name__
            raise self._error(f"must return (x, y, f) or (x, y), but returned a {kind}")
        given_x, given_y, given_f = (*returned, None)[:3]
        x, f = self._table("x", given_x, n), None
        if self.p and x.shape[1] != self.p:
            advice = "leave p out, or give the function a parameter p and use it"
            raise self._error(f"gave {x.shape[1]} predictors, but p is {self.p}; {advice}")
        y = np.array(given_y)
        if y.shape not in [(n,), (n, 1)]:
            raise self._error(f"must give n = {n} values of y, but gave shape {y.shape}")
        if y.dtype == object:  # as pandas holds text
            y = np.array(y.tolist())
        if y.dtype.kind not in "biuU":
            y = self._numbers("y", y)
        if given_f is not None:
            f = self._table("f", np.full(n, given_f) if np.isscalar(given_f) else given_f, n)
        columns = list(getattr(given_x, "columns", ()))
        named = all(isinstance(name, str) for name in columns) and len(set(columns)) == x.shape[1]
        return Returned(x, y.ravel(), f, tuple(columns) if named else ())

    def _table(self, name: str, given: Any, n: int) -> Floats:
        values = self._numbers(name, given)
        if values.ndim not in (1, 2) or len(values) != n or not values.size:
            raise self._error(f"must give n = {n} rows of {name}, but gave shape {values.shape}")
        return values.reshape(n, -1)

    def _numbers(self, name: str, given: Any) -> Floats:
        try:
            if np.iscomplexobj(given):
                raise TypeError("they are complex")
            values = np.array(given, dtype=float, order="C")
        except (TypeError, ValueError) as error:
            raise self._error(f"must give real numbers as {name}: {error}") from None
        if not (np.abs(values) <= HUGE).all():
            raise self._error(f"gave values of {name} that are not finite, or are above {HUGE:g}")
        return values

    def _codes(self, y: NDArray[Any]) -> Floats:
        """Each row's class, numbered from 0."""
        values, places = np.unique(y, return_inverse=True)
        for value in values.tolist():
            if value not in self.labels:
                raise self._error(
                    f"gave y = {brief(value)}, but its classes had been {some(self.labels, 12)}; "
                    "return f with a column for each class, or set task: regression"
                )
        return np.array([self.labels.index(value) for value in values.tolist()], float)[places]

    def _probabilities(self, f: Floats) -> Truth:
        K = len(self.labels)
        whole = f.shape[1] == K and np.allclose(f.sum(axis=1), 1, atol=1e-5)
        if not (whole or (K == 2 and f.shape[1] == 1)) or f.min() < 0 or f.max() > 1:
            second = f"that of {self.labels[1]!r}, or " if K == 2 else ""
            raise self._error(
                f"has the classes {some(self.labels, 12)}, so f must be probabilities: {second}"
                f"{K} columns that add up to 1; if y is a number, set task: regression"
            )
        pi = f.T[-column_count(K) :]
        return Truth(pi, (pi * (1 - pi)).sum(axis=0))

    def _error(self, cause: str) -> StudyError:
        return StudyError(f"{self.code.content} {cause}")


@dataclass(frozen=True, eq=False, kw_only=True)
class Joint(Simulated):
    """The truth is known only at the rows that were drawn, and y cannot be drawn again there."""

    fixed = False

    seed: int
    n: int
    generator: Generator
    test: int = 1000
    standardize: bool = False
    target: str = "y"
    params: Mapping[str, Any] = field(default_factory=dict)

    @cached_property
    def gives(self) -> frozenset[Gift]:
        if self.generator.pilot.f is None:
            return frozenset(["fresh rows"])
        return frozenset(["fresh rows", "truth"])

    @cached_property
    def typical(self) -> Floats:
        return self.generator.pilot.x

    @cached_property
    def p(self) -> int:
        return self.typical.shape[1]

    @cached_property
    def names(self) -> tuple[str, ...]:
        return self.generator.pilot.names or tuple(f"x{j + 1}" for j in range(self.p))

    @cached_property
    def labels(self) -> tuple[Any, ...]:
        return self.generator.labels

    @cached_property
    def box(self) -> Floats:
        return np.quantile(self.typical, [0.002, 0.998], axis=0)

    @cached_property
    def origin(self) -> str:
        return digest(self.seed, self.n, self.generator.code.content, "generate")

    @cached_property
    def content(self) -> str:
        settings = sorted(self.params.items())
        return digest(self.origin, self.test, self.standardize, self.labels, *settings)

    @cached_property
    def references(self) -> tuple[str, ...]:
        return (self.generator.code.reference,)

    def sample(self, block: range) -> Sample:
        drawn = [self.draw(stream(self.origin, r, "rows"), self.n) for r in block]
        x, y = np.array([rows.x for rows in drawn]), np.array([rows.y for rows in drawn])
        return Sample(block, x, y)

    def draw(self, rng: np.random.Generator, m: int) -> Examples:
        return self.generator.draw(rng, m)
