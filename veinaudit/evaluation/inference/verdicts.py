"""Is a ratio shown to lie inside a band, or outside it?"""

from collections.abc import Sequence

import numpy as np

from veinaudit.evaluation.inference.intervals import Interval
from veinaudit.outcomes import Gate

Band = tuple[float, float]


def inside(gap: Interval, band: Band) -> np.ndarray:
    return (gap.low >= band[0]) & (gap.high <= band[1])


def outside(gap: Interval, band: Band) -> np.ndarray:
    return (gap.high < band[0]) | (gap.low > band[1])


def verdicts(gap: Interval, band: Band, alarm: np.ndarray | bool = True) -> np.ndarray:
    """For each ratio: `equivalent`, `disparate` (which also takes an alarm) or `inconclusive`."""
    equivalent = inside(gap, band)
    disparate = outside(gap, band) & alarm
    return np.select([equivalent, disparate], ["equivalent", "disparate"], "inconclusive")


def criterion_verdict(ratios: Sequence[Interval], band: Band) -> np.ndarray:
    """`holds` if all groups are equivalent in every quantity, and `fails` if two are disparate in one.

    Each quantity's ratios are [pair of groups, point], both ways round. Each point gets a verdict.
    """
    fails = np.concatenate([outside(gap, band) for gap in ratios]).any(axis=0)
    holds = np.concatenate([inside(gap, band) for gap in ratios]).all(axis=0)
    return np.select([fails, holds], ["fails", "holds"], "inconclusive")


def gate_outcome(over: np.ndarray, within: np.ndarray, all_compared: bool) -> Gate:
    """One ratio over the limit fails. To pass, every group must be compared, and be within the limit."""
    if over.any():
        return Gate.FAILED
    if all_compared and len(within) and within.all():
        return Gate.PASSED
    return Gate.UNDECIDED
