"""No combination of published rows is about one or two people."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from evaluation.simulated import cohort
from hypothesis import given, settings
from hypothesis import strategies as st

import veinaudit
from veinaudit.comparisons.trials import matrix_trials
from veinaudit.config.audit import AuditSettings
from veinaudit.errors import InputError
from veinaudit.evaluation.audit import evaluate
from veinaudit.evaluation.inference.disclosure import exposed
from veinaudit.evaluation.prose.wording import select
from veinaudit.outcomes import Gate, texts
from veinaudit.replication.analysis import replicate

FAST = {"operating_points": (), "threshold": 1.5}


def isolated(rows, person=None):
    """The sets of one or two people without whom the rows lose rank, which some combination is thus about."""
    rows = np.array(rows, float)
    person = np.arange(rows.shape[1]) if person is None else person
    rank = np.linalg.matrix_rank(rows)
    sets = [each for size in (1, 2) for each in combinations(np.unique(person), size)]
    return [each for each in sets if np.linalg.matrix_rank(rows * ~np.isin(person, each)) < rank]


@given(st.integers(0, 10**6), st.integers(1, 3))
def test_exposure_agrees_with_ranks(seed, units):
    rng = np.random.default_rng(seed)
    person = np.arange(9).repeat(units)
    codes = np.column_stack(
        [
            rng.integers(2, size=9).repeat(units),
            rng.integers(3, size=9).repeat(units),
            rng.random(9 * units) < 0.3,
        ]
    )
    sets = isolated([column == group for column in codes.T for group in range(3)], person)
    alone = {each[0] for each in sets if len(each) == 1}
    found = set(exposed(codes, person))
    assert bool(found) == bool(sets)
    assert alone | {one for each in sets if not alone & set(each) for one in each} == found


def drawn_people(rng, index):
    size = len(index)
    return pd.DataFrame(
        {
            "age": rng.choice([25.0, 38, 43, 52, 71, np.nan], size, p=[0.35, 0.2, 0.05, 0.3, 0.05, 0.05]),
            "gender": rng.choice(["female", "male", "non-binary", None], size, p=[0.45, 0.49, 0.03, 0.03]),
            "region": rng.choice(["European", "Andean", "Baltic", "Cape"], size, p=[0.6, 0.25, 0.1, 0.05]),
        },
        index,
    )


def true_groups(people, attribute, cut, paper):
    regions = people.region.where(people.region == "European", "non-European") if paper else people.region
    ages = people.age.map(lambda age: f"up to {cut}" if age <= cut else f"over {cut}", na_action="ignore")
    parts = pd.DataFrame({"overall": "all", "age": ages, "gender": people.gender, "region": regions})
    parts = parts[attribute.split(" x ")]
    return parts.astype(object).apply(lambda row: ", ".join(row) if row.notna().all() else "unknown", axis=1)


def published_rows(audit, people, cut, errors, paper=False):
    """Who is in each row of the groups' table, as a reader who knows everybody's labels would work it out."""
    rows = []
    table = select(
        audit.tables["groups"], metric="fnmr", operating_point="threshold=1.5" if not paper else "eer"
    )
    for attribute, groups in table.groupby("attribute"):
        truth = true_groups(people, attribute, cut, paper)
        for row in groups.itertuples():
            members = ~truth.isin(groups.group) if "others" in row.group else truth == row.group
            assert row.subjects == members.sum() >= 3
            if not paper and pd.notna(row.errors):
                assert row.errors == errors[members.to_numpy()].sum()
            rows.append(members.to_numpy())
    return rows


@settings(max_examples=8, phases=["generate"])
@given(st.integers(0, 10**6), st.integers(12, 36), st.sampled_from([40, 45]))
def test_no_combination_of_published_rows_isolates_one_or_two_people(seed, size, cut):
    rng = np.random.default_rng(seed)
    scores, samples, people = cohort(size, fingers=1, samples=2, seed=seed, separation=2)
    people = drawn_people(rng, people.index)
    has_pair = rng.random(size) < 0.9
    scores[np.flatnonzero(~has_pair) * 2, np.flatnonzero(~has_pair) * 2 + 1] = np.nan
    scores = np.where(np.isnan(scores.T), np.nan, scores)
    errors = scores[::2, 1::2].diagonal() <= 1.5
    trials = {"m": matrix_trials(scores, samples)}
    chosen = AuditSettings(age_cuts=[cut], intersections=[["age", "gender"], ["region", "gender"]], **FAST)
    audit = evaluate(trials, people, chosen)
    paper = replicate(trials, people, chosen, beside=audit.published)

    rows = published_rows(audit, people, cut, errors) + published_rows(paper, people, 45, errors, paper=True)
    bars = paper.tables["ages"]
    assert bars.subjects.sum() in (0, people.age.count())
    for bar in bars.itertuples():
        ages = people.age.clip(bars.decade.min(), bars.decade.max())
        in_decade = ages.between(bar.decade, bar.decade + bar.years, "left").to_numpy()
        rows.append(in_decade & (bar.gender == "all" or (paper.labels.gender == bar.gender).to_numpy()))
        assert bar.subjects == rows[-1].sum()
    assert not isolated(rows) and not isolated(np.array(rows)[:, has_pair])

    # Every table and sentence names only those groups.
    for each in (audit, paper):
        shown = set(each.tables["cohort"].group)
        for table in each.tables.values():
            assert set(table.filter(["group", "versus", "highest", "lowest"]).stack().dropna()) <= {
                *shown,
                "",
            }
    for rare, times in pd.concat([people.gender, people.region]).value_counts().items():
        assert times >= 3 or rare not in " ".join([*audit.findings, *texts(audit.notes)]).split("'")


SCORES, SAMPLES, PEOPLE = cohort(40, age_effect=3.5)
TRIALS = {"m": matrix_trials(SCORES, SAMPLES)}


def groups_of(audit, attribute):
    return select(audit.tables["cohort"], attribute=attribute).set_index("group").subjects.to_dict()


def test_no_more_is_pooled_than_must_be():
    sites = pd.DataFrame({"site": list("a" * 20 + "b" * 11 + "c" * 5 + "ddef")}, PEOPLE.index)
    audit = evaluate(TRIALS, sites, AuditSettings(**FAST))
    assert groups_of(audit, "site") == {"a": 20, "b": 11, "c": 5, "others (pooled)": 4}
    assert texts(audit.notes)[:2] == [
        "By site, 'others (pooled)' pools 4 people, so that nobody stands out.",
        "The tables without pooling are in private/full_tables. They are not to be published.",
    ]
    assert set(audit.tables["gaps"].highest) <= set("abc") and len(audit.full["cohort"]) == 7
    audit = evaluate(TRIALS, sites.replace({"d": "a", "e": "a"}), AuditSettings(**FAST))
    assert groups_of(audit, "site") == {"a": 23, "b": 11, "c + others": 6}
    audit = evaluate(TRIALS, sites.replace({"d": None, "c": None, "e": "a"}), AuditSettings(**FAST))
    assert groups_of(audit, "site") == {"a": 21, "b": 11, "others (pooled)": 8}
    audit = evaluate(TRIALS, sites.replace({"d": "a", "e": "a", "f": "a"}), AuditSettings(**FAST))
    assert audit.full is audit.tables


def test_pooling_hides_neither_an_alarm_nor_a_failed_gate():
    people = PEOPLE[["age"]].assign(gender=np.where(PEOPLE.age > 45, "male", "female"))
    people.iloc[0, 1] = (
        "male" if people.gender.iloc[0] == "female" else "female"
    )  # the two differ by one person
    audit = evaluate(TRIALS, people, AuditSettings(intersections=[], max_ratio=1.2, **FAST))
    assert set(audit.tables["cohort"].attribute) == {"overall", "gender"}
    assert "The groups by age are withheld: their rows would single out people." in texts(audit.notes)
    assert audit.gate is Gate.FAILED and "FNMR by age" in audit.findings[0]
    assert audit.findings[2] == (
        "Error rates differ by age (an alarm), but pooling hides it in the public tables. "
        "See private/full_tables/differentials.csv."
    )


def test_one_person_who_is_all_of_a_groups_rate():
    # Only the first person has two samples of one finger on the second sensor.
    sensor = np.where((SAMPLES.index < 3) | SAMPLES.index.isin([6, 12, 18]), "b", "a")
    trials = {"m": replace(TRIALS["m"], sample_columns=pd.DataFrame({"sensor": sensor}))}
    groups = evaluate(trials, None, AuditSettings(**FAST)).tables["groups"]
    assert select(groups, attribute="sensor", metric="fnmr").errors.isna().all()

    # Two of the three at the last site are compared with each other alone, so they make no search.
    apart = SAMPLES.index.to_numpy() >= 38 * 6
    scores = np.where(apart[:, None] == apart, SCORES, np.nan)
    sites = pd.DataFrame({"site": list("a" * 20 + "b" * 17 + "ccc")}, PEOPLE.index)
    assert groups_of(
        evaluate({"m": matrix_trials(scores, SAMPLES)}, sites, AuditSettings(**FAST)), "site"
    ) == {"a": 20, "b + others": 20}


def test_overall_rates_of_one_or_two_people_get_a_note():
    for people, noted in ((2, True), (3, False)):
        samples = SAMPLES.assign(finger=SAMPLES.finger.where(SAMPLES.index < 6 * people, "0"))
        notes = texts(evaluate({"m": matrix_trials(SCORES, samples)}, None, AuditSettings(**FAST)).notes)
        assert (
            "Some overall rates rest on fewer than 3 people, so they are about individuals." in notes
        ) == noted


def test_the_pairs_of_two_people_whose_samples_differ_cannot_be_subtracted():
    tone = np.where((SAMPLES.index < 120) ^ SAMPLES.index.isin([0, 6]), "dark", "light")
    audit = evaluate(
        {"m": replace(TRIALS["m"], sample_columns=pd.DataFrame({"tone": tone}))}, None, AuditSettings(**FAST)
    )
    public, full = (
        select(each["groups"], attribute="tone").set_index("metric").trials
        for each in (audit.tables, audit.full)
    )
    assert public["fnmr"].isna().all() and full["fnmr"].sum() == 240 - 4
    assert public["fmr"].tolist() == full["fmr"].tolist()


@pytest.mark.parametrize("form", ["scans/site{}", "C:\\data\\{}", "/data/{}", "batch{}.png"])
def test_a_path_is_never_a_groups_name(form):
    people = pd.DataFrame({"region": [form.format(place % 2) for place in range(40)]}, PEOPLE.index)
    assert groups_of(evaluate(TRIALS, people, AuditSettings(**FAST)), "region") == {}
    with pytest.raises(InputError, match="holds paths"):
        evaluate(TRIALS, people, AuditSettings(attributes=["region"], **FAST))
    ordinary = people.assign(region=["Asian/Pacific Islander", "20/20", "White/Other", "St. Lucia"] * 10)
    assert len(groups_of(evaluate(TRIALS, ordinary, AuditSettings(**FAST)), "region")) == 4


def test_a_rare_group_is_named_only_under_private(tmp_path):
    people = PEOPLE.assign(region=["Tuvalu\x1b]0;x\x07", *PEOPLE.region[1:]])
    result = veinaudit.audit(
        SCORES, tmp_path, samples=SAMPLES, subjects=people, paper_tables=True, quiet=True
    )
    holders = {
        path.relative_to(tmp_path).parts[:2]
        for path in tmp_path.rglob("*.*")
        if b"Tuvalu" in path.read_bytes()
    }
    assert holders == {("private", "full_tables")} and "Tuvalu" not in result.summary()
