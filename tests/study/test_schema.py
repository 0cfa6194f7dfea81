import json
import re
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator
from ruamel.yaml import YAML

from biasvar.study import json_schema

CONFIG = Path(__file__).parents[2] / "config"
SCHEMA = json.loads(json.dumps(json_schema()))


def test_it_is_a_valid_schema():
    Draft202012Validator.check_schema(SCHEMA)


@pytest.mark.parametrize("path", sorted(CONFIG.glob("studies/*.yaml")), ids=lambda path: path.stem)
def test_it_accepts_the_shipped_studies(path):
    Draft202012Validator(SCHEMA).validate(YAML(typ="safe").load(path))


@pytest.mark.parametrize("page", ["study-files.md", "own-simulation.md", "figures.md"])
def test_it_accepts_the_manual_s_studies(page):
    text = (CONFIG.parent / "docs" / page).read_text(encoding="utf-8")
    for block in re.findall(r"^```yaml\n(.*?)^```", text, re.M | re.S):
        Draft202012Validator(SCHEMA).validate(YAML(typ="safe").load(block))


@pytest.mark.parametrize(
    "document",
    [
        {"replicate": 100},
        {"scenario": {"truth": "x", "n": -5}},
        {"scenario": {"truth": "x", "design": "fixd"}},
        {"scenario": {"truth": "x", "beta": [1]}},
        {"scenario": {"generate": "a.py:f", "snr": 1}},
        {"scenario": {"beta": "j", "x": {"normal": {"ar": 0.5}}}},
        {"models": {"m": {"method": "knn", "flexible": "up"}}},
        {"models": {"m": {"method": "knn", "vary": {"degree": [1]}}}},
        {"models": {"m": {"method": "knn", "params": {"average": "mode"}}}},
        {"figures": ["pie"]},
        {"figure_formats": ["gif"]},
        {"tables": [{"name": "main"}]},
    ],
)
def test_it_rejects_mistakes(document):
    assert not Draft202012Validator(SCHEMA).is_valid(document)
