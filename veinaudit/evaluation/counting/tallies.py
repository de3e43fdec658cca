"""Trials and matches by person and group, at a few thresholds: all that a group's intervals need."""

from typing import NamedTuple

import numpy as np

from extractors.compiling import njit
from veinaudit.comparisons.pairs import GENUINE, IMPOSTOR, KINDS, SAME_PERSON, Pairs
from veinaudit.evaluation.counting.groupings import Grouping
from veinaudit.evaluation.inference.rates import Rate, jackknife

# A person's counts lie side by side, so that a pair touches few cache lines.
TRIALS = 0
MEETINGS = 1  # first comparisons with another person
ACCEPTED = 2  # and onwards, a column for each threshold
AS_PROBE, AS_REFERENCE = 0, 1

MEETING_BYTES = 2**28 - 57  # a prime just under 256 MB: a bit for each pair of 46,000 people
CROSSED_WITHIN = 1.5  # the factor by which comparisons across groups may be rarer or commoner than within


class Meetings:
    """Finds the first comparison of each pair of people.

    Where pairs outnumber bits, they share them. That can only miss meetings, which widens intervals.
    """

    def __init__(self, people: int) -> None:
        self.people = people
        self.seen = np.zeros(min(people**2 // 8 + 1, MEETING_BYTES), np.uint8)

    def first(self, pairs: Pairs) -> np.ndarray:
        new = np.empty(len(pairs.score), bool)
        _mark_meetings(pairs.reference_person, pairs.probe_person, self.people, self.seen, new)
        return new


@njit(cache=True, nogil=True)
def _mark_meetings(a: np.ndarray, b: np.ndarray, people: int, seen: np.ndarray, new: np.ndarray) -> None:
    bits = 8 * len(seen)
    for i in range(len(a)):
        key = np.int64(min(a[i], b[i])) * people + max(a[i], b[i])
        if key >= bits:
            key %= bits
        byte = key >> 3
        bit = 1 << (key & 7)
        new[i] = a[i] != b[i] and seen[byte] & bit == 0
        seen[byte] |= bit


class Impostors(NamedTuple):
    """Some impostor pairs. The last axis holds the columns of a tally."""

    by_person: np.ndarray  # the pairs that each person takes part in
    total: np.ndarray  # each pair once
    people: int  # the head count that decides whether the rate may be shown
    meetings: int


class Tally:
    """One grouping's counts. `thresholds` has a row for each group."""

    def __init__(self, grouping: Grouping, thresholds: np.ndarray) -> None:
        people = len(grouping.codes)
        groups = len(grouping.labels)
        columns = ACCEPTED + thresholds.shape[1]
        self.grouping = grouping
        self.thresholds = np.array(thresholds, float, order="C")
        self.own = np.zeros((len(KINDS), people, columns), np.int32)  # pairs of one person's samples
        self.across = np.zeros((2, people, groups, columns), np.int32)  # by role and the other person's group
        self.unscored = np.zeros((len(KINDS), groups), int)

    def add(self, view: Pairs, new: np.ndarray) -> None:
        """`new` marks first meetings among the pairs as given."""
        second_turns = len(view.score) - len(new)
        _add_tally(
            view, np.pad(new, (0, second_turns)), self.grouping.codes, self.thresholds, self.own, self.across
        )

    def add_unscored(self, view: Pairs) -> None:
        group, counts = self.grouping.rule.group_of(view, self.grouping.codes)
        np.add.at(self.unscored, (view.kind[counts], group[counts]), 1)

    def own_pairs(self, kind: int) -> int:
        """All scored pairs of this kind that lie within one person."""
        return int(self.own[kind, :, TRIALS].sum())

    def fnmr(self) -> Rate:
        """[group, threshold], as are the other rates."""
        genuine = self.own[GENUINE]
        rejected = genuine[:, [TRIALS]] - genuine[:, ACCEPTED:]
        return self._own_rates(rejected, GENUINE)

    def fmr(self) -> Rate:
        return Rate.stack([_impostor_rate(each) for each in self._impostors_by_group()])

    def same_person_match_rate(self) -> Rate:
        return self._own_rates(self.own[SAME_PERSON, :, ACCEPTED:], SAME_PERSON)

    def genuine_between(self, ends: slice) -> Rate:
        """The share of genuine pairs between two of the thresholds."""
        return self._own_rates(_accepted(self.own[GENUINE], ends), GENUINE)

    def impostors_between(self, ends: slice) -> Rate:
        return Rate.stack([_impostor_rate(each, ends) for each in self._impostors_by_group()])

    def fmr_of_pair(self, first: int, second: int) -> Rate:
        """FMR [threshold] of the pairs with one person from each of two groups, whichever holds the probe."""
        return _impostor_rate(self._within(first) if first == second else self._between(first, second))

    def is_crossed(self) -> bool:
        """Are people compared across groups about as often as within them? Shuffling assumes so."""
        trials = self.across[..., TRIALS].sum(axis=0)  # [person, the other's group]
        within = float(trials[np.arange(len(trials)), self.grouping.codes].sum())
        across = float(trials.sum()) - within
        sizes = self.grouping.sizes
        possible_within = (sizes * (sizes - 1)).sum()
        possible_across = sizes.sum() * (sizes.sum() - 1) - possible_within
        # The two densities, multiplied out since either may have no possible pair.
        densities = (within * possible_across, across * possible_within)
        return bool(max(densities) <= CROSSED_WITHIN * min(densities))

    def _own_rates(self, errors: np.ndarray, kind: int) -> Rate:
        trials = self.own[kind, :, TRIALS]
        return Rate.stack([jackknife(errors[people], trials[people]) for people in self.grouping.members])

    def _impostors_by_group(self) -> list[Impostors]:
        of_group = self._within if self.grouping.rule.both else self._probed_by
        return [of_group(group) for group in range(len(self.grouping.labels))]

    def _within(self, group: int) -> Impostors:
        members = self.grouping.members[group]
        own = self.own[IMPOSTOR, members]
        shared = self.across[:, members, group].sum(axis=0)
        by_person = shared + own
        total = shared.sum(axis=0) // 2 + own.sum(axis=0)
        return Impostors(by_person, total, _active(by_person), total[MEETINGS])

    def _between(self, first: int, second: int) -> Impostors:
        members = self.grouping.members
        firsts = self.across[:, members[first], second].sum(axis=0)
        seconds = self.across[:, members[second], first].sum(axis=0)
        total = firsts.sum(axis=0)
        people = min(_active(firsts), _active(seconds))
        return Impostors(np.vstack([firsts, seconds]), total, people, total[MEETINGS])

    def _probed_by(self, group: int) -> Impostors:
        members = self.grouping.members[group]
        probing = self.across[AS_PROBE, members].sum(axis=1) + self.own[IMPOSTOR, members]
        by_person = self.across[AS_REFERENCE, :, group].astype(np.int64)
        by_person[members] += probing
        # A meeting was counted for whichever direction came first, so take both roles.
        met = self.across[..., MEETINGS][:, members]
        meetings = met.sum() - met[:, :, group].sum() // 2
        return Impostors(by_person, probing.sum(axis=0), _active(probing), meetings)


def _active(counts: np.ndarray) -> int:
    return int(np.count_nonzero(counts[:, TRIALS]))


def _accepted(counts: np.ndarray, ends: slice | None) -> np.ndarray:
    """The pairs accepted at each threshold; or with two `ends`, at one of those and not at the other."""
    accepted = counts[..., ACCEPTED:]
    return accepted if ends is None else np.abs(np.diff(accepted[..., ends]))


def _impostor_rate(impostors: Impostors, ends: slice | None = None) -> Rate:
    by_person, total, people, meetings = impostors
    totals = (_accepted(total, ends), total[TRIALS])
    return jackknife(_accepted(by_person, ends), by_person[:, TRIALS], totals, people, meetings)


@njit(cache=True, nogil=True)
def _add_tally(
    pairs: Pairs,
    new: np.ndarray,
    codes: np.ndarray,
    thresholds: np.ndarray,
    own: np.ndarray,
    across: np.ndarray,
) -> None:
    """The probe's group picks the row of thresholds."""
    _, _, reference_person, probe_person, scores, kind = pairs
    for i in range(len(scores)):
        # Unsigned indices need no check for wrap-around.
        reference = np.uint32(reference_person[i])
        probe = np.uint32(probe_person[i])
        reference_group = np.uint32(codes[reference])
        probe_group = np.uint32(codes[probe])
        score = scores[i]
        if reference == probe:
            own[kind[i], probe, TRIALS] += 1
            for t in range(thresholds.shape[1]):
                own[kind[i], probe, ACCEPTED + t] += score > thresholds[probe_group, t]
            continue
        across[AS_PROBE, probe, reference_group, TRIALS] += 1
        across[AS_REFERENCE, reference, probe_group, TRIALS] += 1
        if new[i]:
            across[AS_PROBE, probe, reference_group, MEETINGS] += 1
            across[AS_REFERENCE, reference, probe_group, MEETINGS] += 1
        for t in range(thresholds.shape[1]):
            accepted = score > thresholds[probe_group, t]
            across[AS_PROBE, probe, reference_group, ACCEPTED + t] += accepted
            across[AS_REFERENCE, reference, probe_group, ACCEPTED + t] += accepted
