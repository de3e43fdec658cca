"""Labels that the scores contradict: impostors that look like one finger, and samples that match nothing."""

import numpy as np

from veinaudit.comparisons.pairs import GENUINE, IMPOSTOR, Pairs, join
from veinaudit.evaluation.counting.curves import Curve

MAX_LISTED = 10_000
TAIL_REACH = 3  # times the distance from the impostors' median to their 90% point: 5 deviations, if normal
ORDINARY = 0.99  # the share of impostor scores that a sample's best genuine score should exceed


class LabelChecks:
    def __init__(self, samples: int, curve: Curve) -> None:
        median, high, self.ordinary = curve.quantiles(IMPOSTOR, [0.5, 0.9, ORDINARY])
        end_of_tail = (1 + TAIL_REACH) * high - TAIL_REACH * median
        [typical_genuine] = curve.quantiles(GENUINE, [0.5])
        self.suspicious = max(typical_genuine, np.nextafter(end_of_tail, np.inf))
        self.best_genuine = np.full(samples, -np.inf)
        self.suspect_count = 0
        self._suspects: list[Pairs] = []

    def add(self, pairs: Pairs) -> None:
        mates = pairs.take((pairs.kind == GENUINE) & (pairs.reference != pairs.probe))
        np.maximum.at(self.best_genuine, mates.reference, mates.score)
        np.maximum.at(self.best_genuine, mates.probe, mates.score)
        found = pairs.take((pairs.score >= self.suspicious) & (pairs.kind != GENUINE))
        self.suspect_count += len(found.score)
        so_far = join([*self._suspects, found])
        most_alike = np.argsort(-so_far.score, kind="stable")[:MAX_LISTED]
        self._suspects = [so_far.take(most_alike)]

    def suspects(self) -> Pairs:
        """Pairs of different fingers that are as alike as a typical genuine pair, most alike first."""
        return join(self._suspects)

    def unmatched(self) -> np.ndarray:
        """The samples whose best genuine score is one that ordinary impostors reach."""
        return np.flatnonzero(np.isfinite(self.best_genuine) & (self.best_genuine <= self.ordinary))
