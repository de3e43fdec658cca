"""Tables whose unit is the sample: failures to acquire, searches, and labels that the scores contradict."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from veinaudit.comparisons.pairs import GENUINE, IMPOSTOR
from veinaudit.comparisons.trials import ABSENT, Trials
from veinaudit.config.points import FMR_100
from veinaudit.evaluation.counting.curves import threshold_among
from veinaudit.evaluation.counting.groupings import Grouping
from veinaudit.evaluation.counting.measure import Measured
from veinaudit.evaluation.counting.searches import RANKS
from veinaudit.evaluation.inference.rates import Rate, jackknife
from veinaudit.evaluation.tables.rows import (
    Rows,
    group_columns,
    limit_columns,
    point_names,
    rate_columns,
    rows,
)


def _sample_rates(grouping: Grouping, errors: np.ndarray, counted: np.ndarray) -> Rate:
    """By group, the share of the `counted` samples that each column of `errors` marks."""
    people = len(grouping.codes)
    person = grouping.member[counted]
    samples = np.bincount(person, minlength=people)
    wrong = np.stack([np.bincount(person, column, people) for column in errors[counted].T], axis=1)
    rates = [jackknife(wrong[members], samples[members]) for members in grouping.members]
    return grouping.publishable(Rate.stack(rates))


def failures(measured: Measured) -> Iterator[Rows]:
    """Failures to acquire, where they are known, and pairs without a score."""
    trials = measured.trials
    for grouped in measured.groupings:
        grouping = grouped.grouping
        acquisition: dict[str, Any] = {}
        if trials.failed is not None:
            fta = _sample_rates(grouping, trials.failed[:, None], trials.person != ABSENT)
            acquisition = {"failed_images": fta.errors, "images": fta.trials}
            acquisition |= limit_columns("fta", fta.interval())
        unscored = np.where(grouping.shown, grouped.tally.unscored, np.nan)
        yield rows(
            method=measured.method,
            **group_columns(grouping),
            **acquisition,
            unscored_genuine=unscored[GENUINE, :, None],
            unscored_impostor=unscored[IMPOSTOR, :, None],
        )


def identification(measured: Measured) -> Iterator[Rows]:
    """Each probe searches all other references; as a stranger, it searches other people's only."""
    trials, searches = measured.trials, measured.searches
    if not searches or not searches.are_representative():
        return
    complete = searches.complete()
    mated = searches.mated()
    points = point_names(measured)
    thresholds = measured.thresholds
    if not measured.development:  # a search meets many references, so it needs a stricter threshold
        points = np.append(points, f"fpir={FMR_100.target}")
        thresholds = np.append(thresholds, threshold_among(searches.best_stranger[complete], FMR_100))
    ranks = searches.ranks()[:, None]
    false_positives = searches.best_stranger[:, None] > thresholds
    false_negatives = (searches.best_mate[:, None] <= thresholds) | (ranks > 1)
    gallery = len(np.unique(trials.finger[trials.references]))

    for grouped in measured.groupings:
        grouping = grouped.grouping
        misses = _sample_rates(grouping, ranks > RANKS, mated)
        yield rows(
            method=measured.method,
            operating_point="closed set",
            threshold=np.nan,
            **group_columns(grouping),
            metric=[f"rank_{rank}" for rank in RANKS],
            errors=misses.errors,
            trials=misses.trials,
            **misses.interval().complement()._asdict(),
            enrolled_fingers=gallery,
        )
        open_set = {
            "fpir": _sample_rates(grouping, false_positives, complete),
            "fnir": _sample_rates(grouping, false_negatives, mated),
        }
        for metric, rate in open_set.items():
            yield rows(
                method=measured.method,
                operating_point=points,
                threshold=trials.as_given(thresholds),
                **group_columns(grouping),
                metric=metric,
                **rate_columns(rate),
                enrolled_fingers=gallery,
            )


def data_checks(measured: Measured) -> Iterator[Rows]:
    if checks := measured.label_checks:
        yield rows(
            method=measured.method,
            suspect_pairs=checks.suspect_count,
            unmatched_samples=len(checks.unmatched()),
        )


def suspect_pairs(measured: Measured) -> Iterator[Rows]:
    """Private, as it names people."""
    if checks := measured.label_checks:
        pairs = checks.suspects()
        yield rows(
            method=measured.method,
            **_sample_columns(measured.trials, pairs.reference, "reference_"),
            **_sample_columns(measured.trials, pairs.probe, "probe_"),
            score=measured.trials.as_given(pairs.score),
        )


def unmatched_samples(measured: Measured) -> Iterator[Rows]:
    """Private, as it names people."""
    if checks := measured.label_checks:
        samples = checks.unmatched()
        yield rows(
            method=measured.method,
            **_sample_columns(measured.trials, samples, ""),
            best_genuine_score=measured.trials.as_given(checks.best_genuine[samples]),
        )


def _sample_columns(trials: Trials, samples: np.ndarray, prefix: str) -> dict[str, Any]:
    columns = {f"{prefix}row": samples, f"{prefix}subject": trials.subjects[trials.person[samples]]}
    if trials.names is not None:
        columns[f"{prefix}name"] = trials.names[samples]
    return columns
