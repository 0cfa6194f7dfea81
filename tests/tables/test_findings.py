import itertools

import numpy as np
import pandas as pd
import pytest

import biasvar
from biasvar.tables.cautions import replicates_needed
from biasvar.tables.findings import findings
from biasvar.tables.findings.regions import region
from biasvar.tables.paths import best_complexities
from biasvar.tables.results import ResultTables

SINE = {"truth": "sin(6*x)", "n": 40, "noise_sd": 0.3, "test": 100}
LINE = {"method": "linear"}
CUBIC = {"method": "polynomial", "params": {"degree": 3}}


def said(models, scenario=SINE, **rest):
    study = {"scenario": scenario, "models": models, "replicates": 100, "cv": {}} | rest
    return " ".join(findings(biasvar.run(study)))


def altered(results, name, **columns):
    return ResultTables(
        results.manifest, {**results.tables, name: results.tables[name].assign(**columns)}
    )


def test_a_winner_is_named_only_beyond_the_interval():
    results = biasvar.run({"scenario": SINE, "models": {"line": LINE, "cubic": CUBIC}})
    gap = results.comparison.difference.abs()
    clear, unclear, unknown = (
        findings(altered(results, "comparison", half_width=share * gap))[0]
        for share in (0.99, 1.01, np.nan)
    )
    assert clear.startswith("cubic has the lowest test MSE")
    few = altered(results, "comparison", half_width=2 * gap)
    few.manifest = few.manifest | {"replicates": 20}
    assert "More replicates" in findings(few)[0] and "More replicates" not in unclear
    assert unclear.startswith("No model has clearly") and unknown.startswith("No model has clearly")


def test_one_fit_by_two_routes_has_no_winner():
    text = said({"line": LINE, "same": {"method": "polynomial", "params": {"degree": 1}}})
    assert text.startswith("No model has clearly") and "More replicates" not in text
    assert "line and same are equal" in text.replace("same and line", "line and same")
    assert "More replicates" not in said({"line": LINE, "same": LINE}, replicates=20)


def test_a_complexity_is_named_only_beyond_its_paired_error():
    model = {"method": "polynomial", "vary": {"degree": [1, 2, 3, 4]}}
    results = biasvar.run({"scenario": SINE, "models": {"m": model}})
    assert "is least at degree = 3" in findings(results)[0]
    vague = findings(altered(results, "summary", gap_se=10.0))[0]
    assert "degree = 3 and 4 cannot be told apart" in vague and "least at" not in vague


def test_on_auto_degree_2_and_degree_3_are_tied_however_many_reshuffles(reference):
    data = {
        "file": str(reference.data("Auto_original")),
        "target": "mpg",
        "features": ["horsepower"],
    }
    models = {"m": {"method": "polynomial", "vary": {"degree": [1, 2, 3]}}}
    results = biasvar.run({"data": data, "models": models, "replicates": 200})
    assert "degree = 2 and 3 cannot be told apart" in " ".join(findings(results))


def test_a_grid_says_who_wins_and_when():
    scenario = {"truth": "sin(6*x1)", "n": [40, 80], "p": [1, 2, 12, 16], "noise_sd": 0.2}
    models = {"mine": {"method": "knn", "params": {"k": 3}}, "line": LINE}
    mine, line = sorted(findings(biasvar.run({"scenario": scenario, "models": models}))[:2])[::-1]
    assert mine.startswith("mine has clearly the lowest") and mine.endswith("where p ≤ 2.")
    assert line.startswith("line has clearly the lowest") and line.endswith("where p ≥ 12.")


def test_failures_edges_and_heavy_tails_are_mentioned():
    assert "no sigmoid fits best" in said({"m": "sigmoid"}, SINE | {"truth": "x"}, replicates=20)
    assert "edge of the grid" in said({"m": {"method": "knn", "vary": {"k": [10, 20, 30]}}})
    assert "read the median" in said({"m": {"method": "polynomial", "params": {"degree": 14}}})
    noiseless = SINE | {"noise_sd": 0}
    assert "edge" not in said({"m": {"method": "knn", "vary": {"k": [1, 10, 20]}}}, noiseless)


def test_coverage_is_judged_against_its_error():
    even = {"truth": "x", "n": 100, "test": 10}
    assert "as they should" in said({"m": LINE}, even, replicates=400)
    uneven = even | {"noise_sd": "(2*x - 1)^4"}
    assert "too rarely for intercept and x1" in said({"m": LINE}, uneven, replicates=400)


def test_the_replicates_needed_reach_their_precision():
    study = {"scenario": SINE | {"n": 15}, "models": {"m": {"method": "knn", "params": {"k": 1}}}}
    pilot = biasvar.run(study | {"replicates": 4000, "cv": {}})
    needed = int(replicates_needed(best_complexities(pilot))["for_0.01"].item())
    again = (biasvar.run(study | {"seed": s, "replicates": needed, "cv": {}}) for s in range(1, 21))
    errors = [results.summary.query("metric == 'test_mse'").estimate.item() for results in again]
    assert np.std(errors, ddof=1) / np.mean(errors) == pytest.approx(0.01, rel=0.4)


def test_the_lead_over_a_grid_is_a_share_of_the_runner_up():
    scenario = SINE | {"n": [30, 40, 50, 60]}
    results = biasvar.run({"scenario": scenario, "models": {"line": LINE, "cubic": CUBIC}})
    errors = results.tuned.pivot(index="n", columns="model", values="error")
    lead = 100 * (1 - errors.cubic / errors.line)
    assert f", {lead.min():.0f}% to {lead.max():.0f}% below the next," in findings(results)[0]
    beyond = 100 * (1 - (errors.cubic - 0.09) / (errors.line - 0.09))
    both = f"or {beyond.min():.0f}% to {beyond.max():.0f}% in error beyond the noise"
    assert both in findings(results)[0]


def test_a_wild_rival_is_not_called_close():
    text = said({"cubic": CUBIC, "wild": {"method": "polynomial", "params": {"degree": 18}}})
    assert "Sometimes wild is far worse" in text and "within Monte Carlo error" not in text


def test_a_wild_complexity_is_not_called_tied():
    text = said({"m": {"method": "polynomial", "vary": {"degree": [1, 3, 18]}}})
    assert "is least at degree = 3" in text and "for m at degree = 18" in text.replace("For", "for")


def test_only_the_residue_of_an_exact_fit_is_called_zero():
    models = {"m": {"method": "polynomial", "vary": {"degree": [1, 2, 3, 4]}}}
    exact = {"truth": "1e6 + x^2", "n": 30, "noise_sd": 0}
    assert said(models, exact) == "The test MSE of m is 0 at degree = 2 to 4."
    assert "is 0" not in said(models, exact | {"truth": "1e-20 * sin(6*x)"})
    assert "is 0" not in said(models, exact | {"truth": "x^2", "noise_sd": 1e-9})
    assert "cover" not in said({"m": LINE}, exact | {"truth": "1 + x"})


def test_bias_in_coefficients_is_named():
    assert "show no bias" in said({"m": LINE}, {"truth": "x", "n": 30})
    small = {"truth": "sigmoid(4*x - 2)", "n": 40, "noise": "bernoulli", "test": 10}
    assert "are biased for" in said({"m": {"method": "logistic"}}, small, replicates=1000)


GRID = pd.DataFrame(
    itertools.product(["'a'", "'b'"], range(10, 110, 10), range(1, 11), [0.1, 0.5, 1, 2, 4]),
    columns=["truth", "n", "p", "sd"],
)
MANIFEST = {
    "axes": list(GRID),
    "scenarios": [{"label": i, "axes": axes} for i, axes in GRID.to_dict("index").items()],
}


def clause(chosen):
    return region(MANIFEST, set(GRID.index[chosen]), set(GRID.index))


def test_a_region_of_a_thousand_scenarios_is_put_in_few_words():
    assert clause((GRID.n >= 50) & (GRID.p <= 3)) == "namely where n ≥ 50 and p ≤ 3"
    assert clause((GRID.truth == "'b'") & GRID.sd.between(0.5, 2)) == (
        "namely where truth = 'b' and 0.5 ≤ sd ≤ 2"
    )
    assert clause(np.random.default_rng(0).random(len(GRID)) < 0.5) == ""


def test_a_setting_that_follows_from_the_truth_is_not_named_in_its_place():
    rows = [{"truth": f"ex{i}", "ar1": ar1} for i, ar1 in enumerate([0.5, 0.5, 0, 0.9])]
    scenarios = [{"label": i, "axes": axes} for i, axes in enumerate(rows)]
    manifest = {"axes": ["truth", "ar1"], "scenarios": scenarios}
    assert region(manifest, {2}, range(4)) == "namely where truth = ex2"


@pytest.mark.parametrize("seed", range(12))
def test_what_is_said_of_a_region_is_true(seed):
    rng = np.random.default_rng(seed)
    score = GRID[["n", "p", "sd"]].rank(pct=True) @ rng.normal(size=3) ** 3
    score += rng.normal(scale=seed % 3 * 0.2 * score.std(), size=len(GRID))
    chosen = score > score.quantile(rng.uniform(0.2, 0.8))
    kind, conditions = clause(chosen).split(" where ")
    for ours, python in {" = ": " == ", "≤": "<=", "≥": ">=", ";": ""}.items():
        conditions = conditions.replace(ours, python)
    met = GRID.eval(conditions)
    if kind.endswith("of them"):
        assert int(kind.split()[0]) == (met & chosen).sum()
    else:
        assert chosen[met].all() and met[chosen].all() == (kind == "namely")


def test_a_model_that_a_loss_cannot_score_is_named():
    models = {"svc": {"method": "sklearn.svm.SVC", "vary": {"C": [1, 2]}}, "line": "linear"}
    scenario = {"truth": "x", "noise": "bernoulli", "n": 20, "test": 20}
    study = {"scenario": scenario, "models": models, "replicates": 20, "cv": {"kfold": 2}}
    said = findings(biasvar.run(study | {"losses": ["squared", "zero_one"]}))
    assert "The MSE needs probabilities, which svc cannot give." in said
    assert "Not ranked, since the study's way of tuning cannot score them: svc." in said
