import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from veinaudit.evaluation.inference.intervals import Interval, difference, ratio
from veinaudit.evaluation.inference.rates import Rate, jackknife
from veinaudit.evaluation.inference.significance import interval_p


def fnmr(errors, trials):
    return jackknife(np.array(errors)[:, None], np.full(len(errors), trials))[0]


def fmr(errors, trials):
    """From a symmetric matrix of errors for each pair of people."""
    n = len(errors)
    pairs = n * (n - 1) // 2
    totals = (np.array([errors.sum() / 2]), pairs * trials)
    return jackknife(errors.sum(axis=1)[:, None], np.full(n, (n - 1) * trials), totals, meetings=pairs)[0]


def limits(*values):
    return Interval(*np.array(values, float))


def test_worked_fnmr():
    rate = fnmr([0, 0, 1, 0, 5], 10)
    assert (rate.value, rate.variance, rate.effective_trials()) == approx((0.12, 0.0094, 5.598273))
    assert rate.interval()[1:] == approx((0.000616, 0.615422), abs=1e-6)


def test_worked_fmr():
    errors = np.zeros((5, 5))
    errors[0, 1:] = errors[1:, 0] = [3, 2, 1, 2]
    rate = fmr(errors, 25)
    assert (rate.value, rate.variance, rate.effective_trials()) == approx(
        (0.032, 0.00109511, 14.095651), rel=1e-5
    )
    assert rate.korn_graubard().low == approx(0.0000149, abs=1e-7)
    assert rate.korn_graubard().high == approx(0.281516, abs=1e-6)
    assert rate.interval().high >= rate.korn_graubard().high


def test_worked_limits_with_no_error_and_with_one():
    assert fnmr([0] * 60, 60).interval()[1:] == approx((0, 0.059629), abs=1e-6)
    one = fnmr([1] + [0] * 59, 60).interval()
    assert one.low == approx(0.00000615, abs=1e-8)
    assert one.high == approx(0.059759, abs=1e-6)


@pytest.mark.parametrize("people", [3, 6, 60, 400])
def test_one_more_false_match_does_not_collapse_the_upper_limit(people):
    errors, highs = np.zeros((people, people)), []
    for count in range(6):
        errors[0, 1] = errors[1, 0] = count
        highs.append(fmr(errors, 500).interval().high)
    assert highs[0] == approx(1 - 0.025 ** (2 / people / (people - 1)))
    assert min(highs) >= highs[0] * 0.999


def test_worked_ratio_and_its_edges():
    a, b = limits(0.04, 0.02, 0.07), limits(0.01, 0.004, 0.02)
    assert ratio(a, b) == approx((4, 1.5, 11.553301))
    assert difference(a, b) == approx((0.03, 0.03 - np.hypot(0.02, 0.01), 0.03 + np.hypot(0.03, 0.006)))
    none = limits(0, 0, 0.05)
    assert ratio(none, a)[:2] == (0, 0) and np.isfinite(ratio(none, a).high)
    assert ratio(a, none).high == np.inf and ratio(a, none).low > 0
    assert np.isnan(ratio(none, none).value) and ratio(none, none)[1:] == (0, np.inf)


@given(st.lists(st.integers(0, 10), min_size=3, max_size=40))
def test_an_interval_holds_its_estimate_and_doubling_leaves_the_variance(errors):
    rate = fnmr(errors, 10)
    value, low, high = rate.interval()
    assert 0 <= low <= value <= high <= 1
    assert fnmr([2 * x for x in errors], 20).variance == approx(rate.variance)


@pytest.mark.parametrize("sizes", [(3, 30), (12, 18), (40, 60)])
def test_the_interval_test_keeps_its_level_when_a_few_people_cause_most_errors(sizes):
    rng = np.random.default_rng(0)

    def group(people):
        proneness = rng.gamma(4, 0.25, people) * np.where(rng.random(people) < 0.02, 50, 1)
        errors = np.triu(rng.binomial(200, np.minimum(1, 0.002 * np.outer(proneness, proneness))), 1)
        return fmr(errors + errors.T, 200)

    rates = Rate.stack([group(people) for _ in range(300) for people in sizes])
    p = interval_p(rates, np.arange(0, 600, 2), np.arange(1, 600, 2))
    assert np.mean(p < 0.05) <= 0.05 and p.min() < 0.5


def test_no_trials_is_undefined_and_two_people_have_no_interval():
    assert np.isnan(fnmr([0, 0, 0], 0).interval()).all()
    assert fnmr([1, 2], 10).interval() == approx((0.15, np.nan, np.nan), nan_ok=True)


def test_counts_are_withheld_for_one_or_two_people_but_not_for_nobody():
    people = np.array([0.0, 1, 2, 3])
    shown = Rate(people, people, 0 * people, people, 0 * people).withheld()
    assert shown.trials == approx([0, np.nan, np.nan, 3], nan_ok=True)
    assert shown.errors == approx([0, np.nan, np.nan, 3], nan_ok=True)


def test_one_person_in_every_trial_is_one_observation():
    rate = jackknife(
        np.array([[3], [1], [2], [0]]), np.array([30, 10, 10, 10]), (np.array([3]), 30), meetings=3
    )[0]
    assert (rate.variance, rate.units) == approx((0.1 * 0.9, 1))
