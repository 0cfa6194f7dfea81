"""The tree methods in whole studies, and at full size."""

import tracemalloc

import numpy as np
import pytest
from studies import analyse, metric, predicted, simulate

import biasvar
from biasvar.methods import Shape
from biasvar.methods.boosting import Boosting
from biasvar.methods.forest import Forest
from biasvar.methods.tree import Tree

SCENARIO = {"truth": "3*x1 + sin(6*x2)", "p": 4, "n": 60, "test": 200}
CLASSES = SCENARIO | {"truth": "sigmoid(6*x1 - 3)", "noise": "bernoulli"}


@pytest.mark.parametrize(
    ("scenario", "kind", "min_leaf"),
    [(SCENARIO, "Regressor", 1), (SCENARIO, "Regressor", 5), (CLASSES, "Classifier", 1)],
)
def test_a_forests_bias_and_variance_are_scikit_learns(scenario, kind, min_leaf):
    models = {
        "ours": {
            "method": "forest",
            "params": {"trees": 10, "min_leaf": min_leaf},
            "vary": {"features": [1, 4]},
        },
        "theirs": {
            "method": f"sklearn.ensemble.RandomForest{kind}",
            "params": {"n_estimators": 10, "min_samples_leaf": min_leaf},
            "vary": {"max_features": [1, 4]},
        },
    }
    study = {"scenario": scenario, "models": models, "cv": {}, "losses": ["squared"]}
    results = biasvar.run(study | {"replicates": 60})
    summary = results.summary.set_index(["metric", "model", "complexity"]).sort_index()
    for name in ("bias2", "variance", "train_mse"):
        ours, theirs = summary.loc[name, "ours"], summary.loc[name, "theirs"]
        error = np.hypot(ours.mcse, theirs.mcse)
        assert (abs(ours.estimate - theirs.estimate) < 3 * error).all()
        assert name == "bias2" or (error < 0.1 * theirs.estimate).all()


@pytest.mark.parametrize(
    "model",
    [
        {"method": "tree"},
        {"method": "tree", "vary": "leaves"},
        {"method": "tree", "vary": "min_leaf"},
        {"method": "boosting"},
    ],
)
def test_a_default_grid_holds_the_best_complexity(model):
    scenario = {"truth": "friedman1", "p": 10, "n": 100, "noise_sd": 3, "test": 100}
    errors = metric(simulate(scenario, model), "test_mse")
    assert 0 < errors.argmin() < len(errors) - 1


def test_a_forests_default_grid_runs_from_one_feature_to_bagging():
    results = simulate(SCENARIO, {"method": "forest", "params": {"trees": 2}})
    assert set(results.summary.complexity) == {1, 2, 3, 4}


def test_more_features_than_predictors_are_left_out_or_refused():
    varied = {"method": "forest", "params": {"trees": 2}, "vary": {"features": [2, 9]}}
    assert set(simulate(SCENARIO, varied).summary.complexity) == {2}
    fixed = {"method": "forest", "params": {"features": 9}, "vary": {"trees": [1, 2]}}
    with pytest.raises(biasvar.StudyError, match="at most the number of predictors, 4"):
        simulate(SCENARIO, fixed)


def test_a_tree_of_two_leaves_finds_a_step_in_a_table(tmp_path):
    x = np.arange(20)
    model = {"method": "tree", "params": {"leaves": 2}}
    results = analyse(tmp_path, x, np.where(x < 7, 1.5, 4) + x % 2 / 10, model, at=[6.5, 6.51])
    np.testing.assert_allclose(predicted(results), [1.5 + 0.3 / 7, 4 + 0.7 / 13])


@pytest.mark.parametrize(
    "method",
    [
        Tree(parameter="leaves", values=(2, 100, 10_000)),
        Forest(parameter="trees", values=(1, 3)),
        Boosting(parameter="trees", values=(1, 10)),
    ],
    ids=["tree", "forest", "boosting"],
)
def test_memory_at_a_hundred_thousand_rows_is_as_estimated(method):
    n, p = 100_000, 5
    x = np.random.default_rng(0).uniform(size=(1, n, p))
    y = np.sin(9 * x.sum(axis=2))[None]
    method.solver(x[:, :9], [0]).fit(y[..., :9], x[:, :9])  # compiling takes memory too
    tracemalloc.start()
    method.solver(x, [0]).fit(y, x[:, :1000])
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 100e6
    assert 0.5 < method.memory(Shape(n=n, p=p, rows=n, distinct=n)) / peak < 2


@pytest.mark.parametrize(
    "model",
    [{"method": "tree", "params": {"depth": 0}}, {"method": "boosting", "params": {"trees": 0}}],
)
def test_a_leaf_of_even_classes_is_right_half_the_time(tmp_path, model):
    results = analyse(tmp_path, np.arange(20) ** 2, ["a"] * 10 + ["b"] * 10, model, cv={"kfold": 5})
    assert metric(results, "train_error") == metric(results, "kfold5_error") == 0.5


def test_out_of_bag_error_estimates_test_error():
    model = {"method": "forest", "params": {"trees": 100, "features": 2}}
    results = simulate(SCENARIO, model, replicates=100, cv={"oob": True})
    oob, test = (metric(results, name) for name in ("oob_mse", "test_mse"))
    assert abs(oob - test) < 3 * metric(results, "oob_mse", "mcse") < 0.1 * test
    assert metric(results, "train_mse") < test / 4


def test_a_forests_variance_from_its_seed_falls_as_one_over_its_trees():
    model = {"method": "forest", "params": {"features": 2}, "vary": {"trees": [1, 4, 16]}}
    results = simulate(SCENARIO, model, replicates=100, metrics=["variance_sources"])
    rows = results.summary.query("metric == 'variance_seed'")
    of_one_tree = rows.estimate * rows.complexity
    assert np.ptp(of_one_tree) < 3 * (rows.mcse * rows.complexity).max() < 0.2 * of_one_tree.min()
