"""The tables on the images' quality and the review list."""

import math
import statistics
from fractions import Fraction

from oracle.counting import people_in, rate, share
from oracle.intervals import EMPTY, borrow, estimate, group_estimate, interval, limits, outcomes

MEASURES = ("quality", "sharpness", "contrast", "saturation")
DISCARDS = [Fraction(percent, 100) for percent in (0, 1, 2, 5, 10, 15, 20, 30)]


def three_digits(value):
    return round(value, 2 - math.floor(math.log10(value))) if value else 0


def images_of(method, group):
    """The person and the capture of each of the group's images."""
    samples, captures = method.matcher.samples, method.matcher.captures
    return [(samples[i].subject, captures[i]) for i in method.images if samples[i].subject in group.members]


def quality(method):
    if method.matcher.captures is None:
        return
    for group in method.groups:
        images = images_of(method, group)
        row = {"images": len(images)}
        for name in MEASURES:
            graded = [(who, getattr(c, name)) for who, c in images if not math.isnan(getattr(c, name))]
            row[name] = None
            if graded and group.may_show({who for who, _ in graded}):
                row[name] = three_digits(statistics.median(value for _, value in graded))
        row["turned"] = sum(capture.turned for _, capture in images)
        row["doubtful"] = sum(capture.doubtful for _, capture in images)
        row["doubtful_subjects"] = len({who for who, capture in images if capture.doubtful})
        yield group.key | (row if group.may_show(group.members) else dict.fromkeys(row))


def interval_of_those_left(group, left, threshold):
    if not left:
        return EMPTY
    whole = group_estimate(group, "fnmr", threshold)
    return interval(borrow(estimate(outcomes(left, threshold)), whole.looser_size * len(left) / whole.trials))


def error_vs_discard(method):
    captures = method.matcher.captures
    if captures is None:
        return
    point = method.settings.main_point
    grades = [captures[i].quality for i in method.images if not math.isnan(captures[i].quality)]
    for discard in DISCARDS if grades else ():
        cut = max(q for q in set(grades) if sum(other < q for other in grades) <= discard * len(grades))
        gone = {i for i in method.images if captures[i].quality < cut}
        for group in method.groups:
            images = images_of(method, group)
            left = [pair for pair in group.genuine if not gone & {pair.reference, pair.probe}]
            rejected = sum(pair.score <= method.thresholds[point] for pair in left)
            fnmr = rate(rejected, len(left), group.may_show(people_in(left)))
            row = {
                "discarded": share(sum(capture.quality < cut for _, capture in images), len(images)),
                "genuine": fnmr.trials,
                "false_non_matches": fnmr.errors,
                "fnmr": fnmr.value,
                **limits(interval_of_those_left(group, left, method.thresholds[point]), "fnmr"),
            }
            common = method.at(point) | {"discard": discard, "quality_cut": three_digits(cut)}
            yield group.key | common | (row if group.may_show(group.members) else dict.fromkeys(row))


def doubtful_images(method):
    captures = method.matcher.captures
    if captures is None:
        return
    point = method.settings.main_point
    for metric, pairs in (("fmr", method.everybody.impostor), ("fnmr", method.everybody.genuine)):
        doubtful, others = [], []
        for pair in pairs:
            wrong = (pair.score > method.thresholds[point]) != pair.genuine
            listed = captures[pair.reference].doubtful or captures[pair.probe].doubtful
            (doubtful if listed else others).append(wrong)
        whole = rate(sum(doubtful + others), len(pairs))
        without = share(sum(others), len(others))
        change = without / whole.value - 1 if whole.value and others else None
        fall = -(change or 0)
        row = {
            "metric": metric,
            "doubtful_errors": sum(doubtful),
            "doubtful_trials": len(doubtful),
            "value_without": without,
            "change": change,
            "marked": fall >= Fraction(1, 10) and fall > share(len(doubtful), len(pairs)),
        }
        yield method.at(point) | whole._asdict() | row
