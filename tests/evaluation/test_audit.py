import threading
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from evaluation.simulated import cohort, with_poor_images
from pytest import approx

from veinaudit.comparisons.pairs import Split
from veinaudit.comparisons.trials import finger_numbers, listed_trials, matrix_trials
from veinaudit.config.audit import AuditSettings
from veinaudit.errors import InputError
from veinaudit.evaluation.audit import evaluate
from veinaudit.evaluation.counting import people as person_counts
from veinaudit.evaluation.prose.wording import select

pytestmark = pytest.mark.filterwarnings("error")


def audit_of(scores, samples, people=None, **settings):
    return evaluate({"mc": matrix_trials(scores, samples)}, people, AuditSettings(**settings))


@pytest.fixture(scope="module")
def planted():
    return cohort(60, fingers=3, samples=4, age_effect=2, separation=5)


def test_a_planted_effect_is_found_and_head_count_is_told_from_the_matcher(planted):
    audit = audit_of(*planted, max_ratio=2)
    rows = select(audit.tables["differentials"], operating_point="fmr=0.001")
    assert set(rows.attribute[rows.alarm]) == {"age", "age x gender"}
    assert select(rows, attribute="age", metric="fnmr").verdict.item() == "disparate"
    assert (select(rows, attribute="gender").people_needed > 60).all()
    assert audit.gate == 3 and "failed" in audit.findings[0] and "differ by age" in audit.findings[2]
    assert (
        select(
            audit.tables["gaps"], operating_point="fmr=0.001", attribute="gender", metric="acceptance"
        ).mainly.item()
        == "head count"
    )
    conflict = audit.tables["impossibility"]
    by_attribute = conflict.set_index("attribute").loc[["age", "gender", "region"]]
    assert by_attribute.conflict.tolist() == (by_attribute.absolute >= 0.01).tolist() == [True, False, True]
    assert by_attribute.by_ratio.tolist() == ["fails"] * 3
    assert select(conflict, attribute="gender").base_rate_ratio.item() == approx(
        (3 + 35 * 12) / (3 + 23 * 12)
    )
    index = select(audit.tables["indices"], operating_point="fmr=0.001", attribute="age", index="garbe").iloc[
        0
    ]
    assert index.value > index.shuffled_high
    assert not any("person0" in table.to_csv() for table in audit.tables.values())


@pytest.mark.parametrize(("age_effect", "cause"), [(0, "head count"), (3, "head count and the matcher")])
def test_a_conflict_is_put_down_to_the_matcher_only_if_it_is_biased(age_effect, cause):
    scores, samples, people = cohort(60, fingers=3, samples=4, age_effect=age_effect, separation=3)
    conflict = audit_of(scores, samples, people[["age", "region"]]).tables["impossibility"]
    assert conflict.cause_relative.tolist() == [cause, "head count"]


def test_the_gate_passes_only_on_evidence():
    scores, samples, people = cohort(400, fingers=1, samples=3, separation=1.5)
    audit = audit_of(scores, samples, people[["gender"]], threshold=1, max_ratio=2)
    assert audit.gate == 0
    people.iloc[0, people.columns.get_loc("gender")] = "non-binary"
    assert audit_of(scores, samples, people[["gender"]], threshold=1, max_ratio=2).gate == 4
    assert audit_of(*cohort(12), max_ratio=2).gate == audit_of(*cohort(12)[:2], None, max_ratio=2).gate == 4
    assert audit_of(*cohort(12)).gate == 0


def test_renaming_and_reordering_change_nothing():
    scores, samples, people = cohort(20, age_effect=1)
    expected = audit_of(scores, samples, people).tables
    order = np.random.default_rng(0).permutation(len(samples))
    renamed = samples.iloc[order].assign(subject=lambda rows: rows.subject.str[::-1])
    trials = matrix_trials(scores[order][:, order], renamed)
    found = evaluate({"mc": trials}, people.rename(index=lambda s: s[::-1])[::-1], AuditSettings()).tables
    for name, table in expected.items():
        pd.testing.assert_frame_equal(found[name], table, obj=name)


def test_shuffles_without_pair_counts_resemble_exact_ones(planted, monkeypatch):
    def control():
        rows = select(
            audit_of(*planted).tables["indices"], attribute="gender", index="worst_over_geomean_fmr"
        )
        return select(rows, operating_point=["eer", "fmr=0.01"]).shuffled.to_numpy() - 1

    exact = control()
    monkeypatch.setattr(person_counts, "MAX_PAIRED", 0)
    assert control() == approx(exact, rel=0.35)


def test_a_gap_is_found_where_pairs_are_only_within_groups():
    scores, samples, people = cohort(40)
    women = (people.gender[samples.subject] == "female").to_numpy()
    scores = np.where(women[:, None] == women, scores + 1.5 * women, np.nan)
    row = select(
        audit_of(scores, samples, people[["gender"]]).tables["differentials"],
        operating_point="eer",
        metric="fmr",
    )
    assert row.alarm.item() and row.ratio.item() > 5


def test_in_the_full_tables_unknown_has_rates_and_a_tiny_group_a_head_count():
    scores, samples, people = cohort(20)
    people.iloc[:4, people.columns.get_loc("gender")] = None
    tables = audit_of(scores, samples, people).full
    assert select(tables["groups"], attribute="gender", group="unknown").value.notna().all()
    assert select(tables["cohort"], group="East Asian").subjects.item() == 2
    for name, table in tables.items():
        if "group" in table and name != "cohort":
            shared = ["subjects", "threshold", "common_threshold", "band_from", "band_to", "enrolled_fingers"]
            values = (
                select(table, group="East Asian")
                .select_dtypes("number")
                .drop(columns=shared, errors="ignore")
            )
            assert values.isna().all(axis=None), name


def test_a_gap_in_false_matches_is_found_by_recounting_pairs():
    scores, samples, people = cohort(24)
    in_north = np.arange(len(samples)) < 72
    scores = scores + np.float32(0.5) * (in_north[:, None] & in_north)
    people = people[[]].assign(everybody="same", site=["north"] * 12 + ["south"] * 12)
    table = audit_of(scores, samples, people, operating_points=["fmr=0.1"]).tables["differentials"]
    [row] = select(table, metric="fmr").itertuples()
    assert (row.attribute, row.test) == ("site", "permutation") and row.p_value < 0.01


def test_degenerate_input_is_undefined_or_refused():
    scores, samples, people = cohort(1, fingers=4)
    with pytest.raises(InputError, match="--same-person-impostors"):
        audit_of(scores, samples, people)
    row = audit_of(scores, samples, people, same_person_impostors=True).tables["performance"].iloc[0]
    assert row.impostor == 54 and row.eer >= 0 and np.isnan(row.eer_high)
    with pytest.raises(InputError, match="No genuine pair"):
        audit_of(*cohort(5, samples=1))
    with pytest.raises(InputError, match="infinite"):
        audit_of(scores + np.inf, samples, people)
    with pytest.raises(InputError, match="shape"):
        audit_of(scores[1:], samples, people)
    scores, samples, people = cohort(12, separation=30)
    perfect = audit_of(scores, samples, people)
    assert perfect.tables["performance"].eer[0] == 0 and not perfect.tables["differentials"].alarm.any()
    assert "too few pairs" in perfect.notes[-1].text
    assert audit_of(scores * 0, samples, people).tables["performance"].eer[0] == 0.5


def test_wrong_labels_are_listed_privately():
    scores, samples, _ = cohort(12, separation=9)
    assert all(table.empty for table in audit_of(scores, samples).private.values())
    samples.loc[0, "subject"] = samples.subject[71]
    audit = audit_of(scores, samples)
    assert list(audit.private["unmatched_samples"].row) == [0]
    assert set(audit.private["suspect_pairs"].reference_row) == {0}
    assert audit.tables["data_checks"].suspect_pairs[0] == len(audit.private["suspect_pairs"])


def test_counts_by_person_share_one_index():
    scores, samples, people = cohort(9, separation=2)
    later = np.arange(len(samples))[:11:-1]  # without the first two people, and in another order
    trials = {
        "fewer": matrix_trials(scores[np.ix_(later, later)], samples.iloc[later]),
        "all": matrix_trials(scores, samples),
    }
    audit = evaluate(trials, people, AuditSettings(operating_points=(), threshold=1))
    subject, finger = samples.subject.to_numpy(), samples.finger.to_numpy()
    for method, rows in (("fewer", later), ("all", range(len(samples)))):
        counts = audit.counts[method]
        for row, person in enumerate(audit.people.index):
            own = [(i, j) for i, j in combinations(rows, 2) if subject[i] == subject[j] == person]
            genuine = [scores[i, j] for i, j in own if finger[i] == finger[j]]
            impostor = [scores[i, j] for i in rows for j in rows if subject[i] == person != subject[j]]
            assert counts.genuine.trials[row] == len(genuine)
            assert counts.genuine.errors[row] == sum(score <= 1 for score in genuine)
            assert counts.involved.trials[row] == counts.paired.trials[row].sum() == len(impostor)
            assert counts.involved.errors[row] == sum(score > 1 for score in impostor)


def test_rank_1_is_0_where_every_best_match_is_the_persons_other_finger():
    scores, samples, people = cohort(6, separation=9)
    subject, finger = samples.subject.to_numpy(), samples.finger.to_numpy()
    scores[(subject[:, None] == subject) & (finger[:, None] != finger)] = 20
    table = select(audit_of(scores, samples, people).tables["identification"], attribute="overall")
    assert list(select(table, operating_point="closed set").value) == [0, 1, 1]
    assert set(select(table, metric="fnir").value) == {1}


def test_methods_audited_at_once_give_the_tables_of_one_at_a_time():
    _, samples, people = cohort(20)
    trials = {f"m{seed}": matrix_trials(cohort(20, seed=seed)[0], samples) for seed in range(2)}
    expected = evaluate(trials, people, AuditSettings(), jobs=1).tables
    meeting = threading.Barrier(2, timeout=60)

    def in_step(each):
        def read():
            meeting.wait()  # which fails unless the other method is being read too
            return each.read()

        return replace(each, read=read)

    found = evaluate({name: in_step(each) for name, each in trials.items()}, people, AuditSettings(), jobs=2)
    assert list(found.tables) == list(expected)
    for name, table in expected.items():
        pd.testing.assert_frame_equal(found.tables[name], table, check_exact=True, obj=name)


def test_poor_images_in_one_group_are_traced_to_it_and_change_no_other_table():
    scores, samples, people = cohort(40, separation=7)
    poor = (people.age[samples.subject].to_numpy() > 45) & (samples.index % 6 == 0)
    scores, captures = with_poor_images(scores, poor)
    captures.loc[[1, 2], "turned"] = True
    trials = replace(matrix_trials(scores, samples), captures=captures)
    audit = evaluate({"mc": trials}, people[["age"]], AuditSettings())
    plain = audit_of(scores, samples, people[["age"]])

    assert set(audit.tables) - set(plain.tables) == {
        "quality",
        "error_vs_discard",
        "doubtful_images",
        "adjusted",
        "strata",
    }
    assert all(table.equals(audit.tables[name]) for name, table in plain.tables.items())
    *_, turned, listed = (sentence for sentence in audit.findings if sentence not in plain.findings)
    assert turned.startswith("2 images were stored turned")
    assert listed.startswith("12 of the 240 evaluated images")
    assert "from 10% to 0%." in listed and "falls mostly on the group 'over 45' by age" in listed

    curve = select(audit.tables["error_vs_discard"], group="over 45").set_index("discard")
    usual = select(plain.tables["groups"], group="over 45", operating_point="fmr=0.001", metric="fnmr").iloc[
        0
    ]
    assert list(curve.loc[0, ["fnmr", "fnmr_low", "fnmr_high"]]) == [usual.value, usual.low, usual.high]
    assert list(curve.loc[0.05, ["discarded", "genuine", "fnmr"]]) == [1 / 6, 48, 0]


def test_turned_images_are_announced_from_the_development_split_too():
    scores, samples, _ = cohort(8)
    _, captures = with_poor_images(scores, np.zeros(len(samples), bool))
    early = samples.index.to_numpy() < 24
    finger, everything = finger_numbers(samples), np.ones(len(samples), bool)
    splits = [Split("", finger, part, part, everything) for part in (early, ~early)]
    captures = captures.assign(turned=early, doubtful=samples.index == 30)
    trials = replace(matrix_trials(scores, samples, splits), captures=captures)
    audit = evaluate({"mc": trials}, None, AuditSettings(threshold=-9))
    assert audit.tables["quality"].turned.item() == 0
    assert audit.findings[-1].startswith("24 images were stored turned")
    assert audit.notes[-1].text.startswith("1 of the 24 evaluated images is listed")


def test_a_few_people_of_unknown_group_do_not_hold_the_gate():
    scores, samples, people = cohort(100, fingers=1, samples=4, separation=0.5)
    people = people[["gender"]].assign(site="one")
    people.iloc[:2, 0] = None
    audit = audit_of(scores, samples, people, threshold=0, max_ratio=5)
    assert audit.gate == 0
    assert "conditional_disparity" not in audit.tables  # one site makes no strata


def refusal(*arguments, **settings):
    with pytest.raises(InputError) as error:
        evaluate(*arguments, AuditSettings(**settings))
    return str(error.value)


def test_refusals_name_the_method_and_the_cause():
    scores, samples, people = cohort(4)
    trials = {"mc": matrix_trials(scores, samples)}
    assert refusal({}, None) == "There are no scores to audit."
    assert (
        refusal(trials, pd.concat([people, people])) == "The table of people lists a subject more than once."
    )
    assert refusal(trials, people.reset_index()) == (
        "No subject in the scores is in the table of people. Index it by subject."
    )
    for rows, cause in (
        (np.s_[::3], "No genuine pair has a score. Error rates need two usable samples of one finger."),
        (np.s_[:3], "No impostor pair has a score. Error rates need usable samples of two people."),
        (
            np.s_[:6],
            "No impostor pair has a score. "
            "Add --same-person-impostors to compare one person's different fingers.",
        ),
    ):
        assert refusal({"mc": matrix_trials(scores[rows, rows], samples[rows])}, None) == f"mc: {cause}"
    opening = "mc: The scores look reversed: impostor pairs come out more alike than genuine pairs."
    for sign, advice in (
        (-1, "If they are distances, where lower means more alike, add --distances or negate them."),
        (1, "They do not look like distances, so leave out --distances."),
    ):
        reversed_trials = {"mc": matrix_trials(sign * scores, samples, distances=sign > 0)}
        assert refusal(reversed_trials, None) == f"{opening} {advice} Otherwise check the labels."


@pytest.mark.parametrize(("pairs", "tolerated"), [(10, 8), (80, 48), (2000, 1060)])
def test_scores_look_reversed_only_beyond_chance(pairs, tolerated):
    def trials(errors):
        wrong = np.arange(pairs) < errors
        genuine = np.repeat([True, False], pairs)
        chunk = (np.zeros(2 * pairs, int), 1 - genuine, np.float64(np.append(~wrong, wrong)), genuine)
        return {"mc": listed_trials(pd.DataFrame({"subject": ["a", "b"]}), chunk, has_samples=False)}

    assert (
        evaluate(trials(tolerated), None, AuditSettings()).tables["performance"].eer[0] == tolerated / pairs
    )
    assert "reversed" in refusal(trials(tolerated + 1), None)
