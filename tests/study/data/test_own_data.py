import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from biasvar.study import read_study

TABLE = "x,shade,y\n1,red,2.5\n2,blue,3\n?,teal,4\n4,green,NA\n5,green,7\n6,red,8\n"


def test_missing_cells_and_text(own):
    study = own(TABLE)
    (case,) = study.cases
    assert case.scenario.names == ("x", "shade=green", "shade=red", "shade=teal")
    x = [[1, 0, 1, 0], [2, 0, 0, 0], [np.nan, 0, 0, 1], [5, 1, 0, 0], [6, 0, 1, 0]]
    np.testing.assert_array_equal(case.scenario.train.x, x)
    assert case.scenario.train.rows.tolist() == [0, 1, 2, 4, 5]
    assert study.cautions == (
        "1 of the 6 rows of table.csv was left out, for having no y (line 5).",
    )
    assert "1 gap in x" in study.notes[0]
    assert (case.label, case.axes) == ("table", {"truth": None, "n": 5, "p": 4, "noise_sd": None})
    assert (study.replicates, case.scenario.standardize) == (10, True)


def test_only_used_columns_count(own):
    assert own(TABLE, features=["SHADE"]).cases[0].scenario.n == 5


@pytest.mark.parametrize(
    ("low", "high", "labels"),
    [
        (0, 1, (0, 1)),
        (-1, 1, (-1, 1)),
        (0.5, 10, (0.5, 10.0)),
        ("no", "Yes", ("no", "Yes")),
        ("FALSE", "TRUE", (False, True)),
    ],
)
def test_two_classes_keep_their_labels(own, low, high, labels):
    study = own(f"x,y\n1,{high}\n2,{low}\n3,{high}\n4,{low}\n")
    data = study.cases[0].scenario
    assert (repr(data.labels), data.train.y.tolist()) == (repr(labels), [1, 0, 1, 0])
    assert study.document["losses"] == ["zero_one"]


def test_task_overrides_the_guess(own):
    assert own("x,y\n1,0\n2,1\n3,1\n", task="regression").cases[0].scenario.classes == 0
    study = own("x,y\n1,10\n2,9\n3,2\n4,2\n5,9\n", task="classification")
    assert study.cases[0].scenario.labels == (2, 9, 10)
    assert any("single row: 10" in note for note in study.notes)


@pytest.mark.parametrize(
    ("cells", "names"),
    [
        (["1", "2", "3+"], ("x=2", "x=3+")),
        (["None", "Some"], ("x=Some",)),
        (["AA", "Aa", "aa"], ("x=Aa", "x=aa")),
        (["no", "No", "yes", "YES", "yes."], ("x=YES",)),
        (["N", "Y", "y", "n"], ("x=Y",)),
        (["2020_1", "2020_2"], ("x=2020_2",)),
    ],
)
def test_categories(own, cells, names):
    text = "x,y\n" + "".join(f"{cell},{i}\n" for i, cell in enumerate(cells * 5))
    assert own(text).cases[0].scenario.names == names


def test_other_files_are_matched_by_name_and_encoded_alike(own, write):
    test = write("test.csv", "Y;Shade;X;extra\n1,5;RED;7;a\n2;pink;8;b\n3;blue;9;c\n")
    study = own(TABLE, test=test, predict=write("new.csv", "shade,x\nred,\ngreen,3\n"))
    data = study.cases[0].scenario
    assert data.test.x.tolist() == [[7, 0, 1, 0], [8, 0.2, 0.4, 0.2], [9, 0, 0, 0]]
    np.testing.assert_array_equal(data.predict.x, [[np.nan, 0, 1, 0], [3, 1, 0, 0]])
    assert (data.test.y.tolist(), data.predict.y) == ([1.5, 2, 3], None)
    assert (data.test.rows.tolist(), data.predict.rows.tolist()) == ([0, 1, 2], [0, 1])
    assert "no training row has, such as 'pink' (line 3)" in study.cautions[1]


def test_parquet_and_a_loader_equal_the_text(own, write):
    pd.read_csv(io.StringIO(TABLE), na_values="?").to_parquet(file := write("t.parquet", ""))
    loader = write("get.py", f"import pandas\nget = lambda: pandas.read_parquet({str(file)!r})")
    made = [own(TABLE), own("", file=file), own("", file=None, load=f"{loader}:get")]
    assert len({study.cases[0].scenario.content for study in made}) == 1


def test_a_frames_own_types_are_respected(own, write):
    code = """
    import pandas as pd
    code, count = pd.Categorical([1, 2, 1, 2]), pd.array([1, None, 3, 4], dtype="Int64")
    get = lambda: pd.DataFrame({"code": code, "count": count, "y": [True, False, False, True]})
    """
    data = own("", file=None, load=f"{write('get.py', code)}:get").cases[0].scenario
    assert (data.names, data.labels, data.n) == (("code=2", "count"), (False, True), 4)


def test_an_identifier_is_no_predictor_and_is_refused_if_listed(own, refusal):
    text = "name,x,y\n" + "".join(f"car {i},{i % 5},{i}\n" for i in range(30))
    assert "'name' looks like an identifier" in refusal(own, text, features=["x", "name"])
    assert own(text).cases[0].scenario.names == ("x",)
    assert "name looks like an identifier, with 30 different texts" in own(text).notes[0]


@pytest.mark.parametrize(
    ("text", "keys", "cause"),
    [
        (TABLE, {"features": ["y"]}, "is the target"),
        (TABLE, {"features": ["shad"]}, "did you mean 'shade'?"),
        (TABLE, {"target": "shade", "task": "regression"}, "line 2: shade is 'red'"),
        (TABLE, {"load": "a.py:f"}, "cannot be given together with file"),
        (TABLE, {"file": "book.xlsx"}, "does not exist"),
        ("x,y\n1,a\n2,a\n", {}, "only one class"),
        ("x,y\n,1\n,2\n", {"features": "x"}, "x is empty in every row"),
        ("id,y\n7,1\n2,2\n3,4\n", {}, "id only numbers the rows"),
        ("x,y\na,1\na,2\na,3\n", {}, "0 predictors"),
        ("y\n1\n2\n", {}, "no named column left"),
    ],
)
def test_refusals(own, refusal, text, keys, cause):
    assert cause in refusal(own, text, **keys)


def test_faults_in_other_sources(own, write, refusal):
    classes = "x,y\n1,a\n2,b\n3,a\n"
    assert "line 2: y is 'c'" in refusal(own, classes, test=write("t.csv", "x,y\n1,c\n"))
    assert "data.predict: p.csv: unknown column 'x'" in refusal(
        own, classes, predict=write("p.csv", "w\n1\n")
    )
    assert "as Parquet" in refusal(own, "", file=write("t.parquet", classes))
    code = write("get.py", "wrong = lambda: [1]\nbroken = lambda: 1 / 0")
    assert "DataFrame, not list" in refusal(own, "", file=None, load=f"{code}:wrong")
    assert "raised ZeroDivisionError" in refusal(own, "", file=None, load=f"{code}:broken")


def test_auto_as_published(reference):
    def read(name):
        data = {"file": reference.data(name), "target": "mpg", "features": ["horsepower"]}
        return read_study({"data": data, "models": {"curve": "polynomial"}})

    published, clean = read("Auto_original"), pd.read_csv(reference.data("Auto"))
    horsepower = published.cases[0].scenario.train.x[:, 0]
    assert ("5 gaps in horsepower" in published.notes[0], len(horsepower)) == (True, 397)
    np.testing.assert_array_equal(horsepower[~np.isnan(horsepower)], clean.horsepower)


def test_advertising_has_three_predictors(reference):
    data = {"file": reference.data("Advertising"), "target": "Sales"}
    study = read_study({"data": data, "models": {"line": "linear"}})
    assert study.cases[0].scenario.names == ("TV", "radio", "newspaper")


def test_an_empty_column_is_no_predictor(own):
    study = own("x,remarks,y\n1,,2\n2,NA,3\n3,,5\n")
    assert (study.cases[0].scenario.names, study.cases[0].scenario.n) == (("x",), 3)
    assert "remarks is empty" in study.notes[0]


def test_a_known_level_in_the_last_row_is_no_footer(own, write):
    new = write("new.csv", "grade,x\nGood,1\nAverage,2\n")
    study = own("grade,x,y\nAverage,1,1\nGood,2,3\nGood,4,4\n", predict=new)
    assert study.cases[0].scenario.predict.x.tolist() == [[1, 1], [0, 2]]


def test_a_level_called_average_at_the_end_of_a_long_sorted_table(own):
    text = "grade,y\n" + "Good,1\n" * 10_000 + "Average,2\nAverage,3\n"
    assert own(text).cases[0].scenario.n == 10_002


@pytest.mark.parametrize(
    ("levels", "new", "x"),
    [
        (["no", "yes"], "Yes.", [[0], [1]]),
        (["F", "M"], "m", [[0], [1]]),
        (["AA", "Aa"], "aa", [[0], [0.5]]),
    ],
)
def test_other_files_spell_levels_by_the_same_rule(own, write, levels, new, x):
    text = "g,y\n" + "".join(f"{level},{i}\n" for i, level in enumerate(levels * 2))
    study = own(text, predict=write("new.csv", f"g\n{levels[0]}\n{new}\n"))
    assert study.cases[0].scenario.predict.x.tolist() == x


def test_a_loader_reads_beside_the_study_and_its_codes_match_a_text_file(write):
    write("t.csv", "code,y\n1.0,1\n2.0,2\n2.0,4\n")
    write("new.csv", "code\n2\n1\n")
    write(
        "get.py",
        "import pandas\nget = lambda: pandas.read_csv('t.csv').astype({'code': 'category'})",
    )
    text = "data: {load: get.py:get, target: y, predict: new.csv}\nmodels: {line: linear}"
    before = Path.cwd()
    data = read_study(write("s.yaml", text)).cases[0].scenario
    assert (data.names, data.predict.x.tolist(), Path.cwd()) == (("code=2",), [[1], [0]], before)


def test_a_loader_must_repeat_itself(own, write, refusal):
    code = """
    import numpy as np, pandas as pd
    get = lambda: pd.DataFrame(np.random.default_rng().random((9, 2)), columns=["x", "y"])
    """
    assert "another table each time" in refusal(
        own, "", file=None, load=f"{write('get.py', code)}:get"
    )
