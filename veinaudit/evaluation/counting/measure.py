"""Every pass over one method's scores. The tables are made from what this keeps."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr

from veinaudit.comparisons.trials import Stream, Trials
from veinaudit.config.audit import AuditSettings, parse_point
from veinaudit.errors import InputError
from veinaudit.evaluation.cohort import Attribute, overall, split_by
from veinaudit.evaluation.counting.curves import Curve, trace_curves, views
from veinaudit.evaluation.counting.kernels import GENUINE, IMPOSTOR
from veinaudit.evaluation.counting.searches import Searches
from veinaudit.evaluation.counting.tallies import Meetings, Shuffleable, Tally
from veinaudit.evaluation.inference.intervals import Rate

# Columns of the rates, after the operating points: the ends of the referral band, then each group's own
# threshold for its EER and for the common FMR target.
BAND, OWN_EER, OWN_TARGET = (-4, -3), -2, -1

Rows = dict[str, np.ndarray]
Tables = Iterator[tuple[str, Rows]]  # rows for the named table


@dataclass(frozen=True)
class Grouped:
    """One method by one attribute."""

    method: str
    attribute: Attribute
    curves: list[Curve]
    tally: Tally
    fmr: Rate  # [group, threshold]
    fnmr: Rate
    unscored: np.ndarray  # [IMPOSTOR or GENUINE, group]
    base_rate: np.ndarray  # the share of each group's pairs that are genuine

    def table(self, before: dict[str, Any], **columns: Any) -> Rows:
        """A row for each group (first axis) and whatever else the columns vary over (second axis)."""
        names = {"group": self.attribute.groups[:, None], "subjects": self.attribute.sizes[:, None]}
        return frame(method=self.method, **before, attribute=self.attribute.name, **names, **columns)


@dataclass(frozen=True)
class Measured:
    method: str
    trials: Trials
    points: np.ndarray
    thresholds: np.ndarray  # of the points
    sweep: np.ndarray  # the points' thresholds, then more that span the scores
    fitted: Curve  # where the thresholds were fixed
    development: Grouped | None
    target: str  # the FMR that each group's own threshold aims at
    by: list[Grouped]  # everybody first
    shuffleable: Shuffleable
    searches: Searches | None


def frame(**columns: Any) -> Rows:
    """Rows from columns that broadcast against each other. Many small DataFrames would be slow."""
    arrays = np.broadcast_arrays(*columns.values())
    return {name: array.ravel() for name, array in zip(columns, arrays, strict=True)}


def _check_direction(curve: Curve, trials: Trials) -> None:
    chance = min(0.3, max(0.03, 1 / np.sqrt(curve.totals.min())))
    if trials.foreign and curve.eer > 0.5 + chance:
        advice = (
            "If they are distances, where lower means more alike, add --distances or negate them"
            if trials.sign > 0
            else "They do not look like distances, so leave out --distances"
        )
        raise InputError(
            f"The scores look reversed: impostor pairs come out more alike than genuine pairs. {advice}. "
            "Otherwise check the labels."
        )


def _sweep(curve: Curve) -> np.ndarray:
    """Thresholds that step evenly along a DET curve, and through the gap between the distributions."""
    shares = ndtr(np.linspace(-5, 5, 33))
    return np.unique(
        [curve.thresholds[0], *curve.quantiles(IMPOSTOR, shares), *curve.quantiles(GENUINE, shares)]
    )


def count_groups(
    method: str,
    stream: Stream,
    tallies: list[Tally],
    curves: list[list[Curve]],
    others: tuple[Shuffleable | Searches, ...] = (),
) -> list[Grouped]:
    """The last pass: counts by person. `others` are fed the same chunks."""
    attributes, both = [tally.attribute for tally in tallies], tallies[-1].both
    meetings = Meetings(len(stream.trials.subjects))
    unscored = [np.zeros((3, len(a.groups)), int) for a in attributes]
    for pairs, missing in stream:
        new = meetings.first(pairs)
        for tally, view in zip(tallies, views(stream, pairs, attributes, both), strict=True):
            tally.add(view, new)
        for a, view in enumerate(views(stream, missing, attributes, both)):
            one, other = attributes[a].codes[view.one], attributes[a].codes[view.other]
            keep = (one == other) | (not both)
            np.add.at(unscored[a], (view.kind[keep], other[keep]), 1)
        for collector in others:
            collector.add(pairs)
    grouped = []
    for a, tally in enumerate(tallies):
        fmr, fnmr = tally.fmr(), tally.fnmr()
        if a:
            fmr, fnmr = fmr.hidden(), fnmr.hidden()
        genuine = fnmr.trials[:, 0] * (2 if a and stream.trials.symmetric and not both else 1)
        base_rate = genuine / np.maximum(genuine + fmr.trials[:, 0], 1)
        grouped.append(Grouped(method, tally.attribute, curves[a], tally, fmr, fnmr, unscored[a], base_rate))
    return grouped


def measure(
    method: str,
    trials: Trials,
    labels: pd.DataFrame,
    settings: AuditSettings,
    *,
    search: bool = True,
    sweep: bool = True,
) -> Measured:
    attributes, both = split_by(labels, trials.subjects), settings.impostor_group == "both"
    points = [*settings.points, *settings.referral_band]
    target = settings.main_point if settings.main_point.startswith("fmr=") else "fmr=0.001"
    fit = [point for point in (*points, "eer", target) if not point.startswith("threshold")]

    def threshold(curve: Curve, point: str) -> float:
        kind, value = parse_point(point)
        if kind != "threshold":
            return curve.threshold(point)
        # In the scores' own precision, so that a score of 0.3 does not exceed a threshold of 0.3.
        return trials.sign * float(trials.precision(value))

    def tallies(attributes: list[Attribute], curves: list[list[Curve]]) -> list[Tally]:
        rows = [[[*common, c.threshold("eer"), c.threshold(target)] for c in group] for group in curves]
        return [
            Tally(a, np.array(r), both or a is attributes[0]) for a, r in zip(attributes, rows, strict=True)
        ]

    stream = Stream(trials, settings.same_person_impostors)
    curves = trace_curves(stream, attributes, both, fit, ["eer", target])
    fitted, development = curves[0][0], None
    _check_direction(fitted, trials)
    if trials.development:
        earlier = Stream(trials.development, settings.same_person_impostors)
        everybody = [overall(len(trials.development.subjects))]
        [[fitted]] = trace_curves(earlier, everybody, True, fit, [])
    common = [threshold(fitted, point) for point in points]
    if trials.development:
        [development] = count_groups(method, earlier, tallies(everybody, [[fitted]]), [[fitted]])

    thresholds = np.array(common[:-2])
    # Only the bins' edges are thresholds of every group's curve.
    edges = _sweep(curves[0][0]) if sweep else np.empty(0)
    for group in (curve for attribute in curves[1:] for curve in attribute):
        edges = edges[np.isin(edges, group.thresholds)]
    swept = np.append(thresholds, edges)
    shuffleable = Shuffleable(len(trials.subjects), swept)
    searches = Searches(trials, curves[0][0]) if search and trials.has_samples else None
    others = (shuffleable, searches) if searches else (shuffleable,)
    by = count_groups(method, stream, tallies(attributes, curves), curves, others)
    shuffleable.finish(trials.symmetric)
    names = np.array(settings.points, object)
    return Measured(
        method, trials, names, thresholds, swept, fitted, development, target, by, shuffleable, searches
    )
