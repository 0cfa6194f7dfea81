from dataclasses import replace
from pathlib import Path

import pytest
from sklearn.linear_model import Ridge


@pytest.fixture(autouse=True)
def importable(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1])


@pytest.mark.parametrize(("factor", "agrees"), [(1, True), (1.01, False)])
def test_a_baseline_that_fits_something_else_is_flagged(factor, agrees):
    from benchmarks import baselines, cells, speed

    cell = cells.Cell("ridge", 30, 3, "penalty", (0.1, 10.0))
    loops = {"ridge": baselines.estimator(lambda penalty: Ridge(factor * penalty))}
    table = "\n".join(speed.compare([cell], {"loop": loops}, 0.01))
    assert "| ridge n=30 p=3 |" in table
    assert (speed.DISAGREES not in table) == agrees


def test_a_baseline_timed_on_part_of_its_path_says_so():
    from benchmarks import baselines, cells, speed

    cell = replace(cells.SPLINE, n=20)
    table = "\n".join(speed.compare([cell], {"loop": baselines.LOOPS}, 1e-6))
    assert "(1/30)" in table
    assert speed.DISAGREES not in table
