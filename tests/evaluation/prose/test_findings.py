"""Sentences from tables that are written out here, so that each number and name can be traced."""

import numpy as np
import pandas as pd
import pytest

from veinaudit.config.audit import AuditSettings
from veinaudit.evaluation.prose.cautions import cautions
from veinaudit.evaluation.prose.findings import findings
from veinaudit.outcomes import Gate, texts

SETTINGS = AuditSettings()
AT = {"operating_point": "fmr=0.001", "method": "mc"}
ACCURACY = AT | {
    "split": "all",
    "resolved": True,
    "hter": 0.01,
    "fnmr": 0.02,
    "fnmr_low": 0.01,
    "fnmr_high": 0.04,
}
ACCURACY |= {"fmr": 0.001, "fmr_low": 0.0005, "fmr_high": 0.003, "fnmr_with_failures": np.nan}
GAP = AT | {"attribute": "age", "group": "old", "versus": "young", "metric": "fnmr", "value": 0.08}
GAP |= {"versus_value": 0.02, "ratio": 4, "low": 2, "high": 10, "p_value": 0.6, "p_adjusted": 0.6}
GAP |= {"alarm": False, "verdict": "inconclusive", "detectable_ratio": 5, "near_miss_alarm": False}
GAP |= {"near_miss_ratio": 0.5, "near_miss_low": 0.4, "near_miss_high": 0.8}
ALARM = {"alarm": True, "p_adjusted": 0.01, "verdict": "disparate"}
OLD = "'old' is wrongly rejected in 8% of its genuine pairs and 'young' in 2%"
GROUP = {"attribute": "age", "group": "old", "subjects": 30, "under_10_percent": False}
NO_ALARM = "By age there is no alarm at this threshold, but nor are the groups shown to fare alike."
SEEMS = f"The group that seems to be served worst: {OLD}, a ratio of 4 (2 to 10)."
POWER = "With 80% power, a study of this size detects at best a ratio of 5 in false non-matches."
FITTED = {"method": "mc", "fnmr_at_fmr_0.001": 0.02, "fnmr_at_fmr_0.001_low": 0.005}
FITTED |= {"fnmr_at_fmr_0.001_high": 0.09}
PAIRED = {
    "method": "pc",
    "baseline": "mc",
    "measure": "fnmr_at_fmr_0.001",
    "difference": 1,
    "p_adjusted": 0.3,
}
ADJUSTED = {
    name: GAP[name] for name in ("method", "operating_point", "attribute", "group", "versus", "metric")
}
ADJUSTED |= {
    "adjusted_for": "quality",
    "ratio": 1.5,
    "low": 0.8,
    "high": 3,
    "p_adjusted": 0.5,
    "alarm": False,
}


def table(usual, *changes):
    return pd.DataFrame([usual | change for change in changes or [{}]])


def found(settings=SETTINGS, outcome=Gate.PASSED, **tables):
    usual = {"operating_points": table(ACCURACY), "differentials": table(GAP), "cohort": table(GROUP)}
    return findings(usual | {"performance": table(FITTED)} | tables, settings, outcome)


def on_gaps(*changes, settings=SETTINGS, **tables):
    gaps = table(GAP, *changes)
    performance = table(FITTED, *({"method": method} for method in {"mc", *gaps.method}))
    return found(settings, differentials=gaps, performance=performance, **tables)[1:]


def test_accuracy_at_a_fitted_threshold_has_the_limits_that_allow_for_it():
    assert found()[0] == (
        "At the threshold that accepts at most 0.1% of impostor pairs, the matcher wrongly rejects "
        "2% (0.5% to 9%) of genuine pairs."
    )


def test_accuracy_is_that_of_the_main_point_on_the_evaluation_split():
    points = table(
        ACCURACY,
        {"method": "pc", "hter": 0.2, "fnmr": 0.004, "split": "evaluation", "resolved": False},
        {"method": "sift", "hter": 0, "split": "development"},
        {"method": "sift", "hter": 0, "operating_point": "eer"},
        {"split": "evaluation"},
    )
    assert found(operating_points=points, ranking=table(PAIRED))[0].endswith(
        "pairs, mc wrongly rejects 2% (1% to 4%) of genuine pairs and wrongly accepts 0.1% (0.05% to 0.3%) "
        "of impostor pairs. There are too few pairs to resolve that target, so the threshold allows no such "
        "error. No method is shown to be more accurate than another: pc rejects 0.4%."
    )


@pytest.mark.parametrize(
    ("rows", "ending"),
    [
        ([{"p_adjusted": 0.01}], "In a paired test, mc is shown to be more accurate than pc."),
        ([{}, {"measure": "eer", "p_adjusted": 0.01}], "more accurate than another: pc rejects 3%."),
        (
            [{"p_adjusted": np.nan}, {"measure": "eer", "p_adjusted": 0.01, "difference": -1}],
            "By the EER, pc is shown to be more accurate than mc.",
        ),
    ],
)
def test_methods_are_ranked_by_the_main_measure_unless_it_has_no_test(rows, ending):
    points = table(ACCURACY, {"method": "pc", "fnmr": 0.03}, {})
    assert found(operating_points=points, ranking=table(PAIRED, *rows))[0].endswith(ending)


@pytest.mark.parametrize(
    ("verdict", "size"),
    [
        ("disparate", "The gap is shown to lie outside the band of 0.8 to 1.25."),
        ("equivalent", "The gap is real but small: it lies within the band of 0.8 to 1.25."),
        ("inconclusive", "The difference is real, but may lie within the band of 0.8 to 1.25."),
    ],
)
def test_an_alarm_puts_the_worse_group_first(verdict, size):
    clearest = f"The group most clearly served worse: {OLD}, a ratio of 4 (2 to 10)."
    expected = [f"Error rates differ by age (an alarm). {clearest} {size}"]
    assert on_gaps(ALARM | {"verdict": verdict}) == expected
    turned = {"group": "young", "versus": "old", "value": 0.02, "versus_value": 0.08}
    assert on_gaps(ALARM | turned | {"verdict": verdict, "ratio": 0.25, "low": 0.1, "high": 0.5}) == expected


def test_the_clearest_alarm_is_disparate_then_furthest_from_1_then_most_significant():
    [sentence] = on_gaps(
        ALARM | {"method": "a", "low": 3, "verdict": "inconclusive"},
        ALARM | {"method": "b", "low": 1.9, "p_value": 0.001, "group": "child"},
        ALARM | {"method": "c", "p_value": 0.02},
        ALARM | {"method": "d", "p_value": 0.01},
        ALARM | {"method": "d", "metric": "fmr", "ratio": 0.5, "low": 0.4, "high": 0.625},
        {"method": "e"},
    )
    assert sentence == (
        "Error rates differ by age for a, b, c and d (an alarm). The group most clearly served worse: with "
        f"d, {OLD}, a ratio of 4 (2 to 10). The gap is shown to lie outside the band of 0.8 to 1.25. The "
        "same error is also shown to be commoner for 'child' than for some other group. The other error "
        "differs too: with d, 'young' is wrongly accepted in 2% of its impostor pairs and 'old' in 8%, a "
        "ratio of 2 (1.6 to 2.5)."
    )


def test_no_alarm():
    assert on_gaps({}, {"ratio": 1.1, "low": 0.9, "detectable_ratio": 7}) == [f"{NO_ALARM} {SEEMS} {POWER}"]
    assert on_gaps({"detectable_ratio": np.nan, "ratio": np.inf, "low": 0.5}) == [
        f"{NO_ALARM} The group that seems to be served worst: {OLD}. A study of this size is unlikely to "
        "detect even a large gap."
    ]
    assert on_gaps({"verdict": "equivalent"}) == [
        "Error rates are equivalent across age: every ratio is shown to lie within 0.8 to 1.25."
    ]
    [sentence] = on_gaps({}, {"metric": "fmr", "verdict": "equivalent", "low": 0.9})
    assert "In false matches the groups are equivalent" in sentence
    assert on_gaps({"p_adjusted": np.nan}) == [
        "No groups were compared: that takes two groups of at least 3 people. "
        "These results say nothing about fairness."
    ]


def test_near_misses_and_other_points_are_marked_as_such():
    others = [ALARM | {"operating_point": "eer"}, ALARM | {"operating_point": "fmr=0.01", "low": 3}]
    assert on_gaps({"near_miss_alarm": True}, *others) == [
        f"{NO_ALARM} {SEEMS} Near misses differ (an alarm of their own): 'young' comes close to being "
        "wrongly rejected 2 (1.2 to 2.5) times as often as 'old'. There are alarms at other operating "
        f"points, each corrected on its own: at fmr=0.01, {OLD}, a ratio of 4 (3 to 10), with an alarm at "
        f"eer too. {POWER}"
    ]
    assert "other operating points" not in on_gaps(ALARM, *others)[0]


@pytest.mark.parametrize(
    ("crude", "adjusted", "ending"),
    [
        (ALARM, {}, "at least part of the gap goes with quality. That explains it and does not excuse it"),
        (ALARM, {"high": 5}, "the data cannot tell how much of the gap goes with quality."),
        (ALARM, {"alarm": True}, "quality does not explain all of the gap."),
        (ALARM, {"alarm": True, "ratio": 0.5}, "where quality is the same, the gap is the other way round"),
        ({}, {"alarm": True}, "the groups differ where quality is the same (an alarm)."),
    ],
)
def test_an_adjusted_gap(crude, adjusted, ending):
    _, sentence = on_gaps(crude, adjusted=table(ADJUSTED, adjusted))
    assert sentence.startswith(
        "Adjusted for quality, the ratio of false non-matches between 'old' and 'young'"
    )
    assert f"against 4 unadjusted: {ending}" in sentence


def test_an_adjusted_gap_without_an_alarm_is_given_only_if_it_was_asked_for():
    turned = table(ADJUSTED, {"group": "young", "versus": "old", "ratio": 0.5, "low": 0.2, "high": 1.25})
    assert len(on_gaps({}, adjusted=turned)) == 1
    _, sentence = on_gaps({}, adjusted=turned, settings=AuditSettings(adjust_for="quality"))
    assert sentence.endswith("'old' and 'young' is 2 (0.8 to 5), against 4 unadjusted: neither is an alarm.")


def test_a_gap_that_cannot_be_adjusted_is_said_to_be_so():
    _, sentence = on_gaps(ALARM, adjusted=table(ADJUSTED, {"ratio": np.nan, "p_adjusted": np.nan}))
    assert sentence.startswith("The two groups have too little in common in quality")
    _, sentence = on_gaps(ALARM, settings=AuditSettings(adjust_for="Age"))
    assert sentence.startswith("Nothing was adjusted for Age")


def test_the_few_who_make_the_errors():
    few = GAP | {"unit": "person", "units": 2, "their_errors": 30, "errors": 40, "ratio_without": 1.1}
    _, sentence = on_gaps(ALARM, concentration=table(few, {}, {"group": "young"}))
    assert sentence.startswith(
        "A few make most of the errors: 2 people make 30 of the 40 false non-matches of 'old', without whom "
        "its ratio to 'young' is 1.1 and not 4. Any"
    )


def test_alarms_come_first_and_crossings_are_named_only_with_one():
    quiet = [{"attribute": name} for name in ["a x b", *"abcdef"]]
    alarms = [ALARM | {"attribute": name} for name in ("age", "age x a", "b x c")]
    openings = [sentence.split(" there ")[0].split(" (an")[0] for sentence in on_gaps(*quiet, *alarms)]
    assert openings == [
        "Error rates differ by age",
        "Error rates also differ by age x a, which overlaps with the above.",
        "Error rates differ by b x c",
        "By a",
        "By b",
    ]


def test_small_groups_are_named():
    small = [{"group": name, "subjects": 4, "under_10_percent": True} for name in "abcdef"]
    cohort = table(GROUP, {}, small[0] | {"attribute": "a x b", "group": "z"}, *small)
    assert found(cohort=cohort)[-1] == (
        "Some groups hold under 10% of the people, so less is known about them: "
        "'a' (4), 'b' (4), 'c' (4), 'd' (4) and 2 others."
    )


BEYOND = "more than 2 times another's"
UNDECIDED = f"Release gate undecided: the data cannot tell whether a group's error rate is {BEYOND}"


@pytest.mark.parametrize(
    ("outcome", "parts", "sentence"),
    [
        (Gate.PASSED, ["within the limit"], f"Release gate passed: no group's error rate is {BEYOND}."),
        (
            Gate.FAILED,
            ["cannot tell", "over the limit"],
            f"Release gate failed: a group's error rate is shown to be {BEYOND} (FNMR by site1).",
        ),
        (
            Gate.UNDECIDED,
            ["cannot tell", "within the limit"],
            f"{UNDECIDED} (1 of 2 comparisons are too uncertain).",
        ),
        (Gate.UNDECIDED, ["within the limit"], f"{UNDECIDED} (there are groups too small to compare)."),
        (Gate.UNDECIDED, [], f"{UNDECIDED} (there are no two groups to compare)."),
    ],
)
def test_the_gate_comes_first(outcome, parts, sentence):
    gate = pd.DataFrame(
        {"outcome": parts, "metric": "fnmr", "attribute": [f"site{n}" for n in range(len(parts))]}
    )
    assert found(AuditSettings(max_ratio=2), outcome, gate=gate)[0] == sentence


def test_cautions():
    performance = table({"method": "mc", "unscored_genuine": 0, "unscored_impostor": 0})
    tables = {"performance": performance, "operating_points": table(ACCURACY)}
    assert cautions(tables) == cautions(tables | {"data_checks": table({"suspect_pairs": 0})}) == []
    tables = {
        "performance": performance.assign(unscored_genuine=3, unscored_impostor=1200),
        "operating_points": table(ACCURACY, {"operating_point": "eer"}, {"resolved": False}),
        "data_checks": pd.DataFrame({"suspect_pairs": [2, 7]}),
    }
    assert texts(cautions(tables)) == [
        "mc: 1,203 pairs have no score, 3 of them genuine. They are counted as failures, apart from the "
        "error rates.",
        "There are too few pairs to resolve fmr=0.001: "
        "the threshold there is the one that allows no such error.",
        "Impostor pairs that score like two samples of one finger: up to 7 for one method. Check their "
        "labels (listed under private/), since one wrong label can ruin the low-FMR figures.",
    ]


def test_of_equal_rates_neither_is_called_worse():
    assert on_gaps({"ratio": 1}) == [f"{NO_ALARM} {POWER}"]
