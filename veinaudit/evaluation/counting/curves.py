"""Errors against the threshold, and the threshold of each operating point."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from veinaudit.comparisons.pairs import GENUINE, IMPOSTOR
from veinaudit.config.points import EER, Fixed, OperatingPoint
from veinaudit.evaluation.inference.intervals import allow_undefined
from veinaudit.evaluation.inference.paired import slope_window
from veinaudit.evaluation.inference.rates import errors_allowed, looser_errors

MARGIN = 1e-6  # relative; enough to stay below a score in single precision


@dataclass(frozen=True)
class Curve:
    thresholds: np.ndarray  # ascending; the first is below every score
    below: np.ndarray  # [IMPOSTOR or GENUINE, threshold]: scores that do not exceed it

    @staticmethod
    def from_counts(scores: np.ndarray, counts: np.ndarray) -> "Curve":
        """From how often each score occurs: [IMPOSTOR or GENUINE, score]. Scores may repeat."""
        thresholds, place = np.unique(scores, return_inverse=True)
        merged = [np.bincount(place, weights) for weights in counts]
        return Curve(thresholds, np.cumsum(merged, axis=1).astype(np.int64))

    @property
    def impostors(self) -> int:
        return int(self.below[IMPOSTOR, -1])

    @property
    def genuines(self) -> int:
        return int(self.below[GENUINE, -1])

    @property
    def eer(self) -> float:
        return float(np.mean(self.rates(self.threshold(EER))))

    @allow_undefined
    def rates(self, thresholds: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
        """FMR and FNMR, at thresholds that the curve holds."""
        place = self._places(thresholds)
        false_matches = self.impostors - self.below[IMPOSTOR, place]
        false_non_matches = self.below[GENUINE, place]
        return false_matches / self.impostors, false_non_matches / self.genuines

    @allow_undefined
    def all_rates(self) -> tuple[np.ndarray, np.ndarray]:
        """FMR and FNMR at each of the thresholds."""
        return 1 - self.below[IMPOSTOR] / self.impostors, self.below[GENUINE] / self.genuines

    def looser(self, kind: int, thresholds: np.ndarray) -> np.ndarray:
        """For each threshold, one at which pairs of this kind err often enough to show who errs."""
        errors, trials = self._errors(kind, self._places(thresholds))
        loosest = self.thresholds[self._last_with(kind, looser_errors(errors, trials))]
        return np.fmax(thresholds, loosest) if kind == GENUINE else np.fmin(thresholds, loosest)

    @allow_undefined
    def slope(self, kind: int, threshold: float) -> tuple[float, int]:
        """How far the other rate falls as this kind's rises around a threshold, and over how many errors."""
        errors, trials = self._errors(kind, self._places(threshold))
        ends = self._last_with(kind, slope_window(errors, trials))
        own, _ = self._errors(kind, ends)
        # Ties can put both ends in one step of the curve. The step after it then gives the slope.
        if own[0] == own[1]:
            all_errors, _ = self._errors(kind, np.arange(len(self.thresholds)))
            ends[1] = self._last_with(kind, all_errors[all_errors > own[0]].min(initial=trials))
        fmr, fnmr = (np.ptp(rates[ends]) for rates in self.all_rates())
        slope = fmr / fnmr if kind == GENUINE else fnmr / fmr
        return float(np.nan_to_num(slope)), int(np.ptp(self._errors(kind, ends)[0]))

    def _places(self, thresholds: np.ndarray | float) -> np.ndarray:
        return np.maximum(np.searchsorted(self.thresholds, thresholds, "right") - 1, 0)

    def _errors(self, kind: int, places: np.ndarray) -> tuple[np.ndarray, int]:
        """And the trials. Any pair that is not genuine goes by the impostors."""
        if kind == GENUINE:
            return self.below[GENUINE, places], self.genuines
        return self.impostors - self.below[IMPOSTOR, places], self.impostors

    def _last_with(self, kind: int, errors: np.ndarray) -> np.ndarray:
        """The loosest place at which there are no more than so many errors."""
        if kind == GENUINE:
            return np.searchsorted(self.below[GENUINE], errors, "right") - 1
        return np.searchsorted(self.below[IMPOSTOR], self.impostors - errors)

    def quantiles(self, kind: int, shares: Sequence[float] | np.ndarray) -> np.ndarray:
        """To the resolution of the bins. NaN where there is no score of that kind."""
        below = self.below[kind]
        ranks = np.maximum(np.asarray(shares) * below[-1], 1)
        return np.append(self.thresholds, np.nan)[np.searchsorted(below, ranks)]

    def crossing(self, point: OperatingPoint) -> int:
        """The first threshold at which FMR is low enough, FNMR is too high, or FNMR has reached FMR."""
        if point.fixed is Fixed.FMR:
            rejections = self.impostors - errors_allowed(point, self.impostors)
            return int(np.searchsorted(self.below[IMPOSTOR], rejections))
        if point.fixed is Fixed.FNMR:
            allowed = errors_allowed(point, self.genuines)
            return int(np.searchsorted(self.below[GENUINE], allowed, "right"))
        # FNMR + (1 - FMR) >= 1, multiplied out. Floats, since the products can pass 2**63.
        impostors, genuines = float(self.impostors), float(self.genuines)
        rejected = self.below[IMPOSTOR] * genuines + self.below[GENUINE] * impostors
        return int(np.searchsorted(rejected, impostors * genuines))

    def threshold(self, point: OperatingPoint) -> float:
        """The threshold of an EER, FMR or FNMR point. NaN if the pairs that it needs are lacking."""
        if point.fixed is not Fixed.FNMR and not self.impostors:
            return np.nan
        if point.fixed is not Fixed.FMR and not self.genuines:
            return np.nan
        place = self.crossing(point)
        if point.fixed is Fixed.FNMR:
            place -= 1
        if point.fixed is Fixed.EER and self._imbalance(place - 1) <= self._imbalance(place):
            # Of the thresholds with those same rates, the lowest: the others are not among these scores.
            rejected = self.below.sum(axis=0)
            place = int(np.searchsorted(rejected, rejected[place - 1]))
        return float(self.thresholds[place])

    def _imbalance(self, place: int) -> int:
        """|FMR - FNMR| x impostors x genuines, in whole numbers so that a tie is exact."""
        false_matches = self.impostors - int(self.below[IMPOSTOR, place])
        false_non_matches = int(self.below[GENUINE, place])
        return abs(false_matches * self.genuines - false_non_matches * self.impostors)


def below_all(lowest: float) -> float:
    """A threshold that even the lowest score passes."""
    return lowest - MARGIN * max(1, abs(lowest))


def threshold_among(impostor_scores: np.ndarray, point: OperatingPoint) -> float:
    """The threshold of an FMR point, from a few scores in memory."""
    scores = np.append(below_all(impostor_scores.min()), impostor_scores)
    counts = np.zeros((2, len(scores)))
    counts[IMPOSTOR, 1:] = 1
    return Curve.from_counts(scores, counts).threshold(point)
