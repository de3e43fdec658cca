"""Attributes that vary within a person, against plain loops over the pairs."""

from dataclasses import replace
from itertools import combinations, permutations

import numpy as np
import pandas as pd
import pytest
from evaluation.simulated import cohort

from veinaudit.comparisons import stream
from veinaudit.comparisons.trials import matrix_trials
from veinaudit.config.audit import AuditSettings
from veinaudit.errors import InputError
from veinaudit.evaluation.audit import evaluate
from veinaudit.evaluation.cohort import group_people
from veinaudit.evaluation.prose.wording import select
from veinaudit.outcomes import texts
from veinaudit.replication.analysis import replicate

SCORES, SAMPLES, PEOPLE = cohort(12, separation=2)
THRESHOLD = 1.0


def audit(scores, columns, people=PEOPLE[["gender"]], analyse=evaluate, **settings):
    trials = replace(matrix_trials(scores, SAMPLES), sample_columns=pd.DataFrame(columns))
    return analyse({"m": trials}, people, AuditSettings(threshold=THRESHOLD, **settings))


def counted(scores, tone, ordered, rule, own_fingers):
    """Errors and trials, by group and rate."""
    subject, finger = SAMPLES["subject"].tolist(), SAMPLES["finger"].tolist()
    counts = {}
    for reference, probe in (permutations if ordered else combinations)(range(len(tone)), 2):
        own = subject[reference] == subject[probe]
        genuine = own and finger[reference] == finger[probe]
        alike = tone[reference] == tone[probe]
        if (own and not genuine and not own_fingers) or (
            not alike and (rule == "both" or (own and not ordered))
        ):
            continue
        probes = [probe, reference] if rule == "probe" and not ordered and not genuine else [probe]
        for sample in probes:
            count = counts.setdefault((tone[sample], "fnmr" if genuine else "fmr"), [0, 0])
            count[0] += (scores[reference, probe] > THRESHOLD) != genuine
            count[1] += 1
    return counts


@pytest.mark.parametrize("own_fingers", [False, True])
@pytest.mark.parametrize("rule", ["both", "probe"])
@pytest.mark.parametrize("ordered", [False, True])
def test_counts(ordered, rule, own_fingers, monkeypatch):
    monkeypatch.setattr(stream, "KEPT", 0 if own_fingers else stream.KEPT)
    rng = np.random.default_rng(1)
    scores = SCORES + ordered * rng.normal(0, 0.1, SCORES.shape)
    tone = rng.choice(["dark", "light"], len(SAMPLES), p=[0.4, 0.6])
    tables = audit(scores, {"tone": tone}, impostor_group=rule, same_person_impostors=own_fingers).tables
    rows = select(tables["groups"], attribute="tone", operating_point="threshold=1")
    found = {(row.group, row.metric): [row.errors, row.trials] for row in rows.itertuples()}
    assert found == counted(scores, tone, ordered, rule, own_fingers)
    heads = SAMPLES["subject"].groupby(tone).nunique().tolist()
    assert select(tables["cohort"], attribute="tone").subjects.tolist() == heads
    # People cannot be shuffled.
    assert set(select(tables["differentials"], attribute="tone").test) == {"interval"}
    assert select(tables["indices"], attribute="tone").shuffled.isna().all()


def test_ages_that_stay_in_one_group_are_the_persons_own():
    ages = PEOPLE["age"].reindex(SAMPLES["subject"].astype(str)).to_numpy()
    at_capture = {"age": ages - np.arange(len(ages)) % 2 / 100}
    for analyse in (evaluate, replicate):
        expected = audit(SCORES, {}, PEOPLE[["gender", "age"]], analyse).tables["differentials"]
        pd.testing.assert_frame_equal(
            audit(SCORES, at_capture, analyse=analyse).tables["differentials"], expected
        )


def test_a_persons_own_value_replaces_their_samples():
    found = audit(SCORES, {"gender": np.resize(["a", "b"], len(SAMPLES))})
    assert list(found.tables["cohort"].group) == ["all", "female", "male"]
    assert found.notes[0].text == "Each person's one gender replaces those of their samples."


def test_the_limit_on_attributes():
    people = pd.DataFrame({f"q{place}": ["y", "n"] * 6 for place in range(61)})
    assert group_people(people.iloc[:, 1:], AuditSettings())[0].shape == (12, 60)
    with pytest.raises(InputError, match=r"^The limit is 60 attributes. Pick some with --attribute.$"):
        group_people(people, AuditSettings())


def test_what_makes_no_groups_is_not_audited_unasked():
    columns = {"blur": (SAMPLES.index / 100).astype(str), "session": (SAMPLES.index % 2).astype(str)}
    people = pd.DataFrame(
        {"origin": ["dev", "test"] * 6, "publishable": ["True"] * 6 + ["False"] * 6}, PEOPLE.index
    )
    found = audit(SCORES, columns, people)
    assert list(found.tables["cohort"].attribute) == ["overall"]
    unasked = "The column '{0}' is not audited: it is no demographic. To audit it, add --attribute {0}"
    assert texts(found.notes)[:4] == [
        unasked.format("origin"),
        unasked.format("publishable"),
        "The column 'blur' is not audited: its values describe single people, not groups. "
        'To audit it in ranges, put `cuts = { "blur" = [LIMIT] }` in a file for --config.',
        unasked.format("session"),
    ]
    asked = audit(SCORES, columns, people, attributes=["blur", "session", "origin"], cuts={"blur": [0.3]})
    assert set(asked.tables["differentials"].attribute) == {"blur", "session", "origin"}


def test_a_person_who_is_in_both_groups_is_their_own_control():
    """People differ widely, and each fares alike on both sensors."""
    rng = np.random.default_rng(0)
    person, sensor = np.arange(40).repeat(12), np.tile(["a", "b"], 240)
    noise = np.triu(rng.normal(size=(480, 480)), 1)
    scores = noise + noise.T + (person[:, None] == person) * rng.normal(2.5, 2, 40)[person]
    trials = matrix_trials(scores, pd.DataFrame({"subject": person}))
    trials = replace(trials, sample_columns=pd.DataFrame({"sensor": sensor}))
    table = evaluate({"m": trials}, None, AuditSettings(threshold=THRESHOLD)).tables["differentials"]
    [row] = select(table, operating_point="threshold=1", metric="fnmr").itertuples()

    relative = []
    for name in "ab":
        own = [np.flatnonzero((person == each) & (sensor == name)) for each in range(40)]
        errors = np.array([sum(scores[pair] <= THRESHOLD for pair in combinations(rows, 2)) for rows in own])
        relative.append(errors / errors.mean())
    paired = np.std(relative[0] - relative[1], ddof=1) / np.sqrt(40)
    unpaired = np.hypot(*np.std(relative, axis=1, ddof=1)) / np.sqrt(40)
    deviation = np.log(row.high / row.low) / (2 * 2.02)  # Student's t on 39 degrees of freedom
    assert 0.98 * paired < deviation < unpaired / 2
