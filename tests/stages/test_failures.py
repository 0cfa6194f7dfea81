"""A failure costs what it must, and no more; and nothing goes missing without a record."""

import numpy as np
import pandas as pd
import pytest
from studies import analyse, metric, predicted, simulate

import biasvar

SOURCE = '''
import numpy as np

class Mean:
    """Predicts the mean, unless `fit_if` or `predict_if` says that it must raise."""

    def __init__(self, fit_if="False", predict_if="False", shift=0):
        self.fit_if, self.predict_if, self.shift = fit_if, predict_if, shift

    def fit(self, x, y):
        assert not eval(self.fit_if), "cannot fit"
        self.mean = y.mean() + self.shift

    def predict(self, x):
        assert not eval(self.predict_if), "cannot predict"
        return np.full(len(x), self.mean)
'''
X, Y = np.arange(12.0), np.arange(12.0) % 5
OFF_THE_ROWS = "(x % 1 != 0).any()"


@pytest.fixture
def mean(tmp_path):
    (tmp_path / "mean.py").write_text(SOURCE)
    return lambda **params: {"method": f"{tmp_path / 'mean.py'}:Mean", "params": params}


def test_failing_on_a_figure_s_grid_costs_only_the_figure(mean):
    scenario = {"truth": "x1", "x": "ball", "p": 2, "n": 10, "test": 20}
    results = simulate(scenario, mean(predict_if="((x**2).sum(axis=1) > 1).any()"))
    assert results.failures.empty and results.pointwise.empty and results.fits.empty
    pd.testing.assert_frame_equal(results.summary, simulate(scenario, mean()).summary)


def test_predictions_survive_a_failure_on_the_surface(mean, tmp_path):
    results = analyse(tmp_path, X, Y, mean(predict_if=OFF_THE_ROWS), at=[20])
    assert predicted(results) == pytest.approx(Y.mean())
    assert results.failures.empty and results.surfaces.empty


def test_a_failure_on_new_inputs_is_listed(mean, tmp_path):
    results = analyse(tmp_path, X, Y, mean(predict_if=OFF_THE_ROWS), at=[0.5])
    assert set(results.predictions.set) == {"train"}
    assert results.failures.reason.tolist() == ["in predictions: AssertionError: cannot predict"]


def test_own_data_outlive_a_failure_in_replicate_0(mean, tmp_path):
    model = mean(fit_if="len(y) == 12 and np.random.rand() > 0.4")
    results = analyse(tmp_path, X, Y > 1, model, at=[3], cv={"kfold": 3})
    assert 0 in set(results.failures.replicate)
    assert predicted(results, "probability_True") == pytest.approx(0.5)
    assert results.confusion["count"].sum() == 12


def test_a_failed_fold_costs_only_its_estimator(mean):
    scenario, cv = {"truth": "0", "n": 12, "test": 5}, {"kfold": [2, 3]}
    results = simulate(scenario, mean(fit_if="len(y) == 6 and y[0] > 1"), cv=cv)
    whole = simulate(scenario, mean(), cv=cv).replicates
    lost = whole.replicate.isin(results.failures.replicate)
    assert 0 < lost.sum() < 20 and results.failures.reason.str.startswith("in kfold2").all()
    pd.testing.assert_frame_equal(
        results.replicates, whole.assign(kfold2_mse=whole.kfold2_mse.mask(lost))
    )
    assert metric(results, "kfold2_mse") == pytest.approx(whole.kfold2_mse[~lost].mean())
    assert metric(results, "kfold2_mse", "replicates") == (~lost).sum()


def test_comparisons_stay_paired_and_a_lost_scenario_costs_no_other(mean):
    models = {"frail": mean(fit_if="len(y) == 5 or y[0] > 0", shift=1), "sound": mean()}
    scenario = {"truth": "0", "n": [5, 9], "test": "origin"}
    results = biasvar.run({"scenario": scenario, "models": models, "replicates": 40, "cv": {}})
    assert (results.failures.n == 5).sum() == 40
    assert results.tuned[["n", "model"]].values.tolist() == [
        [5, "sound"],
        [9, "frail"],
        [9, "sound"],
    ]
    errors = results.replicates.query("n == 9").pivot(index="replicate", columns="model").test_mse
    gap = (errors.frail - errors.sound).astype(float)
    pair = results.comparison.iloc[0]
    assert (pair.difference, pair.se) == pytest.approx((gap.mean(), gap.sem()))


def test_one_test_row_gives_an_error_with_no_standard_error(tmp_path):
    pd.DataFrame({"x1": [1.0], "y": [4.0]}).to_parquet(tmp_path / "one.parquet")
    model = {"method": "polynomial", "params": {"degree": 0}}
    tuned = analyse(tmp_path, X, Y, model, test=str(tmp_path / "one.parquet")).tuned
    assert tuned.error.tolist() == pytest.approx([(4 - Y.mean()) ** 2])
    assert tuned.se.isna().all()


def test_two_rows_are_enough():
    cv = {"kfold": 10, "loo": True, "monte_carlo": {"holdout": 0.3, "splits": 2}}
    results = simulate({"truth": "x", "n": 2, "test": 5}, {"method": "linear"}, cv=cv)
    gaps = results.samples.groupby("replicate").y.diff().dropna() ** 2
    for name in ("kfold10_mse", "loo_mse", "monte_carlo_mse"):
        np.testing.assert_allclose(results.replicates[name], gaps)


def test_huge_responses_are_scored_or_refused():
    scenario = {"truth": "9e59*x", "noise_sd": 1e60, "n": 20, "test": 20}
    results = simulate(scenario, {"method": "linear"}, cv={"kfold": 2})
    assert results.failures.empty and np.isfinite(results.summary.mcse).all()
    with pytest.raises(biasvar.StudyError, match="at most 1e\\+60"):
        simulate(scenario | {"noise_sd": 1e80}, {"method": "linear"})
