"""Classes that are each an equal mixture of Gaussians, as in section 2.3.3 of ESL."""

from dataclasses import dataclass

import numpy as np

from biasvar.arrays import Floats, Ints
from biasvar.scenarios.inputs import Inputs
from biasvar.scenarios.responses import Categorical
from biasvar.scenarios.spread import normal_points
from biasvar.seeds import stream


@dataclass(frozen=True, eq=False)
class Mixture(Inputs, Categorical):
    """Both halves of a population: x from the mixture, then a class from its posterior.

    Every centre is equally likely. If the centres have fewer than p coordinates, the remaining
    predictors are the same noise in every class.
    """

    centres: Floats  # (centres, at most p)
    labels: Ints  # the class of each centre, from 0
    variance: float = 0.2

    @classmethod
    def around_means(
        cls, seed: int, p: int, classes: int, centres: int, variance: float = 0.2
    ) -> "Mixture":
        """Centres in the plane, from N(μ, I) with one μ per class.

        The μ are equally spaced on the circle whose diameter runs from (1, 0) to (0, 1).
        """
        angles = 2 * np.pi * np.arange(classes) / classes - np.pi / 4
        means = 0.5 + np.sqrt(0.5) * np.column_stack([np.cos(angles), np.sin(angles)])
        labels = np.repeat(np.arange(classes), centres)
        offsets = stream(seed, classes, centres, "centres").standard_normal((len(labels), 2))
        return cls(p, (means[labels] + offsets)[:, :p], labels, variance)

    @property
    def classes(self) -> int:
        return int(self.labels.max()) + 1

    def _place(self, u: Floats, z: Floats) -> Floats:
        x = np.sqrt(self.variance) * z
        x[:, : self.centres.shape[1]] += self.centres[(u * len(self.centres)).astype(int)]
        return x

    def draw(self, rng: np.random.Generator, n: int) -> Floats:
        return self._place(rng.random(n), rng.standard_normal((n, self.p)))

    def cover(self, rng: np.random.Generator, m: int, sets: int = 1) -> Floats:
        return self._place(*normal_points(rng, m, self.p, sets))

    def mean(self, x: Floats) -> Floats:
        parts = 1 + x[..., 0].size * len(self.centres) // 2**22  # to bound the memory
        return np.concatenate([self._posterior(z) for z in np.array_split(x, parts, -2)], axis=-1)

    def _posterior(self, x: Floats) -> Floats:
        # Terms in x alone cancel from the posterior; the shift keeps the rest small.
        origin = self.centres.mean(axis=0)
        centres, x = self.centres - origin, x[..., : len(origin)] - origin
        closeness = centres @ x.swapaxes(-1, -2) - 0.5 * (centres**2).sum(axis=1)[:, None]
        density = np.exp((closeness - closeness.max(axis=-2, keepdims=True)) / self.variance)
        by_class = np.eye(self.classes)[self.labels].T @ density
        pi = by_class / by_class.sum(axis=-2, keepdims=True)
        return pi[..., 1:, :] if self.classes == 2 else pi
