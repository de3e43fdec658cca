"""What can be read in two ways is refused, and each way that the message advises leads to a result."""

import numpy as np
import pandas as pd
import pytest
import scipy.io
from comparisons.scores.studies import advised, headline, is_genuine, rates, rates_of, read, study, tables

from veinaudit.errors import InputError

SAMPLES, MATRIX, PAIRS = study(separation=3)
RIGHT = rates_of(PAIRS)
GENUINE = is_genuine(PAIRS)
SAME_PERSON = PAIRS.reference_subject == PAIRS.probe_subject
BY_SUBJECTS = rates(PAIRS.score[SAME_PERSON], PAIRS.score[~SAME_PERSON])
PEOPLE_ONLY = PAIRS[["reference_subject", "probe_subject", "score"]]


def with_ids(form):
    def ids(side):
        labels = PAIRS.filter(like=side).rename(columns=lambda name: name.removeprefix(f"{side}_"))
        return [form.format(**row) for row in labels.to_dict("records")]

    return pd.DataFrame({"reference": ids("reference"), "probe": ids("probe"), "score": PAIRS.score})


@pytest.mark.parametrize(
    ("form", "options"),
    [
        ("{subject}_{finger}", {}),
        ("s{subject}-{finger}_index", {}),
        ("{subject}{finger}", {}),
        ("{finger}_{subject}", {}),
        ("data/{subject}_{finger}/{sample}.png", {"subject_part": 2}),
        ("data/{subject}_{finger}/{sample}.png", {"subject_part": -2}),
    ],
)
def test_subjects_that_name_fingers(form, options):
    fingers, _, people = advised(with_ids(form), "seem to name fingers", **options)
    assert headline(with_ids(form), **fingers) == RIGHT
    assert tables(with_ids(form), **people)["performance"].subjects.item() == 16


@pytest.mark.parametrize(
    "form", ["subject_{subject}", "site{finger}_{subject}", "2019-{subject}", "n{subject}"]
)
def test_ordinary_subjects_are_not_taken_for_fingers(form):
    assert read(with_ids(form)).trials


@pytest.mark.parametrize(
    "form",
    [
        "{subject}/{finger}{sample}.wav",
        "wav/{subject}/x{finger}{sample}.wav",
        "id{subject}-utt{finger}{sample}",
    ],
)
@pytest.mark.parametrize("labelled", [False, True])
def test_subjects_that_name_samples(form, labelled):
    table = with_ids(form).assign(label=SAME_PERSON) if labelled else with_ids(form)
    *_, advice = advised(table, "two different people|no genuine pair|seem to name")[:2]
    assert headline(table, **advice) == BY_SUBJECTS


@pytest.mark.parametrize("words", [(1, 0), ("mate", "other")])
def test_a_column_of_labels_under_another_name(words):
    table = PEOPLE_ONLY.assign(kind=np.where(GENUINE, *words))
    labelled, unlabelled = advised(table, "'kind' marks pairs")
    assert (headline(table, **labelled), headline(table, **unlabelled)) == (RIGHT, BY_SUBJECTS)


def test_a_column_of_fingers_under_another_name():
    table = PEOPLE_ONLY.assign(reference_lr=PAIRS.reference_finger, probe_lr=PAIRS.probe_finger)
    fingers, unlabelled = advised(table, "'lr' marks pairs")
    assert (headline(table, **fingers), headline(table, **unlabelled)) == (RIGHT, BY_SUBJECTS)


def test_a_mark_on_some_genuine_pairs_is_no_label():
    table = PEOPLE_ONLY.assign(same_video=GENUINE & (PAIRS.probe_sample == "2"))[GENUINE | ~SAME_PERSON]
    assert headline(table) == RIGHT
    assert (
        read(table).trials["matcher"].pair_columns["same_video"].tolist()
        == table.same_video.map(str).tolist()
    )


@pytest.mark.parametrize(
    "order", ["label reference probe score", "reference probe label score", "reference probe score label"]
)
@pytest.mark.parametrize("separator", " ,")
def test_a_list_with_no_header_is_not_taken_for_bobs(order, separator, tmp_path):
    table = with_ids("{subject}").astype({"reference": int, "probe": int}).assign(label=GENUINE * 1)
    table[order.split()].to_csv(tmp_path / "trials", sep=separator, header=False, index=False)
    [advice] = advised(tmp_path / "trials", "no header")
    assert headline(tmp_path / "trials", **advice) == RIGHT


@pytest.mark.parametrize(("mark", "decimal"), [(",", "point"), (".", "comma")])
def test_thousands(mark, decimal):
    whole = PAIRS.assign(score=(200 * PAIRS.score + 800).round())
    table = whole.assign(score=[f"{score:,.0f}".replace(",", mark) for score in whole.score])
    thousands, other = advised(table, "unclear")
    assert thousands == {"decimal": decimal} and headline(table, **thousands) == rates_of(whole)
    assert read(table, **other).trials


@pytest.mark.parametrize("code", [-1, -999, 0, 1e30, "FTA", "-inf"])
def test_codes_for_a_failure(code):
    failed = (PAIRS.reference_subject == "002") & (PAIRS.reference_sample == "1")
    pairs = PAIRS.assign(score=PAIRS.score + 10)
    table = pairs.assign(score=pairs.score.astype(object).mask(failed, code))
    failure, *score = advised(table, "exactly|not a number|infinite")
    assert headline(table, **failure) == rates_of(pairs[~failed])
    if isinstance(code, int):
        assert headline(table, **score[0])[:2] == (48, 1008)


@pytest.mark.parametrize("shift", [0, 4.2])
def test_zeros_for_the_pairs_that_were_not_compared(shift):
    first = (SAMPLES["sample"] == "1").to_numpy()
    matrix = np.where(first[:, None] & ~first, MATRIX + shift, 0).astype(np.float32)
    advice, _ = advised(matrix, "exactly 0", samples=SAMPLES)
    person, finger = SAMPLES.index.to_numpy() // 6, SAMPLES.index.to_numpy() // 3
    made = first[:, None] & ~first
    right = rates(matrix[made & (finger[:, None] == finger)], matrix[made & (person[:, None] != person)])
    assert headline(matrix, **advice) == right


def test_repeats_that_disagree():
    table = pd.concat([PAIRS.assign(system="a"), PAIRS.assign(system="b", score=PAIRS.score / 2)])
    kept, methods = advised(table, "same pairs for each value")
    assert headline(table, **kept)[:2] == (96, 2016)
    assert list(read(table, **methods).trials) == ["a", "b"] and headline(table, **methods) == RIGHT


def test_a_repeat_that_disagrees():
    [kept] = advised(pd.concat([PAIRS, PAIRS[:1].assign(score=0.5)]), "repeats a pair.*row 1129")
    assert kept == {"keep_repeats": True}


def test_matchers_in_a_list_without_samples():
    for column, scale in (("Model", 0), ("run", 10)):
        table = pd.concat(
            [PEOPLE_ONLY.assign(**{column: 1}), PEOPLE_ONLY.assign(**{column: 2}, score=PAIRS.score + scale)]
        )
        assert headline(table, **advised(table, "same pairs")[1]) == BY_SUBJECTS


def test_fingers_that_only_the_names_tell():
    table = with_ids("./{subject}/{finger}_{sample}.png")
    fingers, unlabelled = advised(table, "the part 'L'", subject_part=1)
    assert (headline(table, **fingers), headline(table, **unlabelled)) == (RIGHT, BY_SUBJECTS)


def test_a_second_code_and_a_column_of_status():
    pairs = PAIRS.assign(score=(PAIRS.score + 3).clip(lower=0.01))
    first, second = (pairs.index % 50 == place for place in (3, 4))
    table = pairs.assign(score=pairs.score.mask(first, -1).mask(second, -2))
    assert advised(table, "exactly -1", failed_score=[-2])[0] == {"failed_score": ["-1"]}
    table = pairs.assign(score=pairs.score.mask(first, 0), returnCode=first * 7)
    assert headline(table, **advised(table, "exactly 0")[0]) == rates_of(pairs[~first])


@pytest.mark.parametrize(
    "layout",
    ["row reference probe same score", "reference probe same whole seconds", "reference probe same score"],
)
def test_the_guess_at_columns_goes_by_their_values(layout, tmp_path):
    pairs = PAIRS.assign(score=(5 * PAIRS.score + 30).round())
    table = with_ids("{subject}").assign(
        row=PAIRS.index,
        same=np.where(GENUINE, "same", "diff"),
        score=pairs.score,
        whole=pairs.score.astype(int),
        seconds=PAIRS.index % 17 / 7,
    )
    table[layout.split()].to_csv(tmp_path / "trials", sep=" ", header=False, index=False)
    assert headline(tmp_path / "trials", **advised(tmp_path / "trials", "no header")[0]) == rates_of(pairs)


def test_two_spellings_of_one_subject():
    table = PAIRS.assign(
        probe_subject=PAIRS.probe_subject.mask(PAIRS.probe_sample == "3", PAIRS.probe_subject.str[1:])
    )
    assert read(table, **advised(table, "001 and 01 score as one")[0]).trials


def test_many_wrong_labels():
    assert headline(PEOPLE_ONLY.assign(label=1 - GENUINE)) == RIGHT  # 0 for genuine
    table = PAIRS.assign(label=GENUINE ^ (PAIRS.index % 50 == 0))
    [advice] = advised(table, "contradicts")
    assert headline(table, **advice) == RIGHT


def test_a_square_matrix_of_probes_against_a_gallery():
    rng = np.random.default_rng(0)
    for each in (1, 2):
        samples = pd.DataFrame({"subject": np.arange(12).repeat(each)})
        same = samples.subject.to_numpy()[:, None] == samples.subject.to_numpy()
        matrix = rng.normal(size=same.shape) + 3 * same
        with pytest.raises(InputError, match=r"diagonal.*--probe-samples"):
            read(matrix, samples=samples)
        assert headline(matrix, samples=samples, probe_samples=samples) == rates(matrix[same], matrix[~same])
    assert (
        headline(MATRIX, samples=SAMPLES[["subject", "finger"]], probe_samples=SAMPLES[["subject", "finger"]])
        == RIGHT
    )
    named = samples.assign(path=[f"{row}.png" for row in samples.index])
    others = same & ~np.eye(24, dtype=bool)
    assert headline(matrix, samples=named, probe_samples=named) == rates(matrix[others], matrix[~same])


def test_a_rectangular_matrix():
    gallery = (SAMPLES["sample"] == "1").to_numpy()
    matrix, rows, columns = MATRIX[np.ix_(gallery, ~gallery)], SAMPLES[gallery], SAMPLES[~gallery]
    across = PAIRS[(PAIRS.reference_sample == "1") != (PAIRS.probe_sample == "1")]
    assert headline(matrix, samples=rows, probe_samples=columns.astype({"subject": int})) == rates_of(across)
    with pytest.raises(InputError, match="--probe-samples its columns"):
        read(matrix, samples=rows)
    with pytest.raises(InputError, match="Exchange the two"):
        read(matrix, samples=columns, probe_samples=rows)


def test_a_file_of_several_matrices(tmp_path):
    scipy.io.savemat(tmp_path / "two.mat", {"mc": MATRIX, "pc": -MATRIX})
    with pytest.raises(InputError, match="--score mc"):
        read(tmp_path / "two.mat", samples=SAMPLES)
    assert headline(tmp_path / "two.mat", samples=SAMPLES, score="pc", distances=True) == RIGHT
    (tmp_path / "new.mat").write_bytes(b"MATLAB 7.3".ljust(124) + b"\x00\x02IM" + bytes(400))
    with pytest.raises(InputError, match="-v7"):
        read(tmp_path / "new.mat", samples=SAMPLES)


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (PAIRS.assign(label="maybe"), {}, "neither genuine"),
        (PEOPLE_ONLY.assign(probe_finger=1), {}, "one side only"),
        (PAIRS.assign(probe_subject=None), {}, "is blank"),
        (PAIRS.assign(probe_subject="1.23457E+11"), {}, "spreadsheet has rounded"),
        (PAIRS.assign(score=-PAIRS.score), {}, "--distances"),
        (
            PAIRS.assign(probe_gender=np.where(PAIRS.index % 2, "f", "m")),
            {},
            "has gender.*--attribute gender",
        ),
        (PAIRS.rename(columns=lambda name: name[::-1]), {}, "no column.*--reference"),
        (PAIRS, {"subject_part": 5}, "finds no person"),
        (PAIRS, {"subject_part": 0}, "counts from 1"),
        (PAIRS, {"subject_pattern": "("}, "regular expression"),
        (PAIRS[["score"]], {}, "--impostors"),
        (PEOPLE_ONLY, {"samples": pd.DataFrame({"id": [1, 2], "subject": "a"})}, "no row for 6 samples"),
    ],
    ids=range(12),
)
def test_bad_files_name_their_cause(table, options, message):
    with pytest.raises(InputError, match=message):
        tables(table, **options)
