"""Small studies of many shapes, each run once, and each of their figures drawn once."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from pictures import captioned

import biasvar

AWKWARD = "<b>R&D_50% $x$"
SINE = {"truth": "sin(6*x)", "n": 40, "noise_sd": 0.3, "test": 50}
LINE = {"method": "linear"}
POLYNOMIAL = {"method": "polynomial", "vary": {"degree": [1, 2, 3, 5, 7]}}
KNN = {"method": "knn", "vary": {"k": [1, 2, 4, 8, 16]}}


def studies(folder):
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=(2, 90))
    kind = np.array(["ash", AWKWARD, "_elm"])[np.digitize(a + rng.normal(0, 0.5, 90), [-0.5, 0.5])]
    table = pd.DataFrame({"a": a, "b": b, "y": 2 * a + rng.normal(size=90), "kind": kind})
    table.to_csv(folder / "table.csv", index=False)
    file = str(folder / "table.csv")
    long = "A rather long-winded name for a polynomial, variant"
    return {
        "curve": {
            "scenario": SINE,
            "models": {"knn": KNN, "_poly": POLYNOMIAL, AWKWARD: LINE},
            "cv": {"kfold": 5, "loo": True, "monte_carlo": {"holdout": 0.3, "splits": 4}},
            "losses": ["squared", "absolute"],
            "figures": ["interpretability"],
        },
        "single": {"scenario": SINE, "models": {"../" + AWKWARD: LINE}, "cv": {}},
        "dozen": {
            "scenario": SINE | {"p": 3, "n": 80},
            "models": {
                f"{long} {i}": {"method": "polynomial", "vary": {"degree": [1, 2 + i % 2]}}
                for i in range(12)
            },
        },
        "fifty": {
            "scenario": SINE
            | {
                "truth": {"Sine": "sin(6*x)", AWKWARD: "x^2"},
                "p": 3,
                "n": [20, 30, 50, 80, 120],
                "noise_sd": [0, 0.2, 0.5, 1, 2],
            },
            "models": {"knn": KNN, "line": LINE},
            "cv": {"kfold": 2},
        },
        "plane": {
            "scenario": SINE | {"truth": "x1*x2"},
            "models": {"line": LINE},
            "figure_size": "slide",
        },
        "mixture": {
            "scenario": {"mixture": {"classes": 2, "centres": 3}, "n": 60, "test": 200},
            "models": {"line": LINE, "knn": KNN},
        },
        "descent": {
            "scenario": {
                "truth": "2*x1",
                "x": "normal",
                "n": 20,
                "p": [2, 6, 12, 19, 28, 40, 80],
                "test": 100,
            },
            "models": {"line": LINE},
            "cv": {},
            "replicates": 200,
            "figures": ["closed_form"],
        },
        "sparse": {
            "scenario": {
                "params": {"s": [1, 3]},
                "beta": "j <= s",
                "x": "normal",
                "n": 30,
                "p": 5,
                "snr": [0.5, 2, 8],
                "test": 50,
            },
            "models": {
                "subset": "best_subset",
                "relaxed": {
                    "method": "lasso",
                    "vary": {"penalty": [0.02, 0.2, 1], "relax": [0, 1]},
                },
            },
            "cv": {"kfold": 3},
            "metrics": ["nonzeros"],
        },
        "ranked": {
            "scenario": {"truth": "sigmoid(6*x - 3)", "noise": "bernoulli", "n": 50, "test": 100},
            "models": {"knn": KNN, "line": LINE},
            "losses": ["auc"],
            "cv": {"kfold": 3},
        },
        "own numbers": {
            "data": {"file": file, "target": "y", "features": ["a"]},
            "models": {"line": LINE, "poly": POLYNOMIAL},
        },
        "own classes": {
            "data": {"file": file, "target": "kind", "features": ["a", "b"]},
            "models": {"knn": KNN},
        },
    }


@pytest.fixture(scope="session")
def study(tmp_path_factory):
    """The results of a study above, by its name."""
    documents = studies(tmp_path_factory.mktemp("figures"))
    return cache(lambda name: biasvar.run({"replicates": 20} | documents[name]))


@pytest.fixture(scope="session")
def drawn(study):
    """A figure and its caption, by the names of its study and itself."""

    @cache
    def figure(name, figure_name):
        return captioned(study(name), figure_name)

    return figure
