"""Do error bars hold? How often estimate ± 2 mcse covers the true value, over many seeds.

The true value is that of one long run with a seed of its own. A row that is flagged `heavy_tail`
makes no claim, so it is not counted. Fixed designs and mixtures that a seed would redraw are
avoided, since each seed would then have a true value of its own.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import biasvar
from benchmarks.markdown import header, row

SEEDS = {20: 200, 100: 100}  # by the number of replicates
LONG = 10_000  # replicates behind a true value
CENTRES = str(Path(__file__).with_name("centres.csv"))


def path(method: str, name: str, *values: Any) -> dict[str, Any]:
    return {"method": method, "vary": {name: list(values)}}


def design(scenario: dict[str, Any], models: dict[str, Any], **rest: Any) -> dict[str, Any]:
    return {"scenario": {"test": 200} | scenario, "models": models, "cv": {"kfold": 5}} | rest


KNN = path("knn", "k", 1, 5, 15)
SINE = {"truth": "sin(2*pi*x)", "n": 30, "noise_sd": 0.5}
DESIGNS = {
    "least squares": design({"truth": "x1", "x": "normal", "n": 30, "p": 5}, {"line": "linear"}),
    "wild polynomials": design(
        SINE, {"poly": path("polynomial", "degree", *range(11)), "line": "linear"}
    ),
    "unequal noise": design(
        {"truth": "sin(6*x)", "n": 60, "noise_sd": "0.2 + x", "noise": "exponential"},
        {"spline": path("smoothing_spline", "df", 2, 4, 8), "knn": KNN},
        losses=["squared", "absolute"],
    ),
    "very unequal noise": design(
        {"truth": "x1 + x2^2", "x": "normal", "n": 60, "noise_sd": "exp(x1)"},
        {"line": "linear", "knn": KNN},
    ),
    "t noise, 2.5": design(
        SINE | {"n": 50, "noise": {"t": 2.5}, "noise_sd": 1},
        {"poly": path("polynomial", "degree", 1, 3, 5), "knn": KNN},
    ),
    "t noise, 5": design(SINE | {"n": 50, "noise": {"t": 5}}, {"line": "linear", "knn": KNN}),
    "sparse slopes": design(
        {"beta": [3, 2, 1], "x": "normal", "p": 10, "n": 50},
        {
            "ridge": path("ridge", "penalty", 0.1, 3, 100),
            "lasso": path("lasso", "penalty", 0.03, 0.3, 1),
        },
        metrics=["pve", "nonzeros", "df_covariance", "variance_sources"],
    ),
    "a rare class": design(
        {"truth": "sigmoid(-4.5 + 2*x1)", "x": "normal", "p": 2, "n": 60, "noise": "bernoulli"},
        {"logistic": "logistic", "knn": KNN},
    ),
    "three classes": design(
        {"mixture": {"file": CENTRES}, "n": 60},
        {"line": "linear", "knn": KNN},
        losses=["zero_one", "auc"],
    ),
    "a plug-in tree": design(
        {"truth": "friedman1", "n": 60},
        {"tree": path("sklearn.tree.DecisionTreeRegressor", "max_depth", 3)},
        cv={},
    ),
    "a fixed grid": design(
        SINE | {"x": {"grid": [0, 1]}}, {"poly": path("polynomial", "degree", 1, 3, 7), "knn": KNN}
    ),
    "a fixed grid, tested in place": design(
        SINE | {"x": {"grid": [0, 1]}, "test": "training"}, {"tree": path("tree", "depth", 1, 3)}
    ),
    "random x, tested in place": design(
        SINE | {"test": "training"}, {"line": "linear", "tree": path("tree", "depth", 1, 3)}
    ),
    "one point": design(
        {"truth": "exp(-8*r2)", "x": {"uniform": [-1, 1]}, "p": 3, "n": 50, "test": "origin"},
        {"median": {**KNN, "params": {"average": "median"}}, "knn": KNN},
    ),
    "five test points": design(
        {"truth": "x1*x2", "x": "normal", "n": 40, "test": 5}, {"line": "linear", "knn": KNN}
    ),
    "twenty test points": design(SINE | {"test": 20}, {"line": "linear", "knn": KNN}),
    "a steep truth": design(
        {"truth": "exp(x1)", "x": "normal", "n": 40, "test": 1000}, {"line": "linear", "knn": KNN}
    ),
}


def claims(results: Any) -> pd.DataFrame:
    """Every estimate that comes with an error bar, by a name that is the same for every seed."""
    summary, tuned, pairs = results.summary, results.tuned, results.comparison
    pairs = pairs[pairs.model < pairs.other]
    parts = [
        (summary, summary.metric + " " + summary.position.astype(str), "estimate", "mcse"),
        (tuned, "tuned " + tuned.loss, "error", "se"),
        (pairs, "comparison " + pairs.loss, "difference", "se"),
    ]
    return pd.concat(
        pd.DataFrame(
            {"value": table[value], "se": table[se], "flagged": table.heavy_tail.astype(bool)}
        ).set_index(table.model + ": " + name)
        for table, name, value, se in parts
        if len(table)
    )


def trials(study: dict[str, Any], replicates: int, seeds: int, truth: pd.DataFrame) -> pd.DataFrame:
    """For each claim: the shares of seeds that flag it and that miss, and its bar's width."""
    runs = pd.concat(
        claims(biasvar.run(study | {"replicates": replicates, "seed": seed}))
        for seed in range(1, seeds + 1)
    ).join(truth.add_prefix("true_"))
    # The long run's own error is not held against the short ones.
    reach = 2 * np.hypot(runs.se, runs.true_se.where(~runs.true_flagged, 0)) + 1e-12
    runs["missed"] = ((runs.value - runs.true_value).abs() > reach) & ~runs.flagged
    by_claim = runs.groupby(level=0)
    width = np.sqrt((runs.se**2).groupby(level=0).mean()) / by_claim.value.std()
    found = by_claim[["flagged", "missed"]].mean().assign(width=width)
    return found[by_claim.value.std() > 1e-12]  # the rest are exact


def true_values(study: dict[str, Any], replicates: int = LONG) -> pd.DataFrame:
    return claims(biasvar.run(study | {"replicates": replicates, "seed": 0}))


def calibration(only: str) -> Iterator[str]:
    yield header("Design", "Replicates", "Claims", "Flagged", "Held", "Least", "Where", "Width")
    for name, study in DESIGNS.items():
        if only not in name:
            continue
        truth = true_values(study)
        for replicates, seeds in SEEDS.items():
            found = trials(study, replicates, seeds, truth)
            flagged, missed, worst = found.flagged.mean(), found.missed, found.missed.idxmax()
            held = 1 - missed.mean() / (1 - flagged) if flagged < 1 else 1
            shares = (f"{share:.0%}" for share in (flagged, held, 1 - missed[worst]))
            yield row(name, replicates, len(found), *shares, worst, f"{found.width.median():.2f}")
