import json
import os
from pathlib import Path

import pytest

# Set before NumPy loads: the tests run in parallel, on small matrices.
os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"


class Reference:
    """Public data sets, and the values that other software computed from them."""

    def __init__(self, folder):
        self.folder = folder

    def data(self, name):
        return self.folder / "data" / f"{name}.csv"

    def values(self, name):
        return json.loads((self.folder / "values" / f"{name}.json").read_text())


@pytest.fixture(scope="session")
def reference():
    folder = os.environ.get("BIASVAR_REFERENCE")
    if not folder:
        pytest.skip("BIASVAR_REFERENCE does not name a folder of reference data")
    return Reference(Path(folder).resolve())
