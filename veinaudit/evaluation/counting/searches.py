"""Each sample's best matches: for identification rates, and for labels that the scores contradict."""

from collections.abc import Iterator

import numpy as np

from veinaudit.comparisons.trials import Pairs, Trials, join
from veinaudit.evaluation.counting import kernels
from veinaudit.evaluation.counting.curves import Curve
from veinaudit.evaluation.counting.kernels import GENUINE, IMPOSTOR

RANKS = (1, 5, 10)
MAX_LISTED = 10_000


class Searches:
    def __init__(self, trials: Trials, curve: Curve) -> None:
        n, self.trials = len(trials.person), trials
        self.mate, self.stranger, self.own_best = np.full((3, n), -np.inf)
        self.strangers = np.zeros(n, np.int64)
        self.top, self.top_finger = np.full((n, max(RANKS)), -np.inf), np.full((n, max(RANKS)), -1, np.int32)
        median, high, self.ordinary = curve.quantiles(IMPOSTOR, [0.5, 0.9, 0.99])
        # As alike as a typical genuine pair, and beyond the impostors' tail (5 deviations, were it normal).
        self.suspicious = max(curve.quantiles(GENUINE, [0.5])[0], np.nextafter(4 * high - 3 * median, np.inf))
        self.suspects: list[Pairs] = []
        self.suspect_count = 0

    def add(self, pairs: Pairs) -> None:
        out = (self.mate, self.stranger, self.strangers, self.top, self.top_finger)
        kernels.add_searches(pairs.probe, pairs.reference, tuple(pairs), self.trials.finger, out)
        if self.trials.symmetric:
            kernels.add_searches(pairs.reference, pairs.probe, tuple(pairs), self.trials.finger, out)
        mates = pairs.take((pairs.kind == GENUINE) & (pairs.reference != pairs.probe))
        for side in (mates.reference, mates.probe):
            np.maximum.at(self.own_best, side, mates.score)
        found = pairs.take((pairs.score >= self.suspicious) & (pairs.kind != GENUINE))
        self.suspect_count += len(found.score)
        found = join([*self.suspects, found])
        best = np.argsort(-found.score, kind="stable")[:MAX_LISTED]
        self.suspects = [Pairs(*(column[best] for column in found))]

    def complete(self) -> np.ndarray:
        """The probes that were compared with at least nine tenths of other people's references."""
        trials = self.trials
        enrolled = trials.references if trials.failed is None else trials.references & ~trials.failed
        own = np.bincount(trials.person[enrolled], minlength=len(trials.subjects))
        complete = trials.probes & (self.strangers >= 0.9 * (enrolled.sum() - own[trials.person]))
        return complete & (self.strangers > 0)

    def ranks(self) -> np.ndarray:
        """Of each probe's own finger among the enrolled fingers. A tie counts against it."""
        return 1 + (self.top >= self.mate[:, None]).sum(axis=1)

    def unmatched(self) -> np.ndarray:
        """Samples whose best genuine score is one that 1% of impostor pairs reach."""
        return np.flatnonzero(np.isfinite(self.own_best) & (self.own_best <= self.ordinary))

    def private_tables(self, method: str) -> Iterator[tuple[str, dict[str, np.ndarray]]]:
        def describe(rows: np.ndarray, prefix: str) -> dict[str, np.ndarray]:
            columns = {"row": rows, "subject": self.trials.subjects[self.trials.person[rows]]}
            if self.trials.names is not None:
                columns["name"] = self.trials.names[rows]
            return {prefix + name: column for name, column in columns.items()}

        [pairs], rows, sign = self.suspects, self.unmatched(), self.trials.sign
        sides = {**describe(pairs.reference, "reference_"), **describe(pairs.probe, "probe_")}
        yield (
            "suspect_pairs",
            {"method": np.full(len(pairs.score), method), **sides, "score": sign * pairs.score},
        )
        best = {"best_genuine_score": sign * self.own_best[rows]}
        yield "unmatched_samples", {"method": np.full(len(rows), method), **describe(rows, ""), **best}
