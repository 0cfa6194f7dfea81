"""Awkward studies end in consistent numbers, recorded failures, or one line of explanation."""

import numpy as np
import pandas as pd
import pytest

import biasvar
from biasvar.methods import METHODS

CV = {"kfold": [2, 5], "loo": True, "gcv": True, "monte_carlo": {"holdout": 0.3, "splits": 2}}
CLASS_LOSSES = ["zero_one", "squared"]


def pick(rng, *choices):
    return choices[rng.integers(len(choices))]


def model(method):
    small = {
        "neural_net": {"params": {"epochs": 5}},
        "forest": {"params": {"trees": 5}},
        "boosting": {"vary": {"trees": [0, 1, 5]}},
    }
    return {"method": method, **small.get(method, {})}


def width(rng, method):
    return {"smoothing_spline": 1, "thin_plate": pick(rng, 2, 3)}.get(method) or pick(rng, 1, 2, 9)


def awkward_scenario(rng, method, folder):
    p, n = width(rng, method), pick(rng, 3, 4, 7, 25)
    x = pick(rng, "normal", "ball", {"uniform": [1e9, 1e9 + 1]}, {"uniform": [0, 1e-7]}, None)
    if x is None:
        rows = pd.DataFrame(rng.integers(pick(rng, 1, 3), size=(n, p))).add_prefix("v")
        rows.to_csv(folder / "x.csv", index=False)
        x = {"file": str(folder / "x.csv")}
    scenario = {"x": x, "p": p, "n": n, "design": pick(rng, "random", "fixed")}
    scenario |= {
        "test": pick(rng, 1, 20, "training", "origin"),
        "standardize": pick(rng, True, False),
    }
    if method == "logistic" or rng.random() < 0.25:
        truth = pick(rng, "0.02", "0.5 + 0.5*sin(x)", "x > 0.3")
        return {
            "scenario": scenario | {"truth": truth, "noise": "bernoulli"},
            "losses": CLASS_LOSSES,
        }
    scenario |= {"truth": pick(rng, "0", "1e9 + sin(x)", "r2"), "noise_sd": pick(rng, 0, 1, 1e6)}
    return {"scenario": scenario, "losses": ["squared", "absolute"]}


def awkward_table(rng, method, folder):
    p, n = width(rng, method), pick(rng, 3, 5, 30)
    x = pick(rng, rng.normal(size=(n, p)), rng.integers(2, size=(n, p)), np.ones((n, p)))
    table = pd.DataFrame(x * pick(rng, 1, 1e-8, 1e8) + pick(rng, 0, 1e9)).add_prefix("v")
    rare = ["rare", *rng.choice(pick(rng, ["a"], ["a", "b"]), n - 1)]
    classes = method == "logistic" or rng.random() < 0.3
    table["y"] = rare if classes else pick(rng, rng.normal(size=n), np.ones(n))
    table.to_csv(folder / "table.csv", index=False)
    data = {"file": str(folder / "table.csv"), "target": "y", "standardize": pick(rng, True, False)}
    return {"data": data, "losses": CLASS_LOSSES if classes else ["squared", "absolute"]}


def outcome(make, method, seed, folder):
    rng = np.random.default_rng([seed, *method.encode()])
    study = make(rng, method, folder) | {"models": {"m": model(method)}, "cv": CV, "replicates": 2}
    try:
        return biasvar.run(study)
    except biasvar.StudyError as error:
        assert "\n" not in str(error)
        return None


def assert_consistent(results):
    summary, replicates = results.summary, results.replicates
    assert np.isfinite(summary.estimate).all()
    assert np.isfinite(summary.mcse).all() or len(results.failures)
    fits = summary.setting.nunique(dropna=False) * results.manifest["replicates"]
    scores = replicates.filter(regex="_(mse|mae|error)").drop(columns="gcv_mse", errors="ignore")
    assert scores.notna().all(axis=1).sum() + len(results.failures) >= fits
    assert not (scores < -1e-12).any(axis=None)
    assert not (scores.filter(like="_error") > 1 + 1e-12).any(axis=None)
    wide = summary.pivot(index="flexibility", columns="metric", values="estimate")
    if "bias2" in wide:
        wide = wide.dropna(subset="bias2")
        assert (wide.variance >= 0).all()
        np.testing.assert_allclose(
            wide.bias2 + wide.variance + wide.noise, wide.test_mse, rtol=1e-7
        )


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("make", [awkward_scenario, awkward_table])
def test_awkward_studies_end_well(make, method, tmp_path):
    finished = [results for seed in range(20) if (results := outcome(make, method, seed, tmp_path))]
    assert finished
    for results in finished:
        assert_consistent(results)
