"""Real runs that are killed, or that fill a real disk."""

import os
import random
import shutil
import signal
import subprocess
import time
from contextlib import suppress

import pytest
from projects import BIASVAR, LINE, RIDGE, SCENARIO, SNAKEMAKE, Project, contents, wait_until

pytestmark = pytest.mark.slow

CONFIG = ["job_seconds=0.3"]
COMMAND = [*SNAKEMAKE, "-c2", "--config", "studies=studies", *CONFIG]


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path)
    models = {"line": LINE, "ridge": RIDGE}
    project.study(replicates=3000, scenario=SCENARIO | {"n": [20, 30]}, models=models)
    return project


def start(project):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    return subprocess.Popen(COMMAND, cwd=project.folder, start_new_session=True, **quiet)


def test_the_same_command_finishes_after_kill_9_at_20_random_moments(project):
    began = time.monotonic()
    assert project.snakemake(config=CONFIG).returncode == 0
    seconds, expected = time.monotonic() - began, contents(project.results / "a")
    rng, total, kept = random.Random(0), len(project.pieces()), []
    for kill in range(20):
        shutil.rmtree(project.results)
        with start(project) as run:
            if kill < 12:  # spread over the whole run
                time.sleep((kill + rng.random()) / 12 * seconds)
            else:  # among the fits, which are a small part of it
                least = rng.randrange(1, total // 2)
                wait_until(lambda least=least: len(project.pieces()) >= least)
                time.sleep(0.1 * rng.random())
            with suppress(ProcessLookupError):
                # Every other time its jobs live on.
                (os.kill if kill % 2 else os.killpg)(run.pid, signal.SIGKILL)
        pieces = project.pieces()
        kept.append(len(pieces))
        again = project.snakemake(config=CONFIG)
        assert again.returncode == 0, again.stderr
        assert contents(project.results / "a") == expected
        assert (project.results / "report.html").exists()
        assert pieces.items() <= project.pieces().items()
    assert sum(0 < count < total for count in kept) >= 4, "some kills must fall among the fits"


def test_a_second_run_is_refused_while_the_first_goes_on(project):
    with start(project) as first:
        wait_until(project.pieces)
        first.send_signal(signal.SIGSTOP)
        second = project.command(*BIASVAR, "run", "studies")
        first.send_signal(signal.SIGCONT)
    assert (first.returncode, second.returncode) == (0, 1)
    assert second.stderr.startswith("error: another run is using")


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can mount a small disk")
def test_a_disk_that_fills_up_leaves_the_earlier_results_whole(project):
    """The disk is a tmpfs that only this test's shell sees. It fills once the fits have begun."""
    project.write("b.txt", project.study("a", replicates=6000, seed=1).read_text())
    project.study("a")
    script = """
        set -e
        mkdir results && mount -t tmpfs -o size=40m tmpfs results
        "$@" && cp -r results before
        cp studies/b.txt studies/a.yaml
        "$@" 2> error.txt &
        until compgen -G 'results/.store/staging/*' > /dev/null; do sleep 0.05; done
        cat /dev/zero > results/.filler || true
        if wait $!; then exit 1; fi
        diff -r -x '.*' before results
        rm results/.filler
        "$@"
    """
    command = [*BIASVAR, "run", "studies"]
    run = project.command("unshare", "--mount", "bash", "-c", script, "-", *command, timeout=600)
    assert run.returncode == 0, run.stdout + run.stderr
    error = (project.folder / "error.txt").read_text()
    assert "No space left on device" in error
    assert "Traceback" not in error
