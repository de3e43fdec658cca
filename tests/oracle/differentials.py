"""Two groups at a time: ratios, Holm's correction, verdicts and the gate."""

import math
from collections import Counter
from itertools import combinations, product

from oracle import intervals
from oracle.cells import Near, OneOf, published_row, select
from oracle.counting import FEWEST_PEOPLE, UNKNOWN

ALPHA = 0.05
KEY = ("method", "operating_point", "attribute", "group", "versus", "metric")


def quotient(top, bottom):
    if bottom == 0:
        return math.inf if top else None
    return top / bottom


def family_size(methods):
    labels = methods[0].labels
    comparable = 0
    for attribute in methods[0].attributes:
        sizes = Counter(labels[attribute].values()).values()
        comparable += sum(size >= FEWEST_PEOPLE for size in sizes) > 1
    return comparable * 2 * len(methods)


def comparisons(methods):
    """Each pair of groups, with its share of its member's weight."""
    for method in methods:
        for groups in method.attributes.values():
            pairs = list(combinations([g for g in groups if len(g.members) >= FEWEST_PEOPLE], 2))
            for metric, pair in product(("fmr", "fnmr"), pairs):
                yield method, metric, pair, 1 / len(pairs)


def differentials(methods, settings, published):
    for point in settings.points:
        at_point = select(published.get("differentials", []), operating_point=point)
        tested = []
        for method, metric, pair, weight in comparisons(methods):
            row = compare(method, point, metric, pair, ALPHA * weight / family_size(methods), at_point)
            if row["test"] == "none":
                yield row
            else:
                tested.append((row, published_row(at_point, **{name: row[name] for name in KEY}), weight))
        adjusted = holm([shown["p_value"] for _, shown, _ in tested], [weight for _, _, weight in tested])
        for (row, shown, _), p_adjusted in zip(tested, adjusted, strict=True):
            row["p_adjusted"] = p_adjusted
            row["alarm"] = shown["p_adjusted"] < ALPHA
            row["verdict"] = verdict(shown["low"], shown["high"], row["alarm"], settings.band)
            if row["verdict"] != "inconclusive":
                row["people_needed"] = None
            yield row


def compare(method, point, metric, pair, corrected_alpha, published):
    group, versus = sorted(pair, key=lambda group: len(group.members))
    key = {"method": method.name, "operating_point": point, "attribute": group.attribute, "metric": metric}
    turned = select(published, **key, group=versus.name, versus=group.name)
    if turned and len(group.members) == len(versus.members):
        group, versus = versus, group  # either may be called the larger
    threshold = method.thresholds[point]
    value = getattr(group, metric)(threshold).value
    versus_value = getattr(versus, metric)(threshold).value
    row = key | {"group": group.name, "versus": versus.name, "value": value, "versus_value": versus_value}
    if None in (value, versus_value):
        empty = ("difference", "ratio", "corrected_low", "corrected_high", "people_needed", "p_adjusted")
        return row | dict.fromkeys(empty) | {"test": "none", "alarm": False, "verdict": "inconclusive"}
    low, high = intervals.corrected_limits(group, versus, metric, threshold, corrected_alpha)
    band = method.settings.band
    return row | {
        "difference": value - versus_value,
        "ratio": quotient(value, versus_value),
        "corrected_low": Near(low),
        "corrected_high": Near(high),
        "people_needed": intervals.people_needed(group, versus, metric, threshold, band, corrected_alpha),
        "test": OneOf(["permutation", "interval"]),  # which one goes with the p-value
    }


def holm(p_values, weights):
    adjusted = [None] * len(p_values)
    left = sorted(range(len(p_values)), key=lambda i: p_values[i] / weights[i])
    highest = 0
    while left:
        weight_left = sum(weights[i] for i in left)
        i = left.pop(0)
        highest = max(highest, p_values[i] * weight_left / weights[i])
        adjusted[i] = min(1, highest)
    return adjusted


def verdict(low, high, alarm, band):
    if None in (low, high):
        return "inconclusive"
    if band[0] <= low and high <= band[1]:
        return "equivalent"
    if (high < band[0] or low > band[1]) and alarm:
        return "disparate"
    return "inconclusive"


def gate(expected, settings, published):
    band = 1 / settings.max_ratio, settings.max_ratio
    for row in select(expected, operating_point=settings.main_point):
        key = {name: row[name] for name in KEY}
        shown = published_row(published["differentials"], **key)
        outcome = "cannot tell"
        if verdict(shown["corrected_low"], shown["corrected_high"], True, band) == "disparate":
            outcome = "over the limit"
        elif verdict(shown["low"], shown["high"], True, band) == "equivalent":
            outcome = "within the limit"
        copied = {name: shown[name] for name in ("low", "high", "corrected_low", "corrected_high")}
        yield key | copied | {"ratio": row["ratio"], "max_ratio": settings.max_ratio, "outcome": outcome}


def gate_status(rows, methods):
    outcomes = {row["outcome"] for row in rows}
    if "over the limit" in outcomes:
        return 3
    if outcomes != {"within the limit"}:
        return 4
    if any(has_tiny_group(method.labels, method.subjects) for method in methods):
        return 4
    return 0


def has_tiny_group(labels, subjects):
    for label in labels.values():
        sizes = Counter(label[subject] for subject in subjects)
        if any(sizes[group] < FEWEST_PEOPLE for group in set(label.values()) - {UNKNOWN}):
            return True
    return False
