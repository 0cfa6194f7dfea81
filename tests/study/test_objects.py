"""Python's own objects in a study that is a dict, and keys that are not text."""

import json
import pickle

import cloudpickle
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from studies import metric, simulate

import biasvar
from biasvar.methods.adapter.keywords import restored
from biasvar.study import read_study, resolve


def wave(x):
    return np.sin(6 * x[:, 0])


def test_a_function_gives_the_numbers_of_its_file():
    by_object, by_name = (
        simulate({"truth": truth, "n": 20, "test": 50}, "linear").summary
        for truth in (wave, f"{__file__}:wave")
    )
    assert np.array_equal(by_object.estimate, by_name.estimate, equal_nan=True)


def test_lambdas_are_told_apart_within_a_study_and_between_two(study):
    for slopes in ([1, 2], [3, 4]):
        cases = study({"truth": [lambda x, s=s: s * x[:, 0] for s in slopes]}).cases
        assert [case.label for case in cases] == ["lambda", "lambda_2"]
        assert [case.scenario.mean(np.ones((1, 1))).item() for case in cases] == slopes


def test_an_estimator_a_class_or_a_function_is_a_method():
    models = {
        "named": {"method": "sklearn.linear_model.Ridge", "params": {"alpha": 3}},
        "ready": Ridge(alpha=3),
        "class": {"method": Ridge, "params": {"alpha": 3}},
        "made": lambda: Ridge(alpha=3),
    }
    scenario = {"truth": "x", "n": 20, "test": 20}
    results = biasvar.run({"scenario": scenario, "models": models, "cv": {}, "replicates": 20})
    assert len(set(metric(results, "test_mse"))) == 1
    assert results.manifest["study"]["models"]["ready"]["method"] == "Ridge(alpha=3)"
    pickle.dumps(results.manifest)  # which could not take a lambda


def test_a_study_pickles_with_its_objects_and_its_document_is_plain(study):
    scenario = {"truth": lambda x, s: s * x[:, 0], "params": {"s": 2}, "snr": 1}
    made = study(scenario | {"x": lambda rng, n, p: rng.random((n, p))}, models={"m": Ridge()})
    copy = pickle.loads(cloudpickle.dumps(made))
    first, second = (each.cases[0].scenario.sample(range(2)) for each in (made, copy))
    assert np.array_equal(first.y, second.y)
    assert pickle.loads(pickle.dumps(made.document)) == json.loads(json.dumps(made.document))


@pytest.mark.parametrize(
    ("scenario", "top", "message"),
    [
        ({"truth": object()}, {}, "scenario.truth: takes numbers and text, not a object"),
        ({}, {"title": wave}, "title: takes numbers and text, not a function"),
        ({"x": {"file": pd.DataFrame({"a": [1]})}}, {}, "a DataFrame can stand only under data"),
    ],
)
def test_an_object_out_of_place_is_refused(study, refusal, scenario, top, message):
    assert message in refusal(study, scenario, **top)


def test_keys_reach_a_plug_in_as_they_were_meant(write):
    meant = {0: 1, "1": 2, 2.5: 3, None: 4, "None": 5, "ill": {True: 6, "true": 7}}
    write("own.py", "from sklearn.linear_model import Ridge\ndef make(weights): return Ridge()")
    path = write(
        "study.yaml",
        """
        scenario: {truth: x, n: 20}
        models:
          m:
            method: own.py:make
            params: {weights: {0: 1, "1": 2, 2.5: 3, ~: 4, "None": 5, ill: {TRUE: 6, 'true': 7}}}
        """,
    )
    model = {"method": f"{path.parent}/own.py:make", "params": {"weights": meant}}
    for source in (path, {"scenario": {"truth": "x", "n": 20}, "models": {"m": model}}):
        study = read_study(source)
        again = resolve(study.name, json.loads(json.dumps(study.document)), study.folder)
        assert repr(restored(again.cases[0].models[0].method.params["weights"])) == repr(meant)


def test_a_study_knows_its_files(write):
    files = [
        write("rows.csv", "a\n1\n2\n3\n"),
        write("truths.py", "from helper import twice\ndef f(x): return twice(x[:, 0])"),
        write("helper.py", "def twice(v): return 2 * v"),
    ]
    text = "{scenario: {truth: truths.py:f, x: {file: rows.csv}, n: 20}, models: {m: linear}}"
    assert sorted(read_study(write("study.yaml", text)).files) == sorted(files)
