"""Conditional demographic disparity: a group's share of rejections less its share of acceptances."""

import numpy as np
from scipy.special import stdtrit

from veinaudit.evaluation.inference.intervals import ALPHA, Interval, allow_undefined

BLOCKS = 100  # beyond this many people, the jackknife leaves them out in blocks, to bound its memory


@allow_undefined
def disparity(accepted: np.ndarray, rejected: np.ndarray) -> np.ndarray:
    """The disparity [..., group, point], from counts of decisions [..., stratum, group, point]."""
    all_accepted = accepted.sum(axis=-2, keepdims=True)
    all_rejected = rejected.sum(axis=-2, keepdims=True)
    # A stratum without both outcomes has no shares to compare.
    has_both = (all_accepted > 0) & (all_rejected > 0)
    weight = np.where(has_both, all_accepted + all_rejected, 0)
    within_strata = rejected / all_rejected - accepted / all_accepted
    return np.nansum(weight * within_strata, axis=-3) / weight.sum(axis=-3)


def disparity_interval(
    accepted: np.ndarray, rejected: np.ndarray, group: np.ndarray, stratum: np.ndarray
) -> Interval:
    """Each group's disparity, with limits from a jackknife by person and Student's t.

    Parameters
    ----------
    accepted, rejected : (people, points) arrays
        The decisions on each person's probes. People are dealt into blocks in this order.
    group, stratum : (people,) int arrays
        Numbered from 0, with none empty.

    Returns
    -------
    (groups, points) Interval
    """
    sizes = np.bincount(group)
    blocks = min(len(group), BLOCKS)
    block = np.arange(len(group)) % blocks

    def by_block(decisions: np.ndarray) -> np.ndarray:
        cells = np.zeros((blocks, stratum.max() + 1, len(sizes), decisions.shape[1]))
        np.add.at(cells, (block, stratum, group), decisions)
        return cells

    accepted, rejected = by_block(accepted), by_block(rejected)
    all_accepted = accepted.sum(axis=0)
    all_rejected = rejected.sum(axis=0)
    value = disparity(all_accepted, all_rejected)
    left_out = disparity(all_accepted - accepted, all_rejected - rejected)
    deviation = np.sqrt((blocks - 1) * left_out.var(axis=0))
    freedom = np.minimum(sizes, blocks)[:, None] - 1
    reach = stdtrit(freedom, 1 - ALPHA / 2) * deviation
    return Interval(value, np.maximum(value - reach, -1), np.minimum(value + reach, 1))
