"""The sentences on the three criteria, from rows that are written out here."""

import numpy as np
import pandas as pd
import pytest

from veinaudit.config.audit import AuditSettings
from veinaudit.evaluation.prose.conflict import conclusions, conflict_findings

SETTINGS = AuditSettings()
KEY = {"operating_point": "fmr=0.001", "method": "mc", "attribute": "age"}
ROW = KEY | {"equal_base_rates": False, "limit_absolute": 0.01, "limit_relative": 0.25}
ROW |= {"by_difference": "holds", "cause_absolute": "", "absolute": 0.00372, "head_count_absolute": 0.0016}
ROW |= {"shuffled_absolute": 0.006, "shuffled_absolute_low": 0.002, "shuffled_absolute_high": 0.03}
ROW |= {"by_ratio": "fails", "cause_relative": "head count", "relative": 0.456, "head_count_relative": 0.27}
ROW |= {"shuffled_relative": 0.3, "shuffled_relative_low": 0.23, "shuffled_relative_high": np.inf}
ACCEPTANCE = KEY | {"metric": "acceptance", "mainly": "head count"}
CRITERION = KEY | {"basis": "observed", "criterion": "equalised_odds", "by_ratio": "fails"}
CRITERION |= {"verdict": "inconclusive"}
DIFFERENCES = (
    "As differences (under 0.01), the three fairness criteria (equalised odds, statistical parity, "
    "predictive parity)"
)
RATIOS = "As ratios (within 25%), the three criteria"


def table(usual, changes):
    return pd.DataFrame([usual | change for change in changes])


def conclusion(criteria=({},), **row):
    tables = {"impossibility": table(ROW, [row]), "criteria": table(CRITERION, criteria)}
    [text] = conclusions(tables, SETTINGS)
    return text


def test_a_conclusion_answers_on_each_scale_beside_its_controls():
    assert conclusion() == (
        "mc by age. As differences, the criteria can hold together: the smallest gap is 0.0037 (head count "
        "alone 0.0016; shuffled labels 0.006, from 0.002 to 0.03). As ratios, the criteria cannot hold "
        "together, because of head count: the smallest gap is 45.6% (head count alone 27%; shuffled labels "
        "30%, from 23% to infinity). At fmr=0.001, none of the three falls within the band."
    )


@pytest.mark.parametrize(
    ("row", "words"),
    [
        (
            {"cause_relative": "chance"},
            "cannot hold together, though they miss by no more than chance gives:",
        ),
        ({"cause_relative": "the matcher"}, "cannot hold together, because of the matcher:"),
        ({"shuffled_relative_low": np.nan}, "45.6% (head count alone 27%)."),
        ({"equal_base_rates": True}, "The base rates are equal, so the criteria need not conflict. As"),
        ({"by_difference": "undefined"}, "it is trivial or makes no false match. At"),
    ],
)
def test_other_conclusions(row, words):
    assert words in conclusion(**row)


def test_conclusions_at_the_main_point():
    holds = {"by_ratio": "holds"}
    others = [holds | {"basis": "shuffled"}, holds | {"criterion": "equal_opportunity"}]
    one = [*others, holds | {"criterion": "predictive_parity"}]
    assert conclusion(one).endswith("At fmr=0.001, predictive parity falls within the band.")
    assert conclusion([holds, *one]).endswith("equalised odds and predictive parity fall within the band.")


def findings(*rows):
    tables = {"impossibility": table(ROW, rows), "gaps": table(ACCEPTANCE, rows)}
    return list(conflict_findings(tables | {"criteria": table(CRITERION, rows)}, SETTINGS.main_point))


def test_what_is_shown_at_the_operating_point_is_said_whatever_the_best_threshold_gives():
    sentence = "At fmr=0.001 itself, equalised odds is shown to fail by age."
    assert sentence in findings({"verdict": "fails"}, {"attribute": "gender"})
    assert sentence not in findings({"verdict": "fails", "criterion": "predictive_parity"})


def test_the_findings_answer_on_each_scale_and_leave_out_intersections():
    assert findings({}, {"method": "pc", "head_count_relative": 0.5}, {"attribute": "age x gender"}) == [
        f"{DIFFERENCES} can hold together by age.",
        f"{RATIOS} cannot hold together by age, because of head count. Head count alone leaves a gap of at "
        "least 27% by age.",
        "The gap in the share of pairs accepted by age is mainly due to head count.",
    ]


def test_methods_are_named_where_they_disagree_and_attributes_keep_their_order():
    biased = {"attribute": "site", "by_difference": "fails", "cause_absolute": "the matcher"}
    unlucky = {"method": "pc", "by_difference": "fails", "cause_absolute": "chance"}
    differences, ratios, _ = findings(biased, {}, biased | {"method": "pc"}, unlucky)
    assert differences == (
        f"{DIFFERENCES} can hold together by age (mc). They cannot by site, because of the matcher; nor by "
        "age (pc), though they miss by no more than chance gives."
    )
    assert ratios.endswith("27% by site and 27% by age.")


def test_the_acceptance_gap_is_put_down_to_head_count_if_it_is_for_most_methods():
    matcher = {"mainly": "the matcher"}
    assert findings(matcher, {"method": "pc"}, {"method": "lbp"})[2].startswith("For most methods, the gap")
    assert len(findings(matcher, {"method": "pc"})) == 2
    assert findings({}, matcher | {"attribute": "gender"})[2].startswith("The gap")


def test_findings_on_the_exceptions():
    assert findings({"by_difference": "undefined"}) == []
    assert findings({"equal_base_rates": True, "by_ratio": "holds", "cause_relative": ""}) == [
        "Groups have about the same share of genuine pairs, so the fairness criteria need not conflict.",
        f"{DIFFERENCES} can hold together by age.",
        f"{RATIOS} can hold together by age.",
    ]
