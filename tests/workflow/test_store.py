import json
from itertools import combinations, pairwise

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from projects import LINE, RIDGE, SCENARIO, contents, cut_short

import biasvar
from biasvar import StudyError
from biasvar.study import read_study
from biasvar.workflow import parquet
from biasvar.workflow.jobs import work
from biasvar.workflow.store import Store, best_cover, gaps

ranges = st.builds(lambda a, b: range(a, a + b), st.integers(0, 12), st.integers(1, 6))


def apart(chosen):
    return all(a.stop <= b.start for a, b in pairwise(sorted(chosen, key=lambda r: r.start)))


@settings(max_examples=60, derandomize=True)
@given(st.lists(ranges, max_size=7))
def test_the_cover_is_the_best_of_all_subsets(stored):
    cover = best_cover(stored)
    subsets = (c for k in range(len(stored) + 1) for c in combinations(stored, k))
    assert sum(map(len, cover)) == max(sum(map(len, c)) for c in subsets if apart(c))
    assert sorted(i for r in cover + gaps(cover, 20) for i in r) == list(range(20))


def test_a_dataset_opens_in_pandas_and_is_found_from_the_index(project, monkeypatch):
    monkeypatch.setattr(parquet, "GROUP_ROWS", 400)
    file = project.study(replicates=50)
    project.run()
    (scenario,) = json.loads(project.store.index("a").read_text())["scenarios"].values()
    frame = pd.read_parquet(project.store.dataset(scenario["dataset"]))
    sample = read_study(file).cases[0].scenario.sample(range(50))
    assert list(frame) == ["replicate", "row", "x1", "x2", "x3", "y"]
    assert frame.replicate.tolist() == np.repeat(range(50), 20).tolist()
    assert np.array_equal(frame[["x1", "x2", "x3"]], sample.x.reshape(-1, 3))
    assert np.array_equal(frame.y, sample.y.ravel())


def test_fits_read_the_stored_dataset(project, monkeypatch):
    project.study()
    project.run()
    project.study(models={"ridge": RIDGE})
    plan = project.plan()
    monkeypatch.setattr("biasvar.scenarios.Simulation.sample", None)
    assert project.work(plan, ["fit"]) == []
    assert len(project.pieces()) == 4


@pytest.mark.parametrize("damage", [cut_short, lambda file: file.unlink()])
@pytest.mark.parametrize(
    ("pattern", "refitted"),
    [
        (".store/scores/*/10-20.npz", [(20, "line", 10, 20)]),
        (".store/datasets/*.parquet", []),
        ("a/summary.parquet", []),
        ("a/study.json", []),
        ("a/files.json", []),
        ("a/figures/line.svg", []),
        ("report.html", []),
    ],
)
def test_a_damaged_file_is_rebuilt(project, fits, damage, pattern, refitted):
    project.study(replicates=30, cv={})
    project.run(job_seconds=1e-3)
    before = contents(project.results)
    fits()
    (file,) = project.results.glob(pattern)
    damage(file)
    project.run()
    assert fits() == refitted
    assert contents(project.results) == before


@pytest.mark.parametrize("pattern", ["scores/*/*.npz", "datasets/*.parquet"])
def test_damage_inside_a_file_fails_one_run_and_is_mended_by_the_next(project, pattern):
    project.study(cv={})
    project.run()
    (file,) = project.store.folder.glob(pattern)
    data = file.read_bytes()
    middle = len(data) // 3
    file.write_bytes(data[:middle] + bytes(500) + data[middle + 500 :])
    study = project.study(models={"line": LINE, "ridge": RIDGE}, cv={})
    (cause,) = project.attempt()
    assert "damaged" in cause
    project.run()
    pd.testing.assert_frame_equal(
        biasvar.load(project.results / "a").summary, biasvar.run(study).summary
    )


def test_a_second_attempt_keeps_the_shards_of_the_first(project, fits):
    project.study(scenario=SCENARIO | {"n": [15, 20]})
    plan = project.plan()
    project.work(plan, ["generate", "fit"])
    fits()
    next(iter(project.pieces())).unlink()
    assert project.work(plan, ["fit"]) == []
    assert len(fits()) == 1


def test_a_job_that_outlives_its_run_changes_nothing(project):
    project.study()
    old = project.plan()
    project.work(old, ["generate", "fit", "summarise", "draw"])
    orphan = old.orders["a"]
    project.study(seed=3)
    project.run()
    before = contents(project.results)
    assert work(orphan, orphan.jobs["publish"]) is not None
    assert contents(project.results) == before


def test_clean_frees_what_is_superseded_and_nothing_else(project, fits):
    project.study("other", seed=9)
    project.study(models={"line": LINE, "ridge": RIDGE})
    project.run()
    project.run(path=project.study(seed=1))
    (project.store.folder / "datasets/mine.parquet").write_text("mine")
    project.store.claim().close()
    before = contents(project.results)
    sizes = project.store.clean(dry_run=True)
    assert contents(project.results) == before
    assert project.store.clean() == sizes
    gone = before.keys() - contents(project.results).keys()
    assert sorted(name.split("/")[1] for name in gone) == ["datasets", *["scores"] * 4]
    assert sum(sizes) == sum(len(before[name]) for name in gone)
    assert project.run() == []

    project.store.clean(everything=True)
    assert not project.pieces()
    assert (project.store.folder / "datasets/mine.parquet").read_text() == "mine"
    assert not biasvar.load(project.results / "a").summary.empty


def test_clean_keeps_the_work_of_a_study_that_went_back_to_its_published_form(project):
    project.study()
    project.run()
    project.study(seed=1)
    project.plan()
    project.study()
    assert project.run() == []
    project.store.clean()
    assert project.run() == []


def test_clean_keeps_the_work_of_an_unfinished_run_and_waits_for_a_running_one(project):
    file = project.study()
    plan = project.plan()
    project.work(plan, ["generate", "fit"])
    assert project.store.clean() == []
    with project.store.claim(), pytest.raises(StudyError, match="another run is using"):
        project.store.clean()
    file.unlink()
    assert len(project.store.clean()) == 3


def test_a_large_array_is_stored_compressed_and_comes_back_the_same(tmp_path):
    store = Store(tmp_path)
    large = np.repeat(np.random.default_rng(0).normal(size=(100, 1, 3)), 200, axis=1)
    arrays = {"large": np.asfortranarray(large), "small.zst": np.arange(3.0)}
    store.save("key", range(10), arrays, tmp_path)
    assert store.piece("key", range(10)).stat().st_size < large.nbytes / 10
    np.testing.assert_equal(store.load("key", range(10)), arrays)
