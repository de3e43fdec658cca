"""From shuffled statistics to p-values, critical values and their correction, against plain twins."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy.optimize import brentq
from scipy.special import stdtr

from veinaudit.evaluation.inference.significance import TIE, Family, Null, holm

# Eighths tie exactly, or else lie far apart.
DRAWS = st.builds(
    lambda seed, shuffles, spread: np.sort(
        np.round(np.random.default_rng(seed).normal(0, spread, shuffles) * 8) / 8
    ),
    st.integers(0, 999),
    st.sampled_from([199, 250, 1999]),
    st.sampled_from([0.5, 1, 4]),
)
FREEDOM = st.sampled_from([2, 9, 200])


def plain_tail(draws, freedom, z):
    last = max(draws) + TIE
    if z <= last:
        return (1 + sum(draw >= z for draw in draws.tolist())) / (len(draws) + 1)

    def surplus(stretch):
        return stdtr(freedom, -last / stretch) - 1 / (len(draws) + 1)

    stretch = 1 if surplus(1) >= 0 else brentq(surplus, 1, 100)
    return stdtr(freedom, -z / stretch) / stdtr(freedom, -last / stretch) / (len(draws) + 1)


@given(DRAWS, FREEDOM, st.lists(st.integers(-160, 160), min_size=5, max_size=5))
def test_a_p_value_is_twice_the_smaller_tail(draws, freedom, eighths):
    for z in np.array(eighths) / 8:
        expected = min(1, 2 * plain_tail(draws, freedom, z), 2 * plain_tail(-draws, freedom, -z))
        assert Null(draws, freedom).p_value(z) == approx(expected, rel=1e-6, abs=0)


@given(DRAWS, FREEDOM)
def test_beyond_the_last_shuffle_the_p_value_falls_on_without_a_jump(draws, freedom):
    beyond = draws[-1] + 2 * TIE + np.array([0, 0.01, 0.1, 1, 3, 10])
    p = Null(draws[:, None], freedom).p_value(beyond)
    assert p[0] == approx(2 / (len(draws) + 1), rel=1e-3)
    assert (np.diff(p) < 0).all() and p[-1] > 0


@given(DRAWS, FREEDOM, st.sampled_from([0.2, 0.05, 0.02, 0.01, 0.008, 0.001, 1e-7]))
def test_the_p_value_passes_the_level_at_the_critical_value(draws, freedom, alpha):
    null = Null(draws, freedom)
    critical = null.critical(alpha)
    assert null.p_value(critical * (1 + 1e-6)) < alpha <= null.p_value(critical * (1 - 1e-6))


def test_without_shuffles_the_distribution_is_students():
    null = Null(np.empty(0), 10)
    assert (null.critical(0.05), null.critical(0.01)) == approx((2.228139, 3.169273))
    assert (null.p_value(2.228139), null.p_value(-3.169273)) == approx((0.05, 0.01), rel=1e-5)


def statistics_of(seed, correlation, shuffles=199, tests=5):
    """[shuffle, test], with ties."""
    rng = np.random.default_rng(seed)
    shared, own = rng.normal(size=(shuffles, 1)), rng.normal(size=(shuffles, tests))
    return np.round(64 * (correlation**0.5 * shared + (1 - correlation) ** 0.5 * own)) / 64


def plain_least_p(shuffled):
    """Each shuffle's p-value, with itself in the place of the observed statistic."""
    least = []
    for row in shuffled:
        tails = [
            min((column >= z).sum(), (column <= z).sum()) for z, column in zip(row, shuffled.T, strict=True)
        ]
        least.append(2 * min(tails) / (len(shuffled) + 1))
    return least


@pytest.mark.parametrize("correlation", [0, 0.8, 0.99, 1])
@pytest.mark.parametrize("tested", [(1, 1, 1, 1, 1), (1, 0, 1, 1, 0), (0, 0, 1, 0, 0)])
def test_min_p_equals_a_plain_count(correlation, tested):
    shuffled, tested = statistics_of(0, correlation), np.array(tested, bool)
    least = plain_least_p(shuffled[:, tested])
    p_values = [1e-6, 0.004, 0.009, 0.01, 0.015, 0.02, 0.05, 0.31, 1]
    expected = []
    for p in p_values:
        min_p = (1 + sum(each <= max(p, 0.01) for each in least)) / 200
        expected.append(max(p, min(min_p, p * tested.sum())))
    family = Family.of(shuffled[..., None], tested[:, None])
    assert family.adjusted(np.array(p_values)[:, None]).ravel() == approx(expected)


@given(
    st.integers(0, 999),
    st.sampled_from([0, 0.8, 1]),
    st.sampled_from([0.2, 0.05, 0.025, 0.05 / 3, 0.01, 0.001]),
)
def test_a_p_value_is_under_the_familys_level_just_if_the_adjusted_one_is_under_alpha(
    seed, correlation, alpha
):
    family = Family.of(statistics_of(seed, correlation)[..., None], np.ones((5, 1), bool))
    p = np.append(np.geomspace(1.234e-5, 0.9, 300), np.arange(1, 101) / 100)[:, None]
    assert ((p < family.level(alpha)) == (family.adjusted(p) < alpha)).all()


def test_worked_holm():
    assert holm(np.array([0.01, 0.02, 0.03, 0.04])) == approx([0.04, 0.06, 0.06, 0.06])
    assert holm(np.array([0.02, np.nan, 0.01])) == approx([0.02, np.nan, 0.02], nan_ok=True)
    assert holm(np.array([0.7, 0.6])) == approx([1, 1])
