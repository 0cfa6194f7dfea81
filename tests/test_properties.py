"""Awkward studies end in consistent numbers, recorded failures, or one line of explanation."""

import re

import numpy as np
import pandas as pd
import pytest
import soundness
from random_studies import random_study, twin_study
from stored import store

import biasvar
from biasvar.methods import METHODS
from biasvar.report import write_report
from biasvar.stages.run import tables
from biasvar.study import read_study

CV = {"kfold": [2, 5], "loo": True, "gcv": True, "monte_carlo": {"holdout": 0.3, "splits": 2}}
CLASS_LOSSES = ["zero_one", "squared"]


def pick(rng, *choices):
    return choices[rng.integers(len(choices))]


def model(method):
    small = {
        "neural_net": {"params": {"epochs": 5}},
        "forest": {"params": {"trees": 5}},
        "boosting": {"vary": {"trees": [0, 1, 5]}},
    }
    return {"method": method, **small.get(method, {})}


def width(rng, method):
    return {"smoothing_spline": 1, "thin_plate": pick(rng, 2, 3)}.get(method) or pick(rng, 1, 2, 9)


def awkward_scenario(rng, method, folder):
    p, n = width(rng, method), pick(rng, 3, 4, 7, 25)
    x = pick(rng, "normal", "ball", {"uniform": [1e9, 1e9 + 1]}, {"uniform": [0, 1e-7]}, None)
    if x is None:
        rows = pd.DataFrame(rng.integers(pick(rng, 1, 3), size=(n, p))).add_prefix("v")
        rows.to_csv(folder / "x.csv", index=False)
        x = {"file": str(folder / "x.csv")}
    scenario = {"x": x, "p": p, "n": n, "design": pick(rng, "random", "fixed")}
    scenario |= {
        "test": pick(rng, 1, 20, "training", "origin"),
        "standardize": pick(rng, True, False),
    }
    if method == "logistic" or rng.random() < 0.25:
        truth = pick(rng, "0.02", "0.5 + 0.5*sin(x)", "x > 0.3")
        return {
            "scenario": scenario | {"truth": truth, "noise": "bernoulli"},
            "losses": CLASS_LOSSES,
        }
    scenario |= {"truth": pick(rng, "0", "1e9 + sin(x)", "r2"), "noise_sd": pick(rng, 0, 1, 1e6)}
    return {"scenario": scenario, "losses": ["squared", "absolute"]}


def awkward_table(rng, method, folder):
    p, n = width(rng, method), pick(rng, 3, 5, 30)
    x = pick(rng, rng.normal(size=(n, p)), rng.integers(2, size=(n, p)), np.ones((n, p)))
    table = pd.DataFrame(x * pick(rng, 1, 1e-8, 1e8) + pick(rng, 0, 1e9)).add_prefix("v")
    rare = ["rare", *rng.choice(pick(rng, ["a"], ["a", "b"]), n - 1)]
    classes = method == "logistic" or rng.random() < 0.3
    table["y"] = rare if classes else pick(rng, rng.normal(size=n), np.ones(n))
    table.to_csv(folder / "table.csv", index=False)
    data = {"file": str(folder / "table.csv"), "target": "y", "standardize": pick(rng, True, False)}
    return {"data": data, "losses": CLASS_LOSSES if classes else ["squared", "absolute"]}


def outcome(make, method, seed, folder):
    rng = np.random.default_rng([seed, *method.encode()])
    study = make(rng, method, folder) | {"models": {"m": model(method)}, "cv": CV, "replicates": 2}
    try:
        return biasvar.run(study)
    except biasvar.StudyError as error:
        assert "\n" not in str(error)
        return None


def assert_consistent(results):
    summary, replicates = results.summary, results.replicates
    assert np.isfinite(summary.estimate).all()
    assert np.isfinite(summary.mcse).all() or len(results.failures)
    fits = summary.setting.nunique(dropna=False) * results.manifest["replicates"]
    scores = replicates.filter(regex="_(mse|mae|error)").drop(columns="gcv_mse", errors="ignore")
    assert scores.notna().all(axis=1).sum() + len(results.failures) >= fits
    assert not (scores < -1e-12).any(axis=None)
    assert not (scores.filter(like="_error") > 1 + 1e-12).any(axis=None)
    wide = summary.pivot(index="flexibility", columns="metric", values="estimate")
    if "bias2" in wide:
        wide = wide.dropna(subset="bias2")
        assert (wide.variance >= 0).all()
        np.testing.assert_allclose(
            wide.bias2 + wide.variance + wide.noise, wide.test_mse, rtol=1e-7
        )


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("make", [awkward_scenario, awkward_table])
def test_awkward_studies_end_well(make, method, tmp_path):
    finished = [results for seed in range(20) if (results := outcome(make, method, seed, tmp_path))]
    assert finished
    for results in finished:
        assert_consistent(results)


def random_results(seeds, make=random_study):
    """Each study that runs, with its results. Once it is read, only fits that fail can end it."""
    for seed in seeds:
        try:
            study = read_study(make(seed))
        except biasvar.StudyError as error:
            assert "\n" not in str(error)
            continue
        try:
            yield study, biasvar.run(make(seed))
        except biasvar.StudyError as error:
            assert re.search("failed [io]n every fit: .*(unlucky|could score no fit)", str(error))


@pytest.mark.parametrize("seeds", [range(16), pytest.param(range(16, 300), marks=pytest.mark.slow)])
def test_any_mix_of_keys_gives_sound_numbers_however_the_work_is_cut(seeds):
    finished = 0
    for study, results in random_results(seeds):
        soundness.assert_sound(results)
        soundness.assert_replay_agrees(study, results, study.seed % study.replicates)
        soundness.assert_same_tables(results.tables, soundness.tables_in_pieces(study))
        soundness.assert_part_of(tables(soundness.without_the_rest(study)), results.tables)
        finished += 1
    assert finished > len(seeds) / 2


def test_under_any_mix_of_keys_a_shortcut_scores_as_a_plain_plug_in_does():
    of_numbers = [seed for seed in range(30) if "absolute" in random_study(seed)["losses"]]
    twins = [results for _, results in random_results(of_numbers, twin_study)]
    assert len(twins) > 5
    for results in twins:
        soundness.assert_twins_agree(results)


@pytest.mark.slow
def test_any_mix_of_keys_is_drawn_and_reported(tmp_path):
    drawn = random_results(range(300, 320))
    folders = [store(results, tmp_path / str(study.seed), drawn=True) for study, results in drawn]
    write_report(folders, tmp_path / "report.html")
    assert len(folders) > 10
