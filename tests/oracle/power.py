"""What a study of two groups can detect, and how many people would decide."""

import math

from scipy.special import stdtrit

from oracle.intervals import ALPHA, NORMAL, pair_share

POWER = 0.8


def precision(rate, is_fmr, q, k=1):
    """1 / w', with k times the people and a rate of q."""
    p, n = rate.rate, rate.upper_size
    s = max(pair_share(rate) if is_fmr else 0, n / rate.trials)
    growth = k * (k * rate.people - 1) / (rate.people - 1) if is_fmr else k
    of_people = (1 - s) * (1 - p) / (p * n) * (steepness(q) / steepness(p)) ** 2 / k
    return 1 / (s * (1 - q) / (q * n) / growth + of_people)


def steepness(p):
    return NORMAL.pdf(NORMAL.inv_cdf(p)) / p


def chance(a, b, d, people, alpha):
    turn = math.atan(math.sqrt(a / b)) - math.atan(math.sqrt(a / b * math.exp(-d)))
    return NORMAL.cdf(2 * math.sqrt(a + b) * turn + float(stdtrit(people - 1, alpha / 2)))


def least_with_power(power, most):
    """By bisection, from 1 up."""
    if power(most) < POWER:
        return None
    low, high = 1, most
    while high > low * (1 + 1e-7):
        middle = math.sqrt(low * high)
        low, high = (low, middle) if power(middle) >= POWER else (middle, high)
    return high


def detectable_ratio(worse, better, is_fmr, is_held, alarm_level):
    trials = worse.trials + better.trials
    pooled = (worse.rate * worse.trials + better.rate * better.trials) / trials
    if pooled == 0 or 1 in (worse.rate, better.rate):
        return None

    worse, better = (each._replace(rate=each.rate or pooled) for each in (worse, better))

    def power(ratio):
        q = pooled * trials / (ratio * worse.trials + better.trials) if is_held else pooled
        a, b = precision(worse, is_fmr, ratio * q), precision(better, is_fmr, q)
        return chance(a, b, math.log(ratio), min(worse.people, better.people), alarm_level)

    most = 1 / pooled  # no rate exceeds 1
    if is_held:
        excess = pooled * trials - worse.trials
        most = better.trials / excess if excess > 0 else math.inf
    return least_with_power(power, min(1000, most * (1 - 1e-9)))


def people_needed(first, second, is_fmr, band, alarm_level):
    """Before it is rounded."""
    if {0, 1} & {first.rate, second.rate}:
        return None
    if first.rate < second.rate:
        first, second, band = second, first, (1 / band[1], 1 / band[0])
    gap, low, high = math.log(first.rate / second.rate), math.log(band[0]), math.log(band[1])

    def power(k):
        a, b = (precision(rate, is_fmr, rate.rate, k) for rate in (first, second))
        people = k * min(first.people, second.people)
        if gap <= high:
            return chance(a, b, gap - low, people, ALPHA) + chance(b, a, high - gap, people, ALPHA) - 1
        return min(chance(a, b, gap - high, people, ALPHA), chance(a, b, gap, people, alarm_level))

    k = least_with_power(power, 20_000)
    return k and k * (first.people + second.people)


def rounded_up(value):
    """To two digits, and to whole people."""
    unit = 10 ** max(0, math.floor(math.log10(value)) - 1)
    return math.ceil(value / unit) * unit
