"""Each group's error rates in each stratum, and those of them that can be published."""

import hashlib
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from veinaudit.comparisons.trials import ABSENT
from veinaudit.evaluation.counting.groupings import Grouping
from veinaudit.evaluation.counting.measure import Measured
from veinaudit.evaluation.counting.stratified import StratumCounts
from veinaudit.evaluation.inference.adjustment import Stratified, stratum_rate
from veinaudit.evaluation.inference.disclosure import exposed
from veinaudit.evaluation.inference.intervals import allow_undefined
from veinaudit.evaluation.inference.rates import Rate
from veinaudit.evaluation.pooling import Published
from veinaudit.evaluation.strata import Strata
from veinaudit.evaluation.tables.contrasts import METRICS
from veinaudit.evaluation.tables.rows import Rows, point_columns, rate_columns, rows


def all_strata(measured: Measured) -> Iterator[Rows]:
    """Private, as a group's rows may be subtracted down to one person's."""
    for counts in measured.stratum_counts:
        for grouping in counts.groupings:
            yield from _rates(measured, counts, grouping, counts.strata)


def _rates(measured: Measured, counts: StratumCounts, grouping: Grouping, strata: Strata) -> Iterator[Rows]:
    for metric, crude in measured.by(grouping.attribute).at_points.by_metric().items():
        by_member, by_group = counts.as_reported(grouping, metric, strata)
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
            adjusted_for=strata.column,
            stratum=strata.labels[stratum, None],
            metric=metric,
            subjects=rate.people,
            **rate_columns(rate.withheld(np.isnan(crude.value[group]))),
        )


@allow_undefined
def public_strata(methods: Sequence[Measured], published: Published) -> tuple[list[Rows], Published]:
    """The rows that expose nobody, and all that is then published.

    Ranges are joined as far as an attribute needs, and stay joined for the later ones. If that is not enough,
    the attribute is left out.
    """
    parts: list[Rows] = []
    seen: dict[bytes, bool] = {}  # the methods and rates mostly have the same people in a stratum
    for measured in methods:
        for counts in measured.stratum_counts:
            shown: list[Grouping] = []
            strata = counts.strata
            for grouping in counts.groupings:
                safe = _coarse_enough(counts, [*shown, grouping], strata, seen)
                if safe is None:
                    continue
                if safe.of_people is not None:
                    beside = published.beside(_crossed(grouping, safe.of_people, published))
                    if beside.exposures():
                        continue
                    published = beside
                shown.append(grouping)
                strata = safe
                parts += _rates(measured, counts, grouping, strata)
    return parts, published


def _coarse_enough(
    counts: StratumCounts, groupings: list[Grouping], strata: Strata | None, seen: dict[bytes, bool]
) -> Strata | None:
    while strata and (label := _exposing(counts, groupings, strata, seen)) is not None:
        strata = strata.coarser(label)
    return strata


def _exposing(
    counts: StratumCounts, groupings: list[Grouping], strata: Strata, seen: dict[bytes, bool]
) -> int | None:
    """A stratum whose rows, by all these attributes, can be subtracted down to one or two people."""
    member = np.column_stack([each.member for each in groupings])
    member = np.unique(member[(member != ABSENT).all(axis=1)], axis=0)  # a person's alike samples are one row
    codes = np.column_stack([each.codes[own] for each, own in zip(groupings, member.T, strict=True)])
    person = groupings[0].person[member[:, 0]]
    for metric in METRICS:
        for grouping, own in zip(groupings, member.T, strict=True):
            by_member, _ = counts.as_reported(grouping, metric, strata)
            for label, takes_part in enumerate(by_member.trials[own, :, 0].T > 0):
                if takes_part.any() and _is_exposed(codes[takes_part], person[takes_part], seen):
                    return label
    return None


def _is_exposed(codes: np.ndarray, person: np.ndarray, seen: dict[bytes, bool]) -> bool:
    key = hashlib.sha256(repr(codes.shape).encode() + codes.tobytes() + person.tobytes()).digest()
    if key not in seen:
        seen[key] = len(exposed(codes, person)) > 0
    return seen[key]


def _crossed(grouping: Grouping, of_people: np.ndarray, published: Published) -> pd.Series:
    """A column of people makes an intersection with the attribute."""
    samples = published.groups.index
    member = published.person if grouping.of_people else grouping.member[samples]
    cell = grouping.codes[member] * (int(of_people.max()) + 1) + of_people[published.person]
    return pd.Series(cell, samples, "category")
