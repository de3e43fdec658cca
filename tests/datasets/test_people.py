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
        {"gender": ["female_feminine", "Men", "non-binary", "F (female)"]},
        {"age": [30.5, 61, "prefer not to say", 45]},
        {"age": [30.5, 61, "keine Angabe", 45]},
        {"age": [30.5, 61, -9, 45]},
        {"age": [30.5, 61, 999, 45]},
        {"age": ["30.5 years", "061Y", "", "45 yrs"]},
        {"subject": [f"{number:.18e}" for number in range(1, 5)]},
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
    assert "1 person with no data" in notes and "'badge'" in notes and "'NA'" not in notes
    assert "'NA' is read as a group" in texts(read_people(CLEAN.assign(region="NA"), SUBJECTS).notes)[-1]
    assert "004" not in notes
    assert "badge" in read_people(table, SUBJECTS, keep=["Badge"]).table


def test_all_problems_come_at_once():
    table = pd.concat([CLEAN.assign(age=[1985, 30, "3o", 45]), CLEAN[3:].assign(gender="m")])
    with pytest.raises(InputError) as error:
        read_people(table, [*SUBJECTS, "005"])
    causes = ["row 1: age '1985'", "year of birth", "row 3: age '3o'"]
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


@pytest.mark.parametrize("header", ["Corpus Key", "ID", "Name", "Unnamed: 0", ""])
def test_the_key_is_the_column_that_holds_the_subjects(header, tmp_path):
    table = CLEAN.rename(columns={"subject": header}).assign(**{"Photo ID": list("wxyz")})[::-1]
    table[["Photo ID", "age", header, "gender", "region"]].to_csv(tmp_path / "people.csv", index=False)
    pd.testing.assert_frame_equal(
        read_people(tmp_path / "people.csv", SUBJECTS).table, CLEAN.set_index("subject")
    )


def test_a_count_of_rows_does_not_stand_in_for_a_missing_person():
    table = pd.DataFrame({"No": [1, 2, 3, 4], "Participant": [4, 3, 2, 9], "age": 30})
    with pytest.raises(InputError, match="no row for 1 subject in the data: 001"):
        read_people(table, SUBJECTS)
    with pytest.raises(InputError, match="No column of The table holds the data's subjects"):
        read_people(table.rename(columns={"Participant": "Who"}), ["a", "b"])


@pytest.mark.parametrize("first", ["", "000 f\n"])
def test_a_table_with_no_header_is_read_only_if_its_words_tell(first, tmp_path):
    (tmp_path / "spk2gender").write_text(first + "001 f\n002 m\n003 f\n004 m\n")
    assert read_people(tmp_path / "spk2gender", SUBJECTS).table.to_dict("list") == {
        "gender": ["female", "male"] * 2
    }
    (tmp_path / "spk2site").write_text(first + "001 f\n002 north\n003 f\n004 north\n")
    with pytest.raises(InputError, match="no header"):
        read_people(tmp_path / "spk2site", SUBJECTS)


def test_a_row_for_each_image():
    table = pd.concat([CLEAN.assign(view=view) for view in ("palm", "back")])
    people, notes = read_people(table, SUBJECTS)
    pd.testing.assert_frame_equal(people, CLEAN.set_index("subject"))
    assert "'view' varies within a person" in " ".join(texts(notes))


def test_bands_of_age_are_groups_but_dates_are_not():
    bands = ["20-29", "Sixties", "20-29", "65+"]
    assert read_people(CLEAN.assign(age=bands), SUBJECTS).table["age"].tolist() == bands
    with pytest.raises(InputError, match="not a number of years"):
        read_people(CLEAN.assign(age="1980-01-02"), SUBJECTS)


def test_spellings_of_one_group():
    table = CLEAN.assign(
        region=["Non-European", "non european", "Non-European", "Europe"], blood=["A", "A-"] * 2
    )
    people = read_people(table.assign(gender=list("HMHM")), SUBJECTS).table
    assert people.nunique().to_dict() == {"age": 3, "gender": 2, "region": 2, "blood": 2}
    assert "male" not in set(people["gender"])  # hombre and mujer


def test_speakers_as_shipped(real_data):
    trials = read_table(real_data / "voice-scores/scores.csv.gz").cells
    people, notes = read_people(real_data / "voice-scores/speakers.csv", trials["ref_file"].str[:7].unique())
    assert people["gender"].value_counts().to_dict() == {"male": 664, "female": 526}
    assert "nationality" in people and "61 people" in notes[-1].text
