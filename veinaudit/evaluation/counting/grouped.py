"""One method's error rates by one grouping, under the names of their thresholds."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from veinaudit.comparisons.pairs import GENUINE, KINDS
from veinaudit.config.points import EER, Fixed, OperatingPoint
from veinaudit.evaluation.counting.curves import Curve
from veinaudit.evaluation.counting.groupings import Grouping
from veinaudit.evaluation.counting.histograms import Distributions
from veinaudit.evaluation.counting.tallies import Tally
from veinaudit.evaluation.inference.intervals import Interval
from veinaudit.evaluation.inference.rates import Rate
from veinaudit.evaluation.inference.tradeoff import Along, eer_limits, target_limits


class CommonThresholds(NamedTuple):
    """Those that all groups share."""

    points: np.ndarray
    band: np.ndarray  # the two ends of the referral band
    near: np.ndarray  # [kind, point]: everybody's looser thresholds, which count the near misses


@dataclass(frozen=True)
class GroupThresholds:
    """All thresholds at which groups are tallied, side by side, and the columns that each purpose has."""

    values: np.ndarray  # [kind, group, threshold]
    points: slice
    own_eer: slice
    own_fmr: slice
    band: slice
    reported: slice  # all of the above
    looser: slice  # the group's looser threshold for each of those
    near: slice

    @staticmethod
    def of(
        curves: Sequence[Curve], common: CommonThresholds, common_fmr: OperatingPoint
    ) -> "GroupThresholds":
        by_group = []
        for curve in curves:
            own = [curve.threshold(EER), curve.threshold(common_fmr)]
            reported = np.concatenate([common.points, own, common.band])
            by_group.append(
                [[*reported, *curve.looser(kind, reported), *common.near[kind]] for kind in KINDS]
            )
        points, size = len(common.points), len(reported)
        return GroupThresholds(
            values=np.array(by_group).swapaxes(0, 1),
            points=slice(0, points),
            own_eer=slice(points, points + 1),
            own_fmr=slice(points + 1, points + 2),
            band=slice(points + 2, size),
            reported=slice(0, size),
            looser=slice(size, 2 * size),
            near=slice(2 * size, None),
        )

    @property
    def depths(self) -> np.ndarray:
        """The operating points, and then their near misses."""
        columns = np.arange(self.values.shape[2])
        return np.append(columns[self.points], columns[self.near])

    @property
    def paired(self) -> slice:
        """The operating points and the EER, at which methods are compared."""
        return slice(0, self.own_eer.stop)


class ErrorRates(NamedTuple):
    """All three are [group, threshold]."""

    thresholds: np.ndarray
    fmr: Rate
    fnmr: Rate

    def by_metric(self) -> dict[str, Rate]:
        return {"fmr": self.fmr, "fnmr": self.fnmr}


@dataclass(frozen=True)
class Grouped:
    """Rates that would describe too few people are already withheld."""

    grouping: Grouping
    distributions: Distributions
    tally: Tally
    thresholds: GroupThresholds

    @property
    def at_points(self) -> ErrorRates:
        """At the operating points, whose thresholds all groups share."""
        return self._at(self.thresholds.points)

    @property
    def at_band(self) -> ErrorRates:
        """At the two ends of the referral band."""
        return self._at(self.thresholds.band)

    @property
    def at_own_eer(self) -> ErrorRates:
        return self._at(self.thresholds.own_eer)

    @property
    def at_own_fmr(self) -> ErrorRates:
        """At the threshold that gives each group the common FMR."""
        return self._at(self.thresholds.own_fmr)

    @property
    def near_misses(self) -> dict[str, Rate]:
        """Each rate [group, point] at everybody's looser threshold for it."""
        near = {metric: rate[:, self.thresholds.near] for metric, rate in self._tallied.items()}
        return {metric: rate.borrowing(rate) for metric, rate in near.items()}

    @property
    def impostors(self) -> np.ndarray:
        """Each group's scored impostor pairs."""
        return self._rates.fmr.trials[:, 0]

    @property
    def genuines(self) -> np.ndarray:
        return self._rates.fnmr.trials[:, 0]

    @property
    def base_rate(self) -> np.ndarray:
        """The share of each group's pairs that are genuine, with both kinds counted as often."""
        genuines = self.genuines * self.grouping.rule.turns
        return genuines / np.maximum(genuines + self.impostors, 1)

    @cached_property
    def eer(self) -> Interval:
        """[group, 1]"""
        rates = self.at_own_eer
        limits = [eer_limits(*self._traced(rates, group, 0)) for group in range(len(self.grouping.labels))]
        return _around((rates.fmr.value + rates.fnmr.value) / 2, limits)

    def at_target(self, point: OperatingPoint, rates: ErrorRates, column: int) -> Interval:
        """The rate [group, 1] that `point` leaves free, where this column's threshold was fitted to it."""
        free = (rates.fnmr if point.fixed is Fixed.FMR else rates.fmr)[:, [column]]
        if point.target == 0:  # no population has such a threshold, so the limits are for this one
            return free.interval()
        limits = []
        for group in range(len(self.grouping.labels)):
            fmr, fnmr = self._traced(rates, group, column)
            curves = (fmr, fnmr) if point.fixed is Fixed.FMR else (fnmr.backwards(), fmr.backwards())
            limits.append(target_limits(*curves, point.target))
        return _around(free.value, limits)

    def along(self, sweep: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """FMR and FNMR [group, threshold], read off the curves."""
        rates = np.array([curve.rates(sweep) for curve in self.distributions.curves])
        fmr, fnmr = rates.transpose(1, 0, 2)
        fmr[np.isnan(self.impostors)] = np.nan
        fnmr[np.isnan(self.genuines)] = np.nan
        return fmr, fnmr

    def reported(self, tallied: Rate) -> Rate:
        """A rate from the tally, at the reported thresholds and with what it borrows from the looser ones."""
        return tallied[..., self.thresholds.reported].borrowing(tallied[..., self.thresholds.looser])

    @cached_property
    def _tallied(self) -> dict[str, Rate]:
        publishable = self.grouping.publishable
        return {"fmr": publishable(self.tally.fmr()), "fnmr": publishable(self.tally.fnmr())}

    @cached_property
    def _rates(self) -> ErrorRates:
        fmr, fnmr = map(self.reported, self._tallied.values())
        return ErrorRates(self.thresholds.values[GENUINE], fmr, fnmr)

    def _at(self, columns: slice) -> ErrorRates:
        thresholds, fmr, fnmr = self._rates
        return ErrorRates(thresholds[:, columns], fmr[:, columns], fnmr[:, columns])

    def _traced(self, rates: ErrorRates, group: int, column: int) -> tuple[Along, Along]:
        fmr, fnmr = self.distributions.curves[group].all_rates()
        return Along(fmr, rates.fmr[group, column].sizes), Along(fnmr, rates.fnmr[group, column].sizes)


def _around(value: np.ndarray, limits: list[tuple[float, float]]) -> Interval:
    """Where scores tie, the curve moves in steps that the limits may fall short of."""
    low, high = np.array(limits).T[..., None]
    return Interval(value, np.minimum(low, value), np.maximum(high, value))
