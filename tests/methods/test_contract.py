"""What every method in the table promises. A new method is picked up from there."""

from dataclasses import fields, replace
from typing import Literal, get_args, get_origin, get_type_hints

import numpy as np
import pytest

from biasvar.methods import METHODS, Shape, Solver, Splits, built_in
from biasvar.methods.base import take_responses, take_rows
from biasvar.methods.preprocessed import preprocessed

R, N, M = 3, 43, 7
SEEDS = [11, 12, 13]


def variants(kind):
    """The method under each complexity parameter, then under each of its listed choices."""
    few = {"trees": 5} if "trees" in get_type_hints(kind) else {}  # keeps ensembles quick
    default = kind(parameter=kind.default_parameter, **few)
    yield from {default, *(replace(default, parameter=name) for name in kind.parameters)}
    hints = get_type_hints(kind)
    for field in fields(kind):
        if get_origin(hints[field.name]) is Literal:
            for choice in get_args(hints[field.name])[1:]:
                yield replace(default, **{field.name: choice})


def cases():
    for name in METHODS:
        for variant in sorted(variants(built_in(name)), key=repr):
            for classes, p in [(0, 1), (0, 2), (2, 1), (3, 2)]:
                method = replace(variant, classes=classes)
                shape = Shape(n=N, p=p, rows=28, distinct=N, spread=0.3)
                if method.refusal(shape):
                    continue
                values = [v for v in method.grid(shape) if not method.unsupported(v, shape)]
                # From both halves of the grid, and out of order.
                picks = dict.fromkeys([len(values) // 2, 0, 2 * len(values) // 3])
                method = replace(method, values=tuple(values[i] for i in picks))
                yield pytest.param((method, p), id=f"{name}-{method.parameter}-K{classes}-p{p}")


@pytest.fixture(params=list(cases()))
def case(request):
    method, p = request.param
    rng = np.random.default_rng(5)
    x, at = rng.uniform(size=(R, N, p)), rng.uniform(-0.1, 1.1, size=(R, M, p))
    if method.classes:
        noisy = 4 * x.sum(axis=-1) + rng.normal(size=(R, N))
        labels = noisy.argsort().argsort() * method.classes // N
        y = np.eye(method.classes)[labels].transpose(0, 2, 1)[:, (method.classes == 2) :]
    else:
        signal = 3 / (1 + np.exp(4 - 8 * x.mean(axis=-1)))
        y = (signal + 0.2 * rng.normal(size=(R, N)))[:, None]
    for array in (x, y, at):
        array.flags.writeable = False
    return method, x, y, at


def assert_same(got, expected):
    assert got.shape == expected.shape
    assert np.isfinite(expected).any()
    np.testing.assert_allclose(got, expected, rtol=1e-8, atol=1e-8)


def splits_of(scheme):
    rng = np.random.default_rng(2)
    shuffled = [np.array([rng.permutation(N) for _ in range(R)]) for _ in range(3)]
    if scheme == "kfold":
        return Splits(shuffled[0], np.array([0, 9, 18, 27, 35, N]), N)
    if scheme == "loo":
        return Splits(shuffled[0], np.arange(N + 1), N)
    return Splits(np.hstack([rows[:, :15] for rows in shuffled]), np.arange(4) * 15, N)


def test_a_path_equals_its_points_fitted_singly(case):
    method, x, y, at = case
    singly = [replace(method, values=(v,)).solver(x, SEEDS).fit(y, at) for v in method.values]
    path = method.solver(x, SEEDS).fit(y, at)
    assert_same(path.predicted, np.concatenate([fit.predicted for fit in singly], axis=2))


def test_a_batch_equals_its_replicates_singly(case):
    method, x, y, at = case
    singly = [method.solver(x[[r]], [SEEDS[r]]).fit(y[[r]], at[[r]]) for r in range(R)]
    batch = method.solver(x, SEEDS).fit(y, at)
    assert_same(batch.predicted, np.concatenate([fit.predicted for fit in singly]))


def test_a_shared_design_equals_its_copies(case):
    method, x, y, at = case
    if method.stochastic:
        pytest.skip("a stochastic method is always given one design per replicate")
    y = y[0] * np.ones((R, 1, 1)) if method.classes else y[0] * np.arange(1, R + 1)[:, None, None]
    shared, copies = method.solver(x[:1], SEEDS), method.solver(x[[0] * R], SEEDS)
    assert_same(shared.fit(y, at[:1]).predicted, copies.fit(y, at[[0] * R]).predicted)
    assert_same(shared.held_out(y, splits_of("kfold")), copies.held_out(y, splits_of("kfold")))


def test_row_order_does_not_matter(case):
    method, x, y, at = case
    order = np.random.default_rng(1).permutation(N)
    fit = method.solver(x, SEEDS).fit(y, at)
    shuffled = method.solver(x[:, order], SEEDS).fit(y[..., order], at)
    assert_same(shuffled.predicted, fit.predicted)
    assert_same(shuffled.fitted, fit.fitted[..., order])


def test_the_fit_equals_literal_refitting(case):
    method, x, y, at = case
    solver = method.solver(x, SEEDS)
    fit, literal = solver.fit(y, at), Solver.fit(solver, y, at)
    assert_same(fit.fitted, literal.fitted)
    assert_same(fit.predicted, literal.predicted)
    assert_same(solver.predict(y, at), literal.predicted)
    assert method.has_slopes or fit.coefficients is None


@pytest.mark.parametrize("scheme", ["kfold", "loo", "monte_carlo"])
def test_cross_validation_equals_literal_refitting(case, scheme):
    method, x, y, _ = case
    solver, splits = method.solver(x, SEEDS), splits_of(scheme)
    assert_same(solver.held_out(y, splits), Solver.held_out(solver, y, splits))


def test_held_out_responses_do_not_reach_their_predictions(case):
    method, x, y, _ = case
    solver, splits = method.solver(x, SEEDS), splits_of("kfold")
    changed = y.copy()
    for r, held in enumerate(splits.rows[:, :9]):
        changed[r][:, held] = y[r][:, held[::-1]]
    assert_same(solver.held_out(changed, splits)[..., :9], solver.held_out(y, splits)[..., :9])


def test_a_repeated_row_counts_as_its_copy_would(case):
    method, x, y, at = case
    rng = np.random.default_rng(3)
    rows = np.array([rng.permutation(np.r_[:N, rng.permutation(N)[:20]]) for _ in range(R)])
    refitted = method.solver(x, SEEDS).refit(y, rows, at)
    assert np.isfinite(refitted).any()
    copies = method.solver(take_rows(x, rows), SEEDS)
    y, first = take_responses(y, rows), (rows[:, None] == rows[..., None]).argmax(axis=-1)
    literal = copies.predict(y, at)
    assert_same(copies.refit(y, first, at), literal)
    # These two derive something from all of x, which the copies change.
    if method.parameter != "df" and not isinstance(method, built_in("neural_net")):
        assert_same(refitted, literal)


@pytest.mark.parametrize("rows", [[4], [4, 4, 4], [0, 7], [0, 7, 7, 9]])
def test_too_few_rows_give_a_fit_or_a_failure(case, rows):
    method, x, y, at = case
    whole, few = method.solver(x, SEEDS), method.solver(x[:, rows], SEEDS)
    paths = [whole.refit(y, np.tile(rows, (R, 1)), at), few.fit(y[..., rows], at).predicted]
    assert {path.shape for path in paths} == {(R, y.shape[1], len(method.values), M)}
    if (n := len(rows)) > 1:
        splits = Splits(np.tile(np.arange(n), (R, 1)), np.arange(n + 1), n)
        paths.append(few.held_out(y[..., rows], splits))
    for path in paths:
        assert not np.isinf(path).any()
    if len(set(rows)) == 1:
        expected = np.broadcast_to(y[:, :, None, rows[:1]], paths[0].shape)
        known = ~np.isnan(paths[0]) & (method.classes == 0)
        np.testing.assert_allclose(paths[0][known], expected[known], atol=1e-6)


@pytest.mark.parametrize("scheme", ["kfold", "loo"])
def test_scaling_in_each_split_equals_literal_refitting(case, scheme):
    method, x, y, _ = case
    x = x**3 * [5.0, 0.01][: x.shape[-1]]
    solver = preprocessed(method, standardize=True, gaps=False).solver(x, SEEDS)
    splits = splits_of(scheme)
    assert_same(solver.held_out(y, splits), Solver.held_out(solver, y, splits))


def test_a_scale_free_method_ignores_units(case):
    method, x, y, at = case
    solver, units = method.solver(x, SEEDS), np.array([5.0, 0.01][: x.shape[-1]])
    if not (method.scale_free or solver.scale_free):
        pytest.skip("it depends on scale")
    assert_same(method.solver(x * units, SEEDS).predict(y, at * units), solver.predict(y, at))


def test_the_penalty_of_a_df_gives_the_same_fit(case):
    method, x, y, at = case
    fit = method.solver(x[:1], SEEDS).fit(y, at[:1])
    assert (fit.penalty is not None) == (method.parameter == "df")
    if fit.penalty is not None:
        same = replace(method, parameter="penalty", values=tuple(fit.penalty[0]))
        assert_same(same.solver(x[:1], SEEDS).fit(y, at[:1]).predicted, fit.predicted)


def test_a_linear_smoother_knows_its_matrix(case):
    method, x, y, at = case
    if not method.linear:
        pytest.skip("not a linear smoother")
    variance = 0.5 + x[..., 0]
    solver = method.solver(x, SEEDS)
    fit = solver.fit(y, at, variance)
    columns = Solver.fit(solver, np.broadcast_to(np.eye(N), (R, N, N)), at)
    assert_same(fit.predicted, np.einsum("rjcm,rqj->rqcm", columns.predicted, y))
    assert_same(fit.leverage, np.einsum("rici->rci", columns.fitted))
    assert_same(fit.df, np.einsum("rici->rc", columns.fitted))
    assert_same(fit.fitted_variance, np.einsum("rjcm,rj->rcm", columns.fitted**2, variance))
    assert_same(fit.predicted_variance, np.einsum("rjcm,rj->rcm", columns.predicted**2, variance))
    solver.averaged = [slice(1, 5)]
    quicker = solver.fit(y, at, variance).predicted_variance
    assert_same(
        *(np.add.reduceat(v, [0, 1, 5, 6], axis=2) for v in (quicker, fit.predicted_variance))
    )
