"""The study's own files, as the report offers them."""

import re
from pathlib import Path

import pytest
from stored import store

import biasvar
from biasvar.report import write_report
from biasvar.report.chapter import reproduction
from biasvar.stages.describe import describe
from biasvar.study import read_study
from biasvar.tables.source import SMALL, write_source

SHIPPED = sorted((Path(__file__).parents[2] / "config" / "studies").glob("*.yaml"))


def offered(file, folder):
    """The study, its manifest, and what the page holds to reproduce it."""
    study = read_study(file)
    manifest = describe(study)
    write_source(study.name, manifest["study"], study.folder, study.files, folder)
    return study, manifest, reproduction(manifest, folder)


def retyped(page, folder):
    """The study as read from the texts in the page alone."""
    for name, text in page["texts"].items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8")
    return read_study(folder / page["command"].removeprefix("biasvar run "))


@pytest.mark.parametrize("file", SHIPPED, ids=lambda file: file.stem)
def test_every_shipped_study_is_the_same_as_printed(file, tmp_path):
    study, _, page = offered(file, tmp_path / "results")
    assert page["own_files"] == list(page["texts"]) and not page["left"]
    assert retyped(page, tmp_path / "elsewhere").document == study.document


@pytest.mark.slow
@pytest.mark.parametrize("file", SHIPPED, ids=lambda file: file.stem)
def test_every_shipped_study_runs_from_its_printed_files(file, tmp_path):
    _, _, page = offered(file, tmp_path / "results")
    printed = page["texts"][file.name]
    page["texts"][file.name] = re.sub(r"(?m)^replicates: \d\d+$", "replicates: 20", printed)
    retyped(page, tmp_path / "elsewhere")
    results = biasvar.run(tmp_path / "elsewhere" / file.name)
    assert results.manifest["replicates"] <= 20 and results.tables and results.figures


def test_awkward_keys_and_values_survive_printing(tmp_path):
    label = "A label that is long, " * 9 + "with: a # and 'quotes'"
    file = tmp_path / "odd.yaml"
    file.write_text(
        f"""title: "no"
scenario:
  truth: {{"{label}": sigmoid(x), "1e3": "0.5"}}
  noise: bernoulli
  n: 30
models:
  "012":
    method: sklearn.linear_model.LogisticRegression
    params: {{class_weight: {{0: 1, 1: 5}}, tol: 1e-3}}
""",
        "utf-8",
    )
    study, _, page = offered(file, tmp_path / "results")
    assert retyped(page, tmp_path / "elsewhere").document == study.document


def test_python_is_in_the_page_and_data_only_beside_it(tmp_path):
    home, folder = tmp_path / "home", tmp_path / "results" / "mine"
    (home / "data").mkdir(parents=True)
    rows = "".join(f"{i % 7 + i / 50},{i * 37 % 11}.3141\n" for i in range(30))
    (home / "data" / "t.csv").write_text(f"x,y\n{rows}")
    (home / "big.csv").write_text("x\n" + f"{1.5:.200f}\n" * (SMALL // 200))
    (tmp_path / "outside.csv").write_text(f"x,y\n{rows}".replace("3141", "27"))
    (home / "its_base.py").write_text("from sklearn.linear_model import Ridge as Base\n")
    (home / "own.py").write_text("from its_base import Base\n\nclass Own(Base):\n    '<b>'\n")
    (home / "mine.yaml").write_text(
        "data: {file: data/t.csv, test: ../outside.csv, predict: big.csv, target: y}\n"
        "models: {m: own.py:Own}\ncv: {}"
    )
    _, _, page = offered(home / "mine.yaml", folder)
    assert set(page["texts"]) == {"mine.yaml", "own.py", "its_base.py"}
    assert sorted(page["left"]) == ["big.csv", "outside.csv"]
    assert (folder / "source/data/t.csv").read_bytes() == (home / "data/t.csv").read_bytes()
    write_report([store(biasvar.run(home / "mine.yaml"), folder)], folder.parent / "report.html")
    html = (folder.parent / "report.html").read_text("utf-8")
    assert 'href="mine/source/data/t.csv"' in html and ".3141" not in html
    assert "&#39;&lt;b&gt;&#39;" in html and "pip install" in html
