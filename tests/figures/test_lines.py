"""`lines` draws what the tables hold."""

import numpy as np
import pytest
from pictures import captioned, flaws, key, lines


def test_tuned_models_against_an_axis_with_their_bars(study):
    results = study("sparse")
    figure = results.figure("lines", y="nonzeros", x="snr", hue="model", col="s")
    assert [ax.get_title() for ax in figure.axes] == ["s = 1", "s = 3"]
    assert key(figure) == ["subset", "relaxed"] and flaws(figure) == []
    rows = results.tuned_metrics.query("metric == 'nonzeros' and model == 'relaxed' and s == 3")
    ax = figure.axes[1]
    assert lines(ax)["relaxed"].get_xydata() == pytest.approx(rows[["snr", "estimate"]].to_numpy())
    halves = np.ptp(np.array(ax.collections[1].get_segments())[:, :, 1], axis=1) / 2
    assert halves == pytest.approx(2 * rows.mcse.to_numpy())


def test_a_grid_against_complexity(study):
    results, where = study("sparse"), {"s": 3, "snr": 8}
    options = {"x": "penalty", "hue": "param_relax", "model": "relaxed", "scenario": where}
    [ax] = results.figure("lines", y="bias2", **options).axes
    rows = results.summary.query("metric == 'bias2' and s == 3 and snr == 8 and param_relax == 1")
    expected = rows.sort_values("complexity")[["complexity", "estimate"]].to_numpy()
    assert lines(ax)["relax = 1"].get_xydata() == pytest.approx(expected)


def test_what_has_no_role_gets_one_and_is_never_averaged(study):
    figure, caption = captioned(study("sparse"), "lines", y=["bias2", "variance"], x="snr")
    assert [ax.get_title() for ax in figure.axes] == ["s = 1", "s = 3"]
    assert key(figure) == [
        f"{m}, {y}" for m in ("subset", "relaxed") for y in ("Bias²", "Variance")
    ]
    assert "best complexity, not at a tuned one" in caption
    unlike = study("sparse").figure("lines", y=["bias2", "nonzeros"], scenario={"s": 1})
    assert [ax.get_ylabel() for ax in unlike.axes] == ["Bias²", "Nonzero slopes"]


def test_the_cost_of_choosing_by_each_selector(study):
    results = study("curve")
    [ax] = results.figure("lines", y="regret", x="selector", hue="rule", model="knn").axes
    rows = results.selection_summary.query("model == 'knn' and loss == 'squared' and rule == 'min'")
    assert lines(ax)["rule = min"].get_ydata() == pytest.approx(rows.regret.to_numpy())
    assert lines(ax)["rule = min"].get_linestyle() == "None"


def test_names_along_x_and_a_model_without_complexity(study):
    results = study("mixture")
    [ax] = results.figure("lines", x="model").axes
    assert [text.get_text() for text in ax.get_xticklabels()] == ["line", "knn"]
    assert ax.lines[0].get_ydata() == pytest.approx(results.tuned.error.to_numpy())
    [ax] = results.figure("lines", x="complexity").axes
    assert lines(ax)["line"].get_ydata()[0] == pytest.approx(results.tuned.error.iloc[0])
