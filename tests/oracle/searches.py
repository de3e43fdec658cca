"""Identification and the data checks, which need to know the samples."""

import math
from collections import defaultdict, namedtuple

from oracle.cells import Between, select
from oracle.counting import is_scored, rate, turned
from oracle.distributions import binned_quantile, quantile
from oracle.intervals import complement, estimate, interval, limits

# `mate` is the right finger's score, or None. `strangers` and `own` are the scores of the other fingers
# in the gallery: other people's, and the probe's own person's.
Search = namedtuple("Search", "subject mate strangers own complete")


def finger_of(method, row):
    sample = method.matcher.samples[row]
    return sample.subject, sample.finger


def directed(method):
    """Each pair of different samples, once for each sample that it probes."""
    pairs = [pair for pair in method.pairs if pair.reference != pair.probe]
    return pairs + [turned(pair) for pair in pairs] if method.unordered else pairs


def run_searches(method):
    found = defaultdict(list)
    for pair in filter(is_scored, directed(method)):
        found[pair.probe].append(pair)
    enrolled = method.split.references - (method.failed or set())
    return [search(method, probe, pairs, enrolled) for probe, pairs in found.items()]


def search(method, probe, pairs, enrolled):
    subject, _ = finger_of(method, probe)
    gallery = {}
    for pair in pairs:
        finger = finger_of(method, pair.reference)
        gallery[finger] = max(pair.score, gallery.get(finger, -math.inf))
    mate = gallery.pop(finger_of(method, probe), None)
    strangers = [score for (person, _), score in gallery.items() if person != subject]
    own = [score for (person, _), score in gallery.items() if person == subject]
    compared = sum(pair.one != subject for pair in pairs)
    possible = sum(method.matcher.samples[row].subject != subject for row in enrolled)
    return Search(subject, mate, strangers, own, compared > 0 and 10 * compared >= 9 * possible)


def can_identify(searches):
    with_strangers = [s.complete for s in searches if s.strangers]
    with_mates = [s.complete for s in searches if s.mate is not None]
    enough = 5 * sum(with_strangers) >= 4 * len(with_strangers) and 2 * sum(with_mates) >= len(with_mates)
    return enough and any(with_mates)


def rank(search):
    return 1 + sum(score >= search.mate for score in search.strangers + search.own)


def identification(method):
    searches = run_searches(method) if method.named else []
    if not can_identify(searches):
        return
    searches = [search for search in searches if search.complete]
    enrolled = {finger_of(method, row) for row in method.split.references}
    thresholds = dict(method.thresholds)
    if not method.development:
        thresholds["fpir=0.01"] = quantile(sorted(max(search.strangers) for search in searches), 0.99)
    for group in method.groups:
        own = [search for search in searches if search.subject in group.members]
        mated = [search for search in own if search.mate is not None]
        ranks = [rank(search) for search in mated]
        key = group.key | {"enrolled_fingers": len(enrolled)}
        for k in (1, 5, 10):
            row = share_of(group, mated, [place > k for place in ranks], of_hits=True)
            yield key | {"operating_point": "closed set", "threshold": None, "metric": f"rank_{k}"} | row
        for point, threshold in thresholds.items():
            at = {"operating_point": point, "threshold": method.shown(threshold)}
            alarms = [max(search.strangers) > threshold for search in own]
            misses = [place > 1 or s.mate <= threshold for s, place in zip(mated, ranks, strict=True)]
            yield key | at | {"metric": "fpir"} | share_of(group, own, alarms)
            yield key | at | {"metric": "fnir"} | share_of(group, mated, misses)


def share_of(group, searches, errors, of_hits=False):
    row = rate(sum(errors), len(searches), group.may_show({s.subject for s in searches}))._asdict()
    found = interval(
        estimate([(s.subject, s.subject, wrong) for s, wrong in zip(searches, errors, strict=True)])
    )
    if of_hits and row["value"] is not None:
        row["value"], found = 1 - row["value"], complement(found)
    return row | limits(found)


def quantile_of_all(method, kind, level):
    return Between(*binned_quantile(method, kind, getattr(method.everybody, f"{kind}_scores"), level))


def describe(method, row, prefix=""):
    columns = {"row": row, "subject": method.matcher.samples[row].subject}
    if method.case.form.startswith("list"):
        columns["name"] = f"sample{row}"
    return {prefix + name: cell for name, cell in columns.items()}


def suspect_pairs(method, published):
    """Where binned quantiles leave a pair in doubt, the audit's own list decides."""
    if not method.named:
        return
    median = quantile_of_all(method, "genuine", 0.5)
    q50, q90 = quantile_of_all(method, "impostor", 0.5), quantile_of_all(method, "impostor", 0.9)
    rows = select(published.get("suspect_pairs", []), method=method.name)
    listed = {(row["reference_row"], row["probe_row"]) for row in rows}
    for pair in method.everybody.impostor + method.apart:
        surely = pair.score >= median.high and pair.score > q90.high + 3 * (q90.high - q50.low)
        maybe = pair.score >= median.low and pair.score > q90.low + 3 * (q90.low - q50.high)
        # In a lower triangle the reference, which is the row, is the later sample.
        shown = turned(pair) if method.case.form == "lower" else pair
        if surely or (maybe and (shown.reference, shown.probe) in listed):
            sides = describe(method, shown.reference, "reference_") | describe(method, shown.probe, "probe_")
            yield sides | {"score": method.sign * pair.score}


def unmatched_samples(method, published):
    if not method.named:
        return
    q99 = quantile_of_all(method, "impostor", 0.99)
    listed = {row["row"] for row in select(published.get("unmatched_samples", []), method=method.name)}
    best = {}
    for pair in method.everybody.genuine:
        if pair.reference != pair.probe:
            for row in (pair.reference, pair.probe):
                best[row] = max(pair.score, best.get(row, -math.inf))
    for row, score in best.items():
        if score <= q99.low or (score <= q99.high and row in listed):
            yield describe(method, row) | {"best_genuine_score": method.sign * score}


def data_checks(method, published):
    if method.named:
        yield {
            "suspect_pairs": len(list(suspect_pairs(method, published))),
            "unmatched_samples": len(list(unmatched_samples(method, published))),
        }
