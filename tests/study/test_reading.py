import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from biasvar.study import read_study, resolve

SHIPPED = sorted((Path(__file__).parents[2] / "config" / "studies").glob("*.yaml"))
CLEAN = """\
title: Größe
replicates: 100
scenario:
  truth: sin(x)
  n: [50, 200]
  design: fixed
models:
  near:
    method: knn
    vary: {k: [1, 3]}
    params: {metric: manhattan}
  shrunk: {method: ridge, vary: {penalty: [0.1, 1e-8]}}
cv: {loo: true}
"""


def essence(study):
    cases = [
        (c.label, c.scenario.content, [(m.name, m.content) for m in c.models]) for c in study.cases
    ]
    return study.title, study.replicates, cases, study.estimators, study.tune, study.illustration


def test_numbers_keep_their_kind(write):
    study = read_study(write("mine.yaml", CLEAN))
    near, shrunk = study.cases[0].models
    assert repr(near.method.values) == "(1, 3)"
    assert (shrunk.method.values, shrunk.settings) == ((0.1, 1e-8), ("0.1", "1e-8"))
    assert study.name == "mine"


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("  ", "\xa0\xa0"),
        CLEAN.replace("knn", "kNN").replace("fixed", "' Fixed '").replace("manhattan", "MANHATTAN"),
        CLEAN.replace("scenario:", "Scenario :").replace("{k:", "{K:").replace("  n:", "  N:"),
        CLEAN.replace("true", "yes").replace("100", "1e2"),
        CLEAN.replace("    method: knn", "    <<: {method: knn, vary: k}"),
        f"---\n{CLEAN}seed:\n...\n",
    ],
    ids=["windows", "utf-16", "pasted", "values", "keys", "scalars", "merge", "markers"],
)
def test_files_as_people_save_them(write, saved):
    clean = read_study(write("clean.yaml", CLEAN))
    assert essence(read_study(write("saved.yaml", saved))) == essence(clean)


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ("replicates", "replicate", 2, "unknown key 'replicate'; did you mean 'replicates'?"),
        ("[50, 200]", "-5", 5, "scenario.n: must be at least 2, but is -5"),
        ("[50, 200]", "\n    - 50\n    - 2.5", 7, "scenario.n[1]: must be a whole number"),
        ("[50, 200]", "true", 5, "must be a number, but is true"),
        ("[50, 200]", "[50, 200", 5, "expected ',' or ']'"),
        ("  design: fixed", "  n: 9", 6, "'n' is repeated"),
        ("  design: fixed", "  N: 9", 6, "'n' is repeated"),
        ("  design", "\tdesign", 6, "tab"),
        ("fixed", "fixd", 6, "did you mean 'fixed'?"),
        ("  n: [50, 200]\n", "", 3, "scenario.n: is required"),
        ("sin(x)", "log(x - 1)", 4, "log(x1-1) is nan at x = "),
        ("sin(x)", "9^9^9", 4, "is inf"),
        ("design: fixed", "noise_sd: x - 0.5", 6, "as noise_sd"),
        (" {method: ridge, vary: {penalty: [0.1, 1e-8]}}", "", 12, "needs a method"),
        ("sin(x)", "{a: max(x, 0), b: x}", 4, "put quotes round a formula"),
        ("[0.1, 1e-8]", "[0.1, 1,000]", 12, "without a comma"),
        ("knn", "knm", 9, "did you mean 'knn'?"),
        ("{k: [1, 3]}", "{k: [1, 0]}", 10, "models.near.vary.k: must be at least 1, but is 0"),
        ("{k: [1, 3]}", "{k:3}", 10, "a colon needs a space"),
        ("{k: [1, 3]}", "[1, 3]", 10, "must name the parameter"),
        ("metric:", "metrik:", 11, "did you mean 'metric'?"),
        ("manhattan", "manhatan", 11, "'manhattan'"),
        ("Größe", "A: b", 1, "put the text in quotes"),
        ("Größe", "!!python/name:os.getcwd", 1, "tags"),
        (" {loo: true}", "", 13, "write {} for no cross-validation"),
        ("cv: {loo: true}", "figures: [rankng]", 13, "did you mean 'ranking'?"),
        ("cv: {loo: true}", "figures: {kind: lines, y: test_mes}", 13, "did you mean 'test_mse'?"),
        ("cv: {loo: true}", "tables: [{metric: bias2, rows: m}]", 13, "tables[0].rows: unknown"),
        (CLEAN, "", 1, "a study is a mapping"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_mistake_gets_its_file_line_and_cause(write, refusal, old, new, line, cause):
    path = write("mine.yaml", CLEAN.replace(old, new))
    message = refusal(read_study, path)
    assert message.startswith(f"{path}, line {line}: ")
    assert cause in message


def test_files_that_cannot_be_read(write, refusal):
    path = write("mine.yaml", CLEAN.encode("latin-1"))
    assert "save it as UTF-8" in refusal(read_study, path)
    assert "did you mean 'mine.yaml'?" in refusal(read_study, path.with_name("mien.yaml"))
    assert "cannot be read" in refusal(read_study, path.parent)


def test_a_dict_may_hold_what_python_users_have(study, refusal):
    made = study(
        {"n": np.array([20, 30]), "p": range(1, 3), "noise_sd": np.float32(0.5)},
        models={"near": {"method": "knn", "vary": {"k": (np.int64(1), 2)}}},
    )
    assert (made.name, len(made.cases), made.folder) == ("study", 4, Path.cwd())
    assert json.loads(json.dumps(made.document)) == made.document
    assert "scenario.n: takes numbers and text, not a ufunc" in refusal(study, {"n": np.sin})


@pytest.mark.parametrize("path", SHIPPED, ids=lambda path: path.stem)
def test_the_document_resolves_to_the_same_study(path):
    study = read_study(path)
    again = resolve(study.name, json.loads(json.dumps(study.document)), study.folder)
    assert (essence(again), again.document) == (essence(study), study.document)


def test_a_seed_may_have_any_size(study):
    assert study(seed=2**200).cases[0].scenario.sample(range(10)).y.shape == (10, 50)


def test_defaults(study):
    made = study()
    assert (made.seed, made.replicates, made.tune.loss.name, made.notes) == (0, 200, "squared", ())
    assert made.document["figure_size"] == "paper"
    assert made.document["scenario"]["noise_sd"] == 1


@pytest.mark.parametrize(("asked", "used"), [(1, 20), (20, 20), (21, 30)])
def test_replicates_are_rounded_up_with_a_note(study, asked, used):
    made = study(replicates=asked)
    assert (made.replicates, len(made.notes)) == (used, asked != used)


def test_heavy_libraries_stay_unimported(write):
    write("x.csv", "a\n1\n2\n4\n8\n9\n")
    write("own.py", "import sklearn\nclass Own: ...")
    path = write("mine.yaml", CLEAN.replace("n: [50, 200]", "x: {file: x.csv}"))
    script = f"""
import sys
from biasvar.study import read_study, resolve
study = read_study({str(path)!r})
plug_ins = {{"tree": "sklearn.tree.DecisionTreeRegressor", "own": "own.py:Own"}}
resolve("mine", study.document | {{"models": plug_ins}}, study.folder)
print(sorted({{"pandas", "scipy", "sklearn", "numba", "matplotlib"}} & set(sys.modules)))
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert run.stdout.strip() == "[]"
