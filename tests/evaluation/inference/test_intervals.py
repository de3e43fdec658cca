import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy.stats import beta, norm, t

from veinaudit.evaluation.inference.intervals import Interval, difference, ratio
from veinaudit.evaluation.inference.rates import Clustered, PairSums, Rate, jackknife, pair_jackknife

SHRINK_OF_FIVE = (1.959964 / 2.776445) ** 2  # from tables of the normal, and of Student's t for 5 people


def fnmr(errors, trials):
    return jackknife(np.array(errors)[:, None], np.full(len(errors), trials))[0]


def fmr(errors, trials):
    """From a symmetric matrix of errors for each pair of people, with a last axis of thresholds."""
    n = len(errors)
    pairs = errors[np.triu_indices(n, 1)]
    counts = Clustered(
        errors.sum(axis=1), np.full(n, (n - 1) * trials), pairs.sum(axis=0), len(pairs) * trials, n
    )
    sums = PairSums(len(pairs), (pairs**2).sum(axis=0), trials * pairs.sum(axis=0), len(pairs) * trials**2)
    return pair_jackknife(counts, sums)


def clopper_pearson(p, lower_size, upper_size):
    return (
        beta.ppf(0.025, p * lower_size, (1 - p) * lower_size + 1),
        beta.ppf(0.975, p * upper_size + 1, (1 - p) * upper_size),
    )


def limits(*values):
    return Interval(*np.array(values, float))


def test_worked_fnmr():
    rate = fnmr([0, 0, 1, 0, 5], 10)
    own = 0.12 * 0.88 / 0.0094
    weight = 10 / (10 + 0.12 * own)
    effective = own ** (1 - weight) * 5**weight
    assert (rate.value, rate.variance, rate.effective_trials) == approx((0.12, 0.0094, effective))
    expected = clopper_pearson(0.12, own * SHRINK_OF_FIVE, effective * SHRINK_OF_FIVE)
    assert rate.interval()[1:] == approx(expected, rel=1e-5)


def test_worked_fmr():
    errors = np.zeros((5, 5, 1))
    errors[0, 1:, 0] = errors[1:, 0, 0] = [3, 2, 1, 2]
    rate = fmr(errors, 25)[0]
    of_people = 4 * np.var(np.array([0, 5, 6, 7, 6]) / 150)
    of_pairs = (2.2**2 + 1.2**2 + 0.2**2 + 1.2**2 + 6 * 0.8**2) / 250**2
    assert (rate.value, rate.pair_variance, rate.variance) == approx((0.032, of_pairs, of_people - of_pairs))
    own = 0.032 * 0.968 / (of_people - of_pairs)
    weight = 10 / (10 + 0.032 * own)
    expected = clopper_pearson(0.032, own * SHRINK_OF_FIVE, own ** (1 - weight) * 10**weight * SHRINK_OF_FIVE)
    assert rate.interval()[1:] == approx(expected, rel=1e-5)


@pytest.mark.parametrize(
    ("looser", "size"),
    [([0] * 5, 5), ([10] * 5, 5), ([4] * 5, 50), ([0, 0, 1, 0, 5], 0.12 * 0.88 / 0.0094)],
    ids=["no errors", "only errors", "even errors", "clustered errors"],
)
def test_a_rate_without_errors_takes_its_size_from_the_looser_threshold(looser, size):
    rate = fnmr([0] * 5, 10).borrowing(fnmr(looser, 10))
    assert rate.interval()[1:] == approx((0, 1 - 0.025 ** (1 / size / SHRINK_OF_FIVE)), rel=1e-6)


@pytest.mark.parametrize("people", [3, 6, 60, 400])
def test_a_first_few_false_matches_do_not_halve_the_upper_limit(people):
    errors = np.zeros((people, people, 6))
    errors[0, 1] = errors[1, 0] = range(6)
    highs = fmr(errors, 500).interval().high
    shrink = (norm.ppf(0.975) / t.ppf(0.975, people - 1)) ** 2
    assert highs[0] == approx(1 - 0.025 ** (2 / people / (people - 1) / shrink))
    assert min(highs) >= highs[0] / 2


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


def test_no_trials_is_undefined_and_two_people_have_no_interval():
    assert np.isnan(fnmr([0, 0, 0], 0).interval()).all()
    assert fnmr([1, 2], 10).interval() == approx((0.15, np.nan, np.nan), nan_ok=True)


def test_counts_are_withheld_for_one_or_two_people_but_not_for_nobody():
    people = np.array([0.0, 1, 2, 3])
    shown = Rate(people, people, 0 * people, 0 * people, people, 0 * people, people).withheld()
    assert shown.trials == approx([0, np.nan, np.nan, 3], nan_ok=True)
    assert shown.errors == approx([0, np.nan, np.nan, 3], nan_ok=True)


def test_one_person_in_every_trial_is_one_observation():
    counts = Clustered(np.array([[3], [1], [2], [0]]), np.array([30, 10, 10, 10]), np.array([3]), 30, 4)
    rate = pair_jackknife(counts, PairSums(3, np.array([5]), np.array([30]), 300))[0]
    assert (rate.variance, rate.pair_variance, rate.units) == approx((0.1 * 0.9, 0, 1))
