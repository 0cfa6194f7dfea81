import pytest

HEAD = "import sys\nimport numpy as np\n"


@pytest.fixture
def using(study, write):
    def using(key, function, **scenario):
        return study({key: f"{write('own.py', f'{HEAD}f = {function}')}:f"} | scenario)

    return using


@pytest.mark.parametrize("key", ["truth", "noise_sd"])
@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("np.random.random(len(x))", "two values at the same point"),
        ("x[:, 0] + np.random.default_rng().random(len(x))", "two values at the same point"),
        ("x[:, 0] / x.std()", "two values at the same point"),
        ("1 + 1e-6 * np.random.default_rng().random(len(x))", "must not draw random numbers"),
        ("1 + (np.random.default_rng().random(len(x)) < 0.05)", "must not draw random numbers"),
        ("None", "but returned None"),
        ("x[:, 0] + 1j", "a real number"),
        ("['a'] * len(x)", "a real number"),
        ("sys.exit(3)", "raised SystemExit: 3"),
        ("x[:, 4]", "own.py, line 3"),
    ],
)
def test_what_is_no_function_of_a_row_is_refused(using, refusal, key, body, cause):
    message = refusal(using, key, f"lambda x: {body}")
    assert message.startswith(f"scenario.{key}: ")
    assert cause in message


@pytest.mark.parametrize(
    "body",
    [
        "2",
        "(x.astype('float32') @ np.ones(3, 'float32')) > 1.5",
        "x @ np.random.default_rng(1).normal(size=3)",
        "x @ np.random.normal(size=3)",
    ],
)
def test_functions_of_a_row_pass(using, body):
    assert using("truth", f"lambda x: {body}", p=3).cases


def test_a_generator_must_follow_its_seed(using, refusal):
    assert using("x", "lambda rng, n, p: np.random.random((n, p))").cases
    unseeded = "lambda rng, n, p: np.random.default_rng().random((n, p))"
    assert "draw from the rng" in refusal(using, "x", unseeded)


@pytest.mark.parametrize("truth", ["log(p - 1)", "log(9 - p)"])
def test_both_ends_of_an_axis_of_p_are_probed(study, refusal, truth):
    assert "is -inf" in refusal(study, {"truth": truth, "p": range(1, 10)})
