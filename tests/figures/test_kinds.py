"""What is drawn is what the tables hold."""

import numpy as np
import pytest
from pictures import captioned, lines

import biasvar
from biasvar.figures import style
from biasvar.figures.draw import draw
from biasvar.figures.kinds.closed_form import formula, risk, sweeps
from biasvar.figures.view import View
from biasvar.tables.results import ResultTables


def estimates(results, model, metric, column="estimate"):
    rows = results.summary.query("model == @model and metric == @metric")
    return rows.sort_values("flexibility")[column].to_numpy()


def test_the_decomposition_is_the_summary_with_flexibility_to_the_right(study, drawn):
    knn, polynomial = drawn("curve", "decomposition")[0].axes
    for label, metric in {"Test MSE": "test_mse", "Bias²": "bias2", "Variance": "variance"}.items():
        assert lines(knn)[label].get_ydata() == pytest.approx(
            estimates(study("curve"), "knn", metric)
        )
    assert list(lines(knn)["Test MSE"].get_xdata()) == [16, 8, 4, 2, 1]
    assert knn.xaxis_inverted()
    assert not polynomial.xaxis_inverted()
    assert lines(knn)["Noise floor"].is_dashed()
    assert lines(knn)["Noise floor"].get_ydata() == pytest.approx(0.3**2)
    best = min(estimates(study("curve"), "knn", "test_mse"))
    assert lines(knn)["Best complexity"].get_ydata() == pytest.approx([best])


@pytest.mark.parametrize(
    ("name", "figure", "model", "metric", "column", "reach", "words"),
    [
        ("mixture", "error_curves", "knn", "train_error", "mcse", 2, "Monte Carlo"),
        ("own classes", "error_curves", "knn", "train_error", "se", 1, "over rows"),
    ],
)
def test_bands_are_monte_carlo_errors_or_errors_over_rows(
    study, drawn, name, figure, model, metric, column, reach, words
):
    figure, caption = drawn(name, figure)
    band = figure.axes[0].collections[0].get_paths()[0].vertices
    half = np.ptp(band[band[:, 0] == 16, 1]) / 2
    assert half == pytest.approx(reach * estimates(study(name), model, metric, column)[0])
    assert words in caption


def test_refits_are_twenty_faint_lines_at_three_complexities(study, drawn):
    figure, caption = drawn("curve", "refits")
    assert [ax.get_title().split("\n")[0] for ax in figure.axes[:4]] == [
        "<b>R&D_50% $x$",
        *["knn"] * 3,
    ]
    one_nn, beneath = figure.axes[3], figure.axes[7]
    assert len(one_nn.collections[0].get_segments()) == 20
    x, truth = lines(one_nn)["Truth"].get_data()
    assert truth == pytest.approx(np.sin(6 * np.asarray(x)))
    assert np.median(lines(beneath)["Variance"].get_ydata()) == pytest.approx(0.3**2, rel=0.3)
    assert "spread between replicates" in caption


def test_one_nn_has_no_training_error_at_df_n(drawn):
    figure = drawn("curve", "effective_df")[0]
    training = lines(figure.axes[0])[style.PART + "knn"]
    assert training.get_xydata()[-1] == pytest.approx([40, 0], abs=1e-12)
    assert "_poly" in [text.get_text() for text in figure.legends[0].get_texts()]


def test_boundaries_include_the_voronoi_cells_and_bayes(study, drawn):
    axes = {ax.get_title().split("\n")[0]: ax for ax in drawn("mixture", "boundaries")[0].axes}
    assert {"line", "knn, k = 1", "Bayes classifier"} <= set(axes)
    [cells] = [c for c in axes["knn, k = 1"].collections if hasattr(c, "get_segments")]
    points = study("mixture").samples.query("replicate == 0")[["x1", "x2"]].to_numpy()
    middles = np.mean(cells.get_segments(), axis=1)
    middles = middles[np.abs(middles).max(axis=1) < 10]
    nearest = np.sort(np.linalg.norm(middles[:, None] - points, axis=2))
    assert len(middles) > len(points)
    assert nearest[:, 0] == pytest.approx(nearest[:, 1])


def test_the_ranking_is_in_order_with_paired_differences(study, drawn):
    errors, gaps = drawn("mixture", "ranking")[0].axes
    tuned = study("mixture").tuned.sort_values("error")
    assert [label.get_text() for label in errors.get_yticklabels()] == list(tuned["model"])
    assert gaps.containers[0][0].get_xdata()[0] == pytest.approx(np.ptp(tuned["error"]))


def test_the_confusion_matrix_counts_every_row_under_its_own_class(study, drawn):
    [ax] = drawn("own classes", "confusion")[0].axes
    names = [label.get_text() for label in ax.get_yticklabels()]
    cells = {tuple(names[k] for k in t.get_position()[::-1]): int(t.get_text()) for t in ax.texts}
    table = study("own classes").confusion.query("count > 0")
    assert cells == table.set_index(["observed", "predicted"])["count"].to_dict()


def test_each_split_holds_out_its_share(drawn):
    held = [ax.collections[0].get_array() == -1 for ax in drawn("curve", "splits")[0].axes]
    assert [h.sum(axis=1).tolist() for h in held] == [[4] * 5, [1] * 20, [6] * 4]
    assert all(h.sum(axis=0).tolist() == [1] * 20 for h in held[:2])


def test_coefficients_close_in_on_the_best_line():
    scenario = {"truth": "sin(2*pi*x)", "n": [20, 100, 1000], "noise_sd": 0.1, "test": 10}
    results = biasvar.run({"scenario": scenario, "models": {"line": "linear"}, "replicates": 20})
    intercept, slope = map(lines, draw(results, "convergence").axes)
    assert intercept["Population value"].get_ydata() == pytest.approx(3 / np.pi, abs=0.01)
    assert slope["Mean estimate"].get_ydata()[-1] == pytest.approx(-6 / np.pi, abs=0.05)


def test_the_closed_form_matches_literal_minimum_norm_fits():
    rng, n = np.random.default_rng(0), 12
    for p in (3, 30):
        x, slopes = rng.normal(size=(4000, n, p)), np.full(p, 2 / np.sqrt(p))
        y = x @ slopes + rng.normal(size=(4000, n))
        means = x.mean(axis=1, keepdims=True)
        fitted = np.einsum("rpn,rn->rp", np.linalg.pinv(x - means, rcond=1e-10), y)
        intercept = y.mean(axis=1) - (means[:, 0] * fitted).sum(axis=1)
        errors = 1 + intercept**2 + ((fitted - slopes) ** 2).sum(axis=1)
        exact = risk(*np.array([n, p, 4.0, 1.0]))
        assert errors.mean() == pytest.approx(exact, abs=4 * errors.std() / np.sqrt(4000))
    assert np.isnan(risk(np.array(12.0), np.array([10.0, 11, 12]), 4.0, 1.0)).all()


def test_double_descent_has_the_median_at_the_peak_and_the_formula_beside_it(study, drawn):
    drawn_lines = lines(drawn("descent", "closed_form")[0].axes[0])
    rows = study("descent").summary.query("metric == 'test_mse'").set_index("p")
    assert [19, rows["median"][19]] in drawn_lines[style.RING].get_xydata().tolist()
    exact = dict(drawn_lines["Closed form"].get_xydata())
    for p in (2, 6, 40, 80):
        assert exact[p] == pytest.approx(rows["estimate"][p], abs=4 * rows["mcse"][p])


def test_the_closed_form_counts_omitted_predictors_as_noise():
    scenario = {"truth": "decaying_slopes", "x": "normal", "n": 15, "p": 40, "noise_sd": 0.5}
    model = {"method": "linear", "vary": {"predictors": [1, 4, 30, 40]}}
    study = {"scenario": scenario | {"test": 100}, "models": {"line": model}, "cv": {}}
    view = View(biasvar.run(study))
    exact = dict(zip(*formula(view, sweeps(view)[0]), strict=True))
    for row in view.summary.query("metric == 'test_mse'").itertuples():
        assert exact[row.complexity] == pytest.approx(row.estimate, abs=4 * row.mcse)


@pytest.mark.parametrize(
    ("change", "holds"),
    [
        ({"truth": {"A label": "x1"}}, True),
        ({"x": {"normal": {"rho": 0}}}, True),
        ({"x": ["Normal"], "test": [5]}, True),
        ({"x": {"normal": {"rho": [0, 0.5]}}}, True),  # the first sweep has rho = 0
        ({"x": {"normal": {"rho": [0.5, 0]}}}, False),
        ({"x": {"normal": {"rho": 0.5}}}, False),
        ({"x": ["ball", "normal"]}, False),
        ({"truth": {"x1": "x1^2"}}, False),
        ({"standardize": True}, False),
        ({"test": "origin"}, False),
        ({"design": "fixed"}, False),
    ],
)
def test_the_closed_form_is_drawn_only_where_it_holds(change, holds):
    scenario = {"truth": "x1", "x": "normal", "n": 10, "p": [1, 2, 3], "test": 5} | change
    study = {"scenario": scenario, "models": {"line": "linear"}, "cv": {}, "replicates": 1}
    view = View(biasvar.run(study))
    assert (formula(view, sweeps(view)[0]) is not None) == holds


def altered(results, summary):
    results = ResultTables(results.manifest, {**results.tables, "summary": summary})
    return captioned(results, "decomposition")


def test_a_polynomial_path_with_wild_fits_is_one_unbroken_curve():
    scenario = {"truth": "sin(2*pi*x)", "n": 30, "noise_sd": 0.5, "test": 100}
    path = {"method": "polynomial", "vary": {"degree": {"from": 0, "to": 12}}}
    results = biasvar.run({"scenario": scenario, "models": {"p": path}, "replicates": 100})
    means, medians = (estimates(results, "p", "test_mse", c) for c in ("estimate", "median"))
    assert means[-1] > 100 * medians[-1]
    for name, expected in (("fits", medians), ("error_curves", medians), ("decomposition", means)):
        figure, caption = captioned(results, name)
        ax = figure.axes[-1]
        assert lines(ax)["Test MSE"].get_ydata() == pytest.approx(expected)
        assert [line.get_color() for line in ax.lines].count(style.RUST) == 1
        assert ax.get_ylim()[1] < 3
        assert ("median" in ax.get_ylabel()) == ("medians" in caption) == (expected is medians)


def test_failed_complexities_leave_gaps_and_a_failed_model_is_named(study):
    summary = study("curve").summary.copy()
    failed = (summary["complexity"] == 8) | (summary["model"] == "_poly")
    summary.loc[failed, ["estimate", "median"]] = np.nan
    figure, caption = altered(study("curve"), summary)
    [ax] = figure.axes
    assert np.isnan(lines(ax)["Test MSE"].get_ydata()).tolist() == [0, 1, 0, 0, 0]
    assert "Gaps" in caption
    assert "Not shown: _poly" in caption


def test_an_exploding_polynomial_leaves_every_axis_readable():
    scenario = {"truth": "sin(x)", "x": "normal", "n": 30, "test": 40}
    path = {"method": "polynomial", "vary": {"degree": [1, 3, 10, 16, 18, 20]}}
    models = {"path": path, "wild": {"method": "polynomial", "params": {"degree": 18}}}
    results = biasvar.run({"scenario": scenario, "models": models, "replicates": 60})
    assert results.summary["estimate"].max() > 1e6
    for name in ("decomposition", "refits", "ranking"):
        limits = [(*ax.get_xlim(), *ax.get_ylim()) for ax in draw(results, name).axes]
        assert np.abs(limits).max() < 50, name


FLAKY = """
import numpy as np

class Flaky:
    def __init__(self, k=1):
        self.k = k

    def fit(self, x, y):
        if np.random.random() < 0.8:
            raise ValueError("no luck")
        self.slopes = np.polyfit(x[:, 0], y, self.k)

    def predict(self, x):
        return np.polyval(self.slopes, x[:, 0])
"""


def test_a_model_that_mostly_fails_leaves_no_empty_panel(tmp_path):
    (tmp_path / "flaky.py").write_text(FLAKY)
    flaky = {"method": f"{tmp_path / 'flaky.py'}:Flaky", "vary": {"k": [1, 3]}}
    scenario = {"truth": "sin(6*x)", "n": 30, "test": 20}
    study = {"scenario": scenario, "models": {"flaky": flaky, "knn": "knn"}, "cv": {}}
    results = biasvar.run(study | {"replicates": 40, "seed": 1})
    assert 0 in set(results.failures["replicate"])
    data, errors = draw(results, "fits").axes
    assert errors.get_title() == "knn" and "Truth" in lines(data)
    labels = [ax.get_xlabel() for ax in draw(results, "error_curves").axes]
    assert labels == ["k", "Neighbours, k"]
    struck = results.failures["replicate"].nunique()
    assert f"in {struck} of 40 replicates" in repr(results)


def test_an_exact_fit_is_drawn_at_zero_on_the_scale_of_the_others():
    scenario = {"truth": "1 + x^2", "n": 30, "noise_sd": 0, "test": "training"}
    results = biasvar.run({"scenario": scenario, "models": {"m": "polynomial"}, "replicates": 20})
    figure, caption = captioned(results, "decomposition")
    error = lines(figure.axes[0])["Test MSE"].get_ydata()
    assert not error[2:].any() and figure.axes[0].get_ylim()[1] > error[0] > 0.01
    assert "Test points: the training rows" in caption


@pytest.fixture(scope="module")
def rivals():
    scenario = {"truth": "sin(6*x1)", "n": [20, 45, 150], "p": [1, 2, 12], "noise_sd": 0.2}
    models = {"mine": {"method": "knn", "params": {"k": 3}}, "line": "linear"}
    return biasvar.run({"scenario": scenario | {"test": 50}, "models": models, "cv": {}})


def test_a_comparison_over_two_axes_opens_with_who_wins_where(rivals):
    assert rivals.figures[0] == "overview"
    texts = draw(rivals, "overview").axes[0].texts
    bold = {text.get_position() for text in texts if text.get_weight() == "bold"}
    labels, models = [s["label"] for s in rivals.manifest["scenarios"]], ["mine", "line"]
    unbeaten = rivals.comparison.query("difference <= half_width").itertuples()
    assert bold == {(models.index(row.model), labels.index(row.scenario)) for row in unbeaten}


def test_a_trend_has_a_row_for_each_model_and_ticks_at_its_values(rivals):
    axes = draw(rivals, "trend_decomposition").axes
    assert [ax.get_title().split("\n")[0] for ax in axes] == ["mine"] * 3 + ["line"] * 3
    assert list(axes[0].get_xticks()) == [20, 45, 150]
    assert axes[2].get_ylim() == axes[5].get_ylim()


def test_a_ranking_has_a_key_only_for_two_kinds_of_mark():
    cubic = {"method": "polynomial", "params": {"degree": 3}}
    study = {"scenario": {"truth": "sin(6*x)", "n": 40, "noise_sd": 0.1}, "cv": {}}
    models = {"cubic": cubic, "line": "linear"}
    assert not draw(biasvar.run(study | {"models": models}), "ranking").legends
    [key] = draw(biasvar.run(study | {"models": models | {"twin": cubic}}), "ranking").legends
    assert len(key.get_texts()) == 2


def test_one_nn_passes_through_its_data_and_a_window_holds_k_points(study):
    results = study("curve")
    data = results.figure("fits", model="knn").axes[0]
    points = results.samples.query("replicate == 0").sort_values("x1")[["x1", "y"]].to_numpy()
    assert lines(data)["Flexible: k = 1"].get_xydata() == pytest.approx(points)
    [ax] = results.figure("window", complexities=[8]).axes
    [averaged] = [c for c in ax.collections if c.get_label().startswith("Averaged")]
    inside = np.asarray(averaged.get_offsets())[averaged.get_sizes() > 0]
    assert len(inside) == 8
    assert lines(ax)["Prediction"].get_ydata()[0] == pytest.approx(inside[:, 1].mean(), abs=1e-5)


def test_the_scatter_of_choices_is_that_of_the_selection_table(study, drawn):
    bottom = drawn("curve", "cross_validation")[0].axes[2]
    shares = {x: top for (x, _), (_, top) in bottom.collections[0].get_segments() if top}
    results = study("curve")
    selector = results.manifest["tune"]["selector"]
    where = "model == 'knn' and loss == 'squared' and rule == 'min' and selector == @selector"
    chosen = results.selection.query(where, local_dict={"selector": selector}).complexity
    assert shares == pytest.approx((100 * chosen.value_counts(normalize=True)).to_dict())


def test_more_auc_is_better_and_is_the_area_under_the_curve(study, drawn):
    areas = estimates(study("ranked"), "knn", "test_auc")
    errors = captioned(study("ranked"), "error_curves")[0].axes[0]
    assert lines(errors)[style.STAR].get_ydata() == pytest.approx([areas.max()])
    x, y = lines(drawn("ranked", "roc")[0].axes[0])["line"].get_data()
    line = estimates(study("ranked"), "line", "test_auc")[0]
    assert np.trapezoid(y, x) == pytest.approx(line, abs=0.01)
    ranking = drawn("ranked", "ranking")[0].axes[0]
    assert np.all(np.diff(ranking.containers[0][0].get_xdata()) < 0)


def test_a_grid_is_sliced_through_its_best_setting(study):
    results, chosen = study("sparse"), {"model": "relaxed", "scenario": {"s": 1, "snr": 8}}
    rows = results.summary.query("model == 'relaxed' and s == 1 and snr == 8")
    rows = rows[rows.metric == "test_mse"]
    best = rows.loc[rows.estimate.idxmin()]
    [ax] = results.figure("decomposition", **chosen).axes
    assert f"relax = {best.param_relax:g}" in ax.get_title()
    assert lines(ax)[style.STAR].get_xydata().tolist() == [[best.complexity, best.estimate]]
    [ax] = results.figure("grid", **chosen).axes
    drawn_errors = np.concatenate([lines(ax)[f"relax = {r}"].get_ydata() for r in (0, 1)])
    assert sorted(drawn_errors) == sorted(rows.estimate)


def test_slopes_and_choices_are_those_of_the_coefficients(study):
    results, chosen = study("sparse"), {"model": "subset", "scenario": {"s": 1, "snr": 8}}
    rows = results.coefficients.query("model == 'subset' and s == 1 and snr == 8")
    [ax] = results.figure("coefficient_paths", **chosen).axes
    assert lines(ax)["x1"].get_ydata() == pytest.approx(rows[rows.term == "x1"].estimate.to_numpy())
    [ax] = results.figure("chosen", **chosen).axes
    shares = np.asarray(ax.collections[0].get_array())
    assert shares.sum(axis=0) == pytest.approx(100 * np.arange(6))  # a subset has its size
    assert shares[0, 1:] == pytest.approx(100)


def test_the_sources_stack_up_to_the_variance_and_every_model_has_a_flexibility():
    models = {
        "forest": {"method": "forest", "params": {"trees": 3, "features": 1}},
        "line": "linear",
    }
    scenario = {"truth": "x1", "n": 20, "p": 2, "test": 20}
    study = {"scenario": scenario, "models": models, "cv": {}, "replicates": 20}
    results = biasvar.run(study | {"metrics": ["variance_sources", "df_covariance"]})
    [ax] = results.figure("variance_sources").axes
    ends = [bar.get_x() + bar.get_width() for bar in ax.containers[2]]
    assert ends == pytest.approx([estimates(results, name, "variance")[0] for name in models])
    marks = lines(results.figure("interpretability").axes[0])
    for name, form in (("forest", "Non-parametric"), ("line", "Parametric")):
        assert marks[form].get_xdata() == pytest.approx(estimates(results, name, "df_covariance"))


def test_own_data_shows_held_out_predictions(study, drawn):
    figure, caption = drawn("own numbers", "predictions")
    rows = study("own numbers").predictions.query("model == 'line' and set == 'held_out'")
    assert figure.axes[0].lines[0].get_xdata() == pytest.approx(rows.prediction.to_numpy())
    assert "held out" in caption


def test_a_model_that_is_a_point_of_a_path_is_drawn_once():
    models = {"3-NN": {"method": "knn", "params": {"k": 3}}, "kNN": {"method": "knn"}}
    models["kNN"]["vary"] = {"k": [3, 19]}
    scenario = {"truth": "sin(6*x)", "n": 20, "noise_sd": 0.1, "test": 20}
    results = biasvar.run({"scenario": scenario, "models": models, "cv": {}, "replicates": 20})
    assert [text.get_text() for text in results.figure("shares").axes[0].get_yticklabels()] == [
        "3-NN"
    ]
    assert "3-NN" not in lines(results.figure("effective_df").axes[0])


def test_training_error_above_test_error_is_explained():
    scenario = {"truth": "x^2", "n": 30, "noise_sd": 0.01, "design": "fixed"}
    scenario["test"] = {"from": 0.15, "to": 0.3, "count": 9}  # where a line misses this truth least
    path = {"method": "polynomial", "vary": {"degree": [1, 2]}}
    study = {"scenario": scenario, "models": {"p": path}, "cv": {}, "replicates": 2}
    assert "because the design is fixed" in captioned(biasvar.run(study), "fits")[1]


def unexplained(rng, n):
    x = rng.normal(size=(n, 2))
    return x, x[:, 0] + rng.normal(size=n)


def test_a_scenario_without_a_truth_can_stand_beside_one_with_it():
    scenarios = [{"generate": unexplained, "n": 12}, {"beta": [1, 2], "n": 12}]
    results = biasvar.run({"scenario": scenarios, "models": {"r": "ridge"}, "replicates": 20})
    without, known = results.figure("decomposition").axes
    assert "Variance" in lines(without) and set(lines(known)) - set(lines(without)) >= {"Bias²"}
    assert len(results.figure("shares").axes[0].get_yticks()) == 1
    assert "Noise floor" not in lines(results.figure("effective_df").axes[0])


def test_no_lesson_is_drawn_from_a_flat_line():
    scenario = {"truth": "0.5", "noise": "bernoulli", "n": 20, "test": 30}
    study = {"scenario": scenario, "models": {"knn": "knn"}, "cv": {}, "replicates": 20}
    results = biasvar.run(study)
    figure, caption = captioned(results, "error_curves")
    assert caption.startswith("No fit is better than another")
    most_rigid = results.summary.complexity.max()
    assert lines(figure.axes[0])[style.STAR].get_xdata() == pytest.approx([most_rigid])
