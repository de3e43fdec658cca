import numpy as np
import pytest
from pytest import approx

from veinaudit.evaluation.inference.criteria import quantities, quantity_intervals, smallest_tolerance
from veinaudit.evaluation.inference.disparity import disparity, disparity_interval
from veinaudit.evaluation.inference.indices import fairness_indices
from veinaudit.evaluation.inference.intervals import Interval
from veinaudit.evaluation.inference.shuffles import chance_range


def test_worked_indices():
    found = fairness_indices(np.array([1, 2, 4]) * 1e-3, np.array([0.02, 0.02, 0.05]))
    assert list(found.values()) == approx([0.9835, 10**0.5, 8 / 21, 2, 1.842016])
    assert np.isnan(fairness_indices(np.array([0, 1e-3]), np.array([0.1, 0.2]))["inequity_rate"])


@pytest.mark.parametrize(
    ("n", "expected"), [(36, (0.003707, 0.004629, 0.784785)), (24, (0.005563, 0.006446, 0.845739))]
)
def test_worked_head_count(n, expected):
    base = 4 / (n * 6 * 5 - 1)
    found = quantities(0.001, 0.02, base)
    assert (base, found["acceptance"], found["ppv"]) == approx(expected, abs=1e-6)


def test_worked_tolerance_passes_as_a_difference_and_fails_as_a_ratio():
    found = smallest_tolerance(np.zeros(2), np.full(2, 0.5), np.array([0.025, 0.01]))
    assert found == approx({"absolute": 0.0075, "relative": 1.5})


def test_conditioning_removes_a_disparity_that_strata_explain():
    accepted, rejected = np.array([[80, 8], [2, 20]])[..., None], np.array([[20, 2], [8, 80]])[..., None]
    assert disparity(accepted, rejected).ravel() == approx([0, 0])
    assert disparity(accepted.sum(axis=0)[None], rejected.sum(axis=0)[None]).ravel() == approx(
        [-54 / 110, 54 / 110]
    )


def test_a_quantitys_limits_are_its_values_at_the_limits_of_the_one_uncertain_rate():
    known, uncertain = Interval(*np.full(3, 0.1)), Interval(*np.array([0.2, 0.15, 0.3]))
    for fmr, fnmr in ((known, uncertain), (uncertain, known)):
        found = quantity_intervals(fmr, fnmr, 0.25)
        f, t = np.array(fmr[1:]), 1 - np.array(fnmr[1:])
        accepted = 0.25 * t + 0.75 * f
        expected = {
            "acceptance": accepted,
            "ppv": 0.25 * t / accepted,
            "npv": 0.75 * (1 - f) / (1 - accepted),
        }
        for name, ends in expected.items():
            assert found[name][1:] == approx(sorted(ends)), name


def test_the_disparitys_limits_come_from_leaving_out_each_person():
    rng = np.random.default_rng(0)
    accepted, rejected = rng.integers(1, 30, (2, 12, 1))
    group, stratum = np.arange(12) % 2, np.arange(12) // 6

    def slow(people):
        total = 0
        for here in ([i for i in people if stratum[i] == s] for s in (0, 1)):
            own = [i for i in here if group[i] == 0]
            gap = rejected[own].sum() / rejected[here].sum() - accepted[own].sum() / accepted[here].sum()
            total += gap * (accepted[here].sum() + rejected[here].sum())
        return total / (accepted[people].sum() + rejected[people].sum())

    value = slow(list(range(12)))
    left_out = [slow([i for i in range(12) if i != out]) for out in range(12)]
    reach = 2.570582 * np.sqrt(11 * np.var(left_out))  # Student's t for the group's 6 people
    found = disparity_interval(accepted, rejected, group, stratum).at((0, 0))
    assert found == approx((value, value - reach, value + reach))


def test_a_stratum_counts_from_one_decision_of_each_kind():
    accepted = np.array([[1, 0], [0, 0], [2, 5], [3, 1]])[..., None]
    rejected = np.array([[0, 1], [4, 1], [0, 0], [1, 1]])[..., None]
    first = (2 * (0 - 1) + 6 * (1 / 2 - 3 / 4)) / 8
    assert disparity(accepted, rejected).ravel() == approx([first, -first])


def test_the_disparitys_limits_stay_within_its_range():
    accepted, rejected = np.array([[90, 1, 1, 1, 1, 1], [1, 1, 1, 1, 1, 90]])[..., None]
    found = disparity_interval(accepted, rejected, np.arange(6) // 3, np.zeros(6, int))
    assert (found.low[0], found.high[1]) == (-1, 1)


def test_the_range_of_chance_is_the_central_95_percent():
    assert chance_range(np.random.default_rng(0).permutation(200)) == (100, 5, 194)
    assert chance_range(np.arange(21)).value == 10
