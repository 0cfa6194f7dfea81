"""Keys that meet: each pair gives the right numbers, or one message before any fit."""

import numpy as np
import pandas as pd
import pytest
from random_studies import Jittered, NearestMean, labels_alone
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV, LeaveOneGroupOut, LeaveOneOut
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from studies import metric, predicted, simulate

import biasvar
from biasvar.stages.fit import tasks
from biasvar.stages.replay import replay
from biasvar.study import read_study

NUMBERS = {"truth": "x", "n": 20, "test": 16}
CLASSES = NUMBERS | {"noise": "bernoulli"}
LABELS_ONLY = {"method": NearestMean, "vary": {"power": [1, 2]}}


def read(scenario, model, **rest):
    return read_study({"scenario": scenario, "models": {"m": model}, **rest})


@pytest.mark.parametrize("grouped", [False, True])
def test_a_tuned_grid_with_scaling_and_gaps_is_a_nested_search_of_a_pipeline(grouped):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(10, 2)) * [1, 100]
    y, group = x[:, 0] + rng.normal(size=10), np.arange(10) // (2 if grouped else 1)
    x[2, 0] = x[7, 1] = np.nan
    table = pd.DataFrame(x, columns=["u", "v"]).assign(y=y)
    data = {"table": table.assign(g=group), "group": "g"} if grouped else {"table": table}
    grid = {"k": [4, 2, 1], "metric": ["euclidean", "manhattan"]}
    model = {"method": "knn", "vary": grid, "tuned_by": {"loo": True}}
    study = {"data": data | {"target": "y"}, "models": {"m": model}, "cv": {"loo": True}}
    results = biasvar.run(study | {"replicates": 2})

    pipeline = make_pipeline(SimpleImputer(), StandardScaler(), KNeighborsRegressor())
    search = GridSearchCV(
        pipeline,
        {"kneighborsregressor__n_neighbors": grid["k"], "kneighborsregressor__p": [2, 1]},
        cv=LeaveOneGroupOut() if grouped else LeaveOneOut(),
        scoring="neg_mean_squared_error",
    )
    held_out = predicted(results, rows="held_out")
    for left_out in (0, group[7]):  # two splits are enough, at 50 pipelines each
        held = group == left_out
        search.fit(x[~held], y[~held], **({"groups": group[~held]} if grouped else {}))
        np.testing.assert_allclose(held_out[held], search.predict(x[held]))


@pytest.mark.parametrize("tuned_by", [{"kfold": 5}, {"gcv": True}])
def test_a_choice_within_a_resample_is_not_misled_by_copies_of_a_row(tuned_by):
    """On pure noise two copies of a row have an error of 2, and 15 neighbours little over 1."""
    model = {"method": "knn", "vary": {"k": [2, 15]}, "tuned_by": tuned_by}
    results = simulate({"truth": "0", "n": 60, "test": 16}, model, cv={"bootstrap": 3})
    assert metric(results, "bootstrap_mse") < 1.4


def test_one_small_holdout_has_the_standard_error_of_its_own_rows():
    """The squares of 100 standard normal errors have a mean with a standard error of √2/10."""
    mean = {"method": "linear", "params": {"predictors": 0}}
    cv = {"monte_carlo": {"holdout": 0.1, "splits": 1}}
    results = simulate({"truth": "0", "n": 1000, "test": 16}, mean, cv=cv)
    assert results.selection.cv_se.mean() == pytest.approx(np.sqrt(2) / 10, rel=0.15)


def test_a_validation_set_may_follow_the_scenario():
    scenario = NUMBERS | {"n": [10, 21], "params": {"share": 0.5}}
    both = simulate(scenario, "linear", cv={"validation": "share*n"})
    for place, rows in enumerate([5, 10]):
        plain = simulate(scenario, "linear", cv={"validation": rows})
        assert metric(both, "validation_mse")[place] == metric(plain, "validation_mse")[place]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("n - 20", "at n = 20 and p = 1, n - 20 must be from 1"),
        ("m", "'m'"),
        (0, "1"),
        (True, "true"),
    ],
)
def test_a_validation_set_of_no_size_is_refused(rows, message):
    with pytest.raises(biasvar.StudyError, match=f"cv.validation: .*{message}"):
        read(NUMBERS, "linear", cv={"validation": rows})


@pytest.mark.parametrize(("own", "expected"), [({}, True), ({"stratify": False}, False)])
def test_a_tuned_model_stratifies_as_the_study_does(own, expected):
    model = {"method": "knn", "tuned_by": {"kfold": 2, **own}}
    study = read(CLASSES, model, cv={"stratify": True})
    assert study.cases[0].models[0].method.tune.estimator.stratify is expected


def test_labels_alone_cannot_be_tuned_as_probabilities():
    with pytest.raises(biasvar.StudyError, match=r"models.m: .*by log loss.*set loss: zero_one"):
        read(CLASSES, LABELS_ONLY | {"tuned_by": {"kfold": 2}}, losses=["log", "zero_one"])
    notes = read(CLASSES, LABELS_ONLY, losses=["log", "zero_one"]).notes
    assert any("m is not tuned" in note for note in notes)


def test_labels_alone_have_no_sources_of_variance():
    results = simulate(CLASSES, LABELS_ONLY, metrics=["variance_sources"])
    assert "test_error" in set(results.summary.metric)
    assert not results.summary.metric.str.startswith("variance").any()


def test_a_metric_is_shown_no_slopes_where_a_plug_in_has_none():
    def has_slopes(fit):
        return fit.coefficients is not None

    for scenario, method, expected in [(CLASSES, NearestMean, 0), (NUMBERS, Jittered, 1)]:
        results = simulate(scenario, {"method": method}, metrics=[has_slopes])
        assert metric(results, "has_slopes") == [expected]


def test_replay_names_every_parameter_of_a_grid():
    model = {"method": Jittered, "vary": {"shrink": [0, 1], "limit": [1, 2]}}
    rows = replay(read(NUMBERS, model, cv={}), "n=20", "m", 3)
    assert rows.param_limit.tolist() == [1, 2, 1, 2]
    model["vary"]["limit"] = [1, -2]
    with pytest.raises(ValueError, match="shrink = 0, limit = -2"):
        replay(read(NUMBERS, model, cv={}), "n=20", "m", 3)


def test_a_fit_that_measured_no_flexibility_is_stored_apart():
    table = pd.DataFrame({"x": [1.0, 5, 2, 7], "y": [0.5, 0.1, 0.7, 0.2]})

    def key(**more):
        models = {"m": {"method": Jittered, "vary": {"shrink": [0, 1]}, **more}}
        study = read_study({"data": {"table": table, "target": "y"}, "models": models})
        return tasks(study, study.cases[0])[0].content

    assert key() != key(flexible="low") == key(flexible="high")


def test_entries_that_are_each_labelled_go_by_those_labels():
    def labels(n):
        entries = [{"beta": {"one": [1]}, "n": n}, {"beta": {"two": [1, 1]}, "n": 30}]
        return [case.label for case in read(entries, "linear").cases]

    assert labels(20) == ["one", "two"]
    assert labels([10, 20]) == ["one, n=10, p=1", "one, n=20, p=1", "two, n=30, p=2"]


def test_the_slopes_of_a_tuned_line_are_judged_against_those_of_the_fullest():
    scenario = {"beta": [2, 1], "x": {"normal": {"rho": 0.5}}, "n": 30, "test": 16}
    model = {"method": "linear", "vary": {"predictors": [1, 2]}, "tuned_by": {"kfold": 3}}
    targets = simulate(scenario, model).coefficients.set_index("term").target
    np.testing.assert_allclose(targets[["x1", "x2"]], [2, 1])


def test_slopes_cannot_be_counted_where_no_model_has_any():
    models = {"tree": "tree", "near": {"method": "knn", "tuned_by": {"loo": True}}}
    study = {"scenario": NUMBERS, "models": models, "metrics": ["nonzeros"]}
    with pytest.raises(biasvar.StudyError, match="metrics: nonzeros needs slopes"):
        read_study(study)
    assert read_study(study | {"models": models | {"line": "linear"}}).measurements


def test_a_tuned_model_is_validated_on_other_rows_than_it_chose_by():
    """On its own two rows, the best of twenty scores would be far below the true error."""
    path = {"method": "knn", "vary": {"k": {"from": 1, "to": 20}}}
    models = {"path": path, "m": path | {"tuned_by": {"validation": 2}}}
    study = {"scenario": NUMBERS, "models": models, "cv": {"validation": 2}, "replicates": 400}
    results = biasvar.run(study)
    tuned = results.tuned.set_index("model").error
    assert tuned["m"] == pytest.approx(tuned["path"])
    score, mcse = (metric(results, "validation_mse", c, "m") for c in ("estimate", "mcse"))
    assert abs(score - tuned["m"]) < 3 * mcse


def test_the_sources_add_up_though_some_refits_fail():
    model = {"method": Jittered, "params": {"limit": 0.9}}
    results = simulate(NUMBERS, model, metrics=["variance_sources"])
    assert results.failures.reason.str.startswith("in variance_sources").any()
    parts = sum(metric(results, f"variance_{part}") for part in ("seed", "noise", "x"))
    assert parts == pytest.approx(metric(results, "variance"))


def test_the_sources_add_up_though_a_failure_leaves_a_replicate_alone_with_its_design():
    model = {"method": Jittered, "params": {"limit": 0.9}}
    results = simulate(NUMBERS | {"test": "training"}, model, metrics=["variance_sources"])
    assert len(results.failures)
    parts = sum(metric(results, f"variance_{part}") for part in ("seed", "noise", "x"))
    assert parts == pytest.approx(metric(results, "variance"))


def test_a_model_that_gcv_cannot_score_has_the_r2_of_its_held_out_rows():
    y = np.random.default_rng(0).normal(size=20)
    data = {"table": pd.DataFrame({"x": np.sin(np.arange(20)), "y": y}), "target": "y"}
    models = {"m": {"method": Jittered}}
    results = biasvar.run({"data": data, "models": models, "cv": {"gcv": True}, "metrics": "pve"})
    [r2] = results.tuned_metrics.query("metric == 'pve'").estimate
    assert r2 == pytest.approx(1 - results.tuned.error[0] / y.var())


def test_scenarios_may_label_their_classes_differently():
    results = simulate([CLASSES, {"generate": labels_alone, "n": 20, "p": 1, "test": 16}], "linear")
    assert set(results.samples.y) == {"0", "1", "no", "yes"}


@pytest.mark.parametrize("test", [1, "origin"])
def test_one_test_point_has_no_auc(test):
    with pytest.raises(biasvar.StudyError, match="losses: auc compares test points"):
        read(CLASSES | {"test": test}, "linear", losses=["zero_one", "auc"])


def test_a_choice_that_fails_says_why():
    model = {"method": Jittered, "vary": {"limit": [-2, -3]}, "tuned_by": {"kfold": 2}}
    with pytest.raises(biasvar.StudyError, match="every fit: ValueError: unlucky rows"):
        simulate(NUMBERS, model)


def test_a_reshuffle_that_cannot_be_split_costs_only_its_own_score():
    """A window at the second date holds only the group that must train; one at the third works."""
    table = pd.DataFrame({"x": [1.5, 4, 2], "y": [0.5, 0.1, 0.7], "g": [1, 1, 2], "t": [1, 2, 3]})
    data = {"table": table, "target": "y", "group": "g", "time": "t"}
    models = {"m": {"method": Jittered, "vary": {"shrink": [0, 1]}}}
    study = {"data": data, "models": models, "cv": {"monte_carlo": {"splits": 2}}, "replicates": 30}
    results = biasvar.run(study)
    assert set(results.failures.reason) == {"in monte_carlo: too few rows to split"}
    unscored = results.replicates.query("monte_carlo_mse.isna()").replicate
    assert set(unscored) == set(results.failures.replicate)


def test_labels_alone_are_scored_as_labels_if_nothing_else_would_be():
    results = simulate(CLASSES, {"method": NearestMean}, losses=["squared"])
    assert results.tuned.loss.tolist() == ["zero_one"]
    assert not results.summary.metric.str.endswith("_mse").any()
    assert any("m is left out of squared loss" in note for note in results.manifest["notes"])
