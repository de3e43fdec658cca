"""All stated groups at once: parity, gaps, criteria, indices and conditional disparity."""

import math
from collections import Counter
from fractions import Fraction
from itertools import combinations, permutations, product

from oracle import intervals, ratios
from oracle.cells import Between, Near, OneOf, published_row, select
from oracle.counting import FEWEST_PEOPLE, UNKNOWN, exact, is_scored, share, turned
from oracle.differentials import SLACK, verdict
from oracle.intervals import ALPHA
from oracle.ratios import quotient

METRICS = ("fmr", "fnmr", "acceptance", "ppv", "npv")
CRITERIA = {
    "equalised_odds": ("fmr", "fnmr"),
    "equal_opportunity": ("fnmr",),
    "statistical_parity": ("acceptance",),
    "disparate_impact": ("acceptance",),
    "predictive_parity": ("ppv",),
    "conditional_use_accuracy": ("ppv", "npv"),
}
PREFIXES = {"observed": "", "head_count": "head_count_", "equal_base_rate": "equal_base_rate_"}


def stated_groups(method):
    """The attributes that have a gap, each with the groups that take part in it."""
    for attribute, groups in method.attributes.items():
        stated = [group for group in groups if group.name != UNKNOWN and group.has_rates]
        if len(stated) > 1:
            yield attribute, stated


def pooled_rates(groups, threshold):
    fmr = share(sum(g.false_matches(threshold) for g in groups), sum(len(g.impostor) for g in groups))
    fnmr = share(sum(g.false_non_matches(threshold) for g in groups), sum(len(g.genuine) for g in groups))
    return fmr, fnmr


def pooled_base_rate(groups):
    genuine = sum(group.genuine_weight * len(group.genuine) for group in groups)
    return share(genuine, genuine + sum(len(group.impostor) for group in groups))


def quantities(b, f, fnmr):
    t = 1 - fnmr
    acceptance = b * t + (1 - b) * f
    ppv = b * t / acceptance if acceptance > 0 else None
    npv = (1 - b) * (1 - f) / (1 - acceptance) if acceptance < 1 else None
    return {"fmr": f, "fnmr": fnmr, "acceptance": acceptance, "ppv": ppv, "npv": npv}


def on_each_basis(groups, threshold, number=Fraction):
    """For each basis and metric, the groups' values. Fractions show ties exactly, and floats are quick."""
    pooled = [number(rate) for rate in pooled_rates(groups, threshold)]
    pooled_b = number(pooled_base_rate(groups))
    bases = {basis: [] for basis in PREFIXES}
    for group in groups:
        b = number(group.base_rate())
        own = number(group.fmr(threshold).value), number(group.fnmr(threshold).value)
        bases["observed"].append(quantities(b, *own))
        bases["head_count"].append(quantities(b, *pooled))
        bases["equal_base_rate"].append(quantities(pooled_b, *own))
    return {basis: {m: [q[m] for q in found] for m in METRICS} for basis, found in bases.items()}


def each_point(method):
    for attribute, groups in stated_groups(method):
        for point, threshold in method.thresholds.items():
            key = {"method": method.name, "attribute": attribute, "operating_point": point}
            yield key, groups, on_each_basis(groups, threshold)


def spread(values):
    """The gap as a difference and as a ratio."""
    if None in values:
        return None, None
    return max(values) - min(values), 1 if max(values) == min(values) else quotient(max(values), min(values))


def widest(values, metrics):
    differences, quotients = zip(*(spread(values[metric]) for metric in metrics), strict=True)
    return (None, None) if None in differences else (max(differences), max(quotients))


def parity(method):
    for key, groups, bases in each_point(method):
        for i, group in enumerate(groups):
            for metric in ("acceptance", "ppv", "npv"):
                row = {basis: values[metric][i] for basis, values in bases.items()}
                row |= {"metric": metric, "base_rate": group.base_rate()}
                yield key | group.key | method.at(key["operating_point"]) | row


def gaps(method, published):
    for key, groups, bases in each_point(method):
        cause = "head count" if is_crossed(method, key["attribute"]) else "the choice of pairs"
        limits = limits_by_basis(method, key, groups, published)
        for metric in METRICS:
            shown = published_row(published["gaps"], **key, metric=metric)
            values = {basis: bases[basis][metric] for basis in bases}
            row = gap(method, [g.name for g in groups], values, shown, cause)
            if row["highest"] != row["lowest"]:
                for basis, column in (("observed", "ratio"), ("equal_base_rate", "matcher_ratio")):
                    row |= gap_limits(limits[basis][metric], row["highest"], row["lowest"], column)
            yield key | {"metric": metric} | row


def up_to_rounding(limit):
    """A limit near 0, or its inverse, may be the root of a difference in which nearly all digits cancel."""
    if limit is None or 1e-4 < limit < 1e4:
        return limit and Near(limit)
    if limit < 1:
        return Between(max(0, limit - 1e-7), limit + 1e-7)
    return Between(1 / (1 / limit + 1e-7), quotient(1, max(0, 1 / limit - 1e-7)))


def gap_limits(limits, highest, lowest, column):
    bounds = limits.get((highest, lowest))
    if bounds is None:
        bounds = [
            (quotient(1, high), quotient(1, low)) if high else (None, None)
            for low, high in limits[lowest, highest]
        ]
    narrowest, widest = bounds
    if narrowest == widest:
        cells = [up_to_rounding(limit) for limit in narrowest]
    else:
        cells = Between(widest[0], narrowest[0] * SLACK), Between(narrowest[1] / SLACK, widest[1])
    return {f"{column}_low": cells[0], f"{column}_high": cells[1]}


def is_crossed(method, attribute):
    """Are people compared across groups about as often as within them?"""
    label = method.labels[attribute]
    pairs = Counter(label[p.one] == label[p.other] for p in method.everybody.impostor if p.one != p.other)
    possible = Counter(label[one] == label[other] for one, other in combinations(method.subjects, 2))
    within, across = share(pairs[True], possible[True]), share(pairs[False], possible[False])
    return within <= exact(1.5) * across and across <= exact(1.5) * within


def gap(method, names, values, shown, cause):
    observed = values["observed"]
    difference, ratio = spread(observed)
    row = {"difference": difference, "ratio": ratio, "highest_value": None, "matcher_ratio": None}
    row |= {"head_count_share": None, "mainly": None}
    if difference is None:
        unfounded = ("highest", "lowest", "lowest_value", "head_count_ratio")
        return row | dict.fromkeys(unfounded)
    for end, extreme in (("highest", max(observed)), ("lowest", min(observed))):
        tied = [name for name, value in zip(names, observed, strict=True) if value == extreme]
        row[end] = shown[end] if shown[end] in tied else tied[0]
        row[f"{end}_value"] = extreme
    high, low = names.index(row["highest"]), names.index(row["lowest"])
    row["head_count_ratio"] = quotient(values["head_count"][high], values["head_count"][low])
    row["matcher_ratio"] = quotient(values["equal_base_rate"][high], values["equal_base_rate"][low])
    return row | cause_of_gap(method, ratio, row["head_count_ratio"], row["matcher_ratio"], cause)


def cause_of_gap(method, ratio, head_count_ratio, matcher_ratio, cause):
    if None in (head_count_ratio, matcher_ratio):
        return {}
    if head_count_ratio == matcher_ratio == 1:
        return dict.fromkeys(["head_count_share", "mainly"], None)
    head_count, matcher = abs(math.log(head_count_ratio)), abs(math.log(matcher_ratio))
    mainly = cause if head_count > matcher else "the matcher"
    if math.isclose(head_count, matcher):
        mainly = OneOf([cause, "the matcher"])
    if ratio == 1:
        mainly = None
    return {"head_count_share": head_count / (head_count + matcher), "mainly": mainly}


def ratio_limit(criterion, band):
    """Either group may be on top, so a ratio and its inverse must both be in the band."""
    if criterion == "disparate_impact":
        return 1 / exact(0.8)
    return min(exact(band[1]), 1 / exact(band[0]))


def within(gap, limit, at_the_limit):
    if gap is None:
        return "undefined"
    if math.isclose(gap, limit, rel_tol=1e-12):
        return at_the_limit
    return "holds" if gap <= limit else "fails"


def criterion_verdict(limits, limit):
    found = {verdict(low, high, True, (1 / limit, limit)) for low, high in limits}
    if "disparate" in found:
        return "fails"
    return "holds" if found == {"equivalent"} else "inconclusive"


def tested_limits(method, key, pair, metric, published):
    """The narrowest and the widest that the limits of a ratio of error rates may be."""
    threshold = method.thresholds[key["operating_point"]]
    label = method.labels[key["attribute"]]
    tested = math.comb(sum(size >= FEWEST_PEOPLE for size in Counter(label.values()).values()), 2)
    rates = [intervals.group_estimate(group, metric, threshold) for group in pair]
    if not method.case.shuffled and not method.case.coarse:
        return [ratios.limits(*rates, ALPHA / tested)] * 2
    names = [group.name for group in pair]
    rows = select(published["differentials"], **key, metric=metric)
    [shown] = [row for row in rows if {row["group"], row["versus"]} == set(names)]
    plain = shown["low"], shown["high"]
    if shown["group"] != names[0]:
        plain = quotient(1, shown["high"]), quotient(1, shown["low"])
    return plain, plain if tested == 1 else (0, math.inf)


def pairwise_limits(method, key, groups, base_rates, published):
    """For each metric and each two groups, the narrowest and the widest limits of their ratio."""
    threshold, alpha = method.thresholds[key["operating_point"]], ALPHA / math.comb(len(groups), 2)
    found = {
        group: intervals.quantity_intervals(group, float(b), threshold, alpha)
        for group, b in zip(groups, base_rates, strict=True)
    }
    limits = {metric: {} for metric in METRICS}
    for pair, metric in product(combinations(groups, 2), METRICS):
        one, other = (found[group][metric] for group in pair)
        if metric in ("fmr", "fnmr"):
            bounds = tested_limits(method, key, pair, metric, published)
        else:
            bounds = [intervals.ratio_limits(one, other) if one and other else (None, None)] * 2
        limits[metric][pair[0].name, pair[1].name] = bounds
    return limits


def limits_by_basis(method, key, groups, published):
    own, pooled = [group.base_rate() for group in groups], [pooled_base_rate(groups)] * len(groups)
    return {
        "observed": pairwise_limits(method, key, groups, own, published),
        "equal_base_rate": pairwise_limits(method, key, groups, pooled, published),
    }


def criteria(method, published):
    for key, groups, bases in each_point(method):
        limits = limits_by_basis(method, key, groups, published)
        shuffled = select(published["criteria"], **key, basis="shuffled")
        for criterion, metrics in CRITERIA.items():
            for basis, values in bases.items():
                row = judged(method, criterion, *widest(values, metrics))
                if basis in limits:
                    every_pair = [pair for metric in metrics for pair in limits[basis][metric].values()]
                    limit = ratio_limit(criterion, method.settings.band)
                    row["verdict"] = OneOf(
                        {criterion_verdict(each, limit) for each in zip(*every_pair, strict=True)}
                    )
                yield key | {"basis": basis} | row
            shown = published_row(shuffled, criterion=criterion)
            row = judged(method, criterion, shown["difference"], shown["ratio"])
            row["difference"] = OneOf([Between(0, 1), None])
            row["ratio"] = OneOf([Between(1, math.inf), None])
            yield key | {"basis": "shuffled"} | row


def judged(method, criterion, difference, ratio):
    return {
        "criterion": criterion,
        "difference": difference,
        "ratio": ratio,
        "lowest_over_highest": None if ratio is None else 1 / ratio,
        "by_difference": within(difference, exact(method.settings.tolerance), at_the_limit="fails"),
        "by_ratio": within(ratio, ratio_limit(criterion, method.settings.band), at_the_limit="holds"),
        "verdict": None,
    }


def gini(rates):
    total = sum(abs(x - y) for x in rates for y in rates)
    mean = sum(rates) / len(rates)
    return total / (2 * len(rates) * (len(rates) - 1) * mean) if mean else 0


def worst_over_geomean(rates):
    return max(rates) / math.prod(rates) ** (1 / len(rates)) if min(rates) else None


def index_values(fmr, fnmr):
    inequity = math.sqrt(max(fmr) / min(fmr) * max(fnmr) / min(fnmr)) if min(fmr + fnmr) else None
    return {
        "fairness_discrepancy_rate": 1 - (max(fmr) - min(fmr)) / 2 - (max(fnmr) - min(fnmr)) / 2,
        "inequity_rate": inequity,
        "garbe": gini(fmr) / 2 + gini(fnmr) / 2,
        "worst_over_geomean_fmr": worst_over_geomean(fmr),
        "worst_over_geomean_fnmr": worst_over_geomean(fnmr),
    }


def indices(method, published):
    for key, groups, bases in each_point(method):
        for index, value in index_values(bases["observed"]["fmr"], bases["observed"]["fnmr"]).items():
            shown = published_row(published["indices"], **key, index=index)
            yield key | {"index": index, "groups": len(groups), "value": value} | in_order(index, shown)


def in_order(index, shown):
    """Shuffled values are random, but they keep their order and the index's range."""
    is_share = index in ("fairness_discrepancy_rate", "garbe")
    floor, ceiling = (0, 1 + 1e-9) if is_share else (1 - 1e-9, math.inf)
    row = {}
    for column in ("shuffled_low", "shuffled", "shuffled_high"):
        row[column] = OneOf([Between(floor, ceiling), None])  # undefined values are ranked last
        floor = math.inf if shown[column] is None else shown[column]
    return row


def conditional_disparity(method):
    decisions = [pair for pair in method.genuine + method.impostor if is_scored(pair)]
    if method.unordered:
        decisions += [turned(pair) for pair in decisions]
    plain = [name for name, groups in method.attributes.items() if " x " not in name and len(groups) > 1]
    for point, threshold in method.thresholds.items():
        outcomes = Counter((pair.other, pair.score > threshold) for pair in decisions)
        for attribute, given in permutations(plain, 2):
            for group in method.attributes[attribute]:
                value = None
                if len(group.members) >= FEWEST_PEOPLE:
                    value = disparity(group, method.attributes[given], outcomes)
                yield group.key | method.at(point) | {"given": given, "value": value}


def disparity(group, strata, outcomes):
    total = weight = 0
    for stratum in strata:
        accepted = sum(outcomes[person, True] for person in stratum.members)
        rejected = sum(outcomes[person, False] for person in stratum.members)
        if accepted and rejected:
            own_accepted = sum(outcomes[person, True] for person in stratum.members & group.members)
            own_rejected = sum(outcomes[person, False] for person in stratum.members & group.members)
            total += (accepted + rejected) * (share(own_rejected, rejected) - share(own_accepted, accepted))
            weight += accepted + rejected
    return share(total, weight)
