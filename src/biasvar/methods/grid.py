"""A path over the grid of several parameters, made of as few of a method's own paths as will do.

Points that differ only in what one solver can vary form a part: that is the method's complexity
parameter, and the settings that it `shares`. Each part has a solver, and their paths are joined.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from biasvar.arrays import Floats, Ints
from biasvar.methods.base import Coefficients, Fit, Method, Shape, Solver, Splits, Wrapper

Point = tuple[Any, ...]  # one value for each varied parameter
Answer = TypeVar("Answer")


def grid(method: Method, names: Sequence[str], points: Iterable[Point]) -> "Grid":
    """`method` at each of `points`, which give a value to each of `names`.

    For example, `grid(Knn(), ("k", "metric"), product([1, 5], ["euclidean", "manhattan"]))` has
    four positions, and searches for neighbours once under each metric.
    """
    return Grid(method=method, names=tuple(names), parameter=names[0], values=tuple(points))


class Part(NamedTuple):
    method: Method
    positions: list[int]  # of its path, on the grid


@dataclass(frozen=True, kw_only=True)
class Grid(Wrapper):
    """Its `values` are points. `method` holds the settings that are fixed."""

    names: tuple[str, ...]
    of_estimands: bool = False  # each part stands for its estimand

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self._rivals) > 1:
            raise ValueError(f"{' and '.join(self._rivals)} each set the complexity")

    @cached_property
    def parts(self) -> list[Part]:
        apart = [i for i, name in enumerate(self.names) if name not in self._shared]
        groups: dict[tuple, list[int]] = {}
        for position, point in enumerate(self.values):
            groups.setdefault(tuple(_identity(point[i]) for i in apart), []).append(position)
        parts = []
        for positions in groups.values():
            method = self._path([self.values[position] for position in positions])
            if self.of_estimands:
                method = method.estimand() or method
            parts.append(Part(method, positions))
        return parts

    def solver(self, x: Floats, seeds: Sequence[int]) -> Solver:
        if len(self.parts) == 1:
            return self.parts[0].method.solver(x, seeds)
        return Joined(x, self.parts, seeds)

    def each(self, setting: str) -> tuple[Any, ...]:
        found = {
            position: value
            for method, positions in self.parts
            for position, value in zip(positions, method.each(setting), strict=True)
        }
        return tuple(found[position] for position in range(len(self.values)))

    @property
    def linear(self) -> bool:
        return all(part.method.linear for part in self.parts)

    @property
    def has_df(self) -> bool:
        return any(part.method.has_df for part in self.parts)

    @property
    def scale_free(self) -> bool:
        return all(part.method.scale_free for part in self.parts)

    @property
    def accepts_gaps(self) -> bool:
        return all(part.method.accepts_gaps for part in self.parts)

    @property
    def centred(self) -> bool:
        return all(part.method.centred for part in self.parts)

    @property
    def lacks_probabilities(self) -> str | None:
        reasons = (part.method.lacks_probabilities for part in self.parts)
        return next(filter(None, reasons), None)

    def refusal(self, shape: Shape) -> str | None:
        refusals = [part.method.refusal(shape) for part in self.parts]
        return refusals[0] if refusals and all(refusals) else None

    def unsupported(self, value: Point, shape: Shape) -> str | None:
        if self._takes_keywords:  # to ask would import it; a bad value becomes a failure instead
            return None
        single = self._path([value])
        return single.refusal(shape) or single.unsupported(single.values[0], shape)

    def size(self, value: Point, shape: Shape) -> int | None:
        single = self._path([value])
        return single.size(single.values[0], shape)

    def estimand(self) -> Method | None:
        if any(part.method.estimand() is None for part in self.parts):
            return None
        return replace(self, of_estimands=True)

    def rescales(self, shape: Shape) -> bool:
        return all(part.method.rescales(shape) for part in self.parts)

    def seconds(self, shape: Shape) -> float:
        return sum(part.method.seconds(shape) for part in self.parts)

    def memory(self, shape: Shape) -> float:
        copies = 32.0 * (shape.n + shape.points) * max(1, self.classes) * len(self.values)
        return copies + sum(part.method.memory(shape) for part in self.parts)

    @property
    def _takes_keywords(self) -> bool:
        """Whether it is a plug-in, whose settings are the entries of its `params`."""
        params = getattr(self.method, "params", None)
        return isinstance(params, Mapping) and not self.method.parameters

    @property
    def _fixed(self) -> dict[str, Any]:
        """The complexity parameter and its one value, if the method was given these."""
        name, value = self.method.parameter, self.method.values[0]
        return {} if name is None or name in self.names or value is None else {name: value}

    @property
    def _rivals(self) -> list[str]:
        """The parameters in use that are no fields, and so can only be the method's own."""
        settings = {field.name for field in fields(self.method)}
        used = [*self.names, *self._fixed]
        return [name for name in used if name in self.method.parameters and name not in settings]

    @cached_property
    def _own(self) -> str | None:
        """The parameter along which each part's own path runs."""
        if self._takes_keywords:
            return self.names[0]
        varied = [name for name in self.names if name in self.method.parameters]
        usual = [name for name in varied if name == self.method.default_parameter]
        return next(iter([*self._rivals, *usual, *varied, *self._fixed]), None)

    @property
    def _shared(self) -> list[str]:
        """The varied parameters that differ within a part."""
        if self._own is None:
            return []
        return [name for name in self.names if name == self._own or name in self.method.shares]

    def _path(self, points: Sequence[Point]) -> Method:
        """The method along some points of one part."""
        columns = {name: (value,) * len(points) for name, value in self._fixed.items()}
        columns |= dict(zip(self.names, zip(*points, strict=True), strict=True))
        values = columns.pop(self._own) if self._own else (None,)
        along = {name: columns.pop(name) for name in self._shared if name != self._own}
        settings = {name: column[0] for name, column in columns.items()}
        if self._takes_keywords:
            settings = {"params": {**vars(self.method)["params"], **settings}}
        fixed = replace(self.method, classes=self.classes, **settings)
        return replace(fixed, parameter=self._own, values=values, along=along)


def _identity(value: Any) -> str | int:
    """Tells 1 from 1.0, as scikit-learn does, and takes lists and the user's own objects."""
    plain = value is None or isinstance(value, int | float | str | tuple | list | dict)
    return repr(value) if plain else id(value)


class Joined(Solver):
    """The solvers of a grid's parts, as one."""

    def __init__(self, x: Floats, parts: Sequence[Part], seeds: Sequence[int]) -> None:
        super().__init__(x)
        self.solvers = [part.method.solver(x, seeds) for part in parts]
        self.positions = [part.positions for part in parts]
        self.C = sum(map(len, self.positions))
        self.linear = all(part.method.linear for part in parts)
        self.scale_free = all(solver.scale_free for solver in self.solvers)

    def refit(self, y: Floats, rows: Ints, at: Floats) -> Floats:
        return self._join(self._ask(lambda solver: solver.refit(y, rows, at)), axis=2)

    def predict(self, y: Floats, at: Floats) -> Floats:
        return self._join(self._ask(lambda solver: solver.predict(y, at)), axis=2)

    def held_out(self, y: Floats, splits: Splits) -> Floats:
        return self._join(self._ask(lambda solver: solver.held_out(y, splits)), axis=2)

    def held_out_rescaled(self, y: Floats, splits: Splits) -> Floats | None:
        return self._join(self._ask(lambda solver: solver.held_out_rescaled(y, splits)), axis=2)

    def fit(self, y: Floats, at: Floats, variance: Floats | None = None) -> Fit:
        fits = self._ask(lambda solver: solver.fit(y, at, variance if self.linear else None))
        axes = {"fitted": 2, "predicted": 2, "out_of_bag": 2, "df": 1, "penalty": 1}
        if self.linear:
            axes |= {"leverage": 1, "fitted_variance": 1, "predicted_variance": 1}
        joined = {
            name: self._join([getattr(fit, name) for fit in fits], axis)
            for name, axis in axes.items()
        }
        events = {
            name: self._join([fit.events.get(name) for fit in fits], axis=1, fill=False)
            for name in dict.fromkeys(name for fit in fits for name in fit.events)
        }
        return Fit(
            **joined,
            events=events,
            coefficients=self._join_coefficients([fit.coefficients for fit in fits]),
            estimators=self._join([fit.estimators for fit in fits], axis=1, fill=None),
        )

    def _ask(self, question: Callable[[Solver], Answer]) -> list[Answer]:
        """Each solver's answer. Its failures become this solver's."""
        answers = []
        for solver, positions in zip(self.solvers, self.positions, strict=True):
            solver.wanted, solver.averaged = self.wanted, self.averaged
            answers.append(question(solver))
            self.failures.update({(r, positions[c]): w for (r, c), w in solver.failures.items()})
            solver.failures.clear()
        return answers

    def _join(self, arrays: Sequence[NDArray | None], axis: int, fill: Any = np.nan) -> Any:
        """Put each part's array at its positions along `axis`. None if no part has one."""
        given = [array for array in arrays if array is not None]
        if not given:
            return None
        shape = [max(sizes) for sizes in zip(*(array.shape for array in given), strict=True)]
        shape[axis] = self.C
        joined = np.empty(shape, given[0].dtype)
        for array, positions in zip(arrays, self.positions, strict=True):
            joined.swapaxes(0, axis)[positions] = fill if array is None else array.swapaxes(0, axis)
        return joined

    def _join_coefficients(self, found: Sequence[Coefficients | None]) -> Coefficients | None:
        given = [(part, at) for part, at in zip(found, self.positions, strict=True) if part]
        if not given:
            return None
        terms = tuple(dict.fromkeys(term for part, _ in given for term in part.terms))
        R, q = given[0][0].estimate.shape[:2]
        estimate, se = np.full((2, R, q, self.C, len(terms)), np.nan)
        dof = np.full((R, self.C), np.inf)
        for part, positions in given:
            rows, columns = np.ix_(positions, [terms.index(term) for term in part.terms])
            estimate[:, :, rows, columns], se[:, :, rows, columns] = part.estimate, part.se
            dof[:, positions] = part.dof
        return Coefficients(terms, estimate, se, dof)
