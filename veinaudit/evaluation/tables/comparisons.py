"""Is this method better than that one? Differences between methods on the same people."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from veinaudit.comparisons.pairs import GENUINE, IMPOSTOR
from veinaudit.comparisons.trials import ABSENT
from veinaudit.config.points import EER, Fixed, OperatingPoint
from veinaudit.evaluation.counting.measure import Measured
from veinaudit.evaluation.inference.intervals import allow_undefined
from veinaudit.evaluation.inference.paired import (
    FEWEST_ERRORS,
    Difference,
    Influence,
    log_changes,
    paired_difference,
)
from veinaudit.evaluation.inference.rates import errors_allowed, residuals
from veinaudit.evaluation.inference.significance import holm
from veinaudit.evaluation.tables.contrasts import METRICS, Contrasts
from veinaudit.evaluation.tables.rows import Rows, assemble, rows

ACCURACY = {"operating_point": "", "attribute": "", "group": "", "versus": ""}  # only a gap has these


class Measure(NamedTuple):
    rate: str  # eer, fmr, fnmr or hter
    point: OperatingPoint

    def __str__(self) -> str:
        """As a column of `performance` is named."""
        return self.rate if self.point == EER else f"{self.rate}_at_{self.point.suffix}"


def comparisons(
    methods: Sequence[Measured], baseline: Measured, contrasts: Sequence[Contrasts]
) -> pd.DataFrame:
    """Each other method less the baseline. Holm's correction is within each measure; the gaps are one."""
    others = [each for each in methods if each is not baseline]
    pairs = [(each, baseline) for each in others]
    tables = [_corrected(_accuracy(pairs, measure)) for measure in _measures(baseline)]
    gaps = [part for each in others for attribute in contrasts for part in _gaps(each, baseline, attribute)]
    if gaps:
        tables.append(_corrected(gaps))
    return pd.concat(tables, ignore_index=True)


def ranking(methods: Sequence[Measured]) -> pd.DataFrame:
    """Every two methods, by the EER and by the findings' measure."""
    point = methods[0].settings.main_point
    if methods[0].development or point.fixed is Fixed.THRESHOLD:
        main = Measure("hter", point)
    else:
        main = Measure({Fixed.EER: "eer", Fixed.FMR: "fnmr", Fixed.FNMR: "fmr"}[point.fixed], point)
    pairs = [(later, earlier) for earlier, later in combinations(methods, 2)]
    tables = [_corrected(_accuracy(pairs, measure)) for measure in dict.fromkeys([main, Measure("eer", EER)])]
    return pd.concat(tables, ignore_index=True).drop(columns=list(ACCURACY))


def _measures(measured: Measured) -> Iterator[Measure]:
    yield Measure("eer", EER)
    for point in measured.settings.points:
        if point != EER:
            yield from (Measure(metric, point) for metric in METRICS if metric != point.fixed)
        elif measured.development:
            yield Measure("hter", EER)


def _corrected(parts: list[Rows]) -> pd.DataFrame:
    table = assemble(parts)
    return table.assign(p_adjusted=holm(table["p_value"].to_numpy(float)))


def _rows(method: Measured, baseline: Measured, measure: str, found: Difference, **keys: object) -> Rows:
    value, low, high = found.interval()
    if not keys["attribute"]:  # a difference of two rates
        low, high = np.clip([low, high], -1, 1)
    return rows(
        method=method.method,
        baseline=baseline.method,
        measure=measure,
        difference=value,
        low=low,
        high=high,
        p_adjusted=np.nan,
        p_value=found.p_value,
        **keys,
    )


def _accuracy(pairs: Sequence[tuple[Measured, Measured]], measure: Measure) -> list[Rows]:
    methods = {each.method: each for pair in pairs for each in pair}
    influences = {name: _influence(each, measure) for name, each in methods.items()}
    parts = []
    for method, baseline in pairs:
        found = paired_difference(influences[method.method], influences[baseline.method])
        parts.append(_rows(method, baseline, str(measure), found, **ACCURACY))
    return parts


def _weights(measured: Measured, measure: Measure, threshold: float) -> tuple[np.ndarray, float]:
    """How the measure moves with the sample's FMR and FNMR at its threshold, and the errors that show it."""
    [curve] = measured.overall.distributions.curves
    point = measure.point
    if measure.rate == "hter":
        return np.array([0.5, 0.5]), np.inf
    if measure.rate == "eer":
        slope, errors = curve.slope(IMPOSTOR, threshold)
        return np.array([slope, 1]) / (1 + slope), errors
    is_free = np.array(METRICS) == measure.rate
    if measured.development or point.fixed is Fixed.THRESHOLD:  # the threshold was not fitted here
        return is_free.astype(float), np.inf
    held, trials = (IMPOSTOR, curve.impostors) if point.fixed is Fixed.FMR else (GENUINE, curve.genuines)
    if errors_allowed(point, trials) < FEWEST_ERRORS:
        return np.full(2, np.nan), np.nan
    slope, errors = curve.slope(held, threshold)
    return np.where(is_free, 1, slope), errors


@allow_undefined
def _influence(measured: Measured, measure: Measure) -> Influence:
    overall = measured.overall
    tally = overall.tally
    is_eer = measure.rate == "eer"
    column = overall.thresholds.own_eer.start if is_eer else measured.settings.points.index(measure.point)
    weights, slope_errors = _weights(measured, measure, overall.thresholds.values[IMPOSTOR, 0, column])
    counts = [tally.clustered(metric, 0) for metric in METRICS]
    trials = np.array([each.all_trials for each in counts])
    fmr, fnmr = np.array([each.all_errors[column] for each in counts]) / trials

    by_person = np.zeros(len(measured.trials.subjects))
    takes_part = np.zeros(len(by_person), bool)
    for weight, each in zip(weights, counts, strict=True):
        takes_part[overall.grouping.members[0]] |= (each.trials > 0) & (weight != 0)
        by_person[overall.grouping.members[0]] += weight * residuals(each)[:, column]
    meetings = by_meeting = np.empty(0)
    if met := tally.met:
        meetings = met.people[:, 0].astype(int) * len(by_person) + met.people[:, 1]
        by_meeting = weights[0] * (met.errors[:, column] - fmr * met.trials) / trials[0]
    value = {"fmr": fmr, "fnmr": fnmr}.get(measure.rate, (fmr + fnmr) / 2)
    return Influence(value, by_person, takes_part, meetings, by_meeting, weights / trials, slope_errors)


def _gaps(method: Measured, baseline: Measured, contrasts: Contrasts) -> Iterator[Rows]:
    """The change in the logarithm of each two groups' ratio, at the findings' operating point."""
    point = method.settings.main_point
    for metric in METRICS:
        by_group = [
            paired_difference(
                *(_log_rate(each, contrasts.attribute, label, metric) for each in (method, baseline))
            )
            for label in contrasts.labels
        ]
        found = Difference(*np.array(by_group, float).T).between(contrasts.first, contrasts.second)
        groups = {"group": contrasts.labels[contrasts.first], "versus": contrasts.labels[contrasts.second]}
        keys = {"operating_point": str(point), "attribute": contrasts.attribute, **groups}
        yield _rows(method, baseline, f"{metric}_log_ratio", found, **keys)


@allow_undefined
def _log_rate(measured: Measured, attribute: str, label: str, metric: str) -> Influence:
    """Undefined where the group has no error, or no rate."""
    grouped = measured.by(attribute)
    column = measured.settings.main_place
    by_person = np.zeros(len(measured.trials.subjects))
    takes_part = np.zeros(len(by_person), bool)
    nothing = np.empty(0)
    [group] = pd.Index(grouped.grouping.labels).get_indexer([label])
    rate = grouped.at_points.by_metric()[metric][group, column]
    if group == ABSENT or not rate.errors > 0:
        return Influence(np.nan, by_person, takes_part, nothing, nothing, nothing)
    people = grouped.grouping.person[grouped.tally.takes_part(metric, group)]
    np.add.at(by_person, people, log_changes(grouped.tally.clustered(metric, group))[:, column])
    members = grouped.grouping.members[group]
    takes_part[grouped.grouping.person[members]] = grouped.tally.carried(metric).trials[members, 0] > 0
    return Influence(np.log(rate.value), by_person, takes_part, nothing, nothing, 1 / rate.errors)
