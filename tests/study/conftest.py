from textwrap import dedent

import pytest

from biasvar.errors import StudyError
from biasvar.study import read_study


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else dedent(content).encode())
        return path

    return write


@pytest.fixture
def study():
    """A small valid study, with some keys of its scenario or of its top level replaced."""

    def study(scenario=None, **top):
        base = {"truth": "sin(x)", "n": 50}
        scenario = scenario if isinstance(scenario, list) else base | (scenario or {})
        return read_study({"scenario": scenario, "models": {"line": "linear"}} | top)

    return study


@pytest.fixture
def refusal():
    """The one-line message with which a call is refused."""

    def refusal(call, *arguments, **keywords):
        with pytest.raises(StudyError) as caught:
            call(*arguments, **keywords)
        assert "\n" not in str(caught.value)
        return str(caught.value)

    return refusal


@pytest.fixture
def own(write):
    """The study of a table, whose target is y unless the keywords say otherwise."""

    def own(content, **keys):
        data = {"file": write("table.csv", content), "target": "y"} | keys
        return read_study({"data": data, "models": {"line": "linear"}})

    return own
