"""The images' quality, and what poor and doubtful images do to the error rates."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from veinaudit.comparisons.pairs import GENUINE, IMPOSTOR
from veinaudit.comparisons.trials import ABSENT, Trials
from veinaudit.datasets.people import MIN_PEOPLE
from veinaudit.evaluation.cohort import OVERALL, Cohort
from veinaudit.evaluation.counting.groupings import Grouping, by_attribute, by_sample_attribute, everybody
from veinaudit.evaluation.counting.measure import Measured
from veinaudit.evaluation.inference.quality import DISCARD_PERCENTS, change_without, is_marked
from veinaudit.evaluation.inference.rates import Rate, jackknife
from veinaudit.evaluation.strata import MEASURES
from veinaudit.evaluation.tables.rows import Rows, group_columns, limit_columns, rounded, rows


def quality(trials: Trials, captures: pd.DataFrame, cohort: Cohort) -> Iterator[Rows]:
    """A row for each group. It is the same for every method."""
    captures = captures.assign(person=trials.person)
    of_people = by_attribute(cohort.labels, trials, both=True)
    of_samples = by_sample_attribute(cohort, trials, both=True)
    for grouping in (everybody(trials), *of_people, *of_samples):
        fewest = 1 if grouping.attribute == OVERALL else MIN_PEOPLE
        summaries = pd.DataFrame(_summary(captures[own], fewest) for own in _images(grouping))
        columns = {name: values.to_numpy()[:, None] for name, values in summaries.items()}
        yield rows(**group_columns(grouping), **_withheld(grouping, columns))


def _summary(images: pd.DataFrame, fewest_people: int) -> dict[str, float]:
    summary: dict[str, float] = {"images": len(images)}
    for name in MEASURES:
        graded = images.dropna(subset=name)
        enough = graded.person.nunique() >= fewest_people
        summary[name] = rounded(graded[name].astype(float).median()) if enough else np.nan
    summary["turned"] = images.turned.sum()
    summary["doubtful"] = images.doubtful.sum()
    summary["doubtful_subjects"] = images.person[images.doubtful].nunique()
    return summary


def error_vs_discard(measured: Measured) -> Iterator[Rows]:
    """FNMR without the worst images, at a fixed threshold and with one cut for all groups."""
    counts = measured.capture_counts
    if not counts or np.isnan(counts.cuts).all():
        return
    for grouped in measured.groupings:
        grouping = grouped.grouping
        if not grouping.of_people:  # the errors are counted by person
            continue
        discarded = [counts.discarded[own].mean(axis=0) for own in _images(grouping)]
        rates = [_fnmr_by_cut(counts.rejected[people], counts.left[people]) for people in grouping.members]
        fnmr = grouping.publishable(Rate.stack(rates))
        whole = grouped.at_points.fnmr[:, [measured.settings.main_place]]
        fnmr = replace(fnmr, borrowed=whole.borrowed * (fnmr.trials / whole.trials))
        columns = {"discarded": discarded, "genuine": fnmr.trials, "false_non_matches": fnmr.errors}
        yield rows(
            **_main_point_columns(measured, counts.threshold),
            **group_columns(grouping),
            discard=DISCARD_PERCENTS / 100,
            quality_cut=[rounded(cut) for cut in counts.cuts],
            **_withheld(grouping, columns | limit_columns("fnmr", fnmr.interval())),
        )


def _fnmr_by_cut(rejected: np.ndarray, left: np.ndarray) -> Rate:
    rates = [jackknife(rejected[:, [cut]], left[:, cut]) for cut in range(left.shape[1])]
    return Rate.stack(rates)[:, 0]


def doubtful_images(measured: Measured) -> Iterator[Rows]:
    """Each overall rate, with and without the pairs that hold an image from the review list."""
    counts = measured.capture_counts
    if not counts:
        return
    place = measured.settings.main_place
    _, fmr, fnmr = measured.overall.at_points
    for metric, rates, kind in (("fmr", fmr, IMPOSTOR), ("fnmr", fnmr, GENUINE)):
        rate = rates[0, place]
        errors, trials = counts.doubtful_errors[kind], counts.doubtful_trials[kind]
        change = change_without(rate.errors, rate.trials, errors, trials)
        yield rows(
            **_main_point_columns(measured, counts.threshold),
            metric=metric,
            errors=rate.errors,
            trials=rate.trials,
            value=rate.value,
            doubtful_errors=errors,
            doubtful_trials=trials,
            value_without=(rate.errors - errors) / (rate.trials - trials),
            change=change,
            marked=is_marked(change, trials / rate.trials),
        )


def _images(grouping: Grouping) -> list[np.ndarray]:
    """For each group, which samples are its own."""
    group = np.where(grouping.member == ABSENT, ABSENT, grouping.codes[grouping.member])
    return [group == code for code in range(len(grouping.labels))]


def _main_point_columns(measured: Measured, threshold: float) -> dict[str, Any]:
    return {
        "method": measured.method,
        "operating_point": str(measured.settings.main_point),
        "threshold": measured.trials.as_given(threshold),
    }


def _withheld(grouping: Grouping, columns: dict[str, Any]) -> dict[str, Any]:
    return {name: np.where(grouping.shown[:, None], values, np.nan) for name, values in columns.items()}
