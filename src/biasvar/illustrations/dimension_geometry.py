"""The curse of dimensionality as geometry (ESL, section 2.5): each formula beside a simulation."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from annotated_types import Interval, Len

from biasvar.arrays import Floats, Ints
from biasvar.illustrations.base import Columns, Illustration, stack
from biasvar.seeds import stream

Share = Annotated[float, Interval(ge=1e-4, le=0.99)]
Size = Annotated[int, Interval(ge=1, le=10_000)]
Density = Annotated[int, Interval(ge=2, le=500)]  # so that m^d stays a float

CUBE_POINTS = 200_000  # so that the smallest share still holds twenty
SHOWN_POINTS = 250


@dataclass(frozen=True, kw_only=True)
class DimensionGeometry(Illustration):
    dimensions: Annotated[int, Interval(ge=2, le=100)] = 20  # d runs from 1 to this
    shares: Annotated[tuple[Share, ...], Len(1, 6)] = (0.001, 0.01, 0.1)  # f
    sizes: Annotated[tuple[Size, ...], Len(1, 6)] = (100, 500)  # N
    densities: Annotated[tuple[Density, ...], Len(1, 6)] = (10, 100)  # m
    side: Annotated[float, Interval(ge=0.2, le=0.99)] = 0.4  # s, shown in 1 to 4 dimensions
    draws: Annotated[int, Interval(ge=100, le=10_000)] = 1000  # sets of N points

    @property
    def d(self) -> Ints:
        return np.arange(1, self.dimensions + 1)

    def tables(self, seed: int) -> dict[str, Columns]:
        cube = stream(seed, "cube").random((max(self.dimensions, 4), CUBE_POINTS))
        # In d dimensions, the edge of the least cube about the centre that holds each point.
        edges = np.maximum.accumulate(np.abs(2 * cube - 1))
        return {
            "cube_edge": stack(self._cube_edge(f, edges) for f in sorted(set(self.shares))),
            "nearest_distance": stack(self._nearest(N, seed) for N in sorted(set(self.sizes))),
            "points_needed": stack(
                {"density": m, "dimension": self.d, "formula": float(m) ** self.d}
                for m in sorted(set(self.densities))
            ),
            "share_inside": stack([self._share_inside(edges[:4])]),
            "cube_points": {f"x{j + 1}": cube[j, :SHOWN_POINTS].copy() for j in range(3)},
        }

    def _cube_edge(self, f: float, edges: Floats) -> dict[str, Any]:
        """A cube that holds a share f of the unit cube has edge f^(1/d)."""
        formula = f ** (1 / self.d)
        simulated = quantile(edges[: self.dimensions], f)
        return {"share": f, "dimension": self.d, "formula": formula, **simulated}

    def _nearest(self, N: int, seed: int) -> dict[str, Any]:
        """All N points in the unit ball lie beyond r with probability (1 − r^d)^N.

        So the median distance to the nearest is (1 − 0.5^(1/N))^(1/d). The simulation does not
        use that law: d coordinates of a uniform direction in d + 2 are uniform in the ball.
        """
        rng = stream(seed, "ball", N)
        nearest = np.empty((self.dimensions, self.draws))
        for draw in range(self.draws):
            squares = np.cumsum(rng.standard_normal((self.dimensions + 2, N)) ** 2, axis=0)
            nearest[:, draw] = np.sqrt((squares[:-2] / squares[2:]).min(axis=1))
        formula = (1 - 0.5 ** (1 / N)) ** (1 / self.d)
        return {"points": N, "dimension": self.d, "formula": formula, **quantile(nearest, 0.5)}

    def _share_inside(self, edges: Floats) -> dict[str, Any]:
        """A cube of side s holds a share s^d."""
        d = np.arange(1, len(edges) + 1)
        share = (edges <= self.side).mean(axis=1)
        return {
            "side": self.side,
            "dimension": d,
            "formula": self.side**d,
            "simulated": share,
            "mcse": np.sqrt(share * (1 - share) / CUBE_POINTS),
        }


def quantile(values: Floats, level: float) -> dict[str, Floats]:
    """Each row's quantile, with a standard error that assumes no distribution.

    The share of M values below the true quantile has standard deviation s = √(level(1 − level)/M),
    so the sample quantiles at level ± 2s lie about four standard errors apart.
    """
    s = np.sqrt(level * (1 - level) / values.shape[1])
    low, middle, high = np.quantile(values, [level - 2 * s, level, level + 2 * s], axis=1)
    return {"simulated": middle, "mcse": (high - low) / 4}
