"""What is timed: a cell is one method's path in one scenario."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from benchmarks import designs
from biasvar.arrays import Floats

TEST_POINTS, FOLDS, HOLDOUT, SPLITS, NOISE_SD = 1000, 10, 0.3, 20, 0.5

# Each formula, as biasvar reads it and as the loop computes it.
WAVE, RAMP = "sin(3*x1) + r2/{p}", "1/(1 + exp(-4*x1))"
TRUTHS = {
    WAVE: lambda x: np.sin(3 * x[:, 0]) + np.mean(x**2, axis=1),
    RAMP: lambda x: 1 / (1 + np.exp(-4 * x[:, 0])),
}
SCHEMES = {
    "kfold10": {"kfold": FOLDS},
    "loo": {"loo": True},
    "monte_carlo": {"monte_carlo": {"holdout": HOLDOUT, "splits": SPLITS}},
}
SUFFIXES = {"squared": "mse", "absolute": "mae", "zero_one": "error"}


@dataclass(frozen=True)
class Cell:
    method: str
    n: int
    p: int
    parameter: str | None = None
    values: tuple[Any, ...] = (None,)
    variant: str = ""  # what sets it apart, in words
    x: str = "uniform"  # a function in designs.py
    truth: str = WAVE
    noise_sd: float = NOISE_SD
    design: str = "random"
    scheme: str = "kfold10"
    loss: str = "squared"
    own_data: bool = False

    @property
    def name(self) -> str:
        return f"{self.method} n={self.n} p={self.p} {self.variant}".strip()

    @property
    def classes(self) -> bool:
        return self.loss == "zero_one"

    def metric(self, kind: str) -> str:
        return f"{kind}_{SUFFIXES[self.loss]}"

    def draw(self, rng: np.random.Generator, n: int) -> tuple[Floats, np.ndarray]:
        x = getattr(designs, self.x)(rng, n, self.p)
        mean = TRUTHS[self.truth](x)
        return x, rng.binomial(1, mean) if self.classes else rng.normal(mean, self.noise_sd)

    def study(self, replicates: int) -> dict[str, Any]:
        noise = {"noise": "bernoulli"} if self.classes else {"noise_sd": self.noise_sd}
        vary = {"vary": {self.parameter: list(self.values)}} if self.parameter else {}
        return {
            "replicates": replicates,
            "scenario": {
                "truth": self.truth.format(p=self.p),
                "x": {"uniform": [-1, 1]}
                if self.x == "uniform"
                else f"{designs.__file__}:{self.x}",
                "n": self.n,
                "p": self.p,
                "design": self.design,
                "test": TEST_POINTS,
                **noise,
            },
            "models": {"model": {"method": self.method, **vary}},
            "cv": SCHEMES[self.scheme],
            "losses": [self.loss],
        }


def chosen(cells: Iterable[Cell], only: str) -> list[Cell]:
    return [cell for cell in cells if only in cell.name]


def span(low: float, high: float, count: int) -> tuple[float, ...]:
    return tuple(np.geomspace(low, high, count).tolist())


def up_to(last: int) -> tuple[int, ...]:
    return tuple(range(1, last + 1))


BINARY: dict[str, Any] = {"truth": RAMP, "loss": "zero_one"}

KNN = Cell("knn", 200, 2, "k", up_to(50))
SPLINE = Cell("smoothing_spline", 100, 1, "penalty", span(1e-5, 10, 30), x="jittered")
TABLE = (
    KNN,
    replace(KNN, n=2000, p=10),
    Cell("polynomial", 100, 1, "degree", up_to(15)),
    Cell("ridge", 200, 50, "penalty", span(1e-2, 1e3, 30)),
    SPLINE,
    replace(SPLINE, n=5000),
    Cell("thin_plate", 100, 2, "penalty", span(1e-3, 100, 30)),
    Cell("logistic", 200, 10, "penalty", span(1e-2, 100, 20), **BINARY),
    Cell("neural_net", 100, 2, "width", (1, 2, 4, 8, 16, 32)),
)
OFF_THE_TABLE = (
    Cell("linear", 200, 10),
    Cell("step", 200, 1, "bins", tuple(range(2, 22))),
    Cell("kernel", 200, 2, "bandwidth", span(0.05, 2, 30)),
    Cell("sigmoid", 200, 2, truth=RAMP, noise_sd=0.1),
    Cell("forward_selection", 200, 10, "size", up_to(5)),
)
PLUG_INS = (
    Cell("sklearn.neighbors.KNeighborsRegressor", 200, 2, "n_neighbors", (1, 5, 25)),
    Cell("sklearn.linear_model.Ridge", 200, 10, "alpha", (0.1, 1.0, 10.0)),
    Cell("sklearn.svm.SVR", 200, 2, "C", (0.1, 1.0, 10.0)),
)
