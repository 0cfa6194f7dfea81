import pytest


def way(study):
    return study.tune and (study.tune.selector, study.tune.rule, study.tune.loss.name)


@pytest.mark.parametrize(
    ("cv", "selector"),
    [
        ({"gcv": True, "loo": True, "kfold": [10, 5]}, "kfold10"),
        ({"gcv": True, "monte_carlo": True, "loo": True}, "loo"),
        ({"gcv": True, "monte_carlo": {}}, "monte_carlo"),
        ({"gcv": True}, "gcv"),
        ({}, None),
    ],
)
def test_the_default_selector(study, cv, selector):
    assert way(study(cv=cv, models={"near": "knn"})) == (selector and (selector, "min", "squared"))


def test_tune_as_given(study):
    made = study(
        cv={"kfold": [5, 10]},
        losses=["Absolute", "squared"],
        tune={"selector": "KFold5", "rule": "one_se"},
    )
    assert way(made) == ("kfold5", "one_se", "absolute")


def test_kfold_alone_means_the_most_folds(study):
    assert study(cv={"kfold": [5, 7]}, tune={"selector": "kfold"}).tune.selector == "kfold7"


def test_gcv_brings_the_squared_loss(study):
    made = study({"noise": "bernoulli", "truth": "x"}, cv={"gcv": True, "kfold": 5})
    assert (made.document["losses"], made.tune.loss.name) == (["zero_one", "squared"], "zero_one")
    assert way(study(cv={"gcv": True}, losses="absolute")) == ("gcv", "min", "squared")


def test_fewer_rows_than_folds_is_noted(study):
    assert study({"n": 6}).notes == ("With fewer than 10 rows, kfold10 is leave-one-out.",)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"tune": {"selector": "loo"}}, "'loo' is not an estimator under cv"),
        ({"tune": {"loss": "absolute"}}, "not among the study's losses"),
        ({"cv": {"gcv": True}, "tune": {"rule": "one_se"}}, "gcv tunes only by rule min"),
        ({"cv": 5}, "such as {kfold: 10"),
        ({"cv": {"kfold": 1}}, "at least 2"),
        ({"cv": {"monte_carlo": {"holdout": 30}}}, "below 1"),
        ({"losses": ["zero_one"]}, "needs classes"),
        ({"losses": "absolute", "scenario": {"noise": "bernoulli"}}, "needs a numeric response"),
    ],
)
def test_refusals(study, refusal, keys, cause):
    assert cause in refusal(study, **keys)


WIDE = {"truth": "x1", "x": "normal", "p": 30, "n": 12}
COINS = {"truth": "x", "noise": "bernoulli"}
ALL_ROWS = {"method": "linear", "vary": {"predictors": [20, 30]}}
ONE_SPLIT = {"holdout": 0.01, "splits": 1}


@pytest.mark.parametrize(
    ("scenario", "model", "cause"),
    [
        (WIDE, ALL_ROWS | {"tuned_by": {"gcv": True}}, "tuned_by.gcv: can score no fit, since"),
        (WIDE | {"n": [50, 12]}, ALL_ROWS | {"tuned_by": {"cp": True}}, "no fit for n=12"),
        (COINS, {"method": "knn", "tuned_by": {"validation": 1, "loss": "auc"}}, "one row"),
        (
            COINS,
            {"method": "knn", "tuned_by": {"monte_carlo": ONE_SPLIT, "loss": "auc"}},
            "one row",
        ),
    ],
)
def test_a_choice_that_can_never_be_made_is_refused(study, refusal, scenario, model, cause):
    assert cause in refusal(study, scenario, models={"m": model})


def test_one_fit_that_can_be_scored_is_enough_for_a_choice(study):
    model = {"method": "linear", "vary": {"predictors": [5, 30]}, "tuned_by": {"gcv": True}}
    assert study(WIDE, models={"m": model}).cases[0].models


def test_auc_cannot_tune_on_one_held_out_row(study, refusal):
    message = refusal(study, COINS, cv={"validation": 1}, losses="auc")
    assert message.startswith("cv.validation: holds out one row")


@pytest.mark.parametrize(
    ("metric", "advice"),
    [("AUC", "under losses"), ("test_mae", "losses: [absolute]"), ("bias2", "always reported")],
)
def test_a_metric_that_belongs_elsewhere_is_sent_there(study, refusal, metric, advice):
    assert advice in refusal(study, metrics=[metric])
