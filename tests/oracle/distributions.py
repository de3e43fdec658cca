"""Summaries of the scores, and the curves behind the figures."""

import math
import statistics
from bisect import bisect_right
from itertools import pairwise

from oracle.cells import Between, select
from oracle.counting import exact

QUANTILES = {"p05": 0.05, "q1": 0.25, "median": 0.5, "q3": 0.75, "p95": 0.95}
EXACT_UP_TO = 1024  # scores of one kind
BARS = 60


def quantile(scores, level):
    """The lowest of the sorted scores that has this share of them at or below it."""
    return scores[max(0, math.ceil(exact(level) * len(scores)) - 1)]


def is_binned(method):
    scores = max(len(method.everybody.genuine), len(method.everybody.impostor))
    return method.case.streamed or method.case.coarse or scores > EXACT_UP_TO


def binned_quantile(method, kind, scores, level):
    """The least and the most that a quantile may be, since it is rounded up to the edge of its bin."""
    least = quantile(scores, level)
    if method.case.streamed or method.case.coarse:
        return least, method.everybody.candidates[-1]
    every = getattr(method.everybody, f"{kind}_scores")
    in_a_bin = math.ceil((len(every) - 1) / (EXACT_UP_TO - 1))
    return least, every[min(len(every) - 1, bisect_right(every, least) + in_a_bin - 2)]


def kinds_of(group):
    yield "genuine", group.genuine_scores, group.has_fnmr
    yield "impostor", group.impostor_scores, group.has_fmr


def score_summary(method):
    for group in method.groups:
        for kind, scores, may_show in kinds_of(group):
            row = dict.fromkeys(["mean", "sd", *QUANTILES])
            if may_show:
                row["mean"] = method.sign * statistics.fmean(scores)
                row["sd"] = statistics.stdev(scores) if len(scores) > 1 else None
                for name, level in QUANTILES.items():
                    row[name] = shown_quantile(method, kind, scores, exact(level))
            yield group.key | {"kind": kind} | row


def shown_quantile(method, kind, scores, level):
    least, most = binned_quantile(method, kind, scores, 1 - level if method.case.distances else level)
    if least == most:
        return method.sign * least
    return Between(*sorted([method.sign * least, method.sign * most]))


def sweep_thresholds(method, published):
    """In rising order. Where bins decide them, they are read from the audit and must be candidates."""
    everybody = method.everybody
    below_all, *observed = everybody.candidates
    if is_binned(method):
        rows = select(published["curves"], method=method.name, attribute="overall")
        shown = {method.sign * row["threshold"] for row in rows}
        return [below_all, *(score for score in observed if score in shown)][:67]
    levels = [statistics.NormalDist().cdf(-5 + step * 10 / 32) for step in range(33)]
    chosen = {quantile(scores, level) for _, scores, _ in kinds_of(everybody) for level in levels}
    return [below_all, *sorted(chosen)]


def curves(method, published):
    thresholds = sweep_thresholds(method, published)
    for group in method.groups:
        for threshold in thresholds if group.has_rates else []:
            rates = {"fmr": group.fmr(threshold).value, "fnmr": group.fnmr(threshold).value}
            yield group.key | {"threshold": method.shown(threshold)} | rates


def score_histogram(method, published):
    everybody = method.everybody
    for kind, scores, _ in kinds_of(everybody):
        if is_binned(method):
            shown = select(published["score_histogram"], method=method.name, kind=kind)
            yield from rough_histogram(method, kind, shown)
            continue
        lowest = min(everybody.impostor_scores[0], quantile(everybody.genuine_scores, 0.001))
        highest = max(everybody.impostor_scores[0], quantile(everybody.genuine_scores, 0.999))
        edges = [lowest + (highest - lowest) * bar / BARS for bar in range(BARS + 1)]
        below = [0, *(share_below(scores, everybody.candidates, edge) for edge in edges[1:-1]), 1]
        for (start, end), (before, after) in zip(pairwise(edges), pairwise(below), strict=True):
            yield {"kind": kind, "score": method.sign * (start + end) / 2, "share": after - before}


def share_below(scores, observed, edge):
    """The cumulative share, along a straight line between the observed scores on either side."""
    left = max(score for score in observed if score <= edge)
    right = min((score for score in observed if score > edge), default=math.inf)
    at_left, at_right = bisect_right(scores, left), bisect_right(scores, right)
    return (at_left + (at_right - at_left) * (edge - left) / (right - left)) / len(scores)


def rough_histogram(method, kind, shown):
    """With bins, the bars must still lie among the scores and their shares must add up to 1."""
    ends = [method.sign * method.everybody.candidates[end] for end in (0, -1)]
    rest = 1 - sum(row["share"] for row in shown[:-1])
    for bar in range(BARS):
        yield {
            "kind": kind,
            "score": Between(*sorted(ends)),
            "share": Between(0, 1) if bar < BARS - 1 else rest,
        }
