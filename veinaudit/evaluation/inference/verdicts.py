"""Is a ratio shown to lie inside a band, or outside it? And how many people would show it?"""

from collections.abc import Sequence

import numpy as np

from veinaudit.evaluation.inference.intervals import ALPHA, Interval, ratio
from veinaudit.evaluation.inference.rates import Rate
from veinaudit.outcomes import Gate

Band = tuple[float, float]

GROWTH = 2 ** np.arange(0.5, 14.1, 0.5)  # the sizes of study that are tried, as multiples of this one


def inside(gap: Interval, band: Band) -> np.ndarray:
    return (gap.low >= band[0]) & (gap.high <= band[1])


def outside(gap: Interval, band: Band) -> np.ndarray:
    return (gap.high < band[0]) | (gap.low > band[1])


def verdicts(gap: Interval, band: Band, alarm: np.ndarray | bool = True) -> np.ndarray:
    """For each ratio: `equivalent`, `disparate` (which also takes an alarm) or `inconclusive`."""
    equivalent = inside(gap, band)
    disparate = outside(gap, band) & alarm
    return np.select([equivalent, disparate], ["equivalent", "disparate"], "inconclusive")


def criterion_verdict(quantities: Sequence[Interval], band: Band) -> np.ndarray:
    """`holds` if all groups are equivalent in every quantity, and `fails` if two are disparate in one.

    Each quantity is [group, point], and each point gets a verdict.
    """
    groups = len(quantities[0].value)
    first, second = np.nonzero(~np.eye(groups, dtype=bool))
    ratios = [ratio(quantity.at(first), quantity.at(second)) for quantity in quantities]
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


def people_needed(
    rate: Rate, first: np.ndarray, second: np.ndarray, sizes: np.ndarray, band: Band, tests: int
) -> np.ndarray:
    """How many people two groups need together for a verdict, if their rates stayed as observed.

    Parameters
    ----------
    rate : (groups, points) Rate
    first, second : (comparisons,) int arrays
        The groups to compare.
    sizes : (groups,) array
        Their head counts now.
    band : (float, float)
        The ratios that count as equivalent.
    tests : int
        The size of the family, for Bonferroni's correction.

    Returns
    -------
    (comparisons, points) array
        Rounded up to two digits. NaN where no size in GROWTH is enough.
    """
    grown = rate[..., None].grown(GROWTH)
    usual = grown.interval()
    strict = grown.korn_graubard(ALPHA / tests)
    gap = ratio(usual.at(first), usual.at(second))
    alarm = outside(ratio(strict.at(first), strict.at(second)), (1, 1))
    settled = inside(gap, band) | (outside(gap, band) & alarm)
    growth = np.where(settled.any(axis=-1), GROWTH[settled.argmax(axis=-1)], np.nan)
    needed = growth * (sizes[first] + sizes[second])[:, None]
    unit = 10 ** np.maximum(np.floor(np.log10(needed)) - 1, 0)
    return np.ceil(needed / unit) * unit
