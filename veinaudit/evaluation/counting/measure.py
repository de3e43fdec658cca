"""Every pass over one method's scores, in order."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from veinaudit.comparisons.pairs import GENUINE, IMPOSTOR
from veinaudit.comparisons.stream import Stream
from veinaudit.comparisons.trials import ABSENT, Trials
from veinaudit.config.audit import AuditSettings
from veinaudit.config.points import EER, Fixed, OperatingPoint
from veinaudit.errors import InputError
from veinaudit.evaluation.cohort import OVERALL, Cohort
from veinaudit.evaluation.counting.captures import CaptureCounts
from veinaudit.evaluation.counting.curves import Curve
from veinaudit.evaluation.counting.grouped import Grouped, GroupThresholds
from veinaudit.evaluation.counting.groupings import (
    Grouping,
    by_attribute,
    by_sample_attribute,
    everybody,
    views,
)
from veinaudit.evaluation.counting.histograms import Distributions, pick_edges, trace_curves
from veinaudit.evaluation.counting.label_checks import LabelChecks
from veinaudit.evaluation.counting.people import PersonHistograms
from veinaudit.evaluation.counting.searches import Searches
from veinaudit.evaluation.counting.tallies import Meetings, Tally
from veinaudit.evaluation.inference.people import PersonCounts

SWEPT_SHARES = ndtr(np.linspace(-5, 5, 33))  # of each kind's scores: even steps along a DET curve
REVERSED_BY = (0.03, 0.3)  # an EER this far above a half is not chance: with very many pairs, and with few

Collector = PersonHistograms | Searches | LabelChecks | CaptureCounts


@dataclass(frozen=True)
class Measured:
    """All that is kept of one method's scores. Thresholds are similarities."""

    method: str
    trials: Trials
    settings: AuditSettings
    thresholds: np.ndarray  # of `settings.points`
    sweep: np.ndarray  # further thresholds, ascending, that span the scores
    overall: Grouped
    attributes: list[Grouped]
    development: Grouped | None  # overall, on the split that fixed the thresholds
    swept_counts: PersonCounts  # at `thresholds`, then at `sweep`
    searches: Searches | None  # these two need named samples
    label_checks: LabelChecks | None
    capture_counts: CaptureCounts | None  # at the main point, if the trials have captures

    @property
    def groupings(self) -> list[Grouped]:
        return [self.overall, *self.attributes]

    @cached_property
    def counts(self) -> PersonCounts:
        """At the operating points."""
        return self.swept_counts.at(slice(len(self.thresholds)))

    def order(self, grouping: Grouping) -> np.ndarray:
        """The people who take part, in the order that seeded draws start from."""
        order = self.swept_counts.order(grouping.codes)
        return order[grouping.codes[order] != ABSENT]


class Traced(NamedTuple):
    grouping: Grouping
    distributions: Distributions


def measure(method: str, trials: Trials, cohort: Cohort, settings: AuditSettings) -> Measured:
    """Read one method's scores four times, and keep what the tables need.

    Parameters
    ----------
    method : str
    trials : Trials
    cohort : Cohort
        Its `labels` follow `trials.subjects`. Each of its `sample_labels` takes three more passes.
    settings : AuditSettings
    """
    both = settings.impostor_group == "both"
    stream = Stream(trials, settings.same_person_impostors)
    edges = pick_edges(stream)
    traced = _trace(stream, edges, [everybody(trials), *by_attribute(cohort.labels, trials, both)], settings)
    [curve] = traced[0].distributions.curves
    _refuse_reversed(curve, trials)

    development = None
    if trials.development:
        earlier = Stream(trials.development, settings.same_person_impostors)
        fitted = _trace(earlier, pick_edges(earlier), [everybody(trials.development)], settings)
        common = _common_thresholds(fitted[0].distributions.curves[0], trials, settings)
        [development] = _count(earlier, fitted, common, settings, [])
    else:
        common = _common_thresholds(curve, trials, settings)

    of_samples = []
    for grouping in by_sample_attribute(cohort, trials, both):
        change = partial(grouping.rule.between_members, member=grouping.member)
        regrouped = Stream(trials, settings.same_person_impostors, change)
        of_samples += _count(regrouped, _trace(regrouped, edges, [grouping], settings), common, settings, [])

    thresholds, _ = common
    sweep = _sweep(
        curve, [each.distributions for each in traced] + [each.distributions for each in of_samples]
    )
    people = PersonHistograms(len(trials.subjects), np.append(thresholds, sweep))
    collectors: list[Collector] = [people]
    searches = label_checks = None
    if trials.has_samples:
        searches = Searches(trials)
        label_checks = LabelChecks(len(trials.person), curve)
        collectors += [searches, label_checks]
    capture_counts = None
    if trials.captures is not None:
        main = thresholds[settings.points.index(settings.main_point)]
        capture_counts = CaptureCounts(trials.captures, trials.person, len(trials.subjects), main)
        collectors.append(capture_counts)
    overall, *attributes = _count(stream, traced, common, settings, collectors)
    return Measured(
        method=method,
        trials=trials,
        settings=settings,
        thresholds=thresholds,
        sweep=sweep,
        overall=overall,
        attributes=attributes + of_samples,
        development=development,
        swept_counts=people.finish(trials.direction),
        searches=searches,
        label_checks=label_checks,
        capture_counts=capture_counts,
    )


def _trace(
    stream: Stream, edges: np.ndarray, groupings: list[Grouping], settings: AuditSettings
) -> list[Traced]:
    """The curves of each grouping's groups."""
    own_points: list[OperatingPoint] = [EER, settings.common_fmr]
    all_points = [*settings.points, *settings.referral_band, *own_points]
    fitted_points = [point for point in all_points if point.fixed is not Fixed.THRESHOLD]
    wanted = [(each, fitted_points if each.attribute == OVERALL else own_points) for each in groupings]
    return list(map(Traced, groupings, trace_curves(stream, edges, wanted)))


def _refuse_reversed(curve: Curve, trials: Trials) -> None:
    noise = 1 / np.sqrt(min(curve.impostors, curve.genuines))
    if not trials.foreign or curve.eer <= 0.5 + np.clip(noise, *REVERSED_BY):
        return
    advice = "If they are distances, where lower means more alike, add --distances or negate them"
    if trials.distances:
        advice = "They do not look like distances, so leave out --distances"
    raise InputError(
        f"The scores look reversed: impostor pairs come out more alike than genuine pairs. {advice}. "
        "Otherwise check the labels."
    )


def _common_thresholds(
    curve: Curve, trials: Trials, settings: AuditSettings
) -> tuple[np.ndarray, np.ndarray]:
    """Those of the operating points, and those of the referral band's two ends."""
    thresholds = []
    for point in (*settings.points, *settings.referral_band):
        if point.fixed is Fixed.THRESHOLD:
            thresholds.append(trials.as_similarity(point.target))
        else:
            thresholds.append(curve.threshold(point))
    at_points, at_band = np.split(np.array(thresholds), [len(settings.points)])
    return at_points, at_band


def _sweep(overall: Curve, by_grouping: Sequence[Distributions]) -> np.ndarray:
    """Thresholds that step along a DET curve, and through the gap between the distributions."""
    impostor = overall.quantiles(IMPOSTOR, SWEPT_SHARES)
    genuine = overall.quantiles(GENUINE, SWEPT_SHARES)
    sweep = np.unique([overall.thresholds[0], *impostor, *genuine])
    # Only the bins' edges are thresholds of every group's curve.
    for distributions in by_grouping:
        for curve in distributions.curves:
            sweep = sweep[np.isin(sweep, curve.thresholds)]
    return sweep


def _count(
    stream: Stream,
    traced: Sequence[Traced],
    common: tuple[np.ndarray, np.ndarray],
    settings: AuditSettings,
    collectors: Sequence[Collector],
) -> list[Grouped]:
    """The last pass: counts by person and group. The `collectors` are fed the same pairs."""
    layouts = [GroupThresholds.of(each.distributions.curves, *common, settings.common_fmr) for each in traced]
    tallies = [Tally(each.grouping, layout.values) for each, layout in zip(traced, layouts, strict=True)]
    meetings = Meetings(len(traced[0].grouping.codes))
    for scored, unscored in stream:
        new = meetings.first(scored)
        for view, alike in views(scored, tallies):
            for tally in alike:
                tally.add(view, new)
        for view, alike in views(unscored, tallies):
            for tally in alike:
                tally.add_unscored(view)
        for collector in collectors:
            collector.add(scored)
    return [
        Grouped(each.grouping, each.distributions, tally, layout)
        for each, tally, layout in zip(traced, tallies, layouts, strict=True)
    ]
