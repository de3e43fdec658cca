"""Rates within the strata of another column, and the gaps that are left when those are held equal."""

import math
from collections import Counter, defaultdict
from itertools import product

from oracle import intervals, ratios
from oracle.cases import COLUMNS, cell_of
from oracle.cells import Near
from oracle.counting import FEWEST_PEOPLE, UNKNOWN, age_group, people_in, rate
from oracle.differentials import compared_groups, is_tested, key_of
from oracle.intervals import ALPHA
from oracle.ratios import holm, quotient

METRICS = ("fmr", "fnmr")


def columns_of(method):
    is_graded = any(not math.isnan(capture.quality) for capture in method.matcher.captures or ())
    unasked = ["quality"] if is_graded else []
    return list(dict.fromkeys([*method.settings.adjust_for, *unasked]))


def range_ends(values):
    """None where the values are categories."""
    numbers = sorted(value for value in values if isinstance(value, int | float))
    if len(set(numbers)) <= 12:
        return None
    count = min(12, max(4, round(len(numbers) ** (1 / 3))))
    ends = [numbers[-(-i * len(numbers) // count) - 1] for i in range(1, count)]
    digits = 2 - math.floor(math.log10(ends[-1] - ends[0]))
    return sorted({round(end, digits) for end in ends})


def level_of(value, ends):
    """A value's place among the levels, and its level's name."""
    if value is None:
        return math.inf, UNKNOWN
    if ends is None:
        return 0, str(value)
    return sum(end < value for end in ends), age_group(value, ends)


def values_of_samples(method, column, people):
    """Each sample's value, and the values that its ranges share out."""
    samples = method.matcher.samples
    if column == "quality":
        values = [None if math.isnan(each.quality) else each.quality for each in method.matcher.captures]
    elif column in COLUMNS and COLUMNS[column][0] == "sample":
        values = [cell_of(method.case, column, sample) for sample in samples]
    else:
        own = [people[subject][column] for subject in method.labels["overall"]]
        return [people[sample.subject][column] for sample in samples], own
    return values, [values[row] for row in method.images]


def stratum_of(lower, upper, are_ranges):
    """One blank makes a pair unknown."""
    if are_ranges:
        return UNKNOWN if upper == UNKNOWN else lower, lower, upper
    if upper == UNKNOWN:
        return (UNKNOWN,)
    return (lower if lower == upper else "samples differ",)


def stratify(method, column, people):
    """For each pair's two rows, its stratum as a tuple of names. It is listed under the first."""
    samples, strata = method.matcher.samples, {}
    if column in COLUMNS and COLUMNS[column][0] == "pair":
        values = {
            p[:2]: cell_of(method.case, column, (samples[p.reference], samples[p.probe]))
            for p in method.pairs
        }
        ends = range_ends(values.values())
        strata = {rows: (level_of(value, ends)[1],) for rows, value in values.items()}
    else:
        values, shared_out = values_of_samples(method, column, people)
        ends = method.settings.cuts.get(column) or range_ends(shared_out)
        levels = [level_of(value, ends) for value in values]
        for pair in method.pairs:
            (_, lower), (_, upper) = sorted([levels[pair.reference], levels[pair.probe]])
            strata[pair[:2]] = stratum_of(lower, upper, are_ranges=bool(ends))
    return {rows[::-1]: stratum for rows, stratum in strata.items()} | strata


def stratified(method, people):
    """For each column, the strata. An attribute is not adjusted for itself or for a part of itself."""
    for column in columns_of(method):
        strata = stratify(method, column, people)
        for attribute in method.attributes:
            if column not in attribute.split(" x "):
                yield (attribute, column), strata


def all_strata(method, stratifications):
    for (attribute, column), strata in stratifications[method].items():
        for group, metric in product(method.attributes[attribute], METRICS):
            listed = defaultdict(list)
            for pair in intervals.pairs_for(group, metric):
                listed[strata[pair[:2]][0]].append(pair)
            key = {"attribute": attribute, "group": group.name, "adjusted_for": column, "metric": metric}
            for (stratum, pairs), (point, threshold) in product(listed.items(), method.thresholds.items()):
                yield key | {"stratum": stratum} | method.at(point) | rate_within(group, pairs, threshold)


def rate_within(group, pairs, threshold):
    if group.by_probe:  # only the probe's person counts
        pairs = [pair._replace(one=pair.other) for pair in pairs]
    people, is_paired = len(people_in(pairs)), any(pair.one != pair.other for pair in pairs)
    trials = intervals.outcomes(pairs, threshold)
    row = rate(sum(wrong for _, _, wrong in trials), len(trials), people >= FEWEST_PEOPLE)._asdict()
    found = intervals.interval(intervals.estimate(trials, is_paired, pairs_known=False))
    return row | {"subjects": people} | intervals.limits(found)


class Cell:
    """One group's errors and trials in one stratum, in all and by person."""

    def __init__(self):
        self.errors = self.trials = 0
        self.own_errors, self.own_trials = Counter(), Counter()


def cells_of(group, metric, threshold, strata):
    cells = defaultdict(Cell)
    for pair in intervals.pairs_for(group, metric):
        cell, wrong = cells[strata[pair[:2]]], intervals.is_error(pair, threshold)
        cell.errors += wrong
        cell.trials += 1
        for person in {pair.other} if group.by_probe else {pair.one, pair.other}:
            cell.own_errors[person] += wrong
            cell.own_trials[person] += 1
    return cells


def standardised(own, other):
    """The first group's estimate, or None if the two have no stratum in common."""
    cells = [
        (own[s], own[s].errors + other[s].errors, own[s].trials + other[s].trials)
        for s in own
        if s in other and s[0] != UNKNOWN
    ]
    if not cells:
        return None
    total = sum(trials for _, _, trials in cells)
    p = math.fsum(trials * cell.errors / cell.trials for cell, _, trials in cells) / total
    pooled = sum(errors for _, errors, _ in cells) / total
    residuals, binomial = Counter(), 0
    for cell, errors, trials in cells:
        weight, here = trials / total, errors / trials
        binomial += weight**2 * here * (1 - here) / cell.trials
        for person, t in cell.own_trials.items():
            expected = here * t * p / pooled if pooled else 0
            residuals[person] += (
                weight * (cell.own_errors[person] - expected) / (cell.trials * math.sqrt(1 - t / trials))
            )
    size = min(
        sum(cell.trials for cell, _, _ in cells), pooled * (1 - pooled) / binomial if binomial else math.inf
    )
    people = len(residuals)
    if people < FEWEST_PEOPLE:
        return None
    v = max(people / (people - 1) * sum(r**2 for r in residuals.values()), p * (1 - p) / size)
    return intervals.borrow(intervals.with_sizes(p, size, people, v, 0, people), size)


def adjusted_gap(group, versus, metric, threshold, strata):
    row = dict.fromkeys(["crude_ratio", "ratio", "low", "high", "p_value"])
    if not is_tested(group, versus, metric):
        return row
    row["crude_ratio"] = quotient(*(getattr(each, metric)(threshold).value for each in (group, versus)))
    cells = [cells_of(each, metric, threshold, strata) for each in (group, versus)]
    pair = standardised(*cells), standardised(*cells[::-1])
    if None in pair:
        return row
    low, high = ratios.limits(*pair)
    row |= {"ratio": quotient(pair[0].rate, pair[1].rate), "low": Near(low), "high": Near(high)}
    return row | {"p_value": ratios.p_value(*pair)}


def adjusted(methods, stratifications, published):
    families = defaultdict(list)
    for attribute, having in compared_groups(methods, published):
        for (method, group, versus), metric in product(having, METRICS):
            for column, (point, threshold) in product(columns_of(method), method.thresholds.items()):
                strata = stratifications[method].get((attribute, column))
                if strata:
                    row = key_of(method, point, group, versus, metric) | {"adjusted_for": column}
                    families[point, column].append(
                        row | adjusted_gap(group, versus, metric, threshold, strata)
                    )
    for rows in families.values():
        for row, p in zip(rows, holm([row["p_value"] for row in rows]), strict=True):
            yield row | {"p_adjusted": p, "alarm": p is not None and p < ALPHA}
