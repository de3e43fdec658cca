"""Can equalised odds, statistical parity and predictive parity hold at any one threshold?"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from veinaudit.config.audit import AuditSettings
from veinaudit.evaluation.inference.criteria import (
    CHANCE,
    MATCHER,
    ROUNDING,
    SCALES,
    UNEXPLAINED,
    face_value,
    forced_gap,
    is_over,
    is_trivial,
    is_under,
    is_working,
    least,
    spread,
    widest_ratio,
)
from veinaudit.evaluation.inference.intervals import Interval
from veinaudit.evaluation.tables.rows import Rows, limit_columns, point_names, rows
from veinaudit.evaluation.tables.stated import StatedGroups


def _column(basis: str, scale: str) -> str:
    return scale if basis == "observed" else f"{basis}_{scale}"


def _tolerance_columns(groups: StatedGroups) -> dict[str, np.ndarray]:
    columns = {}
    for scale in SCALES:
        for basis, tolerances in groups.sweep.tolerances.items():
            columns[_column(basis, scale)] = tolerances[scale]
    return columns


def _limit(scale: str, settings: AuditSettings) -> float:
    return settings.tolerance if scale == "absolute" else widest_ratio(settings.band) - 1


def _is_within(gap: Any, scale: str, settings: AuditSettings) -> np.ndarray:
    """As for a single criterion: a difference must be under its limit, and a ratio may reach its own."""
    if scale == "absolute":
        return is_under(gap, settings.tolerance)
    return ~is_over(1 + gap, widest_ratio(settings.band))


def _has_equal_base_rates(groups: StatedGroups) -> bool:
    """On both scales. Where genuine pairs are rare, base rates a tolerance apart can be many times apart."""
    settings = groups.measured.settings
    gap = spread(groups.base_rate)
    by_difference = _is_within(gap.difference, "absolute", settings)
    by_ratio = _is_within(gap.ratio - 1, "relative", settings)
    return bool((by_difference & by_ratio).item())


def sweep(groups: StatedGroups) -> Iterator[Rows]:
    """The smallest tolerance at each threshold, in the thresholds' order."""
    measured = groups.measured
    thresholds, fmr, fnmr, *_ = groups.sweep
    exceptions = {
        "trivial matcher": is_trivial(fmr, fnmr),
        "no false matches": fmr == 0,
        "equal base rates": _has_equal_base_rates(groups),
    }
    columns = rows(
        method=measured.method,
        attribute=groups.attribute,
        threshold=measured.trials.as_given(thresholds),
        operating_point=np.append(point_names(measured), [""] * len(measured.sweep)),
        fmr=fmr,
        fnmr=fnmr,
        **_tolerance_columns(groups),
        exception=np.select(list(exceptions.values()), list(exceptions), ""),
    )
    order = np.argsort(thresholds, kind="stable")
    yield {name: column[order] for name, column in columns.items()}


def impossibility(groups: StatedGroups) -> Iterator[Rows]:
    """On each scale, the least tolerance over the working thresholds, and what it is due to."""
    base_rates = spread(groups.base_rate)
    equal = _has_equal_base_rates(groups)
    by_difference, absolute = _search(groups, "absolute")
    by_ratio, relative = _search(groups, "relative")
    yield rows(
        method=groups.measured.method,
        attribute=groups.attribute,
        base_rate_difference=base_rates.difference,
        base_rate_ratio=base_rates.ratio,
        equal_base_rates=equal,
        forced_gap=forced_gap(base_rates.ratio.item()),
        conflict=by_difference == "fails" and not equal,
        by_difference=by_difference,
        by_ratio=by_ratio,
        **absolute,
        **relative,
    )


def _search(groups: StatedGroups, scale: str) -> tuple[str, dict[str, Any]]:
    """Whether the criteria hold together on this scale, and the scale's columns."""
    settings = groups.measured.settings
    thresholds, fmr, fnmr, tolerances, least_by_chance = groups.sweep
    working = is_working(fmr, fnmr)
    observed = least(tolerances["observed"][scale], working)
    head_count = least(tolerances["head_count"][scale], working)
    is_best = working & (tolerances["observed"][scale] == observed)
    judgement = face_value(observed, _is_within(observed, scale, settings)).item()
    cause = ""
    if judgement == "fails":
        is_forced = not _is_within(head_count, scale, settings)
        cause = _cause(observed, least_by_chance[scale], is_forced, groups.base_rate_cause)
    return judgement, {
        scale: observed,
        f"limit_{scale}": _limit(scale, settings),
        f"{scale}_threshold": least(groups.measured.trials.as_given(thresholds), is_best),
        f"head_count_{scale}": head_count,
        f"head_count_share_{scale}": _head_count_share(head_count, observed, scale),
        f"equal_base_rate_{scale}": least(tolerances["equal_base_rate"][scale], working),
        **limit_columns(f"shuffled_{scale}", least_by_chance[scale]),
        f"cause_{scale}": cause,
    }


def _cause(observed: np.ndarray, by_chance: Interval, is_forced: bool, base_rate_cause: str) -> str:
    """Why no threshold meets the criteria. `is_forced` if none would for an even-handed matcher."""
    causes = []
    if is_forced:
        causes.append(base_rate_cause)
    if is_over(observed, by_chance.high.item()):
        causes.append(MATCHER)
    if causes:
        return " and ".join(causes)
    return UNEXPLAINED if np.isnan(by_chance.low) else CHANCE


def _head_count_share(head_count: np.ndarray, observed: np.ndarray, scale: str) -> np.ndarray:
    """The part of a gap that an even-handed matcher would also show. Luck can make that more than all."""
    if scale == "relative":  # the parts of a ratio multiply
        head_count, observed = np.log1p(head_count), np.log1p(observed)
    return np.where(observed > ROUNDING, np.minimum(head_count / observed, 1), np.nan)
