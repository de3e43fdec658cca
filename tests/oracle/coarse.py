"""With few bins, looser thresholds and slopes are approximate. Cells that rest on them keep only bounds."""

import math
from fnmatch import fnmatchcase

from oracle.cells import ANYTHING, Between, OneOf

UPPER_LIMITS = ("performance", "operating_points", "groups", "group_eer", "group_pairs", "group_thresholds")
UPPER_LIMITS += ("error_vs_discard",)
FITTED = {"performance": "*_low", "group_eer": "eer_low", "group_thresholds": "fnmr_low"}
POSITIVE = {
    "groups": ["effective_trials"],
    "differentials": ["low", "high", "p_*", "corrected_*", "near_miss_[lhp]*"],
    "gaps": ["*ratio_low", "*ratio_high"],
    "comparisons": ["p_*"],
    "ranking": ["p_*"],
}
FREE = {
    "differentials": ["difference_*", "people_needed", "detectable_ratio", "near_miss_ratio"],
    "comparisons": ["low", "high"],
    "ranking": ["low", "high"],
}


def loosened(table, row, column):
    cell = row[column]
    if any(fnmatchcase(column, pattern) for pattern in FREE.get(table, [])):
        return ANYTHING
    if cell is None:
        return None
    if any(fnmatchcase(column, pattern) for pattern in POSITIVE.get(table, [])):
        return Between(0, math.inf)
    if table in UPPER_LIMITS and column.endswith("high"):
        return Between(float(row[column.removesuffix("high").removesuffix("_") or "value"]), 1)
    if fnmatchcase(column, FITTED.get(table, "")):
        return Between(0, float(row[column.removesuffix("_low")]))
    if column in ("verdict", "equal_base_rate_verdict") and table != "differentials":
        return OneOf(["holds", "fails", "inconclusive"])
    return cell


def loosen(tables):
    return {
        table: [{column: loosened(table, row, column) for column in row} for row in rows]
        for table, rows in tables.items()
    }
