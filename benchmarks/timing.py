"""CPU seconds per replicate, for biasvar and for a baseline. Suites share these measurements."""

import io
import subprocess
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time
from typing import Any

import numpy as np
import pandas as pd

import biasvar
from benchmarks import loop
from benchmarks.baselines import Baseline
from benchmarks.cells import Cell
from biasvar.arrays import Floats

FEWEST, USUAL, RESHUFFLES = 20, 200, 10


@dataclass(frozen=True)
class Ours:
    seconds: float
    replicates: int
    summary: pd.DataFrame
    first: pd.DataFrame  # replicate 0's errors, by complexity
    data: loop.Replicate  # and its rows


@dataclass(frozen=True)
class Theirs:
    seconds: float  # for the whole path
    timed: list[int]  # the positions on the path that were really fitted
    errors: dict[str, Floats]  # at those positions, on biasvar's replicate 0


def run(cell: Cell, replicates: int) -> tuple[float, Any]:
    """The CPU seconds of one `biasvar.run`, and its results."""
    study = cell.study(replicates)
    with TemporaryDirectory() as folder:
        if cell.own_data:
            x, y = cell.draw(np.random.default_rng(0), cell.n)
            file = f"{folder}/data.csv"
            pd.DataFrame(x, columns=columns(cell)).assign(y=y).to_csv(file, index=False)
            del study["scenario"]
            study["data"] = {"file": file, "target": "y", "standardize": False}
        start = process_time()
        results = biasvar.run(study)
        return process_time() - start, results


def columns(cell: Cell) -> list[str]:
    return [f"x{j + 1}" for j in range(cell.p)]


@cache
def ours(cell: Cell, budget: float) -> Ours:
    """Warm up, then time the usual number of replicates, or as many as the budget allows."""
    fewest, usual = (RESHUFFLES, RESHUFFLES) if cell.own_data else (FEWEST, USUAL)
    run(replace(cell, n=min(cell.n, 100)), fewest)
    replicates = fewest
    seconds, results = run(cell, replicates)
    # A size may compile a route of its own, so a first run stands only if it dwarfs compilation.
    settled = seconds > 20
    while not settled:
        replicates = affordable(seconds / replicates, budget, fewest, usual)
        seconds, results = run(cell, replicates)
        settled = affordable(seconds / replicates, budget, fewest, usual) < 2 * replicates
    rows = results.samples.query("replicate == 0").sort_values("row")
    drawn = loop.draw(cell, np.random.default_rng(0))
    x, y = rows[columns(cell)].to_numpy(), rows["y"].to_numpy().astype(drawn.y.dtype)
    data = drawn._replace(x=x, y=y, fold=rows["fold"].to_numpy())
    first = results.replicates.query("replicate == 0").sort_values("complexity")
    return Ours(seconds / replicates, replicates, results.summary, first, data)


def affordable(seconds: float, budget: float, fewest: int, usual: int) -> int:
    return int(np.clip(budget / seconds // 10 * 10, fewest, usual))


@cache
def theirs(cell: Cell, baseline: Baseline, budget: float) -> Theirs:
    """Time a baseline on the complexities that biasvar fitted, or an even spread of them."""
    mine = ours(cell, budget)
    values = cell.values[: len(mine.first)]  # a small n supports only the first ones

    def attempt(timed: list[int], at_least: float) -> Theirs:
        part = replace(cell, values=tuple(values[i] for i in timed))
        seconds, errors = replicate(part, baseline, mine.data, at_least)
        return Theirs(seconds * len(values) / len(timed), timed, errors)

    if not baseline.separable:
        attempt(list(range(len(values))), 0)
        return attempt(list(range(len(values))), budget / 4)
    pilot = attempt([len(values) // 2], 0)
    count = min(int(len(values) * budget / pilot.seconds), len(values))
    if count == 0:
        return pilot
    return attempt([int((i + 0.5) * len(values) / count) for i in range(count)], budget / 4)


def replicate(
    cell: Cell, baseline: Baseline, data: loop.Replicate, at_least: float
) -> tuple[float, dict[str, Floats]]:
    """Seconds per replicate, over `data` and then fresh draws, and the errors on `data`."""
    if baseline.path is None:
        return replicate_in_r(cell, data)
    rng, start, count = np.random.default_rng(1), process_time(), 1
    errors = loop.errors(cell, baseline.path, data)
    while process_time() - start < at_least:
        loop.errors(cell, baseline.path, data if cell.own_data else loop.draw(cell, rng))
        count += 1
    return (process_time() - start) / count, errors


def replicate_in_r(cell: Cell, data: loop.Replicate) -> tuple[float, dict[str, Floats]]:
    """R times itself, so it pays for neither its start nor its data."""
    train = pd.DataFrame({"x": data.x[:, 0], "y": data.y, "fold": data.fold})
    test = pd.DataFrame({"x": data.test_x[:, 0], "y": data.test_y, "fold": -1})
    command = ["Rscript", str(Path(__file__).with_name("smooth_spline.R")), *map(str, cell.values)]
    text = subprocess.check_output(command, input=pd.concat([train, test]).to_csv(), text=True)
    table = pd.read_csv(io.StringIO(text))
    return table.pop("seconds").sum(), {name: table[name].to_numpy() for name in table}
