"""Trees, forests and boosting, against scikit-learn and against what must hold by symmetry."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.ensemble import GradientBoostingClassifier, GradientBoostingRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from biasvar.methods.boosting import Boosting
from biasvar.methods.forest import Forest
from biasvar.methods.tree import Tree

KINDS = {
    "tree": Tree(parameter="depth", values=(2, 30)),
    "pruned": Tree(parameter="leaves", values=(3, 20)),
    "forest": Forest(parameter="features", values=(1, 2), trees=8),
    "boosting": Boosting(parameter="trees", values=(3, 20), subsample=0.6),
}
each_kind = pytest.mark.parametrize("method", KINDS.values(), ids=KINDS)
each_response = pytest.mark.parametrize("classes", [0, 2, 4])


def data(n, p, classes=0, seed=0, levels=1024):
    """Inputs that single precision holds exactly, as scikit-learn needs, and points between."""
    rng = np.random.default_rng(seed)
    x = rng.integers(levels, size=(n, p)) / levels
    y = np.sin(5 * x[:, 0]) + x[:, -1] + 0.4 * rng.normal(size=n)
    if classes:
        y = y.argsort().argsort() * classes // n
    return x, y, rng.integers(4 * levels, size=(200, p)) / (4 * levels)


def columns(y, classes):
    return np.eye(classes)[y].T[int(classes == 2) :] if classes else y[None]


def fit(method, x, y, at, classes=0, seed=1, wanted=()):
    solver = replace(method, classes=classes).solver(x[None], [seed])
    solver.wanted = wanted
    return solver.fit(columns(y, classes)[None], at[None])


def path(method, x, y, at, classes=0, seed=1):
    """Predictions (q, C, m)."""
    return fit(method, x, y, at, classes, seed).predicted[0]


def theirs(estimator, at, classes):
    if classes:
        return estimator.predict_proba(at).T[int(classes == 2) :]
    return estimator.predict(at)[None]


def reference_tree(classes, **settings):
    return (DecisionTreeClassifier if classes else DecisionTreeRegressor)(**settings)


@each_response
@pytest.mark.parametrize("levels", [8, 1024])
@pytest.mark.parametrize("min_leaf", [1, 7])
def test_every_depth_is_scikit_learns_tree_where_no_split_is_tied(classes, levels, min_leaf):
    x, y, at = data(300, 4, classes, levels=levels)
    depths = tuple(range(1, 9))
    ours = path(Tree(parameter="depth", values=depths, min_leaf=min_leaf), x, y, at, classes)
    compared = []
    for c, depth in enumerate(depths):
        trees = (
            reference_tree(classes, max_depth=depth, min_samples_leaf=min_leaf, random_state=seed)
            for seed in range(12)
        )
        # A tie shows as a point whose way down depends on scikit-learn's seed.
        fits = [tree.fit(x, y) for tree in trees]
        ways = [
            (tree.decision_path(at) @ (tree.tree_.feature + 10 * tree.tree_.threshold)).round(9)
            for tree in fits
        ]
        untied = np.ptp(ways, axis=0) == 0
        assert_allclose(ours[:, c, untied], theirs(fits[0], at, classes)[:, untied], atol=1e-12)
        compared.append(untied.mean())
    assert min(compared[:3]) > 0.9 and min(compared) > 0.4


@each_response
def test_every_pruning_is_scikit_learns(classes):
    x, y, at = data(150, 1, classes, seed=3)
    # As deep as the trees are the same: rounding settles scikit-learn's ties between thresholds.
    for deeper in range(1, 30):
        whole = reference_tree(classes, max_depth=deeper).fit(x, y)
        if not np.allclose(
            path(Tree(depth=deeper), x, y, x, classes)[:, 0], theirs(whole, x, classes)
        ):
            break
        depth = deeper
    whole = reference_tree(classes, max_depth=depth)
    alphas = whole.cost_complexity_pruning_path(x, y).ccp_alphas
    alphas = np.unique(alphas.round(12))
    between = np.append((alphas[1:] + alphas[:-1]) / 2, 2 * alphas[-1])
    subtrees = [
        reference_tree(classes, max_depth=depth, ccp_alpha=alpha).fit(x, y) for alpha in between
    ]
    sizes = tuple(range(1, subtrees[0].get_n_leaves() + 1))
    ours = path(Tree(parameter="leaves", values=sizes, depth=depth), x, y, at, classes)
    assert len(sizes) > len(subtrees) > 10  # so some sizes are not in the sequence
    for c, size in enumerate(sizes):
        largest = next(tree for tree in subtrees if tree.get_n_leaves() <= size)
        assert_allclose(ours[:, c], theirs(largest, at, classes), atol=1e-12)


def test_a_tree_is_pruned_from_the_depth_that_it_was_grown_to():
    x, y, at = data(200, 3)
    pruned = path(Tree(parameter="leaves", values=(500,), depth=3), x, y, at)
    assert_array_equal(pruned, path(Tree(parameter="depth", values=(3,)), x, y, at))


def test_a_split_that_gains_nothing_still_opens_the_way_to_one_that_does():
    x = np.array([[0.0, 0], [0, 1], [1, 0], [1, 1]])
    y = np.array([0.0, 1, 1, 0])
    assert_array_equal(path(Tree(parameter="depth", values=(1, 2)), x, y, x)[0], [[0.5] * 4, y])
    assert_array_equal(path(Tree(parameter="leaves", values=(3, 4)), x, y, x)[0], [[0.5] * 4, y])


@each_response
def test_boosting_is_scikit_learns_at_every_number_of_trees(classes):
    x, y, at = data(400, 3, classes, seed=2)
    kind = GradientBoostingClassifier if classes else GradientBoostingRegressor
    reference = kind(n_estimators=30, max_depth=2, learning_rate=0.3, min_samples_leaf=25).fit(x, y)
    stages = reference.staged_predict_proba(at) if classes else reference.staged_predict(at)
    expected = np.array([stage.T[int(classes == 2) :] if classes else [stage] for stage in stages])
    method = Boosting(parameter="trees", values=tuple(range(31)), depth=2, rate=0.3, min_leaf=25)
    ours = path(method, x, y, at, classes)
    assert_allclose(ours[:, 1:], expected.swapaxes(0, 1), atol=1e-10)
    assert_allclose(ours[:, 0, 0], columns(y, classes).mean(axis=1))


def test_subsampling_draws_each_row_equally_often_and_without_replacement():
    x, y = np.zeros((10, 1)), 2.0 ** np.arange(10)
    method = Boosting(parameter="trees", values=(1,), rate=1, subsample=0.3)
    means = [path(method, x, y, x[:1], seed=seed).item() for seed in range(600)]
    drawn = np.rint(3 * np.array(means)).astype(int)[:, None] >> np.arange(10) & 1
    assert (drawn.sum(axis=1) == 3).all()
    assert_allclose(drawn.mean(axis=0), 0.3, atol=4 * np.sqrt(0.21 / 600))


@pytest.mark.parametrize("labels", [[0, 2], [1], [0, 1, 3]])
def test_boosting_gives_an_absent_class_no_probability(labels):
    x, y, at = data(60, 2, len(labels))
    chances = path(KINDS["boosting"], x, np.array(labels)[y], at, 4)
    assert_allclose(chances[labels].sum(axis=0), 1)
    assert not np.delete(chances, labels, axis=0).any()


def test_boosting_stays_finite_long_after_it_separates_the_classes():
    for classes in (2, 3):
        x, y, at = data(30, 2, classes)
        result = fit(Boosting(parameter="trees", values=(3000,), rate=1), x, y, at, classes)
        assert_allclose(result.fitted[0, :, 0], columns(y, classes), atol=1e-9)
        assert ((result.predicted >= 0) & (result.predicted <= 1)).all()


@pytest.mark.parametrize("classes", [0, 3])
def test_a_bagged_tree_is_scikit_learns_with_the_bootstraps_counts_as_weights(classes):
    x, y, at = data(120, 2, classes, levels=2**20)
    root = Forest(trees=1, depth=0)
    counts = np.rint([120 * path(root, x, one_row, x[:1]).item() for one_row in np.eye(120)])
    assert counts.sum() == 120 and 0.25 < (counts == 0).mean() < 0.5
    reference = reference_tree(classes, max_depth=3, min_samples_leaf=6).fit(x, y, counts)
    ours = path(Forest(trees=1, features=2, depth=3, min_leaf=6), x, y, at, classes)
    assert_allclose(ours[:, 0], theirs(reference, at, classes), atol=1e-12)


@each_response
def test_out_of_bag_averages_the_trees_that_did_not_draw_the_row(classes):
    """A row was left out of just those trees that stay the same when its response changes."""
    x, y, _ = data(25, 2, classes)
    x[:, 0] = np.random.default_rng(0).permutation(25)
    counts = np.arange(1, 7)
    method = Forest(parameter="trees", values=tuple(counts), features=1)

    def members(y):
        sums = path(method, x, y, x, classes) * counts[:, None]
        return np.diff(sums, axis=1, prepend=0)

    trees, unseen = members(y), np.empty((6, 25), bool)
    for i in range(25):
        changed = y.copy()
        changed[i] = (y[i] + 1) % classes if classes else 100
        unseen[:, i] = np.isclose(members(changed), trees).all(axis=(0, 2))
    with np.errstate(invalid="ignore"):
        expected = (trees * unseen).cumsum(axis=1) / unseen.cumsum(axis=0)
    result = fit(method, x, y, x[:3], classes, wanted=["out_of_bag"])
    assert_allclose(result.out_of_bag[0], expected, atol=1e-12)
    assert 0.25 < unseen.mean() < 0.5 and np.isnan(expected).any()
    assert_array_equal(result.fitted, fit(method, x, y, x[:3], classes).fitted)
    assert fit(method, x, y, x, classes).out_of_bag is None


@pytest.mark.parametrize(
    ("method", "grid"),
    [
        (Tree(), {"leaves": (9, 2), "depth": (5, 2), "min_leaf": (1, 4)}),
        (Tree(), {"min_leaf": (1, 4), "depth": (5, 0, None)}),
        (Forest(), {"features": (2, 1), "trees": (5, 2), "depth": (None, 2), "min_leaf": (1, 3)}),
        (
            Boosting(),
            {"trees": (6, 0, 2), "depth": (1, 3), "rate": (1, 0.1), "subsample": (1, 0.5)},
        ),
    ],
)
@pytest.mark.parametrize("classes", [0, 3])
def test_a_grid_equals_its_points_fitted_singly(method, grid, classes):
    x, y, at = data(50, 3, classes)
    first, *others = grid
    points = list(product(*grid.values()))
    values, *along = zip(*points, strict=True)
    whole = replace(
        method, parameter=first, values=values, along=dict(zip(others, along, strict=True))
    )
    shared = path(whole, x, y, at, classes)
    for c, (value, *rest) in enumerate(points):
        single = replace(
            method, parameter=first, values=(value,), **dict(zip(others, rest, strict=True))
        )
        assert_allclose(shared[:, c], path(single, x, y, at, classes)[:, 0], atol=1e-12)


@each_kind
@each_response
def test_tied_and_repeated_rows_give_the_same_bits_in_any_order(method, classes):
    x, y, at = data(40, 3, classes, levels=3)
    rows = np.random.default_rng(0).integers(40, size=60)
    solver = replace(method, classes=classes).solver(x[None], [1])
    refitted = solver.refit(columns(y, classes)[None], rows[None], at[None])[0]
    assert_array_equal(refitted, path(method, x[rows[::-1]], y[rows[::-1]], at, classes))


@each_kind
def test_a_constant_column_changes_nothing(method):
    x, y, at = data(60, 3)
    wider, further = np.insert(x, [0, 2], 7.0, axis=1), np.insert(at, [0, 2], -1.0, axis=1)
    assert_array_equal(path(method, wider, y, further), path(method, x, y, at))


@each_kind
@pytest.mark.parametrize(("unit", "origin"), [(0.1, 0), (0.1, 1e9), (1e-30, 0), (3e20, -1e21)])
def test_a_grid_of_x_is_split_as_on_paper_in_any_units(method, unit, origin):
    rng = np.random.default_rng(0)
    a, b = rng.integers(4, size=(2, 80, 2)) * 2.0
    y, at = rng.normal(size=80), rng.integers(13, size=(200, 2)).astype(float)
    rounded = (
        origin + a * unit
    ) + b * unit  # equal sums differ by rounding; odd points are on cuts
    assert_allclose(path(method, rounded, y, origin + at * unit), path(method, a + b, y, at))


@each_kind
def test_the_responses_units_and_origin_do_not_matter(method):
    x, y, at = data(80, 3)
    y, expected = np.round(8 * y), path(method, x, np.round(8 * y), at)
    assert_allclose(path(method, x, 1e9 + y, at) - 1e9, expected, atol=1e-6)
    assert_allclose(path(method, x, 1e-12 * y, at) * 1e12, expected, atol=1e-9)


@pytest.mark.parametrize(
    "method",
    [Tree(depth=1), Forest(features=3, trees=1, depth=1), Boosting(trees=1, depth=1, rate=1)],
)
@pytest.mark.parametrize("classes", [0, 3])
def test_ties_between_predictors_favour_no_column(method, classes):
    """Three columns part the rows alike, with their sums taken in different orders."""
    rng = np.random.default_rng(0)
    high = np.arange(40) >= 20
    x = (10 * high[:, None] + rng.uniform(size=(40, 3))) * [1, -1, 1]
    y = 2 * high if classes else high + 0.01 * rng.normal(size=40)
    at = 11 * np.eye(3) * [1, -1, 1]  # each point is high in one column alone
    chosen = [path(method, x, y, at, classes, seed)[-1, 0].argmax() for seed in range(450)]
    assert_allclose(np.bincount(chosen), 150, atol=40)  # four standard deviations


@each_kind
@each_response
def test_the_fewest_rows_still_predict(method, classes):
    x, y, at = data(8, 2, classes)
    assert_allclose(path(method, x[:1], y[:1], at, classes)[..., 0].T[0], columns(y, classes)[:, 0])
    assert np.isfinite(path(method, x[:2], y[:2], at, classes)).all()
    assert path(method, x, y, at[:0], classes).shape[-1] == 0


def test_a_forest_looks_further_when_its_predictors_cannot_split():
    x = np.column_stack([np.arange(30.0), np.eye(30)[:, :5]])
    result = fit(Forest(features=1, trees=1), x, x[:, 0], x, wanted=["out_of_bag"])
    drawn = np.isnan(result.out_of_bag[0, 0, 0])
    assert_array_equal(result.fitted[0, 0, 0, drawn], x[drawn, 0])


@each_response
@pytest.mark.parametrize("levels", [3, 1024])
def test_sorting_small_nodes_gives_the_trees_that_keeping_order_does(classes, levels, monkeypatch):
    x, y, at = data(150, 12, classes, levels=levels)
    paths = []
    for size in (0, 20, 1000):
        monkeypatch.setattr("biasvar.methods.cart.solvers.sorted_below", lambda *_, size=size: size)
        paths.append(path(KINDS["forest"], x, y, at, classes))
    assert_allclose(paths[1:], [paths[0]] * 2, atol=1e-12)
