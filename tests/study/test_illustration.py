import pytest

from biasvar.study import read_study


def test_settings_stand_at_the_top_level():
    shares = {"from": 0.01, "to": 0.1, "count": 2}
    study = read_study({"Illustration": "Dimension_Geometry", "Sizes": 50, "shares": shares})
    assert (study.illustration.sizes, study.illustration.shares) == ((50,), (0.01, 0.1))
    assert (study.cases, study.estimators) == ((), ())


def test_it_may_stand_beside_models(study):
    made = study(illustration="segmentation", clusters=4)
    assert (made.illustration.clusters, len(made.cases)) == (4, 1)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"illustration": "segmentaton"}, "did you mean 'segmentation'?"),
        ({"illustration": "segmentation", "cluster": 3}, "did you mean 'clusters'?"),
        ({"illustration": "segmentation", "clusters": 0}, "clusters: must be at least"),
        ({"illustration": "loss_minimisers", "probabilities": [0.5, 0.1]}, "add up to 1"),
        ({"illustration": "segmentation", "models": {"a": "knn"}}, "needs scenario or data"),
    ],
)
def test_refusals(refusal, keys, cause):
    assert cause in refusal(read_study, keys)
