"""Results on disk, and a study whose every name would be markup somewhere."""

import json

from biasvar.figures.draw import write_figures
from biasvar.tables.export import write_tables

TITLE = "<b>R&D_50% $x$"
FORMULA = "=1+1"
SCRIPT = "</script><img src=x>"
CLIMBING = "../../up|*a*\\{~^#}[é]σ"

AWKWARD = {
    "title": TITLE,
    "aims": SCRIPT,
    "replicates": 20,
    "scenario": {"truth": {SCRIPT: "sin(6*x)", "@SUM(A1)": "x"}, "n": 30, "noise_sd": 0.3},
    "models": {
        TITLE: {"method": "knn", "vary": {"k": [1, 3, 9, 20]}},
        FORMULA: {"method": "linear"},
        CLIMBING: {"method": "polynomial", "params": {"degree": 3}},
    },
    "cv": {"kfold": 3},
}


def store(results, folder, drawn=False):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "study.json").write_text(json.dumps(results.manifest))
    for name, table in results.tables.items():
        table.to_parquet(folder / f"{name}.parquet")
    if drawn:
        write_tables(results, folder / "tables")
        write_figures(results, folder / "figures")
    return folder
