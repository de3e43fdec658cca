"""Estimates with limits, and the limits of their sums and ratios."""

from typing import Any, NamedTuple

import numpy as np

ALPHA = 0.05

allow_undefined = np.errstate(divide="ignore", invalid="ignore", over="ignore")  # 0 / 0 is NaN, on purpose


class Interval(NamedTuple):
    value: np.ndarray
    low: np.ndarray
    high: np.ndarray

    def at(self, index: Any) -> "Interval":
        return Interval(self.value[index], self.low[index], self.high[index])

    def complement(self) -> "Interval":
        return Interval(1 - self.value, 1 - self.high, 1 - self.low)

    def times(self, factor: Any) -> "Interval":
        """Scaled by a factor that is known exactly, and is not negative."""
        return Interval(self.value * factor, self.low * factor, self.high * factor)


def total(a: Interval, b: Interval) -> Interval:
    """a + b for independent estimates, by the method of variance estimates recovery (MOVER)."""
    value = a.value + b.value
    below = np.hypot(a.value - a.low, b.value - b.low)
    above = np.hypot(a.high - a.value, b.high - b.value)
    return Interval(value, value - below, value + above)


def difference(a: Interval, b: Interval) -> Interval:
    """a - b, by MOVER."""
    return total(a, Interval(-b.value, -b.high, -b.low))


def agreeing(gap: Interval, times: Interval) -> Interval:
    """A difference whose limits are on the same sides of 0 as the tested ratio's are of 1."""
    low = np.where(times.low > 1, np.maximum(gap.low, 0), np.minimum(gap.low, 0))
    high = np.where(times.high < 1, np.minimum(gap.high, 0), np.maximum(gap.high, 0))
    return Interval(gap.value, low, high)


def mixture(a: Interval, b: Interval, share: Any) -> Interval:
    """share x a + (1 - share) x b, by MOVER."""
    return total(a.times(share), b.times(1 - share))


@allow_undefined
def ratio(a: Interval, b: Interval) -> Interval:
    """a / b, by MOVER."""
    return Interval(a.value / b.value, _lowest_ratio(a, b), 1 / _lowest_ratio(b, a))


def _lowest_ratio(top: Interval, bottom: Interval) -> np.ndarray:
    """In a form that has no 0 / 0 where an upper limit is twice its estimate."""
    product = top.value * bottom.value
    top_term = top.low * (2 * top.value - top.low)
    bottom_term = bottom.high * (2 * bottom.value - bottom.high)
    root = np.sqrt(np.maximum(product * product - top_term * bottom_term, 0))
    reaches_zero = (top.low == 0) & ~np.isnan(bottom_term)
    return np.where(reaches_zero, 0, top_term / (product + root))
