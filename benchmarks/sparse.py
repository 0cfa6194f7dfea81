"""The lasso and best subset beside glmnet and leaps, and their cells of the breadth suite."""

import io
import shutil
import subprocess
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import Lasso

from benchmarks.baselines import Baseline, each, estimator
from benchmarks.cells import Cell, chosen, span, up_to
from benchmarks.markdown import figure, header, row, times
from benchmarks.speed import CAREFUL, DISAGREES
from benchmarks.timing import columns, ours
from biasvar.arrays import Floats

# The penalties start where the first predictor enters. Where p is above n they end at a hundredth
# of that, as glmnet's own do.
LASSO = Cell("lasso", 100, 10, "penalty", span(3.5e-4, 0.35, 50))
CELLS = (
    LASSO,
    replace(LASSO, n=500, p=100),
    replace(LASSO, p=1000, values=span(3.5e-3, 0.35, 50)),
    Cell("best_subset", 80, 20, "size", up_to(20)),
)
PACKAGES = {"lasso": "glmnet", "best_subset": "leaps"}
TOLERANCES = {"glmnet": 1e-3, "leaps": 1e-9}  # of the CV errors


def best_subset(x: Floats, y: Floats, at: Floats, size: int) -> Floats:
    """Least squares on every subset of this size."""
    x, at = (np.column_stack([np.ones(len(rows)), rows]) for rows in (x, at))
    subsets = ([0, *subset] for subset in combinations(range(1, x.shape[1]), size))
    fits = ((kept, np.linalg.lstsq(x[:, kept], y)[0]) for kept in subsets)
    kept, terms = min(fits, key=lambda fit: np.linalg.norm(y - x[:, fit[0]] @ fit[1]))
    return at[:, kept] @ terms


BREADTH = (
    Cell("lasso", 200, 10, "penalty", span(3.5e-4, 0.35, 50)),
    Cell("best_subset", 200, 8, "size", up_to(8)),
)
LOOPS: dict[str, Baseline] = {"lasso": estimator(Lasso, 0.011), "best_subset": each(best_subset)}


def peers(only: str) -> Iterator[str]:
    yield header("Cell", "biasvar", "Peer", "Its time", "Ratio", "CV errors differ by")
    for cell in chosen(CELLS, only):
        package = PACKAGES[cell.method]
        if installed(package):
            yield beside(cell, package)
        else:
            yield row(cell.name, "", package, "not installed", "", "")
    yield (
        "\nTimes are CPU ms per replicate: a fit on all rows that predicts them and 1,000 test"
        " points, and ten folds. R times itself, and pays for neither its start nor its data."
        " glmnet is timed at its default threshold, and compared at a tight one."
    )


def installed(package: str) -> bool:
    if not shutil.which("Rscript"):
        return False
    command = ["Rscript", "-e", f"library({package})"]
    return subprocess.run(command, capture_output=True).returncode == 0


def beside(cell: Cell, package: str) -> str:
    mine = ours(cell, CAREFUL)
    data = mine.data
    rows = pd.DataFrame(np.vstack([data.x, data.test_x]), columns=columns(cell)).assign(
        y=np.append(data.y, data.test_y), fold=np.append(data.fold, np.full(len(data.test_y), -1))
    )
    command = ["Rscript", *map(str, (Path(__file__).with_name("sparse.R"), package, *cell.values))]
    text = subprocess.check_output(command, input=rows.to_csv(index=False), text=True)
    theirs = pd.read_csv(io.StringIO(text))
    seconds = theirs.seconds.sum()
    ratios = theirs[cell.scheme].to_numpy() / mine.first[cell.metric(cell.scheme)].to_numpy()
    gap = np.abs(ratios - 1).max()
    agreement = f"{gap:.0e}" if gap <= TOLERANCES[package] else f"{gap:.0e} {DISAGREES}"
    own_time, their_time = figure(1e3 * mine.seconds), figure(1e3 * seconds)
    return row(cell.name, own_time, package, their_time, times(seconds / mine.seconds), agreement)
