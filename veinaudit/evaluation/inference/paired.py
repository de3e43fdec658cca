"""Two systems on the same people: the difference in one measure, from what each person adds to it."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri, stdtr, stdtrit

from veinaudit.datasets.people import MIN_PEOPLE
from veinaudit.evaluation.inference.intervals import ALPHA, Interval, allow_undefined
from veinaudit.evaluation.inference.rates import Clustered

UNSEEN_ERRORS = 0.5  # of each kind that one system makes and the other does not, as if they had been seen
# The sum over people holds a pair's noise twice. Taking off all of one gave 7% false alarms on real scores.
PAIR_NOISE_OFF = 0.5
FEWEST_ERRORS = 5  # with fewer at a target, the threshold is an extreme score, whose noise no slope describes
SLOPE_REACH = 0.3  # on the probit scale, to either side of a threshold


class Influence(NamedTuple):
    """A measure, and the parts of its error of estimation."""

    value: float
    by_person: np.ndarray
    takes_part: np.ndarray  # by person
    meetings: np.ndarray  # a key for each pair of people
    by_meeting: np.ndarray
    steps: np.ndarray  # how far one more false match moves the measure, and one more false non-match
    slope_errors: float = np.inf  # how many errors a slope among its weights was measured on


class Difference(NamedTuple):
    value: np.ndarray
    variance: np.ndarray
    freedom: np.ndarray

    @property
    @allow_undefined
    def p_value(self) -> np.ndarray:
        return 2 * stdtr(self.freedom, -np.abs(self.value) / np.sqrt(self.variance))

    def interval(self) -> Interval:
        reach = -stdtrit(self.freedom, ALPHA / 2) * np.sqrt(self.variance)
        return Interval(self.value, self.value - reach, self.value + reach)

    def between(self, first: np.ndarray, second: np.ndarray) -> "Difference":
        """Of independent groups' differences, which are the first axis."""
        return Difference(
            self.value[first] - self.value[second],
            self.variance[first] + self.variance[second],
            np.minimum(self.freedom[first], self.freedom[second]),
        )


@allow_undefined
def log_changes(counts: Clustered) -> np.ndarray:
    """What each person adds to a rate's logarithm, by leaving them out: [person, threshold].

    The logarithm bends too much for residuals, where one person makes many of the errors.
    """
    errors = counts.all_errors + 0.5  # so that it stays finite if they make them all
    share = counts.trials[:, None] / counts.all_trials
    return np.log1p(-np.where(share < 1, share, np.nan)) - np.log1p(-counts.errors / errors)


def slope_window(errors: np.ndarray, trials: int) -> np.ndarray:
    """The two numbers of errors between which a curve's slope is measured."""
    centre = ndtri((errors + 0.5) / (trials + 1))
    fewest = np.floor(trials * ndtr(centre - SLOPE_REACH))
    most = np.ceil(trials * ndtr(centre + SLOPE_REACH))
    return np.array([fewest, most])


@allow_undefined
def paired_difference(first: Influence, second: Influence) -> Difference:
    """first - second."""
    people = np.float64(min(first.takes_part.sum(), second.takes_part.sum()))
    of_people = np.square(first.by_person - second.by_person).sum() * people / (people - 1)
    _, in_first, in_second = np.intersect1d(first.meetings, second.meetings, True, True)
    shared = first.by_meeting[in_first] @ second.by_meeting[in_second]
    of_pairs = np.square(first.by_meeting).sum() + np.square(second.by_meeting).sum() - 2 * shared
    if not len(in_first):  # one system's pairs of people are too many to be counted
        of_pairs = 0
    variance = max(of_people - PAIR_NOISE_OFF * of_pairs, of_pairs)
    unseen = UNSEEN_ERRORS * (np.square(first.steps).sum() + np.square(second.steps).sum())
    freedom = 1 / (1 / (people - 1) + 1 / np.minimum(first.slope_errors, second.slope_errors))
    return Difference(
        np.array(first.value - second.value),
        variance + unseen,
        np.where(people < MIN_PEOPLE, np.nan, freedom),
    )
