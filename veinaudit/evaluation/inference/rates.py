"""Error rates whose uncertainty counts people, not pairs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np
from scipy.special import betaincinv, ndtri, stdtrit

from veinaudit.config.points import Fixed, OperatingPoint
from veinaudit.datasets.people import MIN_PEOPLE
from veinaudit.evaluation.inference.intervals import ALPHA, Interval, allow_undefined, mixture

# FMR allows for a kind of person whom the sample may have missed. The coverage study set these.
RARE_SHARE = 0.02  # of the population
RARE_PRONENESS = 100  # their FMR, as a multiple of the observed one
RARE_CAUTION = 10  # the allowance fades once the chance of having missed them is under one in this many


@dataclass(frozen=True)
class Rate:
    """An array of rates, with what their intervals need. All fields have one shape."""

    errors: np.ndarray
    trials: np.ndarray
    variance: np.ndarray
    people: np.ndarray
    meetings: np.ndarray  # distinct pairs of people compared; 0 where each trial has one person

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

    def grown(self, factor: np.ndarray) -> "Rate":
        """The same rates, had they come from `factor` times as many people."""
        return Rate(
            errors=self.errors * factor,
            trials=self.trials * factor,
            variance=self.variance / factor**2 * factor,
            people=self.people * factor,
            meetings=self.meetings * factor,
        )

    @property
    @allow_undefined
    def value(self) -> np.ndarray:
        return self.errors / self.trials

    @property
    def units(self) -> np.ndarray:
        """How many could err independently: pairs of people for FMR, and people otherwise."""
        return np.where(self.meetings > 0, self.meetings, self.people)

    @allow_undefined
    def effective_trials(self, alpha: Any = ALPHA) -> np.ndarray:
        """The number of independent trials that would be as uncertain."""
        p = self.value
        independent = np.minimum(self.trials, p * (1 - p) / self.variance)
        z = ndtri(alpha / 2)
        t = stdtrit(self.people - 1, alpha / 2)
        return np.where(self.variance > 0, independent * (z / t) ** 2, self.units)

    @allow_undefined
    def korn_graubard(self, alpha: Any = ALPHA) -> Interval:
        """Clopper-Pearson limits at the effective number of trials (Korn and Graubard, 1998)."""
        p = self.value
        n = self.effective_trials(alpha)
        x = p * n
        low = np.where(p == 0, 0, betaincinv(x, n - x + 1, alpha / 2))
        high = np.where(p == 1, 1, 1 - betaincinv(n - x, x + 1, alpha / 2))
        too_few = self.people < MIN_PEOPLE
        low = np.where(too_few, np.nan, low)
        high = np.where(too_few, np.nan, high)
        return Interval(np.broadcast_to(p, low.shape), low, high)

    @allow_undefined
    def interval(self, alpha: Any = ALPHA, rare_person: bool = True) -> Interval:
        """Korn-Graubard, with the upper limit raised for the people whom the sample may have missed."""
        p, low, high = self.korn_graubard(alpha)
        # One more unit, which always errs.
        units = self.units
        weight = 1 / (units + 1)
        mean = p * (1 - weight) + weight
        variance = self.variance * (1 - weight) ** 2
        variance = variance + (weight * (1 - p)) ** 2 * units / (units + 2)
        if rare_person:
            extra = self._rare_person(p) * (1 - weight)
            mean = mean + extra
            variance = variance + extra**2 * self.people / (self.people + 2)
        return Interval(p, low, np.maximum(high, _beta_upper_limit(mean, variance, alpha)))

    def _rare_person(self, p: np.ndarray) -> np.ndarray:
        """What one more person, who is often falsely matched, would add to an FMR."""
        chance_missed = (1 - RARE_SHARE) ** self.people
        share_of_pairs = 2 / (self.people + 1)
        share = share_of_pairs * np.minimum(1, RARE_CAUTION * chance_missed)
        excess = np.minimum(1, RARE_PRONENESS * p) - p
        return np.where(self.meetings > 0, share, 0) * excess


def _beta_upper_limit(mean: np.ndarray, variance: np.ndarray, alpha: Any) -> np.ndarray:
    size = mean * (1 - mean) / variance - 1
    limit = 1 - betaincinv((1 - mean) * size, mean * size, alpha / 2)
    return np.where(size > 0, limit, 1)


@allow_undefined
def jackknife(
    errors: np.ndarray,
    trials: np.ndarray,
    totals: tuple[Any, Any] | None = None,
    people: int | None = None,
    meetings: int = 0,
) -> Rate:
    """A rate at each threshold, with its variance from leaving out one person at a time.

    Parameters
    ----------
    errors : (people, thresholds) array
    trials : (people,) array
        These count the trials that each person takes part in.
    totals : (errors, trials), optional
        With each trial counted once, where trials have two people.
    people : int, optional
        The head count, if it is not the number of people with trials.
    meetings : int
        Distinct pairs of people compared.
    """
    active = trials > 0
    errors = errors[active].astype(float)
    trials = trials[active, None].astype(float)
    all_errors, all_trials = totals or (errors.sum(axis=0), trials.sum())
    p = all_errors / np.float64(all_trials)
    if not active.any():
        variance = p  # undefined too
    elif (trials == all_trials).any():  # one person is in every trial: in effect, a single observation
        variance = p * (1 - p)
        meetings = min(meetings, 1)
    else:
        left_out = (all_errors - errors) / (all_trials - trials)
        variance = (len(trials) - 1) * left_out.var(axis=0)
        variance[(left_out == left_out[0]).all(axis=0)] = 0  # exactly, not up to rounding
    if people is None:
        people = len(trials)
    parts = np.broadcast_arrays(all_errors, all_trials, variance, people, meetings)
    return Rate(*(part.astype(float) for part in parts))


def equal_error_rate(fmr: Rate, fnmr: Rate) -> Interval:
    """From both rates at the EER's threshold. At any threshold, the true EER lies between the two."""
    a = fmr.interval(rare_person=False)
    b = fnmr.interval()
    return Interval((a.value + b.value) / 2, np.minimum(a.low, b.low), np.maximum(a.high, b.high))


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
