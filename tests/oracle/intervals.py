"""A slow twin of the documented interval, for the few columns that no table's limits can give.

When the interval changes, replace this file. Others use only its last three functions.
"""

import math
import statistics
from collections import Counter, namedtuple
from itertools import combinations

from scipy.special import betaincinv, ndtri, stdtrit

Estimate = namedtuple("Estimate", "rate variance trials people units is_fmr")
Interval = namedtuple("Interval", "value low high")


def estimate(group, metric, threshold):
    pairs = group.impostor if metric == "fmr" else group.genuine
    trials, errors, total = Counter(), Counter(), 0
    for pair in pairs:
        wrong = (pair.score > threshold) != pair.genuine
        total += wrong
        for person in {pair.one, pair.other}:
            trials[person] += 1
            errors[person] += wrong
    p = total / len(pairs)
    people = len(group.fmr_people) if metric == "fmr" else len(trials)
    if len(pairs) in trials.values():
        return Estimate(p, p * (1 - p), len(pairs), people, 1, metric == "fmr")
    without = [(total - errors[person]) / (len(pairs) - trials[person]) for person in trials]
    variance = (len(trials) - 1) * statistics.pvariance(without)
    units = people
    if metric == "fmr":
        units = len({frozenset((pair.one, pair.other)) for pair in group.met if pair.one != pair.other})
    return Estimate(p, variance, len(pairs), people, units, metric == "fmr")


def korn_graubard(estimate, alpha):
    p, v, trials, people, units, _ = estimate
    tail = alpha / 2
    n = units
    if v > 0:
        n = min(trials, p * (1 - p) / v) * (ndtri(1 - tail) / stdtrit(people - 1, 1 - tail)) ** 2
    low = betaincinv(p * n, n - p * n + 1, tail) if p > 0 else 0
    high = betaincinv(p * n + 1, n - p * n, 1 - tail) if p < 1 else 1
    return Interval(p, float(low), float(high))


def interval(estimate, alpha):
    p, v, _, people, units, is_fmr = estimate
    _, low, high = korn_graubard(estimate, alpha)
    w = 1 / (units + 1)
    mean = p * (1 - w) + w
    variance = v * (1 - w) ** 2 + w**2 * (1 - p) ** 2 * units / (units + 2)
    if is_fmr:
        d = 2 / (people + 1) * (min(1, 100 * p) - p) * (1 - w) * min(1, 10 * 0.98**people)
        mean += d
        variance += d**2 * people / (people + 2)
    if p < 1:
        size = mean * (1 - mean) / variance - 1
        high = max(high, betaincinv(mean * size, (1 - mean) * size, 1 - alpha / 2) if size > 0 else 1)
    return Interval(p, low, float(high))


def ratio_limits(first, second):
    p1, l1, u1 = first
    p2, l2, u2 = second
    q = p1 * p2
    a, b = l1 * (2 * p1 - l1), u2 * (2 * p2 - u2)
    c, h = u1 * (2 * p1 - u1), l2 * (2 * p2 - l2)
    low = a / (q + math.sqrt(max(0, q * q - a * b))) if l1 > 0 else 0
    high = (q + math.sqrt(max(0, q * q - c * h))) / h if l2 > 0 else math.inf
    return low, high


def complement(rate):
    return Interval(1 - rate.value, 1 - rate.high, 1 - rate.low)


def acceptance(b, t, f):
    value = b * t.value + (1 - b) * f.value
    below = math.hypot(b * (t.value - t.low), (1 - b) * (f.value - f.low))
    above = math.hypot(b * (t.high - t.value), (1 - b) * (f.high - f.value))
    return Interval(value, value - below, value + above)


def predictive_value(prior, right, wrong):
    """PPV or NPV, which falls as the ratio of the wrong to the right decisions rises."""
    decided = prior * right.value + (1 - prior) * wrong.value
    if not decided:
        return None
    low, high = ratio_limits(wrong, right)
    odds = (1 - prior) / prior
    return Interval(prior * right.value / decided, 1 / (1 + odds * high), 1 / (1 + odds * low))


def grown(estimate, k):
    p, v, trials, people, units, is_fmr = estimate
    return Estimate(p, v / k, trials * k, people * k, units * k, is_fmr)


def corrected_limits(group, versus, metric, threshold, alpha):
    return ratio_limits(*(interval(estimate(g, metric, threshold), alpha) for g in (group, versus)))


def people_needed(group, versus, metric, threshold, band, corrected_alpha):
    first, second = estimate(group, metric, threshold), estimate(versus, metric, threshold)
    for step in range(1, 29):
        k = 2 ** (step / 2)
        larger = grown(first, k), grown(second, k)
        low, high = ratio_limits(*(interval(rate, 0.05) for rate in larger))
        corrected_low, corrected_high = ratio_limits(*(korn_graubard(r, corrected_alpha) for r in larger))
        alarm = corrected_low > 1 or corrected_high < 1
        if (band[0] <= low and high <= band[1]) or (alarm and (high < band[0] or low > band[1])):
            people = math.ceil(k * (len(group.members) + len(versus.members)))
            unit = 10 ** max(0, len(str(people)) - 2)
            return math.ceil(people / unit) * unit
    return None


def pairwise_limits(groups, base_rates, threshold):
    """For each quantity of the criteria, the limits of its ratio in each pair of groups."""
    alpha = 0.05 / math.comb(len(groups), 2)
    found = []
    for group, b in zip(groups, map(float, base_rates), strict=True):
        fmr = interval(estimate(group, "fmr", threshold), alpha)
        fnmr = interval(estimate(group, "fnmr", threshold), alpha)
        found.append(
            {
                "fmr": fmr,
                "fnmr": fnmr,
                "acceptance": acceptance(b, complement(fnmr), fmr),
                "ppv": predictive_value(b, complement(fnmr), fmr),
                "npv": predictive_value(1 - b, complement(fmr), fnmr),
            }
        )
    limits = {metric: [] for metric in found[0]}
    for one, other in combinations(found, 2):
        for metric in limits:
            defined = one[metric] and other[metric]
            limits[metric].append(ratio_limits(one[metric], other[metric]) if defined else (None, None))
    return limits
