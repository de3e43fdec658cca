"""Who makes the errors? The groups in which a few people, or pairs of people, make most of them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from veinaudit.datasets.people import MIN_PEOPLE
from veinaudit.evaluation.counting.grouped import Grouped
from veinaudit.evaluation.counting.measure import Measured
from veinaudit.evaluation.inference.concentration import FEW, Few, few_who_err
from veinaudit.evaluation.tables.rows import Rows, rounded, rows

NOBODY = -1


class Concentrated(NamedTuple):
    grouped: Grouped
    group: int
    metric: str
    unit: str  # person or pair
    few: Few
    members: np.ndarray  # [unit, 2]; a person's second is NOBODY


def _concentrated(measured: Measured) -> Iterator[Concentrated]:
    """At the findings' operating point."""
    column = measured.settings.main_place
    for grouped in measured.groupings:
        for metric, rates in grouped.at_points.by_metric().items():
            rate = rates[:, column]
            for group in np.flatnonzero((rate.errors > 0) & (rate.people > MIN_PEOPLE)).tolist():
                if found := _in_group(grouped, group, metric, column):
                    yield found


def _in_group(grouped: Grouped, group: int, metric: str, column: int) -> Concentrated | None:
    """Pairs are named where they are enough, and otherwise people."""
    tally = grouped.tally
    counts = tally.clustered(metric, group)
    totals = (counts.all_errors[column], int(counts.all_trials))
    members = tally.takes_part(metric, group)
    shared = most = None
    if metric == "fmr" and tally.met:
        met = tally.met.of(group)
        if few := few_who_err(met.errors[:, column], met.trials, totals, most=FEW):
            return Concentrated(grouped, group, metric, "pair", few, met.people[few.units])
        shared = (np.searchsorted(members, met.people), met.errors[:, column], met.trials)
    elif metric == "fmr":
        most = 1  # without the pairs' counts, two people's false matches cannot be added up
    if few := few_who_err(counts.errors[:, column], counts.trials, totals, shared, most):
        people = np.column_stack([members[few.units], np.full(len(few.units), NOBODY)])
        return Concentrated(grouped, group, metric, "person", few, people)
    return None


def _keys(measured: Measured, found: Concentrated) -> dict[str, object]:
    grouping = found.grouped.grouping
    return {
        "method": measured.method,
        "operating_point": str(measured.settings.main_point),
        "attribute": grouping.attribute,
        "group": grouping.labels[found.group],
        "metric": found.metric,
        "unit": found.unit,
    }


def concentration(measured: Measured) -> Iterator[Rows]:
    """Each such group, and its ratio to the largest other group with and without those few."""
    column = measured.settings.main_place
    for found in _concentrated(measured):
        grouping = found.grouped.grouping
        rates = found.grouped.at_points.by_metric()[found.metric][:, column]
        rate = rates[found.group]
        without = (rate.errors - found.few.errors) / (rate.trials - found.few.trials)
        by_size = np.argsort(-grouping.sizes, kind="stable")
        others = [group for group in by_size if group != found.group and not np.isnan(rates.value[group])]
        versus, versus_value = (
            (grouping.labels[others[0]], rates.value[others[0]]) if others else ("", np.nan)
        )
        yield rows(
            **_keys(measured, found),
            units=len(found.few.units),
            their_errors=found.few.errors,
            errors=rate.errors,
            value=rate.value,
            value_without=rounded(without),  # in full, it would give away their number of trials
            versus=versus,
            ratio=rate.value / versus_value,
            ratio_without=rounded(without / versus_value),
        )


def error_makers(measured: Measured) -> Iterator[Rows]:
    """Private, as it names those few."""
    subjects = measured.trials.subjects
    for found in _concentrated(measured):
        first, second = found.grouped.grouping.person[found.members].T
        names = np.array([subjects[first], np.where(found.members[:, 1] == NOBODY, "", subjects[second])])
        if found.unit == "pair":
            names.sort(axis=0)
        yield rows(**_keys(measured, found), subject=names[0], other_subject=names[1])
