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
