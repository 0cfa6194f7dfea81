"""The keys by which a study says a published design: params, beta, snr and a shifted test."""

import numpy as np
import pytest
from scipy.linalg import toeplitz
from scipy.special import expit
from studies import assert_within_error, metric, simulate

import biasvar
from biasvar.study.kinds.context import is_column

OWN = """
    import numpy as np
    def truth(x, s, unused=None): return s * x[:, 0]
    def noise(x, *, loud): return loud
    def rows(rng, n, p, shift): return shift + rng.random((n, p))
    def pick(x, weights): return weights.pop() * x[:, 0]
"""


def scenarios(study, **keys):
    return [case.scenario for case in study({"truth": None, **keys}).cases]


def test_params_are_axes_and_always_columns(study):
    params = {"s": [2, 5], "a": -1.5, "shape": "round", "w": {"from": 0, "to": 1, "count": 3}}
    cases = study({"truth": "s*x - a^2 + w", "params": params}).cases
    assert [case.label for case in cases][:2] == ["s=2, w=0", "s=2, w=0.5"]
    assert [cases[4].axes[key] for key in params] == [5, -1.5, "round", 0.5]
    assert cases[4].scenario.mean(np.ones((1, 1))).item() == 5 - 2.25 + 0.5


def test_a_param_gives_the_data_of_its_value_and_an_unused_one_changes_none(study):
    [literal] = scenarios(study, truth="2*x")
    first, second = scenarios(study, truth="s*x", params={"s": 2, "spare": [1, 2]})
    assert literal.origin == first.origin == second.origin
    assert first.content != second.content
    [note] = study({"truth": "s*x", "params": {"s": 2, "spare": 1}}).notes
    assert note.endswith("which change nothing: spare.")


@pytest.mark.parametrize("keys", [{"noise_sd": 1}, {"noise": "bernoulli"}])
def test_no_param_can_take_the_name_of_a_column(keys):
    models = {"a": "linear", "b": {"method": "ridge", "vary": {"df": [1.5, 2]}}}
    scenario = {"beta": [1, 0], "n": 20, "test": 16} | keys
    study = {"scenario": scenario, "models": models, "replicates": 20, "cv": {"kfold": 2}}
    results = biasvar.run(study | {"metrics": ["pve", "nonzeros", "f_score"]})
    tables = "summary pointwise replicates selection selection_summary tuned comparison"
    tables += " tuned_metrics coefficients fits samples surfaces confusion failures"
    columns = {column for name in tables.split() for column in getattr(results, name).columns}
    assert {column for column in columns if not is_column(column)} <= {"n", "p", "x1", "x2"}


def test_functions_get_the_params_that_they_name(study, write):
    file = write("own.py", OWN)
    keys = {"truth": f"{file}:truth", "noise_sd": f"{file}:noise", "x": f"{file}:rows"}
    params = {"s": 3, "loud": 0.5, "shift": 10}
    [scenario] = scenarios(study, **keys, params=params)
    x = scenario.sample(range(1)).x[0]
    assert x.min() > 10
    assert np.array_equal(scenario.at(x).mean[0], 3 * x[:, 0])
    assert (scenario.at(x).variance == 0.25).all()
    assert scenarios(study, **keys, params=params | {"more": 1})[0].origin == scenario.origin
    assert scenarios(study, **keys, params=params | {"s": 4})[0].origin != scenario.origin


def test_a_function_cannot_alter_a_param(study, write):
    [scenario] = scenarios(
        study, truth=f"{write('own.py', OWN)}:pick", params={"weights": [[1, 7]]}
    )
    assert [scenario.mean(np.ones((1, 1))).item() for _ in range(2)] == [7, 7]


def test_sizes_and_settings_may_be_formulas_in_params(study):
    keys = {"truth": "x1", "n": 100, "p": "100*share", "x": {"normal": {"rho": "rho"}}}
    found = scenarios(study, **keys, params={"share": [0.29, 0.555], "rho": 0.4})
    assert [(s.p, s.inputs.rho) for s in found] == [(29, 0.4), (55, 0.4)]


@pytest.mark.parametrize(
    ("beta", "slopes"),
    [
        ("j <= s", [[1, 1, 0, 0]]),
        ("(-1)^j / p", [[-0.25, 0.25, -0.25, 0.25]]),
        (2, [[2, 2, 2, 2]]),
        ([3, 1.5], [[3, 1.5, 0, 0]]),
        ([1, "s"], [[1, 2, 0, 0]]),
        ({"one": [1], "last": "j == p"}, [[1, 0, 0, 0], [0, 0, 0, 1]]),
        (["j", "j > 3"], [[1, 2, 3, 4], [0, 0, 0, 1]]),
        ([[1], [0, 1]], [[1, 0, 0, 0], [0, 1, 0, 0]]),
    ],
)
def test_beta(study, beta, slopes):
    found = scenarios(study, beta=beta, p=4, params={"s": 2})
    assert [scenario.beta.tolist() for scenario in found] == slopes
    assert [scenario.mean(np.eye(4))[0].tolist() for scenario in found] == slopes


def test_under_bernoulli_beta_gives_the_log_odds(study):
    [scenario] = scenarios(study, beta=[2, -1], noise="bernoulli")
    assert np.allclose(scenario.mean(np.eye(2)), expit([2, -1]))
    assert (scenario.p, scenario.beta.tolist()) == (2, [2, -1])


@pytest.mark.parametrize(
    ("truth", "slopes"),
    [
        ("1 + 3*x1 - (x3 - 2)/sqrt(4)", [3, 0, -0.5]),
        ("equal_slopes", [3**-0.5] * 3),
        *((truth, None) for truth in ["x1*x2", "1/(x1 + 1)", "sin(x)", "r2", "x1 > 0"]),
    ],
)
def test_a_truth_that_is_written_as_linear_has_slopes(study, truth, slopes):
    [scenario] = scenarios(study, truth=truth, p=3)
    assert ("slopes" in scenario.gives) == (slopes is not None)
    assert slopes is None or np.allclose(scenario.beta, slopes)


BETA = np.array([1, -2, 0, 0.5, 3])


@pytest.mark.parametrize(
    ("keys", "variance", "tolerance"),
    [
        (
            {"x": {"normal": {"ar1": -0.6, "sd": 2}}},
            4 * BETA @ toeplitz((-0.6) ** np.arange(5)) @ BETA,
            1e-12,
        ),
        ({"x": {"normal": {"rho": 0.3}}}, 0.7 * BETA @ BETA + 0.3 * BETA.sum() ** 2, 1e-12),
        ({"x": {"uniform": [1, 4]}}, 9 / 12 * BETA @ BETA, 1e-12),
        ({"x": "ball"}, BETA @ BETA / 7, 1e-12),
        ({"beta": None, "truth": "sin(2*pi*x1) + x2^2"}, 1 / 2 + 4 / 45, 1e-4),
        ({"beta": None, "truth": "x1*x2", "x": "normal"}, 1, 3e-3),
    ],
)
def test_snr_is_the_variance_of_the_truth_over_that_of_the_noise(study, keys, variance, tolerance):
    found = scenarios(study, **{"beta": BETA, "snr": [0.5, 4]} | keys)
    noise = [scenario.at(scenario.typical).variance[0] for scenario in found]
    assert noise == pytest.approx([2 * variance, variance / 4], rel=tolerance)


def test_a_setting_is_a_column_where_it_is_given_and_only_there(study):
    [case] = study({"snr": 2, "x": {"normal": {"ar1": 0.5}}}).cases
    assert list(case.axes.items())[4:] == [("snr", 2), ("ar1", 0.5)]
    assert study({"x": ["ball", "normal"]}).cases[1].label == "x=normal, rho=0"


@pytest.mark.parametrize("way", ["draw", "cover"])
def test_normal_predictors_have_the_moments_that_were_asked_for(study, way):
    x = {"normal": {"ar1": 0.7, "mean": -1, "sd": 3}}
    [scenario] = scenarios(study, truth="x", p=7, x=x)
    rows = getattr(scenario.inputs, way)(np.random.default_rng(0), 2**16)
    assert np.allclose(rows.mean(axis=0), -1, atol=0.05)
    assert np.allclose(np.cov(rows.T) / 9, toeplitz(0.7 ** np.arange(7)), atol=0.025)


def test_the_seeds_of_released_scenarios_stay(study):
    """The digest is that of release 0.1, so stored results can still be reproduced."""
    plain = {"truth": "x1 + x2", "n": 50}
    [released] = scenarios(study, **plain, x="normal")
    [spelt_out] = scenarios(
        study, **plain, x={"normal": {"ar1": 0, "mean": 0, "sd": 1}}, response="z"
    )
    assert released.origin == spelt_out.origin == "2129570e56bc3881f730a69ef3e82aaa"
    assert spelt_out.target == "z"


def test_a_shifted_test_leaves_the_training_sets_alone(study):
    test = [100, {"count": 100, "x": {"normal": {"mean": [2, 5]}}}]
    cases = study({"truth": "x", "x": "normal", "test": test}).cases
    samples = [case.scenario.sample(range(10)) for case in cases]
    assert all(np.array_equal(sample.y, samples[0].y) for sample in samples)
    means = [case.scenario.test_rows(samples[0]).x.mean() for case in cases]
    assert means == pytest.approx([0, 2, 5], abs=0.2)
    assert [case.axes["test_mean"] for case in cases] == [None, 2, 5]


def test_least_squares_has_its_closed_form_risk_under_a_shift():
    """For x ~ N(0, I), and test points from N(μ, s²I), it is
    σ²[1 + 1/n + (p/n + ‖μ‖² + p s²)/(n − p − 2)], by the mean of the inverse Wishart.
    """
    n, p, sd, means = 30, 4, 2, np.array([0, 1.5])
    test = {"count": 256, "x": {"normal": {"mean": means, "sd": sd}}}
    scenario = {"beta": "1/j", "x": "normal", "n": n, "p": p, "noise_sd": 0.5, "test": test}
    results = simulate(scenario, "linear", replicates=1000)
    excess = 0.25 * (1 / n + (p / n + p * means**2 + p * sd**2) / (n - p - 2))
    assert_within_error(results, "test_mse", 0.25 + excess)
    assert_within_error(results, "variance", excess)
    assert metric(results, "noise") == pytest.approx(0.25)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"params": [1]}, "params: must be a mapping"),
        ({"params": {"my s": 1}}, "params.my s: a name must be letters"),
        ({"params": {"n": 1}}, "params.n: n already has a meaning"),
        ({"params": {"model": 1}}, "params.model: the result tables already have a column"),
        ({"params": {"s": []}}, "params.s: needs at least one value"),
        ({"params": {"design": 1}}, "params.design: design is also one of the scenario's own"),
        ({"params": {"s": "big"}, "truth": "s*x"}, "truth: s is 'big', but a formula needs"),
        ({"params": {"slope": 1}, "truth": "slop*x"}, "did you mean 'slope'?"),
        ({"params": {"rows": 9}, "n": "2*row"}, "n: unknown name 'row'; did you mean 'rows'?"),
        ({"params": {"a": range(200), "b": range(200)}}, "the grid has 40,000 scenarios"),
        ({"beta": [1]}, "beta: cannot be given together with truth"),
        ({"truth": None, "beta": "j < 3"}, "p: is required, since beta is a formula"),
        ({"truth": None, "beta": [1, 2], "p": 1}, "beta: uses x2, but p is 1"),
        ({"truth": None, "beta": "x1", "p": 1}, "beta: x1 has no value here"),
        ({"truth": None, "beta": "1/(j - 2)", "p": 3}, "beta: is inf at j = 2"),
        ({"snr": 1, "noise_sd": 1}, "snr: cannot be given together with noise_sd"),
        ({"snr": 1, "noise": "bernoulli"}, "snr: has no meaning under bernoulli"),
        ({"snr": 0}, "snr: must be at least"),
        ({"snr": 1, "truth": "3"}, "snr: the truth does not vary"),
        ({"x": {"normal": {"rho": 0.5, "ar1": 0.5}}}, "ar1: cannot be given together with rho"),
        ({"test": {"at": [0], "x": "normal"}}, "test.x: cannot be given together with at"),
        ({"test": {"x": {"uniform": {"a": [0, 1], "b": [0, 1]}}}, "p": 1}, "test.x: has 2"),
        ({"truth": "log(x)", "test": {"x": "normal"}}, "truth: log(x1) is nan"),
    ],
)
def test_what_has_no_meaning_is_refused(study, refusal, keys, message):
    assert message in refusal(study, keys)
