"""The tree methods beside the fastest packages, and their cells of the breadth suite."""

import shutil
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import (
    GradientBoostingClassifier,
    GradientBoostingRegressor,
    RandomForestRegressor,
)
from sklearn.tree import DecisionTreeRegressor

from benchmarks import loop
from benchmarks.baselines import Baseline, estimator
from benchmarks.cells import Cell, chosen, up_to
from benchmarks.markdown import figure, header, row, times
from benchmarks.speed import CAREFUL, DISAGREES
from benchmarks.timing import columns, ours, replicate
from biasvar.arrays import Floats

FOREST_TREES, ROUNDS, DEPTH = 200, 500, 3
TREE = Cell("tree", 200, 10, "depth", up_to(12))
FOREST = Cell("forest", 200, 10, "features", (1, 3, 10))
BOOSTING = Cell("boosting", 200, 10, "trees", tuple(range(10, ROUNDS + 1, 10)))
LARGE = {"n": 5000, "p": 20}
CELLS = (
    TREE,
    replace(TREE, **LARGE),
    FOREST,
    replace(FOREST, values=(6,), **LARGE),
    BOOSTING,
    replace(BOOSTING, **LARGE),
)
# Deep trees differ where splits tie, forests draw other samples, and LightGBM bins x.
ALIKE = 0.2


def one_tree(x: Floats, y: Floats, at: Floats, depths: tuple[int, ...]) -> Floats:
    return DecisionTreeRegressor(max_depth=max(depths)).fit(x, y).predict(at)[None]


def staged(x: Floats, y: Floats, at: Floats, counts: tuple[int, ...]) -> Floats:
    kind = GradientBoostingRegressor if y.dtype == float else GradientBoostingClassifier
    stages = kind(n_estimators=max(counts), max_depth=DEPTH).fit(x, y).staged_predict(at)
    return np.array(list(stages))[np.array(counts) - 1]


def lightgbm(x: Floats, y: Floats, at: Floats, counts: tuple[int, ...]) -> Floats:
    from lightgbm import Dataset, train

    settings = {"max_depth": DEPTH, "num_leaves": 2**DEPTH, "min_data_in_leaf": 1}
    quick = {"num_threads": 1, "force_col_wise": True, "verbose": -1}
    return train(settings | quick, Dataset(x, y), max(counts)).predict(at, num_threads=1)[None]


LOOPS = {
    "tree": estimator(lambda depth: DecisionTreeRegressor(max_depth=depth)),
    "forest": estimator(
        lambda features: RandomForestRegressor(FOREST_TREES, max_features=features)
    ),
    "boosting": Baseline(staged),
}


@dataclass(frozen=True)
class Peer:
    name: str
    # From a cell, its rows and a number of trees, to CPU seconds and the last value's CV error.
    run: Callable[[Cell, loop.Replicate, int], tuple[float, float]]
    installed: Callable[[], bool] = lambda: True
    trees_if_large: int | None = None  # as many as are timed on the large table, to be scaled


def in_python(name: str, path: loop.PathFunction | None, **rest: Any) -> Peer:
    def run(cell: Cell, data: loop.Replicate, trees: int) -> tuple[float, float]:
        if cell.method == "boosting":
            cell = replace(cell, values=tuple(count for count in cell.values if count <= trees))
        assert path is not None
        path(data.x[:50], data.y[:50], data.x[:1], cell.values)  # its imports are not timed
        seconds, errors = replicate(cell, Baseline(path), data, 1.0)
        return seconds, errors[cell.scheme][-1]

    return Peer(name, run, **rest)


def in_r(package: str, values: Callable[[Cell], tuple[int, ...]], **rest: Any) -> Peer:
    """R times itself, so it pays for neither its start nor its data."""

    def run(cell: Cell, data: loop.Replicate, trees: int) -> tuple[float, float]:
        rows = pd.DataFrame(np.vstack([data.x, data.test_x]), columns=columns(cell))
        rows["y"] = np.append(data.y, data.test_y)
        rows["fold"] = np.append(data.fold, np.full(len(data.test_y), -1))
        script = Path(__file__).with_name("trees.R")
        command = ["Rscript", *map(str, (script, package, trees, *values(cell)))]
        output = subprocess.check_output(command, input=rows.to_csv(index=False), text=True)
        seconds, error = map(float, output.split())
        return seconds, error

    def installed() -> bool:
        command = ["Rscript", "-e", f"library({package})"]
        return (
            bool(shutil.which("Rscript"))
            and not subprocess.run(command, capture_output=True).returncode
        )

    return Peer(package, run, installed, **rest)


PEERS = {
    "tree": (
        in_python("scikit-learn, each depth", LOOPS["tree"].path),
        in_python("scikit-learn, one tree", one_tree),
        in_r("rpart", lambda cell: cell.values[-1:]),
    ),
    "forest": (in_r("ranger", lambda cell: cell.values, trees_if_large=50),),
    "boosting": (
        in_python("LightGBM", lightgbm, installed=lambda: find_spec("lightgbm") is not None),
        in_r("gbm", lambda cell: (DEPTH,)),
        in_python("scikit-learn", staged, trees_if_large=50),
    ),
}


def peers(only: str) -> Iterator[str]:
    yield header("Cell", "biasvar", "Peer", "Its time", "Ratio", "CV MSE", "Peer's")
    absent = set()
    for cell in chosen(CELLS, only):
        for peer in PEERS[cell.method]:
            if peer.installed():
                yield beside(cell, peer)
            else:
                absent.add(peer.name)
    if absent:
        yield f"\nNot installed, and left out: {', '.join(sorted(absent))}."
    yield (
        "\nTimes are CPU ms per replicate: a fit on all rows that predicts them and 1,000 test"
        " points, and ten folds. (50/200) marks a peer timed on 50 of its 200 trees, and scaled."
        " The single trees, gbm and LightGBM predict at the last complexity only, and gbm's trees"
        " have 4 leaves to the others' 8. CV MSE is on the same rows and folds."
    )


def beside(cell: Cell, peer: Peer) -> str:
    mine = ours(cell, CAREFUL)
    trees = {"tree": 1, "forest": FOREST_TREES, "boosting": ROUNDS}[cell.method]
    timed = (peer.trees_if_large if cell.n == LARGE["n"] else None) or trees
    seconds, error = peer.run(cell, mine.data, timed)
    seconds *= trees / timed
    position = cell.values.index(timed) if cell.method == "boosting" else -1
    expected = mine.first[cell.metric(cell.scheme)].iloc[position]
    cost, their_error = figure(1e3 * seconds), figure(error)
    if timed < trees:
        cost += f" ({timed}/{trees})"
    if abs(error / expected - 1) > ALIKE:
        their_error += f" {DISAGREES}"
    ratio = times(seconds / mine.seconds)
    return row(
        cell.name, figure(1e3 * mine.seconds), peer.name, cost, ratio, figure(expected), their_error
    )
