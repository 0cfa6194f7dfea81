import pytest

CLEAN = "größe,colour,y\n1.5,dark red,1200.5\n-2,blue,3\n0.25,dark red,4\n"
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
SAVED = {
    "windows": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "old mac": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", " | "),
    "spaces": CLEAN.replace("dark red", '"dark red"').replace(",", "   "),
    "decimal commas": EUROPEAN,
    "thousands": CLEAN.replace("1200.5", '"1,200.5"'),
    "european thousands": EUROPEAN.replace("1200", "1.200"),
    "currency and minus": CLEAN.replace("1200", "$1200").replace("-", "−"),
    "separator hint": f"sep=;\n{EUROPEAN}",
    "title": f"Survey of y, 2024\n\n{CLEAN}",
    "padded title": f"y,,\n,,\n{CLEAN},,\n",
    "comments": "# made by hand\n" + CLEAN.replace("\n-2", "\n# checked, twice\n-2"),
    "blank rows": CLEAN.replace("\n", "\n \n"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "stray spaces": CLEAN.replace(",", " , ").replace("dark red", "dark\xa0 red", 1),
    "line break in a cell": CLEAN.replace("dark red", '"dark\nred"'),
    "full-width letters": CLEAN.replace(",y", ",ｙ"),
    "letter case": CLEAN.replace(",y", ",Y").replace("dark red", "Dark Red", 1),
    "footer": f"{CLEAN}Total,,1207.5\nSource: our own survey\n",
    "header again": CLEAN.replace("\n-2", "\ngröße,colour,y\n-2"),
    "row numbers": "".join(f"{i or ''},{row}\n" for i, row in enumerate(CLEAN.splitlines())),
    "named row numbers": "".join(
        f"{i or 'ID'},{row}\n" for i, row in enumerate(CLEAN.splitlines())
    ),
    "write.table": '"größe" "colour" "y"\n"1" 1.5 "dark red" 1200.5\n'
    '"2" -2 blue 3\n"3" .25 "dark red" 4',
}


@pytest.mark.parametrize("name", SAVED)
def test_tables_as_people_save_them(own, name):
    data = own(SAVED[name]).cases[0].scenario
    assert [name.lower() for name in data.names] == ["größe", "colour=dark red"]
    assert data.train.x.tolist() == [[1.5, 1], [-2, 0], [0.25, 1]]
    assert (data.train.y.tolist(), data.train.rows.tolist()) == ([1200.5, 3, 4], [0, 1, 2])


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("dose\n1,5\n2,5\n3,25\n", [[1.5], [2.5], [3.25]]),
        ("test score\n1\n2\n3\n", [[1], [2], [3]]),
        ("Doses, 2024\n\ndose\n1\n2\n3\n", [[1], [2], [3]]),
        ("Trial 7\na;b\n1,5;2\n2;3,5\n", [[1.5, 2], [2, 3.5]]),
        ("Design,,\n,a,b\n1,5,2\n2,6,3\n", [[5, 2], [6, 3]]),
    ],
)
def test_a_header_is_found_with_no_names_to_look_for(study, write, text, rows):
    scenario = {"x": {"file": write("x.csv", text)}, "design": "fixed", "n": None}
    assert study(scenario).cases[0].scenario.fixed_x.tolist() == rows


def test_a_row_of_data_is_no_comment(own):
    assert own("seat,x,y\n# 1,1,2\n#2,2,3\nc,3,5\n", features="x").cases[0].scenario.n == 3


def test_other_columns_settle_an_ambiguous_number(own):
    assert own("x;y\n1.250;0,5\n2.500;1\n3;2\n").cases[0].scenario.train.x[0, 0] == 1250
    assert own("x;y\n1.250;0.5\n2.500;1\n3;2\n").cases[0].scenario.train.x[0, 0] == 1.25


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN.encode("latin-1"), "line 1: not UTF-8 text"),
        (CLEAN.encode("utf-16"), "not UTF-8 text"),
        ("", "is empty"),
        ("x,y\n", "no rows under its header"),
        (CLEAN.replace("-2,", "-2,5,"), "line 3: the header has 3 cells, but this row 4"),
        (CLEAN.replace("-2,", ""), "line 3: the header has 3 cells, but this row 2"),
        (CLEAN.replace("blue", '"blue'), "line 3: a quotation mark is never closed"),
        ('x,y,note\n1,2,a\n2,3,b\n3,5,"c\n4,1,d', "line 4: a quotation mark is never closed"),
        ('x,y,note\n1,2,"a\n2,3,"b"\n3,5,c\n', "line 2: a quotation mark is never closed"),
        (CLEAN.replace("-2", "2O"), "line 3: größe is '2O' among numbers"),
        (CLEAN.replace("-2", "inf"), "line 3: größe is inf"),
        (
            CLEAN.replace("-2", '"2,5"'),
            "line 3: größe is '2,5' among numbers; use one decimal mark",
        ),
        (
            'x,y\n"1,250",1\n2,2\n3,4\n',
            "line 2: x is '1,250', which could be a decimal or thousands",
        ),
        ("x,y\n" + "".join(f"{i % 7} kg,{i}\n" for i in range(70)), "x is '0 kg' among numbers"),
        (CLEAN.replace("colour", "y"), "2 columns named 'y'"),
        (CLEAN.replace(",y", ",yy"), "unknown column 'y'; did you mean 'yy'?"),
    ],
)
def test_what_cannot_be_read_for_certain_is_refused(own, refusal, text, cause):
    assert cause in refusal(own, text)
