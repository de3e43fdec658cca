"""Every pass over one method's scores, in order."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from veinaudit.comparisons.pairs import GENUINE, IMPOSTOR, KINDS
from veinaudit.comparisons.stream import Stream
from veinaudit.comparisons.trials import ABSENT, Trials
from veinaudit.config.audit import AuditSettings
from veinaudit.config.points import EER, Fixed, OperatingPoint
from veinaudit.errors import InputError
from veinaudit.evaluation.cohort import CROSS, OVERALL, Cohort
from veinaudit.evaluation.counting.captures import CaptureCounts
from veinaudit.evaluation.counting.curves import Curve
from veinaudit.evaluation.counting.grouped import CommonThresholds, Grouped, GroupThresholds
from veinaudit.evaluation.counting.groupings import (
    Grouping,
    by_attribute,
    by_sample_attribute,
    everybody,
    views,
)
from veinaudit.evaluation.counting.histograms import Distributions, pick_edges, trace_curves
from veinaudit.evaluation.counting.label_checks import LabelChecks
from veinaudit.evaluation.counting.meetings import Meetings
from veinaudit.evaluation.counting.people import PersonHistograms
from veinaudit.evaluation.counting.searches import Searches
from veinaudit.evaluation.counting.stratified import StratumCounts
from veinaudit.evaluation.counting.tallies import Tally
from veinaudit.evaluation.inference.people import Counts, PersonCounts
from veinaudit.evaluation.strata import Strata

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
    # False matches of one person's fingers, and of each two people: at the points, and then near them.
    paired_counts: tuple[Counts, Counts] | None
    stratum_counts: list[StratumCounts]
    searches: Searches | None  # these two need named samples
    label_checks: LabelChecks | None
    capture_counts: CaptureCounts | None  # at the main point, if the trials have captures

    @property
    def groupings(self) -> list[Grouped]:
        return [self.overall, *self.attributes]

    def by(self, attribute: str) -> Grouped:
        return next(each for each in self.attributes if each.grouping.attribute == attribute)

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


def measure(
    method: str, trials: Trials, cohort: Cohort, settings: AuditSettings, strata: Sequence[Strata] = ()
) -> Measured:
    """Read one method's scores four times, and keep what the tables need.

    Parameters
    ----------
    method : str
    trials : Trials
    cohort : Cohort
        Its `labels` follow `trials.subjects`. Each of its `sample_labels` takes three more passes.
    settings : AuditSettings
    strata : sequence of Strata
        To adjust for.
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
        common = _common_thresholds(fitted[0].distributions.curves[0], curve, trials, settings)
        [development] = _count(earlier, fitted, common, settings)
    else:
        common = _common_thresholds(curve, curve, trials, settings)

    of_samples = []
    for grouping in by_sample_attribute(cohort, trials, both):
        change = partial(grouping.rule.between_members, member=grouping.member)
        regrouped = Stream(trials, settings.same_person_impostors, change)
        of_samples += _count(regrouped, _trace(regrouped, edges, [grouping], settings), common, settings)

    thresholds = common.points
    sweep = _sweep(
        curve, [each.distributions for each in traced] + [each.distributions for each in of_samples]
    )
    people = PersonHistograms(
        len(trials.subjects), np.concatenate([thresholds, sweep, common.near[IMPOSTOR]])
    )
    collectors: list[Collector] = [people]
    searches = label_checks = None
    if trials.has_samples:
        searches = Searches(trials)
        label_checks = LabelChecks(len(trials.person), curve)
        collectors += [searches, label_checks]
    capture_counts = None
    if trials.captures is not None:
        main = thresholds[settings.main_place]
        capture_counts = CaptureCounts(trials.captures, trials.person, len(trials.subjects), main)
        collectors.append(capture_counts)
    groupings = [each.grouping for each in traced[1:]] + [each.grouping for each in of_samples]
    stratum_counts = [StratumCounts(each, _apart_from(each, groupings), thresholds) for each in strata]
    overall, *attributes = _count(stream, traced, common, settings, collectors, stratum_counts)
    counts = people.finish(trials.direction)
    swept = len(thresholds) + len(sweep)
    depths = counts.at(np.r_[: len(thresholds), swept : swept + len(thresholds)])
    return Measured(
        method=method,
        trials=trials,
        settings=settings,
        thresholds=thresholds,
        sweep=sweep,
        overall=overall,
        attributes=attributes + of_samples,
        development=development,
        swept_counts=counts.at(slice(swept)),
        paired_counts=(depths.own_impostor, depths.paired) if depths.paired else None,
        stratum_counts=stratum_counts,
        searches=searches,
        label_checks=label_checks,
        capture_counts=capture_counts,
    )


def _apart_from(strata: Strata, groupings: list[Grouping]) -> list[Grouping]:
    """An attribute cannot be adjusted for itself."""
    return [each for each in groupings if strata.column not in each.attribute.split(CROSS)]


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
    fitted: Curve, evaluated: Curve, trials: Trials, settings: AuditSettings
) -> CommonThresholds:
    thresholds = []
    for point in (*settings.points, *settings.referral_band):
        if point.fixed is Fixed.THRESHOLD:
            thresholds.append(trials.as_similarity(point.target))
        else:
            thresholds.append(fitted.threshold(point))
    at_points, at_band = np.split(np.array(thresholds), [len(settings.points)])
    return CommonThresholds(
        at_points, at_band, np.array([evaluated.looser(kind, at_points) for kind in KINDS])
    )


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
    common: CommonThresholds,
    settings: AuditSettings,
    collectors: Sequence[Collector] = (),
    stratum_counts: Sequence[StratumCounts] = (),
) -> list[Grouped]:
    """The last pass: counts by person and group. The `collectors` are fed the same pairs."""
    meetings = Meetings(len(traced[0].grouping.codes))
    grouped = []
    for grouping, distributions in traced:
        layout = GroupThresholds.of(distributions.curves, common, settings.common_fmr)
        grouped.append(Grouped(grouping, distributions, Tally(grouping, layout.values, meetings), layout))
    tallies = [each.tally for each in grouped]
    for scored, unscored, rows in stream:
        for view, alike in views(scored, tallies):
            numbers = meetings.number(view)
            for tally in alike:
                tally.add(view, numbers)
        for view, alike in views(unscored, tallies):
            for tally in alike:
                tally.add_unscored(view)
        for collector in collectors:
            collector.add(scored)
        for counts in stratum_counts:
            counts.add(scored, rows)
    for each in grouped:
        each.tally.finish(meetings, each.thresholds.paired)
    return grouped
