import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn.metrics import cohen_kappa_score

from app.science.selection.scores import kappa, rate, scores
from app.science.selection.splits import fold_numbers


def test_scores_count_as_by_hand():
    truth, answer = np.array([1, 1, 1, 1, 0, 0, 0, 0, 0, 0], bool), np.array([1, 1, 1, 0, 1, 1, 0, 0, 0, 0], bool)
    found = scores(truth, answer, np.arange(10))
    assert found.confusion == [[4, 2], [1, 3]]
    rates = found.accuracy, found.recall, found.precision, found.false_alarms
    assert [one.value for one in rates] == pytest.approx([0.7, 0.75, 0.6, 1 / 3])
    assert scores(truth, np.zeros(10, bool), np.arange(10)).precision.value is None


def test_independent_tracks_get_the_exact_binomial_interval():
    found, exact = rate(np.arange(400) < 360, np.arange(400)), binomtest(360, 400).proportion_ci()
    assert (found.low, found.high) == pytest.approx((exact.low, exact.high), abs=1e-3)


def test_many_tracks_of_few_birds_prove_little():
    assert rate(np.ones(220, bool), np.arange(220) // 110).low < 0.6
    assert rate(np.ones(220, bool), np.zeros(220)).low == 0


def test_intervals_cover_the_truth_when_groups_differ():
    random, groups = np.random.default_rng(0), np.arange(600) // 50
    found = [rate(random.random(600) < random.beta(8, 2, 12)[groups], groups) for _ in range(300)]
    assert np.mean([one.low <= 0.8 <= one.high for one in found]) > 0.92


def test_kappa_is_cohens():
    first, second = np.random.default_rng(0).choice(["a", "b", "c"], (2, 50))
    second[:25] = first[:25]
    assert kappa(first, second) == pytest.approx(cohen_kappa_score(first, second))
    assert kappa(np.array(["a", "a"]), np.array(["a", "a"])) is None


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(st.booleans(), st.integers(0, 6)), min_size=1), st.integers(2, 5), st.integers(0, 9))
def test_folds_keep_groups_whole_and_spread_each_class(rows, folds, seed):
    y, groups = map(np.array, zip(*rows, strict=True))
    numbers = fold_numbers(y, groups, folds, seed)
    assert len(set(zip(groups, numbers, strict=True))) == len(set(groups))
    for side in (y, ~y):
        assert len(set(numbers[side])) == min(folds, len(set(groups[side])))
