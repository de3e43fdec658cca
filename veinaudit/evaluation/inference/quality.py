"""Which images a quality cut discards, and when the images listed for review matter."""

from typing import Any

import numpy as np

from veinaudit.evaluation.inference.intervals import allow_undefined

DISCARD_PERCENTS = np.array([0, 1, 2, 5, 10, 15, 20, 30])  # whole numbers, so that counts are exact
MARKED_FALL = 0.1  # of a rate


def discard_cuts(quality: np.ndarray) -> np.ndarray:
    """For each of DISCARD_PERCENTS, the lowest quality kept. Its equals stay too. NaN if none is graded."""
    graded = np.sort(quality[~np.isnan(quality)])
    if not len(graded):
        return np.full(len(DISCARD_PERCENTS), np.nan)
    return graded[DISCARD_PERCENTS * len(graded) // 100]


@allow_undefined
def change_without(errors: Any, trials: Any, their_errors: Any, their_trials: Any) -> np.ndarray:
    """How a rate changes, as a share of itself, when some of its trials are left out."""
    # One division of whole numbers, so that a fall of exactly a tenth is not lost to rounding.
    return (their_trials * errors - their_errors * trials) / ((trials - their_trials) * errors)


def is_marked(change: np.ndarray, share_left_out: np.ndarray) -> np.ndarray:
    """A rise never is: it only means that the same errors are spread over fewer trials."""
    return (-change >= MARKED_FALL) & (-change > share_left_out)


@allow_undefined
def excess(found: Any, total: Any, share: Any) -> Any:
    """By how many binomial deviations `found` exceeds this share of `total`."""
    return (found - share * total) / np.sqrt(total * share * (1 - share))
