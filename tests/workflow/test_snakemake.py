"""The Snakefile itself, through the real command."""

import os
import re
import shutil
import sys

import pandas as pd
import pytest
from projects import BROKEN, SNAKEMAKE, Project, contents

from biasvar.workflow import shipped

QUICK = {"cv": {}, "default_figures": False}


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    """One run of a good study, in shards, beside one that fails and one that is invalid."""
    project = Project(tmp_path_factory.mktemp("mixed"))
    project.results = project.folder / "{out} $HOME's"
    project.write("mine.py", BROKEN)
    project.study("it's {a} $b", replicates=40, cv={})
    project.study("failing", models={"mine": {"method": "mine.py:Mean"}}, cv={})
    project.study("typo", replicate=3)
    config = [f"results={project.results.name}", "job_seconds=0.003"]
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


def test_a_local_run_leaves_no_timer_to_wait_for_and_no_temporary_folder(tmp_path):
    project = Project(tmp_path)
    project.study(**QUICK)
    (tmp_path / "temporary").mkdir()
    script = "import threading, biasvar.cli; del threading.Timer; exit(biasvar.cli.main())"
    variables = os.environ | {"TMPDIR": str(tmp_path / "temporary")}
    for study, status in (("absent.yaml", 1), ("studies", 0)):
        run = project.command(sys.executable, "-c", script, "run", study, env=variables)
        assert run.returncode == status, run.stderr
        assert not list((tmp_path / "temporary").iterdir())


def test_a_dry_run_lists_the_jobs_and_writes_no_results(project):
    project.study()
    run = project.snakemake("--dry-run")
    assert "rule fit:" in run.stdout
    assert not project.results.exists()


def example(number):
    """A Snakefile in the manual, as it stands there."""
    manual = shipped("docs/workflow.md").read_text(encoding="utf-8")
    return manual.split("```snakemake\n")[number].partition("```")[0]


def rules_run(project, *flags):
    run = project.command(sys.executable, "-m", "snakemake", "-c2", *flags)
    assert run.returncode == 0, run.stderr
    return set(re.findall(r"^(?:local)?(?:rule|checkpoint) (\w+):", run.stderr + run.stdout, re.M))


@pytest.mark.slow
def test_snakemakes_listings_show_the_results(tmp_path):
    project = Project(tmp_path)
    project.study("a", cv={})
    project.study("b", seed=1)
    assert "results/a/study.json" in project.snakemake("--summary").stdout
    assert project.snakemake("results/a/summary.parquet").returncode == 0
    assert [folder.name for folder in project.results.glob("[!.]*")] == ["a"]
    (project.studies / "b.yaml").unlink()

    rows = [line.split("\t") for line in project.snakemake("--summary").stdout.splitlines()]
    plans = {row[0]: row[-1] for row in rows}
    assert plans["results/a/summary.parquet"] == "no update"
    assert plans["results/report.html"] == "update pending"
    figure = next(file for file in plans if file.startswith("results/a/figures/"))
    for listing in ("--dag", "--rulegraph"):
        drawn = set(re.findall(r'label = "(\w+)', project.snakemake(listing).stdout))
        assert drawn >= {"generate", "fit", "summarise", "draw", "publish", "report", "all"}

    pieces, tables = project.pieces(), project.tables()
    redrawn = project.snakemake("-R", "draw")
    assert re.findall(r"rule (\w+):", redrawn.stderr)[:3] == ["draw", "publish", "report"]
    assert (project.pieces(), project.tables()) == (pieces, tables)

    (project.folder / figure).unlink()
    assert project.snakemake(figure).returncode == 0
    assert (project.folder / figure).exists()
    absent = project.snakemake("results/a/figures/absent.png")
    assert absent.returncode == 1
    assert "the study gives no file results/a/figures/absent.png" in absent.stderr


@pytest.mark.parametrize("way", ["module", pytest.param("include", marks=pytest.mark.slow)])
def test_a_rule_that_reads_a_table_is_rerun_exactly_when_it_changes(tmp_path, way):
    project = Project(tmp_path)
    text = example(1)
    if way == "include":
        head = f'config["studies"] = "studies"\ninclude: {str(shipped("Snakefile"))!r}\n'
        text = "import pandas as pd\n" + head + text[text.index("rule export") :]
    (project.folder / "Snakefile").write_text(text)
    exported = project.folder / "summary.csv"
    project.study("mine", **QUICK)
    project.study("other", replicate="is never read")
    assert "export" in rules_run(project)
    first = exported.read_text()
    assert rules_run(project) == set()

    os.utime(project.study("mine", seed=1, **QUICK), (1e9, 1e9))
    assert "export" in rules_run(project)
    assert exported.read_text() != first

    shutil.rmtree(project.folder / ".snakemake")
    os.utime(project.study("mine", **QUICK), (1e9, 1e9))
    assert not {"fit", "studies_fit"} & rules_run(project)
    assert exported.read_text() == first

    project.study("mine", title="Only drawn again", **QUICK)
    assert "export" not in rules_run(project)
    project.study("mine", **QUICK)
    (project.results / "mine/samples.parquet").unlink()
    ran = {rule.removeprefix("studies_") for rule in rules_run(project)}
    assert "summarise" in ran and "export" not in ran
    project.study("mine", replicate=3)
    run = project.command(sys.executable, "-m", "snakemake", "-c2", "--quiet")
    assert run.returncode == 1
    assert "did you mean 'replicates'" in run.stderr


@pytest.mark.slow
def test_a_large_table_that_is_remade_the_same_spares_its_readers(tmp_path):
    project = Project(tmp_path)
    (project.folder / "Snakefile").write_text(
        example(1).replace("summary.parquet", "replicates.parquet")
    )
    project.study("mine", replicates=2000, models={"ridge": "ridge"}, **QUICK)
    assert "export" in rules_run(project)
    assert (project.results / "mine/replicates.parquet").stat().st_size > 1e6
    (project.results / "mine/samples.parquet").unlink()
    ran = rules_run(project)
    assert "studies_summarise" in ran and "export" not in ran
    assert rules_run(project) == set()


@pytest.mark.slow
def test_a_rule_can_wait_for_all_studies_and_write_among_their_results(tmp_path):
    project = Project(tmp_path)
    (project.folder / "Snakefile").write_text(
        example(1).partition("rule export")[0]
        + """
rule export:
    default_target: True
    input: rules.studies_all.input
    output: "results/mine/own.parquet"
    run: pd.read_parquet("results/mine/summary.parquet").to_parquet(output[0])
"""
    )
    project.study("mine", **QUICK)
    assert {"studies_report", "export"} <= rules_run(project)
    assert rules_run(project) == set()


@pytest.mark.slow
def test_a_study_reads_a_table_that_an_earlier_rule_makes(tmp_path):
    project = Project(tmp_path)
    (project.folder / "Snakefile").write_text(example(1) + example(2))
    project.study(
        "mine", scenario=None, data={"file": "../clean.csv", "target": "y"}, default_figures=False
    )

    def error(shift):
        rows = "".join(f"{x},{shift * (x % 3)}\n" for x in range(30))
        (project.folder / "raw.csv").write_text(f"x,y\n{rows}")
        assert {"clean", "studies_fit", "export"} <= rules_run(project)
        assert rules_run(project) == set()
        summary = pd.read_csv(project.folder / "summary.csv")
        return summary.query("metric == 'train_mse'").estimate.item()

    assert error(3) == pytest.approx(9 * error(1))
    (project.folder / "clean.csv").unlink()
    assert "clean" in rules_run(project)
