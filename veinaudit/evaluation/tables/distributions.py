"""Curves, summaries and histograms of the scores: the data behind the figures."""

from collections.abc import Iterator

import numpy as np

from veinaudit.comparisons.pairs import GENUINE, IMPOSTOR
from veinaudit.evaluation.counting.measure import Measured
from veinaudit.evaluation.tables.rows import Rows, group_columns, rows, where_defined

KIND_NAMES = {GENUINE: "genuine", IMPOSTOR: "impostor"}
QUANTILES = {"p05": 0.05, "q1": 0.25, "median": 0.5, "q3": 0.75, "p95": 0.95}  # symmetric about a half
BINS = 60
# A histogram's range leaves out these shares, or a few outliers would squeeze the rest.
IMPOSTOR_TAIL = 1e-4
GENUINE_TAIL = 1e-3


def curves(measured: Measured) -> Iterator[Rows]:
    """FMR and FNMR along the sweep, for the groups that have both."""
    for grouped in measured.groupings:
        fmr, fnmr = grouped.along(measured.sweep)
        columns = rows(
            method=measured.method,
            **group_columns(grouped.grouping),
            threshold=measured.trials.as_given(measured.sweep),
            fmr=fmr,
            fnmr=fnmr,
        )
        defined = ~np.isnan(fmr + fnmr).ravel()
        yield {name: column[defined] for name, column in columns.items()}


def score_summary(measured: Measured) -> Iterator[Rows]:
    trials = measured.trials
    for grouped in measured.groupings:
        scores = grouped.distributions
        rates = {GENUINE: grouped.at_own_eer.fnmr, IMPOSTOR: grouped.at_own_eer.fmr}
        for kind, name in KIND_NAMES.items():
            shown = rates[kind].value
            quantiles = np.array([curve.quantiles(kind, list(QUANTILES.values())) for curve in scores.curves])
            quantiles = trials.as_given(where_defined(shown, quantiles))
            quantiles.sort(axis=1)  # distances rank the other way round
            yield rows(
                method=measured.method,
                **group_columns(grouped.grouping),
                kind=name,
                mean=trials.as_given(where_defined(shown, scores.mean[:, [kind]])),
                sd=where_defined(shown, scores.deviation[:, [kind]]),
                **{label: quantiles[:, [place]] for place, label in enumerate(QUANTILES)},
            )


def score_histogram(measured: Measured) -> Iterator[Rows]:
    [curve] = measured.overall.distributions.curves
    [low_impostor] = curve.quantiles(IMPOSTOR, [IMPOSTOR_TAIL])
    low_genuine, high_genuine = curve.quantiles(GENUINE, [GENUINE_TAIL, 1 - GENUINE_TAIL])
    edges = np.linspace(min(low_impostor, low_genuine), max(low_impostor, high_genuine), BINS + 1)
    middles = (edges[1:] + edges[:-1]) / 2
    for kind, name in KIND_NAMES.items():
        below = np.interp(edges, curve.thresholds, curve.below[kind]) / curve.below[kind, -1]
        below[0], below[-1] = 0, 1  # the outer bins take the tails
        yield rows(
            method=measured.method,
            kind=name,
            score=measured.trials.as_given(middles),
            share=np.diff(below),
        )
