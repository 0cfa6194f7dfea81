import io
import json
import threading
from types import SimpleNamespace

import jsonschema
import pandas as pd
import pytest
from projects import BIASVAR, BROKEN, LINE, MEAN, RIDGE, SCENARIO, Project, contents, wait_until
from ruamel.yaml import YAML

import biasvar
from biasvar.cli import main
from biasvar.cli.run import _shipped_profile, progress_bar
from biasvar.workflow import shipped


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Project(tmp_path)


def test_the_starter_goes_from_init_to_report_in_a_folder_with_an_awkward_name(tmp_path):
    project = Project(tmp_path / "my {first} $tudy's")
    (project.folder / "random.py").write_text("raise SystemExit('not the standard library')")
    command = [BIASVAR[0], "-P", *BIASVAR[1:]]
    assert project.command(*command, "init", "a demo").returncode == 0
    run = project.command(*command, "run", "a demo", "--results", "out: #1", "--cores", 2)
    assert run.returncode == 0, run.stderr
    assert "lowest test MSE" in run.stdout
    assert "out: #1/report.html" in run.stdout
    assert "rule" not in run.stderr
    stored = project.folder / "out: #1/first_study"
    assert list(stored.glob("figures/*.png")) and list(stored.glob("tables/*.tex"))
    direct = biasvar.run(project.folder / "a demo/first_study.yaml").summary
    pd.testing.assert_frame_equal(biasvar.load(stored).summary, direct, rtol=1e-10, atol=1e-10)

    before = contents(project.folder / "out: #1")
    again = project.command(*command, "run", "a demo", "--results", "out: #1")
    assert "up to date" in again.stdout
    assert contents(project.folder / "out: #1") == before


def test_run_gives_one_line_for_an_invalid_study_and_writes_no_results(project):
    project.study(replicate=3)
    run = project.command(*BIASVAR, "run", "studies/a.yaml")
    assert run.returncode == 1
    (line,) = run.stderr.splitlines()
    assert line.startswith("error: studies/a.yaml, line 1")
    assert not project.results.exists()


def test_run_shows_why_a_job_failed(project):
    project.write("mine.py", MEAN.replace("self.level = y.mean()", "import os; os._exit(3)"))
    project.study(models={"mine": {"method": "mine.py:Mean"}})
    run = project.command(*BIASVAR, "run", "studies")
    assert run.returncode == 1
    (line,) = run.stderr.splitlines()
    assert line.startswith("error: a: model 'mine' ended in replicate 10 with exit status 3")


def test_flags_after_two_dashes_go_to_snakemake(project):
    project.study()
    assert "rule fit:" in project.command(*BIASVAR, "run", "studies", "--", "-n").stdout
    wrong = project.command(*BIASVAR, "run", "studies", "--", "--no-such-flag")
    assert wrong.returncode == 1
    assert "--no-such-flag" in wrong.stderr
    assert _shipped_profile("--profile=profiles/slurm") == f"--profile={shipped('profiles/slurm')}"


def test_the_bar_follows_the_jobs_by_their_weight():
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    jobs = [SimpleNamespace(seconds=9, done=0.5), SimpleNamespace(seconds=1, done=1)]
    order = SimpleNamespace(due=jobs, share_done=lambda job: job.done)
    pipeline = SimpleNamespace(started=True, orders={"a": order}, refusals=list)
    screen, threads = Terminal(), threading.active_count()
    with progress_bar(pipeline, screen):
        wait_until(lambda: "55% |" in screen.getvalue(), 10)
    assert "to go" in screen.getvalue()
    assert threading.active_count() <= threads + 1  # tqdm keeps one


def test_init_overwrites_nothing_and_its_study_meets_the_schema(project, capsys):
    assert main(["init", "demo"]) == 0
    study = project.folder / "demo/first_study.yaml"
    schema = json.loads((project.folder / "demo/study.schema.json").read_text())
    jsonschema.validate(YAML(typ="safe").load(study), schema)
    capsys.readouterr()
    assert main(["schema"]) == 0
    assert json.loads(capsys.readouterr().out) == schema
    study.write_text("mine")
    assert main(["init", "demo"]) == 1
    assert study.read_text() == "mine"


def test_check_counts_the_work_and_writes_nothing(project, capsys):
    project.study(scenario=SCENARIO | {"n": [20, 30]}, models={"line": LINE, "ridge": RIDGE})
    project.study("typo", replicate=3)
    assert main(["check", "studies"]) == 1
    out, err = capsys.readouterr()
    words = " ".join(out.split())
    for text in ("scenarios 2", "n=30", "fits 120", "jobs 5", "time roughly", "disk roughly"):
        assert text in words
    assert "did you mean 'replicates'" in err
    assert [file.name for file in project.folder.iterdir()] == ["studies"]


def test_replay_prints_the_replicate_or_what_to_choose_from(project, capsys):
    study = project.study(scenario=SCENARIO | {"n": [20, 30]})
    assert main(["replay", str(study)]) == 1
    assert "give --scenario: 'n=20', 'n=30'" in capsys.readouterr().err
    assert main(["replay", str(study), "--scenario", "n=30", "--replicate", "13"]) == 0
    stored = biasvar.run(study).replicates.query("n == 30 and replicate == 13")
    printed = pd.read_csv(io.StringIO(capsys.readouterr().out), sep=r"\s+")
    assert printed.test_mse.item() == pytest.approx(stored.test_mse.item(), rel=1e-5)


def test_replay_raises_the_fits_own_error(project):
    project.write("mine.py", BROKEN.replace("RuntimeError", "OSError"))
    study = project.study(models={"mine": {"method": "mine.py:Mean"}})
    with pytest.raises(OSError, match="no luck"):
        main(["replay", str(study), "--model", "mine"])


def test_clean_says_what_it_freed(project, capsys):
    assert main(["clean"]) == 0
    assert not project.results.exists()
    unused = project.store.dataset("0" * 32)
    unused.parent.mkdir(parents=True)
    unused.write_bytes(bytes(2_500_000))
    assert main(["clean"]) == 0
    assert "Freed 2.5 MB" in capsys.readouterr().out
    assert not unused.exists()


@pytest.mark.parametrize(
    ("words", "status", "text"),
    [
        (["--version"], 0, f"biasvar {biasvar.__version__}"),
        (["--help"], 0, "replay"),
        (["run", "--help"], 0, "goes to Snakemake"),
        (["run", "--cores", "0"], 2, "expected a number from 1"),
        ([], 2, "COMMAND"),
    ],
)
def test_usage(capsys, words, status, text):
    with pytest.raises(SystemExit) as end:
        main(words)
    assert end.value.code == status
    assert text in "".join(capsys.readouterr())


def test_python_users_need_none_of_the_modules_that_windows_lacks(project):
    script = (
        "import os, sys, psutil; del os.fork, os.sched_getaffinity\n"
        "sys.modules.update(resource=None, fcntl=None)\n"
        "import biasvar; results = biasvar.run(sys.argv[1]); print(results)"
    )
    run = project.command(BIASVAR[0], "-c", script, project.study())
    assert run.returncode == 0, run.stderr
