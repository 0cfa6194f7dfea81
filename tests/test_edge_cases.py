"""Small inputs that trip other tools, run as a user would run them."""

import numpy as np
import pandas as pd
import pytest
from studies import analyse, metric, predicted, simulate

import biasvar
from biasvar.stages.replay import replay
from biasvar.study import read_study

ZIGZAG = [0, 1, 2, 3, 4], [0, 1, 0, 1, 0]
REGRESSION = {"task": "regression"}


def fixed(method, **params):
    return {"method": method, "params": params}


SMOOTHERS = [
    fixed("linear"),
    fixed("polynomial", degree=3),
    fixed("step", bins=4),
    fixed("ridge", df=1.5),
    fixed("smoothing_spline", df=5),
    fixed("knn", k=4),
]
CLASSIFIERS = [*SMOOTHERS, fixed("kernel", bandwidth=0.1), fixed("logistic", penalty=1)]


def name(model):
    return model["method"]


def plug_in(folder, predict, fit="pass"):
    (folder / "mine.py").write_text(
        "import numpy as np\n\nclass Mine:\n"
        f"    def fit(self, x, y):\n        {fit}\n"
        f"    def predict(self, x):\n        return {predict}\n"
    )
    return {"method": f"{folder / 'mine.py'}:Mine"}


def test_noise_is_not_counted_as_bias(tmp_path):
    results = simulate({"truth": "2", "n": 10}, plug_in(tmp_path, "np.zeros(len(x))"))
    parts = ["bias2", "variance", "noise", "test_mse", "excess_mse"]
    assert [metric(results, part)[0] for part in parts] == [4, 0, 1, 5, 4]


def test_gcv_is_not_leave_one_out(tmp_path):
    cv = {"loo": True, "gcv": True, "kfold": 4}
    results = analyse(tmp_path, [0, 1, 2, 5], [0, 1, 1, 4], fixed("linear"), cv=cv)
    scores = [metric(results, f"{scheme}_mse")[0] for scheme in ("loo", "kfold4", "gcv")]
    assert scores == pytest.approx([0.605794, 0.605794, 0.357143], abs=1e-6)


def test_gcv_is_left_out_where_df_is_n():
    results = simulate(
        {"truth": "x", "n": 9}, {"method": "knn", "vary": {"k": [1, 2]}}, cv={"gcv": True}
    )
    assert metric(results, "gcv_mse", "complexity").tolist() == [2]
    assert results.failures.empty


def test_a_spline_s_penalty_df_and_extrapolation(tmp_path):
    def spline(**params):
        model = fixed("smoothing_spline", **params)
        return analyse(tmp_path, *ZIGZAG, model, at=[10], cv={"gcv": True}, **REGRESSION)

    assert metric(spline(penalty=1), "gcv_mse", "df") == pytest.approx(2.675192, abs=1e-6)
    assert metric(spline(penalty=1), "gcv_mse") == pytest.approx(0.881395, abs=1e-6)
    assert predicted(spline(df=3)) == pytest.approx(predicted(spline(penalty=0.460974)), abs=1e-5)
    assert predicted(spline(penalty=0.1)) == pytest.approx(-4.187671, abs=1e-6)


@pytest.mark.parametrize(
    "model", [*SMOOTHERS, fixed("sigmoid"), fixed("thin_plate", df=8)], ids=name
)
@pytest.mark.parametrize("standardize", [False, True])
def test_units_and_origin_of_x_do_not_matter(tmp_path, model, standardize):
    rng = np.random.default_rng(0)
    x = rng.integers(1024, size=(30, 2 if name(model) == "thin_plate" else 1)) / 1024
    y = 1 / (1 + np.exp(4 - 8 * x[:, 0])) + 0.1 * rng.normal(size=30)

    def answer(x):
        results = analyse(tmp_path, x, y, model, cv={"kfold": 5}, standardize=standardize)
        return [*predicted(results, rows="train"), *metric(results, "kfold5_mse")]

    for changed in (x * 1e-4, x * 1e6, x + 1e9):
        assert answer(changed) == pytest.approx(answer(x), abs=1e-5)


def test_training_error_never_rises_with_degree(tmp_path):
    x = np.arange(0, 101, 10.0)
    model = {"method": "polynomial", "vary": {"degree": {"from": 0, "to": 10}}}
    train = metric(analyse(tmp_path, x, ((x - 50) / 50) ** 5, model), "train_mse")
    assert (train[5:] < 1e-25).all()
    assert (np.diff(train) < 1e-15).all()


@pytest.mark.parametrize("gap", [0, 1e-13])
def test_every_repeated_row_counts(tmp_path, gap):
    x, y = [0, 1, 1 + gap, 2, 3, 4], [0, 0, 2, 2, 3, 4]
    results = analyse(tmp_path, x, y, fixed("smoothing_spline", df=3), at=[2.5])
    assert predicted(results) == pytest.approx(2.5)


@pytest.mark.parametrize("step", [1, -1])
def test_tied_distances_share_their_weight(tmp_path, step):
    x, y = [-1, 1][::step], [0, 10][::step]
    assert predicted(analyse(tmp_path, x, y, fixed("knn", k=1), at=[0], **REGRESSION)) == [5]


@pytest.mark.parametrize("labels", [["a", "b"], ["b", "a"], [1, -1], [False, True]])
@pytest.mark.parametrize(
    "model",
    [fixed("knn", k=2), fixed("kernel", kernel="box", bandwidth=5), fixed("step", bins=1)],
    ids=name,
)
def test_a_tied_vote_goes_to_the_nearer_neighbour(tmp_path, labels, model):
    results = analyse(tmp_path, [0, 2], labels, model, at=[0.9, 1.1])
    assert predicted(results).tolist() == labels
    assert predicted(results, f"probability_{labels[0]}").tolist() == [0.5, 0.5]


@pytest.mark.parametrize(
    "model",
    [
        fixed("kernel", bandwidth=1e-6),
        fixed("kernel", kernel="box", bandwidth=1e-6),
        fixed("step", cuts=[0.5, 1.5, 2.5, 3.5]),
    ],
    ids=name,
)
def test_an_empty_neighbourhood_takes_the_nearest_data(tmp_path, model):
    results = analyse(tmp_path, [0, 1, 9], [3, 5, 7], model, at=[-50, 2, 50])
    assert predicted(results).tolist() == [3, 5, 7]


def test_separated_classes_give_no_slope(tmp_path):
    model = {"method": "logistic", "vary": {"penalty": [0, 1]}}
    results = analyse(tmp_path, [-2, -1, 1, 2], [0, 0, 1, 1], model)
    assert results.failures.empty and set(results.coefficients.complexity) == {1}
    assert metric(results, "separated").tolist() == [1, 0]
    assert metric(results, "train_error").tolist() == [0, 0]


@pytest.mark.parametrize("model", CLASSIFIERS, ids=name)
@pytest.mark.parametrize(
    "namings",
    [[[0, 1, 1], [1, -1, -1], ["yes", "no", "no"], [False, True, True]], [[0, 1, 2], list("zyx")]],
    ids=["two classes", "one rare of three"],
)
def test_labels_are_only_names(tmp_path, model, namings):
    rng = np.random.default_rng(1)
    x = rng.integers(20, size=30) / 20
    classes = np.append(2, x[1:] + 0.3 * rng.normal(size=29) > 0.5)
    cv = {"kfold": 5, "loo": True, "monte_carlo": {"holdout": 0.3, "splits": 4}}
    first, *others = (
        analyse(tmp_path, x, np.array(labels)[classes], model, cv=cv, task="classification")
        for labels in namings
    )
    assert first.failures.empty
    for results in others:
        pd.testing.assert_frame_equal(results.summary, first.summary, atol=1e-9)


@pytest.mark.parametrize("model", [fixed("linear"), fixed("polynomial", degree=2)], ids=name)
def test_repeated_and_constant_columns_change_no_prediction(tmp_path, model):
    x, y = np.random.default_rng(2).normal(size=(2, 25))
    plain = analyse(tmp_path, x, y, model, cv={"loo": True})
    wide = np.column_stack([x, x, np.full(25, 0.1)])
    padded = analyse(tmp_path, wide, y, model, cv={"loo": True}, standardize=True)
    assert predicted(padded, rows="train") == pytest.approx(predicted(plain, rows="train"))
    assert metric(padded, "loo_mse") == pytest.approx(metric(plain, "loo_mse"))


def test_failed_replicates_are_listed_left_out_and_replayed(tmp_path):
    model = plug_in(tmp_path, "np.full(len(x), self.c)", "self.c = y[0]; 1 / int(y[0] > 0.8)")
    study = {"scenario": {"truth": "0", "n": 5, "test": "origin"}, "models": {"m": model}, "cv": {}}
    results = biasvar.run(study | {"replicates": 100})
    survivors = results.replicates
    assert (survivors.groupby(survivors.replicate // 10).size() == 1).any()
    assert sorted([*survivors.replicate, *results.failures.replicate]) == list(range(100))
    assert results.failures.reason.str.contains("ZeroDivisionError").all()
    assert set(results.summary.replicates) == {len(survivors)}
    assert metric(results, "excess_mse") == pytest.approx(survivors.excess_mse.mean())
    parts = metric(results, "bias2") + metric(results, "variance")
    assert parts == pytest.approx(survivors.excess_mse.mean())
    with pytest.raises(ZeroDivisionError):
        replay(read_study(study), survivors.scenario[0], "m", results.failures.replicate[0])


def test_a_plug_in_that_misbehaves_harms_nothing(tmp_path):
    rude = plug_in(tmp_path, "np.ones((len(x), 1), int)", "np.random.seed(0); x[:] = 0; y[:] = 0")
    study = {"scenario": {"truth": "3", "n": 20}, "replicates": 20}
    together = biasvar.run(study | {"models": {"rude": rude, "m": fixed("knn", k=2)}})
    alone = biasvar.run(study | {"models": {"m": fixed("knn", k=2)}})
    assert metric(together, "bias2", model="rude") == [4]
    pd.testing.assert_frame_equal(
        together.summary.query("model == 'm'").reset_index(drop=True), alone.summary
    )


def test_a_predictor_may_have_a_coefficient_s_name():
    x = {"uniform": {"intercept": [0, 1], "c": [0, 1]}}
    scenario = {"truth": "5/(1 + exp(4 - 4*x1 - 4*x2))", "x": x, "n": 60, "noise_sd": 0.1}
    terms = simulate(scenario, fixed("sigmoid")).coefficients.set_index("term").target
    expected = {"intercept": -4, "intercept (predictor)": 4, "c (predictor)": 4, "c": 5}
    assert terms.to_dict() == pytest.approx(expected)


def test_thousands_of_predictors_need_no_population():
    results = simulate({"truth": "x1", "x": "normal", "n": 10, "p": 5000, "test": 20}, "linear")
    assert results.coefficients.empty
    assert metric(results, "train_mse") == pytest.approx(0, abs=1e-12)


def test_a_model_that_nothing_tunes_is_noted(tmp_path):
    results = analyse(tmp_path, range(9), range(9), {"method": "knn"})
    assert results.predictions.empty
    assert any("not tuned" in note for note in results.manifest["notes"])
