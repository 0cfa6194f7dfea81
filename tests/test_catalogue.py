"""Each shipped study shows what it is there to show. The slow ones run with fewer replicates."""

from pathlib import Path

import numpy as np
import pytest
from pictures import captioned
from ruamel.yaml import YAML
from scipy import stats

import biasvar
from biasvar.tables.findings import findings

STUDIES = Path(__file__).parents[1] / "config" / "studies"


@pytest.fixture
def results(request, monkeypatch):
    """Runs the study that the test is named after, with any settings changed."""

    def run(**changes):
        monkeypatch.chdir(STUDIES)
        file = Path(request.node.originalname.removeprefix("test_") + ".yaml")
        made = biasvar.run(YAML(typ="safe").load(file) | changes)
        assert findings(made)
        return made

    return run


def path(results, metric, model, where="n > 0"):
    rows = results.summary.query(f"metric == @metric and model == @model and ({where})")
    assert len(rows)
    return rows.sort_values("flexibility", kind="stable")


def best(rows):
    return rows.loc[rows.estimate.idxmin()]


def agrees(estimate, mcse, expected, slack=0.0):
    """Within four Monte Carlo errors; `slack` is the rounding of a quoted number."""
    return np.all(np.abs(np.asarray(estimate) - expected) <= 4 * np.asarray(mcse) + slack)


def beats(results, model, other, where="n > 0"):
    pairs = results.comparison.query(f"model == @model and other == @other and ({where})")
    assert len(pairs)
    return (pairs.difference < -pairs.half_width).all()


def rising(values):
    return len(values) > 1 and (np.diff(np.asarray(values, float)) > 0).all()


def shows(results, *figures):
    return set(figures) <= set(results.figures)


def test_every_study_has_a_test():
    names = [file.stem for file in STUDIES.glob("*.yaml")]
    assert names and all(f"test_{name}" in globals() for name in names)


def test_overfitting(results):
    r, chosen = results(), {}
    for truth in r.summary.truth.unique():
        test, train, bias2, variance, noise = (
            path(r, metric, "spline", f"truth == '{truth}'")
            for metric in ("test_mse", "train_mse", "bias2", "variance", "noise")
        )
        assert test.df.to_numpy()[[0, -1]] == pytest.approx([2, 40])
        assert rising(-train.estimate) and train.estimate.iloc[-1] < 0.3
        assert rising(variance.estimate) and rising(-bias2.estimate[test.df.to_numpy() < 15])
        assert (noise.estimate == 1).all() and (test.estimate > 1).all()
        parts = bias2.estimate.to_numpy() + variance.estimate.to_numpy() + 1
        assert test.estimate.to_numpy() == pytest.approx(parts)
        line = path(r, "test_mse", "line", f"truth == '{truth}'")
        assert test.estimate.iloc[0] == pytest.approx(line.estimate.item())
        chosen[truth] = best(test).df
    order = ["Nearly linear", "Moderately non-linear", "Highly non-linear"]
    assert rising([2, *(chosen[truth] for truth in order), 12])
    assert shows(r, "fits", "decomposition")


def test_parametric(results):
    r = results(replicates=100)
    for design in ("fixed", "random"):
        bias2, variance = (
            path(r, metric, "polynomial", f"design == '{design}'").set_index("complexity")
            for metric in ("bias2", "variance")
        )
        assert (bias2.estimate.loc[:2] > 0.1).all()
        assert bias2.estimate.loc[3:].to_numpy() == pytest.approx(0, abs=1e-12)
        assert rising(variance.estimate.loc[3:])
    # On a fixed design, the line's bias at each x is that of a line fitted to the truth.
    truth = np.polynomial.Polynomial([1, 10, -27, 20])
    x = r.samples.query("design == 'fixed' and replicate == 0").x1
    at = r.pointwise.query("design == 'fixed' and model == 'line'")
    gap = np.polyval(np.polyfit(x, truth(x), 1), at.x1) - truth(at.x1)
    assert at.bias2.to_numpy() == pytest.approx(np.asarray(gap) ** 2, abs=1e-9)
    cut = r.pointwise.query("design == 'fixed' and model == 'one cut' and x1 != 0.5")
    assert cut.mean_fit.round(9).groupby(cut.x1 < 0.5).nunique().tolist() == [1, 1]
    assert beats(r, "neural net", "quadratic")


def test_smoothers(results):
    r = results(replicates=100)
    for model in ("kNN", "Gaussian kernel", "fixed radius", "spline"):
        test = path(r, "test_mse", model)
        assert rising(test.df) and test.df.iloc[0] < 4 and test.df.iloc[-1] > 40
        assert 6 < best(test).df < 20
    train, test = (path(r, metric, "kNN").iloc[-1] for metric in ("train_mse", "test_mse"))
    assert (train.complexity, train.df) == (1, pytest.approx(100))
    assert train.estimate == pytest.approx(0, abs=1e-12)
    assert test.estimate > 2  # it repeats one noisy response, so it pays the noise twice
    assert shows(r, "effective_df", "window")


def test_income(results):
    r = results(replicates=200)
    x = r.samples
    assert x.x1.between(10, 22).all() and x.x2.between(20, 188).all() and (x.n == 30).all()
    train, variance = (path(r, metric, "thin-plate") for metric in ("train_mse", "variance"))
    assert train.estimate.iloc[-1] == pytest.approx(0, abs=1e-6)
    assert rising(variance.estimate)
    # The interpolant passes the noise on in full, and the right form averages it away.
    assert variance.estimate.iloc[-1] > 7**2 > 4 * path(r, "variance", "sigmoid").estimate.item()
    assert (
        path(r, "bias2", "sigmoid").estimate.item() < path(r, "bias2", "plane").estimate.item() / 5
    )
    surface = r.surfaces
    true = 100 / (1 + np.exp(17.5 - surface.x1 - 0.015 * surface.x2))
    assert set(surface.model) == {"plane", "sigmoid", "thin-plate"}
    assert np.allclose(surface.true_value, true)
    assert beats(r, "sigmoid", "thin-plate") and beats(r, "thin-plate", "plane")
    assert shows(r, "surfaces")


def test_advertising(results):
    r = results()
    terms = r.coefficients.set_index("term").loc[["intercept", "TV", "radio", "newspaper"]]
    assert terms.target.to_numpy() == pytest.approx([2.94, 0.046, 0.189, 0], abs=1e-9)
    assert agrees(terms.bias, terms.bias_mcse, 0)
    assert agrees(terms.empirical_se, terms.empirical_se_mcse, terms.se.to_numpy())
    assert agrees(terms.coverage, terms.coverage_mcse, 0.95)
    assert (terms.coverage_mcse < 0.004).all()
    # A slope's standard error is about σ / (√n · sd(x)), and a uniform's sd is its width over √12.
    widths = np.array([300, 50, 115])
    assert terms.se.to_numpy()[1:] == pytest.approx(1.7 * np.sqrt(12 / 200) / widths, rel=0.02)
    assert shows(r, "coefficients", "effects")
    lesson = captioned(r, "effects")[1]
    assert "0.046 for each unit of TV" in lesson and "not clearly with newspaper" in lesson
    assert findings(r)[0].startswith("The coefficients of least squares show no bias")


def test_mixture(results):
    r = results(replicates=60)
    test, train = (path(r, metric, "kNN") for metric in ("test_error", "train_error"))
    bayes = path(r, "bayes_error", "kNN").estimate.iloc[0]
    assert (r.summary.query("metric == 'test_error'").estimate > bayes).all()
    assert test.df.to_numpy() == pytest.approx(200 / test.complexity.to_numpy())
    assert train.estimate.iloc[-1] == 0
    assert 5 <= best(test).complexity <= 31
    assert best(test).estimate + 0.02 < test.estimate.iloc[-1] < 2 * bayes * (1 - bayes)
    assert beats(r, "15-NN", "linear regression") and beats(r, "15-NN", "logistic")
    # 1-NN's regions are the Voronoi cells of the training points.
    cells, points = r.surfaces.query("model == 'kNN' and complexity == 1"), r.samples.iloc[:200]
    offsets = cells[["x1", "x2"]].to_numpy()[:, None] - points[["x1", "x2"]].to_numpy()
    nearest = (offsets**2).sum(axis=2).argmin(axis=1)
    assert (cells.predicted_class.to_numpy() == points.y.to_numpy()[nearest]).all()
    assert (cells.true_class == (cells.true_value > 0.5)).all()
    assert shows(r, "boundaries", "effective_df")


def test_logistic(results):
    r = results()
    curve, line = (r.pointwise[r.pointwise.model == model] for model in ("logistic", "line"))
    assert np.allclose(curve.true_value, stats.logistic.cdf(curve.x1, 55, 9))
    assert (curve.mean_fit - curve.true_value).abs().max() < 0.02
    assert (line.mean_fit - line.true_value).abs().max() > 0.12
    assert line.mean_fit.min() < 0 and line.mean_fit.max() > 1
    assert findings(r)[0].startswith("logistic has the lowest test MSE of the probabilities")
    assert shows(r, "fitted_models")


def test_digits(results):
    r = results(replicates=2)
    tuned = r.tuned.set_index("model")
    assert tuned.error["kNN"] < 0.02 < tuned.error["logistic"] < 0.04
    assert beats(r, "kNN", "logistic")
    for model, counts in r.confusion.groupby("model"):
        matrix = counts.pivot(index="observed", columns="predicted", values="count").to_numpy()
        assert matrix.shape == (10, 10) and matrix.sum() == 1797
        assert 1 - matrix.trace() / 1797 == pytest.approx(tuned.error[model], abs=0.005)
    assert shows(r, "confusion", "images")


def test_losses(results):
    r = results(replicates=60)
    found = r.minimisers
    assert found.minimiser.tolist() == ["mean", "median", "likeliest class"]
    assert agrees(found.simulated, found.mcse, [1.5, stats.chi2.median(3) / 2, 2])
    assert found.simulated[0] - found.simulated[1] > 10 * found.mcse.max()
    assert beats(r, "kNN mean", "kNN median", "loss == 'squared'")
    assert beats(r, "kNN median", "kNN mean", "loss == 'absolute'")
    assert shows(r, "minimisers", "fits")


def test_consistency(results):
    r = results(replicates=30)
    excess = path(r, "excess_mse", "kNN")
    least = excess.loc[excess.groupby("n").estimate.idxmin()]
    assert least.n.iloc[[0, -1]].tolist() == [25, 10000]
    assert rising(-least.estimate) and least.estimate.iloc[-1] < 0.001
    assert rising(least.complexity)
    assert rising(-(least.complexity / least.n).iloc[::2])
    # For x uniform and f = sin 2πx, E[XXᵀ]⁻¹E[XY] is (3/π, −6/π), which leaves 1/2 − 3/π².
    line = r.coefficients.query("n == 10000")
    assert agrees(line.estimate, line.bias_mcse, [3 / np.pi, -6 / np.pi])
    assert (line.bias_mcse < 0.01).all()
    bias2 = path(r, "bias2", "line", "n >= 1000")
    assert bias2.estimate.to_numpy() == pytest.approx(0.5 - 3 / np.pi**2, abs=0.001)
    assert shows(r, "trends", "best_complexity")


def test_dimension_geometry(results):
    r = results()
    edge, nearest = (
        r.cube_edge.query("dimension == 20"),
        r.nearest_distance.query("dimension == 20"),
    )
    for rows, quoted in [
        (edge, [0.708, 0.794, 0.891]),
        (nearest, [0.780, 0.720]),
        (r.share_inside, [0.4, 0.16, 0.064, 0.026]),
    ]:
        assert rows.formula.round(3).tolist() == quoted
        assert agrees(rows.simulated, rows.mcse, rows.formula.to_numpy())
        assert (rows.mcse < 0.004).all()
    needed = r.points_needed.query("density == 100 and dimension == 20").formula.item()
    assert needed == pytest.approx(100**20)


def test_dimension_prediction(results):
    r = results(replicates=100)

    def against_p(metric, truth):
        return path(r, metric, "1-NN", f"truth == '{truth}'").set_index("p")

    mse, bias2 = (against_p(metric, "Peak at the origin") for metric in ("test_mse", "bias2"))
    assert rising(mse.estimate)
    assert agrees(mse.estimate[[5, 10]], mse.mcse[[5, 10]], [0.353, 0.988], slack=0.0005)
    assert bias2.estimate[10] > 0.99 * mse.estimate[10]
    mse, variance = (against_p(m, "Cubic in one predictor") for m in ("test_mse", "variance"))
    assert agrees(mse.estimate[10], mse.mcse[10], 0.24, slack=0.005)
    assert (variance.estimate > 0.8 * mse.estimate).all()
    assert beats(r, "kNN", "least squares", "p <= 4") and beats(r, "least squares", "kNN", "p >= 6")
    assert any(text.startswith("least squares") and "p ≥ 6" in text for text in findings(r))


def test_cross_validation(results):
    r = results()
    selectors = ["kfold5", "kfold10", "loo", "monte_carlo", "gcv"]
    for n in (67, 250):
        test = best(path(r, "test_mse", "spline", f"n == {n}"))
        for selector in selectors:
            cv = path(
                r, f"{selector}_mse", "spline", f"n == {n} and complexity == {test.complexity}"
            )
            # Training on fewer rows costs at most about the variance's share of the error.
            assert agrees(cv.estimate, cv.mcse, test.estimate, slack=0.06 * test.estimate)
    chosen = r.selection_summary.set_index(["rule", "n", "selector"]).sort_index()
    least, cautious = chosen.loc["min"], chosen.loc["one_se"]
    assert set(least.loc[67].index) == set(selectors) == {*cautious.loc[67].index, "gcv"}
    assert (chosen.regret > 0).all() and (least.regret[250] < least.regret[67]).all()
    both = cautious.index
    assert (cautious.median_complexity < least.median_complexity[both]).all()
    assert (cautious.regret > least.regret[both]).all()
    # Leave-one-out is nearly unbiased at each df, so the flattery is the minimum's doing.
    assert least.optimism[67, "loo"] > 2 * least.optimism_mcse[67, "loo"]
    assert shows(r, "splits", "cross_validation", "selection")


def test_flexibility(results):
    r = results(replicates=20)
    tuned = r.tuned.set_index("model")
    assert len(tuned) == 9 and len(r.comparison) == 9 * 8 and (r.comparison.half_width > 0).all()
    assert set(tuned.error.nsmallest(3).index) == {"SVM", "boosting", "quadratic"}
    assert beats(r, "bagging", "tree") and beats(r, "boosting", "lasso")
    assert tuned.loc[["least squares", "quadratic"], "size"].tolist() == [11, 66]
    assert tuned.df["ridge"] < 11 < tuned.df["kNN"]
    parametric = {model["name"]: model["parametric"] for model in r.manifest["models"]}
    assert parametric["least squares"] is True and parametric["kNN"] is False
    df = r.tuned_metrics.query("metric == 'df_covariance'").set_index("model").estimate
    assert rising(df[["lasso", "least squares", "kNN", "quadratic", "bagging", "boosting"]])
    assert df["tree"] > 2 * tuned.complexity["tree"]  # choosing the splits costs freedom too
    assert shows(r, "ranking", "interpretability")


def test_ensembles(results):
    r = results(replicates=40)
    for where in ("noise_sd == 1", "noise_sd == 10"):
        tree, bagged = (
            {name: path(r, name, model, where).iloc[end] for name in ("bias2", "variance")}
            for model, end in (("tree", -1), ("bagging", 0))
        )
        assert bagged["variance"].estimate < tree["variance"].estimate / 5
        assert 0 < bagged["bias2"].estimate - tree["bias2"].estimate < tree["variance"].estimate / 8
        bias2, seed = (path(r, name, "bagging", where) for name in ("bias2", "variance_seed"))
        assert agrees(bias2.estimate, bias2.mcse, bagged["bias2"].estimate)
        assert agrees(
            seed.estimate * seed.complexity,
            seed.mcse * seed.complexity,
            seed.estimate.iloc[0] * 100,
        )
        for model in ("random forest", "boosting"):
            assert rising(path(r, "variance", model, where).estimate)
            assert rising(-path(r, "bias2", model, where).estimate.iloc[:15])
    quiet, loud = (path(r, "test_mse", "random forest", f"noise_sd == {sd}") for sd in (1, 10))
    assert best(loud).complexity <= 3 and best(quiet).complexity >= 5
    assert beats(r, "random forest", "bagging", "noise_sd == 10")
    assert beats(r, "boosting", "random forest", "noise_sd == 1")
    boosted = path(r, "test_mse", "boosting", "noise_sd == 10")
    assert (
        5 <= best(boosted).complexity <= 30
        and boosted.estimate.iloc[-1] > 1.2 * best(boosted).estimate
    )
    assert shows(r, "bagging", "seed", "features", "boosting", "variance_sources")


def test_double_descent(results):
    r, n = results(replicates=60), 100
    rows = path(r, "test_mse", "least squares").set_index("p")
    assert rows["median"].idxmax() == n - 1 and rows.heavy_tail[n - 1]
    assert rising(rows["median"].loc[: n - 1]) and rising(-rows["median"].loc[n - 1 : 170])

    def closed_form(p):
        """Centring leaves n − 1 rows; the intercept adds a share 1/n of the error."""
        if p < n - 1:
            return (1 + 1 / n) * (1 + p / (n - p - 2))
        return (1 + 1 / n) * (1 + 4 * (1 - (n - 1) / p) + (n - 1) / (p - n))

    far = rows[abs(rows.index - (n - 1)) >= 4]
    assert agrees(far.estimate, far.mcse, [closed_form(p) for p in far.index])
    ridge = r.tuned.query("model == 'ridge'").set_index("p").error
    assert ridge.loc[90:110].max() < min(ridge[200], rows["median"][n - 1] / 20)
    # With one truth and more of its predictors, the error falls, peaks and falls again.
    added = path(r, "test_mse", "first predictors").set_index("complexity")["median"]
    assert added[11] < added[1] / 2 and added.idxmax() == 39 and added[62] < added[42] / 2
    assert "falls, then peaks" in captioned(r, "closed_form")[1]


def test_segmentation(results):
    r = results()
    pixels, curve = r.pixels, r.within_cluster.set_index("clusters").error
    colours = pixels[["red", "green", "blue"]]
    centres = pixels[["centre_red", "centre_green", "centre_blue"]].to_numpy()
    assert pixels.cluster.nunique() == 3
    assert np.allclose(colours.groupby(pixels.cluster).transform("mean"), centres, atol=1e-4)
    assert curve[3] == pytest.approx(((colours - centres) ** 2).sum(axis=1).mean())
    assert curve[1] == pytest.approx(colours.var(ddof=0).sum())
    assert rising(-curve) and curve[2] - curve[3] > 10 * (curve[3] - curve[4])
    assert shows(r, "segmentation", "within_cluster")


def test_sparsity(results):
    r = results()
    for subsets in ("forward", "best subset"):
        assert beats(r, "lasso", subsets, "snr < 0.5") and beats(r, subsets, "lasso", "snr > 3")
    tuned = r.tuned_metrics.pivot(index=["metric", "snr"], columns="model", values="estimate")
    error, nonzeros = tuned.loc["relative_test_error"], tuned.loc["nonzeros"]
    assert (error["relaxed lasso"] < error.min(axis=1) + 0.006).all()
    assert (error.max(axis=1) > error.min(axis=1) + 0.01).all()
    assert (nonzeros["lasso"] > nonzeros["best subset"] + 1).all()
    assert shows(r, "error", "nonzeros", "coefficient_paths", "chosen")


def test_error_estimates(results):
    r = results()

    def excess(selector, model, complexity):
        """How far an estimate is above the true error, as a share of it."""
        estimate, truth = (
            path(r, f"{source}_mse", model, f"complexity == {complexity}").estimate.item()
            for source in (selector, "test")
        )
        return estimate / truth - 1

    # Fitting on fewer rows overstates the error, the more so the fewer they are.
    loo, kfold, bootstrap = (
        excess(s, "least squares", 20) for s in ("loo", "kfold10", "bootstrap")
    )
    assert abs(loo) < 0.04 and loo < kfold < 0.1 and bootstrap > 0.2
    # Cp estimates the error at the training rows, which is less; BIC is no estimate at all.
    assert excess("cp", "least squares", 20) < -0.04 and excess("bic", "least squares", 20) > 0.2
    # 1-NN's training error of 0 fools the .632 rule, and .632+ mends most of that.
    assert excess("boot632", "kNN", 1) < -0.3 and excess("boot632plus", "kNN", 1) > -0.15
    chosen = r.selection_summary.query("rule == 'min'").set_index(["model", "selector"]).regret
    assert chosen["kNN", "boot632"] > 2 * chosen["kNN", "boot632plus"]
    # The bootstrap is far too high, and yet chooses about as well as any.
    assert chosen["least squares", "bootstrap"] < 1.25 * chosen["least squares"].min()
    assert shows(r, "estimates", "selection")
