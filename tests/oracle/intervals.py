"""The interval of one rate, and the intervals of what is made of several."""

import math
from collections import Counter, namedtuple
from functools import cache
from statistics import NormalDist

from scipy.special import betaincinv, stdtrit

from oracle.counting import FEWEST_PEOPLE

ALPHA = 0.05
NORMAL = NormalDist()

# `lower_size` and `upper_size` are the docs' n0 and n1, before step 5.
Estimate = namedtuple(
    "Estimate", "rate trials people variance pair_variance units lower_size looser_size upper_size"
)
Interval = namedtuple("Interval", "value low high")
EMPTY = Interval(None, None, None)


def is_error(pair, threshold):
    return (pair.score > threshold) != pair.genuine


def outcomes(pairs, threshold):
    """Each trial's two people, and whether it is an error."""
    return [(pair.one, pair.other, is_error(pair, threshold)) for pair in pairs]


def tally(trials):
    """The errors and trials of each person, and of each pair of different people."""
    by_person, by_pair = {}, {}
    for (one, other, wrong), count in Counter(trials).items():
        sums = [by_person.setdefault(person, [0, 0]) for person in {one, other}]
        if one != other:
            sums.append(by_pair.setdefault(frozenset((one, other)), [0, 0]))
        for each in sums:
            each[0] += wrong * count
            each[1] += count
    return by_person, by_pair


def estimate(trials, paired=False, people=None, pairs_known=True):
    """Steps 1, 2 and 4, without a looser threshold. An FMR is `paired`."""
    if not trials:
        return None
    by_person, by_pair = tally(trials)
    errors, total = sum(wrong for _, _, wrong in trials), len(trials)
    p = errors / total
    people = len(by_person) if people is None else people
    units, v_pair = people, 0
    if any(t == total for _, t in by_person.values()):
        v, units = p * (1 - p), 1 if paired else people
    else:
        v = jackknife([(errors - x) / (total - t) for x, t in by_person.values()])
        if paired and pairs_known:
            v_pair = sum((e * total - errors * t) ** 2 for e, t in by_pair.values()) / total**4
            units = len(by_pair)
        elif paired:
            v_pair = p * (1 - p) / total
            units = min(total, math.comb(len(by_person), 2))
        v = max(v - v_pair, v_pair)
    return with_sizes(p, total, people, v, v_pair, units)


def jackknife(without):
    if len(set(without)) == 1:
        return 0
    mean = math.fsum(without) / len(without)
    return (len(without) - 1) / len(without) * sum((rate - mean) ** 2 for rate in without)


def with_sizes(p, trials, people, v, v_pair, units):
    size = min(trials, p * (1 - p) / v) if v else trials
    if p == 1:
        size = units
    return borrow(Estimate(p, trials, people, v, v_pair, units, size, None, None), units)


def borrow(own, looser_size):
    n = own.lower_size
    g = 10 / (10 + own.rate * n)
    return own._replace(looser_size=looser_size, upper_size=min(n, n ** (1 - g) * looser_size**g))


def with_looser(own, looser):
    return borrow(own, looser.lower_size if 0 < looser.rate < 1 else own.units)


def errors_at(group, metric):
    return group.false_matches if metric == "fmr" else group.false_non_matches


def pairs_for(group, metric):
    return group.impostor if metric == "fmr" else group.genuine


def probit(errors, trials):
    return NORMAL.inv_cdf((errors + 0.5) / (trials + 1))


def looser_threshold(group, metric, threshold):
    """Step 3. For FNMR, looser means with more errors too."""
    errors, trials = errors_at(group, metric), len(pairs_for(group, metric))
    most = min(trials / 2, max(20, trials * NORMAL.cdf(probit(errors(threshold), trials) + 1.5)))
    return (min if metric == "fmr" else max)(threshold, group.loosest(metric, most))


def plain_estimate(group, metric, threshold):
    trials = outcomes(pairs_for(group, metric), threshold)
    if metric == "fnmr":
        return estimate(trials)
    return estimate(trials, True, len(group.fmr_people), group.case.pairs_known)


def group_estimate(group, metric, threshold):
    if (metric, threshold) not in group.estimates:
        own = plain_estimate(group, metric, threshold)
        if own:
            own = with_looser(own, plain_estimate(group, metric, looser_threshold(group, metric, threshold)))
        group.estimates[metric, threshold] = own
    return group.estimates[metric, threshold]


def has_interval(rate):
    return rate is not None and rate.people >= FEWEST_PEOPLE


@cache
def student(freedom, alpha):
    return -float(stdtrit(freedom, alpha / 2))


def sizes(rate):
    """Step 5's sizes, for the lower limit and the upper. They are the same at any level."""
    factor = (NORMAL.inv_cdf(ALPHA / 2) / student(rate.people - 1, ALPHA)) ** 2
    return rate.lower_size * factor, rate.upper_size * factor


def lower_limit(p, n, tail):
    return float(betaincinv(p * n, n - p * n + 1, tail)) if p > 0 else 0.0


def upper_limit(p, n, tail):
    return float(betaincinv(p * n + 1, n - p * n, 1 - tail)) if p < 1 else 1.0


def interval(rate, alpha=ALPHA):
    if not has_interval(rate):
        return Interval(rate and rate.rate, None, None)
    lower, upper = sizes(rate)
    return Interval(
        rate.rate, lower_limit(rate.rate, lower, alpha / 2), upper_limit(rate.rate, upper, alpha / 2)
    )


def group_interval(group, metric, threshold, alpha=ALPHA):
    return interval(group_estimate(group, metric, threshold), alpha)


def pair_share(rate):
    return rate.pair_variance / rate.variance if rate.variance else 1


def limits(found, column=None, may_show=True):
    """An interval's two cells."""
    prefix = f"{column}_" if column else ""
    _, low, high = found if may_show else EMPTY
    return {f"{prefix}low": low, f"{prefix}high": high}


def ratio_limits(first, second):
    p1, l1, u1 = first
    p2, l2, u2 = second
    q = p1 * p2
    a, b = l1 * (2 * p1 - l1), u2 * (2 * p2 - u2)
    c, h = u1 * (2 * p1 - u1), l2 * (2 * p2 - l2)
    low = a / (q + math.sqrt(max(0, q * q - a * b))) if l1 > 0 else 0
    high = (q + math.sqrt(max(0, q * q - c * h))) / h if l2 > 0 else math.inf
    return low, high


def difference(first, second):
    d = first.value - second.value
    below = math.hypot(first.value - first.low, second.high - second.value)
    above = math.hypot(first.high - first.value, second.value - second.low)
    return Interval(d, d - below, d + above)


def complement(rate):
    return EMPTY if rate.low is None else Interval(1 - rate.value, 1 - rate.high, 1 - rate.low)


def mixture(b, first, second):
    """The interval of b times one rate, plus 1 - b times another."""
    if None in (first.low, second.low):
        return EMPTY
    value = b * first.value + (1 - b) * second.value
    below = math.hypot(b * (first.value - first.low), (1 - b) * (second.value - second.low))
    above = math.hypot(b * (first.high - first.value), (1 - b) * (second.high - second.value))
    return Interval(value, value - below, value + above)


def predictive_value(prior, right, wrong):
    """PPV or NPV, which falls as the ratio of the wrong to the right decisions rises."""
    decided = prior * right.value + (1 - prior) * wrong.value
    if not decided:
        return None
    low, high = ratio_limits(wrong, right)
    odds = (1 - prior) / prior
    return Interval(prior * right.value / decided, 1 / (1 + odds * high), 1 / (1 + odds * low))


def quantity_intervals(group, b, threshold, alpha):
    fmr, fnmr = (group_interval(group, metric, threshold, alpha) for metric in ("fmr", "fnmr"))
    return {
        "fmr": fmr,
        "fnmr": fnmr,
        "acceptance": mixture(b, complement(fnmr), fmr),
        "ppv": predictive_value(b, complement(fnmr), fmr),
        "npv": predictive_value(1 - b, complement(fmr), fnmr),
    }
