import json
import resource
import shutil
from itertools import count
from pathlib import Path

import pytest
from projects import LINE, RIDGE, contents

import biasvar
from biasvar import StudyError
from biasvar.workflow.publish import Published


def published(project):
    return {k: v for k, v in contents(project.results).items() if not k.startswith(".store")}


def test_the_users_own_files_stay(project):
    project.study(models={"line": LINE, "ridge": RIDGE})
    project.run()
    mine = [project.results / name for name in ("notes", "a/notes", "a/figures/mine.png")]
    for file in mine:
        file.write_text("mine")
    project.study(seed=1)
    project.run()
    assert [file.read_text() for file in mine] == ["mine"] * 3


@pytest.mark.parametrize(
    "name", ["report.html", "a/summary.parquet", "a/figures/line.svg", "a/files.json"]
)
def test_a_file_in_the_way_is_refused_by_name(project, fits, name):
    file = project.results / name
    file.parent.mkdir(parents=True)
    file.write_text("mine")
    project.study()
    (cause,) = project.attempt()
    assert f"{file} is in the way" in cause
    assert file.read_text() == "mine"
    file.unlink()
    fits()
    project.run()
    assert fits() == []


@pytest.mark.parametrize("name", ["report.html", "a/figures/line.svg", "a/figures/ridge.svg"])
def test_an_edit_to_one_of_our_files_is_set_aside(project, name):
    project.study(models={"line": LINE, "ridge": RIDGE})
    project.run()
    retouched = (project.results / name).read_text() + "retouched"
    (project.results / name).write_text(retouched)
    project.study(seed=1)
    project.run()
    assert (project.results / f"{name}.edited").read_text() == retouched


def test_a_record_cannot_reach_outside_its_folder(project):
    project.study()
    project.run()
    outside = project.results / "outside.svg"
    shutil.copy(project.results / "a/figures/line.svg", outside)
    record = Published(project.results / "a").record
    files = record["drawing"]["files"]
    files["../outside.svg"] = files[str(outside)] = files["figures/line.svg"]
    (project.results / "a/files.json").write_text(json.dumps(record, indent=1))
    project.study(seed=1)
    project.run()
    assert outside.exists()


def test_running_one_study_keeps_the_others_in_the_folder_and_the_report(project):
    project.run(path=project.study("a"))
    before = contents(project.results / "a")
    project.run(path=project.study("b", seed=1))
    assert contents(project.results / "a") == before
    assert "a/figures/line.svg b/figures/line.svg" in (project.results / "report.html").read_text()
    shutil.rmtree(project.results / "a")
    assert project.run(path=project.studies / "b.yaml") == ["report"]
    assert "a/figures" not in (project.results / "report.html").read_text()


def test_publishing_cut_at_any_step_shows_no_mixture_and_is_mended(project, monkeypatch):
    """Each step of the swap is made to fail in turn, as if the process had been killed there."""
    states = []
    for seed in (1, 0):
        project.study(seed=seed, cv={})
        project.run()
        states.append(contents(project.results / "a"))
    new, old = states
    folder, staging = project.results / "a", project.folder / "staging"

    def restore(files, place):
        shutil.rmtree(place, ignore_errors=True)
        for name, data in files.items():
            (place / name).parent.mkdir(parents=True, exist_ok=True)
            (place / name).write_bytes(data)

    def publish():
        record = json.loads(new["files.json"])
        parts = {part: record[part]["key"] for part in ("tables", "drawing", "source")}
        for part in parts:
            restore({name: new[name] for name in record[part]["files"]}, staging / part)
        Published(folder).replace(parts, staging)

    def dying(real, steps):
        def step(path, *args, **options):
            if next(steps) == 0:
                raise KeyboardInterrupt
            return real(path, *args, **options)

        return step

    for last in count():
        restore(old, folder)
        with monkeypatch.context() as patch:
            steps = count(last, -1)
            for name in ("unlink", "replace"):
                patch.setattr(Path, name, dying(getattr(Path, name), steps))
            try:
                publish()
                break
            except KeyboardInterrupt:
                pass
        seen = {k: v for k, v in contents(folder).items() if not k.startswith(".")}
        assert seen == old or "study.json" not in seen
        publish()
        assert contents(folder) == new
    assert last > 10


def test_a_full_disk_gives_a_clear_error_and_leaves_the_earlier_results(project):
    project.study()
    project.run()
    before = published(project)
    project.study(seed=1)
    plan = project.plan()
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    for rule in ("generate", "fit", "summarise"):
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
        try:
            (cause,) = project.work(plan, [rule])
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        assert f"cannot write to {project.results}" in cause
        assert published(project) == before
        project.work(plan, [rule])
    project.run()
    assert biasvar.load(project.results / "a").manifest["seed"] == 1


def test_a_failed_drawing_keeps_the_old_results_and_says_where_the_tables_are(project, monkeypatch):
    project.study()
    project.run()
    before = published(project)
    project.study(seed=1)
    monkeypatch.setattr("biasvar.figures.draw.write_figures", lambda *_: 1 / 0)
    (cause,) = project.attempt()
    assert published(project) == before
    assert "ZeroDivisionError" in cause
    folder = cause.partition("its tables are in ")[2].partition(";")[0]
    assert biasvar.load(folder).manifest["seed"] == 1


def test_figures_come_from_the_tables_alone(project, fits):
    with pytest.raises(StudyError, match="holds no results"):
        project.plan(target="figures")
    project.study()
    project.run()
    figure = (project.results / "a/figures/line.svg").read_text()
    fits()
    for folder in (project.studies, project.store.folder, project.results / "a/figures"):
        shutil.rmtree(folder)
    (project.results / "a/files.json").unlink()
    assert project.run(target="figures") == ["draw", "publish", "report"]
    assert (project.results / "a/figures/line.svg").read_text() == figure
    assert fits() == []
