"""The streamed counts against slow, obvious twins."""

from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from evaluation.simulated import cohort
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from veinaudit.comparisons import trials
from veinaudit.comparisons.pairs import Split
from veinaudit.comparisons.trials import listed_trials, matrix_trials
from veinaudit.config.audit import AuditSettings
from veinaudit.errors import InputError
from veinaudit.evaluation.audit import evaluate
from veinaudit.evaluation.cohort import check_people, overall
from veinaudit.evaluation.counting import curves
from veinaudit.evaluation.counting.measure import measure
from veinaudit.evaluation.prose.wording import select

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
    stream = trials.Stream(
        listed_trials(pd.DataFrame({"subject": ["a", "b"]}), chunk, has_samples=False), False
    )
    return curves.trace_curves(stream, [overall(2)], True, POINTS, [])[0][0]


def pair_table(scores, samples, people):
    i, j = np.triu_indices(len(samples), 1)
    subject, finger = samples.subject.to_numpy(), samples.finger.to_numpy()
    table = pd.DataFrame({"a": subject[i], "b": subject[j], "score": scores[i, j].astype(float)})
    table["genuine"] = (table.a == table.b) & (finger[i] == finger[j])
    return table.assign(ga=table.a.map(people.gender), gb=table.b.map(people.gender))


def audit_of(scores, samples, people=None, splits=None, failed=None, **settings):
    return evaluate({"m": matrix_trials(scores, samples, splits, failed)}, people, AuditSettings(**settings))


@pytest.fixture
def small_chunks(monkeypatch):
    monkeypatch.setattr(trials, "CHUNK", 700)
    monkeypatch.setattr(trials, "KEPT", 0)
    monkeypatch.setattr(curves, "EDGES", 16)


def test_worked_equal_error_rates():
    assert curve_of([0.3, 0.6, 0.8], [0.1, 0.2, 0.4, 0.5, 0.7]).eer == approx(0.36667, abs=1e-5)
    assert curve_of([1, 1], [1, 1, 1]).eer == 0.5


SCORES = st.lists(st.integers(-3, 9) | st.floats(-9, 9, width=16), min_size=1, max_size=120).map(np.array)


@given(SCORES, SCORES, st.booleans())
def test_thresholds_are_exact_with_ties_and_coarse_bins(genuine, impostor, streamed):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(curves, "EDGES", 16)
        if streamed:
            patch.setattr(trials, "CHUNK", 17)
            patch.setattr(trials, "KEPT", 0)
        curve = curve_of(genuine, impostor)
    for point in POINTS:
        expected = slow_threshold(genuine, impostor, point)
        found = curve.threshold(point)
        assert found == expected or (expected == -np.inf and found < min(*genuine, *impostor))
        assert curve.rates(found) == approx(((impostor > found).mean(), (genuine <= found).mean()))


@given(st.lists(st.integers(0, 30), min_size=1, unique=True), st.lists(st.integers(-1, 31), max_size=150))
def test_bins_equal_searchsorted(edges, scores):
    edges, scores = np.sort(np.array(edges, float)), np.array(scores, float)
    assert (curves.find_bins(scores, edges) == np.searchsorted(edges, scores)).all()


@pytest.mark.parametrize("rule", ["both", "probe"])
@pytest.mark.parametrize("own_fingers", [False, True])
def test_group_rates_and_jackknife_equal_delete_and_recompute(rule, own_fingers, small_chunks):
    scores, samples, people = cohort(11, separation=2)
    scores = scores.round(1)
    settings = AuditSettings(findings_point="fmr=0.1", impostor_group=rule, same_person_impostors=own_fingers)
    m = measure("m", matrix_trials(scores, samples), check_people(people[["gender"]], settings)[0], settings)
    pairs = pair_table(scores, samples, people)
    pairs = pairs[pairs.genuine | (pairs.a != pairs.b) | own_fingers]
    genuine, impostor = pairs[pairs.genuine], pairs[~pairs.genuine]
    threshold = slow_threshold(genuine.score, impostor.score, "fmr=0.1")
    assert m.thresholds[-1] == threshold
    if rule == "probe":
        impostor = pd.concat(
            [impostor, impostor.rename(columns={"a": "b", "b": "a", "ga": "gb", "gb": "ga"})]
        )
    by, column = m.by[1], len(m.points) - 1
    for g, group in enumerate(by.attribute.groups):
        mine = impostor[(impostor.gb == group) & ((impostor.ga == group) | (rule == "probe"))]
        mates = genuine[genuine.ga == group]
        for rate, rows, wrong in (
            (by.fmr, mine, mine.score > threshold),
            (by.fnmr, mates, mates.score <= threshold),
        ):
            without = [wrong[(rows.a != p) & (rows.b != p)].mean() for p in {*rows.a, *rows.b}]
            assert (rate.errors[g, column], rate.trials[g, column]) == (wrong.sum(), len(rows))
            assert rate.variance[g, column] == approx((len(without) - 1) * np.var(without))
        assert by.fmr.meetings[g, 0] == len(
            {frozenset(p) for p in zip(mine.a, mine.b, strict=True) if p[0] != p[1]}
        )
        assert by.tally.thresholds[g, -1] == slow_threshold(mates.score, mine.score, "fmr=0.1")
        own = slow_threshold(mates.score, mine.score, "eer")
        assert by.curves[g].eer == approx(((mine.score > own).mean() + (mates.score <= own).mean()) / 2)
        assert by.curves[g].moments[0] == approx([mine.score.mean(), mine.score.std()])


def test_group_pairs_referrals_parity_and_own_fingers_equal_plain_counts():
    scores, samples, people = cohort(12, separation=2.5)
    tables = audit_of(scores, samples, people[["gender"]]).tables
    pairs = pair_table(scores, samples, people)
    points = tables["operating_points"].set_index("operating_point")
    low, high = points.threshold[["fmr=0.01", "fmr=0.001"]]
    own = (pairs.a == pairs.b) & ~pairs.genuine
    assert points.same_person_match_rate["fmr=0.01"] == approx((pairs.score[own] > low).mean())
    across = select(tables["group_pairs"], operating_point="fmr=0.01", group="female", versus="male").iloc[0]
    assert (across.errors, across.trials) == (
        (pairs.score[pairs.ga != pairs.gb] > low).sum(),
        (pairs.ga != pairs.gb).sum(),
    )
    men = pairs[~own & (pairs.ga == "male") & (pairs.gb == "male")]
    referred = men.score.between(low, high, "right")
    row = select(tables["referrals"], group="male").iloc[0]
    assert (row.referred, row.genuine_referred) == approx((referred.mean(), referred[men.genuine].mean()))
    parity = select(tables["parity"], operating_point="fmr=0.01", group="male").set_index("metric").observed
    accepted = men.score > low
    assert list(parity) == approx(
        [accepted.mean(), men.genuine[accepted].mean(), 1 - men.genuine[~accepted].mean()]
    )


def test_identification_equals_a_plain_search(small_chunks):
    scores, samples, _ = cohort(12, separation=1.5)
    table = audit_of(scores, samples).tables["identification"]
    person, finger, ranks, mates, strangers = np.arange(72) // 6, np.arange(72) // 3, [], [], []
    for probe in range(72):
        mates.append(max(scores[probe, i] for i in range(72) if finger[i] == finger[probe] and i != probe))
        others = pd.Series(scores[probe]).groupby(finger).max()[person[::3] != person[probe]]
        ranks.append(1 + (others >= mates[-1]).sum())
        strangers.append(others.max())
    ranks, mates, strangers = map(np.array, (ranks, mates, strangers))
    assert list(select(table, operating_point="closed set").value) == approx(
        [(ranks <= k).mean() for k in (1, 5, 10)]
    )
    for row in select(table, metric=["fpir", "fnir"]).itertuples():
        wrong = strangers > row.threshold if row.metric == "fpir" else (mates <= row.threshold) | (ranks > 1)
        assert row.value == approx(wrong.mean())
    assert select(table, operating_point="fpir=0.01", metric="fpir").value.item() <= 0.01


def test_worked_thousand_against_thousand():
    references = np.arange(2000) < 1000
    scores, finger = np.zeros((2000, 2000), np.float32), np.arange(2000) % 1000
    scores[np.arange(1, 1000), np.arange(1001, 2000)] = 1
    split = Split("all", finger, references, ~references, np.ones(2000, bool), "ordered")
    samples = pd.DataFrame({"subject": finger, "finger": "1"})
    rows = select(
        audit_of(scores, samples, splits=[split], threshold=0.5).tables["groups"],
        operating_point="threshold=0.5",
    )
    assert rows[["errors", "trials"]].to_numpy().tolist() == [[0, 999_000], [1, 1000]]


def test_thresholds_are_fixed_on_development_and_measured_on_evaluation():
    scores, samples, people = cohort(16, separation=2.5)
    first, finger = np.arange(96) < 48, np.arange(96) // 3
    splits = [
        Split(name, finger, rows, rows, rows)
        for name, rows in (("development", first), ("evaluation", ~first))
    ]
    audit = audit_of(scores, samples, people, splits)
    alone = audit_of(scores[:48, :48], samples[:48]).tables["performance"].iloc[0]
    pairs = pair_table(scores[48:, 48:], samples[48:], people)
    wrong = (
        (pairs.score[pairs.a != pairs.b] > alone.eer_threshold),
        (pairs.score[pairs.genuine] <= alone.eer_threshold),
    )
    row = audit.tables["performance"].iloc[0]
    assert (row.development_eer, row.hter) == approx((alone.eer, (wrong[0].mean() + wrong[1].mean()) / 2))
    assert row.subjects == 8 and set(audit.tables["operating_points"].split) == {"development", "evaluation"}


def test_a_matrix_may_be_a_file_a_triangle_or_asymmetric(tmp_path):
    scores, samples, _ = cohort(8)
    expected = audit_of(scores, samples).tables["performance"]
    np.save(tmp_path / "m.npy", scores)
    with (tmp_path / "m.npy").open("ab") as file:
        file.write(b"trailer")
    for form in (
        tmp_path / "m.npy",
        np.triu(scores),
        np.where(np.tri(48, k=-1), scores, np.nan),
        np.asfortranarray(scores),
    ):
        pd.testing.assert_frame_equal(audit_of(form, samples).tables["performance"], expected)
    both = audit_of(scores + np.tri(48, dtype=np.float32) / 10, samples)
    assert (
        both.tables["performance"].genuine[0] == 2 * expected.genuine[0]
        and "both directions" in both.notes[0]
    )


def test_distances_need_the_flag_and_keep_their_units():
    scores, samples, _ = cohort(8)
    with pytest.raises(InputError, match=r"reversed.*add --distances"):
        audit_of(-scores, samples)
    with pytest.raises(InputError, match="leave out --distances"):
        evaluate({"m": matrix_trials(scores, samples, distances=True)}, None, AuditSettings())
    found = evaluate(
        {"m": matrix_trials(-scores, samples, distances=True)}, None, AuditSettings(threshold=-2)
    ).tables
    expected = audit_of(scores, samples, threshold=2).tables
    assert list(found["groups"].errors) == list(expected["groups"].errors)
    assert list(found["groups"].threshold) == list(-expected["groups"].threshold)
    assert list(found["score_summary"].q1) == list(-expected["score_summary"].q3)


def test_a_score_equal_to_the_fixed_threshold_is_rejected_in_single_precision():
    scores, samples, _ = cohort(4)
    rows = audit_of(np.full_like(scores, 0.3), samples, operating_points=(), threshold=0.3).tables["groups"]
    assert list(rows.value) == [0, 1]


def test_failures_are_counted_by_group_and_not_scored():
    scores, samples, people = cohort(12)
    failed = np.arange(72) == 0
    expected = audit_of(scores[1:, 1:], samples[1:], people).tables["groups"]
    scores[0] = scores[:, 0] = np.nan
    audit = audit_of(scores, samples, people, failed=failed)
    pd.testing.assert_frame_equal(audit.tables["groups"], expected)
    row = audit.tables["performance"].iloc[0]
    assert (row.failed_images, row.unscored_genuine, row.unscored_impostor) == (1, 2, 66)
    assert select(audit.tables["failures"], group=people.gender.iloc[0]).failed_images.item() == 1


def test_wrong_labels_are_listed_privately():
    scores, samples, _ = cohort(12, separation=9)
    assert all(table.empty for table in audit_of(scores, samples).private.values())
    samples.loc[0, "subject"] = samples.subject[71]
    audit = audit_of(scores, samples)
    assert list(audit.private["unmatched_samples"].row) == [0]
    assert set(audit.private["suspect_pairs"].reference_row) == {0}
    assert audit.tables["data_checks"].suspect_pairs[0] == len(audit.private["suspect_pairs"])
