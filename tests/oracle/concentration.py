"""The few people, or pairs of people, who take part in most of a group's errors."""

import math
from collections import namedtuple
from itertools import product

from scipy.special import bdtrc

from oracle import intervals
from oracle.captures import three_digits
from oracle.cells import OneOf, select
from oracle.counting import FEWEST_PEOPLE, OVERALL, people_in, share
from oracle.intervals import ALPHA
from oracle.ratios import quotient

# Each maker is a set of one person, or of two.
Head = namedtuple("Head", "unit makers errors trials")


def shortest_head(unit, counts, trials, most, listed):
    """Among equals, those that the audit has `listed` come first."""
    errors = sum(wrong for _, _, wrong in trials)
    ranked = sorted(counts, key=lambda who: (-counts[who][0], counts[who][1], who not in listed))
    theirs, left = [], trials
    for size, maker in enumerate(ranked[: int(min(most, len(ranked) / 4))], 1):
        theirs += [wrong for one, other, wrong in left if maker <= {one, other}]
        left = [trial for trial in left if not maker <= {*trial[:2]}]
        if 2 * sum(theirs) > errors:
            chance = bdtrc(sum(theirs) - 1, errors, len(theirs) / len(trials)) * math.comb(len(ranked), size)
            return Head(unit, ranked[:size], sum(theirs), len(theirs)) if chance < ALPHA else None
    return None


def head_of(group, metric, threshold, listed):
    trials = intervals.outcomes(intervals.pairs_for(group, metric), threshold)
    by_person, by_pair = intervals.tally(trials)
    people = {frozenset([who]): counts for who, counts in by_person.items()}
    if metric == "fmr" and not group.case.pairs_known:
        return shortest_head("person", people, trials, 1, listed)
    pairs = shortest_head("pair", by_pair, trials, 5, listed)
    return pairs or shortest_head("person", people, trials, max(5, 0.02 * len(people)), listed)


def heads(method, published):
    point = method.settings.main_point
    for group, metric in product(method.groups, ("fmr", "fnmr")):
        key = {"operating_point": point, "attribute": group.attribute, "group": group.name, "metric": metric}
        rows = select(published.get("error_makers", []), method=method.name, **key)
        listed = {frozenset({row["subject"], row["other_subject"]} - {None}) for row in rows}
        people = group.fmr_people if metric == "fmr" else people_in(group.genuine)
        if len(people) > FEWEST_PEOPLE:
            head = head_of(group, metric, method.thresholds[point], listed)
            if head:
                yield key | {"unit": head.unit}, group, head


def error_makers(method, published):
    for key, _, head in heads(method, published):
        for maker in head.makers:
            yield key | {"subject": min(maker), "other_subject": max(maker) if len(maker) == 2 else None}


def rounded(value):
    """A half may go either way."""
    if value in (None, math.inf):
        return value
    return OneOf({three_digits(float(value) * nudge) for nudge in (1 - 1e-9, 1 + 1e-9)})


def concentration(method, published):
    threshold = method.thresholds[method.settings.main_point]
    for key, group, head in heads(method, published):
        errors, trials, value = getattr(group, key["metric"])(threshold)
        without = share(errors - head.errors, trials - head.trials)
        row = {"units": len(head.makers), "their_errors": head.errors, "errors": errors, "value": value}
        row |= {"value_without": rounded(without), "versus": None, "ratio": None, "ratio_without": None}
        others = [] if group.attribute == OVERALL else method.attributes[group.attribute]
        rates = {
            other: getattr(other, key["metric"])(threshold).value for other in others if other is not group
        }
        rates = {other: rate for other, rate in rates.items() if rate is not None}
        if rates:
            shown = {
                row["versus"] for row in select(published.get("concentration", []), method=method.name, **key)
            }
            versus = max(rates, key=lambda other: (len(other.members), other.name in shown))
            row |= {"versus": versus.name, "ratio": quotient(value, rates[versus])}
            row["ratio_without"] = None if without is None else rounded(quotient(without, rates[versus]))
        yield key | row
