"""The tables that a study asks for under `tables`."""

import re
import shutil
import subprocess

import pandas as pd
import pytest

import biasvar
from biasvar.tables.export import write_tables
from biasvar.tables.results import ResultTables

STUDY = {
    "replicates": 20,
    "scenario": {
        "params": {"w": [1, 8]},
        "truth": "sin(w*x)",
        "n": [20, 60],
        "noise_sd": 0.3,
        "test": 50,
    },
    "models": {"n": {"method": "knn", "vary": {"k": [1, 4, 12]}}, "=a|b_": "linear"},
    "cv": {"kfold": 3},
}
TABLES = [
    {"name": "main", "metric": "test_mse", "rows": ["n", "w"], "columns": "model"},
    {"name": "by-n", "metric": "test_mse", "rows": "model", "columns": "n"},
    {"name": "most", "metric": "train_mse", "best": "higher"},
    {"metric": "bias2"},
]


@pytest.fixture(scope="module")
def results():
    return biasvar.run(STUDY | {"tables": TABLES})


@pytest.fixture(scope="module")
def folder(results, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")
    write_tables(results, folder)
    return folder


def body(file):
    """A Markdown table's cells."""
    lines = [line for line in file.read_text("utf-8").splitlines() if line.startswith("|")]
    return [[cell.strip() for cell in re.split(r"(?<!\\)\|", line)[1:-1]] for line in lines[2:]]


def test_each_cell_is_the_tuned_model_of_its_row_and_column(results, folder):
    printed = pd.read_csv(folder / "main.csv").set_index(["n", "w"])
    assert printed.index.tolist() == [(20, 1), (20, 8), (60, 1), (60, 8)]
    rows = results.tuned_metrics.query("metric == 'test_mse'")
    for row in rows.itertuples():
        column = {"n": "model = n", "=a|b_": "'=a|b_"}[row.model]
        value, se = printed.loc[(row.n, row.w), [column, f"{column} (se)"]]
        assert value == pytest.approx(row.estimate, abs=row.mcse / 5)
        assert se == pytest.approx(row.mcse, rel=0.2)
    assert len(rows) == 8


@pytest.mark.parametrize(("name", "best"), [("main", min), ("most", max)])
def test_the_best_in_each_scenario_is_bold(folder, name, best):
    for *_, one, other in body(folder / f"{name}.md"):
        value = {cell: float(cell.strip("*").split()[0]) for cell in (one, other)}
        assert [cell for cell in value if cell.startswith("**")] == [best(value, key=value.get)]
    assert (folder / f"{name}.tex").read_text("utf-8").count(r"\boldmath") == 4


def test_an_axis_that_is_not_named_is_added_rather_than_averaged_over(folder):
    printed = pd.read_csv(folder / "by-n.csv")
    assert list(printed)[:3] == ["model", "w", "n = 20"] and len(printed) == 4


def test_a_metric_of_no_single_fit_is_taken_at_the_usual_choice(results, folder):
    keys = ["scenario", "model", "position"]
    rows = results.summary.query("metric == 'bias2' and model == 'n'").merge(results.tuned[keys])
    printed = pd.read_csv(folder / "bias2.csv").merge(rows, on=["n", "w"])
    assert len(printed) == 4
    assert ((printed["model = n"] - printed.estimate).abs() <= printed.mcse / 5).all()
    assert "usual tuned complexity" in (folder / "bias2.md").read_text("utf-8")


def test_a_doubtful_mean_is_marked_and_never_bold(results, tmp_path):
    tuned = results.tuned.assign(heavy_tail=results.tuned.model == "n")
    write_tables(ResultTables(results.manifest, {**results.tables, "tuned": tuned}), tmp_path)
    cells = [row[2] for row in body(tmp_path / "main.md")]
    assert all(cell.endswith("†") and "*" not in cell for cell in cells)
    if shutil.which("pdflatex"):
        page = r"\documentclass{article}\begin{document}\input{main}\input{by-n}\end{document}"
        (tmp_path / "page.tex").write_text(page)
        command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "page.tex"]
        assert subprocess.run(command, cwd=tmp_path, capture_output=True).returncode == 0


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"metric": "test_mes"}, r"tables\[0\].metric: .*did you mean 'test_mse'"),
        ({"name": "a"}, "expected the name of a metric"),
        ({"metric": "test_mse", "rows": ["snr"]}, "unknown axis 'snr'"),
        ({"metric": "test_mse", "rows": "n", "columns": ["n"]}, "named twice"),
        ({"metric": "test_mse", "name": "../a"}, "a file's name"),
        ({"metric": "test_mse", "name": "Tuned"}, "already a table"),
        ({"metric": "test_mse", "colums": "n"}, "did you mean 'columns'"),
        ({"metric": "test_mse", "best": "least"}, "unknown direction"),
    ],
)
def test_a_wrong_entry_is_refused_before_any_fit(entry, message):
    with pytest.raises(biasvar.StudyError, match=message):
        biasvar.run(STUDY | {"tables": [entry], "replicates": 100_000})


def test_with_nothing_to_tune_by_each_model_is_at_its_best_and_the_note_says_so(tmp_path):
    results = biasvar.run(STUDY | {"cv": {}, "tables": TABLES[:1]})
    write_tables(results, tmp_path)
    errors = results.summary.query("metric == 'test_mse' and model == 'n'")
    least = errors.groupby(["n", "w"]).estimate.min().to_numpy()
    assert pd.read_csv(tmp_path / "main.csv")["model = n"].to_numpy() == pytest.approx(
        least, rel=0.03
    )
    assert "with hindsight" in (tmp_path / "main.md").read_text("utf-8")


def test_medians_are_printed_on_request_and_a_flattered_score_is_not_bold(tmp_path):
    tables = [TABLES[0] | {"statistic": "median"}, {"metric": "kfold3_mse"}]
    results = biasvar.run(STUDY | {"tables": tables})
    write_tables(results, tmp_path)
    chosen = results.selection.query("model == 'n' and rule == 'min'")
    medians = chosen.groupby(["n", "w"]).test_error.median().to_numpy()
    printed = pd.read_csv(tmp_path / "main.csv")
    assert printed["model = n"].to_numpy() == pytest.approx(
        medians, rel=1e-3
    ) and printed.shape == (4, 4)
    scores = (tmp_path / "kfold3_mse.md").read_text("utf-8")
    assert "**" not in scores and "tuned on its 3-fold CV MSE" in scores and "flatters" in scores
