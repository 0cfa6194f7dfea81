import json
import pickle
import shutil

import pandas as pd
import pytest
from stored import AWKWARD, TITLE, store

import biasvar
from biasvar.tables import results as module


@pytest.fixture(scope="module")
def results():
    return biasvar.run(AWKWARD)


@pytest.fixture
def folder(results, tmp_path):
    return store(results, tmp_path / "results" / "mine")


def test_stored_tables_equal_those_in_memory(results, folder):
    for opened in (biasvar.load(folder), pickle.loads(pickle.dumps(biasvar.load(folder)))):
        for name in module.TABLES:
            pd.testing.assert_frame_equal(getattr(opened, name), getattr(results, name))


def test_a_table_that_does_not_apply_is_empty_but_can_be_queried(results):
    assert results.predictions.query("model == 'a' and n > 3 and set == 'test'").empty


def test_an_illustrations_tables_are_attributes():
    made = biasvar.run({"illustration": "loss_minimisers", "draws": 1000})
    assert len(made.minimisers) == 3 and "minimisers" in dir(made) and made.summary.empty
    with pytest.raises(AttributeError, match="did you mean 'minimisers'"):
        made.minimizers  # noqa: B018


@pytest.mark.parametrize("large", [0, module.LARGE])
def test_open_results_outlive_their_files(results, folder, monkeypatch, large):
    monkeypatch.setattr(module, "LARGE", large)
    opened = biasvar.load(folder)
    shutil.rmtree(folder)
    pd.testing.assert_frame_equal(opened.summary, results.summary)


@pytest.mark.parametrize(
    ("place", "advice"),
    [("results/mien", "did you mean .*mine"), ("results", "open .*mine"), ("a/b", "study.json")],
)
def test_a_wrong_folder_points_to_the_right_one(folder, tmp_path, place, advice):
    with pytest.raises(biasvar.StudyError, match=advice):
        biasvar.load(tmp_path / place)


@pytest.mark.parametrize("name", ["study.json", "fits.parquet"])
def test_a_truncated_file_is_named(folder, name):
    (folder / name).write_bytes((folder / name).read_bytes()[:200])
    with pytest.raises(biasvar.StudyError, match=f"cannot read .*{name}.*run the study again"):
        biasvar.load(folder)


def test_a_missing_summary_is_not_taken_for_an_empty_one(folder):
    (folder / "summary.parquet").unlink()
    with pytest.raises(biasvar.StudyError, match=r"summary\.parquet"):
        biasvar.load(folder)


def test_a_newer_format_asks_for_an_upgrade(folder):
    (folder / "study.json").write_text(json.dumps({"format": module.FORMAT + 1}))
    with pytest.raises(biasvar.StudyError, match="upgrade biasvar"):
        biasvar.load(folder)


def test_a_notebook_gets_a_summary_and_figures(results):
    assert repr(results).startswith(f"{TITLE} (2 scenarios, 3 models, 20 replicates)\n- ")
    page = results._repr_html_()
    assert "&lt;b&gt;R&amp;D_50% $x$" in page and "<img" not in page
    assert results.figure(results.figures[0]).axes
