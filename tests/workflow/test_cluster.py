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


OWN = """
import numpy as np

def rows(rng, n, p, slope):
    x = rng.normal(size=(n, p))
    return x, slope * x[:, 0] + rng.normal(size=n), slope * x[:, 0]

class Shrunk:
    def __init__(self, share=1.0, jitter=0.0, random_state=None):
        self.share, self.jitter, self.random_state = share, jitter, random_state
    def fit(self, x, y):
        noise = np.random.default_rng(self.random_state).normal(size=x.shape[1])
        self.coef_ = self.share * np.linalg.lstsq(x, y)[0] + self.jitter * noise
    def predict(self, x):
        return x @ self.coef_

def worst(fit):
    return np.abs(fit.predicted - fit.test_truth).max()
"""


def test_generators_grids_choices_and_metrics_give_on_slurm_what_they_give_in_python(
    tmp_path, python_with_plugin
):
    project = Project(tmp_path)
    project.write("own.py", OWN)
    shrunk = {"method": "own.py:Shrunk", "vary": {"share": [0.5, 1], "jitter": [0, 0.1]}}
    common = {
        "replicates": 30,
        "models": {"shrunk": shrunk, "chosen": RIDGE | {"tuned_by": {"kfold": 3}}},
        "cv": {"kfold": 3, "bootstrap": 5, "validation": "n/2"},
        "default_figures": False,
        "figures": [{"kind": "lines", "name": "main", "y": "worst", "x": "slope", "hue": "model"}],
    }
    sizes = {"params": {"slope": [1, 2]}, "n": 20, "p": 3, "test": 30}
    studies = [
        project.study(
            "generated",
            scenario=sizes | {"generate": "own.py:rows"},
            metrics=["own.py:worst"],
            **common,
        ),
        project.study(
            "linear",
            scenario=sizes | {"beta": "slope / j", "snr": 2},
            metrics=["own.py:worst", "variance_sources", "df_covariance", "nonzeros"],
            **common,
        ),
    ]
    command = [python_with_plugin, *BIASVAR[1:], "run", "studies", "--"]
    command += ["--profile", "profiles/slurm", *EAGER]
    run = project.command(*SLURM, tmp_path / "slurm", *command, timeout=1200)

    assert run.returncode == 0, run.stderr
    assert (tmp_path / "slurm/controller.log").read_text().count("sched: Allocate") >= 5
    for study in studies:
        stored, expected = biasvar.load(project.results / study.stem), biasvar.run(study)
        assert {"worst", "boot632plus_mse", "validation_mse"} <= set(stored.summary.metric)
        for table in ("summary", "replicates", "tuned_metrics", "selection"):
            pd.testing.assert_frame_equal(getattr(stored, table), getattr(expected, table))
        assert (project.results / study.stem / "figures/main.png").exists()
