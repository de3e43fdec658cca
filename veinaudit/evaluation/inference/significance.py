"""Do two groups' error rates differ by more than chance? P-values, and their correction."""

import zlib

import numpy as np
from scipy.special import ndtr

from extractors.compiling import njit
from veinaudit.evaluation.inference.intervals import allow_undefined, difference
from veinaudit.evaluation.inference.people import Counts
from veinaudit.evaluation.inference.rates import Rate

SIGMAS = np.array([1e-3, *np.arange(0.5, 8.1, 0.5)])  # the levels at which intervals are inverted
# The least p-value is 2 / shuffles. Corrected for its family, it should still be 0.01, where time allows.
SHUFFLES_A_TEST = 200
MIN_SHUFFLES = 4_000
MAX_SHUFFLES = 20_000
ENOUGH_EXTREMES = 20  # shuffling stops at this many, which fixes a p-value to about a quarter of itself
ERRORS, TRIALS = 0, 1  # the first axis of the kernels' arrays


@allow_undefined
def interval_p(rate: Rate, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The level at which the interval of two groups' difference reaches 0. It assumes no shuffling.

    Parameters
    ----------
    rate : (groups, ...) Rate
    first, second : (tests,) int arrays
        The groups to compare.
    """
    limits = rate[..., None].interval(2 * ndtr(-SIGMAS), rare_person=False)
    gap = difference(limits.at(first), limits.at(second))
    margin = np.maximum(gap.low, -gap.high)  # positive while the interval excludes 0
    passed = np.logical_and.accumulate(margin > 0, axis=-1).sum(axis=-1, keepdims=True)
    # Interpolate between the last level that excludes 0 and the next.
    last = np.maximum(passed - 1, 0)
    following = np.minimum(passed, len(SIGMAS) - 1)
    before = np.take_along_axis(margin, last, -1)
    after = np.take_along_axis(margin, following, -1)
    step = np.where(last < following, before / (before - after), 0)
    sigmas = SIGMAS[last] + step * (SIGMAS[following] - SIGMAS[last])
    p = np.where(passed > 0, 2 * ndtr(-sigmas), 1)
    return np.where(np.isnan(margin[..., 0]), np.nan, p[..., 0])


def most_shuffles(tests: int) -> int:
    """The limit for each of a family of so many tests."""
    return int(np.clip(SHUFFLES_A_TEST * tests, MIN_SHUFFLES, MAX_SHUFFLES))


def permutation_p(
    own: Counts, paired: Counts | None, first: np.ndarray, second: np.ndarray, limit: int, seed: int
) -> float:
    """A two-sided p-value for the gap between two groups' rates, from relabelling their people.

    The observed tail is doubled: with rare errors and unequal groups the other tail is far heavier,
    and would hide a small group that does worse.

    Parameters
    ----------
    own : (people, 1) Counts
        What each person takes along to any group, at one threshold.
    paired : (people, people, 1) Counts, or None
        What two people add to a group that holds both.
    first, second : int arrays
        Each group's people.
    limit : int
        The most shuffles.
    seed : int

    References
    ----------
    Besag and Clifford, 1991: stopping at a set number of extreme values keeps the test exact.
    """
    people = np.append(first, second)
    alone = np.stack([part[people, 0] for part in own])
    between = np.empty((2, 0, 0))
    if paired:
        between = np.stack([part[people[:, None], people, 0] for part in paired])
    # Seeded by the data too, or one seed's luck would tilt every audit the same way.
    seed = zlib.crc32(alone.tobytes() + between.tobytes(), seed)
    return _relabel(alone, between, len(first), limit, seed)


@njit(cache=True, nogil=True, error_model="numpy")
def _relabel(own: np.ndarray, between: np.ndarray, size: int, limit: int, seed: int) -> float:
    """The first `size` people against the rest. `between` has no rows where no pair is shared."""
    np.random.seed(seed)  # noqa: NPY002 (numba's generator is private to the thread)
    n = own.shape[1]
    order = np.arange(n)
    shared = np.zeros((2, n))
    with_anybody = np.zeros((2, n))
    _sum_rows(between, order[: between.shape[1]], with_anybody)
    gap = _studentised_gap(own, between, with_anybody, order, size, shared)
    side = np.sign(gap)
    observed = abs(gap) * (1 - 1e-6)  # ties count, whatever the rounding
    extremes = 0
    for shuffle in range(1, limit + 1):
        for i in range(size):
            j = i + int(np.random.random() * (n - i))  # noqa: NPY002
            order[i], order[j] = order[j], order[i]
        gap = side * _studentised_gap(own, between, with_anybody, order, size, shared)
        if not gap < observed:
            extremes += 1
            if extremes == ENOUGH_EXTREMES:
                return min(1.0, 2 * extremes / shuffle)
    return 2 * (extremes + 1) / (limit + 1)


@njit(cache=True, nogil=True, error_model="numpy")
def _studentised_gap(
    own: np.ndarray,
    between: np.ndarray,
    with_anybody: np.ndarray,
    order: np.ndarray,
    size: int,
    shared: np.ndarray,
) -> float:
    """`shared` is room for each person's counts with the others of their group."""
    first, second = order[:size], order[size:]
    if between.shape[1]:
        _sum_rows(between, first, shared)
        for count in (ERRORS, TRIALS):
            for j in second:
                shared[count, j] = with_anybody[count, j] - shared[count, j]
    p1, v1 = _rate_and_variance(first, own, shared)
    p2, v2 = _rate_and_variance(second, own, shared)
    floor = 1e-8 * (p1 + p2) ** 2  # so that rounding cannot rank two gaps that have no variance
    return (p1 - p2) / np.sqrt(v1 + v2 + floor + 1e-300)


@njit(cache=True, nogil=True)
def _sum_rows(between: np.ndarray, rows: np.ndarray, out: np.ndarray) -> None:
    n = out.shape[1]
    for count in (ERRORS, TRIALS):
        for j in range(n):
            out[count, j] = 0
        for i in rows:
            for j in range(n):
                out[count, j] += between[count, i, j]


@njit(cache=True, nogil=True, error_model="numpy")
def _rate_and_variance(people: np.ndarray, own: np.ndarray, shared: np.ndarray) -> tuple[float, float]:
    """A group's rate, and its jackknife variance."""
    errors = trials = 0.0
    for i in people:
        errors += own[ERRORS, i] + shared[ERRORS, i] / 2
        trials += own[TRIALS, i] + shared[TRIALS, i] / 2
    rate = errors / trials
    changes = squares = 0.0
    for i in people:
        other_errors = errors - own[ERRORS, i] - shared[ERRORS, i]
        other_trials = trials - own[TRIALS, i] - shared[TRIALS, i]
        change = other_errors / other_trials - rate if other_trials > 0 else 0.0
        changes += change
        squares += change * change
    n = len(people)
    return rate, max(squares - changes * changes / n, 0.0) * (n - 1) / n


def holm(p: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """Holm's adjusted p-values, weighted. A test that could not be run (NaN) is not part of the family."""
    if weights is None:
        weights = np.ones(len(p))
    weighted = p / weights
    tests = np.count_nonzero(~np.isnan(p))
    order = np.argsort(weighted)[:tests]
    remaining = weights[order][::-1].cumsum()[::-1]
    stepped = np.maximum.accumulate(weighted[order] * remaining)
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.minimum(1, stepped)
    return adjusted
