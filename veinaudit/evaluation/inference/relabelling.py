"""Two groups' people dealt out again, and the studentised log ratio of the error rates each time."""

import numpy as np

from extractors.compiling import njit
from veinaudit.evaluation.inference.intervals import allow_undefined
from veinaudit.evaluation.inference.people import Counts
from veinaudit.evaluation.inference.ratios import Estimate, LogRatio, log_ratio


def deal(in_first: np.ndarray, kinds: np.ndarray, shuffles: int, rng: np.random.Generator) -> np.ndarray:
    """Who is in the first group, [1 + shuffles, person]: as observed, and then at random.

    People change places only with those of their kind, so that each rate keeps its head counts.
    """
    dealt = np.tile(in_first, (1 + shuffles, 1))
    for kind in np.unique(kinds):
        alike = np.flatnonzero(kinds == kind)
        dealt[1:, alike] = rng.permuted(dealt[1:, alike], axis=1)
    return dealt.astype(float)


@allow_undefined
def carried(own: Counts, dealt: np.ndarray) -> LogRatio:
    """[deal, threshold], where each person takes their own errors and trials along to either group."""
    errors, trials = own.errors.astype(float), own.trials.astype(float)
    parts = [errors, errors**2, errors * trials, trials, trials**2, trials > 0]
    table = np.hstack(parts)
    borders = np.cumsum([part.shape[1] for part in parts[:-1]])
    first = dealt @ table
    second = table.sum(axis=0) - first
    return log_ratio(*(_ratio_estimate(*np.hsplit(sums, borders)) for sums in (first, second)))


def _ratio_estimate(*sums: np.ndarray) -> Estimate:
    errors, errors_squared, errors_by_trials, trials, trials_squared, people = sums
    p = errors / trials
    squares = np.maximum(errors_squared - 2 * p * errors_by_trials + p**2 * trials_squared, 0)
    return Estimate(p, squares / trials**2 * people / np.maximum(people - 1, 1), trials)


@allow_undefined
def recounted(paired: Counts, own: Counts, dealt: np.ndarray) -> LogRatio:
    """[deal, threshold], where a group's pairs are those between its new members.

    Parameters
    ----------
    paired : (people, people, thresholds) Counts
        Symmetric, with an empty diagonal.
    own : (people, thresholds) Counts
        Impostor pairs of one person's fingers.
    dealt : (deals, people) array
    """
    between = np.concatenate([paired.trials, paired.errors], axis=2).astype(np.float32)
    alone = np.hstack([own.trials, own.errors]).astype(float)
    with_first = dealt.astype(np.float32) @ between.reshape(len(between), -1)
    with_first = with_first.reshape(len(dealt), *between.shape[1:])
    out = np.empty((2, 3, len(dealt), own.errors.shape[1]))
    _within_groups(with_first, between.sum(axis=0, dtype=float), alone, dealt, out)
    return log_ratio(Estimate(*out[0]), Estimate(*out[1]))


@njit(cache=True, nogil=True, error_model="numpy")
def _within_groups(
    with_first: np.ndarray, with_all: np.ndarray, alone: np.ndarray, dealt: np.ndarray, out: np.ndarray
) -> None:
    """Each group's rate, jackknife variance and trials. Counts have trials in column 0, and then errors."""
    deals, people, columns = with_first.shape
    counts = np.empty((people, columns))
    totals = np.empty((2, columns))
    squares = np.empty((2, columns))
    for deal in range(deals):
        totals[:] = 0
        for i in range(people):
            group = int(1 - dealt[deal, i])
            for k in range(columns):
                shared = with_all[i, k] - with_first[deal, i, k] if group else with_first[deal, i, k]
                counts[i, k] = shared + alone[i, k]
                totals[group, k] += shared / 2 + alone[i, k]
        squares[:] = 0
        for i in range(people):
            group = int(1 - dealt[deal, i])
            share = counts[i, 0] / totals[group, 0]
            weight = 1 / max(totals[group, 0] - counts[i, 0], 1) ** 2
            squares[group, 0] += counts[i, 0] > 0  # the head count
            for k in range(1, columns):
                squares[group, k] += weight * (counts[i, k] - share * totals[group, k]) ** 2
        for group in range(2):
            for k in range(1, columns):
                out[group, 0, deal, k - 1] = totals[group, k] / totals[group, 0]
                out[group, 1, deal, k - 1] = squares[group, k] * (1 - 1 / squares[group, 0])
                out[group, 2, deal, k - 1] = totals[group, 0]
