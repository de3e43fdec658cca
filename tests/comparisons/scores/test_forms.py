"""One study, in every form that is read, gives the same tables."""

import tempfile
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import scipy.io
from comparisons.scores.studies import is_genuine, listed, rates, rates_of, read, study, tables
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

import veinaudit
from veinaudit.config.audit import AuditSettings
from veinaudit.datasets.people import read_people
from veinaudit.errors import InputError
from veinaudit.evaluation.audit import evaluate
from veinaudit.evaluation.prose.wording import select

FINGER_IDS = r"(?P<subject>\d+)_(?P<finger>.)"


def text(table, **options):
    return lambda path: table.to_csv(path, **{"index": False} | options)


def mac_zip(table):
    def write(path):
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("scores.csv", table.to_csv(index=False))
            archive.writestr("__MACOSX/._scores.csv", b"\0")

    return write


def forms(samples, matrix, pairs):
    """By file name: how to write it, and the options that it needs."""
    rows, columns = np.triu_indices(len(samples), 1)
    paths = samples.path.to_numpy()
    ids = (samples.subject + "_" + samples.finger).to_numpy()
    genuine = is_genuine(pairs)
    by_path = pd.DataFrame({"Left": paths[rows], "Right": paths[columns], "Out put": pairs.score})
    by_number = pd.DataFrame(
        {"a": rows + 100, "b": columns + 100, "label": genuine * 1, "score": pairs.score}
    )
    five = pd.DataFrame({0: ids[rows], 1: paths[rows], 2: ids[columns], 3: paths[columns], 4: pairs.score})
    twins = pairs.rename(columns=lambda name: name.replace("reference", "one").replace("probe", "two"))
    both_ways = listed(samples, matrix, *np.indices(matrix.shape).reshape(2, -1))
    spoofs = pairs[genuine].assign(score=0.1, probe_attack_type="print")
    hands = pairs.rename(columns=lambda name: name.replace("finger", "hand"))
    from_paths = {"subject_pattern": r"(?P<subject>\d+)/(?P<finger>.)"}
    named = {"reference": "Left", "probe": "Right", "score": "Out put"}
    bare = {"sep": " ", "header": False}
    square = {"samples": samples}
    templates = samples.drop(columns="path").assign(**{"Template no": samples.index + 100})[::-1]
    return {
        "plain.csv": (text(pairs), {}),
        "shuffled.csv": (text(pairs.sample(frac=1, random_state=0)), {}),
        "indexed.csv.gz": (pairs.to_csv, {}),
        "german.csv": (text(pairs, sep=";", decimal=",", encoding="utf-8-sig"), {}),
        "spaces.txt": (text(pairs, sep=" "), {}),
        "spaces-and-commas.txt": (text(pairs, sep=" ", decimal=","), {}),
        "mac.zip": (mac_zip(pairs), {}),
        "columns.parquet": (pairs.to_parquet, {}),
        "book.xlsx": (lambda path: pairs.rename(columns=str.title).to_excel(path, startrow=2), {}),
        "zeros-lost.csv": (text(pairs.astype({"probe_subject": int})), {}),
        "labelled.csv": (text(pairs.assign(label=genuine * 1.0)), {}),
        "own-words.csv": (text(pairs.assign(label=np.where(genuine, "G", "I"))), {}),
        "twice.csv": (text(pd.concat([pairs, pairs])), {}),
        "melted.csv": (text(both_ways), {}),
        "spoofed.csv": (text(pd.concat([spoofs, pairs])), {}),
        "hands.csv": (text(hands.assign(reference_finger="index", probe_finger="index")), {}),
        "hands-alone.csv": (text(hands), {}),
        "twins.csv": (text(twins), {"reference": "one_subject", "probe": "two_subject"}),
        "no-header.csv": (text(pairs, header=False), {"columns": ",".join(pairs)}),
        "renamed.csv": (text(pairs.rename(columns=lambda name: name[::-1])), {"columns": list(pairs)}),
        "paths.tsv": (text(by_path, sep="\t"), named | from_paths),
        "scores-5col": (text(five, **bare), {"subject_pattern": FINGER_IDS}),
        "scores-5col.zst": (
            lambda path: path.write_bytes(pa.compress(five.to_csv(index=False, **bare).encode(), "zstd")),
            {"subject_pattern": FINGER_IDS},
        ),
        "templates.txt": (
            text(by_number, **bare),
            {"columns": "reference,probe,label,score", "samples": templates},
        ),
        "two-lists.csv": (text(pairs[genuine]), {"impostors": pairs[~genuine]}),
        "vectors.mat": (
            lambda path: scipy.io.savemat(
                path, {"reference": rows + 100, "probe": columns + 100, "score": pairs.score.to_numpy()}
            ),
            {"samples": templates},
        ),
        "matrix.npy": (lambda path: np.save(path, matrix), square),
        "lower.npz": (lambda path: np.savez(path, s=np.tril(matrix), ids=np.arange(5)), square),
        "matrix.mat": (lambda path: scipy.io.savemat(path, {"S": matrix, "note": "text", "n": 3}), square),
        "matrix.txt": (lambda path: np.savetxt(path, matrix), square),
        "pandas-matrix.csv": (pd.DataFrame(matrix).to_csv, square),
        "german-matrix.csv": (text(pd.DataFrame(matrix), header=False, sep=";", decimal=","), square),
        "named-triangle.csv": (pd.DataFrame(np.triu(matrix), paths, paths).to_csv, from_paths),
        "r.txt": (text(pairs.set_axis(pairs.index + 1), sep=" ", index=True, index_label=False), {}),
        "takes.csv": (text(both_ways.rename(columns=lambda name: name.replace("sample", "session"))), {}),
        "named-matrix.csv": (pd.DataFrame(matrix, paths, paths).to_csv, from_paths),
    }


def audited(path, table, folder, **options):
    people = table[["subject", "gender"]].drop_duplicates()
    found = veinaudit.audit(
        path, folder / f"out-{path.name}", subjects=people, quiet=True, jobs=1, **options
    ).tables
    return {
        name: table.drop(columns=["method", "conclusion"], errors="ignore") for name, table in found.items()
    }


@pytest.mark.usefixtures("no_report")
@settings(max_examples=2, phases=["generate"], suppress_health_check=["function_scoped_fixture"])
@given(st.integers(0, 1000), st.integers(6, 8), st.integers(2, 3))
def test_every_form_gives_the_same_tables(seed, people, each):
    samples, matrix, pairs = study(seed, people, samples=each)
    with tempfile.TemporaryDirectory() as name:
        folder, expected = Path(name), None
        for name, (write, options) in forms(samples, matrix, pairs).items():
            write(folder / name)
            found = audited(folder / name, samples, folder, **options)
            expected = expected or found
            assert found.keys() == expected.keys(), name
            for table in expected:
                pd.testing.assert_frame_equal(found[table], expected[table], obj=f"{name}: {table}")
    assert expected["performance"].loc[0, ["genuine", "impostor", "eer"]].tolist() == rates_of(pairs)
    assert "identification" in expected


SAMPLES, MATRIX, PAIRS = study(fingers=1, samples=4)
GENUINE, IMPOSTOR = PAIRS.score[is_genuine(PAIRS)], PAIRS.score[~is_genuine(PAIRS)]
KEYS = PAIRS.probe_subject + "/" + PAIRS.probe_sample
FOUR = pd.DataFrame({0: PAIRS.reference_subject, 1: PAIRS.probe_subject, 2: KEYS, 3: PAIRS.score})
BOB = FOUR.set_axis(["bio_ref_subject_id", "probe_subject_id", "probe_template_id", "score"], axis=1)
UNNAMED = {
    "subjects.csv": text(PAIRS[["reference_subject", "probe_subject", "score"]]),
    "bob.csv": text(BOB.assign(bio_ref_template_id=PAIRS.reference_subject)),
    "scores-4col": text(FOUR, sep=" ", header=False),
    "attacks-4col": text(
        pd.concat([FOUR, FOUR[:9].replace({1: {".+": "attack"}}, regex=True)]), sep=" ", header=False
    ),
    "slashes.csv": text(
        PAIRS[["reference_subject", "probe_subject", "score"]].replace("^0", "north/m.", regex=True)
    ),
}


@pytest.mark.parametrize("name", UNNAMED)
def test_lists_without_samples_give_the_same_rates(name, tmp_path):
    UNNAMED[name](tmp_path / name)
    found = tables(tmp_path / name)
    pd.testing.assert_frame_equal(found["groups"], select(tables(PAIRS)["groups"], attribute="overall"))
    assert "identification" not in found


def bare_forms(folder):
    np.savetxt(folder / "genuine.txt", GENUINE)
    IMPOSTOR.to_csv(folder / "impostor.txt", index=False, header=False, sep=";", decimal=",")
    yield folder / "genuine.txt", {"impostors": folder / "impostor.txt"}
    pd.Series(GENUINE.to_numpy()).to_csv(folder / "series.csv", index=False)
    np.savetxt(folder / "row.csv", IMPOSTOR.to_numpy()[None], delimiter=",")
    yield folder / "series.csv", {"impostors": folder / "row.csv"}
    yield (
        pd.DataFrame(
            {"Genuine": GENUINE.reset_index(drop=True), "Impostor": IMPOSTOR.reset_index(drop=True)}
        ),
        {},
    )
    yield GENUINE.to_numpy(), {"impostors": IMPOSTOR.to_numpy()}
    scipy.io.savemat(folder / "both.mat", {"positives": GENUINE.to_numpy(), "negatives": IMPOSTOR.to_numpy()})
    yield folder / "both.mat", {}
    labelled = pd.DataFrame({"label": np.where(is_genuine(PAIRS), 1, -1), "score": PAIRS.score})
    yield labelled, {}
    labelled.to_csv(folder / "two.txt", sep=" ", header=False, index=False)
    yield folder / "two.txt", {"columns": "label,score"}


def test_bare_scores_get_overall_rates_and_nothing_that_needs_people(tmp_path):
    for scores, options in bare_forms(tmp_path):
        found = tables(scores, **options)
        assert found["performance"].loc[0, ["genuine", "impostor", "eer"]].tolist() == rates(
            GENUINE, IMPOSTOR
        )
        for table in found.values():
            assert table.filter(regex="(^|_)(low|high|subjects)$").isna().all(axis=None)
    result = veinaudit.audit(scores, tmp_path / "out", quiet=True, **options)
    assert "no intervals or groups" in result.summary().replace("\n", " ")
    assert "People: not named" in (tmp_path / "out/report.html").read_text(encoding="utf-8")
    with pytest.raises(InputError, match="name no people"):
        veinaudit.audit(scores, tmp_path / "out", subjects=SAMPLES, **options)


def test_methods_and_failures():
    found = tables(PAIRS.assign(other=PAIRS.score.mask(PAIRS.index < 5)), score=("score", "other"))
    assert found["performance"][["method", "unscored_genuine", "unscored_impostor"]].to_numpy().tolist() == [
        ["score", 0, 0],
        ["other", 3, 2],
    ]
    assert list(select(found["cohort"], attribute="gender").group) == ["female", "male"]
    assert list(read(pd.concat([PAIRS.assign(method="a"), PAIRS.assign(method="b")])).trials) == ["a", "b"]


def test_voice_scores_as_shipped(real_data):
    folder = real_data / "voice-scores"
    options = {"reference": "ref_file", "probe": "com_file", "score": "sc", "label": "lab", "subject_part": 1}
    trials = read(folder / "scores.csv.gz", **options).trials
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
