import numpy as np
import pandas as pd
import pytest

from veinaudit.datasets.people import read_people
from veinaudit.datasets.tables import read_table
from veinaudit.errors import InputError
from veinaudit.outcomes import texts

SUBJECTS = ["001", "002", "003", "004"]
CLEAN = pd.DataFrame(
    {
        "subject": SUBJECTS,
        "age": [30.5, 61, np.nan, 45],
        "gender": ["female", "male", "non-binary", "female"],
        "region": ["NA", "Europe", "Europe", None],
    }
)


@pytest.mark.parametrize(
    "change",
    [
        {},
        {"subject": [1, 2, 3, 4]},
        {"subject": ["1.0", "02", "3", "0004"]},
        {"gender": ["f", "M", "non-binary", " FEMALE"]},
        {"gender": ["f.", "ｍａｌｅ", "non-binary", "Woman"]},  # noqa: RUF001
        {"age": ["30,5", "61", "NA", "45"]},
        {"region": ["NA", "Europe", "europe ", "unknown"]},
        {"Full name": ["A", "A", "B", "B"], "E-mail": "a@example.org", "Date of birth": "1980"},
        {"contact": "a@example.org", "seen": "2020-01-02", "badge": ["a", "b", "c", "d"]},
        {"comment": "twin of 002", "unused": ""},
    ],
    ids=str,
)
def test_forms_give_the_clean_result(change):
    people = read_people(CLEAN.assign(**change)[::-1], SUBJECTS).table
    pd.testing.assert_frame_equal(people, CLEAN.set_index("subject"))


def test_other_attributes_and_what_is_said():
    table = CLEAN.assign(**{"Country of birth": ["x", "x", "y", "y"], "badge": list("abcd")})
    people = read_people(table, SUBJECTS[:3])
    assert list(people.table) == ["age", "gender", "region", "country_of_birth"]
    notes = " ".join(texts(people.notes))
    assert "1 person with no data" in notes and "'badge'" in notes and "'NA' is read as a group" in notes
    assert "004" not in notes
    assert "badge" in read_people(table, SUBJECTS, keep=["Badge"]).table


def test_all_problems_come_at_once():
    table = pd.concat([CLEAN.assign(age=[1985, -1, "thirty", 45]), CLEAN[3:].assign(gender="m")])
    with pytest.raises(InputError) as error:
        read_people(table, [*SUBJECTS, "005"])
    causes = ["row 1: age '1985'", "year of birth", "row 2: age '-1'", "row 3: age 'thirty'"]
    for cause in [*causes, "row 5: subject 004 has gender", "no row for 1 subject in the data: 005"]:
        assert cause in str(error.value)


@pytest.mark.parametrize(
    ("listed", "subjects"), [(["1", "01"], ["001"]), (["1"], ["01", "001"]), (["1"], ["1", "01"])]
)
def test_ambiguous_identifiers_are_refused(listed, subjects):
    with pytest.raises(InputError, match="ambiguous"):
        read_people(pd.DataFrame({"subject": listed, "age": 30}), subjects)


def test_exact_identifiers_stay_apart():
    table = pd.DataFrame({"id": ["1", "01"], "age": [20, 30]})
    people = read_people(table, ["01", "1"]).table
    assert people["age"].tolist() == [30, 20]


def test_speakers_as_shipped(real_data):
    trials = read_table(real_data / "voice-scores/scores.csv.gz")
    people, notes = read_people(real_data / "voice-scores/speakers.csv", trials["ref_file"].str[:7].unique())
    assert people["gender"].value_counts().to_dict() == {"male": 664, "female": 526}
    assert "nationality" in people and "61 people" in notes[0].text
