"""Error rates, overall and by group."""

from collections.abc import Iterator
from itertools import combinations_with_replacement
from typing import Any

import numpy as np

from veinaudit.comparisons.pairs import GENUINE, IMPOSTOR, SAME_PERSON
from veinaudit.config.points import EER, Fixed
from veinaudit.evaluation.counting.measure import Measured
from veinaudit.evaluation.inference.power import Pilot
from veinaudit.evaluation.inference.rates import (
    Rate,
    half_total_error_rate,
    is_resolved,
    rate_with_failures,
)
from veinaudit.evaluation.tables.rows import (
    Rows,
    group_columns,
    limit_columns,
    point_columns,
    rate_columns,
    rows,
    versus_columns,
    where_defined,
)


def performance(measured: Measured) -> Iterator[Rows]:
    """One row for the method."""
    trials, overall = measured.trials, measured.overall
    yield rows(
        method=measured.method,
        genuine=overall.genuines,
        impostor=overall.impostors,
        failed_images=np.nan if trials.failed is None else trials.failed.sum(),
        **limit_columns("eer", overall.eer),
        eer_threshold=trials.as_given(overall.at_own_eer.thresholds),
        **_rates_at_targets(measured),
        **_development_columns(measured),
        subjects=overall.grouping.sizes,
        unscored_genuine=overall.tally.unscored[GENUINE],
        unscored_impostor=overall.tally.unscored[IMPOSTOR],
        same_person_pairs=overall.tally.own_pairs(SAME_PERSON),
    )


def _rates_at_targets(measured: Measured) -> dict[str, Any]:
    """At each operating point but the EER, the rates that it leaves free."""
    overall = measured.overall
    columns: dict[str, Any] = {}
    for place, point in enumerate(measured.settings.points):
        is_fitted_here = point.fixed is not Fixed.THRESHOLD and not measured.development
        for metric, rate in overall.at_points.by_metric().items():
            if point.fixed in (Fixed.EER, metric):
                continue
            found = (
                overall.at_target(point, overall.at_points, place)
                if is_fitted_here
                else rate[:, place].interval()
            )
            columns |= limit_columns(f"{metric}_at_{point.suffix}", found)
    return columns


def _development_columns(measured: Measured) -> dict[str, Any]:
    development, points = measured.development, measured.settings.points
    if not development:
        return {}
    columns = limit_columns("development_eer", development.eer)
    columns["development_genuine"] = development.genuines
    columns["development_impostor"] = development.impostors
    if EER in points:
        _, fmr, fnmr = measured.overall.at_points
        hter = half_total_error_rate(fmr, fnmr)
        columns |= limit_columns("hter", hter.at(np.s_[:, points.index(EER)]))
    return columns


def operating_points(measured: Measured) -> Iterator[Rows]:
    """A row for each split and operating point."""
    splits = {"all": measured.overall}
    if measured.development:
        splits = {"development": measured.development, "evaluation": measured.overall}
    fitted = measured.development or measured.overall
    resolved = [
        is_resolved(point, fitted.impostors.item(), fitted.genuines.item())
        for point in measured.settings.points
    ]
    for split, grouped in splits.items():
        _, fmr, fnmr = grouped.at_points
        same_person = grouped.reported(grouped.tally.same_person_match_rate())[:, grouped.thresholds.points]
        yield rows(
            method=measured.method,
            split=split,
            **point_columns(measured),
            resolved=resolved,
            false_matches=fmr.errors,
            false_non_matches=fnmr.errors,
            **limit_columns("fmr", fmr.interval()),
            **limit_columns("fnmr", fnmr.interval()),
            **limit_columns("hter", half_total_error_rate(fmr, fnmr)),
            fnmr_with_failures=rate_with_failures(fnmr, grouped.tally.unscored[GENUINE]),
            **limit_columns("same_person_match_rate", same_person.interval()),
        )


def groups(measured: Measured) -> Iterator[Rows]:
    """A row for each group, operating point and kind of error."""
    for grouped in measured.groupings:
        for metric, rate in grouped.at_points.by_metric().items():
            pilot = Pilot.of(rate)
            yield rows(
                method=measured.method,
                **point_columns(measured),
                **group_columns(grouped.grouping),
                metric=metric,
                **rate_columns(rate),
                effective_trials=where_defined(rate.value, pilot.effective_trials),
                pair_share=where_defined(rate.value, pilot.pair_share),
            )


def group_eer(measured: Measured) -> Iterator[Rows]:
    for grouped in measured.groupings:
        eer = grouped.eer
        threshold = measured.trials.as_given(grouped.at_own_eer.thresholds)
        yield rows(
            method=measured.method,
            **group_columns(grouped.grouping),
            threshold=where_defined(eer.value, threshold),
            **limit_columns("eer", eer),
        )


def group_pairs(measured: Measured) -> Iterator[Rows]:
    """FMR for every pair of groups, whichever of the two holds the probe."""
    for grouped in measured.attributes:
        grouping = grouped.grouping
        pairs = list(combinations_with_replacement(range(len(grouping.labels)), 2))
        tallied = Rate.stack([grouped.tally.fmr_of_pair(*pair) for pair in pairs]).withheld()
        first, second = np.array(pairs).T
        # Two groups have looser thresholds of their own, so their pairs borrow from everybody's.
        columns = np.arange(tallied.errors.shape[1])
        points, layout = columns[grouped.thresholds.points], grouped.thresholds
        looser = np.where((first == second)[:, None], columns[layout.looser][points], columns[layout.near])
        fmr = tallied[:, points].borrowing(tallied[np.arange(len(pairs))[:, None], looser])
        yield rows(
            method=measured.method,
            **point_columns(measured),
            **versus_columns(grouping.attribute, grouping.labels, first, second),
            metric="fmr",
            **rate_columns(fmr),
        )
