from evaluation.simulated import cohort
from pytest import approx

from veinaudit.comparisons.trials import matrix_trials
from veinaudit.config.audit import AuditSettings
from veinaudit.evaluation.prose.wording import select
from veinaudit.replication.analysis import replicate


def test_the_papers_claims_are_judged_on_this_data():
    scores, samples, people = cohort(60, fingers=3, samples=4, age_effect=2, separation=5)
    tables = replicate({"mc": matrix_trials(scores, samples)}, people, AuditSettings()).tables
    claims = tables["claims"].set_index(["source", "claim"])
    assert (
        claims.verdict["Figure 2", "Share of men"]
        == claims.verdict["Figure 2", "Share of Europeans"]
        == "supported"
    )
    assert claims.verdict["Figure 2", "Number of images"] == "not supported"
    assert claims.verdict["Table 1", "LBP is the least accurate method"] == "not testable"
    assert claims.verdict["Table 2", "Old people do worse than young: FIR (FNMR)"] == "supported"
    assert claims.verdict["Table 3", "Women do worse than men: FGR (FMR)"] == "not supported"  # equivalent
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


def test_with_no_planted_effect_no_claim_of_unfairness_is_simply_supported():
    scores, samples, people = cohort(60, fingers=3, samples=4)
    people = people[["age", "region"]]  # by gender, head count alone is just inside the band
    claims = replicate({"mc": matrix_trials(scores, samples)}, people, AuditSettings()).tables["claims"]
    verdicts = claims[claims.source != "Figure 2"].set_index("claim").verdict
    assert "supported" not in set(verdicts)
    assert verdicts["Statistical parity fails"] == "supported by head count"
    assert verdicts["Predictive parity fails"] == "supported by head count"
    assert verdicts["The three criteria cannot hold together, as ratios"] == "supported by head count"
