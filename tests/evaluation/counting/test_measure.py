"""The streamed counts against slow, obvious twins. `test_against_oracle` checks the tables made of them."""

from collections import Counter
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from evaluation.simulated import cohort
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from veinaudit.comparisons import stream, trials
from veinaudit.comparisons.trials import listed_trials, matrix_trials
from veinaudit.config.audit import AuditSettings
from veinaudit.config.points import parse_point
from veinaudit.evaluation.cohort import Cohort, group_people
from veinaudit.evaluation.counting import histograms
from veinaudit.evaluation.counting.groupings import everybody
from veinaudit.evaluation.counting.measure import measure

POINTS = ["eer", "fmr=0", "fmr=0.29", "fmr=0.01", "fnmr=0", "fnmr=0.1"]


def slow_threshold(genuine, impostor, point):
    candidates = [-np.inf, *np.unique([*genuine, *impostor])]
    fmr = {t: Fraction(int((impostor > t).sum()), len(impostor)) for t in candidates}
    fnmr = {t: Fraction(int((genuine <= t).sum()), len(genuine)) for t in candidates}
    kind, _, target = point.partition("=")
    if kind == "eer":
        return min(candidates, key=lambda t: abs(fmr[t] - fnmr[t]))
    if kind == "fmr":
        return min(t for t in candidates if fmr[t] <= Fraction(target))
    return max(t for t in candidates if fnmr[t] <= Fraction(target))


def curve_of(genuine, impostor):
    labels = np.arange(len(genuine) + len(impostor)) < len(genuine)
    chunk = (
        np.zeros(len(labels), int),
        (~labels).astype(int),
        np.array([*genuine, *impostor], float),
        labels,
    )
    listed = listed_trials(pd.DataFrame({"subject": ["a", "b"]}), chunk, has_samples=False)
    wanted = (everybody(listed), [parse_point(point) for point in POINTS])
    pairs = stream.Stream(listed, False)
    [scores] = histograms.trace_curves(pairs, histograms.pick_edges(pairs), [wanted])
    return scores.curves[0]


def pair_table(scores, samples, people):
    i, j = np.triu_indices(len(samples), 1)
    subject, finger = samples.subject.to_numpy(), samples.finger.to_numpy()
    table = pd.DataFrame({"a": subject[i], "b": subject[j], "score": scores[i, j].astype(float)})
    table["genuine"] = (table.a == table.b) & (finger[i] == finger[j])
    return table.assign(ga=table.a.map(people.gender), gb=table.b.map(people.gender))


@pytest.fixture
def small_chunks(monkeypatch):
    monkeypatch.setattr(trials, "CHUNK", 700)
    monkeypatch.setattr(stream, "KEPT", 0)
    monkeypatch.setattr(histograms, "EDGES", 16)


def test_worked_equal_error_rates():
    assert curve_of([0.3, 0.6, 0.8], [0.1, 0.2, 0.4, 0.5, 0.7]).eer == approx(0.36667, abs=1e-5)
    assert curve_of([1, 1], [1, 1, 1]).eer == 0.5


SCORES = st.lists(st.integers(-3, 9) | st.floats(-9, 9, width=16), min_size=1, max_size=120).map(np.array)


@given(SCORES, SCORES, st.booleans())
def test_thresholds_are_exact_with_ties_and_coarse_bins(genuine, impostor, streamed):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(histograms, "EDGES", 16)
        if streamed:
            patch.setattr(trials, "CHUNK", 17)
            patch.setattr(stream, "KEPT", 0)
        curve = curve_of(genuine, impostor)
    for point in POINTS:
        expected = slow_threshold(genuine, impostor, point)
        found = curve.threshold(parse_point(point))
        assert found == expected or (expected == -np.inf and found < min(*genuine, *impostor))
        assert curve.rates(found) == approx(((impostor > found).mean(), (genuine <= found).mean()))


@given(st.lists(st.integers(0, 30), min_size=1, unique=True), st.lists(st.integers(-1, 31), max_size=150))
def test_bins_equal_searchsorted(edges, scores):
    edges, scores = np.sort(np.array(edges, float)), np.array(scores, float)
    assert (histograms.find_bins(scores, edges) == np.searchsorted(edges, scores)).all()


@pytest.mark.parametrize("rule", ["both", "probe"])
@pytest.mark.parametrize("own_fingers", [False, True])
def test_group_rates_and_jackknife_equal_delete_and_recompute(rule, own_fingers, small_chunks):
    scores, samples, people = cohort(11, separation=2)
    scores = scores.round(1)
    settings = AuditSettings(findings_point="fmr=0.1", impostor_group=rule, same_person_impostors=own_fingers)
    labels, _ = group_people(people[["gender"]], settings)
    m = measure("m", matrix_trials(scores, samples), Cohort(labels, pd.DataFrame(), []), settings)
    pairs = pair_table(scores, samples, people)
    pairs = pairs[pairs.genuine | (pairs.a != pairs.b) | own_fingers]
    genuine, impostor = pairs[pairs.genuine], pairs[~pairs.genuine]
    threshold = slow_threshold(genuine.score, impostor.score, "fmr=0.1")
    assert m.thresholds[-1] == threshold
    if rule == "probe":
        impostor = pd.concat(
            [impostor, impostor.rename(columns={"a": "b", "b": "a", "ga": "gb", "gb": "ga"})]
        )
    [by], column = m.attributes, -1
    for g, group in enumerate(by.grouping.labels):
        mine = impostor[(impostor.gb == group) & ((impostor.ga == group) | (rule == "probe"))]
        mates = genuine[genuine.ga == group]
        for rate, rows, wrong in (
            (by.at_points.fmr, mine, mine.score > threshold),
            (by.at_points.fnmr, mates, mates.score <= threshold),
        ):
            without = [wrong[(rows.a != p) & (rows.b != p)].mean() for p in {*rows.a, *rows.b}]
            assert (rate.errors[g, column], rate.trials[g, column]) == (wrong.sum(), len(rows))
            variance = (len(without) - 1) * np.var(without)
            if rows is mine:
                by_pair = Counter()
                for a, b, surplus in zip(rows.a, rows.b, (wrong - wrong.mean()) / len(rows), strict=True):
                    by_pair[frozenset((a, b))] += surplus
                of_pairs = sum(surplus**2 for pair, surplus in by_pair.items() if len(pair) == 2)
                variance = max(variance - of_pairs, of_pairs)
            assert rate.variance[g, column] == approx(variance)
        assert by.at_points.fmr.meetings[g, 0] == len(
            {frozenset(p) for p in zip(mine.a, mine.b, strict=True) if p[0] != p[1]}
        )
        assert by.at_own_fmr.thresholds[g, 0] == slow_threshold(mates.score, mine.score, "fmr=0.1")
        own = slow_threshold(mates.score, mine.score, "eer")
        assert by.distributions.curves[g].eer == approx(
            ((mine.score > own).mean() + (mates.score <= own).mean()) / 2
        )
