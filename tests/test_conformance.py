"""Whole studies on public data, against what R, SciPy, NIST and the textbooks give."""

import numpy as np
import pandas as pd
import pytest
from studies import analyse, assert_within_error, metric, predicted, simulate

import biasvar

EXACT_CV = {"loo": True, "gcv": True}


def on_file(path, target, model, cv=EXACT_CV, **data):
    data = {"file": str(path), "target": target, **data}
    return biasvar.run({"data": data, "models": {"m": model}, "cv": cv})


def assert_scores(results, fits, rtol):
    for ours, theirs in [("train_mse", "train_mse"), ("loo_mse", "loocv"), ("gcv_mse", "gcv")]:
        np.testing.assert_allclose(metric(results, ours), [fit[theirs] for fit in fits], rtol=rtol)


def assert_coefficients(results, fit, rtol):
    for ours, theirs in [("estimate", "coef"), ("se", "se")]:
        np.testing.assert_allclose(
            results.coefficients[ours], list(fit[theirs].values()), rtol=rtol
        )


@pytest.mark.parametrize("figure", ["fig2_9", "fig2_10", "fig2_11"])
def test_islr_test_error_curves(reference, figure):
    curve = reference.values("islr_curves")[figure]
    df = [value for value in curve["df"] if value <= 26]
    x = {"file": str(reference.data("islr_x"))}
    scenario = {"truth": curve["truth"], "x": x, "design": "fixed", "test": {"from": 0, "to": 100}}
    results = simulate(scenario, {"method": "smoothing_spline", "vary": {"df": df}})
    np.testing.assert_allclose(metric(results, "test_mse"), curve["test_mse"][: len(df)], rtol=0.02)


def test_polynomials_on_auto_as_published(reference, tmp_path):
    """The book leaves out the five cars with no horsepower, which would otherwise be filled in."""
    cars = pd.read_csv(reference.data("Auto_original"), na_values="?").dropna()
    cars.to_csv(tmp_path / "cars.csv", index=False)
    model = {"method": "polynomial", "vary": {"degree": {"from": 1, "to": 10}}}
    results = on_file(tmp_path / "cars.csv", "mpg", model, features=["horsepower"])
    assert_scores(results, reference.values("auto_poly")["fits"], 1e-9)


def test_reshuffling_does_not_make_degree_2_beat_degree_3(reference):
    data = {
        "file": str(reference.data("Auto_original")),
        "target": "mpg",
        "features": ["horsepower"],
    }
    models = {f"degree {d}": {"method": "polynomial", "params": {"degree": d}} for d in (1, 2, 3)}
    pairs = biasvar.run({"data": data, "models": models, "replicates": 300}).comparison
    won = pairs[pairs.difference < -pairs.half_width]
    assert set(zip(won.model, won.other, strict=True)) == {
        ("degree 2", "degree 1"),
        ("degree 3", "degree 1"),
    }


@pytest.mark.parametrize(
    ("key", "file", "target"),
    [
        ("advertising", "Advertising", "sales"),
        ("income1", "Income1", "Income"),
        ("income2", "Income2", "Income"),
    ],
)
def test_least_squares(reference, key, file, target):
    results = on_file(reference.data(file), target, {"method": "linear"})
    assert_scores(results, [reference.values("lm")[key]], 1e-9)
    assert_coefficients(results, reference.values("lm")[key], 1e-9)


def test_prostate_with_its_test_set(reference, tmp_path):
    table = pd.read_csv(reference.data("prostate"))
    for name, rows in table.groupby("train"):
        rows.drop(columns="train").to_csv(tmp_path / f"{name}.csv", index=False)
    train, test = tmp_path / "True.csv", str(tmp_path / "False.csv")
    line = on_file(train, "lpsa", {"method": "linear"}, test=test)
    expected = reference.values("lm")["prostate"]["test_mse"]
    assert metric(line, "test_mse") == pytest.approx(expected, rel=1e-9)
    ridge = reference.values("ridge_prostate")
    results = on_file(train, "lpsa", {"method": "ridge", "vary": {"penalty": ridge["lambda"]}})
    np.testing.assert_allclose(results.coefficients.estimate, np.ravel(ridge["coef"]), rtol=1e-8)


@pytest.mark.parametrize(
    ("values", "file", "target", "method", "rtol"),
    [
        ("spline_income1_exact", "Income1", "Income", "smoothing_spline", 1e-7),
        ("spline_mcycle_exact", "mcycle", "accel", "smoothing_spline", 1e-7),
        ("tps_income2", "Income2", "Income", "thin_plate", 1e-4),
    ],
)
def test_splines(reference, values, file, target, method, rtol):
    fits = reference.values(values)["fits"]
    model = {"method": method, "vary": {"df": [fit["df_asked"] for fit in fits]}}
    assert_scores(on_file(reference.data(file), target, model, standardize=False), fits, rtol)


def test_local_averages(reference, tmp_path):
    values = reference.values("kernel_knn")
    mcycle, income = (
        pd.read_csv(reference.data(name)).to_numpy() for name in ("mcycle", "Income2")
    )
    for fit in values["nw"]:
        model = {"method": "kernel", "params": {"bandwidth": fit["sd"]}}
        results = analyse(tmp_path, *mcycle.T, model, at=fit["x"])
        np.testing.assert_allclose(predicted(results), fit["untruncated"], rtol=1e-9)
    for fit in values["knn_reg"]:
        model = {"method": "knn", "params": {"k": fit["k"]}}
        results = analyse(tmp_path, income[:, 1:3], income[:, 3], model, at=fit["x_new"])
        np.testing.assert_allclose(predicted(results), fit["pred"], rtol=1e-9)


def test_logistic_with_a_text_predictor(reference):
    fit = reference.values("logistic")["saheart_all"]
    results = on_file(reference.data("SAheart"), "chd", {"method": "logistic"}, cv={})
    assert_coefficients(results, fit, 1e-6)
    assert metric(results, "train_error") == pytest.approx(fit["train_error"])


@pytest.mark.parametrize("name", ["Income1", "Income2"])
def test_sigmoid(reference, name):
    c, *slopes = reference.values("sigmoid_nls")[name.lower()]["coef"].values()
    results = on_file(reference.data(name), "Income", {"method": "sigmoid"}, cv={})
    np.testing.assert_allclose(results.coefficients.estimate, [*slopes, c], rtol=1e-5)


@pytest.mark.parametrize(
    ("name", "model"),
    [
        ("Filip", {"method": "polynomial", "params": {"degree": 10}}),
        ("Longley", {"method": "linear"}),
        ("Pontius", {"method": "polynomial", "params": {"degree": 2}}),
        ("Rat42", {"method": "sigmoid"}),
        ("Wampler1", {"method": "polynomial", "params": {"degree": 5}}),
        ("Wampler5", {"method": "polynomial", "params": {"degree": 5}}),
    ],
)
def test_nist(reference, name, model):
    certified = reference.values("nist_certified")[name]
    rss = (
        metric(on_file(reference.data(f"nist_{name}"), "y", model, cv={}), "train_mse")
        * certified["n"]
    )
    assert rss == pytest.approx(certified["rss"], rel=1e-7, abs=1e-7 * (name == "Wampler1"))


def test_esl_mixture(reference, tmp_path):
    values = reference.values("mixture")
    train, lattice = (
        pd.read_csv(reference.data(f"mixture_{part}")) for part in ("train", "lattice")
    )
    cases = [({"method": "linear"}, values["linear"])]
    cases += [({"method": "knn", "params": {"k": f["k"]}}, f) for f in values["knn"][:8]]
    for model, fit in cases:
        x, at = train[["x1", "x2"]], lattice[["x1", "x2"]]
        results = analyse(tmp_path, x, train.y, model, at=at, cv={"loo": True})
        wrong = np.where(predicted(results) == 1, 1 - lattice.prob, lattice.prob)
        assert lattice.marginal @ wrong == pytest.approx(fit["lattice_test"], abs=1e-6)
        assert metric(results, "train_error") == pytest.approx(fit["train"])
        if "loocv" in fit:
            assert metric(results, "loo_error") == pytest.approx(fit["loocv"])


def test_esl_bayes_error(reference):
    scenario = {"mixture": {"file": str(reference.data("mixture_means"))}, "n": 200, "test": 8192}
    results = simulate(scenario, {"method": "linear"}, 100)
    assert_within_error(results, "bayes_error", reference.values("mixture")["bayes_whole_plane"])
