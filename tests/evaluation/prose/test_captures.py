"""Sentences on the images, from tables that are written out here."""

import numpy as np
import pandas as pd
import pytest

from veinaudit.evaluation.inference.quality import change_without, is_marked
from veinaudit.evaluation.prose.captures import capture_cautions, capture_findings

RATE = {
    "method": "mc",
    "metric": "fnmr",
    "value": 0.04,
    "value_without": 0.01,
    "change": -0.75,
    "marked": True,
}
STILL = {"value_without": 0.04, "change": 0, "marked": False}
LISTED = "20 of the 1,000 evaluated images are listed for review in private/review.csv"
NO_RATE = "Some are listed for matching badly, so that is no rate to report."
FALLS = f"No image was discarded, but without the listed ones the FNMR would fall from 4% to 1%. {NO_RATE}"
SPREAD = "The list is spread over the groups: none holds most of it out of proportion to its size."
UNDECIDED = "Too few people are concerned to say whether the list falls mostly on one group."
WITHHELD = (None, None, None)


def tables(rates=({},), listed=20, people=10, **attributes):
    """Each group is given as its images, its listed images, and the people of those."""
    rows = [("overall", "all", 1000, listed, people)]
    for attribute, groups in attributes.items():
        rows += [(attribute, name, *counts) for name, counts in zip("abc", groups, strict=False)]
    counts = ["images", "doubtful", "doubtful_subjects"]
    quality = pd.DataFrame(rows, columns=["attribute", "group", *counts]).astype(
        dict.fromkeys(counts, "Int64")
    )
    return {"quality": quality, "doubtful_images": pd.DataFrame([RATE | rate for rate in rates])}


def said(given, turned=0):
    return list(capture_findings(given, turned)), list(capture_cautions(given))


def test_nothing_is_said_without_captures_or_without_a_list():
    assert said({}) == said(tables([STILL], listed=0)) == ([], [])


@pytest.mark.parametrize(("turned", "start", "were"), [(1, "1 image", "was"), (1200, "1,200 images", "were")])
def test_turned_images_are_announced(turned, start, were):
    sentence = (
        f"{start} {were} stored turned, mirrored or inverted, and {were} put right before scoring. "
        "--as-given switches that off."
    )
    assert said(tables([STILL], listed=0), turned) == ([sentence], [])


def test_a_short_list_that_moves_nothing_is_a_note():
    assert said(tables([STILL])) == ([], [f"{LISTED}, with no marked effect on the overall error rates."])
    assert said(tables([STILL], listed=1))[1][0].startswith("1 of the 1,000 evaluated images is listed")
    assert said(tables([STILL], listed=99))[0] == []


def test_a_marked_change_is_a_finding_and_the_largest_is_quoted():
    assert said(tables()) == ([f"{LISTED}. {FALLS}"], [])
    rates = [{"change": -0.2}, {"method": "pc", "metric": "fmr"}, {"change": 0.9, "marked": False}]
    assert said(tables(rates))[0] == [f"{LISTED}. {FALLS.replace('the FNMR', 'the FMR of pc')}"]


def test_a_tenth_of_the_images_is_a_finding_whatever_it_moves():
    listed = LISTED.replace("20", "100")
    assert said(tables([STILL, STILL | {"change": np.nan}], listed=100)) == ([f"{listed}."], [])
    [sentence], _ = said(tables([STILL | {"change": 0.25, "value_without": 0.05}], listed=100))
    assert sentence.endswith(f"the FNMR would rise from 4% to 5%. {NO_RATE}")


@pytest.mark.parametrize(
    ("counts", "marked"),
    [
        ((1000, 10_000, 109, 100), True),  # falls by exactly a tenth
        ((1000, 10_000, 108, 100), False),
        ((100, 1000, 36, 200), False),  # falls by exactly the pairs' share
        ((100, 1000, 37, 200), True),
        ((100, 1000, 0, 200), False),  # rises by a quarter
        ((0, 1000, 0, 200), False),
        ((100, 1000, 100, 1000), False),
    ],
)
def test_a_change_is_marked_from_a_tenth_and_beyond_the_share_of_the_pairs(counts, marked):
    errors, trials, their_errors, their_trials = np.array(counts, float)
    change = change_without(errors, trials, their_errors, their_trials)
    assert is_marked(change, their_trials / trials) == marked


def mostly(group, attribute, of_list, of_images):
    return (
        f"The list falls mostly on the group '{group}' by {attribute}, which has {of_list}% of the list and "
        f"{of_images}% of all images."
    )


@pytest.mark.parametrize(
    ("given", "ending"),
    [
        ({"age": [(700, 5, 4), (300, 15, 3)]}, mostly("b", "age", 75, 30)),
        (
            {"age": [(700, 5, 4), (300, 15, 6)], "site": [(100, 12, 4), (900, 8, 6)]},
            mostly("a", "site", 60, 10),
        ),
        ({"listed": 60, "age": [(850, 60, 10), (150, 0, 0)]}, mostly("a", "age", 100, 85)),
        ({"age": [(900, 18, 8), (100, 2, 2)]}, SPREAD),  # merely large
        ({"listed": 600, "age": [(500, 399, 5), (500, 201, 5)]}, SPREAD),  # not twice as often
        ({"age": [(100, 10, 4), (450, 5, 3), (450, 5, 3)]}, SPREAD),  # not most of the list
        ({"age": [(500, 10, 5), (490, 9, 4), WITHHELD]}, SPREAD),
        ({"age": [(900, 20, 10), (100, 0, 0)]}, UNDECIDED),  # within chance
        ({"age": [(700, 5, 4), (300, 15, 2)]}, UNDECIDED),  # two people's images
        ({"people": 2, "age": [(500, 10, 1), (500, 10, 1)]}, UNDECIDED),
        ({"age": [(980, 4, 4), WITHHELD]}, UNDECIDED),
        ({"age": [(1000, 20, 10)]}, FALLS),  # no two groups
    ],
)
def test_whom_the_list_falls_on(given, ending):
    [sentence], _ = said(tables(**given))
    assert sentence.endswith(f". {ending}")
