import time
from functools import partial
from types import SimpleNamespace

import pandas as pd
import pytest
from projects import BROKEN, LINE, RIDGE, SCENARIO

import biasvar
from biasvar import StudyError
from biasvar.stages.fit import fit, tasks
from biasvar.study import read_study
from biasvar.workflow import costs
from biasvar.workflow.keys import Sources
from biasvar.workflow.pipeline import Pipeline
from biasvar.workflow.plan import measure, plan_studies
from biasvar.workflow.settings import study_files


def sized(project):
    return plan_studies(study_files(project.studies), project.store, Sources())


def test_a_study_that_fails_or_is_invalid_does_not_stop_the_others(project):
    project.write("mine.py", BROKEN)
    project.study("failing", models={"mine": {"method": "mine.py:Mean"}})
    project.study("good")
    project.study("typo", replicate=3)
    plan = project.plan()
    refusal, cause = project.work(plan)
    assert "typo.yaml, line 1" in refusal
    assert cause.startswith("failing: ")
    assert "RuntimeError: no luck" in cause
    assert [folder.name for folder in project.results.glob("[!.]*/")] == ["good"]


def test_an_invalid_study_fails_the_run_only_after_the_report(project):
    project.study("good")
    project.study("typo", replicate=3)
    (cause,) = project.attempt()
    assert "did you mean 'replicates'" in cause
    assert (project.results / "report.html").exists()


def test_a_killed_job_is_named_with_its_log(project):
    project.study()
    plan = project.plan()
    log = plan.orders["a"].file("fit/a-0", "log")
    log.parent.mkdir()
    log.touch()
    (cause,) = plan.causes()
    assert "killed" in cause
    assert cause.endswith("fit/a-0.log")


def test_names_that_would_share_a_folder_are_refused(project):
    with pytest.raises(StudyError, match="holds no study file"):
        project.plan()
    project.write("A.yml", project.study("a").read_text())
    project.study("report.html")
    with pytest.raises(StudyError, match=r"(?s)same name.*same name.*cannot be called"):
        project.plan()


def test_names_that_differ_only_in_their_signs_get_their_own_jobs(project):
    for name in ("a b", "a$b", "a_b"):
        project.study(name)
    project.run()
    assert {folder.name for folder in project.results.glob("a*")} == {"a b", "a$b", "a_b"}


def test_a_study_too_large_for_the_disk_is_refused_at_once(project, monkeypatch):
    monkeypatch.setattr(costs, "free_disk", lambda folder: 10**9)
    project.study("small")
    project.study("huge", replicates=10**6, scenario=SCENARIO | {"n": list(range(20, 120))})
    start = time.process_time()
    plans, refusals = sized(project)
    assert time.process_time() - start < 2
    (refusal,) = refusals.values()
    assert "huge.yaml" in refusal
    assert "1.0 GB is left" in refusal
    assert [part.study.name for part in plans] == ["small"]
    assert not project.results.exists()


def test_the_disk_estimate_is_of_the_right_size(project):
    project.study(replicates=1000, models={"line": LINE, "ridge": RIDGE})
    (part,), _ = sized(project)
    project.run()
    used = sum(file.stat().st_size for file in project.results.rglob("*") if file.is_file())
    assert 0.5 < (part.disk - costs.DRAWING_BYTES) / used < 2  # here nothing is really drawn


def test_timing_gives_the_seconds_that_fitting_takes(project, monkeypatch):
    file = project.study(replicates=3000, models={"line": LINE, "ridge": RIDGE})
    monkeypatch.setattr("biasvar.workflow.plan.BRIEF", 0)
    plans, _ = sized(project)
    measure(plans, 1)
    (shard,) = plans[0].missing
    study = read_study(file)
    start = time.process_time()
    fit(study, study.cases[0], tasks(study, study.cases[0]), range(100, 700))
    assert 0.4 < shard.seconds / (5 * (time.process_time() - start)) < 2.5


def test_planning_a_thousand_scenarios_is_quick(project):
    grid = {"n": list(range(50, 150)), "noise_sd": list(range(1, 11))}
    models = {"line": LINE, "ridge": RIDGE}
    project.study(replicates=10_000, scenario=SCENARIO | grid, models=models)
    start = time.process_time()
    plan = project.plan(slots=200, cluster=True)
    assert time.process_time() - start < 10
    lengths = [job.seconds for job in plan.orders["a"].due if job.rule == "fit"]
    assert 1 < len(lengths) <= 400
    assert min(lengths) > 50 and max(lengths) < 1800


def test_a_cluster_job_reads_its_resources_from_its_order_and_asks_more_on_a_retry(project):
    project.study("a")
    project.study("b", replicates=20_000, scenario=SCENARIO | {"n": 200_000})
    orders = project.plan(job_seconds=1e6).orders
    queued = Pipeline()
    small, large = (SimpleNamespace(order=orders[name].name, job=f"{name}-0") for name in "ab")
    for ask in (partial(queued.mem_mb, "fit"), partial(queued.runtime, "fit")):
        assert ask(small, 1) < ask(large, 1) < ask(large, 2) < ask(large, 3)
    assert queued.needs("fit", small) == [str(orders["a"].file("generate"))]
    assert queued.needs("fit", large) == []


def test_jobs_take_own_data_from_the_planner_while_the_file_is_untouched(project, monkeypatch):
    table = project.write("t.csv", "x,y\n" + "".join(f"{x},{x % 7}\n" for x in range(30)))
    file = project.study(scenario=None, data={"file": "t.csv", "target": "y"})
    expected = biasvar.run(file).summary
    plan = project.plan()
    with monkeypatch.context() as patch:
        patch.delattr("biasvar.study.reading.read_data")
        assert project.work(plan) == []
    pd.testing.assert_frame_equal(biasvar.load(project.results / "a").summary, expected)
    assert not plan.orders["a"].data.exists()

    plan = project.plan(afresh=True)
    table.write_text(table.read_text().replace("6", "5"))
    assert "changed after this run was planned" in project.work(plan)[0]
