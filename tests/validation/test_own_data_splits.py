"""Splits of own data keep groups together and times in order, and nested errors are literal."""

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import TimeSeriesSplit
from sklearn.neighbors import KNeighborsRegressor

import biasvar
from biasvar.fitting.block import Training
from biasvar.stages.fit import own_data
from biasvar.study import read_study
from biasvar.validation import splits as cut

KNN = {"method": "knn", "vary": {"k": [5, 2, 1]}}
EVERY = {"kfold": 4, "loo": True, "monte_carlo": {"splits": 5}}


def table(seed, n=40):
    rng = np.random.default_rng(seed)
    x = rng.random(n)
    return pd.DataFrame(
        {
            "a": x,
            "y": np.sin(6 * x) + 0.3 * rng.normal(size=n),
            "who": rng.integers(rng.integers(3, 15), size=n),
            "when": rng.integers(rng.integers(4, 30), size=n),
        }
    )


def document(rows, cv, **data):
    data = {"table": rows, "target": "y", "features": "a", "group": False, "time": False} | data
    return {"data": data, "models": {"m": KNN}, "cv": cv, "replicates": 3}


def splits_of(study, estimator, replicate=0):
    data = study.cases[0].scenario
    training = Training.of(data, data.sample(range(replicate, replicate + 1)))
    return [(kept[0], held[0]) for kept, held in cut.pairs(estimator.split(training))]


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(
    "layout", [{"group": "who"}, {"time": "when"}, {"group": "who", "time": "when"}], ids="+".join
)
def test_no_split_parts_a_group_or_looks_ahead(seed, layout):
    rows = table(seed)
    study = read_study(document(rows, EVERY, **layout) | {"models": {"m": "linear"}})
    for estimator in study.estimators:
        splits = splits_of(study, estimator, seed)
        assert splits
        for kept, held in splits:
            assert len(kept) and len(held) and not set(kept) & set(held)
            assert "group" not in layout or not set(rows.who[kept]) & set(rows.who[held])
            assert "time" not in layout or rows.when[kept].max() < rows.when[held].min()


def test_folds_in_time_are_those_of_a_time_series_split():
    study = read_study(document(table(0).assign(when=range(40)), {"kfold": 5}, time="when"))
    ours, theirs = splits_of(study, study.estimators[0]), TimeSeriesSplit(5).split(range(40))
    assert [list(map(list, split)) for split in ours] == [list(map(list, s)) for s in theirs]


def test_a_bootstrap_resamples_whole_groups():
    rows = table(1)
    study = read_study(document(rows, {"bootstrap": 5}, group="who"))
    data = study.cases[0].scenario
    for (drawn,) in study.estimators[0].draw(Training.of(data, data.sample(range(1)))):
        copies = pd.Series(np.bincount(drawn, minlength=40)).groupby(rows.who)
        assert (copies.nunique() == 1).all() and copies.first().sum() == rows.who.nunique()


def squared_errors(k, rows, kept, held):
    fitted = KNeighborsRegressor(k).fit(rows[["a"]].iloc[kept], rows.y[kept])
    return (fitted.predict(rows[["a"]].iloc[held]) - rows.y[held].to_numpy()) ** 2


def test_leave_one_out_is_nested_inside_ten_folds():
    rows = table(2, 20)
    results = biasvar.run(document(rows, {"loo": True}) | {"replicates": 2})
    tenfold, losses = read_study(document(rows, {"kfold": 10})), []
    for replicate in range(2):
        for kept, held in splits_of(tenfold, tenfold.estimators[0], replicate):
            inner = {
                k: np.mean([squared_errors(k, rows, kept[kept != i], [i]) for i in kept])
                for k in KNN["vary"]["k"]
            }
            losses += list(squared_errors(min(inner, key=inner.get), rows, kept, held))
    assert results.tuned.basis[0] == "nested"
    assert results.tuned.error[0] == pytest.approx(np.mean(losses))


@pytest.mark.parametrize("group", [False, "who"])
def test_a_large_table_nests_only_its_first_reshuffles(monkeypatch, group):
    study = document(table(3), {"kfold": 4}, group=group)
    two = biasvar.run(study | {"replicates": 2})
    monkeypatch.setattr(own_data, "NESTED_ROWS", 80)
    many = biasvar.run(study | {"replicates": 13})
    assert many.tuned.error[0] == pytest.approx(two.tuned.error[0])
    assert many.tuned.failure_share[0] == 0 and many.replicates.replicate.max() == 12


def test_a_far_out_row_does_not_hide_a_tenfold_gain():
    rng = np.random.default_rng(0)
    x = np.append(rng.normal(size=99), 25)
    rows = pd.DataFrame({"a": x, "y": 3 * x + rng.normal(size=100)})
    models = {"line": "linear", "mean": {"method": "linear", "params": {"predictors": 0}}}
    tuned = biasvar.run(document(rows, {"kfold": 10}) | {"models": models}).tuned
    assert tuned.beats_baseline.tolist() == [True, False]
    assert tuned.baseline.tolist() == pytest.approx([tuned.error[1]] * 2)


@pytest.mark.parametrize("cv", [{"gcv": True}, {"bootstrap": 5}])
def test_an_estimator_that_would_look_ahead_is_refused(cv):
    with pytest.raises(biasvar.StudyError, match="later ones"):
        read_study(document(table(0), cv, time="when"))
