"""A sharded study on a real Slurm."""

import re
import shutil
import site
import sys
import tomllib
from pathlib import Path

import pytest
from projects import LINE, MEAN, RIDGE, SCENARIO, SNAKEMAKE, Project

from biasvar.workflow import shipped

pytestmark = pytest.mark.cluster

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


@pytest.fixture
def python_with_plugin(tmp_path):
    """This environment, and the executor plugin, which calls Slurm wherever it is installed."""
    tools, folder = Project(tmp_path / "tools"), tmp_path / "venv"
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
    project.study(replicates=200, scenario=SCENARIO | {"n": [20, 30]}, models=models)
    local = project.snakemake()
    assert local.returncode == 0, local.stderr
    expected = project.tables()
    shutil.rmtree(project.results)

    slurm = ["bash", Path(__file__).with_name("one_node_slurm.sh"), tmp_path / "slurm"]
    flags = ["--profile", shipped("profiles/slurm"), "--slurm-init-seconds-before-status-checks", 2]
    flags += [
        "--seconds-between-status-checks",
        2,
        "--config",
        "studies=studies",
        "job_seconds=0.4",
    ]
    run = project.command(*slurm, python_with_plugin, *SNAKEMAKE[1:], *flags, timeout=1200)

    assert run.returncode == 0, run.stderr
    assert "CANCELLED" in run.stderr
    fits = len(list(project.folder.glob(".snakemake/biasvar/*/fit/*.done")))
    submitted = re.findall(r"has been submitted with SLURM jobid (\d+)", run.stderr)
    assert fits >= 3
    assert len(submitted) == fits + 3  # the datasets, the retry, and summarise grouped with draw
    assert project.tables() == expected
    assert list(project.results.glob("a/figures/*.png"))
