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
ACCURACY |= {"fmr": 0.001, "fmr_low": 0.0005, "fmr_high": 0.003}
GAP = AT | {"attribute": "age", "group": "old", "versus": "young", "metric": "fnmr", "value": 0.08}
GAP |= {"versus_value": 0.02, "ratio": 4, "low": 2, "high": 10, "p_value": 0.6, "p_adjusted": 0.6}
GAP |= {"alarm": False, "verdict": "inconclusive", "people_needed": np.nan}
ALARM = {"alarm": True, "p_adjusted": 0.01, "verdict": "disparate"}
OLD = "the group 'old' is wrongly rejected in 8% of its genuine pairs and 'young' in 2%"
GROUP = {"attribute": "age", "group": "old", "subjects": 30, "under_10_percent": False}
NO_DIFFERENCE = "No difference by age was detected, but nor are the groups shown to fare alike."


def table(usual, *changes):
    return pd.DataFrame([usual | change for change in changes or [{}]])


def found(settings=SETTINGS, outcome=Gate.PASSED, **tables):
    usual = {"operating_points": table(ACCURACY), "differentials": table(GAP), "cohort": table(GROUP)}
    return findings(usual | tables, settings, outcome)


def on_gaps(*changes):
    return found(differentials=table(GAP, *changes))[1:]


def test_accuracy_is_that_of_the_main_point_on_the_evaluation_split():
    assert found()[0] == (
        "At the threshold that accepts at most 0.1% of impostor pairs, the matcher wrongly rejects "
        "2% (1% to 4%) of genuine pairs and wrongly accepts 0.1% (0.05% to 0.3%) of impostor pairs."
    )
    points = table(
        ACCURACY,
        {"method": "lbp", "hter": 0.2, "fnmr": 0.4, "split": "evaluation", "resolved": False},
        {"method": "pc", "hter": 0.1, "split": "evaluation"},
        {"method": "sift", "hter": 0, "split": "development"},
        {"method": "sift", "hter": 0, "operating_point": "eer"},
        {"split": "evaluation"},
    )
    sentence = found(operating_points=points)[0]
    assert "pairs, the most accurate method, mc, wrongly rejects 2% " in sentence
    assert sentence.endswith(
        "pairs. The least accurate, lbp, wrongly rejects 40%. There are too few pairs to resolve that "
        "target, so the threshold allows no such error."
    )


@pytest.mark.parametrize(
    ("verdict", "size"),
    [
        ("disparate", "The gap is shown to lie outside the band of 0.8 to 1.25."),
        ("equivalent", "The gap is real but small: it lies within the band of 0.8 to 1.25."),
        (
            "inconclusive",
            "The difference is real, but its size is inconclusive: "
            "it may lie within the band of 0.8 to 1.25.",
        ),
    ],
)
def test_an_alarm_puts_the_worse_group_first(verdict, size):
    expected = [
        f"Error rates differ by age (an alarm). The clearest case: {OLD}, a ratio of 4 (2 to 10). {size}"
    ]
    assert on_gaps(ALARM | {"verdict": verdict}) == expected
    turned = {"group": "young", "versus": "old", "value": 0.02, "versus_value": 0.08}
    assert on_gaps(ALARM | turned | {"verdict": verdict, "ratio": 0.25, "low": 0.1, "high": 0.5}) == expected


def test_the_clearest_alarm_is_disparate_then_furthest_from_1_then_most_significant():
    [sentence] = on_gaps(
        ALARM | {"method": "a", "low": 3, "verdict": "inconclusive"},
        ALARM | {"method": "b", "low": 1.9, "p_adjusted": 0.001},
        ALARM | {"method": "c", "p_adjusted": 0.02},
        ALARM | {"method": "d"},
        ALARM | {"method": "d", "metric": "fmr", "ratio": 0.5, "low": 0.4, "high": 0.6},
        {"method": "e"},
    )
    assert sentence == (
        f"Error rates differ by age for a, b, c and d (an alarm). The clearest case: with d, {OLD}, a ratio "
        "of 4 (2 to 10). The gap is shown to lie outside the band of 0.8 to 1.25. The other error differs "
        "too: with d, the group 'young' is wrongly accepted in 2% of its impostor pairs and 'old' in 8%."
    )


def test_no_alarm():
    assert on_gaps({}, ALARM | {"operating_point": "eer"}, {"verdict": "equivalent"}) == [NO_DIFFERENCE]
    assert on_gaps({"verdict": "equivalent"}) == [
        "Error rates are equivalent across age: every ratio is shown to lie within 0.8 to 1.25."
    ]
    near = {"p_value": 0.1, "p_adjusted": 0.4, "ratio": np.inf, "people_needed": 9000}
    assert on_gaps({"people_needed": 200, "method": "pc"}, near, {"people_needed": 1500}, {}) == [
        f"{NO_DIFFERENCE} The nearest to an alarm: with mc, {OLD}. "
        "Settling a typical comparison would take about 1,500 people."
    ]
    assert on_gaps({"p_adjusted": np.nan}) == [
        "No groups were compared: that takes two groups of at least 3 people. "
        "These results say nothing about fairness."
    ]


def test_alarms_come_first_and_crossings_are_named_only_with_one():
    quiet = [{"attribute": name} for name in ["a x b", *"abcdef"]]
    alarms = [ALARM | {"attribute": name} for name in ("age", "age x a", "b x c")]
    openings = [sentence.split(" was ")[0].split(" (an")[0] for sentence in on_gaps(*quiet, *alarms)]
    assert openings == [
        "Error rates differ by age",
        "Error rates also differ by age x a, which overlaps with the above.",
        "Error rates differ by b x c",
        "No difference by a",
        "No difference by b",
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


def test_equal_rates_keep_their_groups():
    [sentence] = on_gaps({"p_adjusted": 0.4, "ratio": 1})
    assert "the group 'old' is" in sentence
