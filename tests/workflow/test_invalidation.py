"""What is computed again after each kind of change, counting the fits really done."""

import os
import shutil

import numpy as np
import pandas as pd
import pytest
from projects import LINE, MEAN, RIDGE, SCENARIO, contents

import biasvar
from biasvar.user_modules import imported_names
from biasvar.workflow import keys

MINE = {"line": LINE, "mine": {"method": "mine.py:Mean"}}
BOTH = {"line": LINE, "ridge": RIDGE}
DRAWING = ["draw", "publish", "report"]


def table(rows=30, shift=0):
    x = np.arange(rows)
    return pd.DataFrame({"x": x, "y": np.sin(x) + shift}).to_csv(index=False)


def own_data(project, **keys):
    project.study(scenario=None, data={"file": "rows.csv", "target": "y"}, **keys)


def test_a_second_run_has_no_jobs_even_without_snakemakes_folder(project, fits):
    project.study()
    assert project.run() == ["generate", "fit", "summarise", *DRAWING]
    assert fits() == [(20, "line", 0, 20)]
    assert project.run() == []
    shutil.rmtree(".snakemake")
    assert project.run() == []
    project.study(seed=1)
    project.run()
    assert fits() == [(20, "line", 0, 20)]


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"models": BOTH}, [(20, "ridge", 0, 20)]),
        ({"scenario": SCENARIO | {"n": [15, 20]}}, [(15, "line", 0, 20)]),
        ({"replicates": 50}, [(20, "line", 20, 50)]),
        ({"title": "Another", "aims": "More"}, []),
        ({"tune": {"rule": "one_se"}}, []),
        ({"models": {"renamed": LINE, "twin": LINE}}, []),
        ({"cv": {"kfold": 3}}, [(20, "line", 0, 20)]),
        ({"losses": ["squared", "absolute"]}, [(20, "line", 0, 20)]),
        ({"scenario": SCENARIO | {"test": 31}}, [(20, "line", 0, 20)]),
        ({"scenario": SCENARIO | {"noise_sd": 2}}, [(20, "line", 0, 20)]),
    ],
)
def test_an_edit_fits_only_what_is_new_and_gives_what_a_first_run_would(
    project, fits, change, expected
):
    project.study()
    project.run()
    fits()
    project.study(**change)
    project.run()
    assert fits() == expected
    edited = contents(project.results / "a")
    shutil.rmtree(project.results)
    project.run()
    assert contents(project.results / "a") == edited


@pytest.mark.parametrize("change", [{"title": "Another"}, {"figure_size": "slide"}])
def test_an_edit_to_the_presentation_only_redraws(project, change):
    project.study()
    project.run()
    table = project.results / "a/summary.parquet"
    before = table.stat().st_mtime_ns
    project.study(**change)
    assert project.run() == DRAWING
    assert change.items() <= biasvar.load(project.results / "a").manifest["study"].items()
    assert table.stat().st_mtime_ns == before


def test_a_new_error_estimator_is_all_that_is_fitted(project):
    project.study(models=BOTH)
    project.run()
    before = project.pieces()
    study = project.study(models=BOTH, cv={"kfold": 2, "loo": True})
    project.run()
    assert before.items() < project.pieces().items()
    assert len(project.pieces()) == len(before) + len(BOTH)
    stored = biasvar.load(project.results / "a").summary
    pd.testing.assert_frame_equal(stored, biasvar.run(study).summary)


def test_study_a_then_b_then_a_again(project, fits):
    project.study(replicates=40)
    project.run()
    first = contents(project.results / "a")
    for b in ({"replicates": 40, "seed": 5}, {"replicates": 20}):
        project.study(**b)
        project.run()
        assert contents(project.results / "a") != first
        fits()
        project.study(replicates=40)
        project.run()
        assert fits() == []
        assert contents(project.results / "a") == first


def test_moving_the_project_fits_nothing(project, fits):
    project.write("mine.py", MEAN)
    project.study(models=MINE)
    project.run()
    fits()
    project.studies = project.studies.rename(project.folder / "elsewhere")
    assert project.run() == []


@pytest.mark.parametrize("edited", ["mine.py", "beside.py"])
def test_an_edit_to_a_plugin_counts_even_with_an_older_time(project, fits, edited):
    project.write("beside.py", "SHIFT = 1")
    project.write("mine.py", "from beside import SHIFT" + MEAN.replace("mean()", "mean()+1*SHIFT"))
    project.study(models=MINE)
    project.run()
    before = biasvar.load(project.results / "a").summary
    fits()
    file = project.write(edited, (project.studies / edited).read_text().replace("1", "9"))
    os.utime(file, (1e9, 1e9))
    project.run()
    assert fits() == [(20, "mine", 0, 20)]
    after = biasvar.load(project.results / "a").summary
    mine = "model == 'mine' and metric == 'bias2'"
    assert after.query(mine).estimate.item() > before.query(mine).estimate.item() + 70


def test_an_edit_to_a_truth_refits_its_scenario_alone(project, fits):
    project.write("truth.py", "def f(x): return x[:, 0]")
    project.study(scenario=[SCENARIO, {"truth": "truth.py:f", "p": 3, "n": 15, "test": 30}])
    project.run()
    fits()
    project.write("truth.py", "def f(x): return 100 + x[:, 0]")
    project.run()
    assert fits() == [(15, "line", 0, 20)]
    assert biasvar.load(project.results / "a").samples.query("n == 15").y.min() > 90


def test_own_data_are_refitted_when_their_values_change(project, fits):
    project.write("rows.csv", table())
    own_data(project, replicates=13)
    assert "generate" not in project.run()
    assert fits() == [(30, "line", 0, 10), (30, "line", 10, 13)]
    project.write("rows.csv", table().replace("\n", "\r\n"))
    assert project.run() == DRAWING  # for the published copy of the file
    own_data(project, replicates=20)
    project.run()
    assert fits() == [(30, "line", 10, 20)]
    project.write("rows.csv", table(shift=1))
    project.run()
    assert fits() == [(30, "line", 0, 20)]


@pytest.mark.parametrize(
    ("file", "refitted", "rules"),
    [
        ("methods/ridge.py", ["ridge"], ["fit", "summarise", *DRAWING]),
        ("methods/linear.py", ["line"], ["fit", "summarise", *DRAWING]),
        ("metrics/losses.py", ["line", "ridge"], ["fit", "summarise", *DRAWING]),
        ("scenarios/formula.py", ["line", "ridge"], ["generate", "fit", "summarise", *DRAWING]),
        ("stages/summarise/__init__.py", [], ["summarise", *DRAWING]),
        ("figures/style.py", [], DRAWING),
        ("report/page.py", [], ["report"]),
        ("methods/neural_net.py", [], []),
    ],
)
def test_an_edit_to_our_source_redoes_what_depends_on_it(
    project, fits, edit_source, file, refitted, rules
):
    project.study(models=BOTH)
    project.run()
    fits()
    edit_source(file)
    assert project.run() == rules
    assert [model for _, model, *_ in fits()] == refitted


@pytest.mark.parametrize(
    ("library", "refitted", "redrawn"),
    [
        ("numpy", ["line", "mine", "tree"], True),
        ("scikit-learn", ["mine", "tree"], True),
        ("joblib", ["mine"], True),
        ("matplotlib", [], True),
        ("pytest", [], False),
    ],
)
def test_an_upgrade_redoes_what_uses_that_library(
    project, fits, monkeypatch, library, refitted, redrawn
):
    project.write("mine.py", "import os, joblib" + MEAN)
    project.study(models=MINE | {"tree": {"method": "sklearn.tree.DecisionTreeRegressor"}}, cv={})
    project.run()
    fits()
    real = keys.version
    monkeypatch.setattr(keys, "version", lambda name: real(name) + "+1" * (name == library))
    assert ("draw" in project.run()) == redrawn
    assert [model for _, model, *_ in fits()] == refitted


def test_imports_are_found_however_they_are_written():
    text = b"import a.b as c, d\nif x: import e\ndef f():\n    from g import (\n  h as i,\n  j)"
    assert sorted(imported_names(text)) == ["a.b", "d", "e", "g", "g.h", "g.j"]
    assert imported_names(b"from . import a; from ..b import c") == (".a", "..b", "..b.c")


def test_a_removed_model_leaves_nothing_behind(project, fits):
    project.study(models=BOTH)
    project.run()
    fits()
    project.study(models={"line": LINE})
    project.run()
    assert fits() == []
    results = biasvar.load(project.results / "a")
    assert "comparison" not in results.tables or results.comparison.empty
    assert {m for t in results.tables.values() if "model" in t for m in t.model} == {"line"}
    assert [file.name for file in (project.results / "a/figures").iterdir()] == ["line.svg"]
    assert "ridge" not in (project.results / "report.html").read_text()


def test_queued_jobs_run_the_study_as_it_was_planned(project, fits):
    project.study()
    plan = project.plan()
    project.study(seed=7)
    assert project.work(plan) == []
    assert biasvar.load(project.results / "a").manifest["seed"] == 0
    fits()
    project.run()
    assert fits() == [(20, "line", 0, 20)]
    assert biasvar.load(project.results / "a").manifest["seed"] == 7


@pytest.mark.parametrize("edited", ["mine.py", "rows.csv", "source"])
def test_queued_jobs_store_nothing_once_their_code_or_data_change(project, edit_source, edited):
    project.write("mine.py", MEAN)
    project.write("rows.csv", table())
    own_data(project, models=MINE)
    plan = project.plan()
    if edited == "source":
        edit_source("metrics/losses.py")
    else:
        project.write(edited, {"mine.py": MEAN + "#", "rows.csv": table(shift=1)}[edited])
    (cause,) = project.work(plan)
    assert "changed after this run was planned" in cause
    assert not project.pieces()
    project.run()


def test_an_edit_in_the_middle_of_a_fit_stores_nothing(project):
    editing = MEAN.replace("y.mean()", "y.mean(); open(__file__, 'a').write('#')")
    project.write("mine.py", editing)
    project.study(models=MINE, cv={})
    (cause,) = project.attempt()
    assert "mine.py changed after this run was planned" in cause
    assert not project.pieces()


def test_a_forced_run_fits_everything_again(project, fits):
    project.study()
    project.run()
    fits()
    project.run(afresh=True)
    assert fits() == [(20, "line", 0, 20)]
