import pytest

from biasvar.errors import nearest


@pytest.mark.parametrize(
    ("name", "valid", "hint"),
    [
        ("spline", ["linear", "smoothing_spline"], "did you mean 'smoothing_spline'?"),
        ("svr", ["SVC", "SVR"], "did you mean 'SVR'?"),
        ("Alpha", ["ccp_alpha", "alpha"], "did you mean 'alpha'?"),
        ("zzz", ["TV", "radio"], "expected one of TV, radio"),
    ],
)
def test_nearest(name, valid, hint):
    assert nearest(name, valid) == hint
