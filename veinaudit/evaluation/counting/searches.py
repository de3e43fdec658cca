"""Each probe's search among all references, for the identification rates."""

import numpy as np

from extractors.compiling import njit
from veinaudit.comparisons.pairs import GENUINE, Pairs
from veinaudit.comparisons.trials import Trials

RANKS = (1, 5, 10)
# A list of sampled pairs holds no searches. These shares tell it from a full one with a few failures.
MIN_SEARCHED = 0.9  # of other people's references, for a probe's search to be complete
MIN_COMPLETE = 0.8  # of the probes that met anybody else
MIN_MATED = 0.5  # of the probes that met their own finger


class Searches:
    """Arrays have an entry for each sample, as a probe."""

    def __init__(self, trials: Trials) -> None:
        samples = len(trials.person)
        self.trials = trials
        self.best_mate = np.full(samples, -np.inf)
        self.best_stranger = np.full(samples, -np.inf)
        self.strangers = np.zeros(samples, np.int64)  # other people's references that it met
        self.rival_scores = np.full((samples, max(RANKS)), -np.inf)  # of the best wrong fingers, best first
        self.rival_fingers = np.full((samples, max(RANKS)), -1, np.int32)

    def add(self, pairs: Pairs) -> None:
        out = (self.best_mate, self.best_stranger, self.strangers, self.rival_scores, self.rival_fingers)
        for probed in pairs.as_probed(self.trials.direction):
            _add_searches(probed, self.trials.finger, out)

    def complete(self) -> np.ndarray:
        """The probes that were compared with nearly all of other people's references."""
        trials = self.trials
        enrolled = trials.references
        if trials.failed is not None:
            enrolled = enrolled & ~trials.failed
        by_person = np.bincount(trials.person[enrolled], minlength=len(trials.subjects))
        of_others = enrolled.sum() - by_person[trials.person]
        return trials.probes & (self.strangers > 0) & (self.strangers >= MIN_SEARCHED * of_others)

    def mated(self) -> np.ndarray:
        """The complete searches in which the probe's own finger is enrolled."""
        return self.complete() & np.isfinite(self.best_mate)

    def are_representative(self) -> bool:
        """Whether enough searches are complete for their rates to stand for the data."""
        mated = self.mated().sum()
        most_complete = self.complete().sum() >= MIN_COMPLETE * np.count_nonzero(self.strangers)
        most_mated = mated >= MIN_MATED * np.isfinite(self.best_mate).sum()
        return bool(mated and most_complete and most_mated)

    def ranks(self) -> np.ndarray:
        """Of each probe's own finger among the enrolled fingers. A tie counts against it."""
        return 1 + (self.rival_scores >= self.best_mate[:, None]).sum(axis=1)


@njit(cache=True, nogil=True)
def _add_searches(pairs: Pairs, finger: np.ndarray, out: tuple) -> None:
    references, probes, reference_person, probe_person, scores, kind = pairs
    best_mate, best_stranger, strangers, rival_scores, rival_fingers = out
    last = rival_scores.shape[1] - 1
    for i in range(len(scores)):
        probe = probes[i]
        score = scores[i]
        if kind[i] == GENUINE:
            if probe != references[i]:
                best_mate[probe] = max(best_mate[probe], score)
            continue
        # A person's other fingers are no strangers, but they are in the gallery.
        if reference_person[i] != probe_person[i]:
            best_stranger[probe] = max(best_stranger[probe], score)
            strangers[probe] += 1
        if score > rival_scores[probe, last]:
            _enter_rival(rival_scores[probe], rival_fingers[probe], score, finger[references[i]])


@njit(cache=True, nogil=True)
def _enter_rival(scores: np.ndarray, fingers: np.ndarray, score: float, finger: int) -> None:
    """Keep a ranking in which each finger has the score of its best sample."""
    place = 0
    while place < len(scores) - 1 and fingers[place] != finger:
        place += 1
    if score <= scores[place]:
        return
    while place > 0 and scores[place - 1] < score:
        scores[place] = scores[place - 1]
        fingers[place] = fingers[place - 1]
        place -= 1
    scores[place] = score
    fingers[place] = finger
