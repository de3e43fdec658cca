"""The parts of the last pass, each on its own and at its edges."""

import numpy as np
import pandas as pd
import pytest
from evaluation.simulated import cohort
from hypothesis import given
from hypothesis import strategies as st

from veinaudit.comparisons.pairs import Direction, classify
from veinaudit.comparisons.stream import Stream
from veinaudit.comparisons.trials import listed_trials, matrix_trials
from veinaudit.config.points import parse_point
from veinaudit.evaluation.counting import label_checks, meetings, people
from veinaudit.evaluation.counting.curves import Curve, threshold_among
from veinaudit.evaluation.counting.searches import Searches

ROWS = st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4), st.integers(0, 6)), min_size=1, max_size=40)


def pairs_of(rows):
    """From (reference, probe, score), where each person has one sample."""
    reference, probe, score = np.array(rows, np.int32).T.copy()
    return classify(
        reference, probe, score.astype(float), reference == probe, np.arange(5, dtype=np.int32), False
    )


@given(st.lists(st.integers(-3, 3), min_size=1, max_size=12), st.sampled_from([0, 0.25, 0.5, 0.9]))
def test_the_threshold_among_a_few_scores_is_the_lowest_that_keeps_the_target(scores, target):
    expected = min(t for t in scores if sum(score > t for score in scores) <= target * len(scores))
    assert threshold_among(np.array(scores, float), parse_point(f"fmr={target}")) == expected


@given(ROWS, st.lists(st.integers(0, 6), min_size=1, max_size=4), st.booleans())
def test_counts_by_person_at_any_thresholds(rows, thresholds, paired):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(people, "MAX_PAIRED", 5 if paired else 4)
        histograms = people.PersonHistograms(5, np.array(thresholds, float))
    histograms.add(pairs_of(rows))
    counts = histograms.finish(Direction.ORDERED)
    assert (counts.paired is not None) == paired
    for person in range(5):
        genuine = [score for a, b, score in rows if a == b == person]
        probing = [score for a, b, score in rows if a != b == person]
        assert counts.genuine.trials[person] == len(genuine)
        assert counts.probing.trials[person] == len(probing)
        assert list(counts.genuine.errors[person]) == [sum(s <= t for s in genuine) for t in thresholds]
        assert list(counts.probing.errors[person]) == [sum(s > t for s in probing) for t in thresholds]


@given(ROWS, ROWS, st.integers(0, 10))
def test_pairs_of_people_are_numbered_as_they_first_occur_until_they_are_too_many(first, second, room):
    met = [tuple(sorted(row[:2])) for row in first + second]
    distinct = list(dict.fromkeys(pair for pair in met if pair[0] != pair[1]))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(meetings, "MAX_MEETINGS", room)
        found = meetings.Meetings(5)
    numbers = [*found.number(pairs_of(first)), *found.number(pairs_of(second))]
    assert found.are_too_many == (len(distinct) > room)
    if not found.are_too_many:
        assert numbers == [distinct.index(pair) if pair in distinct else meetings.NONE for pair in met]
        assert found.people.tolist() == [list(pair) for pair in distinct]


def test_all_suspects_are_counted_and_the_most_alike_are_listed(monkeypatch):
    monkeypatch.setattr(label_checks, "MAX_LISTED", 2)
    curve = Curve.from_counts(np.array([-1.0, 0, 3]), np.array([[0, 9, 0], [0, 0, 9]]))
    checks = label_checks.LabelChecks(5, curve)
    checks.add(pairs_of([(0, 1, 4), (0, 2, 2), (0, 3, 3)]))
    checks.add(pairs_of([(1, 2, 6), (1, 1, 6)]))
    assert (checks.suspect_count, list(checks.suspects().score)) == (3, [6, 4])


def searched(trials):
    searches = Searches(trials)
    for scored, *_ in Stream(trials, False):
        searches.add(scored)
    return searches


@pytest.mark.parametrize(("unsearched", "reported"), [(4, True), (5, False)])
def test_searches_stand_for_the_data_if_half_of_the_mated_probes_are_complete(unsearched, reported):
    # Each person has a reference and a probe. Four probes meet every reference, and the rest only their own.
    size = 4 + unsearched
    reference, probe = np.array([(r, p) for r in range(size) for p in range(size) if p < 4 or r == p]).T
    chunk = (reference, size + probe, np.float64(reference == probe), reference == probe)
    trials = listed_trials(pd.DataFrame({"subject": [*range(size)] * 2}), chunk, has_samples=True)
    assert searched(trials).are_representative() == reported


@pytest.mark.parametrize(("partial", "reported"), [(4, True), (5, False)])
def test_searches_stand_for_the_data_if_four_fifths_are_complete(partial, reported):
    scores, samples, _ = cohort(10, fingers=1, samples=2)
    scores += np.tri(20, dtype=np.float32)
    scores[10:12, :partial] = np.nan  # 16 of 18 strangers is under nine tenths
    scores[0, 19] = np.nan  # and 17 is not
    searches = searched(matrix_trials(scores, samples))
    assert list(np.flatnonzero(~searches.complete())) == list(range(partial))
    assert searches.are_representative() == reported
