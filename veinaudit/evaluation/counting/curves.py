"""Error counts against the threshold, exact at every operating point, without holding the scores.

One pass picks bin edges among the observed scores, a second counts each group's scores in those bins,
and a third reads out the few bins in which an operating point falls.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
import pandas as pd

from veinaudit.comparisons.trials import Pairs, Stream
from veinaudit.config.audit import parse_point
from veinaudit.errors import InputError
from veinaudit.evaluation.cohort import OVERALL, Attribute
from veinaudit.evaluation.counting import kernels
from veinaudit.evaluation.counting.kernels import APART, GENUINE, IMPOSTOR
from veinaudit.evaluation.inference.intervals import quiet

EDGES = 4096


@dataclass(frozen=True)
class Curve:
    thresholds: np.ndarray  # ascending; the first is below every score
    below: np.ndarray  # [IMPOSTOR or GENUINE, threshold]: scores that do not exceed it
    moments: np.ndarray  # [IMPOSTOR or GENUINE, mean or standard deviation]

    @property
    def totals(self) -> np.ndarray:
        return self.below[:, -1]

    @quiet
    def rates(self, thresholds: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
        """FMR and FNMR, at thresholds that the curve holds."""
        below = self.below[:, np.maximum(np.searchsorted(self.thresholds, thresholds, "right") - 1, 0)]
        impostors, genuines = self.totals
        return (impostors - below[IMPOSTOR]) / impostors, below[GENUINE] / genuines

    def quantiles(self, kind: int, shares: Sequence[float] | np.ndarray) -> np.ndarray:
        """To the resolution of the bins."""
        ranks = np.maximum(np.asarray(shares) * self.totals[kind], 1)
        return np.append(self.thresholds, np.nan)[np.searchsorted(self.below[kind], ranks)]

    def crossing(self, point: str) -> int:
        """The first threshold at which FMR is low enough, FNMR is too high, or FNMR has reached FMR."""
        kind, target = parse_point(point)
        impostors, genuines = map(int, self.totals)
        if kind == "eer":
            return int(np.searchsorted(self.below[0] * float(genuines) + self.below[1] * float(impostors),
                                       float(impostors) * genuines))  # fmt: skip
        share = Fraction(str(target))  # in floating point, 0.29 * 100 is under 29
        if kind == "fmr":
            return int(np.searchsorted(self.below[IMPOSTOR], impostors - int(share * impostors)))
        return int(np.searchsorted(self.below[GENUINE], int(share * genuines), "right"))

    def threshold(self, point: str) -> float:
        kind = parse_point(point)[0]
        impostors, genuines = map(int, self.totals)
        if (kind != "fnmr" and not impostors) or (kind != "fmr" and not genuines):
            return np.nan
        i = self.crossing(point)
        if kind == "eer":
            before, after = (
                abs((impostors - int(x)) * genuines - int(y) * impostors) for x, y in self.below.T[[i - 1, i]]
            )
            i -= before <= after
        return float(self.thresholds[i - (kind == "fnmr")])

    @property
    def eer(self) -> float:
        return float(np.mean(self.rates(self.threshold("eer"))))


def weighted_curve(scores: np.ndarray, counts: np.ndarray, moments: np.ndarray) -> Curve:
    """`counts` is [IMPOSTOR or GENUINE, score]."""
    thresholds, index = np.unique(scores, return_inverse=True)
    below = np.cumsum([np.bincount(index, weights) for weights in counts], axis=1)
    return Curve(thresholds, below.astype(np.int64), moments)


def below_all(lowest: float) -> float:
    return lowest - 1e-6 * max(1, abs(lowest))


def find_bins(scores: np.ndarray, edges: np.ndarray) -> np.ndarray:
    bins = np.empty(len(scores), np.int32)
    kernels.find_bins(scores, edges, bins)
    return bins


def views(stream: Stream, pairs: Pairs, attributes: list[Attribute], both: bool) -> Iterator[Pairs]:
    """The pairs as each attribute counts them. An unordered pair has no probe, so each side takes a turn."""
    turned = pairs.mirrored() if stream.trials.symmetric and not both else pairs
    return (pairs if attribute.name == OVERALL else turned for attribute in attributes)


def _edges(stream: Stream) -> np.ndarray:
    picked, counts = [], np.zeros(3, int)
    tail = np.geomspace(1e-7, 0.1, EDGES // 16)
    shares = np.concatenate([np.linspace(0, 1, EDGES // 4), tail, 1 - tail])
    for pairs, _ in stream:
        counts += [np.count_nonzero(pairs.kind == kind) for kind in (IMPOSTOR, GENUINE, APART)]
        for kind, step in ((IMPOSTOR, 1 if stream.kept else 7), (GENUINE, 1)):  # any edges will do
            if len(scores := np.sort(pairs.score[::step][pairs.kind[::step] == kind])):
                picked.append(np.unique(scores[np.rint(shares * (len(scores) - 1)).astype(int)]))
        if len(scores := pairs.score[pairs.kind != APART] if counts[APART] else pairs.score):
            picked.append(np.array([scores.min(), scores.max()]))
    if not counts[GENUINE]:
        raise InputError("No genuine pair has a score. Error rates need two usable samples of one finger.")
    if not counts[IMPOSTOR]:
        hint = "Add --same-person-impostors to compare one person's different fingers."
        why = hint if counts[APART] else "Error rates need usable samples of two people."
        raise InputError(f"No impostor pair has a score. {why}")
    edges = np.unique(np.concatenate(picked))
    edges = edges[np.unique(np.linspace(0, len(edges) - 1, EDGES - 1).round().astype(int))]
    return np.append(below_all(edges[0]), edges)


@quiet
def trace_curves(
    stream: Stream,
    attributes: list[Attribute],
    both: bool,
    points: Sequence[str],
    group_points: Sequence[str],
) -> list[list[Curve]]:
    """A curve for each group: the first attribute's exact at `points`, the others' at `group_points`."""
    edges = _edges(stream)
    centre = edges[len(edges) // 2]
    counts = [np.zeros((len(a.groups), 2, len(edges)), np.int64) for a in attributes]
    sums = [np.zeros((len(a.groups), 2, 2)) for a in attributes]
    for pairs, _ in stream:
        bins = find_bins(pairs.score, edges)
        for a, view in enumerate(views(stream, pairs, attributes, both)):
            found = bins if view is pairs else np.append(bins, bins[pairs.kind != GENUINE])
            kernels.add_histogram(tuple(view), found, attributes[a].codes, both, (counts[a], sums[a], centre))

    wanted = [np.zeros((len(a.groups), len(edges)), bool) for a in attributes]
    for a, histograms in enumerate(counts):
        for g, histogram in enumerate(histograms):
            rough = Curve(edges, histogram.cumsum(axis=1), sums[a][g])
            for point in group_points if a else points:
                wanted[a][g, min(rough.crossing(point), len(edges) - 1)] = True
    needed = np.logical_or.reduce(np.concatenate(wanted))
    changes = np.flatnonzero(np.append(needed[1:] != needed[:-1], True))  # few borders are quick to search
    borders, needed = edges[changes], np.append(needed[changes], False)
    inside: list[list[pd.Series]] = [[] for _ in attributes]
    for pairs, _ in stream:
        near = pairs.take(needed.take(find_bins(pairs.score, borders)) & (pairs.kind != APART))
        for a, view in enumerate(views(stream, near, attributes, both)):
            group = attributes[a].codes[view.other]
            keep = wanted[a][group, find_bins(view.score, edges)]
            if both:
                keep &= attributes[a].codes[view.one] == group
            # Ties can fill a bin with most of the scores, so count each value instead of listing it.
            inside[a].append(pd.Series(view.score[keep] + 1j * (2 * group + view.kind)[keep]).value_counts())

    curves: list[list[Curve]] = [[] for _ in attributes]
    for a, histograms in enumerate(counts):
        read = pd.concat(inside[a])
        keys, times = read.index.to_numpy(complex), read.to_numpy()
        for g, histogram in enumerate(histograms):
            mine = keys.imag // 2 == g
            exact = times[mine] * (keys.imag[mine] % 2 == [[IMPOSTOR], [GENUINE]])
            n, (first, second) = histogram.sum(axis=1), sums[a][g].T
            deviation = np.sqrt(np.maximum(second - first**2 / n, 0) / (n - 1))
            moments = np.stack([centre + first / n, deviation], axis=1)
            weights = np.hstack([histogram * ~wanted[a][g], exact])
            curves[a].append(weighted_curve(np.append(edges, keys.real[mine]), weights, moments))
    return curves
