"""What two common fixes would cost each group."""

from collections.abc import Iterator

import numpy as np

from veinaudit.evaluation.counting.measure import Measured
from veinaudit.evaluation.inference.intervals import Interval, mixture
from veinaudit.evaluation.inference.rates import is_resolved
from veinaudit.evaluation.tables.rows import Rows, group_columns, limit_columns, rows, where_defined


def group_thresholds(measured: Measured) -> Iterator[Rows]:
    """Each group with a threshold of its own, beside one threshold for the same FMR overall."""
    target, points = measured.settings.common_fmr, measured.settings.points
    for grouped in measured.attributes:
        common_threshold = common_fmr = common_fnmr = np.array(np.nan)
        if target in points:
            place = [points.index(target)]
            common_threshold = measured.thresholds[place]
            common_fmr = grouped.at_points.fmr.value[:, place]
            common_fnmr = grouped.at_points.fnmr.value[:, place]
        thresholds, fmr, fnmr = grouped.at_own_fmr
        at_target = grouped.at_target(target, grouped.at_own_fmr, 0)
        own_fnmr = Interval(*(where_defined(fmr.value, part) for part in at_target))
        yield rows(
            method=measured.method,
            operating_point=str(target),
            **group_columns(grouped.grouping),
            resolved=is_resolved(target, fmr.trials, fnmr.trials),
            common_threshold=measured.trials.as_given(common_threshold),
            common_fmr=common_fmr,
            common_fnmr=common_fnmr,
            threshold=measured.trials.as_given(where_defined(fmr.value, thresholds)),
            **limit_columns("fmr", fmr.interval()),
            **limit_columns("fnmr", own_fnmr),
            fnmr_change=own_fnmr.value - common_fnmr,
        )


def referrals(measured: Measured) -> Iterator[Rows]:
    """The pairs that go to a person because they score within the referral band, and the errors left."""
    ends = measured.trials.as_given(measured.overall.at_band.thresholds)
    for grouped in measured.groupings:
        grouping, band = grouped.grouping, grouped.thresholds.band
        genuine = grouping.publishable(grouped.tally.genuine_between(band)).interval()
        impostor = grouping.publishable(grouped.tally.impostors_between(band)).interval()
        yield rows(
            method=measured.method,
            band_from=ends.min(),
            band_to=ends.max(),
            **group_columns(grouping),
            **limit_columns("referred", mixture(genuine, impostor, grouped.base_rate[:, None])),
            **limit_columns("genuine_referred", genuine),
            **limit_columns("impostor_referred", impostor),
            fmr_left=grouped.at_band.fmr.value.min(axis=1, keepdims=True),
            fnmr_left=grouped.at_band.fnmr.value.min(axis=1, keepdims=True),
        )
