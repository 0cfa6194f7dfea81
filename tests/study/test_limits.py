import resource
import time

import pytest

from biasvar.study import read_study

MANY = {"from": 1, "to": 10_000}
ALIASES = "a0: &a0 [1, 1]\n" + "".join(f"a{i}: &a{i} [{f'*a{i - 1},' * 9}]\n" for i in range(1, 12))


@pytest.fixture
def quickly(refusal):
    def quickly(*arguments, **keywords):
        start = time.process_time()
        message = refusal(*arguments, **keywords)
        assert time.process_time() - start < 2
        return message

    return quickly


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"scenario": {"n": 10**7 + 1}}, "at most 10,000,000"),
        ({"scenario": {"p": 10_001}}, "at most 10,000"),
        ({"scenario": {"truth": "x999999999"}}, "the limit is 10,000"),
        ({"scenario": {"test": 10**6 + 1}}, "at most 1,000,000"),
        ({"scenario": {"n": {"from": 2, "to": 10**15}}}, "give a smaller count"),
        ({"scenario": {"n": range(2, 10**30)}}, "at most 250,000 values"),
        ({"scenario": {"n": range(2, 5002), "p": MANY}}, "50,000,000 scenarios"),
        ({"scenario": {"n": 10**7, "p": 10**4, "design": "fixed"}}, "GB of memory"),
        ({"replicates": 10**6 + 1}, "at most 1,000,000"),
        ({"models": {"m": {"method": "knn", "vary": {"k": range(1, 10_002)}}}}, "limit is 10,000"),
        (
            {
                "scenario": {"n": range(9, 999)},
                "models": {"m": {"method": "knn", "vary": {"k": MANY}}},
            },
            "shorten a path or an axis",
        ),
        (
            {
                "scenario": {"p": 1000},
                "models": {"m": {"method": "polynomial", "vary": {"degree": 9}}},
            },
            "lower the degree",
        ),
    ],
)
def test_past_a_limit(study, quickly, keys, cause):
    assert cause in quickly(study, **keys)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (ALIASES, "expands to at most 250,000 values"),
        ("a: &a [*a]", "nest at most 20 deep"),
        ("a: " + "[" * 5000, "nest at most 20 deep"),
        ("#" * 500_001, "over 500,000 bytes"),
    ],
    ids=["aliases", "cycle", "nesting", "size"],
)
def test_yaml_expansion(write, quickly, text, cause):
    assert cause in quickly(read_study, write("s.yaml", text))


def test_the_process_limit_counts(study, refusal, monkeypatch):
    assert study({"n": 100_000, "p": 20}).cases
    monkeypatch.setattr(resource, "getrlimit", lambda kind: (10**8, -1))
    assert "but 0.1 GB is available; lower n" in refusal(study, {"n": 100_000, "p": 20})


def test_a_thousand_scenarios_are_planned_quickly(study):
    start = time.process_time()
    grid = {"n": range(50, 150), "p": range(1, 11)}
    made = study(grid, models={name: name for name in ("knn", "ridge", "polynomial", "linear")})
    assert len(made.cases) == 1000
    assert time.process_time() - start < 3


def test_many_wide_scenarios_are_not_all_probed(study):
    start = time.process_time()
    assert len(study({"p": range(4000, 5000)}).cases) == 1000
    assert time.process_time() - start < 3
