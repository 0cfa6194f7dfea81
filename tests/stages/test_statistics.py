"""Whole studies against theorems."""

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, special, stats
from studies import analyse, assert_within_error, metric, simulate

import biasvar

KNN = {"method": "knn", "vary": {"k": [1, 3, 10]}}
LINE = {"method": "linear"}


@pytest.mark.parametrize("design", ["fixed", "random"])
def test_variance_at_the_training_points_is_exact(design):
    scenario = {"truth": "sin(6*x)", "n": 40, "noise_sd": 0.5, "design": design, "test": "training"}
    polynomial = simulate(scenario, {"method": "polynomial", "vary": {"degree": [0, 3, 9]}})
    knn = simulate(scenario, KNN)
    assert metric(polynomial, "variance") == pytest.approx(np.array([1, 4, 10]) / 160, abs=1e-9)
    assert metric(knn, "variance") == pytest.approx(0.25 / np.array([1, 3, 10]), abs=1e-9)
    for results in (polynomial, knn):
        optimism = metric(results, "test_mse") - metric(results, "train_mse")
        assert optimism == pytest.approx(2 * 0.25 * metric(results, "noise", "df") / 40)
        for name in ("bias2", "variance", "test_mse") if design == "fixed" else ():
            assert (metric(results, name, "mcse") == 0).all()
        if design == "fixed":
            assert (results.pointwise.filter(like="_mcse") == 0).all(axis=None)


@pytest.mark.parametrize("noise_sd", [0.3, 1e-6, 1e6, "0.1 + x**2"])
@pytest.mark.parametrize(
    "model",
    [
        {"method": "knn", "vary": {"k": [1, 2]}},
        {"method": "polynomial", "vary": {"degree": [6, 5]}},
    ],
    ids=["knn", "polynomial"],
)
def test_a_fit_through_every_row_has_a_training_error_of_exactly_zero(model, noise_sd):
    scenario = {"truth": "sin(3*x)", "n": 7, "noise_sd": noise_sd, "design": "fixed"}
    errors = np.sort(metric(simulate(scenario, model), "train_mse"))
    assert errors[0] == 0 and errors[1] > 0


def least_squares_excess(n, p):
    return 1 / n + (1 + 1 / n) * p / (n - p - 2)


def test_least_squares_on_gaussian_x():
    scenario = {"truth": "1 + x1 - 2*x5", "x": {"normal": {"rho": 0.5}}, "n": 30, "test": 128}
    results = simulate(scenario, LINE, 4000, {"kfold": 10})
    assert_within_error(results, "excess_mse", least_squares_excess(30, 5))
    assert_within_error(results, "test_mse_observed", 1 + least_squares_excess(30, 5))
    assert_within_error(results, "kfold10_mse", 1 + least_squares_excess(27, 5))
    terms = results.coefficients
    assert terms.target.to_numpy() == pytest.approx([1, 1, 0, 0, 0, -2], abs=1e-9)
    assert ((terms.coverage - 0.95).abs() < 4 * terms.coverage_mcse).all()
    assert (terms.bias.abs() < 4 * terms.bias_mcse).all()
    # For normal estimates, a standard deviation has standard error sd/√(2R).
    assert (terms.empirical_se_mcse / terms.empirical_se).to_numpy() == pytest.approx(
        8000**-0.5, rel=0.25
    )


@pytest.mark.parametrize("standardize", [False, True])
def test_a_misspecified_line_aims_at_the_population_s_least_squares(standardize):
    scenario = {"truth": "x^2", "x": {"uniform": [0, 3]}, "n": 50, "standardize": standardize}
    target = simulate(scenario, LINE).coefficients.target.to_numpy()
    assert target == pytest.approx([-1.5, 3], abs=1e-5)


@pytest.mark.parametrize(
    ("scenario", "model"),
    [
        ({"truth": "sin(2*pi*x)", "n": 50, "noise_sd": 0.3}, LINE),
        ({"truth": "friedman1", "n": 50, "test": 200}, {"method": "knn", "params": {"k": 5}}),
    ],
)
def test_error_bars_are_honest(scenario, model):
    runs = [simulate(scenario, model, 200, seed=seed) for seed in range(40)]
    for name in ("bias2", "variance", "test_mse"):
        spread = np.std([metric(results, name) for results in runs], ddof=1)
        assert 0.7 < spread / np.mean([metric(results, name, "mcse") for results in runs]) < 1.4


def test_integrating_the_noise_out_changes_no_mean():
    scenario = {"truth": "sin(6*x)", "n": 30, "noise_sd": "0.2 + x", "noise": "exponential"}
    scenario["test"] = {"from": 0, "to": 1, "count": 101}
    plain = {"method": "sklearn.neighbors.KNeighborsRegressor", "params": {"n_neighbors": 4}}
    models = {"fast": {"method": "knn", "params": {"k": 4}}, "plain": plain}
    results = biasvar.run({"scenario": scenario, "models": models, "replicates": 600, "cv": {}})
    for name in ("train_mse", "variance", "test_mse"):
        assert_within_error(results, name, metric(results, name, model="fast"), model="plain")
    at_points = results.pointwise.groupby("model")[["bias2", "variance"]].mean()
    for model, parts in at_points.iterrows():
        assert parts.sum() == pytest.approx(metric(results, "excess_mse", model=model)[0])
    assert abs(results.comparison.difference).max() < 1e-12


def test_absolute_test_error_integrates_the_noise_out():
    scenario = {"truth": "2", "n": 20, "noise": "laplace", "noise_sd": 3, "test": "origin"}
    results = simulate(
        scenario, {"method": "polynomial", "params": {"degree": 0}}, losses=["absolute"]
    )
    off, b = abs(results.samples.groupby("replicate").y.mean() - 2), 3 / 2**0.5
    np.testing.assert_allclose(results.replicates.test_mae, off + b * np.exp(-off / b))


def test_one_nearest_neighbour_approaches_twice_pi_times_its_complement():
    scenario = {"truth": "1/(1 + exp(-6*(x - 0.5)))", "noise": "bernoulli", "n": 2000}
    results = simulate(scenario, {"method": "knn", "params": {"k": 1}}, 200, {"loo": True})

    def mean(function):
        return integrate.quad(lambda x: function(special.expit(6 * (x - 0.5))), 0, 1)[0]

    for name in ("test_error", "loo_error"):
        assert_within_error(results, name, mean(lambda pi: 2 * pi * (1 - pi)))
    assert_within_error(results, "bayes_error", mean(lambda pi: min(pi, 1 - pi)))
    assert metric(results, "zero_one_bias") < 0.003  # a vote of ten would give about 0.03
    parts = ("bayes_error", "zero_one_bias", "zero_one_net_variance")
    assert sum(metric(results, name) for name in parts) == pytest.approx(
        metric(results, "test_error")
    )


def test_a_constant_classifier_s_error_is_all_bias():
    scenario = {"truth": "where(x < 0.25, 0.1, 1)", "noise": "bernoulli", "n": 200}
    results = simulate(scenario, {"method": "polynomial", "params": {"degree": 0}})
    assert metric(results, "zero_one_bias") == pytest.approx(0.25 * 0.8)
    assert metric(results, "zero_one_net_variance") == pytest.approx(0, abs=0.002)


def test_heavy_tails_are_flagged_where_they_are():
    model = {"method": "polynomial", "vary": {"degree": [1, 3, 14]}}
    results = simulate({"truth": "sin(6*x)", "n": 50, "noise_sd": 0.5}, model, 600)
    assert metric(results, "test_mse", "heavy_tail").tolist() == [False, False, True]
    assert metric(results, "test_mse", "median")[2] < 0.2 * metric(results, "test_mse")[2]


def test_selection_and_comparison_follow_from_the_replicates():
    study = {"scenario": {"truth": "sin(6*x)", "n": 40, "noise_sd": 0.5}, "replicates": 50}
    models = {"knn": {"method": "knn", "vary": {"k": {"from": 1, "to": 20}}}, "line": LINE}
    results = biasvar.run(study | {"models": models, "cv": {"kfold": 5, "loo": True}})
    knn = results.replicates.query("model == 'knn'")
    best = knn.loc[knn.groupby("replicate").kfold5_mse.idxmin()].set_index("replicate")
    chosen = results.selection.query("model == 'knn' and selector == 'kfold5'").set_index(
        "replicate"
    )
    least, one_se = (chosen[chosen.rule == rule] for rule in ("min", "one_se"))
    np.testing.assert_array_equal(least.complexity, best.complexity)
    regret = best.test_mse - knn.groupby("replicate").test_mse.min()
    np.testing.assert_allclose(least.regret, regret)
    assert (one_se.complexity >= least.complexity).all()
    assert (one_se.complexity > least.complexity).any()
    row = results.selection_summary.query("selector == 'kfold5' and rule == 'min'").iloc[0]
    assert row.hit_rate == pytest.approx((regret == 0).mean())
    assert row.optimism == pytest.approx((best.test_mse - best.kfold5_mse).mean())
    gaps = (
        best.test_mse.to_numpy() - results.replicates.query("model == 'line'").test_mse.to_numpy()
    )
    pair = results.comparison.iloc[0]
    assert (pair.model, pair.other) == ("knn", "line")
    assert pair.difference == pytest.approx(gaps.mean())
    assert pair.win_share == (gaps < 0).mean()


def test_a_rare_kink_moves_the_target():
    """By Stein's lemma, the slope is the mean derivative."""
    scenario = {"truth": "x + 20*maximum(x - 2, 0)", "x": "normal", "n": 50, "test": 10}
    slope = simulate(scenario, LINE).coefficients.target[1]
    assert slope == pytest.approx(1 + 20 * special.ndtr(-2), abs=0.005)


def test_pointwise_results_are_conditional_on_a_design_that_a_block_shares():
    scenario = {"truth": "sin(6*x)", "n": 10, "noise_sd": 0.5, "test": "training"}
    results = simulate(scenario, {"method": "knn", "params": {"k": 1}})
    at, errors = results.pointwise.x1.to_numpy(), []
    for r in range(0, 20, 2):
        x = results.samples.x1[results.samples.replicate == r].to_numpy()
        errors.append(np.sin(6 * x[np.abs(x - at[:, None]).argmin(axis=1)]) - np.sin(6 * at))
    squares = np.square(errors)
    np.testing.assert_allclose(results.pointwise.variance, 0.25)
    np.testing.assert_allclose(results.pointwise.bias2, squares.mean(axis=0), atol=1e-12)
    widened = stats.sem(squares) * stats.t.ppf(0.975, 9) / stats.t.ppf(0.975, 19)
    np.testing.assert_allclose(results.pointwise.bias2_mcse, widened, atol=1e-7)


def test_pointwise_error_bars_are_honest():
    scenario = {"truth": "sin(6*x)", "n": 20, "test": "origin"}
    model = {"method": "knn", "params": {"k": 7, "average": "median"}}
    runs = pd.concat([simulate(scenario, model, 50, seed=seed).pointwise for seed in range(30)])
    for name in ("mean_fit", "bias2", "variance"):
        spread = runs.groupby("point")[name].var().mean()
        assert 0.7 < (spread / (runs[f"{name}_mcse"] ** 2).mean()) ** 0.5 < 1.4


def test_a_tuned_error_is_the_pooled_score_though_rows_are_held_out_unevenly(tmp_path):
    x, y = np.random.default_rng(0).normal(size=(2, 30))
    results = analyse(tmp_path, x, y, LINE, cv={"monte_carlo": {"holdout": 0.2, "splits": 2}})
    assert results.tuned.error[0] == pytest.approx(results.replicates.monte_carlo_mse.mean())
