import numpy as np
import pandas as pd
import pytest

from veinaudit.config.audit import AuditSettings
from veinaudit.errors import InputError
from veinaudit.evaluation.cohort import group_people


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
    labels, notes = group_people(people, settings)
    assert list(labels.age) == ["up to 45", "up to 45", "over 45 to 60", "over 60", "unknown", "up to 45"]
    assert list(labels.region) == ["Europe", "Europe", "rest", "unknown", "rest", "Europe"]
    assert list(labels["age x region"][2:5]) == ["over 45 to 60, rest", "unknown", "unknown"]
    assert labels.height.nunique() == 2 and "name" not in labels and "'name'" in notes[0].text
    for attributes, message in ((["name"], "identify people"), (["eyes"], "no attribute 'eyes'")):
        with pytest.raises(InputError, match=message):
            group_people(people, AuditSettings(attributes=attributes))
    with pytest.raises(InputError, match="201 groups, and the limit is 200"):
        group_people(pd.DataFrame({"site": np.arange(1000) % 201}), AuditSettings())


SIX = pd.DataFrame({"age": [20.0, 60.0] * 3, "site": list("aabbcc"), "note": None})


@pytest.mark.parametrize(
    ("people", "settings", "message"),
    [
        (
            SIX,
            {"attributes": ["eyes"]},
            "The people have no attribute 'eyes'. Their attributes are: age, site, note.",
        ),
        (
            SIX[[]],
            {"cuts": {"eyes": [1]}},
            "The people have no attribute 'eyes'. Their attributes are: none.",
        ),
        (SIX, {"cuts": {"site": [1]}}, "'site' is cut into ranges, but 'a' is no plain number."),
        (
            SIX,
            {"intersections": ["age,Age"]},
            "An intersection needs two or more attributes, not ['age', 'Age'].",
        ),
        (
            SIX.assign(overall="a"),
            {},
            "Rename the attribute 'overall': the tables use that name for everybody.",
        ),
    ],
)
def test_refusals(people, settings, message):
    with pytest.raises(InputError) as refusal:
        group_people(people, AuditSettings(**settings))
    assert str(refusal.value) == message


def test_columns_that_are_left_out_get_a_note():
    people = SIX.drop(columns="age").assign(desk=list("aabbcd"))
    labels, notes = group_people(people, AuditSettings(age_cuts=[30]))
    assert list(labels) == ["site"]
    assert [note.text for note in notes] == [
        "The column 'note' is not audited: it is empty.",
        "The column 'desk' is not audited: its values describe single people, not groups.",
        "The age cuts have no effect, since the people have no age in years.",
    ]


def test_a_column_that_is_asked_for_needs_one_group_of_three():
    asked = AuditSettings(attributes=["desk"])
    assert group_people(pd.DataFrame({"desk": list("aaabcd")}), asked)[0].desk.nunique() == 4
    with pytest.raises(InputError, match="identify people"):
        group_people(pd.DataFrame({"desk": list("aab")}), asked)
