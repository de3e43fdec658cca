"""The error rates that groups would have by chance: the same head counts, with people dealt at random."""

import numpy as np

from veinaudit.evaluation.inference.intervals import Interval, allow_undefined
from veinaudit.evaluation.inference.people import Counts, PersonCounts

TINY = 1e-300  # keeps a denominator off zero


@allow_undefined
def shuffled_rates(
    counts: PersonCounts,
    order: np.ndarray,
    sizes: np.ndarray,
    *,
    both: bool,
    crossed: bool,
    shuffles: int,
    seed: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Each group's FMR and FNMR, with the labels shuffled over people.

    Parameters
    ----------
    counts : PersonCounts
    order : (people,) int array
        The people to deal, in the order of `PersonCounts.order`.
    sizes : (groups,) int array
        Head counts.
    both : bool
        Whether an impostor pair needs both of its people in the group.
    crossed : bool
        Whether people were compared across groups about as often as within them.
    shuffles, seed : int

    Returns
    -------
    fmr, fnmr : (groups, shuffles, thresholds) arrays
    """
    rng = np.random.default_rng(seed)
    dealt = rng.permuted(np.tile(order, (shuffles, 1)), axis=1)  # each group takes the next so many
    starts = np.cumsum(sizes) - sizes

    def members_rates(own: Counts) -> np.ndarray:
        # A shuffle at a time, as all of them together would take gigabytes in a large study.
        sums = own.map(lambda part: np.stack([np.add.reduceat(part[people], starts) for people in dealt], 1))
        return sums.rate

    if not both:
        fmr = members_rates(counts.probing)
    elif counts.paired and crossed:
        within = _within_groups(counts.paired, counts.own_impostor, dealt, sizes)
        fmr = within.map(lambda part: np.add.reduceat(part, starts, axis=1)).rate.transpose(1, 0, 2)
    else:
        overall = counts.involved.map(lambda part: part.sum(axis=0)).rate
        fmr = _rate_within(members_rates(counts.involved), overall)
    return fmr, members_rates(counts.genuine)


def _within_groups(paired: Counts, own: Counts, dealt: np.ndarray, sizes: np.ndarray) -> Counts:
    """Each dealt person's false matches with others of their new group: [shuffle, place, threshold]."""
    shuffle = np.arange(len(dealt))[:, None]
    group = np.zeros((len(dealt), len(own.trials)), int)  # people who are not dealt have no trials to add
    group[shuffle, dealt] = np.repeat(np.arange(len(sizes)), sizes)
    together = (group.T[:, :, None] == group).astype(float)  # [person, shuffle, person]
    within = paired.map(lambda part: together @ part)
    # A pair of two people is counted for both, so a pair of one person's fingers counts twice.
    within = within.plus(own.map(lambda part: part[:, None]), times=2)
    return within.map(lambda part: part[dealt, shuffle])


def _rate_within(members: np.ndarray, overall: np.ndarray) -> np.ndarray:
    """A group's FMR, from its members' FMR against everybody.

    A pair within a group has two of its members, so their odds ratio to the overall rate counts twice.
    """
    rejections = overall * (1 - members) ** 2 / (1 - overall + TINY)
    return np.where(overall > 0, members**2 / (members**2 + rejections), 0)


def chance_range(values: np.ndarray) -> Interval:
    """The median and central 95% over the shuffles, which are the first axis.

    Undefined values rank last, as they come from a rate of 0.
    """
    ranked = np.sort(values, axis=0)
    tail = len(ranked) // 40
    return Interval(ranked[len(ranked) // 2], ranked[tail], ranked[-1 - tail])


def whole_range(values: np.ndarray) -> Interval:
    """As `chance_range`, but from the lowest shuffle to the highest."""
    ranked = np.sort(values, axis=0)
    return Interval(ranked[len(ranked) // 2], ranked[0], ranked[-1])
