"""Whatever is written anywhere in a study, reading it gives a study or a one-line error."""

import json
from copy import deepcopy

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from biasvar.errors import StudyError
from biasvar.study import read_study, resolve

SEEDED = settings(
    derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
VALID = {
    "title": "t",
    "seed": 1,
    "replicates": 20,
    "scenario": [
        {
            "truth": {"a": "x1*x2", "b": 2},
            "x": {"normal": {"rho": 0.5}},
            "n": [20, 30],
            "p": {"from": 2, "to": 3},
            "noise": {"t": 5},
            "noise_sd": 1,
            "test": 100,
            "models": ["near", "steps", "line", "shrunk"],
        },
        {"truth": "x", "x": {"uniform": {"u": [0, 1]}}, "n": 9, "test": {"at": [[0.5]]}},
        {
            "params": {"s": [1, 2], "r": 0.5},
            "beta": {"few": "j <= s", "given": [1, "s"]},
            "x": {"normal": {"ar1": "r", "mean": 1, "sd": 2}},
            "n": "10*s",
            "p": 3,
            "snr": 2,
            "test": {"count": 50, "x": {"normal": {"mean": 2}}},
            "response": "sales",
        },
    ],
    "models": {
        "near": {"method": "knn", "vary": {"k": [1, 2]}, "params": {"metric": "manhattan"}},
        "shrunk": {"method": "ridge", "vary": {"penalty": {"from": 1, "to": 9, "count": 3}}},
        "steps": {"method": "step", "params": {"cuts": [0.5]}},
        "line": "linear",
        "both": {
            "method": "knn",
            "vary": {"k": ["n/4", 1], "average": ["mean"]},
            "flexible": "low",
        },
    },
    "cv": {"kfold": [2, 5], "gcv": True, "monte_carlo": {"holdout": 0.3, "splits": 5}},
    "losses": ["squared"],
    "tune": {"selector": "kfold5", "rule": "min"},
    "figures": ["ranking"],
}
WORDS = ["", " ", "x", "1/x", "knn", "kernel", "thin_plate", "neural_net", "logistic", "k", "df"]
WORDS += ["fixed", "grid", "ball", "bernoulli", "training", "origin", "a.py:f", "a.b", "\n", "\0"]
KEYS = ["from", "to", "count", "log", "at", "file", "t", "k", "df", "n", "p", "x", "uniform"]
KEYS += ["grid", "mixture", "classes", "design", "data", "illustration", "params", "<<", ""]
KEYS += ["beta", "snr", "generate", "normal", "ar1", "s", "task", "tuned_by"]
WORDS += ["j", "s", "p/3", "1/0", "n^n^n"]
NUMBERS = [-1, 0, 1, 2, 3, 0.5, 1e-320, 1e99, 1e308, 10**400, float("nan"), float("inf")]
ANYTHING = st.recursive(
    st.sampled_from([None, True, *NUMBERS, *WORDS]),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=3)
    ),
    max_leaves=4,
)


def slots(value):
    """Every container in a document, with each of its keys."""
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from slots(value[key])


def read_or_refuse(source):
    try:
        study = read_study(source)
    except StudyError as error:
        assert len(str(error).splitlines()) == 1
        return str(error)
    assert all(case.models for case in study.cases)
    again = resolve(study.name, json.loads(json.dumps(study.document)), study.folder)
    assert [c.scenario.content for c in again.cases] == [c.scenario.content for c in study.cases]
    return None


def test_the_starting_point_is_valid():
    assert read_or_refuse(VALID) is None


@settings(SEEDED, max_examples=600)
@given(st.data())
def test_any_value_anywhere(data):
    document = deepcopy(VALID)
    places = list(slots(document))
    container, key = places[data.draw(st.integers(0, len(places) - 1))]
    if isinstance(container, dict):
        key = data.draw(st.just(key) | st.sampled_from(KEYS))
    container[key] = data.draw(ANYTHING)
    read_or_refuse(document)


@settings(SEEDED, max_examples=100)
@given(st.integers(0, 900), st.integers(0, 3), st.text("\t\n :-[]{},&*!|>%@#'\"?x1", max_size=3))
def test_any_slip_of_the_hand(write, start, length, typed):
    text = json.dumps(VALID, indent=0).replace('"', "")
    path = write("s.yaml", (text[:start] + typed + text[start + length :]).encode())
    message = read_or_refuse(path)
    assert message is None or message.startswith(f"{path}, line ")


CELLS = st.sampled_from(["1", "2", "3.5", "1,5", "", "?", "a", "b", "Total", '"', "inf", "#", "y"])


@settings(SEEDED, max_examples=300)
@given(
    st.lists(
        st.lists(CELLS, min_size=1, max_size=3) | st.lists(CELLS, min_size=2, max_size=2),
        max_size=7,
    ),
    st.sampled_from(",;\t "),
    st.sampled_from([None, "regression", "classification"]),
)
def test_any_table(write, rows, separator, task):
    file = write("t.csv", "\n".join(map(separator.join, [["x", "y"], *rows])).encode())
    data = {"file": file, "target": "y", "task": task, "test": file}
    read_or_refuse({"data": data, "models": {"line": "linear"}})
