"""The JSON Schema of study files, by which editors complete and check them."""

from typing import Any

from biasvar.study.sections import StudySection


def json_schema() -> dict[str, Any]:
    return StudySection.model_json_schema()
