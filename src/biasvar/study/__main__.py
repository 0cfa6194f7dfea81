"""Print the JSON Schema of study files."""

import json

from biasvar.study import json_schema

if __name__ == "__main__":
    print(json.dumps(json_schema(), indent=1))
