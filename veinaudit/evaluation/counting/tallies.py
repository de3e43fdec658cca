"""Errors and trials by person at chosen thresholds: all that intervals, tests and shuffles need."""

from typing import Any

import numpy as np

from veinaudit.comparisons.trials import Pairs
from veinaudit.evaluation.cohort import Attribute
from veinaudit.evaluation.counting import kernels
from veinaudit.evaluation.counting.curves import find_bins
from veinaudit.evaluation.counting.kernels import ACCEPTED, APART, GENUINE, IMPOSTOR, MEETINGS, TRIALS
from veinaudit.evaluation.inference.intervals import Rate, jackknife

MAX_PAIRED = 300  # up to this many people, counts are also kept for every pair of them


class Meetings:
    """Finds the first comparison of each pair of people.

    Beyond 46,000 people the bits are shared. That can only miss meetings, which widens intervals.
    """

    def __init__(self, people: int) -> None:
        self.people, self.seen = people, np.zeros(min(people**2 // 8 + 1, 2**28 - 57), np.uint8)

    def first(self, pairs: Pairs) -> np.ndarray:
        new = np.empty(len(pairs.score), bool)
        kernels.mark_meetings(pairs.one, pairs.other, self.people, self.seen, new)
        return new


class Tally:
    """One attribute's counts. `thresholds` has a row for each group."""

    def __init__(self, attribute: Attribute, thresholds: np.ndarray, both: bool) -> None:
        self.attribute, self.thresholds, self.both = attribute, np.array(thresholds, float, order="C"), both
        people, columns = len(attribute.codes), ACCEPTED + thresholds.shape[1]
        self.own = np.zeros((3, people, columns), np.int32)
        self.across = np.zeros((2, people, len(attribute.groups), columns), np.int32)

    def add(self, pairs: Pairs, new: np.ndarray) -> None:
        new = np.pad(new, (0, len(pairs.score) - len(new)))  # a mirrored pair is no new meeting
        kernels.add_tally(tuple(pairs), new, self.attribute.codes, self.thresholds, (self.own, self.across))

    def _own_rates(self, errors: np.ndarray, trials: np.ndarray) -> Rate:
        return Rate.stack([jackknife(errors[people], trials[people]) for people in self.attribute.members])

    def fnmr(self) -> Rate:
        """[group, threshold], as are the other rates."""
        counts = self.own[GENUINE]
        return self._own_rates(counts[:, [TRIALS]] - counts[:, ACCEPTED:], counts[:, TRIALS])

    def apart(self) -> Rate:
        """The share accepted among pairs of two fingers of one person."""
        return self._own_rates(self.own[APART, :, ACCEPTED:], self.own[APART, :, TRIALS])

    def genuine_between(self, low: int, high: int) -> Rate:
        return self._own_rates(_between(self.own[GENUINE], low, high), self.own[GENUINE, :, TRIALS])

    def impostors(self, g: int, h: int | None) -> tuple[np.ndarray, np.ndarray, Any]:
        """Counts by person, their total, and the head count, for pairs of group g with h (None: anybody)."""
        members = self.attribute.members
        people, own = members[g], self.own[IMPOSTOR, members[g]]
        if h is None:
            probing = self.across[0, people].sum(axis=1) + own
            counts = self.across[1, :, g].astype(np.int64)
            counts[people] += probing
            return counts, probing.sum(axis=0), np.count_nonzero(probing[:, TRIALS])
        mine = self.across[:, people, h].sum(axis=0)
        if g == h:
            counts = mine + own
            return counts, mine.sum(axis=0) // 2 + own.sum(axis=0), np.count_nonzero(counts[:, TRIALS])
        theirs = self.across[:, members[h], g].sum(axis=0)
        heads = min(np.count_nonzero(side[:, TRIALS]) for side in (mine, theirs))
        return np.vstack([mine, theirs]), mine.sum(axis=0), heads

    def pair_fmr(self, g: int, h: int | None, band: tuple[int, int] | None = None) -> Rate:
        counts, total, people = self.impostors(g, h)
        errors, wrong = (_between(c, *band) if band else c[..., ACCEPTED:] for c in (counts, total))
        meetings = total[MEETINGS]
        if h is None:  # a meeting was counted for whichever side came first, so take both sides
            sides = self.across[:, self.attribute.members[g], :, MEETINGS]
            meetings = sides.sum() - sides[:, :, g].sum() // 2
        return jackknife(errors, counts[:, TRIALS], (wrong, total[TRIALS]), people, meetings)

    def fmr(self, band: tuple[int, int] | None = None) -> Rate:
        """With `band`, the share of impostor pairs between those two thresholds."""
        groups = range(len(self.attribute.groups))
        return Rate.stack([self.pair_fmr(g, g if self.both else None, band) for g in groups])

    def is_crossed(self) -> bool:
        """Are people compared across groups about as often as within them? Shuffling assumes so."""
        sizes, trials = self.attribute.sizes, self.across[..., TRIALS].sum(axis=0)
        within = trials[np.arange(len(trials)), self.attribute.codes].sum()
        possible = (sizes * (sizes - 1)).sum()
        across, possible_across = trials.sum() - within, sizes.sum() * (sizes.sum() - 1) - possible
        a, b = float(within) * possible_across, float(across) * possible
        return bool(a <= 1.5 * b and b <= 1.5 * a)


def _between(counts: np.ndarray, low: int, high: int) -> np.ndarray:
    return np.abs(counts[..., [ACCEPTED + low]] - counts[..., [ACCEPTED + high]])


class Shuffleable:
    """Counts that do not depend on the groups, so that labels can be dealt out again.

    After `finish`, the last axis is the trials followed by the errors at each threshold.
    """

    def __init__(self, people: int, thresholds: np.ndarray) -> None:
        self.edges, self.columns = np.unique(thresholds, return_inverse=True)
        bins = len(self.edges) + 1
        self.own = np.zeros((3, people, bins))  # [kind, person]
        self.sides = np.zeros((2, people, bins))  # [probe or reference, person], against other people
        self.paired = np.zeros((people, people, bins)) if people <= MAX_PAIRED else None

    def add(self, pairs: Pairs) -> None:
        bins, (_, people, width) = find_bins(pairs.score, self.edges), self.own.shape

        def count(table: np.ndarray, cells: np.ndarray) -> None:
            table += np.bincount(cells, minlength=table.size).reshape(table.shape)

        same = np.flatnonzero(pairs.one == pairs.other)
        count(self.own, (pairs.kind[same].astype(int) * people + pairs.one[same]) * width + bins[same])
        if self.paired is not None:
            count(self.paired, (pairs.other * people + pairs.one) * width + bins)
        else:
            count(self.sides[0], pairs.other * width + bins)
            count(self.sides[1], pairs.one * width + bins)

    def finish(self, symmetric: bool) -> None:
        def above(histogram: np.ndarray) -> np.ndarray:
            return histogram[..., ::-1].cumsum(axis=-1)[..., ::-1][..., np.append(0, self.columns + 1)]

        if self.paired is not None:
            self.sides = np.stack([self.paired.sum(axis=1), self.paired.sum(axis=0)])
            self.paired = above(self.paired + self.paired.transpose(1, 0, 2))
            self.paired[np.diag_indices(len(self.paired))] = 0
        self.own, self.sides = above(self.own), above(self.sides - self.own.sum(axis=0))
        self.own[GENUINE, :, 1:] = self.own[GENUINE, :, :1] - self.own[GENUINE, :, 1:]
        self.involved = self.sides.sum(axis=0) + 2 * self.own[IMPOSTOR]
        self.probing = self.involved if symmetric else self.sides[0] + self.own[IMPOSTOR]

    def order(self, codes: np.ndarray) -> np.ndarray:
        """People sorted by their counts, so that seeded draws depend on neither names nor row order."""
        return np.lexsort([codes, *self.own[GENUINE].T, *self.involved.T])
