"""Two groups at a time: ratios, their correction, verdicts and the gate.

Without shuffles every cell is exact. With them, the test for few errors bounds the limits and the p-values,
and the cells of a row must agree with each other.
"""

import math
from collections import Counter, namedtuple
from itertools import combinations, product

from oracle import intervals, power, ratios
from oracle.cells import Between, Near, OneOf, published_row, select
from oracle.counting import FEWEST_PEOPLE, UNKNOWN
from oracle.intervals import ALPHA
from oracle.ratios import quotient

KEY = ("method", "operating_point", "attribute", "group", "versus", "metric")
SLACK = 1 + 1e-7  # for rounding, where a cell may lie on its bound
SEARCHED = 2e-5  # how near a search comes to the least value that has the power
UNTESTED = dict.fromkeys(
    [
        *("ratio", "low", "high", "p_value", "p_adjusted", "corrected_low", "corrected_high"),
        *("difference", "difference_low", "difference_high", "people_needed", "detectable_ratio"),
        *("near_miss_ratio", "near_miss_low", "near_miss_high", "near_miss_p_adjusted"),
    ]
) | {"test": "none", "alarm": False, "near_miss_alarm": False, "verdict": "inconclusive"}

# A p-value is corrected for the `tests` that share their shuffles, and then for `families` of those.
Correction = namedtuple("Correction", "tests families methods")


def group_pairs(methods, attribute, published):
    """The names of `group` and of `versus`, which is the larger. The audit may order equals either way."""
    sizes = Counter()
    for method in methods:
        sizes |= {group.name: len(group.members) for group in method.attributes[attribute]}
    shown = {(r["group"], r["versus"]) for r in select(published["differentials"], attribute=attribute)}
    names = sorted((name for name in sizes if sizes[name] >= FEWEST_PEOPLE), key=sizes.get)
    return [
        (versus, group) if sizes[group] == sizes[versus] and (versus, group) in shown else (group, versus)
        for group, versus in combinations(names, 2)
    ]


def compared_groups(methods, published):
    """For each attribute and pair of names, the two groups in each method that has enough of both."""
    for attribute in methods[0].attributes:
        for names in group_pairs(methods, attribute, published):
            having = [m for m in methods if all(m.is_compared(attribute, name) for name in names)]
            yield attribute, [(m, *(m.group(attribute, name) for name in names)) for m in having]


def key_of(method, point, group, versus, metric):
    return dict(zip(KEY, (method.name, point, group.attribute, group.name, versus.name, metric), strict=True))


def is_tested(group, versus, metric):
    return all(each.has_fmr if metric == "fmr" else each.has_fnmr for each in (group, versus))


def differentials(methods, settings, published):
    compared = list(compared_groups(methods, published))
    pairs = Counter(attribute for attribute, _ in compared)
    for (attribute, having), point in product(compared, settings.points):
        members = list(product(having, ("fmr", "fnmr")))
        tests = 2 * sum(is_tested(group, versus, metric) for (_, group, versus), metric in members)
        correction = Correction(tests, pairs[attribute] * len(pairs), len(methods))
        for (method, group, versus), metric in members:
            key = key_of(method, point, group, versus, metric)
            values = [getattr(each, metric)(method.thresholds[point]).value for each in (group, versus)]
            row = key | {"value": values[0], "versus_value": values[1]}
            if not is_tested(group, versus, metric):
                yield row | UNTESTED
                continue
            shown = published_row(published["differentials"], **key)
            row |= at_the_point(method, group, versus, correction, shown)
            yield row | near_misses(method, group, versus, correction, shown)


def at_the_point(method, group, versus, correction, shown):
    point, metric = shown["operating_point"], shown["metric"]
    pair = [intervals.group_estimate(each, metric, method.thresholds[point]) for each in (group, versus)]
    row = (shuffled_test if method.case.shuffled else plain_test)(pair, correction, shown)
    row["ratio"] = quotient(pair[0].rate, pair[1].rate)
    row["alarm"] = shown["p_adjusted"] < ALPHA
    row["verdict"] = verdict(shown["low"], shown["high"], row["alarm"], method.settings.band)
    gap = intervals.difference(*map(intervals.interval, pair))
    row["difference"] = gap.value
    row["difference_low"] = gap.low if (gap.low > 0) == (shown["low"] > 1) else 0.0
    row["difference_high"] = gap.high if (gap.high < 0) == (shown["high"] < 1) else 0.0

    level = ALPHA / (correction.families * correction.methods * 4)
    is_held = point.startswith(f"{metric}=")
    detectable = power.detectable_ratio(*pair, metric == "fmr", is_held, level)
    row["detectable_ratio"] = detectable and Near(detectable, SEARCHED)
    row["people_needed"] = None
    if row["verdict"] == "inconclusive":
        needed = power.people_needed(*pair, metric == "fmr", method.settings.band, level)
        row["people_needed"] = needed and OneOf(
            {power.rounded_up(needed * (1 + nudge)) for nudge in (-SEARCHED, SEARCHED)}
        )
    return row


def plain_test(pair, correction, shown):
    tests = correction.tests * correction.families
    row = {"test": "interval", "p_value": Near(ratios.p_value(*pair))}
    row["p_adjusted"] = Near(min(1, ratios.p_value(*pair) * tests))
    row["low"], row["high"] = map(Near, ratios.limits(*pair))
    row["corrected_low"], row["corrected_high"] = map(Near, ratios.limits(*pair, ALPHA / tests))
    return row


def shuffled_test(pair, correction, shown):
    p = shown["p_value"]
    row = {"test": "permutation", "p_value": Between(ratios.few_errors_p(*pair) / SLACK, 1)}
    row["p_adjusted"] = Between(
        min(1, p * correction.families) / SLACK, min(1, p * correction.families * correction.tests) * SLACK
    )
    upwards = pair[0].rate > pair[1].rate
    row["low"], row["high"] = beyond(ratios.few_errors_limits(*pair, ALPHA), p < ALPHA, upwards)
    least = ratios.outer(
        ratios.few_errors_limits(*pair, ALPHA / correction.families), (shown["low"], shown["high"])
    )
    row["corrected_low"], row["corrected_high"] = beyond(least, shown["p_adjusted"] < ALPHA, upwards)
    return row


def beyond(least, significant, upwards):
    """Limits that are at least so wide, and exclude 1 just if the test is significant."""
    low, high = least[0] * SLACK, least[1] / SLACK
    return (
        Between(math.nextafter(1, 2), low) if significant and upwards else Between(0, min(1, low)),
        Between(high, math.nextafter(1, 0))
        if significant and not upwards
        else Between(max(1, high), math.inf),
    )


def near_misses(method, group, versus, correction, shown):
    metric = shown["metric"]
    looser = intervals.looser_threshold(method.everybody, metric, method.thresholds[shown["operating_point"]])
    pair = [intervals.plain_estimate(each, metric, looser) for each in (group, versus)]
    pair = [intervals.borrow(rate, rate.lower_size) for rate in pair]
    row = {"ratio": quotient(pair[0].rate, pair[1].rate), "alarm": shown["near_miss_p_adjusted"] < ALPHA}
    if method.case.shuffled:
        row |= shuffled_near_misses(pair, correction, shown)
    else:
        test = plain_test(pair, correction, shown)
        row |= {name: test[name] for name in ("low", "high", "p_adjusted")}
    return {f"near_miss_{name}": cell for name, cell in row.items()}


def shuffled_near_misses(pair, correction, shown):
    """The plain p-value is not published, but the limits tell on which side of the level it is."""
    significant = shown["near_miss_low"] > 1 or shown["near_miss_high"] < 1
    least = max(ratios.few_errors_p(*pair), 0 if significant else ALPHA) * correction.families
    most = ALPHA * correction.families * correction.tests if significant else 1
    low, high = beyond(ratios.few_errors_limits(*pair, ALPHA), significant, pair[0].rate > pair[1].rate)
    return {"low": low, "high": high, "p_adjusted": Between(min(1, least) / SLACK, min(1, most))}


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
