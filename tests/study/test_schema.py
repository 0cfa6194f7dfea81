import json
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator
from ruamel.yaml import YAML

from biasvar.study import json_schema

CONFIG = Path(__file__).parents[2] / "config"
COMMITTED = json.loads((CONFIG / "study.schema.json").read_text())


def test_the_committed_schema_is_current():
    Draft202012Validator.check_schema(COMMITTED)
    assert json_schema() == COMMITTED, "biasvar schema > config/study.schema.json"


@pytest.mark.parametrize("path", sorted(CONFIG.glob("studies/*.yaml")), ids=lambda path: path.stem)
def test_it_accepts_the_shipped_studies(path):
    Draft202012Validator(COMMITTED).validate(YAML(typ="safe").load(path))


@pytest.mark.parametrize(
    "document",
    [
        {"replicate": 100},
        {"scenario": {"n": -5}},
        {"scenario": {"design": "fixd"}},
        {"models": {"m": {"method": "knn", "vary": {"degree": [1]}}}},
        {"models": {"m": {"method": "knn", "params": {"average": "mode"}}}},
        {"figures": ["pie"]},
    ],
)
def test_it_rejects_mistakes(document):
    assert not Draft202012Validator(COMMITTED).is_valid(document)
