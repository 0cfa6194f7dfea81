"""A simulated scenario: its training sets, and the points at which fits are judged."""

# mypy: disable-error-code="override"
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np

from biasvar.arrays import Floats
from biasvar.scenarios.base import Examples, Gift, Simulated
from biasvar.scenarios.inputs import Generated, Grid, Inputs
from biasvar.scenarios.responses import Response, Truth
from biasvar.scenarios.sample import Sample
from biasvar.seeds import digest, stream


@dataclass(frozen=True, eq=False, kw_only=True)
class Simulation(Simulated):
    """Predictors from a distribution, then a response given them."""

    seed: int
    n: int
    inputs: Inputs
    response: Response
    design: Literal["random", "fixed"] = "random"
    test: int | Literal["training"] | Floats = 1000  # a count, or the points (m, p)
    shifted: Inputs | None = None  # the distribution of test points, if not that of x
    standardize: bool = False
    predictors: tuple[str, ...] = ()  # their names, if they have any
    target: str = "y"
    params: Mapping[str, Any] = field(default_factory=dict)

    @cached_property
    def gives(self) -> frozenset[Gift]:
        always = frozenset[Gift](["fresh rows", "truth", "function", "noise"])
        return always | {"slopes"} if self.response.slopes else always

    @cached_property
    def beta(self) -> Floats | None:
        return self.response.slopes(self.p) if self.response.slopes else None

    @cached_property
    def p(self) -> int:
        return self.inputs.p

    @cached_property
    def names(self) -> tuple[str, ...]:
        return self.predictors or tuple(f"x{j + 1}" for j in range(self.p))

    @cached_property
    def labels(self) -> tuple[int, ...]:
        return tuple(range(self.response.classes))

    @cached_property
    def fixed(self) -> bool:
        return self.design == "fixed" or isinstance(self.inputs, Grid)

    @cached_property
    def origin(self) -> str:
        parts = self.inputs.content, self.response.content
        return digest(self.seed, self.n, *parts, self.fixed, self.shared)

    @cached_property
    def content(self) -> str:
        test = [self.test, self.shifted.content] if self.shifted else np.asarray(self.test).tolist()
        return digest(self.origin, test, self.standardize, *sorted(self.params.items()))

    @cached_property
    def references(self) -> tuple[str, ...]:
        drawn_by = [
            x.code.reference for x in (self.inputs, self.shifted) if isinstance(x, Generated)
        ]
        return (*drawn_by, *(f.reference for f in self.response.functions if f.reference))

    @cached_property
    def fixed_x(self) -> Floats:
        rng = stream(self.seed, self.inputs.content, self.n, "design")
        return self.inputs.design(rng, self.n)

    @cached_property
    def typical(self) -> Floats:
        return self.fixed_x if self.fixed else self.inputs.typical

    @cached_property
    def box(self) -> Floats:
        """It holds the test points too, so that figures show how fits carry over to them."""
        corners = np.vstack([self.inputs.box, (self.shifted or self.inputs).box])
        return np.array([corners.min(axis=0), corners.max(axis=0)])

    @property
    def displayed(self) -> Floats:
        return (self.shifted or self.inputs).typical[:16]

    @cached_property
    def signal(self) -> float | None:
        if self.beta is None or self.classes or not isinstance(self.test, int):
            return None
        return (self.shifted or self.inputs).variance_along(self.beta)

    def sample(self, block: range) -> Sample:
        x = self._x(block)
        truth = self.at(x)
        y = [truth[i % len(x)].respond(stream(self.origin, r, "y")) for i, r in enumerate(block)]
        return Sample(block, x, np.array(y))

    def _x(self, block: range) -> Floats:
        if self.fixed:
            return self.fixed_x[None]
        drawn = [self.design_of(r) for r in block]
        if len(set(drawn)) == 1:
            drawn = drawn[:1]
        return np.array([self.inputs.draw(stream(self.origin, r, "x"), self.n) for r in drawn])

    def draw(self, rng: np.random.Generator, m: int) -> Examples:
        x = self.inputs.draw(rng, m)
        truth = self.at(x)
        return Examples(x, truth.respond(rng), truth)

    def cover(self, rng: np.random.Generator, m: int, sets: int = 1) -> Examples:
        x = (self.shifted or self.inputs).cover(rng, m, sets)
        return Examples(x, truth=self.at(x))

    def population(self, m: int, number: int) -> Examples:
        """A fixed design is its own population."""
        rng = stream(self.seed, self.inputs.content, number, "population")
        x = self.fixed_x if self.fixed else self.inputs.cover(rng, m)
        return Examples(x, truth=self.at(x))

    def at(self, x: Floats) -> Truth:
        return self.response.truth(x)

    def mean(self, x: Floats) -> Floats:
        f = self.response.mean(x)
        return np.where(np.isfinite(f), f, np.nan)
