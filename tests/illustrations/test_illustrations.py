import numpy as np
import pandas as pd
import pytest

import biasvar
from biasvar.illustrations import ILLUSTRATIONS, illustration
from biasvar.tables.export import write_tables
from biasvar.tables.results import TABLES

SMALL = {
    "dimension_geometry": {"dimensions": 2, "shares": [0.5], "sizes": [1], "draws": 100},
    "loss_minimisers": {"shape": 1, "probabilities": [0, 1], "draws": 1000},
    "segmentation": {"height": 16, "clusters": 1, "most_clusters": 1},
}
LARGE = {
    "dimension_geometry": {"dimensions": 100, "densities": [2, 500], "side": 0.99, "draws": 100},
    "loss_minimisers": {"shape": 100, "probabilities": [0.1] * 10, "draws": 1000},
    "segmentation": {"height": 16, "clusters": 20, "starts": 1},
}


@pytest.mark.parametrize("settings", [SMALL, LARGE], ids=["small", "large"])
@pytest.mark.parametrize("name", ILLUSTRATIONS)
def test_extreme_settings_give_finite_tables_findings_and_figures(name, settings, tmp_path):
    results = biasvar.run({"illustration": name} | settings[name])
    assert not results.tables.keys() & set(TABLES)
    for table in results.tables.values():
        assert np.isfinite(table.select_dtypes("number")).all(axis=None)
    assert "\n- " in repr(results) and write_tables(results, tmp_path) and results.figures
    for figure in results.figures:
        results.figure(figure).savefig(tmp_path / "figure.svg")


@pytest.mark.parametrize("name", ILLUSTRATIONS)
def test_tables_follow_from_the_seed(name):
    made = illustration(name)(**SMALL[name])
    first, again, other = (pd.DataFrame(next(iter(made.tables(s).values()))) for s in (1, 1, 2))
    assert first.equals(again) and not first.equals(other)


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("dimension_geometry", {"dimensions": 2, "shares": [0.01], "sizes": [5], "draws": 300}),
        ("loss_minimisers", {"draws": 2000}),
    ],
)
def test_simulations_miss_their_formulas_by_about_their_stated_error(name, settings):
    runs = [illustration(name)(**settings).tables(seed) for seed in range(40)]
    for table in (table for table, columns in runs[0].items() if "mcse" in columns):
        rows = pd.concat(pd.DataFrame(run[table]) for run in runs).query("mcse > 0")
        assert 0.7 < np.sqrt((((rows.simulated - rows.formula) / rows.mcse) ** 2).mean()) < 1.4


def test_probabilities_must_add_up():
    with pytest.raises(biasvar.StudyError, match=r"add up to 0\.9"):
        biasvar.run({"illustration": "loss_minimisers", "probabilities": [0.5, 0.4]})
