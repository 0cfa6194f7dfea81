"""A plug-in gives what the same estimator gives in scikit-learn, or fails in the open."""

import errno
import os
import subprocess
from copy import deepcopy
from typing import ClassVar

import cloudpickle
import numpy as np
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.decomposition import PCA
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Lasso, LogisticRegression, Ridge
from sklearn.metrics import f1_score, make_scorer
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV
from sklearn.naive_bayes import CategoricalNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, PolynomialFeatures, StandardScaler
from sklearn.svm import SVC, SVR

from biasvar import usercode
from biasvar.methods import Shape
from biasvar.methods.plugin import Plugin
from biasvar.methods.preprocessed import preprocessed
from biasvar.usercode import Held

RNG = np.random.default_rng(3)
X, AT = RNG.normal(size=(40, 3)) * [1, 5, 0.2] + 2, RNG.normal(size=(25, 3)) * [1, 5, 0.2] + 2
Y = 2 * X[:, 0] + RNG.normal(size=40)
TWO = (np.median(Y) < Y).astype(int) ^ (np.arange(40) % 5 == 0)
SHAPE = Shape(n=40, p=3, rows=30, distinct=40)


def plug(source, **settings):
    return Plugin(reference=source if isinstance(source, str) else Held(source), **settings)


def fit(method, y=Y, wanted=(), seed=1):
    K = method.classes
    columns = np.eye(K)[y].T[int(K == 2) :] if K else y[None]
    solver = method.solver(X[None], [seed])
    solver.wanted = wanted
    return solver.fit(columns[None], AT[None]), solver.failures


def path(method, y=Y, seed=1):
    result, failures = fit(method, y, seed=seed)
    assert not failures
    return result.predicted[0, :, 0]


def answering(predict, predict_proba=None):
    methods = {"fit": lambda self, x, y: self, "predict": lambda self, x: predict(x)}
    if predict_proba:
        methods["predict_proba"] = lambda self, x: predict_proba(x)
    return type("Answering", (), methods)


@pytest.mark.parametrize(
    "estimator",
    [
        FixedThresholdClassifier(LogisticRegression(), threshold=0.2),
        CalibratedClassifierCV(SVC(), cv=2),
        make_pipeline(StandardScaler(), LogisticRegression()),
    ],
)
def test_predict_decides_and_predict_proba_gives_the_probabilities(estimator):
    method, theirs = plug(estimator, classes=2), deepcopy(estimator).fit(X, TWO)
    probability, choice = path(method, TWO)
    np.testing.assert_allclose(probability, theirs.predict_proba(AT)[:, 1])
    np.testing.assert_array_equal(choice, theirs.predict(AT))
    assert method.decides
    assert not method.lacks_probabilities


@pytest.mark.parametrize(
    ("source", "lacks"),
    [
        (SVC, True),
        (make_pipeline(StandardScaler(), SVC()), True),
        (answering(lambda x: x[:, 0] > 0.5), True),
        (answering(lambda x: x[:, 0] / 7), False),
        (Ridge, False),
    ],
)
def test_labels_are_not_taken_for_probabilities(source, lacks):
    assert bool(plug(source, classes=2).lacks_probabilities) == lacks


def test_one_setting_without_probabilities_is_enough():
    losses = {"parameter": "loss", "values": ("log_loss", "hinge")}
    assert plug("sklearn.linear_model.SGDClassifier", classes=2, **losses).lacks_probabilities


@pytest.mark.parametrize(
    ("label", "probabilities", "reason"),
    [
        (2, None, "gave 2, not one of the labels"),
        (-1, [0.5, 0.5], "gave -1, not one of the labels"),
        (0.5, [0.5, 0.5], "gave 0.5, not one of the labels"),
        (1, [-3, 40], "gave -3, which is no probability"),
        (1, [0.9, 0.9], "add up to 1.8"),
    ],
)
def test_what_is_no_label_or_no_probability_is_a_failure(label, probabilities, reason):
    proba = probabilities and (lambda x: [probabilities] * len(x))
    result, failures = fit(plug(answering(lambda x: [label] * len(x), proba), classes=2), TWO)
    assert np.isnan(result.predicted).all()
    assert reason in str(failures[0, 0])


class Running:
    """Learns on from its last fit, and has no `get_params`."""

    def __init__(self, start=0.0):
        self.start = start

    def fit(self, x, y):
        self.total_ = getattr(self, "total_", self.start) + y.mean()
        return self

    def predict(self, x):
        return np.full(len(x), self.total_)


@pytest.mark.parametrize("through_a_factory", [False, True])
@pytest.mark.parametrize(
    "new",
    [
        RandomForestRegressor(2, random_state=0, warm_start=True),
        make_pipeline(StandardScaler(), RandomForestRegressor(2, random_state=0, warm_start=True)),
        Running(3.0),
    ],
)
def test_a_ready_estimator_starts_unfitted(new, through_a_factory):
    used = deepcopy(new).fit(X, Y + 50)
    got = path(plug((lambda: used) if through_a_factory else used))
    np.testing.assert_allclose(got[0], deepcopy(new).fit(X, Y).predict(AT))


@pytest.mark.parametrize(
    ("labels", "weights"),
    [
        ((0, 1), {"0": 1, "1": 10}),
        (("ill", "well"), {"ill": 1, "well": 10}),
        (("ill", "well"), {"0": 1, "1": 10}),
        ((1, 2), {"2": 10}),
        ((-1, 1), {"-1": 1, "1": 10}),
        ((False, True), {"true": 10}),
    ],
)
def test_class_weights_go_by_the_users_labels(labels, weights):
    expected = LogisticRegression(class_weight={0: 1, 1: 10}).fit(X, TWO).predict_proba(AT)[:, 1]
    given = {"classes": 2, "labels": labels}
    in_study = plug(LogisticRegression, params={"class_weight": weights}, **given)
    in_code = plug(make_pipeline(LogisticRegression(class_weight={labels[1]: 10})), **given)
    for method in (in_study, in_code):
        np.testing.assert_allclose(path(method, TWO)[0], expected)


def test_a_search_names_classes_by_the_users_labels():
    grid = {"logisticregression__class_weight": [{"well": 9}, {"ill": 3}, None]}
    scorer = make_scorer(f1_score, pos_label="ill")
    search = GridSearchCV(make_pipeline(LogisticRegression()), grid, cv=2, scoring=scorer)
    ours = path(plug(search, classes=2, labels=("ill", "well")), TWO)[0]
    search.fit(X, np.array(["ill", "well"])[TWO])
    assert search.best_index_ > 0
    np.testing.assert_allclose(ours, search.predict_proba(AT)[:, 1])


def test_the_numbers_of_categories_are_not_scaled():
    for estimator in (CategoricalNB(), HistGradientBoostingRegressor(categorical_features=[0])):
        method = plug(estimator, classes=2)
        assert preprocessed(method, True, False) is method
    assert not plug(HistGradientBoostingRegressor()).original_units


def test_a_weight_for_no_class_is_refused():
    params = {"class_weight": {"il": 5}}
    method = plug(LogisticRegression, params=params, classes=2, labels=("ill", "well"))
    assert "names 'il', but the classes are ill, well" in method.refusal(SHAPE)


def test_parameters_arrive_as_they_were_meant():
    seen = {}

    def factory(table=None, steps=10, n_rounds=None, share=1, span=(0, 1), rate=0.1, inner=None):
        seen.update(locals())
        return Ridge()

    table = {"0": "a", "1.5": "b", '"2"': "c", "true": "d", "x1": {"3": 4}, "007": "e"}
    given = {"steps": 1e3, "n_rounds": 1e2, "share": 1.0, "span": [2, 3], "rate": 2.0}
    path(plug(factory, params={"table": table, "inner": Held(Lasso(3)), **given}))
    assert seen["table"] == {0: "a", 1.5: "b", "2": "c", True: "d", "x1": {3: 4}, "007": "e"}
    assert repr([seen[name] for name in given]) == "[1000, 100, 1.0, (2, 3), 2.0]"
    assert seen["inner"].alpha == 3


def test_a_steps_parameters_arrive_as_they_were_meant():
    params = {"minmaxscaler__feature_range": [-1, 1], "lasso__max_iter": 1e3}
    expected = make_pipeline(MinMaxScaler((-1, 1)), Lasso()).fit(X, Y).predict(AT)
    got = path(plug(make_pipeline(MinMaxScaler(), Lasso()), params=params))
    np.testing.assert_allclose(got[0], expected)


class Contiguous(LogisticRegression):
    """Like XGBoost, it takes only labels without gaps."""

    def fit(self, x, y):
        if y.max() >= len(set(y)):
            raise ValueError("Invalid classes")
        return super().fit(x, y)


def test_an_absent_class_has_probability_zero():
    y, params = 1 + 2 * TWO, {"class_weight": {"0": 2, "3": 10}}
    got = path(plug(Contiguous, classes=5, params=params), y)
    theirs = LogisticRegression(class_weight={3: 10}).fit(X, y)
    np.testing.assert_allclose(got[[1, 3]], theirs.predict_proba(AT).T)
    np.testing.assert_array_equal(got[[0, 2, 4]], 0)
    np.testing.assert_array_equal(got[5:].argmax(axis=0), theirs.predict(AT))


OPEN = """
import warnings

class Open:
    def __init__(self, max_depth=3, alpha=1, **others):
        self.others = others
    def fit(self, x, y):
        self.level = self.others.get("alpha2", 0)
        if unused := [name for name in self.others if name.startswith("z")]:
            warnings.warn(f"Parameters: {unused} are not used.")
    def predict(self, x):
        return x[:, 0] + self.level
"""


@pytest.mark.parametrize(
    ("keyword", "fault"),
    [
        ("max_dept", "did you mean 'max_depth'"),
        ("zeal", "does not use the keyword 'zeal'"),
        ("alpha2", None),
        ("passed_on", None),
    ],
)
def test_a_misspelling_is_named_even_where_any_keyword_is_taken(tmp_path, keyword, fault):
    (tmp_path / "open.py").write_text(OPEN)
    refusal = plug(f"{tmp_path}/open.py:Open", parameter=keyword, values=(1, 6)).refusal(SHAPE)
    assert fault in refusal if fault else refusal is None


def raising(error, behind=None):
    def predict(x):
        raise error from behind

    return predict


@pytest.mark.parametrize(
    ("error", "behind"),
    [
        (MemoryError(), None),
        (OSError(errno.ENOSPC, "No space left on device"), None),
        (ValueError("could not cache"), OSError(errno.ESTALE, "Stale file handle")),
        (RuntimeError("DefaultCPUAllocator: can't allocate memory"), None),
        (subprocess.CalledProcessError(-9, "Rscript"), None),
    ],
)
def test_a_fault_of_the_machine_is_not_a_result(error, behind):
    with pytest.raises(type(error)):
        fit(plug(answering(raising(error, behind))))
    with pytest.raises(type(error)) as raised:
        usercode.call(Held(raising(error, behind)), X)
    assert raised.value is error


def test_a_missing_file_is_the_codes_own_fault():
    assert fit(plug(answering(raising(FileNotFoundError("weights.npy")))))[1]


def test_a_fit_sees_one_core_and_leaves_the_environment_as_it_was():
    import joblib

    class Counts(Running):
        seen: ClassVar = []

        def __init__(self, n_jobs=-1):
            self.start, self.n_jobs = 0, n_jobs

        def fit(self, x, y):
            self.seen += [self.n_jobs, joblib.cpu_count(only_physical_cores=True)]
            return super().fit(x, y)

    before = dict(os.environ)
    path(plug(Counts))
    assert Counts.seen == [1, 1]
    assert dict(os.environ) == before


@pytest.mark.parametrize(
    ("estimator", "zeros"),
    [
        (Lasso(0.5), 1),
        (make_pipeline(StandardScaler(), Lasso(0.5)), 2),
        (make_pipeline(StandardScaler(), SelectKBest(f_regression, k=2), Ridge()), 1),
        (make_pipeline(PCA(2), Ridge()), 0),
        (GridSearchCV(make_pipeline(StandardScaler(), Lasso()), {"lasso__alpha": [0.5, 5]}), 2),
    ],
)
def test_slopes_belong_to_the_predictors_as_given(estimator, zeros):
    result, _ = fit(plug(estimator), wanted=("slopes", "estimators"))
    intercept, *slopes = result.coefficients.estimate[0, 0, 0]
    np.testing.assert_allclose(intercept + AT @ slopes, result.predicted[0, 0, 0])
    assert slopes.count(0) == zeros
    np.testing.assert_array_equal(result.estimators[0, 0].predict(AT), result.predicted[0, 0, 0])


def test_a_curved_fit_has_no_slopes_and_none_are_read_unless_wanted():
    result, failures = fit(plug(make_pipeline(PolynomialFeatures(2), Ridge())), wanted=("slopes",))
    assert np.isnan(result.coefficients.estimate).all()
    assert not failures
    result, _ = fit(plug(Ridge))
    assert result.coefficients is result.estimators is None


@pytest.mark.parametrize(
    ("source", "accepts"),
    [
        (HistGradientBoostingRegressor, True),
        (make_pipeline(SimpleImputer(), Ridge()), True),
        (make_pipeline(StandardScaler(), Ridge()), False),
        (Ridge, False),
        (Running, False),
    ],
)
def test_it_knows_whether_it_takes_gaps(source, accepts):
    assert plug(source).accepts_gaps == accepts


@pytest.mark.parametrize(
    ("estimator", "centred"),
    [
        (SVR(), True),
        (SVR(kernel="poly"), True),
        (Ridge(fit_intercept=False), False),
        (make_pipeline(PolynomialFeatures(), Ridge()), False),
    ],
)
def test_standardize_is_a_standard_scaler_in_every_split(estimator, centred):
    solver = preprocessed(plug(estimator), True, False).solver(X[None], [1])
    theirs = make_pipeline(StandardScaler(with_mean=centred), deepcopy(estimator))
    whole = solver.fit(Y[None, None], AT[None]).predicted
    np.testing.assert_allclose(whole.ravel(), theirs.fit(X, Y).predict(AT), atol=1e-8)
    split = solver.refit(Y[None, None], np.arange(25)[None], AT[None])
    np.testing.assert_allclose(split.ravel(), theirs.fit(X[:25], Y[:25]).predict(AT), atol=1e-8)


def test_what_needs_the_origin_or_does_not_say_is_not_centred():
    assert not plug(CalibratedClassifierCV(MultinomialNB()), classes=2).centred
    assert not plug(Ridge, parameter="fit_intercept", values=(True, False)).centred
    assert not plug(answering(lambda x: x[:, 0])).centred


def test_a_centred_fit_has_its_terms_in_the_original_units():
    method = preprocessed(plug(Ridge(alpha=0)), True, False)
    terms = fit(method, wanted=["slopes"])[0].coefficients.estimate.ravel()
    theirs = Ridge(alpha=0).fit(X, Y)
    np.testing.assert_allclose(terms, [theirs.intercept_, *theirs.coef_])


def test_a_generator_with_no_seed_follows_the_replicate():
    method = plug(answering(lambda x: np.random.default_rng().random(len(x))))
    np.testing.assert_array_equal(path(method, seed=1), path(method, seed=1))
    assert (path(method, seed=1) != path(method, seed=2)).all()
    draws = set()
    for _ in range(2):
        with usercode.seeded(0):
            draws.add(np.random.default_rng().random())
    assert len(draws) == 2  # outside a fit, it is as unseeded as ever


def test_objects_travel_to_workers_and_are_not_mixed_up_by_name():
    methods = [plug(lambda level=level: Running(level)) for level in (1, 2)]
    for level, method in enumerate(methods, 1):
        for copy in (method, deepcopy(method), cloudpickle.loads(cloudpickle.dumps(method))):
            np.testing.assert_allclose(path(copy), level + Y.mean())


def test_a_function_gets_the_keywords_that_it_names():
    function = Held(lambda x, s, *, scale=1: (x, s, scale))
    assert usercode.call(function, 0, offered={"x": 9, "s": 1, "scale": 2, "t": 3}) == (0, 1, 2)


NET = """
class Net:
    def fit(self, x, y):
        import torch

        self.layer = torch.nn.Linear(x.shape[1], 1).double()
        assert torch.get_num_threads() == 1

    def predict(self, x):
        import torch

        return self.layer(torch.from_numpy(x))
"""


def test_pytorch_is_seeded_by_the_replicate(tmp_path):
    pytest.importorskip("torch")
    (tmp_path / "net.py").write_text(NET)
    method = plug(f"{tmp_path}/net.py:Net")
    np.testing.assert_array_equal(path(method), path(method))
    assert (path(method) != path(method, seed=2)).all()


@pytest.mark.parametrize("name", ["xgboost.XGBClassifier", "lightgbm.LGBMClassifier"])
def test_boosting_libraries(name):
    pytest.importorskip(name.partition(".")[0])
    settings = {"classes": 5, "params": {"n_estimators": 1e1, "max_bin": 50}}
    for y in (1 + 2 * TWO, TWO, 0 * TWO, 0 * TWO + 4):
        got = path(plug(name, **settings), y)
        np.testing.assert_allclose(got[np.unique(y)].sum(axis=0), 1, rtol=1e-6)
        assert set(got[5:].argmax(axis=0)) <= set(y)
    assert plug(name, **settings).refusal(SHAPE) is None
    assert plug(name, **settings).accepts_gaps
    assert "'max_depth'" in plug(name, classes=2, params={"max_dept": 1}).refusal(SHAPE)
    assert "'zeal'" in plug(name, classes=2, params={"zeal": 1}).refusal(SHAPE)
