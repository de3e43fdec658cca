"""Each group's error rates in each stratum, and those of them that can be published."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from veinaudit.datasets.people import MIN_PEOPLE
from veinaudit.evaluation.counting.groupings import Grouping
from veinaudit.evaluation.counting.measure import Measured
from veinaudit.evaluation.counting.stratified import StratumCounts
from veinaudit.evaluation.inference.adjustment import Stratified, stratum_rate
from veinaudit.evaluation.inference.disclosure import exposed
from veinaudit.evaluation.inference.rates import Rate
from veinaudit.evaluation.pooling import Published
from veinaudit.evaluation.tables.contrasts import METRICS
from veinaudit.evaluation.tables.rows import Rows, point_columns, rate_columns, rows


def all_strata(measured: Measured) -> Iterator[Rows]:
    """Private, as a group's rows may be subtracted down to one person's."""
    for counts in measured.stratum_counts:
        for grouping in counts.groupings:
            for metric, crude in measured.by(grouping.attribute).at_points.by_metric().items():
                by_member, by_group = map(counts.as_reported, counts.of(grouping, metric))
                group, stratum = np.nonzero(by_group.trials[..., 0])
                if not len(group):
                    continue
                cells = [
                    Stratified(by_member.of((grouping.members[one], within)), by_group.of((one, within)))
                    for one, within in zip(group, stratum, strict=True)
                ]
                rate = Rate.stack([stratum_rate(cell) for cell in cells])
                yield rows(
                    method=measured.method,
                    **point_columns(measured),
                    attribute=grouping.attribute,
                    group=grouping.labels[group, None],
                    adjusted_for=counts.strata.column,
                    stratum=counts.strata.labels[stratum, None],
                    metric=metric,
                    subjects=rate.people,
                    **rate_columns(rate.withheld(np.isnan(crude.value[group]))),
                )


def public_strata(
    table: pd.DataFrame, methods: Sequence[Measured], published: Published
) -> tuple[pd.DataFrame, Published]:
    """The rows of those attributes and columns that expose nobody, and all that is then published."""
    is_public = pd.Series(False, table.index)
    for number, counts in enumerate(methods[0].stratum_counts):
        by_method = [measured.stratum_counts[number] for measured in methods]
        shown: list[str] = []
        for grouping in counts.groupings:
            own = (table["adjusted_for"] == counts.strata.column) & (table["attribute"] == grouping.attribute)
            if (table["subjects"][own] < MIN_PEOPLE).any():
                continue
            if any(_exposes(each, [*shown, grouping.attribute]) for each in by_method):
                continue
            if counts.strata.of_people is not None:
                beside = published.beside(_crossed(grouping, counts.strata.of_people, published))
                if beside.exposures():
                    continue
                published = beside
            shown.append(grouping.attribute)
            is_public |= own
    return table[is_public].reset_index(drop=True), published


def _exposes(counts: StratumCounts, attributes: list[str]) -> bool:
    """Whether these attributes' rows of one stratum can be subtracted down to one or two people."""
    groupings = [each for each in counts.groupings if each.attribute in attributes]
    member = np.column_stack([each.member for each in groupings])
    member = np.unique(member[(member >= 0).all(axis=1)], axis=0)  # a row for each person's alike samples
    codes = np.column_stack([each.codes[own] for each, own in zip(groupings, member.T, strict=True)])
    person = groupings[0].person[member[:, 0]]
    for metric in METRICS:
        for each, own in zip(groupings, member.T, strict=True):
            by_member, _ = counts.of(each, metric)
            for takes_part in (counts.as_reported(by_member).trials[own, :, 0] > 0).T:
                if takes_part.any() and len(exposed(codes[takes_part], person[takes_part])):
                    return True
    return False


def _crossed(grouping: Grouping, levels: pd.Series, published: Published) -> pd.Series:
    """A column of people makes an intersection with the attribute."""
    samples = published.groups.index
    member = published.person if grouping.of_people else grouping.member[samples]
    cell = (
        grouping.codes[member] * len(levels.cat.categories) + levels.cat.codes.to_numpy(int)[published.person]
    )
    return pd.Series(cell, samples, "category")
