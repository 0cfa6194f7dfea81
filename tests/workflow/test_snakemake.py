"""The Snakefile itself, through the real command."""

import shutil
import sys

import pytest
from projects import BROKEN, SNAKEMAKE, Project, contents

from biasvar.workflow import shipped


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    """One run of a good study, in shards, beside one that fails and one that is invalid."""
    project = Project(tmp_path_factory.mktemp("mixed"))
    project.results = project.folder / "{out} $HOME's"
    project.write("mine.py", BROKEN)
    project.study("it's {a} $b", replicates=40, cv={})
    project.study("failing", models={"mine": {"method": "mine.py:Mean"}}, cv={})
    project.study("typo", replicate=3)
    config = [f"results={project.results.name}", "job_seconds=0.012"]
    return project, project.snakemake(config=config), config


def test_failures_end_the_log_and_cost_the_good_study_nothing(mixed):
    project, run, _ = mixed
    assert run.returncode == 1
    assert run.stderr.index("did you mean 'replicates'") < run.stderr.index("rule generate")
    ending = run.stderr.rpartition("Exiting because")[2]
    assert "typo.yaml, line 1" in ending
    assert "RuntimeError: no luck" in ending
    assert "Traceback" not in run.stderr
    assert sorted(f.name for f in project.results.glob("[!.]*")) == ["it's {a} $b", "report.html"]


def test_two_cores_give_the_bytes_that_one_process_does(mixed, project):
    assert len(list(mixed[0].folder.glob(".snakemake/biasvar/*/fit/it_s*.done"))) > 1
    project.study("it's {a} $b", replicates=40, cv={})
    project.run()
    assert project.tables("it's {a} $b") == mixed[0].tables("it's {a} $b")


def test_nothing_is_left_to_do_and_snakemakes_report_has_the_figures(mixed):
    project, _, config = mixed
    config = ["--config", "studies=studies/it's {a} $b.yaml", *config]
    assert "Nothing to be done" in project.command(*SNAKEMAKE, "-c1", *config).stderr
    run = project.command(*SNAKEMAKE, "--report", "own.zip", *config)
    assert run.returncode == 0, run.stderr
    shutil.unpack_archive(project.folder / "own.zip", project.folder / "own")
    figures = {file.read_bytes() for file in project.results.glob("*/figures/*.png")}
    assert figures and figures <= set(contents(project.folder / "own").values())


def test_figures_are_redrawn_from_a_copy_of_the_published_folders(mixed, tmp_path):
    copy = Project(tmp_path)
    shutil.copytree(mixed[0].results, tmp_path / "007", ignore=shutil.ignore_patterns(".*"))
    (folder,) = tmp_path.glob("007/*/figures")
    figures = contents(folder)
    shutil.rmtree(folder)
    run = copy.snakemake("figures", config=["results=007"])
    assert run.returncode == 0, run.stderr
    assert contents(folder) == figures
    assert not (tmp_path / "007/.store/scores").exists()


def test_a_second_run_into_the_same_folder_is_refused(project):
    project.study()
    with project.store.claim():
        run = project.snakemake()
    assert run.returncode == 1
    assert f"another run is using {project.results}" in run.stderr
    assert "Traceback" not in run.stderr


def test_a_dry_run_lists_the_jobs_and_writes_no_results(project):
    project.study()
    run = project.snakemake("--dry-run")
    assert "rule fit:" in run.stdout
    assert not project.results.exists()


def test_it_works_as_a_module(project):
    """The example in the manual, as it stands there."""
    manual = shipped("docs/workflow.md").read_text(encoding="utf-8")
    example = manual.partition("```snakemake\n")[2].partition("```")[0]
    (project.folder / "Snakefile").write_text(example)
    project.study("mine", cv={})
    run = project.command(sys.executable, "-m", "snakemake", "-c2")
    assert run.returncode == 0, run.stderr
    assert "test_mse" in (project.folder / "summary.csv").read_text()
    again = project.command(sys.executable, "-m", "snakemake", "-c2")
    assert "Nothing to be done" in again.stderr
