import subprocess
import sys
import tomllib
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import tomli_w
from evaluation.simulated import cohort
from pydantic import ValidationError
from pytest import approx

from veinaudit.comparisons.trials import matrix_trials
from veinaudit.config.audit import AuditSettings
from veinaudit.errors import InputError
from veinaudit.evaluation.audit import evaluate
from veinaudit.evaluation.cohort import check_people
from veinaudit.evaluation.counting import kernels
from veinaudit.evaluation.counting import tallies as counts
from veinaudit.evaluation.prose.wording import select

pytestmark = pytest.mark.filterwarnings("error")


def audit_of(scores, samples, people, paper=False, **settings):
    return evaluate({"mc": matrix_trials(scores, samples)}, people, AuditSettings(**settings), paper=paper)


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
    assert conflict.conflict.all() and conflict.conclusion.str.contains("conflict").all()
    assert select(conflict, attribute="gender").base_rate_ratio.item() == approx(
        (3 + 35 * 12) / (3 + 23 * 12)
    )
    index = select(audit.tables["indices"], operating_point="fmr=0.001", attribute="age", index="garbe").iloc[
        0
    ]
    assert index.value > index.shuffled_high
    assert not any("person0" in table.to_csv() for table in audit.tables.values())


def test_the_gate_passes_only_on_evidence():
    scores, samples, people = cohort(400, fingers=1, samples=3, separation=1.5)
    audit = audit_of(scores, samples, people[["gender"]], threshold=1, max_ratio=2)
    assert audit.gate == 0
    people.iloc[0, people.columns.get_loc("gender")] = "non-binary"
    assert audit_of(scores, samples, people[["gender"]], threshold=1, max_ratio=2).gate == 4
    assert audit_of(*cohort(12), max_ratio=2).gate == audit_of(*cohort(12)[:2], None, max_ratio=2).gate == 4
    assert audit_of(*cohort(12)).gate == 0


def test_renaming_reordering_and_jobs_change_nothing():
    scores, samples, people = cohort(20, age_effect=1)
    expected = audit_of(scores, samples, people).tables
    order = np.random.default_rng(0).permutation(len(samples))
    renamed = samples.iloc[order].assign(subject=lambda rows: rows.subject.str[::-1])
    trials = matrix_trials(scores[order][:, order], renamed)
    found = evaluate(
        {"mc": trials}, people.rename(index=lambda s: s[::-1])[::-1], AuditSettings(), jobs=2
    ).tables
    for name, table in expected.items():
        pd.testing.assert_frame_equal(found[name], table, obj=name)


def test_permutation_test_agrees_with_full_enumeration():
    rng = np.random.default_rng(1)
    errors = np.triu(rng.poisson(np.where(np.arange(9) < 4, 5, 2), (9, 9)), 1).astype(float)
    errors += errors.T

    def rate(group):
        def fmr(people):
            return errors[np.ix_(people, people)].sum() / (50 * len(people) * (len(people) - 1))

        without = [fmr([p for p in group if p != i]) for i in group]
        return fmr(group), (len(group) - 1) * np.var(without)

    def gap(first):
        (p1, v1), (p2, v2) = rate(list(first)), rate([p for p in range(9) if p not in first])
        return (p1 - p2) / np.sqrt(v1 + v2)

    gaps = np.array([gap(first) for first in combinations(range(9), 4)])
    exact = 2 * np.mean(gaps * np.sign(gaps[0]) >= abs(gaps[0]))
    between = np.stack([errors, 50 * (1 - np.eye(9))])
    found = [kernels.permutation_p(np.zeros((2, 9)), between, 4, 20_000, seed) for seed in range(200)]
    assert exact < 0.5 and np.mean(found) == approx(exact, rel=0.1)


def test_shuffles_without_pair_counts_resemble_exact_ones(planted, monkeypatch):
    def control():
        rows = select(
            audit_of(*planted).tables["indices"], attribute="gender", index="worst_over_geomean_fmr"
        )
        return select(rows, operating_point=["eer", "fmr=0.01"]).shuffled.to_numpy() - 1

    exact = control()
    monkeypatch.setattr(counts, "MAX_PAIRED", 0)
    assert control() == approx(exact, rel=0.35)


def test_pairs_only_within_groups_are_tested_without_shuffling():
    scores, samples, people = cohort(40)
    women = (people.gender[samples.subject] == "female").to_numpy()
    scores = np.where(women[:, None] == women, scores + 1.5 * women, np.nan)
    row = select(
        audit_of(scores, samples, people[["gender"]]).tables["differentials"],
        operating_point="eer",
        metric="fmr",
    )
    assert row.test.item() == "interval" and row.alarm.item() and row.ratio.item() > 5


def test_unknown_and_tiny_groups_show_a_head_count():
    scores, samples, people = cohort(20)
    people.iloc[:4, people.columns.get_loc("gender")] = None
    tables = audit_of(scores, samples, people).tables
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


def test_groups_follow_the_settings():
    people = pd.DataFrame(
        {"age": [20, 45, 45.5, 70, None, 30], "region": ["uk", "FR", "JP", None, "NA", "UK"]}
    )
    people = people.assign(height=list("155669"), name=list("abcdef"))
    settings = AuditSettings(
        age_cuts=(60, 45),
        cuts={"Height": (5,)},
        region_groups={"Europe": ("UK", "FR"), "rest": ("*",)},
        intersections=["age,region"],
    )
    labels, notes = check_people(people, settings)
    assert list(labels.age) == ["up to 45", "up to 45", "over 45 to 60", "over 60", "unknown", "up to 45"]
    assert list(labels.region) == ["Europe", "Europe", "rest", "unknown", "rest", "Europe"]
    assert list(labels["age x region"][2:5]) == ["over 45 to 60, rest", "unknown", "unknown"]
    assert labels.height.nunique() == 2 and "name" not in labels and "'name'" in notes[0]
    for attributes, message in ((["name"], "identify people"), (["eyes"], "no attribute 'eyes'")):
        with pytest.raises(InputError, match=message):
            check_people(people, AuditSettings(attributes=attributes))
    with pytest.raises(InputError, match="201 groups, and the limit is 200"):
        check_people(pd.DataFrame({"site": np.arange(1000) % 201}), AuditSettings())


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
    assert "too few pairs" in " ".join(perfect.notes)
    assert audit_of(scores * 0, samples, people).tables["performance"].eer[0] == 0.5


def test_the_papers_claims_are_judged_on_this_data(planted):
    tables = audit_of(*planted, paper=True).tables
    claims = tables["claims"].set_index(["source", "claim"])
    assert (
        claims.verdict["Figure 2", "Share of men"]
        == claims.verdict["Figure 2", "Share of Europeans"]
        == "supported"
    )
    assert claims.verdict["Figure 2", "Number of images"] == "not supported"
    assert claims.verdict["Table 1", "LBP is the least accurate method"] == "not testable"
    assert claims.verdict["Table 2", "Old people do worse than young: FIR (FNMR)"] == "supported"
    assert claims.verdict["Table 3", "Women do worse than men: FGR (FMR)"] == "inconclusive"
    assert tables["table1"].impostor.item() + tables["table1"].genuine.item() == 720 * 719 / 2
    fmr = (
        select(tables["groups"], operating_point="fmr=0.001", attribute="gender", metric="fmr")
        .set_index("group")
        .value
    )
    assert claims.value[claims.published == 4.2118].item() == approx(fmr["female"] / fmr["male"] - 1)
    assert select(tables["table2"], attribute="gender", metric="fmr").gap.item() == approx(
        fmr.max() / fmr.min() - 1
    )


def test_settings_survive_toml_and_refuse_nonsense():
    settings = AuditSettings(
        operating_points=["EER", "fmr = 1e-3"], threshold=0.25, region_groups={"a": ["b"]}
    )
    assert (
        settings.points == ("eer", "fmr=0.001", "threshold=0.25") and settings.main_point == "threshold=0.25"
    )
    assert AuditSettings(**tomllib.loads(tomli_w.dumps(settings.model_dump(exclude_none=True)))) == settings
    for wrong in (
        {"sead": 1},
        {"operating_points": ["fmr=5"]},
        {"findings_point": "fmr"},
        {"max_ratio": 1},
        {"band": (1.1, 2)},
    ):
        with pytest.raises(ValidationError):
            AuditSettings(**wrong)


def test_settings_import_nothing_heavy():
    code = "import sys, veinaudit.config.audit; assert not {'numpy', 'pandas'} & {*sys.modules}"
    subprocess.run([sys.executable, "-c", code], check=True)
