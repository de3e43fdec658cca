"""Two methods on the same people: the tables `comparisons` and `ranking`."""

import math
from collections import Counter, namedtuple
from functools import cache
from itertools import combinations

from scipy.special import stdtr

from oracle import intervals
from oracle.counting import FEWEST_PEOPLE, exact, people_in
from oracle.differentials import group_pairs
from oracle.fitted import OTHER
from oracle.intervals import ALPHA, NORMAL
from oracle.ratios import holm

# How each person and each pair of people move a measure. `apart` is the docs' m.
Influence = namedtuple("Influence", "value by_person by_pair floor people apart")
NO_TEST = dict.fromkeys(["low", "high", "p_value"])


def influence(group, threshold, value, weights, apart=math.inf):
    by_person, by_pair, floor, people = Counter(), Counter(), 0, set()
    for metric, weight in weights.items():
        pairs = intervals.pairs_for(group, metric)
        p = intervals.errors_at(group, metric)(threshold) / len(pairs)
        tallies = intervals.tally(intervals.outcomes(pairs, threshold))
        for sums, counts in zip((by_person, by_pair), tallies, strict=True):
            for who, (errors, trials) in counts.items():
                sums[who] += weight * (errors - p * trials) / len(pairs)
        floor += (weight / len(pairs)) ** 2 / 2
        if weight:
            people |= group.fmr_people if metric == "fmr" else people_in(pairs)
    return Influence(
        float(value), by_person, by_pair if group.case.pairs_known else {}, floor, len(people), apart
    )


def slope(group, held, threshold):
    """How fast the other rate moves with the held one, and over how many of the held one's errors."""
    errors, trials = intervals.errors_at(group, held), len(intervals.pairs_for(group, held))
    centre = intervals.probit(errors(threshold), trials)
    strict = group.loosest(held, math.floor(trials * NORMAL.cdf(centre - 0.3)))
    loose = group.loosest(held, math.ceil(trials * NORMAL.cdf(centre + 0.3)))
    if errors(loose) == errors(strict):
        beyond = [errors(t) for t in group.candidates if errors(t) > errors(strict)]
        loose = group.loosest(held, min(beyond))
    apart = errors(loose) - errors(strict)
    others, other_trials = (
        intervals.errors_at(group, OTHER[held]),
        len(intervals.pairs_for(group, OTHER[held])),
    )
    return abs(others(loose) - others(strict)) / other_trials / (apart / trials), apart


def accuracy(method, measure):
    """The influence on a measure that is named as in `performance`."""
    group = method.everybody
    if measure == "eer":
        threshold = group.threshold("eer")
        steep, apart = slope(group, "fmr", threshold)
        weights = {"fmr": steep / (1 + steep), "fnmr": 1 / (1 + steep)}
        return influence(group, threshold, group.half_total_error(threshold), weights, apart)
    metric, _, suffix = measure.partition("_at_")
    point = suffix.replace("_", "=") or "eer"
    threshold = method.thresholds[point]
    if metric == "hter":
        return influence(group, threshold, group.half_total_error(threshold), {"fmr": 0.5, "fnmr": 0.5})
    value = getattr(group, metric)(threshold).value
    held, target = point.split("=")
    if method.development or held == "threshold":
        return influence(group, threshold, value, {metric: 1})
    if exact(target) * len(intervals.pairs_for(group, held)) < 5:
        return Influence(float(value), {}, {}, 0, 0, 0)
    steep, apart = slope(group, held, threshold)
    return influence(group, threshold, value, {held: steep, metric: 1}, apart)


def squared_differences(one, other):
    return sum((one.get(who, 0) - other.get(who, 0)) ** 2 for who in {*one, *other})


def variance_of_difference(own, base):
    people = min(own.people, base.people)
    of_people = people / (people - 1) * squared_differences(own.by_person, base.by_person)
    of_pairs = squared_differences(own.by_pair, base.by_pair)
    return max(of_people - of_pairs / 2, of_pairs) + own.floor + base.floor


def student_test(difference, variance, freedom):
    error = math.sqrt(variance)
    reach = intervals.student(freedom, ALPHA) * error
    p_value = 2 * float(stdtr(freedom, -abs(difference) / error))
    return {
        "difference": difference,
        "low": difference - reach,
        "high": difference + reach,
        "p_value": p_value,
    }


def compare_accuracy(own, base):
    people, apart = min(own.people, base.people), min(own.apart, base.apart)
    if people < FEWEST_PEOPLE:
        return {"difference": own.value - base.value} | NO_TEST
    freedom = 1 / (1 / (people - 1) + 1 / apart)
    row = student_test(own.value - base.value, variance_of_difference(own, base), freedom)
    return row | {"low": max(row["low"], -1), "high": min(row["high"], 1)}


def corrected(rows):
    for row, p_adjusted in zip(rows, holm([row["p_value"] for row in rows]), strict=True):
        yield row | {"p_adjusted": p_adjusted}


def accuracy_rows(pairs, measures):
    found = cache(accuracy)
    for measure in measures:
        rows = [
            {"method": own.name, "baseline": base.name, "measure": measure}
            | compare_accuracy(found(own, measure), found(base, measure))
            for base, own in pairs
        ]
        yield from corrected(rows)


def measures_of(method):
    yield "eer"
    if method.development and "eer" in method.thresholds:
        yield "hter"
    for point in method.thresholds:
        for metric in OTHER if point != "eer" else ():
            if not point.startswith(f"{metric}="):
                yield f"{metric}_at_{point.replace('=', '_')}"


def log_rate(method, attribute, name, metric):
    group, threshold = method.group(attribute, name), method.thresholds[method.settings.main_point]
    p = group and getattr(group, metric)(threshold).value
    if not p:
        return None
    pairs = intervals.pairs_for(group, metric)
    errors = intervals.errors_at(group, metric)(threshold) + 0.5
    by_person, _ = intervals.tally(intervals.outcomes(pairs, threshold))
    if any(trials == len(pairs) for _, trials in by_person.values()):
        return Influence(math.log(p), None, {}, 0, 0, math.inf)
    left_out = {who: (errors - x) / (len(pairs) - t) for who, (x, t) in by_person.items()}
    changes = {who: math.log(errors / len(pairs) / rate) for who, rate in left_out.items()}
    return influence(group, threshold, math.log(p), {metric: 1 / p})._replace(by_person=changes, by_pair={})


def compare_gaps(own, base, attribute, names, metric):
    found = [[log_rate(method, attribute, name, metric) for method in (own, base)] for name in names]
    if any(None in both for both in found):
        return {"difference": None} | NO_TEST
    group, versus = (mine.value - theirs.value for mine, theirs in found)
    if any(each.by_person is None for both in found for each in both):
        return {"difference": group - versus} | NO_TEST
    variance = sum(variance_of_difference(*both) for both in found)
    return student_test(group - versus, variance, min(each.people for both in found for each in both) - 1)


def comparisons(methods, published):
    settings = methods[0].settings
    [base] = [method for method in methods if method.name == (settings.baseline or methods[0].name)]
    others = [method for method in methods if method is not base]
    gaps = []
    for own in others:
        for attribute in own.attributes:
            for group, versus in group_pairs(methods, attribute, published):
                for metric in OTHER:
                    row = {"method": own.name, "baseline": base.name, "measure": f"{metric}_log_ratio"}
                    row |= {"operating_point": settings.main_point, "attribute": attribute}
                    row |= {"group": group, "versus": versus}
                    gaps.append(row | compare_gaps(own, base, attribute, (group, versus), metric))
    blank = dict.fromkeys(["operating_point", "attribute", "group", "versus"])
    for row in accuracy_rows([(base, own) for own in others], measures_of(base)):
        yield blank | row
    yield from corrected(gaps)


def ranking(methods):
    point = methods[0].settings.main_point
    held, suffix = point.partition("=")[0], point.replace("=", "_")
    if methods[0].development or held == "threshold":
        free = "hter" if point == "eer" else f"hter_at_{suffix}"
    else:
        free = "eer" if point == "eer" else f"{OTHER[held]}_at_{suffix}"
    return accuracy_rows(list(combinations(methods, 2)), {"eer", free})
