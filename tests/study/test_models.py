import math

import pytest
from studies import metric, simulate

from biasvar.study import read_study, resolve

TREE = "sklearn.tree.DecisionTreeRegressor"
OWN_METHOD = """
from dataclasses import dataclass
from biasvar.methods import Method, Parameter

@dataclass(frozen=True, kw_only=True)
class Mine(Method):
    parameters = {"size": Parameter(int, 1)}
    default_parameter = "size"
    shrink: float = 1.0

    def solver(self, x, seeds): ...
    def grid(self, shape): return (1, shape.n)
"""


@pytest.fixture
def model(study):
    def model(method, scenario=None, **keys):
        return study(scenario, models={"m": {"method": method, **keys}}).cases[0].models[0]

    return model


def test_the_default_parameter_gets_a_grid(model):
    near = model("knn")
    assert (near.parameter, near.direction) == ("k", -1)
    assert near.complexities == near.method.values
    assert 1 == min(near.complexities) < max(near.complexities) <= 45


@pytest.mark.parametrize("vary", ["df", {"df": None}])
def test_another_parameter_can_ask_for_its_grid(model, vary):
    spline = model("smoothing_spline", vary=vary)
    assert spline.parameter == "df"
    assert len(spline.complexities) > 5


def test_params_can_fix_the_complexity(model):
    fixed = model("ridge", params={"df": 1.5})
    assert (fixed.method.parameter, fixed.method.values) == ("df", (1.5,))
    assert (fixed.parameter, fixed.settings) == (None, (None,))
    assert math.isnan(fixed.complexities[0])


def test_fixing_a_second_parameter_leaves_the_grid(model):
    net = model("neural_net", params={"epochs": 7})
    assert (net.parameter, net.method.epochs) == ("width", 7)
    net = model("neural_net", vary={"epochs": [5, 9]}, params={"width": 3})
    assert (net.parameter, net.method.width) == ("epochs", 3)


def test_cuts_are_one_set_or_a_path(model):
    assert model("step", vary={"cuts": [0.2, 0.5]}).method.values == ((0.2, 0.5),)
    assert model("step", params={"cuts": 0.5}).method.values == ((0.5,),)
    path = model("step", vary={"cuts": [[0.5], [0.2, 0.5]]})
    assert (path.complexities, path.settings) == ((0, 1), ("[0.5]", "[0.2, 0.5]"))


def test_any_other_setting_is_swept(model):
    swept = model("knn", vary={"average": ["Median", "mean"]}, params={"k": 3})
    assert [(m.average, m.values) for m, _ in swept.method.parts] == [
        ("median", (3,)),
        ("mean", (3,)),
    ]
    assert (swept.parameter, swept.complexities, swept.direction) == ("average", (0, 1), 0)


def span(start, to, count=None, log=False):
    return {"from": start, "to": to, "count": count, "log": log}


@pytest.mark.parametrize(
    ("method", "parameter", "given", "values"),
    [
        ("knn", "k", span(1, 4), (1, 2, 3, 4)),
        ("knn", "k", span(1, 4, 7, log=True), (1, 2, 3, 4)),
        ("knn", "k", [3, 1, 3.0], (3, 1)),
        ("ridge", "penalty", span(0.1, 0.3, 3), (0.1, 0.2, 0.3)),
        ("ridge", "penalty", span(1e2, 1e-2, 3, log=True), (100.0, 1.0, 0.01)),
        (TREE, "max_depth", span(1, 10, 3, log=True), (1, 3, 10)),
        (TREE, "max_features", span(0.5, 1, 2), (0.5, 1.0)),
        (TREE, "max_features", [1, 1.0], (1, 1.0)),
        ("sklearn.linear_model.ElasticNet", "l1_ratio", span(0, 1, 3), (0.0, 0.5, 1.0)),
        ("sklearn.svm.SVR", "C", span(1, 4, 3), (1.0, 2.5, 4.0)),
    ],
)
def test_paths_have_the_right_values_and_types(study, method, parameter, given, values):
    made = study(models={"m": {"method": method, "vary": {parameter: given}}})
    for each in (made, resolve("again", made.document, made.folder)):
        assert repr(each.cases[0].models[0].method.values) == repr(values)


def test_none_among_a_plug_ins_values(write):
    text = f"""
    scenario: {{truth: x, n: 20}}
    models: {{no: {{method: {TREE}, vary: {{max_depth: [2, None]}}}}}}
    """
    tree = read_study(write("s.yaml", text)).cases[0].models[0]
    assert (tree.name, tree.method.values) == ("no", (2, None))
    assert (tree.complexities, tree.settings, tree.direction) == ((0, 1), ("2", "null"), 0)


def test_unsupported_values_are_left_out_with_one_note(study):
    made = study(
        {"n": [10, 20, 100]}, models={"near": {"method": "knn", "vary": {"k": [9, 10, 50]}}}
    )
    assert [c.models[0].complexities for c in made.cases] == [(9,), (9, 10), (9, 10, 50)]
    (note,) = made.notes
    assert note.startswith("near: k = 10, 50 left out for n=10: ")


def test_a_model_with_nothing_left_is_left_out_there(study):
    wide = {"wide": {"method": "knn", "params": {"k": 50}}}
    made = study({"n": [10, 100]}, models={"line": "linear"} | wide)
    assert [len(case.models) for case in made.cases] == [1, 2]
    alone = study({"n": [10, 100]}, models=wide)
    assert [case.label for case in alone.cases] == ["n=100"]
    assert "support none of their models" in alone.notes[-1]


def test_a_method_that_one_scenario_rules_out_runs_in_the_others(study):
    made = study({"p": [1, 5]}, models={"line": "linear", "curve": "smoothing_spline"})
    assert [len(case.models) for case in made.cases] == [2, 1]
    assert made.notes[0].startswith("curve left out for p=5: ")


def test_cuts_keep_their_units_under_standardize(model):
    scenario = {"x": {"uniform": [0, 1000]}}
    for method, vary, same in [("step", "cuts", True), ("kernel", "bandwidth", False)]:
        plain, scaled = (
            model(method, scenario | {"standardize": s}, vary=vary) for s in (False, True)
        )
        assert (plain.method.values == scaled.method.values) == same


def test_content_ignores_names_and_folders_but_not_settings(study, write, model):
    def content(folder, name, **params):
        file = write(f"{folder}/mine.py", OWN_METHOD)
        made = study(models={name: {"method": f"{file}:Mine", "params": params}})
        return made.cases[0].models[0].content

    assert content("a", "one") == content("b", "two") != content("a", "one", shrink=2)
    assert len({model(TREE, params={"max_features": v}).content for v in (1, 1.0)}) == 2


def test_an_own_method_is_treated_as_a_built_in(model, write, refusal):
    reference = f"{write('mine.py', OWN_METHOD)}:Mine"
    mine = model(reference, params={"Shrink": 2})
    assert (mine.method.values, mine.method.shrink, mine.direction) == ((1, 50), 2, 1)
    assert mine.reference == reference
    assert "must be a whole number" in refusal(model, reference, vary={"size": [1.5]})


@pytest.mark.parametrize(
    ("method", "keys", "cause"),
    [
        ("ridge", {"vary": {"df": [1], "penalty": [1]}}, "vary.penalty: cannot be given with df"),
        ("knn", {"vary": {"k": [1], "metric": None}}, "vary.metric: needs a list or a range"),
        ("knn", {"params": {"k": 1}, "tuned_by": {"kfold": 5}}, "tuned_by: has nothing to choose"),
        ("knn", {"tuned_by": {}}, "tuned_by: needs exactly one error estimator"),
        ("knn", {"tuned_by": {"fold": 5}}, "tuned_by.fold: unknown key 'fold'"),
        ("knn", {"params": {"k": 1}, "flexible": "low"}, "flexible: has no meaning"),
        ("knn", {"params": {"k": "m/2"}}, "params.k: unknown name 'm'"),
        ("knn", {"params": {"k": "2*x"}}, "x has no value here; use n, p"),
        ("knn", {"params": {"k": "n - 60"}}, "at n = 50 and p = 1, n - 60 must be at least 1"),
        ("knn", {"vary": {"metric": ["manhattan"]}}, "fix k under params"),
        ("knn", {"vary": {"k": [1]}, "params": {"k": 1}}, "cannot both vary and be fixed"),
        ("knn", {"vary": {"k": [1.5]}}, "must be a whole number"),
        ("knn", {"vary": {"k": [True]}}, "must be a number"),
        ("knn", {"vary": {"k": []}}, "needs a list or a range"),
        ("knn", {"vary": {"k": [500]}}, "no scenario supports this model: at k = 500"),
        ("ridge", {"vary": {"df": [2]}, "params": {"penalty": 1}}, "each sets the complexity"),
        ("ridge", {"vary": {"penalty": span(0, 1, 5, log=True)}}, "above 0"),
        ("ridge", {"vary": {"penalty": span(0.1, 1)}}, "needs a count"),
        ("ridge", {"vary": {"penalty": [math.nan]}}, "finite"),
        ("sigmoid", {"params": {"k": 1}}, "there are none"),
        ("spline", {}, "did you mean 'smoothing_spline'?"),
        ("knn", {"k": 3}, "go under vary or params"),
        ("knn", {"params": {"k": [1, 3]}}, "put several under vary"),
        ("logistic", {}, "logistic cannot run here"),
        ("sklearn.tree.DecisionTreeRegresor", {}, "did you mean 'DecisionTreeRegressor'?"),
        (TREE, {"params": {"Max_Depth": 2}}, "did you mean 'max_depth'?"),
        (TREE, {"vary": "max_depth"}, "needs a list or a range"),
        ("absent.py:Mine", {}, "does not exist"),
    ],
)
def test_refusals(model, refusal, method, keys, cause):
    message = refusal(model, method, **keys)
    assert message.startswith("models.m")
    assert cause in message


def test_several_parameters_make_their_full_grid(model):
    both = model("knn", vary={"k": [5, 1], "average": ["mean", "median"]})
    assert (both.parameter, both.complexities, both.direction) == ("k", (5, 5, 1, 1), -1)
    assert both.settings == ("5", "5", "1", "1")
    assert both.others == {"average": ("mean", "median") * 2}
    assert both.method.each("average") == both.others["average"]
    turned = model("knn", vary={"average": ["mean", "median"], "k": None})
    assert not turned.ordered
    assert turned.others["k"] == 2 * model("knn").method.values


def test_a_point_of_a_grid_that_cannot_run_is_left_out_with_a_note(study):
    made = study(models={"m": {"method": "knn", "vary": {"k": [1, 99], "average": ["mean"]}}})
    assert made.cases[0].models[0].complexities == (1,)
    assert made.notes[0].startswith("m: (k, average) = (99, mean) left out")


def test_flexible_overrides_the_direction(model):
    tree = "sklearn.tree.DecisionTreeRegressor"
    ends = [model(tree, vary={"max_depth": [1, 2]}, flexible=end) for end in ("high", "low", None)]
    assert [each.direction for each in ends] == [1, -1, 0]


def test_a_value_may_be_a_formula(study):
    models = {
        "path": {"method": "knn", "vary": {"k": ["p/3", "sqrt(n)", "2*s"]}},
        "span": {"method": "knn", "vary": {"k": {"from": "s", "to": "n/10"}}},
        "real": {"method": "ridge", "params": {"penalty": "p/n"}},
        "word": {"method": "knn", "params": {"k": "s", "average": "how"}},
    }
    scenario = {"p": [2, 20], "params": {"s": 4, "how": "median"}}
    narrow, wide = (case.models for case in study(scenario, models=models).cases)
    assert [each.method.values for each in narrow] == [(1, 7, 8), (4, 5), (0.04,), (4,)]
    assert [each.method.values for each in wide] == [(6, 7, 8), (4, 5), (0.4,), (4,)]
    assert wide[0].settings == ("p/3", "sqrt(n)", "2*s")
    assert wide[3].method.average == "median"


def test_a_tuned_model_has_one_complexity_and_a_path_that_its_inner_splits_support():
    model = {"method": "knn", "vary": {"k": range(1, 21)}, "tuned_by": {"kfold": 3}}
    results = simulate({"truth": "x", "n": 20, "test": 20}, model, cv={"kfold": 3})
    assert results.failures.empty
    assert len(metric(results, "kfold3_mse")) == 1
    assert results.manifest["notes"][0].startswith("m: k = 8, 9, …, 20 left out")
