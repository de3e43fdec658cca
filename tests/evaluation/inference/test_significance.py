import zlib
from itertools import combinations

import numpy as np
import pytest
from pytest import approx
from scipy.optimize import brentq

from veinaudit.evaluation.inference.intervals import difference
from veinaudit.evaluation.inference.people import Counts
from veinaudit.evaluation.inference.rates import Rate, jackknife
from veinaudit.evaluation.inference.significance import holm, interval_p, most_shuffles, permutation_p


def test_permutation_test_agrees_with_full_enumeration():
    rng = np.random.default_rng(1)
    errors = np.triu(rng.poisson(np.where(np.arange(9) < 4, 5, 2), (9, 9)), 1).astype(float)
    errors += errors.T

    def rate(group):
        def fmr(people):
            return errors[np.ix_(people, people)].sum() / (50 * len(people) * (len(people) - 1))

        without = [fmr([p for p in group if p != i]) for i in group]
        return fmr(group), (len(group) - 1) * np.var(without)

    def gap(first):
        (p1, v1), (p2, v2) = rate(list(first)), rate([p for p in range(9) if p not in first])
        return (p1 - p2) / np.sqrt(v1 + v2)

    gaps = np.array([gap(first) for first in combinations(range(9), 4)])
    exact = 2 * np.mean(gaps * np.sign(gaps[0]) >= abs(gaps[0]))
    own = Counts(*np.zeros((2, 9, 1)))
    paired = Counts(errors[..., None], 50 * (1 - np.eye(9))[..., None])
    found = [permutation_p(own, paired, np.arange(4), np.arange(4, 9), 20_000, seed) for seed in range(200)]
    assert exact < 0.5 and np.mean(found) == approx(exact, rel=0.1)


def test_worked_holm():
    assert holm(np.array([0.01, 0.02, 0.03, 0.04])) == approx([0.04, 0.06, 0.06, 0.06])
    assert holm(np.array([0.02, np.nan, 0.01])) == approx([0.02, np.nan, 0.02], nan_ok=True)
    assert holm(np.array([0.01, 0.01, 0.5]), np.array([1, 0.5, 0.5])) == approx([0.02, 0.02, 0.5])


def test_the_interval_test_gives_the_level_at_which_the_difference_reaches_0():
    rng = np.random.default_rng(0)
    rates = [jackknife(rng.binomial(20, p, (40, 1)), np.full(40, 20))[0] for p in (0.3, 0.17, 0.25, 0.3)]
    rates[3] = rates[0]

    def margin(alpha, other):
        gap = difference(rates[0].interval(alpha), rates[other].interval(alpha))
        return max(gap.low, -gap.high)

    exact = [brentq(margin, 1e-12, 0.999, args=(other,)) for other in (1, 2)]
    for first, second in (([0, 0, 0], [1, 2, 3]), ([1, 2, 3], [0, 0, 0])):
        assert interval_p(Rate.stack(rates), np.array(first), np.array(second)) == approx(
            [*exact, 1], rel=0.03
        )


def test_a_gap_that_no_shuffle_reaches_gets_the_least_p_value():
    errors = np.append(np.arange(20) % 3 + 15, np.arange(30) % 3).astype(float)[:, None]
    own = Counts(errors, np.full_like(errors, 20))
    assert permutation_p(own, None, np.arange(20), np.arange(20, 50), 999, 0) == 2 / 1000
    assert [most_shuffles(tests) for tests in (2, 40, 500)] == [4_000, 8_000, 20_000]


@pytest.mark.parametrize("seed", range(6))
def test_shuffling_stops_at_the_20th_extreme_value(seed):
    rng = np.random.default_rng(seed)
    trials = rng.integers(5, 12, 14).astype(float)
    errors = rng.binomial(trials.astype(int), np.where(np.arange(14) < 5, 0.15 + 0.06 * seed, 0.3)).astype(
        float
    )

    def gap(order):
        rates, variances = [], []
        for group in (order[:5], order[5:]):
            x, t = errors[group], trials[group]
            rates.append(x.sum() / t.sum())
            variances.append((len(group) - 1) * np.var((x.sum() - x) / (t.sum() - t)))
        return (rates[0] - rates[1]) / np.sqrt(sum(variances))

    # The same draws: numba's generator is numpy's old one, and is seeded by the counts too.
    draws = np.random.RandomState(zlib.crc32(np.array([errors, trials]).tobytes(), 7))
    order, extremes, shuffles = list(range(14)), 0, 0
    observed = gap(order)
    while extremes < 20 and shuffles < 300:
        for i in range(5):
            j = i + int(draws.random_sample() * (14 - i))
            order[i], order[j] = order[j], order[i]
        shuffles += 1
        extremes += np.sign(observed) * gap(order) >= abs(observed) - 1e-9
    expected = min(1, 40 / shuffles) if extremes == 20 else 2 * (extremes + 1) / 301
    own = Counts(errors[:, None], trials[:, None])
    assert permutation_p(own, None, np.arange(5), np.arange(5, 14), 300, 7) == approx(expected)


def test_the_interval_test_takes_each_threshold_apart():
    rng = np.random.default_rng(2)
    rates = Rate.stack(
        [jackknife(rng.binomial(20, p, (40, 3)), np.full(40, 20)) for p in ([0.3] * 3, [0.1, 0.2, 0.3])]
    )
    pair = np.array([0]), np.array([1])
    assert interval_p(rates, *pair)[0] == approx(
        [interval_p(rates[:, place], *pair).item() for place in range(3)]
    )
