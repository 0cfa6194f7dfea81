"""Distributions of the predictors."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from biasvar.arrays import Floats
from biasvar.errors import StudyError
from biasvar.scenarios.function import OwnCode
from biasvar.scenarios.spread import normal_points, uniform_points
from biasvar.seeds import digest, stream


@dataclass(frozen=True, eq=False)
class Inputs(ABC):
    p: int

    @abstractmethod
    def draw(self, rng: np.random.Generator, n: int) -> Floats:
        """A random design, (n, p)."""

    def design(self, rng: np.random.Generator, n: int) -> Floats:
        """A fixed design, (n, p)."""
        return self.draw(rng, n)

    def cover(self, rng: np.random.Generator, m: int, sets: int = 1) -> Floats:
        """m points, each from this distribution, and together as evenly spread as can be."""
        return self.draw(rng, m)

    def variance_along(self, beta: Floats) -> float | None:
        """Var xᵀβ, where it has a closed form."""
        return None

    @cached_property
    def content(self) -> str:
        values = (np.asarray(getattr(self, field.name), float).tolist() for field in fields(self))
        return digest(type(self).__name__, *values)

    @cached_property
    def typical(self) -> Floats:
        """Some points that belong to the distribution alone, for sizing things up."""
        return self.draw(stream(self.content, "typical"), 1000 if self.p <= 20 else 100)

    @property
    def box(self) -> Floats:
        """The lowest and highest value worth drawing, (2, p)."""
        return np.quantile(self.typical, [0.002, 0.998], axis=0)


@dataclass(frozen=True, eq=False)
class Uniform(Inputs):
    """Independent and uniform; each bound is one number, or one per predictor."""

    low: float | tuple[float, ...] = 0.0
    high: float | tuple[float, ...] = 1.0

    @property
    def box(self) -> Floats:
        return np.array([np.broadcast_to(bound, self.p) for bound in (self.low, self.high)], float)

    def draw(self, rng: np.random.Generator, n: int) -> Floats:
        return self._stretch(rng.random((n, self.p)))

    def cover(self, rng: np.random.Generator, m: int, sets: int = 1) -> Floats:
        return self._stretch(uniform_points(rng, m, self.p, sets))

    def variance_along(self, beta: Floats) -> float:
        return float(np.sum((beta * np.ptp(self.box, axis=0)) ** 2) / 12)

    def _stretch(self, u: Floats) -> Floats:
        return np.add(self.low, u * np.subtract(self.high, self.low))


@dataclass(frozen=True, eq=False)
class Grid(Uniform):
    """Equally spaced training rows, so always a fixed design; test points are uniform."""

    def design(self, rng: np.random.Generator, n: int) -> Floats:
        side = round(n ** (1 / self.p))
        if side**self.p != n:
            hint = f"try n: {max(side, 2) ** self.p}" if self.p <= 20 else "use x: uniform"
            raise StudyError(f"a grid in {self.p} dimensions cannot have {n} rows; {hint}")
        return lattice(self.box, side)


@dataclass(frozen=True, eq=False)
class Normal(Inputs):
    """Normal, with correlation `rho` between every two predictors, or else ar1^|i − j|."""

    rho: float = 0.0
    ar1: float = 0.0
    mean: float = 0.0
    sd: float = 1.0

    @cached_property
    def content(self) -> str:
        """Settings at their defaults are left out, so that they are no part of any seed."""
        defaults = {field.name: field.default for field in fields(self)}
        given = {key: float(getattr(self, key)) for key in ("ar1", "mean", "sd")}
        others = [[key, value] for key, value in given.items() if value != defaults[key]]
        return digest("Normal", float(self.p), float(self.rho), *others)

    @property
    def box(self) -> Floats:
        return self.mean + self.sd * np.outer([-3.0, 3.0], np.ones(self.p))

    def variance_along(self, beta: Floats) -> float:
        lags = np.abs(np.arange(1 - self.p, self.p))
        correlations = np.where(lags > 0, self.rho + self.ar1**lags, 1)
        return float(self.sd**2 * correlations @ np.correlate(beta, beta, "full"))

    def draw(self, rng: np.random.Generator, n: int) -> Floats:
        return self._place(rng.standard_normal((n, self.p)))

    def cover(self, rng: np.random.Generator, m: int, sets: int = 1) -> Floats:
        return self._place(normal_points(rng, m, self.p, sets)[1])

    def _place(self, z: Floats) -> Floats:
        z = self._chain(z) if self.ar1 else self._correlate(z)
        return z if (self.mean, self.sd) == (0, 1) else self.mean + self.sd * z

    def _chain(self, z: Floats) -> Floats:
        """xⱼ = ar1·xⱼ₋₁ + √(1 − ar1²)·zⱼ. Each pass doubles the number of terms that are summed."""
        x = z * np.sqrt(1 - self.ar1**2)
        x[:, 0] = z[:, 0]
        lag = 1
        while lag < self.p:
            x[:, lag:] += self.ar1**lag * x[:, :-lag]
            lag *= 2
        return x

    def _correlate(self, z: Floats) -> Floats:
        """The covariance has eigenvalue 1 + (p − 1)ρ along the diagonal and 1 − ρ across it."""
        if not self.rho:
            return z
        along = z.mean(axis=1, keepdims=True)
        return np.sqrt(1 - self.rho) * (z - along) + np.sqrt(1 + (self.p - 1) * self.rho) * along


@dataclass(frozen=True, eq=False)
class Ball(Inputs):
    """Uniform in the unit ball: a uniform direction, at radius U^(1/p)."""

    @property
    def box(self) -> Floats:
        return np.outer([-1.0, 1.0], np.ones(self.p))

    def draw(self, rng: np.random.Generator, n: int) -> Floats:
        return self._place(rng.random(n), rng.standard_normal((n, self.p)))

    def cover(self, rng: np.random.Generator, m: int, sets: int = 1) -> Floats:
        return self._place(*normal_points(rng, m, self.p, sets))

    def variance_along(self, beta: Floats) -> float:
        return float(beta @ beta / (self.p + 2))

    def _place(self, u: Floats, z: Floats) -> Floats:
        return z * (u ** (1 / self.p) / np.linalg.norm(z, axis=1))[:, None]


@dataclass(frozen=True, eq=False)
class Rows(Inputs):
    """The rows of a file: as they are on a fixed design, else drawn with replacement."""

    rows: Floats

    @property
    def box(self) -> Floats:
        return np.array([self.rows.min(axis=0), self.rows.max(axis=0)])

    def draw(self, rng: np.random.Generator, n: int) -> Floats:
        return self.rows[rng.integers(len(self.rows), size=n)]

    def design(self, rng: np.random.Generator, n: int) -> Floats:
        return self.rows[:n]

    def cover(self, rng: np.random.Generator, m: int, sets: int = 1) -> Floats:
        return self.rows[np.resize(rng.permutation(len(self.rows)), m)]


@dataclass(frozen=True, eq=False)
class Generated(Inputs):
    """The user's own function of (rng, n, p)."""

    code: OwnCode

    @cached_property
    def content(self) -> str:
        return f"{self.code.content} p={self.p}"

    def draw(self, rng: np.random.Generator, n: int) -> Floats:
        name = self.code.content
        drawn = self.code(rng, n, self.p, seed=int(rng.integers(2**32)))
        try:
            x = np.array(drawn, dtype=float)
        except (TypeError, ValueError) as error:
            raise StudyError(f"x: {name} must give an array of numbers: {error}") from error
        if x.shape == (n,):
            x = x[:, None]
        if x.shape != (n, self.p):
            raise StudyError(f"x: {name} gave shape {x.shape}, but (n, p) is {n, self.p}")
        if not np.isfinite(x).all():
            raise StudyError(f"x: {name} gave values that are not finite")
        return x


def lattice(box: Floats, side: int) -> Floats:
    """`side` equally spaced values of each predictor, in every combination; the last is fastest."""
    axes = np.meshgrid(*np.linspace(box[0], box[1], side).T, indexing="ij")
    return np.stack(axes, axis=-1).reshape(-1, box.shape[1])
