import numpy as np
import pytest

from biasvar.methods.basis.penalised import penalties_for, shrinkage


def test_equal_eigenvalues_have_a_closed_form():
    spectrum = np.array([[np.inf, 5, 5, 5, 5, 0]])
    found = penalties_for(spectrum, np.array([0.5, 1, 2, 4, 5, 6]))
    np.testing.assert_allclose(found, [[np.inf, np.inf, 15, 5 / 3, 0, 0]], rtol=1e-10)


@pytest.mark.parametrize("decades", [0.1, 5, 60])
def test_any_df_is_met_however_wide_the_spectrum(decades):
    spectrum = 10 ** np.random.default_rng(0).uniform(-decades, decades, size=(50, 8))
    df = np.array([1e-9, 0.5, 1, 2, 3.3, 7, 8 - 1e-9])
    found = shrinkage(spectrum, penalties_for(spectrum, df)).sum(axis=-1)
    np.testing.assert_allclose(found, np.tile(df, (50, 1)), rtol=1e-11)
