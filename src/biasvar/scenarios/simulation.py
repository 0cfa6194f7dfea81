"""A simulated scenario: its training sets, and the points at which fits are judged."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from biasvar.arrays import Floats
from biasvar.scenarios.inputs import Generated, Grid, Inputs
from biasvar.scenarios.responses import Response
from biasvar.scenarios.sample import BLOCK, Sample
from biasvar.seeds import digest, stream


@dataclass(frozen=True, eq=False, kw_only=True)
class Simulation:
    seed: int
    n: int
    inputs: Inputs
    response: Response
    design: Literal["random", "fixed"] = "random"
    test: int | Literal["training"] | Floats = 1000  # a count, or the points (m, p)
    standardize: bool = False
    predictors: tuple[str, ...] = ()  # their names, if they have any

    @property
    def p(self) -> int:
        return self.inputs.p

    @property
    def names(self) -> tuple[str, ...]:
        return self.predictors or tuple(f"x{j + 1}" for j in range(self.p))

    @property
    def classes(self) -> int:
        return self.response.classes

    @property
    def labels(self) -> tuple[int, ...]:
        return tuple(range(self.classes))

    @property
    def fixed(self) -> bool:
        """Whether every replicate has the same x."""
        return self.design == "fixed" or isinstance(self.inputs, Grid)

    @property
    def shared(self) -> bool:
        """Whether the replicates of a block have the same x.

        They must when they are tested at their training rows, since a block shares test points.
        """
        return self.fixed or isinstance(self.test, str)

    @property
    def conditional(self) -> bool:
        """Whether each block has one random design, on which its decomposition is conditional."""
        return self.shared and not self.fixed

    def group(self, tested: bool) -> int:
        """How many replicates in a row are dependent, in a score at test points or in another."""
        return BLOCK if self.conditional or (tested and isinstance(self.test, int)) else 1

    @cached_property
    def origin(self) -> str:
        """All that the training sets depend on, apart from the text of users' code."""
        parts = self.inputs.content, self.response.content
        return digest(self.seed, self.n, *parts, self.fixed, self.shared)

    @cached_property
    def content(self) -> str:
        """All that scores depend on, apart from the text of users' code."""
        return digest(self.origin, np.asarray(self.test).tolist(), self.standardize)

    @property
    def references(self) -> tuple[str, ...]:
        """The users' code that it calls."""
        drawn_by = [self.inputs.reference] if isinstance(self.inputs, Generated) else []
        return (*drawn_by, *(f.reference for f in self.response.functions if f.reference))

    @cached_property
    def fixed_x(self) -> Floats:
        rng = stream(self.seed, self.inputs.content, self.n, "design")
        return self.inputs.design(rng, self.n)

    @property
    def typical(self) -> Floats:
        """Rows like those of a training set."""
        return self.fixed_x if self.fixed else self.inputs.typical

    @property
    def box(self) -> Floats:
        return self.inputs.box

    def sample(self, block: range) -> Sample:
        """The training sets of one block."""
        x = self._x(block)
        truth = self.response.truth(x)
        y = [
            self.response.respond(
                stream(self.origin, r, "y"), truth.mean[i % len(x)], truth.variance[i % len(x)]
            )
            for i, r in enumerate(block)
        ]
        return Sample(block, x, np.array(y))

    def _x(self, block: range) -> Floats:
        if self.fixed:
            return self.fixed_x[None]
        drawn = [block.start // BLOCK * BLOCK] if self.shared else block
        return np.array([self.inputs.draw(stream(self.origin, r, "x"), self.n) for r in drawn])

    def test_points(self, sample: Sample) -> Floats:
        """The points (m, p) at which a block is tested."""
        if isinstance(self.test, int):
            rng = stream(self.origin, sample.replicates.start // BLOCK, "test")
            return self.inputs.cover(rng, self.test)
        return sample.x[0] if isinstance(self.test, str) else self.test

    def population(self, m: int, draw: int) -> Floats:
        """Rows that stand for the whole distribution of x: the design itself, if it is fixed."""
        if self.fixed:
            return self.fixed_x
        return self.inputs.cover(stream(self.seed, self.inputs.content, draw, "population"), m)
