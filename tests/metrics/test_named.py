"""The entries under `metrics`, and the losses for probabilities, against closed forms."""

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, special, stats
from sklearn.linear_model import Lasso, LinearRegression, LogisticRegression
from sklearn.metrics import log_loss, r2_score, roc_auc_score
from sklearn.neighbors import KNeighborsClassifier
from studies import assert_within_error, metric, simulate

import biasvar

LINE = {"method": "linear"}
SOURCES = ["variance_seed", "variance_noise", "variance_x"]


class JitteredMean:
    def __init__(self, random_state=None):
        self.random_state = random_state

    def fit(self, x, y):
        self.level = y.mean() + np.random.default_rng(self.random_state).normal(scale=0.3)

    def predict(self, x):
        return np.full(len(x), self.level)


@pytest.mark.parametrize("design", ["random", "fixed"])
def test_the_sources_of_a_jittered_mean_s_variance(design):
    scenario = {"truth": "2*x", "x": "normal", "n": 10, "design": design, "test": 2}
    results = simulate(scenario, {"method": JitteredMean}, 2000, metrics="variance_sources")
    assert_within_error(results, "variance_seed", 0.09)
    estimates, errors = ([metric(results, s, c)[0] for s in SOURCES] for c in ("estimate", "mcse"))
    expected = [0.09, 1 / 10, 4 / 10 if design == "random" else 0]
    assert (np.abs(np.subtract(estimates, expected)) <= 4 * np.array(errors)).all()
    assert max(errors) < 0.025
    assert sum(estimates) == pytest.approx(metric(results, "variance")[0])


def test_a_smoother_s_variance_from_noise_is_exact():
    knn = {"method": "knn", "vary": {"k": [1, 4]}}
    results = simulate({"truth": "sin(6*x)", "n": 20, "test": 40}, knn, metrics="variance_sources")
    assert metric(results, "variance_noise") == pytest.approx([1, 1 / 4], abs=1e-12)
    assert not metric(results, "variance_noise", "mcse").any()
    assert not metric(results, "variance_seed").any()
    assert (metric(results, "variance_x") > 0).all()


def test_degrees_of_freedom_by_covariance():
    models = {
        "line": LINE,
        "plug_in": {"method": "sklearn.linear_model.LinearRegression"},
        "forward": {"method": "forward_selection", "params": {"size": 2}},
    }
    scenario = {"truth": "0", "x": "normal", "p": 8, "n": 30, "noise_sd": 2, "test": 1}
    study = {"scenario": scenario, "models": models, "metrics": "df_covariance", "cv": {}}
    results = biasvar.run(study)
    assert metric(results, "df_covariance", model="line") == pytest.approx(9)
    assert_within_error(results, "df_covariance", 9, model="plug_in")
    forward, mcse = (metric(results, "df_covariance", c, "forward") for c in ("estimate", "mcse"))
    assert forward - 4 * mcse > 3


def test_relative_errors_of_least_squares():
    scenario = {"beta": [2, 1], "x": "normal", "p": 4, "n": 40, "noise_sd": 2}
    results = simulate(scenario, LINE, 400, metrics=["relative_test_error", "pve"])
    relative = 1 + 1 / 40 + (1 + 1 / 40) * 4 / (40 - 4 - 2)
    assert_within_error(results, "relative_test_error", relative)
    assert_within_error(results, "pve", 1 - 4 * relative / (4 + 5))
    rows = results.replicates
    np.testing.assert_allclose(rows.relative_test_error, rows.test_mse / 4)


def test_the_support_of_the_lasso_as_a_method_and_as_a_plug_in():
    models = {
        "ours": {"method": "lasso", "params": {"penalty": 0.2}},
        "theirs": {"method": "sklearn.linear_model.Lasso", "params": {"alpha": 0.2, "tol": 1e-12}},
        "knn": {"method": "knn", "params": {"k": 3}},
    }
    scenario = {"beta": [1, 0, 0.3], "x": "normal", "p": 6, "n": 30, "test": 1}
    study = {"scenario": scenario, "models": models, "replicates": 20, "cv": {}}
    results = biasvar.run(study | {"metrics": ["nonzeros", "f_score"]})
    samples = results.samples.groupby("replicate")
    used = np.array(
        [Lasso(0.2, tol=1e-12).fit(s.filter(like="x"), s.y).coef_ != 0 for _, s in samples]
    )
    for name in ("ours", "theirs"):
        rows = results.replicates[results.replicates.model == name]
        np.testing.assert_array_equal(rows.nonzeros, used.sum(axis=1))
        np.testing.assert_allclose(rows.f_score, 2 * used[:, [0, 2]].sum(1) / (used.sum(1) + 2))
    assert not len(metric(results, "nonzeros", model="knn"))
    np.testing.assert_allclose(results.coefficients.chosen[1:], used.mean(axis=0))


def test_an_own_metric_sees_the_fit_and_gets_an_honest_bar():
    def excess(fit):
        return np.mean((fit.predicted - fit.test_truth) ** 2)

    def slope_error(fit):
        np.testing.assert_allclose(fit.coefficients, LinearRegression().fit(fit.x, fit.y).coef_)
        return np.sum((fit.coefficients - fit.beta) ** 2) * fit.params["weight"]

    scenario = {"params": {"weight": 2}, "beta": [1, 2], "x": "normal", "n": 30, "test": 16}
    model = {"method": "sklearn.linear_model.LinearRegression"}
    results = simulate(scenario, model, 100, metrics=[excess, slope_error])
    for column in ("estimate", "mcse"):
        ours = metric(results, "excess_mse", column)
        assert metric(results, "excess", column) == pytest.approx(ours, rel=1e-5)
    error, mcse = (metric(results, "slope_error", column) for column in ("estimate", "mcse"))
    assert abs(error - 2 * 2 / (30 - 2 - 2)) < 4 * mcse


def test_an_own_metric_that_fails_costs_only_itself():
    def picky(fit):
        return 1 / int(fit.y[0] > 0)

    def wordy(fit):
        return "large"

    scenario = {"truth": "0", "n": 5, "test": 1}
    results = simulate(scenario, LINE, metrics=[picky])
    assert len(results.replicates) == 20
    assert results.replicates.picky.isna().sum() == len(results.failures) > 0
    assert results.failures.reason.str.startswith("in picky: ZeroDivisionError").all()
    with pytest.raises(biasvar.StudyError, match="'wordy' failed on every fit: it must return"):
        simulate(scenario, LINE, metrics=[wordy])


def test_auc_and_log_loss_of_two_gaussians(tmp_path):
    """Means 2 apart give log odds 2x, and an area of Φ(2/√2)."""
    (tmp_path / "means.csv").write_text("x1,class\n-1,0\n1,1\n")
    scenario = {"mixture": {"file": str(tmp_path / "means.csv"), "variance": 1}, "n": 2000}
    results = simulate(scenario, {"method": "logistic"}, losses=["auc", "log"])
    entropy = integrate.quad(lambda x: -stats.norm.pdf(x - 1) * special.log_expit(2 * x), -9, 11)[0]
    assert_within_error(results, "test_auc", special.ndtr(2**0.5))
    assert_within_error(results, "test_log_loss", entropy + 1 / 2000)  # df/2n above the least
    roc = results.roc[1:-1]
    expected = special.ndtr(2 + special.ndtri(roc.false_positive_rate))
    np.testing.assert_allclose(roc.true_positive_rate, expected, atol=0.02)


@pytest.mark.parametrize("K", [2, 3])
@pytest.mark.parametrize("method", ["logistic", "knn"])
def test_auc_and_log_loss_are_those_of_scikit_learn(K, method):
    rng = np.random.default_rng(K)
    y = np.arange(120) % K
    table = pd.DataFrame(rng.normal(size=(120, 2)) + y[:, None], columns=["a", "b"]).assign(y=y)
    data = {"table": table[:90], "target": "y", "task": "classification", "standardize": False}
    params = {"penalty": 1} if method == "logistic" else {"k": 7}
    study = {"models": {"m": {"method": method, "params": params}}, "losses": ["auc", "log"]}
    results = biasvar.run(study | {"data": data | {"test": table[90:]}, "cv": {"kfold": 3}})

    def scores(train, test):
        model = KNeighborsClassifier(7) if method == "knn" else LogisticRegression(tol=1e-12)
        pi = model.fit(train[["a", "b"]], train.y).predict_proba(test[["a", "b"]])
        area = roc_auc_score(test.y, pi[:, 1] if K == 2 else pi, multi_class="ovr")
        return area, log_loss(test.y, pi)

    first, fold = (
        results.replicates.iloc[0],
        results.samples.query("replicate == 0").fold.to_numpy(),
    )
    tested = scores(table[:90], table[90:])
    assert [first.test_auc, first.test_log_loss] == pytest.approx(tested, rel=1e-5)
    folds = np.mean(
        [scores(table[:90][fold != k], table[:90][fold == k]) for k in range(3)], axis=0
    )
    assert [first.kfold3_auc, first.kfold3_log_loss] == pytest.approx(folds, rel=1e-5)


def test_tuning_maximises_the_area():
    scenario = {"truth": "sigmoid(3*x)", "x": "normal", "noise": "bernoulli", "n": 60, "test": 64}
    knn = {"method": "knn", "vary": {"k": [1, 15]}}
    results = simulate(scenario, knn, cv={"kfold": 3}, losses="auc")
    best = results.replicates.groupby("replicate").kfold3_auc.max()
    chosen = results.selection.query("rule == 'min'")
    np.testing.assert_allclose(chosen.cv_error, best)
    assert (chosen.regret >= 0).all()


def test_pve_on_a_table_is_r_squared():
    x, noise = np.random.default_rng(0).normal(size=(2, 60))
    table = pd.DataFrame({"a": x, "y": x + noise})
    data = {"table": table[:40], "test": table[40:], "target": "y"}
    results = biasvar.run({"data": data, "models": {"m": LINE}, "metrics": "pve"})
    predicted = LinearRegression().fit(table[["a"]][:40], table.y[:40]).predict(table[["a"]][40:])
    assert metric(results, "pve") == pytest.approx(r2_score(table.y[40:], predicted))


def test_tuned_metrics_follow_each_replicate_s_own_choice():
    scenario = {"beta": [1, 1], "x": "normal", "p": 5, "n": 30, "test": 16}
    results = simulate(
        scenario, {"method": "best_subset"}, cv={"validation": 30}, metrics="nonzeros"
    )
    found = results.tuned_metrics.set_index("metric").estimate
    assert found.nonzeros == pytest.approx(
        results.selection.query("rule == 'min'").complexity.mean()
    )
    assert found.test_mse == pytest.approx(results.tuned.error[0])
