"""What a method is: frozen settings, and a solver that gives its whole path at once.

Shapes use the letters of `biasvar.arrays`. Solvers never alter the arrays they are given, which
may be read-only or broadcast views.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, ClassVar, Literal, NamedTuple

import numpy as np
from annotated_types import Ge, Gt
from numpy.typing import NDArray

from biasvar.arrays import Bools, Floats, Ints
from biasvar.methods.costs import CALL, PASS

Count = Annotated[int, Ge(1)]
Positive = Annotated[float, Gt(0)]
NonNegative = Annotated[float, Ge(0)]

# Parts of a `Fit` that cost something, and that a solver gives only when they are wanted.
Extra = Literal["out_of_bag", "slopes", "estimators"]


class Parameter(NamedTuple):
    """A complexity parameter: the type of one value, and which way flexibility runs."""

    type: Any
    direction: int  # 1: flexibility grows with the value; -1: it falls; 0: not known


@dataclass(frozen=True, kw_only=True)
class Shape:
    """All that a method may know of a scenario before it sees data."""

    n: int
    p: int
    rows: int  # the fewest rows that any cross-validation split trains on
    distinct: int  # at most this many different rows of x
    spread: float = 1.0  # the predictors' root mean square deviation, as the method sees them
    narrowest: float = 1.0  # the least standard deviation among them, as a share of `spread`
    widest: float = 1.0  # and the greatest
    response_spread: float = 1.0  # about the standard deviation of y; 0.5 for classes
    points: int = 1000  # query points per replicate
    splits: int = 10  # K-fold and Monte Carlo splits per replicate
    leave_one_out: bool = False
    queries_itself: bool = True  # whether the training rows are predicted too, as by `Solver.fit`
    rescaled: bool = False  # whether splits go through `Solver.held_out_rescaled`

    @property
    def sites(self) -> int:
        """At most this many of the training rows differ."""
        return min(self.n, self.distinct)

    @property
    def queries(self) -> int:
        """The distinct points that the fit on all rows predicts."""
        return self.points + (self.sites if self.queries_itself else 0)

    @property
    def fits(self) -> int:
        """The fits of one replicate: one on all rows, and one in each split."""
        return 1 + self.splits + (self.n if self.leave_one_out else 0)

    @property
    def held(self) -> int:
        """About how many rows all of a replicate's splits hold out together."""
        return self.splits * (self.n - self.rows) + (self.n if self.leave_one_out else 0)


@dataclass(frozen=True)
class Splits:
    """The rows held out by each split of each replicate, one split after another."""

    rows: Ints  # (R, T)
    bounds: Ints  # split s holds out rows[:, bounds[s]:bounds[s + 1]]
    n: int

    @property
    def leave_one_out(self) -> bool:
        """Whether every split holds out one row. `rows` may be in any order, and may repeat."""
        return len(self.bounds) - 1 == self.rows.shape[1]

    def __iter__(self) -> Iterator[tuple[Ints, Ints]]:
        """Each split's training rows (R, n − v), ascending, and held-out rows (R, v)."""
        for start, stop in zip(self.bounds[:-1], self.bounds[1:], strict=True):
            held = self.rows[:, start:stop]
            kept = np.ones((len(held), self.n), dtype=bool)
            np.put_along_axis(kept, held, False, axis=1)
            yield np.nonzero(kept)[1].reshape(len(held), -1), held


@dataclass(frozen=True)
class Coefficients:
    """Estimates and standard errors, (R, q, C, terms); NaN where a fit has no such term."""

    terms: tuple[str | int, ...]  # a name, or the column of x that the term multiplies
    estimate: Floats
    se: Floats
    dof: Floats | float = np.inf  # of the t interval, broadcastable to (R, C); inf for Wald


@dataclass(frozen=True)
class Fit:
    """A path fitted on all training rows. NaN marks a fit that failed."""

    fitted: Floats  # (R, q, C, n)
    predicted: Floats  # (R, q, C, m)
    df: Floats | None = None  # (R or B, C), intercept included
    coefficients: Coefficients | None = None  # from a plug-in only if `slopes` are wanted
    # Only from linear smoothers, ŷ = Sy:
    leverage: Floats | None = None  # (B, C, n): Sᵢᵢ
    fitted_variance: Floats | None = None  # (B, C, n): Σⱼ Sᵢⱼ²σⱼ²
    predicted_variance: Floats | None = None  # (B, C, m)
    # Only from some methods:
    penalty: Floats | None = None  # (B, C): the one that gives each df, where a df was asked for
    events: Mapping[str, Bools] = field(default_factory=dict)  # (R, C): what befell a fit, to count
    out_of_bag: Floats | None = None  # (R, q, C, n): each row from the members that never saw it
    estimators: NDArray[np.object_] | None = None  # (R, C): a plug-in's fitted objects


class Solver(ABC):
    """A method bound to training inputs x (B, n, p).

    Whatever the method derives from x alone (a basis, cut points, the penalty that gives a df) is
    fixed here, on all rows. Whatever touches y is redone by every call. Only `refit` is required;
    overriding `fit` or `held_out` is a shortcut, and must give what the plain route gives.

    A solver works on R replicates at once, and gives all C complexities of the path at once. This
    one shrinks the mean response by each of some factors::

        class ShrunkMeanSolver(Solver):
            def __init__(self, x, factors):
                super().__init__(x)
                self.factors = np.array(factors)

            def refit(self, y, rows, at):
                mean = take_responses(y, rows).mean(axis=-1)  # (R, q)
                path = mean[..., None] * self.factors  # (R, q, C)
                return np.repeat(path[..., None], at.shape[1], axis=-1)

    A fit that fails raises nothing: it predicts NaN, and puts its reason in `failures`.
    """

    scale_free = False  # on this x, rescaling the predictors in a split would change nothing

    def __init__(self, x: Floats) -> None:
        self.x = x
        # Why predictions are NaN, by (replicate in the batch, position on the path).
        self.failures: dict[tuple[int, int], str | Exception] = {}
        # Runs of the points of `fit` over which only the mean of `predicted_variance` is used.
        self.averaged: Sequence[slice] = ()
        self.wanted: Collection[Extra] = ()

    @abstractmethod
    def refit(self, y: Floats, rows: Ints, at: Floats) -> Floats:
        """Fit y (R, q, n) on `rows` (R, t) alone; predict `at` (R, m, p). Gives (R, q, C, m)."""

    def fit(self, y: Floats, at: Floats, variance: Floats | None = None) -> Fit:
        """Fit y (R, q, n) on all rows; predict them and `at` (B, m, p).

        Linear smoothers may be given the responses' `variance` (B, n), and then fill in the
        fit's leverage and variances.
        """
        R, _, n = y.shape
        points = np.concatenate([self.x, at], axis=1)
        points = np.broadcast_to(points, (R, *points.shape[1:]))
        path = self.refit(y, np.broadcast_to(np.arange(n), (R, n)), points)
        return Fit(path[..., :n], path[..., n:])

    def held_out(self, y: Floats, splits: Splits) -> Floats:
        """Predict each held-out row from the rest of its split. Gives (R, q, C, T)."""
        paths = [self.refit(y, kept, take_rows(self.x, held)) for kept, held in splits]
        return np.concatenate(paths, axis=-1)

    def predict(self, y: Floats, at: Floats) -> Floats:
        """Fit y (R, q, n) on all rows, and only predict `at` (R, m, p). Gives (R, q, C, m)."""
        R, _, n = y.shape
        return self.refit(y, np.broadcast_to(np.arange(n), (R, n)), at)

    def held_out_rescaled(self, y: Floats, splits: Splits) -> Floats | None:
        """A shortcut for `held_out` where each split first scales x by its own training rows.

        x has variance 1 over all rows. Splits that are left as NaN are then refitted literally.
        """
        return None

    def on(self, x: Floats, replicates: Ints) -> "Solver | None":
        """A solver for preprocessed splits x of these replicates, if it must inherit from this one.

        That is how the penalty that gives a df is kept in every split.
        """
        return None

    def seen(self, points: Floats) -> Floats:
        """Points (B or 1, m, p) in the units in which distances settle tied classes."""
        return points


@dataclass(frozen=True, kw_only=True)
class Method(ABC):
    """A family of fits. A subclass adds its other settings as typed fields with defaults.

    A complexity parameter that is also a field (a net's `epochs`) can be fixed while another
    varies; those that are not fields exclude each other (ridge's `penalty` and `df`).

    Only `solver` is required. With the solver in the example of `Solver`, a study may name this
    class as its `method`, and list values of `factor` under `vary`::

        @dataclass(frozen=True, kw_only=True)
        class ShrunkMean(Method):
            parameters: ClassVar = {"factor": Parameter(NonNegative, direction=1)}

            def solver(self, x, seeds):
                return ShrunkMeanSolver(x, self.values)

    The engine sets `parameter` to the name of what varies, `values` to its values, and `classes`.
    """

    parameters: ClassVar[dict[str, Parameter]] = {}
    default_parameter: ClassVar[str | None] = None  # gets a grid when the study names none
    parametric: ClassVar[bool | None] = None  # whether its size stays the same as n grows
    stochastic: ClassVar[bool] = False  # uses its seeds; it is then always given B = R
    original_units: ClassVar[bool] = False  # sees x unscaled even under `standardize`
    shares: ClassVar[tuple[str, ...]] = ()  # settings that one solver can vary along with the first
    has_slopes: ClassVar[bool] = True  # its fits may give coefficients
    selects: ClassVar[bool] = False  # sets some slopes to exactly 0
    bags: ClassVar[bool] = False  # can give `Fit.out_of_bag`

    parameter: str | None = None
    values: tuple[Any, ...] = (None,)  # the path, in any order
    along: Mapping[str, tuple[Any, ...]] = field(default_factory=dict, hash=False)  # see `each`
    classes: int = 0  # K, or 0 for regression

    @abstractmethod
    def solver(self, x: Floats, seeds: Sequence[int]) -> Solver:
        """Bind to x (B, n, p). `seeds` has one 32-bit integer for each replicate."""

    @property
    def linear(self) -> bool:
        """Whether ŷ = Sy, with S from x alone. Any number of response columns is then allowed."""
        return False

    @property
    def scale_free(self) -> bool:
        """Whether no prediction depends on the predictors' units, so that scaling is needless."""
        return False

    @property
    def accepts_gaps(self) -> bool:
        """Whether it takes NaN in x, which is otherwise filled in."""
        return False

    @property
    def centred(self) -> bool:
        """Whether `standardize` also takes each predictor's mean away."""
        return False

    def each(self, setting: str) -> tuple[Any, ...]:
        """A setting's value at each position of the path, whether it varies or is fixed."""
        if setting == self.parameter:
            return self.values
        return self.along.get(setting) or (getattr(self, setting),) * len(self.values)

    def setting(self, name: str, value: Any) -> Any:
        """A setting where `parameter` has this value. One that varies `along` gives its first."""
        return value if name == self.parameter else self.each(name)[0]

    @property
    def has_df(self) -> bool:
        """Whether its fits give `df`, as every linear smoother's do."""
        return self.linear

    @property
    def decides(self) -> bool:
        """Whether it picks classes by a rule of its own, rather than by the largest probability.

        Its paths then have 2q columns: the probabilities, then the indicators of its choice.
        """
        return False

    @property
    def lacks_probabilities(self) -> str | None:
        """Why its first q columns are no estimates of the classes' probabilities, if so."""
        return None

    @property
    def tie_metric(self) -> str | None:
        """The distance by which the nearest row settles tied classes.

        Under "none" they share the decision, and None takes the first.
        """
        return "euclidean"

    def grid(self, shape: Shape) -> tuple[Any, ...]:
        """Sensible values of `parameter`."""
        return self.values

    def refusal(self, shape: Shape) -> str | None:
        """Why this method cannot run in such a scenario at all, if so."""
        return None

    def unsupported(self, value: Any, shape: Shape) -> str | None:
        """Why such a scenario must leave this value out, if so."""
        return None

    def size(self, value: Any, shape: Shape) -> int | None:
        """The number of fitted parameters, where there is such a number."""
        return None

    def estimand(self) -> "Method | None":
        """The method whose fit to a whole population defines the true coefficients, if any does."""
        return self

    def rescales(self, shape: Shape) -> bool:
        """Whether its solver will have `held_out_rescaled`, or not need it. Only costs use this."""
        return False

    def seconds(self, shape: Shape) -> float:
        """Rough CPU time for one replicate, cross-validation included. Sizes the jobs."""
        return len(self.values) * shape.fits * (100 * CALL + 10 * PASS * shape.n * shape.p)

    def memory(self, shape: Shape) -> float:
        """Rough working bytes for one replicate, beside the arrays returned. Sizes the batches."""
        return 32.0 * (shape.n + shape.points) * shape.p


def _forwarded(name: str) -> Any:
    return property(lambda wrapper: getattr(wrapper.method, name))


@dataclass(frozen=True, kw_only=True)
class Wrapper(Method):
    """A method made of another, with all of its traits but for those that a subclass overrides."""

    method: Method

    parametric = _forwarded("parametric")
    stochastic = _forwarded("stochastic")
    original_units = _forwarded("original_units")
    has_slopes = _forwarded("has_slopes")
    selects = _forwarded("selects")
    bags = _forwarded("bags")
    linear = _forwarded("linear")
    scale_free = _forwarded("scale_free")
    accepts_gaps = _forwarded("accepts_gaps")
    centred = _forwarded("centred")
    has_df = _forwarded("has_df")
    decides = _forwarded("decides")
    lacks_probabilities = _forwarded("lacks_probabilities")
    tie_metric = _forwarded("tie_metric")

    def __post_init__(self) -> None:
        object.__setattr__(self, "classes", self.classes or self.method.classes)

    def refusal(self, shape: Shape) -> str | None:
        return self.method.refusal(shape)


def unanswered(
    path: Floats, splits: Splits, size: Callable[[int], int]
) -> Iterator[tuple[Ints, Ints, Ints, Ints]]:
    """The splits that a shortcut left as NaN in its path (R, q, C, T), to be refitted in stacks.

    A stack has up to size(v) splits of v rows each. Gives their replicates (S,), their places on
    the path's last axis (S, v), their training rows (S, n − v) and their held-out rows (S, v).
    """
    starts, sizes = splits.bounds[:-1], np.diff(splits.bounds)
    missing = np.logical_or.reduceat(np.isnan(path[:, 0].sum(axis=1)), starts, axis=1)
    for v in np.unique(sizes[missing.any(axis=0)]).tolist():
        replicates, numbers = np.nonzero(missing & (sizes == v))
        step = max(1, size(v))
        for first in range(0, len(replicates), step):
            r, s = replicates[first : first + step], numbers[first : first + step]
            slots = starts[s, None] + np.arange(v)
            [(rows, held)] = Splits(splits.rows[r[:, None], slots], np.array([0, v]), splits.n)
            yield r, slots, rows, held


def site_memory(method: Method, shape: Shape) -> float:
    """Bytes for a method that sums its responses by distinct row, and copies answers to ties."""
    answers = len(method.values) * max(2, method.classes) if shape.distinct < shape.n else 0
    return shape.n * (160.0 + 40 * answers)


def take_rows(x: Floats, rows: Ints) -> Floats:
    """Rows (R, t) of each design in x (B, n, p). Gives (R, t, p)."""
    if len(x) == 1:  # `take` copies whole rows, which is quicker than indexing
        return x[0].take(rows, axis=0)
    return x[np.arange(len(x))[:, None], rows]


def take_responses(y: Floats, rows: Ints) -> Floats:
    """Rows (R, t) of each replicate's responses y (R, q, n). Gives (R, q, t)."""
    return np.take_along_axis(y, rows[:, None], axis=2)
