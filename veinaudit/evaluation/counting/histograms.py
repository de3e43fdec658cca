"""Each group's curve, exact at its operating points, without holding the scores.

One pass picks bin edges among the observed scores, a second counts each group's scores in those bins,
and a third reads out the few bins in which an operating point falls.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from extractors.compiling import njit
from veinaudit.comparisons.pairs import GENUINE, IMPOSTOR, KINDS, SAME_PERSON, Pairs
from veinaudit.comparisons.stream import Stream
from veinaudit.config.points import EER, OperatingPoint
from veinaudit.errors import InputError
from veinaudit.evaluation.cohort import OVERALL
from veinaudit.evaluation.counting.curves import Curve, below_all
from veinaudit.evaluation.counting.groupings import Grouping, views
from veinaudit.evaluation.inference.intervals import allow_undefined

# Any edges give exact thresholds. These only keep the bins that must be read out small.
EDGES = 4096
TAIL = (1e-7, 0.1)  # the shares of each tail, where operating points lie, that get edges of their own
THINNING = 7  # of a long stream's impostor scores, one in so many is sorted
BLOCK = 64  # searches that step together in `find_bins`


@dataclass(frozen=True)
class Distributions:
    """The scores of each group of one grouping."""

    curves: list[Curve]
    mean: np.ndarray  # [group, IMPOSTOR or GENUINE]
    deviation: np.ndarray


def trace_curves(
    stream: Stream, edges: np.ndarray, wanted: Sequence[tuple[Grouping, Sequence[OperatingPoint]]]
) -> list[Distributions]:
    """The distributions of each grouping, with curves that are exact at the points given beside it."""
    histograms = [_Histograms(grouping, points, edges) for grouping, points in wanted]
    for scored, *_ in stream:
        for view, alike in views(scored, histograms):
            bins = find_bins(view.score, edges)
            for histogram in alike:
                histogram.add(view, bins)

    opened = np.logical_or.reduce([histogram.open_bins() for histogram in histograms])
    # Runs of open and of closed bins have few borders, which are quick to search.
    last_of_run = np.flatnonzero(np.append(opened[1:] != opened[:-1], True))
    borders = edges[last_of_run]
    run_is_open = np.append(opened[last_of_run], False)
    for scored, *_ in stream:
        in_open_bin = run_is_open.take(find_bins(scored.score, borders))
        near = scored.take(in_open_bin & (scored.kind != SAME_PERSON))
        for view, alike in views(near, histograms):
            bins = find_bins(view.score, edges)
            for histogram in alike:
                histogram.read_out(view, bins)
    return [histogram.finish() for histogram in histograms]


def pick_edges(stream: Stream) -> np.ndarray:
    tail = np.geomspace(*TAIL, EDGES // 16)
    shares = np.concatenate([np.linspace(0, 1, EDGES // 4), tail, 1 - tail])
    steps = {IMPOSTOR: 1 if stream.kept else THINNING, GENUINE: 1}
    counts = np.zeros(len(KINDS), int)
    picked = []
    for scored, *_ in stream:
        counts += [np.count_nonzero(scored.kind == kind) for kind in KINDS]
        for kind, step in steps.items():
            ranked = np.sort(scored.score[::step][scored.kind[::step] == kind])
            if len(ranked):
                ranks = np.rint(shares * (len(ranked) - 1)).astype(int)
                picked.append(np.unique(ranked[ranks]))
        counted = scored.score
        if counts[SAME_PERSON]:
            counted = counted[scored.kind != SAME_PERSON]
        if len(counted):
            picked.append(np.array([counted.min(), counted.max()]))
    _require_both_kinds(counts)
    candidates = np.unique(np.concatenate(picked))
    spaced = np.linspace(0, len(candidates) - 1, EDGES - 1).round().astype(int)
    return np.append(below_all(candidates[0]), candidates[np.unique(spaced)])


def _require_both_kinds(counts: np.ndarray) -> None:
    if not counts[GENUINE]:
        raise InputError("No genuine pair has a score. Error rates need two usable samples of one finger.")
    if not counts[IMPOSTOR]:
        advice = "Error rates need usable samples of two people."
        if counts[SAME_PERSON]:
            advice = "Add --same-person-impostors to compare one person's different fingers."
        raise InputError(f"No impostor pair has a score. {advice}")


class _Histograms:
    """One grouping's part in the second and third pass."""

    def __init__(self, grouping: Grouping, points: Sequence[OperatingPoint], edges: np.ndarray) -> None:
        groups = len(grouping.labels)
        self.grouping = grouping
        self.points = points
        self.edges = edges
        self.centre = edges[len(edges) // 2]  # sums about it keep their precision
        self.counts = np.zeros((groups, 2, len(edges)), np.int64)
        self.sums = np.zeros((groups, 2))
        self.squares = np.zeros((groups, 2))
        self.opened = np.zeros((groups, len(edges)), bool)
        self.exact: list[pd.DataFrame] = []

    def add(self, view: Pairs, bins: np.ndarray) -> None:
        out = (self.counts, self.sums, self.squares)
        _add_histograms(view, bins, self.grouping.codes, self.grouping.rule.both, self.centre, out)

    def open_bins(self) -> np.ndarray:
        """Mark the bins that hold each group's operating points, and return those of any group."""
        for group, counts in enumerate(self.counts):
            rough = Curve(self.edges, counts.cumsum(axis=1))
            for point in self.points:
                crossing = min(rough.crossing(point), len(self.edges) - 1)
                self.opened[group, crossing] = True
                # A group's EER may lie at its last score before that bin, which is no edge.
                filled = np.flatnonzero(counts[:, :crossing].any(axis=0))
                if point == EER and self.grouping.attribute != OVERALL:
                    self.opened[group, filled[-1:]] = True
        return np.logical_or.reduce(self.opened)

    def read_out(self, view: Pairs, bins: np.ndarray) -> None:
        group, counts = self.grouping.rule.group_of(view, self.grouping.codes)
        keep = counts & self.opened[group, bins]
        found = pd.DataFrame({"group": group[keep], "kind": view.kind[keep], "score": view.score[keep]})
        # Ties can fill a bin with most of the scores, so count each value instead of listing it.
        self.exact.append(found.value_counts(sort=False).reset_index())

    @allow_undefined
    def finish(self) -> Distributions:
        exact = pd.concat(self.exact)
        groups, kinds, scores, times = (
            exact[name].to_numpy() for name in ("group", "kind", "score", "count")
        )
        times_by_kind = np.where(kinds == [[IMPOSTOR], [GENUINE]], times, 0)
        curves = []
        for group, binned in enumerate(self.counts):
            own = groups == group
            closed = np.where(self.opened[group], 0, binned)
            counts = np.hstack([closed, times_by_kind[:, own]])
            curves.append(Curve.from_counts(np.append(self.edges, scores[own]), counts))
        n = self.counts.sum(axis=2)
        variance = np.maximum(self.squares - self.sums**2 / n, 0) / (n - 1)
        return Distributions(curves, self.centre + self.sums / n, np.sqrt(variance))


@njit(cache=True, nogil=True)
def _add_histograms(
    pairs: Pairs, bins: np.ndarray, codes: np.ndarray, both: bool, centre: float, out: tuple
) -> None:
    _, _, reference_person, probe_person, score, kind = pairs
    counts, sums, squares = out
    for i in range(len(score)):
        # Unsigned indices need no check for wrap-around.
        group = np.uint32(codes[np.uint32(probe_person[i])])
        if kind[i] == SAME_PERSON or (both and codes[np.uint32(reference_person[i])] != group):
            continue
        counts[group, kind[i], np.uint32(bins[i])] += 1
        sums[group, kind[i]] += score[i] - centre
        squares[group, kind[i]] += (score[i] - centre) ** 2


def find_bins(scores: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """`np.searchsorted(edges, scores)`, several times faster."""
    bins = np.empty(len(scores), np.int32)
    _find_bins(scores, edges, bins)
    return bins


@njit(cache=True, nogil=True)
def _find_bins(scores: np.ndarray, edges: np.ndarray, bins: np.ndarray) -> None:
    """Bisection with no branches, for a block of scores at a time, so that their loads overlap."""
    for start in range(0, len(scores), BLOCK):
        block = scores[start : start + BLOCK]
        found = bins[start : start + BLOCK]
        for i in range(len(block)):
            found[i] = 0
        size = len(edges)
        while size > 1:
            half = size // 2
            for i in range(len(block)):
                found[i] += half * (edges[np.uint32(found[i] + half - 1)] < block[i])
            size -= half
        for i in range(len(block)):
            found[i] += edges[found[i]] < block[i]
