from types import SimpleNamespace

import pytest
from snakemake.profiles import ProfileConfigFileParser

from biasvar import StudyError
from biasvar.workflow import shipped
from biasvar.workflow.settings import Settings


@pytest.mark.parametrize(("key", "meant"), [("study", "studies"), ("Result", "results")])
def test_a_mistyped_key_is_refused(key, meant):
    with pytest.raises(StudyError, match=f"did you mean '{meant}'"):
        Settings(None, {key: "a"}).check()
    Settings(None, {key: "a", meant: "b", "samples": "another workflow's"}).check()


@pytest.mark.parametrize("seconds", [0, -1, "soon", [1], float("nan")])
def test_job_seconds_is_a_positive_number(seconds):
    workflow = SimpleNamespace(resource_settings=SimpleNamespace(nodes=50, cores=1))
    machine = Settings(workflow, {"job_seconds": "1e2"}).machine
    assert (machine.slots, machine.cluster, machine.job_seconds) == (50, True, 100)
    with pytest.raises(StudyError, match="above 0"):
        _ = Settings(workflow, {"job_seconds": seconds}).machine


@pytest.mark.parametrize(
    ("storage", "command"),
    [
        ("accounting_storage/slurmdbd", None),
        ("accounting_storage/none", "squeue"),
        ("(null)", "squeue"),
    ],
)
def test_the_slurm_profile_asks_squeue_only_without_accounts(monkeypatch, storage, command):
    shown = f"AccountingStorageTRES = cpu\nAccountingStorageType   = {storage}\nMinJobAge = 2 sec"
    monkeypatch.setattr("subprocess.getoutput", lambda command: shown)
    with shipped("profiles/slurm/config.yaml").open() as file:
        settings = ProfileConfigFileParser().parse(file)
    assert settings.get("slurm-status-command") == command
    assert "slurm-init-seconds-before-status-checks" not in settings
