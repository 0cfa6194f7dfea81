"""`biasvar schema`: what editors complete and check study files with."""

import json

from biasvar.study import json_schema


def schema() -> None:
    print(schema_text(), end="")


def schema_text() -> str:
    return json.dumps(json_schema(), indent=1) + "\n"
