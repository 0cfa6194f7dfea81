"""The study as one writes it by hand: draw data, fit, predict, cross-validate, average losses."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from benchmarks.cells import FOLDS, HOLDOUT, SPLITS, TEST_POINTS, Cell
from biasvar.arrays import Floats, Ints

# From training x and y, query points and complexities, to predictions (C, m).
PathFunction = Callable[[Floats, np.ndarray, Floats, tuple[Any, ...]], Floats]

LOSSES = {
    "squared": lambda y, prediction: (y - prediction) ** 2,
    "absolute": lambda y, prediction: abs(y - prediction),
    "zero_one": lambda y, prediction: y != (prediction > 0.5),
}


class Replicate(NamedTuple):
    x: Floats
    y: np.ndarray  # integers for classes
    fold: Ints
    test_x: Floats
    test_y: np.ndarray


def draw(cell: Cell, rng: np.random.Generator) -> Replicate:
    fold = rng.permutation(cell.n) % FOLDS
    return Replicate(*cell.draw(rng, cell.n), fold, *cell.draw(rng, TEST_POINTS))


def held_rows(cell: Cell, fold: Ints) -> Iterator[Ints]:
    if cell.scheme == "monte_carlo":
        rng = np.random.default_rng(0)
        return (rng.permutation(cell.n)[: round(HOLDOUT * cell.n)] for _ in range(SPLITS))
    groups = np.arange(cell.n) if cell.scheme == "loo" else fold
    return (np.flatnonzero(groups == group) for group in np.unique(groups))


def fit_errors(cell: Cell, path: PathFunction, data: Replicate) -> dict[str, Floats]:
    prediction = path(data.x, data.y, np.vstack([data.x, data.test_x]), cell.values)
    loss = LOSSES[cell.loss](np.append(data.y, data.test_y), prediction)
    return {"train": loss[:, : cell.n].mean(axis=1), "test": loss[:, cell.n :].mean(axis=1)}


def errors(cell: Cell, path: PathFunction, data: Replicate) -> dict[str, Floats]:
    """One replicate's errors at every complexity. Reshuffling own data repeats only the folds."""
    losses = []
    for held in held_rows(cell, data.fold):
        x, y = np.delete(data.x, held, axis=0), np.delete(data.y, held)
        losses.append(LOSSES[cell.loss](data.y[held], path(x, y, data.x[held], cell.values)))
    fitted = {} if cell.own_data else fit_errors(cell, path, data)
    return {**fitted, cell.scheme: np.hstack(losses).mean(axis=1)}
