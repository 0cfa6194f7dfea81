import numpy as np
import pytest
from stored import AWKWARD, store
from studies import analyse

import biasvar
from biasvar.report import write_report


@pytest.fixture(scope="session")
def report(tmp_path_factory):
    """A report on a simulation with awkward names, an illustration and the user's own table."""
    root = tmp_path_factory.mktemp("report") / "my results"
    x = np.linspace(0, 1, 40)
    knn = {"method": "knn", "vary": {"k": [1, 3, 9]}}
    own = analyse(root.parent, x, np.sin(40 * x), knn, cv={"kfold": 4})
    picture = biasvar.run({"illustration": "segmentation", "height": 16})
    studies = {"50% #1?": biasvar.run(AWKWARD), "picture": picture, "own": own}
    folders = [store(results, root / name, drawn=True) for name, results in studies.items()]
    write_report(folders, root / "report.html")
    return root / "report.html"
