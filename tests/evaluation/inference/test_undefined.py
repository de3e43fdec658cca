"""0 / 0 is NaN on purpose, so it must not reach a user as a warning."""

import numpy as np
import pytest

from veinaudit.evaluation.inference.criteria import quantities, spread
from veinaudit.evaluation.inference.indices import fairness_indices
from veinaudit.evaluation.inference.intervals import ratio
from veinaudit.evaluation.inference.quality import change_without
from veinaudit.evaluation.inference.rates import Rate, jackknife, rate_with_failures
from veinaudit.evaluation.inference.ratios import ratio_test

pytestmark = pytest.mark.filterwarnings("error")
ZEROS = np.zeros((2, 1))


def test_a_rate_of_no_trials():
    rate = Rate.stack([jackknife(np.zeros((4, 1)), np.zeros(4))] * 2)
    undefined = (rate.value, *rate.interval(), rate.effective_trials, rate_with_failures(rate, 0))
    assert np.isnan(undefined).all()
    test = ratio_test(rate[0], rate[1])
    assert np.isnan([test.p_value, *test.interval(0.05)]).all()


def test_groups_with_no_errors():
    none = jackknife(np.zeros((4, 1)), np.ones(4)).interval()
    assert np.isnan(ratio(none, none).value).all()
    test = ratio_test(*[jackknife(np.zeros((4, 1)), np.ones(4))] * 2)
    assert (test.p_value, *test.interval(0.05)[1:]) == (1, 0, np.inf)
    assert spread(ZEROS).ratio == 1
    assert np.isnan(quantities(ZEROS, ZEROS + 1, ZEROS + 0.5)["ppv"]).all()
    assert np.isnan(fairness_indices(ZEROS, ZEROS)["inequity_rate"]).all()
    assert np.isnan(change_without(*np.array([0.0, 5, 0, 5])))
