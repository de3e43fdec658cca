"""One method's error rates by one grouping, under the names of their thresholds."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from veinaudit.config.points import EER, OperatingPoint
from veinaudit.evaluation.counting.curves import Curve
from veinaudit.evaluation.counting.groupings import Grouping
from veinaudit.evaluation.counting.histograms import Distributions
from veinaudit.evaluation.counting.tallies import Tally
from veinaudit.evaluation.inference.rates import Rate


@dataclass(frozen=True)
class GroupThresholds:
    """All thresholds at which groups are tallied, side by side, and the columns that each purpose has."""

    values: np.ndarray  # [group, threshold]
    points: slice
    band: slice
    own_eer: slice
    own_fmr: slice

    @staticmethod
    def of(
        curves: Sequence[Curve], points: np.ndarray, band: np.ndarray, common_fmr: OperatingPoint
    ) -> "GroupThresholds":
        values = [[*points, *band, curve.threshold(EER), curve.threshold(common_fmr)] for curve in curves]
        own = len(points) + len(band)
        return GroupThresholds(
            values=np.array(values),
            points=slice(0, len(points)),
            band=slice(len(points), own),
            own_eer=slice(own, own + 1),
            own_fmr=slice(own + 1, own + 2),
        )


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

    def along(self, sweep: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """FMR and FNMR [group, threshold], read off the curves."""
        rates = np.array([curve.rates(sweep) for curve in self.distributions.curves])
        fmr, fnmr = rates.transpose(1, 0, 2)
        fmr[np.isnan(self.impostors)] = np.nan
        fnmr[np.isnan(self.genuines)] = np.nan
        return fmr, fnmr

    @cached_property
    def _rates(self) -> ErrorRates:
        fmr = self.grouping.publishable(self.tally.fmr())
        fnmr = self.grouping.publishable(self.tally.fnmr())
        return ErrorRates(self.thresholds.values, fmr, fnmr)

    def _at(self, columns: slice) -> ErrorRates:
        thresholds, fmr, fnmr = self._rates
        return ErrorRates(thresholds[:, columns], fmr[:, columns], fnmr[:, columns])
