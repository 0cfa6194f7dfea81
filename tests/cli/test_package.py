"""The package as users install it, away from the checkout."""

import os
import sys

import pytest
from projects import Project

from biasvar.workflow import shipped

pytestmark = pytest.mark.package

CHECKOUT = shipped("pyproject.toml").parent


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """An environment with the wheel, and only the dependencies that it declares."""
    project = Project(tmp_path_factory.mktemp("package") / "a folder")
    venv = project.folder / "its venv"
    project.command(sys.executable, "-m", "venv", venv, check=True)
    pip = [venv / "bin/python", "-m", "pip"]
    project.command(*pip, "wheel", "--no-deps", CHECKOUT, check=True)
    (wheel,) = project.folder.glob("biasvar-*.whl")
    project.command(*pip, "install", "-c", CHECKOUT / "requirements.txt", wheel, check=True)
    return project, pip, venv / "bin/biasvar"


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_starter_runs(installed, source):
    project, pip, biasvar = installed
    if source == "git":
        url = f"git+{CHECKOUT.as_uri()}"
        project.command(*pip, "install", "--force-reinstall", "--no-deps", url, check=True)
    bare = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
    for words in (["init", source], ["run", source, "--results", f"{source} results"], ["check"]):
        run = project.command(biasvar, *words, env=bare)
        assert run.returncode == 0, run.stderr
    assert run.stdout.count(": valid") == len(list(CHECKOUT.glob("config/studies/*.yaml")))
    assert "its venv" in run.stdout
    results = project.folder / f"{source} results"
    assert list(results.glob("first_study/figures/*.png"))
    assert (results / "report.html").exists()
    assert list(project.folder.glob("its venv/lib/*/*/biasvar/shipped/profiles/slurm/config.yaml"))
