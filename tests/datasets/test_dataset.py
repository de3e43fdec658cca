import shutil
import unicodedata

import pandas as pd
import pytest

from veinaudit.datasets.dataset import load_dataset
from veinaudit.datasets.manifest import build_manifest
from veinaudit.errors import InputError
from veinaudit.outcomes import texts

ROWS = [
    (f"prés 设备/{subject}/{finger}_{sample}.png", subject, finger, age, gender)
    for subject, age, gender in (("2", 30, "f"), ("10", 60, "m"))
    for finger in ("left", "right")
    for sample in (1, 2, 10)
]
CLEAN = pd.DataFrame(ROWS, columns=["path", "subject", "finger", "age", "gender"])
PATTERN = "*/{subject}/{finger}_{sample}.png"


@pytest.fixture
def folder(tmp_path):
    for name in CLEAN["path"]:
        (tmp_path / "study" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "study" / name).touch()
    return tmp_path / "study"


def load(folder, table=CLEAN, **options):
    table.to_csv(folder / "manifest.csv", index=False)
    return load_dataset(folder, **options)


def assert_same(dataset, clean):
    pd.testing.assert_frame_equal(dataset.samples, clean.samples)
    pd.testing.assert_frame_equal(dataset.people, clean.people)


def test_clean_manifest(folder):
    dataset = load(folder)
    assert dataset.samples["path"].tolist() == [str(folder / name) for name in CLEAN["path"]]
    assert dataset.samples.iloc[2, 1:].tolist() == ["2", "left", "1", "3"]
    assert dataset.people.to_dict("index") == {
        "2": {"age": 30, "gender": "female"},
        "10": {"age": 60, "gender": "male"},
    }
    assert (dataset.name, dataset.known, dataset.synthetic) == ("study", None, False)
    assert texts(dataset.notes) == [
        "Manifest: 12 rows of text separated by commas, with its header in row 1. Path: 'path'; "
        "subject: 'subject'; finger: 'finger'; of the person: 'age', 'gender'. Unused columns: none."
    ]


FORMS = {
    "shuffled": lambda t, _: t.sample(frac=1, random_state=0),
    "backslashes": lambda t, _: t.assign(path=".\\" + t["path"].str.replace("/", "\\")),
    "absolute": lambda t, folder: t.assign(path=f"{folder}/" + t["path"]),
    "through the parent": lambda t, _: t.assign(path="../study/" + t["path"]),
    "decomposed accents": lambda t, _: t.assign(path=[unicodedata.normalize("NFD", p) for p in t["path"]]),
    "synonyms": lambda t, _: t.set_axis(["File Name", "Subject ID", "FINGER", "Age (years)", "Sex"], axis=1),
    "attributes given once": lambda t, _: t.assign(age=t["age"].mask(t["subject"].duplicated())),
    "a finger in capitals": lambda t, _: t.assign(finger=["LEFT", *t["finger"][1:]]),
    "numbers saved as floats": lambda t, _: t.astype({"subject": float}).assign(session=1.0),
    "a session with a zero": lambda t, _: t.assign(session=["01", *"1" * 11]),
    "a column about images": lambda t, _: t.assign(quality=range(len(t))),
    "an empty column of sessions": lambda t, _: t.assign(session=""),
    "synthetic": lambda t, _: t.assign(synthetic="yes"),
}


@pytest.mark.parametrize("form", FORMS)
def test_forms_give_the_clean_result(folder, form):
    dataset = load(folder, FORMS[form](CLEAN, folder))
    assert_same(dataset, load(folder))
    assert dataset.synthetic == (form == "synthetic")


def test_workbooks_frames_and_tables_of_people(folder, monkeypatch):
    clean = load(folder)
    CLEAN.astype({"subject": int}).to_excel(folder / "list.xlsx", index=False, startrow=2)
    assert_same(load_dataset(folder / "list.xlsx"), clean)
    people = pd.DataFrame({"ID": ["010", "002"], "Sex": ["M", "F"]})
    assert_same(load(folder, CLEAN.drop(columns="gender"), subjects=people), clean)
    with pytest.raises(InputError, match="subject 2 has gender male here, but female"):
        load(folder, subjects=people.assign(Sex="m"))
    monkeypatch.chdir(folder)
    assert_same(load_dataset(CLEAN), clean)


@pytest.mark.parametrize("column", ["hand", "side"])
def test_hands_tell_fingers_apart(folder, column):
    dataset = load(folder, CLEAN.assign(**{column: CLEAN["finger"]}, finger="index"))
    assert dataset.samples["finger"].unique().tolist() == ["left_index", "right_index"]


def test_all_problems_come_at_once_by_row(folder):
    table = CLEAN.copy()
    table.loc[0, "path"] = "gone.png"
    table.loc[2, "path"] = CLEAN["path"][1]
    table.loc[3, "finger"] = ""
    table.loc[4, "subject"] = ""
    table.loc[5, "age"] = 1985
    table.loc[7, "gender"] = "f"
    with pytest.raises(InputError) as error:
        load(folder, table, subjects=pd.DataFrame({"subject": ["2"]}))
    causes = [
        "2: there is no file gone.png",
        "already listed in row 3",
        "5: the finger is blank",
        "6: the subject is",
        "7: age '1985'",
        "9: subject 10 has gender",
        "no row for 1 subject in the data: 10",
    ]
    for cause in causes:
        assert cause in str(error.value)


def test_identifiers_are_text(folder):
    dataset = load(folder, CLEAN.replace({"subject": {"10": "02"}}))
    assert len(dataset.people) == 2 and "leading zeros" in dataset.notes[0].text
    with pytest.raises(InputError, match="also written"):
        load(folder, CLEAN.replace({"subject": {"2": "a", "10": "A"}}))


def test_what_belongs_to_an_image_follows_it_and_spoofs_are_left_out(folder):
    table = CLEAN.assign(age=range(20, 32), sensor=list("ab" * 6), attack_type=[""] * 11 + ["print"])
    dataset = load(folder, table.sample(frac=1, random_state=0))
    assert dataset.sample_columns.to_dict("list") == {
        "age": list(range(20, 31)),
        "sensor": list("ab" * 6)[:11],
    }
    assert list(dataset.people) == ["gender"] and "Left out: 1 spoof image." in texts(dataset.notes)


def test_the_name_is_not_a_subject(folder):
    assert load(folder, CLEAN.replace({"subject": {"2": "study"}})).name == "data set"


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_a_built_manifest_can_move_with_its_images(folder, tmp_path, suffix):
    for name in ("notes.txt", "stray.png", "Thumbs.db", "prés 设备/2/._left_1.png"):
        (folder / name).touch()
    built = build_manifest(folder, PATTERN, folder / f"list.{suffix}", folder / f"people.{suffix}")
    assert built.skipped == ["notes.txt", "stray.png"]
    assert "12 images of 4 fingers of 2 people" in built.summary()
    moved = shutil.move(folder, tmp_path / "moved")
    dataset = load_dataset(moved / f"list.{suffix}", moved / f"people.{suffix}")
    assert dataset.samples["path"].tolist() == [str(moved / name) for name in CLEAN["path"]]
    assert dataset.samples["sample"][:3].tolist() == ["1", "2", "10"]


def test_labels_stay_text_in_a_built_manifest(tmp_path):
    (tmp_path / "=1+1_a.png").touch()
    build_manifest(tmp_path, "{subject}_{finger}.png", tmp_path / "m.xlsx", tmp_path / "p.xlsx")
    assert list(load_dataset(tmp_path / "m.xlsx", tmp_path / "p.xlsx").people.index) == ["=1+1"]
    with pytest.raises(InputError, match="formula"):
        build_manifest(tmp_path, "{subject}_{finger}.png", tmp_path / "m.csv")


def test_building_overwrites_nothing(folder):
    (folder / "people.csv").write_text("mine")
    with pytest.raises(InputError, match="already exists"):
        build_manifest(folder, PATTERN, folder / "new.csv", folder / "people.csv")
    assert (folder / "people.csv").read_text() == "mine" and not (folder / "new.csv").exists()


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        ("{subject}.png", "No image"),
        ("**/{finger}.png", "needs {subject}"),
        ("**/{subject}{finger}.png", "two ways"),
        ("**/{subject/a.png", "Cannot read"),
    ],
)
def test_bad_patterns(folder, pattern, cause):
    with pytest.raises(InputError, match=cause):
        build_manifest(folder, pattern, folder / "new.csv")
