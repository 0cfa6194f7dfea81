"""Rows and cells that a reader could lose or misread, in every kind of file."""

import subprocess
import sys
from datetime import datetime

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook

from biasvar.study import read_study
from biasvar.study.data.sources import read_table
from biasvar.study.data.table import Wanted


def scenario(study):
    return study.cases[0].scenario


def of_frame(frame, **keys):
    data = {"table": frame, "target": "y"} | keys
    return read_study({"data": data, "models": {"line": "linear"}})


@pytest.mark.parametrize(
    ("first", "names"),
    [
        ([1, 2, 3, 4], ("dose",)),
        ([0, 1, 2, 3], ("dose",)),
        ([1, 2, 4, 3], ("X", "dose")),
        ([1990, 1991, 1992, 1993], ("X", "dose")),
        ([i for i in range(1, 40) if i % 9], ("dose",)),
    ],
)
def test_a_row_counter_is_known_by_its_values(own, first, names):
    text = "X,dose,y\n" + "".join(f"{x},{x * x % 7},{i}.5\n" for i, x in enumerate(first))
    assert scenario(own(text)).names == names
    assert scenario(own(text, features=["X", "dose"])).names == ("X", "dose")


def test_a_counter_is_a_predictor_if_it_is_the_only_one_or_not_first(own):
    assert scenario(own("X,y\n1,2\n2,5\n3,4\n")).names == ("X",)
    assert scenario(own("X.1,X,a,y\n1,1,5,2\n2,2,3,5\n3,3,4,4\n")).names == ("a",)
    assert scenario(own("a,X,y\n5,1,2\n3,2,5\n4,3,4\n")).names == ("a", "X")


def test_percentages_are_read_in_percent(own, write, refusal):
    text = "share;y\n5%;6,25 %\n0;−1%\n;7%\n12,5%;8%\n"
    data = scenario(own(text, predict=write("new.csv", "share\n7\n")))
    np.testing.assert_array_equal(data.train.x[:, 0], [5, 0, np.nan, 12.5])
    assert (data.train.y.tolist(), data.predict.x.tolist()) == ([6.25, -1, 7, 8], [[7]])
    assert "line 3: x is '0.3', and only some" in refusal(own, "x,y\n5%,1\n0.3,2\n7%,4\n")
    assert "seems a fraction" in refusal(own, text, predict=write("new.csv", "share\n0.07\n"))


@pytest.mark.parametrize("codes", [[-200, "unknown"], ["-200", "Unknown"]])
def test_declared_codes_are_gaps_in_every_file(own, write, codes):
    text = "x;g;y\n1,5;a;1\n-200,0;unknown;2\nunknown;b;3\n4;b;-200\n"
    data = scenario(own(text, missing=codes, predict=write("new.csv", "x,g\n-200,-200\n")))
    assert data.names == ("x", "g=b", "g=NA")
    np.testing.assert_array_equal(data.train.x, [[1.5, 0, 0], [np.nan, 0, 1], [np.nan, 1, 0]])
    np.testing.assert_array_equal(data.predict.x, [[np.nan, 0, 1]])


def test_a_gap_in_text_is_a_level_and_na_can_be_a_code(own, write):
    assert scenario(own("g,y\nNA,1\nPaved,2\n,3\nGravel,4\n")).names == ("g=Paved", "g=NA")
    text = "g,y\nNA,1\nEU,2\n,3\nAS,4\n"
    data = scenario(own(text, predict=write("new.csv", "g\nNA\n?\n")))
    assert data.names == ("g=EU", "g=NA", "g=(missing)")
    assert data.predict.x.tolist() == [[0, 1, 0], [0, 0, 1]]


@pytest.mark.parametrize("index", [False, True])
@pytest.mark.parametrize("x", [[1, np.nan, 3, 4], [np.nan, 2, 3, np.nan]])
@pytest.mark.parametrize("columns", [["x"], ["x", "z"]])
def test_every_new_input_keeps_its_place(own, write, index, x, columns):
    new = pd.DataFrame(dict.fromkeys(columns, x))
    file = write("new.csv", new.to_csv(index=index))
    data = scenario(own("x,z,y\n4,1,1\n2,5,2\n3,2,4\n", features=columns, predict=file))
    np.testing.assert_array_equal(data.predict.x, new)
    assert data.predict.rows.tolist() == [0, 1, 2, 3]


def test_an_empty_line_in_one_column_is_an_empty_cell(own, write):
    data = scenario(own("x,y\n4,1\n2,2\n3,4\n", predict=write("new.csv", "x\n1\n\n3\n\n")))
    np.testing.assert_array_equal(data.predict.x[:, 0], [1, np.nan, 3])


def test_an_empty_row_keeps_its_place_but_is_no_loss(own):
    study = own("x,y\n4,1\n,\n2,2\n3,4\n,\n")
    assert (scenario(study).train.rows.tolist(), study.cautions) == ([0, 2, 3], ())


@pytest.mark.parametrize(
    ("last", "n"),
    [
        ("mean,7,3.5", 4),
        ("Total,4,2", 4),
        ("Average,3,9", 4),
        ("# 4,1,2", 4),
        ("#4,1,2", 4),
        ("Mean,3,2.33", 3),
        ("Total,9,7\nAverage,3,2.3\nSource: us, 2024", 3),
        ("Total,,7", 3),
        ("Rounded to whole numbers,,", 3),
        ("# so far, all of them, checked", 3),
    ],
)
def test_a_last_row_is_data_unless_it_cannot_be(own, last, n):
    assert scenario(own(f"kind,x,y\nmin,4,1\nmax,2,2\nmode,3,4\n{last}\n")).n == n


def test_a_cell_that_spells_the_target_does_not_make_its_row_the_header(own):
    assert scenario(own(",x,y\n1,5,n\n2,3,y\n3,4,y\n4,1,n\n")).n == 4


@pytest.mark.parametrize(
    "text", ["1.5,2\n2,3\n", '1.5  2\t"b wagon"\n2  3\t"c wagon"\n', "a,1\nb,2"]
)
def test_missing_column_names_are_named_as_the_cause(own, refusal, text):
    assert "line 1: the column names are missing" in refusal(own, text)


@pytest.mark.parametrize("names", ['"1","2","3"', "1,2,3", '"Fiat 128","Volvo","Audi"'])
def test_a_header_that_is_a_cell_short(own, names):
    rows = zip(names.split(","), ["4,1.5", "2,2", "3,7"], strict=True)
    data = scenario(own('"x","y"\n' + "".join(f"{name},{row}\n" for name, row in rows)))
    assert (data.train.x.tolist(), data.train.y.tolist()) == ([[4], [2], [3]], [1.5, 2, 7])


CELLS = st.text(st.sampled_from('ab1 ,;"\n\t|é'), max_size=6).map(lambda text: f"c{text}c")


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=8), st.sampled_from(",;\t|"))
def test_whatever_pandas_writes_is_read_back(tmp_path_factory, rows, separator):
    frame = pd.DataFrame(rows, columns=["a", "b"]).assign(y=range(len(rows)))
    frame.to_csv(file := tmp_path_factory.mktemp("csv") / "t.csv", sep=separator, index=False)
    table = read_table(file, Wanted(names=["a", "y"]))
    assert list(zip(table["a"].to_pylist(), table["b"].to_pylist(), strict=True)) == rows


def test_lines_are_counted_past_the_first_batch_and_across_broken_cells(own, refusal):
    rows = [f'{i % 7}.5,"a\nb",{i}' if i < 3 else f"{i % 7}.5,c,{i}" for i in range(200_000)]
    assert "line 200005: x is '2O'" in refusal(own, "\n".join(["x,g,y", *rows, "2O,c,1"]))


@pytest.fixture
def workbook(tmp_path):
    book = Workbook()
    book.active.title = "Read me"
    book.active.append(["Our trial"])
    sheet = book.create_sheet("2024")
    for row in [["Trial of y"], [], ["day", "dose", "soil", "y"]]:
        sheet.append(row)
    for day, row in zip(
        [9, 2, 5], [[0.125, "NA", 1], [2, "clay", 2], [None, "sand", 4]], strict=True
    ):
        sheet.append([datetime(2024, 3, day), *row])
    sheet.append(["Total", 2.125, None, 7])
    book.save(tmp_path / "book.xlsx")
    return tmp_path / "book.xlsx"


def test_a_workbook(own, workbook):
    study = own("", file=workbook, sheet=2024)
    data = scenario(study)
    assert (data.names, data.times.tolist()) == (("dose", "soil=sand", "soil=NA"), [2, 0, 1])
    np.testing.assert_array_equal(data.train.x[:, 0], [0.125, 2, np.nan])
    assert "book.xlsx (sheet 2024), row 7 is read as a footer" in " ".join(study.notes)


def test_the_sheet_is_the_first_that_has_the_target(own, workbook):
    assert scenario(own("", file=workbook)).n == 3


def test_faults_of_workbooks(own, write, refusal, workbook):
    assert "did you mean '2024'?" in refusal(own, "", file=workbook, sheet="2025")
    assert "as an Excel workbook" in refusal(own, "", file=write("bad.xlsx", "x,y\n"))
    assert "data.sheet: needs a file that is an Excel" in refusal(own, "x,y\n", sheet="a")


def test_frames_in_a_dict_equal_their_files(own, write):
    frame = pd.DataFrame({"x": [4, None, 3, 1], "g": ["a", "b", None, "a"], "y": [1, 2, 4, 3]})
    files = own(frame.to_csv(), test=(file := write("new.csv", frame.to_csv())), predict=file)
    assert scenario(of_frame(frame, test=frame, predict=frame)).content == scenario(files).content


def test_a_frames_index_can_be_its_time_or_group_but_is_no_predictor():
    frame = pd.DataFrame({"x": [4, 2, 3, 1, 7, 5], "y": [1, 2, 4, 3, 8, 5]})
    dated = scenario(of_frame(frame.set_axis(pd.date_range("2024", periods=6, tz="UTC")[::-1])))
    assert (dated.names, dated.times.tolist()) == (("x",), [5, 4, 3, 2, 1, 0])
    long = pd.Index(2**60 + np.array([1, 1, 2, 2, 3, 3]), name="patient")
    assert scenario(of_frame(frame.set_axis(long))).groups.tolist() == [0, 0, 1, 1, 2, 2]
    assert scenario(of_frame(frame.rename_axis("case"))).names == ("x",)


def test_a_table_must_be_a_frame(own, refusal):
    assert "data.table: must be a pandas DataFrame" in refusal(of_frame, "cars.csv")


def test_a_text_file_is_read_without_pandas(write):
    file = write("t.csv", "day;x;g;y\n" + "1.3.2024;1,5;a;1\n2.3.2024;;b;2\n4.3.2024;2;a;5\n" * 20)
    study = {"data": {"file": str(file), "target": "y"}, "models": {"line": "linear"}}
    script = (
        f"import sys, biasvar.study as s; s.read_study({study}); print('pandas' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"
