import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from stored import AWKWARD, CLIMBING, FORMULA, TITLE
from studies import analyse

import biasvar
from biasvar.tables import export
from biasvar.tables.export import write_tables
from biasvar.tables.sheet import Heading, Sheet

needs_latex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")


@pytest.fixture(scope="module")
def results():
    return biasvar.run(AWKWARD)


@pytest.fixture(scope="module")
def folder(results, tmp_path_factory):
    folder = tmp_path_factory.mktemp("export") / "study" / "tables"
    written = write_tables(results, folder)
    assert sorted(written) == sorted(filter(lambda f: f.is_file(), folder.parents[1].rglob("*")))
    return folder


def typeset(body, folder, preamble=""):
    """Compiles it, and gives the log."""
    page = rf"\documentclass{{article}}{preamble}\begin{{document}}{body}\end{{document}}"
    (folder / "page.tex").write_text(page, encoding="utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "page.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, errors="replace")
    assert done.returncode == 0, done.stdout[-1500:]
    return done.stdout


def test_file_names_owe_nothing_to_the_study(folder):
    tables = "tuned comparison best_complexity decomposition selection coefficients"
    names = {f"{name}.{suffix}" for name in tables.split() for suffix in ("csv", "md", "tex")}
    assert {file.name for file in folder.iterdir()} == names


def test_printed_numbers_are_the_tables_own_rounded_to_their_error(results, folder):
    printed = pd.read_csv(folder / "tuned.csv")
    printed[["scenario", "model"]] = printed[["scenario", "model"]].map(lambda s: s.lstrip("'"))
    both = printed.merge(results.tuned, on=["scenario", "model"], suffixes=("", "_full"))
    assert len(both) == 6
    assert ((both.error - both.error_full).abs() <= both.se_full / 6).all()
    assert (both.error != both.error_full).all()
    parts = pd.read_csv(folder / "decomposition.csv")
    assert np.allclose(parts.bias2 + parts.variance + parts.noise, parts.estimate, rtol=0.03)
    assert len(pd.read_csv(folder / "comparison.csv")) == 2 * 3  # each pair once


def test_no_cell_is_a_spreadsheet_formula(folder):
    cells = {
        cell
        for file in folder.glob("*.csv")
        for cell in pd.read_csv(file, dtype=str, keep_default_na=False).to_numpy().flat
    }
    assert {f"'{FORMULA}", "'@SUM(A1)", TITLE} <= cells
    for cell in cells:
        assert not cell.startswith(("=", "@", "+")) and (cell[:1] != "-" or float(cell) < 0)


def test_markdown_renders_names_as_text(folder):
    parser = pytest.importorskip("markdown_it").MarkdownIt().enable("table")
    inline = [t for t in parser.parse((folder / "tuned.md").read_text("utf-8")) if t.children]
    assert {child.type for token in inline for child in token.children} == {"text"}
    assert {TITLE, FORMULA, CLIMBING} <= {token.children[0].content for token in inline}


def test_predictions_keep_every_digit_and_their_labels(tmp_path):
    x = np.linspace(0, 1, 12)
    results = analyse(tmp_path, x, [-1, 1, -1, -1, 1, 1] * 2, {"method": "logistic"}, at=[0.3])
    write_tables(results, tmp_path)
    read = pd.read_csv(tmp_path / "predictions.csv", dtype={"probability_1": str})
    assert set(read.prediction) == {-1, 1}
    assert list(map(float, read.probability_1)) == results.predictions.probability_1.tolist()


@needs_latex
@pytest.mark.parametrize("preamble", ["", r"\usepackage{booktabs,graphicx}"])
def test_latex_compiles_and_shows_names_as_typed(folder, tmp_path, preamble):
    body = "".join(file.read_text("utf-8") for file in sorted(folder.glob("*.tex")))
    log = typeset(body, tmp_path, preamble)
    assert not preamble or "Overfull" not in log
    if shutil.which("pdftotext"):
        text = subprocess.check_output(["pdftotext", "page.pdf", "-"], cwd=tmp_path, text=True)
        # LaTeX's default font draws an underscore as a rule, which is not text.
        assert "<b>R&D 50% $x$" in text.replace("_", " ") and FORMULA in text


@needs_latex
def test_latex_takes_any_character_and_any_length(tmp_path):
    characters = [*map(chr, range(1, 0x460)), *export.NATIVE, *export.ESCAPES, *"字😀\u202e"]
    rows = pd.DataFrame({"name": characters * 2})
    rows["value"] = np.resize([1.5e-9, -2.0, np.inf, np.nan, 3e12], len(rows))
    rows["se"] = np.resize([1e-10, np.nan, 0], len(rows))
    sheet = Sheet(
        "s", "Title", "", rows, [Heading("name", "Name"), Heading("value", "Value", "se")]
    )
    assert "Float too large" not in typeset(export.latex(sheet, "\n\n%"), tmp_path)
