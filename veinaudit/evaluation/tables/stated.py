"""The groups that gaps, criteria and indices run over, with the controls that those tables share."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from veinaudit.evaluation.cohort import UNSTATED
from veinaudit.evaluation.counting.grouped import Grouped
from veinaudit.evaluation.counting.measure import Measured
from veinaudit.evaluation.inference.criteria import (
    CHOICE_OF_PAIRS,
    HEAD_COUNT,
    is_working,
    least,
    pooled,
    pooled_base_rate,
    quantities,
    quantity_intervals,
    smallest_tolerance,
)
from veinaudit.evaluation.inference.intervals import ALPHA, Interval, ratio
from veinaudit.evaluation.inference.shuffles import chance_range, shuffled_rates, whole_range
from veinaudit.evaluation.tables.contrasts import METRICS, Contrasts

SHUFFLES = 200  # enough for a 95% range


class Sweep(NamedTuple):
    """At the operating points, and then along the sweep."""

    thresholds: np.ndarray
    fmr: np.ndarray  # of the stated groups together
    fnmr: np.ndarray
    tolerances: dict[str, dict[str, np.ndarray]]  # by basis, then by scale
    least_by_chance: dict[str, Interval]  # by scale: over the shuffles, each one's least tolerance


class StatedGroups:
    """One method, by one attribute's groups that have both error rates. Groups are the first axis.

    A gap by gender must not be one against `unknown`, so that group and the pool are left out. A basis is
    `observed`, or one of the controls: `head_count` gives every group the same error rates,
    `equal_base_rate` the same share of genuine pairs, and `shuffled` deals the people out at random.
    """

    def __init__(self, measured: Measured, grouped: Grouped, contrasts: Contrasts) -> None:
        grouping = grouped.grouping
        has_both = (grouped.impostors > 0) & (grouped.genuines > 0)
        self.measured = measured
        self.grouped = grouped
        self.contrasts = contrasts
        self.attribute = grouping.attribute
        self.index = np.flatnonzero(has_both & ~np.isin(grouping.labels, UNSTATED))
        self.labels = grouping.labels[self.index]
        self.sizes = grouping.sizes[self.index]
        self.base_rate = grouped.base_rate[self.index, None]
        self.fmr = grouped.at_points.fmr[self.index]
        self.fnmr = grouped.at_points.fnmr[self.index]

    @property
    def base_rate_cause(self) -> str:
        """Why the base rates differ, if they do."""
        return HEAD_COUNT if self.grouped.tally.is_crossed() else CHOICE_OF_PAIRS

    @cached_property
    def equal_base_rate(self) -> np.ndarray:
        return pooled_base_rate(self.base_rate, self.grouped.impostors[self.index])

    @cached_property
    def estimates(self) -> dict[str, dict[str, Interval]]:
        """The quantities with their 95% limits, on the bases `observed` and `equal_base_rate`."""
        return self._estimates(ALPHA)

    @cached_property
    def strict_estimates(self) -> dict[str, dict[str, Interval]]:
        """The same, with limits that allow for a gap being the widest of all pairs of groups."""
        groups = len(self.index)
        return self._estimates(ALPHA / (groups * (groups - 1) / 2))

    @cached_property
    def ratios(self) -> dict[str, dict[str, Interval]]:
        """Their ratios [group, group, point]. Those of the error rates are the tested ones."""
        tested = {
            metric: self.contrasts.pairwise(self.measured.method, metric, self.labels) for metric in METRICS
        }
        ratios = {}
        for basis, estimates in self.strict_estimates.items():
            derived = {metric: ratio(each.at(np.s_[:, None]), each) for metric, each in estimates.items()}
            ratios[basis] = derived | tested
        return ratios

    @cached_property
    def head_count(self) -> dict[str, np.ndarray]:
        """The quantities that an even-handed matcher would give."""
        fmr = pooled(self.fmr.value, self.fmr.trials)
        fnmr = pooled(self.fnmr.value, self.fnmr.trials)
        return quantities(fmr, fnmr, self.base_rate)

    @property
    def shuffled(self) -> tuple[np.ndarray, np.ndarray]:
        """FMR and FNMR [group, shuffle, operating point]."""
        fmr, fnmr = self._swept_shuffles
        points = len(self.measured.thresholds)
        return fmr[..., :points], fnmr[..., :points]

    @cached_property
    def sweep(self) -> Sweep:
        """The smallest tolerance at which all three criteria hold, at each threshold."""
        measured, grouped = self.measured, self.grouped
        swept_fmr, swept_fnmr = grouped.along(measured.sweep)
        fmr = np.hstack([self.fmr.value, swept_fmr[self.index]])
        fnmr = np.hstack([self.fnmr.value, swept_fnmr[self.index]])
        pooled_fmr, pooled_fnmr = self._pooled(fmr, fnmr)
        by_chance = smallest_tolerance(*self._swept_shuffles, self.base_rate[..., None])
        tolerances = {
            "observed": smallest_tolerance(fmr, fnmr, self.base_rate),
            "head_count": smallest_tolerance(pooled_fmr, pooled_fnmr, self.base_rate),
            "equal_base_rate": smallest_tolerance(fmr, fnmr, self.equal_base_rate),
            "shuffled": {scale: chance_range(values).value for scale, values in by_chance.items()},
        }
        # A search flatters, so each shuffle gets the same one, over its own working thresholds.
        working = is_working(*self._pooled(*self._swept_shuffles))
        # The whole range, as among an audit's dozens of searches one would often exceed a 95% range.
        least_by_chance = {scale: whole_range(least(values, working)) for scale, values in by_chance.items()}
        thresholds = np.append(measured.thresholds, measured.sweep)
        return Sweep(thresholds, pooled_fmr, pooled_fnmr, tolerances, least_by_chance)

    def _pooled(self, fmr: np.ndarray, fnmr: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        impostors = self.grouped.impostors[self.index]
        genuines = self.grouped.genuines[self.index]
        return pooled(fmr, impostors), pooled(fnmr, genuines)

    def _estimates(self, alpha: float) -> dict[str, dict[str, Interval]]:
        fmr = self.fmr.interval(alpha)
        fnmr = self.fnmr.interval(alpha)
        return {
            "observed": quantity_intervals(fmr, fnmr, self.base_rate),
            "equal_base_rate": quantity_intervals(fmr, fnmr, self.equal_base_rate),
        }

    @cached_property
    def _swept_shuffles(self) -> tuple[np.ndarray, np.ndarray]:
        """FMR and FNMR [group, shuffle, threshold], at the operating points and then along the sweep."""
        counts = self.measured.swept_counts
        grouping = self.grouped.grouping
        if not grouping.of_people:  # a person's samples cannot be dealt to one group
            undefined = np.full((len(self.index), SHUFFLES, counts.genuine.errors.shape[1]), np.nan)
            return undefined, undefined
        fmr, fnmr = shuffled_rates(
            counts,
            self.measured.order(grouping),
            grouping.sizes,
            both=grouping.rule.both,
            crossed=self.grouped.tally.is_crossed(),
            shuffles=SHUFFLES,
            seed=self.measured.settings.seed,
        )
        return fmr[self.index], fnmr[self.index]


def stated_groups(measured: Measured, by_attribute: Sequence[Contrasts]) -> Iterator[StatedGroups]:
    """For each attribute that has two such groups."""
    for contrasts in by_attribute:
        groups = StatedGroups(measured, measured.by(contrasts.attribute), contrasts)
        if len(groups.index) > 1:
            yield groups
