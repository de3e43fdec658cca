"""Each group's errors at the operating points, by person and stratum."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from extractors.compiling import njit
from veinaudit.comparisons.pairs import GENUINE, IMPOSTOR, SAME_PERSON, Pairs
from veinaudit.evaluation.counting.groupings import Grouping
from veinaudit.evaluation.counting.histograms import find_bins
from veinaudit.evaluation.counting.people import accepted
from veinaudit.evaluation.inference.people import Counts
from veinaudit.evaluation.strata import Strata


class StratumCounts:
    def __init__(self, strata: Strata, groupings: Sequence[Grouping], thresholds: np.ndarray) -> None:
        self.strata = strata
        self.groupings = groupings
        self._edges, self._edge_of_threshold = np.unique(thresholds, return_inverse=True)
        cells = len(strata.reported) * (len(self._edges) + 1)
        self._by_member = [np.zeros((2, len(each.codes), cells), np.int32) for each in groupings]
        self._by_group = [np.zeros((2, len(each.labels), cells), np.int64) for each in groupings]

    def add(self, pairs: Pairs, rows: np.ndarray) -> None:
        """`rows` are the pairs' places in their list, if they have columns of their own."""
        level, of_levels = self.strata.level, self.strata.of_levels
        stratum = level[rows] if of_levels is None else of_levels[level[pairs.reference], level[pairs.probe]]
        cell = stratum.astype(int) * (len(self._edges) + 1) + find_bins(pairs.score, self._edges)
        # The cell takes the score's place, and so follows its pair through the rules.
        coded = pairs._replace(score=cell)
        for grouping, *out in zip(self.groupings, self._by_member, self._by_group, strict=True):
            rule = grouping.rule
            of_members = coded if grouping.of_people else rule.between_members(coded, grouping.member)
            _add_cells(rule.view(of_members), grouping.codes, rule.both, *out)

    def of(self, grouping: Grouping, metric: str) -> tuple[Counts, Counts]:
        """Its counts [member, stratum, point], and [group, stratum, point] with each trial once."""
        place = [each.attribute for each in self.groupings].index(grouping.attribute)
        return self._errors(self._by_member[place], metric), self._errors(self._by_group[place], metric)

    def as_reported(self, grouping: Grouping, metric: str, strata: Strata) -> tuple[Counts, Counts]:
        """The same, with the strata that share a label added up. `strata` may have fewer labels."""
        is_under = (np.arange(len(strata.labels))[:, None] == strata.reported).astype(float)
        by_member, by_group = (each.map(partial(np.matmul, is_under)) for each in self.of(grouping, metric))
        return by_member, by_group

    def _errors(self, cells: np.ndarray, metric: str) -> Counts:
        histograms = cells[IMPOSTOR if metric == "fmr" else GENUINE]
        by_stratum = histograms.reshape(len(histograms), len(self.strata.reported), -1)
        matches, trials = accepted(by_stratum, self._edge_of_threshold)
        return Counts(matches if metric == "fmr" else trials - matches, trials)


@njit(cache=True, nogil=True)
def _add_cells(
    pairs: Pairs, codes: np.ndarray, both: bool, by_member: np.ndarray, by_group: np.ndarray
) -> None:
    _, _, reference_person, probe_person, cells, kinds = pairs
    for i in range(len(cells)):
        reference, probe, kind = reference_person[i], probe_person[i], kinds[i]
        if kind == SAME_PERSON or (both and codes[reference] != codes[probe]):
            continue
        by_group[kind, codes[probe], cells[i]] += 1
        by_member[kind, probe, cells[i]] += 1
        if both and reference != probe:
            by_member[kind, reference, cells[i]] += 1
