"""Fairness criteria and indices at each operating point, beside their controls."""

from collections.abc import Iterator
from itertools import permutations

import numpy as np

from veinaudit.config.audit import FOUR_FIFTHS
from veinaudit.evaluation.cohort import CROSS
from veinaudit.evaluation.counting.measure import Measured
from veinaudit.evaluation.inference.criteria import (
    CRITERIA,
    MATCHER,
    Spread,
    criterion_spread,
    face_value,
    head_count_share,
    is_over,
    is_under,
    quantities,
    widest_gap,
    widest_ratio,
)
from veinaudit.evaluation.inference.disparity import disparity_interval
from veinaudit.evaluation.inference.indices import fairness_indices
from veinaudit.evaluation.inference.shuffles import chance_range
from veinaudit.evaluation.inference.verdicts import criterion_verdict
from veinaudit.evaluation.tables.rows import (
    Rows,
    group_columns,
    limit_columns,
    point_columns,
    point_names,
    rows,
)
from veinaudit.evaluation.tables.stated import StatedGroups


def _keys(groups: StatedGroups) -> dict[str, object]:
    return {
        "method": groups.measured.method,
        "operating_point": point_names(groups.measured),
        "attribute": groups.attribute,
    }


def parity(groups: StatedGroups) -> Iterator[Rows]:
    """Each group's acceptance, PPV and NPV."""
    measured = groups.measured
    for metric in ("acceptance", "ppv", "npv"):
        yield rows(
            **_keys(groups),
            threshold=measured.trials.as_given(measured.thresholds),
            group=groups.labels[:, None],
            subjects=groups.sizes[:, None],
            metric=metric,
            base_rate=groups.base_rate,
            **limit_columns("observed", groups.estimates["observed"][metric]),
            head_count=groups.head_count[metric],
            **limit_columns("equal_base_rate", groups.estimates["equal_base_rate"][metric]),
        )


def gaps(groups: StatedGroups) -> Iterator[Rows]:
    """The widest gap in each quantity, and how much of it is the matcher's."""
    points = np.arange(len(groups.measured.thresholds))
    for metric, observed in groups.strict_estimates["observed"].items():
        gap = widest_gap(observed, groups.ratios["observed"][metric])
        undefined = np.isnan(gap.difference.value)  # as PPV is, in a group with no accepted pair
        high = (gap.highest, points)
        low = (gap.lowest, points)
        matcher_ratio = groups.ratios["equal_base_rate"][metric].at((gap.highest, gap.lowest, points))
        head_count_ratio = groups.head_count[metric][high] / groups.head_count[metric][low]
        share = head_count_share(head_count_ratio, matcher_ratio.value)
        has_cause = is_over(gap.ratio.value, 1) & ~np.isnan(share)
        cause = np.where(share > 0.5, groups.base_rate_cause, MATCHER)
        yield rows(
            **_keys(groups),
            metric=metric,
            highest=np.where(undefined, "", groups.labels[gap.highest]),
            lowest=np.where(undefined, "", groups.labels[gap.lowest]),
            highest_value=observed.value[high],
            lowest_value=np.where(undefined, np.nan, observed.value[low]),
            **limit_columns("difference", gap.difference),
            **limit_columns("ratio", gap.ratio),
            head_count_ratio=np.where(undefined, np.nan, head_count_ratio),
            **limit_columns("matcher_ratio", matcher_ratio),
            head_count_share=share,
            mainly=np.where(has_cause, cause, ""),
        )


def criteria(groups: StatedGroups) -> Iterator[Rows]:
    """Whether each criterion holds, on each basis: at face value, and allowing for chance."""
    settings = groups.measured.settings
    bases = {
        basis: {metric: estimate.value for metric, estimate in estimates.items()}
        for basis, estimates in groups.estimates.items()
    }
    different = ~np.eye(len(groups.labels), dtype=bool)
    bases["head_count"] = groups.head_count
    bases["shuffled"] = quantities(*groups.shuffled, groups.base_rate[..., None])
    for criterion, metrics in CRITERIA.items():
        band = FOUR_FIFTHS if criterion == "disparate_impact" else settings.band
        max_ratio = widest_ratio(band)
        for basis, values in bases.items():
            widest = criterion_spread(values, criterion)
            if basis == "shuffled":
                widest = Spread(chance_range(widest.difference).value, chance_range(widest.ratio).value)
            verdict = np.array("")
            if ratios := groups.ratios.get(basis):
                verdict = criterion_verdict([ratios[metric].at(different) for metric in metrics], band)
            yield rows(
                **_keys(groups),
                criterion=criterion,
                basis=basis,
                difference=widest.difference,
                ratio=widest.ratio,
                lowest_over_highest=1 / widest.ratio,
                by_difference=face_value(widest.difference, is_under(widest.difference, settings.tolerance)),
                by_ratio=face_value(widest.ratio, ~is_over(widest.ratio, max_ratio)),
                verdict=verdict,
            )


def indices(groups: StatedGroups) -> Iterator[Rows]:
    """Each summary index, beside what chance alone gives."""
    by_chance = fairness_indices(*groups.shuffled)
    for index, value in fairness_indices(groups.fmr.value, groups.fnmr.value).items():
        yield rows(
            **_keys(groups),
            index=index,
            groups=len(groups.labels),
            value=value,
            **limit_columns("shuffled", chance_range(by_chance[index])),
        )


def conditional_disparity(measured: Measured) -> Iterator[Rows]:
    """Each attribute within each other one. A decision counts for its probe's person."""
    counts = measured.counts
    # `probing` has every turn of an impostor pair already.
    decisions = counts.probing.trials + measured.trials.direction.turns * counts.genuine.trials
    matches = counts.genuine.trials - counts.genuine.errors
    accepted = counts.probing.errors + measured.trials.direction.turns * matches
    rejected = decisions - accepted
    groupings = [grouped.grouping for grouped in measured.attributes if grouped.grouping.of_people]
    single = [each for each in groupings if CROSS not in each.attribute and len(each.labels) > 1]
    for grouping, strata in permutations(single, 2):
        order = measured.order(grouping)
        found = disparity_interval(
            accepted[order], rejected[order], grouping.codes[order], strata.codes[order]
        )
        value, low, high = np.where(grouping.shown[:, None], found, np.nan)
        yield rows(
            method=measured.method,
            **point_columns(measured),
            **group_columns(grouping),
            given=strata.attribute,
            value=value,
            low=low,
            high=high,
        )
