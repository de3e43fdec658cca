"""Counting each person's errors at many thresholds, whatever their group."""

import numpy as np

from veinaudit.comparisons.pairs import GENUINE, IMPOSTOR, KINDS, Direction, Pairs
from veinaudit.evaluation.counting.histograms import find_bins
from veinaudit.evaluation.inference.people import Counts, PersonCounts

MAX_PAIRED = 300  # up to this many people, counts are also kept for every pair of them: about 50 MB


class PersonHistograms:
    """Each person's scores, in the bins between the thresholds."""

    def __init__(self, people: int, thresholds: np.ndarray) -> None:
        self.edges, self.edge_of_threshold = np.unique(thresholds, return_inverse=True)
        bins = len(self.edges) + 1
        self.own = np.zeros((len(KINDS), people, bins))  # pairs of one person's samples
        self.as_probe = np.zeros((people, bins))  # all pairs
        self.as_reference = np.zeros((people, bins))
        self.paired = (
            np.zeros((people, people, bins), np.int32) if people <= MAX_PAIRED else None
        )  # probe first

    def add(self, pairs: Pairs) -> None:
        bins = find_bins(pairs.score, self.edges)
        own = np.flatnonzero(pairs.reference_person == pairs.probe_person)
        _count(self.own, pairs.kind[own].astype(int), pairs.probe_person[own], bins[own])
        if self.paired is None:
            _count(self.as_probe, pairs.probe_person, bins)
            _count(self.as_reference, pairs.reference_person, bins)
        else:
            _count(self.paired, pairs.probe_person, pairs.reference_person, bins)

    def finish(self, direction: Direction) -> PersonCounts:
        as_probe, as_reference = self.as_probe, self.as_reference
        paired = None
        if self.paired is not None:
            as_probe = self.paired.sum(axis=1)
            as_reference = self.paired.sum(axis=0)
            either_way = self.paired + self.paired.transpose(1, 0, 2)
            either_way[np.diag_indices(len(either_way))] = 0
            paired = self._accepted(either_way)
        not_impostors = self.own.sum(axis=0) - self.own[IMPOSTOR]
        as_probe = as_probe - not_impostors
        as_reference = as_reference - not_impostors
        involved = self._accepted(as_probe + as_reference)
        matches, genuines = self._accepted(self.own[GENUINE])
        return PersonCounts(
            genuine=Counts(genuines - matches, genuines),
            own_impostor=self._accepted(self.own[IMPOSTOR]),
            involved=involved,
            probing=involved if direction.symmetric else self._accepted(as_probe),
            paired=paired,
        )

    def _accepted(self, histograms: np.ndarray) -> Counts:
        return accepted(histograms, self.edge_of_threshold)


def accepted(histograms: np.ndarray, edge_of_threshold: np.ndarray) -> Counts:
    """The scores above each threshold, and all of them, from the bins between edges along the last axis."""
    up_to = histograms.cumsum(axis=-1, dtype=histograms.dtype)
    trials = up_to[..., -1:]
    return Counts(trials - up_to.take(edge_of_threshold, axis=-1), trials.copy())


def _count(table: np.ndarray, *index: np.ndarray) -> None:
    """`np.add.at(table, index, 1)`, which is several times faster with one index."""
    cell = index[0]
    for size, along in zip(table.shape[1:], index[1:], strict=True):
        cell = cell * size + along
    np.add.at(table.reshape(-1), cell, table.dtype.type(1))
