"""Findings on studies in which a careless verdict would be confidently wrong."""

import re

import numpy as np
import pandas as pd
import pytest

import biasvar
from biasvar.tables.findings import findings
from biasvar.tables.paths import best_complexities, ties
from biasvar.tables.results import ResultTables
from biasvar.tables.sheets import sheets
from biasvar.tables.verdicts import comparisons, contests

SINE = {"truth": "sin(6*x)", "n": 40, "noise_sd": 0.3, "test": 100}
CUBIC = {"method": "polynomial", "params": {"degree": 3}}
CLASSIC = {"truth": "sin(2*pi*x)", "n": 30, "noise_sd": 0.5}


def run(scenario, models, replicates=20, **rest):
    return biasvar.run({"scenario": scenario, "models": models, "replicates": replicates} | rest)


def own(table, models, **rest):
    data = {"table": table, "target": "y"}
    return biasvar.run({"data": data, "models": models, "replicates": 2, "cv": {"kfold": 5}} | rest)


def sheet(results, name):
    found = next(sheet for sheet in sheets(results) if sheet.name == name)
    return pd.DataFrame({cells.heading.key: cells.values for cells in found.cells()})


def test_the_classic_polynomial_is_usually_better_and_sometimes_far_worse():
    results = run(CLASSIC, {"poly": "polynomial", "line": "linear"}, 200, seed=1)
    first, text = findings(results)[0], " ".join(findings(results))
    assert first.startswith("poly is usually better, but sometimes far worse")
    share = results.comparison.set_index("model").win_share["poly"]
    assert f"beats line in {share:.0%} of replicates" in first and "has the lowest" not in text
    assert sheet(results, "comparison").clear.tolist() == ["no"]
    # Had a wild fit turned up, and put its mean far above the line's, the verdict would stand.
    tuned, pairs = results.tuned.copy(), results.comparison.copy()
    tuned.loc[tuned.model == "poly", "error"] = 3.7
    pairs["difference"] = np.where(pairs.model == "poly", 3.2, -3.2)
    unlucky = ResultTables(
        results.manifest, {**results.tables, "tuned": tuned, "comparison": pairs}
    )
    assert findings(unlucky)[0] == first


def test_a_wild_loser_takes_nothing_from_a_clear_win():
    wild = {"method": "polynomial", "params": {"degree": 18}}
    first = findings(run(SINE, {"cubic": CUBIC, "line": "linear", "wild": wild}, 100, cv={}))[0]
    assert first.startswith("cubic has the lowest test MSE") and "next is line" in first
    assert "A few wild fits decide the comparison with wild" in first


def test_over_a_grid_usual_wins_are_kept_apart_from_clear_ones():
    wild = {"method": "polynomial", "params": {"degree": 14}}
    results = run(SINE | {"n": [20, 22, 24, 26]}, {"cubic": CUBIC, "wild": wild}, 50, cv={})
    first = findings(results)[0]
    assert first.startswith("cubic is usually better") and "in all 4 scenarios" in first
    assert re.search("Sometimes .*wild (is|are) far worse", first) and "clearly" not in first


def test_a_model_that_often_fails_gets_no_verdict_however_low_its_error():
    models = {"cubic": CUBIC, "line": "linear", "flat": {"method": "knn", "params": {"k": 30}}}
    results = run(SINE, models, cv={})

    def failing(share):
        shares = np.where(results.tuned.model == "cubic", share, 0.0)
        tuned = results.tuned.assign(failure_share=shares)
        return ResultTables(results.manifest, {**results.tables, "tuned": tuned})

    assert findings(failing(0.05))[0].startswith("cubic has the lowest")
    first, second = findings(failing(0.1))[:2]
    assert first.startswith("line has the lowest test MSE of those that can be ranked")
    assert second.startswith("cubic could not be fitted in 10% of replicates")
    pairs = comparisons(failing(0.1))
    assert not pairs.beats[(pairs.model == "cubic") | (pairs.other == "cubic")].any()
    assert next(contests(failing(0.1), "squared")).tied == ["cubic"]


def test_real_failures_reach_the_verdict():
    results = run(
        {"truth": "x", "n": 20, "noise_sd": 0.3}, {"s": "sigmoid", "line": "linear"}, 40, cv={}
    )
    text = " ".join(findings(results))
    assert "s could not be fitted in" in text and "has the lowest" not in text


def test_separated_fits_are_mentioned_and_their_coefficients_not_judged():
    rare = {"truth": "sigmoid(-4.5 + 2*x1)", "x": "normal", "p": 2, "n": 60, "noise": "bernoulli"}
    results = run(rare, {"m": "logistic"}, 50, cv={})
    share, text = results.summary.query("metric == 'separated'").estimate.item(), findings(results)
    assert any(f"separated for m in {share:.0%} of replicates" in finding for finding in text)
    assert not any("cover their targets" in finding for finding in text)


def tied_errors(results):
    """The test errors of the values between the first and the last that are called tied."""
    best, errors = best_complexities(results).iloc[0], results.summary.query("metric == 'test_mse'")
    ends = [float(value) for value in re.findall(r"[\d.]+", best.tied)] or [best.complexity]
    return errors[errors.complexity.between(0.99 * min(ends), 1.01 * max(ends))].estimate


@pytest.mark.parametrize("seed", range(3))
def test_ties_between_complexities_pass_common_sense(seed):
    sparse = {"truth": "3*x1 + 2*x2 + x3", "x": "normal", "p": 20, "n": 50}
    errors = tied_errors(run(sparse, {"m": "ridge"}, cv={}, seed=seed))
    assert errors.max() < 1.1 * errors.min()
    degrees = {"method": "polynomial", "vary": {"degree": {"from": 0, "to": 12}}}
    curved = CLASSIC | {"truth": "2*sin(2*pi*x) + x"}
    errors = tied_errors(run(curved, {"m": degrees}, 100, cv={}, seed=seed))
    assert errors.max() < 1.25 * errors.min()


def test_a_wide_bar_alone_makes_no_tie():
    mean, sound = np.array([0.315, 0.355, 0.4, 0.587]), np.ones(4, bool)
    manifest = {"simulated": True}
    assert ties(manifest, mean, np.array([0, 0.01, 0.1, 0.2]), sound, 0).tolist() == [0]
    assert ties(manifest, mean, np.array([0, 0.03, 0.01, 0.2]), sound, 0).tolist() == [0, 1]
    assert ties(manifest, mean, np.array([0, 0.03, 0.1, 0.2]), mean < 0.5, 0).tolist() == [0, 1, 2]


def test_of_unordered_settings_the_commonest_is_named():
    kernels = {"method": "sklearn.svm.SVR", "vary": {"kernel": ["linear", "poly", "rbf"]}}
    results = run({"truth": "x", "n": 20, "test": 20}, {"svr": kernels}, cv={"kfold": 3})
    counts = results.selection.query("rule == 'min'").setting.value_counts()
    said = [text for text in findings(results) if "most often chose" in text]
    assert said[0].endswith(f"kernel = {counts.idxmax()}: in {counts.max()} of 20 replicates.")


def test_a_lead_is_given_in_total_error_and_beyond_the_noise():
    results = run(SINE | {"noise_sd": 1, "n": 100}, {"cubic": CUBIC, "line": "linear"}, cv={})
    cubic, line = results.tuned.set_index("model").error[["cubic", "line"]]
    total, beyond = (line - cubic) / line, (line - cubic) / (line - 1)
    both = f"{total:.0%} of its total error and {beyond:.0%} of its error beyond the noise"
    assert both in findings(results)[0]


def test_auc_is_better_when_higher():
    wavy = {"truth": "sigmoid(4*sin(12*x))", "n": 80, "noise": "bernoulli", "test": 100}
    knn = {"method": "knn", "vary": {"k": [1, 7, 61]}}
    results = run(wavy, {"straight": "logistic", "knn": knn}, losses=["auc"], cv={"kfold": 3})
    text = findings(results)
    assert text[0].startswith("knn has the highest test AUC") and "straight, lower by" in text[0]
    assert "is greatest at k = 7" in text[1]
    assert sheet(results, "tuned").model.tolist() == ["knn", "straight"]
    assert sheet(results, "comparison").iloc[0][["model", "clear"]].tolist() == ["knn", "yes"]


def test_a_choice_on_a_grid_names_every_parameter():
    tree = {"method": "knn", "vary": {"k": [1, 4, 30], "metric": ["euclidean", "manhattan"]}}
    results = run(SINE | {"p": 2, "truth": "sin(6*x1)"}, {"m": tree}, cv={"kfold": 3})
    best = results.summary.query("metric == 'test_mse'").nsmallest(1, "estimate").iloc[0]
    choice = f"k = {best.setting}, metric = {best.param_metric}"
    assert choice in findings(results)[0] and sheet(results, "best_complexity").choice[0] == choice
    assert all(
        sheet(results, name).choice.str.contains("metric = ").all()
        for name in ("tuned", "selection")
    )


def test_with_no_truth_nothing_is_said_of_bias_or_noise():
    def generate(rng, n):
        x = rng.uniform(size=(n, 1))
        return x, np.sin(6 * x[:, 0]) + rng.normal(scale=0.3, size=n)

    results = run({"generate": generate, "n": 40}, {"knn": "knn", "line": "linear"})
    text = " ".join(findings(results))
    assert text.startswith("knn has the lowest") and not re.search("bias|noise|nan", text)


@pytest.fixture(scope="module")
def table():
    return pd.DataFrame(np.random.default_rng(0).normal(size=(200, 4)), columns=list("abce"))


KNN = {"method": "knn", "vary": {"k": [1, 5, 15]}}


def test_on_noise_no_model_is_crowned_though_one_beats_the_other(table):
    nearest = {"method": "knn", "params": {"k": 1}}
    results = own(table.rename(columns={"e": "y"}), {"line": "linear", "nearest": nearest})
    assert comparisons(results).beats.any()
    text = findings(results)
    assert re.match("No model is (clearly )?better than predicting the mean", text[0])
    assert "has the lowest" not in " ".join(text)


def test_a_real_winner_is_set_against_the_baseline_and_nesting_is_explained(table):
    results = own(
        table.assign(y=2 * table.a + table.e).drop(columns="e"), {"line": "linear", "knn": KNN}
    )
    text = findings(results)
    assert text[0].startswith("line has the lowest 5-fold CV MSE after tuning")
    assert text[1].startswith("The baseline, predicting the mean") and "Every model" in text[1]
    assert any("had no part in choosing" in finding for finding in text)
    error = results.tuned.set_index("model").error["knn"]
    quoted = re.search(r"nested 5-fold CV MSE of knn is ([\d.]+)", " ".join(text))
    assert float(quoted[1]) == pytest.approx(error, abs=0.06)


def test_cautions_come_first_however_few_findings_are_asked_for(table):
    leaky = table.assign(y=table.a + table.b, patient=np.arange(200) // 4)
    results = own(leaky, {"line": "linear", "knn": KNN})
    cautions = results.manifest["cautions"]
    assert len(cautions) == 2 and findings(results, 1)[:-1] == cautions
    assert repr(results).splitlines()[1:3] == [f"- {caution}" for caution in cautions]
    assert findings(results, 1)[-1].startswith("line has the lowest 5-fold CV MSE after tuning: 0.")


def test_on_labels_of_pure_noise_models_are_equal_and_tuning_flatters():
    noise = {
        "truth": "0.5",
        "noise": "bernoulli",
        "x": "normal",
        "n": [20, 30],
        "p": 10,
        "test": 50,
    }
    models = {
        "knn": {"method": "knn", "vary": {"k": [1, 3, 5, 7, 11]}},
        "one": {"method": "knn", "params": {"k": 3}},
    }
    results = run(noise, models, 100, cv={"kfold": 5})
    text = findings(results)
    assert text[0].startswith("The best models are equal in test error rate")
    assert (
        text[1] == "The test error rate of knn is 0.5 in every scenario, whatever the value of k."
    )
    score = results.selection_summary.query("model == 'knn' and rule == 'min'").cv_error.min()
    quoted = re.fullmatch(
        r"The winning .* of knn is optimistic .* averages ([\d.]+), .* is 0.5.", text[2]
    )
    assert float(quoted[1]) == pytest.approx(score, abs=0.006) and len(text) == 3
    assert set(sheet(results, "best_complexity").choice) == {"k = 11"}  # the most rigid of equals
    assert (
        set(sheet(results, "comparison").difference)
        == {"0"}
        == set(sheet(results, "selection").regret)
    )


def test_a_metric_with_no_value_is_passed_over():
    results = run(SINE, {"knn": KNN, "line": "linear"}, cv={}, metrics=["nonzeros"])
    assert "“nonzero slopes” is 1 for line." in repr(results)


def test_a_metric_that_fails_is_not_called_a_failed_fit():
    def fussy(fit):
        if fit.y[0] > 0:
            raise ValueError("not this one")
        return 1.0

    text = " ".join(findings(run(SINE, {"line": "linear"}, cv={}, metrics=[fussy])))
    assert "One score could not be measured" in text and "left out" not in text
    straight = run({"truth": "x", "n": 20, "noise_sd": 0.3}, {"s": "sigmoid"}, 40, cv={})
    assert f"{len(straight.failures)} fits of s failed" in repr(straight) and "left out" in repr(
        straight
    )
