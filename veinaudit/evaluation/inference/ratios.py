"""The ratio of two groups' error rates: a p-value, and limits that agree with it."""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import betainc, betaincinv

from veinaudit.evaluation.inference.intervals import Interval, allow_undefined
from veinaudit.evaluation.inference.rates import BORROWED_ERRORS, Rate, Sizes
from veinaudit.evaluation.inference.significance import Null


class Estimate(NamedTuple):
    value: np.ndarray
    variance: np.ndarray
    trials: np.ndarray


class LogRatio(NamedTuple):
    value: np.ndarray
    error: np.ndarray

    @property
    def z(self) -> np.ndarray:
        return self.value / self.error


def estimate_of(rate: Rate) -> Estimate:
    return Estimate(rate.value, rate.variance, rate.trials)


@allow_undefined
def log_ratio(first: Estimate, second: Estimate, covariance: Any = 0) -> LogRatio:
    """Half an error is added to both, so that a rate of 0 has a logarithm and some variance."""
    half_error = 0.5 / (first.trials + second.trials)
    p1 = first.value + half_error
    p2 = second.value + half_error
    of_counts = first.variance / p1**2 + second.variance / p2**2 - 2 * covariance / (p1 * p2)
    of_half_errors = (0.5 / (first.trials * p1)) ** 2 + (0.5 / (second.trials * p2)) ** 2
    return LogRatio(np.log(p1 / p2), np.sqrt(np.maximum(of_counts, 0) + of_half_errors))


class RatioTest(NamedTuple):
    """Two tests, of which the more cautious counts: the studentised logarithm, and one for few errors."""

    first: np.ndarray  # the rates
    second: np.ndarray
    first_sizes: Sizes
    second_sizes: Sizes
    gap: LogRatio
    null: Null

    @property
    def p_value(self) -> np.ndarray:
        few_errors = 2 * np.minimum(self._above().p_value, self._below().p_value)
        return np.maximum(self.null.p_value(self.gap.z), np.minimum(few_errors, 1))

    @allow_undefined
    def interval(self, alpha: Any) -> Interval:
        """It excludes 1 just if the p-value is under `alpha`."""
        ratio = self.first / self.second
        low = np.exp(self.gap.value - self.null.critical(alpha) * self.gap.error)
        high = np.exp(self.gap.value + self.null.mirrored().critical(alpha) * self.gap.error)
        low = np.minimum(low, self._above().limit(alpha))
        high = np.maximum(high, 1 / self._below().limit(alpha))
        return Interval(ratio, low, high)

    def _above(self) -> "_Share":
        return _Share(self.first, self.first_sizes.low, self.second, self.second_sizes.high)

    def _below(self) -> "_Share":
        return _Share(self.second, self.second_sizes.low, self.first, self.first_sizes.high)


class _Share:
    """The top rate's share of both groups' effective errors, under Jeffreys' prior."""

    def __init__(self, top: np.ndarray, n: np.ndarray, bottom: np.ndarray, m: np.ndarray) -> None:
        # A binomial count varies less than a Poisson count does, by 1 - p.
        self.n = n / np.maximum(1 - top, 0.5)
        self.m = m / np.maximum(1 - bottom, 0.5)
        self.a = top * self.n + 0.5
        self.b = bottom * self.m + 0.5
        self.has_no_error = (top == 0) & ~np.isnan(self.a + self.b)

    @property
    def p_value(self) -> np.ndarray:
        """For the top rate being no higher."""
        return np.where(self.has_no_error, 1, betainc(self.a, self.b, self.n / (self.n + self.m)))

    def limit(self, alpha: Any) -> np.ndarray:
        """The lower limit of top / bottom."""
        share = betaincinv(self.a, self.b, alpha / 2)
        return np.where(self.has_no_error, 0, self.m / self.n * share / (1 - share))


@allow_undefined
def ratio_test(
    first: Rate, second: Rate, gap: LogRatio | None = None, shuffled: np.ndarray | None = None
) -> RatioTest:
    """The test of first / second.

    Parameters
    ----------
    first, second : Rate
    gap : LogRatio, optional
        If its standard error is not that of two independent rates.
    shuffled : (shuffles, ...) array, optional
        Its `z` under shuffled labels. Without them, it is referred to Student's t.
    """
    gap = gap or log_ratio(estimate_of(first), estimate_of(second))
    if shuffled is None:
        shuffled = np.empty((0, *first.errors.shape))
    freedom = np.minimum(first.people, second.people) - 1
    null = Null(np.sort(shuffled, axis=0), freedom)
    return RatioTest(first.value, second.value, first.sizes, second.sizes, gap, null)


def _clustered_alike(first: Rate, second: Rate) -> list[Sizes]:
    """If a few people make one group's errors, the other group may merely have missed such people."""
    errors = first.errors + second.errors
    design_effect = (
        sum(rate.errors * rate.trials / rate.independent_trials for rate in (first, second)) / errors
    )
    weight = BORROWED_ERRORS / (BORROWED_ERRORS + errors / design_effect)
    sizes = []
    for rate in (first, second):
        shortfall = np.fmin(1, rate.trials / design_effect / rate.effective_trials)
        sizes.append(Sizes(rate.sizes.low, rate.sizes.high * shortfall**weight))
    return sizes


@allow_undefined
def dependent_ratio_test(first: Rate, second: Rate, covariance: np.ndarray) -> RatioTest:
    """The same without shuffles, for rates that may share people. Each is no surer than its trials allow."""
    estimates = (estimate_of(first), estimate_of(second))
    apart = log_ratio(*estimates)
    binomial = log_ratio(*(Estimate(p, p * (1 - p) / trials, trials) for p, _, trials in estimates))
    error = np.maximum(log_ratio(*estimates, covariance).error, np.minimum(binomial.error, apart.error))
    test = ratio_test(first, second, LogRatio(apart.value, error))
    gain = (apart.error / error) ** 2
    first_sizes, second_sizes = _clustered_alike(first, second)
    return test._replace(
        first_sizes=Sizes(*(np.minimum(size * gain, first.trials) for size in first_sizes)),
        second_sizes=Sizes(*(np.minimum(size * gain, second.trials) for size in second_sizes)),
    )
