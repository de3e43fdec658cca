"""The sweep over thresholds, and whether the three criteria can hold together."""

import math

from oracle.cells import Between, OneOf, select
from oracle.counting import exact
from oracle.distributions import sweep_thresholds
from oracle.fairness import PREFIXES, on_each_basis, pooled_rates, spread, stated_groups, widest

THREE_CRITERIA = ("fmr", "fnmr", "acceptance", "ppv")


def base_rate_ratio(groups):
    return spread([group.base_rate() for group in groups])[1]


def has_equal_base_rates(method, groups):
    return base_rate_ratio(groups) <= (1 + exact(method.settings.tolerance)) ** 2


def exception(method, groups, fmr, fnmr):
    if 1 - fnmr - fmr < exact(0.1):
        return "trivial matcher"
    found = None
    if fmr == 0:
        found = "no false matches"
    elif has_equal_base_rates(method, groups):
        found = "equal base rates"
    return found


def sweep(method, published):
    thresholds = [*method.thresholds.items(), *((None, t) for t in sweep_thresholds(method, published))]
    for attribute, groups in stated_groups(method):
        for point, threshold in thresholds:
            fmr, fnmr = pooled_rates(groups, threshold)
            row = {"attribute": attribute, "operating_point": point, "threshold": method.shown(threshold)}
            row |= {"fmr": fmr, "fnmr": fnmr, "exception": exception(method, groups, fmr, fnmr)}
            for basis, values in on_each_basis(groups, threshold, float).items():
                difference, ratio = widest(values, THREE_CRITERIA)
                row[f"{PREFIXES[basis]}absolute"] = difference
                row[f"{PREFIXES[basis]}relative"] = None if ratio is None else ratio - 1
            row["shuffled_absolute"] = OneOf([Between(0, 1), None])
            row["shuffled_relative"] = OneOf([Between(0, math.inf), None])
            yield row


def smallest(rows, column):
    return min((row[column] for row in rows if row[column] is not None), default=None)


def impossibility(method, published):
    """The minima are over the audit's own sweep, which is checked cell by cell."""
    for attribute, groups in stated_groups(method):
        swept = select(published["sweep"], method=method.name, attribute=attribute)
        working = [row for row in swept if row["exception"] not in ("trivial matcher", "no false matches")]
        row = {"attribute": attribute, "base_rate_ratio": base_rate_ratio(groups)}
        row["forced_gap"] = math.sqrt(base_rate_ratio(groups)) - 1
        row["equal_base_rates"] = has_equal_base_rates(method, groups)
        for scale in ("absolute", "relative"):
            for prefix in (*PREFIXES.values(), "shuffled_"):
                row[prefix + scale] = smallest(working, prefix + scale)
            best = [r["threshold"] for r in working if r[scale] is not None and r[scale] == row[scale]]
            row[f"{scale}_threshold"] = OneOf(best) if best else None
        too_wide = row["relative"] is not None and row["relative"] > method.settings.tolerance
        row["conflict"] = too_wide and not row["equal_base_rates"]
        yield row
