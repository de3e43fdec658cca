"""A plain relabelling of the people, to hold the audit's shuffled columns against."""

import math
import random
from collections import Counter
from statistics import fmean

from oracle.counting import Group
from oracle.fairness import METRICS, quantities, widest
from oracle.impossibility import THREE_CRITERIA


def shuffled_quantities(method, attribute, threshold, times, approximate):
    """For each relabelling, every metric's values over the groups."""
    rng = random.Random(0)
    subjects = sorted(method.subjects)
    draws = []
    for _ in range(times):
        rng.shuffle(subjects)
        left = iter(subjects)
        values = []
        for real in method.attributes[attribute]:
            group = Group(method, attribute, real.name, {next(left) for _ in real.members})
            fmr = approximate_fmr(method, group, threshold) if approximate else group.fmr(threshold).value
            values.append(quantities(real.base_rate(), fmr, group.fnmr(threshold).value))
        draws.append({metric: [value[metric] for value in values] for metric in METRICS})
    return draws


def shuffled_searches(method, attribute, thresholds, times):
    """For each relabelling, the least difference and relative gap over its own working thresholds."""
    real = method.attributes[attribute]
    by_threshold = [shuffled_quantities(method, attribute, t, times, approximate=False) for t in thresholds]
    searches = []
    for draws in zip(*by_threshold, strict=True):  # the seed gives each threshold the same relabellings
        gaps = []
        for values in draws:
            fmr = fmean(values["fmr"], [len(group.impostor) for group in real])
            fnmr = fmean(values["fnmr"], [len(group.genuine) for group in real])
            if fmr > 0 and 1 - fnmr - fmr >= 0.1 and None not in values["ppv"]:
                gaps.append(widest(values, THREE_CRITERIA))
        differences, ratios = zip(*gaps, strict=True)
        searches.append({"absolute": min(differences), "relative": min(ratios) - 1})
    return searches


def approximate_fmr(method, group, threshold):
    """The members' odds ratio to the overall rate, squared."""
    accepted = Counter()
    for pair in method.everybody.impostor:
        accepted[pair.score > threshold] += (pair.one in group.members) + (pair.other in group.members)
    overall = method.everybody.fmr(threshold).value
    overall_odds = overall / (1 - overall)
    odds = overall_odds * (accepted[True] / accepted[False] / overall_odds) ** 2
    return odds / (1 + odds)


def could_be_quantile(value, level, own_draws, draws):
    """Is `value`, a quantile of `own_draws` shuffles, within four standard errors of that of `draws`?"""
    below = sum(draw < value - 1e-9 for draw in draws) / len(draws)
    up_to = sum(draw <= value + 1e-9 for draw in draws) / len(draws)
    reach = 4 * math.sqrt(level * (1 - level) * (1 / own_draws + 1 / len(draws)))
    return below - reach <= level <= up_to + reach
