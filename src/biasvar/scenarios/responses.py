"""The distribution of the response given x."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from biasvar.arrays import Floats
from biasvar.scenarios.function import Function
from biasvar.scenarios.noise import Noise
from biasvar.scenarios.sample import class_probabilities

HUGE = 1e60  # the largest number that a study may hold


@dataclass(frozen=True)
class Truth:
    """What is known about the response at some points."""

    mean: Floats  # (..., q, m): the true function, or class probabilities
    variance: Floats  # (..., m), summed over the columns
    noise: Noise | None = None  # what is added to the mean, in a regression that gives `noise`

    def __getitem__(self, designs: int | slice) -> "Truth":
        return Truth(self.mean[designs], self.variance[designs], self.noise)

    @cached_property
    def sd(self) -> Floats:
        return np.sqrt(self.variance)

    def respond(self, rng: np.random.Generator) -> Floats:
        """One response (m,) at each point of one design: the mean plus noise, or else a class."""
        m = len(self.variance)
        if self.noise:
            return self.mean[0] + self.sd * self.noise.draw(rng, m)
        edges = class_probabilities(self.mean, axis=0).cumsum(axis=0)[:-1]
        return (rng.random(m) >= edges).sum(axis=0, dtype=float)


class Response(ABC):
    @property
    def functions(self) -> tuple[Function, ...]:
        """The functions of x that the study gave."""
        return ()

    @property
    def slopes(self) -> Callable[[int], Floats] | None:
        """What gives β for p predictors, if the mean or the log odds is linear."""
        return self.functions[0].slopes if self.functions else None

    @property
    @abstractmethod
    def classes(self) -> int:
        """K, or 0 for a regression."""

    @property
    @abstractmethod
    def content(self) -> object:
        """What names it in seeds."""

    @abstractmethod
    def mean(self, x: Floats) -> Floats:
        """E[Y | x] at x (..., m, p), unchecked: figures also look where x never falls."""

    @abstractmethod
    def truth(self, x: Floats) -> Truth:
        """The truth at x (..., m, p), which must be valid there."""


@dataclass(frozen=True)
class Additive(Response):
    """Y = f(x) + sd(x)·ε."""

    f: Function
    sd: Function
    noise: Noise

    @property
    def classes(self) -> int:
        return 0

    @property
    def functions(self) -> tuple[Function, ...]:
        return self.f, self.sd

    @property
    def content(self) -> object:
        return [self.f.content, self.sd.content, repr(self.noise)]

    def mean(self, x: Floats) -> Floats:
        return self.f(x)[..., None, :]

    def truth(self, x: Floats) -> Truth:
        f = self.f.within(x, -HUGE, HUGE, f"finite, and below {HUGE:g} in size, as a truth")
        sd = self.sd.within(x, 0, HUGE, f"from 0 to {HUGE:g} as noise_sd")
        return Truth(f[..., None, :], sd * sd, self.noise)


class Categorical(Response):
    """Y is a class, drawn with the probabilities that `mean` gives."""

    def truth(self, x: Floats) -> Truth:
        pi = self.mean(x)
        return Truth(pi, (pi * (1 - pi)).sum(axis=-2))


@dataclass(frozen=True)
class Bernoulli(Categorical):
    probability: Function  # of class 1

    @property
    def classes(self) -> int:
        return 2

    @property
    def functions(self) -> tuple[Function, ...]:
        return (self.probability,)

    @property
    def content(self) -> object:
        return [self.probability.content, "bernoulli"]

    def mean(self, x: Floats) -> Floats:
        return self.probability(x)[..., None, :]

    def truth(self, x: Floats) -> Truth:
        self.probability.within(x, 0, 1, "a probability, from 0 to 1, under bernoulli noise")
        return super().truth(x)
