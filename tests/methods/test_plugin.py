import random
import re
from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from biasvar.methods import Shape, Splits
from biasvar.methods.knn import Knn
from biasvar.methods.plugin import Plugin
from biasvar.usercode import load

RNG = np.random.default_rng(0)
X, Y, AT = RNG.random((2, 30, 2)), RNG.random((2, 1, 30)), RNG.random((2, 5, 2))
SPLITS = Splits(np.array([RNG.permutation(30) for _ in X]), np.array([0, 10, 20, 30]), 30)
SHAPE = Shape(n=30, p=2, rows=20, distinct=30)

OWN = """
import random, sys, warnings
import numpy as np
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

built = []

class Says:
    def __init__(self, answer="0 * x[:, 0]"):
        self.answer = answer
        built.append(answer)
    def fit(self, x, y):
        self.y = y
    def predict(self, x):
        return eval(self.answer)

class Votes:
    __init__, fit, predict_proba = Says.__init__, Says.fit, Says.predict

class Vandal:
    def __init__(self, seeds=True):
        self.seeds = seeds
    def fit(self, x, y):
        print("fitting"); print("still", file=sys.stderr); warnings.warn("careful"); np.log(0)
        self.level = y.mean() + np.random.rand() + random.random()
        np.random.seed(0); random.seed(0); np.seterr(all="raise")
        x[:], y[:] = 0, 0
    def predict(self, x):
        x += self.level
        return x[:, :1]

class Noise(Says):
    def __init__(self, random_state=None):
        self.random_state = random_state
    def predict(self, x):
        return np.random.default_rng(self.random_state).random(len(x))

class Seeded(Noise):
    def __init__(self, seed=None):
        self.random_state = seed

class Difference(Says):
    def __init__(self, parts):
        self.parts = parts
    def predict(self, x):
        return self.parts[0].predict(x) - self.parts[1].predict(x)

SHARED = Noise()
def nested(): return Difference([Noise(), SHARED])
def fixed(): return Difference([Noise(1), Noise(2)])
def pipeline(centre=True): return make_pipeline(StandardScaler(with_mean=centre), Ridge())
ready = pipeline()
def forgetful(): Ridge()
def needy(depth): ...
"""


@pytest.fixture
def own(tmp_path):
    (tmp_path / "own.py").write_text(OWN)
    return lambda name, **settings: Plugin(reference=f"{tmp_path}/own.py:{name}", **settings)


def predicted(method, y=Y, seeds=(1, 2)):
    solver = method.solver(X, seeds)
    result = solver.fit(y, AT).predicted
    assert not solver.failures
    return result


def indicators(labels, K):
    return np.stack([np.eye(K)[labels].T[(K == 2) :]] * 2)


def test_scikit_learns_knn_equals_the_built_in_one():
    reference = "sklearn.neighbors.KNeighborsRegressor"
    theirs = Plugin(reference=reference, parameter="n_neighbors", values=(4, 1)).solver(X, [1, 2])
    ours = Knn(parameter="k", values=(4, 1)).solver(X, [1, 2])
    np.testing.assert_allclose(theirs.fit(Y, AT).fitted, ours.fit(Y, AT).fitted, rtol=1e-9)
    np.testing.assert_allclose(theirs.held_out(Y, SPLITS), ours.held_out(Y, SPLITS), rtol=1e-9)


@pytest.mark.parametrize("name", ["pipeline", "ready"])
def test_a_pipelines_step_can_vary(own, name):
    got = predicted(own(name, parameter="ridge__alpha", values=(0.1, 30)))[0, 0]
    fits = [make_pipeline(StandardScaler(), Ridge(a)).fit(X[0], Y[0, 0]) for a in (0.1, 30)]
    np.testing.assert_allclose(got, [fit.predict(AT[0]) for fit in fits])


def test_a_vandal_is_repeatable_and_leaves_no_trace(own, capsys, recwarn):
    def state():
        return repr((np.random.get_state(), random.getstate(), np.geterr(), X, Y, AT))  # noqa: NPY002

    before, method = state(), own("Vandal", parameter="seeds", values=(True, False))
    got = predicted(method)
    levels = [
        y.mean() + np.random.RandomState(s).rand() + random.Random(s).random()
        for s, y in enumerate(Y, 1)
    ]
    for c in range(2):
        np.testing.assert_allclose(got[:, 0, c], AT[..., 0] + np.array(levels)[:, None])
    assert state() == before
    assert capsys.readouterr() == ("", "")
    assert not recwarn


@pytest.mark.parametrize("name", ["Noise", "Seeded", "nested"])
def test_open_seeds_follow_the_replicate(own, name):
    got = predicted(own(name), seeds=(1, 2**32 - 1))
    np.testing.assert_array_equal(predicted(own(name), seeds=(2**32 - 1, 1)), got[::-1])
    assert (got[0] != got[1]).all()


def test_fixed_seeds_stay_fixed(own):
    for method in (own("fixed"), own("Noise", params={"random_state": 5})):
        np.testing.assert_array_equal(*predicted(method))


def test_a_forest_is_repeatable_and_costs_its_trees():
    params = {"n_estimators": 4, "n_jobs": 2}
    forest = Plugin(reference="sklearn.ensemble.RandomForestRegressor", params=params)
    np.testing.assert_array_equal(predicted(forest), predicted(forest))
    assert (predicted(forest) != predicted(forest, seeds=(3, 4))).any()
    assert replace(forest, params={}).seconds(SHAPE) == pytest.approx(25 * forest.seconds(SHAPE))


@pytest.mark.parametrize("answer", ["[2] * len(x)", "np.full((len(x), 1), 2, dtype='uint8')"])
def test_lists_columns_and_integers_are_read(own, answer):
    assert (predicted(own("Says", params={"answer": answer})) == 2).all()


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        ("x", r"shape \(35, 2\)"),
        ("1.0", r"shape \(\)"),
        ("None", "nothing"),
        ("x[:, 0] / 0", "not finite"),
        ("x[:, 0] * 1j", "complex"),
        ("1 / 0", "division by zero"),
        ("sys.exit(2)", "SystemExit"),
    ],
)
def test_a_bad_fit_is_one_failure(own, answer, reason):
    solver = own("Says", parameter="answer", values=("x[:, 0]", answer)).solver(X, [1, 2])
    path = solver.fit(Y, AT).predicted[:, 0]
    np.testing.assert_array_equal(path[:, 0], AT[..., 0])
    assert np.isnan(path[:, 1]).all()
    assert set(solver.failures) == {(0, 1), (1, 1)}
    with pytest.raises(Exception, match=reason):
        raise solver.failures[0, 1]


@pytest.mark.parametrize(("K", "present"), [(2, [0, 1]), (3, [0, 1, 2]), (4, [1, 3])])
def test_classifiers_give_probabilities_and_regressors_fit_indicators(K, present):
    labels = np.resize(present, 30)
    y, expected = indicators(labels, K), np.zeros((K, 5))
    expected[present] = LogisticRegression().fit(X[0], labels).predict_proba(AT[0]).T
    got = predicted(Plugin(reference="sklearn.linear_model.LogisticRegression", classes=K), y)
    np.testing.assert_allclose(got[0, : len(y[0]), 0], expected[(K == 2) :])
    got = predicted(Plugin(reference="sklearn.linear_model.LinearRegression", classes=K), y)
    expected = LinearRegression().fit(X[0], y[0].T).predict(AT[0]).T
    np.testing.assert_allclose(got[0, : len(y[0]), 0], expected)


@pytest.mark.parametrize("name", ["linear_model.LogisticRegression", "tree.DecisionTreeClassifier"])
@pytest.mark.parametrize("label", [0, 1])
def test_a_single_class_is_predicted_with_certainty(name, label):
    y = indicators(np.full(30, label), 2)
    assert (predicted(Plugin(reference=f"sklearn.{name}", classes=2), y) == label).all()


@pytest.mark.parametrize(
    ("name", "answer", "K", "expected"),
    [
        ("Says", "np.full(len(x), self.y.max())", 3, [0, 0, 1]),
        ("Says", "x[:, 0] > -1", 2, [1]),
        ("Votes", "np.full(len(x), 0.3)", 2, [0.3]),
        ("Votes", "[[0.3, 0.7]] * len(x)", 3, [0.3, 0, 0.7]),
        ("Votes", "[[0.3, 0.1, 0.6]] * len(x)", 3, [0.3, 0.1, 0.6]),
    ],
)
def test_own_classifiers_may_answer_in_several_ways(own, name, answer, K, expected):
    y = indicators(np.resize([0, K - 1], 30), K)
    got = predicted(own(name, params={"answer": answer}, classes=K), y)
    np.testing.assert_allclose(got[0, : len(expected), 0, 0], expected)


def test_an_unknown_label_is_a_failure(own):
    solver = own("Says", params={"answer": "x[:, 0]"}, classes=3).solver(X, [1, 2])
    solver.fit(indicators(np.arange(30) % 3, 3), AT)
    assert "labels 0 to 2" in str(solver.failures[0, 0])


@pytest.mark.parametrize(
    ("name", "params", "message"),
    [
        ("sklearn.tree.DecisionTreeRegressor", {"max_dept": 2}, "did you mean 'max_depth'"),
        ("sklearn.tree.DecisionTreeRegressor", {"criterion": "mse"}, "'criterion' parameter"),
        ("sklearn.svm.SVR", {"c": 2}, "did you mean 'C'"),
        ("sklearn.tree.DecisionTreeClassifier", {}, "use a regressor"),
        ("sklearn.preprocessing.StandardScaler", {}, "no predict method"),
        ("sklearn.tree.Nothing", {}, "'Nothing' is not defined"),
        ("pipeline", {"ridge__alhpa": 1}, "did you mean 'ridge__alpha'"),
        ("pipeline", {"center": 1}, "did you mean 'centre'"),
        ("needy", {"dept": 1}, "did you mean 'depth'"),
        ("needy", {}, "missing .* 'depth'"),
        ("forgetful", {}, "no fit method"),
        ("built", {}, "neither a class nor a function"),
    ],
)
def test_mistakes_are_refused_before_any_fit(own, name, params, message):
    method = Plugin(reference=name, params=params) if "." in name else own(name, params=params)
    assert re.search(message, method.refusal(SHAPE))


def test_the_estimator_is_tried_once_for_all_scenarios_until_it_is_edited(own, tmp_path):
    for n in (10, 20):
        assert not own("Says", parameter="answer", values=("1", "2")).refusal(replace(SHAPE, n=n))
    assert load(own("built").reference) == ["1"]
    (tmp_path / "own.py").write_text(OWN.replace("def fit", "def fat"))
    assert own("Says", parameter="answer", values=("1", "2")).refusal(SHAPE)


def test_one_invalid_value_does_not_refuse_the_others():
    tree = Plugin(reference="sklearn.tree.DecisionTreeRegressor", parameter="max_depth")
    method = replace(tree, values=(0, 1))
    assert not method.refusal(SHAPE)
    solver = method.solver(X, [1, 2])
    solver.held_out(Y, SPLITS)
    assert set(solver.failures) == {(0, 0), (1, 0)}
