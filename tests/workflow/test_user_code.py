"""The stored work of users' code is never stale, mixed or poisoned; its jobs are sized right."""

import errno
import os
import re
import shlex
import shutil
import signal
import subprocess
import time
from pathlib import Path

import psutil
import pytest
from projects import BIASVAR, LINE, MEAN, SCENARIO, Project, contents, wait_until

import biasvar
from biasvar import StudyError
from biasvar.workflow import jobs
from biasvar.workflow.plan import wall_seconds

MINE = {"mine": {"method": "mine.py:Mean"}}
HEAD = (
    "import os, importlib, pathlib, subprocess, sys, time\nHERE = pathlib.Path(__file__).parent\n"
)
# Ways to get a number that the text of the code does not show.
UNSEEN = {
    "file": "float((HERE / 'level').read_text())",
    "variable": "float(os.environ['LEVEL'])",
    "program": "float(subprocess.check_output(['cat', HERE / 'level']))",
    "module by name": "__import__('runpy').run_path(HERE / 'level.py')['LEVEL']",
}


def plug_in(project, line, **keys):
    project.write("mine.py", HEAD + MEAN.replace("self.level = y.mean()", line))
    return project.study(**{"models": MINE, "cv": {}} | keys)


@pytest.fixture
def set_level(project, monkeypatch):
    def set_to(level):
        project.write("level", str(level))
        project.write("level.py", f"LEVEL = {level}")
        monkeypatch.setenv("LEVEL", str(level))

    return set_to


@pytest.mark.parametrize("way", UNSEEN)
def test_old_replicates_are_not_mixed_with_new_ones(project, fits, set_level, way):
    set_level(1)
    plug_in(project, f"self.level = {UNSEEN[way]}", models=MINE | {"line": LINE})
    project.run()
    assert project.run() == []
    fits()
    set_level(50)
    project.study(models=MINE | {"line": LINE}, cv={}, replicates=40)
    project.run()
    assert {fit[1:] for fit in fits() if fit[1] == "line"} == {("line", 20, 40)}
    errors = biasvar.load(project.results / "a").replicates.query("model == 'mine'").test_mse
    assert len(errors) == 40
    assert errors.min() > 45**2

    set_level(1)
    project.study(models=MINE | {"line": LINE}, cv={})
    project.run()
    assert fits() == []


@pytest.mark.parametrize(
    ("code", "scenario"),
    [
        ("def f(x): return x[:, 0] + {}", {"truth": "mine.py:f", "p": 3}),
        ("def f(x): return 0 * x[:, 0] + {}", {"noise_sd": "mine.py:f"}),
        ("def f(rng, n, p): return rng.random((n, p)) + {}", {"x": "mine.py:f"}),
    ],
)
def test_a_scenarios_code_is_watched_too(project, set_level, code, scenario):
    project.write("mine.py", HEAD + code.format(UNSEEN["file"]))
    study = project.study(scenario=SCENARIO | scenario, cv={})
    for level in (1, 7):
        set_level(level)
        assert project.run()[:2] == ["generate", "fit"]
    stored = biasvar.load(project.results / "a").replicates
    assert stored.equals(biasvar.run(study).replicates)


def test_a_metrics_code_is_watched_and_only_it_is_measured_again(project, set_level):
    project.write("mine.py", HEAD + f"def level(fit): return {UNSEEN['file']}")
    project.study(metrics=["mine.py:level"])
    for level, tasks in ((1, 3), (7, 4)):
        set_level(level)
        project.run()
        assert len({file.parent for file in project.pieces()}) == tasks
        assert (biasvar.load(project.results / "a").replicates.level == level).all()


def test_on_own_data_a_change_shows_though_training_error_stays_zero(project, set_level):
    project.write("rows.csv", "x,y\n" + "".join(f"{x * x},{x % 7}\n" for x in range(30)))
    project.write(
        "mine.py",
        f"""{HEAD}
class Mean:
    def fit(self, x, y):
        self.seen = dict(zip(x[:, 0].tolist(), y))
    def predict(self, x):
        return [self.seen.get(value, {UNSEEN["variable"]}) for value in x[:, 0].tolist()]
""",
    )
    data = {"file": "rows.csv", "target": "y"}
    project.study(scenario=None, data=data, models=MINE, replicates=2)
    for level in (1, 2):
        set_level(level)
        assert "fit" in project.run()


def test_a_change_while_jobs_are_queued_stores_nothing(project, set_level):
    set_level(1)
    plug_in(project, f"self.level = {UNSEEN['file']}")
    plan = project.plan()
    set_level(2)
    (cause,) = project.work(plan)
    assert "gives other numbers than when this run was planned" in cause
    assert not project.pieces()


def test_code_that_does_not_repeat_is_refused(project):
    plug_in(project, "self.level = int.from_bytes(os.urandom(4))")
    with pytest.raises(StudyError, match="model 'mine' gave other numbers"):
        project.plan()


@pytest.mark.slow
def test_a_module_that_is_reached_through_sys_path_runs_and_is_watched(project):
    (project.folder / "lib").mkdir()
    reach = (
        "import sys, pathlib\nsys.path.insert(0, str(pathlib.Path(__file__).parents[1] / 'lib'))\n"
    )
    project.write("mine.py", reach + "import far_away" + MEAN.replace("y.mean()", "far_away.LEVEL"))
    project.study(models=MINE, cv={}, default_figures=False)
    for level in (1, 100):
        (project.folder / "lib/far_away.py").write_text(f"LEVEL = {level}")
        run = project.command(*BIASVAR, "run", "studies")
        assert run.returncode == 0, run.stderr
    assert biasvar.load(project.results / "a").replicates.test_mse.min() > 95**2


@pytest.mark.parametrize("error", ["MemoryError", "OSError(116, 'Stale file handle')"])
def test_a_fault_of_the_machine_is_not_stored(project, monkeypatch, error):
    plug_in(project, f"self.level = y.mean()\n        if 'FAULT' in os.environ: raise {error}")
    plan = project.plan()
    with monkeypatch.context() as patch:
        patch.setenv("FAULT", "1")
        assert len(project.work(plan)) == 1
    assert not project.pieces()
    project.run()
    results = biasvar.load(project.results / "a")
    assert (len(results.replicates), len(results.failures)) == (20, 0)


def test_a_passing_error_in_reading_deletes_nothing(project, monkeypatch):
    project.study()
    plan = project.plan()
    project.work(plan, ["generate", "fit"])
    pieces, real = project.pieces(), Path.read_bytes

    def stale(path):
        if path.suffix == ".npz":
            raise OSError(errno.ESTALE, "Stale file handle")
        return real(path)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "read_bytes", stale)
        (cause,) = project.work(plan, ["summarise"])
    assert "Stale file handle" in cause
    assert project.pieces() == pieces
    assert "fit" not in project.run()


def test_a_published_table_with_some_bytes_changed_is_rebuilt(project):
    project.study()
    project.run()
    file = project.results / "a/summary.parquet"
    good = file.read_bytes()
    file.write_bytes(good[:100] + bytes(50) + good[150:])
    assert project.run() == ["summarise", "draw", "publish", "report"]
    assert file.read_bytes() == good


def test_one_study_does_not_replace_the_results_of_another_of_its_name(project):
    first = project.study()
    project.run()
    before = contents(project.results)
    second = project.folder / "exp2/a.yaml"
    second.parent.mkdir()
    second.write_text(first.read_text().replace("20", "30"))
    with pytest.raises(
        StudyError, match=re.escape(f"{second} would replace the results of {first}")
    ):
        project.plan(second)
    assert contents(project.results) == before

    copy = Project(project.folder / "copy")
    for name in ("studies", "results"):
        shutil.copytree(project.folder / name, copy.folder / name, dirs_exist_ok=True)
    assert copy.run() == []

    first.unlink()
    assert "fit" in project.run(path=second)


@pytest.mark.parametrize(
    ("keys", "fits"), [({"cv": {}}, 600), ({"cv": {"kfold": 9}, "metrics": ["nonzeros"]}, 6000)]
)
def test_a_slow_plug_in_is_timed_and_fills_the_cores(project, keys, fits):
    plug_in(project, "self.level = y.mean(); time.sleep(0.1)", replicates=600, **keys)
    order = project.plan(slots=2).orders["a"]
    assert 0.5 < wall_seconds([order], 2) / (fits * 0.1 / 2) < 2
    lengths = [job.seconds for job in order.due if job.rule == "fit"]
    assert len(lengths) % 2 == 0
    assert max(lengths) < 1.5 * min(lengths)


def test_fits_are_stored_as_time_passes_whatever_the_estimate(project, monkeypatch):
    study = project.study(replicates=40, cv={})
    monkeypatch.setattr(jobs, "SLICE_SECONDS", 0)
    project.run()
    assert sorted(file.stem for file in project.pieces()) == ["0-10", "10-20", "20-30", "30-40"]
    assert biasvar.load(project.results / "a").summary.equals(biasvar.run(study).summary)


def test_a_crash_names_its_model_replicate_and_signal(project):
    study = project.study(cv={})
    unlucky = biasvar.run(study).samples.query("replicate == 13").y.iloc[0]
    line = f"self.level = 0\n        if y[0] == {unlucky}: __import__('ctypes').string_at(0)"
    plug_in(project, line, models={"line": LINE} | MINE)
    run = project.command(*BIASVAR, "run", "studies")
    assert run.returncode == 1
    cause = run.stderr.splitlines()[-1]
    assert "model 'mine' ended in replicate 13 with SIGSEGV" in cause
    log = project.folder / cause.partition("; see ")[2].partition(". To try it")[0]
    assert 'mine.py", line' in log.read_text()
    replay = project.command(*BIASVAR, *shlex.split(cause.partition("To try it: biasvar ")[2]))
    assert replay.returncode == -signal.SIGSEGV
    assert 'mine.py", line' in replay.stderr


@pytest.mark.parametrize("good_fits", [0, pytest.param(5, marks=pytest.mark.slow)])
@pytest.mark.parametrize(
    "how", [signal.SIGKILL, pytest.param(signal.SIGINT, marks=pytest.mark.slow)]
)
def test_no_process_outlives_a_run_in_which_a_plug_in_hangs(project, good_fits, how):
    """It hangs in the rehearsal or in a job, waiting for a program of its own."""
    hang = "(HERE / 'hangs').touch(); subprocess.run(['sleep', '600'])"
    count = "Mean.fits = getattr(Mean, 'fits', 0) + 1"
    plug_in(project, f"self.level = 0; {count}\n        if Mean.fits > {good_fits}: {hang}")
    command = [*BIASVAR, "run", "studies"]
    with subprocess.Popen(command, cwd=project.folder, start_new_session=True) as run:
        wait_until((project.studies / "hangs").exists)
        time.sleep(0.2)
        family = psutil.Process(run.pid).children(recursive=True)
        assert "sleep" in {process.name() for process in family}
        (os.kill if how == signal.SIGKILL else os.killpg)(run.pid, how)

    def ended(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_until(lambda: all(map(ended, family)), 10)


@pytest.mark.slow
@pytest.mark.skipif(os.geteuid() != 0, reason="only root can mount a folder read-only")
def test_it_runs_from_a_read_only_install_and_home(tmp_path):
    """The mounts are seen only by this test's shell. A copy of the package has nothing compiled."""
    project = Project(tmp_path)
    project.study(models={"knn": "knn"}, cv={})
    checkout = Path(biasvar.__file__).parents[2]
    uncached = shutil.ignore_patterns("__pycache__")
    for name in ("src", "workflow", "profiles"):
        shutil.copytree(checkout / name, tmp_path / "install" / name, ignore=uncached)
    shutil.copy(checkout / "Snakefile", tmp_path / "install")
    script = """
        set -e
        mkdir home locked
        for folder in install home locked; do mount --bind -o ro $folder $folder; done
        unset XDG_CACHE_HOME XDG_CONFIG_HOME
        export HOME=$PWD/home PYTHONPATH=$PWD/install/src
        "$@"
        ! "$@" --results locked 2> error.txt
    """
    run = project.command(
        "unshare", "--mount", "bash", "-c", script, "-", *BIASVAR, "run", "studies"
    )
    assert (run.returncode, "Traceback" in run.stderr) == (0, False), run.stderr
    (line,) = (tmp_path / "error.txt").read_text().splitlines()
    assert line.startswith(f"error: cannot write to {tmp_path / 'locked'}: Read-only file system")


def test_a_metric_that_fails_for_every_model_is_refused_before_any_job(project):
    project.write("mine.py", "def size(fit):\n    return abs(fit.coefficients).sum()\n")
    near = {"method": "knn", "params": {"k": 3}}
    project.study(models={"near": near}, metrics=["mine.py:size"], cv={})
    with pytest.raises(StudyError, match=r"metric 'size' failed on every fit .*: TypeError"):
        project.plan()
    project.study(models={"near": near, "line": LINE}, metrics=["mine.py:size"], cv={})
    assert "fit" in project.run()
