"""Rates whose uncertainty counts people, not pairs. docs/formulas.md derives each step."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy.special import betaincinv, ndtri, stdtrit

from veinaudit.evaluation.cohort import MIN_PEOPLE

ALPHA = 0.05
RARE, PRONE = 0.02, 100  # FMR allows for a kind of person this rare, with this many times the observed rate

quiet = np.errstate(divide="ignore", invalid="ignore", over="ignore")  # 0 / 0 is undefined, on purpose


class Interval(NamedTuple):
    value: np.ndarray
    low: np.ndarray
    high: np.ndarray

    def at(self, index: Any) -> "Interval":
        return Interval(*(part[index] for part in self))

    def complement(self) -> "Interval":
        return Interval(1 - self.value, 1 - self.high, 1 - self.low)

    def times(self, factor: Any) -> "Interval":
        return Interval(*(part * factor for part in self))


@dataclass(frozen=True)
class Rate:
    """An array of rates, with what their intervals need. All fields have one shape."""

    errors: np.ndarray
    trials: np.ndarray
    variance: np.ndarray
    people: np.ndarray
    meetings: np.ndarray  # distinct pairs of people compared; 0 where each trial has one person

    def __getitem__(self, index: Any) -> "Rate":
        return Rate(*(part[index] for part in vars(self).values()))

    @staticmethod
    def stack(rates: Sequence["Rate"]) -> "Rate":
        return Rate(*map(np.stack, zip(*(vars(rate).values() for rate in rates), strict=True)))

    def hidden(self) -> "Rate":
        """Without the counts of so few people that they would describe a person."""
        few = (self.people < MIN_PEOPLE) & (self.trials > 0)
        return replace(
            self, errors=np.where(few, np.nan, self.errors), trials=np.where(few, np.nan, self.trials)
        )

    def grown(self, factor: np.ndarray) -> "Rate":
        """The same rates, had they come from `factor` times as many people."""
        parts = (self.errors, self.trials, self.variance / factor**2, self.people, self.meetings)
        return Rate(*(part * factor for part in parts))

    @property
    @quiet
    def value(self) -> np.ndarray:
        return self.errors / self.trials

    @property
    def units(self) -> np.ndarray:
        return np.where(self.meetings > 0, self.meetings, self.people)

    @quiet
    def effective_trials(self, alpha: Any = ALPHA) -> np.ndarray:
        p = self.value
        shrink = (ndtri(alpha / 2) / stdtrit(self.people - 1, alpha / 2)) ** 2
        independent = np.minimum(self.trials, p * (1 - p) / self.variance)
        return np.where(self.variance > 0, independent * shrink, self.units)

    @quiet
    def korn_graubard(self, alpha: Any = ALPHA) -> Interval:
        """Clopper-Pearson limits at the effective number of trials."""
        p, n = self.value, self.effective_trials(alpha)
        low = np.where(p == 0, 0, betaincinv(p * n, n - p * n + 1, alpha / 2))
        high = np.where(p == 1, 1, 1 - betaincinv(n - p * n, p * n + 1, alpha / 2))
        low, high = (np.where(self.people < MIN_PEOPLE, np.nan, limit) for limit in (low, high))
        return Interval(np.broadcast_to(p, low.shape), low, high)

    @quiet
    def interval(self, alpha: Any = ALPHA, rare_person: bool = True) -> Interval:
        """Korn-Graubard, with the upper limit raised for the people whom the sample may have missed."""
        p, low, high = self.korn_graubard(alpha)
        # One more unit that always errs: a person for FNMR, a pair of people for FMR.
        w = 1 / (self.units + 1)
        mean = p * (1 - w) + w
        variance = self.variance * (1 - w) ** 2 + (w * (1 - p)) ** 2 * self.units / (self.units + 2)
        if rare_person:
            # One more person who is often falsely matched, for as long as the sample could lack one.
            share = 2 / (self.people + 1) * np.minimum(1, 10 * (1 - RARE) ** self.people)
            extra = (self.meetings > 0) * share * (np.minimum(1, PRONE * p) - p) * (1 - w)
            mean, variance = mean + extra, variance + extra**2 * self.people / (self.people + 2)
        size = mean * (1 - mean) / variance - 1
        raised = np.where(size > 0, 1 - betaincinv((1 - mean) * size, mean * size, alpha / 2), 1)
        return Interval(p, low, np.maximum(high, raised))


@quiet
def jackknife(
    errors: np.ndarray,
    trials: np.ndarray,
    totals: tuple[Any, Any] | None = None,
    people: int | None = None,
    meetings: int = 0,
) -> Rate:
    """Leave out one person at a time.

    `errors` (people, thresholds) and `trials` (people,) count the trials that each person takes part in.
    Where trials are shared, `totals` gives the errors and trials with each counted once.
    """
    errors, trials = errors[trials > 0].astype(float), trials[trials > 0, None].astype(float)
    wrong, total = totals or (errors.sum(axis=0), trials.sum())
    n, p = len(trials), wrong / np.float64(total)
    without = (wrong - errors) / (total - trials)
    variance = (n - 1) * without.var(axis=0) if n else p
    if n and (without == without[0]).all(axis=0).any():  # exactly, not up to rounding
        variance = np.where((without == without[0]).all(axis=0), 0, variance)
    if (trials == total).any():  # one person is in every trial: in effect, a single observation
        variance, meetings = p * (1 - p), min(meetings, 1)
    parts = np.broadcast_arrays(wrong, total, variance, n if people is None else people, meetings)
    return Rate(*(part.astype(float) for part in parts))


def total(a: Interval, b: Interval) -> Interval:
    """a + b, by the method of variance estimates recovery (MOVER)."""
    value = a.value + b.value
    below, above = np.hypot(a.value - a.low, b.value - b.low), np.hypot(a.high - a.value, b.high - b.value)
    return Interval(value, value - below, value + above)


def difference(a: Interval, b: Interval) -> Interval:
    return total(a, Interval(-b.value, -b.high, -b.low))


@quiet
def ratio(a: Interval, b: Interval) -> Interval:
    """a / b by MOVER, in a form that has no 0 / 0 where an upper limit is twice its estimate."""

    def lower(top: Interval, bottom: Interval) -> np.ndarray:
        q = top.value * bottom.value
        x, y = top.low * (2 * top.value - top.low), bottom.high * (2 * bottom.value - bottom.high)
        return np.where((top.low == 0) & ~np.isnan(y), 0, x / (q + np.sqrt(np.maximum(q * q - x * y, 0))))

    return Interval(a.value / b.value, lower(a, b), 1 / lower(b, a))


def equal_error_interval(fmr: Rate, fnmr: Rate) -> Interval:
    """From both rates at the EER's threshold. At any threshold, the true EER lies between the two."""
    a, b = fmr.interval(rare_person=False), fnmr.interval()
    return Interval((a.value + b.value) / 2, np.minimum(a.low, b.low), np.maximum(a.high, b.high))


def holm(p: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """Holm's adjusted p-values, weighted. A test that could not be run (NaN) is not part of the family."""
    weights = np.ones(len(p)) if weights is None else weights
    order = np.argsort(p / weights)[: np.count_nonzero(~np.isnan(p))]
    remaining = weights[order][::-1].cumsum()[::-1]
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.minimum(1, np.maximum.accumulate((p / weights)[order] * remaining))
    return adjusted
