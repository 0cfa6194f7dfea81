import numpy as np
import pytest
from scipy import stats

from biasvar.fitting.prediction import decide
from biasvar.metrics import decomposition, votes
from biasvar.metrics.losses import zero_one
from biasvar.metrics.monte_carlo import Groups, Tally, median
from biasvar.metrics.pointwise import pointwise_decomposition, pointwise_sums
from biasvar.metrics.pooling import Pool, Span


def path(*predictions):
    return np.array(predictions, dtype=float).reshape(-1, 1, 1, 1)


def test_bias2_is_not_inflated_by_variance():
    valid = np.array([[True]] * 4 + [[False]])
    d = np.array([[1], [2], [3], [4], [np.nan]])
    variance = decomposition.variance_shares((d - 2.5) ** 2, valid)
    assert (np.nanmean(d**2 - variance), np.nanmean(variance)) == pytest.approx((35 / 6, 5 / 3))
    sums = pointwise_sums(path(1, 2, 3, 4, np.nan), np.zeros((5, 1, 1)), valid, conditional=False)
    found = pointwise_decomposition(sums)
    parts = [found[name].item() for name in ("error", "bias2", "variance")]
    assert parts == pytest.approx([2.5, 35 / 6, 5 / 3])


def test_the_parts_of_zero_one_loss_add_up():
    decisions, pi = path(0, 0, 1), np.ones((1, 1))
    bias, _ = votes.vote_bias(decisions, np.ones((3, 1)), pi, sets=1)
    assert zero_one(decisions, pi[None]).mean() == pytest.approx(2 / 3)
    assert (bias.item(), votes.bayes_loss(pi).item()) == (1, 0)


def test_ties_go_to_the_nearest_tied_class_or_are_shared():
    tied = np.array([0.4, 0.4, 0.2]).reshape(1, 3, 1, 1)
    assert decide(tied, lambda r, at: np.array([[2.0], [1], [0]])).ravel().tolist() == [0, 1, 0]
    assert decide(tied, lambda r, at: np.array([[1.0], [1], [0]])).ravel().tolist() == [0.5, 0.5, 0]


def test_a_failed_replicate_is_left_out_and_counted():
    groups = Groups.of(np.array([[1.0], [2], [3], [4], [np.nan]]))
    assert np.ravel(groups.estimate()) == pytest.approx([2.5, stats.sem([1, 2, 3, 4])])
    assert groups.total == [4]
    assert groups.mean().half_width == pytest.approx(
        stats.t.ppf(0.975, 3) * stats.sem([1, 2, 3, 4])
    )


def test_groups_that_agree_have_no_error_at_all():
    assert Groups.of(np.full((70, 1), 0.1), np.arange(0, 70, 10)).estimate()[1] == [0]


def test_unequal_groups_give_an_unbiased_variance():
    values = np.random.default_rng(0).normal(size=(30, 20_000))
    tally = Tally()
    tally.add(Groups.of(values[:10]))
    tally.add(Groups.of(values[10:], np.array([0, 10])))
    assert (tally.groups.estimate()[1] ** 2).mean() == pytest.approx(1 / 30, rel=0.03)


@pytest.mark.parametrize("cuts", [[3], [7, 8, 30], [20, 21]])
def test_a_tally_stays_small_and_gives_the_same_bits_however_it_is_cut(cuts):
    values = np.random.default_rng(0).normal(size=(35, 4))
    values[::3, 0], values[:, 1] = np.nan, 0.1

    def tallied(parts):
        tally = Tally(most=7)
        for part in parts:
            tally.add(Groups.of(part))
        return tally.groups

    groups = tallied(np.split(values, cuts))
    np.testing.assert_array_equal(groups.means, tallied([values]).means)
    np.testing.assert_allclose(groups.means, np.nanmean(values.reshape(5, 7, 4), axis=0))
    assert groups.total.tolist() == [23, 35, 35, 35]
    assert groups.estimate()[1][1] == 0


def test_the_median_leaves_out_failures():
    values = np.random.default_rng(0).normal(size=(9, 6))
    values[np.triu_indices(6)] = np.nan
    np.testing.assert_array_equal(median(values), np.nanmedian(values, axis=0))


@pytest.mark.parametrize("seed", range(10))
def test_a_pool_gives_the_same_bits_however_it_is_cut(seed):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(rng.integers(8, 70), 50))

    def pool(numbers):
        pooled = Pool()
        for number in numbers:
            pooled.add(Span(number, 1, {"sum": values[number]}))
        return pooled

    merged = Pool()
    for part in np.split(np.arange(len(values)), np.sort(rng.integers(len(values), size=4))):
        for span in pool(part):
            merged.add(span)
    np.testing.assert_array_equal(merged.total()["sum"], pool(range(len(values))).total()["sum"])
    np.testing.assert_allclose(merged.total()["sum"], values.sum(axis=0))
