"""Families of additive noise ε, each with mean 0 and variance 1.

`distance(z)` is E|ε − z|, which integrates the noise out of the absolute test error. With F the
distribution function, it is z(2F(z) − 1) + 2·E[ε; ε > z].
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from biasvar.arrays import Floats


@dataclass(frozen=True)
class Gaussian:
    def draw(self, rng: np.random.Generator, n: int) -> Floats:
        return rng.standard_normal(n)

    def distance(self, z: Floats) -> Floats:
        from scipy.special import erf

        return z * erf(z / math.sqrt(2)) + math.sqrt(2 / math.pi) * np.exp(-0.5 * z * z)


@dataclass(frozen=True)
class Laplace:
    def draw(self, rng: np.random.Generator, n: int) -> Floats:
        return rng.laplace(scale=math.sqrt(0.5), size=n)

    def distance(self, z: Floats) -> Floats:
        return np.abs(z) + math.sqrt(0.5) * np.exp(-math.sqrt(2) * np.abs(z))


@dataclass(frozen=True)
class Exponential:
    def draw(self, rng: np.random.Generator, n: int) -> Floats:
        return rng.standard_exponential(n) - 1

    def distance(self, z: Floats) -> Floats:
        return np.where(z < -1, -z, z + 2 * np.exp(-np.maximum(z + 1, 0)))


@dataclass(frozen=True)
class StudentT:
    dof: float  # above 2

    @cached_property
    def scale(self) -> float:
        return math.sqrt(1 - 2 / self.dof)

    def draw(self, rng: np.random.Generator, n: int) -> Floats:
        return self.scale * rng.standard_t(self.dof, n)

    def distance(self, z: Floats) -> Floats:
        from scipy.special import beta, stdtr

        nu, t = self.dof, z / self.scale
        above = math.sqrt(nu) / (nu - 1) / beta(0.5, nu / 2) * (1 + t * t / nu) ** ((1 - nu) / 2)
        return self.scale * (t * (2 * stdtr(nu, t) - 1) + 2 * above)


Noise = Gaussian | Laplace | Exponential | StudentT
