"""Error rates whose uncertainty counts people, not pairs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from scipy.special import betaincinv, ndtr, ndtri, stdtrit

from veinaudit.config.points import Fixed, OperatingPoint
from veinaudit.datasets.people import MIN_PEOPLE
from veinaudit.evaluation.inference.intervals import ALPHA, Interval, allow_undefined, mixture

# A few errors cannot show how errors cluster by person, so that is borrowed from a looser threshold.
# These three were chosen on one set of real scores and on the models of docs/coverage.md.
LOOSER_STEP = 1.5  # on the probit scale
LOOSER_ERRORS = 20  # at least
BORROWED_ERRORS = 10  # what is borrowed weighs as much as this many independent errors


class Sizes(NamedTuple):
    """The numbers of independent trials that a rate's two limits rest on."""

    low: np.ndarray
    high: np.ndarray


@dataclass(frozen=True)
class Rate:
    """An array of rates, with what their intervals need. All fields have one shape."""

    errors: np.ndarray
    trials: np.ndarray
    variance: np.ndarray
    pair_variance: np.ndarray  # the part that comes from pairs of people, and not from people
    people: np.ndarray
    meetings: np.ndarray  # distinct pairs of people compared; 0 where each trial has one person
    borrowed: np.ndarray  # the independent trials at a looser threshold; without one, the `units`

    def __getitem__(self, index: Any) -> "Rate":
        return Rate(**{name: part[index] for name, part in vars(self).items()})

    @staticmethod
    def stack(rates: Sequence["Rate"]) -> "Rate":
        """Along a new first axis."""
        return Rate(**{name: np.stack([getattr(rate, name) for rate in rates]) for name in vars(rates[0])})

    def withheld(self, also: Any = False) -> "Rate":
        """Without the counts of so few people that they would describe a person, nor those marked `also`."""
        few = ((self.people < MIN_PEOPLE) | also) & (self.trials > 0)
        errors = np.where(few, np.nan, self.errors)
        trials = np.where(few, np.nan, self.trials)
        return replace(self, errors=errors, trials=trials)

    def borrowing(self, looser: "Rate") -> "Rate":
        """With the clustering that the same trials show at a looser threshold."""
        is_telling = (looser.value > 0) & (looser.value < 1)
        return replace(self, borrowed=np.where(is_telling, looser.independent_trials, self.units))

    @property
    @allow_undefined
    def value(self) -> np.ndarray:
        return self.errors / self.trials

    @property
    def units(self) -> np.ndarray:
        """How many could err independently: pairs of people for FMR, and people otherwise."""
        return np.where(self.meetings > 0, self.meetings, self.people)

    @property
    @allow_undefined
    def independent_trials(self) -> np.ndarray:
        """The number of independent trials that would have this variance."""
        p = self.value
        trials = np.where(
            self.variance > 0, np.minimum(self.trials, p * (1 - p) / self.variance), self.trials
        )
        return np.where(p == 1, self.units, trials)

    @property
    @allow_undefined
    def effective_trials(self) -> np.ndarray:
        """The same, but drawn towards the borrowed number where errors are few."""
        own = self.independent_trials
        weight = BORROWED_ERRORS / (BORROWED_ERRORS + self.value * own)
        return np.minimum(own, own ** (1 - weight) * self.borrowed**weight)

    @property
    def sizes(self) -> Sizes:
        """NaN for too few people. A variance from few is itself uncertain (Korn and Graubard, 1998)."""
        freedom = np.where(self.people < MIN_PEOPLE, np.nan, self.people - 1)
        shrink = (ndtri(ALPHA / 2) / stdtrit(freedom, ALPHA / 2)) ** 2
        return Sizes(self.independent_trials * shrink, self.effective_trials * shrink)

    def interval(self, alpha: Any = ALPHA) -> Interval:
        """For the true rate at this threshold."""
        p = self.value
        sizes = self.sizes
        return Interval(p, lower_limit(p, sizes.low, alpha / 2), upper_limit(p, sizes.high, alpha / 2))


def lower_limit(p: np.ndarray, n: np.ndarray, tail: Any) -> np.ndarray:
    """Clopper and Pearson's, for a rate of p in n trials."""
    return np.where((p == 0) & ~np.isnan(n), 0, betaincinv(p * n, n - p * n + 1, tail))


def upper_limit(p: np.ndarray, n: np.ndarray, tail: Any) -> np.ndarray:
    return 1 - lower_limit(1 - p, n, tail)


@allow_undefined
def looser_errors(errors: Any, trials: int) -> np.ndarray:
    """The most errors that the looser threshold makes. Its rate is at most a half."""
    stepped = ndtr(ndtri((errors + 0.5) / (trials + 1)) + LOOSER_STEP)
    return np.floor(np.minimum(trials / 2, np.maximum(stepped * trials, LOOSER_ERRORS)))


class PairSums(NamedTuple):
    """Sums over the pairs of people, of their errors and trials. The last axis is thresholds."""

    meetings: Any
    errors_squared: np.ndarray
    errors_by_trials: np.ndarray
    trials_squared: np.ndarray


class Clustered(NamedTuple):
    """Some trials, by the people who take part in them."""

    errors: np.ndarray  # [person, threshold]
    trials: np.ndarray  # [person]
    all_errors: np.ndarray  # with each trial counted once
    all_trials: float
    people: int  # the head count that decides whether the rate may be shown


def alone(errors: np.ndarray, trials: np.ndarray) -> Clustered:
    """Trials that each have one person."""
    return Clustered(errors, trials, errors.sum(axis=0), trials.sum(), int(np.count_nonzero(trials)))


def jackknife(errors: np.ndarray, trials: np.ndarray) -> Rate:
    """A rate at each threshold, from errors [person, threshold] and trials [person] that have one person."""
    counts = alone(errors, trials)
    return _rate(counts, _jackknife_variance(counts), pair_variance=0, meetings=0)


@allow_undefined
def pair_jackknife(counts: Clustered, sums: PairSums | None) -> Rate:
    """The same for trials of two people. Without `sums`, each trial is taken for a pair of its own."""
    trials = np.float64(counts.all_trials)
    p = counts.all_errors / trials
    if sums is None:
        people = np.count_nonzero(counts.trials)
        meetings = min(trials, people * (people - 1) / 2)
        of_pairs = p * (1 - p) / trials
    else:
        meetings = sums.meetings
        squares = sums.errors_squared - 2 * p * sums.errors_by_trials + p**2 * sums.trials_squared
        of_pairs = np.where(squares > 1e-12 * sums.errors_squared, squares, 0) / trials**2  # 0, not rounding
    variance = _jackknife_variance(counts)
    if (counts.trials == trials).any():
        return _rate(counts, variance, pair_variance=0, meetings=min(meetings, 1))
    # The jackknife counts the noise of a pair once for each of its people.
    return _rate(counts, np.maximum(variance - of_pairs, of_pairs), of_pairs, meetings)


@allow_undefined
def _jackknife_variance(counts: Clustered) -> np.ndarray:
    """From leaving out one person at a time."""
    active = counts.trials > 0
    errors = counts.errors[active].astype(float)
    trials = counts.trials[active, None].astype(float)
    p = counts.all_errors / np.float64(counts.all_trials)
    if not active.any():
        return p  # undefined too
    if (trials == counts.all_trials).any():  # one person is in every trial: in effect, a single observation
        return p * (1 - p)
    left_out = (counts.all_errors - errors) / (counts.all_trials - trials)
    variance = (len(trials) - 1) * left_out.var(axis=0)
    variance[(left_out == left_out[0]).all(axis=0)] = 0  # exactly, not up to rounding
    return variance


def _rate(counts: Clustered, variance: np.ndarray, pair_variance: Any, meetings: Any) -> Rate:
    units = meetings or counts.people
    fields = (counts.all_errors, counts.all_trials, variance, pair_variance, counts.people, meetings, units)
    table = np.empty((len(fields), len(variance)))
    for row, field in zip(table, fields, strict=True):
        row[:] = field
    return Rate(*table)


@allow_undefined
def residuals(counts: Clustered) -> np.ndarray:
    """What each person adds to the rate's error of estimation: [person, threshold]."""
    trials = np.float64(counts.all_trials)
    return (counts.errors - counts.all_errors / trials * counts.trials[:, None]) / trials


def half_total_error_rate(fmr: Rate, fnmr: Rate) -> Interval:
    return mixture(fmr.interval(), fnmr.interval(), 0.5)


@allow_undefined
def rate_with_failures(fnmr: Rate, unscored: Any) -> np.ndarray:
    """FNMR, with each genuine pair that has no score counted as rejected."""
    return (fnmr.errors + unscored) / (fnmr.trials + unscored)


def errors_allowed(point: OperatingPoint, trials: int) -> int:
    """The most errors in so many trials that keep a rate within its target."""
    return int(Fraction(str(point.target)) * trials)  # in floating point, 0.29 * 100 is under 29


def is_resolved(point: OperatingPoint, impostors: Any, genuines: Any) -> Any:
    """Are there enough pairs for the target to allow one error?"""
    if point.fixed not in (Fixed.FMR, Fixed.FNMR) or point.target == 0:
        return True
    trials = impostors if point.fixed is Fixed.FMR else genuines
    return trials * point.target >= 1 - 1e-9  # up to rounding
