"""Trials and matches by person, by pair of people and by group, at a few thresholds."""

from typing import NamedTuple

import numpy as np

from extractors.compiling import njit
from veinaudit.comparisons.pairs import GENUINE, IMPOSTOR, KINDS, SAME_PERSON, Pairs
from veinaudit.evaluation.counting.groupings import Grouping
from veinaudit.evaluation.counting.meetings import NONE, Meetings
from veinaudit.evaluation.inference.people import Counts
from veinaudit.evaluation.inference.rates import Clustered, PairSums, Rate, alone, jackknife, pair_jackknife

# A person's counts lie side by side, so that a pair touches few cache lines.
TRIALS = 0
ACCEPTED = 1  # and onwards, a column for each threshold
AS_PROBE, AS_REFERENCE = 0, 1

CROSSED_WITHIN = 1.5  # the factor by which comparisons across groups may be rarer or commoner than within


class Met(NamedTuple):
    """Pairs of people, each under a group that their impostor pairs count for."""

    group: np.ndarray
    people: np.ndarray  # [pair, 2], the lower number first
    errors: np.ndarray  # [pair, threshold]
    trials: np.ndarray  # [pair]

    def of(self, group: int) -> "Met":
        own = self.group == group
        return Met(*(column[own] for column in self))


class Tally:
    """One grouping's counts. `thresholds` is [kind, group, threshold]."""

    def __init__(self, grouping: Grouping, thresholds: np.ndarray, meetings: Meetings) -> None:
        people = len(grouping.codes)
        groups = len(grouping.labels)
        columns = ACCEPTED + thresholds.shape[2]
        self.grouping = grouping
        self.thresholds = np.array(thresholds, float, order="C")
        self.own = np.zeros((len(KINDS), people, columns), np.int32)  # pairs of one person's samples
        self.across = np.zeros((2, people, groups, columns), np.int32)  # by role and the other person's group
        self.unscored = np.zeros((len(KINDS), groups), int)
        self.met: Met | None = None  # once finished, unless the meetings are too many
        self._meetings = np.zeros((meetings.room, 2, columns), np.int32)  # by which of the two is the probe
        self._sums: np.ndarray = np.empty(0)  # [lower group, higher group, field of PairSums, threshold]
        self._group_sums = np.empty(0)  # [group, field of PairSums, threshold]

    def add(self, view: Pairs, meeting: np.ndarray) -> None:
        out = (self.own, self.across, self._meetings)
        _add_tally(view, meeting, self.grouping.codes, self.thresholds, out)

    def add_unscored(self, view: Pairs) -> None:
        group, counts = self.grouping.rule.group_of(view, self.grouping.codes)
        np.add.at(self.unscored, (view.kind[counts], group[counts]), 1)

    def finish(self, meetings: Meetings, kept: slice) -> None:
        """Sum over the pairs of people. Their own counts stay only at the `kept` thresholds."""
        by_probe = self._meetings[: meetings.count]
        del self._meetings
        if meetings.are_too_many:
            return
        groups = len(self.grouping.labels)
        ends = self.grouping.codes[meetings.people]
        either_way = by_probe[:, 0] + by_probe[:, 1]
        key = ends.min(axis=1).astype(int) * groups + ends.max(axis=1)
        self._sums = _pair_sums(either_way, key, groups**2).reshape(groups, groups, len(PairSums._fields), -1)

        within = ends[:, 0] == ends[:, 1]
        parts = [(ends[within, 0], meetings.people[within], either_way[within])]
        if not self.grouping.rule.both:
            for side in (0, 1):
                probed = ~within & (by_probe[:, side, TRIALS] > 0)
                parts.append((ends[probed, side], meetings.people[probed], by_probe[probed, side]))
        group, people, counts = map(np.concatenate, zip(*parts, strict=True))
        self._group_sums = _pair_sums(counts, group.astype(int), groups)
        self.met = Met(group, people, counts[:, ACCEPTED:][:, kept].copy(), counts[:, TRIALS].copy())

    def own_pairs(self, kind: int) -> int:
        """All scored pairs of this kind that lie within one person."""
        return int(self.own[kind, :, TRIALS].sum())

    def fnmr(self) -> Rate:
        """[group, threshold], as are the other rates."""
        return self._own_rates(self.carried("fnmr").errors, GENUINE)

    def fmr(self) -> Rate:
        rates = []
        for group in range(len(self.grouping.labels)):
            sums = None if self.met is None else _named(self._group_sums[group])
            rates.append(pair_jackknife(self.clustered("fmr", group), sums))
        return Rate.stack(rates)

    def same_person_match_rate(self) -> Rate:
        return self._own_rates(self.own[SAME_PERSON, :, ACCEPTED:], SAME_PERSON)

    def genuine_between(self, ends: slice) -> Rate:
        """The share of genuine pairs between two of the thresholds."""
        return self._own_rates(_between(self.own[GENUINE, :, ACCEPTED:], ends), GENUINE)

    def impostors_between(self, ends: slice) -> Rate:
        rates = []
        for group in range(len(self.grouping.labels)):
            counts = self.clustered("fmr", group)
            errors, all_errors = _between(counts.errors, ends), _between(counts.all_errors, ends)
            rates.append(pair_jackknife(counts._replace(errors=errors, all_errors=all_errors), None))
        return Rate.stack(rates)

    def fmr_of_pair(self, first: int, second: int) -> Rate:
        """FMR [threshold] of the pairs with one person from each of two groups, whichever holds the probe."""
        counts = self._within(first) if first == second else self._across(first, second)
        sums = None if self.met is None else _named(self._sums[min(first, second), max(first, second)])
        turns = self.grouping.rule.turns  # here each pair counts once, under either rule
        counts = Clustered._make([*(part / turns for part in counts[:-1]), counts.people])
        if sums is not None:
            sums = PairSums(sums.meetings, *(part / turns**2 for part in sums[1:]))
        return pair_jackknife(counts, sums)

    def clustered(self, metric: str, group: int) -> Clustered:
        """A group's trials. The rows are `takes_part(metric, group)`."""
        if metric == "fnmr":
            errors, trials = _rejected(self.own[GENUINE, self.grouping.members[group]])
            return alone(errors, trials[:, 0])
        return self._within(group) if self.grouping.rule.both else self._probed_by(group)

    def takes_part(self, metric: str, group: int) -> np.ndarray:
        """The members who may be in a group's trials."""
        if metric == "fnmr" or self.grouping.rule.both:
            return self.grouping.members[group]
        return np.arange(len(self.grouping.codes))

    def carried(self, metric: str) -> Counts:
        """Each member's own part in their group's errors and trials."""
        if metric == "fnmr":
            return _rejected(self.own[GENUINE])
        codes = self.grouping.codes
        if self.grouping.rule.both:
            shared = self.across[:, np.arange(len(codes)), codes].sum(axis=0)
        else:
            shared = self.across[AS_PROBE].sum(axis=1)
        counts = shared + self.own[IMPOSTOR]
        return Counts(counts[:, ACCEPTED:], counts[:, [TRIALS]])

    def is_crossed(self) -> bool:
        """Are people compared across groups about as often as within them? Recounting assumes so."""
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

    def _within(self, group: int) -> Clustered:
        members = self.grouping.members[group]
        own = self.own[IMPOSTOR, members]
        shared = self.across[:, members, group].sum(axis=0)
        by_person = shared + own
        total = shared.sum(axis=0) // 2 + own.sum(axis=0)
        return _clustered(by_person, total, _active(by_person))

    def _across(self, first: int, second: int) -> Clustered:
        members = self.grouping.members
        firsts = self.across[:, members[first], second].sum(axis=0)
        seconds = self.across[:, members[second], first].sum(axis=0)
        people = min(_active(firsts), _active(seconds))
        return _clustered(np.vstack([firsts, seconds]), firsts.sum(axis=0), people)

    def _probed_by(self, group: int) -> Clustered:
        members = self.grouping.members[group]
        probing = self.across[AS_PROBE, members].sum(axis=1) + self.own[IMPOSTOR, members]
        by_person = self.across[AS_REFERENCE, :, group].astype(np.int64)
        by_person[members] += probing
        return _clustered(by_person, probing.sum(axis=0), _active(probing))


def _clustered(by_person: np.ndarray, total: np.ndarray, people: int) -> Clustered:
    return Clustered(by_person[:, ACCEPTED:], by_person[:, TRIALS], total[ACCEPTED:], total[TRIALS], people)


def _rejected(genuine: np.ndarray) -> Counts:
    return Counts(genuine[:, [TRIALS]] - genuine[:, ACCEPTED:], genuine[:, [TRIALS]])


def _active(counts: np.ndarray) -> int:
    return int(np.count_nonzero(counts[:, TRIALS]))


def _between(accepted: np.ndarray, ends: slice) -> np.ndarray:
    """The pairs accepted at one of two thresholds, and not at the other."""
    return np.abs(np.diff(accepted[..., ends]))


def _named(sums: np.ndarray) -> PairSums:
    meetings, *others = sums
    return PairSums(meetings[0], *others)


def _pair_sums(counts: np.ndarray, key: np.ndarray, keys: int) -> np.ndarray:
    sums = np.zeros((keys, len(PairSums._fields), counts.shape[1] - ACCEPTED))
    _add_pair_sums(counts, key, sums)
    return sums


@njit(cache=True, nogil=True)
def _add_pair_sums(counts: np.ndarray, key: np.ndarray, sums: np.ndarray) -> None:
    for i in range(len(key)):
        trials = float(counts[i, TRIALS])
        for t in range(sums.shape[2]):
            errors = float(counts[i, ACCEPTED + t])
            sums[key[i], 0, t] += 1
            sums[key[i], 1, t] += errors * errors
            sums[key[i], 2, t] += errors * trials
            sums[key[i], 3, t] += trials * trials


@njit(cache=True, nogil=True)
def _add_tally(
    pairs: Pairs, meeting: np.ndarray, codes: np.ndarray, thresholds: np.ndarray, out: tuple
) -> None:
    """The probe's group picks the row of thresholds. A run of two people's pairs is entered at its end."""
    _, _, reference_person, probe_person, scores, kinds = pairs
    own, across, meetings = out
    accepted = np.zeros(thresholds.shape[2], np.int32)
    start = 0
    for i in range(len(scores)):
        # Unsigned indices need no check for wrap-around.
        reference = np.uint32(reference_person[i])
        probe = np.uint32(probe_person[i])
        probe_group = np.uint32(codes[probe])
        kind, score = kinds[i], scores[i]
        for t in range(len(accepted)):
            accepted[t] += score > thresholds[kind, probe_group, t]
        end = i + 1
        is_same = end < len(scores) and reference_person[end] == reference and probe_person[end] == probe
        if is_same and kinds[end] == kind:
            continue
        if reference == probe:
            _enter(own[kind, probe], end - start, accepted)
        else:
            _enter(across[AS_PROBE, probe, np.uint32(codes[reference])], end - start, accepted)
            _enter(across[AS_REFERENCE, reference, probe_group], end - start, accepted)
            if meeting[i] != NONE:
                _enter(meetings[meeting[i], int(probe > reference)], end - start, accepted)
        accepted[:] = 0
        start = end


@njit(cache=True, nogil=True, inline="always")
def _enter(counts: np.ndarray, trials: int, accepted: np.ndarray) -> None:
    counts[TRIALS] += trials
    for t in range(len(accepted)):
        counts[ACCEPTED + t] += accepted[t]
