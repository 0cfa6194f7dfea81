"""A path over a setting that a method does not vary by itself, made of separate fits."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from biasvar.arrays import Floats, Ints
from biasvar.methods.base import Coefficients, Fit, Method, Shape, Solver, Splits


def sweep(method: Method, setting: str, values: Iterable[Any]) -> Method:
    """`method`, which has one complexity, with its field `setting` at each value in turn."""
    if len(method.values) != 1:
        raise ValueError(f"only one thing can vary, but {method.parameter} and {setting} both do")
    return Sweep(method=method, parameter=setting, values=tuple(values), classes=method.classes)


@dataclass(frozen=True, kw_only=True)
class Sweep(Method):
    method: Method

    def __post_init__(self) -> None:
        for name in ("parametric", "stochastic", "original_units"):
            object.__setattr__(self, name, getattr(self.method, name))

    def at(self, value: Any) -> Method:
        return replace(self.method, classes=self.classes, **{str(self.parameter): value})

    @cached_property
    def singles(self) -> list[Method]:
        return [self.at(value) for value in self.values]

    def solver(self, x: Floats, seeds: Sequence[int]) -> Solver:
        return Joined(x, self.singles, seeds)

    @property
    def linear(self) -> bool:
        return all(single.linear for single in self.singles)

    @property
    def tie_metric(self) -> str | None:
        return self.method.tie_metric

    def refusal(self, shape: Shape) -> str | None:
        refusals = [single.refusal(shape) for single in self.singles]
        return refusals[0] if all(refusals) else None

    def unsupported(self, value: Any, shape: Shape) -> str | None:
        single = self.at(value)
        return single.refusal(shape) or single.unsupported(single.values[0], shape)

    def size(self, value: Any, shape: Shape) -> int | None:
        return self.at(value).size(self.method.values[0], shape)

    def seconds(self, shape: Shape) -> float:
        return sum(single.seconds(shape) for single in self.singles)

    def memory(self, shape: Shape) -> float:
        copies = 32.0 * (shape.n + shape.points) * max(1, self.classes)
        return sum(single.memory(shape) + copies for single in self.singles)


class Joined(Solver):
    def __init__(self, x: Floats, methods: Sequence[Method], seeds: Sequence[int]) -> None:
        super().__init__(x)
        self.solvers = [method.solver(x, seeds) for method in methods]
        self.linear = all(method.linear for method in methods)

    def refit(self, y: Floats, rows: Ints, at: Floats) -> Floats:
        return np.concatenate(self._each("refit", y, rows, at), axis=2)

    def held_out(self, y: Floats, splits: Splits) -> Floats:
        return np.concatenate(self._each("held_out", y, splits), axis=2)

    def fit(self, y: Floats, at: Floats, variance: Floats | None = None) -> Fit:
        fits = self._each("fit", y, at, variance if self.linear else None)
        extras = ("leverage", "fitted_variance", "predicted_variance") if self.linear else ()
        return Fit(
            np.concatenate([fit.fitted for fit in fits], axis=2),
            np.concatenate([fit.predicted for fit in fits], axis=2),
            _join([fit.df for fit in fits]),
            _join_coefficients([fit.coefficients for fit in fits]),
            *(_join([getattr(fit, name) for fit in fits]) for name in extras),  # type: ignore[arg-type]
        )

    def _each(self, call: str, *arguments: Any) -> list[Any]:
        results = []
        for c, solver in enumerate(self.solvers):
            results.append(getattr(solver, call)(*arguments))
            self.failures.update({(r, c): why for (r, _), why in solver.failures.items()})
            solver.failures.clear()
        return results


def _join(arrays: list[Floats | None]) -> Floats | None:
    """Join along the second axis, with NaN for the fits that have no such array."""
    if all(array is None for array in arrays):
        return None
    filled = [np.nan if array is None else array for array in arrays]
    return np.concatenate(np.broadcast_arrays(*filled), axis=1)


def _join_coefficients(found: list[Coefficients | None]) -> Coefficients | None:
    given = {c: part for c, part in enumerate(found) if part}
    if not given:
        return None
    terms = tuple(dict.fromkeys(term for part in given.values() for term in part.terms))
    R, q = next(iter(given.values())).estimate.shape[:2]
    estimate, se = np.full((2, R, q, len(found), len(terms)), np.nan)
    dof = np.full((R, len(found)), np.inf)
    for c, part in given.items():
        columns = [terms.index(term) for term in part.terms]
        estimate[:, :, c, columns], se[:, :, c, columns] = part.estimate[:, :, 0], part.se[:, :, 0]
        dof[:, c : c + 1] = part.dof
    return Coefficients(terms, estimate, se, dof)
