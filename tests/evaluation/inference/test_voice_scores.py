"""Intervals and tests on real scores, against values that were worked out by another program.

That program took each looser threshold exactly, and the audit takes it from bin edges.
"""

import pytest
from comparisons.scores.studies import read
from pytest import approx
from scipy.stats import beta, norm, t

from veinaudit.config.audit import AuditSettings
from veinaudit.datasets.people import read_people
from veinaudit.evaluation.audit import evaluate
from veinaudit.evaluation.prose.wording import select


@pytest.fixture(scope="module")
def tables(real_data):
    folder = real_data / "voice-scores"
    options = {"reference": "ref_file", "probe": "com_file", "score": "sc", "label": "lab", "subject_part": 1}
    trials = read(folder / "scores.csv.gz", **options).trials
    people = read_people(folder / "speakers.csv", trials["matcher"].subjects).table
    return evaluate(trials, people[["gender"]], AuditSettings(operating_points=("fmr=0.001",))).tables


@pytest.mark.parametrize(
    ("metric", "group", "lower_size", "upper_size", "low", "high"),
    [
        ("fnmr", "female", 2371.4, 2365.0, 0.148614, 0.178801),
        ("fnmr", "male", 4057.2, 4043.6, 0.156143, 0.179388),
        ("fmr", "female", 18_289, 10_699, 0.000928, 0.002335),
        ("fmr", "male", 60_659, 37_195, 0.000508, 0.001029),
    ],
)
def test_each_groups_interval(tables, metric, group, lower_size, upper_size, low, high):
    [row] = select(tables["groups"], metric=metric, group=group).itertuples()
    shrink = (norm.ppf(0.975) / t.ppf(0.975, row.subjects - 1)) ** 2
    assert row.low == approx(low, abs=5e-7)
    assert row.low == approx(
        beta.ppf(0.025, row.value * lower_size, (1 - row.value) * lower_size + 1), rel=2e-5
    )
    assert (row.effective_trials * shrink, row.high) == approx((upper_size, high), rel=0.02)


def test_the_ratio_of_fmr_and_of_its_near_misses(tables):
    [row] = select(tables["differentials"], metric="fmr", group="female").itertuples()
    assert row.ratio == approx(2.02, abs=0.005)
    assert (row.near_miss_ratio, row.near_miss_low, row.near_miss_high) == approx(
        (1.38, 1.14, 1.68), rel=0.02
    )
    assert (row.low, row.high) == approx((1.17, 3.56), rel=0.02)
    # Of 1,999 shuffles, 10 are expected in a tail of 0.005.
    assert 0.002 < row.p_value < 0.025
    assert row.near_miss_alarm
