"""`biasvar.run`: Python's own objects in a study, several cores, and the progress bar."""

import os
import sys
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
from sklearn.tree import DecisionTreeRegressor

import biasvar
from biasvar.stages import run

SMALL = {
    "scenario": {"truth": "sin(3*x)", "n": [20, 30], "test": 20},
    "models": {
        "line": "linear",
        "same": "linear",
        "near": {"method": "knn", "vary": {"k": [1, 5]}},
    },
    "replicates": 40,
    "cv": {"kfold": 2},
}
METHOD = """
from dataclasses import dataclass
from biasvar.methods.knn import Knn

@dataclass(frozen=True, kw_only=True)
class Mine(Knn): ...
"""


def assert_same(first, second):
    assert list(first.tables) == list(second.tables)
    for name, table in first.tables.items():
        pd.testing.assert_frame_equal(table, second.tables[name], check_exact=True)


def workers():
    return [p for p in psutil.Process().children() if "popen_loky" in " ".join(p.cmdline())]


def test_two_cores_give_the_same_numbers_with_lambdas_estimators_and_files(tmp_path):
    (tmp_path / "mine.py").write_text(METHOD)
    height = 2.0
    study = SMALL | {
        "scenario": {"truth": lambda x: height * np.sin(3 * x[:, 0]), "n": [20, 30], "test": 20},
        "models": {
            "tree": {
                "method": DecisionTreeRegressor(splitter="random"),
                "vary": {"max_depth": [1, 3]},
            },
            "mine": f"{tmp_path}/mine.py:Mine",
        },
        "metrics": [lambda fit: float(np.max(fit.fitted))],
    }
    assert_same(biasvar.run(study), biasvar.run(study, cores=2))
    assert not workers()


def test_two_cores_give_the_same_numbers_on_a_frame():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 3)), columns=list("aby"))
    frame.loc[3, "a"] = np.nan
    data = {"table": frame, "target": "y", "predict": frame[:5]}
    study = {"data": data, "models": SMALL["models"], "cv": {"kfold": 3}}
    assert_same(biasvar.run(study), biasvar.run(study, cores=2))


def test_small_pieces_give_the_same_numbers(monkeypatch):
    whole = biasvar.run(SMALL)
    monkeypatch.setattr(run, "PIECE_SCORES", 1)
    assert_same(whole, biasvar.run(SMALL))


def test_a_worker_that_dies_is_one_error():
    parent = os.getpid()

    def truth(x):
        return x[:, 0] if os.getpid() == parent else os._exit(1)

    with pytest.raises(biasvar.StudyError, match="a worker process died"):
        biasvar.run(SMALL | {"scenario": {"truth": truth, "n": [20, 30]}}, cores=2)
    assert not workers()


def test_what_cannot_be_sent_to_a_worker_is_named():
    lock = threading.Lock()
    study = SMALL | {"scenario": {"truth": lambda x: x[:, 0] + lock.locked(), "n": [20, 30]}}
    with pytest.raises(biasvar.StudyError, match=r"lock.*use cores=1"):
        biasvar.run(study, cores=2)


@pytest.mark.parametrize("cores", [0, -2, 1.5, "two", None, True])
def test_cores_must_be_a_count(cores):
    with pytest.raises(biasvar.StudyError, match="cores must be a whole number"):
        biasvar.run(SMALL, cores=cores)


def test_the_bar_is_shown_if_asked_for_but_not_in_a_log(capsys, monkeypatch):
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
    biasvar.run(SMALL)
    assert capsys.readouterr() == ("", "")
    biasvar.run(SMALL, progress=True)
    assert "100%" in capsys.readouterr().err


def test_the_example_notebook_runs_and_is_stored_without_outputs(tmp_path):
    import nbformat
    from nbclient import NotebookClient

    notebook = nbformat.read(Path(__file__).parents[2] / "examples/tour.ipynb", as_version=4)
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert not any(cell.outputs or cell.execution_count for cell in code)
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in code for output in cell.outputs]
    assert sum("image/png" in output.get("data", {}) for output in outputs) >= 3
    printed = "".join(output.get("text", "") for output in outputs)
    assert "Warning" not in printed
    assert "to go" in printed + str(outputs)
