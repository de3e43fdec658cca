"""The sweep over thresholds, and whether the three criteria can hold together."""

import math

from oracle.cells import Between, OneOf, published_row, select
from oracle.counting import exact
from oracle.distributions import sweep_thresholds
from oracle.fairness import (
    PREFIXES,
    is_crossed,
    on_each_basis,
    pooled_rates,
    ratio_limit,
    spread,
    stated_groups,
    widest,
)

THREE_CRITERIA = ("fmr", "fnmr", "acceptance", "ppv")


def base_rate_gap(groups):
    return spread([group.base_rate() for group in groups])


def has_equal_base_rates(method, groups):
    difference, ratio = base_rate_gap(groups)
    return difference < exact(method.settings.tolerance) and ratio <= ratio_limit(None, method.settings.band)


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
        shown = published_row(published["impossibility"], method=method.name, attribute=attribute)
        working = [row for row in swept if row["exception"] not in ("trivial matcher", "no false matches")]
        difference, ratio = base_rate_gap(groups)
        row = {"attribute": attribute, "base_rate_difference": difference, "base_rate_ratio": ratio}
        row["forced_gap"] = math.sqrt(ratio) - 1
        row["equal_base_rates"] = has_equal_base_rates(method, groups)
        row["limit_absolute"] = method.settings.tolerance
        row["limit_relative"] = ratio_limit(None, method.settings.band) - 1
        protocol = "head count" if is_crossed(method, attribute) else "the choice of pairs"
        for scale, judged in (("absolute", "by_difference"), ("relative", "by_ratio")):
            for prefix in PREFIXES.values():
                row[prefix + scale] = smallest(working, prefix + scale)
            best = [r["threshold"] for r in working if r[scale] is not None and r[scale] == row[scale]]
            row[f"{scale}_threshold"] = OneOf(best) if best else None
            row[f"head_count_share_{scale}"] = head_count_share(row, scale)
            row[judged] = judgement(row[scale], row[f"limit_{scale}"], scale)
            row[f"cause_{scale}"] = cause(row, shown, scale, protocol) if row[judged] == "fails" else None
            row |= shuffled_in_order(shown, f"shuffled_{scale}", 1 if scale == "absolute" else math.inf)
        row["conflict"] = row["by_difference"] == "fails" and not row["equal_base_rates"]
        yield row


def judgement(gap, limit, scale):
    """A difference at its limit fails, and a ratio at its limit holds."""
    if gap is None:
        return "undefined"
    if math.isclose(gap, limit, rel_tol=1e-12):
        return "fails" if scale == "absolute" else "holds"
    return "holds" if gap < limit else "fails"


def head_count_share(row, scale):
    observed, head_count = row[scale], row[f"head_count_{scale}"]
    if observed is None or observed < 1e-12:
        return None
    if scale == "relative":
        observed, head_count = math.log(1 + observed), math.log(1 + head_count)
    return min(head_count / observed, 1)


def cause(row, shown, scale, protocol):
    """The shuffled range is the audit's own."""
    low, high = shown[f"shuffled_{scale}_low"], shown[f"shuffled_{scale}_high"]
    beyond_chance = high is not None and row[scale] > high and not math.isclose(row[scale], high)
    if judgement(row[f"head_count_{scale}"], row[f"limit_{scale}"], scale) == "fails":
        return f"{protocol} and the matcher" if beyond_chance else protocol
    if beyond_chance:
        return "the matcher"
    return "the matcher or chance" if low is None else "chance"


def shuffled_in_order(shown, name, most):
    """Undefined values rank last."""
    cells = {}
    below = 0
    for column in (f"{name}_low", name, f"{name}_high"):
        cells[column] = None if below is None else OneOf([Between(below, most), None])
        below = shown[column]
    return cells
