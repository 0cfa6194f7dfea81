"""Whether the error reported on a table is the error that its user gets.

    python -m benchmarks.own_data [--noise 200] [--tables 100] [--cores 2]

On pure noise, every tuned model's error should be 0.5, and few should beat the baseline. On tables
from known truths, `error` ± 2 `se` should hold the error of the tuned model on fresh rows.
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import biasvar

FRESH_ROWS = 5000
CLASSIFIERS = {"knn": "knn", "ridge": "ridge", "tree": "tree"}
REGRESSORS = {"line": "linear", "knn": "knn", "ridge": "ridge"}


def frame(x: np.ndarray, y: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(x).add_prefix("x").assign(y=y)


def noise_table(seed: int, models: dict[str, Any] = CLASSIFIERS, **keys: Any) -> pd.DataFrame:
    """`tuned`, for 50 rows of 30 predictors that say nothing of two even classes."""
    rng = np.random.default_rng([1, seed])
    table = frame(rng.normal(size=(50, 30)), rng.permutation(np.repeat(["a", "b"], 25)))
    study = {"data": {"table": table, "target": "y"}, "models": models, "seed": seed}
    return biasvar.run(study | keys, progress=False).tuned


@dataclass(frozen=True)
class Truth:
    draw: Callable[[np.random.Generator, int], pd.DataFrame]
    models: dict[str, Any]


def sloped(rng: np.random.Generator, n: int) -> pd.DataFrame:
    x = rng.normal(size=(n, 10))
    return frame(x, x[:, :3] @ [1, 0.7, 0.4] + rng.normal(size=n))


def curved(rng: np.random.Generator, n: int) -> pd.DataFrame:
    """With a tenth of the cells missing."""
    x = rng.uniform(size=(n, 3))
    y = np.sin(2 * np.pi * x[:, 0]) + x[:, 1] + rng.normal(0, 0.5, n)
    return frame(np.where(rng.random(x.shape) < 0.1, np.nan, x), y)


def classes(rng: np.random.Generator, n: int) -> pd.DataFrame:
    x = rng.normal(size=(n, 5))
    return frame(x, (x[:, 0] + x[:, 1] + rng.logistic(size=n) > 0).astype(int))


def patients(rng: np.random.Generator, n: int) -> pd.DataFrame:
    """Five rows for each, which share most of their predictors and of their noise."""
    patient = np.arange(n) // 5
    x = rng.normal(size=(n // 5, 3))[patient] + rng.normal(0, 0.3, (n, 3))
    y = x[:, 0] + rng.normal(size=n // 5)[patient] + rng.normal(0, 0.5, n)
    return frame(x, y).assign(patient=patient)


TRUTHS = {
    "linear": Truth(sloped, REGRESSORS),
    "curved, with gaps": Truth(curved, REGRESSORS),
    "two classes": Truth(classes, CLASSIFIERS),
    "patients": Truth(patients, REGRESSORS),
}


def known_table(truth: Truth, n: int, seed: int, **keys: Any) -> pd.DataFrame:
    """`tuned`, with each model's `true` error on fresh rows, and whether its bar `holds` that."""
    rng = np.random.default_rng([2, n, seed])
    table, fresh = truth.draw(rng, n), truth.draw(rng, FRESH_ROWS)
    data = {"table": table, "target": "y", "predict": fresh}
    study = {"data": data, "models": truth.models, "seed": seed}
    results = biasvar.run(study | keys, progress=False)
    new = results.predictions.query("set == 'predict'")
    # For classes 0 and 1, a squared difference is an error.
    losses = (new.prediction.astype(float) - fresh.y.to_numpy()[new.row]) ** 2
    tuned = results.tuned
    true = losses.groupby(new.model.astype(str)).mean()[tuned.model].to_numpy()
    return tuned.assign(true=true, holds=(tuned.error - true).abs() <= 2 * tuned.se)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--noise", type=int, default=200, help="tables of pure noise")
    parser.add_argument("--tables", type=int, default=100, help="for each truth and n")
    parser.add_argument("--sizes", type=int, nargs="*", default=[50, 200, 1000])
    parser.add_argument("--cores", type=int, default=2)
    arguments = parser.parse_args()
    seeds, each = range(arguments.tables), Parallel(arguments.cores)

    tuned = pd.concat(each(delayed(noise_table)(seed) for seed in range(arguments.noise)))
    print(tuned.groupby("model")[["error", "beats_baseline"]].mean().round(3), end="\n\n")
    for n in arguments.sizes:
        for name, truth in TRUTHS.items():
            tuned = pd.concat(each(delayed(known_table)(truth, n, seed) for seed in seeds))
            shares = tuned.groupby("model").holds.mean()
            by_model = ", ".join(f"{model} {share:.0%}" for model, share in shares.items())
            ratio = tuned.error.mean() / tuned.true.mean()
            held = f"held in {tuned.holds.mean():.1%} ({by_model})"
            print(f"n = {n}, {name}: {held}; reported / true {ratio:.3f}", flush=True)


if __name__ == "__main__":
    main()
