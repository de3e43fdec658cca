"""The limits of the EER and of a rate at a target, whose thresholds are fitted on the same pairs.

Limits rise or fall with the threshold, so each search is a bisection.
"""

import math
from bisect import bisect_left

from oracle import intervals
from oracle.counting import FEWEST_PEOPLE, people_in
from oracle.intervals import ALPHA, EMPTY, NORMAL, Interval, lower_limit, upper_limit

OTHER = {"fmr": "fnmr", "fnmr": "fmr"}


def tails():
    """For each angle, the tails of the held rate and of the other."""
    z = NORMAL.inv_cdf(ALPHA / 2)
    for degrees in (0, 22.5, 45, 67.5, 90):
        angle = math.radians(degrees)
        yield NORMAL.cdf(z * math.cos(angle)), NORMAL.cdf(z * math.sin(angle))


def limits_along(group, metric, fitted, tail):
    """A rate's lower and upper limit, as functions of the threshold."""
    own = intervals.group_estimate(group, metric, fitted)
    lower, upper = intervals.sizes(own)
    errors = intervals.errors_at(group, metric)
    return (
        lambda threshold: lower_limit(errors(threshold) / own.trials, lower, tail),
        lambda threshold: upper_limit(errors(threshold) / own.trials, upper, tail),
    )


def has_limits(group):
    return min(len(group.fmr_people), len(people_in(group.genuine))) >= FEWEST_PEOPLE


def around_crossing(thresholds, falling, rising):
    """The two limits at the thresholds on either side of where they cross."""
    place = bisect_left(thresholds, True, key=lambda t: rising(t) >= falling(t))
    return [(falling(t), rising(t)) for t in thresholds[max(0, place - 1) : place + 1]]


def eer_interval(group):
    if not has_limits(group):
        return EMPTY
    fitted = group.threshold("eer")
    value = float(group.half_total_error(fitted))
    low = high = value
    for held_tail, other_tail in tails():
        fmr_low, fmr_high = limits_along(group, "fmr", fitted, held_tail)
        fnmr_low, fnmr_high = limits_along(group, "fnmr", fitted, other_tail)
        low = min(low, max(map(min, around_crossing(group.candidates, fmr_low, fnmr_low))))
        high = max(high, min(map(max, around_crossing(group.candidates, fmr_high, fnmr_high))))
    return Interval(value, low, high)


def at_target_interval(group, point):
    """Of the rate that the point leaves free."""
    held, target = point.split("=")
    free, target, fitted = OTHER[held], float(target), group.threshold(point)
    if target == 0:
        return intervals.group_interval(group, free, fitted)
    if not has_limits(group):
        return EMPTY
    thresholds = group.candidates if held == "fmr" else group.candidates[::-1]
    low = high = value = intervals.group_estimate(group, free, fitted).rate
    for held_tail, free_tail in tails():
        held_low, held_high = limits_along(group, held, fitted, held_tail)
        free_low, free_high = limits_along(group, free, fitted, free_tail)
        low = min(low, free_low(thresholds[max(0, first_within(thresholds, held_low, target) - 1)]))
        high = max(
            high, free_high(thresholds[min(len(thresholds) - 1, first_within(thresholds, held_high, target))])
        )
    return Interval(value, low, high)


def first_within(thresholds, limit, target):
    return bisect_left(thresholds, True, key=lambda threshold: limit(threshold) <= target)
