"""A sharded study on a real Slurm."""

import re
import shutil
import site
import sys
import tomllib
from pathlib import Path

import pandas as pd
import pytest
from projects import BIASVAR, LINE, MEAN, RIDGE, SCENARIO, SNAKEMAKE, Project

import biasvar
from biasvar.workflow import shipped
from biasvar.workflow.keys import Sources
from biasvar.workflow.plan import plan_studies

pytestmark = pytest.mark.cluster

SLURM = ["bash", Path(__file__).with_name("one_node_slurm.sh")]
EAGER = ["--slurm-init-seconds-before-status-checks", 2, "--seconds-between-status-checks", 2]

# The first job to reach its 60th fit cancels itself, and edits the study while others are queued.
CANCELLING = MEAN.replace("self.level = y.mean()", "self.level = y.mean(); maybe_cancel()") + (
    """
import itertools, os, pathlib, subprocess, time

fits = itertools.count(1)

def maybe_cancel():
    here = pathlib.Path(__file__).parent
    if next(fits) == 60 and "SLURM_JOB_ID" in os.environ:
        try:
            (here / "cancelled").mkdir()
        except FileExistsError:
            return
        (here / "a.yaml").write_text("no longer a study")
        subprocess.run(["scancel", os.environ["SLURM_JOB_ID"]])
        time.sleep(600)
"""
)


@pytest.fixture(scope="module")
def python_with_plugin(tmp_path_factory):
    """This environment, and the executor plugin, which calls Slurm wherever it is installed."""
    tools = Project(tmp_path_factory.mktemp("tools"))
    folder = tools.folder / "venv"
    tools.command(sys.executable, "-m", "venv", folder, check=True)
    (packages,) = folder.glob("lib/*/site-packages")
    (packages / "outer.pth").write_text(
        f"import site; site.addsitedir({site.getsitepackages()[0]!r})"
    )
    extras = tomllib.loads(shipped("pyproject.toml").read_text())["project"][
        "optional-dependencies"
    ]
    tools.command(folder / "bin/python", "-m", "pip", "install", *extras["slurm"], check=True)
    return folder / "bin/python"


def test_slurm_gives_the_tables_of_a_local_run_though_a_job_is_cancelled(
    tmp_path, python_with_plugin
):
    project = Project(tmp_path / "my project")
    project.write("mine.py", CANCELLING)
    models = {"line": LINE, "ridge": RIDGE, "mine": {"method": "mine.py:Mean"}}
    study = project.study(replicates=200, scenario=SCENARIO | {"n": [20, 30]}, models=models)
    local = project.snakemake()
    assert local.returncode == 0, local.stderr
    expected = project.tables()
    shutil.rmtree(project.results)

    flags = ["--profile", shipped("profiles/slurm"), *EAGER]
    (plan,), _ = plan_studies([study], project.store, Sources())
    seconds = sum(gap.seconds for gap in plan.missing) / 5
    flags += ["--config", "studies=studies", f"job_seconds={seconds}"]
    command = [python_with_plugin, *SNAKEMAKE[1:], *flags]
    run = project.command(*SLURM, tmp_path / "slurm", *command, timeout=1200)

    assert run.returncode == 0, run.stderr
    assert "CANCELLED" in run.stderr
    fits = len(list(project.folder.glob(".snakemake/biasvar/*/fit/*.done")))
    submitted = re.findall(r"has been submitted with SLURM jobid (\d+)", run.stderr)
    assert fits >= 2
    assert len(submitted) == fits + 3  # the datasets, the retry, and summarise grouped with draw
    assert project.tables() == expected
    assert list(project.results.glob("a/figures/*.png"))


def test_the_command_extends_a_local_run_on_slurm(tmp_path, python_with_plugin):
    project = Project(tmp_path / "{my} $project")
    project.study(replicates=20, cv={})
    assert project.snakemake(config=["results=$out's"]).returncode == 0
    study = project.study(replicates=40, cv={})
    command = [python_with_plugin, *BIASVAR[1:], "run", "studies", "--results", "$out's", "--"]
    run = project.command(
        *SLURM, tmp_path / "slurm", *command, "--profile", "profiles/slurm", *EAGER, timeout=1200
    )
    assert run.returncode == 0, run.stderr
    assert "_job_complete" in (tmp_path / "slurm/controller.log").read_text()
    assert sorted(file.name for file in project.folder.glob("*/.store/scores/*/*")) == [
        "0-20.npz",
        "20-40.npz",
    ]
    stored = biasvar.load(project.folder / "$out's/a").summary
    pd.testing.assert_frame_equal(stored, biasvar.run(study).summary, rtol=1e-10, atol=1e-10)
