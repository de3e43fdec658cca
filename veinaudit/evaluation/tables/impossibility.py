"""Can equalised odds, statistical parity and predictive parity hold at any one threshold?"""

from collections.abc import Iterator

import numpy as np

from veinaudit.evaluation.inference.criteria import forced_gap, is_over, is_trivial, spread
from veinaudit.evaluation.tables.rows import Rows, point_names, rows
from veinaudit.evaluation.tables.stated import StatedGroups

SCALES = ("absolute", "relative")


def _tolerance_columns(groups: StatedGroups) -> dict[str, np.ndarray]:
    columns = {}
    for scale in SCALES:
        for basis, tolerances in groups.sweep.tolerances.items():
            name = scale if basis == "observed" else f"{basis}_{scale}"
            columns[name] = tolerances[scale]
    return columns


def _base_rate_ratio(groups: StatedGroups) -> float:
    return spread(groups.base_rate).ratio.item()


def _has_equal_base_rates(groups: StatedGroups) -> bool:
    return not is_over(forced_gap(_base_rate_ratio(groups)), groups.measured.settings.tolerance)


def sweep(groups: StatedGroups) -> Iterator[Rows]:
    """The smallest tolerance at each threshold, in the thresholds' order."""
    measured = groups.measured
    thresholds, fmr, fnmr, _ = groups.sweep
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
    """The least of each tolerance, over the thresholds at which the matcher is no exception."""
    measured = groups.measured
    thresholds, fmr, fnmr, _ = groups.sweep
    working = ~is_trivial(fmr, fnmr) & (fmr > 0)
    given = measured.trials.as_given(thresholds[working])
    tolerances = {name: values[working] for name, values in _tolerance_columns(groups).items()}
    least = {name: _least(values) for name, values in tolerances.items()}
    where_least = {f"{scale}_threshold": _least(given[tolerances[scale] == least[scale]]) for scale in SCALES}
    equal = _has_equal_base_rates(groups)
    yield rows(
        method=measured.method,
        attribute=groups.attribute,
        base_rate_ratio=_base_rate_ratio(groups),
        equal_base_rates=equal,
        forced_gap=forced_gap(_base_rate_ratio(groups)),
        conflict=not equal and is_over(least["relative"], measured.settings.tolerance),
        **least,
        **where_least,
    )


def _least(values: np.ndarray) -> float:
    """NaN if no value is defined."""
    return np.fmin.reduce(values, initial=np.nan)
