"""How likely a study of some size is to show a ratio, and how large it must be."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri, stdtrit

from veinaudit.datasets.people import MIN_PEOPLE
from veinaudit.evaluation.inference.intervals import ALPHA, allow_undefined
from veinaudit.evaluation.inference.rates import Rate

POWER = 0.8  # unless the user asks for another
TESTS_A_METHOD = 4  # two rates, each at the operating point and among near misses
# The ranges that are searched.
PEOPLE = (MIN_PEOPLE, 1e7)
GROWTH = (1, 2e4)  # in multiples of the study at hand
RATIOS = (1, 1000)
RATIO_STEPS = 31
HALVINGS = 20  # of a range's logarithm


class Pilot(NamedTuple):
    """What a group's error rate tells about a study of another size."""

    rate: np.ndarray
    trials: np.ndarray
    people: np.ndarray
    effective_trials: np.ndarray
    pair_share: np.ndarray  # of the variance; NaN if trials have one person, and so grow as people do

    @staticmethod
    @allow_undefined
    def of(rate: Rate) -> "Pilot":
        share = np.where(rate.variance > 0, rate.pair_variance / rate.variance, 1)
        pair_share = np.where(rate.meetings > 0, share, np.nan)
        return Pilot(rate.value, rate.trials, rate.people, rate.effective_trials, pair_share)

    def at_least_once(self, common: Any) -> "Pilot":
        """A group without errors is given the rate of all."""
        return self._replace(rate=np.where(self.rate == 0, common, self.rate))

    @allow_undefined
    def trial_growth(self, growth: Any) -> np.ndarray:
        """With k times the people, there are about k squared times the pairs of people."""
        pairs = growth * (growth * self.people - 1) / (self.people - 1)
        return np.where(np.isnan(self.pair_share), growth, pairs)

    @allow_undefined
    def log_variance(self, growth: Any, rate: Any) -> np.ndarray:
        """Of the logarithm of this `rate`, with `growth` times as many people.

        The noise of single trials and pairs falls as errors get commoner. That of people falls more slowly,
        as it does if each person shifts normal scores by an amount of their own.
        """
        variance = (1 - self.rate) / (self.rate * self.effective_trials)
        share = np.clip(np.fmax(self.pair_share, self.effective_trials / self.trials), 0, 1)
        odds_ratio = (1 - rate) / rate * self.rate / (1 - self.rate)
        of_trials = share * variance * odds_ratio / self.trial_growth(growth)
        of_people = (1 - share) * variance * (_steepness(rate) / _steepness(self.rate)) ** 2 / growth
        return of_trials + of_people


def _steepness(rate: Any) -> np.ndarray:
    """How fast the logarithm of a normal tail grows with a shift, but for a constant."""
    return np.exp(-(ndtri(rate) ** 2) / 2) / rate


def alarm_level(attributes: int, groups: Any, methods: int) -> Any:
    """About the p-value that raises an alarm: Bonferroni's, for two of an attribute's groups."""
    pairs = groups * (groups - 1) / 2
    return ALPHA / (attributes * pairs * methods * TESTS_A_METHOD)


def _critical(level: Any, people: Any) -> np.ndarray:
    """With so many `people` in the smaller group."""
    return -stdtrit(people - 1, level / 2)


@allow_undefined
def _chance(distance: Any, critical: Any, variances: tuple) -> np.ndarray:
    """That a log ratio is shown to be on the right side of a value `distance` away.

    The first group's share of the effective errors is binomial, so its arcsine has an even variance.
    """
    first, second = 1 / variances[0], 1 / variances[1]
    true_angle = np.arctan(np.sqrt(first / second))
    tested_angle = np.arctan(np.sqrt(first / second * np.exp(-distance)))
    z = 2 * np.sqrt(first + second) * (true_angle - tested_angle)
    return ndtr(z - critical)


@allow_undefined
def _planted(rate: Any, ratio: Any, share: Any, is_held: Any) -> tuple[np.ndarray, np.ndarray]:
    """The rates of a worse group, which has this `share` of the trials, and of a better one at `rate`.

    But if the operating point holds the rate at a target, as `is_held` marks, that is the rate of both.
    """
    better = np.where(is_held, rate / (ratio * share + 1 - share), rate)
    return np.where(ratio * better < 1, ratio * better, np.nan), better


@allow_undefined
def people_to_detect(pilots: Pilot, ratio: float, power: float, level: float, is_held: bool) -> float:
    """In each of two groups, from the pilot's groups. NaN if these have no error, or no size is enough."""
    common = np.average(pilots.rate, weights=pilots.trials)
    pilots = pilots.at_least_once(common)
    rates = _planted(common, ratio, 0.5, is_held)

    def is_enough(people: np.ndarray) -> np.ndarray:
        by_group = (pilots.log_variance(people / pilots.people, rate) for rate in rates)
        variances = tuple(np.average(each, weights=pilots.people) for each in by_group)
        return _chance(np.log(ratio), _critical(level, people), variances) >= power

    return float(np.ceil(_least(is_enough, PEOPLE)))


@allow_undefined
def detectable_ratio(first: Pilot, second: Pilot, level: Any, is_held: Any) -> np.ndarray:
    """The least first / second that would raise an alarm with POWER. NaN if none within RATIOS would."""
    share = first.trials / (first.trials + second.trials)
    common = share * first.rate + (1 - share) * second.rate
    first, second = first.at_least_once(common), second.at_least_once(common)
    critical = _critical(level, np.minimum(first.people, second.people))

    def power(ratio: np.ndarray) -> np.ndarray:
        worse, better = _planted(common, ratio, share, is_held)
        variances = (first.log_variance(1, worse), second.log_variance(1, better))
        return _chance(np.log(ratio), critical, variances)

    def is_enough(ratio: np.ndarray) -> np.ndarray:
        return ~(power(ratio) < POWER)  # NaN belongs to a rate above 1, so the answer lies lower

    # The power can fall again where the better group's rate nears 0, so the first step that has it is sought.
    steps = np.geomspace(*RATIOS, RATIO_STEPS)
    first_step = np.argmax([is_enough(step) for step in steps], axis=0)
    ratio = _least(is_enough, (1, steps[first_step]))
    return np.where(power(ratio) >= POWER, ratio, np.nan)


@allow_undefined
def people_needed(first: Pilot, second: Pilot, band: tuple[float, float], level: Any) -> np.ndarray:
    """In both groups together, to have a verdict with POWER if the true rates are the observed ones.

    Rounded up to two digits. NaN where a rate is 0, or no size within GROWTH is enough.
    """
    gap = np.log(first.rate / second.rate)
    bottom, top = np.log(band)

    def is_settled(growth: np.ndarray) -> np.ndarray:
        variances = (first.log_variance(growth, first.rate), second.log_variance(growth, second.rate))
        people = growth * np.minimum(first.people, second.people)
        usual, for_alarm = _critical(ALPHA, people), _critical(level, people)

        def above(value: float, critical: np.ndarray) -> np.ndarray:
            return _chance(gap - value, critical, variances)

        def below(value: float, critical: np.ndarray) -> np.ndarray:
            return _chance(value - gap, critical, variances[::-1])

        equivalent = above(bottom, usual) + below(top, usual) - 1
        higher = np.minimum(above(top, usual), above(0, for_alarm))
        lower = np.minimum(below(bottom, usual), below(0, for_alarm))
        return np.max([equivalent, higher, lower], axis=0) >= POWER

    needed = _least(is_settled, GROWTH) * (first.people + second.people)
    unit = 10 ** np.maximum(np.floor(np.log10(needed)) - 1, 0)
    return np.ceil(needed / unit) * unit


def _least(is_enough: Callable[[np.ndarray], np.ndarray], span: tuple[Any, Any]) -> np.ndarray:
    """The least value that is enough, by bisection of logarithms. NaN where none in the span is."""
    reached = is_enough(np.array(span[1], float))
    low = np.full(reached.shape, span[0], float)
    high = np.full(reached.shape, span[1], float)
    for _ in range(HALVINGS):
        middle = np.sqrt(low * high)
        enough = is_enough(middle)
        low = np.where(enough, low, middle)
        high = np.where(enough, middle, high)
    return np.where(reached, high, np.nan)
