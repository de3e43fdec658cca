import numpy as np
import pandas as pd
import pytest

from veinaudit.config.points import parse_point
from veinaudit.evaluation.prose.wording import listing, number, percent, point_name, select, span


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (1.2345, "1.23"),
        (999.4, "999"),
        (1000, "1,000"),
        (-12345.6, "-12,346"),
        (-0.0, "0"),
        (0.00001234, "0.0000123"),
        (0.00000123, "1.23e-06"),
        (np.inf, "infinity"),
        (-np.inf, "-infinity"),
        (np.nan, "undefined"),
    ],
)
def test_numbers(value, text):
    assert number(value) == text


@pytest.mark.parametrize(
    ("value", "text"),
    [(0.012345, "1.23%"), (1, "100%"), (0.9996, "99.96%"), (1.0001, "100%"), (np.inf, "infinity")],
)
def test_percentages_do_not_round_nearly_all_to_all(value, text):
    assert percent(value) == text


def test_spans():
    assert span(0.01234, 0.00456, 0.0312) == "1.23% (0.46% to 3.1%)"
    assert span(2.345, 1.26, 15.4, rate=False) == "2.35 (1.3 to 15)"
    assert span(0.5, np.nan, np.nan) == "50%"
    assert span(np.nan, 0, 1) == "undefined"


def test_listings():
    found = [listing(items) for items in ("", "a", "aba", "abc", "abcdef", "abcdefg")]
    assert found == ["", "a", "a and b", "a, b and c", "a, b, c, d, e and f", "a, b, c, d, e and 2 others"]


@pytest.mark.parametrize(
    ("point", "text"),
    [
        ("eer", "the threshold where both kinds of error are equally common"),
        ("fmr=0.01", "the threshold that accepts at most 1% of impostor pairs"),
        ("fnmr=0.2", "the threshold that rejects at most 20% of genuine pairs"),
        ("threshold=-3.0", "the fixed threshold -3"),
    ],
)
def test_point_names(point, text):
    assert point_name(parse_point(point)) == text


def test_select_takes_values_lists_and_operating_points():
    table = pd.DataFrame({"point": ["eer", "fmr=0.1", "eer"], "group": ["a", "b", "c"]})
    assert list(select(table, point=parse_point("EER"), group=["b", "c"]).index) == [2]
