"""Is a gap explained by something else? Ratios within strata of another column."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from veinaudit.evaluation.cohort import UNKNOWN
from veinaudit.evaluation.counting.groupings import Grouping
from veinaudit.evaluation.counting.measure import Measured
from veinaudit.evaluation.counting.stratified import StratumCounts
from veinaudit.evaluation.inference.adjustment import Stratified, standardise
from veinaudit.evaluation.inference.intervals import ALPHA
from veinaudit.evaluation.inference.rates import Rate
from veinaudit.evaluation.inference.ratios import dependent_ratio_test
from veinaudit.evaluation.inference.significance import holm
from veinaudit.evaluation.tables.contrasts import Contrasts
from veinaudit.evaluation.tables.rows import Rows, assemble, point_names, rows, versus_columns


def adjusted(methods: Sequence[Measured], by_attribute: Sequence[Contrasts]) -> pd.DataFrame | None:
    """The differentials' pairs of groups. Holm's correction is within each operating point and column."""
    contrasts = {each.attribute: each for each in by_attribute}
    parts: list[Rows] = []
    for measured in methods:
        for counts in measured.stratum_counts:
            for grouping in counts.groupings:
                if grouping.attribute in contrasts:
                    parts += _ratios(measured, counts, grouping, contrasts[grouping.attribute])
    if not parts:
        return None
    table = assemble(parts)
    families = table.groupby(["operating_point", "adjusted_for"])["p_value"]
    table["p_adjusted"] = families.transform(lambda p: holm(p.to_numpy()))
    return table.assign(alarm=table["p_adjusted"] < ALPHA)


def _ratios(
    measured: Measured, counts: StratumCounts, grouping: Grouping, contrasts: Contrasts
) -> Iterator[Rows]:
    compared = contrasts.is_present[contrasts.methods.index(measured.method)]
    if not compared.any():
        return
    place = pd.Index(grouping.labels).get_indexer(contrasts.labels)
    first, second = place[contrasts.first[compared]], place[contrasts.second[compared]]
    for metric, crude in measured.by(grouping.attribute).at_points.by_metric().items():
        tops, bottoms, covariances = zip(*_standardised(counts, grouping, metric, first, second), strict=True)
        is_withheld = np.isnan(crude.value[first] + crude.value[second])
        test = dependent_ratio_test(
            Rate.stack(tops).withheld(is_withheld), Rate.stack(bottoms), np.array(covariances)
        )
        ratio, low, high = test.interval(ALPHA)
        yield rows(
            method=measured.method,
            operating_point=point_names(measured),
            **versus_columns(grouping.attribute, grouping.labels, first, second),
            metric=metric,
            adjusted_for=counts.strata.column,
            crude_ratio=crude.value[first] / crude.value[second],
            ratio=ratio,
            low=low,
            high=high,
            p_adjusted=np.nan,
            p_value=test.p_value,
        )


def _standardised(
    counts: StratumCounts, grouping: Grouping, metric: str, first: np.ndarray, second: np.ndarray
) -> Iterator[tuple[Rate, Rate, np.ndarray]]:
    """For each two groups, their rates and the covariance from people who have samples in both."""
    is_known = counts.strata.labels[counts.strata.reported] != UNKNOWN  # within it, nothing is held equal
    by_member, by_group = (each.of(np.s_[:, is_known]) for each in counts.of(grouping, metric))
    groups = [Stratified(by_member.of(own), by_group.of(group)) for group, own in enumerate(grouping.members)]
    people = [grouping.person[own] for own in grouping.members]
    for one, other in zip(first, second, strict=True):
        top, bottom = standardise(groups[one], groups[other])
        _, in_top, in_bottom = np.intersect1d(people[one], people[other], True, return_indices=True)
        yield top.rate, bottom.rate, (top.residuals[in_top] * bottom.residuals[in_bottom]).sum(axis=0)
