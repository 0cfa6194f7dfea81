"""The error reported on a table is the error that its user gets: from a DataFrame to `tuned`."""

import numpy as np
import pandas as pd
import pytest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.model_selection import (
    GridSearchCV,
    LeaveOneGroupOut,
    PredefinedSplit,
    TimeSeriesSplit,
    cross_val_predict,
)
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

import biasvar
from benchmarks import own_data

X = ["x0", "x1", "x2"]
MODELS = {
    "ridge": {"method": "ridge", "vary": {"penalty": [0.1, 10, 100]}},
    "knn": {"method": "knn", "vary": {"k": [1, 3, 8]}},
}
PEERS = {
    "ridge": (Ridge(), "alpha", [0.1, 10, 100]),
    "knn": (KNeighborsRegressor(), "n_neighbors", [1, 3, 8]),
}


def table(n=60, gaps=False, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.standard_t(3, (n, 3)) * [1, 100, 0.01]
    y = x[:, 0] + x[:, 1] / 100 + rng.normal(size=n)
    if gaps:
        x[np.arange(0, n, 4), np.arange(0, n, 4) % 3] = np.nan
    return own_data.frame(x, y)


def run(frame, models=MODELS, data=None, **keys):
    data = {"table": frame, "target": "y"} | (data or {})
    return biasvar.run({"data": data, "models": models, "replicates": 2} | keys)


def pipeline(model, value=None):
    estimator, parameter, values = PEERS[model]
    steps = Pipeline([("fill", SimpleImputer()), ("scale", StandardScaler()), ("fit", estimator)])
    return steps.set_params(**{f"fit__{parameter}": value or values[0]})


def held_out_error(estimator, frame, splits):
    errors = [
        frame.y.iloc[held]
        - estimator.fit(frame[X].iloc[kept], frame.y.iloc[kept]).predict(frame[X].iloc[held])
        for kept, held in splits
    ]
    return np.mean(np.concatenate(errors) ** 2)


def tuned_pipeline(model, inner):
    _, parameter, values = PEERS[model]
    grid = {f"fit__{parameter}": values}
    return GridSearchCV(pipeline(model), grid, cv=inner, scoring="neg_mean_squared_error")


def folds_of(results, replicate):
    return results.samples.query(f"replicate == {replicate}").sort_values("row").fold.to_numpy(int)


def assert_curves(results, metric, frame, splits):
    for model, (_, _, values) in PEERS.items():
        ours = results.replicates.query(f"model == '{model}' and replicate == 0")
        theirs = [held_out_error(pipeline(model, value), frame, splits) for value in values]
        np.testing.assert_allclose(ours.sort_values("complexity")[metric], theirs, rtol=1e-8)


@pytest.mark.parametrize("gaps", [False, True])
def test_scaling_and_filling_are_fitted_in_each_split(gaps):
    frame = table(gaps=gaps)
    results = run(frame, cv={"kfold": 4})
    assert_curves(results, "kfold4_mse", frame, list(PredefinedSplit(folds_of(results, 0)).split()))


def test_groups_stay_together():
    frame = table(gaps=True).assign(patient=np.random.default_rng(1).integers(0, 8, 60))
    results = run(frame, cv={"kfold": 3, "loo": True})
    folds = folds_of(results, 0)
    assert (pd.Series(folds).groupby(frame.patient).nunique() == 1).all()
    assert_curves(results, "kfold3_mse", frame, list(PredefinedSplit(folds).split()))
    assert_curves(
        results, "loo_mse", frame, list(LeaveOneGroupOut().split(frame, groups=frame.patient))
    )


def test_dated_rows_are_forecast_whatever_their_order_in_the_file():
    frame = table().assign(day=pd.date_range("2024-01-01", periods=60).strftime("%d/%m/%Y"))
    results = run(frame.sample(frac=1, random_state=0), cv={"kfold": 3})
    splits = list(TimeSeriesSplit(3).split(frame))
    assert_curves(results, "kfold3_mse", frame, splits)
    theirs = held_out_error(tuned_pipeline("ridge", TimeSeriesSplit(3)), frame, splits)
    assert results.tuned.set_index("model").error["ridge"] == pytest.approx(theirs, rel=1e-8)


@pytest.mark.parametrize("model", PEERS)
def test_the_tuned_error_is_nested(model):
    frame = table(gaps=True)
    results, theirs = run(frame, {model: MODELS[model]}, cv={"kfold": 3}), []
    for folds in (folds_of(results, 0), folds_of(results, 1)):
        for kept, held in PredefinedSplit(folds).split():
            search = tuned_pipeline(model, PredefinedSplit(folds[kept]))
            theirs.append(held_out_error(search, frame, [(kept, held)]))
    assert results.tuned.basis.item() == "nested"
    assert results.tuned.error.item() == pytest.approx(np.mean(theirs), rel=1e-8)


def test_held_out_predictions_and_new_inputs_keep_their_rows():
    frame, new = table(gaps=True), table(8, gaps=True, seed=1)
    frame.loc[5, "y"] = np.nan
    used = frame.dropna(subset="y")
    models = {"ridge": {"method": "ridge", "params": {"penalty": 10}}}
    results = run(frame, models, {"predict": new}, cv={"loo": True})
    found = {name: rows.sort_values("row") for name, rows in results.predictions.groupby("set")}
    assert (found["held_out"].row.tolist(), len(found["predict"])) == (list(used.index), 8)
    peer = pipeline("ridge", 10)
    held_out = cross_val_predict(peer, used[X], used.y, cv=len(used))
    np.testing.assert_allclose(found["held_out"].prediction, held_out)
    np.testing.assert_allclose(
        found["predict"].prediction, peer.fit(used[X], used.y).predict(new[X])
    )
    assert "left out" in repr(results).splitlines()[1]


def test_copies_do_not_crown_the_nearest_neighbour():
    frame = own_data.sloped(np.random.default_rng(0), 100)
    errors = run(pd.concat([frame, frame]), {"line": "linear", "knn": MODELS["knn"]}).tuned.error
    assert 0.8 < errors[0] < errors[1]


def test_always_saying_no_is_not_beaten_by_saying_no():
    rng = np.random.default_rng(0)
    frame = own_data.frame(rng.normal(size=(300, 3)), np.where(rng.random(300) < 0.06, "Yes", "No"))
    tuned = run(frame, {"logistic": "logistic"}).tuned
    assert tuned.baseline.item() == pytest.approx((frame.y == "Yes").mean())
    assert not tuned.beats_baseline.item()


def test_noise_is_reported_as_noise():
    """The winning score of these tables averages under 0.43. The benchmark takes 200 of them."""
    keys = {"models": {"knn": "knn"}, "replicates": 2, "cv": {"kfold": 5}}
    tuned = pd.concat(own_data.noise_table(seed, **keys) for seed in range(30))
    assert abs(tuned.error.mean() - 0.5) < 3 * tuned.error.sem() < 0.06
    assert tuned.beats_baseline.sum() <= 3


def test_error_bars_hold_the_error_on_fresh_rows():
    keys = {"models": {"ridge": "ridge"}, "replicates": 2, "cv": {"kfold": 5}}
    truths = [own_data.TRUTHS["linear"], own_data.TRUTHS["patients"]]
    tuned = pd.concat(
        own_data.known_table(t, 150, seed, **keys) for t in truths for seed in range(15)
    )
    assert tuned.holds.sum() >= 24  # of 30; at 90%, fewer has a chance of 3%
    assert tuned.error.mean() == pytest.approx(tuned.true.mean(), rel=0.1)


@pytest.mark.parametrize(
    "column", [{"site_id": [1, 2] * 50}, {"date": ["2020-01-01", "2021-01-01"] * 50}]
)
def test_with_two_groups_or_dates_a_choice_is_made_within_one(column):
    x, noise = np.random.default_rng(0).normal(size=(2, 100))
    data = {"table": pd.DataFrame({"x": x, "y": 2 * x + noise} | column), "target": "y"}
    models = {"a": "linear", "b": "ridge", "c": {"method": "ridge", "tuned_by": {"kfold": 5}}}
    tuned = biasvar.run({"data": data, "models": models}).tuned
    assert tuned.error.tolist() == pytest.approx([tuned.error[0]] * 3, rel=0.1)
    assert (tuned.se > 0).all()
