from types import SimpleNamespace

import pytest

from biasvar import StudyError
from biasvar.workflow.pipeline import Settings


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
