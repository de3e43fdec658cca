"""What lies behind a gap, and which method is better, from lists as users give them."""

import re

import numpy as np
import pandas as pd
import pytest

import veinaudit

FIXED = {"threshold": 0.5, "operating_points": ["threshold=0.5"], "quiet": True}


def simpsons_list(people=80, dark_share=(0.8, 0.2)):
    """Half of the genuine pairs fail in the dark, and a tenth otherwise. Women's are mostly in the dark."""
    rows = []
    for person in range(people):
        dark = round(50 * dark_share[person % 2])
        for trial in range(50):
            fails = trial % 2 == 0 if trial < dark else trial % 10 == 0
            rows.append((person, person, "dark" if trial < dark else "lit", 0.1 if fails else 0.9))
        rows += [(person, (person + step) % people, "lit", 0.6 if step == 2 else 0.2) for step in (2, 4, 6)]
    table = pd.DataFrame(rows, columns=["reference_subject", "probe_subject", "light", "score"])
    subjects = pd.DataFrame({"subject": range(people), "gender": ["female", "male"] * (people // 2)})
    return table.sample(frac=1, random_state=0), subjects


def test_a_gap_that_a_pairs_column_causes_goes_once_adjusted():
    scores, subjects = simpsons_list()
    scores.iloc[0, 3] = np.nan  # which must not shift the others' columns
    result = veinaudit.audit(scores, subjects=subjects, adjust_for=["Light"], **FIXED)
    [row] = result.tables["adjusted"].query("metric == 'fnmr'").itertuples()
    assert (row.group, row.versus, row.adjusted_for) == ("female", "male", "light")
    assert row.crude_ratio == pytest.approx((0.8 * 0.5 + 0.2 * 0.1) / (0.2 * 0.5 + 0.8 * 0.1), rel=0.005)
    assert row.ratio == pytest.approx(1, rel=0.005)
    assert row.low < 1 < row.high < row.crude_ratio
    rates = result.tables["strata"].query("metric == 'fnmr'").set_index(["group", "stratum"]).value
    expected = {
        (group, light): rate for group in ("female", "male") for light, rate in (("dark", 0.5), ("lit", 0.1))
    }
    assert rates.to_dict() == pytest.approx(expected, abs=0.003)
    assert "explains it and does not excuse it" in " ".join(result.findings)


def test_a_gap_that_the_column_does_not_cause_stays():
    scores, subjects = simpsons_list()
    scores["light"] = np.random.default_rng(0).normal(size=len(scores)).round(4)
    result = veinaudit.audit(scores, subjects=subjects, adjust_for="light", **FIXED)
    [row] = result.tables["adjusted"].query("metric == 'fnmr'").itertuples()
    assert row.alarm
    assert row.ratio == pytest.approx(0.42 / 0.18, rel=0.05)
    assert "light does not explain all of the gap" in " ".join(result.findings)


def test_strata_of_fewer_than_three_people_stay_private(tmp_path, no_report):
    scores, subjects = simpsons_list()
    scores.loc[scores.reference_subject == 7, "light"] = "strobe"
    result = veinaudit.audit(scores, tmp_path, subjects=subjects, adjust_for="light", **FIXED)
    assert "strata" not in result.tables
    assert "adjusted" in result.tables
    assert "strobe" in set(pd.read_csv(tmp_path / "private/all_strata.csv").stratum)
    assert any("private/all_strata.csv" in note for note in result.notes)


def test_thin_ranges_are_joined_for_the_public(tmp_path, no_report):
    """Of the men, only one has pairs in the top half of the light."""
    scores, subjects = simpsons_list()
    is_dim = (scores.reference_subject % 2 == 1) & (scores.reference_subject != 1)
    scores["light"] = np.random.default_rng(0).random(len(scores)).round(4) * np.where(is_dim, 0.5, 1)
    result = veinaudit.audit(scores, tmp_path, subjects=subjects, adjust_for="light", **FIXED)
    public = result.tables["strata"].query("metric == 'fnmr'")
    assert pd.read_csv(tmp_path / "private/all_strata.csv").subjects.min() == 1
    assert public.subjects.min() >= 3
    genuine = scores[scores.reference_subject == scores.probe_subject]
    for row in public.itertuples():
        ends = re.fullmatch(r"(?:over ([\d.]+))? ?(?:(?:up )?to ([\d.]+))?", row.stratum).groups()
        own = genuine.reference_subject % 2 == (row.group == "male")
        own &= genuine.light.between(float(ends[0] or -1), float(ends[1] or 2), "right")
        assert (row.trials, row.errors) == (own.sum(), (genuine.score[own] < 0.5).sum())
    assert public.trials.sum() == len(genuine)


def test_strata_that_differ_by_one_person_are_not_published_together():
    """The sites differ from the genders by six people, but in the dark by one."""
    scores, subjects = simpsons_list()
    subjects["site"] = np.where(subjects.gender == "male", "north", "south")
    subjects.loc[[0, 2, 4, 1, 3, 5], "site"] = ["north"] * 3 + ["south"] * 3
    scores.loc[scores.reference_subject.isin([2, 4, 1, 3, 5]), "light"] = "lit"
    result = veinaudit.audit(scores, subjects=subjects, adjust_for="light", **FIXED)
    assert set(result.groups.attribute) == {"overall", "gender", "site"}
    assert set(result.tables["strata"].attribute) == {"gender"}


def test_a_column_or_a_baseline_that_is_not_there_is_refused_before_any_work(cohort, tmp_path, counted):
    work, options = counted
    with pytest.raises(
        veinaudit.InputError, match=r"no column 'weight' to adjust for.*age.*session.*quality"
    ):
        veinaudit.run(cohort, tmp_path, adjust_for="weight", **options)
    with pytest.raises(veinaudit.InputError, match="baseline 'mc' is not among the methods: dot"):
        veinaudit.run(cohort, tmp_path, baseline="mc", **options)
    assert work["images"] == 0


def test_methods_are_ranked_only_where_a_paired_test_shows_it():
    scores, subjects = simpsons_list()
    genuine = scores.reference_subject == scores.probe_subject
    scores["twin"] = scores.score + 0.01
    scores["worse"] = scores.score.mask(genuine & (np.arange(len(scores)) % 20 == 0), 0.1)
    methods = {"score": ["score", "twin", "worse"], "baseline": "twin"}
    result = veinaudit.audit(scores, subjects=subjects, **methods, **FIXED)
    rows = result.tables["comparisons"].query("measure == 'fnmr_at_threshold_0.5'").set_index("method")
    assert set(rows.baseline) == {"twin"}
    assert rows.difference["worse"] == pytest.approx((scores.worse != scores.score).sum() / genuine.sum())
    assert (rows.p_adjusted < 0.05).to_dict() == {"score": False, "worse": True}
    assert "score and twin are shown to be more accurate than worse. No other" in result.findings[0]


def test_a_method_is_not_better_for_failing_on_its_hard_pairs():
    scores, subjects = simpsons_list()
    methods = pd.concat([scores.assign(method="a"), scores.assign(method="b")], ignore_index=True)
    methods.loc[(methods.method == "b") & (methods.score == 0.1), "score"] = np.nan
    result = veinaudit.audit(methods, subjects=subjects, operating_points=["fmr=0.4"], quiet=True)
    assert "No method is shown to be more accurate" in result.findings[0]
    assert result.findings[0].endswith("counted as rejected, b rejects 30% and a rejects 30%.")


def test_one_person_raises_no_adjusted_alarm():
    scores, subjects = simpsons_list()
    scores.loc[scores.score == 0.1, "score"] = 0.9
    scores.loc[(scores.reference_subject == 0) & (scores.score == 0.9), "score"] = 0.1
    result = veinaudit.audit(scores, subjects=subjects, adjust_for="light", **FIXED)
    [row] = result.tables["adjusted"].query("metric == 'fnmr'").itertuples()
    assert row.ratio == np.inf and row.low < 1


def test_blanks_are_no_stratum_and_a_constant_is_no_column():
    scores, subjects = simpsons_list()
    blanked = scores.assign(light=scores.light.mask(scores.reference_subject < 40))
    result = veinaudit.audit(blanked, subjects=subjects, adjust_for="light", **FIXED)
    assert result.tables["adjusted"].query("metric == 'fnmr'").ratio.item() == pytest.approx(1)
    with pytest.raises(veinaudit.InputError, match="two different values"):
        veinaudit.audit(scores.assign(light="lit"), subjects=subjects, adjust_for="light", **FIXED)


def test_the_sessions_of_a_matrix_can_be_adjusted_for():
    person = np.arange(12).repeat(4)
    noise = np.triu(np.random.default_rng(0).normal(size=(48, 48)), 1)
    samples = pd.DataFrame({"subject": person, "session": [1, 1, 2, 2] * 12, "site": person % 2})
    scores = noise + noise.T + 2 * (person[:, None] == person)
    strata = veinaudit.audit(scores, samples=samples, adjust_for="session", **FIXED).tables["strata"]
    pairs = strata.query("metric == 'fnmr'").groupby("stratum").trials.sum()
    assert pairs.to_dict() == {"1": 12, "2": 12, "samples differ": 48}


def test_the_findings_on_real_speakers(real_data):
    folder = real_data / "voice-scores"
    layout = {"reference": "ref_file", "probe": "com_file", "score": "sc", "label": "lab", "subject_part": 1}
    result = veinaudit.audit(folder / "scores.csv.gz", subjects=folder / "speakers.csv", quiet=True, **layout)
    text = " ".join(result.findings)
    assert "'female' is wrongly accepted in 0.142% of its impostor pairs and 'male' in 0.0703%" in text
    assert "at fmr=0.01, 'India' is wrongly accepted" in text
    assert "1 pair of people makes 26 of the 50 false matches of 'India'" in text
    assert "id1" not in text + " ".join(table.to_csv() for table in result.tables.values())
