"""Do a few people, or a few pairs of people, make most of a group's errors?"""

from math import comb, log
from typing import NamedTuple

import numpy as np
from scipy.special import bdtrc

from veinaudit.evaluation.inference.intervals import ALPHA

FEW = 5  # or, of many people,
FEW_SHARE = 0.02
MOST_SHARE = 0.25  # and never more than this share of them


class Few(NamedTuple):
    units: np.ndarray  # the rows of those people or pairs
    errors: int  # in which they take part
    trials: int


def few_who_err(
    errors: np.ndarray,
    trials: np.ndarray,
    totals: tuple[int, int],
    shared: tuple[np.ndarray, ...] | None = None,
    most: int | None = None,
) -> Few | None:
    """The fewest units that make over half of the errors, if they are few and chance does not explain it.

    Parameters
    ----------
    errors, trials : (units,) arrays
        In which each takes part.
    totals : (errors, trials)
        With each trial counted once.
    shared : ((pairs, 2), (pairs,), (pairs,)) arrays, optional
        Two units' rows, and the errors and trials that are counted for both.
    most : int, optional
        How many are few, if not as for people.
    """
    all_errors, all_trials = totals
    units = np.count_nonzero(trials)
    most = int(min(most or max(FEW, FEW_SHARE * units), MOST_SHARE * units))
    ranked = np.lexsort([trials, -errors])[:most]
    their_errors, their_trials = errors[ranked].cumsum(), trials[ranked].cumsum()
    if shared is not None:
        rows, shared_errors, shared_trials = shared
        place = np.full(len(errors), most)
        place[ranked] = np.arange(most)
        both_in = place[rows].max(axis=1)
        their_errors = their_errors - np.bincount(both_in, shared_errors, most + 1)[:most].cumsum()
        their_trials = their_trials - np.bincount(both_in, shared_trials, most + 1)[:most].cumsum()
    enough = np.flatnonzero(2 * their_errors > all_errors)
    if not len(enough):
        return None
    last = enough[0]
    few = Few(ranked[: last + 1], int(their_errors[last]), int(their_trials[last]))
    # Any set of so many might have stood out.
    chance = bdtrc(few.errors - 1, int(all_errors), few.trials / all_trials)
    is_beyond_chance = chance == 0 or log(chance / ALPHA) + log(comb(units, len(few.units))) < 0
    return few if is_beyond_chance else None
