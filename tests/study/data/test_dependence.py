"""Groups, times and copies."""

import numpy as np
import pandas as pd
import pytest

DAYS = pd.to_datetime(["2024-03-01", "2023-12-25", "2024-02-13", "2024-03-01", "2024-01-31"])
ORDER = [3, 0, 2, 3, 1]


@pytest.fixture
def read(own):
    """The study of a table with these columns, beside a random x and y."""

    def read(columns, **keys):
        frame = pd.DataFrame(columns)
        frame[["x", "y"]] = np.random.default_rng(0).normal(size=(len(frame), 2))
        return own(frame.to_csv(index=False), **keys)

    return read


def scenario(study):
    return study.cases[0].scenario


@pytest.mark.parametrize(
    "name", ["patient", "site_id", "StoreID", "Subject No.", "id", "patientid", "ID_farm", "user #"]
)
@pytest.mark.parametrize("labels", [[7, 3, 7, 5, 3, 5], list("cacbab")])
def test_an_identifier_that_repeats_is_the_group(read, name, labels):
    for keys in ({}, {"features": ["x"]}):
        study = read({name: labels}, **keys)
        assert scenario(study).groups.tolist() == [0, 1, 0, 2, 1, 2]
        assert scenario(study).names == ("x",)
        assert f"Rows with the same {name} stay together" in study.cautions[0]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("student", ["Yes", "No"] * 3),
        ("patient", ["Yes", "No"] * 3),
        ("donor", [0, 1] * 3),
        ("has_id", [True, False] * 3),
        ("group", list("abcabc")),
        ("humid", [7, 3, 7, 5, 3, 5]),
        ("patient_age", [7, 3, 7, 5, 3, 5]),
        ("site", [0.5, 1.5, 2.5] * 2),
    ],
)
def test_other_columns_are_predictors(read, name, values):
    data = scenario(read({name: values}))
    assert (data.groups, data.names[0].startswith(name)) == (None, True)


@pytest.mark.parametrize(("name", "labels"), [("site_id", [0, 1]), ("hospital", ["Ely", "Rye"])])
def test_two_values_are_enough_for_a_group(read, name, labels):
    data = scenario(read({name: labels * 3}))
    assert (data.groups.tolist(), data.names) == ([0, 1] * 3, ("x",))


def test_the_study_overrides_the_guess(read):
    columns = {"patient": [7, 3, 7, 5, 3, 5], "ward": ["a", None, "a", "b", None, "b"]}
    assert scenario(read(columns, group=False)).groups is None
    assert scenario(read(columns, features=["patient", "x"])).groups is None
    assert scenario(read(columns, group="Ward")).groups.tolist() == [0, 1, 0, 2, 3, 2]


def test_an_identifier_that_never_repeats_is_neither(read):
    data = scenario(read({"patient_id": [7, 3, 9, 5]}))
    assert (data.groups, data.names) == (None, ("x",))


def test_several_candidates_are_asked_about_unless_they_agree(read, refusal):
    columns = {"patient": [1, 1, 2, 2, 3, 3, 4, 4], "site_id": [1, 1, 1, 1, 2, 2, 3, 3]}
    assert "could be the group: patient, site_id; say which" in refusal(read, columns)
    same = scenario(read({"patient": columns["patient"], "patient_name": list("aabbccdd")}))
    assert (same.names, same.groups.max()) == (("x",), 3)
    dates = {"ordered": DAYS, "shipped": DAYS[::-1]}
    assert "could be the time: ordered, shipped" in refusal(read, dates)
    chosen = scenario(read(dates, time="ordered"))
    assert (chosen.names, chosen.times.tolist()) == (("x",), ORDER)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"group": "y"}, "data.group: 'y' is the target"),
        ({"group": True}, "data.group: must be the name of one column, or false"),
        ({"group": "one"}, "one has one value"),
        ({"time": "one"}, "at least two different values"),
        ({"time": "word"}, "line 2: word is 'a', but a time is a date or a number"),
        ({"time": "wort"}, "did you mean 'word'?"),
    ],
)
def test_refusals(read, refusal, keys, cause):
    assert cause in refusal(read, {"one": [1] * 4, "word": list("abab")}, **keys)


@pytest.mark.parametrize(
    "spelling",
    [
        *("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%Y"),
        *("%d/%m/%y", "%m/%d/%y", "%d.%m.%y", "%d %B %Y", "%b %d, %Y", "%d-%b-%y", "%d%b%Y"),
        *("%A, %B %dth, %Y", "%a %d/%m/%Y", "%Y-%m-%dT09:30:00Z", "%Y-%m-%d 09:30:00.250+01:00"),
        *("%m/%d/%Y 9:30 PM", "%Y%m%d", "%Y年%m月%d日"),
    ],
)
def test_dates_in_the_spellings_that_people_use(read, spelling):
    columns = {"date": [day.strftime(spelling) for day in DAYS]}
    data = scenario(read(columns))
    assert (data.names, data.times.tolist()) == (("x",), ORDER)
    days = scenario(read(columns, features=["date", "x"])).train.x[:, 0]
    assert list(pd.to_datetime(days // 1, unit="D")) == list(DAYS)


@pytest.mark.parametrize(
    "cells",
    [
        ["2024-01", "2023-11", "2023-12"],
        ["Jan-24", "Nov-23", "Dec-23"],
        ["2024Q1", "2023Q3", "2023Q4"],
        ["1. März 2024", "3. Dez. 2023", "5 février 2024"],
        ["02/01/2024", "01/01/2023", "01/01/2024"],  # ambiguous, but not as to their order
        ["01.03.2024", "03.01.2024", "02.02.2024"],
        ["2024-01-01 1:00 pm", "2024-01-01 12:10 am", "2024-01-01 13:00+02:00"],
        ["1/15/01", "1/15/62", "1/15/99"],
    ],
)
def test_periods_clocks_and_centuries(read, cells):
    assert scenario(read({"when": cells})).times.tolist() == [2, 0, 1]


@pytest.mark.parametrize(
    "cells", [["1.2.10", "1.3.11", "2.1.10"], ["May", "June", "July"], ["1-2", "3-4", "5-6"]]
)
def test_what_only_looks_like_dates(read, cells):
    data = scenario(read({"kind": cells * 2}))
    assert (data.times, data.p) == (None, 3)


def test_doubtful_dates_get_a_message_and_are_never_categories(read, refusal):
    columns = {"day": ["01/03/2024", "03/01/2024", "02/02/2024"] * 2}
    assert "line 2: day is '01/03/2024', which could be 2024-03-01 or 2024-01-03" in refusal(
        read, columns
    )
    assert scenario(read(columns, time=False)).names == ("x",)
    faulty = {"day": [*DAYS.strftime("%Y-%m-%d"), "2024-02-30"]}
    assert "line 7: day is '2024-02-30', which is not a date" in refusal(read, faulty)


def test_new_dates_are_read_as_the_training_dates_were(read, write):
    new = write("new.csv", "day\n01/02/1970\n")
    data = scenario(read({"day": DAYS.strftime("%d/%m/%Y")}, features="day", predict=new))
    assert data.predict.x.tolist() == [[31]]


def test_rows_without_a_date_are_kept(read):
    assert scenario(read({"day": [*DAYS, pd.NaT]})).times.tolist() == [*ORDER, 3]
    in_order = DAYS.sort_values().insert(2, pd.NaT)
    assert scenario(read({"day": in_order})).times.tolist() == [0, 1, 1, 2, 3, 3]


def test_any_number_can_be_the_time_but_a_birthday_is_not(read):
    assert scenario(read({"year": [2001, 1999, 2001]}, time="year")).times.tolist() == [1, 0, 1]
    assert scenario(read({"sold on": [45310, 45200, 45333]})).times.tolist() == [1, 0, 2]
    assert scenario(read({"closing day": [45310, 45200, 45333]})).times.tolist() == [1, 0, 2]
    assert scenario(read({"steps per day": [45310, 45200, 45333]})).times is None
    assert scenario(read({"priced at": [4531, 4520, 4533]})).times is None
    assert scenario(read({"date_of_birth": DAYS})).times is None


@pytest.mark.parametrize("p", [1, 5])
def test_copies_share_a_group_whatever_their_labels(own, p):
    frame = pd.DataFrame(np.random.default_rng(p).normal(size=(60, p + 1)).round(2))
    frame = frame.rename(columns={p: "y"}).add_prefix("v")
    twice = pd.concat([frame, frame[:40]]).assign(order_id=np.arange(100)[::-1])
    study = own(twice.to_csv(), target="vy")
    assert scenario(study).groups.tolist() == [*range(60), *range(40)]
    assert study.cautions[0].startswith("40 rows are copies of others.")
    assert scenario(own(twice.to_csv(), target="vy", group=False)).groups is None


@pytest.mark.parametrize("seed", range(12))
def test_rows_that_are_equal_by_chance_are_no_copies(own, seed):
    rng = np.random.default_rng(seed)
    n, p = rng.choice([40, 300, 2000]), rng.integers(2, 9)
    related = rng.normal(size=(n, 1)) * (seed % 3) + rng.normal(size=(n, p))
    frame = pd.DataFrame(related.round().clip(-2, 2)).add_prefix("v")
    assert scenario(own(frame.to_csv(), target="v0")).groups is None
