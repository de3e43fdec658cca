import numpy as np
import pytest
from pytest import approx

from veinaudit.evaluation.inference.criteria import quantities, smallest_tolerance
from veinaudit.evaluation.inference.disparity import disparity
from veinaudit.evaluation.inference.indices import fairness_indices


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
