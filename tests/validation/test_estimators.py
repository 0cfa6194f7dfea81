"""The error estimators against textbook values, scikit-learn and literal refitting."""

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import ElasticNet, LinearRegression
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from studies import assert_within_error, metric, simulate

import biasvar
from biasvar.fitting.block import Training
from biasvar.study import read_study

LINE = {"method": "linear"}
COINS = {"truth": "0.5", "noise": "bernoulli", "n": 50, "test": 16}


def test_the_bootstraps_of_one_neighbour_on_pure_noise():
    """ESL, section 7.11."""
    results = simulate(COINS, {"method": "knn", "params": {"k": 1}}, 100, {"bootstrap": 30})
    assert_within_error(results, "bootstrap_error", 0.5)
    assert_within_error(results, "boot632_error", 0.316)
    assert metric(results, "boot632plus_error") == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize(("loss", "suffix"), [(np.square, "mse"), (np.abs, "mae")])
def test_the_bootstraps_equal_literal_refitting(loss, suffix):
    scenario = {"truth": "x1 - x2", "p": 4, "n": 15, "test": 8}
    document = {"scenario": scenario, "models": {"m": LINE}, "replicates": 20}
    document |= {"cv": {"bootstrap": 3}, "losses": ["squared", "absolute"]}
    study, found = read_study(document), biasvar.run(document).replicates
    sample = study.cases[0].scenario.sample(range(10))
    resamples = list(study.estimators[0].draw(Training.of(study.cases[0].scenario, sample)))
    for r, (x, y) in enumerate(zip(sample.x, sample.y, strict=True)):
        losses = np.array(
            [loss(LinearRegression().fit(x[k[r]], y[k[r]]).predict(x) - y) for k in resamples]
        )
        absent = np.array([~np.isin(range(15), rows[r]) for rows in resamples])
        outside = np.ma.array(losses, mask=~absent).mean(axis=0).mean()
        fitted = LinearRegression().fit(x, y).predict(x)
        inside, uninformed = loss(fitted - y).mean(), loss(fitted - y[:, None]).mean()
        capped = min(outside, uninformed)
        rate = max(capped - inside, 0) / (uninformed - inside)
        plain = 0.368 * inside + 0.632 * outside
        plus = plain + (capped - inside) * 0.368 * 0.632 * rate / (1 - 0.368 * rate)
        names = [f"{name}_{suffix}" for name in ("bootstrap", "boot632", "boot632plus")]
        assert found.loc[r, names].tolist() == pytest.approx([outside, plain, plus], rel=1e-6)


def test_cp_is_unbiased_for_the_error_in_sample():
    scenario = {"truth": "x1 + 2*x2", "x": "normal", "p": 8, "n": 30, "design": "fixed"}
    model = {"method": "linear", "vary": {"predictors": [1, 2, 5, 8]}}
    results = simulate(scenario | {"test": "training"}, model, 2000, {"cp": True, "bic": True})
    assert_within_error(results, "cp_mse", metric(results, "test_mse"))
    rows = results.replicates.query("replicate == 0")
    sigma2 = rows.train_mse.iloc[-1] * 30 / (30 - 9)
    penalty = np.log(30) * (rows.complexity + 1) * sigma2 / 30
    np.testing.assert_allclose(rows.bic_mse, rows.train_mse + penalty)


def test_cp_is_unbiased_for_a_smoother_that_is_no_projection():
    scenario = {"truth": "2*x", "x": {"grid": [0, 1]}, "n": 30, "test": "training"}
    model = {"method": "smoothing_spline", "vary": {"df": [3, 10, 20]}}
    results = simulate(scenario, model, 2000, {"cp": True})
    assert_within_error(results, "cp_mse", metric(results, "test_mse"))


def test_a_validation_set_estimates_the_test_error():
    scenario = {"truth": "x1", "x": "normal", "p": 3, "n": 20, "test": 64}
    results = simulate(scenario, LINE, 400, {"validation": 50})
    assert_within_error(results, "validation_mse", 1 + 1 / 20 + (1 + 1 / 20) * 3 / (20 - 3 - 2))


def test_out_of_bag_error_is_that_of_scikit_learn():
    model = {"method": "forest", "params": {"trees": 100, "features": 2}}
    results = simulate({"truth": "friedman1", "n": 60, "test": 8}, model, 20, {"oob": True})
    theirs = []
    for r, rows in results.samples.groupby("replicate"):
        forest = RandomForestRegressor(100, max_features=2, oob_score=True, random_state=r)
        forest.fit(rows.filter(like="x"), rows.y)
        theirs.append(((forest.oob_prediction_ - rows.y) ** 2).mean())
    gaps = results.replicates.oob_mse - theirs
    assert abs(gaps.mean()) < 4 * gaps.sem() < 0.1 * np.mean(theirs)


@pytest.mark.parametrize("model", [{"method": "sklearn.dummy.DummyClassifier"}, LINE])
def test_folds_of_a_simulation_estimate_the_risk(model):
    model = model | {"params": {"predictors": 0} if model is LINE else {}}
    results = simulate(COINS, model, 100, {"kfold": 10})
    assert_within_error(results, "kfold10_error", 0.5)


def test_stratified_folds_keep_the_shares_of_the_classes():
    samples = simulate(COINS, LINE, cv={"kfold": 5, "stratify": True}).samples
    ones = samples.groupby(["replicate", "fold"]).y.sum().groupby("replicate")
    assert (ones.max() - ones.min() <= 1).all()


def test_a_grid_has_the_scores_and_the_choice_of_a_grid_search():
    grid = {"alpha": [0.01, 0.3, 1.0], "l1_ratio": [0.2, 0.9]}
    model = {"method": "sklearn.linear_model.ElasticNet", "vary": grid}
    results = simulate({"beta": [1, 0.5], "x": "normal", "p": 6, "n": 30}, model, cv={"kfold": 3})
    for r, rows in results.samples.query("replicate < 3").groupby("replicate"):
        folds = PredefinedSplit(rows.fold)
        search = GridSearchCV(ElasticNet(), grid, cv=folds, scoring="neg_mean_squared_error")
        search.fit(rows.filter(like="x"), rows.y)
        ours = results.replicates[results.replicates.replicate == r]
        np.testing.assert_allclose(ours.kfold3_mse, -search.cv_results_["mean_test_score"])
        chosen = results.selection.query(f"replicate == {r} and rule == 'min'").iloc[0]
        assert {
            "alpha": chosen.complexity,
            "l1_ratio": chosen.param_l1_ratio,
        } == search.best_params_


@pytest.mark.parametrize("rule", ["min", "one_se"])
def test_tuning_inside_the_method_agrees_with_tuning_outside(rule):
    knn = {"method": "knn", "vary": {"k": [1, 3, 8, 15]}}
    models = {"path": knn, "inside": knn | {"tuned_by": {"kfold": 4, "rule": rule}}}
    scenario = {"truth": "sin(6*x)", "n": 32, "noise_sd": 0.5, "test": 64, "standardize": True}
    study = {"scenario": scenario, "models": models, "replicates": 20}
    results = biasvar.run(study | {"cv": {"kfold": 4}, "tune": {"rule": rule}})
    path, inside = results.tuned.error
    assert inside == pytest.approx(path, rel=1e-12)
    parts = [metric(results, name, model="inside")[0] for name in ("bias2", "variance", "noise")]
    assert sum(parts) == pytest.approx(inside) and min(parts) > 0


def test_the_cross_validation_of_a_tuned_method_is_nested():
    """On pure noise the winning score flatters, and a nested one does not."""
    knn = {"method": "knn", "vary": {"k": [1, 3, 5, 7, 9, 11]}}
    models = {"path": knn, "inside": knn | {"tuned_by": {"kfold": 3}}}
    study = {"scenario": COINS | {"n": 30}, "models": models, "replicates": 200}
    results = biasvar.run(study | {"cv": {"kfold": 3}})
    assert_within_error(results, "kfold3_error", 0.5, model="inside")
    assert (
        results.selection_summary.query("model == 'path' and rule == 'min'").cv_error.item() < 0.45
    )


def test_the_usual_interval_covers_too_seldom_where_p_is_large():
    """Bates, Hastie and Tibshirani (2023)."""
    scenario = {"truth": "x1", "x": "normal", "p": [2, 50], "n": 100, "test": 400}
    results = simulate(scenario, LINE, 400, {"kfold": 10})
    few, many = results.selection_summary.query("rule == 'min'").itertuples()
    assert few.coverage > 0.9 and many.coverage + 4 * many.coverage_mcse < 0.9
    rows = results.selection.query("rule == 'min' and p == 50")
    assert many.coverage == pytest.approx(
        ((rows.cv_error - rows.test_error).abs() <= 1.96 * rows.cv_se).mean()
    )


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"cv": {"oob": True}}, "as a forest has"),
        ({"cv": {"cp": True}, "models": {"m": "tree"}}, "degrees of freedom"),
        ({"cv": {"kfold": 3, "stratify": True}}, "needs classes"),
        ({"losses": "auc"}, "needs classes"),
        ({"metrics": "f_score"}, "true slopes"),
        ({"metrics": "df_covarience"}, "did you mean 'df_covariance'"),
    ],
)
def test_what_has_no_meaning_is_refused(keys, cause):
    with pytest.raises(biasvar.StudyError, match=cause):
        read_study({"scenario": {"truth": "sin(x)", "n": 20}, "models": {"m": LINE}} | keys)


def test_a_table_has_no_validation_set():
    data = {"table": pd.DataFrame({"a": [1.0, 2, 4], "y": [3.0, 1, 2]}), "target": "y"}
    with pytest.raises(biasvar.StudyError, match="no fresh rows"):
        read_study({"data": data, "models": {"m": LINE}, "cv": {"validation": 5}})
