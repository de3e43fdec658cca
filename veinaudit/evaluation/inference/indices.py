"""Summary indices of fairness. Groups are the first axis."""

import numpy as np

from veinaudit.evaluation.inference.criteria import spread
from veinaudit.evaluation.inference.intervals import allow_undefined


@allow_undefined
def fairness_indices(fmr: np.ndarray, fnmr: np.ndarray) -> dict[str, np.ndarray]:
    """Each index by its name in the tables. Those that weigh FMR against FNMR give each a half."""
    differences = spread(fmr).difference + spread(fnmr).difference
    ratios = spread(_positive(fmr)).ratio * spread(_positive(fnmr)).ratio
    return {
        "fairness_discrepancy_rate": 1 - differences / 2,
        "inequity_rate": np.sqrt(ratios),
        "garbe": (_gini(fmr) + _gini(fnmr)) / 2,
        "worst_over_geomean_fmr": _worst_over_geomean(fmr),
        "worst_over_geomean_fnmr": _worst_over_geomean(fnmr),
    }


def _positive(rates: np.ndarray) -> np.ndarray:
    """A rate of 0 leaves a ratio undefined."""
    return np.where(rates > 0, rates, np.nan)


def _gini(rates: np.ndarray) -> np.ndarray:
    """Scaled to reach 1 for any number of groups."""
    groups = len(rates)
    # In the sum of differences over all pairs, a rate is added for each one below it, and taken for the rest.
    signs = 2 * np.arange(groups) - groups + 1
    differences = np.tensordot(signs, np.sort(rates, axis=0), 1)
    gini = differences / (groups * (groups - 1) * rates.mean(axis=0))
    return np.where(rates.max(axis=0) == 0, 0, gini)


def _worst_over_geomean(rates: np.ndarray) -> np.ndarray:
    geometric_mean = np.exp(np.log(_positive(rates)).mean(axis=0))
    return rates.max(axis=0) / geometric_mean
