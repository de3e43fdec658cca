"""Errors at one threshold, by what is known of a pair's two images."""

import numpy as np
import pandas as pd

from veinaudit.comparisons.pairs import GENUINE, KINDS, Pairs
from veinaudit.comparisons.trials import ABSENT
from veinaudit.evaluation.inference.quality import discard_cuts


class CaptureCounts:
    def __init__(self, captures: pd.DataFrame, person: np.ndarray, people: int, threshold: float) -> None:
        quality = captures["quality"].to_numpy(float)
        self.threshold = threshold
        self.cuts = discard_cuts(quality[person != ABSENT])
        self.discarded = quality[:, None] < self.cuts  # [sample, cut]; never an image without a grade
        self.doubtful = captures["doubtful"].to_numpy(bool)
        # The genuine pairs that each cut leaves, and those of them that are rejected: [person, cut].
        self.left, self.rejected = np.zeros((2, people, len(self.cuts)), int)
        # The pairs with a doubtful image, and those of them that are errors, by kind.
        self.doubtful_trials, self.doubtful_errors = np.zeros((2, len(KINDS)), int)

    def add(self, pairs: Pairs) -> None:
        mates = pairs.take(pairs.kind == GENUINE)
        left = ~(self.discarded[mates.reference] | self.discarded[mates.probe])
        rejected = left & (mates.score[:, None] <= self.threshold)
        for table, marked in ((self.left, left), (self.rejected, rejected)):
            for cut, chosen in enumerate(marked.T):
                table[:, cut] += np.bincount(mates.probe_person[chosen], minlength=len(table))

        doubtful = np.flatnonzero(self.doubtful.take(pairs.reference) | self.doubtful.take(pairs.probe))
        kind = pairs.kind[doubtful]
        wrong = (pairs.score[doubtful] > self.threshold) != (kind == GENUINE)
        self.doubtful_trials += np.bincount(kind, minlength=len(KINDS))
        self.doubtful_errors += np.bincount(kind[wrong], minlength=len(KINDS))
