import numpy as np
import pytest

from biasvar.methods import Shape
from biasvar.study import read_study

MIXTURE = {"truth": None, "mixture": {}}


def test_axes_multiply_and_labels_name_what_varies(study):
    made = study(
        {"truth": {"flat": 2, "wavy": "sin(x)"}, "n": [20, 40], "noise": ["normal", {"t": 5}]}
    )
    assert len(made.cases) == 8
    assert made.cases[-1].label == "wavy, n=40, noise=t(5)"
    assert list(made.cases[0].axes.items()) == [
        ("truth", "flat"), ("n", 20), ("p", 1), ("noise_sd", 1.0), ("noise_family", "normal"),
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("scenario", "labels"),
    [
        ({}, ["n=50"]),
        ({"n": {"from": 10, "to": 1000, "count": 3, "log": True}}, ["n=10", "n=100", "n=1000"]),
        ({"truth": ["x", "Runge"]}, ["x", "runge"]),
        ({"noise_sd": {"from": 0, "to": 1 / 3, "count": 2}}, ["noise_sd=0", "noise_sd=0.3333"]),
        ({"design": ["random", "fixed"]}, ["design=random", "design=fixed"]),
        ({"x": ["ball", {"uniform": [-1, 1]}]}, ["x=ball", "x=uniform[-1, 1]"]),
        ({"p": 2, "x": {"normal": {"rho": [0, 0.5]}}}, ["rho=0", "rho=0.5"]),
        ({"standardize": [False, True]}, ["standardize=false", "standardize=true"]),
        ({"test": [10, "origin"]}, ["test=10", "test=origin"]),
    ],
)
def test_each_kind_of_axis(study, scenario, labels):
    assert [case.label for case in study(scenario).cases] == labels


def test_an_axis_has_one_type(study):
    assert [c.axes["noise_sd"] for c in study({"noise_sd": [1, "1 + x"]}).cases] == ["1", "1 + x"]


def test_adding_a_scenario_changes_no_other(study):
    assert study({"n": [20, 50]}).cases[1].scenario.content == study().cases[0].scenario.content


def test_scenarios_may_name_their_models(study, refusal):
    first, second = {"truth": "x", "n": 20, "models": ["b"]}, {"truth": "x", "n": 30}
    models = {"a": "linear", "b": "knn"}
    made = study([first, second], models=models)
    assert [[model.name for model in case.models] for case in made.cases] == [["b"], ["a", "b"]]
    assert "models.a: no scenario lists this model" in refusal(study, [first], models=models)


def test_overlapping_grids_share_a_scenario_and_its_models(study):
    first, second = {"truth": "x", "n": [20, 30]}, {"truth": "x", "n": [30, 40]}
    models = {"a": "linear", "b": "knn"}
    made = study([first | {"models": "a"}, second | {"models": "b"}], models=models)
    ran = {case.label: [model.name for model in case.models] for case in made.cases}
    assert ran == {"n=20": ["a"], "n=30": ["a", "b"], "n=40": ["b"]}
    assert len(study([first | {"models": "a"}, second], models=models).cases[1].models) == 2


def test_bounds_may_be_constant_formulas(study):
    box = study({"x": {"uniform": ["-1/2", "2*pi"]}}).cases[0].scenario.box
    assert box.tolist() == [[-0.5], [2 * np.pi]]


def test_normal_needs_no_settings(study):
    bare, named = (study({"x": x}).cases[0].scenario for x in ({"Normal": None}, "normal"))
    assert bare.content == named.content


def test_p_follows_from_x_or_the_formulas(study):
    assert study({"truth": "friedman1"}).cases[0].scenario.p == 5
    assert study({"noise_sd": "x3"}).cases[0].scenario.p == 3
    named = study({"truth": "b - a", "x": {"uniform": {"a": [0, 1], "b": [10, 20], "c": [0, 2]}}})
    scenario = named.cases[0].scenario
    assert (scenario.names, scenario.box.tolist()) == (("a", "b", "c"), [[0, 10, 0], [1, 20, 2]])
    assert scenario.response.mean(np.array([[1.0, 15, 0]])).item() == 14


@pytest.mark.parametrize(
    ("p", "test", "points"),
    [
        (1, {"from": 0, "to": 2}, [[0], [1], [2]]),
        (1, {"at": [0.5, 1]}, [[0.5], [1]]),
        (2, {"at": [0.5, 1]}, [[0.5, 1]]),
        (2, {"at": [[0, 0], [1, 1]]}, [[0, 0], [1, 1]]),
        (None, {"at": [[0, 0], [1, 1]]}, [[0, 0], [1, 1]]),
        (None, {"at": 0.5}, [[0.5]]),
        (None, {"from": "-pi", "to": "pi", "count": 2}, [[-np.pi], [np.pi]]),
        (3, "origin", [[0, 0, 0]]),
    ],
)
def test_test_points(study, p, test, points):
    assert study({"p": p, "test": test}).cases[0].scenario.test.tolist() == points


def test_shape(study):
    cv = {"kfold": [5, 10], "loo": True, "monte_carlo": {"holdout": 0.3, "splits": 7}}
    plain, scaled = study({"x": {"uniform": [0, 100]}, "standardize": [False, True]}, cv=cv).cases
    assert plain.shape == Shape(
        n=50, p=1, rows=35, distinct=50, spread=29, points=1100, splits=22, leave_one_out=True
    )
    assert scaled.shape.spread == 1


def test_a_design_from_a_file(study, write, refusal):
    x = {"file": write("rows.csv", ",dose,age\n1,1,30\n2,1,30\n3,2,40\n4,?,50\n")}
    made = study({"truth": "dose*age", "x": x, "n": None, "design": "fixed"})
    case = made.cases[0]
    assert case.scenario.fixed_x.tolist() == [[1, 30], [1, 30], [2, 40]]
    assert (case.scenario.names, case.shape.distinct) == (("dose", "age"), 2)
    assert "1 of 4 rows left out" in made.notes[0]
    assert study({"x": x, "n": 500}).cases[0].shape.n == 500
    assert "only 3 rows" in refusal(study, {"x": x, "design": "fixed"})
    assert "row of names" in refusal(study, {"x": {"file": write("bare.csv", "1,2\n3,4\n5,6\n")}})


def test_mixture_centres_stay_put_along_an_axis(study):
    cases = study(MIXTURE | {"n": [20, 40], "p": [2, 5]}).cases
    assert len({case.scenario.inputs.centres.tobytes() for case in cases}) == 1
    assert cases[0].axes == {"truth": None, "n": 20, "p": 2, "noise_sd": None}


def test_each_scenario_gives_its_own_classes_to_the_method(study):
    made = study(MIXTURE | {"mixture": [{"classes": 2}, {"classes": 4}]})
    assert [case.models[0].method.classes for case in made.cases] == [2, 4]
    assert made.document["losses"] == ["zero_one"]


def test_mixture_from_a_file(study, write):
    file = write("means.csv", "Class,x1,x2\nb,0,1\na,1,0\nb,2,2\n")
    mixture = study(MIXTURE | {"mixture": {"file": file, "variance": 2}}).cases[0].scenario.inputs
    assert (mixture.labels.tolist(), mixture.centres[0].tolist()) == ([1, 0, 1], [0, 1])
    assert mixture.variance == 2


def test_own_functions_do_not_depend_on_their_folder(write):
    def scenario(folder):
        write(
            f"{folder}/own.py",
            "f = lambda x: 2 * x[:, 1]\ndraw = lambda rng, n, p: rng.random((n, p))",
        )
        text = "scenario: {truth: own.py:f, x: own.py:draw, n: 9, p: 2}\nmodels: {a: linear}"
        return read_study(write(f"{folder}/s.yaml", text)).cases[0].scenario

    here, there = scenario("here"), scenario("and there")
    assert (here.content, len(here.references)) == (there.content, 2)
    assert here.response.mean(np.array([[1.0, 4]])).item() == 8


def test_heavy_tails_are_noted(study):
    assert "heavy-tailed" in study({"noise": {"t": 4}}).notes[0]
    assert not study({"noise": {"t": 4.5}}).notes


@pytest.mark.parametrize(
    ("scenario", "cause"),
    [
        ({"noise": 0.5}, "give its size as noise_sd"),
        ({"noise": ["normal", "t(5)"]}, "as {t: 5}"),
        ({"x": "rows.csv"}, "{file: rows.csv}"),
        ({"x": {"uniform": [0, "2*x"]}}, "must be a number"),
        ({"x": {"uniform": [0, "1/0"]}}, "x.uniform[1]: must be"),
        ({"truth": ["x^2", "x1 ** 2"]}, "repeats an earlier one"),
        ([{"truth": {"f": t}, "n": 9} for t in ("x", "2*x")], "label their truths apart"),
        ([{"truth": "x", "n": 9}, {"mixture": {}, "n": 9}], "cannot mix regression with classes"),
        ({"noise": ["normal", "bernoulli"]}, "cannot mix bernoulli"),
        ({"noise": "bernoulli", "noise_sd": 1}, "no meaning under bernoulli"),
        ({"noise": "bernoulli", "truth": "2*x"}, "a probability"),
        ({"noise": {"t": 2}}, "above 2 degrees of freedom"),
        ({"truth": "x3", "p": 2}, "uses x3, but p is 2"),
        ({"truth": None}, "needs truth, beta, mixture or generate"),
        ({"mixture": {}}, "cannot be given together with truth"),
        ({"x": {"uniform": [1, 0]}}, "low below high"),
        ({"x": {"uniform": {"a": [0, 1]}}, "p": 2}, "x has 1 predictors"),
        ({"x": {"normal": {"rho": -0.6}}, "p": 3}, "must be above -0.5 when p is 3"),
        ({"x": {"grid": [0, 1]}, "p": 2}, "try n: 49"),
        ({"x": "nromal"}, "did you mean 'normal'?"),
        ({"test": {"from": 0, "to": 1}, "p": 2}, "a range needs p = 1"),
        ({"test": {"at": [[0, 1]]}, "p": 1}, "has 2 coordinate(s), but p is 1"),
        ({"truth": "1/x", "test": "origin"}, "is inf at x = [0.]"),
        ({"n": {"from": 0, "to": 9}}, "must be at least 2"),
        ({"noise_sd": float("nan")}, "finite"),
        ({"models": ["lien"]}, "did you mean 'line'?"),
    ],
)
def test_refusals(study, refusal, scenario, cause):
    assert cause in refusal(study, scenario)
