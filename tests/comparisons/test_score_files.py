import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from evaluation.simulated import cohort
from pytest import approx

from veinaudit.comparisons.bob import export_bob
from veinaudit.comparisons.score_files import ScoreFormat, read_scores
from veinaudit.comparisons.trials import matrix_trials
from veinaudit.config.audit import AuditSettings
from veinaudit.datasets.people import read_people
from veinaudit.errors import InputError
from veinaudit.evaluation.audit import evaluate
from veinaudit.evaluation.prose.wording import select

MATRIX, SAMPLES, PEOPLE = cohort(8, fingers=1, samples=4, separation=2)
ROWS, COLUMNS = np.triu_indices(32, 1)
CLEAN = pd.DataFrame(
    {
        "reference_subject": [f"{i // 4 + 1:03}" for i in ROWS],
        "probe_subject": [f"{i // 4 + 1:03}" for i in COLUMNS],
        "score": MATRIX[ROWS, COLUMNS].astype(float).round(4),
    }
)
GENUINE = CLEAN.reference_subject == CLEAN.probe_subject
PATHS = pd.DataFrame(
    {
        "Left": "wav\\" + CLEAN.reference_subject + [f"\\{i}.wav" for i in ROWS],
        "Right": "wav/" + CLEAN.probe_subject + [f"/{i}.wav" for i in COLUMNS],
        "Out put": CLEAN.score,
        "Truth": GENUINE.map({True: "target", False: "non-target"}),
    }
)
NAMED = {"reference": "Left", "probe": "Right", "score": "Out put", "label": "Truth"}
BOB = CLEAN.set_axis(["bio_ref_subject_id", "probe_subject_id", "score"], axis=1)
FOUR = CLEAN.assign(probe=COLUMNS).iloc[:, [0, 1, 3, 2]]
FOUR_AS_TEXT = FOUR.to_csv(sep=" ", header=False, index=False).encode()


def spaced(table, path):
    path.write_text("# scores\n\n" + table.to_csv(sep=" ", header=False, index=False).replace(" ", "  "))


def tables(source, **options):
    trials, people, _ = read_scores(source, ScoreFormat(**options))
    return evaluate(trials, people, AuditSettings()).tables


@pytest.fixture(scope="module")
def expected():
    return tables(CLEAN)["groups"]


FORMS = {
    "plain.csv": (lambda path: CLEAN.to_csv(path, index=False), {}),
    "indexed.csv.gz": (CLEAN.to_csv, {}),
    "german.csv": (
        lambda path: CLEAN.to_csv(path, index=False, sep=";", decimal=",", encoding="utf-8-sig"),
        {},
    ),
    "spaces.txt": (lambda path: CLEAN.to_csv(path, index=False, sep=" "), {}),
    "columns.parquet": (CLEAN.to_parquet, {}),
    "book.xlsx": (
        lambda path: CLEAN.set_axis(["Reference ID", "Probe ID", "Similarity"], axis=1).to_excel(
            path, startrow=2
        ),
        {},
    ),
    "zeros-lost.csv": (CLEAN.astype({"probe_subject": int}).to_csv, {}),
    "labelled.csv": (CLEAN.assign(label=GENUINE * 1.0).to_csv, {}),
    "bob.csv": (BOB.assign(probe_template_id=COLUMNS, bio_ref_template_id=ROWS).to_csv, {}),
    "scores-4col": (lambda path: spaced(FOUR, path), {}),
    "scores-4col.zst": (lambda path: path.write_bytes(pa.compress(FOUR_AS_TEXT, "zstd")), {}),
    "spaces.zip": (lambda path: CLEAN.to_csv(path, index=False, sep=" "), {}),
    "scores-5col": (lambda path: spaced(FOUR.assign(model=ROWS).iloc[:, [0, 4, 1, 2, 3]], path), {}),
    "part.csv": (PATHS.to_csv, NAMED | {"subject_part": -2}),
    "pattern.tsv": (lambda path: PATHS.to_csv(path, sep="\t"), NAMED | {"subject_pattern": r"wav/(\d+)/"}),
    "bare.txt": (
        lambda path: spaced(PATHS, path),
        {"columns": "reference,probe,score,label", "subject_part": 2},
    ),
}


@pytest.mark.parametrize("name", FORMS)
def test_each_form_gives_the_clean_files_numbers(name, expected, tmp_path):
    write, options = FORMS[name]
    write(tmp_path / name)
    pd.testing.assert_frame_equal(tables(tmp_path / name, **options)["groups"], expected)


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (CLEAN.assign(label=1), {}, "two different people genuine"),
        (CLEAN.assign(label="maybe"), {}, "neither genuine"),
        (CLEAN.assign(label=0, reference_finger=1, probe_finger=1), {}, "contradicts"),
        (CLEAN.assign(probe_finger=1), {}, "one side only"),
        (CLEAN.assign(score="high"), {}, "not a number"),
        (CLEAN.assign(score=np.inf), {}, "infinite"),
        (CLEAN.assign(probe_subject=None), {}, "is blank"),
        (CLEAN.assign(score=-CLEAN.score), {}, "--distances"),
        (CLEAN.assign(probe_gender=np.where(ROWS % 2, "f", "m")), {}, "has gender"),
        (PATHS, {}, "no column.*--reference"),
        (PATHS, NAMED, "--subject-part"),
        (PATHS, NAMED | {"label": None}, "--subject-part"),
        (PATHS, NAMED | {"subject_part": 5}, "finds no person"),
        (PATHS, NAMED | {"subject_pattern": "("}, "regular expression"),
    ],
)
def test_bad_files_name_their_cause(table, options, message):
    with pytest.raises(InputError, match=message):
        tables(table, **options)


def test_a_headerless_list_that_ends_in_labels_is_not_taken_for_bobs(tmp_path):
    spaced(CLEAN.assign(label=GENUINE * 1), tmp_path / "trials")
    with pytest.raises(InputError, match="--columns"):
        read_scores(tmp_path / "trials")


def test_missing_scores_methods_and_attributes():
    gender = np.where(CLEAN[["reference_subject", "probe_subject"]] < "005", "F", "male")
    table = CLEAN.assign(
        reference_sex=gender[:, 0], probe_sex=gender[:, 1], other=CLEAN.score.mask(CLEAN.index < 5)
    )
    found = tables(table, score=("score", "other"))
    assert found["performance"][["method", "unscored_genuine", "unscored_impostor"]].to_numpy().tolist() == [
        ["score", 0, 0],
        ["other", 3, 2],
    ]
    assert list(select(found["cohort"], attribute="gender").group) == ["female", "male"]
    trials, _, notes = read_scores(pd.concat([CLEAN.assign(method="a"), CLEAN.assign(method="b")]))
    assert list(trials) == ["a", "b"] and "equal subjects" in notes[0].text


def test_identification_needs_named_samples_and_self_comparisons_are_left_out(expected):
    assert "identification" not in tables(CLEAN)
    found = tables(
        pd.concat([PATHS, PATHS[:1].assign(Right=PATHS.Left[0], **{"Out put": 9})]), **NAMED, subject_part=2
    )
    pd.testing.assert_frame_equal(found["groups"], expected)
    assert select(found["identification"], metric="rank_1").trials.item() == 32


def test_samples_numbered_on_each_side_are_not_taken_for_copies(expected):
    table = CLEAN.assign(reference_sample=ROWS % 4, probe_sample=(COLUMNS - 1) % 4)
    pd.testing.assert_frame_equal(tables(table)["groups"], expected)


def test_bobs_finger_ids_are_split_into_people(tmp_path):
    ids = [f"{person}_{finger}" for person in "123" for finger in "LR"]
    (tmp_path / "scores").write_text("".join(f"{a} {b} {b}_2 {(a == b) + 0.5}\n" for a in ids for b in ids))
    found = tables(tmp_path / "scores", subject_pattern=r"(?P<subject>\d+)_(?P<finger>.+)")
    row = found["performance"].iloc[0]
    assert (row.subjects, row.genuine, row.impostor, row.same_person_pairs) == (3, 6, 24, 6)


@pytest.mark.parametrize("own_fingers", [False, True])
def test_export_reads_back_and_splits_as_bob_does(own_fingers, tmp_path):
    scores, samples, _ = cohort(6)
    scores[0, 1] = scores[1, 0] = np.nan
    trials, settings = matrix_trials(scores, samples), AuditSettings(same_person_impostors=own_fingers)
    export_bob(trials, samples, tmp_path / "scores.csv", own_fingers)
    expected = evaluate({"matcher": trials}, None, settings).tables
    found = evaluate(*read_scores(tmp_path / "scores.csv")[:2], settings).tables
    pd.testing.assert_frame_equal(found["groups"], expected["groups"])
    table, row = pd.read_csv(tmp_path / "scores.csv").dropna(), expected["performance"].iloc[0]
    genuine = table.probe_subject_id == table.bio_ref_subject_id
    assert (genuine.sum(), (~genuine).sum()) == (row.genuine, row.impostor)


def test_voice_scores_as_shipped(real_data):
    folder = real_data / "voice-scores"
    options = ScoreFormat(reference="ref_file", probe="com_file", score="sc", label="lab", subject_part=1)
    trials, _, _ = read_scores(folder / "scores.csv.gz", options)
    people = read_people(folder / "speakers.csv", trials["matcher"].subjects).table
    found = evaluate(trials, people[["gender"]], AuditSettings()).tables
    row = found["performance"].iloc[0]
    assert (row.genuine, row.impostor, row.eer) == approx((275_488, 275_406, 0.0240228), abs=1e-7)
    rows = select(found["groups"], operating_point="fmr=0.001")
    assert list(rows.threshold) == approx([-0.99598199] * 6, abs=1e-8)
    assert rows[["group", "metric", "subjects", "errors", "trials"]].to_numpy().tolist() == [
        ["all", "fmr", 1190, 275, 275_406],
        ["all", "fnmr", 1190, 45_668, 275_488],
        ["female", "fmr", 526, 161, 113_324],
        ["male", "fmr", 664, 114, 162_082],
        ["female", "fnmr", 526, 18_510, 113_365],
        ["male", "fnmr", 664, 27_158, 162_123],
    ]
    assert "identification" not in found and not found["impossibility"].conflict.any()
