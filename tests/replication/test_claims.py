"""The verdicts in `claims.csv`, on tables small enough to judge by eye.

The expected verdicts follow from docs/reading-an-audit.md or, where that gives no rule, from what the
claim says.
"""

from math import nan

import pandas as pd
import pytest

from veinaudit.config.audit import PaperReadings
from veinaudit.replication.claims import claims_table

pytestmark = pytest.mark.filterwarnings("error")

YES = "supported"
HEADS = "supported by head count"
NO = "not supported"
OPEN = "inconclusive"
UNTESTED = "not testable"

OLD = "over 45"
YOUNG = "up to 45"
NOBODY = pd.DataFrame()


def method(name="lbp", eer=(0.2, 0.3), fnmr=(nan, nan)):
    """A row of `performance`, from the limits of its EER and of its FNMR at either FMR."""
    row = {"method": name}
    for rate, (low, high) in {"eer": eer, "fnmr_at_fmr_0.001": fnmr, "fnmr_at_fmr_0.01": fnmr}.items():
        row |= {rate: (low + high) / 2, f"{rate}_low": low, f"{rate}_high": high}
    return row


def comparison(group=OLD, versus=YOUNG, ratio=3.0, p=0.01, **changes):
    """A row of `differentials`."""
    row = {"method": "mc", "operating_point": "fmr=0.001", "attribute": "age", "metric": "fnmr"}
    row |= {"group": group, "versus": versus, "ratio": ratio, "low": ratio / 2, "high": ratio * 2}
    row |= {"p_value": p, "p_adjusted": p, "alarm": p < 0.05, "verdict": "inconclusive"}
    return row | changes


def gap(attribute="age", low=0.1, high=0.5, **changes):
    """A row of Table 2 or 3."""
    row = {"method": "mc", "attribute": attribute, "criterion": "predictive_parity", "metric": "ppv"}
    row |= {"paper_term": "PPV", "gap": (low + high) / 2, "gap_low": low, "gap_high": high}
    row |= {"by_ratio": "fails", "verdict": "inconclusive"}
    row |= {"mainly": "the matcher", "equal_base_rate_verdict": "inconclusive"}
    return row | changes


def tolerance(cause="head count", **changes):
    """A row of `impossibility`. The criteria hold as differences, and as ratios if there is no cause."""
    row = {"method": "mc", "attribute": "age", "equal_base_rates": False}
    row |= {"absolute": 0.004, "by_difference": "holds", "cause_absolute": ""}
    row |= {"relative": 0.4, "by_ratio": "fails" if cause else "holds", "cause_relative": cause}
    row |= {"head_count_absolute": 0.002, "shuffled_absolute": 0.006}
    row |= {"head_count_relative": 0.3, "shuffled_relative": 0.35}
    return row | changes


def claims(people=NOBODY, labels=NOBODY, images=nan, readings=None, **rows):
    """The claims by source and text, from the rows given for each table."""
    tables = {
        "performance": pd.DataFrame([method("mc")]),
        "differentials": pd.DataFrame([comparison()])[:0],
        "table2": pd.DataFrame([gap()])[:0],
        "table3": pd.DataFrame([gap()])[:0],
    }
    tables |= {name: pd.DataFrame(each) for name, each in rows.items()}
    table = claims_table(tables, people, labels, images, PaperReadings(**readings or {}))
    return {(row.source, row.claim): row for row in table.itertuples()}


def test_without_the_methods_or_groups_only_the_head_count_is_testable():
    judged = [claim for (_, claim), row in claims().items() if row.verdict != UNTESTED]
    assert judged == ["Number of people"]


def test_a_cohort_like_the_papers_supports_its_description():
    # The sum is 2,274 = 60 x 37.9. The quartile is a quarter of the way from the 45th age to the 46th.
    people = pd.DataFrame({"age": [32] * 44 + [46, 48] + [55] * 12 + [56] * 2})
    labels = pd.DataFrame(
        {"gender": ["male"] * 36 + ["female"] * 24, "region": ["European"] * 54 + ["non-European"] * 6}
    )
    like = claims(people, labels, images=1440)
    assert [row.verdict for row in like.values() if row.source == "Figure 2"] == [YES] * 6
    unlike = claims(people[:50], labels[:50], images=1439)
    assert [row.verdict for row in unlike.values() if row.source == "Figure 2"] == [NO] * 6


@pytest.mark.parametrize(
    ("ages", "verdict"), [([37.94] * 3, YES), ([37.86] * 3, YES), ([37.96] * 3, NO), ([37.9] * 2, UNTESTED)]
)
def test_the_mean_age_must_round_to_the_published_one_and_describe_three_people(ages, verdict):
    assert claims(pd.DataFrame({"age": ages}))["Figure 2", "Mean age"].verdict == verdict


@pytest.mark.parametrize(
    ("limits", "verdict"),
    [
        ((0.80, 0.95), YES),
        ((0.45, 0.95), YES),  # half of 0.89 is 0.445
        ((0.44, 0.95), OPEN),
        ((0.10, 0.88), NO),
        ((0.90, 0.95), NO),
        ((nan, nan), UNTESTED),
    ],
)
def test_a_published_rate_needs_an_interval_that_holds_it_and_not_its_half(limits, verdict):
    row = claims(performance=[method(fnmr=limits)])["Table 1", "LBP's FIR (FNMR) at FGR (FMR) 0.001"]
    assert row.published == 0.89
    assert row.verdict == verdict


@pytest.mark.parametrize(
    ("low", "high", "verdict"),
    [(4, 7, YES), (3.2, 9.4, YES), (3.1, 7, OPEN), (4, 9.5, OPEN), (1, 5.2, NO), (5.3, 7, NO)],
)
def test_a_published_gap_needs_an_interval_that_holds_it_and_neither_its_half_nor_double(low, high, verdict):
    # As ratios, the gap of 4.2118 is 5.2118, its half is 3.1059 and its double is 9.4236.
    as_claimed = comparison("female", "male", 5.0, metric="fmr", low=low, high=high)
    turned = comparison("male", "female", 0.2, metric="fmr", low=1 / high, high=1 / low)
    for given in (as_claimed, turned):
        found = claims(differentials=[given])
        row = found["Table 2", "Women's FGR (FMR) exceeds men's with MC, as a relative gap"]
        assert row.verdict == verdict
        assert (row.value, row.low, row.high) == pytest.approx((4, low - 1, high - 1))
        other_method = found["Table 2", "Women's FGR (FMR) exceeds men's with PC, as a relative gap"]
        assert other_method.verdict == UNTESTED


@pytest.mark.parametrize(
    ("others", "verdict"),
    [
        ({"mc": (-0.1, 0.01), "pc": (-0.1, 0.04)}, YES),
        ({"mc": (-0.1, 0.01), "pc": (-0.1, 0.06)}, OPEN),
        ({"mc": (-0.1, 0.01), "pc": (0.1, 0.04)}, NO),
        ({"mc": (-0.1, 0.01), "not the paper's": (0.1, 0.01)}, YES),
        ({}, UNTESTED),
    ],
)
def test_lbp_is_least_accurate_if_paired_tests_show_it_although_intervals_overlap(others, verdict):
    rows = {"performance": [method(name) for name in ["lbp", *others]]}
    if others:
        rows["ranking"] = [
            {"method": name, "baseline": "lbp", "measure": "eer", "difference": difference, "p_adjusted": p}
            for name, (difference, p) in others.items()
        ]
    assert claims(**rows)["Table 1", "LBP is the least accurate method"].verdict == verdict


@pytest.mark.parametrize(
    ("rows", "verdict"),
    [
        ([comparison(OLD, YOUNG, 3)], YES),
        ([comparison(YOUNG, OLD, 1 / 3)], YES),
        ([comparison(OLD, YOUNG, 3), comparison(OLD, YOUNG, 1 / 3, p=0.5, method="pc")], YES),
        ([comparison(OLD, YOUNG, 3), comparison(OLD, YOUNG, 1 / 3, method="not the paper's")], YES),
        ([comparison(OLD, YOUNG, 3), comparison(OLD, YOUNG, 1 / 3, method="pc")], OPEN),
        ([comparison(OLD, YOUNG, 3, p=0.5, p_value=0.01)], OPEN),
        ([comparison(OLD, YOUNG, 1 / 3)], NO),
        ([comparison(YOUNG, OLD, 3)], NO),
        ([comparison(OLD, YOUNG, 1.01, p=0.5, low=0.9, high=1.1, verdict="equivalent")], NO),
        ([comparison(OLD, YOUNG, 3, p=nan)], UNTESTED),
        ([comparison(OLD, "unknown", 3)], UNTESTED),
        ([comparison(OLD, YOUNG, 3, metric="fmr")], UNTESTED),
        ([comparison(OLD, YOUNG, 3, operating_point="fnmr=0.001")], UNTESTED),
    ],
)
def test_does_worse_needs_a_corrected_test_in_that_direction_and_none_against(rows, verdict):
    row = claims(differentials=rows)["Table 2", "Old people do worse than young: FIR (FNMR)"]
    assert row.verdict == verdict


@pytest.mark.parametrize(
    ("source", "point", "group", "versus", "text"),
    [
        ("Table 2", "fmr=0.001", OLD, YOUNG, "Old people do worse than young"),
        ("Table 2", "fmr=0.001", "non-European", "European", "Non-Europeans do worse than Europeans"),
        ("Table 3", "fnmr=0.001", OLD, YOUNG, "Old people do worse than young"),
        ("Table 3", "fnmr=0.001", "female", "male", "Women do worse than men"),
    ],
)
def test_each_group_is_judged_at_its_tables_point_and_on_each_error(source, point, group, versus, text):
    rejected_more = comparison(group, versus, 3, operating_point=point)
    accepted_less = comparison(group, versus, 1 / 3, operating_point=point, metric="fmr")
    found = claims(differentials=[rejected_more, accepted_less])
    assert found[source, f"{text}: FIR (FNMR)"].verdict == YES
    assert found[source, f"{text}: FGR (FMR)"].verdict == NO


def test_other_methods_count_if_none_of_the_papers_was_run():
    found = claims(performance=[method("own")], differentials=[comparison(method="own")])
    assert found["Table 2", "Old people do worse than young: FIR (FNMR)"].verdict == YES


@pytest.mark.parametrize(
    ("text", "group", "ratio"),
    [("Young men do best", "up to 45, male", 1 / 3), ("Old men do worst", "over 45, male", 3)],
)
def test_best_and_worst_mean_against_every_other_stated_group(text, group, ratio):
    def verdict(*rows):
        crossed = [row | {"attribute": "age x gender"} for row in rows]
        return claims(differentials=crossed)["Figure 3", text].verdict

    shown = comparison(group, "up to 45, female", ratio)
    assert verdict(shown, comparison(group, "over 45, female", ratio)) == YES
    assert verdict(shown, comparison(group, "over 45, female", ratio, p=0.5)) == OPEN
    assert verdict(shown, comparison(group, "unknown", 1 / ratio)) == YES
    assert verdict(comparison(group, "over 45, female", 1 / ratio)) == NO


@pytest.mark.parametrize(
    ("by_age", "by_gender", "it_holds", "it_fails"),
    [
        ("holds", "holds", YES, NO),
        ("holds", "fails", NO, YES),
        ("inconclusive", "fails", NO, YES),
        ("holds", "inconclusive", OPEN, OPEN),
    ],
)
def test_a_criterion_fails_if_it_does_once_and_holds_if_it_always_does(by_age, by_gender, it_holds, it_fails):
    rows = [gap("age", verdict=by_age), gap("gender", verdict=by_gender)]
    found = claims(table2=rows, table3=rows)
    assert found["Table 2", "Predictive parity holds"].verdict == it_holds
    assert found["Table 3", "Predictive parity fails"].verdict == it_fails
    assert found["Table 2", "Equalised odds fails"].verdict == UNTESTED
    other_reading = claims(table3=rows, readings={"predictive_parity_near_zfir": "holds"})
    assert other_reading["Table 3", "Predictive parity holds"].verdict == it_holds


@pytest.mark.parametrize(
    ("age", "gender", "verdict"),
    [
        ((3, 4), (3, 4), YES),
        ((0, 0.5), (0, 0.5), NO),
        ((3, 4), (0, 0.5), OPEN),
        ((1.5, 4), (1.5, 4), OPEN),
        ((3, 4), (nan, nan), UNTESTED),
    ],
)
def test_age_and_gender_gaps_exceed_regions_if_their_intervals_are_above_it(age, gender, verdict):
    rows = [gap("age", *age), gap("gender", *gender), gap("region", 1, 2)]
    assert claims(table3=rows)["Table 3", "Age and gender gaps exceed region gaps"].verdict == verdict


@pytest.mark.parametrize(
    ("by_gender", "verdict"),
    [
        ({"mainly": "head count"}, HEADS),
        ({"mainly": "the choice of pairs"}, HEADS),
        ({"mainly": "the matcher", "verdict": "inconclusive"}, HEADS),
        ({"mainly": "the matcher"}, YES),
        ({"mainly": "head count", "equal_base_rate_verdict": "fails"}, YES),
    ],
)
def test_a_criterion_that_fails_by_head_count_alone_is_not_simply_supported(by_gender, verdict):
    rows = [gap("age", verdict="fails", mainly="head count"), gap("gender", verdict="fails") | by_gender]
    assert claims(table3=rows)["Table 3", "Predictive parity fails"].verdict == verdict


def test_nor_are_gaps_that_exceed_regions_by_head_count_alone():
    rows = [gap("age", 3, 4, mainly="head count"), gap("gender", 1.5, 4), gap("region", 1, 2)]
    assert claims(table3=rows)["Table 3", "Age and gender gaps exceed region gaps"].verdict == HEADS


def proposition(scale, *rows):
    found = claims(differentials=[comparison()], impossibility=rows)
    return found["Proposition 3.3.1", f"The three criteria cannot hold together, as {scale}"]


@pytest.mark.parametrize(
    ("rows", "verdict"),
    [
        ([tolerance("the matcher"), tolerance("head count and the matcher")], YES),
        ([tolerance(), tolerance()], HEADS),
        ([tolerance(), tolerance("head count and the matcher")], HEADS),
        ([tolerance(), tolerance("chance")], OPEN),
        ([tolerance(), tolerance("the matcher or chance")], OPEN),
        ([tolerance("chance"), tolerance("")], NO),
        ([tolerance(), tolerance("", equal_base_rates=True)], HEADS),
        ([tolerance("", equal_base_rates=True)], UNTESTED),
        ([tolerance("", relative=nan, by_ratio="undefined")], UNTESTED),
    ],
)
def test_the_criteria_must_conflict_wherever_base_rates_differ_and_the_matcher_works(rows, verdict):
    assert proposition("ratios", *rows).verdict == verdict


def test_the_proposition_is_judged_on_each_scale():
    rows = [tolerance("the matcher", relative=0.9, absolute=0.008), tolerance("the matcher")]
    differences, ratios = proposition("differences", *rows), proposition("ratios", *rows)
    assert (differences.verdict, differences.value) == (NO, 0.004)
    assert (ratios.verdict, ratios.value) == (YES, 0.4)
    assert ratios.detail.endswith("head count alone gives 0.3 and shuffled labels 0.35.")
