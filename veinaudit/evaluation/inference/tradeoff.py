"""Limits for the EER, and for one rate at a target for the other. They include the threshold's own error.

The two rates err independently, so the true curve lies within 1.96 deviations of the observed one, shared
between them in some way. Each limit is the worst over a few such ways.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from veinaudit.evaluation.inference.intervals import ALPHA
from veinaudit.evaluation.inference.rates import Sizes, lower_limit, upper_limit

ANGLES = np.radians([0, 22.5, 45, 67.5, 90])
FALLING_TAILS = ndtr(ndtri(ALPHA / 2) * np.cos(ANGLES))
RISING_TAILS = ndtr(ndtri(ALPHA / 2) * np.sin(ANGLES))

Limit = Callable[[np.ndarray], np.ndarray]  # at one place on the curve for each angle


class Along(NamedTuple):
    """An error rate at every threshold in turn, with its sizes at the threshold of interest."""

    rates: np.ndarray
    sizes: Sizes

    def lower(self, tails: np.ndarray) -> Limit:
        return lambda places: lower_limit(self.rates[places], self.sizes.low, tails)

    def upper(self, tails: np.ndarray) -> Limit:
        return lambda places: upper_limit(self.rates[places], self.sizes.high, tails)

    def backwards(self) -> "Along":
        return Along(self.rates[::-1], self.sizes)


def eer_limits(falling: Along, rising: Along) -> tuple[float, float]:
    """From a rate that falls from 1 to 0, and one that rises from 0 to 1."""
    places = len(falling.rates)
    lowest = _around_crossing(falling.lower(FALLING_TAILS), rising.lower(RISING_TAILS), places)
    highest = _around_crossing(falling.upper(FALLING_TAILS), rising.upper(RISING_TAILS), places)
    low = lowest.min(axis=0).max(axis=0).min()
    high = highest.max(axis=0).min(axis=0).max()
    return low, high


def _around_crossing(falling: Limit, rising: Limit, places: int) -> np.ndarray:
    """Both limits just before they cross, and just after: [rate, place, angle]."""
    after = _first(lambda place: rising(place) >= falling(place), places)
    around = np.clip([after - 1, after], 0, places - 1)
    return np.array([falling(around), rising(around)])


def target_limits(falling: Along, rising: Along, target: float) -> tuple[float, float]:
    """For the rising rate, where the falling one has come down to `target`."""
    places = len(falling.rates)
    lower, upper = falling.lower(FALLING_TAILS), falling.upper(FALLING_TAILS)
    surely_short = _first(lambda place: lower(place) <= target, places) - 1
    surely_met = _first(lambda place: upper(place) <= target, places)
    low = rising.lower(RISING_TAILS)(np.maximum(surely_short, 0))
    high = rising.upper(RISING_TAILS)(np.minimum(surely_met, places - 1))
    return low.min(), high.max()


def _first(holds: Limit, places: int) -> np.ndarray:
    """For each angle, the place from which on a condition holds, or `places`. By bisection."""
    low = np.zeros(len(ANGLES), int)
    high = np.full(len(ANGLES), places)
    while (open_still := low < high).any():
        middle = (low + high) // 2
        found = holds(np.minimum(middle, places - 1))
        high = np.where(found, middle, high)
        low = np.where(open_still & ~found, middle + 1, low)
    return low
