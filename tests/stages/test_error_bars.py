"""Error bars hold at the smallest size, and no verdict rests on a few wild fits.

These are quick, seeded parts of `benchmarks/calibration.py`.
"""

import numpy as np
import pytest
from studies import metric, simulate

import biasvar
from biasvar.tables.findings import findings

LINE = {"method": "linear"}
SINE = {"truth": "sin(2*pi*x)", "n": 30, "noise_sd": 0.5, "test": 64}


def held(runs, name, truth):
    """The share of runs whose estimate ± 2 mcse holds the truth, and their bars' relative width."""
    estimate, mcse = (np.array([metric(r, name, c)[0] for r in runs]) for c in ("estimate", "mcse"))
    return np.mean(np.abs(estimate - truth) <= 2 * mcse), np.median(mcse) / estimate.std()


def test_twenty_replicates_of_least_squares():
    scenario = {"truth": "x1", "x": "normal", "n": 30, "p": 5, "test": 200}
    runs = [simulate(scenario, LINE, seed=seed) for seed in range(100)]
    excess = 1 / 30 + (1 + 1 / 30) * 5 / (30 - 5 - 2)
    for name, truth in {"test_mse": 1 + excess, "variance": excess}.items():
        share, width = held(runs, name, truth)
        assert share >= 0.9 and width < 1.5


def test_test_points_are_the_only_error_of_a_smoother_on_a_grid():
    """The mean of x² over x in [0, 1] is fitted by that of the grid."""
    scenario = {"truth": "x^2", "x": {"grid": [0, 1]}, "n": 11, "test": 40}
    mean = {"method": "polynomial", "params": {"degree": 0}}
    runs = [simulate(scenario, mean, seed=seed) for seed in range(60)]
    share, width = held(runs, "bias2", 1 / 5 - 2 * 0.35 / 3 + 0.35**2)
    assert share >= 0.9 and width < 1.5


def test_very_unequal_noise():
    scenario = {"truth": "x1 + x2^2", "x": "normal", "n": 60, "noise_sd": "exp(x1)", "test": 16}
    runs = [simulate(scenario, LINE, seed=seed) for seed in range(40)]
    assert held(runs, "noise", np.e**2)[0] >= 0.95


@pytest.mark.parametrize(
    ("truth", "test", "enough"), [("x1", 5, 20), ("x1*x2", 50, 200), ("exp(x1)", 200, 2500)]
)
def test_too_few_test_points_are_flagged_and_give_no_verdict(truth, test, enough):
    scenario = {"truth": truth, "x": "normal", "n": 400, "test": test}
    models = {"line": LINE, "mean": LINE | {"params": {"predictors": 0}}}
    results = compare(scenario, models, 1)
    flagged = set(results.summary.metric[results.summary.heavy_tail])
    assert flagged >= {"test_mse", "bias2"} and not flagged & {"noise", "train_mse"}
    assert results.tuned.heavy_tail.all() and results.comparison.heavy_tail.all()
    first, *rest = findings(results)
    assert "test points are too few" in first
    assert not any("wild" in said or "lowest" in said for said in rest)
    assert "too few" not in findings(compare(scenario | {"test": enough}, models, 1))[0]


def test_training_errors_need_enough_rows_too():
    scenario = {"truth": "exp(x1)", "x": "normal", "n": 40, "test": 10}
    assert metric(simulate(scenario, LINE), "train_mse", "heavy_tail").all()
    assert not metric(simulate(scenario | {"truth": "x1"}, LINE), "train_mse", "heavy_tail").any()


def test_a_design_for_each_pair_of_replicates():
    """At its own rows, the mean of n values of x has a bias² of Var(x)·(n − 1)/n."""
    scenario = {"truth": "x", "x": "normal", "n": 20, "test": "training"}
    mean = {"method": "polynomial", "params": {"degree": 0}}
    runs = [simulate(scenario, mean, seed=seed) for seed in range(60)]
    assert held(runs, "bias2", 19 / 20)[0] >= 0.9


def compare(scenario, models, seed, replicates=20):
    study = {"scenario": scenario, "models": models, "seed": seed, "replicates": replicates}
    return biasvar.run(study | {"cv": {"kfold": 5}})


def test_wild_polynomials_are_usually_better_and_flagged():
    for seed in range(5):
        results = compare(SINE, {"poly": "polynomial", "line": LINE}, seed, 100)
        poly, line = results.tuned.itertuples()
        assert poly.heavy_tail and not line.heavy_tail
        assert poly.median == pytest.approx(0.31, abs=0.03)
        assert results.comparison.heavy_tail.all() and results.comparison.win_share[0] > 0.7


def test_heavy_noise_is_flagged_though_the_sample_hides_it():
    scenario = SINE | {"noise": {"t": 2.5}}
    results = compare(scenario, {"knn": "knn", "line": LINE}, 0)
    assert results.comparison.heavy_tail.all()
    assert not metric(
        results, "test_mse", "heavy_tail", "line"
    ).any()  # its noise is integrated out


@pytest.mark.parametrize(
    "scenario", [SINE, {"truth": "x1 + x2", "x": "normal", "p": 5, "n": 50, "test": "origin"}]
)
def test_light_tails_are_seldom_flagged(scenario):
    models = {"knn": {"method": "knn", "vary": {"k": [1, 5, 15]}}, "line": LINE}
    flags = [compare(scenario, models, seed).comparison.heavy_tail[0] for seed in range(40)]
    assert np.mean(flags) <= 0.05


class Shaky:
    """More `freedom` follows the noise further, though it fits the training rows worse."""

    def __init__(self, freedom=1):
        self.freedom = freedom

    def fit(self, x, y):
        self.level = y.mean() + self.freedom * y[0]

    def predict(self, x):
        return np.full(len(x), self.level)


def test_flexibility_follows_variance_unless_the_study_says():
    scenario, model = {"truth": "0", "n": 10, "test": 1}, {"method": Shaky}
    model |= {"vary": {"freedom": [0, 1, 2]}}
    assert metric(simulate(scenario, model), "variance", "flexibility").tolist() == [0, 1, 2]
    told = simulate(scenario, model | {"flexible": "low"})
    assert metric(told, "variance", "flexibility").tolist() == [2, 1, 0]


def test_the_typical_choice_among_unordered_settings_is_the_commonest():
    model = {"method": "knn", "vary": {"metric": ["euclidean", "manhattan", "chebyshev"]}}
    scenario = {"truth": "friedman1", "n": 40, "test": 8}
    results = simulate(scenario, model | {"params": {"k": 3}}, 40, {"kfold": 4})
    counts = results.selection.query("rule == 'min'").setting.value_counts()
    assert counts[results.tuned.setting[0]] == counts.max()
